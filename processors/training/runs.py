"""The one way that a recipe's run is set up, resumed and saved, whatever the model.

with training_run(recipe, output) as run:
    trainer = SomeTrainer(model, run.args, ...)
    run.complete(trainer, table_digest(rows, held_out), export)
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import torch
from transformers import TrainingArguments, set_seed
from transformers.utils import CONFIG_NAME

from processors.images.features import full_size_photos
from processors.training.model_folder import MODEL_FILES, refuse_taken, save_model
from processors.training.processes import on_first_process
from processors.training.recipes import Recipe
from processors.training.resume_folder import BACKBONE, SAVED, ResumeFolder, read_record
from processors.training.resuming_trainer import ResumingTrainer, held_by_first_process

RESUME_FOLDER = "checkpoints"
TRAINING_SETTINGS = {field.name: field.default for field in fields(TrainingArguments) if field.name != "output_dir"}
# Settings that a resumed run may change, since the weights don't depend on them.
_FREE_SETTINGS = (
    "feature_cache_dir",
    "use_cpu",
    "save_on_each_node",
    "disable_tqdm",
    "logging_steps",
    "dataloader_num_workers",
    "per_device_eval_batch_size",
)


@dataclass
class TrainingRun:
    """The model ends up in `output`, and all that resuming needs in a folder inside it."""

    recipe: Recipe
    output: Path
    args: TrainingArguments

    def complete(
        self,
        trainer: ResumingTrainer,
        data_digest: str,
        export: Callable[[Path], None],
        learn: Callable[[], Any] | None = None,
    ) -> None:
        """Train from where this same run stopped, and then have `export` write the model into the folder it is given.

        `learn` takes the place of `trainer.train`. If the run has saved its model already, none of them is called.
        """
        if on_first_process(lambda: self._claim(trainer, data_digest)):
            trainer.is_in_a_run = True
            learn() if learn else trainer.train(resume_from_checkpoint=True)
            on_first_process(lambda: save_model(self.output, export, self._saved(), self._record_saved))

    def check_folder(self) -> None:
        self._folder.refuse_unrecorded()
        if not self._is_finished():
            refuse_taken(self.output, MODEL_FILES, self._saved())

    def is_of_first_release(self) -> bool:
        return self._has_begun() and BACKBONE not in self._folder.record()

    @property
    def _folder(self) -> ResumeFolder:
        return ResumeFolder(self.args)

    def _saved(self) -> list[str]:
        """The names in `output` that the recorded run has written."""
        record = self._folder.record()
        is_unlisted = record and (self.output / CONFIG_NAME).exists()
        return record.get(SAVED, [CONFIG_NAME] if is_unlisted else [])

    def _has_begun(self) -> bool:
        return self._folder.has_progress() or any((self.output / name).exists() for name in self._saved())

    def _is_finished(self) -> bool:
        saved = self._saved()
        return bool(saved) and all((self.output / name).exists() for name in saved)

    def _claim(self, trainer: ResumingTrainer, data_digest: str) -> bool:
        """Whether there is work left. Another run's folder is refused."""
        settings = {
            f"{section}.{name}": value
            for section, values in self.recipe.items()
            for name, value in values.items()
            if name not in _FREE_SETTINGS
        } | trainer.describe_run(data_digest)
        if self._has_begun():
            self._folder.refuse_other(settings, self.output)
        else:
            self._folder.write_record(settings | {SAVED: []})
        if finished := self._is_finished():
            warnings.warn(f"This run has already finished, so {self.output} is left as it is.", stacklevel=2)
        return not finished

    def _record_saved(self, names: list[str]) -> None:
        self._folder.write_record(self._folder.record() | {SAVED: names})


def recorded_settings(output: Path) -> dict[str, Any]:
    """Those of the run in this folder, by `section.setting`. Empty if there is none."""
    return read_record(output / RESUME_FOLDER)


@contextmanager
def training_run(recipe: Recipe, output: Path, defaults: Mapping[str, Any] | None = None) -> Iterator[TrainingRun]:
    """Holds `output`, having refused it if the run would harm anything there, and seeds the random numbers.

    `defaults` are the training settings that hold unless the recipe says otherwise.
    """
    settings = {"use_cpu": not torch.accelerator.is_available(), **(defaults or {}), **recipe["training"]}
    every = settings.get("eval_steps", 500)
    usual = {
        "eval_strategy": "steps",
        "eval_steps": every,
        "save_steps": every,
        "save_total_limit": 2,
        "load_best_model_at_end": True,
        "logging_steps": 50,
        "report_to": "tensorboard",
        "ddp_find_unused_parameters": False,
        "dataloader_pin_memory": not settings["use_cpu"],
    }
    run = TrainingRun(recipe, output, TrainingArguments(output_dir=str(output / RESUME_FOLDER), **usual | settings))
    with held_by_first_process(output):
        on_first_process(run.check_folder)
        set_seed(run.args.seed)
        with full_size_photos(on_first_process(run.is_of_first_release)):
            yield run
