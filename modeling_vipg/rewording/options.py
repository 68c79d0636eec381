"""The options of a call, checked before any work is done. docs/reference/pipelines.md says what each one means."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from processors.limits import MAX_RESULTS
from processors.pipelines import whole_number

DEFAULT_DIVERSITY = 0.5

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class DecodingOptions:
    num_return_sequences: int = 1
    num_beams: int | None = None
    do_sample: bool = False
    temperature: float | None = None
    top_k: int | None = None
    top_p: float | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        for name, most in (("num_return_sequences", MAX_RESULTS), ("num_beams", MAX_RESULTS), ("top_k", None)):
            self._check_count(name, most)
        if isinstance(self.seed, Integral):
            object.__setattr__(self, "seed", int(self.seed))
        if self.do_sample and (self.num_beams or 1) > 1:
            raise ValueError("Choose either do_sample=True or num_beams above 1.")
        if not self.do_sample and (self.temperature, self.top_k, self.top_p) != (None, None, None):
            raise ValueError("temperature, top_k and top_p need do_sample=True.")

    def _check_count(self, name: str, most: int | None = None) -> None:
        if (value := getattr(self, name)) is None:
            return
        if whole_number(name, value) > (most or value):
            raise ValueError(f"{name} is {value:,}, and the limit is {most}.")
        object.__setattr__(self, name, int(value))


@dataclass(frozen=True)
class CheckedOptions(DecodingOptions):
    """What a model whose results are checked can honour too."""

    diversity: float = DEFAULT_DIVERSITY
    keep: str | Sequence[str] | None = None
    verifier: PathLike | None = None
    lexicon: PathLike | None = None
    judge: PathLike | None = None
    max_tokens: int | None = None
    tokenizer: Any = None
    writer: PathLike | Callable[[list[str]], Any] | None = None
    writer_prompt: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("max_tokens")
        if self.tokenizer is not None and self.max_tokens is None:
            raise ValueError("tokenizer only counts tokens for max_tokens, which is not given.")
        if not isinstance(self.diversity, Real) or not 0 <= float(self.diversity) <= 1:
            raise ValueError(f"diversity must be from 0 to 1, not {self.diversity!r}.")
        object.__setattr__(self, "diversity", float(self.diversity))
        if not isinstance(self.writer, str | os.PathLike | None) and not callable(self.writer):
            raise ValueError(f"writer is a chat model's Hub id or folder, or a function, not {self.writer!r}.")
        if self.writer_prompt is not None and (self.writer is None or callable(self.writer)):
            raise ValueError("writer_prompt is for a chat model, so writer must be its Hub id or folder.")
        if not isinstance(self.keep, Collection | None) or not all(isinstance(term, str) for term in self.terms):
            raise ValueError(f"keep is a list of terms, not {self.keep!r}.")

    @property
    def terms(self) -> list[str]:
        return [self.keep] if isinstance(self.keep, str) else list(() if self.keep is None else self.keep)

    @property
    def wanted(self) -> int:
        return max(self.num_return_sequences, self.num_beams or 1)
