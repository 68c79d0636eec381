"""Trains a Transformer, or fine-tunes a pretrained one, on pairs of captions. Run again, it resumes."""

import hashlib
import json
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict
from tokenizers.processors import TemplateProcessing
from transformers import DataCollatorForSeq2Seq, MarianConfig, MarianMTModel, set_seed

from modeling_vipg.studies.baselines.caption_pairs import TARGETS, training_pairs
from modeling_vipg.studies.baselines.generation import load_seq2seq
from processors.corpora.caption_data import train_and_validation
from processors.corpora.caption_tables import select_captions
from processors.sequences.vocabulary import train_vocabulary
from processors.training.processes import on_first_process
from processors.training.recipes import Recipe, read_recipe
from processors.training.resuming_trainer import ResumingTrainer
from processors.training.runs import TRAINING_SETTINGS, training_run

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
    "model": {"pretrained": ""} | MarianConfig().to_dict(),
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


def train_baseline(recipe: Recipe, data: DatasetDict, output: Path, leave_out: Sequence[str] = ()) -> ResumingTrainer:
    """The checkpoint with the lowest validation loss ends up in `output`."""
    with training_run(recipe, output, _TRAINING_DEFAULTS) as run:
        train, validation = _choose_pairs(recipe["data"], data, leave_out, run.args.seed)
        set_seed(run.args.seed)
        if "pretrained" in recipe["model"]:
            tokenizer, model = load_seq2seq(recipe["model"]["pretrained"])
        else:
            tokenizer, model = _vanilla_transformer(recipe["model"], [text for text, _ in train])
        trainer = ResumingTrainer(
            model,
            run.args,
            data_collator=DataCollatorForSeq2Seq(tokenizer, model),
            train_dataset=_encoded(train, tokenizer, recipe["data"]["max_tokens"]),
            eval_dataset=_encoded(validation, tokenizer, recipe["data"]["max_tokens"]),
            processing_class=tokenizer,
        )

        def export(folder: Path) -> None:  # `Trainer.save_model` would add a pickle of its arguments.
            model.save_pretrained(folder)
            tokenizer.save_pretrained(folder)

        run.complete(trainer, hashlib.sha256(json.dumps([train, validation]).encode()).hexdigest(), export)
    return trainer


def _choose_pairs(
    settings: dict[str, Any], data: DatasetDict, leave_out: Sequence[str], seed: int
) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    train, validation = (
        training_pairs(select_captions(split, leave_out)["captions"], settings["target"])
        for split in train_and_validation(data, seed)
    )
    if not train or not validation:
        raise ValueError(
            f"No {'validation' if train else 'training'} image has enough captions. "
            "Caption pairs need two different ones, and an autoencoder one."
        )
    return train, random.Random(0).sample(validation, min(len(validation), settings["validation_pairs"]))


def _vanilla_transformer(settings: dict[str, Any], captions: list[str]) -> tuple[Any, Any]:
    """Marian is the library's name for it: sinusoidal positions, and a norm after each block."""
    config = MarianConfig(**{"activation_function": "relu", "scale_embedding": True} | settings)
    tokenizer = on_first_process(lambda: train_vocabulary(dict.fromkeys(captions), config.vocab_size))
    end = (tokenizer.eos_token, tokenizer.eos_token_id)
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(f"$A {end[0]}", special_tokens=[end])
    config.vocab_size = config.decoder_vocab_size = len(tokenizer)
    config.pad_token_id, config.decoder_start_token_id = tokenizer.pad_token_id, tokenizer.bos_token_id
    config.eos_token_id, config.forced_eos_token_id = tokenizer.eos_token_id, None
    model = MarianMTModel(config)
    model.generation_config.forced_eos_token_id = tokenizer.eos_token_id
    return tokenizer, model


def _encoded(pairs: list[tuple[str, str]], tokenizer: Any, max_tokens: int) -> Dataset:
    def encode(rows: dict[str, list[str]]) -> dict[str, Any]:
        encoded = tokenizer(rows["input"], text_target=rows["target"], truncation=True, max_length=max_tokens)
        return {name: encoded[name] for name in ("input_ids", "attention_mask", "labels")}

    table = Dataset.from_dict({"input": [text for text, _ in pairs], "target": [text for _, text in pairs]})
    return table.map(encode, batched=True, remove_columns=table.column_names)
