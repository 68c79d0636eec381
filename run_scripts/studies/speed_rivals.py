"""The paraphraser that speed is measured against: a prompted T5, the size of model behind the popular tools."""

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from run_scripts.options.loading import hub_failure

PROMPT = "Paraphrase: {}"
BEAMS = 5


class Baseline:
    def __init__(self, name: str, device: torch.device) -> None:
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            self.model = AutoModelForSeq2SeqLM.from_pretrained(name).to(device).eval()
        except OSError as error:
            raise OSError(f"The baseline {name} is not a model's folder, and {hub_failure(error)}") from error

    def __call__(self, texts: list[str], batch_size: int) -> list[str]:
        """It is given its best chance: batches of like length, and no time for an output that runs on."""
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        outputs: dict[int, str] = {}
        for start in range(0, len(texts), batch_size):
            batch = order[start : start + batch_size]
            prompts = [PROMPT.format(texts[index]) for index in batch]
            inputs = self.tokenizer(prompts, padding=True, return_token_type_ids=False, return_tensors="pt")
            limit = inputs["input_ids"].shape[1] + 8
            tokens = self.model.generate(
                **inputs.to(self.model.device), num_beams=BEAMS, early_stopping=True, max_new_tokens=limit
            )
            outputs.update(zip(batch, self.tokenizer.batch_decode(tokens, skip_special_tokens=True), strict=True))
        return [outputs[index] for index in range(len(texts))]
