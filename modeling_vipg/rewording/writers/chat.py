"""A chat model, asked to reword each text."""

import copy
import os
from collections.abc import Sequence
from dataclasses import replace

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from modeling_vipg.rewording.decoding import SPARE_TOKENS, samplers
from modeling_vipg.rewording.options import CheckedOptions, DecodingOptions
from processors.checkpoints import load_whole_model
from processors.hub import HubOptions, located

# Turns of a chat, as a role and what it says. `TEXT` stands for the text to reword.
Prompt = Sequence[tuple[str, str]]

TEXT = "{text}"
TEMPERATURE, TOP_K = 0.7, 20
# Each row holds its prompt's keys and values, which for a small model take 100 MB.
MOST_IN_A_BATCH = 32
_EXAMPLES = {
    "A man in a red shirt is fixing a bike in a garage.": "In a garage, a man wearing a red shirt repairs a bicycle.",
    "two small dogs next to a wooden fence": "a fence made of wood with two little dogs beside it",
    "Pick up the large cup and then put it on the shelf.": "Lift the big cup, then place it on the shelf.",
    "A woman talks while rain falls on a roof": "Rain is falling on a roof as a woman speaks",
}
# With no system turn, which some models refuse.
PROMPT: Prompt = (
    ("user", "Reword each text that I send. Keep every detail, add none, and use plain words."),
    ("assistant", "I will answer with the rewording alone."),
    *(turn for text, answer in _EXAMPLES.items() for turn in (("user", text), ("assistant", answer))),
    ("user", TEXT),
)


def own_prompt(prompt: str) -> Prompt:
    """The text takes the place of `TEXT`, or else follows the prompt."""
    return [("user", prompt if TEXT in prompt else f"{prompt}\n\n{TEXT}")]


class ChatModel:
    def __init__(self, name: str | os.PathLike[str], device: torch.device, hub: HubOptions) -> None:
        name, hub = located(name, hub)
        dtype = torch.float32 if device.type == "cpu" else "auto"  # Most CPUs run half precision far slower.
        self.model = load_whole_model(AutoModelForCausalLM.from_pretrained, name, dtype=dtype, **hub).to(device)
        self.tokenizer = AutoTokenizer.from_pretrained(name, **hub)
        if not self.tokenizer.chat_template:
            raise ValueError(f"{name} is not a chat model: its tokenizer has no chat template.")
        ends = self.model.generation_config.eos_token_id
        self._ends = [*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id]
        self._ends = [token for token in self._ends if token is not None]

    def ask(self, options: CheckedOptions, batch_size: int, texts: list[str], attempt: int) -> list[str]:
        """The first attempt is greedy, unless the options say otherwise, and each later one is a new sample."""
        prompt = PROMPT if options.writer_prompt is None else own_prompt(options.writer_prompt)
        if attempt and not options.do_sample:
            options = replace(
                options, num_beams=None, do_sample=True, temperature=TEMPERATURE, top_k=TOP_K, seed=options.seed or 0
            )
        seed = None if options.seed is None else options.seed * 1000 + attempt
        return self.replies(texts, prompt, replace(options, seed=seed), min(batch_size, MOST_IN_A_BATCH))

    @torch.inference_mode()
    def replies(self, texts: Sequence[str], prompt: Prompt, options: DecodingOptions, batch_size: int) -> list[str]:
        """One for each text, greedy or sampled. Of a reply that runs on, only the whole lines are kept."""
        rows = [self._encode(prompt, text) for text in texts]
        bare, other = self._encode(prompt, "a"), self._encode(prompt, "1")
        shared = next(at for at, ids in enumerate(zip(bare, other, *rows, strict=False)) if len({*ids}) > 1)
        # What all the prompts start with is most of each, and is read only once.
        start = self.model(torch.tensor([bare[:shared]], device=self.model.device), use_cache=True) if shared else {}
        cache = {name: value for name, value in start.items() if hasattr(value, "batch_repeat_interleave")}
        limits, replies = [2 * (max(len(row) - len(bare), 0) + SPARE_TOKENS) for row in rows], {}
        order = sorted(range(len(rows)), key=limits.__getitem__)
        for batch in (order[at : at + batch_size] for at in range(0, len(rows), batch_size)):
            inputs = self._padded([rows[number] for number in batch], shared)
            for each in (caches := copy.deepcopy(cache)).values():
                each.batch_repeat_interleave(len(batch))
            written = self.model.generate(
                **inputs | caches,
                do_sample=False,
                num_beams=1,
                logits_processor=samplers(inputs, options, 1) if options.do_sample else None,
                max_new_tokens=limits[batch[-1]],
                eos_token_id=self._ends,
                pad_token_id=self._ends[0],
            )
            for number, tokens in zip(batch, written[:, inputs["input_ids"].shape[1] :].tolist(), strict=True):
                replies[number] = self._decode(tokens[: limits[number]])
        return [replies[number] for number in range(len(rows))]

    def _padded(self, rows: list[list[int]], shared: int) -> dict[str, torch.Tensor]:
        """The padding goes after what the rows share, so that they all end together."""
        gaps = [max(map(len, rows)) - len(row) for row in rows]
        ids = [row[:shared] + self._ends[:1] * gap + row[shared:] for row, gap in zip(rows, gaps, strict=True)]
        mask = [[not shared <= at < shared + gap for at in range(len(ids[0]))] for gap in gaps]
        device = self.model.device
        return {
            "input_ids": torch.tensor(ids, device=device),
            "attention_mask": torch.tensor(mask, device=device).long(),
        }

    def _encode(self, prompt: Prompt, text: str) -> list[int]:
        turns = [{"role": role, "content": said.replace(TEXT, text)} for role, said in prompt]
        chat = self.tokenizer.apply_chat_template(turns, add_generation_prompt=True, enable_thinking=False)
        return list(chat["input_ids"])

    def _decode(self, tokens: list[int]) -> str:
        text = self.tokenizer.decode(tokens, skip_special_tokens=True)
        return text if tokens[-1] in self._ends else text.rpartition("\n")[0]
