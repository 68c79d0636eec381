"""Styles of numbers and articles."""

from collections.abc import Iterator

from processors.restyle.analysis.clauses import COLLECTIVES, noun_phrase
from processors.restyle.analysis.reading import Reading
from processors.restyle.rules.edits import ARTICLES, OPENING, Edit, place, put, words
from processors.text.inflection import indefinite_article
from processors.text.ngram_counts import START
from processors.text.parsed_sentence import Word
from processors.text.style_words import ANIMATE, WORN, word_class

_BODY_PARTS = word_class("body_part")
_ANY_ARTICLE, _SINGLING_OUT = word_class("any_article"), word_class("singling_out")
_UNCOUNTED = word_class("uncounted", "colour")
_NUMBERS = "two three four five six seven eight nine".split()  # noqa: SIM905


def numbers(reading: Reading) -> Iterator[Edit]:
    """ "2" to "two", and "two" to "a pair of"."""
    sentence = reading.sentence
    for word in sentence:
        phrase = noun_phrase(sentence, word.at) if word.tag == "CD" else None
        if not phrase or not reading.is_free([word]) or not (head := sentence[phrase.stop - 1]).is_a(ANIMATE):
            continue
        before = sentence[word.at - 1]
        if (
            head.tag != "NNS"
            or before.tag not in ("", "IN", "VBZ", "VBP", "VBG")
            or before.text in ("of", "about", "than")
        ):
            continue
        if sentence[word.at + 1].tag == "CD" or sentence[word.at + 1].text in ("dozen", "hundred", "thousand", "more"):
            continue
        claims = [("word", word.at)]
        if word.text in "23456789" and len(word.text) == 1:
            yield Edit("number", 0.1, [put(word, *words(_NUMBERS[int(word.text) - 2], word.at))], claims)
        is_head = word.at == 0 and reading.is_phrase
        if word.text == "two" and not is_head and not reading.points_back(range(len(sentence)), pronouns=False):
            if sentence[phrase.stop].text not in ("and", ",") and head.lemma not in COLLECTIVES:
                splice = put(word, *words("a pair of", word.at))
                yield Edit("number", 0.2, [splice], [*claims, "subject"], chance=0.4)


def articles(reading: Reading) -> Iterator[Edit]:
    """The article that a caption in note form left out, and "a" for "the" where nothing is being picked out."""
    sentence, usage = reading.sentence, reading.usage
    if not reading.is_alone or not reading.can_move or any(word.tag == "VBD" for word in sentence):
        return
    if not reading.is_phrase and not (clause := reading.clauses[0]).fronted:
        first, head = sentence[0], clause.head
        modifiers = sentence.within(range(head.at))
        is_one = head.tag in ("NN", "NNP") and usage(START, "a", head.text) >= 10 and reading.is_free([first, head])
        is_plain = all(w.tag in ("JJ", "NN") and not w.is_a(_SINGLING_OUT) for w in modifiers[1:])
        is_alone = "and" not in reading.texts(clause.subject) and not reading.points_back(range(len(sentence)), False)
        if is_one and is_plain and is_alone and (first.tag in ("JJ", "NN", "NNP") and not first.is_a(_SINGLING_OUT)):
            bare = [first, *(word for word in sentence if _lacks_article(reading, word))]
            # All or none, and before anything else: "A man holds stick" is neither a note nor a sentence.
            yield Edit("article", -1.0, [put(word, *words("a", word.at), place(word)) for word in bare], ["subject"])
        is_picked = {"left", "right", "middle", "front", "center"} & set(reading.texts(clause.subject))
        if is_one and is_plain and is_alone and first.text == "the" and head.is_a(ANIMATE) and not is_picked:
            yield Edit("article", 0.3, [put(first, *words("a", 0))], ["subject"], chance=0.45)
        if is_one and is_plain and is_alone and first.text in ARTICLES and head.is_a(ANIMATE):
            yield Edit("article", 0.8, [put(first, *words("the", 0))], ["subject", OPENING], chance=0.3)
    for word in sentence if not reading.is_phrase or sentence.stop else ():
        if word.text in (*ARTICLES, "the") and (cost := _cost_of_other_article(reading, word)):
            other = words("a" if word.text == "the" else "the", word.at)
            yield Edit("article", cost, [put(word, *other)], [("word", word.at)], chance=0.46)


def _lacks_article(reading: Reading, word: Word) -> bool:
    """Whether it starts a bare phrase whose noun is one that writers count, and don't leave bare here."""
    sentence, usage = reading.sentence, reading.usage
    before, phrase = sentence[word.at - 1], noun_phrase(sentence, word.at)
    if before.tag not in ("IN", "VBG", "VBZ") or before.dep == "amod" or not phrase or word.tag not in ("JJ", "NN"):
        return False
    head = sentence[phrase.stop - 1]
    if (sentence[word.at - 2].tag == "VBG" and before.is_verb) or any(w.tag == "POS" for w in sentence.within(phrase)):
        return False
    counted = usage(indefinite_article(head.text), head.text)
    is_idiom = usage(before.text, head.text) > usage(before.text, indefinite_article(head.text), head.text)
    is_count = head.tag == "NN" and usage("a", head.text, ".") > 0 and counted >= usage(head.text) / 100
    return is_count and not (len(phrase) == 1 and is_idiom) and head.text not in _UNCOUNTED and reading.is_free([word])


def _cost_of_other_article(reading: Reading, article: Word) -> float | None:
    """Low where writers use both, as in "on the beach" and "playing a guitar". `None` where it mustn't change."""
    sentence, usage = reading.sentence, reading.usage
    phrase, before = noun_phrase(sentence, article.at), sentence[article.at - 1]
    head, inner = sentence[phrase.stop - 1], sentence.within(phrase[1:])
    if not phrase or head.tag != "NN" or not reading.is_free([article, *inner]) or reading.points_back(phrase):
        return None
    if sentence[phrase.stop].text in ("of", "that", "and") or not before.text or head.is_a(_BODY_PARTS | WORN):
        return None
    if any(word.tag not in ("JJ", "NN") or word.is_a(_SINGLING_OUT) for word in inner):
        return None
    other = "a" if article.text == "the" else "the"
    if other == "the" and before.text == "of":  # "A photo of a bus" brings the bus in.
        return None
    # Captions mostly bring a thing in with "a". "The" is for what a scene can be expected to have.
    is_usual = (
        other == "a"
        and usage("a", head.text, ".") > 0
        and usage(before.text, "a", head.text) >= usage(before.text, "the", head.text)
    )
    if (is_usual or head.is_a(_ANY_ARTICLE)) and usage(before.text, other, head.text) >= 3:
        return 0.3
    is_seen = other == "the" and before.tag in ("IN", "VBG", "VBZ", "VBP") and usage("the", head.text) >= 10
    return 0.75 if is_seen and not head.is_a(ANIMATE) and before.text not in ("of", "with", "as", "for") else None
