"""Measure whether augmenting one caption a photo helps a small caption-to-photo retrieval model."""

import argparse
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from processors.results.digests import digest, model_digest
from processors.results.store import ResultStore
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
    from modeling_vipg.checkpoint_format import DEFAULT_CHECKPOINT, JUDGE_CHECKPOINT, PAPER_CHECKPOINT
    from modeling_vipg.studies.retrieval.study import Photos, photo_features, run_arm
    from run_scripts.options.devices import choose_device

    tables, device = _read_tables(options), choose_device(options.device)
    options.output.mkdir(parents=True, exist_ok=True)
    train, held_out = (Photos(list(t["captions"]), photo_features(t, options.backbone, device)) for t in tables)
    data = digest([[p.captions, hashlib.sha256(p.features.numpy().tobytes()).hexdigest()] for p in (train, held_out)])
    folders = {"paper": [PAPER_CHECKPOINT], "default": [DEFAULT_CHECKPOINT, JUDGE_CHECKPOINT]}
    models = {arm: digest([model_digest(Path(folder)) for folder in folders[arm]]) for arm in folders}
    keys = {arm: ["arm", arm, models.get(arm), data, options.n, options.steps, options.seeds] for arm in ARMS}
    with ResultStore(options.output / "results.db") as store:
        for arm in options.arms:
            if store.find(keys[arm]) is None:
                print(f"Running the {arm} arm.", file=sys.stderr)
                texts = _texts(arm, models.get(arm), train.captions, options, store)
                store.put(keys[arm], run_arm(texts, train, held_out, options.steps, options.seeds))
        results = {arm: result for arm in ARMS if (result := store.find(keys[arm]))}
    print(
        f"{len(train.captions):,} training photos; {sum(map(len, held_out.captions)):,} queries over "
        f"{len(held_out.captions):,} held-out photos. Mean ± standard deviation over {options.seeds} seeds.",
        file=sys.stderr,
    )
    _print_table(results)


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


def _texts(
    arm: str, model: str | None, captions: list[list[str]], options: argparse.Namespace, store: ResultStore
) -> list[list[str]]:
    """`model` is the digest of the arm's paraphraser, if it has one."""
    from modeling_vipg.studies.retrieval.study import one_caption_each, with_word_edits

    if arm == "human":
        return captions
    sources = one_caption_each(captions)
    if arm == "alone":
        return [[source] for source in sources]
    if arm == "edits":
        return with_word_edits(sources, options.n)
    added = store.get_each(["paraphrases", model, options.n], sources, lambda new: _paraphrases(new, arm, options))
    return [[source, *added[source]] for source in sources]


def _paraphrases(sources: list[str], model: str, options: argparse.Namespace) -> Iterator[tuple[str, list[str]]]:
    from tqdm.auto import tqdm

    from run_scripts.options.loading import load_pipeline

    paraphrase = load_pipeline(model, options.device)
    for start in tqdm(range(0, len(sources), CAPTIONS_PER_BLOCK), "Paraphrasing", disable=None):
        block = sources[start : start + CAPTIONS_PER_BLOCK]
        for source, results in zip(block, paraphrase(block, num_return_sequences=options.n), strict=True):
            yield source, [result["generated_text"] for result in results if result["changed"]]


def _print_table(results: dict[str, Any]) -> None:
    print("| Training texts | Texts a photo | Recall at 1 | Recall at 10 |\n| --- | --- | --- | --- |")
    for arm, result in results.items():
        scores = ([each[name] for each in result["runs"]] for name in ("recall@1", "recall@10"))
        cells = [f"{mean(runs):.1f}" + (f" ± {stdev(runs):.1f}" if len(runs) > 1 else "") for runs in scores]
        print(f"| {ARMS[arm]} | {result['texts_per_photo']:.1f} | {' | '.join(cells)} |")
