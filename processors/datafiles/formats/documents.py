"""JSON that is read whole: rows in a list or under their ids, COCO captions and Karpathy's splits."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, chain, count
from math import inf
from pathlib import Path
from typing import Any

from processors.datafiles.derived import added_fields, derived_fields, listed_fields, plain_words
from processors.datafiles.fields.exact_json import ascii_json, json_line, parse_json, plain
from processors.datafiles.fields.photos import IMAGE_SUFFIXES
from processors.datafiles.formats.lines import JsonRows, text_row
from processors.datafiles.layouts import Layout, added_rows
from processors.datafiles.origins import Origin
from processors.datafiles.rows import Annotated, ReadOptions, Reworded, Row, changed, ranked, with_cell
from processors.datafiles.splits import split_in_fields
from processors.datafiles.targets import open_bytes

MAX_DOCUMENT_BYTES = 4_000_000_000


def read_document(origin: Origin) -> Any:
    with origin.open() as file:
        sizes = accumulate(map(len, iter(partial(file.read, 1 << 20), b"")))
        if any(size > MAX_DOCUMENT_BYTES for size in sizes):
            raise ValueError(f"{origin.name} has more than {MAX_DOCUMENT_BYTES:,} bytes of JSON. Use JSON Lines.")
    text = "".join(origin.lines(limit=None))
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        cause = f"{origin.name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
        raise ValueError(f"{cause} If it has a row a line, give --format jsonl.") from error
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{origin.name}: the JSON is nested too deeply, or has a number that is too long.") from error


def objects(document: Any, key: str) -> list[dict[str, Any]]:
    """The objects that are listed under a key, whatever else is there."""
    listed = document.get(key) if isinstance(document, dict) else None
    return [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []


def fresh_ids(taken: Iterable[Any]) -> Iterator[int | str]:
    """Numbers above all that are taken, as text if the ids are text."""
    ids = [one for one in map(plain, taken) if isinstance(one, int | float | str) and one == one not in (inf, -inf)]
    numbers = (int(one) for one in ids if re.fullmatch(r"\d{1,100}", str(one)) or type(one) is float)
    fresh = count(max(numbers, default=-1) + 1)
    return map(str, fresh) if ids and all(isinstance(one, str) for one in ids) else fresh


class Document(JsonRows):
    lists: tuple[str, ...] = ()

    def __init__(self, origin: Origin, options: ReadOptions, document: Any) -> None:
        super().__init__(origin, options)
        self.document = document
        for key in self.lists:
            if not isinstance(document, dict) or not isinstance(document.get(key), list):
                raise ValueError(f"{self.name} has no list of {key}, which the {self.format} format needs.")

    def _first_objects(self) -> Iterable[Any]:
        return self.document[self.lists[0]] if self.lists else self.document

    def _entries(self, entries: list[Any], noun: str) -> Iterator[Row]:
        for number, entry in enumerate(entries, 1):
            place = f"{self.name}, {noun} {number}"
            if isinstance(entry, dict):
                yield Row(place, entry, original=entry)
            else:
                yield Row(place, {"text": json_line(entry)}, original=entry).as_bad("not a JSON object.")

    def _save(self, target: Path | None, **lists: Iterable[Any]) -> None:
        """The document with these lists in place of its own, written a piece at a time to spare memory."""
        # As ASCII, since pycocotools opens a file in the locale's encoding.
        pairs = self.document.items()
        _write_object(target, ((k, _list_pieces(lists[k]) if k in lists else [ascii_json(v)]) for k, v in pairs))


def _write_object(target: Path | None, pairs: Iterable[tuple[str, Iterable[str]]]) -> None:
    with open_bytes(target) as file:
        file.write(b"{")
        for index, (key, pieces) in enumerate(pairs):
            file.write(f"{', ' if index else ''}{ascii_json(key)}: ".encode())
            file.writelines(map(str.encode, pieces))
        file.write(b"}\n")


def _list_pieces(entries: Iterable[Any]) -> Iterator[str]:
    yield "["
    for index, entry in enumerate(entries):
        yield f"{', ' if index else ''}{ascii_json(entry)}"
    yield "]"


class JsonList(Document):
    format = "json"

    def rows(self) -> Iterator[Row]:
        for row in self._entries(list(self._first_objects()), "row"):
            if isinstance(row.original, str):
                yield self._within_splits(text_row(row.original, row.place))
            else:
                yield row if row.fault else self._within_splits(self._with_captions(row))


class WrappedList(JsonList):
    """The rows are listed under one `key` of an object."""

    def __init__(self, origin: Origin, options: ReadOptions, document: Any, key: str) -> None:
        self.lists = (key,)
        super().__init__(origin, options, document)

    def write(self, rows: Iterable[Reworded], target: Path | None, layout: Layout) -> None:
        entries = (
            {**row.fields, **changes} if changes else row.original
            for row, found in rows
            for changes in layout.changes(row, found)
        )
        self._save(target, **{self.lists[0]: entries})


class Keyed(Document):
    """An object with a row under each id or path: a record, or else just its caption or captions."""

    format = "json"

    def _first_objects(self) -> Iterable[Any]:
        return self.document.values()

    @property
    def is_bare(self) -> bool:
        return not any(isinstance(value, dict) for value in self.document.values())

    def rows(self) -> Iterator[Row]:
        for key, value in self.document.items():
            fields = value if isinstance(value, dict) else {"caption": value}
            name = "__key__" if "key" in fields else "key"
            row = Row(f"{self.name}, {key!r}", {name: str(key)} | fields, original=(key, value))
            row.image = str(key) if Path(key).suffix.lower() in IMAGE_SUFFIXES else ""
            yield self._within_splits(self._with_captions(row))

    def write(self, rows: Iterable[Reworded], target: Path | None, layout: Layout) -> None:
        def entry(row: Row, changes: dict[str, Any]) -> tuple[str, list[str]]:
            key, value = row.original
            if not isinstance(value, dict) and layout.name == "list":
                return key, [ascii_json(changes.get("caption", value))]
            return key, [ascii_json((value if isinstance(value, dict) else {"caption": value}) | changes)]

        _write_object(target, (entry(row, *layout.changes(row, found)) for row, found in rows))


class Coco(Document, Annotated):
    format, lists = "coco", ("annotations",)

    def rows(self) -> Iterator[Row]:
        images = {str(image.get("id")): image for image in objects(self.document, "images")}
        for row in self._entries(self.document["annotations"], "annotation"):
            image = images.get(str(row.fields.get("image_id")), {})
            row.image, split = image.get("file_name", ""), split_in_fields(image)
            row.split = split_in_fields(row.fields) or split
            yield row if row.fault else self._within_splits(self._with_captions(row))

    def write(self, rows: Iterable[Reworded], target: Path | None) -> None:
        self._save(target, annotations=chain(self.document["annotations"], self._added(rows)))

    def _added(self, rows: Iterable[Reworded]) -> Iterator[dict[str, Any]]:
        ids = fresh_ids(annotation.get("id") for annotation in objects(self.document, "annotations"))
        for row, found in rows:
            if row.inner:
                added = list(enumerate(added_rows(row, list(map(changed, found))), 1))
            elif isinstance(row.cell, list):
                added = [(rank, listed_fields(row, [(at, one["generated_text"])])) for at, rank, one in ranked(found)]
            else:
                added = [(rank, added_fields(row, one)) for _, rank, one in ranked(found)]
            for rank, changes in added:
                yield row.original | changes | {"id": next(ids), "source_id": row.fields.get("id")} | row.marks(rank)


class Karpathy(Document, Annotated):
    """A row is an image, with the sentences' text under `captions`."""

    format, lists = "karpathy", ("images",)

    def rows(self) -> Iterator[Row]:
        for row in self._entries(self.document["images"], "image"):
            yield row if row.fault else self._row(row)

    def _row(self, row: Row) -> Row:
        image, sentences = row.original, objects(row.original, "sentences")
        if sentences != image.get("sentences"):
            return row.as_bad("sentences is not a list of objects.")
        row.fields, row.key = image | {"captions": list(map(_raw_text, sentences))}, "captions"
        row.image = "/".join(str(image[key]) for key in ("filepath", "filename") if image.get(key))
        return with_cell(row).within(self.options.splits, "train")

    def write(self, rows: Iterable[Reworded], target: Path | None) -> None:
        self._save(target, images=self._images(rows))

    def _images(self, rows: Iterable[Reworded]) -> Iterator[Any]:
        sentences = (one for image in objects(self.document, "images") for one in objects(image, "sentences"))
        ids = fresh_ids(sentence.get("sentid") for sentence in sentences)
        for row, found in rows:
            image = row.original
            added = [
                _sentence(image["sentences"][at], result["generated_text"], next(ids)) | row.marks(rank)
                for at, rank, result in ranked(found)
            ]
            if added:
                image = image | {"sentences": image["sentences"] + added}
                if isinstance(image.get("sentids"), list):
                    image["sentids"] = image["sentids"] + [sentence["sentid"] for sentence in added]
            yield image


def _raw_text(sentence: dict[str, Any]) -> Any:
    tokens = sentence.get("tokens")
    return sentence.get("raw", " ".join(map(str, tokens)) if isinstance(tokens, list) else None)


def _sentence(source: dict[str, Any], text: str, sentence_id: int | str) -> dict[str, Any]:
    own = {
        "tokens": plain_words(text.lower()),
        "raw": text,
        "sentid": sentence_id,
        "source_sentid": source.get("sentid"),
    }
    return source | derived_fields(source, _raw_text(source) or "", text) | own
