"""The options that several `vgp` commands have, and what they load."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from run_scripts.options.command_line import add_device, check_model_folder, data_name
from run_scripts.options.loading import naming_the_cause, on_device


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="default", help="a folder, a Hub id, or default (the shipped checkpoint)")
    add_device(parser)


def add_clustering(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clustering",
        type=lambda text: text.replace("-", "_"),
        choices=("average_linkage", "affinity_propagation"),
        help="default: the model's own",
    )


def add_annotated_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=data_name,
        required=True,
        help="a Flickr30k Entities folder, or a data set with captions, phrases and chains",
    )
    parser.add_argument("--images", type=Path, metavar="DIR", help="the photos, if they aren't with the captions")


def add_recipe_changes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="SECTION.SETTING=VALUE",
        help="change a setting of the recipe, as in processor.image_grid=14 (repeatable)",
    )


def quieten_libraries() -> None:
    import datasets
    from transformers.utils import logging

    datasets.disable_progress_bars()
    logging.disable_progress_bar()


def read_splits(options: argparse.Namespace, needed: Sequence[str], optional: Sequence[str] = ()) -> list[Any]:
    """A table for each of the splits, or `None` for an optional one that the data lacks."""
    from processors.corpora.grounded_data import read_grounded_data
    from processors.corpora.splits import split_name

    quieten_libraries()
    data = read_grounded_data(options.data, options.images, [*needed, *optional])
    if missing := [split for split in needed if split_name(split) not in data]:
        raise ValueError(f"{options.data} has no {missing[0]} split.")
    return [data.get(split_name(split)) for split in (*needed, *optional)]


def load_extractor(model: str, device: str | None) -> Any:
    check_model_folder(model)

    from modeling_vgp import VGPProcessor, VGPSimilarityModel
    from modeling_vgp.checkpoint_format import SHIPPED_CHECKPOINTS
    from modeling_vgp.pipeline_vgp import TASK

    name = SHIPPED_CHECKPOINTS.get(model, model)
    with naming_the_cause(name, "the shipped default"):
        loaded = {"processor": VGPProcessor.from_pretrained(name), "model": VGPSimilarityModel.from_pretrained(name)}
    return on_device(TASK, device, **loaded)
