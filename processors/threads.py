"""What lets a pipeline be shared between threads, and be copied into a forked process."""

import os
from functools import cache, partial
from threading import RLock
from typing import Any

import torch


class Turns:
    """Lets one thread in at a time. A copy, pickled or forked, starts with nobody in."""

    def __init__(self) -> None:
        self._locks: dict[int, Any] = {}

    def __enter__(self) -> None:
        self._locks.setdefault(os.getpid(), RLock()).acquire()

    def __exit__(self, *_: object) -> None:
        self._locks[os.getpid()].release()

    def __reduce__(self) -> tuple[Any, ...]:
        return Turns, ()


@cache
def use_one_thread_after_fork() -> None:
    """Once a model has run, a forked child would wait for ever on OpenMP threads that weren't forked with it."""
    if hasattr(os, "register_at_fork"):  # Windows doesn't fork.
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))
