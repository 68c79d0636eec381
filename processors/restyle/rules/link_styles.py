"""Styles of joining: two things that one subject does, two clauses, and relative clauses."""

from collections.abc import Hashable, Iterator

from processors.restyle.analysis.clauses import (
    COLLECTIVES,
    COPULA,
    PARTICIPLE,
    PASSIVE,
    PRESENT,
    PROGRESSIVE,
    Clause,
    Predicate,
    noun_phrase,
)
from processors.restyle.analysis.reading import Reading
from processors.restyle.rules.edits import COMMA, OPENING, Edit, Part, Splice, be, place, put, verb_as, words
from processors.restyle.rules.verb_styles import STATIVE, can_take, relative, verb_group
from processors.sequences import fact_sequence as token
from processors.sequences.fact_sequence import MEANWHILE, Slot
from processors.text.style_words import ANIMATE, PEOPLE, word_class

_ONGOING = word_class("ongoing")
_POSTURES = word_class("posture")
_COMPLETE = _POSTURES | {"smile", "laugh"}
_MALE, _FEMALE = word_class("male"), word_class("female")
_OF_STATES = ("cover", "fill", "line", "decorate", "make", "paint", "load", "attach", "stack", "top", "park")
_FEATURES = ("hair", "beard", "mustache", "goatee", "tattoo", "ponytail", "dreadlock", "eye", "mohawk")
WHILE = Slot((MEANWHILE,), ("while",))
AS = Slot((MEANWHILE,), ("as",))


def _pronoun(clause: Clause) -> str:
    if clause.is_plural:
        return "they"
    return "he" if clause.head.text in _MALE else "she" if clause.head.text in _FEMALE else ""


def _is_whole(reading: Reading, predicate: Predicate) -> bool:
    """It can stand alone, unlike the first verb of "holds and plays a guitar"."""
    if not predicate.rest:
        return predicate.verb.is_a(_COMPLETE)
    last = reading.sentence[predicate.rest.stop - 1]
    return last.tag not in ("IN", "TO", "DT", "CC", ",") and "," not in reading.texts(predicate.rest)


def two_actions(reading: Reading) -> Iterator[Edit]:
    """The ways to say "a man sits on a bench reading a book"."""
    for clause in reading.clauses:
        if len(clause.predicates) != 2 or not reading.can_move or not clause.head.is_a(ANIMATE):
            continue
        first, second = clause.predicates
        link = set(reading.texts(second.link))
        if first.link or {first.form, second.form} & {COPULA, PASSIVE} or not _is_whole(reading, first):
            continue
        if first.verb.is_a(STATIVE) or second.verb.is_a(STATIVE) or "," in reading.texts(clause.subject):
            continue
        tail = reading.sentence.within(second.rest)
        if any(
            word.text in ("and", ",", "while", "as") and reading.has_verb(range(word.at, second.rest.stop))
            for word in tail
        ):
            continue
        # "Jumps and catches a ball" is one thing and then another.
        if link & {"while", "as"} or first.verb.is_a(_ONGOING) or (second.verb.is_a(_ONGOING) and "and" not in link):
            yield from _joinings(reading, clause, link)


def _joinings(reading: Reading, clause: Clause, link: set[str]) -> Iterator[Edit]:
    first, second = clause.predicates
    subject, old_form = clause.subject, (clause.finite or first).form
    whole = range(subject.start, second.rest.stop)
    claims = [("verb", first.verb.at), ("verb", second.verb.at)]
    form = PARTICIPLE if reading.is_phrase else PROGRESSIVE if old_form == PRESENT else PRESENT
    joined = PARTICIPLE if form == PROGRESSIVE else form
    if not all(can_take(reading, p, f) for p in clause.predicates for f in (form, PARTICIPLE)):
        return

    def said(predicate: Predicate, its_form: str) -> list[Part]:
        return [*verb_group(predicate, its_form, clause.is_plural), predicate.rest]

    def edit(style: str, cost: float, parts: list[Part], *more: Hashable) -> Edit:
        return Edit(style, cost, [Splice(whole, parts)], [*claims, *more], lot=("actions", first.verb.at))

    is_alone = len(reading.clauses) == 1
    if "and" not in link and (first.verb.is_a(_POSTURES) or second.verb.lemma in ("smile", "laugh", "look", "hold")):
        yield edit("clause link", 0.02, [subject, *said(first, form), *words("and"), *said(second, joined)])
    if "while" not in link and is_alone and second.verb.lemma not in ("wait", "try", "face", "use"):
        yield edit("clause link", 0.02, [subject, *said(first, form), WHILE, *said(second, PARTICIPLE)])
    if "while" in link and form != PARTICIPLE and is_alone and (pronoun := _pronoun(clause)):
        if can_take(reading, second, PRESENT) and second.verb.lemma != "wear":
            yield edit("clause link", 0.02, [subject, *said(first, form), AS, *words(pronoun), *said(second, PRESENT)])
    if reading.is_phrase or not is_alone or not (first.rest or first.verb.lemma not in _POSTURES):
        return

    # The lesser action, such as a posture, goes in the participle.
    is_second_lesser = bool(link & {"while", "as"}) or not first.verb.is_a(_ONGOING)
    lesser, greater = (second, first) if is_second_lesser else (first, second)
    can_lead = not reading.points_back(second.rest, pronouns=False) and (bool(second.rest) or not link - {"and"})
    if not is_second_lesser and can_lead and not reading.has_verb(second.rest) and _is_whole(reading, second):
        yield edit("clause order", 0.02, [subject, *said(second, form), WHILE, *said(first, PARTICIPLE)])
    if clause.fronted or reading.points_back(lesser.rest, pronouns=False) or not lesser.rest or not greater.rest:
        return
    if lesser is first or can_lead:
        opening = [WHILE] if is_second_lesser or first.verb.lemma not in _POSTURES else []
        parts = [*opening, *said(lesser, PARTICIPLE), COMMA, subject, *said(greater, form)]
        yield edit("fronted participle", 0.05, parts, OPENING)
    is_carried = second.verb.lemma in ("wear", "hold", "carry") and not reading.has_verb(second.rest)
    if is_carried and can_lead and subject.stop == clause.head.at + 1 and first.verb.lemma not in ("wear", "hold"):
        parts = [subject, *said(second, PARTICIPLE), *said(first, form)]
        yield edit("clause order", 0.02, parts, ("after", clause.head.at))
    if lesser is first and not first.is_finite:
        return
    if lesser is first and first.verb.is_a(_POSTURES) and len(subject) <= 4 and not reading.has_verb(first.rest):
        yield edit("clause link", 0.05, [subject, *said(first, PARTICIPLE), *said(second, form)])


