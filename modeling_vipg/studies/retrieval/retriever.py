"""A small caption-to-photo retrieval model over frozen image features: its training and its recall."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from processors.text.words import split_words

WIDTH = 128
BATCH_SIZE = 256
LEARNING_RATE = 1e-3
TEMPERATURE = 0.1
FEATURE_DROPOUT = 0.3
LEAST_PHOTOS = 3  # A word or word pair must describe this many photos to get a vector.
RANKS = (1, 10)

Captions = Sequence[Sequence[str]]  # For each photo, its texts.


def _grams(text: str) -> list[str]:
    """Words and pairs of neighbours. Without the pairs, a change of word order would be no change at all."""
    words = [word for word in split_words(text.lower()) if any(map(str.isalnum, word))]
    return words + [f"{first} {second}" for first, second in pairwise(words)]


class Retriever(nn.Module):
    """A bag of words and word pairs, and a linear map of the photo's features, in one space."""

    def __init__(self, captions: Captions, features: Tensor) -> None:
        super().__init__()
        # Counted by photo, so that repeating a caption doesn't by itself enlarge the vocabulary.
        counts = Counter(gram for texts in captions for gram in set(chain.from_iterable(map(_grams, texts))))
        known = sorted(gram for gram, count in counts.items() if count >= LEAST_PHOTOS)
        self.vocabulary = {gram: index for index, gram in enumerate(known)}
        self.words = nn.EmbeddingBag(max(len(known), 1), WIDTH, mode="sum")
        nn.init.normal_(self.words.weight, std=0.01)
        self.photo = nn.Sequential(nn.Dropout(FEATURE_DROPOUT), nn.Linear(features.shape[1], WIDTH))
        self.centre = features.mean(0)

    def encode(self, text: str) -> list[int]:
        return [self.vocabulary[gram] for gram in _grams(text) if gram in self.vocabulary]

    def forward(self, texts: Sequence[Sequence[int]], features: Tensor) -> Tensor:
        """Cosine similarities: (texts, photos)."""
        ids = torch.tensor(list(chain.from_iterable(texts)), dtype=torch.long)
        starts = torch.tensor([0, *accumulate(map(len, texts[:-1]))])
        return normalize(self.words(ids, starts)) @ normalize(self.photo(features - self.centre)).T


def train_retriever(captions: Captions, features: Tensor, steps: int, seed: int) -> Retriever:
    """A step draws different photos, and one text for each. For one seed, the photos are the same in every arm."""
    torch.manual_seed(seed)
    photo_draws, text_draws = random.Random(seed), random.Random(f"texts {seed}")
    model = Retriever(captions, features)
    encoded = [[model.encode(text) for text in texts] for texts in captions]
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
    for _ in range(steps):
        rows = photo_draws.sample(range(len(encoded)), min(BATCH_SIZE, len(encoded)))
        logits = model([text_draws.choice(encoded[row]) for row in rows], features[rows]) / TEMPERATURE
        own = torch.arange(len(rows))
        optimizer.zero_grad()
        (cross_entropy(logits, own) + cross_entropy(logits.T, own)).backward()
        optimizer.step()
        schedule.step()
    return model.eval()


def recall(similarities: Tensor, own: Tensor, ranks: Iterable[int] = RANKS) -> dict[str, float]:
    """The percentage of texts whose `own` photo is among the best. A tie counts against it."""
    place = (similarities >= similarities.gather(1, own[:, None])).sum(1)
    return {f"recall@{rank}": 100 * (place <= rank).double().mean().item() for rank in ranks}


@torch.no_grad()
def evaluate_retriever(model: Retriever, captions: Captions, features: Tensor) -> dict[str, float]:
    """Every caption is a query, and every photo a candidate."""
    own = torch.tensor([row for row, texts in enumerate(captions) for _ in texts])
    return recall(model([model.encode(text) for texts in captions for text in texts], features), own)
