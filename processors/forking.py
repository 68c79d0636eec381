"""Keeps torch from hanging in a forked worker, such as one of `Dataset.map(num_proc=2)`."""

import os
from functools import cache, partial

import torch


@cache
def use_one_thread_after_fork() -> None:
    """Once a model has run, a forked child would wait for ever on OpenMP threads that weren't forked with it."""
    if hasattr(os, "register_at_fork"):  # Windows doesn't fork.
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))
