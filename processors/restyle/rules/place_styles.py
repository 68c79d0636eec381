"""Where the phrase that sets the scene stands: at the end, at the front, or after the subject."""

from collections.abc import Iterator

from processors.restyle.analysis.clauses import (
    COPULA,
    PARTICIPLE,
    PASSIVE,
    Clause,
    Predicate,
    is_finite,
    is_main_verb,
    noun_phrase,
)
from processors.restyle.analysis.reading import Reading
from processors.restyle.rules.edits import COMMA, OPENING, Edit, Part, Splice, be, verb_as
from processors.restyle.rules.verb_styles import STATIVE, can_take, verb_group
from processors.sequences.fact_sequence import PRESENT
from processors.text.style_words import ANIMATE, WORN, word_class

_SETTINGS = word_class("setting")
_AIMING = word_class("aiming")
_POSTURES = word_class("posture")
_ONGOING, _WATCHING, _PICTURES = word_class("ongoing"), word_class("watching"), word_class("picture")
_TIMES = word_class("time")
_ACTIVITIES = word_class("activity")
_NOT_PLACES = word_class("body_part") | WORN
_BESIDE = ("in front of", "next to", "near", "beside")
_NEARBY = (*_BESIDE, "outside of", "outside", "inside", "during", "under")


def _final_setting(reading: Reading, predicate: Predicate) -> range:
    """The last phrase of the predicate, if it says where or when all of it happens."""
    sentence, end = reading.sentence, predicate.rest.stop
    if sentence[end - 1].text in ("outside", "outdoors", "indoors") and sentence[end - 2].tag not in ("DT", "IN"):
        return range(end - 1, end)
    for start in reversed(predicate.rest):
        ahead = " ".join(reading.texts(range(start, end)))
        preposition = next(
            (p for p in (*_NEARBY, "in the middle of", "in", "on", "at") if ahead.startswith(f"{p} ")), None
        )
        place = noun_phrase(sentence, start + len(preposition.split())) if preposition else None
        if preposition and place and place.stop == end:
            head = sentence[end - 1]
            is_nearby = preposition in _NEARBY and not head.is_a(_NOT_PLACES) and len(place) > 1
            preposition = preposition.removesuffix(" the middle of")
            is_setting = f"{preposition} {head.text}" in _SETTINGS or f"{preposition} {head.lemma}" in _SETTINGS
            return range(start, end) if is_setting or is_nearby else range(0)
    return range(0)


def _can_leave(reading: Reading, predicate: Predicate, setting: range) -> bool:
    """Whether the predicate is whole without the setting, which belongs to none of its other words."""
    verb, kept = predicate.verb, reading.sentence.within(range(predicate.rest.start, setting.start))
    preposition, head = reading.sentence[setting.start], reading.sentence[setting.stop - 1]
    is_time = preposition.text == "during" or head.text in ("day", "night", "sunset", "dusk", "dawn", "afternoon")
    if (
        (predicate.form in (COPULA, PASSIVE) and not kept)
        or predicate.form == COPULA
        or verb.is_a(STATIVE)
        or reading.points_back(setting)
    ):
        return False
    if not kept:
        is_near_start = verb.at <= 4  # After a long subject, a lone verb dangles.
        return is_near_start and verb.is_a(_ACTIVITIES) and (is_time or verb.lemma not in ("walk", "run", "surf"))
    if not kept[-1].is_noun and kept[-1].text not in ("together", "other", "something", "around"):
        return False
    if any(word.text == "," or word.is_a(_PICTURES) or is_finite(word) for word in kept):
        return False
    # Whatever is in a park, so is the subject. Something next to a tree may be far from it.
    is_wide = preposition.text in ("in", "on", "at") and head.text not in ("table", "desk", "counter", "grass", "sand")
    if any(word.text in ("and", "of", "with", "to") or is_main_verb(word) for word in kept) and not (
        is_wide or is_time
    ):
        return False
    if is_wide and kept[0].tag == "IN" and not verb.is_a(_WATCHING):
        return True
    # "Talks to a woman at a counter" may place only the woman.
    is_others = (
        kept[-1].is_a(ANIMATE) and preposition.text in ("in", "on", "at") and head.text in ("table", "desk", "counter")
    )
    is_aim = verb.is_a(_AIMING) or kept[-1].is_a(_NOT_PLACES) or is_others
    return is_time or not is_aim


