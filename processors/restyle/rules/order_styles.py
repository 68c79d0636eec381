"""The order of things, of colours and of adjectives, where it says nothing."""

from collections.abc import Iterator

from processors.restyle.analysis.clauses import is_main_verb, noun_phrase
from processors.restyle.analysis.missed_verbs import DOUBTFUL
from processors.restyle.analysis.reading import Reading
from processors.restyle.rules.edits import ARTICLES, Edit, Splice, place
from processors.text.parsed_sentence import Word
from processors.text.style_words import ANIMATE, COLOURS, WORN, word_class

_QUANTIFIERS = word_class("quantifier")
_PICTURES = word_class("picture")
_BEFORE_PHRASE = ("", "IN", "VBG", "VBZ", "VBP", "TO")


def _is_set_phrase(reading: Reading, first: Word, second: Word) -> bool:
    """As "salt and pepper", which nobody turns round."""
    forward, backward = reading.usage(first.text, "and", second.text), reading.usage(second.text, "and", first.text)
    return forward >= 8 and backward < forward / 30


def things(reading: Reading) -> Iterator[Edit]:
    """ "A red shirt and blue jeans" to "blue jeans and a red shirt"."""
    sentence = reading.sentence
    for word in sentence:
        if (
            sentence[word.at - 1].tag not in _BEFORE_PHRASE
            or sentence[word.at - 1].dep == "amod"
            or not (first := noun_phrase(sentence, word.at))
        ):
            continue
        second = noun_phrase(sentence, first.stop + 1)
        if sentence[first.stop].text != "and" or not second or reading.points_back(second):
            continue
        heads, after = [sentence[first.stop - 1], sentence[second.stop - 1]], sentence[second.stop]
        if heads[1].dep == DOUBTFUL:
            continue
        are_worn = all(head.is_a(WORN) for head in heads)
        if word.at == 0:
            # A participle or a phrase after the second may be said of it alone.
            is_closed = after.tag == "VBP" and not reading.is_phrase
        elif are_worn:
            is_closed = after.text not in ("with", "of", "on", "that", "and", ",") and after.tag != "VBN"
        else:
            is_peers = heads[0].is_a(ANIMATE) == heads[1].is_a(ANIMATE) and heads[1].head == heads[0].at
            is_closed = is_peers and sentence[word.at - 1].text != "of" and (not after.text or after.tag == "VBZ")
            # In "a man with a hat and a dog", the second may go with an earlier noun.
            earlier = sentence.within(range(word.at))
            is_closed &= is_main_verb(sentence[word.at - 1]) or sum(w.tag == "IN" for w in earlier) == 1
        if (
            not is_closed
            or _is_set_phrase(reading, *heads)
            or any(w.tag in ("POS", "PRP$") for w in sentence.within(first))
        ):
            continue
        shares_article = sentence[second.start].tag not in ("DT", "CD")
        has_article = word.text in ARTICLES
        if shares_article and not (has_article and heads[1].tag == "NNS"):
            # What the first noun has in front, the second may share: "a red shirt and hat", "young men and women".
            own = first[word.tag == "DT" :]
            if word.tag == "CD" or (len(own) > 1 and len(second) == 1) or (len(second) > 1 and len(own) == 1):
                continue
            if has_article and reading.usage("a", heads[1].text) < 0.02 * reading.usage(heads[1].text):
                continue
            if word.tag != "DT" and not are_worn and (heads[0].tag != heads[1].tag or word.is_a(_QUANTIFIERS)):
                continue
            first = own
        elif word.tag not in ("DT", "CD") and heads[0].tag == "NN":
            continue
        claims = [*(("after", head.at) for head in heads), ("word", word.at), *(["subject"] if word.at == 0 else [])]
        splice = Splice(range(first.start, second.stop), [second, place(sentence[first.stop]), first])
        yield Edit("order", 0.1, [splice], claims)


def lists(reading: Reading) -> Iterator[Edit]:
    """ "With a sink, a tub and a shower" to "with a tub, a sink and a shower"."""
    sentence = reading.sentence
    for word in sentence:
        if not (word.text in ("with", "wearing") or word.lemma in ("have", "contain", "include")):
            continue
        first = noun_phrase(sentence, word.at + 1)
        second = noun_phrase(sentence, first.stop + 1)
        if (
            not first
            or not second
            or sentence[first.stop].text != ","
            or sentence[second.stop].text not in (",", "and")
        ):
            continue
        if reading.points_back(second) or sentence[first.start].tag in ("PRP$", "CD"):
            continue
        has_article = [sentence[phrase.start].text in ARTICLES for phrase in (first, second)]
        is_plural = [sentence[phrase.stop - 1].tag == "NNS" for phrase in (first, second)]
        if has_article == [True, False] and not is_plural[1] and len(first) == 2 and len(second) == 1:
            first = first[1:]  # "A sink, tub and shower".
        elif not (all(has_article) or (not any(has_article) and len(first) == 1 and sentence[first.start].is_noun)):
            continue
        splice = Splice(range(first.start, second.stop), [second, place(sentence[first.stop]), first])
        yield Edit("order", 0.1, [splice], [("word", word.at + 1), ("after", second.stop - 1)])


def adjectives(reading: Reading) -> Iterator[Edit]:
    """ "Black and white" to "white and black", and two adjectives that writers put either way round."""
    sentence = reading.sentence
    for first in sentence:
        before, joint, second = sentence[first.at - 1], sentence[first.at + 1], sentence[first.at + 2]
        is_alone = before.tag in ("DT", "CD", "IN", "VBG", "PRP$", "") or before.text in ("small", "large", "big")
        if first.text in COLOURS and joint.text == "and" and second.text in COLOURS and is_alone:
            noun = sentence[second.at + 1]
            if noun.is_noun and not noun.is_a(_PICTURES) and noun.text not in COLOURS:
                if reading.is_free([first, second]):
                    splice = Splice(range(first.at, second.at + 1), [place(second), place(joint), place(first)])
                    yield Edit("order", 0.2, [splice], [("word", first.at), ("word", second.at)], chance=0.8)
        is_colour_last = joint.text in COLOURS and first.text not in COLOURS
        if (
            not is_colour_last
            and first.tag == joint.tag == "JJ"
            and second.is_noun
            and is_alone
            and first.text not in ("light", "dark")
        ):
            forward, backward = reading.usage(first.text, joint.text), reading.usage(joint.text, first.text)
            if (
                backward >= max(4, forward / 4)
                and joint.text not in ("light", "dark")
                and reading.is_free([first, joint])
            ):
                splice = Splice(range(first.at, second.at), [place(joint), place(first)])
                yield Edit("order", 0.3, [splice], [("word", first.at), ("word", joint.at)], chance=0.45)
