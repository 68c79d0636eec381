"""What the commands share: common options, and errors as one line with no traceback."""

import argparse
import errno
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from processors.datafiles.formats.folders import is_pattern
from processors.datafiles.messages import printable
from processors.datafiles.opening import is_hub_id


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number, 1 or more, not {text!r}")
    return int(text)


def share(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number from 0 to 1, not {text!r}")


def positive_list(text: str) -> list[int]:
    return [positive(part.strip()) for part in text.split(",")]


def output_path(text: str) -> Path | None:
    """`None` stands for standard output."""
    return None if text == "-" else Path(text)


def data_name(text: str) -> str:
    """Looked for at once, since training's libraries take seconds to import."""
    if not (os.path.exists(text) or is_pattern(text) or is_hub_id(text)):
        raise FileNotFoundError(f"The data set {text} does not exist.")
    return text


def check_model_folder(name: str) -> None:
    """The same for a model that can only be a folder."""
    if not (os.path.exists(name) or is_hub_id(name)):
        raise FileNotFoundError(f"The checkpoint folder {name} does not exist.")


def check_recipe(name: str, package: str) -> None:
    """Refuses a recipe that is neither a file nor shipped, before the package's slow imports."""
    folder = Path(__file__).parents[2] / package / "recipes"
    shipped = sorted(file.relative_to(folder).with_suffix("").as_posix() for file in folder.rglob("*.toml"))
    if name not in shipped and not os.path.isfile(name):
        raise FileNotFoundError(f"There is no recipe {name}. Give a TOML file, or one of {', '.join(shipped)}.")


def require(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise OSError(f"This needs {missing[0]}, from the extra `{extra}`. In the clone, run: pip install '.[{extra}]'")


def add_device(parser: argparse.ArgumentParser | argparse._ArgumentGroup) -> None:
    parser.add_argument("--device", help="such as cpu, cuda or mps (default: an accelerator, if there is one)")


def run_command(parser: argparse.ArgumentParser, arguments: Sequence[str] | None) -> int:
    """Parse the arguments and call the `run` that they choose. Returns the exit status."""
    try:
        options = parser.parse_args(arguments)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"warning: {printable(message)}", file=sys.stderr)
            options.run(options)
            sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        _abandon_standard_output()
        return 141
    except (OSError, ValueError) as error:
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        print(f"{parser.prog}: error: {'The disk is full: ' if is_full else ''}{printable(error)}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _abandon_standard_output()
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def run_alone(
    name: str,
    description: str | None,
    add_arguments: Callable[[argparse.ArgumentParser], None],
    run: Callable[[argparse.Namespace], None],
) -> int:
    """One command as a program of its own, as `accelerate launch -m run_scripts.<name>` starts it."""
    parser = Parser(prog=name, description=description, allow_abbrev=False)
    add_arguments(parser)
    parser.set_defaults(run=run)
    return run_command(parser, None)


def _abandon_standard_output() -> None:
    """Python would otherwise try to write the rest on exit, and complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
