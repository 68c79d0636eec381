"""What speed is measured against: a T5 of the size behind the popular tools, and a chat model that fits a laptop."""

import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from run_scripts.options.loading import hub_failure

PROMPT = "Paraphrase: {}"
BEAMS = 5
CHAT = (
    ("system", "Reword the text. Keep every fact, add none, and answer with the rewording alone."),
    ("user", "A man in a red shirt is fixing a bike in a garage."),
    ("assistant", "In a garage, a man wearing a red shirt repairs a bicycle."),
)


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


class ChatModel:
    """It is shown one example, and decodes greedily. Most CPUs run float32 far faster than half precision."""

    def __init__(self, name: str, device: torch.device) -> None:
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
            dtype = torch.float32 if device.type == "cpu" else "auto"
            self.model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype).to(device).eval()
        except OSError as error:
            raise OSError(f"The chat model {name} is not a model's folder, and {hub_failure(error)}") from error

    def __call__(self, texts: list[str], batch_size: int) -> list[str]:
        outputs = []
        for start in range(0, len(texts), batch_size):
            batch = texts[start : start + batch_size]
            chats = [[{"role": role, "content": said} for role, said in (*CHAT, ("user", text))] for text in batch]
            inputs = self.tokenizer.apply_chat_template(
                chats, add_generation_prompt=True, padding=True, return_dict=True, return_tensors="pt"
            ).to(self.model.device)
            limit = max(map(len, self.tokenizer(batch)["input_ids"])) + 8
            tokens = self.model.generate(
                inputs["input_ids"], attention_mask=inputs["attention_mask"], do_sample=False, max_new_tokens=limit
            )
            outputs += self.tokenizer.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return outputs
