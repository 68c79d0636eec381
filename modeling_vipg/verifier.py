"""An entailment model of the user's choice, as one more check on a candidate."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import CONFIG_NAME

from processors.checkpoints import check_folder

THRESHOLD = 0.5


class Verifier:
    def __init__(self, name: str, device: torch.device) -> None:
        check_folder(name, CONFIG_NAME)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32).to(device)
        labels = [index for index, label in self.model.config.id2label.items() if label.lower().startswith("entail")]
        if not labels:
            raise ValueError(f"The verifier {name} is not an NLI model: none of its labels is 'entailment'.")
        self.label = labels[0]

    @torch.no_grad()
    def agrees(self, sources: Sequence[str], outputs: Sequence[str]) -> list[bool]:
        """Whether each source and its output entail each other."""
        if not sources:
            return []
        pairs = [*sources, *outputs], [*outputs, *sources]
        inputs = self.tokenizer(*pairs, padding=True, split_special_tokens=True, return_tensors="pt")
        entailed = self.model(**inputs.to(self.model.device)).logits.softmax(dim=-1)[:, self.label] > THRESHOLD
        return entailed.view(2, -1).all(dim=0).tolist()
