"""Score an extractor against annotated phrases: ARI, and pairwise precision, recall and F."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from run_scripts.options.command_line import positive, run_alone
from run_scripts.options.extraction import (
    add_annotated_data,
    add_clustering,
    add_model_options,
    load_extractor,
    read_splits,
)
from run_scripts.running.score_tables import markdown_table, score_cell

METRICS = ("ari", "precision", "recall", "f1")
SUBSETS = {"all": "", "single": "_single", "multi": "_multi"}
_OTHER_FIGURES = {
    "ari_every_mention": "ARI over every mention",
    "wholly_right": "Images wholly right",
    "span_f1": "Span F1",
    "cluster_calibration_error": "Calibration error of the clusters' scores",
    "pair_calibration_error": "Calibration error of bare pairs' scores",
    "pointing": "Pointing accuracy",
    "pointing_at_centre": "Pointing accuracy of the photo's centre",
    "box_accuracy": "Box accuracy",
    "box_accuracy_of_whole_photo": "Box accuracy of the whole photo",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_annotated_data(parser)
    parser.add_argument(
        "--split", default="test", help="test (the default), val or train, by folder, name or split column"
    )
    parser.add_argument("--labels", type=Path, metavar="FILE", help="the phrases and chains of --data's plain captions")
    parser.add_argument(
        "--protocol",
        choices=("paper", "chains"),
        default="paper",
        help="a true cluster shares a chain and a type (paper, the default), or only a chain",
    )
    parser.add_argument(
        "--split-by-type",
        action="store_true",
        help="for the paper's protocol, part the phrases whose nouns have different types in the train split",
    )
    add_model_options(parser)
    add_clustering(parser)
    parser.add_argument("--raw", action="store_true", help="have the model find the phrases, and score those too")
    parser.add_argument("--photographed-only", action="store_true", help="score only the images that have a photo")
    parser.add_argument("--people", type=positive, metavar="N", help="score only images with N boxed people or more")
    parser.add_argument("--no-photos", action="store_true", help="don't show the model any photo")
    parser.add_argument("--json", action="store_true", help="print JSON, with figures from 0 to 100")


def run(options: argparse.Namespace) -> None:
    from accelerate import PartialState

    from modeling_vgp.evaluation.annotated_split import measure
    from modeling_vgp.evaluation.noun_types import NounTypes
    from modeling_vgp.training.data import rows_for
    from processors.corpora.grounded_data import without_photos

    extract = load_extractor(options.model, options.device)
    table = _chosen_images(options)
    state = PartialState(cpu=extract.device.type == "cpu")
    table = without_photos(table) if options.no_photos else table
    table = rows_for(extract.model.config, table, extract.processor, state, strict=True)
    types = NounTypes(*read_splits(options, ["train"])) if options.split_by_type else None
    figures = measure(extract.model, extract.processor, table, options.clustering, options.raw, options.protocol, types)
    if not state.is_main_process:
        return
    if options.json:
        print(json.dumps(figures))
        return
    rows = [[subset, *(score_cell(figures[name + end]) for name in METRICS)] for subset, end in SUBSETS.items()]
    print(markdown_table([f"{figures['images']:,} images", "ARI", "Precision", "Recall", "F"], rows))
    print()
    for name, title in _OTHER_FIGURES.items():
        if figures.get(name) is not None:
            print(f"{title}: {score_cell(figures[name])}")


def _chosen_images(options: argparse.Namespace) -> Any:
    from processors.corpora.grounded_data import people_in, photo_cells, without_photos
    from processors.corpora.hashed_chains import read_hashed_chains

    if options.labels and options.images:
        raise ValueError("--labels marks captions alone, so it takes no --images.")
    [table] = (
        [read_hashed_chains(options.labels, options.data)] if options.labels else read_splits(options, [options.split])
    )
    if options.photographed_only:
        table = table.select(list(photo_cells(table)))
    if options.people:
        if not {"types", "boxes"} <= set(table.column_names):
            raise ValueError("--people counts the boxes of the type people, so the data needs types and boxes.")
        table = table.select([at for at, row in enumerate(without_photos(table)) if people_in(row) >= options.people])
    return table


if __name__ == "__main__":
    sys.exit(run_alone("vgp evaluate", __doc__, add_arguments, run))
