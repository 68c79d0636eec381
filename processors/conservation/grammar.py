"""The little that the hard checks take from the source's parse."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from processors.conservation.tokens import Token
from processors.text.inflection import verb_lemma
from processors.text.link_words import closed_class
from processors.text.parsed_sentence import ParsedSentence, Word

_LASTING, _ACCOMPANYING = closed_class("lasting"), closed_class("accompanying")
_OBJECT_OPENERS = closed_class("determiners") | {"it", "them", "this", "your", "up"}
_FINITE = ("VB", "VBZ", "VBP", "VBD")


@dataclass(frozen=True)
class Grammar:
    """All are places of tokens. `steps` are runs of verbs that one subject does in turn: "walks, turns and sits".

    `is_request` holds for an order, a question, or another text that starts with its verb. `is_phrase` holds for a noun
    phrase that isn't typed as a sentence, and `picks_out` if it also refers to one thing, as "the taller horse" does.
    """

    verbs: frozenset[int] = frozenset()
    steps: Sequence[Sequence[int]] = ()
    is_request: bool = False
    is_phrase: bool = False
    picks_out: bool = False


def read_grammar(sentence: ParsedSentence, tokens: Sequence[range]) -> Grammar:
    """`tokens` has the places of each word's tokens."""
    runs: list[list[Word]] = []
    for word in sentence:
        if (word.tag in _FINITE and word.dep not in ("aux", "xcomp")) or _is_an_order(sentence, word):
            if runs and sentence[word.at - 1].text in ("and", ",", "then") and not word.below("nsubj"):
                runs[-1].append(word)
            else:
                runs.append([word])
    steps = [[word for word in run if word.lemma not in _ACCOMPANYING] for run in runs if not _lasts(sentence, run[0])]
    first = sentence[0]
    # The tagger often takes a verb for a plural noun, as in "a dog runs".
    is_verbless = not any(
        (word.is_verb and word.dep != "amod") or (sentence[word.at - 1].tag == "NN" and verb_lemma(word.text, "VBZ"))
        for word in sentence
    )
    return Grammar(
        frozenset(tokens[word.at][-1] for word in sentence if word.is_verb),
        [[tokens[word.at][-1] for word in run] for run in steps if len(run) > 1],
        sentence.stop == "?" or sentence[0].tag in _FINITE or _is_an_order(sentence, sentence[0]),
        is_verbless and (first.text == "the" or not (sentence.stop or first.piece.typed[0].isupper())),
        first.text == "the" or first.tag not in ("DT", "CD"),
    )


def grammar_of(sentence: ParsedSentence, tokens: Sequence[Token]) -> Grammar:
    """For the tokens of the sentence as it was typed."""
    starts = [token.start for token in tokens]
    places = [range(bisect_left(starts, word.piece.end)) for word in sentence]
    return read_grammar(sentence, places) if places and all(places) else Grammar()


def _is_an_order(sentence: ParsedSentence, word: Word) -> bool:
    """The tagger learnt from captions, and often takes the verb of "open the door" for another kind of word."""
    opens_a_clause = word.at == 0 or sentence[word.at - 1].text in ("and", ",", "then")
    return opens_a_clause and sentence[word.at + 1].text in _OBJECT_OPENERS and bool(verb_lemma(word.text, "VBP"))


def _lasts(sentence: ParsedSentence, verb: Word) -> bool:
    return verb.lemma in _LASTING and sentence[verb.at + 1].text not in ("up", "down")
