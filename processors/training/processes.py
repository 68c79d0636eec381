"""How the processes of one launch agree."""

import copy
import os
from collections.abc import Callable
from typing import Any, TypeVar

from accelerate import PartialState
from accelerate.utils import broadcast_object_list
from transformers import TrainingArguments

Result = TypeVar("Result")


def joined(args: TrainingArguments | None) -> TrainingArguments:
    """A copy. Unless told that they are on CPUs, launched processes would each train alone."""
    args = copy.copy(args) if args else TrainingArguments()
    if args.device.type == "cpu" and args.world_size == 1 and int(os.environ.get("WORLD_SIZE", 1)) > 1:
        args.use_cpu = True
        del args._setup_devices  # A cached property, which joins the processes when it is next read.
        _ = args.device
    return args


def on_first_process(work: Callable[[], Result]) -> Result:
    """Every process gets the result, or the refusal."""
    outcome: list[Any] = [None, None]
    if PartialState().is_main_process:
        try:
            outcome[0] = work()
        except (OSError, ValueError) as error:
            outcome[1] = error
    result, refusal = broadcast_object_list(outcome)
    if refusal:
        raise refusal
    return result
