"""The hard checks for a rewrite that anyone may have written.

It may use any words, so a check fails only where the two texts are sure to differ. "A trio" for "three" passes here,
and is left to the judge.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from processors.conservation.alignment import Alignment, Match
from processors.conservation.faults import Fault, describe
from processors.conservation.grammar import Grammar
from processors.conservation.hard_checks import events_out_of_order, thing_after
from processors.conservation.tokens import BASE, NEGATIONS, S_FORM, Token
from processors.text.inflection import verb_lemma
from processors.text.link_words import closed_class
from processors.text.parsed_sentence import has_no_telling_case

_COLOURS, _SIDES, _SHADES, _LACKS = map(closed_class, ("colours", "sides", "shades", "lacks"))
_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_VALUES = {word: value for value, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split())}
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_FACTORS = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6}
# Each may stand for its number, and needn't.
_HINTS = {
    "2": "pair couple both duo twin twice double dual second another other half",
    "3": "trio triple thrice third threesome",
    "4": "quartet foursome fourth quarter",
    "5": "quintet fifth",
    "6": "sextet sixth half",
    "0.5": "half",
    "90": "quarter",
    "180": "half around",
    "360": "full circle",
}
_QUOTED = re.compile(r'"([^"]+)"|“([^“”]+)”')
_BEFORE_A_VERB = ("and", "that", "who", "which", "he", "she", "it", ",", "then", "or")


@dataclass(frozen=True)
class _Side:
    """One of the two texts. `matches` has the places in the other of each token that is in both."""

    text: str
    tokens: Sequence[Token]
    matches: dict[int, range]

    def where(self, is_kind: Callable[[Token], object]) -> list[int]:
        return [at for at, token in enumerate(self.tokens) if is_kind(token)]

    def word(self, at: int) -> str:
        return self.tokens[at].text if 0 <= at < len(self.tokens) else ""

    def images(self, places: Iterable[int]) -> set[int]:
        return {place for at in places for place in self.matches.get(at, ())}


_Places = tuple[Iterable[int], Iterable[int]]


def contradictions(source: str, output: str, alignment: Alignment, grammar: Grammar) -> list[Fault]:
    """At most one fault of each kind. `alignment` is of the two texts' tokens, and `grammar` the source's."""
    ours = _Side(source, alignment.source, {at: match.output for at, match in alignment.forward.items()})
    theirs = _Side(output, alignment.output, {at: match.source for at, match in alignment.backward.items()})

    def each_way(check: Callable[[_Side, _Side], Iterable[int]]) -> _Places:
        return list(check(ours, theirs)), list(check(theirs, ours))

    events = events_out_of_order(alignment, grammar, _verbs(ours, grammar))
    found: dict[str, list[_Places]] = {
        "count": [
            each_way(_lost_numbers),
            *_moved(ours, theirs, grammar, _is_count),
            *_plurals(ours, theirs, alignment),
        ],
        "colour": [each_way(_lost_colours), *_moved(ours, theirs, grammar, lambda token: token.text in _COLOURS)],
        "names": [_changed_names(ours, theirs), each_way(_lost_exact_words)],
        "negation": [each_way(_lost_negations)],
        "place": list(_changed_sides(ours, theirs)),
        "order": [(events, ours.images(events))],
    }
    faults = []
    for kind, places in found.items():
        lost, gained = (
            [(side.tokens[at].start, side.tokens[at].end) for at in sorted({at for both in places for at in both[n]})]
            for n, side in enumerate((ours, theirs))
        )
        faults += [describe(kind, source, output, lost, gained)] if lost or gained else []
    return faults


def _is_count(token: Token) -> bool:
    """Not "one", which is often no more than "a"."""
    return token.text not in ("one", "1") and (token.text in _VALUES or token.text[0].isdigit())


def _numbers(side: _Side) -> Iterator[tuple[range, str]]:
    """Each number, in words or in digits, as digits."""
    at = 0
    while at < len(side.tokens):
        start, total, part = at, 0, 0
        if digits := re.match(r"\d[\d.,:/]*", side.word(at)):
            at += 1
            yield range(start, at), digits[0].replace(",", "").removesuffix(":00")
            continue
        while True:
            word = side.word(at)
            if word in _VALUES and (at == start or (part % 10 == 0 and _VALUES[word] < (10 if part % 100 else 100))):
                part += _VALUES[word]
            elif word in _FACTORS:
                part = max(part, 1) * _FACTORS[word]
                total, part = (total + part, 0) if part >= 1000 else (total, part)
            else:
                break
            at += 1
        if at > start:
            yield range(start, at), str(total + part)
        at = max(at, start + 1)


def _lost_numbers(side: _Side, other: _Side) -> Iterator[int]:
    words = {base for token in other.tokens for base in token.bases}
    known = {value for _, value in _numbers(other)} | {n for n, hints in _HINTS.items() if words & {*hints.split()}}
    for places, value in _numbers(side):
        is_loose = [side.word(at) for at in places] == ["one"] or words >= {side.word(at) for at in places}
        if value not in known and not is_loose:
            yield from places


def _lost_colours(side: _Side, other: _Side) -> list[int]:
    words = {base for token in other.tokens for base in token.bases}
    # A shade that the source lacks may stand for any colour, as "crimson" does for "red".
    if (words & _SHADES) - {token.text for token in side.tokens}:
        return []
    lost = side.where(lambda t: t.text in _COLOURS and not any(w.startswith(tuple(t.bases)) for w in words))
    alone = {other.word(at) for at in other.where(lambda t: t.text in _SHADES) if other.word(at + 1) not in _COLOURS}
    return [at for at in lost if side.word(at - 1) not in alone]  # "Lime" says "lime green".


def _lost_negations(side: _Side, other: _Side) -> list[int]:
    def may_deny(word: str) -> bool:
        return (
            word in _LACKS or word.endswith("less") or (word.startswith(("un", "non", "im", "dis")) and word != "under")
        )

    own = {token.text for token in side.tokens}
    is_said = other.where(lambda t: t.text in NEGATIONS or (t.text not in own and any(map(may_deny, t.bases))))
    return [] if is_said else side.where(lambda token: token.text in NEGATIONS)


def _moved(ours: _Side, theirs: _Side, grammar: Grammar, is_kind: Callable[[Token], bool]) -> Iterator[_Places]:
    """A word that stands before one thing in the source, and wherever the rewrite has it, before another."""
    for at in ours.where(is_kind):
        thing = thing_after(ours.tokens, at + 1, at)
        bases = {base for place in thing for base in ours.tokens[place].bases}
        own = ours.images(thing) | {place for place, token in enumerate(theirs.tokens) if token.bases & bases}
        again = [place for place in theirs.where(is_kind) if theirs.tokens[place].bases & ours.tokens[at].bases]
        things = [thing_after(theirs.tokens, place + 1, place) for place in again]
        if own and things and all(theirs.images(run[:1]) - grammar.verbs and not own & {*run} for run in things):
            yield [at, thing[0]], [again[0], things[0][0]]


def _plurals(ours: _Side, theirs: _Side, alignment: Alignment) -> Iterator[_Places]:
    """As in "a dog" and "the dogs"."""
    for match in set(alignment.forward.values()):
        at, place = match.source[-1], match.output[-1]
        is_sure = (_is_one(ours, at) and _is_many(theirs, place)) or (_is_one(theirs, place) and _is_many(ours, at))
        if is_sure and _is_only_mention(ours, theirs, match):
            yield [at], [place]


def _is_only_mention(ours: _Side, theirs: _Side, match: Match) -> bool:
    bases = ours.tokens[match.source[-1]].bases
    return not match.is_swap and all(len(side.where(lambda t: t.bases & bases)) == 1 for side in (ours, theirs))


def _is_one(side: _Side, at: int) -> bool:
    is_head = at + 1 == len(side.tokens) or not side.tokens[at + 1].is_content or side.tokens[at + 1].form != BASE
    is_head = is_head and side.word(at + 1) not in ("and", ",", "of", "'s") and side.tokens[at].form == BASE
    return is_head and side.word(at - 1) in ("a", "an", "one") and not side.word(at + 1).endswith("ed")


def _is_many(side: _Side, at: int) -> bool:
    is_noun = not at or (not side.tokens[at - 1].is_content and side.word(at - 1) not in _BEFORE_A_VERB)
    return side.tokens[at].form == S_FORM and is_noun and "of" not in (side.word(at - 1), side.word(at - 2))


def _changed_sides(ours: _Side, theirs: _Side) -> Iterator[_Places]:
    """A thing left of another has it on its right, so the word changes just when the two things change places."""
    before, after = (side.where(lambda token: token.text in _SIDES) for side in (ours, theirs))
    if len(before) != 1 or len(after) != 1:
        return
    [at], [place] = before, after
    is_same = ours.word(at) == theirs.word(place)
    landmarks = [_landmark(ours, at), _landmark(theirs, place)]
    if all(landmarks) and ours.images(landmarks[0]) and theirs.images(landmarks[1]):
        is_wrong = is_same != bool(ours.images(landmarks[0]) & set(landmarks[1]))
    else:
        is_wrong = not is_same and not any(landmarks) and "'s" not in (ours.word(at - 1), theirs.word(place - 1))
    if is_wrong:
        yield before, after


def _landmark(side: _Side, at: int) -> list[int]:
    """The thing after "left of" or "left side of"."""
    of = next((place for place in range(at + 1, at + 4) if side.word(place) not in ("hand", "side")), at)
    return thing_after(side.tokens, of + 1, at) if side.word(of) == "of" else []


def _changed_names(ours: _Side, theirs: _Side) -> _Places:
    """Initials and derived forms, as "Asian" is of "Asia", are left to the judge."""

    def new_names(side: _Side) -> list[int]:
        typed = {at: side.text[token.start : token.end] for at, token in enumerate(side.tokens) if token.is_content}
        names = [at for at, word in typed.items() if at and word.istitle() and side.word(at - 1) not in '.!?:"']
        return [] if has_no_telling_case(side.text) else [at for at in names if at not in side.matches]

    lost, gained = new_names(ours), new_names(theirs)
    is_derived = any(ours.word(at)[:2] == theirs.word(place)[:2] for at in lost for place in gained)
    return (lost, gained) if lost and gained and not is_derived else ([], [])


def _verbs(side: _Side, grammar: Grammar) -> set[int]:
    """The tagger often takes a verb for a plural noun, as in "a man waves"."""
    endings = side.where(lambda token: token.form == S_FORM and verb_lemma(token.text, "VBZ"))
    return {*grammar.verbs, *(at for at in endings if at and side.tokens[at - 1].is_content)}


def _lost_exact_words(side: _Side, other: _Side) -> list[int]:
    """What is quoted, and words of other scripts and symbols, which the judge cannot read."""
    words = {token.text for token in other.tokens}
    quotes = [match.span() for match in _QUOTED.finditer(side.text) if len(match[0]) < len(side.text.strip()) - 1]

    def is_exact(token: Token) -> bool:
        is_quoted = token.is_content and any(start < token.start < end for start, end in quotes)
        return is_quoted or any(ord(letter) > 0x24F and not 0x2000 <= ord(letter) < 0x2070 for letter in token.text)

    return side.where(lambda token: token.text not in words and is_exact(token))
