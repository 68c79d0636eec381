"""JSON that is read whole: a list of rows, COCO captions and Karpathy's splits."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

from processors.datafiles.derived import added_fields, derived_fields, listed_fields, plain_words
from processors.datafiles.formats.lines import json_line, object_row, text_row
from processors.datafiles.origins import Origin
from processors.datafiles.rows import (
    Annotated,
    ReadOptions,
    Reworded,
    Row,
    SingleFile,
    changed,
    with_cell,
)
from processors.datafiles.splits import split_in_fields
from processors.datafiles.targets import open_bytes


def read_document(origin: Origin) -> Any:
    text = "".join(origin.lines(limit=None))
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"{origin.name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
        raise ValueError(f"{cause} If it has a row a line, give --format jsonl.") from error
    except RecursionError as error:
        raise ValueError(f"{origin.name}: the JSON is nested too deeply.") from error


def objects(document: Any, key: str) -> list[dict[str, Any]]:
    """The objects that are listed under a key, whatever else is there."""
    listed = document.get(key) if isinstance(document, dict) else None
    return [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []


def fresh_ids(taken: Iterable[Any]) -> Iterator[int | str]:
    """Numbers above all that are taken, as text if the ids are text."""
    ids = [one for one in taken if isinstance(one, int | float | str)]
    numbers = (int(one) for one in ids if re.fullmatch(r"\d{1,100}", str(one)) or type(one) is float)
    fresh = count(max(numbers, default=-1) + 1)
    return map(str, fresh) if ids and all(isinstance(one, str) for one in ids) else fresh


class Document(SingleFile):
    lists: tuple[str, ...] = ()

    def __init__(self, origin: Origin, options: ReadOptions, document: Any) -> None:
        super().__init__(origin, options)
        self.document = document
        for key in self.lists:
            if not isinstance(document, dict) or not isinstance(document.get(key), list):
                raise ValueError(f"{self.name} has no list of {key}, which the {self.format} format needs.")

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
        with open_bytes(target) as file:
            for index, (key, value) in enumerate(self.document.items()):
                file.write(f"{', ' if index else '{'}{json.dumps(key)}: ".encode())
                file.writelines(map(str.encode, _list_pieces(lists[key]) if key in lists else [json.dumps(value)]))
            file.write(b"}\n")


def _list_pieces(entries: Iterable[Any]) -> Iterator[str]:
    yield "["
    for index, entry in enumerate(entries):
        yield f"{', ' if index else ''}{json.dumps(entry)}"
    yield "]"


class JsonList(Document):
    format = "json"

    def rows(self) -> Iterator[Row]:
        for row in self._entries(self.document, "row"):
            if isinstance(row.original, str):
                yield text_row(row.original, row.place)
            else:
                yield row if row.fault else object_row(row, self.options.column).within(self.options.splits)


class Coco(Document, Annotated):
    format, lists = "coco", ("annotations",)

    def rows(self) -> Iterator[Row]:
        images = {str(image.get("id")): image for image in objects(self.document, "images")}
        for row in self._entries(self.document["annotations"], "annotation"):
            image = images.get(str(row.fields.get("image_id")), {})
            row.image, split = image.get("file_name", ""), split_in_fields(image)
            yield row if row.fault else object_row(row, self.options.column).within(self.options.splits, split)

    def write(self, rows: Iterable[Reworded], target: Path | None) -> None:
        self._save(target, annotations=chain(self.document["annotations"], self._added(rows)))

    def _added(self, rows: Iterable[Reworded]) -> Iterator[dict[str, Any]]:
        ids = fresh_ids(annotation.get("id") for annotation in objects(self.document, "annotations"))
        for row, found in rows:
            for at, result in ((at, result) for at, results in enumerate(found) for result in changed(results)):
                is_list = isinstance(row.cell, list)
                changes = listed_fields(row, [(at, result["generated_text"])]) if is_list else added_fields(row, result)
                yield row.original | changes | {"id": next(ids), "source_id": row.fields.get("id")}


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
                _sentence(source, result["generated_text"], next(ids))
                for source, results in zip(objects(image, "sentences"), found, strict=False)
                for result in changed(results)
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
