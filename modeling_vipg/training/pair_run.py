"""Trains a writer on pairs, from BART's weights or from a checkpoint. Run again after a kill, it resumes."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.pipeline_vipg import ParaphrasePipeline
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.trainer_vipg import ViPGTrainer
from modeling_vipg.training.data import encode_rewrites
from modeling_vipg.training.pair_checks import conserving_pairs
from modeling_vipg.training.run import export
from modeling_vipg.training.starting import starting_point
from processors.conservation.alignment import Swaps
from processors.corpora.pairs import OK, Pair, source_hash, split_pairs
from processors.text.framing import framed_sentences
from processors.text.words import comparison_key
from processors.training.processes import on_first_process
from processors.training.recipes import Recipe
from processors.training.resuming_trainer import table_digest
from processors.training.runs import training_run

_REWRITES_PER_CAPTION = 2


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
            wanted = _sentences(texts, leave_out, recipe["data"].get("most_captions"))
            right = on_first_process(lambda: _own_rewrites(model, processor, wanted, run.args.device))
        sides = split_pairs(right, leave_out, recipe["data"]["validation_captions"])
        swaps = Swaps(processor.lexicon)
        train, validation = (conserving_pairs(side, processor.tagger, swaps) for side in sides)
        if not train:
            raise ValueError("No pair keeps its content words. Add their swaps with --set processor.lexicon=FILE.")
        if len(train) < len(sides[0]) and run.args.should_log:
            left = f"{len(sides[0]) - len(train):,} of the {len(sides[0]):,} pairs are left out"
            warnings.warn(f"{left}, as they fail a hard check or make a swap that the lexicon lacks.", stacklevel=2)
        rows, held_out = (encode_rewrites(side, processor) for side in (train, validation or sides[1]))
        trainer = ViPGTrainer(model, run.args, processing_class=processor, train_dataset=rows, eval_dataset=held_out)
        run.complete(trainer, table_digest(rows, held_out), partial(export, trainer, recipe))
    return trainer


def _sentences(texts: Sequence[str], leave_out: Sequence[str], most: int | None) -> list[str]:
    """A fixed sample, whatever the order of the texts."""
    banned = set(map(comparison_key, leave_out))
    kept = (text for text in texts if comparison_key(text) not in banned)
    return sorted(
        {text[start:end] for text in kept for start, end in framed_sentences(text)}, key=lambda s: (source_hash(s), s)
    )[:most]


def _own_rewrites(model: ViPGForParaphrase, processor: ViPGProcessor, texts: list[str], device: Any) -> list[Pair]:
    paraphrase = ParaphrasePipeline(model=model, processor=processor, device=device)
    results = paraphrase(texts, num_return_sequences=_REWRITES_PER_CAPTION)
    pairs = [
        Pair(text, r["generated_text"]) for text, rs in zip(texts, results, strict=True) for r in rs if r["changed"]
    ]
    if not pairs:
        raise ValueError("The model could reword none of these texts, so it has nothing to learn from. Give pairs.")
    return pairs
