"""Turns `--model` and `--device` into a paraphrase pipeline."""

from pathlib import Path
from typing import Any


def load_pipeline(model: str, device: str | None) -> Any:
    from transformers import pipeline
    from transformers.utils import logging

    from modeling_vipg import ViPGForParaphrase, ViPGProcessor
    from modeling_vipg.checkpoint_format import SHIPPED_CHECKPOINTS
    from run_scripts.options.devices import choose_device

    logging.disable_progress_bar()
    name = SHIPPED_CHECKPOINTS.get(model, model)
    # Loaded here, since `pipeline` would wrap the cause of a failure in a traceback.
    try:
        loaded = {"model": ViPGForParaphrase.from_pretrained(name), "processor": ViPGProcessor.from_pretrained(name)}
    except OSError as error:
        if Path(name).exists() or type(error) is FileNotFoundError:  # The checkpoint has named the cause itself.
            raise
        raise OSError(
            f"The model {name} is not a folder or a shipped checkpoint ({', '.join(SHIPPED_CHECKPOINTS)}), "
            f"and {hub_failure(error)}"
        ) from error
    return pipeline("paraphrase", device=choose_device(device), **loaded)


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
