"""All that a run's results depend on, by name, so that a stopped run is continued only by its like."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Any

from processors.datafiles import DataFile
from processors.datafiles.origins import Origin
from processors.results.digests import digest, model_digest

# Not --device and --batch-size, so that a run that was short of memory can go on with less.
_FLAGS = """
diversity keep verifier seed layout output_format provenance threshold clustering images no_photos image_column
block_size column format delimiter no_header encoding splits
judge writer writer_prompt max_tokens tokenizer source_column
"""
_MODELS = ("verifier", "judge", "writer", "tokenizer")


def run_settings(source: DataFile, model: str, options: argparse.Namespace) -> dict[str, Any]:
    """`model` is the folder or the Hub id that the pipeline was loaded from."""
    given = vars(options)
    # One from the Hub goes by its name, as it may not have been fetched yet.
    folders = {part: name for part in _MODELS if (name := given.get(part)) and Path(name).is_dir()}
    texts = given.get("texts", given.get("captions"))
    flags = {name: str(value) if isinstance(value := given.get(name), Path) else value for name in _FLAGS.split()}
    return {
        "the input": digest([texts, *(origin.digest() for origin in source.origins())]),
        "the model": model_digest(model),
        **{f"the {part}'s weights": model_digest(name) for part, name in folders.items()},
        "the lexicon": given.get("lexicon") and Origin(options.lexicon).digest(),
        "the vipg release": version("vipg"),
        "-n": given.get("n"),
        "--report": bool(given.get("report")),
    } | {f"--{name.replace('_', '-')}": value for name, value in flags.items()}
