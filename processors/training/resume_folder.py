"""What resuming needs: `Trainer`'s checkpoints, and a record of the settings and the data that led to them."""

import json
import re
import shutil
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from transformers import TrainingArguments
from transformers.trainer import TRAINER_STATE_NAME

from processors.datafiles.drafts import write_whole

RUN_FILE = "run.json"
# Keys of the record. Release 0.1 wrote neither of the last two.
DATA, BACKBONE, SAVED = "the data", "the image backbone", "saved"


def _is_readable(file: Path) -> bool:
    try:
        if file.suffix == ".safetensors":
            safe_open(file, "pt")
        elif file.name in (TRAINER_STATE_NAME, "config.json"):
            json.loads(file.read_bytes())
    except (OSError, ValueError, SafetensorError):
        return False
    return file.suffix not in (".pt", ".pth") or zipfile.is_zipfile(file)


def read_record(folder: Path) -> dict[str, Any]:
    """Empty if there is none."""
    file = folder / RUN_FILE
    if not file.exists():
        return {}
    try:
        record = json.loads(file.read_bytes())
    except ValueError:
        record = None
    if not isinstance(record, dict) or DATA not in record:
        raise FileExistsError(f"{file} is not the record of a training run. Choose another output folder.")
    return record


class ResumeFolder:
    def __init__(self, args: TrainingArguments) -> None:
        self.path = Path(args.output_dir)
        self._needed = [TRAINER_STATE_NAME]
        if not args.deepspeed and not args.fsdp:  # Which lay the rest out in their own ways.
            self._needed += ["model*.safetensors"]
            self._needed += [] if args.save_only_model else ["optimizer.pt", "scheduler.pt", "rng_state*.pth"]

    def checkpoints(self) -> list[Path]:
        """Whole or not, the oldest first."""
        found = [path for path in self.path.glob("checkpoint-*/") if re.fullmatch(r"checkpoint-\d+", path.name)]
        return sorted(found, key=lambda path: int(path.name.partition("-")[2]))

    def is_whole(self, checkpoint: Path) -> bool:
        """A kill, a power cut or a full disk can leave any of its files missing or cut short."""
        has_all = all(any(checkpoint.glob(pattern)) for pattern in self._needed)
        return has_all and all(map(_is_readable, checkpoint.iterdir()))

    def last_whole(self) -> Path | None:
        """This run's damaged ones go, since `Trainer` might keep them in place of whole ones."""
        whole = list(filter(self.is_whole, self.checkpoints()))
        for checkpoint in self.checkpoints():
            if checkpoint not in whole:
                warnings.warn(f"Passing over {checkpoint}, which is not whole.", stacklevel=2)
                if self.record():
                    shutil.rmtree(checkpoint)
        return whole[-1] if whole else None

    def record(self) -> dict[str, Any]:
        return read_record(self.path)

    def write_record(self, record: Mapping[str, Any]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        write_whole(self.path / RUN_FILE, json.dumps(record, indent=2))

    def refuse_unrecorded(self) -> None:
        if not self.record() and (found := self.checkpoints()):
            raise FileExistsError(
                f"{self.path} has {found[-1].name} of another run, which training won't replace. "
                "Choose another output folder."
            )

    def has_progress(self) -> bool:
        return any(map(self.is_whole, self.checkpoints()))

    def refuse_other(self, settings: Mapping[str, Any], folder: Path) -> None:
        """Refuse to go on from what other settings, or other data, led to. `folder` is the one that the user named."""
        before, now = self.record(), json.loads(json.dumps(settings))
        compared = (now.keys() - {BACKBONE} | before.keys()) - {SAVED}
        if differing := sorted(name for name in compared if now.get(name) != before.get(name)):
            raise ValueError(
                f"{folder} is from a run that differs in {', '.join(differing)}. "
                "Choose another output folder, or delete that run's files to start again."
            )
