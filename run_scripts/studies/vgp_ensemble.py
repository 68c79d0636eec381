"""Join an SNN and an SNN+image checkpoint into the paper's ensemble, and tune it on the validation split."""

import argparse
import sys
from pathlib import Path

from run_scripts.options.extraction import add_annotated_data, read_splits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("snn", metavar="SNN", help="a checkpoint of the recipe snn")
    parser.add_argument("snn_image", metavar="SNN_IMAGE", help="one of snn-image, with the same phrase features")
    add_annotated_data(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="where to save the ensemble")


def run(options: argparse.Namespace) -> None:
    from modeling_vgp.training.run import join_ensemble

    [validation] = read_splits(options, ["validation"])
    join_ensemble(options.snn, options.snn_image, validation, options.output)
    print(f"The ensemble is in {options.output}.", file=sys.stderr)
