"""Names for things that change whenever their contents do."""

import hashlib
import json
from pathlib import Path
from typing import Any

from processors.datafiles.formats.folders import files_under
from processors.datafiles.origins import Origin


def digest(value: Any) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def model_digest(name: str | Path) -> str:
    """A folder's contents, less a training run's logs and model card, or else the commit of a fetched Hub model."""
    from huggingface_hub import try_to_load_from_cache

    if (folder := Path(name)).is_dir() or isinstance(name, Path):
        files = [file.relative_to(folder) for file in files_under(folder) if file.suffix != ".md"]
        return digest({f.as_posix(): Origin(folder / f).digest() for f in files if f.parts[0] != "checkpoints"})
    config = try_to_load_from_cache(str(name), "config.json")
    return Path(config).parent.name if isinstance(config, str) else str(name)
