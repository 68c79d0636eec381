"""Which sentences are worth giving to a model that has only ever read English captions."""

import re
import unicodedata

from transformers import PreTrainedTokenizerBase

from processors.conservation.fixed_phrases import is_english_word
from processors.text.link_words import closed_class
from processors.text.parsed_sentence import ParsedSentence, has_no_telling_case
from processors.text.words import split_words

MAX_SENTENCE_TOKENS = 120
MAX_SENTENCE_WORDS, MAX_SENTENCE_CHARACTERS, MAX_TOKENS = 100, 800, 200
NO_WORDS = "there are no words to reword"

_MARKUP = re.compile(r"[*_\[\]{}<>|\\]|://|\bwww\.")
_OPEN_QUOTE = re.compile(r"(?<!\S)['‘](?!s\b)\w[^'’]*$")
# A line that a capital starts and no stop ends, then a small letter. A list of lower-case captions has no capital.
_WRAPPED = re.compile(r"[A-Z][^.!?\n]*(?:\n[ \t]*[a-z][^.!?\n]*)+")
_CODE = re.compile(
    r"\b[A-Za-z_][\w.]*\((?!e?s\))[^()\s]*(?:, [^()\s]+)*\)|\w\[\w*\]|[=!+]=|=>"
    r"|&&|\|\||[{};]\s*$(?<!\w\})|^\s*[a-z_][\w.]* = "
    r"|^\s*(?:(?:def|class) \w+[(:]|import [\w.]+(?: as \w+)?$|from [\w.]+ import |#include|\$ \w|SELECT .* FROM )"
)
# A link's address, a quotation, or code that a description quotes.
_PROSE_MARKUP = re.compile(r"\]\([^()]*\)|https?://\S+|`[^`]*`|\"[^\"]*\"|“[^”]*”")
_FOREIGN, _ENGLISH = closed_class("foreign"), closed_class("english")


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
    """Why the sentence at these offsets isn't worth parsing, or nothing."""
    sentence = text[start:end]
    if "Cs" in map(unicodedata.category, sentence):
        return "the text is not valid Unicode"
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        return f"a sentence is longer than {MAX_SENTENCE_CHARACTERS} characters"
    if len(sentence.encode()) > MAX_TOKENS / 2 and len(tokenizer.tokenize(sentence.lower())) > MAX_TOKENS:
        return f"a sentence is longer than {MAX_TOKENS} tokens"
    if not any(map(str.isalpha, sentence)):
        return NO_WORDS
    before = text[max(start - MAX_SENTENCE_CHARACTERS, 0) : start]
    is_open = any(part.count(a) != part.count(b) for part in (sentence, before) for a, b in ("()", "[]", "{}", "“”"))
    if is_open or sentence.count('"') % 2 or _OPEN_QUOTE.search(sentence) or before.count("```") % 2:
        return "a bracket or a quotation runs past the end of a sentence"
    around = _WRAPPED.finditer(text, start - len(before), end + MAX_SENTENCE_CHARACTERS)
    return "a line break splits a sentence" if any(m.start() < end and start < m.end() for m in around) else ""


def cannot_reword(sentence: ParsedSentence) -> str:
    """Why no writer should be given this sentence, or nothing."""
    if _CODE.search(_PROSE_MARKUP.sub("", sentence.text)):
        return "the text looks like code"
    plain = [word for word in sentence if word.piece.plain and word.text[0].isalpha()]
    if not len(sentence):
        return "a list of tags has no sentence to reword"
    if len(sentence) > MAX_SENTENCE_WORDS:
        return f"a sentence is longer than {MAX_SENTENCE_WORDS} words"
    if not plain:
        return NO_WORDS
    if _is_title(sentence):
        return "the text looks like a title or a name"
    # A name may be in any language. So may every word, where all of them have capitals.
    case_tells = not has_no_telling_case(sentence.text)
    words = [word.text for word in plain if not (case_tells and word.at and word.piece.typed[0].isupper())]
    unknown = sum(word in _FOREIGN or not is_english_word(word) for word in words)
    has_grammar = bool(_ENGLISH.intersection(words))
    is_foreign = (
        5 * unknown > 3 * len(words) if has_grammar else bool(_FOREIGN.intersection(words)) or 2 * unknown > len(words)
    )
    return "the text doesn't look like English" if is_foreign or not words else ""


def _is_title(sentence: ParsedSentence) -> bool:
    """Capitals on all but the small words. A caption that is typed so has them on "A" and "Is" too, or has a stop."""
    typed = [word.piece.typed for word in sentence if word.piece.plain and word.text[0].isalpha()]
    if sentence.text.isupper() or any(word.islower() and word not in _ENGLISH | {"a", "in"} for word in typed):
        return False
    is_caption = sentence.stop or {"A", "An", "Is", "Are"}.intersection(typed[1:])
    return sum(word[0].isupper() for word in typed[1:]) > 1 and not (is_caption and has_no_telling_case(sentence.text))
