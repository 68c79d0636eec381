"""The little that the hard checks take from the source's parse."""

from collections.abc import Sequence
from dataclasses import dataclass

from processors.text.link_words import closed_class
from processors.text.parsed_sentence import ParsedSentence, Word

_LASTING, _ACCOMPANYING = closed_class("lasting"), closed_class("accompanying")
_FINITE = ("VB", "VBZ", "VBP", "VBD")


@dataclass(frozen=True)
class Grammar:
    """All are places of tokens. `steps` are runs of verbs that one subject does in turn: "walks, turns and sits".

    `is_request` holds for an order, a question, or another text that starts with its verb.
    """

    verbs: frozenset[int] = frozenset()
    steps: Sequence[Sequence[int]] = ()
    is_request: bool = False


def read_grammar(sentence: ParsedSentence, tokens: Sequence[range]) -> Grammar:
    """`tokens` has the places of each word's tokens."""
    runs: list[list[Word]] = []
    for word in sentence:
        if word.tag in _FINITE and word.dep not in ("aux", "xcomp"):
            if runs and sentence[word.at - 1].text in ("and", ",", "then") and not word.below("nsubj"):
                runs[-1].append(word)
            else:
                runs.append([word])
    steps = [[word for word in run if word.lemma not in _ACCOMPANYING] for run in runs if not _lasts(sentence, run[0])]
    return Grammar(
        frozenset(tokens[word.at][-1] for word in sentence if word.is_verb),
        [[tokens[word.at][-1] for word in run] for run in steps if len(run) > 1],
        sentence.stop == "?" or sentence[0].tag in _FINITE,
    )


def _lasts(sentence: ParsedSentence, verb: Word) -> bool:
    return verb.lemma in _LASTING and sentence[verb.at + 1].text not in ("up", "down")
