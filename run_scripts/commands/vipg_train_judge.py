"""Train the judge on labelled rewrites. The same command resumes a run that was stopped."""

import argparse
import sys
from pathlib import Path

from run_scripts.options.training_data import add_data_options, add_sources, left_out_sentences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_sources(parser)
    parser.add_argument("--writer", default="default", help="the checkpoint whose outputs it will judge")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="SECTION.SETTING=VALUE",
        help="change a setting of the judge's recipe, as in start.model=my-judge (repeatable)",
    )


def run(options: argparse.Namespace) -> None:
    from transformers.utils import logging

    from modeling_vipg import ViPGProcessor
    from modeling_vipg.checkpoint_format import SHIPPED_CHECKPOINTS
    from modeling_vipg.training.judge_run import load_judge_recipe, train_judge
    from processors.corpora.pairs import index_sources, read_stored_pairs, stored_files

    logging.disable_progress_bar()
    recipe, sources = load_judge_recipe(options.set), index_sources(options.sources)
    labelled, written = (
        read_stored_pairs(stored_files(Path(options.data), [key]), sources) for key in ("labels", "rewrites")
    )
    processor = ViPGProcessor.from_pretrained(SHIPPED_CHECKPOINTS.get(options.writer, options.writer))
    trainer = train_judge(recipe, labelled, written, processor, options.output, left_out_sentences(options))
    if trainer.is_world_process_zero():
        print(f"The judge of {len(trainer.train_dataset):,} examples is in {options.output}.", file=sys.stderr)
