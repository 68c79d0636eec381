"""The "paraphrase" task: split into sentences, encode, generate, and write as the source was typed."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from itertools import islice
from statistics import geometric_mean
from typing import Any, TypedDict

from transformers import BatchFeature, Pipeline

from modeling_vipg.decoding_vipg import DecodingOptions, decode_candidates
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.scope import NO_WORDS, out_of_scope
from processors.typography import match_source
from processors.words import comparison_key, sentence_spans

BATCH_SIZE = 32
# Texts are read this many batches ahead, so that sentences of like length can share a batch.
BATCHES_PER_BLOCK = 16


class Paraphrase(TypedDict):
    generated_text: str
    score: float
    changed: bool
    reason: str


def unchanged(text: str, reason: str) -> list[Paraphrase]:
    return [{"generated_text": text, "score": 0.0, "changed": False, "reason": reason}]


@dataclass
class Sentence:
    """One sentence on its way through the pipeline. If it has a `reason`, the model never sees it."""

    text: str
    start: int
    reason: str
    rewordings: list[tuple[str, float]] = field(default_factory=list)

    def offer(self, text: str, score: float) -> None:
        """Keep a rewording if it is new, and the model didn't stop halfway through a character's bytes."""
        seen = {"", comparison_key(self.text), *(comparison_key(kept) for kept, _ in self.rewordings)}
        if comparison_key(text) not in seen and "\ufffd" not in text:
            self.rewordings.append((text, score))


Block = list[tuple[str, list[Sentence]]]


class ParaphrasePipeline(Pipeline):
    """Rewords descriptions. See docs/usage.md for the options and the results."""

    _load_processor = True
    _load_tokenizer = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    processor: ViPGProcessor

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.pop("local_files_only", None)  # `pipeline` has used it, and passes it on all the same.
        super().__init__(*args, **kwargs)
        if not isinstance(self.processor, ViPGProcessor):
            raise TypeError("The paraphrase pipeline needs a ViPGProcessor, as processor=.")
        self.processor.check_fits(self.model.config)

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        """One text gives a list of results, and a list or tuple a list of those. Other iterables stream."""
        options = {**self._forward_params, **self._sanitize_parameters(**options)[1]}
        size = (self._batch_size or BATCH_SIZE) if batch_size is None else batch_size
        if not isinstance(size, int) or size < 1:
            raise ValueError(f"batch_size must be a whole number, 1 or more, not {size!r}.")
        single = isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable)
        results = self._stream([inputs] if single else inputs, size, DecodingOptions(**options))
        if single:
            return next(results)
        return list(results) if isinstance(inputs, list | tuple) else results

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # The library's own leaves the processor out, and marks the folder as needing remote code.
        self.processor.save_pretrained(save_directory)
        self.model.save_pretrained(save_directory, **kwargs)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        known = [option.name for option in fields(DecodingOptions)]
        if unknown := [name for name in options if name not in known]:
            raise ValueError(f"This model has no option {unknown[0]!r}. It takes batch_size, {', '.join(known)}.")
        return {}, options, {}

    def _stream(self, inputs: Iterable[Any], batch_size: int, options: DecodingOptions) -> Iterator[list[Paraphrase]]:
        texts = (_text_of(item, index) for index, item in enumerate(inputs))
        while block := list(islice(texts, batch_size * BATCHES_PER_BLOCK)):
            reworded = self.forward(self.preprocess(block), batch_size=batch_size, options=options)
            yield from self.postprocess(reworded, count=options.num_return_sequences)

    def preprocess(self, texts: list[str]) -> Block:
        return [
            (text, [Sentence(text[a:b], a, out_of_scope(text[a:b], self.tokenizer)) for a, b in sentence_spans(text)])
            for text in texts
        ]

    def _forward(self, block: Block, batch_size: int, options: DecodingOptions) -> Block:
        waiting = sorted((s for _, sentences in block for s in sentences if not s.reason), key=lambda s: len(s.text))
        for start in range(0, len(waiting), batch_size):
            batch = waiting[start : start + batch_size]
            splits = self.processor.split(sentence.text for sentence in batch)
            inputs = BatchFeature(self.processor.encode(splits), tensor_type="pt").to(self.device)
            decoded = decode_candidates(self.model, inputs, options)
            for sentence, split, candidates in zip(batch, splits, decoded, strict=True):
                for token_ids, score in candidates:
                    words = self.tokenizer.decode(token_ids, skip_special_tokens=True)
                    sentence.offer(match_source(words, sentence.text, split.names), score)
        return block

    def postprocess(self, block: Block, count: int) -> list[list[Paraphrase]]:
        return [_results(text, sentences, count) for text, sentences in block]


def _text_of(item: Any, index: int) -> str:
    if isinstance(item, Mapping):
        if "spans" in item:
            raise ValueError(f"Input {index} has spans, which this model cannot keep.")
        if "text" not in item:
            raise ValueError(f"Input {index} has no 'text' key, only {list(item)}.")
        item = item["text"]
    if not isinstance(item, str):
        raise TypeError(f"Input {index} is {type(item).__name__}, not a string.")
    return item


def _results(text: str, sentences: list[Sentence], count: int) -> list[Paraphrase]:
    """The n-th result has each sentence's n-th rewording, or its last, and keeps all that lies between."""
    reworded = [sentence for sentence in sentences if sentence.rewordings]
    if not reworded:
        return unchanged(text, (sentences[0].reason or "the model found no other wording") if sentences else NO_WORDS)
    results: list[Paraphrase] = []
    for rank in range(min(count, max(len(sentence.rewordings) for sentence in reworded))):
        parts, scores, done = [], [], 0
        for sentence in reworded:
            rewording, score = sentence.rewordings[min(rank, len(sentence.rewordings) - 1)]
            parts += [text[done : sentence.start], rewording]
            scores.append(score)
            done = sentence.start + len(sentence.text)
        generated = "".join(parts) + text[done:]
        results.append({"generated_text": generated, "score": geometric_mean(scores), "changed": True, "reason": ""})
    return results
