"""A writer of the user's choice: a chat model, or any function from texts to candidates."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from modeling_vipg.rewording.jobs import Candidate, Checks, Job
from modeling_vipg.rewording.options import CheckedOptions
from modeling_vipg.rewording.scope import MAX_SENTENCE_CHARACTERS
from processors.text.words import sentence_spans

# From texts, and how many times they were asked for before, to a reply or a list of replies for each.
Ask = Callable[[list[str], int], Any]

NAME = "outside"
# The attempts that a sentence gets: to find any result, and for each other result.
TO_FIND_ONE, FOR_EACH_MORE = 4, 2
_MOST_CANDIDATES = 200

_THOUGHTS = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_NUMBERING = re.compile(r"(?:[-*•\u2013\u2014>#]+|\(?\d{1,2}[.):]|\(?[a-z]\)|\d{1,2} -)\s+", re.IGNORECASE)
_GREETING = re.compile(r"(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely|alternatively|or)[,!.]\s*", re.I)
_ASIDE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]")
_QUOTED = re.compile(r'"([^"]+)"\.?|“([^“”]+)”\.?|\'(.+)\'\.?')
# Words of a model that speaks of itself, to its user, or of its task.
_CHATTER = re.compile(
    r"\b(?:i|me|my|you|your|sorry|apolog\w*|unable|ai|assist\w*|paraphras\w*|rew(?:ord|rit|rot)\w*|rephras\w*|sure|hope"
    r"|here(?:'s| is| are)|captions?|sentences?|versions?|options?|original|note|in other words|please|request)\b",
    re.IGNORECASE,
)


@dataclass
class OutsideWriter:
    """A sentence is asked for again while it lacks a result, unless its last two replies brought nothing new."""

    ask: Ask
    options: CheckedOptions
    checks: Checks = Checks.FREE

    def propose(self, jobs: Sequence[Job]) -> Iterator[list[Candidate]]:
        repeats = dict.fromkeys(jobs, 0)
        for attempt in range(TO_FIND_ONE + FOR_EACH_MORE * (self.options.wanted - 1)):
            if not (waiting := [job for job in jobs if job.missing and repeats[job] < 2]):
                return
            before = {job: len(job.seen) for job in waiting}
            texts = [job.source.with_stop(job.source.shown) for job in waiting]
            yield [
                Candidate(job, NAME, job.source.align(job.source.hide(text)))
                for job, replies in zip(waiting, _by_text(self.ask(texts, attempt), len(texts)), strict=True)
                for text in [text for reply in replies for text in rewrites_in(reply, job.source.shown)][
                    :_MOST_CANDIDATES
                ]
            ]
            repeats |= {job: (repeats[job] + 1) * (len(job.seen) == before[job]) for job in waiting}


def _by_text(answer: Any, count: int) -> list[list[str]]:
    is_listed = isinstance(answer, Iterable) and not isinstance(answer, str | Mapping)
    rows = list(answer) if is_listed else []
    if len(rows) != count:
        got = f"{len(rows)} answers" if is_listed else f"a {type(answer).__name__}"
        raise ValueError(f"The writer gave {got} for {count} texts. It must give a list, with an answer for each.")
    replies: list[Any] = [[] if row is None else [row] if isinstance(row, str | Mapping) else row for row in rows]
    replies = [list(row) if isinstance(row, Iterable) else [row] for row in replies]
    if odd := [reply for row in replies for reply in row if not isinstance(reply, str)]:
        raise TypeError(f"The writer gave a {type(odd[0]).__name__}. An answer is a string, or a list of strings.")
    return replies


def rewrites_in(reply: str, source: str) -> Iterator[str]:
    """Each sentence of a reply that may be a rewrite, less what frames it. No mark that the source lacks is kept."""
    own = {word.lower() for word in _CHATTER.findall(source)}
    for line in _THOUGHTS.sub("", reply).replace("’", "'").splitlines():
        if len(line) > 4 * MAX_SENTENCE_CHARACTERS or line.rstrip("* ").endswith(":"):
            continue
        line = _unframed(line, source)
        spans = sentence_spans(line)
        for start, end in spans:
            text = _unframed(line[start:end], source)
            is_plain = all(mark.isalnum() or mark in " ,.'-" or mark in source + "!?;" for mark in text)
            is_asked = text.endswith("?") and len(spans) > 1
            if is_plain and not is_asked and own >= {word.lower() for word in _CHATTER.findall(text)}:
                yield from [text] if any(map(str.isalpha, text)) and len(text) <= MAX_SENTENCE_CHARACTERS else []


def _unframed(text: str, source: str) -> str:
    text = " ".join(text.split())
    for pattern in (_NUMBERING, _GREETING):
        if (found := pattern.match(text)) and not pattern.match(source):
            text = text[found.end() :]
    text = "".join(mark for mark in text if mark not in "*`" or mark in source)
    if ": " in text and ":" not in source:
        text = text.rpartition(": ")[2]
    if "(" not in source and "[" not in source:
        text = _ASIDE.sub("", text)
    quoted = _QUOTED.fullmatch(text := text.strip())
    return quoted[quoted.lastindex or 0] if quoted else text
