"""Generate, check, rank: how a model that reads facts rewords sentences."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from modeling_vipg.judging.verifier import Verifier
from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.rewording.decoding import FaithfulOptions
from modeling_vipg.rewording.scope import cannot_restyle
from modeling_vipg.rewording.sentences import Rewording, Sentence
from modeling_vipg.rewording.writers.slot_decoding import Decoded, decode_slots
from processors.facts import FactChecker
from processors.lexicon.table import Lexicon
from processors.restyle.analysis.reading import Reading
from processors.restyle.fluency import wording_fault
from processors.restyle.planner import Draft, overlap, plan_drafts
from processors.restyle.writing import Written, write
from processors.sequences.fact_sequence import Slot
from processors.text.parsed_sentence import parse_sentences
from processors.threads import one_thread

# For each result wanted, a sentence may try this many drafts of combined edits. It has a few more for single edits,
# which get round an edit that always fails.
DRAFTS_PER_RESULT, SPARE_DRAFTS = 3, 7
# The model vetoes a new word to which it gives less than this probability.
LEAST_CHANCE = 0.005
# Two results for one sentence overlap by no more than this.
MOST_OVERLAP = 0.8

PASSED, BADLY, FACTS, VERIFIER, ANCHORS = "passed", "read badly", "changed a fact", "failed the verifier", "lost a span"


@dataclass
class _Job:
    sentence: Sentence
    reading: Reading
    drafts: Iterator[Draft]
    shown: str
    kept: list[list[str]] = field(default_factory=list)

    def next_draft(self) -> Draft | None:
        for draft in self.drafts:
            if not any(draft.is_last_resort or overlap(draft.words, kept) > MOST_OVERLAP for kept in self.kept):
                return draft
        return None


@dataclass
class _Candidate:
    job: _Job
    draft: Draft
    decoded: Decoded
    written: Written


@dataclass
class FaithfulRewording:
    """Most sentences need one candidate. Only those whose candidate fails, or that want more, go round again.

    `outcomes` counts what became of the candidates.
    """

    model: ViPGForParaphrase
    processor: ViPGProcessor
    options: FaithfulOptions
    lexicon: Lexicon
    verifier: Verifier | None
    outcomes: Counter[str]

    def reword(self, sentences: Sequence[Sentence], batch_size: int) -> None:
        wanted = max(self.options.num_return_sequences, self.options.num_beams or 1)
        jobs = self._plan(sentences, DRAFTS_PER_RESULT * wanted)
        while drafts := [(job, draft) for job in jobs if (draft := job.next_draft())]:
            drafts.sort(key=lambda pair: len(pair[1].slots))
            for start in range(0, len(drafts), batch_size):
                self._check(self._generate(drafts[start : start + batch_size]))
            jobs = [job for job, _ in drafts if len(job.sentence.rewordings) < wanted]
        for sentence in sentences:
            sentence.rewordings.sort(key=lambda rewording: -rewording.score)

    def _plan(self, sentences: Sequence[Sentence], tries: int) -> list[_Job]:
        processor, options = self.processor, self.options
        parses = parse_sentences(processor.tagger, [sentence.text for sentence in sentences])
        seed = options.seed if options.seed is not None else random.getrandbits(62) if options.do_sample else 0
        jobs = []
        for sentence, parse in zip(sentences, parses, strict=True):
            reading = Reading(parse, processor.usage, self.lexicon, sentence.is_alone)
            sentence.reason = cannot_restyle(reading)
            if not sentence.reason:

                def allows(slots: list[Slot], sentence: Sentence = sentence, reading: Reading = reading) -> bool:
                    return all(anchor.slots_in(reading.sentence, slots) is not None for anchor in sentence.anchors)

                drafts = islice(plan_drafts(reading, options.diversity, seed, tries, allows), tries + SPARE_DRAFTS)
                shown = write(reading, reading.own, [slot.choices[0] for slot in reading.own]).shown
                jobs.append(_Job(sentence, reading, drafts, shown))
                held = " that keeps its spans and terms" if sentence.anchors else ""
                sentence.reason = f"no other style{held} was found"
        return jobs

    def _generate(self, drafts: Sequence[tuple[_Job, Draft]]) -> list[_Candidate]:
        rows = [(draft.slots, job.reading.sentence.stop) for job, draft in drafts]
        with one_thread():  # The model is too small to gain from more, and one process then writes what several do.
            decoded = decode_slots(self.model, self.processor, rows, self.options)
        return [
            _Candidate(job, draft, wording, write(job.reading, draft.slots, wording.wordings))
            for (job, draft), wording in zip(drafts, decoded, strict=True)
        ]

    def _check(self, candidates: list[_Candidate]) -> None:
        """The cheapest check comes first."""
        candidates = self._sift(candidates, [not _reads_badly(candidate) for candidate in candidates], BADLY)
        texts = [c.job.shown for c in candidates], [c.written.shown for c in candidates]
        faults = FactChecker(self.processor.tagger, self.lexicon).faults(*texts)
        candidates = self._sift(candidates, [not found for found in faults], FACTS)
        if self.verifier:
            texts = [c.job.sentence.text for c in candidates], [c.written.text for c in candidates]
            candidates = self._sift(candidates, self.verifier.agrees(*texts), VERIFIER)
        for candidate in candidates:
            job, slots, written = candidate.job, candidate.draft.slots, candidate.written
            places = {
                a: place for a in job.sentence.anchors if (place := a.place(job.reading.sentence, slots, written))
            }
            if self._sift([candidate], [places.keys() == set(job.sentence.anchors)], ANCHORS):
                self.outcomes[PASSED] += 1
                if job.sentence.offer(Rewording(written.text, candidate.decoded.score, places)):
                    job.kept.append(candidate.draft.words)

    def _sift(self, candidates: list[_Candidate], passes: Sequence[bool], fault: str) -> list[_Candidate]:
        for candidate, passed in zip(candidates, passes, strict=True):
            if not passed:
                self.outcomes[fault] += 1
                candidate.job.sentence.reason = f"no candidate passed the checks (the last one {fault})"
        return [candidate for candidate, passed in zip(candidates, passes, strict=True) if passed]


def _reads_badly(candidate: _Candidate) -> bool:
    # A swapped-in word is a fact that the model is told, so only its choices of style show what it finds natural.
    slots = zip(candidate.draft.slots, candidate.decoded.chances, strict=True)
    is_unlikely = any(chance < LEAST_CHANCE for slot, chance in slots if slot.is_style and not slot.copied)
    return is_unlikely or bool(wording_fault(candidate.job.shown, candidate.written.shown))
