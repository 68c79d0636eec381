"""Train an extractor on captions whose phrases are marked. The same command resumes a run that was stopped."""

import argparse
import json
import sys
from pathlib import Path

from run_scripts.options.command_line import check_recipe, data_name, positive, run_alone
from run_scripts.options.extraction import add_annotated_data, add_recipe_changes, read_splits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_annotated_data(parser)
    parser.add_argument(
        "--also",
        action="append",
        default=[],
        type=data_name,
        metavar="DATA",
        help="more data to learn from (repeatable)",
    )
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="where to save the model")
    parser.add_argument("--model", help="a checkpoint to fine-tune: default, a folder or a Hub id")
    parser.add_argument(
        "--recipe",
        help="default, encoder, cosine, snn, snn-image, or a TOML file (default: fine-tune with --model, or default)",
    )
    add_recipe_changes(parser)
    parser.add_argument("--max-steps", type=positive, metavar="N", help="train for N steps, whatever the recipe says")
    parser.add_argument("--seed", type=int)
    parser.add_argument(
        "--vectors",
        metavar="PIPELINE",
        help="take word vectors from this spaCy pipeline, and train a new phrase finder (default: the shipped ones)",
    )
    parser.add_argument("--strict", action="store_true", help="stop at an unreadable photo, rather than do without it")


def run(options: argparse.Namespace) -> None:
    name = options.recipe or ("fine-tune" if options.model else _usual_recipe(options.output))
    check_recipe(name, "modeling_vgp")
    from accelerate import PartialState

    from modeling_vgp.training.recipe import load_recipe
    from modeling_vgp.training.run import run_recipe

    flags = {"max_steps": options.max_steps, "seed": options.seed}
    changes = [f"training.{name}={value}" for name, value in flags.items() if value is not None]
    changes += [f"start.model={json.dumps(options.model)}"] if options.model else []
    recipe = load_recipe(name, options.set + changes)
    train, validation = read_splits(options, ["train"], ["validation"])
    more = [read_splits(argparse.Namespace(data=other, images=None), ["train"])[0] for other in options.also]
    data = {"train": train} | ({} if validation is None else {"validation": validation})
    run_recipe(recipe, data, options.output, options.vectors, strict=options.strict, also=more)
    if PartialState().is_main_process:
        print(f"The model is in {options.output}.", file=sys.stderr)


def _usual_recipe(output: Path) -> str:
    """A run that began under release 0.1 goes on by the recipe that it began with."""
    from processors.training.runs import recorded_settings

    recorded = recorded_settings(output)
    return (
        "first-release" if recorded.get("model.scorer") == "context" and "model.protocol" not in recorded else "default"
    )


if __name__ == "__main__":
    sys.exit(run_alone("vgp train", __doc__, add_arguments, run))
