"""Train or run the baselines that the ViPG paper compares with."""

import argparse
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from processors.datafiles.drafts import write_whole
from run_scripts.options.command_line import add_device, positive, require
from run_scripts.options.files import check_outputs
from run_scripts.options.training_data import add_data_options, left_out_sentences, read_data
from run_scripts.running.compared_outputs import add_sources, read_sources

RECIPES = ("transformer", "bart", "transformer-autoencoder", "bart-autoencoder")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add_action(name: str, action: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        command = actions.add_parser(name, help=action.__doc__, description=action.__doc__, allow_abbrev=False)
        command.set_defaults(action=action)
        return command

    train = add_action("train", _train)
    add_data_options(train)
    train.add_argument("--recipe", required=True, help=f"{', '.join(RECIPES)}, or a TOML file")
    train.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="SECTION.SETTING=VALUE",
        help="change a setting of the recipe, as in model.d_model=256 (repeatable)",
    )
    train.add_argument("--max-steps", type=positive, metavar="N", help="train for N steps, not the recipe's epochs")
    train.add_argument("--seed", type=int)

    generate = add_action("generate", _generate)
    _add_files(generate)
    generate.add_argument("--model", required=True, help="a trained baseline's folder, or a Hub id")
    _add_decoding(generate)

    translate = add_action("back-translate", _back_translate)
    _add_files(translate)
    for way, direction in (("forward", "out of"), ("backward", "back into")):
        translate.add_argument(f"--{way}", required=True, metavar="MODEL", help=f"translates {direction} English")
        translate.add_argument(f"--{way}-prefix", default="", metavar="TEXT", help="put before each text it reads")
    translate.add_argument(
        "--languages", nargs=2, metavar=("ENGLISH", "PIVOT"), help="a multilingual model's codes, as in: en de"
    )
    _add_decoding(translate)

    reference = add_action("caption-reference", _caption_reference)
    _add_files(reference)
    reference.add_argument("--data", required=True, help="the captioned images that the sources come from")
    reference.add_argument("--column", help="the captions' column, if it has an unusual name")


def _add_files(parser: argparse.ArgumentParser) -> None:
    add_sources(parser)
    parser.add_argument("--output", type=Path, metavar="FILE", help="a line for each source (default: standard output)")
    parser.add_argument("--seed", type=int, default=0, help="for any random choice (default: 0)")


def _add_decoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--decoding", choices=("beam", "greedy", "top-k", "top-p"), default="beam", help="default: beam"
    )
    parser.add_argument("--beams", type=positive, default=5, metavar="N", help="for beam (default: 5)")
    parser.add_argument("--top-k", type=positive, default=5, metavar="K", help="for top-k (default: 5)")
    parser.add_argument("--top-p", type=float, default=0.9, metavar="P", help="for top-p (default: 0.9)")
    parser.add_argument("--batch-size", type=positive, default=32, metavar="B", help="texts at once (default: 32)")
    add_device(parser)


def run(options: argparse.Namespace) -> None:
    from transformers.utils import logging

    logging.disable_progress_bar()
    options.action(options)


def _train(options: argparse.Namespace) -> None:
    """Train a Transformer or BART on caption pairs, or as an autoencoder. The same command resumes a stopped run."""
    from modeling_vipg.studies.baselines.training import load_baseline_recipe, train_baseline

    flags = {"training.max_steps": options.max_steps, "training.seed": options.seed}
    changes = [f"{setting}={value}" for setting, value in flags.items() if value is not None]
    recipe = load_baseline_recipe(options.recipe, options.set + changes)
    trainer = train_baseline(recipe, read_data(options), options.output, left_out_sentences(options))
    if trainer.is_world_process_zero():
        print(f"Trained on {len(trainer.train_dataset):,} pairs. The model is in {options.output}.", file=sys.stderr)


def _generate(options: argparse.Namespace) -> None:
    """Paraphrase with a trained baseline, or with any sequence-to-sequence model."""
    from modeling_vipg.studies.baselines.generation import paraphrase_with

    _write(paraphrase_with(options.model, _sources(options), _decoding(options)), options.output)


def _back_translate(options: argparse.Namespace) -> None:
    """Translate into another language and back."""
    require("studies", "sacremoses")  # For Marian's tokenizer.
    from modeling_vipg.studies.baselines.generation import Translator, back_translate

    there = tuple(options.languages) if options.languages else None
    forward = Translator(options.forward, options.forward_prefix, there)
    backward = Translator(options.backward, options.backward_prefix, there[::-1] if there else None)
    _write(back_translate(forward, backward, _sources(options), _decoding(options)), options.output)


def _caption_reference(options: argparse.Namespace) -> None:
    """Give each source another caption of its image."""
    from modeling_vipg.studies.baselines.caption_pairs import caption_references

    sources = _sources(options)
    images = (captions for split in read_data(options).values() for captions in split["captions"])
    outputs = caption_references(sources, images, options.seed)
    if not any(outputs):
        raise ValueError(f"No line of {options.sources} is one of several captions of an image in {options.data}.")
    if lost := [index + 1 for index, output in enumerate(outputs) if sources[index].strip() and not output]:
        message = f"{options.data} has no other caption for {len(lost):,} of the sources, from line {lost[0]}."
        warnings.warn(f"{message} Their outputs are empty.", stacklevel=2)
    _write(outputs, options.output)


def _sources(options: argparse.Namespace) -> list[str]:
    """Also checks the output's place, before any long work."""
    check_outputs(options, options.output)
    if options.output and options.output.suffix.lower() not in (".txt", ""):
        raise ValueError(f"{options.output}: a baseline writes plain text. Use .txt.")
    return read_sources(options.sources)


def _decoding(options: argparse.Namespace) -> Any:
    from modeling_vipg.studies.baselines.generation import Decoding
    from run_scripts.options.devices import choose_device

    if not 0 < options.top_p <= 1:
        raise ValueError(f"--top-p must be above 0 and at most 1, not {options.top_p}.")
    settings = {name: getattr(options, name) for name in ("beams", "top_k", "top_p", "seed", "batch_size")}
    return Decoding(options.decoding, **settings, device=choose_device(options.device))


def _write(outputs: Sequence[str], path: Path | None) -> None:
    text = "".join(f"{' '.join(output.split())}\n" for output in outputs)
    if path:
        write_whole(path, text)
    else:
        sys.stdout.write(text)
