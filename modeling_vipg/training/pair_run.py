"""Trains a writer on pairs, from BART's weights or from a checkpoint. Run again after a kill, it resumes."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from modeling_vipg.trainer_vipg import ViPGTrainer
from modeling_vipg.training.data import encode_rewrites
from modeling_vipg.training.own_rewrites import FIRST_LEVEL, own_rewrites, sample_sentences
from modeling_vipg.training.pair_checks import conserving_pairs
from modeling_vipg.training.run import export
from modeling_vipg.training.starting import starting_point
from processors.conservation.alignment import Swaps
from processors.corpora.pairs import OK, Pair, split_pairs
from processors.training.processes import on_first_process
from processors.training.recipes import Recipe
from processors.training.resuming_trainer import table_digest
from processors.training.runs import training_run


def train_on_pairs(
    recipe: Recipe,
    pairs: Sequence[Pair],
    texts: Sequence[str],
    output: Path,
    tagger: str | Path,
    leave_out: Sequence[str] = (),
) -> ViPGTrainer:
    """It learns the pairs that are `ok`, and `texts` help to choose a new model's vocabulary.

    With no pairs, it learns its own rewrites of `texts` that pass the checks.
    """
    right = [pair for pair in pairs if pair.label == OK]
    with training_run(recipe, output) as run:
        words = [*texts, *(text for pair in right for text in (pair.source, pair.rewrite))]
        model, processor = starting_point(recipe, words, tagger)
        if not pairs:
            wanted = sample_sentences(texts, leave_out, recipe["data"].get("most_captions"))
            right = on_first_process(lambda: own_rewrites(model, processor, wanted, run.args.device))
        sides = split_pairs(right, leave_out, recipe["data"]["validation_captions"])
        swaps = Swaps(processor.lexicon)
        train, validation = (conserving_pairs(side, processor.tagger, swaps) for side in sides)
        if not train:
            raise ValueError("No pair keeps its content words. Add their swaps with --set processor.lexicon=FILE.")
        if len(train) < len(sides[0]) and run.args.should_log:
            left = f"{len(sides[0]) - len(train):,} of the {len(sides[0]):,} pairs are left out"
            warnings.warn(f"{left}, as they fail a hard check or make a swap that the lexicon lacks.", stacklevel=2)
        level = None if pairs else FIRST_LEVEL
        rows, held_out = (encode_rewrites(side, processor, level) for side in (train, validation or sides[1]))
        trainer = ViPGTrainer(model, run.args, processing_class=processor, train_dataset=rows, eval_dataset=held_out)
        run.complete(trainer, table_digest(rows, held_out), partial(export, trainer, recipe))
    return trainer
