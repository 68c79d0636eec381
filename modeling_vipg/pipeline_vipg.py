"""The "paraphrase" task: takes texts in blocks, and gives each block to the checkpoint's method of rewording."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from itertools import islice
from numbers import Integral
from typing import Any

from transformers import Pipeline

from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.rewording.methods import METHODS, RewordBlock
from modeling_vipg.rewording.sentences import Paraphrase
from processors.threads import use_one_thread_after_fork

# Texts are read this many batches ahead, so that sentences of like length can share a batch.
BATCHES_PER_BLOCK = 16


class ParaphrasePipeline(Pipeline):
    """Rewords descriptions. See docs/reference/pipelines.md for the options and the results."""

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
        self.model.eval()
        self.method = METHODS[self.model.config.object_scope](self.model, self.processor)
        self.candidate_outcomes, self.result_writers = self.method.outcomes, self.method.authors

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        """One text gives a list of results, and a list or tuple a list of those. Other iterables stream."""
        options = {**self._forward_params, **self._sanitize_parameters(**options)[1]}
        size = (self._batch_size or self.method.batch_size) if batch_size is None else batch_size
        if not isinstance(size, Integral) or size < 1:
            raise ValueError(f"batch_size must be a whole number, 1 or more, not {size!r}.")
        single = isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable)
        reword = self.method.prepare(self.method.options_class(**options), int(size))
        stream = self._stream([inputs] if single else inputs, int(size), reword)
        if single:
            return next(stream)
        return list(stream) if isinstance(inputs, list | tuple) else stream

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # The library's own leaves the processor out, and marks the folder as needing remote code.
        self.processor.save_pretrained(save_directory)
        self.model.save_pretrained(save_directory, **kwargs)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        known = [option.name for option in fields(METHODS[self.model.config.object_scope].options_class)]
        if unknown := [name for name in options if name not in known]:
            raise ValueError(f"This model has no option {unknown[0]!r}. It takes batch_size, {', '.join(known)}.")
        return {}, options, {}

    def _stream(self, inputs: Iterable[Any], batch_size: int, reword: RewordBlock) -> Iterator[list[Paraphrase]]:
        items = enumerate(inputs)
        while block := self.preprocess(islice(items, batch_size * BATCHES_PER_BLOCK)):
            yield from self.postprocess(self.forward(block, reword=reword))

    def preprocess(self, items: Iterable[tuple[int, Any]]) -> list[tuple[int, Any]]:
        return list(items)

    def _forward(self, block: list[tuple[int, Any]], reword: RewordBlock) -> list[list[Paraphrase]]:
        return reword(block)

    def postprocess(self, block: list[list[Paraphrase]]) -> list[list[Paraphrase]]:
        return block
