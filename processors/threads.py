"""Where torch has to work on one thread."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

import torch


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads split a sum between them, so its last digits depend on how many there are."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@cache
def use_one_thread_after_fork() -> None:
    """Once a model has run, a forked child would wait for ever on OpenMP threads that weren't forked with it."""
    if hasattr(os, "register_at_fork"):  # Windows doesn't fork.
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))
