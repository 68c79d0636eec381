"""Runs a recipe from data to a finished checkpoint. Run again after a kill, it goes on where it stopped."""

import hashlib
import json
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict
from PIL import Image
from transformers import AutoConfig, TrainingArguments, set_seed

from modeling_vipg.configuration_vipg import ViPGConfig
from modeling_vipg.metrics.bertscore import SCORING_MODEL
from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.trainer_vipg import ViPGTrainer
from modeling_vipg.training.data import encode_pairs
from modeling_vipg.training.model_card import model_card
from modeling_vipg.training.starting import from_bart, from_checkpoint, starts_from_bart
from processors.checkpoints import save_as_float16, save_as_int8
from processors.corpora.caption_data import train_and_validation
from processors.corpora.caption_tables import all_captions, sample_captions, select_captions, with_photos
from processors.images.features import fit_image_size, load_features
from processors.sequences.sequencers import SEQUENCERS
from processors.sequences.vocabulary import train_vocabulary
from processors.text.ngram_counts import Usage
from processors.training.processes import on_first_process
from processors.training.recipes import Recipe
from processors.training.runs import training_run


def run_recipe(
    recipe: Recipe,
    data: DatasetDict,
    output: Path,
    tagger: str | Path,
    leave_out: Sequence[str] = (),
    strict: bool = False,
) -> ViPGTrainer:
    """The best checkpoint ends up in `output`, and all that resuming needs in `output/checkpoints`."""
    is_bart = starts_from_bart(recipe)
    is_ours = recipe["start"].get("model") and not is_bart
    model, processor = from_checkpoint(recipe) if is_ours else (None, None)
    config = model.config if model else ViPGConfig(**recipe["model"])
    with training_run(recipe, output) as run:
        args = run.args
        train, validation = _choose_captions(recipe["data"], data, leave_out, args, config.needs_photos)
        if config.needs_photos:  # Looked up now, so that a scorer that can't be had doesn't end the run at validation.
            AutoConfig.from_pretrained(recipe["trainer"].get("bertscore_model", SCORING_MODEL))
        if is_bart:
            model, processor = from_bart(recipe, all_captions(train), tagger)
            config = model.config
        if processor is None:
            processor = _make_processor(recipe["processor"], config, train, tagger)
            config.vocab_size = len(processor.tokenizer)
            config.first_word_id = len(processor.tokenizer.get_added_vocab())
        rows = encode_pairs(train, processor, args.distributed_state, strict, bare_too=not config.needs_photos)
        if recipe["data"].get("blank_photos"):
            [blank] = processor.cache_images([Image.new("RGB", (224, 224), "white")])
            rows = rows.remove_columns("feature_file").add_column("feature_file", [str(blank)] * len(rows))
        if photo := next(filter(None, rows["feature_file"]), None):
            fit_image_size(config, load_features(photo).shape[1], is_new=model is None)

        set_seed(args.seed)
        trainer = ViPGTrainer(
            model or ViPGForParaphrase(config),
            args,
            processing_class=processor,
            train_dataset=rows,
            eval_dataset=Dataset.from_dict({"caption": validation}),
            **recipe["trainer"],
        )
        run.complete(trainer, digest(rows, validation), partial(export, trainer, recipe))
    return trainer


def _choose_captions(
    settings: dict[str, Any], data: DatasetDict, leave_out: Sequence[str], args: TrainingArguments, needs_photos: bool
) -> tuple[Dataset, list[str]]:
    listed, held_out = train_and_validation(data, args.seed)
    usable = with_photos(listed) if needs_photos else listed
    if not len(usable):
        raise ValueError(
            "This recipe learns from photos, and none of the training captions has one. "
            "Name them in an image column, and give their folder with --images."
        )
    if len(usable) < len(listed) and args.should_log:
        warnings.warn(f"Only {len(usable)} of the {len(listed)} training images have a photo.", stacklevel=2)
    train = select_captions(usable, leave_out, settings["captions"] == "one", args.seed)
    # Where the data has a validation split, the sample is the same whatever the seed, so runs can be compared.
    return train, sample_captions(select_captions(held_out, leave_out), settings["validation_captions"])


def _make_processor(settings: dict[str, Any], config: ViPGConfig, train: Dataset, tagger: str | Path) -> ViPGProcessor:
    captions, sequencer = all_captions(train), SEQUENCERS[config.object_scope]
    tokenizer = on_first_process(lambda: train_vocabulary(captions, config.vocab_size, sequencer.needed_tokens))
    usage = Usage.count(captions) if "usage" in sequencer.saved_parts else None
    return ViPGProcessor(tokenizer, tagger, object_scope=config.object_scope, usage=usage, **settings)


def digest(rows: Dataset, validation: list[str]) -> str:
    digest = hashlib.sha256(json.dumps(validation).encode())
    for row in rows:
        digest.update(f"{row['input_ids']}{row['labels']}{Path(row.get('feature_file', '')).name}".encode())
    return digest.hexdigest()


def export(trainer: ViPGTrainer, recipe: Recipe, output: Path) -> None:
    (save_as_int8 if recipe["start"].get("save_as_int8") else save_as_float16)(trainer.model, output)
    trainer.processing_class.save_pretrained(output)
    (output / "README.md").write_text(model_card(trainer, recipe), encoding="utf-8")
