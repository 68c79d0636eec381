import csv
import json
import socket
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from run_scripts import vipg_check
from run_scripts.options.loading import load_checker
from tests import tiny_scorers
from tests.file_runs import save

SOURCE, RIGHT, WRONG = "Two dogs run on a beach.", "On a beach, two dogs are running.", "Three dogs run on a beach."
ROWS = [{"id": 1, "source": SOURCE, "paraphrase": RIGHT}, {"id": 2, "source": SOURCE, "paraphrase": WRONG}]


@pytest.fixture(scope="module")
def checker():
    return load_checker(None, "cpu")


@pytest.fixture
def check(vipg, checker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(vipg_check, "load_checker", lambda *_: checker)
    return lambda *flags: vipg("check", *flags)


def as_lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def rows_of(output):
    return list(map(json.loads, output.splitlines()))


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("a.jsonl", as_lines(ROWS), []),
        ("a.json", json.dumps(ROWS), []),
        ("a.csv", f'My pairs\n\nCaption;Rewrite\n{SOURCE};"{RIGHT}"\n{SOURCE};{WRONG}\n', []),
        ("a.tsv", f"{SOURCE}\t{RIGHT}\n{SOURCE}\t{WRONG}\n", ["--no-header"]),
        ("a.csv", f'old,new\n{SOURCE},"{RIGHT}"\n{SOURCE},{WRONG}\n', ["--source-column", "old", "--column", "new"]),
        ("a.csv", f'text,caption\n{SOURCE},"{RIGHT}"\n{SOURCE},{WRONG}\n', ["--column", "caption"]),
        ("a.jsonl", as_lines({"text": SOURCE, "by": {"bot": text}} for text in (RIGHT, WRONG)), ["--column", "by.bot"]),
    ],
)
def test_each_row_gains_its_verdict(check, tmp_path, name, text, flags):
    status, _, messages = check("--input", save(tmp_path / name, text), "--output", "out.jsonl", *flags)
    assert status == 0 and "1 of 2 pairs say the same. Faults: count 1." in messages, messages
    first, second = rows_of((tmp_path / "out.jsonl").read_text())
    assert first["same"] and first["score"] > 0.5 > second["score"] and SOURCE in first.values()
    assert second["faults"][0]["message"] == '"Two" became "Three"' and not second["same"]


def test_only_passing_keeps_the_rows_as_they_were_typed(check, tmp_path):
    save(tmp_path / "a.csv", f'score,text,rewrite\n007,{SOURCE},"{RIGHT}"\n2,{SOURCE},{WRONG}\n3,{SOURCE},\n')
    status, output, messages = check("--input", "a.csv", "--only-passing")
    [row] = csv.DictReader(output.splitlines())
    assert status == 0 and (row["score"], row["check_same"]) == ("007", "true")
    assert "line 4: it has no rewrite" in messages and check("--input", "a.csv", "--strict")[0] == 1


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl"])
def test_parquet_gets_typed_columns(check, tmp_path, name):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    save(tmp_path / "a.jsonl", as_lines(ROWS))
    assert check("--input", name, "--output", "out.parquet")[0] == 0
    table = pq.read_table(tmp_path / "out.parquet")
    assert table["same"].to_pylist() == [True, False] and table["faults"].to_pylist()[1][0]["source_spans"] == [[0, 3]]


def test_lists_and_the_paraphrasers_own_output_are_read(check, tmp_path):
    rows = [
        {"text": SOURCE, "paraphrases": [{"generated_text": RIGHT}, {"generated_text": WRONG}]},
        {"text": [WRONG, SOURCE], "paraphrases": [WRONG, RIGHT]},
        {"text": [WRONG, SOURCE], "paraphrases": [RIGHT]},
    ]
    found = rows_of(check("--input", save(tmp_path / "a.jsonl", as_lines(rows)))[1])
    assert [row["same"] for row in found] == [False, True, None]
    assert found[0]["faults"][0]["pair"] == 1 and "2 sources, but 1" in found[2]["faults"][0]["message"]


def test_the_report_has_the_worst_first_marks_the_words_and_keeps_text_as_text(check, tmp_path):
    rows = [*ROWS, {"source": "<script>a</script> & b", "paraphrase": "<script>a</script> & b"}]
    assert check("--input", save(tmp_path / "a.jsonl", as_lines(rows)), "--report", "r.html")[0] == 0
    page = (tmp_path / "r.html").read_text()
    assert page.index("<mark>Three</mark>") < page.index(RIGHT) < page.index("&lt;script&gt;") and "<script" not in page


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("a,b\nx y,y z\n", [], "--source-column"),
        ("caption,b\nx y,y z\n", [], "give one as --column"),
        ("caption,rewrite,paraphrase\nx,y,z\n", [], "could each be the rewrite"),
        ("caption,b\nx y,y z\n", ["--column", "c"], "there is no column 'c'"),
        ("caption,b\nx y,y z\n", ["--column", "b", "--source-column", "b"], "one column"),
        ("caption,rewrite\nx,y\n", ["--output", "a.csv"], "would overwrite"),
        ("caption,rewrite\nx,y\n", ["--output", "out.txt"], "Verdicts go to"),
    ],
)
def test_a_refusal_names_its_cause(check, tmp_path, text, flags, cause):
    status, _, messages = check("--input", save(tmp_path / "a.csv", text), *flags)
    assert status == 1 and cause in messages, messages


def test_a_stopped_run_goes_on_but_not_with_another_threshold(check, tmp_path, monkeypatch):
    flags = ["--input", save(tmp_path / "a.jsonl", as_lines(ROWS * 2)), "--block-size", 1, "--output", "out.jsonl"]
    work, calls = vipg_check._check, []

    def stopping(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return work(*arguments)

    monkeypatch.setattr(vipg_check, "_check", stopping)
    assert check(*flags)[0] == 130 and "--threshold" in check(*flags, "--threshold", 0.9)[2]
    assert check(*flags)[0] == 0 and len(calls) == 5
    assert (tmp_path / "out.jsonl").read_text() == check(*flags[:2])[1]


@pytest.mark.slow
def test_two_processes_write_what_one_does(check, tmp_path):
    flags = ["--input", save(tmp_path / "a.jsonl", as_lines(ROWS * 2)), "--block-size", "1"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    launcher = f"-m torch.distributed.run --nproc-per-node 2 --master-port {port} -m run_scripts.vipg_check".split()
    subprocess.run([sys.executable, *launcher, *flags, "--output", "out.jsonl"], check=True, timeout=200)
    assert (tmp_path / "out.jsonl").read_text() == check(*flags)[1]


def test_the_study_scores_and_draws_the_check_beside_a_rival(vipg, tokenizer, tmp_path):
    data = save(tmp_path / "a.jsonl", as_lines([{"caption": SOURCE, "caption2": RIGHT, "negative_caption": WRONG}]))
    rival = tiny_scorers.save_judge(tmp_path / "nli", tokenizer)
    status, output, _ = vipg("check-study", "--data", data, "--rivals", rival, "--plot", tmp_path / "plot.svg")
    assert status == 0 and output.splitlines()[2].split("|")[2].strip() == "100.0"
    assert "vipg check" in (tmp_path / "plot.svg").read_text()
