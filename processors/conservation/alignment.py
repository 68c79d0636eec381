"""Pairs each word of a source with the word of a rewrite that says the same: itself, or a known swap."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from processors.conservation.tokens import Token, tokenise
from processors.lexicon.table import EQUIVALENT, Entry, Lexicon
from processors.text.link_words import closed_class

DETERMINERS = closed_class("determiners")
_COUNTS = [Entry("two", "a pair of"), Entry("2", "a pair of"), Entry("two", "pair of")]


class Phrase(NamedTuple):
    text: str
    tokens: list[Token]


class Swaps:
    """A lexicon's equivalents, found by any form of their first word. Their kind is left to the judge."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._by_word: dict[str, list[tuple[Phrase, Phrase]]] = defaultdict(list)
        withdrawn = {frozenset((e.first, e.second)) for e in lexicon.entries if e.relation != EQUIVALENT}
        for entry in [*lexicon.entries, *_COUNTS]:
            first, second = (Phrase(text, tokenise(text)) for text in (entry.first, entry.second))
            if frozenset((entry.first, entry.second)) not in withdrawn and first.tokens and second.tokens:
                self._by_word[first.tokens[0].text].append((first, second))
                self._by_word[second.tokens[0].text].append((second, first))

    def has(self, word: str) -> bool:
        """Whether a phrase starts with this word, or with its singular."""
        return word in self._by_word or word.removesuffix("s") in self._by_word

    def found_in(self, tokens: Sequence[Token]) -> Iterator[tuple[range, Phrase, Phrase]]:
        """Each place that holds a phrase of the lexicon, that phrase, and an equivalent."""
        for at, token in enumerate(tokens):
            for base in sorted(token.bases):
                for phrase, other in self._by_word.get(base, ()):
                    if stands_at(phrase.tokens, tokens, at):
                        yield range(at, at + len(phrase.tokens)), phrase, other


def stands_at(phrase: Sequence[Token], tokens: Sequence[Token], at: int) -> bool:
    run = tokens[at : at + len(phrase)]
    return len(run) == len(phrase) and all(
        word.text in token.bases or {word.text, token.text} == {"a", "an"}
        for word, token in zip(phrase, run, strict=True)
    )


@dataclass(frozen=True)
class Match:
    """`is_literal` if a swap's two sides stand just as the lexicon has them, as "pants" and "trousers" do."""

    source: range
    output: range
    is_swap: bool = False
    is_literal: bool = False


@dataclass
class Alignment:
    source: Sequence[Token]
    output: Sequence[Token]
    forward: dict[int, Match] = field(default_factory=dict)
    backward: dict[int, Match] = field(default_factory=dict)

    def add(self, match: Match) -> None:
        """It takes the place of any match that it overlaps."""
        for old in {*(self.forward.get(at) for at in match.source), *(self.backward.get(at) for at in match.output)}:
            for side, places in ((self.forward, old.source), (self.backward, old.output)) if old else ():
                for at in places:
                    del side[at]
        self.forward |= dict.fromkeys(match.source, match)
        self.backward |= dict.fromkeys(match.output, match)

    @property
    def lost(self) -> list[int]:
        return [at for at, token in enumerate(self.source) if token.is_content and at not in self.forward]

    @property
    def gained(self) -> list[int]:
        return [at for at, token in enumerate(self.output) if token.is_content and at not in self.backward]

    def places(self, source_places: Iterable[int]) -> set[int]:
        return {place for at in source_places if at in self.forward for place in self.forward[at].output}


def align(source: Sequence[Token], output: Sequence[Token], swaps: Swaps | None = None) -> Alignment:
    """
    >>> found = align(tokenise("a red cup and a red hat"), tokenise("a red hat and a red mug"))
    >>> found.places([1]), found.lost, found.gained
    ({5}, [2], [6])
    """
    alignment = Alignment(source, output)
    _match_runs(alignment)
    if alignment.lost or alignment.gained:
        for match in sorted(_swaps_and_joins(alignment, swaps), key=lambda match: -_fit(alignment, match)):
            if _is_needed(alignment, match):
                alignment.add(match)
    _match_links(alignment)
    return alignment


