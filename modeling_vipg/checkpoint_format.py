"""Where the shipped checkpoints are, and the newest format that this release reads."""

from pathlib import Path

FORMAT_VERSION = 1

PAPER_CHECKPOINT = str(Path(__file__).parent / "checkpoints" / "paper")
DEFAULT_CHECKPOINT = str(Path(__file__).parent / "checkpoints" / "faithful")
SHIPPED_CHECKPOINTS = {"default": DEFAULT_CHECKPOINT, "paper": PAPER_CHECKPOINT}
