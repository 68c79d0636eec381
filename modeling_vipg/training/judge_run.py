"""Trains the judge: on labelled outputs, on right pairs, and on pairs with one fact broken."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from torch.utils.data import Sampler
from transformers import EvalPrediction

from modeling_vipg.judging.judge import CALIBRATION, judge_inputs, log_odds_of_same
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.training.broken_pairs import break_rewrite
from modeling_vipg.training.data import LengthSampler
from modeling_vipg.training.judge_start import starting_judge
from modeling_vipg.training.model_card import judge_card
from modeling_vipg.training.pair_checks import protected_pairs
from processors.checkpoints import save_as_float16
from processors.conservation.alignment import Swaps
from processors.corpora.pairs import LABELS, MEANING, OK, Pair, split_pairs
from processors.training.recipes import Recipe, read_recipe
from processors.training.resuming_trainer import ResumingTrainer, table_digest
from processors.training.runs import TRAINING_SETTINGS, training_run

RECIPES = Path(__file__).parents[1] / "judging" / "recipes"
_LEAST_TO_CALIBRATE = 50
_SETTINGS: Recipe = {
    "start": {"model": "", "vocab_size": 0, "position_buckets": 0, "frozen_layers": 0},
    "data": {"right_share": 0.0, "broken_share": 0.0, "validation_captions": 0},
    "training": TRAINING_SETTINGS,
}


def load_judge_recipe(changes: Iterable[str] = ()) -> Recipe:
    return read_recipe("judge", changes, RECIPES, _SETTINGS)


class _JudgeTrainer(ResumingTrainer):
    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler[int]:
        lengths = [len(ids) for ids in self.train_dataset["input_ids"]]
        return LengthSampler(lengths, self.get_total_train_batch_size(self.args), self.args.seed)


def train_judge(
    recipe: Recipe,
    labelled: Sequence[Pair],
    written: Sequence[Pair],
    processor: ViPGProcessor,
    output: Path,
    leave_out: Sequence[str] = (),
) -> ResumingTrainer:
    """`written` pairs are right, and have no label of their own. `processor` is the writer's, for its protection."""
    settings = recipe["data"]
    if len({pair.label for pair in labelled}) < 2:
        raise ValueError("A judge needs labelled rewrites, both ok and not.")
    with training_run(recipe, output) as run:
        rng = random.Random(run.args.seed)
        train, validation = split_pairs(labelled, leave_out, settings["validation_captions"])
        right = split_pairs(written, leave_out, 0)[0] if written else []
        texts = [text for pair in (*train, *right) for text in (pair.source, pair.rewrite)]
        model, tokenizer = starting_judge(recipe["start"], texts)
        kept, broken = (rng.sample(right, round(len(right) * settings[f"{use}_share"])) for use in ("right", "broken"))
        examples = _as_shown([*train, *kept], processor) + _as_shown(broken, processor, rng)
        rows, held_out = (_encoded(side, tokenizer) for side in (examples, _as_shown(validation, processor)))
        trainer = _JudgeTrainer(
            model, run.args, processing_class=tokenizer, train_dataset=rows, eval_dataset=held_out, compute_metrics=_auc
        )

        def export(folder: Path) -> None:
            setattr(model.config, CALIBRATION, _calibration(model, held_out))
            save_as_float16(model, folder)
            tokenizer.save_pretrained(folder)
            card = judge_card(trainer, recipe, Counter(pair.label for pair in examples))
            (folder / "README.md").write_text(card, encoding="utf-8")

        run.complete(trainer, table_digest(rows, held_out), export)
    return trainer


def _as_shown(pairs: Sequence[Pair], processor: ViPGProcessor, breaker: random.Random | None = None) -> list[Pair]:
    shown = []
    for source, its_pairs in protected_pairs(pairs, processor.tagger, Swaps(processor.lexicon)):
        for pair in its_pairs:
            rewrite = source.align(source.hide(pair.rewrite))
            if made := break_rewrite(source, rewrite, breaker) if breaker else (rewrite.shown, pair.label):
                shown.append(Pair(source.shown, *made))
    return shown


def _encoded(pairs: Sequence[Pair], tokenizer: Any) -> Dataset:
    ids = judge_inputs(tokenizer, [pair.source for pair in pairs], [pair.rewrite for pair in pairs])
    return Dataset.from_dict({"input_ids": ids, "labels": [LABELS.index(pair.label) for pair in pairs]})


@torch.no_grad()
def _calibration(model: Any, held_out: Dataset) -> list[float]:
    """Too few examples would do more harm than good."""
    is_same = [label != LABELS.index(MEANING) for label in held_out["labels"]]
    if min(is_same.count(True), is_same.count(False)) < _LEAST_TO_CALIBRATE:
        return [1.0, 0.0]
    logits = torch.cat([model.eval()(torch.tensor([ids], device=model.device)).logits for ids in held_out["input_ids"]])
    odds = log_odds_of_same(logits.float().cpu(), LABELS.index(MEANING))
    fitted = LogisticRegression().fit(odds[:, None].numpy(), is_same)
    return [round(float(fitted.coef_[0, 0]), 3), round(float(fitted.intercept_[0]), 3)]


def _auc(evaluated: EvalPrediction) -> dict[str, float]:
    is_ok = evaluated.label_ids == LABELS.index(OK)
    chances = softmax(evaluated.predictions, axis=-1)[:, LABELS.index(OK)]
    return {"auc": roc_auc_score(is_ok, chances)} if 0 < is_ok.sum() < len(is_ok) else {}
