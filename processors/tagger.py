"""Loads the spaCy pipeline that tags captions."""

from pathlib import Path

import spacy
from spacy.language import Language


def load_tagger(name: str | Path) -> Language:
    """`name` is an installed spaCy pipeline, or the folder of one."""
    try:
        tagger = spacy.load(name)
    except Exception as error:  # A damaged file raises whatever its own parser does.
        raise OSError(f"Cannot load the spaCy pipeline {name}, which is missing or corrupt: {error}") from error
    if "tagger" not in tagger.pipe_names:
        raise ValueError(f"The spaCy pipeline {name} has no tagger, so it cannot find nouns.")
    return tagger
