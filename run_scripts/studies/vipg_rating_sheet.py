"""Write blind, shuffled rating sheets for several systems' outputs, and the key to them."""

import argparse
import html
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from processors.corpora.line_sample import sample_lines
from processors.datafiles.drafts import check_output, whole_output
from processors.datafiles.messages import printable
from processors.text.words import as_tokenised
from run_scripts.options.command_line import positive
from run_scripts.running.compared_outputs import add_outputs, add_sources, name_systems, read_outputs, read_sources
from run_scripts.studies.ratings.rubrics import RUBRICS
from run_scripts.studies.ratings.sheets import write_sheet
from run_scripts.studies.ratings.study import deal_items, plan_study

MAX_RATERS = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sources(parser)
    add_outputs(parser, required=True)
    parser.add_argument("--folder", type=Path, required=True, metavar="DIR", help="a new folder for the sheets and key")
    parser.add_argument(
        "--rubric",
        choices=RUBRICS,
        default="scales",
        help="scales: relevance, fluency and two kinds of diversity, from 1 to 5 (the default); "
        "labels: ok, meaning or grammar, for changed outputs only",
    )
    parser.add_argument("--sample", type=positive, metavar="N", help="rate N sources, drawn at random (default: all)")
    parser.add_argument("--after", type=positive, default=0, metavar="LINE", help="use only the sources after LINE")
    parser.add_argument("--seed", type=int, default=0, help="for the sample and the shuffling (default: 0)")
    parser.add_argument("--raters", type=positive, metavar="N", help="how many sheets (default: as --raters-per-item)")
    parser.add_argument("--raters-per-item", type=positive, metavar="N", help="default: 3 for scales, 1 for labels")
    parser.add_argument("--format", choices=("csv", "xlsx"), default="csv", help="of the sheets (default: csv)")
    parser.add_argument(
        "--tokenise", action="store_true", help="lower-case and tokenise every text, so typography hides the system"
    )


def run(options: argparse.Namespace) -> None:
    rubric = RUBRICS[options.rubric]
    per_item = options.raters_per_item or min(rubric.raters_per_item, options.raters or rubric.raters_per_item)
    raters = options.raters or per_item
    if per_item > raters:
        raise ValueError(f"--raters-per-item is {per_item}, but --raters is only {raters}.")
    if raters > MAX_RATERS:
        raise ValueError(f"A study may have {MAX_RATERS:,} raters, not {raters:,}.")
    if options.folder.exists():
        check_output(options.folder, is_folder=True)

    sources, files = read_sources(options.sources), name_systems(options.outputs)
    systems = {name: read_outputs(Path(file), sources, options.sources) for name, file in files.items()}
    indices = sample_lines(sources, options.sample, options.seed, options.after)
    if not indices:
        raise ValueError(f"{options.sources} has no text after line {options.after}.")
    if options.tokenise:
        sources = list(map(_uniform, sources))
        systems = {name: list(map(_uniform, outputs)) for name, outputs in systems.items()}
    _warn_if_typography_tells(systems)
    study = plan_study(sources, systems, indices, options.rubric, per_item, options.seed)
    if not study.items:
        raise ValueError("There is nothing to rate: every output equals its source.")

    options.folder.parent.mkdir(parents=True, exist_ok=True)
    with whole_output(options.folder) as draft:
        draft.mkdir()
        for number, hand in enumerate(deal_items(study, raters, options.seed), 1):
            write_sheet(draft / f"sheet-{number}.{options.format}", {name: study.items[name] for name in hand}, rubric)
        (draft / "instructions.txt").write_text(rubric.instructions, encoding="utf-8")
        study.save(draft / "key.json")
    print(
        f"Wrote {len(study.items):,} items from {len(indices):,} sources to {printable(options.folder)}. "
        "Give each rater one sheet and instructions.txt, and keep key.json from them.",
        file=sys.stderr,
    )


def _uniform(text: str) -> str:
    """A translation toolkit's `@-@` and `&quot;` would also give its system away."""
    return as_tokenised(html.unescape(text.replace(" @-@ ", "-")))


def _warn_if_typography_tells(systems: Mapping[str, Sequence[str]]) -> None:
    lower = [name for name, outputs in systems.items() if all(text == text.lower() for text in outputs)]
    if 0 < len(lower) < len(systems):
        warnings.warn(f"Raters can tell {lower[0]} by its lack of capitals. --tokenise hides that.", stacklevel=2)
