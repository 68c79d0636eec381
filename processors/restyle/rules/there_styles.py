"""Styles that say that something is there: "there is", and the verb that a caption can do without."""

from collections.abc import Iterator

from processors.restyle.analysis.clauses import (
    COLLECTIVES,
    COPULA,
    PARTICIPLE,
    PRESENT,
    is_finite,
    is_main_verb,
    noun_phrase,
)
from processors.restyle.analysis.reading import Reading
from processors.restyle.rules.edits import OPENING, Edit, Part, Splice, be, place, put, words
from processors.restyle.rules.verb_styles import in_form, main_chain
from processors.sequences.fact_sequence import Slot, garment_after
from processors.text.parsed_sentence import Word
from processors.text.style_words import ANIMATE, WORN, word_class

_QUANTIFIERS = word_class("quantifier")
_PLACING = ("on", "in", "at", "near", "next", "under", "beside", "inside", "outside", "behind", "atop")
_BODY_PARTS = word_class("body_part")


def _is_indefinite(opening: Word) -> bool:
    return opening.text in _QUANTIFIERS or (opening.tag == "CD" and opening.text != "one")


def _there_is(head: Word) -> list[Slot]:
    """It agrees with the first noun alone: "there is a man and a dog"."""
    return [*words("there"), be(head.tag == "NNS" or head.text == "people")]


def there_is(reading: Reading) -> Iterator[Edit]:
    """To and from "There is a dog running"."""
    sentence = reading.sentence
    if sentence[0].text == "there" and sentence[1].text in ("is", "are"):
        subject = noun_phrase(sentence, 2)
        verbs = [word for word in sentence.within(range(2, len(sentence))) if is_main_verb(word)]
        after = sentence[subject.stop]
        is_placed = not verbs and after.text in ("on", "in", "at", "under", "near", "behind", "beside", "next")
        if subject and not verbs and after.text == "with" and sentence[2].text != "no":
            is_placed = any(w.text in _PLACING and sentence[w.at + 1].tag == "DT" for w in sentence)
            if is_placed:
                yield Edit("there is", 0.8, [Splice(range(subject.stop), [subject])], [OPENING], last_resort=True)
            return
        is_acting = verbs[:1] == [after] and after.tag == "VBG" and after.text != "wearing"
        if subject and (is_placed or is_acting) and not any(map(is_finite, verbs)) and sentence[2].text != "no":
            moved = Splice(range(subject.stop), [subject, place(sentence[1])])
            yield Edit("there is", 0.1, [moved], [OPENING])
    if not reading.can_move or reading.is_phrase or len(reading.clauses) > 1:
        return
    [clause] = reading.clauses
    opening, chain = sentence[clause.subject.start], main_chain(reading, clause)
    if (
        not chain
        or not _is_indefinite(opening)
        or clause.fronted
        or chain[0] is not clause.predicates[0]
        or chain[0].link
    ):
        return
    main = chain[0]
    if "," in reading.texts(clause.subject) or any(p.is_finite for p in clause.predicates[len(chain) :]):
        return
    if main.form == COPULA and len(chain) == 1 and sentence[main.verb.at + 1].tag == "IN":
        splices: list[Splice] | None = [put(main.verb)]
    else:
        splices = in_form(reading, clause, chain, PARTICIPLE)
    if splices:
        there = Splice(clause.subject, [*_there_is(clause.head), clause.subject])
        claims = [OPENING, "subject", "relative", *(("verb", predicate.verb.at) for predicate in chain)]
        yield Edit("there is", 0.1, [there, *splices], claims, chance=0.5)


def scene_without_verb(reading: Reading) -> Iterator[Edit]:
    """ "A vase on a table." gets its "is". Without the stop or with "the", it names a thing, and stays as it is."""
    sentence = reading.sentence
    if not reading.can_move or len(reading.clauses) > 1 or not sentence.stop or reading.has_verb(range(len(sentence))):
        return
    [clause] = reading.clauses
    is_indefinite = sentence[0].text in _QUANTIFIERS or sentence[0].tag == "CD"
    places = [
        word for word in sentence if word.text in _PLACING and sentence[word.at + 1].text not in ("it", "them", "top")
    ]
    if (
        not is_indefinite
        or not places
        or clause.head.is_a(word_class("picture"))
        or "," in reading.texts(clause.subject)
    ):
        return
    if any(word.is_a(word_class("singling_out")) for word in sentence.within(range(places[0].at))):
        return
    if _may_hide_verb(reading):
        return
    if places[0].text == "at" and sentence[places[0].at + 1].tag != "DT":  # "At night" is no place to be.
        return
    first, claims = places[0], [OPENING, "subject", ("after", clause.head.at)]
    if first.at == clause.head.at + 1 and not garment_after(sentence, first):
        yield Edit("verb form", 0.3, [put(first, be(clause.is_plural), place(first))], claims, chance=0.6)


def there_is_a_scene(reading: Reading) -> Iterator[Edit]:
    """Any caption with no finite verb can be said to be there, if it says more than what a thing is."""
    sentence = reading.sentence
    if not reading.can_move or len(reading.clauses) > 1 or not sentence.stop or any(map(is_finite, sentence)):
        return
    [clause], opening = reading.clauses, sentence[0]
    says_more = any(word.text in (*_PLACING, "with") and not garment_after(sentence, word) for word in sentence)
    is_picked = any(word.is_a(word_class("singling_out")) for word in sentence.within(range(1, clause.head.at + 1)))
    verb = sentence[clause.head.at + 1]
    if verb.tag == "VBN" and sentence[verb.at + 1].text != "by" and not reading.is_state(verb):
        return
    if _is_indefinite(opening) and says_more and not is_picked and not clause.head.is_a(word_class("picture")):
        if not _may_hide_verb(reading) and "," not in reading.texts(range(len(sentence))):
            there = put(opening, *_there_is(clause.head), place(opening))
            yield Edit("there is", 0.8, [there], [OPENING], last_resort=True)


def _may_hide_verb(reading: Reading) -> bool:
    """A plural before a noun, or straight after clothes, may be a verb: "a man in a hat exhales smoke"."""
    sentence = reading.sentence
    return any(
        word.tag == "NNS"
        and (sentence[word.at - 1].is_a(WORN) or (sentence[word.at + 1].is_noun and word.dep != "compound"))
        for word in sentence
    )


def having(reading: Reading) -> Iterator[Edit]:
    """ "A kitchen has a stove" to "There is a kitchen with a stove". A person may have fun, or a drink."""
    sentence = reading.sentence
    if not reading.can_move or len(reading.clauses) > 1 or len(reading.clauses[0].predicates) != 1:
        return
    [clause], last = reading.clauses, sentence[len(sentence) - 1]
    [main] = clause.predicates
    is_owned = not clause.head.is_a(ANIMATE | COLLECTIVES) or last.is_a(_BODY_PARTS)
    is_plain = (
        main.verb.at == clause.head.at + 1 and not reading.has_verb(main.rest) and sentence[0].text in _QUANTIFIERS
    )
    if main.verb.lemma == "have" and main.form == PRESENT and is_owned and is_plain:
        parts: list[Part] = [*words("there"), be(clause.is_plural), clause.subject, *words("with", main.verb.at)]
        yield Edit("there is", 0.2, [Splice(range(main.verb.at + 1), parts)], [OPENING, "subject"], chance=0.5)
