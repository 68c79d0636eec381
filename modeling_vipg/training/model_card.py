"""The model card that a training run leaves beside its weights."""

from collections.abc import Mapping
from typing import Any

from modeling_vipg.trainer_vipg import ViPGTrainer
from modeling_vipg.training.starting import starting_name
from processors.training.lineage import base_of
from processors.training.recipes import Recipe, recipe_rows

_CARD = """\
---
language: en
library_name: transformers
{head}tags: [paraphrase, vipg]
---

# ViPG paraphraser

Rewords English descriptions of things and scenes. Install the `vipg` package,
`import modeling_vipg`, and pass this folder to `pipeline("paraphrase", model=...)`.

## Data

{data}

## Recipe

{parameters:,} parameters, trained for {steps:,} steps of {batch} rows.

| Setting | Value |
| --- | --- |
{settings}

## Validation

On {validation:,} held-out rows. These weights are those of step {best:,}.

{scores}

## Limits

{limits}
"""
_FROM_NOTHING = """\
Trained from nothing, by the method of Lin and Wan (2022), on {captions:,} captions, and {images:,} images. The terms of
that data apply to these weights."""
_FROM_A_BASE = """\
Fine-tuned from {base.name} on {rows:,} {unit}. {base.terms} The terms of that data apply too."""
_JUDGE_CARD = """\
---
language: en
library_name: transformers
tags: [paraphrase, vipg, cross-encoder]
---

# ViPG judge

Gives the probabilities that a rewrite is `ok`, changes the `meaning`, or has a fault of `grammar`. Pass this folder to
the paraphrase pipeline as `judge=`. It was fine-tuned on {counts} examples. The terms of their sources, and of the
model that it started from, apply to these weights.

| Setting | Value |
| --- | --- |
{settings}

On {validation:,} held-out examples:

{scores}
"""
_UNCHECKED = """\
Nothing checks the output's facts. The method learns from a branch that guesses colours, counts and actions from
the picture, so its paraphrases often change them."""
_CHECKED = """\
The pipeline checks each paraphrase's facts, and its checks can be wrong. `generate` alone checks nothing."""
_SCORES = {"eval_bertscore": "BERTScore", "eval_self_bleu": "Self-BLEU", "eval_loss": "Loss", "eval_auc": "AUC"}


def _score_table(history: list[dict[str, Any]]) -> str:
    logs = [log for log in history if log.keys() & _SCORES]
    keys = [key for key in _SCORES if logs and key in logs[0]]
    rows = [["Step", *map(_SCORES.__getitem__, keys)], ["---"] * (1 + len(keys))]
    rows += [[f"{log['step']:,}", *(f"{log[key]:.3g}" for key in keys)] for log in logs]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def model_card(trainer: ViPGTrainer, recipe: Recipe) -> str:
    state, rows = trainer.state, trainer.train_dataset
    if base := recipe["start"].get("model") and base_of(starting_name(recipe)):
        unit = "pairs" if trainer.model.config.object_scope == "text" else "captions"
        data = _FROM_A_BASE.format(rows=len(rows), base=base, unit=unit)
    else:
        data = _FROM_NOTHING.format(captions=len(rows), images=len(set(rows["feature_file"]) - {""}))
    return _CARD.format(
        head=base.head if base else "",
        data=data,
        parameters=trainer.model.num_parameters(),
        steps=state.global_step,
        batch=trainer.get_total_train_batch_size(trainer.args),
        settings=recipe_rows(recipe),
        validation=len(trainer.eval_dataset),
        best=state.best_global_step
        if trainer.args.load_best_model_at_end and state.best_global_step
        else state.global_step,
        scores=_score_table(state.log_history),
        limits=_UNCHECKED if trainer.model.config.needs_photos else _CHECKED,
    )


def judge_card(trainer: Any, recipe: Recipe, labels: Mapping[str, int]) -> str:
    return _JUDGE_CARD.format(
        counts=", ".join(f"{count:,} `{label}`" for label, count in sorted(labels.items())),
        settings=recipe_rows(recipe),
        validation=len(trainer.eval_dataset),
        scores=_score_table(trainer.state.log_history),
    )
