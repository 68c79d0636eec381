"""The one path of every checked result: protect, write, hard checks, judge, rank."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from spacy.language import Language

from modeling_vipg.judging.judge import Judge
from modeling_vipg.judging.risky_moves import discounted
from modeling_vipg.judging.verifier import Verifier
from modeling_vipg.rewording import ranking
from modeling_vipg.rewording.jobs import Candidate, Checks, Job, Writer
from modeling_vipg.rewording.options import CheckedOptions
from modeling_vipg.rewording.protection import Protected
from modeling_vipg.rewording.restoring import restore
from modeling_vipg.rewording.scope import cannot_reword
from modeling_vipg.rewording.sentences import Rewording, Sentence
from processors.conservation.alignment import Swaps
from processors.conservation.contradictions import contradictions
from processors.conservation.hard_checks import hard_fault, keeps_its_kind
from processors.text.overlap import text_overlap
from processors.text.parsed_sentence import parse_sentences
from processors.text.words import comparison_key

PASSED, BADLY, FACTS, TERMS = "passed", "read badly", "changed a fact", "changed a protected term"
ANCHORS, LENGTH, JUDGE, VERIFIER = "lost a span", "had too many tokens", "failed the judge", "failed the verifier"


def turn_down(job: Job, fault: str, outcomes: Counter[str]) -> None:
    outcomes[fault] += 1
    job.sentence.reason = f"no candidate passed the checks (the last one {fault})"


@dataclass
class CheckedPath:
    """The first of the `writers` gets every sentence, and each later one only those with no trusted candidate.

    `outcomes` counts what became of the candidates, and `authors` which writer each result came from.
    """

    tagger: Language
    writers: Sequence[Writer]
    swaps: Swaps
    judge: Judge | None
    verifier: Verifier | None
    options: CheckedOptions
    outcomes: Counter[str]
    authors: Counter[str]

    def reword(self, sentences: Sequence[Sentence]) -> None:
        jobs = self.protect(sentences)
        for writer in self.writers:
            for candidates in writer.propose([job for job in jobs if not job.trusted]):
                self._trust(self.check(candidates, writer.checks), writer.checks)
        likely = defaultdict(list)
        for each in self._verified([candidate for job in jobs for candidate in self._likely(job)]):
            likely[each.job].append(each)
        for job in jobs:
            chosen = sorted(self._choose([*job.trusted, *likely[job]]), key=lambda candidate: -candidate.score)
            for candidate in chosen[: self.options.num_return_sequences]:
                job.sentence.offer(Rewording(candidate.text, candidate.score, candidate.places))
                self.authors[candidate.writer] += 1

    def protect(self, sentences: Sequence[Sentence]) -> list[Job]:
        jobs = []
        for sentence, parse in zip(sentences, parse_sentences(self.tagger, [s.text for s in sentences]), strict=True):
            sentence.reason = cannot_reword(parse)
            if not sentence.reason:
                source = Protected(parse, sentence.anchors, self.swaps)
                jobs.append(Job(sentence, source, self.options.wanted, seen={_wording(source.shown)}))
                held = " that keeps its spans and terms" if sentence.anchors else ""
                sentence.reason = f"no other wording{held} was found"
        return jobs

    def check(self, candidates: Sequence[Candidate], checks: Checks) -> list[Candidate]:
        """Those that are new and pass the hard checks against the source, whatever they were made from."""
        passed = []
        for candidate in candidates:
            job = candidate.job
            if (wording := _wording(candidate.rewrite.shown)) and wording not in job.seen:
                job.seen.add(wording)
                if fault := _fault(candidate, checks):
                    turn_down(job, fault, self.outcomes)
                else:
                    candidate.overlap = text_overlap(
                        *map(job.source.with_stop, (candidate.rewrite.shown, job.source.shown))
                    )
                    passed.append(candidate)
        return passed

    def _trust(self, candidates: list[Candidate], checks: Checks) -> None:
        if self.judge:
            sources = [candidate.judged_against or candidate.job.source.shown for candidate in candidates]
            scores = self.judge.scores(sources, [candidate.rewrite.shown for candidate in candidates])
            for candidate, score in zip(candidates, scores, strict=True):
                candidate.score = score if checks is Checks.FREE else discounted(score, candidate.rewrite.alignment)
                candidate.job.passed.append(candidate)
            least = self._bars()[1]
            candidates = self._sift(candidates, lambda candidate: candidate.score >= least, JUDGE)
        for candidate in self._verified(candidates):
            self.outcomes[PASSED] += 1
            job = candidate.job
            job.trusted.append(candidate)
            chosen = self._choose(job.trusted)
            job.missing = self.options.wanted - len(chosen)
            furthest = min(each.overlap for each in job.trusted)
            job.is_too_close = furthest > ranking.asked_overlap(self.options.diversity) + ranking.TOLERANCE

    def _bars(self) -> tuple[float, float]:
        """The least score of a result, and the score that ends the search. Another writer's rounds cost far more."""
        least, trusted = ranking.least_score(self.options.diversity), ranking.trusted_score(self.options.diversity)
        return least, least if self.writers[0].checks is Checks.FREE else trusted

    def _likely(self, job: Job) -> list[Candidate]:
        """Those that may be results, though they didn't end the search."""
        least, trusted = self._bars()
        if self.options.num_return_sequences > 1 and any(candidate.score >= least for candidate in job.passed):
            least = min(least, ranking.FURTHER_SCORE)
        return [candidate for candidate in job.passed if least <= candidate.score < trusted]

    def _verified(self, candidates: list[Candidate]) -> list[Candidate]:
        if not self.verifier:
            return candidates
        agrees = self.verifier.agrees([c.job.sentence.text for c in candidates], [c.text for c in candidates])
        return self._sift(candidates, dict(zip(candidates, agrees, strict=True)).__getitem__, VERIFIER)

    def _sift(self, candidates: list[Candidate], passes: Callable[[Candidate], bool], fault: str) -> list[Candidate]:
        for candidate in candidates:
            if not passes(candidate):
                turn_down(candidate.job, fault, self.outcomes)
        return list(filter(passes, candidates))

    def _choose(self, candidates: list[Candidate]) -> list[Candidate]:
        return ranking.choose(candidates, self.options.wanted, self.options.diversity, self.judge is not None)


def _wording(shown: str) -> str:
    """A change of articles alone, or of spacing, is no paraphrase."""
    return comparison_key(" ".join(word for word in shown.lower().split() if word not in ("a", "an", "the")))


def _fault(candidate: Candidate, checks: Checks) -> str:
    job, rewrite = candidate.job, candidate.rewrite
    if rewrite.copies is None:
        return TERMS
    if checks is Checks.FREE:
        differs = contradictions(job.source.shown, rewrite.shown, rewrite.alignment, job.source.grammar)
        if differs or not keeps_its_kind(rewrite.alignment, replace(job.source.grammar, is_phrase=False)):
            return FACTS
    elif hard_fault(rewrite.alignment, job.source.grammar, checks is Checks.CONSERVED):
        return FACTS
    if not candidate.text:
        candidate.text, candidate.places = restore(job.source, rewrite, job.sentence.anchors)
    if candidate.places.keys() != set(job.sentence.anchors):
        return ANCHORS
    return "" if job.sentence.fits(candidate.text) else LENGTH
