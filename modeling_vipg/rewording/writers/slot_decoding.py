"""Decodes drafts through the library's `generate`, keeping the model to each draft's facts and their order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import torch
from torch import Tensor
from transformers import BatchFeature, LogitsProcessor, LogitsProcessorList

from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.rewording.decoding import samplers
from modeling_vipg.rewording.options import DecodingOptions
from processors.sequences.fact_sequence import FactSequence, Slot

# For each slot, the token ids of each of its wordings.
Lattice = list[list[list[int]]]
# The wording taken in each slot so far, and how many tokens of the last one are written.
Path = tuple[tuple[int, ...], int]


@dataclass(frozen=True)
class Decoded:
    """`score` is the exponentiated mean token log-probability, and `chances` has each slot's first token's."""

    wordings: list[str]
    score: float
    chances: list[float]


class SlotConstraint(LogitsProcessor):
    """Allows only tokens that go on with some wording of the current slot. So nothing is added, lost or repeated."""

    def __init__(self, lattices: Sequence[Lattice]) -> None:
        self.lattices = lattices
        self.paths: list[list[Path]] = [[((choice,), 0) for choice in range(len(slots[0]))] for slots in lattices]
        self.finished: dict[int, tuple[int, ...]] = {}
        # Those of the tokens written. `generate` could only keep the whole vocabulary's, for every step.
        self.log_probabilities: list[Tensor] = []
        self._scores = torch.empty(0)

    def advance(self, tokens: Tensor) -> None:
        self.log_probabilities.append(self._scores.gather(1, tokens[:, None]))
        for row, (token, slots) in enumerate(zip(tokens.tolist(), self.lattices, strict=True)):
            paths: list[Path] = []
            for taken, done in self.paths[row]:
                wording = slots[len(taken) - 1][taken[-1]]
                if wording[done] != token:
                    continue
                if done + 1 < len(wording):
                    paths.append((taken, done + 1))
                elif len(taken) < len(slots):
                    paths += [((*taken, choice), 0) for choice in range(len(slots[len(taken)]))]
                else:
                    self.finished[row] = taken
            self.paths[row] = paths

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        if input_ids.shape[1] > 1:
            self.advance(input_ids[:, -1])
        self._scores = scores
        rows, tokens = [], []
        for row, (paths, slots) in enumerate(zip(self.paths, self.lattices, strict=True)):
            allowed = [slots[len(taken) - 1][taken[-1]][done] for taken, done in paths] or slots[-1][0][-1:]
            rows += [row] * len(allowed)
            tokens += allowed
        kept = torch.full_like(scores, -math.inf)
        kept[rows, tokens] = scores[rows, tokens]
        return kept


def decode_slots(
    model: ViPGForParaphrase,
    processor: ViPGProcessor,
    drafts: Sequence[tuple[Sequence[Slot], str]],
    options: DecodingOptions,
) -> list[Decoded]:
    """Each draft is its slots and its final stop."""
    sequences = [FactSequence.of(slots, stop) for slots, stop in drafts]
    inputs = BatchFeature(processor.encode(sequences), tensor_type="pt").to(model.device)
    wordings = [
        [*(slot.choices for slot in slots), (f"{stop} {processor.tokenizer.eos_token}",)] for slots, stop in drafts
    ]
    ids = iter(
        processor.sequencer.token_ids([choice.split() for row in wordings for choices in row for choice in choices])
    )
    lattices = [[[next(ids) for _ in choices] for choices in row] for row in wordings]

    constraint = SlotConstraint(lattices)
    output = model.generate(
        **inputs,
        num_beams=1,
        do_sample=False,
        max_length=1 + max(sum(max(map(len, choices)) for choices in lattice) for lattice in lattices),
        logits_processor=LogitsProcessorList(
            [constraint, *(samplers(inputs, options, 1) if options.do_sample else ())]
        ),
        return_dict_in_generate=True,
    )
    constraint.advance(output.sequences[:, -1])
    steps = torch.cat(constraint.log_probabilities, dim=1).tolist()

    decoded = []
    for row, (lattice, choices) in enumerate(zip(lattices, wordings, strict=True)):
        taken, chances, done = constraint.finished[row], [], 0
        for slot, choice in zip(lattice, taken, strict=True):
            chances.append(math.exp(steps[row][done]))
            done += len(slot[choice])
        chosen = [slot[choice] for slot, choice in zip(choices, taken, strict=True)]
        decoded.append(Decoded(chosen[:-1], math.exp(fmean(steps[row][:done])), chances[:-1]))
    return decoded
