"""The paper's clusters part a chain's phrases by type. This guesses the types, for a model that learnt sameness."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from datasets import Dataset

from modeling_vgp.extraction.similarities import CaptionedImage, Scores
from processors.corpora.grounded_data import without_photos
from processors.phrases.places import phrase_key, phrases_at


class NounTypes:
    """The commonest type, in a training split, of a phrase's last two words, or else of its last."""

    def __init__(self, train: Dataset) -> None:
        if "types" not in train.column_names:
            raise ValueError("The train split has no types to learn from.")
        counts = defaultdict[str, Counter[str]](Counter)
        for row in without_photos(train):
            kinds = (kind for of_caption in row["types"] or () for kind in of_caption)
            for phrase, kind in zip(phrases_at(row["captions"], row["phrases"]), kinds, strict=False):
                for ending in _endings(phrase["text"]):
                    counts[ending][kind] += 1
        self.types = {ending: kinds.most_common(1)[0][0] for ending, kinds in counts.items()}

    def parted(self, image: CaptionedImage, scores: Scores) -> Scores:
        """With a similarity of 0 between phrases of different types. An unknown noun is parted from nothing."""
        kinds = np.full(len(scores.similarity), "", object)
        for row, phrase in zip(scores.rows, phrases_at(image.captions, image.spans), strict=True):
            kinds[row] = next(filter(None, map(self.types.get, _endings(phrase["text"]))), "")
        differ = (kinds[:, None] != kinds) & (kinds != "") & (kinds != "")[:, None]
        return replace(scores, similarity=scores.similarity * ~differ)


def _endings(phrase: str) -> list[str]:
    words = phrase_key(phrase).split()
    return [" ".join(words[-2:]), *words[1:][-1:]]
