"""Combines edits into drafts, each about as far from the source as `diversity` asks."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from processors.restyle.analysis.reading import Reading
from processors.restyle.rules import (
    clothes_styles,
    determiner_styles,
    link_styles,
    noun_styles,
    order_styles,
    place_styles,
    there_styles,
    verb_styles,
)
from processors.restyle.rules.edits import OPENING, Edit, apply_edits
from processors.restyle.rules.set_phrases import set_phrases
from processors.restyle.rules.word_swaps import word_swaps
from processors.sequences.fact_sequence import Slot

RULES = (
    verb_styles.verb_forms,
    there_styles.there_is,
    there_styles.scene_without_verb,
    there_styles.there_is_a_scene,
    there_styles.having,
    verb_styles.voice,
    verb_styles.verb_phrase_order,
    link_styles.two_actions,
    link_styles.participles,
    link_styles.two_clauses,
    place_styles.settings,
    place_styles.two_places,
    clothes_styles.clothes,
    clothes_styles.moved_clothes,
    noun_styles.modifier_phrases,
    noun_styles.phrase_modifiers,
    noun_styles.possessives,
    determiner_styles.numbers,
    determiner_styles.articles,
    link_styles.relative_clauses,
    order_styles.things,
    order_styles.lists,
    order_styles.adjectives,
    word_swaps,
    set_phrases,
)
DEFAULT_DIVERSITY = 0.5
# Draws in a row that may bring nothing new before the planner gives up on combining.
PATIENCE = 6


@dataclass(frozen=True)
class Draft:
    slots: list[Slot]
    edits: list[Edit]

    @property
    def is_rewording(self) -> bool:
        """Another article alone is too little to count."""
        return any(edit.style != "article" for edit in self.edits)

    @property
    def is_last_resort(self) -> bool:
        return any(edit.last_resort for edit in self.edits)

    @property
    def words(self) -> list[str]:
        """Its likeliest wording."""
        return [word for slot in self.slots for word in slot.choices[0].split()]


@lru_cache(maxsize=64)  # A source is compared with each of its drafts.
def _runs(words: tuple[str, ...]) -> list[set[tuple[str, ...]]]:
    return [set(zip(*(words[at:] for at in range(length)), strict=False)) for length in range(1, 5)]


def overlap(words: Sequence[str], source: Sequence[str]) -> float:
    """A smoothed sentence BLEU, from 0 to 1.

    >>> overlap("a dog runs".split(), "a dog runs".split())
    1.0
    """
    pairs = zip(_runs((*words, ".")), _runs((*source, ".")), strict=True)
    return math.pow(math.prod((len(ours & theirs) + 0.5) / (len(ours) + 0.5) for ours, theirs in pairs), 1 / 4)


def _boldness(diversity: float) -> float:
    """The highest cost of an edit that may be made."""
    return 0.3 + 0.7 * max(diversity, DEFAULT_DIVERSITY)


def _offered(edits: Sequence[Edit], rng: random.Random, diversity: float) -> list[Edit]:
    """One draw. Above the default diversity, each edit's chance rises towards certainty."""
    lots: dict[Hashable, list[Edit]] = defaultdict(list)
    for index, edit in enumerate(edits):
        lots[index if edit.lot is None else edit.lot].append(edit)
    boost = max(diversity - DEFAULT_DIVERSITY, 0) / (1 - DEFAULT_DIVERSITY)
    offered = []
    for rivals in lots.values():
        chances = [edit.chance + (1 - edit.chance) * boost * min(2 * edit.chance, 1) for edit in rivals]
        offered += rng.choices([*([edit] for edit in rivals), []], [*chances, max(1 - sum(chances), 0)])[0]
    return offered


def plan_drafts(
    reading: Reading,
    diversity: float,
    seed: int,
    most_combined: int = 20,
    allows: Callable[[list[Slot]], bool] = lambda slots: True,
) -> Iterator[Draft]:
    """Distinct drafts, combined edits first and then single ones. They depend only on the sentence and the arguments.

    `allows` can veto a draft, as when it would break a phrase that has to stay.
    """
    source = Draft(reading.own, []).words
    gains = []
    for edit in (edit for rule in RULES for edit in rule(reading)):
        is_too_bold = edit.cost > _boldness(diversity) and not edit.last_resort
        if is_too_bold or (OPENING in edit.claims and reading.is_in_note_form):
            continue
        draft = Draft(apply_edits(reading.own, [edit]), [edit])
        if allows(draft.slots) and draft.words != source:
            gains.append((edit, 1 - overlap(draft.words, source)))
    edits, gain = [edit for edit, _ in gains], {id(edit): value for edit, value in gains}

    rng, seen, misses = random.Random(f"{seed} {source}"), [source], 0
    target = max(1 - 1.5 * diversity, 0)  # The overlap at which a draft has changed enough.
    while edits and misses < PATIENCE and len(seen) <= most_combined:
        offered = [edit for edit in _offered(edits, rng, diversity) if not edit.last_resort]
        offered.sort(key=lambda edit: edit.cost - min(diversity, 0.5) * 2 * gain[id(edit)] + rng.random() / 4)
        draft = Draft(reading.own, [])
        for edit in offered:
            if draft.is_rewording and overlap(draft.words, source) <= target:
                break
            if all(edit.fits(made) for made in draft.edits):
                slots = apply_edits(reading.own, [*draft.edits, edit])
                draft = Draft(slots, [*draft.edits, edit]) if allows(slots) else draft
        misses = misses + 1 if draft.words in seen else 0
        if not misses:
            seen.append(draft.words)
            if draft.is_rewording:
                yield draft
    for edit in sorted(edits, key=lambda edit: (edit.last_resort, edit.cost)):
        if (draft := Draft(apply_edits(reading.own, [edit]), [edit])).words not in seen and draft.is_rewording:
            seen.append(draft.words)
            yield draft
