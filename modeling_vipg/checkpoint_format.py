"""Where the shipped checkpoints are, and the newest format that this release reads."""

from pathlib import Path

# Version 2 added `object_scope="text"`, learnt positions and int8 weights. Version 1 opens unchanged.
FORMAT_VERSION = 2

PAPER_CHECKPOINT = str(Path(__file__).parent / "checkpoints" / "paper")
FAITHFUL_CHECKPOINT = str(Path(__file__).parent / "checkpoints" / "faithful")
JUDGE_CHECKPOINT = str(Path(__file__).parent / "checkpoints" / "judge")
DEFAULT_CHECKPOINT = str(Path(__file__).parent / "checkpoints" / "default")
SHIPPED_CHECKPOINTS = {"default": DEFAULT_CHECKPOINT, "faithful": FAITHFUL_CHECKPOINT, "paper": PAPER_CHECKPOINT}
