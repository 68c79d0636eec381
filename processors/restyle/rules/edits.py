"""An edit reorders, adds or replaces slots. Edits that don't cross each other can be made together."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from processors.sequences.fact_sequence import BE, ING, PRESENT, Slot
from processors.text.inflection import indefinite_article, inflect
from processors.text.parsed_sentence import Word

# A run of the source's words, with whatever other edits do inside it, or a new slot.
Part = range | Slot

ARTICLES = ("a", "an")
COMMA = Slot((), (",",))
OPENING = "opening"


@dataclass(frozen=True)
class Splice:
    """Puts `parts` where the words at `places` were."""

    places: range
    parts: Sequence[Part]

    def holds(self, other: "Splice") -> bool:
        start, stop = other.places.start, other.places.stop
        return any(isinstance(part, range) and part.start <= start and stop <= part.stop for part in self.parts)

    def fits(self, other: "Splice") -> bool:
        apart = self.places.stop <= other.places.start or other.places.stop <= self.places.start
        return apart or self.holds(other) or other.holds(self)


@dataclass(frozen=True)
class Edit:
    """`cost` is its risk of reading badly, from 0 to 1, and `chance` the share of sentences that may get it.

    Edits with one `lot` are rivals, of which a draw offers at most one. No two edits may share a claim.
    A `last_resort` is sound but dull, so it is made only alone, and after all else.
    `swaps` gives other words for runs of the source's words, wherever the splices put them.
    """

    style: str
    cost: float
    splices: Sequence[Splice] = ()
    claims: Sequence[Hashable] = ()
    chance: float = 1.0
    lot: Hashable = None
    last_resort: bool = False
    swaps: Mapping[range, str] = field(default_factory=dict)

    def fits(self, other: "Edit") -> bool:
        return set(self.claims).isdisjoint(other.claims) and all(a.fits(b) for a in self.splices for b in other.splices)


def place(word: Word) -> range:
    return range(word.at, word.at + 1)


def put(word: Word, *parts: Part) -> Splice:
    return Splice(place(word), parts)


def words(text: str, *sources: int) -> list[Slot]:
    """New words, which stand for the source's words at `sources`."""
    return [Slot((), ARTICLES, sources) if w in ARTICLES else Slot((w,), (w,), sources) for w in text.split()]


def _agreeing(singular: str, plural: str, is_plural: bool | None) -> tuple[str, ...]:
    """Where the number is in doubt, as with "a group of people", the model chooses."""
    return (singular, plural) if is_plural is None else (plural if is_plural else singular,)


def be(is_plural: bool | None) -> Slot:
    return Slot((BE,), _agreeing("is", "are", is_plural))


def verb_as(verb: Word, form: str, is_plural: bool | None = None) -> Slot:
    if form == PRESENT:
        return Slot((form, verb.lemma), _agreeing(inflect(verb.lemma, "VBZ"), verb.lemma, is_plural), (verb.at,))
    return Slot((form, verb.lemma), (inflect(verb.lemma, "VBG" if form == ING else "VBN"),), (verb.at,))


def apply_edits(own: Sequence[Slot], edits: Iterable[Edit]) -> list[Slot]:
    """The sentence's slots, once the edits are made."""
    edits = list(edits)
    splices = [splice for edit in edits for splice in edit.splices]
    splices.sort(key=lambda splice: (-len(splice.places), not splice.holds(splice)))
    slots = _spliced(own, range(len(own)), splices)
    for edit in edits:
        for places, phrase in edit.swaps.items():
            slots = _swapped(slots, places, phrase)
    return _with_free_articles(slots)


def _spliced(own: Sequence[Slot], places: range, splices: list[Splice]) -> list[Slot]:
    slots, at = [], places.start
    while at < places.stop:
        splice = next((s for s in splices if s.places.start == at and s.places.stop <= places.stop), None)
        if splice is None:
            slots.append(own[at])
            at += 1
            continue
        inner = [other for other in splices if other is not splice]
        for part in splice.parts:
            slots += _spliced(own, part, inner) if isinstance(part, range) else [part]
        at = splice.places.stop
    return slots


def _swapped(slots: list[Slot], places: range, phrase: str) -> list[Slot]:
    """Nothing happens if a splice has taken the words apart."""
    found = [at for at, slot in enumerate(slots) if slot.sources and slot.sources[0] in places]
    if [slots[at].sources for at in found] != [(at,) for at in places] or found[-1] - found[0] >= len(places):
        return slots
    old, new = slots[found[0]], words(phrase, *places)
    if phrase.endswith(f" {old.choices[0]}") and old.choices[0] in ARTICLES:
        new = [*words(phrase.rpartition(" ")[0]), old]  # "On a": the new word is no part of the noun phrase.
    if old.facts[:1] in ((PRESENT,), (ING,)):
        form, lemma = old.facts[0], phrase.split()[0]
        tags = ["VBG" if form == ING else "VBP" if choice == old.facts[1] else "VBZ" for choice in old.choices]
        new[0] = Slot((form, lemma), tuple(inflect(lemma, tag) for tag in tags), tuple(places))
    return [*slots[: found[0]], *new, *slots[found[-1] + 1 :]]


def _with_free_articles(slots: list[Slot]) -> list[Slot]:
    """Before a word that it didn't have, "a" or "an" is the model's to settle. The likelier one is listed first."""
    for at, (slot, after) in enumerate(pairwise(slots)):
        is_as_typed = slot.copied and after.copied and after.sources[0] == slot.sources[0] + 1
        if not slot.facts and slot.choices[0] in ARTICLES and not is_as_typed:
            choices = ARTICLES if indefinite_article(after.choices[0]) == "a" else ARTICLES[::-1]
            slots[at] = replace(slot, choices=choices, copied=False)
    return slots
