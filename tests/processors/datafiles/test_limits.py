import json
import time
import tracemalloc
from contextlib import contextmanager

import pytest

from processors.datafiles import open_data
from processors.datafiles.rows import MAX_COLUMNS
from run_scripts.studies.ratings.rubrics import RUBRICS
from run_scripts.studies.ratings.sheets import write_sheet
from run_scripts.studies.ratings.study import Item
from tests.file_runs import paraphrase, save


@contextmanager
def within(seconds):
    start = time.process_time()
    yield
    assert time.process_time() - start < seconds


def wide(columns):
    return ",".join(["caption", *(f"c{n}" for n in range(1, columns))]) + f"\nA dog{',1' * (columns - 1)}" * 3


def test_a_wide_table_is_quick_and_a_wider_one_is_refused_at_once(tmp_path):
    with within(5):
        assert paraphrase("--input", save(tmp_path / "a.csv", wide(MAX_COLUMNS))).output.count("See A hound") == 3
        assert "more than 20,000 columns" in paraphrase("--input", save(tmp_path / "b.csv", wide(100_000))).error


def test_rows_with_ever_new_keys_are_refused_as_a_table():
    rows = (json.dumps({"text": "A dog", **{f"{n} {m}": 1 for m in range(100)}}) for n in range(300))
    assert "more than 20,000 columns" in paraphrase("--output-format", "csv", stdin="\n".join(rows).encode()).error


@pytest.mark.parametrize(("name", "opening"), [("a.txt", ""), ("a.csv", "id,text\n1,"), ("a.jsonl", '{"text": "')])
def test_a_line_of_100_megabytes_is_refused_without_being_held(name, opening, tmp_path):
    file = save(tmp_path / name, opening.encode() + b"a long dog" * 10_000_000)
    tracemalloc.start()
    try:
        with within(10):
            assert "the line is longer than 50,000,000 characters" in paraphrase("--input", file).error
        assert tracemalloc.get_traced_memory()[1] < 200_000_000
    finally:
        tracemalloc.stop()
        file.unlink()


def test_quotation_marks_that_never_close_take_linear_time(tmp_path):
    file = save(tmp_path / "a.csv", "id,text\n" + '1","a\n' * 20_000)
    with within(5):
        assert sum(1 for _ in open_data(file).rows()) == 20_000


def test_phrases_that_never_close_take_linear_time(tmp_path):
    save(tmp_path / "Sentences/1.txt", "[/EN#" * 100_000)
    with within(2):
        assert "no closing bracket" in next(open_data(tmp_path).rows()).fault


@pytest.mark.parametrize(("ending", "is_escaped"), [(": closed", False), ("", True)])
def test_a_list_of_dates_goes_into_a_rating_sheet_at_once(ending, is_escaped, tmp_path):
    text = ", ".join(f"{day} June" for day in range(3000)) + ending
    with within(2):
        write_sheet(tmp_path / "sheet.csv", {"q1": Item(1, text, "A dog", ["one"])}, RUBRICS["labels"])
    assert (f"'{text}" in (tmp_path / "sheet.csv").read_text("utf-8")) == is_escaped


def test_a_message_is_one_short_line_whatever_it_quotes(tmp_path):
    rows = [{"text": "A dog"}, {"text": "A cat", "spans": [{"start": "x" * 100_000, "end": 1}]}]
    file = save(tmp_path / "a\x1b[2J\n\u202e.jsonl", "\n".join(map(json.dumps, rows)))
    for flags in ([], ["--strict"]):
        first = paraphrase("--input", file, *flags).messages.split("\n")[0]
        assert r"a\x1b[2J\n\u202e.jsonl, line 2" in first and len(first) < 1200 and first.endswith("characters.")
