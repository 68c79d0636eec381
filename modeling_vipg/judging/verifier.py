"""An entailment model of the user's choice, as one more check on a candidate."""

import os
from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import CONFIG_NAME

from modeling_vipg.judging.entailment import THRESHOLD, encode_cases, entailment_chances, entailment_label
from processors.checkpoints import check_folder
from processors.hub import HubOptions, located

PAIRS_PER_BATCH = 16


class Verifier:
    def __init__(self, name: str | os.PathLike[str], device: torch.device, hub: HubOptions) -> None:
        name, hub = located(name, hub)
        check_folder(name, CONFIG_NAME)
        self.tokenizer = AutoTokenizer.from_pretrained(name, **hub)
        self.model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32, **hub).to(device)
        entailment_label(self.model)  # Refuses another kind of model before any work is done.

    def agrees(self, sources: Sequence[str], outputs: Sequence[str]) -> list[bool]:
        """Whether each source and its output entail each other."""
        return [chance > THRESHOLD for chance in self.chances(sources, outputs)]

    def chances(self, sources: Sequence[str], outputs: Sequence[str]) -> list[float]:
        """The probability of entailment, in the less likely direction."""
        order, chances = sorted(range(len(sources)), key=lambda at: len(sources[at] + outputs[at])), dict[int, float]()
        for batch in (order[start : start + PAIRS_PER_BATCH] for start in range(0, len(order), PAIRS_PER_BATCH)):
            first, second = [sources[at] for at in batch], [outputs[at] for at in batch]
            both_ways = entailment_chances(self.model, encode_cases(self.tokenizer, first + second, second + first))
            chances |= dict(zip(batch, both_ways.view(2, -1).amin(dim=0).tolist(), strict=True))
        return [chances[at] for at in range(len(sources))]
