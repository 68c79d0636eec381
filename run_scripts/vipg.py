"""Reword descriptions without changing a fact, and check anyone's rewrites."""

import sys
from collections.abc import Sequence

from run_scripts import vipg_check, vipg_paraphrase, vipg_train
from run_scripts.commands import vipg_app, vipg_evaluate, vipg_train_judge, vipg_train_tagger
from run_scripts.options.subcommands import run_subcommand
from run_scripts.studies import (
    vipg_baseline,
    vipg_candidates,
    vipg_check_study,
    vipg_diversity_curve,
    vipg_mine_swaps,
    vipg_rating_results,
    vipg_rating_sheet,
    vipg_retrieval_study,
)
from run_scripts.studies.speed import vipg_benchmark, vipg_benchmark_scale

COMMANDS = {
    "paraphrase": vipg_paraphrase,
    "check": vipg_check,
    "evaluate": vipg_evaluate,
    "app": vipg_app,
    "train": vipg_train,
    "train-judge": vipg_train_judge,
    "train-tagger": vipg_train_tagger,
}
STUDIES = {
    "diversity-curve": vipg_diversity_curve,
    "check-study": vipg_check_study,
    "mine-swaps": vipg_mine_swaps,
    "candidates": vipg_candidates,
    "baseline": vipg_baseline,
    "rating-sheet": vipg_rating_sheet,
    "rating-results": vipg_rating_results,
    "retrieval-study": vipg_retrieval_study,
    "benchmark": vipg_benchmark,
    "benchmark-scale": vipg_benchmark_scale,
}


def main(arguments: Sequence[str] | None = None) -> int:
    return run_subcommand("vipg", __doc__, COMMANDS, STUDIES, arguments)


if __name__ == "__main__":
    sys.exit(main())
