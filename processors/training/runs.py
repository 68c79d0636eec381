"""What lets any model's training run, after a kill, go on where it stopped."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from transformers import Trainer, TrainingArguments

from processors.training.recipes import Recipe

RUN_FILE, RESUME_FOLDER = "run.json", "checkpoints"
TRAINING_SETTINGS = {field.name: field.default for field in fields(TrainingArguments) if field.name != "output_dir"}
# Settings that a resumed run may change, since the weights don't depend on them.
_FREE_SETTINGS = (
    "feature_cache_dir",
    "use_cpu",
    "disable_tqdm",
    "logging_steps",
    "dataloader_num_workers",
    "per_device_eval_batch_size",
)


def training_arguments(settings: dict[str, Any], output: Path, kind: Any = TrainingArguments) -> TrainingArguments:
    """For a run whose model ends up in `output`, and all that resuming needs in a folder inside it."""
    if (output / "config.json").exists() and not (output / RESUME_FOLDER / RUN_FILE).exists():
        raise FileExistsError(f"{output} already holds a model. Choose another output folder.")
    every = settings.get("eval_steps", 500)
    defaults = {
        "eval_strategy": "steps",
        "eval_steps": every,
        "save_steps": every,
        "save_total_limit": 2,
        "load_best_model_at_end": True,
        "logging_steps": 50,
        "report_to": "tensorboard",
        "ddp_find_unused_parameters": False,
        "dataloader_pin_memory": not settings.get("use_cpu", False),
    }
    return kind(output_dir=str(output / RESUME_FOLDER), **defaults | settings)


def last_whole_checkpoint(folder: str | Path) -> Path | None:
    """A kill can leave the newest one half written. `Trainer` writes the state file last."""
    steps = {}
    for state in Path(folder).glob("checkpoint-*/trainer_state.json"):
        try:
            steps[json.loads(state.read_bytes())["global_step"]] = state.parent
        except json.JSONDecodeError:
            continue
    return steps[max(steps)] if steps else None


class ResumingTrainer(Trainer):
    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> Any:
        """With `resume_from_checkpoint=True`, go on from the last whole checkpoint, or start if there is none."""
        if resume_from_checkpoint is True:
            last = last_whole_checkpoint(self.args.output_dir)
            resume_from_checkpoint = str(last) if last else None
        return super().train(resume_from_checkpoint, **kwargs)


def record_run(recipe: Recipe, data_digest: str, trainer: Trainer) -> None:
    """Refuse to resume from checkpoints that other settings, or other data, led to."""
    run = {
        f"{section}.{name}": value
        for section, settings in recipe.items()
        for name, value in settings.items()
        if name not in _FREE_SETTINGS
    }
    run |= {"the total batch size": trainer.get_total_train_batch_size(trainer.args), "the data": data_digest}
    file = Path(trainer.args.output_dir) / RUN_FILE
    if file.exists() and last_whole_checkpoint(file.parent):
        before = json.loads(file.read_bytes())
        if differing := sorted(name for name in run | before if run.get(name) != before.get(name)):
            raise ValueError(
                f"{file.parent} is from a run that differs in {', '.join(differing)}. "
                "Delete it to start again, or choose another output folder."
            )
    elif trainer.args.should_save:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(run, indent=2), encoding="utf-8")
