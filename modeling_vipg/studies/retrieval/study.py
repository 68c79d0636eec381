"""The study's data, and one arm of it: the texts that each photo trains with, and the recall that they give."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor
from tqdm.auto import tqdm

from modeling_vipg.studies.retrieval.retriever import Captions, evaluate_retriever, train_retriever
from modeling_vipg.studies.retrieval.word_edits import edit_words
from processors.images.features import ImageFeatureCache, load_features


@dataclass(frozen=True)
class Photos:
    captions: list[list[str]]
    features: Tensor  # (photos, width)


def photo_features(table: Dataset, backbone: str, device: str | torch.device) -> Tensor:
    """Each photo's class token beside the mean of its patches."""
    images = tqdm(table["image"], "Photos", total=len(table), leave=False, disable=None)
    return torch.stack([load_features(path, 1).flatten() for path in ImageFeatureCache(backbone).paths(images, device)])


def one_caption_each(captions: Captions) -> list[str]:
    """The same choice for every arm and seed, so that it is paraphrased only once."""
    rng = random.Random(0)
    return [rng.choice(texts) for texts in captions]


def with_word_edits(sources: Sequence[str], count: int) -> list[list[str]]:
    rng = random.Random(0)
    return [[source, *(edit_words(source, rng) for _ in range(count))] for source in sources]


def run_arm(texts: Captions, train: Photos, held_out: Photos, steps: int, seeds: int) -> dict[str, Any]:
    """`texts` takes the place of the training photos' own captions."""
    models = (train_retriever(texts, train.features, steps, seed) for seed in range(seeds))
    runs = [evaluate_retriever(model, held_out.captions, held_out.features) for model in models]
    return {"texts_per_photo": mean(map(len, texts)), "runs": runs}
