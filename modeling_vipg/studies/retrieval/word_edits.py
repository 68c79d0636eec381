"""The simplest augmentation: delete words and swap words, at random."""

import random

from processors.text.words import join_words, split_words

EDIT_RATE = 0.1


def edit_words(text: str, rng: random.Random) -> str:
    """Deletes a tenth of the words or swaps as many pairs, at least one. A single word stays as it is."""
    words = [word for word in split_words(text) if any(map(str.isalnum, word))]
    if len(words) < 2:
        return text
    deletes = rng.random() < 0.5
    for _ in range(max(1, round(EDIT_RATE * len(words)))):
        first, second = rng.sample(range(len(words)), 2)
        if deletes:
            del words[first]
        else:
            words[first], words[second] = words[second], words[first]
    return join_words(words)
