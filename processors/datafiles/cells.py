"""A table's cell as text: the lists that it may spell, and the escape that keeps a spreadsheet from running it."""

import re
from typing import Any

from processors.datafiles.fields.exact_json import ascii_json, parse_json

_LIST = re.compile(r"""\[\s*(?:["'{].*)?\]""", re.DOTALL)
# What Python spells otherwise than JSON does. An array from NumPy has no commas between its strings.
_PYTHONIC = re.compile(r"""(?:'((?:[^'\\]|\\.)*+)'?|"((?:[^"\\]|\\.)*+)"?)(\s+(?=['"]))?|None|True|False|[()]""", re.S)
_ESCAPE = re.compile(r'\\x[0-9a-f]{2}|\\U00(?:0[0-9a-f]|10)[0-9a-f]{4}|\\.|"')
_SPELLINGS = {"None": "null", "True": "true", "False": "false", "(": "[", ")": "]", "\\'": "'", '"': '\\"'}
_FORMULA_OPENINGS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_NUMBER = re.compile(r"[+-]?(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][+-]?\d++)?")


def list_or_text(cell: str, any_list: bool = False) -> Any:
    """A list is in a cell as JSON, or as pandas writes it. Unless `any_list`, it is one of strings or objects."""
    if not _LIST.fullmatch(cell.strip()) and not (any_list and cell.startswith("[")):
        return cell
    try:
        return parse_json(_PYTHONIC.sub(_as_json, cell))
    except (ValueError, RecursionError):
        return cell


def _as_json(piece: re.Match[str]) -> str:
    if piece[0] in _SPELLINGS and piece.lastindex is None:
        return _SPELLINGS[piece[0]]
    return f'"{_ESCAPE.sub(_escape, piece[1] or piece[2] or "")}"{"," if piece[3] else ""}'


def _escape(found: re.Match[str]) -> str:
    return ascii_json(chr(int(found[0][2:], 16)))[1:-1] if found[0][2:] else _SPELLINGS.get(found[0], found[0])


def never_a_formula(text: str) -> str:
    """
    >>> never_a_formula("=1+1"), never_a_formula("-1.5"), never_a_formula("A dog")
    ("'=1+1", '-1.5', 'A dog')
    """
    return f"'{text}" if text.lstrip().startswith(_FORMULA_OPENINGS) and not _NUMBER.fullmatch(text.strip()) else text
