"""The "paraphrase" task: split into sentences, encode, generate, and write as the source was typed."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial
from itertools import islice
from typing import Any

from transformers import BatchFeature, Pipeline

from modeling_vipg.judging.verifier import Verifier
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.rewording.decoding import DecodingOptions, FaithfulOptions, decode_candidates
from modeling_vipg.rewording.scope import cannot_read, out_of_scope
from modeling_vipg.rewording.sentences import Paraphrase, Rewording, Sentence, Text, read_input, results
from modeling_vipg.rewording.writers.rules import FaithfulRewording
from processors.lexicon.table import Lexicon
from processors.sequences.object_sequence import ObjectsAndRelation
from processors.text.typography import match_source
from processors.threads import use_one_thread_after_fork

BATCH_SIZE = 32
FAITHFUL_BATCH_SIZE = 64
# Texts are read this many batches ahead, so that sentences of like length can share a batch.
BATCHES_PER_BLOCK = 16

Reword = Callable[[Sequence[Sentence], int], None]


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
        use_one_thread_after_fork()
        if not isinstance(self.processor, ViPGProcessor):
            raise TypeError("The paraphrase pipeline needs a ViPGProcessor, as processor=.")
        self.processor.check_fits(self.model.config)
        self.candidate_outcomes: Counter[str] = Counter()
        self._verifiers: dict[str, Verifier] = {}

    @property
    def _is_faithful(self) -> bool:
        return bool(self.model.config.object_scope == "facts")

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        """One text gives a list of results, and a list or tuple a list of those. Other iterables stream."""
        options = {**self._forward_params, **self._sanitize_parameters(**options)[1]}
        usual_size = self._batch_size or (FAITHFUL_BATCH_SIZE if self._is_faithful else BATCH_SIZE)
        size = usual_size if batch_size is None else batch_size
        if not isinstance(size, int) or size < 1:
            raise ValueError(f"batch_size must be a whole number, 1 or more, not {size!r}.")
        single = isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable)
        settings = (FaithfulOptions if self._is_faithful else DecodingOptions)(**options)
        stream = self._stream([inputs] if single else inputs, size, settings, self._rewording(settings))
        if single:
            return next(stream)
        return list(stream) if isinstance(inputs, list | tuple) else stream

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # The library's own leaves the processor out, and marks the folder as needing remote code.
        self.processor.save_pretrained(save_directory)
        self.model.save_pretrained(save_directory, **kwargs)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        known = [option.name for option in fields(FaithfulOptions if self._is_faithful else DecodingOptions)]
        if unknown := [name for name in options if name not in known]:
            raise ValueError(f"This model has no option {unknown[0]!r}. It takes batch_size, {', '.join(known)}.")
        return {}, options, {}

    def _rewording(self, options: DecodingOptions) -> Reword:
        if not isinstance(options, FaithfulOptions):
            return partial(self._reword_as_the_paper_does, options=options)
        lexicon = self.processor.lexicon
        if options.lexicon is not None:
            lexicon |= Lexicon.read(options.lexicon)
        name = options.verifier and os.fspath(options.verifier)
        if name and name not in self._verifiers:
            self._verifiers = {name: Verifier(name, self.device)}
        verifier = self._verifiers[name] if name else None
        return FaithfulRewording(self.model, self.processor, options, lexicon, verifier, self.candidate_outcomes).reword

    def _stream(
        self, inputs: Iterable[Any], batch_size: int, options: DecodingOptions, reword: Reword
    ) -> Iterator[list[Paraphrase]]:
        items = enumerate(inputs)
        while block := list(islice(items, batch_size * BATCHES_PER_BLOCK)):
            reworded = self.forward(self.preprocess(block, options), batch_size=batch_size, reword=reword)
            yield from self.postprocess(reworded, count=options.num_return_sequences)

    def preprocess(self, items: list[tuple[int, Any]], options: DecodingOptions) -> list[Text]:
        if isinstance(options, FaithfulOptions):
            texts = [read_input(item, index, options.terms) for index, item in items]
            for text in texts:
                for sentence in text.sentences:
                    end = sentence.start + len(sentence.text)
                    sentence.reason = cannot_read(text.text, sentence.start, end, self.tokenizer)
            return texts
        texts = [read_input(item, index) for index, item in items]
        for (index, _), text in zip(items, texts, strict=True):
            if text.spans is not None:
                raise ValueError(f"Input {index} has spans, which this model cannot keep.")
            for sentence in text.sentences:
                sentence.reason = out_of_scope(sentence.text, self.tokenizer)
        return texts

    def _forward(self, block: list[Text], batch_size: int, reword: Reword) -> list[Text]:
        reword([sentence for text in block for sentence in text.sentences if not sentence.reason], batch_size)
        return block

    def _reword_as_the_paper_does(self, sentences: Sequence[Sentence], size: int, options: DecodingOptions) -> None:
        waiting = sorted(sentences, key=lambda sentence: len(sentence.text))
        for start in range(0, len(waiting), size):
            batch = waiting[start : start + size]
            splits = self.processor.split(sentence.text for sentence in batch)
            inputs = BatchFeature(self.processor.encode(splits), tensor_type="pt").to(self.device)
            decoded = decode_candidates(self.model, inputs, options)
            for sentence, split, candidates in zip(batch, splits, decoded, strict=True):
                names = split.names if isinstance(split, ObjectsAndRelation) else ()
                for token_ids, score in candidates:
                    words = self.tokenizer.decode(token_ids, skip_special_tokens=True)
                    sentence.offer(Rewording(match_source(words, sentence.text, names), score))

    def postprocess(self, block: list[Text], count: int) -> list[list[Paraphrase]]:
        return [results(text, count) for text in block]
