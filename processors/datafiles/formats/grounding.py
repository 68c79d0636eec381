"""MDETR's JSON and ODVG lines, whose boxes point into the caption with `[start, end)` ranges of characters."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from processors.datafiles.derived import derived_fields
from processors.datafiles.fields.exact_json import json_line
from processors.datafiles.formats.documents import Document, fresh_ids, objects
from processors.datafiles.formats.lines import JsonLines
from processors.datafiles.origins import TextStyle
from processors.datafiles.ranges import Move, Range, moved_ranges, mover, occurrences, ranges_in, spans_to_place
from processors.datafiles.rows import Annotated, Caption, Reworded, Row, ranked
from processors.datafiles.targets import line_writer


def _moved(entry: Mapping[str, Any], move: Move) -> dict[str, Any]:
    return {**entry, **moved_ranges(entry, move)}


def _reworded(entry: Mapping[str, Any], row: Row, result: dict[str, Any]) -> dict[str, Any]:
    """The entry that holds the row's caption, for a paraphrase of it."""
    [caption], new = row.captions, result["generated_text"]
    return _moved(entry, mover(caption.spans, result)) | derived_fields(entry, caption.text, new) | {"caption": new}


def _grounded(row: Row, text: Any, find_ranges: Callable[[], list[Range]]) -> Row:
    if not isinstance(text, str):
        return row.as_bad("the caption is not a string.")
    try:
        return row.holding([Caption(text, spans_to_place(find_ranges(), text))])
    except ValueError as error:
        return row.as_bad(str(error))


class Mdetr(Document, Annotated):
    """Each entry of `images` is a photo with one caption, so a paraphrase is a new entry with its own boxes."""

    format, lists, has_spans = "mdetr", ("images", "annotations"), True

    def rows(self) -> Iterator[Row]:
        boxes = self._boxes()
        for row in self._entries(self.document["images"], "image"):
            yield row if row.fault else self._row(row, boxes[str(row.fields.get("id"))])

    def _row(self, row: Row, boxes: list[dict[str, Any]]) -> Row:
        row.key, row.image = "caption" if "caption" in row.fields else None, row.fields.get("file_name", "")
        return self._within_splits(_grounded(row, row.cell, lambda: ranges_in([row.fields, *boxes])))

    def _boxes(self) -> dict[str, list[dict[str, Any]]]:
        boxes = defaultdict(list)
        for box in objects(self.document, "annotations"):
            boxes[str(box.get("image_id"))].append(box)
        return boxes

    def write(self, rows: Iterable[Reworded], target: Path | None) -> None:
        image_ids, box_ids = (fresh_ids(entry.get("id") for entry in objects(self.document, key)) for key in self.lists)
        images, annotations, boxes = list(self.document["images"]), list(self.document["annotations"]), self._boxes()
        for row, found in rows:
            for _, rank, result in ranked(found):
                move, old, new = mover(row.captions[0].spans, result), row.fields.get("id"), next(image_ids)
                images.append(_reworded(row.fields, row, result) | {"id": new, "source_id": old} | row.marks(rank))
                annotations += [
                    _moved(box, move) | {"id": next(box_ids), "source_id": box.get("id"), "image_id": new}
                    for box in boxes[str(old)]
                ]
        self._save(target, images=images, annotations=annotations)


class Odvg(JsonLines, Annotated):
    """A line has `grounding`, with a `caption` and `regions`, or else `detection`, with no text."""

    format, has_spans = "odvg", True

    def _with_captions(self, row: Row) -> Row:
        grounding, row.image = row.fields.get("grounding"), row.fields.get("filename", "")
        if grounding is None and "detection" in row.fields:
            return row.as_skipped("detection rows have no caption")
        if not isinstance(grounding, dict) or objects(grounding, "regions") != grounding.get("regions"):
            return row.as_bad("it has no grounding with a list of regions.")
        text, regions, row.key = grounding.get("caption", 0), grounding["regions"], "grounding"
        return _grounded(
            row,
            text,
            lambda: ranges_in([grounding, *regions]) + [one for r in regions for one in _mentions(r, text)],
        )

    def refusal(self, row: Row, result: dict[str, Any]) -> str:
        return "" if self._grounding(row, result) else "a phrase that is there twice was reworded in two ways"

    def write(self, rows: Iterable[Reworded], target: Path | None) -> None:
        ids = None
        with line_writer(target, TextStyle(newline=self.origin.style().newline)) as write:
            for row, found in rows:
                write(row.original)
                for _, rank, result in ranked(found):
                    added = {**row.fields, "grounding": self._grounding(row, result), **row.marks(rank)}
                    if "id" in added:  # The format has no ids, but some files add them.
                        ids = ids or fresh_ids(other.fields.get("id") for other in self.rows())
                        added |= {"id": next(ids), "source_id": added["id"]}
                    write(json_line(added))

    def _grounding(self, row: Row, result: dict[str, Any]) -> dict[str, Any] | None:
        move, old, new = mover(row.captions[0].spans, result), row.texts[0], result["generated_text"]
        regions = []
        for region in row.cell["regions"]:
            moved = _moved(region, move)
            if region.get("phrase") is not None:
                if (phrase := _new_phrase(region, old, new, move)) is None:
                    return None
                moved["phrase"] = phrase
            regions.append(moved)
        return _reworded(row.cell, row, result) | {"regions": regions}


def _positive(region: Mapping[str, Any]) -> list[Range]:
    return ranges_in([{"tokens_positive": region.get("tokens_positive")}])


def _phrases(region: Mapping[str, Any]) -> list[str]:
    phrases: list[Any] = region["phrase"] if isinstance(region.get("phrase"), list) else [region.get("phrase")]
    if not all(isinstance(phrase, str) and phrase.strip() for phrase in phrases):
        raise ValueError("a region has neither tokens_positive nor a phrase.")
    return phrases


def _occurrences(phrase: str, text: str) -> list[Range]:
    if not (found := occurrences(phrase, text)):
        raise ValueError(f"the phrase {phrase!r} has no tokens_positive, and is not in the caption.")
    return found


def _mentions(region: Mapping[str, Any], text: str) -> list[Range]:
    """A region with no ranges is found by its phrase, which may be at any of several places."""
    return [] if _positive(region) else [one for phrase in _phrases(region) for one in _occurrences(phrase, text)]


def _runs(ranges: Iterable[Range], text: str) -> list[str]:
    """The text of the ranges, in the caption's order, with neighbours joined."""
    runs: list[Range] = []
    for start, end in sorted(ranges):
        if runs and not text[runs[-1][1] : start].strip():
            runs[-1] = (runs[-1][0], max(end, runs[-1][1]))
        else:
            runs.append((start, end))
    return [text[start:end] for start, end in runs]


def _new_phrase(region: Mapping[str, Any], old: str, new: str, move: Move) -> Any:
    """The region's phrase in the paraphrase's words, or `None` if that is uncertain."""
    phrase = region["phrase"]
    if ranges := _positive(region):
        said = " ".join(map(str, phrase)) if isinstance(phrase, list) else str(phrase)
        if said.lower().split() != " ".join(_runs(ranges, old)).lower().split():
            return phrase  # A label, not a quotation from the caption.
        parts = _runs(map(move, ranges), new)
    else:
        wordings = [[new[slice(*move(one))] for one in _occurrences(part, old)] for part in _phrases(region)]
        if any(len(set(map(str.lower, ways))) > 1 for ways in wordings):
            return None
        parts = [ways[0] for ways in wordings]
    return parts if isinstance(phrase, list) else " ".join(parts)
