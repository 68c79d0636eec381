"""The `Trainer` under all of ours. It goes on where its own run stopped, and never where another's did."""

import hashlib
import math
import statistics
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import Trainer, TrainerCallback, TrainerState, TrainingArguments
from transformers.trainer import TRAINER_STATE_NAME
from transformers.trainer_utils import TrainOutput

from processors.full_disk import naming_a_full_disk
from processors.results.digests import model_digest
from processors.training.model_folder import holding
from processors.training.processes import joined, on_first_process
from processors.training.resume_folder import BACKBONE, DATA, ResumeFolder

# What the weights depend on. The run's length isn't among them, so that a script may train on for longer.
_RECORDED_ARGUMENTS = (
    *("learning_rate", "lr_scheduler_type", "warmup_steps", "weight_decay", "max_grad_norm", "label_smoothing_factor"),
    *("optim", "adam_beta1", "adam_beta2", "adam_epsilon", "seed", "data_seed"),
)


def table_digest(*tables: Dataset) -> str:
    """Of encoded rows. A photo counts by its feature file's name, which follows its pixels, and not by its folder."""
    digest = hashlib.sha256()
    for block in (block for table in tables for block in table.with_format(None).iter(1000)):
        photos = [file and Path(file).name for file in block.pop("feature_file", ())]
        digest.update(f"{sorted(block.items())}{photos}".encode())
    return digest.hexdigest()


@contextmanager
def held_by_first_process(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        on_first_process(lambda: stack.enter_context(holding(folder)))
        yield


class _FindBest(TrainerCallback):
    """The best checkpoint so far may have moved with its folder. If it is lost, the next best takes its place."""

    def on_train_begin(self, args: TrainingArguments, state: TrainerState, *_: Any, **__: Any) -> None:
        if state.best_global_step:
            places = (Path(args.output_dir, f"checkpoint-{state.best_global_step}"), state.best_model_checkpoint)
            whole = (str(place) for place in places if place and ResumeFolder(args).is_whole(Path(place)))
            state.best_model_checkpoint = next(whole, None)
            if state.best_model_checkpoint is None:
                state.best_global_step = state.best_metric = None


class ResumingTrainer(Trainer):
    state: TrainerState

    def __init__(self, model: Any, args: TrainingArguments | None = None, **kwargs: Any) -> None:
        """`self.args` is a copy of `args`."""
        super().__init__(model, joined(args), **kwargs)
        self.add_callback(_FindBest)
        self.is_in_a_run = False  # A `TrainingRun` holds the folder, and keeps the record, itself.

    def describe_run(self, data_digest: str) -> dict[str, Any]:
        """What a resumed run must share with the stopped one, besides its settings."""
        rows = self.train_dataset
        has_photos = isinstance(rows, Dataset) and "feature_file" in rows.column_names and any(rows["feature_file"])
        return {
            "the total batch size": self.get_total_train_batch_size(self.args),
            BACKBONE: model_digest(self.processing_class.image_backbone) if has_photos else None,
            DATA: data_digest,
        }

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> Any:
        """With `resume_from_checkpoint=True`, go on from the last whole checkpoint, or start if there is none.

        A folder with another run's checkpoints is refused. A finished run is loaded, and takes no further step.
        """
        folder, start = ResumeFolder(self.args), resume_from_checkpoint
        with naming_a_full_disk(folder.path) if self.is_in_a_run else held_by_first_process(folder.path):
            record = {} if self.is_in_a_run else on_first_process(lambda: self._checked_record(folder, bool(start)))
            last = on_first_process(folder.last_whole) if start is True else start
            if last and (finished := self._load_if_finished(Path(last))):
                return finished
            if record:
                on_first_process(lambda: folder.write_record(record))
            return super().train(str(last) if last else None, **kwargs)

    def _checked_record(self, folder: ResumeFolder, resumes: bool) -> dict[str, Any]:
        rows = self.train_dataset
        record = {name: getattr(self.args, name) for name in _RECORDED_ARGUMENTS}
        record |= self.describe_run(table_digest(rows) if isinstance(rows, Dataset) else "streamed")
        if not resumes:
            folder.refuse_unrecorded()
        if folder.record() and folder.has_progress():
            folder.refuse_other(record, folder.path)
        return record

    def _load_if_finished(self, checkpoint: Path) -> TrainOutput | None:
        """Left alone, the library takes one more step, or none and reports a loss of 0."""
        state = TrainerState.load_from_json(str(checkpoint / TRAINER_STATE_NAME))
        epochs, *_, steps = self.set_initial_training_values(self.args, self.get_train_dataloader())
        if state.global_step < steps:
            return None
        self.state = state
        state.init_training_references(self, steps, epochs, None)
        _FindBest().on_train_begin(self.args, state)
        best = state.best_model_checkpoint if self.args.load_best_model_at_end else None
        self._load_from_checkpoint(best or str(checkpoint))
        if self.args.should_log:
            message = f"{checkpoint} is the end of a finished run. Its weights are loaded, and nothing is trained."
            warnings.warn(message, stacklevel=3)
        losses = [log["loss"] for log in state.log_history if "loss" in log]
        loss = statistics.fmean(losses) if losses else math.nan
        return TrainOutput(state.global_step, loss, {"train_loss": loss})
