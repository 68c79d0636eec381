"""Where the shipped checkpoint is, and the newest format that this release reads."""

from pathlib import Path

FORMAT_VERSION = 1

DEFAULT_CHECKPOINT = str(Path(__file__).parent / "checkpoints" / "default")
SHIPPED_CHECKPOINTS = {"default": DEFAULT_CHECKPOINT}
