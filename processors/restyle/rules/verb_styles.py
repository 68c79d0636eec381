"""Styles of one clause: its verb's form, voice, and where an adverb or a receiver stands."""

from collections.abc import Iterator

from processors.restyle.analysis.clauses import (
    COLLECTIVES,
    COPULA,
    PARTICIPLE,
    PASSIVE,
    PRESENT,
    PROGRESSIVE,
    Clause,
    Predicate,
    is_finite,
    is_main_verb,
    noun_phrase,
)
from processors.restyle.analysis.missed_verbs import DOUBTFUL
from processors.restyle.analysis.reading import Reading
from processors.restyle.rules.edits import OPENING, Edit, Part, Splice, be, place, put, verb_as, words
from processors.sequences import fact_sequence as token
from processors.sequences.fact_sequence import Slot
from processors.text.inflection import inflect
from processors.text.style_words import ANIMATE, PEOPLE, word_class

STATIVE = word_class("stative")
_PASSIVE, _HANDLING, _SETTINGS = word_class("passive"), word_class("handling"), word_class("setting")
_BODY_PARTS = word_class("body_part")
_HEDGES = word_class("hedge")
_GIVING = word_class("giving")


def can_take(reading: Reading, predicate: Predicate, form: str) -> bool:
    verb, after = predicate.verb, reading.sentence[predicate.verb.at + 1]
    if predicate.form in (COPULA, PASSIVE):
        return False
    if reading.sentence[verb.at - 1].is_a(_HEDGES):  # Neither "almost is falling" nor "is almost falling" will do.
        return False
    if form == PRESENT:
        return verb.tag != "VBG" or (reading.can_inflect(verb, "VBZ") and (verb.lemma, after.text) != ("go", "to"))
    is_seeming = verb.lemma == "look" and (after.tag in ("JJ", "VBN") or after.text in ("like", "as", "to"))
    is_wording = after.piece.shown.startswith('"')
    return verb.tag == "VBG" or (
        reading.can_inflect(verb, "VBG") and not (verb.is_a(STATIVE) or is_seeming or is_wording)
    )


def verb_group(predicate: Predicate, form: str, is_plural: bool | None) -> list[Part]:
    """The auxiliary, the adverbs and the verb, in `form`."""
    verb = verb_as(predicate.verb, token.PRESENT if form == PRESENT else token.ING, is_plural)
    return [*([be(is_plural)] if form == PROGRESSIVE else []), predicate.adverbs, verb]


def main_chain(reading: Reading, clause: Clause) -> list[Predicate]:
    """The main predicate and those that "and" joins to it, which must keep one form. Empty if in doubt."""
    main = clause.finite or next(iter(clause.predicates), None)
    if main is None or clause.head.text == "it":  # Not "it rains".
        return []
    chain, later = [main], clause.predicates[clause.predicates.index(main) + 1 :]
    for predicate in later:
        if reading.texts(predicate.link)[-1:] != ["and"] or (predicate.verb.tag == "VBG") != (main.verb.tag == "VBG"):
            break
        chain.append(predicate)
    known = {word.at for p in clause.predicates for word in (p.verb, p.be) if word}
    for word in reading.sentence.within(range(main.verb.at + 1, clause.places.stop)):
        if word.dep == DOUBTFUL:
            return []
        before = reading.texts(range(main.verb.at, word.at))
        if word.at not in known and (before[-2:] == ["and", "then"] or before[1:] in (["and"], ["or"])):
            return []  # "Walk and dine", with the second verb missed.
        is_joined = before[-1] in ("and", "or", "but") or before[-2:-1] in (["and"], ["or"], ["but"])
        is_stray = is_finite(word) and (is_joined or not {"who", "that", "which", "what", "as", "while"} & set(before))
        if word.at not in known and (
            is_stray or (is_joined and word.text.endswith("ing") and word.dep not in ("amod", "compound"))
        ):
            return []
    stranded = [p for p in later if p not in chain and p.is_finite and "and" in reading.texts(p.link)]
    return [] if stranded else chain


