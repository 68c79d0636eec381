"""Compares the facts of a paraphrase with those of its source."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from processors.conservation.alignment import align as align_tokens
from processors.conservation.faults import Fault, Span, describe
from processors.conservation.grammar import Grammar
from processors.conservation.hard_checks import TIME_WORDS, events_out_of_order
from processors.conservation.tokens import tokenise
from processors.facts import word_classes as classes
from processors.facts.alignment import Alignment, align
from processors.facts.equivalence import Equivalence, equivalence
from processors.facts.links import AGENT, HAS, IS, MODIFIES, OBJECT, RECIPIENT, SUBJECT, UNDERGOES, WEARS
from processors.facts.reading import Facts
from processors.facts.retagging import retag
from processors.facts.rewriting import rewrite
from processors.facts.support import Claim, Side, is_supported
from processors.facts.words import Part, Word
from processors.lexicon.table import Lexicon

_ROLES = (SUBJECT, OBJECT, RECIPIENT, UNDERGOES, AGENT, IS, WEARS, HAS, MODIFIES, "of", "with", "for")


def _kind_of_word(word: Word) -> str | None:
    if word.part == Part.NOT:
        return "negation"
    if word.among(classes.COLOURS):
        return "colour"
    if word.text in classes.NUMBERS or word.text[0].isdigit() or word.among(classes.QUANTITIES):
        return "count"
    if word.name:
        return "names"
    return "place" if word.part == Part.PARTICLE or word.text in ("left", "right") else None


def _quote(facts: Facts, spans: Iterable[Span]) -> str:
    return ", ".join(f'"{facts.text[start:end]}"' for start, end in spans)


def _is_idle_particle(at: int, side: Side, other: Side, lexicon: Lexicon) -> bool:
    """The "on" of "has a hat on", or one that the other text has as a preposition, whose link is checked instead."""
    word = side.words[at]
    if word.text == "on" and at and side.words[at - 1].among(classes.GARMENTS | classes.ACCESSORIES):
        return True
    ours, theirs = (
        sum(w.part == Part.PREPOSITION and lexicon.same(w.text, word.text, "preposition") for w in text.words)
        for text in (side, other)
    )
    return theirs > ours


def _unmatched(side: Side, other: Side, lexicon: Lexicon) -> list[Word]:
    return [
        word
        for at, word in enumerate(side.words)
        if word.states_fact
        and at not in side.matches
        and not (word.part == Part.PARTICLE and _is_idle_particle(at, side, other, lexicon))
    ]


def _word_faults(source: Side, output: Side, lexicon: Lexicon) -> Iterator[Fault]:
    changes: dict[str, tuple[list[Span], list[Span]]] = {}
    for word in _unmatched(source, output, lexicon):
        changes.setdefault(_kind_of_word(word) or "dropped", ([], []))[0].append(word.span)
    for word in _unmatched(output, source, lexicon):
        changes.setdefault(_kind_of_word(word) or "invented", ([], []))[1].append(word.span)
    for conjunction in ("or", "but"):
        ours_all, theirs_all = ([w.span for w in side.words if w.text == conjunction] for side in (source, output))
        if len(ours_all) > len(theirs_all):
            changes.setdefault("dropped", ([], []))[0].extend(ours_all)
        elif len(ours_all) < len(theirs_all):
            changes.setdefault("invented", ([], []))[1].extend(theirs_all)
    for kind, (lost, added) in changes.items():
        ours, theirs = _quote(source.facts, lost), _quote(output.facts, added)
        message = f"{ours} became {theirs}" if lost and added else f"lost {ours}" if lost else f"added {theirs}"
        yield Fault(kind, message, tuple(lost), tuple(added))


def _plural_faults(source: Facts, output: Facts, alignment: Alignment) -> Iterator[Fault]:
    for match in alignment.matches:
        ours, theirs = source.words[match.source[-1]], output.words[match.output[-1]]
        if match.inflected[0] == match.inflected[1] or ours.text == theirs.text:
            continue
        sides = list(zip((ours, theirs), match.inflected, strict=True))
        nouns = ours.part == theirs.part <= Part.MODIFIER and "NN" in ours.tag + theirs.tag
        verbal = any(inflected and word.text.endswith(("ing", "ed")) for word, inflected in sides)
        if nouns and not verbal:
            message = f"{_quote(source, [ours.span])} became {_quote(output, [theirs.span])}"
            yield Fault("count", message, (ours.span,), (theirs.span,))


def _pronoun_faults(source: Facts, output: Facts) -> Iterator[Fault]:
    """A new "he" or "she" must not give someone a gender that the source doesn't."""
    for word in output.words:
        if word.part == Part.PRONOUN and word.text in ("he", "she"):
            gender = classes.MALE if word.text == "he" else classes.FEMALE
            if not any(other.among(gender) for other in source.words):
                yield Fault("invented", f"added {_quote(output, [word.span])}", (), (word.span,))


