"""Compares the facts of a paraphrase with those of its source."""

from collections.abc import Iterable, Iterator

from processors.facts import word_classes as classes
from processors.facts.alignment import Alignment, align
from processors.facts.equivalence import equivalence
from processors.facts.faults import Fault, Span
from processors.facts.links import AGENT, HAS, IS, MODIFIES, OBJECT, RECIPIENT, SUBJECT, UNDERGOES, WEARS
from processors.facts.reading import Facts
from processors.facts.retagging import retag
from processors.facts.support import Claim, Side, is_supported
from processors.facts.words import Part, Word
from processors.lexicon import Lexicon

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
        and word.text not in (*classes.SUBJECT_PRONOUNS, "it")[: 4 * any(w.text == word.text for w in other.words)]
        and not (word.part == Part.PARTICLE and _is_idle_particle(at, side, other, lexicon))
    ]


def _word_faults(source: Side, output: Side, lexicon: Lexicon) -> Iterator[Fault]:
    changes: dict[str, tuple[list[Span], list[Span]]] = {}
    for word in _unmatched(source, output, lexicon):
        changes.setdefault(_kind_of_word(word) or "dropped", ([], []))[0].append(word.span)
    for word in _unmatched(output, source, lexicon):
        changes.setdefault(_kind_of_word(word) or "invented", ([], []))[1].append(word.span)
    for kind, (lost, added) in changes.items():
        ours, theirs = _quote(source.facts, lost), _quote(output.facts, added)
        message = f"{ours} became {theirs}" if lost and added else f"lost {ours}" if lost else f"added {theirs}"
        yield Fault(kind, message, tuple(lost), tuple(added))


def _plural_faults(source: Facts, output: Facts, alignment: Alignment) -> Iterator[Fault]:
    for match in alignment.matches:
        ours, theirs = source.words[match.source[-1]], output.words[match.output[-1]]
        nouns = all(word.part == Part.NOUN and word.tag.startswith("NN") for word in (ours, theirs))
        if nouns and match.inflected[0] != match.inflected[1] and ours.text != theirs.text:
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


def _link_faults(source: Side, output: Side, lexicon: Lexicon) -> Iterator[Fault]:
    reported = set()
    for side, other in ((source, output), (output, source)):
        for match, claims in side.claims.items():
            for claim in claims:
                # A link to a word that was lost or added is that word's fault.
                if match in reported or (claim.link.hosts and not claim.hosts):
                    continue
                if is_supported(claim, side, other, lexicon):
                    continue
                counterparts = other.claims.get(match, [])
                if any(theirs.link.hosts and not theirs.hosts for theirs in counterparts):
                    if any(theirs.label == claim.label for theirs in counterparts):
                        continue
                reported.add(match)
                ours = sorted(set(_claim_spans(claim, side)))
                theirs = sorted({span for c in counterparts for span in _claim_spans(c, other)}) or [
                    other.words[at].span for at, its_match in other.matches.items() if its_match == match
                ]
                spans = (ours, theirs) if side is source else (theirs, ours)
                is_place = any(c.label not in _ROLES for c in (claim, *counterparts))
                kind = (claim.label == MODIFIES and _kind_of_word(claim.word)) or ("place" if is_place else "roles")
                before, after = (
                    text.facts.text[its[0][0] : its[-1][1]] for text, its in zip((source, output), spans, strict=True)
                )
                yield Fault(kind, f'"{before}" became "{after}"', tuple(spans[0]), tuple(spans[1]))


def _faults(source: Facts, output: Facts, alignment: Alignment, lexicon: Lexicon) -> list[Fault]:
    ours, theirs = Side(source, alignment.source), Side(output, alignment.output)
    return [
        *_word_faults(ours, theirs, lexicon),
        *_plural_faults(source, output, alignment),
        *_pronoun_faults(source, output),
        *_link_faults(ours, theirs, lexicon),
    ]


def compare_facts(source: Facts, output: Facts, lexicon: Lexicon) -> list[Fault]:
    """Empty when the output keeps the source's facts."""
    known = equivalence(lexicon)
    alignment = align(source, output, known)
    faults = _faults(source, output, alignment, known.lexicon)
    # The faults may be the tagger's, so each text is read again with the other's tags.
    if faults and (retagged := retag(output, source, alignment, is_source=False)):
        faults = min(faults, _faults(source, retagged, alignment, known.lexicon), key=len)
    if faults and (retagged := retag(source, output, alignment, is_source=True)):
        faults = min(faults, _faults(retagged, output, alignment, known.lexicon), key=len)
    return faults
