"""Which sentences are worth giving to a model that has only ever read English captions."""

import re
import unicodedata

from transformers import PreTrainedTokenizerBase

from processors.restyle.analysis.reading import Reading
from processors.text.inflection import in_dictionary
from processors.text.ngram_counts import START
from processors.text.style_words import ANIMATE, word_class
from processors.text.words import split_words

MAX_SENTENCE_TOKENS = 120
MAX_SENTENCE_WORDS, MAX_SENTENCE_CHARACTERS, MAX_FACT_TOKENS = 100, 800, 200
NO_WORDS = "there are no words to reword"

_MARKUP = re.compile(r"[*_\[\]{}<>|\\]|://|\bwww\.")
_OPEN_QUOTE = re.compile(r"(?<!\S)['‘](?!s\b)\w[^'’]*$")
# A line that a capital starts and no stop ends, then a small letter. A list of lower-case captions has no capital.
_WRAPPED = re.compile(r"[A-Z][^.!?\n]*(?:\n[ \t]*[a-z][^.!?\n]*)+")
_FOREIGN, _PERSONAL = word_class("foreign"), word_class("personal")


def out_of_scope(sentence: str, tokenizer: PreTrainedTokenizerBase) -> str:
    """Why the model would only mangle this sentence, or nothing if it can be tried."""
    categories = set(map(unicodedata.category, sentence))
    if "Cs" in categories:
        return "the text is not valid Unicode"
    words = split_words(sentence.lower())
    lengths = [len(ids) for ids in tokenizer(words)["input_ids"]]
    if sum(lengths) > MAX_SENTENCE_TOKENS:
        return f"a sentence is longer than {MAX_SENTENCE_TOKENS} tokens"
    known = [length == 1 for word, length in zip(words, lengths, strict=True) if any(map(str.isalpha, word))]
    if not known:
        return NO_WORDS
    if 3 * sum(known) < len(known):
        return "most of the words are unknown to the model, which reads English descriptions"
    if "So" in categories or _MARKUP.search(sentence):
        return "the model cannot keep markup, web addresses, emoji or other symbols"
    return ""


def cannot_read(text: str, start: int, end: int, tokenizer: PreTrainedTokenizerBase) -> str:
    """Why the sentence at these offsets isn't worth parsing, or nothing. This is for a model that reads facts."""
    sentence = text[start:end]
    if "Cs" in map(unicodedata.category, sentence):
        return "the text is not valid Unicode"
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        return f"a sentence is longer than {MAX_SENTENCE_CHARACTERS} characters"
    if len(sentence.encode()) > MAX_FACT_TOKENS / 2 and len(tokenizer.tokenize(sentence.lower())) > MAX_FACT_TOKENS:
        return f"a sentence is longer than {MAX_FACT_TOKENS} tokens"
    if not any(map(str.isalpha, sentence)):
        return NO_WORDS
    before = text[max(start - MAX_SENTENCE_CHARACTERS, 0) : start]
    is_open = any(part.count(a) != part.count(b) for part in (sentence, before) for a, b in ("()", "[]", "{}", "“”"))
    if is_open or sentence.count('"') % 2 or _OPEN_QUOTE.search(sentence) or before.count("```") % 2:
        return "a bracket or a quotation runs past the end of a sentence"
    around = _WRAPPED.finditer(text, start - len(before), end + MAX_SENTENCE_CHARACTERS)
    return "a line break splits a sentence" if any(m.start() < end and start < m.end() for m in around) else ""


def cannot_restyle(reading: Reading) -> str:
    """Why no rule can be trusted with this sentence, or nothing."""
    sentence, usage = reading.sentence, reading.usage
    words = [word.text for word in sentence if reading.is_free([word]) and word.text[0].isalpha()]
    if not len(sentence):
        return "a list of tags has no sentence to reword"
    if len(sentence) > MAX_SENTENCE_WORDS:
        return f"a sentence is longer than {MAX_SENTENCE_WORDS} words"
    if not words:
        return NO_WORDS
    known = [word for word in words if usage(word) >= 5 or in_dictionary(word.rpartition("-")[2])]
    has_grammar = any(usage(word) >= usage(START) / 100 for word in words if word != "a")
    if (
        2 * len(known) < len(words)
        or (4 * len(known) < 3 * len(words) and not has_grammar)
        or _FOREIGN.intersection(words)
    ):
        return "the text doesn't look like English"
    return "" if _is_description(reading) else "the text doesn't look like a description"


def _is_description(reading: Reading) -> bool:
    """Not a question, an order or talk, nor a plain statement about things that captions never show."""
    sentence = reading.sentence
    root = next((word for word in sentence if word.dep == "ROOT"), sentence[0])
    is_talk = any(
        word.text in _PERSONAL and word.piece.plain and word.tag.startswith(("PRP", "UH")) for word in sentence
    )
    has_modal = any(word.tag == "MD" for word in root.children)
    if sentence.stop == "?" or is_talk or has_modal or sentence[0].tag == "VB":
        return False
    nouns = [word for word in sentence if word.is_noun and word.at not in reading.names and in_dictionary(word.text)]
    are_unseen = 2 * sum(
        reading.usage(noun.lemma) + reading.usage(noun.text) < 40 and not noun.is_a(ANIMATE) for noun in nouns
    ) > len(nouns)
    return not (
        are_unseen
        and root.tag in ("VBZ", "VBP", "VBD")
        and sentence[0].text not in ("a", "an")
        and sentence[0].tag != "CD"
    )
