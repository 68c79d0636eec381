"""Mends the number of nouns that the tagger has seldom seen, as in "two giraffes"."""

from processors.text.inflection import base_form, is_plural_noun
from processors.text.parsed_sentence import ParsedSentence, Word

_COUNTS = "two three four five six seven eight nine ten eleven twelve several many"


def _is_counted_subject(sentence: ParsedSentence, word: Word) -> bool:
    if word.dep not in ("nsubj", "nsubjpass"):
        return False
    opening = sentence[word.extent.start]
    return opening.head == word.at and opening.text in _COUNTS.split()


def restore_numbers(sentence: ParsedSentence) -> None:
    for word in sentence:
        typed = word.piece.typed
        is_first = word.at == 0 and word.tag == "NNP" and typed[1:].islower()
        if word.tag == "NNS" and typed.isupper() and not word.text.endswith("s") and not sentence.text.isupper():
            word.tag = "NN"  # "TV".
        elif is_first or (word.tag == "NN" and word.piece.plain and word.dep not in ("compound", "amod", "nmod")):
            if is_plural_noun(word.text) or _is_counted_subject(sentence, word):
                word.tag, word.lemma = "NNS", base_form(word.text, "NNS", word.text)
