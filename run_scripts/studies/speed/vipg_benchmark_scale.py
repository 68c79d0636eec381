"""Measure how the paraphrase command's peak memory and time grow with rows that have ever-new words."""

import argparse
import io
import json
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from time import perf_counter
from typing import Any

from run_scripts.options.command_line import positive_list

SUFFIXES = {"jsonl": ".jsonl", "csv": ".csv", "parquet": ".parquet", "tar": ".tar", "coco": ".json"}

_PHOTO_BYTES = 4_000
_SUBJECTS = ("A man", "A young woman", "A little girl", "An old man", "A boy")
_ACTIONS = ("is holding", "is looking at", "carries", "sitting next to", "is walking past")
_PLACES = ("in a park", "on the beach", "on a busy street", "in front of a building", "near a lake")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rows", type=positive_list, default="20000,200000", metavar="A,B", help="(default: %(default)s)"
    )
    parser.add_argument("--format", choices=SUFFIXES, default="jsonl", help="(default: %(default)s)")
    parser.add_argument("--files-only", action="store_true", help="put a trivial rewording in the model's place")
    parser.add_argument("--flags", default="", help="for vipg paraphrase, as in --flags='--diversity 0'")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # A run on one row gives the time that starting takes.
        start_up, *runs = (_measure(rows, Path(folder), options) for rows in [1, *options.rows])
    for one in runs:
        one["rows_per_second"] = one["rows"] / max(one["seconds"] - start_up["seconds"], 1e-3)
    if options.json:
        print(json.dumps({"start_up": start_up, "runs": runs}))
        return
    print("| Rows | Input, MB | Peak memory, MB | Seconds | CPU seconds | Rows a second, once started |")
    print("| --- " * 6 + "|")
    for one in [start_up, *runs]:
        rate = f"{one['rows_per_second']:,.0f}" if "rows_per_second" in one else ""
        print(
            f"| {one['rows']:,} | {one['input_mb']:.1f} | {one['peak_mb']:.0f} | {one['seconds']:.1f} "
            f"| {one['cpu_seconds']:.1f} | {rate} |"
        )


def _measure(rows: int, folder: Path, options: argparse.Namespace) -> dict[str, Any]:
    from concurrent.futures import ProcessPoolExecutor

    source, output = (folder / f"{name}{SUFFIXES[options.format]}" for name in ("in", "out"))
    # A child's peak memory starts from its parent's, so the parent must stay small.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(_write_rows, source, options.format, rows).result()
    module = (
        "run_scripts.studies.speed.paraphrase_without_model" if options.files_only else "run_scripts.vipg_paraphrase"
    )
    command = [sys.executable, "-m", module, "--input", source, "--output", output, *shlex.split(options.flags)]
    started = perf_counter()
    with subprocess.Popen(list(map(str, command))) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise OSError(f"The run on {rows:,} rows failed.")
    return {
        "rows": rows,
        "input_mb": source.stat().st_size / 1e6,
        "peak_mb": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
        "seconds": perf_counter() - started,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
    }


def _captions(count: int) -> Iterator[str]:
    """Each has two made-up words, so that whatever remembers the words that it has seen will grow."""
    rng = Random(0)
    for _ in range(count):
        thing, name = ("".join(rng.choice("bdfgklmnprtvz") + rng.choice("aeiou") for _ in range(4)) for _ in range(2))
        subject, action, place = map(rng.choice, (_SUBJECTS, _ACTIONS, _PLACES))
        yield f"{subject} in a red shirt {action} a {thing} {place} in {name.title()}."


def _write_rows(path: Path, kind: str, count: int) -> None:
    import pandas

    table = pandas.DataFrame({"id": range(count), "image_id": range(count), "caption": list(_captions(count))})
    if kind == "coco":
        images = [{"id": number, "file_name": f"{number:012}.jpg"} for number in range(count // 5 + 1)]
        annotations = table.assign(image_id=table["id"] // 5).to_dict("records")
        path.write_text(json.dumps({"images": images, "annotations": annotations}), encoding="ascii")
    elif kind == "tar":
        with tarfile.open(path, "w") as shard:
            for number, caption in enumerate(table["caption"]):
                for end, data in (("jpg", bytes(_PHOTO_BYTES)), ("json", b"{}"), ("txt", caption.encode())):
                    info = tarfile.TarInfo(f"{number:09}.{end}")
                    info.size = len(data)
                    shard.addfile(info, io.BytesIO(data))
    elif kind == "jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        (table.to_csv if kind == "csv" else table.to_parquet)(path, index=False)
