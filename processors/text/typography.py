"""Gives a lower-cased paraphrase the capitals and the final punctuation of its source."""

from collections.abc import Container

from processors.text.words import capitalise, join_words, split_words

_STOPS = ".!?…"


def _without_stop(words: list[str]) -> tuple[list[str], list[str]]:
    end = len(words)
    while end and not words[end - 1].strip(_STOPS):
        end -= 1
    return words[:end], words[end:]


def match_source(paraphrase: str, source: str, names: Container[str] = ()) -> str:
    """`names` are the source's proper nouns, in lower case.

    >>> match_source("in san diego , a dog 's ball .", "A ball of a dog in San Diego!")
    "In San Diego, a dog's ball!"
    """
    typed, stop = _without_stop(split_words(source))
    words, own_stop = _without_stop(split_words(paraphrase.lower()))
    if typed and typed[-1] in '"”' and _without_stop(typed[:-1])[1]:  # The source's stop is inside its quotes.
        stop = own_stop
    if stop == ["."] and words and words[-1].endswith("."):  # As in "U.S."
        stop = []
    if source.isupper():
        return join_words(words + stop).upper()
    if source.istitle() and len(typed) > 1:
        return join_words([word[0].upper() + word[1:] if word != "n't" else word for word in words] + stop)

    first = next((index for index, word in enumerate(typed) if word[0].isalnum()), len(typed))
    opening, rest = "".join(typed[first : first + 1]), typed[first + 1 :]
    # A word typed both ways, or a lone letter ("the letter A"), is most likely an ordinary word here.
    spellings = {word.lower(): word for word in sorted(rest, key=str.islower) if len(word) > 1 or word == "I"}
    # The opening word's capital is only the sentence's, unless the word is a name or has others.
    if opening.lower() in names or opening[1:] != opening[1:].lower():
        spellings.setdefault(opening.lower(), opening)
    spelt = [spellings.get(word, word) for word in words]
    text = join_words(spelt + stop)
    is_sentence_case = opening[:1].isupper() or (opening[:1].isdigit() and bool(stop))
    return capitalise(text) if is_sentence_case and spelt[:1] == words[:1] else text
