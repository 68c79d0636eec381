"""Loads the spaCy pipeline that tags captions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import spacy
from spacy.language import Language

from processors.threads import Turns

_TURNS = Turns()


@contextmanager
def tagging(tagger: Language) -> Iterator[None]:
    """Afterwards the vocabulary forgets the new words, which would break another thread's work, so threads queue."""
    with _TURNS, tagger.memory_zone():
        yield


def load_tagger(name: str | Path) -> Language:
    """`name` is an installed spaCy pipeline, or the folder of one."""
    try:
        tagger = spacy.load(name)
    except Exception as error:  # A damaged file raises whatever its own parser does.
        raise OSError(f"Cannot load the spaCy pipeline {name}, which is missing or corrupt: {error}") from error
    if "tagger" not in tagger.pipe_names:
        raise ValueError(f"The spaCy pipeline {name} has no tagger, so it cannot find nouns.")
    with tagging(tagger):
        tagger("A dog.")  # The first use changes the parser's saved settings, and so `Dataset.map`'s fingerprint.
    return tagger
