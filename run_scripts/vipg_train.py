"""Fine-tune the paraphraser on captions or pairs, or train one by a recipe. The same command resumes a stopped run."""

import argparse
import json
import sys
import warnings
from pathlib import Path
from typing import Any

from run_scripts.options.command_line import check_recipe, positive, run_alone
from run_scripts.options.training_data import add_data_options, add_sources, left_out_sentences, read_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--images", type=Path, metavar="DIR", help="the photos, if they aren't with the captions")
    parser.add_argument(
        "--recipe",
        default="fine-tune",
        help="fine-tune (the default), default, faithful, paper-small, paper-bart, paper, or a TOML file",
    )
    parser.add_argument("--model", help="the checkpoint to start from: default, faithful, paper, a folder or a Hub id")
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
    check_recipe(options.recipe, "modeling_vipg")
    from transformers.utils import logging

    from modeling_vipg import DEFAULT_CHECKPOINT
    from modeling_vipg.processing_vipg import TAGGER_FOLDER
    from modeling_vipg.training.pair_run import train_on_pairs
    from modeling_vipg.training.recipe import load_recipe
    from modeling_vipg.training.run import run_recipe
    from modeling_vipg.training.starting import learns_from_pairs
    from processors.corpora.pairs import index_sources, read_pairs

    logging.disable_progress_bar()
    flags = {"data.captions": options.captions, "training.max_steps": options.max_steps, "training.seed": options.seed}
    flags["start.model"] = options.model and json.dumps(options.model)
    changes = [f"{setting}={value}" for setting, value in flags.items() if value is not None]
    recipe = load_recipe(options.recipe, options.set + changes)
    tagger, leave_out = options.tagger or Path(DEFAULT_CHECKPOINT) / TAGGER_FOLDER, left_out_sentences(options)
    if learns_from_pairs(recipe):
        if options.images:
            warnings.warn("This recipe needs no photos. The paper's method is --recipe paper-small.", stacklevel=1)
        sources = index_sources(options.sources)
        pairs = read_pairs(options.data, sources, options.column)
        texts = list(sources.values()) if pairs else _training_captions(options, recipe)
        trainer, unit = train_on_pairs(recipe, pairs, texts, options.output, tagger, leave_out), "pairs"
    else:
        data = read_data(options, options.images)
        trainer, unit = run_recipe(recipe, data, options.output, tagger, leave_out, options.strict), "captions"
    if trainer.is_world_process_zero() and trainer.state.global_step:
        print(f"Trained on {len(trainer.train_dataset):,} {unit}. The model is in {options.output}.", file=sys.stderr)


def _training_captions(options: argparse.Namespace, recipe: dict[str, Any]) -> list[str]:
    from processors.corpora.caption_tables import all_captions, select_captions

    if "train" not in (data := read_data(options)):
        raise ValueError(f"The data has no train split, only {list(data)}.")
    return all_captions(select_captions(data["train"], one_each=recipe["data"]["captions"] == "one"))


if __name__ == "__main__":
    sys.exit(run_alone("vipg train", __doc__, add_arguments, run))
