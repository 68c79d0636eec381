"""Train a small spaCy pipeline on captions that a large one labels, and report how well they agree."""

import argparse

from run_scripts.options.command_line import positive
from run_scripts.options.training_data import add_data_options, left_out_sentences, read_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--teacher", default="en_core_web_lg", help="a spaCy pipeline's name or folder")
    parser.add_argument("--sample", type=positive, default=60_000, metavar="N", help="the most captions to learn from")
    parser.add_argument("--epochs", type=positive, default=2)
    parser.add_argument("--seed", type=int, default=0)


def run(options: argparse.Namespace) -> None:
    from processors.corpora.caption_data import train_and_validation
    from processors.corpora.caption_tables import all_captions, sample_captions, select_captions
    from processors.tagger import load_tagger
    from processors.training.model_folder import holding, refuse_taken, save_model
    from processors.training.tagger_training import TAGGER_FILES, agreement, train_tagger

    leave_out = left_out_sentences(options)
    splits = train_and_validation(read_data(options), options.seed)
    train, held_out = (select_captions(split, leave_out) for split in splits)
    if not len(train) or not len(held_out):
        raise ValueError(f"{options.data} has no captions left to learn from, or none to validate on.")
    teacher = load_tagger(options.teacher)
    teacher.select_pipes(disable=[name for name in teacher.pipe_names if name == "ner"])
    with holding(options.output):
        refuse_taken(options.output, TAGGER_FILES)
        sample = sample_captions(train, options.sample, options.seed)
        student = train_tagger(teacher, sample, options.epochs, options.seed)
        save_model(options.output, student.to_disk)

    captions = all_captions(held_out)
    print(f"Agreement with the teacher on {len(captions):,} held-out captions, in per cent:")
    for form, scores in agreement(student, teacher, captions).items():
        print(f"{form:<26}", "  ".join(f"{name} {score:.1f}" for name, score in scores.items()))
