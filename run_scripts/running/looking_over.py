"""Reads an input through before any model is loaded, to find what would stop the run."""

import argparse
from collections.abc import Callable
from itertools import islice

from processors.datafiles import DataFile, Row
from processors.datafiles.origins import Pipe
from processors.datafiles.rows import SingleFile
from processors.datafiles.splits import OUTSIDE_SPLITS, check_splits


def look_over(source: DataFile, options: argparse.Namespace, check: Callable[[Row], None] | None = None) -> int | None:
    """Gives the number of rows, if that can be known. Of a stream, only the first block is read."""
    is_stream = isinstance(source, SingleFile) and isinstance(source.origin, Pipe) and not options.output
    total, first_fault, has_work, splits = 0, "", False, set[str]()
    unseen = set(columns) if (columns := source.options.columns)[1:] else set()
    for row in islice(source.rows(), options.block_size if is_stream else None):
        check_strictly(row, options)
        if check:
            check(row)
        total, first_fault = total + 1, first_fault or row.fault
        if row.key is not None:
            has_work = has_work or OUTSIDE_SPLITS not in row.skipped
            splits.add(row.split)
            unseen = {name for name in unseen if row.inner.get(name) == []}
    if first_fault and not splits:
        raise ValueError(f"No row has a text. {first_fault}")
    if splits and unseen:
        raise ValueError(f"No row of {source.name} has {min(unseen)}, which --column names.")
    # A stream's other splits may still be to come.
    if splits and not (is_stream and total == options.block_size and any(splits)):
        check_splits(source.name, splits, options.splits, has_work)
    return None if is_stream else total


def check_strictly(row: Row, options: argparse.Namespace) -> None:
    if row.fault and options.strict:
        raise ValueError(row.fault)
