"""WebDataset shards: tar files in which neighbours such as `007.jpg`, `007.txt` and `007.json` make one sample."""

import copy
import re
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from processors.datafiles.fields.exact_json import json_line, parse_object, with_keys
from processors.datafiles.layouts import Layout
from processors.datafiles.origins import MAX_LINE_CHARACTERS
from processors.datafiles.rows import Reworded, Row, SingleFile, choose_column, with_columns
from processors.datafiles.splits import split_in_fields
from processors.datafiles.targets import open_bytes

MAX_SAMPLE_BYTES = 2_000_000_000
KEY = "__key__"

_NAME = re.compile(r"((?:.*/)?[^./]+)\.([^/]*)", re.DOTALL)
_TEXT_MEMBERS = ("txt", "text", "caption")


class Member(NamedTuple):
    """`header` and `padded` are its bytes in the file. A folder or a link has no `key` or `extension`."""

    info: tarfile.TarInfo
    header: bytes
    padded: bytes
    key: str
    extension: str


class _Header(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        """The library takes a damaged or missing header for the archive's end."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(str(error)) from error


class _Tape:
    """A stream that never seeks, and keeps what is read until it is taken."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position, self._read = file, 0, list[bytes]()

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MAX_SAMPLE_BYTES:
            raise tarfile.ReadError(f"a member has {size:,} bytes, and the limit is {MAX_SAMPLE_BYTES:,}")
        self._read.append(data := self._file.read(size))
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position

    def take(self, end: int) -> bytes:
        self.read(end - self._position)
        if self._position < end:
            raise tarfile.ReadError("it is cut short")
        taken, self._read = b"".join(self._read), []
        return taken


class Shard(SingleFile):
    """A row is a sample, with a field for each member by its extension. Its `original` is its members."""

    format = "tar"

    def rows(self) -> Iterator[Row]:
        members, key, size = list[Member](), "", 0
        for member in self._members():
            if key and member.key not in ("", key):
                yield self._row(key, members, size)
                members, size = [], 0
            members.append(member)
            key, size = member.key or key, size + len(member.header) + len(member.padded)
            if size > MAX_SAMPLE_BYTES:
                raise ValueError(f"{self.name}, sample {key}: it has more than {MAX_SAMPLE_BYTES:,} bytes.")
        if members:
            yield self._row(key, members, size)

    def _members(self) -> Iterator[Member]:
        with self.origin.open() as file:
            tape: Any = _Tape(file)
            try:
                archive: Any = tarfile.TarFile(fileobj=tape, tarinfo=_Header, encoding="utf-8")
                while info := archive.next():
                    archive.members.clear()
                    named = _NAME.fullmatch(info.name) if info.isreg() else None
                    key, extension = (named[1], named[2].lower()) if named else ("", "")
                    yield Member(info, tape.take(info.offset_data), tape.take(archive.offset), key, extension)
                while rest := file.read(1 << 20):
                    if rest.strip(b"\0"):
                        raise tarfile.ReadError("there is more after its end")
            except tarfile.TarError as error:
                raise ValueError(f"{self.name}: not a whole tar file, near byte {tape.tell():,} ({error}).") from error

    def _row(self, key: str, members: list[Member], size: int) -> Row:
        named = [member for member in members if member.key]
        fields: dict[str, Any] = {KEY: key} | {one.extension: one.padded[: one.info.size] for one in named}
        row, chosen = Row(f"{self.name}, sample {key}", fields, original=members, size=2 * size), self.options.columns
        if len(fields) <= len(named):
            return row.as_bad("two of its members have the same name.")
        name = ""
        try:
            for name in filter(fields.__contains__, dict.fromkeys(("json", *_TEXT_MEMBERS, *chosen))):
                if len(fields[name]) > MAX_LINE_CHARACTERS:
                    raise ValueError(f"it is longer than {MAX_LINE_CHARACTERS:,} characters.")
                text = fields[name].decode("utf-8-sig")
                fields[name] = parse_object(text) if name == "json" else text.rstrip("\r\n")
        except ValueError as error:
            return row.as_bad(f"its .{name} member: {'not UTF-8 text.' if isinstance(error, UnicodeError) else error}")
        inner, texts = fields.get("json", {}), [name for name in _TEXT_MEMBERS if name in fields]
        try:
            wanted = chosen or texts[:1] or [choose_column(list(inner), None)]
        except ValueError as error:
            return row.as_missing(f"it has no .txt member, and in its .json {error}")
        columns = {name: name if name.partition(".")[0] in fields else f"json.{name}" for name in wanted}
        row.split = split_in_fields(inner)
        return self._within_splits(with_columns(row, columns))

    def check(self, row: Row, layout: Layout) -> None:
        if isinstance(inner := row.fields.get("json"), dict):
            layout.check_row(replace(row, fields=inner))
        if layout.name == "rows" and row.fields[KEY].endswith("_paraphrase1"):
            raise ValueError(f"{row.place} was added by an earlier run, and its key would recur. Give the originals.")

    def write(self, rows: Iterable[Reworded], target: Path | None, layout: Layout) -> None:
        with open_bytes(target) as file:
            size = 0
            for row, found in rows:
                for rank, changes in enumerate(layout.changes(row, found)):
                    # A sample that the layout adds nothing to, or whose JSON can't be added to, stays as it is.
                    is_kept = not rank and (layout.name == "rows" or not _takes_keys(row))
                    size += sum(map(file.write, _sample(row, {} if is_kept else changes, rank)))
            file.write(bytes(2 * tarfile.BLOCKSIZE + -(size + 2 * tarfile.BLOCKSIZE) % tarfile.RECORDSIZE))


def _takes_keys(row: Row) -> bool:
    return bool(row.fields[KEY]) and isinstance(row.fields.get("json", {}), dict)


def _sample(row: Row, changes: dict[str, Any], rank: int) -> Iterator[bytes]:
    """A change to what is not a member goes in the JSON. With a `rank`, it is a new sample after the row's own."""
    old_key, members = row.fields[KEY], row.original
    key = f"{old_key}_paraphrase{rank}" if rank else old_key
    added = {name: value for name, value in changes.items() if name not in row.fields}
    for member in members:
        data, name = None, member.extension
        if name == "json" and rank:
            inner = changes.get(name, row.fields[name])
            renamed = {"key": key.rpartition("/")[2]} if inner.get("key") == old_key.rpartition("/")[2] else {}
            data = json_line(inner | renamed | added)
        elif name == "json" and added:
            data = with_keys(member.padded[: member.info.size].decode(), added)
        elif name in changes and isinstance(changes[name], str):
            data = changes[name] + "\n" * member.padded.endswith(b"\n", 0, member.info.size)
        if member.key and (rank or data is not None):
            yield from _member(member, key + member.info.name[len(old_key) :], data)
        elif not rank:
            yield from (member.header, member.padded)
    if added and "json" not in row.fields:
        yield from _member(next(member for member in members if member.key), f"{key}.json", json_line(added))


def _member(like: Member, name: str, text: str | None) -> tuple[bytes, bytes]:
    info, padded = copy.copy(like.info), like.padded
    info.name, info.pax_headers = name, {}
    if text is not None:
        data = text.encode(errors="backslashreplace")
        info.size, padded = len(data), data + bytes(-len(data) % tarfile.BLOCKSIZE)
    return info.tobuf(encoding="utf-8"), padded
