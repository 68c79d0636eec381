"""A text as sentences on their way through the pipeline, and the results that are put together from them."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from statistics import geometric_mean
from typing import Any, NotRequired, TypedDict

from modeling_vipg.rewording.scope import NO_WORDS
from processors.text.framing import framed_sentences
from processors.text.terms import Terms
from processors.text.words import comparison_key

Span = Mapping[str, Any]


class Paraphrase(TypedDict):
    generated_text: str
    score: float
    changed: bool
    reason: str
    spans: NotRequired[list[dict[str, Any]]]


@dataclass(frozen=True)
class Anchor:
    """Character offsets into a sentence, which may reach beyond it. An `exact` stretch must come back as typed."""

    start: int
    end: int
    exact: bool = False


@dataclass(frozen=True)
class Rewording:
    """`places` has the new offsets of the sentence's anchors."""

    text: str
    score: float
    places: Mapping[Anchor, tuple[int, int]] = field(default_factory=dict)


@dataclass
class Sentence:
    """If it has a `reason`, it stays as it is. `fits` says whether a rewording is short enough."""

    text: str
    start: int
    is_alone: bool = True
    reason: str = ""
    anchors: list[Anchor] = field(default_factory=list)
    rewordings: list[Rewording] = field(default_factory=list)
    fits: Callable[[str], bool] = bool

    def anchor(self, start: int, end: int, exact: bool = False) -> Anchor | None:
        """A stretch of the whole text, if it touches this sentence."""
        touches = start < self.start + len(self.text) and self.start < end
        return Anchor(start - self.start, end - self.start, exact) if touches else None

    def offer(self, rewording: Rewording) -> bool:
        """Keep a rewording if it is new, and the model didn't stop halfway through a character's bytes."""
        seen = {"", comparison_key(self.text), *(comparison_key(kept.text) for kept in self.rewordings)}
        is_whole = rewording.text.count("\ufffd") <= self.text.count("\ufffd")
        if is_new := comparison_key(rewording.text) not in seen and is_whole:
            self.rewordings.append(rewording)
        return is_new


@dataclass
class Text:
    text: str
    spans: Sequence[Span] | None
    sentences: list[Sentence]


def read_input(item: Any, index: int, keep: Terms | None = None) -> Text:
    """`item` is a string, or a mapping with `text` and perhaps `spans`."""
    spans = None
    if isinstance(item, Mapping):
        if "text" not in item:
            raise ValueError(f"Input {index} has no 'text' key, only {list(item)}.")
        item, spans = item["text"], item.get("spans")
    if not isinstance(item, str):
        raise TypeError(f"Input {index} is {type(item).__name__}, not a string.")
    stretches = [(*_offsets(span, item, index), False) for span in spans or ()]
    stretches += [(start, end, True) for start, end in (keep.places(item) if keep else ())]
    places = framed_sentences(item)
    sentences = [Sentence(item[start:end], start, len(places) == 1) for start, end in places]
    starts = [start for start, _ in places]
    for start, end, exact in stretches:
        for sentence in sentences[max(bisect_right(starts, start) - 1, 0) : bisect_right(starts, end)]:
            sentence.anchors += filter(None, [sentence.anchor(start, end, exact)])
    return Text(item, spans, sentences)


def _offsets(span: Any, text: str, index: int) -> tuple[int, int]:
    offsets = [span.get(key) for key in ("start", "end")] if isinstance(span, Mapping) else [None]
    if not all(isinstance(offset, Integral) and not isinstance(offset, bool) for offset in offsets):
        raise ValueError(f"Input {index}: a span is a mapping with a whole-number start and end, not {span!r}.")
    if not 0 <= span["start"] <= span["end"] <= len(text):
        raise ValueError(f"Input {index}: the span {offsets} is not within its text of {len(text)} characters.")
    return int(span["start"]), int(span["end"])


def results(text: Text, count: int, fits: Callable[[str], bool] | None = None) -> list[Paraphrase]:
    """The n-th result has each sentence's n-th rewording, or its last, and keeps all that lies between."""
    reworded = [sentence for sentence in text.sentences if sentence.rewordings]
    if not reworded:
        reason = (text.sentences[0].reason or "the model found no other wording") if text.sentences else NO_WORDS
        return [_result(text, [], reason)]
    ranks = range(min(count, max(len(sentence.rewordings) for sentence in reworded)))
    made = [_result(text, [(s, s.rewordings[min(rank, len(s.rewordings) - 1)]) for s in reworded]) for rank in ranks]
    fitting = [result for result in made if not fits or fits(result["generated_text"])]
    return fitting or [_result(text, [], "every rewording has too many tokens")]


def _result(text: Text, chosen: Sequence[tuple[Sentence, Rewording]], reason: str = "") -> Paraphrase:
    generated, done = "", 0
    for sentence, rewording in chosen:
        generated += text.text[done : sentence.start] + rewording.text
        done = sentence.start + len(sentence.text)
    score = geometric_mean(rewording.score for _, rewording in chosen) if chosen else 0.0
    generated += text.text[done:]
    result: Paraphrase = {"generated_text": generated, "score": score, "changed": bool(chosen), "reason": reason}
    if text.spans is not None:
        result["spans"] = [{**span, **_moved(span["start"], span["end"], chosen)} for span in text.spans]
    return result


def _moved(start: int, end: int, chosen: Sequence[tuple[Sentence, Rewording]]) -> dict[str, int]:
    moved, growth = {"start": int(start), "end": int(end)}, 0
    for sentence, rewording in chosen:
        new_start, stop = sentence.start + growth, sentence.start + len(sentence.text)
        growth += len(rewording.text) - len(sentence.text)
        anchor = sentence.anchor(start, end)
        for side, (key, offset) in enumerate((("start", start), ("end", end))):
            if anchor and sentence.start <= offset <= stop:
                moved[key] = new_start + rewording.places[anchor][side]
            elif offset >= stop:
                moved[key] = int(offset + growth)
    return moved
