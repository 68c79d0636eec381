"""Finds the sentences of a text inside what frames them: a prompt's trigger and flags, or quotation marks."""

import re

from processors.text.words import sentence_spans

# Tags such as "<image>", and triggers that a comma sets apart, such as "sks_style," or "[V],".
_LEADING = re.compile(r"(?:<[^<>\n]{1,80}>\s+|(?:[^\W_]{1,40}_\w{1,40}|\[\w{1,40}\]|[a-z]{1,40}\d\w{0,40}),\s+)+")
_FLAGS = re.compile(r"(?<!\S)--[A-Za-z]")
_TRAILING_TAG = re.compile(r"<[^<>/\n][^<>\n]{0,200}>")
_QUOTED = re.compile(r'"([^"]+)"\.?|“([^“”]+)”\.?|‘([^‘’]+)’\.?|«([^«»]+)»\.?|\'([^\']+)\'\.?')


def framed_sentences(text: str) -> list[tuple[int, int]]:
    """Character offsets of the sentences. What lies outside them is never reworded.

    >>> text = '<image> "A dog runs. It barks." --ar 16:9'
    >>> [text[start:end] for start, end in framed_sentences(text)]
    ['A dog runs.', 'It barks.']
    """
    spans = []
    for line in re.finditer(r"[^\r\n]+", text):
        start, end = _inside(text, *line.span())
        spans += [(start + first, start + last) for first, last in sentence_spans(text[start:end])]
    return spans


def _inside(text: str, start: int, end: int) -> tuple[int, int]:
    start, end = _trimmed(text, start, end)
    if leading := _LEADING.match(text, start, end):
        start = leading.end()
    if flags := _FLAGS.search(text, start, end):
        end = _trimmed(text, start, flags.start())[1]
    while (
        (at := text.rfind("<", start, end)) > start and text[at - 1] in " ," and _TRAILING_TAG.fullmatch(text, at, end)
    ):
        end = at
        while end > start and text[end - 1] in " ,":
            end -= 1
    quoted = _QUOTED.fullmatch(text, start, end)
    return quoted.span(quoted.lastindex or 0) if quoted else (start, end)


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return start, start + len(part.strip())
