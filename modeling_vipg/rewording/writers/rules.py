"""The rule-based writer: rules plan a style, and a tiny model that reads facts words it."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.rewording.jobs import Candidate, Checks, Job
from modeling_vipg.rewording.options import CheckedOptions
from modeling_vipg.rewording.path import BADLY, FACTS, turn_down
from modeling_vipg.rewording.ranking import MOST_OVERLAP
from modeling_vipg.rewording.scope import MAX_TOKENS
from modeling_vipg.rewording.sentences import Anchor
from modeling_vipg.rewording.writers.slot_decoding import Decoded, decode_slots
from processors.facts import FactChecker
from processors.lexicon.table import Lexicon
from processors.restyle.analysis.reading import Reading
from processors.restyle.analysis.scope import is_description
from processors.restyle.anchors import SlotAnchor
from processors.restyle.fluency import wording_fault
from processors.restyle.planner import Draft, overlap, plan_drafts
from processors.restyle.writing import Written, write
from processors.sequences.fact_sequence import Slot

NAME = "rules"
# For each result wanted, a sentence may try this many drafts of combined edits. It has a few more for single edits,
# which get round an edit that always fails.
DRAFTS_PER_RESULT, SPARE_DRAFTS = 3, 7
# The model vetoes a new word to which it gives less than this probability.
LEAST_CHANCE = 0.005


@dataclass
class _Plan:
    job: Job
    reading: Reading
    drafts: Iterator[Draft]
    shown: str
    proposed: dict[Candidate, Draft] = field(default_factory=dict)

    def next_draft(self) -> Draft | None:
        kept = [self.proposed[candidate].words for candidate in self.job.trusted]
        for draft in self.drafts if self.job.missing else ():
            if not any(draft.is_last_resort or overlap(draft.words, words) > MOST_OVERLAP for words in kept):
                return draft
        return None


@dataclass
class RuleWriter:
    """It proposes only what its own fact check passes. `outcomes` counts what that turns down."""

    model: ViPGForParaphrase
    processor: ViPGProcessor
    options: CheckedOptions
    lexicon: Lexicon
    batch_size: int
    outcomes: Counter[str]
    checks: Checks = Checks.PINNED

    def propose(self, jobs: Sequence[Job]) -> Iterator[list[Candidate]]:
        options = self.options
        seed = options.seed if options.seed is not None else random.getrandbits(62) if options.do_sample else 0
        plans = [plan for job in jobs if (plan := self._plan(job, seed))]
        while drafts := [(plan, draft) for plan in plans if (draft := plan.next_draft())]:
            drafts.sort(key=lambda pair: len(pair[1].slots))
            for start in range(0, len(drafts), self.batch_size):
                yield self._write(drafts[start : start + self.batch_size])
            plans = [plan for plan, _ in drafts]

    def _plan(self, job: Job, seed: int) -> _Plan | None:
        source, tries = job.source, DRAFTS_PER_RESULT * self.options.wanted
        reading = Reading(source.sentence, self.processor.usage, self.lexicon, job.sentence.is_alone)
        if (
            not is_description(reading)
            or len(self.processor.tokenizer.tokenize(job.sentence.text.lower())) > MAX_TOKENS
        ):
            if len(job.seen) == 1:  # Or else an earlier writer has left the truer reason.
                job.sentence.reason = "the text doesn't look like a description"
            return None
        frozen = [Anchor(*source.typed_place(run), exact=True) for run in source.frozen]
        anchors = [SlotAnchor(a.start, a.end, a.exact) for a in (*job.sentence.anchors, *frozen)]

        def allows(slots: list[Slot]) -> bool:
            return all(anchor.slots_in(reading.sentence, slots) is not None for anchor in anchors)

        drafts = islice(plan_drafts(reading, self.options.diversity, seed, tries, allows), tries + SPARE_DRAFTS)
        return _Plan(job, reading, drafts, write(reading, reading.own, [slot.choices[0] for slot in reading.own]).shown)

    def _write(self, drafts: Sequence[tuple[_Plan, Draft]]) -> list[Candidate]:
        rows = [(draft.slots, plan.reading.sentence.stop) for plan, draft in drafts]
        decoded = decode_slots(self.model, self.processor, rows, self.options)
        fluent = []
        for (plan, draft), wording in zip(drafts, decoded, strict=True):
            written = write(plan.reading, draft.slots, wording.wordings)
            if _is_unlikely(draft, wording) or wording_fault(plan.shown, written.shown):
                turn_down(plan.job, BADLY, self.outcomes)
            else:
                fluent.append((plan, draft, written, round(wording.score, 4)))  # The rest depends on the threads.
        texts = [row[0].shown for row in fluent], [row[2].shown for row in fluent]
        candidates = []
        for row, faults in zip(fluent, FactChecker(self.processor.tagger, self.lexicon).faults(*texts), strict=True):
            if faults:
                turn_down(row[0].job, FACTS, self.outcomes)
            else:
                candidates.append(_candidate(*row))
        return candidates


def _is_unlikely(draft: Draft, decoded: Decoded) -> bool:
    # A swapped-in word is a fact that the model is told, so only its choices of style show what it finds natural.
    slots = zip(draft.slots, decoded.chances, strict=True)
    return any(chance < LEAST_CHANCE for slot, chance in slots if slot.is_style and not slot.copied)


def _candidate(plan: _Plan, draft: Draft, written: Written, score: float) -> Candidate:
    """Its slots say where each span went, even across a change that the word alignment doesn't know."""
    job, sentence = plan.job, plan.reading.sentence
    found = {a: SlotAnchor(a.start, a.end, a.exact).place(sentence, draft.slots, written) for a in job.sentence.anchors}
    places = {anchor: place for anchor, place in found.items() if place}
    candidate = Candidate(job, NAME, job.source.align(job.source.hide(written.text)), score, written.text, places)
    plan.proposed[candidate] = draft
    return candidate
