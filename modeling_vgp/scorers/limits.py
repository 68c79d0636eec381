"""How much text one image may have. Memory grows with its words, and with the square of its phrases."""

from collections.abc import Iterable, Sequence

from processors.phrases.places import Span

MAX_CHARACTERS = 100_000
MAX_PHRASES = 2000
# Training keeps every layer's pairs, for a whole batch of images.
MAX_TRAINING_PHRASES = 300


def check_characters(captions: Iterable[str]) -> None:
    """A repeated caption is read once, and so counts once."""
    if (count := sum(map(len, set(captions)))) > MAX_CHARACTERS:
        raise ValueError(f"the image's captions have {count:,} characters, and the limit is {MAX_CHARACTERS:,}.")


def check_phrases(spans: Sequence[Span], limit: int = MAX_PHRASES) -> None:
    """Phrases that overlap can hold more text than their captions do."""
    if len(spans) > limit:
        raise ValueError(f"the image has {len(spans):,} phrases, and the limit is {limit:,}.")
    if (count := sum(end - start for start, end in spans)) > MAX_CHARACTERS:
        raise ValueError(f"the image's phrases have {count:,} characters, and the limit is {MAX_CHARACTERS:,}.")
