"""Find the phrases of an image's captions that name the same thing."""

import sys
from collections.abc import Sequence

from run_scripts import vgp_extract, vgp_train
from run_scripts.commands import vgp_evaluate, vgp_lexicon
from run_scripts.options.subcommands import run_subcommand
from run_scripts.studies import vgp_ensemble, vgp_table
from run_scripts.studies.speed import vgp_benchmark

COMMANDS = {
    "extract": vgp_extract,
    "lexicon": vgp_lexicon,
    "evaluate": vgp_evaluate,
    "train": vgp_train,
}
STUDIES = {
    "table": vgp_table,
    "ensemble": vgp_ensemble,
    "benchmark": vgp_benchmark,
}


def main(arguments: Sequence[str] | None = None) -> int:
    return run_subcommand("vgp", __doc__, COMMANDS, STUDIES, arguments)


if __name__ == "__main__":
    sys.exit(main())
