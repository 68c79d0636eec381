import datetime
import decimal
import io
import json

import datasets
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.file_runs import contents, paraphrase, save

# Not a picture, so decoding it would fail.
PHOTO = {"bytes": b"\xff\x00", "path": "a.jpg"}
FEATURES = datasets.Features(
    id=datasets.Value("string"),
    image=datasets.Image(),
    label=datasets.ClassLabel(names=["cat", "dog"]),
    caption=datasets.Value("string"),
)


@pytest.fixture
def dataset():
    columns = {"id": ["007", "8"], "image": [PHOTO] * 2, "label": [1, 0], "caption": ["A dog", None]}
    return datasets.Dataset(pa.table(columns, FEATURES.arrow_schema), datasets.DatasetInfo(license="CC0"))


def rewritten(table, *flags):
    file = io.BytesIO()
    pq.write_table(table, file)
    run = paraphrase(*flags, stdin=file.getvalue())
    assert run.status == 0, run.messages
    return pq.read_table(io.BytesIO(run.data))


@pytest.mark.parametrize(("layout", "order"), [("columns", [0, 1]), ("rows", [0, 0, 1]), ("list", [0, 1])])
def test_other_columns_keep_their_types_and_values(layout, order):
    others = pa.table(
        {
            "id": pa.array(["007", "8"], pa.string_view()),
            "small": pa.array([1, None], pa.int8()),
            "when": pa.array([1, 2**62], pa.timestamp("ns", "UTC")),
            "price": [decimal.Decimal("1.10"), None],
            "kind": pa.array(["a", "b"]).dictionary_encode(),
            "image": [PHOTO, None],
        }
    )
    table = rewritten(others.append_column("Text", pa.array(["A dog", None])), "--layout", layout)
    assert table.select(others.column_names).schema == others.schema
    assert table.select(others.column_names).to_pylist() == [others.to_pylist()[index] for index in order]
    expected = {"columns": ["See A hound", None], "rows": ["A dog", "See A hound", None]}
    assert table.columns[-1].to_pylist() == expected.get(layout, [["A dog", "See A hound"], None])


@pytest.mark.parametrize("kind", ["str", "category", "object"])
def test_pandas_reads_a_column_that_became_a_list(kind):
    frame = pd.DataFrame({"caption": pd.Series(["a"], ["x"], dtype=kind)})
    written = rewritten(pa.Table.from_pandas(frame), "--layout", "list").to_pandas()
    assert list(written.loc["x", "caption"]) == ["a", "See a"]


def test_a_fixed_length_list_can_grow():
    table = pa.table({"captions": pa.array([["a", "b"]], pa.list_(pa.string(), 2))})
    assert rewritten(table, "--layout", "list")["captions"].to_pylist() == [["a", "b", "See a", "See b"]]
    assert rewritten(table)["paraphrase_1"].to_pylist() == [["See a", "See b"]]


def test_rows_stay_in_order_across_batches_and_blocks():
    texts = [f"a {number}" for number in range(700)]
    table = rewritten(pa.table({"text": texts}), "--block-size", 300)
    assert table.to_pydict() == {"text": texts, "paraphrase_1": [f"See {text}" for text in texts]}


def test_spans_move_in_a_table_too():
    table = pa.table({"text": ["A dog"], "spans": [[{"start": 2, "end": 5, "mask": b"\xff"}]]})
    moved = [{"start": 6, "end": 11, "mask": b"\xff"}]
    assert rewritten(table, "--layout", "rows")["spans"].to_pylist()[1] == moved
    assert rewritten(table)["paraphrase_1_spans"].to_pylist() == [moved]


@pytest.mark.parametrize("layout", ["columns", "rows", "list"])
def test_a_saved_data_set_keeps_its_features(dataset, layout, tmp_path):
    dataset.save_to_disk(tmp_path / "in")
    for name in ("out", "again"):
        assert paraphrase("--input", tmp_path / "in", "--output", tmp_path / name, "--layout", layout).status == 0
    written = datasets.load_from_disk(tmp_path / "out")
    assert all(written.features[name] == FEATURES[name] for name in ("id", "image", "label"))
    assert written.data["image"][0].as_py() == PHOTO and written.info.license == "CC0"
    assert "See A hound" in str(written.data.to_pydict())
    assert contents(tmp_path / "out") == contents(tmp_path / "again")


