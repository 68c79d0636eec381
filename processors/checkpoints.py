"""The checks that any model's checkpoint gets before it opens, and how its weights are stored."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers.utils import CONFIG_NAME, PROCESSOR_NAME

from processors.hub import hub_options

SCALES_FILE = "scales.safetensors"


def check_format_version(version: object, newest: int) -> None:
    if not isinstance(version, int) or version < 1:
        raise ValueError(f"This checkpoint is corrupt: its format_version is {version!r}.")
    if version > newest:
        raise ValueError(
            f"This checkpoint has format version {version}, which is newer than this release reads "
            f"({newest}). Upgrade the vipg package."
        )


def check_folder(name: str | os.PathLike[str], required_file: str, subfolder: str = "") -> None:
    """Name a missing folder as one. Left alone, the library calls it a malformed Hub id."""
    path = Path(name)
    if path.is_dir():
        if not (path / subfolder / required_file).is_file():
            raise FileNotFoundError(f"{path / subfolder} is not a whole checkpoint: {required_file} is missing.")
    elif path.exists():
        raise NotADirectoryError(f"{name} is a file. Give the checkpoint's folder.")
    elif isinstance(name, os.PathLike) or path.is_absolute() or name.startswith((".", "~")) or len(path.parts) > 2:
        raise FileNotFoundError(f"The checkpoint folder {name} does not exist.")


def processor_settings(processor_class: Any, name: str | os.PathLike[str], newest: int, options: dict[str, Any]) -> Any:
    """A processor's saved settings. Its format is checked first, since a newer one may keep the rest elsewhere."""
    check_folder(name, PROCESSOR_NAME, options.get("subfolder", ""))
    settings, _ = processor_class.get_processor_dict(name, **options)
    check_format_version(settings.get("format_version"), newest)
    return settings


def local_folder(name: str | os.PathLike[str], patterns: Iterable[str], options: dict[str, Any]) -> Path:
    """Where a checkpoint's files are. For a Hub id, those that match `patterns` are fetched."""
    subfolder = options.get("subfolder", "")
    wanted = [Path(subfolder, pattern).as_posix() for pattern in patterns]
    root = name if Path(name).is_dir() else snapshot_download(str(name), allow_patterns=wanted, **hub_options(options))
    return Path(root, subfolder)


def load_whole_model(load: Callable[..., Any], name: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
    """Call the library's `from_pretrained`, but make a damaged checkpoint an error, never a partly random model."""
    check_folder(name, CONFIG_NAME, kwargs.get("subfolder", ""))
    wants_report = kwargs.pop("output_loading_info", False)
    try:
        model, report = load(name, *args, output_loading_info=True, **kwargs)
    except SafetensorError as error:
        raise OSError(f"The checkpoint {name} is corrupt: its weights cannot be read ({error}).") from error
    except RuntimeError as error:
        if "mismatched" not in str(error):
            raise
        raise OSError(f"The checkpoint {name} is corrupt: its weights don't fit {CONFIG_NAME}.") from error
    if missing := sorted(report["missing_keys"]):
        raise OSError(f"The checkpoint {name} is corrupt: {len(missing)} weights are missing, as {missing[0]}.")
    if getattr(model.config, "stored_as_int8", False):
        _apply_scales(model, name, local_folder(name, [SCALES_FILE], kwargs) / SCALES_FILE)
    return (model, report) if wants_report else model


def save_as_float16(model: Any, folder: Path) -> None:
    """Stored as float16, which halves the size, but marked to load as float32, which a CPU runs far faster."""
    model.save_pretrained(folder, state_dict={name: weights.half() for name, weights in model.state_dict().items()})


def save_as_int8(model: Any, folder: Path) -> None:
    """A quarter of the size: each large matrix is stored as whole numbers, with a scale for each of its rows."""
    stored, scales = dict(model.state_dict()), {}
    for name, weights in stored.items():
        if weights.ndim == 2 and len(weights) >= weights.shape[1] // 4 and "positions" not in name:
            scales[name] = weights.abs().amax(dim=1, keepdim=True).clamp_min(1e-12).float().cpu() / 127
            stored[name] = (weights.cpu() / scales[name]).round().to(torch.int8)
    model.config.stored_as_int8 = True
    try:
        model.save_pretrained(folder, state_dict=stored)
    finally:
        del model.config.stored_as_int8
    save_file(scales, folder / SCALES_FILE)


@torch.no_grad()
def _apply_scales(model: Any, name: str | os.PathLike[str], file: Path) -> None:
    """The library has cast the whole numbers to floats. Once they are scaled, the model saves as any other."""
    try:
        for weights, scales in load_file(file).items():
            parameter = model.get_parameter(weights)
            parameter.mul_(scales.to(parameter.device))
    except (OSError, SafetensorError, AttributeError, RuntimeError) as error:
        raise OSError(f"The checkpoint {name} is corrupt: {SCALES_FILE} cannot be read ({error}).") from error
    del model.config.stored_as_int8
