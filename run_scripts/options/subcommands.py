"""Makes one program of several commands, each a module with `add_arguments` and `run`."""

import argparse
from collections.abc import Mapping, Sequence
from types import ModuleType

from run_scripts.options.command_line import run_command


def run_subcommand(
    program: str, description: str | None, modules: Mapping[str, ModuleType], arguments: Sequence[str] | None
) -> int:
    # No abbreviated flags: a later flag could make one ambiguous, and break a script that used it.
    parser = argparse.ArgumentParser(prog=program, description=description, allow_abbrev=False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in modules.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return run_command(parser, arguments)
