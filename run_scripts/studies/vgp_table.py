"""Train and score the 12 rows of the VGP paper's Table 1. Run again, it keeps the models that are finished."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from run_scripts.commands.vgp_evaluate import METRICS, SUBSETS
from run_scripts.options.extraction import add_annotated_data, add_recipe_changes, load_extractor, read_splits
from run_scripts.running.score_tables import markdown_table, score_cell
from run_scripts.vgp_train import recipe_for_this_machine

FEATURES = {"wea": "WEA", "fv": "FV", "fv_cca": "FV+CCA"}
METHODS = {"cosine": "{}", "snn": "SNN ({})", "snn-image": "SNN+image ({})", "ensemble": "Ensemble ({})"}
IMAGE_SETS = {"all": "All test images", "photographed": "Those with a photo"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_annotated_data(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="where to keep the 12 models")
    add_recipe_changes(parser)
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def run(options: argparse.Namespace) -> None:
    train, validation, test = read_splits(options, ["train", "validation", "test"])
    validation = _photographed(validation)  # So that every row is tuned on the same images.
    with redirect_stdout(sys.stderr):  # `Trainer` prints its progress.
        folders = train_rows({"train": train, "validation": validation}, options.output, options.set)
        results = {name: score_row(folder, test) for name, folder in folders}
    print(json.dumps(results) if options.json else as_tables(results))


def _photographed(table: Any) -> Any:
    from processors.corpora.grounded_data import photo_cells

    if not (rows := list(photo_cells(table))):
        raise ValueError("The table needs photos in every split. Give their folder with --images.")
    return table.select(rows)


def train_rows(data: dict[str, Any], output: Path, changes: Sequence[str]) -> Iterator[tuple[str, Path]]:
    from modeling_vgp import VGPProcessor
    from modeling_vgp.training.run import join_ensemble, run_recipe

    for features, label in FEATURES.items():
        folders = {method: output / f"{method}-{features}" for method in METHODS}
        for method, folder in folders.items():
            if (folder / "README.md").is_file():  # The last file that a run writes.
                pass
            elif method == "ensemble":
                join_ensemble(folders["snn"], folders["snn-image"], data["validation"], folder)
            else:
                recipe = recipe_for_this_machine(method, [*changes, f"processor.phrase_features={features}"])
                # The mixture and the projection are fitted once, for the cosine row.
                start = None if method == "cosine" else VGPProcessor.from_pretrained(folders["cosine"])
                run_recipe(recipe, data, folder, start=start)
            yield METHODS[method].format(label), folder


def score_row(folder: Path, test: Any) -> dict[str, Any]:
    from accelerate import PartialState

    from modeling_vgp.evaluation.annotated_split import measure
    from modeling_vgp.training.data import rows_for

    extract = load_extractor(str(folder), None)
    model, processor = extract.model, extract.processor
    tables = {} if model.config.needs_image else {"all": test}
    tables["photographed"] = _photographed(test)
    figures = {}
    for name, table in tables.items():
        rows = rows_for(model.config, table, processor, PartialState(), strict=True)
        linked = measure(model, processor, rows, "average_linkage")
        figures[name] = measure(model, processor, rows) | {"ari_average_linkage": linked["ari"]}
    return figures


def as_tables(results: dict[str, dict[str, Any]]) -> str:
    """Each cell reads all / single / multi, as in the paper."""
    tables = []
    for images, title in IMAGE_SETS.items():
        rows = [
            [
                method,
                *(" / ".join(score_cell(scores[name + end], digits=1) for end in SUBSETS.values()) for name in METRICS),
                score_cell(scores["ari_average_linkage"], digits=1),
            ]
            for method, by_images in results.items()
            if (scores := by_images.get(images))
        ]
        tables.append(markdown_table([title, "ARI", "Precision", "Recall", "F", "ARI, average linkage"], rows))
    return "\n\n".join(tables)