def participles(reading: Reading) -> Iterator[Edit]:
    """Changes that stay in one place: "while reading" to "as he reads", and "a bridge that overlooks a bay"."""
    sentence, ours = reading.sentence, set()
    for clause in reading.clauses:
        for predicate in clause.predicates:
            ours.add(predicate.verb.at)
            link, claims = reading.texts(predicate.link), [("verb", predicate.verb.at)]
            group = range(predicate.link.start, predicate.verb.at + 1)
            is_last = predicate is clause.predicates[-1] and not reading.has_verb(predicate.rest)
            if not is_last or not clause.finite or predicate is clause.finite or predicate.verb.is_a(STATIVE):
                continue
            others = [w for w in sentence.within(range(clause.head.at + 1, group.start)) if w.is_a(ANIMATE)]
            if (
                link[-1:] in (["he"], ["she"], ["they"])
                and link[-2:-1] != ["and"]
                and can_take(reading, predicate, PARTICIPLE)
            ):
                yield Edit(
                    "clause link", 0.15, [Splice(group, [WHILE, *verb_group(predicate, PARTICIPLE, None)])], claims
                )
            elif (
                link == ["while"]
                and predicate.verb.lemma != "wear"
                and not others
                and _pronoun(clause)
                and can_take(reading, predicate, PRESENT)
            ):
                parts: list[Part] = [AS, *words(_pronoun(clause)), *verb_group(predicate, PRESENT, clause.is_plural)]
                yield Edit("clause link", 0.15, [Splice(group, parts)], claims, chance=0.46)
    for verb in sentence:
        noun = sentence[verb.at - 1]
        if verb.at in ours or verb.dep != "acl" or verb.head != noun.at or noun.dep not in ("pobj", "dobj"):
            continue
        later = reading.texts(range(verb.at, len(sentence)))
        if not noun.is_noun or {"and", "that", "who", ","} & set(later):
            continue
        # "With his arms crossed" is no noun phrase, and a person's action may be the subject's.
        start = noun.extent.start
        if sentence[start - 1].text in ("with", "of") or sentence[start].tag == "PRP$" or not reading.is_free([verb]):
            continue
        is_plural, claims = noun.tag == "NNS", [("after", noun.at)]
        if noun.is_a(PEOPLE) and verb.text in (
            "wearing",
            "dressed",
            "sitting",
            "standing",
            "lying",
            "laying",
            "seated",
        ):
            if not reading.clauses or not reading.clauses[0].head.is_a(ANIMATE) or sentence[start - 1].text != "to":
                parts = [relative(True), be(is_plural or noun.text == "people"), place(verb)]
                yield Edit("relative", 0.5, [put(verb, *parts)], claims, chance=0.46)
        if verb.tag == "VBN" and sentence[verb.at + 1].tag == "IN" and verb.lemma in _OF_STATES:
            yield Edit("relative", 0.3, [put(verb, relative(False), be(is_plural), place(verb))], claims, chance=0.46)
        if (
            verb.tag == "VBG"
            and verb.lemma in ("overlook", "contain", "depict", "say", "lead")
            and not noun.is_a(ANIMATE)
        ):
            yield Edit("relative", 0.2, [put(verb, relative(False), verb_as(verb, token.PRESENT, is_plural))], claims)


