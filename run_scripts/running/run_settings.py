"""All that a paraphrasing run's results depend on, by name, so that a stopped run is continued only by its like."""

import argparse
import hashlib
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from processors.datafiles import DataFile
from processors.datafiles.formats.folders import files_under
from processors.datafiles.origins import Origin

# Not --device and --batch-size, so that a run that was short of memory can go on with less.
_FLAGS = ("diversity", "keep", "verifier", "seed", "layout", "output_format", "block_size")
_READING_FLAGS = ("column", "format", "delimiter", "no_header", "encoding", "splits")


def run_settings(source: DataFile, model: str, options: argparse.Namespace) -> dict[str, Any]:
    """`model` is the folder or the Hub id that the pipeline was loaded from."""
    verifier = options.verifier or ""  # One from the Hub goes by its name, as it may not have been fetched yet.
    return {
        "the input": _digest(source.origins(), options.texts),
        "the model": _model_version(model),
        "the verifier's weights": _model_version(verifier) if verifier and Path(verifier).is_dir() else None,
        "the lexicon": options.lexicon and Origin(options.lexicon).digest(),
        "the vipg release": version("vipg"),
        "-n": options.n,
    } | {f"--{name.replace('_', '-')}": getattr(options, name) for name in _FLAGS + _READING_FLAGS}


def _digest(origins: Iterable[Origin], texts: list[str] | None = None) -> str:
    digest = hashlib.sha256(ascii(texts).encode())
    for origin in origins:
        digest.update(origin.digest().encode())
    return digest.hexdigest()


def _model_version(name: str) -> str:
    """A folder's contents, less a training run's logs and model card, or else a Hub model's commit."""
    from huggingface_hub import try_to_load_from_cache

    if (folder := Path(name)).is_dir():
        files = [file for file in files_under(folder) if file.relative_to(folder).parts[0] != "checkpoints"]
        return _digest(Origin(file) for file in files if file.suffix != ".md")
    config = try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name if isinstance(config, str) else name