def test_a_data_set_of_splits_is_mirrored_with_one_schema(dataset, tmp_path):
    datasets.DatasetDict(train=dataset, test=dataset).save_to_disk(tmp_path / "in")
    assert paraphrase("--input", tmp_path / "in", "--output", tmp_path / "out", "--splits", "train").status == 0
    written = datasets.load_from_disk(tmp_path / "out")
    assert {name: list(split["paraphrase_1"]) for name, split in written.items()} == {
        "train": ["See A hound", None],
        "test": [None, None],
    }


def test_json_lines_become_a_table_with_every_key(tmp_path):
    rows = [{"text": "a", "size": None}] * 300 + [{"text": 7, "size": 1.5, "late": [1]}]
    file = save(tmp_path / "in.jsonl", "\n".join(map(json.dumps, rows)))
    paraphrase("--input", file, "--output", tmp_path / "out.parquet")
    paraphrase("--input", file, "--output", tmp_path / "out", "--output-format", "datasets")
    for written in (pq.read_table(tmp_path / "out.parquet").to_pylist(), datasets.load_from_disk(tmp_path / "out")):
        assert written[0] == {"text": "a", "size": None, "late": None, "paraphrase_1": "See a"}
        assert written[-1] == {"text": "7", "size": 1.5, "late": [1], "paraphrase_1": None}
    assert paraphrase("--input", file, "--output-format", "csv").output.endswith("a,,,See a\n7,1.5,[1],\n")


def test_values_that_json_lacks_become_text(tmp_path):
    pq.write_table(
        pa.table({"text": ["a"], "day": [datetime.date(2020, 1, 2)], "data": [b"\xff"]}), tmp_path / "a.parquet"
    )
    [row] = paraphrase("--input", tmp_path / "a.parquet", "--output-format", "jsonl").rows
    assert (row["day"], row["data"]) == ("2020-01-02", "/w==")


def test_what_cannot_be_a_table_is_a_clear_error(tmp_path):
    mixed = b'{"text": "a", "id": 1}\n{"text": "b", "id": "x"}\n'
    assert "Write .jsonl" in paraphrase("--output-format", "parquet", stdin=mixed).error
    assert "not a whole Parquet file" in paraphrase("--input", save(tmp_path / "cut.parquet", b"PAR1")).error
    pq.write_table(pa.table({"text": [1]}), tmp_path / "numbers.parquet")
    assert "holds int64, not text" in paraphrase("--input", tmp_path / "numbers.parquet").error


@pytest.mark.parametrize("value", ["1700000000.123456789012", "1e999", '{"a": 1, "a": 2}'])
def test_a_value_that_a_typed_column_would_change_is_refused(value):
    row = f'{{"text": "a", "x": {value}}}'.encode()
    assert "Write .jsonl" in paraphrase("--output-format", "parquet", stdin=row).error


def test_two_columns_of_one_name_are_refused(tmp_path):
    pq.write_table(pa.table([["a"], ["b"], ["A dog"]], ["tag", "tag", "text"]), tmp_path / "a.parquet")
    assert "two columns are named 'tag'" in paraphrase("--input", tmp_path / "a.parquet").error


def test_a_blank_cell_has_no_spans(tmp_path):
    file = save(tmp_path / "in.csv", 'text,spans\nA dog,"[{""start"": 2, ""end"": 5, ""p"": 0.50}]"\nA cat,\n\n')
    assert paraphrase("--input", file, "--output", tmp_path / "out.parquet.gz", "--provenance").status == 0
    spans = paraphrase("--input", tmp_path / "out.parquet.gz", "--output-format", "jsonl").rows
    assert [row["spans"] and row["spans"][0]["end"] for row in spans[:4]] == [5, 11, None, None]
