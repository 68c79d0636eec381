"""Where the shipped checkpoint is, and the newest format that this release reads."""

from pathlib import Path

# Version 2 adds grounding, the lone pairs' scorer, a text encoder and calibration. Version 1 opens as it is.
FORMAT_VERSION = 2

DEFAULT_CHECKPOINT = str(Path(__file__).parent / "checkpoints" / "default")
SHIPPED_CHECKPOINTS = {"default": DEFAULT_CHECKPOINT}