def _match_runs(alignment: Alignment) -> None:
    """The longest runs of content words first, so that a repeated word goes with its own neighbours."""
    source, output = alignment.source, alignment.output
    rows, columns = ([at for at, token in enumerate(side) if token.is_content] for side in (source, output))
    same = {(i, j) for i, s in enumerate(rows) for j, o in enumerate(columns) if source[s].bases & output[o].bases}

    def strength(i: int, j: int) -> tuple[bool, bool, int, int, int]:
        """A modifier goes with its noun first. A neighbour that touches counts for more than one across links."""
        s, o, run = rows[i], columns[j], 0
        for step in (-1, 1):
            far = step
            while (i + far, j + far) in same:
                run += 2 if rows[i + far] - s == columns[j + far] - o else 1
                far += step
        touching = sum(_text(source, s + step) == _text(output, o + step) for step in (-1, 1))
        has_its_noun = (i + 1, j + 1) in same and (rows[i + 1], columns[j + 1]) == (s + 1, o + 1)
        return has_its_noun, source[s].text == output[o].text, run, touching, -abs(s - o)

    for i, j in sorted(same, key=lambda pair: (strength(*pair), pair), reverse=True):
        if rows[i] not in alignment.forward and columns[j] not in alignment.backward:
            alignment.add(Match(range(rows[i], rows[i] + 1), range(columns[j], columns[j] + 1)))


def _text(tokens: Sequence[Token], at: int) -> str:
    return tokens[at].text if 0 <= at < len(tokens) else ""


def _swaps_and_joins(alignment: Alignment, swaps: Swaps | None) -> Iterator[Match]:
    source, output = alignment.source, alignment.output
    for places, phrase, other in swaps.found_in(source) if swaps else ():
        for at in range(len(output)):
            if stands_at(other.tokens, output, at):
                run = range(at, at + len(other.tokens))
                literal = (source[places[-1]].text, output[run[-1]].text) == (
                    phrase.tokens[-1].text,
                    other.tokens[-1].text,
                )
                yield Match(places, run, is_swap=True, is_literal=literal)
    for parted, whole, order in ((source, output, 1), (output, source, -1)):  # "skate board" and "skateboard"
        joined = {token.text: at for at, token in enumerate(whole)}
        for at in range(len(parted) - 1):
            stems = {parted[at].text + base for base in parted[at + 1].bases}
            for word, place in joined.items():
                if word.startswith(parted[at].text) and stems & whole[place].bases:
                    first, second = (range(at, at + 2), range(place, place + 1))[::order]
                    yield Match(first, second, is_swap=True)


def _fit(alignment: Alignment, match: Match) -> float:
    """More for each loose word that it explains, and a little for each neighbour that agrees."""
    loose = len(set(match.source) & set(alignment.lost)) + len(set(match.output) & set(alignment.gained))
    sides = ((match.source[0] - 1, match.output[0] - 1), (match.source.stop, match.output.stop))
    near = sum(_text(alignment.source, s) == _text(alignment.output, o) for s, o in sides)
    return loose + near / 4 - abs(match.source[0] - match.output[0]) / 1000


def _is_needed(alignment: Alignment, match: Match) -> bool:
    """It must explain a loose word, and may take in only matches that lie within it, as "phone" in "cell phone"."""
    olds = [*(alignment.forward.get(at) for at in match.source), *(alignment.backward.get(at) for at in match.output)]
    if any(
        old and (old.is_swap or old.source[0] not in match.source or old.output[0] not in match.output) for old in olds
    ):
        return False
    return bool(set(match.source) & set(alignment.lost) or set(match.output) & set(alignment.gained))


def _match_links(alignment: Alignment) -> None:
    """A link goes with its neighbour, or else is matched if it is the only one of its kind on each side."""
    source, output = alignment.source, alignment.output

    def add(s: int, o: int) -> None:
        is_free = 0 <= s < len(source) and 0 <= o < len(output) and s not in alignment.forward
        if is_free and o not in alignment.backward and not source[s].is_content:
            texts = {source[s].text, output[o].text}
            if len(texts) == 1 or texts <= DETERMINERS:
                alignment.add(Match(range(s, s + 1), range(o, o + 1)))

    for at in reversed(range(len(source))):
        if match := alignment.forward.get(at):
            add(match.source[0] - 1, match.output[0] - 1)
    for at in range(len(source)):
        if match := alignment.forward.get(at):
            add(match.source.stop, match.output.stop)
    for at, token in enumerate(source):
        places = [place for place, other in enumerate(output) if other.text == token.text]
        if len(places) == 1 and sum(other.text == token.text for other in source) == 1:
            add(at, places[0])