def in_form(reading: Reading, clause: Clause, chain: list[Predicate], form: str) -> list[Splice] | None:
    if not all(can_take(reading, predicate, form) for predicate in chain):
        return None
    forms = [form] + [PARTICIPLE if form == PROGRESSIVE else form] * (len(chain) - 1)
    return [
        Splice(range(predicate.link.stop, predicate.verb.at + 1), verb_group(predicate, its_form, clause.is_plural))
        for predicate, its_form in zip(chain, forms, strict=True)
    ]


def verb_forms(reading: Reading) -> Iterator[Edit]:
    """Between "is riding", "rides" and "riding", and from "riding" to "who is riding"."""
    for clause in reading.clauses:
        if not (chain := main_chain(reading, clause)):
            yield from _passive_in_full(reading, clause)
            continue
        main = chain[0]
        claims = [("verb", predicate.verb.at) for predicate in chain]
        costs = {PRESENT: 0.05, PROGRESSIVE: 0.1}
        if main.form == PARTICIPLE:
            if main.link or reading.texts(clause.subject).count(",") == 1:
                continue
            if reading.is_phrase:
                if clause.subject.stop == clause.head.at + 1 and can_take(reading, main, PROGRESSIVE):
                    parts: list[Part] = [
                        relative(clause.head.is_a(PEOPLE)),
                        be(clause.is_plural),
                    ]
                    yield Edit("relative", 0.5, [put(main.verb, *parts, place(main.verb))], claims, chance=0.45)
                continue
            # "A man holds a cup sitting on a bench" would say that the cup sits.
            if len(clause.predicates) > len(chain) and reading.sentence[main.verb.at + 1].tag not in ("IN", "RB", "RP"):
                continue
            costs[PROGRESSIVE] = 0.25
        for form, cost in costs.items():
            if form != main.form and not (form == PROGRESSIVE and main.verb.is_a(STATIVE)):
                if splices := in_form(reading, clause, chain, form):
                    yield Edit("verb form", cost, splices, claims)
        if main.form == PROGRESSIVE and main.verb.text == "sitting" and len(chain) == 1 and clause.head.is_a(ANIMATE):
            if reading.sentence[main.verb.at + 1].text in ("on", "at", "in", "around"):
                yield Edit("verb form", 0.2, [put(main.verb, *words("seated", main.verb.at))], claims, chance=0.2)


def _passive_in_full(reading: Reading, clause: Clause) -> Iterator[Edit]:
    """ "A bus parked on a street." to "A bus is parked on a street."."""
    sentence = reading.sentence
    verbs = [word for word in sentence if is_main_verb(word)]
    if not verbs or not sentence.stop or len(reading.clauses) > 1 or any(map(is_finite, verbs)) or not reading.can_move:
        return
    first, rest = verbs[0], reading.texts(range(verbs[0].at, len(sentence)))
    verb = sentence[first.at + (first.text == "being")]
    is_usual = first is not verb or reading.is_state(verb)
    is_subjects = first.at == clause.head.at + 1 or (
        clause.head.lemma in COLLECTIVES and first.at == clause.head.at + 3
    )
    if verb.tag == "VBN" and is_usual and is_subjects and len(verbs) <= 1 + (first is not verb) and "," not in rest:
        yield Edit("verb form", 0.1, [put(first, be(clause.is_plural), place(first))], [("after", clause.head.at)])


def relative(is_person: bool) -> Slot:
    return Slot((token.RELATIVE,), ("who",) if is_person else ("that", "which"))


