"""A table of word vectors small enough to ship: the words of the training captions, and other common ones."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from processors.text.words import split_words

PADDING, UNKNOWN = 0, 1
WORDS_FILE, VECTORS_FILE = "words.json", "word_vectors.safetensors"
# For each row kept, this many rarer words borrow the row nearest to their own vector.
_BORROWERS_PER_ROW = 2


class WordVectors:
    """`rows` maps lower-case words to rows of `table`. Rows 0 and 1 are zero, and the commonest words come next."""

    def __init__(self, rows: Mapping[str, int], table: Tensor) -> None:
        self.rows = dict(rows)
        self.table = table.half().float()  # Rounded as on disk, so that saving changes no result.

    @property
    def width(self) -> int:
        return self.table.shape[1]

    def row(self, word: str) -> int:
        """An unlisted word is tried without its accents, and then by the last known part of a compound."""
        word = word.lower().replace("’", "'")
        if word in self.rows:
            return self.rows[word]
        plain = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
        forms = [plain, plain.replace("-", ""), *reversed(re.split(r"[-/]", plain))]
        return next((self.rows[form] for form in forms if form in self.rows), UNKNOWN)

    def save(self, folder: Path) -> None:
        (folder / WORDS_FILE).write_text(json.dumps(self.rows, separators=(",", ":")), encoding="utf-8")
        save_file({"vectors": self.table.half()}, folder / VECTORS_FILE)

    @classmethod
    def load(cls, folder: Path) -> "WordVectors":
        return cls(json.loads((folder / WORDS_FILE).read_bytes()), load_file(folder / VECTORS_FILE)["vectors"])

    @classmethod
    def from_spacy(cls, name: str | Path, captions: Iterable[str], size: int) -> "WordVectors":
        """Keep `size` of a spaCy pipeline's vectors: first the captions' words, then its own in its own order."""
        import spacy

        try:
            vocab = spacy.load(name).vocab
        except OSError as error:
            raise OSError(f"Cannot load the spaCy pipeline {name}, for its word vectors: {error}") from error
        if not vocab.vectors.size:
            raise ValueError(f"The spaCy pipeline {name} has no word vectors.")
        counts = Counter(word for caption in captions for word in split_words(caption.lower()))
        listed = (vocab.strings[key] for key, _ in sorted(vocab.vectors.key2row.items(), key=lambda item: item[1]))
        repeated = [word for word, count in counts.most_common() if count > 1 and vocab.has_vector(word)]
        general = [word for word in listed if word.isalpha() and word.islower()][: size * (1 + _BORROWERS_PER_ROW)]
        words = list(dict.fromkeys([*repeated, *general, *filter(vocab.has_vector, counts)]))
        if not words:
            raise ValueError(f"The spaCy pipeline {name} has no vector for any lower-case word.")
        vectors = torch.stack([torch.tensor(vocab.get_vector(word)) for word in words])
        kept = vectors[:size]
        directions = torch.nn.functional.normalize(kept).T
        nearest = [row for block in vectors[size:].split(2048) for row in (block @ directions).argmax(1).tolist()]
        rows = {word: row + UNKNOWN + 1 for word, row in zip(words, [*range(len(kept)), *nearest], strict=True)}
        return cls(rows, torch.cat([kept.new_zeros(UNKNOWN + 1, kept.shape[1]), kept]))
