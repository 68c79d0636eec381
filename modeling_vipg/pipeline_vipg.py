"""The "paraphrase" task: takes texts in blocks, and gives each block to the checkpoint's method of rewording."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import islice
from typing import Any

from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.rewording.methods import METHODS, RewordBlock
from modeling_vipg.rewording.sentences import Paraphrase
from processors.pipelines import BlockPipeline

# Texts are read this many batches ahead, so that sentences of like length can share a batch.
BATCHES_PER_BLOCK = 16


class ParaphrasePipeline(BlockPipeline):
    """Rewords descriptions. See docs/reference/pipelines.md for the options and the results."""

    processor: ViPGProcessor
    remade = ("method", "candidate_outcomes", "result_writers")

    def set_up(self) -> None:
        if not isinstance(self.processor, ViPGProcessor):
            raise TypeError("The paraphrase pipeline needs a ViPGProcessor, as processor=.")
        self.processor.check_fits(self.model.config)
        # It differs in each process, and so would `Dataset.map`'s fingerprint. Only a legacy config reads it.
        self.model.generation_config._original_object_hash = 0
        hub = {**self.processor.hub, **self.hub}
        self.method = METHODS[self.model.config.object_scope](self.model, self.processor, hub)
        self.candidate_outcomes, self.result_writers = self.method.outcomes, self.method.authors

    def __call__(
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Any:
        """One text gives a list of results, and a list or tuple a list of those. Other iterables stream."""
        options = {**self._forward_params, **self._sanitize_parameters(**options)[1]}
        size = self.batch_size(batch_size, self.method.batch_size)
        with self.turns:
            reword = self.method.prepare(self.method.options_class(**options), size)
        return self.respond(inputs, num_workers, lambda items: self._stream(items, size, reword))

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
