"""The learned writer. It makes a few safe moves, and for more change it rewords its own trusted result."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.rewording.jobs import Candidate, Checks, Job
from modeling_vipg.rewording.options import CheckedOptions
from modeling_vipg.rewording.protection import Aligned
from modeling_vipg.rewording.ranking import asked_overlap
from modeling_vipg.rewording.writers.engines import Hypotheses, write_rows
from modeling_vipg.rewording.writers.swapping import OwnSwaps, with_usual_swaps
from processors.sequences.text_sequence import (
    ANY_OPENING,
    CHANGE_TOKENS,
    NEW_OPENING,
    SAME_OPENING,
    TextSequence,
    change_level,
)

NAME = "learned"
# The attempts that a sentence gets: to go further once it has a result, to find any result, and for each other result.
TO_GO_FURTHER, TO_FIND_ONE, FOR_EACH_MORE = 3, 4, 2


@dataclass(frozen=True)
class _Attempt:
    request: TextSequence
    judged_against: str


@dataclass
class LearnedWriter:
    """Most sentences need one or two attempts. Only those that still lack something go round again."""

    model: ViPGForParaphrase
    processor: ViPGProcessor
    options: CheckedOptions
    own_swaps: OwnSwaps
    batch_size: int
    checks: Checks = Checks.CONSERVED

    def propose(self, jobs: Sequence[Job]) -> Iterator[list[Candidate]]:
        options = self.options
        seed = options.seed if options.seed is not None else random.getrandbits(62) if options.do_sample else 0
        plans = {job: self._attempts(job, random.Random(f"{seed} {job.source.shown}")) for job in jobs}
        while attempts := {job: attempt for job, plan in plans.items() if (attempt := next(plan, None))}:
            rows = self.processor.encode([attempt.request for attempt in attempts.values()], pad=False)["input_ids"]
            written = write_rows(self.model, rows, replace(options, seed=seed), self.batch_size)
            yield from self._beam_by_beam(attempts, dict(zip(attempts, written, strict=True)))
            yield [_swapped(job, each.rewrite, each.judged_against) for job in attempts for each in _too_close(job)]
        yield [_swapped(job, job.source.align(job.source.shown)) for job in jobs if not job.trusted]

    def _beam_by_beam(self, attempts: dict[Job, _Attempt], beams: dict[Job, Hypotheses]) -> Iterator[list[Candidate]]:
        """A sentence's next beam is offered until one is trusted, or the judge has turned down two."""
        before = {job: (len(job.trusted), len(job.passed)) for job in beams}
        while beams := {
            job: left
            for job, left in beams.items()
            if left and len(job.trusted) == before[job][0] and len(job.passed) < before[job][1] + 2
        }:
            texts = self.processor.batch_decode([left.pop(0) for left in beams.values()], skip_special_tokens=True)
            yield [
                Candidate(job, NAME, job.source.align(text, mend=True), judged_against=attempts[job].judged_against)
                for job, text in zip(beams, texts, strict=True)
            ]

    def _attempts(self, job: Job, rng: random.Random) -> Iterator[_Attempt]:
        source, options = job.source, self.options
        asked = asked_overlap(options.diversity)
        swapped, given = self.own_swaps.make(source, rng)
        # A user's swaps are tried first, and left out once they have failed twice.
        fresh = _requests(change_level(asked), rng)
        further: dict[Candidate, Iterator[tuple[int, str]]] = {}
        more = FOR_EACH_MORE * (options.wanted - 1) + round(4 * max(options.diversity - 0.5, 0))
        for count in range(TO_FIND_ONE + more):
            if job.trusted and (count >= TO_GO_FURTHER + more or not (job.missing or job.is_too_close)):
                return
            controls = None
            if job.trusted and (count % 2 if job.missing else True):
                start = rng.choice(job.trusted) if job.missing else min(job.trusted, key=lambda c: c.overlap)
                level = change_level(asked / start.overlap / 1.5 if not job.missing else 0.4)
                controls = next(further.setdefault(start, _requests(level, rng, SAME_OPENING)), None)
                text, judged_against = start.rewrite.shown, start.judged_against
            if controls is None:
                controls = next(fresh, None)
                text, judged_against = (swapped, given) if count < 2 or job.trusted else (source.shown, "")
            if controls is None:
                return
            yield _Attempt(TextSequence(source.with_stop(text), *controls), judged_against)


def _too_close(job: Job) -> list[Candidate]:
    return job.trusted if job.is_too_close or job.missing else []


def _swapped(job: Job, rewrite: Aligned, judged_against: str = "") -> Candidate:
    """Far cheaper than another attempt, and it risks no change of build."""
    swapped = job.source.align(with_usual_swaps(job.source, rewrite), mend=True)
    return Candidate(job, NAME, swapped, judged_against=judged_against)


def _requests(level: int, rng: random.Random, first: str | None = None) -> Iterator[tuple[int, str]]:
    """Pairs of controls: the asked level twice, then the safest, then the rest. The seed chooses the first opening."""
    first = first or rng.choice((ANY_OPENING, ANY_OPENING, SAME_OPENING, NEW_OPENING))
    second = NEW_OPENING if first == SAME_OPENING else SAME_OPENING
    soonest = [(level, first), (level, second), (max(level - 2, 0), SAME_OPENING), (0, SAME_OPENING)]
    levels = [max(level - 1, 0), *reversed(range(len(CHANGE_TOKENS)))]
    return iter(dict.fromkeys([*soonest, *product(levels, (NEW_OPENING, SAME_OPENING))]))
