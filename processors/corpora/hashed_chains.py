"""Phrases and chains that were marked on public captions, and are stored under the captions' hashes."""

import warnings
from pathlib import Path

from datasets import Dataset

from processors.corpora.opening import open_corpus, usable_rows
from processors.corpora.pairs import source_hash
from processors.datafiles import ReadOptions, open_data
from processors.datafiles.fields.exact_json import plain


def read_hashed_chains(labels: Path, data: str | Path) -> Dataset:
    """A row of `labels` is an image, with `hashes`, `phrases` and `chains`. Its captions are looked up in `data`.

    Like a hash, a phrase's offsets count only letters and digits, so they hold however the caption is spaced.
    """
    texts = {source_hash(each.text): each.text for _, row in usable_rows(open_corpus(data)) for each in row.captions}
    rows, missing = [], 0
    for _, row in usable_rows(open_data(labels, ReadOptions(column="hashes"))):
        hashes, phrases, chains = (plain(row.fields.get(name)) for name in ("hashes", "phrases", "chains"))
        if not all(each in texts for each in hashes):
            missing += 1
            continue
        captions = [texts[each] for each in hashes]
        try:
            spans = [_in_characters(*marked) for marked in zip(captions, phrases, strict=True)]
        except (IndexError, TypeError, ValueError) as error:
            raise ValueError(f"{row.place}: the phrases don't fit the captions ({error}).") from error
        rows.append({"captions": captions, "phrases": spans, "chains": chains})
    if not rows:
        raise ValueError(f"{data} has none of the images that {labels} marks.")
    if missing:
        warnings.warn(f"Leaving out {missing:,} images of {labels}, whose captions aren't in {data}.", stacklevel=2)
    return Dataset.from_list(rows)


def _in_characters(caption: str, spans: list[list[int]]) -> list[list[int]]:
    places = [at for at, character in enumerate(caption) if character.isalnum()]
    return [[places[start], places[end - 1] + 1] for start, end in spans]
