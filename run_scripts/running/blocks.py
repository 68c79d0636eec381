"""Puts rows through a pipeline a block at a time: shared between processes, and saved so that a run can go on."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from processors.datafiles.derived import derived_fields
from processors.datafiles.rows import Caption, Results, Reworded, Row
from processors.datafiles.watching import InputWatch
from processors.results.digests import digest
from run_scripts.running.processes import Processes
from run_scripts.running.resuming import Journal

BLOCK_ROWS = 512
# Rows wait in memory for their block's results, and may hold images.
BLOCK_BYTES = 64_000_000


def row_blocks(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    """The boundaries depend on the input alone, as a score's last digits depend on its block."""
    block, weight = [], 0
    for row in rows:
        block.append(row)
        weight += row.size
        if len(block) == size or weight >= BLOCK_BYTES:
            yield block
            block, weight = [], 0
    if block:
        yield block


def reworded_rows(
    blocks: Iterator[list[Row]],
    reword: Callable[[list[Any]], list[Results]],
    processes: Processes,
    journal: Journal | None,
    watch: InputWatch,
) -> Iterator[Reworded]:
    for saved, block in zip(journal.saved() if journal else [], blocks, strict=False):
        if saved["inputs"] != digest(_inputs(block)):
            raise ValueError(f"{block[0].place}: the input changed during the last run. Start again with --restart.")
        yield from _paired(block, saved["results"])
    while some := list(islice(blocks, processes.count)):
        inputs = list(map(_inputs, some))
        found = processes.share(reword, inputs)
        watch.check()
        if journal:
            journal.add([{"inputs": digest(one), "results": each} for one, each in zip(inputs, found, strict=True)])
        for block, results in zip(some, found, strict=True):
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
