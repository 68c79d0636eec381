"""Whether a rewrite, by anyone, says what its source says: the hard checks, then the judge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from spacy.language import Language

from modeling_vipg.judging.judge import Judge
from processors.conservation.alignment import Alignment, Swaps, align
from processors.conservation.contradictions import contradictions
from processors.conservation.differences import likely_faults
from processors.conservation.faults import Fault, Span, describe
from processors.conservation.grammar import grammar_of
from processors.conservation.tokens import tokenise
from processors.text.parsed_sentence import parse_sentences
from processors.text.passages import matching_passages

# Of the validation pairs that fail a hard check, this share say the same after all.
SCORE_OF_A_CONTRADICTION = 0.03


@dataclass
class _Passage:
    """A stretch of a source, and the stretch of its rewrite that says most nearly the same."""

    pair: int
    starts: tuple[int, int]
    source: str
    rewrite: str


@dataclass
class PairChecker:
    judge: Judge
    tagger: Language
    swaps: Swaps

    def check(
        self, pairs: Sequence[tuple[str, str]], threshold: float, batch_size: int
    ) -> list[tuple[float, list[Fault]]]:
        """Each pair's score and faults. A long text is judged in parts, and scores as its worst."""
        scores, faults, passages = [1.0] * len(pairs), [list[Fault]() for _ in pairs], []
        for number, (source, rewrite) in enumerate(pairs):
            for (a, b), (c, d) in matching_passages(source, rewrite):
                ours, theirs = _words(source[a:b]), _words(rewrite[c:d])
                if ours == theirs:
                    continue
                if ours and theirs:
                    passages.append(_Passage(number, (a, c), source[a:b], rewrite[c:d]))
                else:
                    lost, gained = ([(a, b)], []) if ours else ([], [(c, d)])
                    scores[number] = 0.0
                    faults[number].append(describe("dropped" if lost else "invented", source, rewrite, lost, gained))
        sources, rewrites = [each.source for each in passages], [each.rewrite for each in passages]
        judged = self.judge.sameness(sources, rewrites, batch_size)
        for passage, parse, score in zip(passages, parse_sentences(self.tagger, sources), judged, strict=True):
            alignment = self._aligned(passage)
            found = contradictions(passage.source, passage.rewrite, alignment, grammar_of(parse, alignment.source))
            if found:
                score = min(score, SCORE_OF_A_CONTRADICTION)
            elif score < threshold:
                found = likely_faults(passage.source, passage.rewrite, alignment)
            scores[passage.pair] = min(scores[passage.pair], score)
            faults[passage.pair] += [_placed(fault, *passage.starts) for fault in found]
        return list(zip(scores, faults, strict=True))

    def _aligned(self, passage: _Passage) -> Alignment:
        return align(tokenise(passage.source), tokenise(passage.rewrite), self.swaps)


def _words(text: str) -> list[str]:
    """Capitals, spacing and the final stop change nothing."""
    return [token.text for token in tokenise(text.strip().rstrip(".!"))]


def _placed(fault: Fault, source_start: int, output_start: int) -> Fault:
    def moved(spans: Sequence[Span], by: int) -> tuple[Span, ...]:
        return tuple((start + by, end + by) for start, end in spans)

    return replace(
        fault,
        source_spans=moved(fault.source_spans, source_start),
        output_spans=moved(fault.output_spans, output_start),
    )