def two_clauses(reading: Reading) -> Iterator[Edit]:
    """ "While", "as" or "and" between two clauses, and their order."""
    if len(reading.clauses) != 2 or not reading.can_move or not all(clause.finite for clause in reading.clauses):
        return
    first, second = reading.clauses
    link, sentence = reading.sentence[second.link.stop - 1].text, reading.sentence
    finites = [clause.finite for clause in reading.clauses if clause.finite]
    are_actions = all(p.form in (PRESENT, PROGRESSIVE) and not p.verb.is_a(STATIVE) for p in finites)
    is_crowded = sum(word.text in ("while", "as") for word in sentence) > (link != "and")
    if link == "but" or is_crowded or first.fronted or second.fronted or (link == "and" and not are_actions):
        return
    other = AS if link == "while" else WHILE
    claims = ["link"]
    if link != "while" or are_actions:
        yield Edit("clause link", 0.1, [Splice(second.link, [other])], claims, chance=0.45, lot="link")
    is_contrast = reading.points_back(second.places)
    if link != "and" and are_actions and not reading.points_back(first.places) and not second.link[1:]:
        joint = WHILE if link == "while" or is_contrast else AS
        parts: list[Part] = [joint, first.places, COMMA, second.places]
        if not is_contrast and "the" not in reading.texts(second.subject):
            parts = [joint, second.places, COMMA, first.places]
        if parts[1] == second.places or second.predicates[-1].rest:
            yield Edit("clause order", 0.15, [Splice(range(len(sentence)), parts)], [*claims, OPENING], lot="link")


def _subject_noun(reading: Reading) -> int:
    """Where the first subject's own noun is: "cat" in "a photo of a cat"."""
    sentence, head = reading.sentence, reading.clauses[0].head
    inner = noun_phrase(sentence, head.at + 2) if sentence[head.at + 1].text == "of" else None
    is_counted = inner and (sentence[inner.stop - 1].tag == "NNS") == (head.tag == "NNS")
    return inner.stop - 1 if inner and (is_counted or head.is_a(word_class("picture"))) else head.at


def relative_clauses(reading: Reading) -> Iterator[Edit]:
    """To and from "who is", and "with" to "that has"."""
    sentence = reading.sentence
    for word in sentence:
        noun, after = sentence[word.at - 1], sentence[word.at + 1]
        if not noun.is_noun or not reading.is_free([word]):
            continue
        is_relative = word.text in ("who", "that", "which") and after.text in ("is", "are")
        if is_relative and (sentence[word.at + 2].tag in ("VBG", "VBN") or sentence[word.at + 2].text in ("in", "on")):
            later = sentence.within(range(word.at + 2, len(sentence)))
            if not any(w.text in ("and", "but") and sentence[w.at + 1].tag in ("VBZ", "VBP") for w in later):
                yield Edit("relative", 0.1, [Splice(range(word.at, word.at + 2), [])], [("after", noun.at)])
        thing = noun_phrase(sentence, word.at + 1)
        if word.text == "with" and noun.is_a(PEOPLE) and sentence[thing.stop - 1].lemma in _FEATURES and thing:
            if sentence[thing.stop].text not in ("and", ",", "in", "on") and sentence[thing.stop].tag not in (
                "VBG",
                "VBN",
            ):
                has = Slot((token.PRESENT, "have"), ("have" if noun.tag == "NNS" else "has",), (word.at,))
                yield Edit("relative", 0.4, [put(word, relative(True), has)], [("after", noun.at)], chance=0.46)
        if not reading.clauses or noun.at != _subject_noun(reading) or noun.lemma in COLLECTIVES:
            continue
        is_plural, claims = noun.tag == "NNS" or noun.text == "people", [("after", noun.at)]
        if (
            word.text == "with"
            and thing
            and not noun.is_a(ANIMATE)
            and not reading.has_verb(range(word.at, len(sentence)))
        ):
            if not any(w.is_a(ANIMATE) for w in sentence.within(range(word.at, len(sentence)))):
                has = Slot((token.PRESENT, "have"), ("have" if is_plural else "has",), (word.at,))
                yield Edit("relative", 0.3, [put(word, relative(False), has)], claims, chance=0.46)
        if noun is not reading.clauses[0].head and word.tag == "VBG" and reading.is_phrase and word.text != "wearing":
            if word.head == noun.at and not word.is_a(STATIVE):
                splice = put(word, relative(noun.is_a(PEOPLE)), be(is_plural), place(word))
                yield Edit("relative", 0.4, [splice], claims, chance=0.46)
        is_reduced = word.text in ("wearing", "dressed") or (
            word.tag == "VBN" and after.tag == "IN" and (after.text == "by" or reading.is_state(word))
        )
        if is_reduced or (reading.is_phrase and word.text in ("in", "on", "near", "next", "under", "at", "beside")):
            if not noun.is_a(word_class("picture")) and "," not in reading.texts(range(len(sentence))):
                splice = put(word, relative(noun.is_a(PEOPLE)), be(is_plural), place(word))
                if is_reduced:
                    yield Edit("relative", 0.5, [splice], [*claims, "relative"], chance=0.46)
                elif (noun.is_a(PEOPLE) or sentence[0].tag in ("DT", "CD")) and (
                    word.text != "at" or after.tag == "DT"
                ):
                    yield Edit("relative", 0.9, [splice], claims, last_resort=True)
