"""Writes decoded slots as the source was typed: its spelling, capitals, spacing, markup and ending."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from processors.restyle.analysis.reading import Reading
from processors.sequences.fact_sequence import Slot
from processors.text.parsed_sentence import has_no_telling_case
from processors.text.words import capitalise, join_words

_GLUED = (",", ";", ":", "'s", "’s", "'", "’")
_INITIALS = ("TV", "SUV", "ATV", "ATM", "RV", "DJ", "CD", "DVD", "PC", "BMX", "BBQ", "MP3")
_SPELLINGS = {word.lower(): word for initials in _INITIALS for word in (initials, f"{initials}s")}
# As in the corpora: "a dog , running ."
_TOKENISED = re.compile(r"\w [.,](?: |$)")


@dataclass(frozen=True)
class Written:
    """`places` has each slot's character offsets. `shown` is the text with stand-ins, as the checks read it."""

    text: str
    places: list[range]
    shown: str


def write(reading: Reading, slots: Sequence[Slot], wordings: Sequence[str]) -> Written:
    sentence, source = reading.sentence, reading.sentence.text
    text, places, shown = source[: sentence[0].piece.start], [], []
    for at, (slot, wording) in enumerate(zip(slots, wordings, strict=True)):
        word = sentence[slot.sources[0]] if slot.copied else None
        typed = word.piece.typed if word else _in_source_case(wording, source)
        if word and word.at == 0 and at and word.at not in reading.names and not has_no_telling_case(source):
            typed = typed.lower()
        if at == 0 and _starts_with_capital(reading) and not (word and word.at in reading.names):
            typed = capitalise(typed) if not word or word.piece.plain else typed
        if at and word and slots[at - 1].copied and slots[at - 1].sources[0] == word.at - 1:
            text += source[sentence[word.at - 1].piece.end : word.piece.start]
        elif at and (wording not in _GLUED or _TOKENISED.search(source)):
            text += " "
        places.append(range(len(text), len(text) + len(typed)))
        text += typed
        shown.append(word.piece.shown if word and not word.piece.plain else typed)
    return Written(text + sentence.ending, places, join_words([*shown, "."]))


def _starts_with_capital(reading: Reading) -> bool:
    first = reading.sentence[0].piece.typed
    if first[0].isupper():
        return True
    return (
        bool(reading.sentence.stop) and (first != first.lower() or not first[0].isalpha()) and not _is_corpus(reading)
    )


def _is_corpus(reading: Reading) -> bool:
    return reading.sentence.text.islower() and bool(_TOKENISED.search(reading.sentence.text))


def _in_source_case(wording: str, source: str) -> str:
    if "’" in source:
        wording = wording.replace("'", "’")
    if source.isupper():
        return wording.upper()
    if has_no_telling_case(source) and wording not in _GLUED:
        return " ".join(map(capitalise, wording.split()))
    return wording if source.islower() else _SPELLINGS.get(wording, wording)
