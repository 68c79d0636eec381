"""The items of a blind read, who gets which, and the key that says which system wrote each."""

import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from processors.text.files import read_text
from processors.text.words import comparison_key
from run_scripts.studies.ratings.rubrics import RUBRICS


@dataclass(frozen=True)
class Item:
    """One rewording of one line. Systems that wrote the same one share its ratings."""

    line: int
    source: str
    output: str
    systems: list[str]


@dataclass(frozen=True)
class Study:
    """`unchanged` counts, for each system, the sampled `lines` that it gave back as they were."""

    rubric: str
    raters_per_item: int
    lines: list[int]
    unchanged: dict[str, int]
    items: dict[str, Item]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Study":
        try:
            key = json.loads(read_text(path))
            study = cls(**key | {"items": {name: Item(**item) for name, item in key["items"].items()}})
            RUBRICS[study.rubric]
        except (json.JSONDecodeError, LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"{path} is not a key that `vipg rating-sheet` wrote.") from error
        return study


def plan_study(
    sources: Sequence[str],
    systems: Mapping[str, Sequence[str]],
    indices: Sequence[int],
    rubric: str,
    raters_per_item: int,
    seed: int,
) -> Study:
    unchanged = dict.fromkeys(systems, 0)
    writers: dict[tuple[int, str], list[str]] = {}
    for index in indices:
        for name, outputs in systems.items():
            is_unchanged = comparison_key(outputs[index]) == comparison_key(sources[index])
            unchanged[name] += is_unchanged
            if RUBRICS[rubric].rates_unchanged or not is_unchanged:
                writers.setdefault((index, outputs[index].strip()), []).append(name)
    items = [Item(index + 1, sources[index].strip(), output, names) for (index, output), names in writers.items()]
    # Seeded by the texts too, so that another study's sheet fits no id of this one.
    rng = random.Random(f"{seed} {rubric} {items}")
    # With a letter in front, no spreadsheet takes an id for a number or a date.
    ids = [f"q{number}" for number in rng.sample(range(10**7, 10**8), len(items))]
    lines = [index + 1 for index in indices]
    return Study(rubric, raters_per_item, lines, unchanged, dict(zip(ids, items, strict=True)))


def deal_items(study: Study, raters: int, seed: int) -> list[list[str]]:
    """Each rater's ids, in an order of their own. The loads differ by one item at most."""
    rng, per_item = random.Random(seed), study.raters_per_item
    hands: list[list[str]] = [[] for _ in range(raters)]
    for name in rng.sample(list(study.items), len(study.items)):
        # Ties are broken at random, so that raters don't fall into fixed teams.
        for hand in sorted(hands, key=lambda hand: (len(hand), rng.random()))[:per_item]:
            hand.append(name)
    return [rng.sample(hand, len(hand)) for hand in hands]
