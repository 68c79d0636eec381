"""Which sentences are worth giving to a model that has only ever read English captions."""

import re
import unicodedata

from transformers import PreTrainedTokenizerBase

from processors.words import split_words

MAX_SENTENCE_TOKENS = 120
NO_WORDS = "there are no words to reword"

_MARKUP = re.compile(r"[*_\[\]{}<>|\\]|://|\bwww\.")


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
