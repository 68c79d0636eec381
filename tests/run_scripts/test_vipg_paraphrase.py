import io
import json
import re

import pytest

from tests import file_runs, tiny

TEXT = tiny.TEXTS[0]


def test_an_argument_is_reworded_as_the_pipeline_does(vipg, paraphrase):
    expected = [result["generated_text"] for result in paraphrase(TEXT, num_return_sequences=3)]
    assert vipg("paraphrase", TEXT, "-n", 3, "--model", "paper") == (0, "\n".join(expected) + "\n", "")


def test_a_text_file_or_a_pipe_gives_a_line_for_each_line(vipg, paraphrase, tmp_path, monkeypatch):
    data = f"\ufeff{TEXT}\r\n\r\n???\r\n".encode()
    expected = f"{paraphrase(TEXT, seed=0)[0]['generated_text']}\n\n???\n"
    (tmp_path / "in.txt").write_bytes(data)
    status, output, summary = vipg(
        "paraphrase", "--input", tmp_path / "in.txt", "--output", tmp_path / "out.txt", "--model", "paper"
    )
    assert (status, output, (tmp_path / "out.txt").read_text()) == (0, "", expected)
    assert "1 reworded; 2 unchanged" in summary
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert vipg("paraphrase", "--model", "paper")[1] == expected


def test_json_lines_rows_come_out_whole_and_bad_ones_pass_through(vipg, tmp_path):
    (tmp_path / "in.jsonl").write_text(f'{{"id": "007", "Caption": "{TEXT}"}}\n{{"id": 8, "Caption": null}}\n{{oops\n')
    status, output, summary = vipg("paraphrase", "--input", tmp_path / "in.jsonl", "--model", "paper")
    rows = [json.loads(line) for line in output.splitlines()]
    results = [row.pop("paraphrases")[0] for row in rows]
    assert rows == [{"id": "007", "Caption": TEXT}, {"id": 8, "Caption": None}, {"text": "{oops"}]
    assert [result["changed"] for result in results] == [True, False, False]
    assert "line 3: not valid JSON" in results[2]["reason"]
    assert status == 0 and "2 bad rows" in summary
    status, output, error = vipg("paraphrase", "--input", tmp_path / "in.jsonl", "--strict")
    assert (status, output) == (1, "") and "in.jsonl, line 2" in error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([TEXT, "--model", "./nowhere"], "nowhere does not exist"),
        ([TEXT, "--model", "nowhere"], "nowhere is not a folder"),
        ([TEXT, "--device", "abacus"], "device abacus"),
        ([TEXT, "--input", "kept.txt"], "not both"),
        ([TEXT, "--lexicon", "gone.tsv"], "gone.tsv is not a file"),
        ([TEXT, "--model", "paper", "--diversity", "1"], "diversity"),
        (["--encoding", "runes", "--input", "table.xlsx"], "--encoding runes"),
        (["--input", "gone.txt"], "gone.txt"),
        (["--input", "kept.txt"], "overwrite the input"),
        (["--input", "table.xlsx"], "cannot read .xlsx files"),
    ],
)
def test_an_error_is_one_line_and_harms_no_file(vipg, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    for name in ("kept.txt", "table.xlsx"):
        (tmp_path / name).write_text("Before.")
    status, output, error = vipg("paraphrase", *arguments, "--output", "kept.txt")
    assert (status, output, error.count("\n")) == (1, "", 1)
    assert cause in error
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "kept.txt": "Before.",
        "table.xlsx": "Before.",
    }


def test_an_option_reaches_the_pipeline_only_when_it_is_given(tmp_path):
    pipeline, lexicon = file_runs.FakePipeline(), str(file_runs.save(tmp_path / "lexicon.tsv", ""))
    flags = ["--diversity", 0, "--keep", "a b", "--keep", "c", "--verifier", "judge", "--lexicon", lexicon]
    file_runs.paraphrase(TEXT, pipeline=pipeline)
    file_runs.paraphrase(TEXT, *flags, "-n", 2, "--seed", 3, "--batch-size", 4, pipeline=pipeline)
    plain, full = (options for _, options in pipeline.calls)
    assert plain == {"num_return_sequences": 1, "seed": 0}
    assert full == {"diversity": 0, "keep": ["a b", "c"], "verifier": "judge", "lexicon": lexicon} | {
        "num_return_sequences": 2,
        "seed": 3,
        "batch_size": 4,
    }


def test_the_summary_stays_short_however_many_rows_go_wrong():
    class Quoting(file_runs.FakePipeline):
        def results(self, item):
            return [{"generated_text": item, "changed": False, "reason": f"{item} is odd"}]

    data = "".join(f'{{"text": "{number}"}}\n{{"text": null}}\n' for number in range(300)).encode()
    *warnings, summary = file_runs.paraphrase(stdin=data, pipeline=Quoting()).messages.splitlines()
    assert len(warnings) == 100 and "only counted" in warnings[-1]
    assert summary.startswith("300 bad rows passed through") and summary.endswith("295 unchanged, for other reasons")


def test_the_default_model_keeps_each_chain_on_its_phrase(vipg, tmp_path):
    line = "[/EN#1/animals A brown dog] is chasing [/EN#2/other a red ball] on [/EN#3/scene the beach] ."
    file_runs.save(tmp_path / "in/Sentences/1.txt", line)
    assert vipg("paraphrase", "--input", tmp_path / "in", "--output", tmp_path / "out", "-n", 2)[0] == 0
    source, *added = (tmp_path / "out/Sentences/1.txt").read_text().splitlines()
    assert source == line and added and line not in added
    for new in added:
        phrases = dict(re.findall(r"\[/EN#(\d)/\w+ (.*?)\]", new))
        assert "brown" in phrases["1"] and "red" in phrases["2"] and "beach" in phrases["3"]
