"""Mends the number of nouns that the tagger has seldom seen, as in "two giraffes"."""

from processors.inflection import base_form, is_plural_noun
from processors.parsed_sentence import ParsedSentence

_COUNTS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve", "several", "many")


def restore_numbers(sentence: ParsedSentence) -> None:
    for word in sentence:
        typed = word.piece.typed
        is_first = word.at == 0 and word.tag == "NNP" and typed[1:].islower()
        if word.tag == "NNS" and typed.isupper() and not word.text.endswith("s") and not sentence.text.isupper():
            word.tag = "NN"  # "TV".
        elif is_first or (word.tag == "NN" and word.piece.plain and word.dep not in ("compound", "amod", "nmod")):
            opening = sentence[word.extent.start]
            is_counted = opening.text in _COUNTS and opening.head == word.at and word.dep in ("nsubj", "nsubjpass")
            if is_counted or is_plural_noun(word.text):
                word.tag, word.lemma = "NNS", base_form(word.text, "NNS", word.text)
