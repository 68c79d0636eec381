"""Finds the phrases of a caption, with a small tagger over word vectors."""

import random
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence

from processors.phrases.places import Span, covered_words, is_content_word
from processors.phrases.word_vectors import UNKNOWN, WordVectors
from processors.text.words import find_words, split_words

FINDER_FILE = "phrase_finder.safetensors"
OUTSIDE, BEGIN, INSIDE = range(3)
_WIDTH, _SUFFIXES, _BATCH_SIZE, _UNKNOWN_RATE = 96, 1024, 64, 0.03
# From an owner's last character to what it owns, whether or not the mark was taken into the owner's phrase.
_POSSESSIVE = re.compile(r"(?:. ?['’]s|s ?['’]|(?<=['’])s|(?<=s)['’]|(?<=s )['’]) +", re.IGNORECASE)


class PhraseFinder(nn.Module):
    """Tags each word as outside, beginning or inside a phrase. It reads lower case, so capitals never matter."""

    def __init__(self, vectors: WordVectors) -> None:
        super().__init__()
        self.vectors = vectors
        self.words = nn.Linear(vectors.width, _WIDTH)
        self.suffixes = nn.Embedding(_SUFFIXES, _WIDTH)
        self.reader = nn.GRU(_WIDTH, _WIDTH, bidirectional=True)
        self.tags = nn.Sequential(nn.Linear(2 * _WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 3))
        nn.init.normal_(self.suffixes.weight, std=0.1)

    def forward(self, captions: Sequence[Tensor]) -> Tensor:
        """From each caption's (words, 2) vector rows and suffixes to the logits of all the words, end to end."""
        rows, suffixes = torch.cat(list(captions)).T
        if self.training:
            rows = rows.masked_fill(torch.rand(len(rows)) < _UNKNOWN_RATE, UNKNOWN)
        vectors = nn.functional.layer_norm(self.vectors.table[rows], [self.vectors.width])
        return self.tags(read_captions(self.reader, self.words(vectors) + self.suffixes(suffixes), map(len, captions)))

    @torch.no_grad()
    def find(self, captions: Sequence[str]) -> list[list[Span]]:
        """The character offsets of each caption's phrases."""
        words = [_word_spans(caption) for caption in captions]
        encoded = [self._encode(caption, spans) for caption, spans in zip(captions, words, strict=True) if spans]
        tags = iter(self(encoded).argmax(1).tolist() if encoded else ())
        found = []
        for caption, spans in zip(captions, words, strict=True):
            phrases: list[Span] = []
            previous = OUTSIDE
            for (start, end), tag in zip(spans, tags, strict=False):
                if tag == BEGIN and caption[start:end].lower() in ("'", "’", "'s", "’s"):
                    tag = OUTSIDE
                is_owned = tag != OUTSIDE and phrases and _owns(caption, phrases[-1], (start, end))
                if is_owned or (tag == INSIDE and previous != OUTSIDE):
                    phrases[-1] = (phrases[-1][0], end)
                elif tag != OUTSIDE:
                    phrases.append((start, end))
                previous = tag
            found.append([(start, end) for start, end in phrases if _has_noun(caption[start:end])])
        return found

    def learn(self, captions: Sequence[str], phrases: Sequence[Sequence[Span]], steps: int, seed: int) -> None:
        rng = random.Random(seed)
        usable = [index for index, caption in enumerate(captions) if caption.strip()]
        optimizer = torch.optim.AdamW(self.parameters(), lr=4e-3)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
        self.train()
        for _ in range(steps):
            examples = [self._example(captions[i], phrases[i], rng) for i in rng.choices(usable, k=_BATCH_SIZE)]
            logits = self([inputs for inputs, _ in examples])
            nn.functional.cross_entropy(logits, torch.cat([tags for _, tags in examples])).backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        self.half().float().eval()  # Rounded as on disk, so that saving changes no result.

    def save(self, folder: Path) -> None:
        save_file({name: weights.half() for name, weights in self.state_dict().items()}, folder / FINDER_FILE)

    @classmethod
    def load(cls, folder: Path, vectors: WordVectors) -> "PhraseFinder":
        with torch.random.fork_rng(devices=[]):
            finder = cls(vectors)
        finder.load_state_dict(load_file(folder / FINDER_FILE))
        return finder.eval()

    def _encode(self, caption: str, spans: Sequence[Span]) -> Tensor:
        words = [caption[start:end].lower() for start, end in spans]
        suffixes = [zlib.crc32(word[-3:].encode(errors="replace")) % _SUFFIXES for word in words]
        return torch.tensor([list(map(self.vectors.row, words)), suffixes]).T

    def _example(self, caption: str, phrases: Sequence[Span], rng: random.Random) -> tuple[Tensor, Tensor]:
        words = _word_spans(caption)
        tags = [OUTSIDE] * len(words)
        for start, end in (covered_words(words, span) for span in phrases if _has_noun(caption[slice(*span)])):
            tags[start:end] = [BEGIN] + [INSIDE] * (end - start - 1)
        if len(words) > 1 and caption.endswith(".") and rng.random() < 0.5:  # Users often leave the stop off.
            words, tags = words[:-1], tags[:-1]
        return self._encode(caption, words), torch.tensor(tags)


def _owns(caption: str, owner: Span, word: Span) -> bool:
    """As in "the girls' coach", but not "he's a coach" or "the man's a coach"."""
    is_marked = _POSSESSIVE.fullmatch(caption, owner[1] - 1, word[0])
    return bool(is_marked) and _has_noun(caption[slice(*owner)]) and is_content_word(caption[slice(*word)].lower())


def _has_noun(phrase: str) -> bool:
    """Flickr30k Entities also marks pronouns, and the "there" of "there is"."""
    words = split_words(phrase.lower())
    is_named = any(is_content_word(word) and word not in ("there", "here", "where") for word in words)
    return is_named and words not in (["each", "other"], ["one", "another"], ["eachother"])


def _word_spans(caption: str) -> list[Span]:
    return [word.span() for word in find_words(caption)]


def read_captions(reader: nn.GRU, words: Tensor, lengths: Iterable[int]) -> Tensor:
    """Run a recurrent layer over each caption alone. `words`, like the result, has them end to end."""
    order = pack_sequence(torch.arange(len(words), device=words.device).split(list(lengths)), enforce_sorted=False)
    states, _ = reader(order._replace(data=words.index_select(0, order.data)))
    return states.data.index_select(0, order.data.argsort())
