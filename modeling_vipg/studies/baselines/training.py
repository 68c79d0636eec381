"""Trains a Transformer, or fine-tunes a pretrained one, on pairs of captions. Run again, it resumes."""

import hashlib
import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from accelerate.utils import broadcast_object_list
from datasets import Dataset, DatasetDict
from tokenizers.processors import TemplateProcessing
from transformers import (
    DataCollatorForSeq2Seq,
    MarianConfig,
    MarianMTModel,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    set_seed,
)

from modeling_vipg.studies.baselines.caption_pairs import TARGETS, training_pairs
from modeling_vipg.studies.baselines.generation import load_seq2seq
from processors.corpora.caption_data import train_and_validation
from processors.corpora.caption_tables import select_captions
from processors.sequences.vocabulary import train_vocabulary
from processors.training.recipes import Recipe, read_recipe
from processors.training.runs import TRAINING_SETTINGS, last_whole_checkpoint, record_run, training_arguments

RECIPES = Path(__file__).parent / "recipes"
# Where a baseline's run differs from those of our own models.
_TRAINING_DEFAULTS = {
    "eval_steps": 2000,
    "per_device_eval_batch_size": 64,
    "logging_steps": 500,
    "ddp_find_unused_parameters": None,
}
_DATA_DEFAULTS: dict[str, Any] = {"target": TARGETS[0], "validation_pairs": 4000, "max_tokens": 128}
_SETTINGS: Recipe = {
    "model": {"pretrained": ""} | {field.name: field.default for field in fields(MarianConfig)},
    "data": _DATA_DEFAULTS,
    "training": TRAINING_SETTINGS,
}


def load_baseline_recipe(name: str, changes: Iterable[str] = ()) -> Recipe:
    recipe = read_recipe(name, changes, RECIPES, _SETTINGS)
    recipe["data"] = _DATA_DEFAULTS | recipe["data"]
    if recipe["data"]["target"] not in TARGETS:
        raise ValueError(f"data.target must be {' or '.join(TARGETS)}, not {recipe['data']['target']!r}.")
    if "pretrained" in recipe["model"] and len(recipe["model"]) > 1:
        raise ValueError("A pretrained model has its own sizes, so model.pretrained allows no other model setting.")
    return recipe


def train_baseline(recipe: Recipe, data: DatasetDict, output: Path, leave_out: Sequence[str] = ()) -> Seq2SeqTrainer:
    """The checkpoint with the lowest validation loss ends up in `output`."""
    args = training_arguments(_TRAINING_DEFAULTS | recipe["training"], output, Seq2SeqTrainingArguments)
    train, validation = (
        training_pairs(select_captions(split, leave_out)["captions"], recipe["data"]["target"])
        for split in train_and_validation(data, args.seed)
    )
    if not train or not validation:
        raise ValueError(
            f"No {'validation' if train else 'training'} image has enough captions. "
            "Caption pairs need two different ones, and an autoencoder one."
        )
    validation = random.Random(0).sample(validation, min(len(validation), recipe["data"]["validation_pairs"]))

    set_seed(args.seed)
    if "pretrained" in recipe["model"]:
        tokenizer, model = load_seq2seq(recipe["model"]["pretrained"])
    else:
        tokenizer, model = _vanilla_transformer(recipe["model"], [text for text, _ in train], args.process_index)
    trainer = Seq2SeqTrainer(
        model,
        args,
        data_collator=DataCollatorForSeq2Seq(tokenizer, model),
        train_dataset=_encoded(train, tokenizer, recipe["data"]["max_tokens"]),
        eval_dataset=_encoded(validation, tokenizer, recipe["data"]["max_tokens"]),
        processing_class=tokenizer,
    )
    record_run(recipe, hashlib.sha256(json.dumps([train, validation]).encode()).hexdigest(), trainer)
    last = last_whole_checkpoint(args.output_dir)
    trainer.train(resume_from_checkpoint=str(last) if last else None)
    if args.should_save:  # `Trainer.save_model` would add a pickle of its arguments.
        model.save_pretrained(output)
        tokenizer.save_pretrained(output)
    return trainer


def _vanilla_transformer(settings: dict[str, Any], captions: list[str], process: int) -> tuple[Any, Any]:
    """Marian is the library's name for it: sinusoidal positions, and a norm after each block."""
    config = MarianConfig(**{"activation_function": "relu", "scale_embedding": True} | settings)
    learnt = train_vocabulary(dict.fromkeys(captions), config.vocab_size) if process == 0 else None
    [tokenizer] = broadcast_object_list([learnt])
    end = (tokenizer.eos_token, tokenizer.eos_token_id)
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(f"$A {end[0]}", special_tokens=[end])
    config.vocab_size = config.decoder_vocab_size = len(tokenizer)
    config.pad_token_id, config.decoder_start_token_id = tokenizer.pad_token_id, tokenizer.bos_token_id
    config.eos_token_id = config.forced_eos_token_id = tokenizer.eos_token_id
    return tokenizer, MarianMTModel(config)


def _encoded(pairs: list[tuple[str, str]], tokenizer: Any, max_tokens: int) -> Dataset:
    def encode(rows: dict[str, list[str]]) -> dict[str, Any]:
        encoded = tokenizer(rows["input"], text_target=rows["target"], truncation=True, max_length=max_tokens)
        return {name: encoded[name] for name in ("input_ids", "attention_mask", "labels")}

    table = Dataset.from_dict({"input": [text for text, _ in pairs], "target": [text for _, text in pairs]})
    return table.map(encode, batched=True, remove_columns=table.column_names)
