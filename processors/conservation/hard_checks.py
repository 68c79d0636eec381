"""What a rewrite may never do, whatever the judge thinks. None of these needs to understand the whole sentence."""

from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

from processors.conservation.alignment import DETERMINERS, Alignment, Match
from processors.conservation.grammar import Grammar
from processors.conservation.tokens import BASE, NEGATIONS, S_FORM, Token
from processors.text.link_words import closed_class

_COLOURS, _NUMBERS, _SIDES, _RELATIONS = map(closed_class, ("colours", "numbers", "sides", "relations"))
_EARLIER_FIRST, _LATER_FIRST, _AT_ONCE = map(closed_class, ("earlier_first", "later_first", "at_once"))
TIME_WORDS = _EARLIER_FIRST | _LATER_FIRST
_GENDERS = {
    pronoun: closed_class(gender)
    for gender, pronouns in (("male", "he him his"), ("female", "she her"))
    for pronoun in pronouns.split()
}
_BE = ("is", "are", "was", "were")
_OPENERS = closed_class("articles") | {"there"}


def hard_fault(alignment: Alignment, grammar: Grammar, conserve: bool = True) -> str:
    """What the rewrite changed, or nothing. Unless `conserve`, it may put other content words in."""
    for name, is_kind in _PINNED.items():
        if not _keeps_pinned(alignment, is_kind, name != "a spatial relation"):
            return name
    if not all(_keeps_number(alignment, match, grammar) for match in set(alignment.forward.values())):
        return "a plural"
    if not _keeps_order(alignment, grammar):
        return "the order of events"
    if not keeps_its_kind(alignment, grammar):
        return "the kind of sentence"
    loose = [*(alignment.source[at] for at in alignment.lost), *(alignment.output[at] for at in alignment.gained)]
    # Steps that are taken in turn say "then" already.
    if conserve and (any(token.text != "then" or not grammar.steps for token in loose) or _guesses_a_gender(alignment)):
        return "a content word"
    return ""


_PINNED: dict[str, Callable[[Token], bool]] = {
    "a number": lambda token: token.text in _NUMBERS or token.text[0].isdigit(),
    "a colour": lambda token: token.text in _COLOURS,
    "a negation": lambda token: token.text in NEGATIONS,
    "left or right": lambda token: token.text in _SIDES,
    "a spatial relation": lambda token: token.text in _RELATIONS,
}


def _keeps_pinned(alignment: Alignment, is_kind: Callable[[Token], bool], must_stay: bool) -> bool:
    """Each such word is still there, none is new, and each still stands before the thing that it stood before."""
    source, output = alignment.source, alignment.output
    if must_stay and any(is_kind(output[at]) for at in alignment.gained):
        return False
    for at in (at for at, token in enumerate(source) if is_kind(token)):
        if (match := alignment.forward.get(at)) is None:
            if must_stay:
                return False
            continue
        if at + 1 in match.source and source[match.source[-1]].is_content and len(match.output) == 1:
            continue  # Swapped together with its thing.
        before, after = (
            thing_after(source, match.source.stop, at),
            thing_after(output, match.output.stop, match.output[-1]),
        )
        if (moved := alignment.places(before)) and after and not moved & set(after):
            return False
        # Parted from its noun, a colour is easily taken for another thing's. "A man in red" has no noun to keep.
        if source[at].text in _COLOURS and moved and not after and _word_before(source, at) not in ("in", "wearing"):
            return False
    return True


def _word_before(tokens: Sequence[Token], colour: int) -> str:
    return next((token.text for token in reversed(tokens[:colour]) if token.text not in (*_COLOURS, "and", ",")), "")


def thing_after(tokens: Sequence[Token], start: int, word: int) -> list[int]:
    """The next run of content words, past any list of colours. A colour after "is" has its thing before it."""
    texts, is_colour = [*(token.text for token in tokens), ""], tokens[word].text in _COLOURS
    if is_colour and _word_before(tokens, word) in _BE:
        return []
    run: list[int] = []
    for at in range(start, len(tokens)):
        joins_colours = texts[at] in ("and", ",") and texts[at - 1] in _COLOURS and texts[at + 1] in (*_COLOURS, "and")
        is_article = texts[at] in DETERMINERS and (not run or not tokens[at - 1].is_content)
        is_link = (is_article or texts[at] in ("of", "'s")) and bool(run or not is_colour)
        is_pair = texts[at] == "and" and texts[word] == "between"
        if not (tokens[at].is_content or joins_colours or is_link or is_pair):
            break
        if tokens[at].is_content and texts[at] not in _COLOURS:
            run.append(at)
    return run


