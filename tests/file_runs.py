"""`vipg paraphrase` with a fake pipeline, so that tests of files are quick and don't depend on any weights.

As a program, it notes each block under $RECORD, and is killed at the one that has the text $KILL_AT.
"""

import argparse
import io
import json
import os
import signal
import sys
import tarfile
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

from run_scripts import vipg_paraphrase
from run_scripts.options.command_line import run_alone, run_command

OPENINGS = ("See ", "Behold ")


def reworded(text, rank=0):
    """Text moves, and changes its length, so that an offset left as it was is a wrong one."""
    return OPENINGS[rank] + text.replace("dog", "hound")


class FakePipeline:
    def __init__(self, model="default", device=None):
        self.model, self.calls = SimpleNamespace(name_or_path=model), []

    def __call__(self, inputs, **options):
        self.calls.append((inputs, options))
        found = [self.results(item)[: options["num_return_sequences"]] for item in inputs]
        # Like the real scores' last digits, these depend on the block.
        return [[result | {"score": 1 / len(inputs)} for result in results] for results in found]

    def results(self, item):
        text = item if isinstance(item, str) else item["text"]
        if not any(map(str.isalpha, text)):
            spans = {} if isinstance(item, str) else {"spans": item["spans"]}
            return [{"generated_text": text, "changed": False, "reason": "there are no words", **spans}]
        results = [{"generated_text": reworded(text, rank), "changed": True, "reason": ""} for rank in (0, 1)]
        for rank, result in enumerate(results if isinstance(item, dict) else []):
            result["spans"] = [
                span | {end: len(reworded(text[: span[end]], rank)) for end in ("start", "end")}
                for span in item["spans"]
            ]
        return results


class Run(NamedTuple):
    status: int
    data: bytes
    messages: str

    @property
    def output(self):
        assert self.status == 0, self.messages
        return self.data.decode()

    @property
    def rows(self):
        return [json.loads(line) for line in self.output.split("\n")[:-1]]

    @property
    def error(self):
        assert (self.status, self.messages.count("error:")) == (1, 1), self.messages
        return self.messages


def paraphrase(*arguments, stdin=b"", pipeline=None):
    parser = argparse.ArgumentParser()
    vipg_paraphrase.add_arguments(parser)
    parser.set_defaults(run=partial(vipg_paraphrase.run, load=(lambda *_: pipeline) if pipeline else FakePipeline))
    output, messages = io.TextIOWrapper(io.BytesIO()), io.StringIO()
    stream = io.TextIOWrapper(io.BytesIO(stdin) if isinstance(stdin, bytes) else stdin)
    with redirect_stdout(output), redirect_stderr(messages), patch("sys.stdin", stream):
        status = run_command(parser, list(map(str, arguments)))
    return Run(status, output.buffer.getvalue(), messages.getvalue())


def save(path, content):
    """Write bytes or text as they are, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def save_shard(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w") as shard:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size, info.mtime = len(data), 1.5  # Which takes a header of its own, as in img2dataset's shards.
            shard.addfile(info, io.BytesIO(data))
    return path


def contents(path):
    """A file's bytes, or those of each file in a folder."""
    if path.is_file():
        return path.read_bytes()
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in path.rglob("*") if file.is_file()}


class ObservedPipeline(FakePipeline):
    def __call__(self, inputs, **options):
        if os.environ.get("KILL_AT") in inputs:
            os.kill(os.getpid(), signal.SIGKILL)
        if "RECORD" in os.environ:
            with Path(os.environ["RECORD"], f"{os.getpid()}.txt").open("a") as record:
                print(*inputs, sep="\n", file=record)
        return super().__call__(inputs, **options)


if __name__ == "__main__":
    sys.exit(
        run_alone("vipg", None, vipg_paraphrase.add_arguments, partial(vipg_paraphrase.run, load=ObservedPipeline))
    )
