"""Find the phrases of an image's captions that name the same thing."""

import sys
from collections.abc import Sequence

from run_scripts import vgp_benchmark, vgp_ensemble, vgp_evaluate, vgp_extract, vgp_lexicon, vgp_table, vgp_train
from run_scripts.subcommands import run_subcommand

COMMANDS = {
    "extract": vgp_extract,
    "lexicon": vgp_lexicon,
    "train": vgp_train,
    "ensemble": vgp_ensemble,
    "evaluate": vgp_evaluate,
    "table": vgp_table,
    "benchmark": vgp_benchmark,
}


def main(arguments: Sequence[str] | None = None) -> int:
    return run_subcommand("vgp", __doc__, COMMANDS, arguments)


if __name__ == "__main__":
    sys.exit(main())
