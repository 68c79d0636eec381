"""Train and score the 12 rows of the VGP paper's Table 1. Run again, it keeps what the same data and settings made."""

import argparse
import hashlib
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from processors.results.digests import digest, model_digest
from processors.results.store import ResultStore
from run_scripts.commands.vgp_evaluate import METRICS, SUBSETS
from run_scripts.options.extraction import add_annotated_data, add_recipe_changes, load_extractor, read_splits
from run_scripts.running.score_tables import markdown_table, score_cell

FEATURES = {"wea": "WEA", "fv": "FV", "fv_cca": "FV+CCA"}
METHODS = {"cosine": "{}", "snn": "SNN ({})", "snn-image": "SNN+image ({})", "ensemble": "Ensemble ({})"}
IMAGE_SETS = {"all": "All test images", "photographed": "Those with a photo"}
# Every row gets the same images, steps and features. `--set` changes these too.
SHARED_SETTINGS = (
    "training.max_steps=2400",
    "training.eval_steps=480",
    "processor.image_backbone=facebook/dinov2-small",
    "processor.image_size=196",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_annotated_data(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="where to keep the 12 models")
    add_recipe_changes(parser)
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def run(options: argparse.Namespace) -> None:
    train, validation, test = read_splits(options, ["train", "validation", "test"])
    data, test_digest = {"train": _photographed(train), "validation": _photographed(validation)}, _table_digest(test)
    options.output.mkdir(parents=True, exist_ok=True)
    # `Trainer` prints its progress.
    with redirect_stdout(sys.stderr), ResultStore(options.output / "results.db") as store:
        results = {
            name: store.get(["figures", key, model_digest(folder), test_digest], partial(score_row, folder, test))
            for name, key, folder in train_rows(data, options.output, options.set, store)
        }
    print(json.dumps(results) if options.json else as_tables(results))


def _photographed(table: Any) -> Any:
    from processors.corpora.grounded_data import photo_cells

    if not (rows := list(photo_cells(table))):
        raise ValueError("The table needs photos in every split. Give their folder with --images.")
    return table.select(rows)


def _table_digest(table: Any) -> str:
    from processors.corpora.grounded_data import photo_cells, without_photos

    photos = {}
    for row, cell in photo_cells(table).items():
        photo = (cell["bytes"] or cell["path"]) if isinstance(cell, dict) else cell
        if isinstance(photo, bytes) or Path(photo).is_file():
            photos[row] = hashlib.sha256(photo if isinstance(photo, bytes) else Path(photo).read_bytes()).hexdigest()
    return digest([photos, *map(digest, without_photos(table).iter(1000))])


def _backbone_digest(recipe: Any) -> str:
    from transformers import AutoConfig

    backbone = recipe["processor"]["image_backbone"]
    AutoConfig.from_pretrained(backbone)  # A Hub model has a commit only once it is fetched.
    return model_digest(backbone)


def train_rows(
    data: dict[str, Any], output: Path, changes: Sequence[str], store: ResultStore
) -> Iterator[tuple[str, str, Path]]:
    """Each row's name, the digest of all that its model is made from, and the model's folder."""
    from modeling_vgp import DEFAULT_CHECKPOINT, VGPProcessor
    from modeling_vgp.training.recipe import load_recipe
    from modeling_vgp.training.run import join_ensemble, run_recipe

    common = [*map(_table_digest, data.values()), model_digest(DEFAULT_CHECKPOINT)]
    for features, label in FEATURES.items():
        key, folders = digest(common), {}
        for method, title in METHODS.items():
            # A row builds on those above it, so its key takes in theirs.
            if method != "ensemble":
                recipe = load_recipe(method, [*SHARED_SETTINGS, *changes, f"processor.phrase_features={features}"])
                settings = {**recipe, "training": {**recipe["training"], "use_cpu": None}}
                key = digest([key, settings, _backbone_digest(recipe)])
            folder = folders[method] = _own_folder(output / f"{method}-{features}", key, store)
            if _is_finished(folder):
                pass
            elif method == "ensemble":
                join_ensemble(folders["snn"], folders["snn-image"], data["validation"], folder)
            else:
                # The mixture and the projection are fitted once, for the cosine row.
                start = None if method == "cosine" else VGPProcessor.from_pretrained(folders["cosine"])
                run_recipe(recipe, data, folder, start=start)
            yield title.format(label), key, folder


def _is_finished(folder: Path) -> bool:
    return (folder / "config.json").is_file()  # The last file that a run writes.


def _own_folder(usual: Path, key: str, store: ResultStore) -> Path:
    """The usual folder belongs to the first key that uses it. No model is ever replaced, or taken for another's."""
    owner = store.get(["owner", usual.name], lambda: "unknown" if _is_finished(usual) else key)
    return usual if owner == key else usual.with_name(f"{usual.name}-{key[:12]}")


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