def _claim_spans(claim: Claim, side: Side) -> list[Span]:
    link = claim.link
    nearest = sorted(link.hosts, key=lambda host: abs(host - link.word))[:1]
    return [side.words[at].span for at in (link.word, *nearest, *([] if link.marker is None else [link.marker]))]


def _link_fault(claim: Claim, side: Side, other: Side) -> Fault:
    counterparts = other.claims.get(claim.match, [])
    ours = sorted(set(_claim_spans(claim, side)))
    theirs = sorted({span for counterpart in counterparts for span in _claim_spans(counterpart, other)})
    theirs = theirs or sorted(other.words[at].span for at, match in other.matches.items() if match == claim.match)
    is_place = any(each.label not in _ROLES for each in (claim, *counterparts))
    kind = (claim.label == MODIFIES and _kind_of_word(claim.word)) or ("place" if is_place else "roles")
    quotes = _quote(side.facts, [(ours[0][0], ours[-1][1])]), _quote(other.facts, [(theirs[0][0], theirs[-1][1])])
    if side.is_source:
        return Fault(kind, f"{quotes[0]} became {quotes[1]}", tuple(ours), tuple(theirs))
    return Fault(kind, f"{quotes[1]} became {quotes[0]}", tuple(theirs), tuple(ours))


def _link_faults(source: Side, output: Side, lexicon: Lexicon) -> Iterator[Fault]:
    reported = set()
    for side, other in ((source, output), (output, source)):
        for match, claims in side.claims.items():
            for claim in claims:
                if match not in reported and not claim.orphaned and not is_supported(claim, side, other, lexicon):
                    reported.add(match)
                    yield _link_fault(claim, side, other)


def _order_faults(source: Facts, output: Facts, alignment: Alignment) -> Iterator[Fault]:
    """Adjectives may change places in front of a noun, but nouns may not: "a city bus stop", "a bus city stop"."""
    for at, pair in enumerate(pairwise(source.words)):
        if all(map(_is_noun_modifier, pair)) and at in alignment.source and at + 1 in alignment.source:
            first, second = (alignment.matches[alignment.source[i]].output[0] for i in (at, at + 1))
            if second + 1 == first and all(map(_is_noun_modifier, output.words[second : first + 1])):
                ours = (pair[0].span[0], pair[1].span[1])
                theirs = (output.words[second].span[0], output.words[first].span[1])
                message = f"{_quote(source, [ours])} became {_quote(output, [theirs])}"
                yield Fault("names" if pair[0].name else "roles", message, (ours,), (theirs,))


def _is_noun_modifier(word: Word) -> bool:
    return word.part == Part.MODIFIER and word.tag.startswith("NN") and not word.among(classes.COLOURS)


def _faults(source: Facts, output: Facts, alignment: Alignment, lexicon: Lexicon) -> list[Fault]:
    ours, theirs = Side(source, alignment.source, True), Side(output, alignment.output, False)
    return [
        *_word_faults(ours, theirs, lexicon),
        *_plural_faults(source, output, alignment),
        *_pronoun_faults(source, output),
        *_order_faults(source, output, alignment),
        *_link_faults(ours, theirs, lexicon),
    ]


def _fewest_faults(source: Facts, output: Facts, known: Equivalence) -> list[Fault]:
    alignment = align(source, output, known)
    faults = _faults(source, output, alignment, known.lexicon)
    # The faults may be the tagger's, so each text is read again with the other's tags.
    if faults and (retagged := retag(output, source, alignment, is_source=False)):
        faults = min(faults, _faults(source, retagged, alignment, known.lexicon), key=len)
    if faults and (retagged := retag(source, output, alignment, is_source=True)):
        faults = min(faults, _faults(retagged, output, alignment, known.lexicon), key=len)
    return faults


def _time_faults(source: Facts, output: Facts) -> list[Fault]:
    """Clauses may change places, unless a word such as "then" puts them in order."""
    if not any(word.text in TIME_WORDS for word in source.words):
        return []
    tokens = tokenise(source.text)
    alignment = align_tokens(tokens, tokenise(output.text))
    events = events_out_of_order(alignment, Grammar())
    sides = ([tokens[at] for at in events], [alignment.output[at] for at in alignment.places(events)])
    lost, gained = ([(token.start, token.end) for token in side] for side in sides)
    return [describe("order", source.text, output.text, lost, gained)] if events else []


def compare_facts(source: Facts, output: Facts, lexicon: Lexicon) -> list[Fault]:
    """Empty when the output keeps the source's facts."""
    known = equivalence(lexicon)
    faults = _fewest_faults(source, output, known)
    if faults:
        ours = rewrite(source, output)
        theirs = rewrite(output, ours)
        if ours is not source or theirs is not output:
            faults = min(faults, _fewest_faults(ours, theirs, known), key=len)
    return faults or _time_faults(source, output)
