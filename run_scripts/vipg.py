"""Reword descriptions, with a model that learnt from images and captions."""

import argparse
import sys
from collections.abc import Sequence

from run_scripts import (
    vipg_baseline,
    vipg_benchmark,
    vipg_benchmark_scale,
    vipg_diversity_curve,
    vipg_evaluate,
    vipg_paraphrase,
    vipg_rating_results,
    vipg_rating_sheet,
    vipg_retrieval_study,
    vipg_train,
    vipg_train_tagger,
)
from run_scripts.command_line import run_command

COMMANDS = {
    "paraphrase": vipg_paraphrase,
    "train": vipg_train,
    "train-tagger": vipg_train_tagger,
    "evaluate": vipg_evaluate,
    "diversity-curve": vipg_diversity_curve,
    "baseline": vipg_baseline,
    "rating-sheet": vipg_rating_sheet,
    "rating-results": vipg_rating_results,
    "retrieval-study": vipg_retrieval_study,
    "benchmark": vipg_benchmark,
    "benchmark-scale": vipg_benchmark_scale,
}


def main(arguments: Sequence[str] | None = None) -> int:
    # No abbreviated flags: a later flag could make one ambiguous, and break a script that used it.
    parser = argparse.ArgumentParser(prog="vipg", description=__doc__, allow_abbrev=False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return run_command(parser, arguments)


if __name__ == "__main__":
    sys.exit(main())
