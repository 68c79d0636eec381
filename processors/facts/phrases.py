"""Groups words into noun phrases, and links each modifier to what it describes."""

from dataclasses import dataclass

from processors.facts import word_classes as classes
from processors.facts.links import MODIFIES, Link
from processors.facts.words import Part, Word

_INSIDE = (Part.ARTICLE, Part.MODIFIER, Part.HYPHEN)
_JOINERS = (Part.AND, Part.COMMA)


@dataclass(slots=True)
class Unit:
    """A noun phrase, with `at` the index of its noun, or any other word."""

    part: Part
    at: int


def _is_a_thing(word: Word) -> bool:
    return word.tag.startswith("NN") and not word.among(classes.COLOURS)


def _continues(words: list[Word], at: int) -> bool:
    """Whether the word after `at` belongs to the same noun phrase."""
    if at + 1 == len(words):
        return False
    word, after = words[at], words[at + 1]
    if after.part == Part.HYPHEN or word.part == Part.HYPHEN:
        return True
    if word.part == Part.NOUN:
        return False
    if after.part in _JOINERS:
        rest = next((later for later in words[at + 2 :] if later.part not in _JOINERS), word)
        if at and words[at - 1].part == Part.MODIFIER and _is_a_thing(word) and not _is_a_thing(rest):
            return False  # "A white carpet and black furniture" are two things, however they were parsed.
        return word.part != Part.ARTICLE and (rest.part == Part.MODIFIER or rest.dependency == "suffix")
    if after.part == Part.ARTICLE:
        return word.part in (Part.NOT, Part.ARTICLE) or word.dependency == "predet"
    if after.part == Part.NOT:
        return after.dependency == "suffix"
    return after.part in (Part.MODIFIER, Part.NOUN, Part.ADJECTIVE) or word.part == Part.ARTICLE


def _starts(words: list[Word], at: int) -> bool:
    word = words[at]
    if word.part == Part.NOT:
        return word.text == "no" and at + 1 < len(words) and words[at + 1].part in (*_INSIDE, Part.NOUN, Part.ADJECTIVE)
    return word.part in (Part.ARTICLE, Part.MODIFIER, Part.NOUN)


def _modifier_links(words: list[Word], inner: list[int], noun: int) -> list[Link]:
    links = []
    for place, at in enumerate(inner):
        word, later = words[at], [*inner[place + 1 :], noun]
        after = words[later[0]]
        tight = (
            word.dependency == "suffix"
            or (words[at + 1].part == Part.HYPHEN and words[at + 2].part != Part.AND and at + 2 != noun)
            or (later[0] == at + 1 and word.among(classes.SHADES) and after.among(classes.COLOURS))
            or (later[0] == at + 1 and word.tag == "RB")
            or (after.text in ("haired", "eyed", "skinned", "sleeved") and word.tag.startswith("JJ"))
        )
        if tight:
            hosts = later[:1]
        elif word.tag == "CD" and at + 1 != word.head:
            hosts = [noun]
        else:  # "A red brick wall" has red bricks, or is red.
            hosts = [i for i in later if i == noun or not words[i].tag.startswith("JJ") or words[i].text.endswith("ed")]
            hosts = [i for i in hosts if i == noun or not words[i].among(classes.COLOURS)]
        links.append(Link(at, MODIFIES, frozenset(hosts)))
    return links


def _part_of_phrase(words: list[Word], noun: int, before: Part | None, start: int) -> Part:
    word = words[noun]
    if before in (Part.PREPOSITION, Part.WEAR) or words[start].part == Part.ARTICLE or word.part == Part.NOUN:
        return Part.NOUN
    if word.part == Part.MODIFIER:
        return Part.NOUN if word.tag.startswith(("NN", "CD", "PRP", "DT")) else Part.ADJECTIVE
    return word.part


def find_phrases(words: list[Word]) -> tuple[list[Unit], list[Link]]:
    units: list[Unit] = []
    links: list[Link] = []
    owner: int | None = None
    at = 0
    while at < len(words):
        start, before = at, units[-1].part if units else None
        if not _starts(words, at):
            part = words[at].part
            if part == Part.POSSESSIVE and before == Part.NOUN and at + 1 < len(words) and _starts(words, at + 1):
                owner = units.pop().at
            elif words[at].among(classes.COLOURS) and before in (Part.PREPOSITION, Part.WEAR):
                units.append(Unit(Part.NOUN, at))
            elif part not in (Part.HYPHEN, Part.POSSESSIVE):
                units.append(Unit(part, at))
            at += 1
            continue
        while _continues(words, at):
            at += 1
        at += 1
        stated = [i for i in range(start, at) if words[i].states_fact]
        part = _part_of_phrase(words, stated[-1], before, start) if stated else Part.SILENT
        if part == Part.ADJECTIVE and words[start].part != Part.NOT:
            units += [Unit(part, i) for i in stated]
        elif stated:
            *inner, noun = stated
            links += _modifier_links(words, inner, noun)
            if owner is not None:
                links.append(Link(owner, "of", frozenset((noun,))))
            units.append(Unit(part, noun))
        owner = None
    return units, links