def voice(reading: Reading) -> Iterator[Edit]:
    """Between "a dog chases a cat" and "a cat is being chased by a dog"."""
    if not reading.can_move or reading.is_phrase or len(reading.clauses) > 1:
        return
    sentence, [clause] = reading.sentence, reading.clauses
    if len(clause.predicates) != 1 or clause.fronted or clause.predicates[0].link:
        return
    [main] = clause.predicates
    verb = main.verb
    is_passive = main.form == PASSIVE and sentence[verb.at + 1].text == "by"
    other = noun_phrase(sentence, verb.at + 1 + is_passive)
    rest = range(other.stop, len(sentence))
    if not other or reading.points_back(other) or reading.has_verb(rest) or main.adverbs[is_passive:]:
        return
    head = sentence[other.stop - 1]
    # A phrase after the second noun may describe it, and would be left behind. A path or a setting can't.
    after, last = sentence[rest.start].text, sentence[len(sentence) - 1]
    is_setting = f"{after} {last.lemma}" in _SETTINGS and noun_phrase(sentence, rest.start + 1).stop == len(sentence)
    if (rest and not is_setting and after not in ("through", "across", "down", "along")) or reading.points_back(rest):
        return
    is_plural = head.tag == "NNS"
    claims = [OPENING, "subject", ("verb", verb.at), ("word", verb.at)]
    if is_passive and head.is_a(ANIMATE) and verb.lemma not in ("seat", "park", "situate", "locate", "gather", "stop"):
        if reading.can_inflect(verb, "VBZ", "VBG") and reading.usage(verb.text, "by") > 0:
            parts: list[Part] = [other, verb_as(verb, token.PRESENT, is_plural), clause.subject]
            yield Edit("voice", 0.1, [Splice(range(other.stop), parts)], claims)
    is_whole = (is_plural or sentence[other.start].tag in ("DT", "CD")) and not head.is_a(_BODY_PARTS)
    is_whole = is_whole and not sentence[head.at - 1].is_a(ANIMATE)  # "Watches a man surf".
    if main.form in (PASSIVE, COPULA) or not is_whole or not verb.is_a(_PASSIVE | _HANDLING):
        return
    if (
        inflect(verb.lemma, verb.tag) == verb.text
        and reading.is_free([verb])
        and "," not in reading.texts(clause.subject)
    ):
        being = Slot((token.ING, "be"), ("being",))
        parts = [other, be(is_plural), being, verb_as(verb, token.PARTICIPLE), rest, *words("by"), clause.subject]
        # A long subject sits well at the end.
        cost = 0.3 if verb.is_a(_PASSIVE) else 0.5 if len(clause.subject) > 3 else 0.6
        yield Edit("voice", cost, [Splice(range(len(sentence)), parts)], claims, chance=0.8)


def verb_phrase_order(reading: Reading) -> Iterator[Edit]:
    """ "Happily plays" to "plays happily", and "hands a book to a boy" to "hands a boy a book"."""
    sentence = reading.sentence
    for predicate in (predicate for clause in reading.clauses for predicate in clause.predicates):
        verb, adverb = predicate.verb, sentence[predicate.verb.at - 1]
        is_last = sentence[verb.at + 1].text in ("in", "on", "at", "with", "through", "across", "along")
        if is_last and len(predicate.adverbs) == 1 and reading.usage(adverb.text, sentence[verb.at + 1].text) >= 3:
            if adverb.text.endswith("ly") and adverb.text not in _HEDGES:
                splices = [put(adverb), Splice(predicate.rest, [reading.own[adverb.at], predicate.rest])]
                yield Edit("adverb", 0.2, splices, [("verb phrase", verb.at)])
        gift = noun_phrase(sentence, verb.at + 1)
        receiver = noun_phrase(sentence, gift.stop + 1)
        if verb.is_a(_GIVING) and gift and receiver and sentence[gift.stop].text == "to":
            if receiver.stop == predicate.rest.stop and sentence[receiver.stop - 1].is_a(ANIMATE):
                if sentence[gift.start].tag == "DT" and not reading.points_back(receiver):
                    yield Edit("receiver", 0.2, [Splice(predicate.rest, [receiver, gift])], [("verb phrase", verb.at)])
