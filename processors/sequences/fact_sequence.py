"""A caption as its facts, in order, with style tokens where a writer is free to choose.

The model reads this sequence in place of the paper's nouns. It is never told an indefinite article, a comma,
agreement or a verb's inflection, nor which words say that clothes are worn or that two things happen at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from processors.sequences.object_sequence import OBJECTS_MARKER
from processors.text.parsed_sentence import ParsedSentence, Word
from processors.text.style_words import ANIMATE, COLOURS, WORN
from processors.text.words import split_words

BE, PRESENT, ING, PARTICIPLE = "<BE>", "<PRESENT>", "<ING>", "<PARTICIPLE>"
WEARS, MEANWHILE, RELATIVE, END = "<WEARS>", "<MEANWHILE>", "<RELATIVE>", "<END>"
STYLE_TOKENS = (BE, PRESENT, ING, PARTICIPLE, WEARS, MEANWHILE, RELATIVE, END)
VERB_FORMS = {"VBZ": PRESENT, "VBP": PRESENT, "VBG": ING, "VBN": PARTICIPLE}


@dataclass(frozen=True)
class Slot:
    """One place in a sentence: what the model reads for it, and the wordings that it may write there.

    `sources` are the source's words that it stands for. If `copied`, it is written just as that word was typed.
    """

    facts: tuple[str, ...]
    choices: tuple[str, ...]
    sources: tuple[int, ...] = ()
    copied: bool = False

    @property
    def is_style(self) -> bool:
        """Whether the model is told only what kind of words go here."""
        return self.facts in ((BE,), (WEARS,), (MEANWHILE,), (RELATIVE,))


@dataclass(frozen=True)
class FactSequence:
    """What `ViPGProcessor.split` gives for `object_scope="facts"`. `words` is the wording that goes with it."""

    words: list[str]
    objects: list[str]

    @classmethod
    def of(cls, slots: Sequence[Slot], stop: str) -> "FactSequence":
        words = [word for slot in slots for word in slot.choices[0].split()]
        return cls([*words, *stop], [*(fact for slot in slots for fact in slot.facts), *stop])

    @property
    def relation(self) -> list[str]:
        """Always hidden, as it would give the source's style away."""
        return []

    @property
    def sequence(self) -> list[str]:
        return [OBJECTS_MARKER, *self.objects, END]

    def __str__(self) -> str:
        return " ".join(self.sequence)


def garment_after(sentence: ParsedSentence, word: Word) -> Word | None:
    """What is worn, if `word` is the "in" or "wearing" of a phrase such as "a man in a red shirt"."""
    if word.text not in ("in", "wearing") or sentence[word.at - 1].text in ("is", "are", "not", "and", "while"):
        return None
    thing = next(iter(word.below("pobj", "dobj")), None)
    is_colour = thing and thing.text in COLOURS and not thing.below("det")
    wearer = sentence[word.at - 1]
    is_wearer = wearer.is_a(ANIMATE) or wearer.text == "dressed" or word.text == "wearing"
    return thing if thing and is_wearer and (thing.is_a(WORN) or is_colour) else None


def own_slots(sentence: ParsedSentence) -> list[Slot]:
    """A slot for each word, in the style that the sentence has."""
    return [_own_slot(sentence, word) for word in sentence]


def _own_slot(sentence: ParsedSentence, word: Word) -> Slot:
    written = tuple(split_words(word.piece.typed.lower()))
    facts = written
    if not word.piece.plain:
        pass
    elif word.text == "," or (word.text in ("a", "an") and word.tag == "DT"):
        facts = ()
    elif word.text in ("is", "are"):
        facts = (BE,)
    elif word.text == "dressed" and garment_after(sentence, sentence[word.at + 1]):
        facts = ()
    elif garment_after(sentence, word):
        facts = (WEARS,)
    elif word.text in ("while", "as") and word.dep == "mark":
        facts = (MEANWHILE,)
    elif word.text in ("who", "that", "which") and word.tag in ("WP", "WDT"):
        facts = (RELATIVE,)
    elif word.tag in VERB_FORMS and word.dep not in ("amod", "compound") and word.lemma.isalpha():
        facts = (VERB_FORMS[word.tag], word.lemma)
    return Slot(facts, (" ".join(written),), (word.at,), copied=True)
