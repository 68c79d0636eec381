"""The unordered pairs of each image's phrases, and the evidence about a pair that needs no weights."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

WORDING_FEATURES, AGREEMENT_FEATURES = 11, 14


class PhrasePairs:
    """Lists each pair once, with no padding, so the layers over pairs cost a fraction of what a square would."""

    def __init__(self, phrase_mask: Tensor, captions: Tensor, starts: Tensor) -> None:
        """All are (batch, phrases): which phrases are real, their captions, and their first words' places."""
        self.size = size = phrase_mask.shape[1]
        self.real = phrase_mask[:, :, None] & phrase_mask[:, None]
        self.same_caption = (captions[:, :, None] == captions[:, None]) & self.real
        image, first, second = self.real.triu(1).nonzero().T
        self.first, self.second = image * size + first, image * size + second
        self._upper, self._lower = self.first * size + second, self.second * size + first

        self.earlier = self.same_caption & (starts[:, None] < starts[:, :, None])
        rank = self.earlier.sum(-1)
        self.previous = (self.earlier & (rank[:, :, None] - rank[:, None] == 1)).float()
        self.opens = (rank == 0).float()

    def ends(self, phrases: Tensor, part: slice) -> tuple[Tensor, Tensor]:
        """(batch, phrases, width) to the first and the second of each pair in that part of the list."""
        flat = phrases.flatten(0, 1)
        return flat.index_select(0, self.first[part]), flat.index_select(0, self.second[part])

    def listed(self, square: Tensor) -> Tensor:
        """(batch, phrases, phrases, width) to (pairs, width)."""
        return square.flatten(0, 2).index_select(0, self._upper)

    def square(self, listed: Tensor) -> Tensor:
        """The reverse of `listed`: symmetric, and zero on the diagonal and the padding."""
        empty = listed.new_zeros(self.real.numel(), listed.shape[1])
        filled = empty.index_copy(0, torch.cat([self._upper, self._lower]), listed.repeat(2, 1))
        return filled.view(*self.real.shape, listed.shape[1])


def unit_length(vectors: Tensor) -> Tensor:
    """In float16 the library's guard against a length of 0 is itself 0."""
    return normalize(vectors.float(), dim=-1).to(vectors.dtype)


def cosines(vectors: Tensor) -> Tensor:
    directions = unit_length(vectors)
    return directions @ directions.mT


def either_order(directed: Tensor) -> list[Tensor]:
    return [torch.minimum(directed, directed.mT), torch.maximum(directed, directed.mT)]


def wording(pairs: PhrasePairs, word_vectors: Tensor, word_keys: Tensor, content: Tensor, last: Tensor) -> Tensor:
    """How alike two phrases' words are, and how the phrases lie. `last` is the place of each one's last word."""
    members, word_vectors = content.float(), word_vectors.float()
    bags = members.new_zeros(*members.shape[:2], int(word_keys.max()) + 1)
    bags = bags.scatter_add(2, word_keys[:, None].expand_as(members), members)[..., 1:].clamp(max=1)
    shared = bags @ bags.mT
    head = word_keys.gather(1, last)
    head_vectors = word_vectors.take_along_dim(last[..., None], dim=1)
    has_head = torch.nn.functional.pad(bags, (1, 0)).gather(2, head[:, None].expand_as(shared))
    features = [
        pairs.same_caption.float(),
        pairs.previous + pairs.previous.mT,
        pairs.opens[:, :, None] * pairs.opens[:, None],
        ((head[:, :, None] == head[:, None]) & (head > 0)[:, None]).float(),
        *either_order(has_head),
        *either_order(shared / bags.sum(-1, keepdim=True).clamp(min=1)),
        cosines(head_vectors),
        cosines(members @ word_vectors),
        cosines(members @ word_vectors - head_vectors * members.gather(2, last[..., None])),
    ]
    return pairs.listed(torch.stack(features, dim=-1))


def agreement(pairs: PhrasePairs, logits: Tensor) -> Tensor:
    """What the other pairs' current scores say about each pair. No feature grows with the number of captions."""
    links = pairs.square(logits.sigmoid()).squeeze(-1).float()
    same_caption, previous = pairs.same_caption.to(links.dtype), pairs.previous
    other_captions = ((pairs.real.float() - same_caption) / same_caption.sum(1, keepdim=True).clamp(min=1)).sum(-1)
    through_others = links @ links
    support = links.sum(-1, keepdim=True)
    features = [
        links,
        # Do the same third phrases go with both?
        *either_order(through_others / (support - links + 0.5)),
        # Has one of them a rival in the other's caption?
        *either_order((links @ same_caption - links).clamp(max=2)),
        # Do the phrases before them, or after them, go together? Does one go with the other's neighbour?
        previous @ links @ previous.mT,
        previous.mT @ links @ previous,
        *either_order(previous @ links @ previous),
        *either_order(previous @ links),
        # How widely is each mentioned, and how well do their captions' other phrases match?
        *either_order((support / other_captions[..., None].clamp(min=1)).clamp(max=2).expand_as(links)),
        normalize(same_caption, p=1, dim=-1) @ links @ normalize(same_caption, p=1, dim=1),
    ]
    return pairs.listed(torch.stack(features, dim=-1)).to(logits.dtype)
