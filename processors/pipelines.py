"""What our pipelines share: how inputs arrive, and how a pipeline is placed, shared, copied and saved."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset
from transformers import Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from processors.hub import Pushable, hub_options
from processors.threads import Turns, use_one_thread_after_fork


def register_task(task: str, pipeline: type[Pipeline], model: type, checkpoint: str, kind: str) -> None:
    PIPELINE_REGISTRY.register_pipeline(task, pipeline, model, {"model": (checkpoint, None)}, type=kind)
    # The library warns that a default model may change on the Hub. Ours is part of the package.
    logging.getLogger("transformers.pipelines").addFilter(lambda log: f"to {checkpoint}" not in log.getMessage())


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """NumPy's are as good as Python's."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def _as_it_is(item: Any) -> Any:
    return item


class BlockPipeline(Pushable, Pipeline):
    """Works on many inputs at a time. Threads take `turns`, a block each, since spaCy and tokenizers have state."""

    _load_processor = True
    _load_tokenizer = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False
    # What changes as the pipeline is used. It is left out of a copy, so that `Dataset.map` knows the pipeline again.
    remade: tuple[str, ...] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # `pipeline` has used these, and passes some on all the same.
        self.hub = hub_options({name: kwargs.pop(name, None) for name in ("local_files_only", "cache_dir", "token")})
        device: Any = kwargs.get("device")
        super().__init__(*args, **kwargs)
        is_numbered = isinstance(device, int) and device >= 0 and torch.accelerator.is_available()
        if is_numbered or isinstance(device, str | torch.device):  # Under a launcher, the library ignores it.
            self.device = torch.device(device)
            self.model.to(self.device)
        use_one_thread_after_fork()
        self.model.eval()
        self.turns = Turns()
        self.set_up()

    def set_up(self) -> None:
        """Checks the parts, and makes what is named in `remade`."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if name not in self.remade} | {"by": version("vipg")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        use_one_thread_after_fork()
        self.set_up()

    def respond(self, inputs: Any, num_workers: int | None, stream: Callable[[Iterable[Any]], Iterator[Any]]) -> Any:
        """One input gives its result, and a list or tuple a list of those. Data sets and other iterables stream."""
        workers = whole_number("num_workers", (self._num_workers or 0) if num_workers is None else num_workers, 0)
        if isinstance(inputs, Dataset):
            # Each worker would read the whole of a data set that is only iterable.
            inputs = DataLoader(inputs, None, num_workers=workers * hasattr(inputs, "__len__"), collate_fn=_as_it_is)
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
            return next(stream([inputs]))
        return list(stream(inputs)) if isinstance(inputs, list | tuple) else stream(inputs)

    def batch_size(self, asked: int | None, usual: int) -> int:
        return whole_number("batch_size", (self._batch_size or usual) if asked is None else asked)

    def forward(self, block: Any, **options: Any) -> Any:
        """The model may be one that is being trained between calls."""
        with self.turns, self.device_placement(), torch.no_grad():
            was_training = self.model.training
            try:
                self.model.eval()
                return self._forward(block, **options)
            finally:
                self.model.train(was_training)

    def save_files(self, folder: Path, **kwargs: Any) -> None:
        """The library's own leaves the processor out, and marks the folder as needing remote code."""
        (self.processor or self.tokenizer).save_pretrained(folder)
        self.model.save_pretrained(folder, **kwargs)
