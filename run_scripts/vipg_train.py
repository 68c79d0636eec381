"""Train a paraphraser on images and their captions. The same command resumes a run that was stopped."""

import argparse
import json
import sys
from pathlib import Path

from run_scripts.options.command_line import positive
from run_scripts.options.training_data import add_data_options, add_sources, left_out_sentences, read_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--images", type=Path, metavar="DIR", help="the photos, if they aren't with the captions")
    parser.add_argument(
        "--recipe", default="paper-small", help="faithful, paper-small (the default), paper, or a TOML file"
    )
    parser.add_argument("--model", help="the checkpoint to start from, in place of the recipe's")
    add_sources(parser)
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="SECTION.SETTING=VALUE",
        help="change a setting of the recipe, as in model.copy_scope=none or training.bf16=true (repeatable)",
    )
    parser.add_argument("--captions", choices=("all", "one"), help="learn from all of an image's captions, or one")
    parser.add_argument("--max-steps", type=positive, metavar="N", help="train for N steps, not the recipe's epochs")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--tagger", help="a spaCy pipeline's name or folder (default: the shipped one)")
    parser.add_argument("--strict", action="store_true", help="stop at an unreadable image, rather than leave it out")


def run(options: argparse.Namespace) -> None:
    import torch
    from transformers.utils import logging

    from modeling_vipg import DEFAULT_CHECKPOINT
    from modeling_vipg.processing_vipg import TAGGER_FOLDER
    from modeling_vipg.training.pair_run import train_on_pairs
    from modeling_vipg.training.recipe import load_recipe
    from modeling_vipg.training.run import run_recipe
    from processors.corpora.pairs import index_sources, read_stored_pairs, stored_files

    logging.disable_progress_bar()
    flags = {"data.captions": options.captions, "training.max_steps": options.max_steps, "training.seed": options.seed}
    flags["start.model"] = options.model and json.dumps(options.model)
    changes = [f"{setting}={value}" for setting, value in flags.items() if value is not None]
    recipe = load_recipe(options.recipe, options.set + changes)
    # Unless told that they are on CPUs, launched processes each train alone.
    recipe["training"].setdefault("use_cpu", not torch.accelerator.is_available())
    tagger = options.tagger or Path(DEFAULT_CHECKPOINT) / TAGGER_FOLDER
    if recipe["start"].get("model"):
        sources = index_sources(options.sources)
        pairs = read_stored_pairs(stored_files(Path(options.data)), sources)
        trainer = train_on_pairs(
            recipe, pairs, options.output, tagger, left_out_sentences(options), [*sources.values()]
        )
    else:
        data = read_data(options, options.images)
        trainer = run_recipe(recipe, data, options.output, tagger, left_out_sentences(options), options.strict)
    if trainer.is_world_process_zero():
        print(f"Trained on {len(trainer.train_dataset):,} captions. The model is in {options.output}.", file=sys.stderr)
