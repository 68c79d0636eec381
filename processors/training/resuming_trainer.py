"""The `Trainer` under all of ours. It goes on where its own run stopped, and never where another's did."""

import hashlib
import math
import re
import statistics
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object
from datasets import Dataset
from huggingface_hub import ModelCard
from transformers import Trainer, TrainerCallback, TrainerState, TrainingArguments
from transformers.trainer import TRAINER_STATE_NAME
from transformers.trainer_utils import TrainOutput, number_of_arguments

from processors.full_disk import naming_a_full_disk
from processors.results.digests import model_digest
from processors.training.lineage import base_of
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


def config_of(model: Any, model_init: Callable[..., Any] | None) -> Any:
    if model is not None:
        return model.config
    if model_init is None:
        raise ValueError("Give the trainer a model, or model_init.")
    return model_init(*[None] * number_of_arguments(model_init)).config


def choose_best_by(metric: str, args: TrainingArguments, eval_dataset: Any, only_if_asked: bool = False) -> None:
    """In place of the library's choice, which is the loss. Of several evaluation sets, the first decides."""
    if eval_dataset is not None and args.metric_for_best_model in ("loss", *[None] * (not only_if_asked)):
        first = f"{next(iter(eval_dataset))}_" if isinstance(eval_dataset, dict) else ""
        args.metric_for_best_model, args.greater_is_better = first + metric, metric != "loss"


@contextmanager
def held_by_first_process(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        on_first_process(lambda: stack.enter_context(holding(folder)))
        yield


def _check_everyone_has(folder: ResumeFolder, checkpoint: Path) -> None:
    """Otherwise one process would fail alone, and the others wait for it."""
    if lacking := [str(rank) for rank, has in enumerate(gather_object([folder.is_whole(checkpoint)])) if not has]:
        raise FileNotFoundError(
            f"Cannot resume: process {', '.join(lacking)} has no whole {checkpoint}. If the machines share no disk, "
            f"copy {checkpoint.parent} from the first to the same place on each of the others, and run it again."
        )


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
    label_smoother: Any
    # Whether the model's own loss takes `label_smoothing`. The library's would replace that loss with a plain one.
    smooths_itself = False

    def __init__(self, model: Any, args: TrainingArguments | None = None, **kwargs: Any) -> None:
        """`self.args` is a copy of `args`."""
        super().__init__(model, joined(args), **kwargs)
        self.add_callback(_FindBest)
        self.is_in_a_run = False  # A `TrainingRun` holds the folder, and keeps the record, itself.
        if self.smooths_itself:
            self.label_smoother = None

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if self.smooths_itself and self.args.label_smoothing_factor:
            inputs = inputs | {"label_smoothing": self.args.label_smoothing_factor}
        return super().compute_loss(model, inputs, *args, **kwargs)

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        """The library's, with the base and its terms. Alone, it mistakes a folder's model for a new one."""
        super().create_model_card(*args, **kwargs)
        if not self.is_world_process_zero():
            return
        card = ModelCard.load(file := Path(self.args.output_dir, "README.md"))
        if self.model.name_or_path:
            base = base_of(self.model.name_or_path)
            for key, value in base.metadata.items():
                card.data[key] = card.data.get(key) or value
            card.text = card.text.replace("was trained from scratch", f"is fine-tuned from {base.name}")
            card.text += f"\n## Terms\n\n{base.terms} The terms of its training data apply too.\n"
        else:
            card.text = re.sub(r"is a fine-tuned version of \[\]\S+", "was trained from scratch", card.text)
            card.data.base_model = card.data.base_model or None
        card.save(file)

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
            if last and self.args.world_size > 1:
                _check_everyone_has(folder, Path(last))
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
        steps, epochs = self.args.max_steps, math.ceil(self.args.num_train_epochs)
        if steps <= 0:
            per_epoch = math.ceil(len(self.get_train_dataloader()) / self.args.gradient_accumulation_steps)
            steps = math.ceil(self.args.num_train_epochs * max(per_epoch, 1))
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
