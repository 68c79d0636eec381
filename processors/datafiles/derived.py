"""Brings what was derived from a caption up to date with its paraphrase: copies, tokens, counts and offsets.

A field is taken as derived only if some usual way of deriving it gives, from the old caption, just what it holds. What
its name marks as derived but can't be made again, such as a model's token ids, becomes null rather than stay untrue.
"""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from processors.datafiles.cells import list_or_text
from processors.datafiles.fields.exact_json import json_line
from processors.datafiles.ranges import RANGES_KEYS, Range, is_offset, map_ranges, moved_ranges, mover, occurrences
from processors.datafiles.rows import Row
from processors.text.words import comparison_key, find_words, split_words

# These may read just as the caption does, but say what it is, or where it came from.
_KEPT = re.compile(
    r"label|class|categor|type|orig|source|name|path|url|^src|^paraphrase|(?:^|_)(?:id|key|tags?|image|file)$", re.I
)
_TOKENS = re.compile(r"(?:(?:caption|text|sentence)s?_)?(?:tokens|toks|tokeni[sz]ed)", re.I)
_COUNT = re.compile(
    r"(?:n|num)_?(?:word|token|char|character)s|(?:(?:caption|cap|text|sentence|word|token|char)s?_?){0,2}len(?:gth)?"
    r"|(?:(?:caption|text)_)?(?:word|token|char|character)s?_?count",
    re.I,
)
_FROM_A_MODEL = re.compile(
    r"(?:input|token|token_type|word)_ids|attention_mask|offset_mapping|lemmas|pos|(?:pos|ner|chunk|dep)_tags"
    r"|(?:caption|text|sentence)_(?:emb|embeds?|embeddings?|features)",
    re.I,
)
_PER_CAPTION_IDS = re.compile(r"(?:sent|caption)\w*ids?", re.I)
_SUBWORD_MARKS = ("##", "Ġ", "▁")


def plain_words(text: str) -> list[str]:
    """With no punctuation, as in Karpathy's files."""
    return re.findall(r"[^\W_]+", re.sub("['’]", "", text))


_TOKENISERS: tuple[Callable[[str], list[str]], ...] = (
    split_words,
    str.split,
    plain_words,
    re.compile(r"\w+|[^\w\s]").findall,
    re.compile(r"\w+").findall,
    lambda text: [word for word in split_words(text) if any(map(str.isalnum, word))],
    lambda text: re.sub(r"[^\w\s]", "", text).split(),
)


def may_become_null(name: str) -> bool:
    return bool(_FROM_A_MODEL.fullmatch(name) or _TOKENS.fullmatch(name))


def added_fields(row: Row, result: dict[str, Any]) -> dict[str, Any]:
    """For a row with one caption, each field that is different in the row added for this paraphrase of it."""
    [caption], new = row.captions, result["generated_text"]
    changes = derived_fields(row.fields, caption.text, new, row.opaque)
    if row.fields.get("spans") and isinstance(row.fields["spans"], list):
        changes["spans"] = [_on_tokens(span, changes.get("tokens")) for span in result["spans"]]
    elif caption.spans is not None:
        changes |= moved_ranges(row.fields, mover(caption.spans, result))
    return changes | {str(row.key): new}


def listed_fields(row: Row, texts: list[tuple[int, Any]]) -> dict[str, Any]:
    """The same for a list of captions that becomes `texts`, each with the index of the caption that it comes from."""
    changes: dict[str, Any] = {}
    for name in _candidates(row.fields, row.opaque):
        cell = row.fields[name]
        values = list_or_text(cell, True) if isinstance(cell, str) else cell
        if isinstance(values, list) and len(values) == len(row.captions):
            own = [values[at] for at, _ in texts]
            new = [_updated(name, values[at], row.captions[at].text, text or "") for at, text in texts]
            if new != own or _PER_CAPTION_IDS.fullmatch(name):
                changes[name] = json_line(new) if isinstance(cell, str) else new
    return changes | {str(row.key): [text for _, text in texts]}


def derived_fields(fields: Mapping[str, Any], old: str, new: str, opaque: Container[str] = ()) -> dict[str, Any]:
    """Those that change when the text `old` becomes `new`. The `opaque` fields are read only if their names ask."""
    values = ((name, fields[name]) for name in _candidates(fields, opaque))
    return {name: now for name, was in values if (now := _updated(name, was, old, new)) is not was and now != was}


def _candidates(fields: Mapping[str, Any], opaque: Container[str]) -> Iterator[str]:
    return (name for name in fields if _is_candidate(name, name in opaque))


