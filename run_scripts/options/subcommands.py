"""Makes one program of several commands, each a module with `add_arguments` and `run`."""

import argparse
import textwrap
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from types import ModuleType

from run_scripts.options.command_line import Parser, run_command

STUDIES = "studies, which reproduce a table or measure the product"


def run_subcommand(
    program: str,
    description: str | None,
    everyday: Mapping[str, ModuleType],
    studies: Mapping[str, ModuleType],
    arguments: Sequence[str] | None,
) -> int:
    # No abbreviated flags: a later flag could make one ambiguous, and break a script that used it.
    parser = Parser(
        prog=program,
        description=f"{description}\n\n{_listing('commands', everyday)}\n\n{_listing(STUDIES, studies)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('vipg')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", help="one of those above; each has a --help")
    for name, module in {**everyday, **studies}.items():
        command = commands.add_parser(name, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return run_command(parser, arguments)


def _listing(title: str, modules: Mapping[str, ModuleType]) -> str:
    entries = (
        textwrap.fill(module.__doc__ or name, 79, initial_indent=f"  {name:<17}", subsequent_indent=" " * 19)
        for name, module in modules.items()
    )
    return "\n".join([f"{title}:", *entries])
