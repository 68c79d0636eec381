"""Where the tagger read the same word differently in two texts, gives one of them the other's reading."""

from dataclasses import replace

from processors.facts.alignment import Alignment
from processors.facts.clauses import find_links
from processors.facts.reading import Facts
from processors.facts.words import Part, Word


def _neighbour(words: list[Word], matches: dict[int, int], at: int) -> int | str:
    return matches.get(at, words[at].text) if 0 <= at < len(words) else ""


def _tag_of_verb(word: Word) -> str:
    endings = (("ing", "VBG"), ("ed", "VBN"), ("s", "VBZ"))
    return next((tag for ending, tag in endings if word.text.endswith(ending)), "VBP")


def retag(facts: Facts, model: Facts, alignment: Alignment, is_source: bool) -> Facts | None:
    """`facts` read as `model` is, or None if they already agree."""
    ours, theirs = (alignment.source, alignment.output) if is_source else (alignment.output, alignment.source)
    words, changed = list(facts.words), False
    for match in alignment.matches:
        at, other_at = (match.source[-1], match.output[-1]) if is_source else (match.output[-1], match.source[-1])
        word, other = words[at], model.words[other_at]
        if len(match.source) != len(match.output) and other.part != Part.VERB:
            continue
        before, after = (
            _neighbour(words, ours, at + step) == _neighbour(model.words, theirs, other_at + step) for step in (-1, 1)
        )
        can_be_verb = at == 0 or words[at - 1].part not in (Part.ARTICLE, Part.PREPOSITION)
        # "A rock face" and "a rock faces" differ in number, not in the form of a verb.
        can_be_verb &= not (word.tag == "NN" and other.tag == "VBZ" and word.text in other.forms - {other.text})
        if other.part == Part.VERB and word.part != Part.VERB and can_be_verb:
            words[at], changed = replace(word, part=Part.VERB, tag=_tag_of_verb(word)), True
        elif word.part != other.part and other.part != Part.VERB and after and (before or word.text == other.text):
            words[at], changed = replace(word, part=other.part, tag=other.tag), True
        elif word.part == Part.VERB and other.part == Part.NOUN and at and words[at - 1] is not facts.words[at - 1]:
            words[at] = replace(word, part=Part.NOUN, tag=other.tag)  # The object of the verb that was just found.
        elif word.text == other.text and before and after and word.tag != other.tag:
            words[at], changed = replace(word, tag=other.tag), True
    return Facts(facts.text, words, find_links(words)) if changed else None
