"""Captions of one image, taken as paraphrases of each other."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations

from processors.text.words import as_tokenised, comparison_key

TARGETS = ("other_caption", "same_caption")


def training_pairs(images: Iterable[Sequence[str]], target: str) -> list[tuple[str, str]]:
    """Inputs and targets, in the paper's tokenised form, from each image's list of captions."""
    distinct = ({comparison_key(caption): as_tokenised(caption) for caption in captions} for captions in images)
    if target == "same_caption":
        return [(caption, caption) for captions in distinct for caption in captions.values()]
    return [pair for captions in distinct for pair in permutations(captions.values(), 2)]


def caption_references(sources: Sequence[str], images: Iterable[Sequence[str]], seed: int = 0) -> list[str]:
    """For each source, another caption of its image. It is empty where the data has none."""
    others: dict[str, list[str]] = defaultdict(list)
    for captions in images:
        keyed = [(comparison_key(caption), caption) for caption in captions]
        for key, _ in keyed:
            others[key] += [caption for other, caption in keyed if other != key]
    keys = map(comparison_key, sources)
    return [random.Random(f"{seed} {key}").choice(others[key]) if key and others[key] else "" for key in keys]
