"""The "paraphrase-check" task: does a rewrite say what its source says?"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, TypedDict

from modeling_vipg.checkpoint_format import DEFAULT_CHECKPOINT
from modeling_vipg.judging.checking import PairChecker
from modeling_vipg.judging.judge import BATCH_SIZE, Judge
from modeling_vipg.processing_vipg import LEXICON_FILE, TAGGER_FOLDER
from processors.conservation.alignment import Swaps
from processors.conservation.faults import Fault
from processors.lexicon.table import Lexicon
from processors.limits import DEFAULT_THRESHOLD, MAX_CHECKED_CHARACTERS
from processors.pipelines import BlockPipeline
from processors.tagger import load_tagger

# Pairs are read this many batches ahead, so that those of like length can share a batch.
BATCHES_PER_BLOCK = 32


class Verdict(TypedDict):
    same: bool
    score: float
    faults: list[dict[str, Any]]


class ParaphraseCheckPipeline(BlockPipeline):
    """Checks anyone's rewrites. See docs/reference/checking.md for the options and the results."""

    _load_processor = False
    _load_tokenizer = True
    remade = ("checker",)

    def set_up(self) -> None:
        if self.tokenizer is None:
            raise TypeError("The check pipeline needs the judge's tokenizer, as tokenizer=.")
        judge, parts = Judge(self.model, self.tokenizer), Path(DEFAULT_CHECKPOINT)
        self.checker = PairChecker(judge, load_tagger(parts / TAGGER_FOLDER), Swaps(Lexicon.read(parts / LEXICON_FILE)))

    def __call__(
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Any:
        """One pair gives its verdict, and a list or tuple a list of those. Other iterables stream."""
        options = {"threshold": DEFAULT_THRESHOLD, **self._forward_params, **self._sanitize_parameters(**options)[1]}
        size = self.batch_size(batch_size, BATCH_SIZE)

        def stream(items: Iterable[Any]) -> Iterator[Verdict]:
            numbered = enumerate(items)
            while block := self.preprocess(islice(numbered, size * BATCHES_PER_BLOCK)):
                yield from self.postprocess(self.forward(block, batch_size=size, **options))

        return self.respond(inputs, num_workers, stream)

    def _sanitize_parameters(self, threshold: Any = None, **others: Any) -> tuple[dict[str, Any], ...]:
        if others:
            raise ValueError(f"There is no option {min(others)!r}. The options are batch_size and threshold.")
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise ValueError(f"threshold must be a number from 0 to 1, not {threshold!r}.")
        return {}, {} if threshold is None else {"threshold": float(threshold)}, {}

    def preprocess(self, items: Iterable[tuple[int, Any]]) -> list[tuple[str, str]]:
        return [(_text(item, "text", index), _text(item, "text_pair", index)) for index, item in items]

    def _forward(self, pairs: list[tuple[str, str]], batch_size: int, threshold: float) -> list[Any]:
        return self.checker.check(pairs, threshold, batch_size)

    def postprocess(self, checked: list[tuple[float, list[Fault]]]) -> list[Verdict]:
        return [
            {"same": not faults, "score": score, "faults": list(map(_as_json, faults))} for score, faults in checked
        ]


def _text(item: Any, key: str, index: int) -> str:
    if not isinstance(item, Mapping):
        raise TypeError(f'Input {index} is {type(item).__name__}. Give {{"text": source, "text_pair": rewrite}}.')
    if key not in item:
        raise ValueError(f"Input {index} has no {key!r} key, only {list(item)}.")
    if not isinstance(text := item[key], str):
        raise TypeError(f"Input {index}: {key} is {type(text).__name__}, not a string.")
    if len(text) > MAX_CHECKED_CHARACTERS:
        raise ValueError(
            f"Input {index}: {key} has {len(text):,} characters, and the limit is {MAX_CHECKED_CHARACTERS:,}."
        )
    return text.encode(errors="replace").decode()  # A tokenizer refuses a lone surrogate.


def _as_json(fault: Fault) -> dict[str, Any]:
    spans = {"source_spans": fault.source_spans, "output_spans": fault.output_spans}
    return {"kind": fault.kind, "message": fault.message} | {side: list(map(list, its)) for side, its in spans.items()}
