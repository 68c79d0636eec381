"""Read filled rating sheets, and give each system's means and the raters' agreement."""

import argparse
import json
import warnings
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import Any

from processors.datafiles.drafts import write_whole
from run_scripts.options.files import check_outputs
from run_scripts.running.score_tables import markdown_table, score_cell
from run_scripts.studies.ratings.rubrics import RUBRICS, Rubric
from run_scripts.studies.ratings.sheets import read_sheet
from run_scripts.studies.ratings.study import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sheets", nargs="+", type=Path, metavar="SHEET", help="a filled CSV or .xlsx sheet a rater")
    parser.add_argument("--key", type=Path, required=True, metavar="FILE", help="the key.json made with the sheets")
    parser.add_argument("--model-labelled", action="store_true", help="say in the results that a model did the rating")
    parser.add_argument("--items", type=Path, metavar="FILE", help="write each item and its ratings as JSON Lines")
    parser.add_argument("--encoding", default="utf-8", help="utf-16, for sheets saved as Unicode text")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(options: argparse.Namespace) -> None:
    from run_scripts.studies.ratings.summary import gather_answers, summarise

    study = Study.load(options.key)
    rubric = RUBRICS[study.rubric]
    sheets = [read_sheet(path, study.items, rubric, options.encoding) for path in options.sheets]
    for first, second in combinations(options.sheets, 2):
        if first.samefile(second):
            raise ValueError(f"{second} is given twice, and would count as two raters who agree.")
    if blank := [path for path, sheet in zip(options.sheets, sheets, strict=True) if not sheet]:
        raise ValueError(f"{blank[0]} has no ratings.")
    check_outputs(options, options.items)

    answers = gather_answers(study, sheets)
    short = [name for name, item in answers.items() if min(map(len, item.values())) < study.raters_per_item]
    if short:
        warnings.warn(
            f"{len(short):,} of {len(answers):,} items lack a rating, such as {short[0]}. "
            f"Each was meant to get {study.raters_per_item}.",
            stacklevel=2,
        )
    if options.items:
        rows = ({"id": name, **asdict(item), **answers[name]} for name, item in study.items.items())
        write_whole(options.items, "".join(f"{json.dumps(row)}\n" for row in rows))
    results = {"sources": len(study.lines), "raters": len(sheets), "model_labelled": options.model_labelled}
    results |= summarise(study, answers)
    print(json.dumps(results) if options.json else _tables(results, rubric))


def _tables(results: dict[str, Any], rubric: Rubric) -> str:
    columns, digits = (rubric.questions, 2) if rubric.ordered else (rubric.answers, 1)
    rows = [
        [
            name,
            *(score_cell(system[column], system["intervals"][column], digits) for column in columns),
            score_cell(system["unchanged"], digits=1),
            str(system["items"]),
        ]
        for name, system in results["systems"].items()
    ]
    parts = [
        markdown_table(["system", *columns, "unchanged", "items"], rows),
        f"{'Means from 1 to 5' if rubric.ordered else 'Per cent of the changed outputs'}, with 95% intervals. "
        f"Sources: {results['sources']:,}. Raters: {results['raters']}."
        + (" Model-labelled." if results["model_labelled"] else ""),
    ]
    agreement = [
        [question, score_cell(found["alpha"]), score_cell(found["exact"], digits=1)]
        for question, found in results["agreement"].items()
        if found["exact"] is not None
    ]
    if agreement:
        parts.append(markdown_table(["agreement", "Krippendorff's alpha", "same answer, %"], agreement))
    return "\n\n".join(parts)
