"""Rewrites texts with any sequence-to-sequence model: once for a trained baseline, and twice for back-translation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from tqdm.auto import tqdm
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer, set_seed

from processors.checkpoints import check_folder
from processors.text.words import as_tokenised, as_typed

# Every setting is stated, since a Hub model's own defaults may be those of another task.
_PLAIN = {"do_sample": False, "num_beams": 1, "early_stopping": False, "length_penalty": 1.0, "no_repeat_ngram_size": 0}


@dataclass(frozen=True)
class Decoding:
    """`method` is beam, greedy, top-k or top-p. The other defaults are the paper's."""

    method: str = "beam"
    beams: int = 5
    top_k: int = 5
    top_p: float = 0.9
    seed: int = 0
    batch_size: int = 32
    device: str | torch.device = "cpu"

    def settings(self) -> dict[str, Any]:
        methods: dict[str, dict[str, Any]] = {
            "beam": {"num_beams": self.beams},
            "greedy": {},
            "top-k": {"do_sample": True, "top_k": self.top_k, "top_p": 1.0},
            "top-p": {"do_sample": True, "top_k": 0, "top_p": self.top_p},
        }
        return _PLAIN | methods[self.method]


@dataclass(frozen=True)
class Translator:
    """A model with several directions is told which by a `prefix` (T5, Marian) or by `languages` (NLLB, M2M100)."""

    model: str
    prefix: str = ""
    languages: tuple[str, str] | None = None


def load_seq2seq(name: str) -> tuple[Any, Any]:
    check_folder(name, "config.json")
    try:
        config = AutoConfig.from_pretrained(name)
    except OSError as error:
        raise OSError(f"Cannot load the model {name}: {str(error).splitlines()[0]}") from error
    if config.model_type == "vipg" or not config.is_encoder_decoder:
        raise ValueError(f"{name} is a {config.model_type} model, and not a plain sequence-to-sequence one.")
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
    except ImportError as error:
        raise OSError(f"{name} needs another package: {' '.join(str(error).split())}") from error
    return tokenizer, AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32)


def paraphrase_with(model: str, sources: Sequence[str], decoding: Decoding) -> list[str]:
    """The model reads lower-cased, tokenised text, as it did in training."""
    return _rewriter(Translator(model), decoding)([as_tokenised(text) for text in sources])


def back_translate(forward: Translator, backward: Translator, sources: Sequence[str], decoding: Decoding) -> list[str]:
    there, back = _rewriter(forward, decoding), _rewriter(backward, decoding)  # Both load before the long work.
    return back(there([as_typed(text) for text in sources]))


def _rewriter(translator: Translator, decoding: Decoding) -> Callable[[Sequence[str]], list[str]]:
    tokenizer, model = load_seq2seq(translator.model)
    model.to(decoding.device)
    settings = decoding.settings()
    if translator.languages:
        _, target = (_language_id(tokenizer, code, translator.model) for code in translator.languages)
        tokenizer.src_lang, settings["forced_bos_token_id"] = translator.languages[0], target
    limit = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", None) or 1024)

    def rewrite(texts: Sequence[str]) -> list[str]:
        """A blank text stays blank."""
        prompts = {index: translator.prefix + text for index, text in enumerate(texts) if text.strip()}
        lengths = {index: len(tokenizer(prompt, verbose=False)["input_ids"]) for index, prompt in prompts.items()}
        if too_long := [index for index, length in lengths.items() if length > limit]:
            raise ValueError(f"Line {too_long[0] + 1} is longer than the {limit} tokens that {translator.model} reads.")
        order, outputs = sorted(lengths, key=lengths.__getitem__), [""] * len(texts)
        set_seed(decoding.seed)
        for start in tqdm(range(0, len(order), decoding.batch_size), translator.model, leave=False, disable=None):
            batch = order[start : start + decoding.batch_size]
            inputs = tokenizer([prompts[index] for index in batch], padding=True, return_tensors="pt").to(model.device)
            longest = min(2 * lengths[batch[-1]] + 20, limit)
            ids = model.generate(
                inputs["input_ids"], attention_mask=inputs["attention_mask"], max_length=longest, **settings
            )
            ids = ids[:, 2 if translator.languages else 1 :]  # Past the start token, and the language's.
            decoded = tokenizer.batch_decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
            for index, text in zip(batch, decoded, strict=True):
                outputs[index] = " ".join(text.split())
        return outputs

    return rewrite


def _language_id(tokenizer: Any, code: str, model: str) -> int:
    """Some tokenizers have a table of codes. In the others, a code is a special token."""
    special = dict(zip(tokenizer.all_special_tokens, tokenizer.all_special_ids, strict=True))
    codes = getattr(tokenizer, "lang_code_to_id", special)
    if code not in codes:
        raise ValueError(f"{model} has no language {code!r}. Its model card lists the codes, if it takes any.")
    return codes[code]
