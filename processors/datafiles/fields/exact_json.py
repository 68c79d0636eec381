"""JSON that is written back with the digits and the repeated keys that it was read with.

>>> json_line(parse_json('{"a": 1.10, "a": 1e999}'))
'{"a": 1.10, "a": 1e999}'
"""

import base64
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import simplejson


@dataclass(frozen=True)
class Number:
    """One that Python would spell in another way."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def fits_a_float(self) -> bool:
        try:
            digits = len((exact := Decimal(self.text)).as_tuple().digits)
            return exact in (Decimal(repr(float(self.text))), Decimal(f"{float(self.text):.{digits - 1}e}"))
        except ArithmeticError:
            return False


class Shadowed(str):
    """A key that its object has again later. JSON's readers see only the last, but a `dict` keeps these beside it."""

    turn = 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shadowed) and (str(self), self.turn) == (str(other), other.turn)

    def __hash__(self) -> int:
        return hash((str(self), self.turn))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) == len(pairs):
        return found
    found, left = {}, Counter(key for key, _ in pairs)
    for key, value in pairs:
        left[key] -= 1
        shadowed = Shadowed(key)
        shadowed.turn = left[key]
        found[shadowed if shadowed.turn else key] = value
    return found


def _as_json(value: Any) -> Any:
    if isinstance(value, Number):
        return simplejson.RawJSON(value.text)
    if isinstance(value, Mapping):
        return dict(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


parse_json = json.JSONDecoder(
    parse_float=lambda text: number if repr(number := float(text)) == text else Number(text),
    parse_int=lambda text: Number(text) if text == "-0" else int(text),
    object_pairs_hook=_object,
).decode
_SETTINGS: dict[str, Any] = {"encoding": None, "default": _as_json, "use_decimal": False, "allow_nan": True}
# On one line. Of the types that JSON lacks, bytes become Base64, and dates and decimals their text.
json_line = simplejson.JSONEncoder(ensure_ascii=False, **_SETTINGS).encode
ascii_json = simplejson.JSONEncoder(**_SETTINGS).encode


def parse_object(text: str) -> dict[str, Any]:
    try:
        found = parse_json(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON ({error.msg}).") from error
    except (ValueError, RecursionError) as error:
        raise ValueError("the JSON is nested too deeply, or has a number of thousands of digits.") from error
    if not isinstance(found, dict):
        raise ValueError("not a JSON object.")
    return found


def with_keys(text: str, added: Mapping[str, Any]) -> str:
    """An object's JSON, to the letter, with more keys at its end."""
    before, _, after = text.rpartition("}")
    opening = "" if before.strip().endswith("{") else ", "
    return f"{before.rstrip()}{opening}{json_line(added)[1:-1]}{before[len(before.rstrip()) :]}}}{after}"


def plain(value: Any, strict: bool = False) -> Any:
    """With Python's own numbers, for a typed table. If `strict`, what would lose a digit or a value is an error."""
    if isinstance(value, Number):
        if strict and not value.fits_a_float():
            raise OverflowError(f"no float holds all of {value.text}")
        return float(value.text)
    if isinstance(value, dict):
        if strict and (repeated := [key for key in value if isinstance(key, Shadowed)]):
            raise OverflowError(f"an object has the key {repeated[0]!r} twice")
        return {key: plain(item, strict) for key, item in value.items()}
    return [plain(item, strict) for item in value] if isinstance(value, list) else value