def _keeps_number(alignment: Alignment, match: Match, grammar: Grammar) -> bool:
    sides = [(alignment.source, match.source), (alignment.output, match.output)]
    plural = [any(tokens[at].form == S_FORM for at in places) for tokens, places in sides]
    if plural[0] == plural[1] or match.is_literal or grammar.verbs & set(match.source):
        return True
    tokens, places = sides[plural[0]]
    if any(tokens[at].form != BASE for at in places):  # "stripes" and "striped"
        return True
    # A noun loses its plural in a compound: "a vase of flowers" and "a flower vase".
    head = (alignment.backward if plural[0] else alignment.forward).get(places.stop)
    others, its_places = sides[not plural[0]]
    if head is None or not tokens[places.stop].is_content:
        return False
    between = others[(head.source if plural[0] else head.output).stop : its_places[0]]
    return 0 < len(between) <= 4 and any(token.text in ("of", "with", "for") for token in between)


def _times(tokens: Sequence[Token]) -> list[int]:
    """For each token a rank in time, by words such as "then" and "after". It means little without any."""
    times, now, step = [], 0, 0
    for at, token in enumerate(tokens):
        is_opening = at == 0 or tokens[at - 1].text in (",", "then")
        if token.text in _LATER_FIRST and [each.text for each in tokens[at + 1 : at + 2]] in (["that"], ["which"]):
            now += 1  # "After that" is "then".
        elif token.text in TIME_WORDS:
            direction = 1 if token.text in _EARLIER_FIRST else -1
            if is_opening and token.text in ("before", *_LATER_FIRST) and at + 1 < len(tokens):
                # "After Y, X": the main clause is still to come, at the next comma.
                now, step = now + 2 * (at > 0), -direction
            else:
                now += direction
        elif token.text == "," and step:
            now, step = now + step, 0
        times.append(now)
    return times


def events_out_of_order(alignment: Alignment, grammar: Grammar, verbs: set[int] | None = None) -> list[int]:
    """The places in the source of two words whose order in time is turned about. `verbs` narrows the search."""
    source, output = alignment.source, alignment.output
    before, after = _times(source), _times(output)
    moved = {
        at: m.output[0] for at, m in alignment.forward.items() if source[at].is_content and not _is_time(source[at])
    }
    events = sorted(moved if verbs is None else verbs & moved.keys())
    for a, b in combinations(events, 2):
        if (before[a] - before[b]) * (after[moved[a]] - after[moved[b]]) < 0:
            return [a, b]
    for steps in grammar.steps:
        for a, b in pairwise(at for at in sorted(steps, key=lambda at: before[at]) if at in moved):
            if (after[moved[a]], moved[a]) > (after[moved[b]], moved[b]):
                return [a, b]
    return []


def _keeps_order(alignment: Alignment, grammar: Grammar) -> bool:
    at_once = [sum(token.text in _AT_ONCE for token in side) for side in (alignment.source, alignment.output)]
    is_made_one = at_once[1] > at_once[0] and (grammar.steps or any(_times(alignment.source)))
    return not is_made_one and not events_out_of_order(alignment, grammar)


def _is_time(token: Token) -> bool:
    return token.text in TIME_WORDS


def keeps_its_kind(alignment: Alignment, grammar: Grammar) -> bool:
    """An order stays an order, and a phrase a phrase."""
    texts = [token.text for token in alignment.output]
    if grammar.is_request:
        return texts[0] not in _OPENERS or "," in texts
    before_be = {before for before, text in pairwise(["", *texts]) if text in _BE}
    allowed = set() if grammar.picks_out else {"that", "who", "which"}
    return not grammar.is_phrase or before_be <= allowed


def _guesses_a_gender(alignment: Alignment) -> bool:
    known = {token.text for token in alignment.source}
    return any(token.text in _GENDERS and not _GENDERS[token.text] & known for token in alignment.output)
