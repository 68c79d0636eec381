import bz2
import gzip
import io
import json
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from processors.datafiles.compression import zstd
from processors.datafiles.rows import MAX_CAPTION_CHARACTERS, MAX_CAPTIONS
from tests.file_runs import FakePipeline, paraphrase, reworded, save


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def test_text_has_a_group_for_each_line():
    assert paraphrase("-n", 2, stdin=b"A dog\n?\n").output == "See A hound\nBehold A hound\n\n?\n\n"
    assert paraphrase("--layout", "rows", stdin=b"A dog\n?\n").output == "A dog\nSee A hound\n?\n"
    assert paraphrase("A dog\nruns", "-n", 2).output == "See A hound\nruns\nBehold A hound\nruns\n"


def test_a_text_file_keeps_its_line_breaks(tmp_path):
    paraphrase("--input", save(tmp_path / "in.txt", "A dog\r\n\r\n"), "--output", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_bytes() == b"See A hound\r\n\r\n"


@pytest.mark.parametrize(
    "text", ["A poster, text, and a logo\nA dog, a cat, a cow\n", "[photo] A dog\n", "Text\nA dog\n", "{a} dog\n"]
)
def test_plain_text_is_not_taken_for_another_format(text):
    assert paraphrase(stdin=text.encode()).output.splitlines() == list(map(reworded, text.splitlines()))


def test_a_json_line_is_kept_to_the_letter():
    line = '{"id":"007","size":1.10,"big":1e400,"text":"A dog \\ud83d"'
    assert paraphrase(stdin=f"{line}}}\n".encode()).output.startswith(f'{line}, "paraphrases": [')


@pytest.mark.parametrize(
    ("layout", "cell", "expected"),
    [
        ("columns", "dog", [{"text": "dog", "paraphrase_1": "See hound", "paraphrase_2": "Behold hound"}]),
        ("columns", "?", [{"text": "?", "paraphrase_1": None, "paraphrase_2": None}]),
        (
            "columns",
            ["?", "a"],
            [{"text": ["?", "a"], "paraphrase_1": [None, "See a"], "paraphrase_2": [None, "Behold a"]}],
        ),
        ("rows", "a", [{"text": "a"}, {"text": "See a"}, {"text": "Behold a"}]),
        ("rows", ["a", None], [{"text": ["a", None]}, {"text": ["See a"]}, {"text": ["Behold a"]}]),
        ("rows", None, [{"text": None}]),
        ("list", "a", [{"text": ["a", "See a", "Behold a"]}]),
        ("list", "?", [{"text": ["?"]}]),
        ("list", ["a", "b"], [{"text": ["a", "b", "See a", "Behold a", "See b", "Behold b"]}]),
    ],
)
def test_layouts(layout, cell, expected):
    run = paraphrase("-n", 2, "--layout", layout, stdin=lines({"id": "007", "text": cell}))
    assert run.rows == [{"id": "007", **row} for row in expected]


def test_a_list_of_captions_has_a_list_of_results_for_each():
    [row] = paraphrase(stdin=lines({"captions": ["a", "?"]})).rows
    assert [[result["generated_text"] for result in results] for results in row["paraphrases"]] == [["See a"], ["?"]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json.dumps({"text": "a " * MAX_CAPTION_CHARACTERS}), "longer than"),
        (json.dumps({"text": ["a"] * (MAX_CAPTIONS + 1)}), "more than"),
        ('{"text": "a\\u0000"}', "NUL"),
        ('{"text": 7}', "not a string"),
        ('{"alt": "a"}', "no column is named"),
        ("[1]", "not a JSON object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"text": "a", "spans": [{"start": 0, "end": 2}]}', "not a range"),
        ('{"text": "a", "spans": [[0, 1]]}', "list of objects"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_passes_through_without_reaching_the_model(line, cause):
    pipeline, data = FakePipeline(), f'{{"text": "b"}}\n{line}\n'
    run = paraphrase("--layout", "rows", stdin=data.encode(), pipeline=pipeline)
    assert run.output == f'{{"text": "b"}}\n{{"text": "See b"}}\n{line}\n'
    assert "line 2" in run.messages and cause in run.messages and "1 bad row" in run.messages
    assert [inputs for inputs, _ in pipeline.calls] == [["b"]]
    assert cause in paraphrase("--strict", stdin=data.encode()).error


def test_a_column_is_never_overwritten():
    assert "already has paraphrases" in paraphrase(stdin=lines({"text": "a", "paraphrases": []})).error
    assert "already has paraphrase_1" in paraphrase(stdin=b"text,paraphrase_1\na,b\n").error


def test_no_text_in_any_row_is_an_error_that_lists_the_keys():
    assert "['id', 'blurb']" in paraphrase(stdin=lines({"id": 1, "blurb": "a"})).error


@pytest.mark.parametrize("name", ["in.json", "misnamed.jsonl"])
def test_a_json_list_of_rows_comes_back_as_one(name, tmp_path):
    file = save(tmp_path / name, json.dumps([{"image": "a.jpg", "caption": "a"}], indent=2))
    assert json.loads(paraphrase("--input", file, "--layout", "list").output) == [
        {"image": "a.jpg", "caption": ["a", "See a"]}
    ]


def test_an_endless_pipe_is_read_only_as_far_as_it_is_needed():
    class Endless(io.RawIOBase):
        given = 0

        def readable(self):
            return True

        def readinto(self, buffer):
            self.given += 6
            assert self.given < 100_000
            buffer[:6] = b"A dog\n"
            return 6

    class Stopping(FakePipeline):
        def __call__(self, inputs, **options):
            if len(self.calls) == 2:
                raise KeyboardInterrupt
            return super().__call__(inputs, **options)

    run = paraphrase("--block-size", 200, stdin=io.BufferedReader(Endless()), pipeline=Stopping())
    assert (run.status, run.data) == (130, b"See A hound\n" * 400)


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=4), lambda inner: st.lists(inner, max_size=2), max_leaves=3
)


@given(st.lists(st.fixed_dictionaries({"text": VALUES, "other": VALUES}), min_size=1, max_size=6), st.integers(1, 4))
def test_every_row_comes_out_whole_and_in_order(rows, block_size):
    written = paraphrase("--block-size", block_size, stdin=lines(*rows)).rows
    assert [{key: value for key, value in row.items() if key != "paraphrases"} for row in written] == rows


NUMBERS = st.from_regex(r"-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,25})?([eE][+-]?[0-9]{1,3})?", fullmatch=True)


def objects_of(values):
    pairs = st.lists(st.tuples(st.sampled_from(["a", "b", "id"]), values), max_size=4)
    return pairs.map(lambda found: "{" + ", ".join(f'"{key}": {value}' for key, value in found) + "}")


@given(st.recursive(NUMBERS | st.just('"caption"'), objects_of, max_leaves=5), st.sampled_from(["rows", "list"]))
def test_json_keeps_its_digits_and_its_repeated_keys(value, layout):
    kept = f'"x": {value}, "x": [{value}]'
    row = f'{{"caption": "A dog", {kept}}}'
    for text, copies in ((row, 1), (f"[{row}]", 1), (f'{{"data": [{row}], {kept}}}', 2)):
        output = paraphrase("--layout", layout, stdin=text.encode()).output
        assert output.count(kept) == copies + (layout == "rows") and "See A hound" in output


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_a_file_is_compressed_as_its_name_asks(suffix, tmp_path):
    module = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}[suffix]
    packed = module.compress(b"id;text\n1;A dog\n")
    file, output = save(tmp_path / f"in.csv{suffix}", packed), tmp_path / f"out.csv{suffix}"
    assert paraphrase("--input", file, "--output", output).status == 0
    assert module.decompress(output.read_bytes()) == b"id;text;paraphrase_1\n1;A dog;See A hound\n"
    assert paraphrase("--input", file).data == module.decompress(output.read_bytes())
    for damaged in (packed[:-6], b"id;text\n1;A dog\n" * 3):
        assert f"not a whole {suffix} file" in paraphrase("--input", save(file, damaged)).error


