"""All that a paraphrasing run's results depend on, by name, so that a stopped run is continued only by its like."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Any

from processors.datafiles import DataFile
from processors.datafiles.origins import Origin
from processors.results.digests import digest, model_digest

# Not --device and --batch-size, so that a run that was short of memory can go on with less.
_FLAGS = (
    "diversity",
    "keep",
    "verifier",
    "judge",
    "max_tokens",
    "tokenizer",
    "seed",
    "layout",
    "output_format",
    "block_size",
)
_READING_FLAGS = ("column", "format", "delimiter", "no_header", "encoding", "splits")


def run_settings(source: DataFile, model: str, options: argparse.Namespace) -> dict[str, Any]:
    """`model` is the folder or the Hub id that the pipeline was loaded from."""
    verifier = options.verifier or ""  # One from the Hub goes by its name, as it may not have been fetched yet.
    return {
        "the input": digest([options.texts, *(origin.digest() for origin in source.origins())]),
        "the model": model_digest(model),
        "the verifier's weights": model_digest(verifier) if verifier and Path(verifier).is_dir() else None,
        "the judge's weights": model_digest(options.judge) if options.judge and Path(options.judge).is_dir() else None,
        "the lexicon": options.lexicon and Origin(options.lexicon).digest(),
        "the vipg release": version("vipg"),
        "-n": options.n,
    } | {f"--{name.replace('_', '-')}": getattr(options, name) for name in _FLAGS + _READING_FLAGS}
