"""Trains a writer on pairs, from BART's weights or from a checkpoint. Run again after a kill, it resumes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from modeling_vipg.trainer_vipg import ViPGTrainer
from modeling_vipg.training.data import encode_rewrites
from modeling_vipg.training.run import digest, export
from modeling_vipg.training.starting import starting_point
from processors.corpora.pairs import OK, Pair, split_pairs
from processors.training.recipes import Recipe
from processors.training.runs import training_run


def train_on_pairs(
    recipe: Recipe,
    pairs: Sequence[Pair],
    output: Path,
    tagger: str | Path,
    leave_out: Sequence[str] = (),
    other_texts: Sequence[str] = (),
) -> ViPGTrainer:
    """Only the pairs that are `ok` are learnt. `other_texts` help to choose a new model's vocabulary."""
    right = [pair for pair in pairs if pair.label == OK]
    train, validation = split_pairs(right, leave_out, recipe["data"]["validation_captions"])
    texts = [*other_texts, *(text for pair in train for text in (pair.source, pair.rewrite))]
    with training_run(recipe, output) as run:
        model, processor = starting_point(recipe, texts, tagger)
        rows, held_out = encode_rewrites(train, processor), encode_rewrites(validation, processor)
        trainer = ViPGTrainer(model, run.args, processing_class=processor, train_dataset=rows, eval_dataset=held_out)
        run.complete(trainer, digest(rows, [pair.rewrite for pair in validation]), partial(export, trainer, recipe))
    return trainer