def settings(reading: Reading) -> Iterator[Edit]:
    if not reading.can_move or reading.is_phrase or len(reading.clauses) > 1:
        return
    sentence, [clause] = reading.sentence, reading.clauses
    last, whole = clause.predicates[-1], range(len(sentence))
    if clause.fronted:
        if len(clause.predicates) == 1 and not reading.has_verb(last.rest) and not reading.points_back(last.rest):
            rest = range(clause.subject.start, len(sentence))
            yield Edit("setting", 0.15, [Splice(whole, [rest, clause.fronted])], [OPENING])
        return
    setting = _final_setting(reading, last)
    is_shared = len(clause.predicates) == 1 or clause.predicates[0].verb.is_a(_ONGOING)
    if setting and is_shared and _can_leave(reading, last, setting):
        subject, middle = clause.subject, range(clause.subject.stop, setting.start)
        parts: list[Part] = [setting, COMMA, range(setting.start)]
        yield Edit("setting", 0.1, [Splice(whole, parts)], [OPENING, "setting"], lot="setting", chance=0.6)
        is_place = sentence[setting.start].text in ("in", "on", "at") and sentence[setting.start + 1].tag == "DT"
        is_time = sentence[setting.stop - 1].text in _TIMES
        if is_place and not is_time and subject.stop == clause.head.at + 1 and setting.start > last.rest.start:
            parts = [subject, setting, middle]
            yield Edit("setting", 0.1, [Splice(whole, parts)], ["setting"], lot="setting", chance=0.2)
        if (
            is_place
            and not is_time
            and len(clause.predicates) == 1
            and setting.start > last.rest.start
            and not last.link
        ):
            if can_take(reading, last, PARTICIPLE) and not sentence[setting.stop - 1].text.endswith("grass"):
                parts = [subject, be(clause.is_plural), setting, *verb_group(last, PARTICIPLE, None)]
                splice = Splice(whole, [*parts, range(last.rest.start, setting.start)])
                yield Edit("setting", 0.05, [splice], ["setting", ("verb", last.verb.at)], lot="setting", chance=0.2)
    elif len(clause.predicates) == 1:
        yield from _any_place(reading, last)
    if len(clause.predicates) == 2:
        yield from _place_then_action(reading, clause)
    if len(clause.predicates) == 1:
        yield from _from_subject(reading, clause, last)
        yield from _inversion(reading, clause, last)
        yield from _backdrop(reading, last)


def _any_place(reading: Reading, predicate: Predicate) -> Iterator[Edit]:
    """Fronts a place that isn't a known setting. It may be only the object's, so this is for a high diversity."""
    sentence, verb = reading.sentence, predicate.verb
    for start in predicate.rest[1:]:
        place = _phrase_at(reading, start, (*_BESIDE, "on top of", "on", "behind", "along", "inside"))
        head, before = sentence[place.stop - 1], sentence[start - 1]
        is_thing = head.tag == "NN" and "of" not in reading.texts(place)[3:] and sentence[place.stop - 2].tag != "IN"
        if (
            place
            and is_thing
            and place.stop == len(sentence)
            and before.is_noun
            and not before.is_a(_NOT_PLACES | _PICTURES)
        ):
            if not head.is_a(_NOT_PLACES) and not verb.is_a(_AIMING | STATIVE) and not reading.points_back(place):
                if predicate.form not in (COPULA, PASSIVE) and not reading.has_verb(predicate.rest):
                    splice = Splice(range(len(sentence)), [place, COMMA, range(start)])
                    yield Edit("setting", 0.6, [splice], [OPENING, "setting"], chance=0.8)


def _place_then_action(reading: Reading, clause: Clause) -> Iterator[Edit]:
    """ "A man is at a fair playing a game" to "A man plays a game at a fair"."""
    first, second = clause.predicates
    place = _phrase_at(reading, first.rest.start, ("in", "on", "at"))
    if first.form != COPULA or second.form != PARTICIPLE or second.link or not place or place != first.rest:
        return
    is_setting = f"{reading.sentence[place.start].text} {reading.sentence[place.stop - 1].lemma}" in _SETTINGS
    is_simple = len(second.rest) <= 4 and not reading.has_verb(second.rest) and not reading.points_back(second.rest)
    if is_setting and is_simple and can_take(reading, second, PARTICIPLE):
        splice = Splice(range(place.start, second.rest.stop), [range(second.link.stop, second.rest.stop), place])
        yield Edit("setting", 0.1, [splice], ["setting", ("verb", second.verb.at)])


def _phrase_at(reading: Reading, start: int, prepositions: tuple[str, ...]) -> range:
    """One of the prepositions and its noun phrase, with any "of" phrase after that."""
    ahead = " ".join(reading.texts(range(start, start + 4))) + " "
    preposition = next((p for p in prepositions if ahead.startswith(f"{p} ")), None)
    if not preposition or not (noun := noun_phrase(reading.sentence, start + len(preposition.split()))):
        return range(0)
    more = noun_phrase(reading.sentence, noun.stop + 1) if reading.sentence[noun.stop].text == "of" else None
    return range(start, (more or noun).stop)


