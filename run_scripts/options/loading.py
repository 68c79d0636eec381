"""Turns `--model` and `--device` into a pipeline."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def load_pipeline(model: str, device: str | None) -> Any:
    from modeling_vipg import ViPGForParaphrase, ViPGProcessor
    from modeling_vipg.checkpoint_format import SHIPPED_CHECKPOINTS

    name = SHIPPED_CHECKPOINTS.get(model, model)
    with naming_the_cause(name, f"a shipped checkpoint ({', '.join(SHIPPED_CHECKPOINTS)})"):
        loaded = {"model": ViPGForParaphrase.from_pretrained(name), "processor": ViPGProcessor.from_pretrained(name)}
    return on_device("paraphrase", device, **loaded)


def load_checker(judge: str | None, device: str | None) -> Any:
    import torch

    from modeling_vipg.checkpoint_format import JUDGE_CHECKPOINT
    from modeling_vipg.judging.judge import Judge

    name = JUDGE_CHECKPOINT if judge in (None, "default") else str(judge)
    with naming_the_cause(name, "the shipped default"):
        loaded = Judge.load(name, torch.device("cpu"), {})
    return on_device("paraphrase-check", device, model=loaded.model, tokenizer=loaded.tokenizer)


def on_device(task: str, device: str | None, **parts: Any) -> Any:
    """The parts are loaded beforehand, since `pipeline` would wrap the cause of a failure in a traceback."""
    from transformers import pipeline

    from run_scripts.options.devices import choose_device

    return pipeline(task, device=choose_device(device), **parts)


@contextmanager
def naming_the_cause(name: str, shipped: str) -> Iterator[None]:
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        yield
    except OSError as error:
        if Path(name).exists() or type(error) is FileNotFoundError:  # The checkpoint has named the cause itself.
            raise
        raise OSError(f"The model {name} is not a folder or {shipped}, and {hub_failure(error)}") from error


def hub_failure(error: BaseException) -> str:
    """Why the Hub gave no model, as the end of a sentence. Only the Hub's own word makes a model a missing one."""
    from huggingface_hub import errors, is_offline_mode

    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    if any(isinstance(cause, errors.GatedRepoError) for cause in causes):
        return "on the Hub it is gated. Ask for access there, and log in with `hf auth login`."
    if any(isinstance(cause, errors.RepositoryNotFoundError) for cause in causes):
        return "the Hub has no model of that name, or only a private one (log in with `hf auth login`)."
    if is_offline_mode():
        return "it is not in the Hub's cache, which is all that HF_HUB_OFFLINE allows."
    return f"fetching it from the Hub failed: {' '.join(str(causes[-1]).split()) or type(causes[-1]).__name__}"
