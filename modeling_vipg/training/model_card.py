"""The model card that a training run leaves beside its weights."""

from typing import Any

from modeling_vipg.trainer_vipg import ViPGTrainer
from processors.training.recipes import Recipe, recipe_rows

_CARD = """\
---
language: en
library_name: transformers
tags: [paraphrase, vipg]
---

# ViPG paraphraser

Rewords English descriptions of things and scenes, by the method of Lin and Wan (2022). Install the `vipg`
package, `import modeling_vipg`, and pass this folder to `pipeline("paraphrase", model=...)`.

## Data

{captions:,} captions, and {images:,} images. The terms of that data apply to these weights.

## Recipe

{parameters:,} parameters, trained for {steps:,} steps of {batch} captions.

| Setting | Value |
| --- | --- |
{settings}

## Validation

On {validation:,} held-out captions. These weights are those of step {best:,}.

{scores}

## Limits

{limits}
"""
_UNCHECKED = """\
Nothing checks the output's facts. The method learns from a branch that guesses colours, counts and actions from
the picture, so its paraphrases often change them."""
_CHECKED = """\
The pipeline checks each paraphrase's facts against a parse, which can be wrong. `generate` alone checks nothing."""
_SCORES = {"eval_bertscore": "BERTScore", "eval_self_bleu": "Self-BLEU", "eval_loss": "Loss"}


def _score_table(history: list[dict[str, Any]]) -> str:
    logs = [log for log in history if log.keys() & _SCORES]
    keys = [key for key in _SCORES if logs and key in logs[0]]
    rows = [["Step", *map(_SCORES.__getitem__, keys)], ["---"] * (1 + len(keys))]
    rows += [[f"{log['step']:,}", *(f"{log[key]:.3g}" for key in keys)] for log in logs]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def model_card(trainer: ViPGTrainer, recipe: Recipe) -> str:
    state = trainer.state
    return _CARD.format(
        captions=len(trainer.train_dataset),
        images=len({row.get("feature_file") for row in trainer.train_dataset} - {"", None}),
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
