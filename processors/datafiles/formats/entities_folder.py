"""A Flickr30k Entities folder, whose sentences mark phrases as `[/EN#7/people A man]`. Boxes hang on the chain id."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from processors.datafiles.formats.folders import copy_file, files_under
from processors.datafiles.origins import Origin
from processors.datafiles.rows import Annotated, Caption, DataFile, ReadOptions, Reworded, Row, changed
from processors.datafiles.targets import line_writer
from processors.text.words import split_words

SPLITS = ("train", "val", "test")

_PHRASE = re.compile(r"\[(/EN#[^\s\[]+) ([^\[\]]*)\]")


class EntitiesFolder(DataFile, Annotated):
    """A row is an image, with `image_id` and `captions`. Each span has a `label`, such as `/EN#7/people`."""

    format, has_spans = "entities", True

    def __init__(self, folder: Path, options: ReadOptions) -> None:
        self.folder, self.options, self.name = folder, options, str(folder)
        self.sentences = [file for file in files_under(folder / "Sentences") if file.suffix == ".txt"]
        if not self.sentences:
            raise ValueError(f"{folder} has no Sentences/*.txt, which a Flickr30k Entities folder needs.")
        self.lists = [file for split in SPLITS if (file := folder / f"{split}.txt").is_file()]

    def origins(self) -> Iterator[Origin]:
        return (Origin(file, self.options.encoding) for file in self.lists + self.sentences)

    def rows(self) -> Iterator[Row]:
        splits = {line.strip(): file.stem for file in self.lists for line in self._lines(file)}
        for file in self.sentences:
            captions = [unmarked(line.strip()) for line in self._lines(file) if line.strip()]
            fields = {"image_id": file.stem, "captions": [caption.text for caption in captions]}
            row = Row(str(file), fields, "captions", image=f"{file.stem}.jpg", original=file)
            if broken := [number for number, caption in enumerate(captions, 1) if "[/EN#" in caption.text]:
                row = row.as_bad(f"a phrase of sentence {broken[0]} has no closing bracket.")
            else:
                row = row.holding(captions)
            yield row.within(self.options.splits, splits.get(file.stem, "unlisted" if self.lists else "train"))

    def refusal(self, row: Row, result: dict[str, Any]) -> str:
        spans = sorted(result["spans"], key=lambda span: span["start"])
        return "its phrases would overlap" if any(a["end"] > b["start"] for a, b in pairwise(spans)) else ""

    def write(self, rows: Iterable[Reworded], target: Path | None) -> None:
        assert target is not None
        for file in files_under(self.folder):
            copy_file(file, target / file.relative_to(self.folder))
        for row, found in rows:
            added = [
                _marked(result, set(caption.text.split()))
                for caption, results in zip(row.captions, found, strict=True)
                for result in changed(results)
            ]
            if added:
                origin = Origin(row.original, self.options.encoding)
                style = replace(origin.style(), byte_order_mark=False)
                with line_writer(target / row.original.relative_to(self.folder), style) as write:
                    for line in [*self._lines(row.original), *added]:
                        write(line)

    def _lines(self, file: Path) -> list[str]:
        return [line.rstrip("\r\n") for line in Origin(file, self.options.encoding).lines()]


def unmarked(line: str) -> Caption:
    text, spans, done = "", [], 0
    for phrase in _PHRASE.finditer(line):
        text += line[done : phrase.start()]
        if phrase[2].strip():
            spans.append({"start": len(text), "end": len(text) + len(phrase[2]), "label": phrase[1]})
        text, done = text + phrase[2], phrase.end()
    return Caption(text + line[done:], spans)


def _marked(result: dict[str, Any], source_tokens: set[str]) -> str:
    """The paraphrase as a line of the format, whose readers split on spaces: tokenised as its source was."""

    def tokens(piece: str) -> list[str]:
        return [word for chunk in piece.split() for word in ([chunk] if chunk in source_tokens else split_words(chunk))]

    text, words, done = result["generated_text"], [], 0
    for span in sorted(result["spans"], key=lambda span: span["start"]):
        phrase = " ".join(tokens(text[span["start"] : span["end"]]))
        words += [*tokens(text[done : span["start"]]), f"[{span['label']} {phrase}]"]
        done = span["end"]
    return " ".join(words + tokens(text[done:]))
