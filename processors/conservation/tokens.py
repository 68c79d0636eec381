"""A text as the tokens that are aligned and checked: words cut at their hyphens, each with its base forms."""

import re
from dataclasses import dataclass
from functools import lru_cache

import lemminflect

from processors.text.link_words import closed_class

LINKS, NEGATIONS = closed_class("links"), closed_class("negations")
BASE, S_FORM, ING_FORM, PAST_FORM = "base", "s", "ing", "past"

_TOKEN = re.compile(r"n't\b|'s\b|\d+(?:[.,:/]\d+)*(?![^\W\d])|[^\W_]+?(?=n't\b)|[^\W_]+|(?!(?<=\w)-(?=\w))\S", re.I)
_COUNTED = "zero one two three four five six seven eight nine ten eleven twelve"
_SPELLINGS = {word: str(value) for value, word in enumerate(_COUNTED.split())} | {"grey": "gray", "people": "person"}
_SPELLINGS |= dict.fromkeys(("no", "n't", "without", "cannot"), "not") | {"ca": "can", "wo": "will"}
_SPELLINGS |= {f"{way}wards": f"{way}ward" for way in ("for", "back", "up", "down", "to", "after", "in", "out")}
_ENDINGS = (("ies", "y"), ("es", ""), ("s", ""), ("ing", ""), ("ing", "e"), ("ed", ""), ("ed", "e"))


@dataclass(frozen=True)
class Token:
    """`text` is lower-case. Two tokens are the same word if they share one of their `bases`."""

    text: str
    start: int
    end: int
    bases: frozenset[str]
    form: str

    @property
    def is_content(self) -> bool:
        return self.text not in LINKS and (self.text[0].isalnum() or self.text in "%$£€&+#°/=")


def tokenise(text: str) -> list[Token]:
    """
    >>> [token.text for token in tokenise("A 3.5 m T-shirt isn't Al's.")]
    ['a', '3.5', 'm', 't', 'shirt', 'is', "n't", 'al', "'s", '.']
    """
    return [Token(match[0].lower(), *match.span(), *_read(match[0].lower())) for match in _TOKEN.finditer(text)]


@lru_cache(maxsize=20_000)
def _read(word: str) -> tuple[frozenset[str], str]:
    """Adjectives have no other base, since "longer" isn't "long"."""
    if word in _SPELLINGS or word in LINKS:
        return frozenset((word, _SPELLINGS.get(word, word))), S_FORM if word == "people" else BASE
    known = lemminflect.getAllLemmas(word)
    nouns, verbs = set(known.get("NOUN", ())), set(known.get("VERB", ()))
    if not known or (word.endswith(("ing", "ed")) and not verbs):
        nouns |= {word[: -len(end)] + new for end, new in _ENDINGS if word.endswith(end) and len(word) > len(end) + 2}
        nouns |= {stem[:-1] for stem in nouns if stem[-1] == stem[-2:-1] and word.endswith(("ing", "ed"))}
    bases = frozenset(nouns | verbs | {word})
    if len(bases) == 1:
        return bases, BASE
    if word.endswith("s"):
        return bases, S_FORM
    if word.endswith("ing"):
        return bases, ING_FORM
    return bases, S_FORM if nouns - {word} and not word.endswith("ed") else PAST_FORM