def test_the_limits_apply_after_unpacking(tmp_path, monkeypatch):
    file = save(tmp_path / "in.txt.gz", gzip.compress(b"a" * 50_000_001, 1))
    assert "longer than 50,000,000" in paraphrase("--input", file).error
    monkeypatch.setattr("processors.datafiles.formats.documents.MAX_DOCUMENT_BYTES", 1000)
    assert "than 1,000 bytes" in paraphrase("--input", save(tmp_path / "a.json.gz", gzip.compress(b"[" * 1001))).error


def test_provenance_gives_each_row_its_source_and_rank():
    run = paraphrase("--provenance", "-n", 2, stdin=lines({"id": 7, "text": "?"}, {"id": 7, "text": "a"}))
    marks = [(row["text"], row["source_row"], row["paraphrase_rank"]) for row in run.rows]
    assert marks == [("?", 1, 0), ("a", 2, 0), ("See a", 2, 1), ("Behold a", 2, 2)]
    table = paraphrase("--provenance", "--format", "csv", stdin=b"text\n\na\n").output
    assert table == "text,source_row,paraphrase_rank\n\na,1,0\nSee a,1,1\n"
    coco = json.loads(paraphrase("--provenance", stdin=lines({"annotations": [{"id": 4, "caption": "a"}]})).output)
    assert coco["annotations"][1] == {
        "id": 5,
        "caption": "See a",
        "source_id": 4,
        "source_row": 1,
        "paraphrase_rank": 1,
    }
    assert "already has source_row" in paraphrase("--provenance", stdin=run.data).error
    assert "--layout rows" in paraphrase("--provenance", "--layout", "list", stdin=run.data).error
    assert "no place for --provenance" in paraphrase("--provenance", "A dog").error


def test_the_summary_ends_with_the_commonest_reasons():
    class Refusing(FakePipeline):
        def results(self, item):
            return [{"generated_text": item, "changed": False, "reason": item}]

    texts = [*map(str, range(30)), *["late"] * 3, None]
    summary = paraphrase(stdin=lines(*({"text": text} for text in texts)), pipeline=Refusing()).messages.splitlines()[
        -1
    ]
    assert summary.startswith("1 bad row passed through; 3 unchanged, as late; 1 unchanged, as 0")
    assert summary.endswith("26 unchanged, for other reasons")
