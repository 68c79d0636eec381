import errno
import json
import os
import resource
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.file_runs import FakePipeline, contents, paraphrase, save

ROOT = Path(__file__).parents[2]
TEXTS = [f"A dog {number}" for number in range(11)]


class Stopping(FakePipeline):
    """It is interrupted in its third block."""

    def __call__(self, inputs, **options):
        if len(self.calls) == 2:
            raise KeyboardInterrupt
        return super().__call__(inputs, **options)


def seen(pipeline):
    return [text for inputs, _ in pipeline.calls for text in inputs]


def start(*arguments, launcher=(), environment=None, **options):
    command = [sys.executable, *launcher, "-m", "tests.file_runs", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"} | (environment or {})
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(command, env=environment, text=True, timeout=300, **streams)


@pytest.fixture
def flags(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "in.txt", "\n".join(TEXTS))
    return ["--input", "in.txt", "--block-size", 3]


@pytest.mark.parametrize(
    ("source", "suffix"),
    [("in.txt", ".jsonl"), ("in.txt", ".csv"), ("in.parquet", ".parquet"), ("in.json", ".json"), ("shards/*", "")],
)
def test_a_stopped_run_goes_on_and_ends_with_the_same_bytes(source, suffix, flags, tmp_path):
    pq.write_table(pa.table({"text": TEXTS}), "in.parquet")
    save(tmp_path / "in.json", {"annotations": [{"id": n, "caption": text} for n, text in enumerate(TEXTS)]})
    for number, text in enumerate(TEXTS):
        save(tmp_path / f"shards/{number:02}.txt", text)
    flags, output, pipeline = [*flags, "--input", source, "--output"], tmp_path / f"out{suffix}", FakePipeline()
    whole = paraphrase(*flags, f"whole{suffix}")
    assert paraphrase(*flags, output, pipeline=Stopping()).status == 130 and not output.exists()
    continued = paraphrase(*flags, output, pipeline=pipeline)
    assert seen(pipeline) == TEXTS[6:]
    assert contents(output) == contents(tmp_path / f"whole{suffix}")
    assert continued.messages.endswith(whole.messages) and not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_a_killed_run_harms_nothing_and_goes_on_past_a_torn_record(flags, tmp_path):
    output, pipeline = save(tmp_path / "out.jsonl", "Before."), FakePipeline()
    assert start(*flags, "--output", output, environment={"KILL_AT": TEXTS[9]}).returncode == -signal.SIGKILL
    assert output.read_text() == "Before."
    record = tmp_path / ".out.jsonl.partial/results.jsonl"
    record.write_bytes(record.read_bytes()[:-1])
    assert paraphrase(*flags, "--output", output, pipeline=pipeline).status == 0
    assert seen(pipeline) == TEXTS[6:]
    assert output.read_text() == paraphrase(*flags, "--output-format", "jsonl").output


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (["-n", 2], "-n (was 1, is now 2)"),
        (["--seed", 1], "--seed"),
        (["--diversity", 0], "--diversity (was not given, is now 0.0)"),
        (["--keep", "dog"], "--keep"),
        (["--verifier", "judge"], "--verifier"),
        (["--layout", "rows"], "--layout"),
        (["--block-size", 4], "--block-size"),
        (["--column", "text"], "--column"),
        ("in.txt", "the input"),
        ("lexicon.tsv", "the lexicon"),
        ("model/weights", "the model"),
    ],
)
def test_a_different_run_is_refused_by_name_until_it_is_restarted(change, name, flags, tmp_path):
    save(tmp_path / "lexicon.tsv", "a")
    save(tmp_path / "model/weights", "a")
    flags += ["--output", "out.jsonl", "--lexicon", "lexicon.tsv", "--model", "model"]
    paraphrase(*flags, pipeline=Stopping("model"))
    if isinstance(change, str):
        save(tmp_path / change, (tmp_path / change).read_text() + "!")
    else:
        flags += change
    error, pipeline = paraphrase(*flags).error, FakePipeline("model")
    assert f"differs in {name}" in error and "--restart" in error
    assert paraphrase(*flags, "--restart", pipeline=pipeline).status == 0 and len(seen(pipeline)) == len(TEXTS)


def test_a_pipe_can_be_continued_with_a_smaller_batch(flags, tmp_path):
    flags, data, pipeline = [*flags[2:], "--output", "out.txt"], (tmp_path / "in.txt").read_bytes(), FakePipeline()
    paraphrase(*flags, stdin=data, pipeline=Stopping())
    assert "the input" in paraphrase(*flags, stdin=data + b"!").error
    assert paraphrase(*flags, "--batch-size", 2, stdin=data, pipeline=pipeline).status == 0
    assert seen(pipeline) == TEXTS[6:]


def test_a_second_run_for_the_same_output_is_refused(flags, tmp_path):
    class Meddling(FakePipeline):
        def __call__(self, inputs, **options):
            assert "Another run is writing out.txt" in paraphrase(*flags, "--output", "out.txt", "--restart").error
            return super().__call__(inputs, **options)

    assert paraphrase(*flags, "--output", "out.txt", pipeline=Meddling()).status == 0
    assert (tmp_path / "out.txt").read_text() == paraphrase(*flags).output


def test_a_full_disk_is_a_clear_error_and_the_run_can_go_on(flags, tmp_path, monkeypatch):
    output, pipeline, syncs = save(tmp_path / "out.txt", "Before."), FakePipeline(), []

    def fill_up(_):
        syncs.append(None)
        if len(syncs) > 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        assert "Cannot write out.txt: the disk is full" in paraphrase(*flags, "--output", "out.txt").error
    assert output.read_text() == "Before."
    assert paraphrase(*flags, "--output", "out.txt", pipeline=pipeline).status == 0 and TEXTS[0] not in seen(pipeline)
    assert output.read_text() == paraphrase(*flags).output


@pytest.mark.slow
@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_a_write_that_the_system_cuts_short_is_one_line(output, flags, tmp_path):
    save(tmp_path / "in.jsonl", json.dumps({"text": "A dog", "data": [str(n**9) for n in range(9000)]}))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    finished = start("--input", "in.jsonl", "--output", output, preexec_fn=limit)
    assert (finished.returncode, finished.stderr) == (1, f"vipg: error: Cannot write {output}: file too large.\n")
    assert not (tmp_path / output).exists()


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_standard_output_is_one_line(flags):
    with open("/dev/full", "w") as full:
        finished = start(*flags, stdout=full)
    assert (finished.returncode, finished.stderr.count("\n")) == (1, 1) and "The disk is full" in finished.stderr


@pytest.mark.slow
def test_two_processes_share_the_blocks_that_are_left_and_write_what_one_does(flags, tmp_path):
    flags += ["--block-size", 2]
    paraphrase(*flags, "--output", "out.jsonl", pipeline=Stopping())
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    launcher = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port}".split()
    (tmp_path / "record").mkdir()
    finished = start(*flags, "--output", "out.jsonl", launcher=launcher, environment={"RECORD": "record"})
    assert finished.returncode == 0, finished.stderr
    shares = sorted(file.read_text().splitlines() for file in (tmp_path / "record").iterdir())
    assert shares == [TEXTS[4:6] + TEXTS[8:10], TEXTS[6:8] + TEXTS[10:]]
    assert (tmp_path / "out.jsonl").read_text() == paraphrase(*flags, "--output-format", "jsonl").output
