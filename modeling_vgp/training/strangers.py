"""Phrases of other images, as negatives. Inside one image, "a bus" and "a train" are seldom two things."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from processors.corpora.grounded_data import NO_CLUSTER
from processors.phrases.word_vectors import UNKNOWN, WordVectors
from processors.text.words import split_words

# Two nouns are drawn less as more of the rarer one's clusters hold both, and from this share on, never. With too few
# clusters, or too few of several phrases, the data can't say.
_KIN_SHARE, _FEWEST_CLUSTERS, _FEWEST_SHARED, _MOST_NOUNS = 0.25, 15, 5, 2000
# The powers to which a pair's draw follows its nouns' likeness, rarity and plainness. A plain name, such as "bus", is
# one that other captions repeat, as they seldom do a vague one, such as "vehicle".
_LIKENESS, _RARITY, _PLAINNESS, _PAIRS_PER_PHRASE = 8, 0.65, 3, 4


class Strangers:
    """Knows which common nouns look alike, and yet seldom name one thing. A phrase's noun is its last word."""

    def __init__(self, rows: Iterable[Mapping[str, Any]], vectors: WordVectors) -> None:
        """`rows` are encoded, with their `clusters`."""
        alone, shared, repeated = Counter[int](), Counter[int](), Counter[int]()
        together = Counter[tuple[int, int]]()
        for row in rows:
            clusters = defaultdict(list)
            for cluster, (_, end) in zip(row["clusters"], row["phrase_spans"], strict=True):
                if cluster != NO_CLUSTER and row["input_ids"][end - 1] != UNKNOWN:
                    clusters[cluster].append(row["input_ids"][end - 1])
            for mentions in clusters.values():
                alone.update(nouns := sorted(set(mentions)))
                shared.update(nouns if len(mentions) > 1 else ())
                repeated.update(noun for noun in nouns if mentions.count(noun) > 1)
                together.update(combinations(nouns, 2))
        common = [noun for noun, count in alone.most_common(_MOST_NOUNS) if count >= _FEWEST_CLUSTERS]
        common = [noun for noun in common if shared[noun] >= _FEWEST_SHARED]
        self.vectors = vectors
        # Rare nouns share the last place, and are nobody's strangers.
        self.places = torch.full((len(vectors.table),), len(common))
        self.places[common] = torch.arange(len(common))
        directions = normalize(vectors.table[common])
        own = torch.tensor([((repeated[n] + 1) / (shared[n] + 2)) ** _PLAINNESS / alone[n] ** _RARITY for n in common])
        weights = (_LIKENESS * directions @ directions.T).exp() * own.outer(own)
        self.weights = torch.nn.functional.pad(weights, (0, 1, 0, 1)).fill_diagonal_(0)
        kinship = {pair: count / min(map(alone.__getitem__, pair)) for pair, count in together.items()}
        plurals = ((word, word + ending) for word in vectors.rows for ending in ("s", "es"))
        kinship |= {(vectors.rows[one], vectors.rows[many]): 1 for one, many in plurals if many in vectors.rows}
        first, second = self.places[torch.tensor(list(kinship), dtype=torch.long).view(-1, 2)].T
        shares = torch.zeros_like(self.weights).index_put((first, second), torch.tensor([*kinship.values()]).float())
        self.weights *= (1 - shares.maximum(shares.T) / _KIN_SHARE).relu()

    def pairs(self, batch: Mapping[str, Tensor]) -> Tensor:
        """(pairs, 2): a random draw of places among the batch's phrases, from different images. Most look alike."""
        real = batch["phrase_mask"].cpu()
        nouns = self.places[batch["input_ids"].gather(1, batch["phrase_spans"][..., 1] - 1).cpu()[real]]
        images, phrases = real.nonzero().T
        weights = (self.weights[nouns][:, nouns] * (images[:, None] < images)).flatten()
        if not weights.any():
            return batch["input_ids"].new_zeros(0, 2)
        total = weights.cumsum(0)
        drawn = torch.searchsorted(total, torch.rand(_PAIRS_PER_PHRASE * len(nouns)) * total[-1])
        places = images * real.shape[1] + phrases
        return places[torch.stack([drawn // len(nouns), drawn % len(nouns)], 1)].to(batch["input_ids"].device)

    def short_rows(self, rows: list[dict[str, Any]], count: int) -> Iterator[dict[str, Any]]:
        """Rows of two captions of one image, or of two bare phrases. In half, a stranger takes one phrase's place."""
        rng, named = random.Random(0), defaultdict(list)
        for row in rows:
            for caption, spans in zip(row["captions"], row["phrases"], strict=True):
                for start, end in spans:
                    named[self._place(caption[start:end])].append(caption[start:end])
        popularity = torch.tensor([len(named[place]) ** 0.5 for place in range(len(self.weights))])
        for row in rng.choices([row for row in rows if len(row["captions"]) > 1] or rows, k=count):
            chosen = rng.sample(range(len(row["captions"])), min(2, len(row["captions"])))
            captions, phrases, chains = ([row[name][at] for at in chosen] for name in ("captions", "phrases", "chains"))
            if not (shared := [at for at, chain in enumerate(chains[0]) if chain is not None and chain in chains[-1]]):
                continue
            # A rare noun is chosen more often, or most rows would be about people.
            places = [self._place(captions[0][slice(*phrases[0][at])]) for at in shared]
            [(at, place)] = rng.choices(list(zip(shared, places, strict=True)), (1 / popularity[places]).tolist())
            if rng.random() < 0.3:
                texts = [captions[0][slice(*phrases[0][at])]]
                texts.append(captions[-1][slice(*phrases[-1][chains[-1].index(chains[0][at])])])
                captions, phrases, chains, at = texts, [[[0, len(text)]] for text in texts], [["0"], ["0"]], 0
            start, end = phrases[0][at]
            stands_apart = sum(first < end and start < last for first, last in phrases[0]) == 1
            if rng.random() < 0.5 and stands_apart and (weights := self.weights[place] * popularity).any():
                stranger = rng.choice(named[rng.choices(range(len(weights)), weights.tolist())[0]])
                captions[0], phrases[0] = _replaced(captions[0], phrases[0], at, stranger)
                chains[0] = [*chains[0][:at], "a stranger", *chains[0][at + 1 :]]
            yield {"captions": captions, "phrases": phrases, "chains": chains}

    def _place(self, phrase: str) -> int:
        return int(self.places[self.vectors.row(split_words(phrase)[-1])])


def _replaced(caption: str, spans: list[Any], at: int, phrase: str) -> tuple[str, list[list[int]]]:
    start, end = spans[at]
    moved = [[place + (len(phrase) - (end - start)) * (place >= end) for place in span] for span in spans]
    return caption[:start] + phrase + caption[end:], moved
