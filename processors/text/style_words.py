"""Closed lists of words, such as clothes and places, read from data/style_words.toml."""

import tomllib
from functools import cache
from pathlib import Path

_LISTS = tomllib.loads((Path(__file__).parents[1] / "data" / "style_words.toml").read_text(encoding="utf-8"))


@cache  # Some rules ask for a class at every word.
def word_class(*names: str) -> frozenset[str]:
    """
    >>> "on beach" in word_class("setting"), "dog" in word_class("person", "animal")
    (True, True)
    """
    return frozenset(entry.replace("_", " ") for name in names for entry in _LISTS[name].split())


PEOPLE = word_class("person", "male", "female")
ANIMATE = PEOPLE | word_class("animal")
CLOTHES = word_class("clothes")
WORN = CLOTHES | word_class("headwear_and_shoes")
COLOURS = word_class("colour")
