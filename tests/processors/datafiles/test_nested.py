import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.file_runs import paraphrase, save

ROW = {
    "id": 1,
    "meta": {"en": {"caption": "A dog", "length": 5}},
    "notes": [{"text": "a"}, {"text": None}, {"text": "b"}],
}
NOTES = [{"text": "See a"}, {"text": None}, {"text": "See b"}]
META = {"en": {"caption": "See A hound", "length": 11}}


def written(kind, row, *flags):
    if kind == "jsonl":
        return paraphrase("--format", "jsonl", *flags, stdin=json.dumps(row).encode()).rows
    pq.write_table(pa.Table.from_pylist([row]), file := io.BytesIO())
    run = paraphrase(*flags, stdin=file.getvalue())
    assert run.status == 0, run.messages
    return pq.read_table(io.BytesIO(run.data)).to_pylist()


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    ("columns", "changes", "added"),
    [
        (["meta.en.caption"], {"meta": META}, {"paraphrase_1": "See A hound"}),
        (["notes[].text"], {"notes": NOTES}, {"paraphrase_1": ["See a", None, "See b"]}),
        (
            ["notes[].text", "meta.en.caption"],
            {"meta": META, "notes": NOTES},
            {"notes[].text_paraphrase_1": ["See a", None, "See b"], "meta.en.caption_paraphrase_1": "See A hound"},
        ),
    ],
)
def test_nested_fields_are_reworded_in_place_or_into_columns(kind, columns, changes, added):
    flags = [f"--column={column}" for column in columns]
    assert written(kind, ROW, *flags, "--layout", "rows") == [ROW, ROW | changes]
    assert written(kind, ROW, *flags, "--layout", "columns") == [ROW | added]


def test_several_columns_of_a_table_are_reworded_in_one_run(tmp_path):
    flags = ["--input", save(tmp_path / "a.csv", "short,long\na,A dog\n?,b\n"), "--column", "short", "--column", "LONG"]
    assert paraphrase(*flags).output.splitlines() == [
        "short,long,short_paraphrase_1,long_paraphrase_1",
        "a,A dog,See a,See A hound",
        "?,b,,See b",
    ]
    assert paraphrase(*flags, "--layout", "rows").output == "short,long\na,A dog\nSee a,See A hound\n?,b\n?,See b\n"
    assert paraphrase(*flags, "--output-format", "jsonl").rows[1]["long_paraphrases"][0]["generated_text"] == "See b"
    table = pq.read_table(io.BytesIO(paraphrase(*flags, "--output-format", "parquet", "--layout", "list").data))
    assert table.to_pylist()[1] == {"short": ["?"], "long": ["b", "See b"]}


def test_a_column_that_no_row_has_is_an_error():
    row = json.dumps(ROW).encode()
    assert "meta.fr.caption" in paraphrase("--column", "meta.fr.caption", stdin=row).error
    assert (
        "has txet" in paraphrase("--format", "jsonl", "--column", "notes[].text", "--column", "txet", stdin=row).error
    )


@pytest.mark.parametrize(
    ("given", "flags", "expected"),
    [
        (
            {"a.jpg": "A dog", "b.jpg": ["A cat"]},
            [],
            {"a.jpg": ["A dog", "See A hound"], "b.jpg": ["A cat", "See A cat"]},
        ),
        (
            {"7": {"caption": "a", "n": 1}},
            ["--layout=columns"],
            {"7": {"caption": "a", "n": 1, "paraphrase_1": "See a"}},
        ),
        ({"v": 1, "data": [{"text": "a"}]}, ["--layout=rows"], {"v": 1, "data": [{"text": "a"}, {"text": "See a"}]}),
        ({"all": [{"x": "a"}]}, ["--column=all[].x", "--layout=list"], {"all": [{"x": ["a", "See a"]}]}),
    ],
)
def test_rows_inside_an_object_come_back_in_it(given, flags, expected, tmp_path):
    for indent in (None, 2):
        file = save(tmp_path / "in.json", json.dumps(given, indent=indent))
        assert json.loads(paraphrase("--input", file, *flags).output) == expected


def test_rows_under_ids_gain_rows_only_in_another_format():
    document = json.dumps({"a.jpg": {"caption": "a"}}).encode()
    assert "--layout rows doesn't apply" in paraphrase("--layout", "rows", stdin=document).error
    rows = paraphrase("--layout", "rows", "--output-format", "jsonl", stdin=document).rows
    assert rows == [{"key": "a.jpg", "caption": "a"}, {"key": "a.jpg", "caption": "See a"}]


def test_an_entry_with_no_caption_is_one_bad_row():
    run = paraphrase("--layout", "list", stdin=b'{"a": {}, "b": {"caption": "A dog"}}')
    assert json.loads(run.output) == {"a": {}, "b": {"caption": ["A dog", "See A hound"]}} and "1 bad" in run.messages
