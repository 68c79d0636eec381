import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
    assert "['id', 'alt']" in paraphrase(stdin=lines({"id": 1, "alt": "a"})).error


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
