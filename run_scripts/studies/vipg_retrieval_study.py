"""Measure whether augmenting one caption a photo helps a small caption-to-photo retrieval model."""

import argparse
import hashlib
import json
import os
import sys
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from run_scripts.options.command_line import add_device, positive
from run_scripts.options.training_data import add_data_options, left_out_sentences, read_data

ARMS = {
    "alone": "One caption",
    "edits": "One caption + word deletion and swaps",
    "paper": "One caption + `paper` paraphrases",
    "default": "One caption + default paraphrases",
    "human": "All human captions",
}
CAPTIONS_PER_BLOCK = 512


def _arms(text: str) -> list[str]:
    arms = [arm.strip() for arm in text.split(",")]
    if unknown := [arm for arm in arms if arm not in ARMS]:
        raise argparse.ArgumentTypeError(f"has no arm {unknown[0]!r}. Choose from {', '.join(ARMS)}")
    return arms


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--images", type=Path, metavar="DIR", help="the photos, if they aren't with the captions")
    parser.add_argument("--arms", type=_arms, default=list(ARMS), metavar="A,B", help=f"of {', '.join(ARMS)} (all)")
    parser.add_argument("--split", help="the held-out photos (default: test, or else validation or a few of train)")
    parser.add_argument("--photos", type=positive, metavar="N", help="the most photos to train on (default: all)")
    parser.add_argument("-n", type=positive, default=4, help="the most added texts for each caption (default: 4)")
    parser.add_argument("--steps", type=positive, default=300, help="for every arm and seed (default: 300)")
    parser.add_argument("--seeds", type=positive, default=3, help="runs of each arm (default: 3)")
    parser.add_argument("--backbone", default="google/vit-base-patch16-224-in21k", help="a vision model's id or folder")
    add_device(parser)


def run(options: argparse.Namespace) -> None:
    from modeling_vipg.studies.retrieval.study import Photos, run_arm

    tables = _read_tables(options)
    captions = [list(table["captions"]) for table in tables]
    _check_same_study(options, captions)
    train, held_out = map(Photos, captions, _features(tables, options))
    files = {arm: options.output / f"{arm}.json" for arm in ARMS}
    for arm in options.arms:
        if not files[arm].is_file():
            print(f"Running the {arm} arm.", file=sys.stderr)
            texts = _texts(arm, train.captions, options)
            _write_json(files[arm], run_arm(texts, train, held_out, options.steps, options.seeds))
    print(
        f"{len(train.captions):,} training photos; {sum(map(len, held_out.captions)):,} queries over "
        f"{len(held_out.captions):,} held-out photos. Mean ± standard deviation over {options.seeds} seeds.",
        file=sys.stderr,
    )
    _print_table({arm: _read_json(file) for arm, file in files.items() if file.is_file()})


def _read_tables(options: argparse.Namespace) -> list[Any]:
    from processors.corpora.caption_data import train_and_validation
    from processors.corpora.caption_tables import select_captions, with_photos

    data = read_data(options, options.images)
    if options.split and (options.split == "train" or options.split not in data):
        raise ValueError(f"--split must name a held-out split of {options.data}, which has {', '.join(data)}.")
    split = options.split or "test"
    train, held_out = (data["train"], data[split]) if {"train", split} <= set(data) else train_and_validation(data, 0)
    train = select_captions(with_photos(train), left_out_sentences(options))
    held_out = with_photos(held_out)
    if len(train) < 2 or not len(held_out):
        raise ValueError(f"{options.data} has too few photos to train on, or none to hold out. Is --images right?")
    if options.photos:
        train = train.shuffle(seed=0, keep_in_memory=True).select(range(min(options.photos, len(train))))
    return [train, held_out]


def _check_same_study(options: argparse.Namespace, captions: list[list[list[str]]]) -> None:
    """Arms that were run at different times must still be comparable."""
    settings = {f"--{name}": getattr(options, name) for name in ("steps", "seeds", "backbone")} | {
        "-n": options.n,
        "the captions": hashlib.sha256(json.dumps(captions).encode()).hexdigest(),
    }
    file = options.output / "settings.json"
    saved = _read_json(file) if file.is_file() else settings
    if different := [name for name in settings if saved.get(name) != settings[name]]:
        raise ValueError(f"{options.output} holds a study that differs in {', '.join(different)}. Use a new --output.")
    options.output.mkdir(parents=True, exist_ok=True)
    _write_json(file, settings)


def _features(tables: list[Any], options: argparse.Namespace) -> list[Any]:
    from safetensors.torch import load_file, save_file

    from modeling_vipg.studies.retrieval.study import photo_features
    from run_scripts.options.devices import choose_device

    file, names = options.output / "features.safetensors", ("train", "held_out")
    if not file.is_file():
        features = (photo_features(table, options.backbone, choose_device(options.device)) for table in tables)
        save_file(dict(zip(names, features, strict=True)), file.with_suffix(".partial"))
        os.replace(file.with_suffix(".partial"), file)
    return [load_file(file)[name] for name in names]


def _texts(arm: str, captions: list[list[str]], options: argparse.Namespace) -> list[list[str]]:
    from modeling_vipg.studies.retrieval.study import one_caption_each, with_word_edits

    if arm == "human":
        return captions
    sources = one_caption_each(captions)
    if arm == "alone":
        return [[source] for source in sources]
    return with_word_edits(sources, options.n) if arm == "edits" else _with_paraphrases(sources, arm, options)


def _with_paraphrases(sources: list[str], model: str, options: argparse.Namespace) -> list[list[str]]:
    """Saved block by block, so that a stopped run loses little."""
    from tqdm.auto import tqdm

    from run_scripts.options.loading import load_pipeline

    file = options.output / f"{model}-paraphrases.json"
    texts = _read_json(file) if file.is_file() else []
    if len(texts) < len(sources):
        paraphrase = load_pipeline(model, options.device)
        for start in tqdm(range(len(texts), len(sources), CAPTIONS_PER_BLOCK), "Paraphrasing", disable=None):
            block = sources[start : start + CAPTIONS_PER_BLOCK]
            for source, results in zip(block, paraphrase(block, num_return_sequences=options.n), strict=True):
                texts.append([source, *(result["generated_text"] for result in results if result["changed"])])
            _write_json(file, texts)
    return texts


def _print_table(results: dict[str, Any]) -> None:
    print("| Training texts | Texts a photo | Recall at 1 | Recall at 10 |\n| --- | --- | --- | --- |")
    for arm, result in results.items():
        scores = ([each[name] for each in result["runs"]] for name in ("recall@1", "recall@10"))
        cells = [f"{mean(runs):.1f}" + (f" ± {stdev(runs):.1f}" if len(runs) > 1 else "") for runs in scores]
        print(f"| {ARMS[arm]} | {result['texts_per_photo']:.1f} | {' | '.join(cells)} |")


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise ValueError(f"{file} is damaged. Delete it, and it will be made again.") from error


def _write_json(file: Path, content: Any) -> None:
    aside = file.with_suffix(".partial")
    aside.write_text(json.dumps(content, indent=1), encoding="ascii")
    os.replace(aside, file)
