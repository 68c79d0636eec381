"""Pairs each word of a source with the word of a paraphrase that says the same."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from processors.facts.equivalence import Equivalence, Phrase
from processors.facts.reading import Facts
from processors.facts.words import Part, Word


@dataclass(slots=True)
class Match:
    """`inflected` says, for each side, whether its last word had to be put in its base form."""

    source: tuple[int, ...]
    output: tuple[int, ...]
    inflected: tuple[bool, bool]


@dataclass(slots=True)
class Alignment:
    """`source` and `output` give the number of the match that a word is in."""

    matches: list[Match] = field(default_factory=list)
    source: dict[int, int] = field(default_factory=dict)
    output: dict[int, int] = field(default_factory=dict)

    def add(self, match: Match) -> None:
        if self.source.keys().isdisjoint(match.source) and self.output.keys().isdisjoint(match.output):
            self.source.update(dict.fromkeys(match.source, len(self.matches)))
            self.output.update(dict.fromkeys(match.output, len(self.matches)))
            self.matches.append(match)


Places = dict[Phrase, list[tuple[int, ...]]]


def _places(words: list[Word], known: Equivalence) -> Places:
    """Where each base form occurs, and each phrase that the lexicon has."""
    places: Places = defaultdict(list)
    order = [at for at, word in enumerate(words) if word.part != Part.HYPHEN]
    for start, at in enumerate(order):
        for form in sorted(words[at].forms):
            if words[at].states_fact:
                places[form,].append((at,))
            for phrase in known.phrases.get(form, ()):
                run = order[start : start + len(phrase)]
                if len(run) == len(phrase) and all(p in words[i].forms for p, i in zip(phrase, run, strict=True)):
                    places[phrase].append(tuple(run))
    return places


def _fits(word: Word, form: str, kind: str) -> bool:
    """Keeps a verb's equivalents from a noun ("a watch"), and a noun's from a verb ("drinking")."""
    if kind == "noun":
        return word.text == form or not word.text.endswith(("ing", "ed"))
    return kind == "verb" or word.text == form


def _candidates(source: Facts, output: Facts, known: Equivalence) -> Iterator[tuple[Match, float]]:
    ours, theirs = _places(source.words, known), _places(output.words, known)
    for phrase, runs in ours.items():
        options = [(phrase, "")] if len(phrase) == 1 else []
        for other, kind in options + known.equivalents.get(phrase, []):
            if other not in theirs:
                continue
            several = len(phrase) > 1 or len(other) > 1
            longer = max(phrase, other, key=len)
            if several and len(ours.get(longer, ())) == len(theirs.get(longer, ())):
                continue
            for run in runs:
                for other_run in theirs[other]:
                    a, b = source.words[run[-1]], output.words[other_run[-1]]
                    if kind and not (_fits(a, phrase[-1], kind) and _fits(b, other[-1], kind)):
                        continue
                    if kind == "verb" and not several and a.part == b.part == Part.NOUN:
                        continue
                    inflected = (a.text != phrase[-1], b.text != other[-1])
                    worth = 20 * several + 0.5 * (not kind) + 0.3 * (a.text == b.text) - 0.05 * sum(inflected)
                    yield Match(run, other_run, inflected), worth


def _company(facts: Facts, known: Equivalence) -> dict[int, set[str]]:
    """For each word, the forms of those linked to it. Its own modifiers count twice."""
    company: dict[int, set[str]] = defaultdict(set)
    words = facts.words
    for link in facts.links:
        for host in link.hosts:
            company[link.word].update(f"on {form}" for form in words[host].forms)
            company[host].update(f"has {form}" for form in words[link.word].forms)
            if link.label == "modifies":
                company[host].add(f"is {words[link.word].text}")
        company[link.word].add(link.label)
    return company


def _joined_spellings(one: list[Word], free: list[int], other: list[Word], others_free: list[int]) -> Iterator[Match]:
    """As in "work bench" and "workbench". One half may already match a word elsewhere, so it is tried last."""
    for first, second in pairwise(free):
        if second - first <= 2:
            for at in others_free:
                for form in sorted(one[second].forms):
                    if (joined := one[first].text + form) in other[at].forms:
                        yield Match((first, second), (at,), (form != one[second].text, joined != other[at].text))


def align(source: Facts, output: Facts, known: Equivalence) -> Alignment:
    candidates = list(_candidates(source, output, known))
    pairs = {(match.source, match.output) for match, _ in candidates}
    if len(pairs) > min(len({pair[0] for pair in pairs}), len({pair[1] for pair in pairs})):
        # A word occurs twice, so its company says which is which.
        ours, theirs = _company(source, known), _company(output, known)
        for place, (match, worth) in enumerate(candidates):
            a, b = match.source[-1], match.output[-1]
            shared = ours[a] & theirs[b]
            worth += len(shared) / (len(ours[a] | theirs[b]) or 1) * 4 + sum(s.startswith("is ") for s in shared)
            candidates[place] = (match, worth - 0.01 * abs(a - b))
    alignment = Alignment()
    for match, _ in sorted(candidates, key=lambda candidate: -candidate[1]):
        alignment.add(match)

    ours_free = [at for at, word in enumerate(source.words) if word.states_fact and at not in alignment.source]
    theirs_free = [at for at, word in enumerate(output.words) if word.states_fact and at not in alignment.output]
    for match in _joined_spellings(source.words, ours_free, output.words, theirs_free):
        alignment.add(match)
    for match in _joined_spellings(output.words, theirs_free, source.words, ours_free):
        alignment.add(Match(match.output, match.source, match.inflected[::-1]))
    return alignment
