"""The `[start, end)` ranges of characters with which grounding data points into a caption."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeGuard

from processors.datafiles.fields.exact_json import Number, plain

# tokens_positive, tokens_positive_eval, tokens_negative and so on.
RANGES_KEYS = ("tokens_positive", "tokens_negative")

Range = tuple[int, int]
Move = Callable[[Range], Range]


def is_offset(value: Any) -> TypeGuard[float]:
    """A whole number, which may have become 5.0 on its way through a data frame."""
    return type(value) is int or (type(value) is float and value.is_integer())


def map_ranges(value: Any, move: Move) -> Any:
    """Ranges come in lists or objects, nested to any depth. Anything else, such as -1 for "none", stays as it is."""
    if isinstance(value, dict):
        return {key: map_ranges(item, move) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    value = plain(value) if any(isinstance(item, Number) for item in value) else value
    if not value or not all(type(item) in (int, float, str) for item in value):
        return [map_ranges(item, move) for item in value]
    if len(value) != 2 or not all(map(is_offset, value)):
        raise ValueError(f"{value} is not a range of characters, as in [0, 5].")
    return list(move((int(value[0]), int(value[1]))))


def moved_ranges(entry: Mapping[str, Any], move: Move) -> dict[str, Any]:
    """Only the fields that hold ranges."""
    return {key: map_ranges(entry[key], move) for key in entry if key.startswith(RANGES_KEYS)}


def ranges_in(entries: Iterable[Mapping[str, Any]]) -> list[Range]:
    found: list[Range] = []

    def note(one: Range) -> Range:
        found.append(one)
        return one

    for entry in entries:
        moved_ranges(entry, note)
    return found


def spans_to_place(ranges: Iterable[Range], text: str) -> list[dict[str, Any]]:
    """A range that is the whole caption needs no placing, and published ones may run past its end."""
    return [{"start": start, "end": end} for start, end in dict.fromkeys(ranges) if start != 0 or end < len(text)]


def mover(spans: list[dict[str, Any]] | None, result: dict[str, Any]) -> Move:
    """From a caption with these spans to its paraphrase."""
    pairs = zip(spans or [], result.get("spans", []), strict=True)
    places = {(old["start"], old["end"]): (new["start"], new["end"]) for old, new in pairs}
    return lambda old: places.get(old, (0, len(result["generated_text"])))


def occurrences(phrase: str, text: str) -> list[Range]:
    """As whole words, in any letter case."""
    return [match.span() for match in re.finditer(rf"(?<!\w){re.escape(phrase.strip())}(?!\w)", text, re.IGNORECASE)]
