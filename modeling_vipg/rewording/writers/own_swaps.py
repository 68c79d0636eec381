"""Makes the swaps of a user's lexicon, which the learned writer was never taught, before it reads a sentence."""

import random

from modeling_vipg.rewording.protection import Protected, replace_runs
from processors.conservation.alignment import Swaps
from processors.conservation.tokens import S_FORM
from processors.lexicon.table import Lexicon
from processors.text.inflection import inflect, pluralise

_TAGS = {"noun": "NN", "verb": "VB", "adjective": "JJ", "adverb": "RB", "preposition": "IN"}


class OwnSwaps:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._swaps = lexicon, Swaps(lexicon)
        self._typed = Lexicon(entry for entry in lexicon.entries if not entry.is_mined)

    def make(self, source: Protected, rng: random.Random) -> tuple[str, str]:
        """The sentence with every swap, and with only those that a person wrote, which the judge takes as given."""
        frozen = {at for run in source.frozen for at in run}
        changes, given = {}, {}
        for run, phrase, _ in self._swaps.found_in(source.tokens):
            start, end = source.typed_place(run)
            words = [word for word in source.sentence if start <= word.piece.start and word.piece.end <= end]
            if frozen.intersection(run) or run in changes or not words:
                continue
            for kind, tag in _TAGS.items():
                head = words[0 if kind == "verb" else -1]
                choices = self._lexicon.replacements(phrase.text, kind)
                if choices and (head.tag.startswith(tag) or (len(words) > 1 and kind != "verb")):
                    choice = rng.choice(choices)
                    last = source.tokens[run[-1]]
                    is_plural = last.form == S_FORM and last.text != phrase.tokens[-1].text
                    changes[run] = _inflected(choice, kind, head.tag, is_plural)
                    if self._typed.same(phrase.text, choice, kind):
                        given[run] = changes[run]
                    break
        made, taken_as_given = (replace_runs(source.shown, source.tokens, side.items()) for side in (changes, given))
        return made, taken_as_given


def _inflected(phrase: str, kind: str, tag: str, is_plural: bool) -> str:
    if kind == "verb":
        verb, space, rest = phrase.partition(" ")
        return (verb if tag == "VB" else inflect(verb, tag)) + space + rest
    return pluralise(phrase) if kind == "noun" and is_plural else phrase
