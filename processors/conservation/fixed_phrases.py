"""The runs of words that no swap and no move may reach inside: names, fixed terms, triggers, and what a sign reads."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from processors.conservation.tokens import LINKS
from processors.lexicon.table import DATA
from processors.text.files import read_lines
from processors.text.inflection import in_dictionary
from processors.text.link_words import closed_class
from processors.text.parsed_sentence import ParsedSentence, Word
from processors.text.terms import Terms

_SAYING, _READING, _NAMED_TEXTS, _READABLE = map(closed_class, ("saying", "reading", "named_texts", "readable"))
SMALL_WORDS = LINKS | closed_class("small_words")
_IN_A_NAME = ("of", "the", "de", "la", "van", "von", "&")
_CONTRACTION = re.compile(r"[a-z]+(?:n't|'(?:re|ve|ll|d|m))", re.IGNORECASE)


@cache
def _fixed_terms() -> Terms:
    return Terms(line for line in read_lines(DATA / "fixed_terms.txt") if not line.startswith("#"))


def is_english_word(word: str) -> bool:
    """Whether it, or each part of it, is in the dictionary: "snow-covered", "skateboarder"."""
    return all(
        part in SMALL_WORDS
        or in_dictionary(part)
        or any(
            in_dictionary(stem[:cut]) and (cut == len(stem) or in_dictionary(stem[cut:]))
            for stem in {part, re.sub(r"(?:ers?|ing|ed|s)$", "", part)}
            for cut in (*range(3, len(stem) - 2), len(stem))
            if cut > 2
        )
        for part in word.split("-")
    )


def fixed_phrases(sentence: ParsedSentence, case_tells: bool, is_known: Callable[[str], bool]) -> Iterator[range]:
    """As places of the sentence's words. They may overlap. `is_known` vouches for a word that the dictionary lacks."""
    if case_tells:
        yield from names_in(sentence)
    for start, end in _fixed_terms().places(sentence.text):
        places = [word.at for word in sentence if word.piece.start < end and start < word.piece.end]
        if places and sentence.text[end : sentence[places[-1]].piece.end].lower() in ("", "s", "es"):
            yield range(places[0], places[-1] + 1)
    for word in sentence:
        if not word.piece.plain and not _CONTRACTION.fullmatch(word.piece.shown) and word.text != "-":
            is_aside = word.piece.shown.startswith("(") and word.at > 0 and ":" not in word.piece.typed
            yield range(word.at - is_aside, word.at + 1)
        if _is_trigger(word, sentence[word.at + 1], is_known):
            yield range(word.at, word.at + 2)
        if _introduces_a_text(sentence, word):
            yield range(word.at + 1, len(sentence))


def names_in(sentence: ParsedSentence) -> Iterator[range]:
    def has_capitals(word: Word) -> bool:
        return word.piece.typed != word.piece.typed.lower() and word.text != "i" and not word.text.startswith("i'")

    def is_name(word: Word) -> bool:
        if word.at or word.piece.typed[1:] != word.piece.typed[1:].lower():
            return has_capitals(word)
        starts_one = has_capitals(sentence[1]) and word.text not in SMALL_WORDS and word.tag.startswith("NNP")
        return has_capitals(word) and (
            starts_one or not (is_english_word(word.text) or bool(_CONTRACTION.fullmatch(word.text)))
        )

    for word in filter(is_name, sentence):
        reach = next((far for far in (1, 2, 3) if sentence[word.at + far].text not in _IN_A_NAME), 1)
        yield range(word.at, word.at + 1 + reach * is_name(sentence[word.at + reach]))


def _is_trigger(word: Word, after: Word, is_known: Callable[[str], bool]) -> bool:
    """A made-up word before a noun, as in "ohwx man" or "<sks> dog"."""
    if not after.text[:1].isalpha() or after.text in SMALL_WORDS or (after.is_verb and after.text != after.lemma):
        return False
    typed = word.piece.typed
    if word.piece.plain:
        is_word = not typed[0].isalpha() or is_english_word(word.text) or is_known(word.text)
        return not is_word and not typed.istitle()
    return typed[0] in "<[" or "_" in typed or (typed.isalnum() and typed[0].isalpha())


def _introduces_a_text(sentence: ParsedSentence, word: Word) -> bool:
    """Whether what follows is a text in the picture that no quotation marks enclose."""
    after = [other.text for other in sentence.words[word.at + 1 : word.at + 5]]
    if not after or any(text.startswith('"') for text in after[:2]) or after[0] == ",":
        return False
    if word.text in _READING:
        return after[0] not in _READABLE and not closed_class("readable_things").intersection(after)
    return word.text in _SAYING or (word.text in _NAMED_TEXTS and sentence[word.at - 1].text == "the")
