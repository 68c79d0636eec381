"""The form that the ViPG paper scores text in, reached alike from typed and from tokenised text."""

import re

from processors.text.words import as_tokenised

# Punctuation or a clitic written against a word, as people do and tokenisers don't.
_GLUED = re.compile(
    r"""
      \w[,;:?%)\]"”](?!\w)                             # a mark after a word
    | (?<!\S)["“(\[$£€]\w                              # or before one
    | [\w'’][.!…]["”)]?$ | \w{4}[.!]\s                 # a stop, which an abbreviation's dot is not
    | \w['’](?:s|re|ve|ll|d|m)\b | \wn['’]t | s['’]\s  # a clitic
    """,
    re.VERBOSE,
)


def paper_tokens(text: str) -> str:
    """Typed text is lower-cased and tokenised. Text that is both already keeps its own tokens, however odd.

    >>> paper_tokens("A dog's ball."), paper_tokens("a t @-@ shirt from acme inc. in c++")
    ("a dog 's ball .", 'a t @-@ shirt from acme inc. in c++')
    """
    text = " ".join(text.split())
    is_typed = text != text.lower() or (not text.endswith(" .") and _GLUED.search(text))
    return as_tokenised(text) if is_typed else text
