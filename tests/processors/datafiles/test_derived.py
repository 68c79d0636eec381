import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.file_runs import paraphrase, save

OLD, NEW = "A dog, wet.", "See A hound, wet."
# Each field, as it is given and as it must be in the added row.
FIELDS = {
    "tokens": (["A", "dog", ",", "wet", "."], ["See", "A", "hound", ",", "wet", "."]),
    "words": (["a", "dog", "wet"], ["see", "a", "hound", "wet"]),
    "pieces": (["A", "dog,", "wet."], ["See", "A", "hound,", "wet."]),
    "raw": (OLD, NEW),
    "clean": ("a dog , wet .", "see a hound , wet ."),
    "num_words": (3, 4),
    "length": (len(OLD), len(NEW)),
    "meta": ({"alt": OLD, "year": 3}, {"alt": NEW, "year": 3}),
    "input_ids": ([5, 6, 7], None),
    "text_tokens": (["A", "do", "##g", ",", "wet", "."], None),
    "tokens_positive": ([[[2, 5]]], [[[6, 11]]]),
    "entities": ([{"start": 7, "end": 10, "text": "wet"}], [{"start": 13, "end": 16, "text": "wet"}]),
    "phrases": ([[0, 5]], None),
    "original_caption": (OLD, OLD),
    "keywords": (["dog", "wet"], ["dog", "wet"]),
    "focal_length": (len(OLD), len(OLD)),
}
GIVEN, ADDED = ({"caption": text} | {k: pair[at] for k, pair in FIELDS.items()} for at, text in enumerate((OLD, NEW)))


def rows_from(row, layout="rows"):
    return paraphrase("--layout", layout, "--column", "caption", stdin=json.dumps(row).encode()).rows


def test_an_added_json_row_is_true_throughout():
    assert rows_from(GIVEN) == [GIVEN, ADDED]


def test_an_added_parquet_row_is_true_throughout(tmp_path):
    table = pa.Table.from_pylist([GIVEN])
    ids = pa.field("input_ids", pa.list_(pa.int64(), 3), nullable=False)
    pq.write_table(table.cast(table.schema.set(table.schema.names.index("input_ids"), ids)), tmp_path / "in.parquet")
    run = paraphrase("--input", tmp_path / "in.parquet", "--output", tmp_path / "out.parquet", "--layout", "rows")
    assert run.status == 0, run.messages
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [GIVEN, ADDED]


def test_an_added_csv_row_is_true_throughout():
    def cells(row):
        return [json.dumps(v) if isinstance(v, list) else str(v or "") for k, v in row.items() if k != "meta"]

    csv.writer(file := io.StringIO()).writerows([[name for name in GIVEN if name != "meta"], cells(GIVEN)])
    output = paraphrase("--format", "csv", "--layout", "rows", stdin=file.getvalue().encode()).output
    assert list(csv.reader(io.StringIO(output)))[1:] == [cells(GIVEN), cells(ADDED)]


def test_an_added_coco_annotation_is_true_throughout(tmp_path):
    file = save(tmp_path / "in.json", {"annotations": [GIVEN | {"id": 1}]})
    assert json.loads(paraphrase("--input", file).output)["annotations"][1] == ADDED | {"id": 2, "source_id": 1}


def test_a_span_quotes_the_new_words_and_keeps_its_label():
    tokens = [{"text": "A", "start": 0, "end": 1, "id": 0}, {"text": "dog", "start": 2, "end": 5, "id": 1}]
    span = {"start": 2, "end": 5, "text": "dog", "label": "dog", "token_start": 1, "token_end": 1}
    _, added = rows_from({"caption": "A dog", "spans": [span], "tokens": tokens})
    assert added["spans"] == [
        {"start": 6, "end": 11, "text": "hound", "label": "dog", "token_start": 2, "token_end": 2}
    ]
    assert added["tokens"][2] == {"text": "hound", "start": 6, "end": 11, "id": 2}


@pytest.mark.parametrize(
    ("layout", "tokens", "ids"),
    [("rows", [["see", "a", "hound"]], [8]), ("list", [["1"], ["a", "dog"], ["see", "a", "hound"]], [7, 8, 8])],
)
def test_lists_beside_a_list_of_captions_stay_in_step(layout, tokens, ids):
    row = {"caption": ["1", "A dog"], "tokens": [["1"], ["a", "dog"]], "sentids": [7, 8], "size": [640, 480]}
    added = rows_from(row, layout)[-1]
    assert (added["tokens"], added["sentids"], added["size"]) == (tokens, ids, [640, 480])
