"""Puts rows through a pipeline a block at a time: shared between processes, and saved so that a run can go on."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from processors.datafiles.derived import derived_fields
from processors.datafiles.rows import Caption, Results, Reworded, Row
from processors.datafiles.watching import InputWatch
from processors.results.digests import digest
from run_scripts.running.processes import Processes
from run_scripts.running.resuming import Journal

BLOCK_ROWS = 512
# Rows wait in memory for their block's results, and may hold images.
BLOCK_BYTES = 64_000_000

Item = TypeVar("Item")


def blocks_of(items: Iterable[Item], size: int, weigh: Callable[[Item], int]) -> Iterator[list[Item]]:
    """The boundaries depend on the input alone, as a score's last digits depend on its block."""
    block, weight = [], 0
    for item in items:
        block.append(item)
        weight += weigh(item)
        if len(block) == size or weight >= BLOCK_BYTES:
            yield block
            block, weight = [], 0
    if block:
        yield block


@dataclass
class BlockRunner:
    """`work` makes a block's results, which JSON can hold, from its inputs."""

    work: Callable[[Any], Any]
    processes: Processes
    watch: InputWatch
    journal: Journal | None = None

    def run(
        self, blocks: Iterator[list[Item]], inputs_of: Callable[[list[Item]], Any], place_of: Callable[[Item], str]
    ) -> Iterator[tuple[list[Item], Any]]:
        for saved, block in zip(self.journal.saved() if self.journal else [], blocks, strict=False):
            if saved["inputs"] != digest(inputs_of(block)):
                place = place_of(block[0])
                raise ValueError(f"{place}: the input changed during the last run. Start again with --restart.")
            yield block, saved["results"]
        while some := list(islice(blocks, self.processes.count)):
            inputs = list(map(inputs_of, some))
            found = self.processes.share(self.work, inputs)
            self.watch.check()
            if self.journal:
                self.journal.add([{"inputs": digest(a), "results": b} for a, b in zip(inputs, found, strict=True)])
            yield from zip(some, found, strict=True)


def reworded_rows(runner: BlockRunner, rows: Iterable[Row], block_size: int) -> Iterator[Reworded]:
    for block, results in runner.run(blocks_of(rows, block_size, lambda row: row.size), _inputs, lambda row: row.place):
        yield from _paired(block, results)


def _inputs(block: list[Row]) -> list[Any]:
    return [_as_input(caption) for row in block for caption in row.captions]


def _as_input(caption: Caption) -> Any:
    """Payloads stay behind, since a table's may be of types that JSON can't save."""
    if not caption.spans:
        return caption.text
    return {
        "text": caption.text,
        "spans": [{end: int(span[end]) for end in ("start", "end")} for span in caption.spans],
    }


def _paired(block: list[Row], found: list[Results]) -> Iterator[Reworded]:
    remaining = iter(found)
    for row in block:
        yield row, [[_with_payloads(result, caption) for result in next(remaining)] for caption in row.captions]


def _with_payloads(result: dict[str, Any], caption: Caption) -> dict[str, Any]:
    if caption.spans is None:
        return result
    spans = []
    for old, new in zip(caption.spans, result.get("spans", []), strict=True):
        was, now = (
            caption.text[int(old["start"]) : int(old["end"])],
            result["generated_text"][new["start"] : new["end"]],
        )
        spans.append(old | derived_fields(old, was, now) | new)
    return result | {"spans": spans}