@lru_cache(maxsize=100_000)
def _is_candidate(name: str, is_opaque: bool) -> bool:
    if name == "spans" or name.startswith(RANGES_KEYS):
        return False
    if may_become_null(name) or name in ("phrases", "entities") or _PER_CAPTION_IDS.fullmatch(name):
        return True
    return not _KEPT.search(name) and (not is_opaque or bool(_COUNT.fullmatch(name)))


def _updated(name: str, value: Any, old: str, new: str) -> Any:
    if old == new:
        return value
    if isinstance(value, str) and value.startswith("[") and isinstance(listed := list_or_text(value, True), list):
        now = _updated(name, listed, old, new)
        return value if now == listed else now and json_line(now)
    if isinstance(value, dict):
        return value | derived_fields(value, old, new)
    if isinstance(value, list) and value:
        return None if _FROM_A_MODEL.fullmatch(name) else _updated_list(name, value, old, new)
    if _COUNT.fullmatch(name) and (is_offset(value) or (isinstance(value, str) and re.fullmatch(r"\d{1,9}", value))):
        counts = zip([len(old), *map(len, _token_lists(old))], [len(new), *map(len, _token_lists(new))], strict=True)
        return next((type(value)(now) for was, now in counts if was == int(value)), value)
    if isinstance(value, str) and len(value) <= 2 * len(old) and comparison_key(value) == comparison_key(old) != "":
        forms = zip(_text_forms(old), _text_forms(new), strict=True)
        return next((now for was, now in forms if was == value.strip()), new)
    return value


def _token_lists(text: str) -> Iterator[list[str]]:
    return (tokenise(form) for form in (text, text.lower()) for tokenise in _TOKENISERS)


def _text_forms(text: str) -> Iterator[str]:
    yield from (text.strip(), text.strip().lower(), text.strip().upper())
    yield from map(" ".join, _token_lists(text))


def _updated_list(name: str, items: list[Any], old: str, new: str) -> Any:
    if all(isinstance(item, str) for item in items):
        if comparison_key("".join(items)) == comparison_key(old) and not _has_subwords(items):
            if len(items) == 1 and not _TOKENS.fullmatch(name):
                return [_updated(name, items[0], old, new)]
            lists = zip(_token_lists(old), _token_lists(new), strict=True)
            return next((now for was, now in lists if was == items), split_words(new))
    elif _TOKENS.fullmatch(name) and all(_quotes(item, old) for item in items):
        words = enumerate(find_words(new))
        tokens = [
            {"text": word[0], "start": word.start(), "end": word.end(), "id": at, "ws": new.startswith(" ", word.end())}
            for at, word in words
        ]
        return [{key: token.get(key) for key in items[0]} for token in tokens]
    elif all(_quotes(item, old) for item in items):
        with suppress(ValueError):
            places = [_found_again((int(item["start"]), int(item["end"])), old, new) for item in items]
            return [
                item | {"start": start, "end": end, "text": new[start:end]}
                for item, (start, end) in zip(items, places, strict=True)
            ]
        return None
    elif name == "phrases" and isinstance(items[0], list):
        with suppress(ValueError):
            return map_ranges(items, lambda one: _found_again(one, old, new))
        return None
    return None if _TOKENS.fullmatch(name) else items


def _has_subwords(tokens: list[str]) -> bool:
    return any(token.startswith(_SUBWORD_MARKS) for token in tokens)


def _quotes(item: Any, text: str) -> bool:
    """Whether it is a span with its own words, as spaCy and Prodigy write them."""
    if not isinstance(item, dict) or not (is_offset(item.get("start")) and is_offset(item.get("end"))):
        return False
    return item.get("text") == text[int(item["start"]) : int(item["end"])]


def _found_again(place: Range, old: str, new: str) -> Range:
    """Raises a `ValueError` unless the paraphrase has the same words just once."""
    [found] = occurrences(old[slice(*place)], new)
    return found


def _on_tokens(span: dict[str, Any], tokens: Any) -> dict[str, Any]:
    """Prodigy's spans also give the numbers of their first and last tokens."""
    if "token_start" not in span or "token_end" not in span:
        return span
    placed = [token for token in tokens or () if isinstance(token, dict)]
    inside = [at for at, token in enumerate(placed) if token["start"] < span["end"] and span["start"] < token["end"]]
    return span | {"token_start": min(inside, default=None), "token_end": max(inside, default=None)}
