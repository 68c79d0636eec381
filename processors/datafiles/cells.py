"""A table's cell as text: the lists that it may spell, and the escape that keeps a spreadsheet from running it."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

# Python's own parser takes hundreds of bytes for each.
MAX_LITERAL_CHARACTERS = 1_000_000

_LIST = re.compile(r"""\[\s*(?:["'{].*)?\]""", re.DOTALL)
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_STRINGS = re.compile(rf"\[(?:(?:{_STRING})\s*)+\]")
_FORMULA_OPENINGS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_NUMBER = re.compile(r"[+-]?(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][+-]?\d++)?")


def list_or_text(cell: str, any_list: bool = False) -> Any:
    """A list is in a cell as JSON, or as pandas writes it. Unless `any_list`, it is one of strings or objects."""
    if _LIST.fullmatch(cell.strip()) or (any_list and cell.startswith("[")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        if len(cell) > MAX_LITERAL_CHARACTERS:
            return cell
        # An array has no commas between its strings, which Python would then join into one.
        if strings := _STRINGS.fullmatch(cell.strip()):
            with suppress(ValueError, SyntaxError):
                return [ast.literal_eval(string) for string in re.findall(_STRING, strings[0])]
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell.strip())
    return cell


def never_a_formula(text: str) -> str:
    """
    >>> never_a_formula("=1+1"), never_a_formula("-1.5"), never_a_formula("A dog")
    ("'=1+1", '-1.5', 'A dog')
    """
    return f"'{text}" if text.lstrip().startswith(_FORMULA_OPENINGS) and not _NUMBER.fullmatch(text.strip()) else text
