"""The closed classes of words in data/link_words.toml."""

import tomllib
from pathlib import Path

_LISTS = tomllib.loads((Path(__file__).parents[1] / "data" / "link_words.toml").read_text(encoding="utf-8"))


def closed_class(*names: str) -> frozenset[str]:
    return frozenset(word for name in names for word in _LISTS[name].split())