def two_places(reading: Reading) -> Iterator[Edit]:
    """ "Sits on a bench next to a woman" to "sits next to a woman on a bench"."""
    sentence = reading.sentence
    for predicate in (predicate for clause in reading.clauses for predicate in clause.predicates):
        if not reading.can_move or not (predicate.verb.is_a(_POSTURES) or predicate.verb.is_a(_ACTIVITIES)):
            continue
        first = _phrase_at(
            reading, predicate.rest.start, (*_BESIDE, "on", "in", "at", "down", "through", "along", "with")
        )
        second = _phrase_at(reading, first.stop, (*_BESIDE, "with")) if first else None
        if not second or second.stop != predicate.rest.stop or reading.points_back(second, pronouns=False):
            continue
        heads = [sentence[phrase.stop - 1] for phrase in (first, second)]
        prepositions = [sentence[phrase.start].text for phrase in (first, second)]
        is_beside = prepositions[1] in ("next", "beside", "near") or reading.texts(second)[1] == "front"
        is_company = prepositions[1] == "with" and heads[1].is_a(ANIMATE)
        is_clear = heads[1].is_a(ANIMATE) or f"{prepositions[0]} {heads[0].lemma}" in _SETTINGS
        if (is_beside or is_company) and is_clear and prepositions[0] != prepositions[1]:
            if not any(head.is_a(_NOT_PLACES) for head in heads) and (
                prepositions[0] != "with" or heads[0].is_a(ANIMATE)
            ):
                splice = Splice(predicate.rest, [second, first])
                yield Edit("setting", 0.25, [splice], [("verb phrase", predicate.verb.at)])


def _backdrop(reading: Reading, predicate: Predicate) -> Iterator[Edit]:
    """ "... with hills in the background" goes to the front, and "... with a ball in its mouth" to the subject."""
    sentence, [clause] = reading.sentence, reading.clauses
    start = next((at for at in predicate.rest if sentence[at].text == "with"), 0)
    thing = _phrase_at(reading, start, ("with",))
    where = _phrase_at(reading, thing.stop, ("in", "on"))
    if not start or not thing or not where or where.stop != len(sentence) or start == predicate.rest.start:
        return
    tail, before = range(start, len(sentence)), range(predicate.rest.start, start)
    if reading.has_verb(before) or sentence[start - 1].text == "," or reading.points_back(thing):
        return
    if sentence[where.stop - 1].text in ("background", "distance", "foreground"):
        yield Edit("setting", 0.15, [Splice(range(len(sentence)), [tail, COMMA, range(start)])], [OPENING])
    is_own = sentence[where.start + 1].tag == "PRP$" and not any(w.is_a(ANIMATE) for w in sentence.within(before))
    if is_own and clause.subject.stop == clause.head.at + 1 and clause.head.is_a(ANIMATE):
        moved = Splice(range(len(sentence)), [clause.subject, tail, range(clause.subject.stop, start)])
        yield Edit("setting", 0.1, [moved], [("after", clause.head.at)])


def _from_subject(reading: Reading, clause: Clause, predicate: Predicate) -> Iterator[Edit]:
    """ "A man on a beach flies a kite" to "On a beach, a man flies a kite"."""
    sentence = reading.sentence
    setting = _phrase_at(reading, clause.head.at + 1, ("in", "on", "at"))
    if not setting or setting.stop != clause.subject.stop or predicate.link or not predicate.rest:
        return
    is_indefinite = sentence[0].text != "the"  # "The man on the beach" picks one man out.
    if f"{sentence[setting.start].text} {sentence[setting.stop - 1].lemma}" in _SETTINGS and is_indefinite:
        if predicate.form != COPULA and not reading.points_back(setting):
            parts: list[Part] = [setting, COMMA, range(setting.start)]
            yield Edit("setting", 0.15, [Splice(clause.subject, parts)], [OPENING, "setting"])


def _inversion(reading: Reading, clause: Clause, predicate: Predicate) -> Iterator[Edit]:
    """ "A vase sits on a table" to "On a table sits a vase"."""
    verb, sentence = predicate.verb, reading.sentence
    setting = _phrase_at(reading, verb.at + 1, (*_BESIDE, "on top of", "on", "in", "at", "under", "behind", "outside"))
    is_moving = verb.lemma in ("walk", "run", "ride", "swim", "race", "fly")
    if is_moving:
        setting = _phrase_at(reading, verb.at + 1, ("through", "down", "along", "across"))
    if not (is_moving or verb.lemma in ("sit", "stand", "hang", "rest")) or setting != predicate.rest:
        return
    is_place = sentence[setting.stop - 1].text not in ("line", "attention", "row", "circle", "silence")
    if (
        setting
        and is_place
        and predicate.form != PASSIVE
        and not predicate.adverbs
        and not sentence[setting.stop - 1].is_a(_NOT_PLACES)
    ):
        if (
            "," not in reading.texts(clause.subject)
            and sentence[0].text != "the"
            and not reading.points_back(setting)
            and not predicate.link
        ):
            parts: list[Part] = [setting, verb_as(verb, PRESENT, clause.is_plural), clause.subject]
            claims = [OPENING, "subject", ("verb", verb.at)]
            yield Edit("setting", 0.65 if is_moving else 0.2, [Splice(range(len(sentence)), parts)], claims, chance=0.7)
