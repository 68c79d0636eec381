import errno
import json
import os
import stat

import pytest

from processors.datafiles.drafts import whole_output, write_whole
from run_scripts import vgp, vgp_extract, vipg
from run_scripts.commands import vgp_lexicon
from tests.file_runs import FakePipeline, contents, paraphrase, save

TEXTS = [f"A dog {number}" for number in range(40)]
COMPARED = "--sources in.txt --outputs other.txt"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "in.txt", "A dog is running.\n")
    save(tmp_path / "other.txt", "A cat runs.\n")


def fill_the_disk(monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fail)
    monkeypatch.setattr(os, "sync", fail)


@pytest.mark.parametrize(
    ("program", "command"),
    [
        (vgp, "lexicon --input in.txt --output out.tsv"),
        (vgp, "extract --input in.txt --output out.jsonl"),
        (vgp, "extract --input in.txt --report out.html"),
        (vipg, f"evaluate {COMPARED} --metrics unchanged --report out.html"),
        (vipg, "diversity-curve --sources in.txt --model faithful --at 0 --plot out.svg"),
        (vipg, f"rating-sheet {COMPARED} --folder sheets"),
    ],
)
def test_a_full_disk_leaves_everything_as_it_was(program, command, tmp_path, monkeypatch, capsys):
    name = command.split()[-1]
    if "." in name:
        save(tmp_path / name, "Before.")
    before = contents(tmp_path)
    fill_the_disk(monkeypatch)
    assert program.main(command.split()) == 1
    assert f"Cannot write {name}: the disk is full" in capsys.readouterr().err
    assert contents(tmp_path) == before and len(os.listdir()) == len(before)


def test_a_link_leads_to_the_whole_output_and_a_private_file_stays_private(tmp_path):
    file, link = save(tmp_path / "private", "Before."), tmp_path / "link"
    file.chmod(0o600)
    link.symlink_to(file)
    with pytest.raises(KeyboardInterrupt), whole_output(link) as draft:
        draft.write_text("Half")
        raise KeyboardInterrupt
    assert file.read_text() == "Before."
    write_whole(link, "After.")
    assert link.is_symlink() and (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("After.", 0o600)


class Rewriting(FakePipeline):
    def __init__(self, file, content):
        super().__init__()
        self.file, self.content = file, content

    def __call__(self, inputs, **options):
        if len(self.calls) == 1:
            save(self.file, self.content)
        return super().__call__(inputs, **options)


@pytest.mark.parametrize(
    ("source", "changed", "output"),
    [
        ("in.txt", "in.txt", "out.txt"),
        ("in.txt", "in.txt", "-"),
        ("in.txt", "lexicon.tsv", "out.txt"),
        ("shards/*", "shards/30.txt", "out.txt"),
    ],
)
def test_a_changed_input_stops_the_run_and_leaves_no_trace_in_the_next(source, changed, output, tmp_path):
    save(tmp_path / "in.txt", "\n".join(TEXTS))
    save(tmp_path / "lexicon.tsv", "first\tsecond\n")
    for number, text in enumerate(TEXTS):
        save(tmp_path / f"shards/{number:02}.txt", text)
    file, old = tmp_path / changed, (tmp_path / changed).read_bytes()
    flags = ["--input", source, "--lexicon", "lexicon.tsv", "--block-size", 8, "--output", output]
    assert f"{changed} changed during the run" in paraphrase(*flags, pipeline=Rewriting(file, "A cat")).error
    assert not (tmp_path / "out.txt").exists()
    save(file, old)
    again = paraphrase(*flags)
    assert "--restart" in again.error if source == "shards/*" else again.messages.endswith("40 reworded\n")


def test_the_lexicon_is_never_overwritten():
    assert "overwrite" in paraphrase("--input", "in.txt", "--lexicon", "other.txt", "--output", "other.txt").error


@pytest.mark.parametrize(("name", "module"), [("extract", vgp_extract), ("lexicon", vgp_lexicon)])
def test_a_changed_input_stops_extraction(name, module, tmp_path, monkeypatch, capsys):
    file, load = save(tmp_path / "in.jsonl", json.dumps({"captions": TEXTS[:2]})), module.load_extractor
    monkeypatch.setattr(module, "load_extractor", lambda *names: save(file, "") and load(*names))
    assert vgp.main([name, "--input", "in.jsonl", "--output", "out.tsv"]) == 1
    assert "in.jsonl changed during the run" in capsys.readouterr().err and not (tmp_path / "out.tsv").exists()
