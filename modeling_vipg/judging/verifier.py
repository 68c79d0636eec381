"""An entailment model of the user's choice, as one more check on a candidate."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import CONFIG_NAME

from modeling_vipg.judging.entailment import encode_cases, entailment_label, is_entailed
from processors.checkpoints import check_folder


class Verifier:
    def __init__(self, name: str, device: torch.device) -> None:
        check_folder(name, CONFIG_NAME)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32).to(device)
        entailment_label(self.model)  # Refuses another kind of model before any work is done.

    def agrees(self, sources: Sequence[str], outputs: Sequence[str]) -> list[bool]:
        """Whether each source and its output entail each other."""
        if not sources:
            return []
        inputs = encode_cases(self.tokenizer, [*sources, *outputs], [*outputs, *sources])
        return is_entailed(self.model, inputs).view(2, -1).all(dim=0).tolist()
