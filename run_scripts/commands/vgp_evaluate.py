"""Score an extractor against annotated phrases: ARI, and pairwise precision, recall and F."""

import argparse
import json
import sys

from run_scripts.options.command_line import run_alone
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_annotated_data(parser)
    parser.add_argument(
        "--split", default="test", help="test (the default), val or train, by folder, name or split column"
    )
    add_model_options(parser)
    add_clustering(parser)
    parser.add_argument("--raw", action="store_true", help="have the model find the phrases, and score those too")
    parser.add_argument("--photographed-only", action="store_true", help="score only the images that have a photo")
    parser.add_argument("--no-photos", action="store_true", help="don't show the model any photo")
    parser.add_argument("--json", action="store_true", help="print JSON, with figures from 0 to 100")


def run(options: argparse.Namespace) -> None:
    from accelerate import PartialState

    from modeling_vgp.evaluation.annotated_split import measure
    from modeling_vgp.training.data import rows_for
    from processors.corpora.grounded_data import photo_cells, without_photos

    extract = load_extractor(options.model, options.device)
    [table] = read_splits(options, [options.split])
    if options.photographed_only:
        table = table.select(list(photo_cells(table)))
    state = PartialState(cpu=extract.device.type == "cpu")
    table = without_photos(table) if options.no_photos else table
    table = rows_for(extract.model.config, table, extract.processor, state, strict=True)
    figures = measure(extract.model, extract.processor, table, options.clustering, options.raw)
    if not state.is_main_process:
        return
    if options.json:
        print(json.dumps(figures))
        return
    rows = [[subset, *(score_cell(figures[name + end]) for name in METRICS)] for subset, end in SUBSETS.items()]
    print(markdown_table([f"{figures['images']:,} images", "ARI", "Precision", "Recall", "F"], rows))
    print(f"\nARI over every mention: {score_cell(figures['ari_every_mention'])}")
    if options.raw:
        print(f"Span F1: {score_cell(figures['span_f1'])}")


if __name__ == "__main__":
    sys.exit(run_alone("vgp evaluate", __doc__, add_arguments, run))
