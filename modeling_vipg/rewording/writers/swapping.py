"""Swaps that are made from a list: a user's own before the learned writer reads a sentence, and usual ones after it."""

import random
from functools import cache

from modeling_vipg.rewording.protection import Aligned, Protected, replace_runs
from processors.conservation.alignment import Swaps
from processors.conservation.tokens import BASE, ING_FORM, S_FORM
from processors.lexicon.table import DATA, Entry, Lexicon
from processors.text.files import read_lines
from processors.text.inflection import inflect, pluralise
from processors.text.parsed_sentence import Word

_TAGS = {"noun": "NN", "verb": "VB", "adjective": "JJ", "adverb": "RB", "preposition": "IN"}
_VERB_TAGS = {BASE: "VB", S_FORM: "VBZ", ING_FORM: "VBG"}


class OwnSwaps:
    """The learned writer was never taught these."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._swaps = lexicon, Swaps(lexicon)
        self._typed = Lexicon(entry for entry in lexicon.entries if not entry.is_mined)

    def make(self, source: Protected, rng: random.Random) -> tuple[str, str]:
        """The sentence with every swap, and with only those that a person wrote, which the judge takes as given."""
        changes, given = {}, {}
        for run, phrase, _ in self._swaps.found_in(source.tokens):
            for kind in _TAGS if run not in changes else ():
                choices = self._lexicon.replacements(phrase.text, kind)
                if choices and (head := _head(source, run, kind)):
                    choice = rng.choice(choices)
                    last = source.tokens[run[-1]]
                    is_plural = last.form == S_FORM and last.text != phrase.tokens[-1].text
                    changes[run] = _inflected(choice, kind, head.tag, is_plural)
                    if self._typed.same(phrase.text, choice, kind):
                        given[run] = changes[run]
                    break
        made, taken_as_given = (replace_runs(source.shown, source.tokens, side.items()) for side in (changes, given))
        return made, taken_as_given


@cache
def _usual_swaps() -> tuple[Swaps, dict[tuple[str, str], str]]:
    """And the kind of each, in the direction that it is made."""
    _, *rows = (line.split("\t") for line in read_lines(DATA / "usual_swaps.tsv") if not line.startswith("#"))
    kinds = {(phrase, replacement): kind for phrase, replacement, kind, _ in rows}
    return Swaps(Lexicon(Entry(*pair) for pair in kinds)), kinds


def with_usual_swaps(source: Protected, rewrite: Aligned) -> str:
    """The rewrite, with a usual swap for each of the source's words that it still has. It needs checking."""
    (swaps, kinds), alignment, changes = _usual_swaps(), rewrite.alignment, {}
    known = {base for token in (*source.tokens, *alignment.output) if token.is_content for base in token.bases}
    for run, phrase, other in swaps.found_in(source.tokens):
        kind, places = kinds.get((phrase.text, other.text)), sorted(alignment.places(run))
        is_kept = all(at in alignment.forward and not alignment.forward[at].is_swap for at in run)
        if not kind or not is_kept or places[-1] - places[0] >= len(run) or not (head := _head(source, run, kind)):
            continue
        # Two things that the source tells apart by their names mustn't get one name.
        if known.intersection({token.text for token in other.tokens} - {token.text for token in phrase.tokens}):
            continue
        first, last = alignment.output[places[0]], alignment.output[places[-1]]
        tag = head.tag if first.text == head.text else _VERB_TAGS.get(first.form, "VBN")
        is_plural = last.form == S_FORM and last.text != phrase.tokens[-1].text
        if kind != "noun" or is_plural or last.text == phrase.tokens[-1].text:
            changes[range(places[0], places[-1] + 1)] = _inflected(other.text, kind, tag, is_plural)
    return replace_runs(rewrite.shown, alignment.output, changes.items())


def _head(source: Protected, run: range, kind: str) -> Word | None:
    """The word that takes the endings, if the run is of this kind here, and is free to change."""
    start, end = source.typed_place(run)
    words = [word for word in source.sentence if start <= word.piece.start and word.piece.end <= end]
    if not words or any(at in frozen for frozen in source.frozen for at in run):
        return None
    head = words[0 if kind == "verb" else -1]
    return head if head.tag.startswith(_TAGS[kind]) or (len(words) > 1 and kind != "verb") else None


def _inflected(phrase: str, kind: str, tag: str, is_plural: bool) -> str:
    if kind == "verb":
        verb, space, rest = phrase.partition(" ")
        return (verb if tag == "VB" else inflect(verb, tag)) + space + rest
    return pluralise(phrase) if kind == "noun" and is_plural else phrase
