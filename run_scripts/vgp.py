"""Find the phrases of an image's captions that name the same thing."""

import argparse
import sys
from collections.abc import Sequence

from run_scripts import vgp_benchmark, vgp_ensemble, vgp_evaluate, vgp_extract, vgp_lexicon, vgp_table, vgp_train
from run_scripts.command_line import run_command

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
    parser = argparse.ArgumentParser(prog="vgp", description=__doc__, allow_abbrev=False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return run_command(parser, arguments)


if __name__ == "__main__":
    sys.exit(main())
