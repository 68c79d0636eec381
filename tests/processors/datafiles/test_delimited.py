import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from processors.datafiles import ReadOptions, open_data
from processors.datafiles.cells import list_or_text
from tests.file_runs import FakePipeline, paraphrase, reworded, save

TEXTS = ["A dog runs, fast", "A cat sits"]
SAVED_FORMS = {
    "clean.csv": 'id,caption\n007,"A dog runs, fast"\n8,A cat sits\n',
    "excel.csv": '\ufeffid,Caption\r\n007,"A dog runs, fast"\r\n8,A cat sits\r\n',
    "mac.csv": 'id,caption\r007,"A dog runs, fast"\r8,A cat sits',
    "semicolons.csv": "sep=;\nid;TEXT\n007;A dog runs, fast\n8;A cat sits\n",
    "blanks.csv": '\nid,caption,\n\n007,"A dog runs, fast",\n,,\n8,A cat sits\n\n',
    "title.csv": 'Captions,\nExported in May, 2024\n\nid,caption\n007,"A dog runs, fast"\n8,A cat sits\n',
    "titled.csv": 'Title,Pets\nid,photo,caption\n007,x,"A dog runs, fast"\n8,y,A cat sits\n',
    "spaced.csv": 'id, caption\n007, "A dog runs, fast"\n8, A cat sits\n',
    "pandas.csv": ',caption\n0,"A dog runs, fast"\n1,A cat sits\n',
    "one-column.csv": 'caption\n"A dog runs, fast"\nA cat sits\n',
    "Flickr8k.token.txt": "a.jpg#0\tA dog runs, fast\na.jpg#1\tA cat sits\n",
    "results_20130124.token": "a.jpg#0\tA dog runs, fast\na.jpg#1\tA cat sits\n",
    "titled.tsv": "Pets\t\n\na.jpg#0\tA dog runs, fast\na.jpg#1\tA cat sits\n",
    "kaggle.csv": "image_name| comment_number| comment\na.jpg| 0| A dog runs, fast\na.jpg| 1| A cat sits\n",
    "captions.txt": 'image,caption\na.jpg,"A dog runs, fast"\na.jpg,A cat sits\n',
    "open_clip.csv": "filepath\ttitle\n/a.jpg\tA dog runs, fast\n/b.jpg\tA cat sits\n",
    "conceptual.tsv": "A dog runs, fast\thttp://example.com/a,b\nA cat sits\thttp://example.com/c\n",
}


def texts(path, **options):
    rows = list(open_data(path, ReadOptions(**options)).rows())
    assert not [row.fault for row in rows if row.fault]
    return [text for row in rows for text in row.texts if text]


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_a_file_as_it_is_really_saved_gives_the_clean_result_in_its_own_dialect(name, tmp_path):
    file = save(tmp_path / name, SAVED_FORMS[name])
    assert texts(file) == TEXTS
    output = tmp_path / f"out{file.suffix}"
    assert paraphrase("--input", file, "--output", output, "--layout", "rows").status == 0
    assert texts(output) == [text for source in TEXTS for text in (source, reworded(source))]
    kept = [line for line in output.read_bytes().splitlines(keepends=True) if b"See " not in line]
    assert b"".join(kept).rstrip(b"\r") == file.read_bytes()


@pytest.mark.parametrize(
    ("given_text", "expected"),
    [
        (
            "\ufeffid;caption\r\n007;A dog\r\n\r\n8;\r\n",
            "\ufeffid;caption;paraphrase_1\r\n007;A dog;See A hound\r\n\r\n8;;\r\n",
        ),
        ('"id","text"\n"1","A dog"\n', '"id","text","paraphrase_1"\n"1","A dog","See A hound"\n'),
        ("name| comment\na.jpg| A dog, wet\n", "name| comment| paraphrase_1\na.jpg| A dog, wet| See A hound, wet\n"),
        ("a.jpg#0\tA dog\n", "a.jpg#0\tA dog\tSee A hound\n"),
        ('id,text\n1,"A dog\nruns"\n', 'id,text,paraphrase_1\n1,"A dog\nruns","See A hound\nruns"\n'),
        ("id,text\n", "id,text,paraphrase_1\n"),
        ("", ""),
    ],
)
def test_columns_are_added_in_the_inputs_dialect(given_text, expected):
    assert paraphrase("--format", "csv", stdin=given_text.encode()).output == expected


def test_a_stray_quotation_mark_swallows_no_rows(tmp_path):
    captions = ['"A dog runs', "A cat sits", 'A pole of 6"', '"Stop" signs', '"Never closed']
    file = save(tmp_path / "in.tsv", "".join(f"{n}\t{text}\n" for n, text in enumerate(captions)))
    lines = paraphrase("--input", file, "--no-header").output.splitlines()
    assert [line.split("\t") for line in lines] == [[str(n), text, reworded(text)] for n, text in enumerate(captions)]


def test_malformed_rows_pass_through_and_their_cells_are_not_taken_for_paraphrases(tmp_path):
    run = paraphrase("--input", save(tmp_path / "in.csv", 'id,text\n1,A dog, wet\n2\n3,"A cat\n4,A dog\n'))
    assert list(csv.reader(io.StringIO(run.output)))[1:] == [
        ["1", "A dog", "", " wet"],
        ["2", "", ""],
        ["3", '"A cat', ""],
        ["4", "A dog", "See A hound"],
    ]
    for cause in ("line 2: it has 3 cells", "line 3: it has only 1", "line 4: a quotation mark", "3 bad rows"):
        assert cause in run.messages


@pytest.mark.parametrize(
    ("name", "content", "cause", "flags"),
    [
        ("a.csv", "id,blurb\n1,A dog\n", "['id', 'blurb']: give --column", ["--column", "BLURB"]),
        ("a.csv", "title,caption\nPets,A dog\n", "'title' and 'caption' could each", ["--column", "2"]),
        ("a.csv", "1,A dog\n", "--no-header", ["--no-header"]),
        ("a.tsv", "a.jpg\tA dog\tA cat\n", "position, from 1 to 3", ["--column", "2"]),
        ("a.txt", "1\tA dog\n2\tA cat\n", "--format tsv", ["--format", "tsv", "--no-header"]),
        ("a.dat", "id:text\n1:A dog\n", "--format", ["--format", "csv", "--delimiter", ":"]),
        ("a.csv", "id,text\né,A dog\n".encode("cp1252"), "line 2: not UTF-8", ["--encoding", "cp1252"]),
        ("a.csv", "id,text\n1,A dog\n".encode("utf-16"), "--encoding", ["--encoding", "utf-16"]),
        ("a.csv", "id,text\n1,A dog\n".encode("utf-16-le"), "--encoding", ["--encoding", "utf-16-le"]),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(name, content, cause, flags, tmp_path):
    file, output = save(tmp_path / name, content), tmp_path / "out.txt"
    assert cause in paraphrase("--input", file).error
    assert paraphrase("--input", file, "--output", output, "--output-format", "txt", *flags).status == 0
    assert output.read_text().startswith("See A hound\n")


def test_a_position_that_is_probably_a_mistake_is_questioned(tmp_path):
    file = save(tmp_path / "in.tsv", "1\tA dog runs on grass.\n2\tA cat sits.\n")
    assert "Positions count from 1" in paraphrase("--input", file, "--no-header", "--column", 1).error
    assert "--no-header" in paraphrase("--input", file, "--column", 2).error


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_is_kept(encoding):
    run = paraphrase("--format", "csv", "--encoding", encoding, stdin="text\nA café\n".encode(encoding))
    assert run.data == "text,paraphrase_1\nA café,See A café\n".encode(encoding)


@pytest.mark.parametrize("cell", ['"[""A dog"", ""A cat""]"', "\"['A dog', 'A cat']\"", "['A dog' 'A cat']"])
def test_a_cell_may_hold_a_list(cell):
    output = paraphrase("--format", "csv", "--layout", "list", stdin=f"id,captions\n1,{cell}\n".encode()).output
    assert list(csv.reader(io.StringIO(output)))[1] == ["1", '["A dog", "A cat", "See A hound", "See A cat"]']


@pytest.mark.parametrize("opening", ["=", "+", "-", " @"])
def test_a_paraphrase_that_would_open_as_a_formula_is_escaped(opening):
    class Risky(FakePipeline):
        def results(self, item):
            first, second = super().results(item)
            return [first | {"generated_text": f"{opening}SUM(1)"}, second]

    def run(*flags):
        return paraphrase("--format", "csv", *flags, stdin=b"id,text\n-a,A dog\n", pipeline=Risky())

    assert run("-n", 2).output.splitlines()[1] == f"-a,A dog,'{opening}SUM(1),Behold A hound"
    assert run("--layout", "rows").output == f"id,text\n-a,A dog\n-a,'{opening}SUM(1)\n"
    assert run("--output-format", "jsonl").rows[0]["paraphrases"][0]["generated_text"] == f"{opening}SUM(1)"


@pytest.mark.parametrize("kind", ["csv", "tsv"])
def test_no_cell_made_from_another_format_is_a_formula(kind):
    row = b'{"caption": "=1+1", "@note": "\\t-x", "number": -1.5e-9, "as_text": "-7", "list": ["=1"]}'
    output = paraphrase("--output-format", kind, stdin=row).output
    assert list(csv.reader(io.StringIO(output), delimiter="," if kind == "csv" else "\t")) == [
        ["caption", "'@note", "number", "as_text", "list", "paraphrase_1"],
        ["'=1+1", "'\t-x", "-1.5e-9", "-7", '["=1"]', ""],
    ]


@pytest.mark.parametrize(("name", "expected"), [("out.tsv", "007\tA dog, wet\t"), ("out.csv", "007;A dog, wet;")])
def test_the_outputs_extension_chooses_between_tabs_and_the_rest(name, expected, tmp_path):
    paraphrase("--input", save(tmp_path / "in.csv", "id;text\n007;A dog, wet\n"), "--output", tmp_path / name)
    assert (tmp_path / name).read_text().splitlines()[1] == f"{expected}See A hound, wet"


CELLS = st.text('ab é,;|"\n', max_size=8)


@settings(max_examples=150)
@given(st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=5), st.sampled_from(",;"), st.sampled_from([0, 1]))
def test_any_well_formed_table_keeps_its_cells(rows, delimiter, quoting):
    file, table = io.StringIO(), [["id", "caption", "note"], *map(list, rows)]
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(table)
    output = paraphrase("--format", "csv", stdin=file.getvalue().encode()).output
    written = list(csv.reader(io.StringIO(output, newline=""), delimiter=delimiter))
    assert [row[:3] for row in written] == table
    assert [row[3] for row in written[1:]] == [reworded(t) if any(map(str.isalpha, t)) else "" for _, t, _ in rows]


def test_a_cell_that_reads_like_a_column_name_is_no_header():
    table = "kind,{}\nphoto,A dog is running.\ntext,Stop sign\nphoto,A man rides.\n"
    flags = ["--format", "csv", "--output-format", "jsonl"]
    rows = paraphrase(*flags, stdin=table.format("description").encode()).rows
    assert [row["kind"] for row in rows] == ["photo", "text", "photo"]
    assert "['kind', 'blurb']" in paraphrase(*flags, stdin=table.format("blurb").encode()).error


@pytest.mark.parametrize(
    "second", ["id,caption,source\n2,A cat,web", "caption,id\nA cat,2", "\nid,caption,x\n2,A cat,y"]
)
def test_a_second_table_is_refused_with_its_line(second):
    error = paraphrase("--format", "csv", stdin=f"id,caption\n1,A dog\n{second}\n".encode()).error
    assert f"line {3 + second.startswith(chr(10))} is another header" in error


def test_a_repeated_header_or_column_loses_nothing():
    header = "tag,tag,tag_2,caption\n"
    run = paraphrase("--format", "csv", "--output-format", "jsonl", stdin=f"{header}a,b,c,A dog\n{header}".encode())
    assert list(run.rows[0].items())[:3] == [("tag", "a"), ("tag_2_2", "b"), ("tag_2", "c")]
    assert not run.rows[1]["paraphrases"][0]["changed"]


def test_a_title_that_another_format_has_no_place_for_is_told_of():
    run = paraphrase("--format", "csv", "--output-format", "jsonl", stdin=b"My pets\n\nid,text\n1,A dog\n")
    assert "what is above line 3 is left out" in run.messages


HEADINGS = ["id", "kind", "blurb", "caption", "text", "title", "prompt"]
WORDS = st.sampled_from([*HEADINGS, "7", "007", "1.10", "Stop sign", "A dog runs."])


@settings(max_examples=300)
@given(st.data(), st.integers(2, 4), st.sampled_from(",;\t"))
def test_a_table_with_cells_that_look_like_headers_is_whole_or_refused(data, width, delimiter):
    header = data.draw(st.lists(st.sampled_from(HEADINGS), min_size=width, max_size=width))
    rows = data.draw(st.lists(st.lists(WORDS, min_size=width, max_size=width), min_size=1, max_size=5))
    table = "".join(f"{delimiter.join(row)}\n" for row in [header, *rows])
    run = paraphrase("--format", "csv", "--output-format", "jsonl", stdin=table.encode())
    if run.status:
        assert run.error and not run.data
    else:
        assert [list(row.values())[:-1] for row in run.rows] == rows


@given(st.lists(st.text(), min_size=1, max_size=3))
def test_a_list_is_read_alike_from_json_python_and_numpy(items):
    for cell in (json.dumps(items), repr(items), f"[{' '.join(map(repr, items))}]"):
        assert list_or_text(cell) == items


@pytest.mark.parametrize("name", ["prompt", "sentence", "Description", "alt", "instruction"])
def test_a_rarer_column_name_counts_only_where_there_is_no_usual_one(name, tmp_path):
    assert texts(save(tmp_path / "a.csv", f"id,{name}\n1,A dog\n")) == ["A dog"]
    assert texts(save(tmp_path / "b.csv", f"{name},title\nA dog,A cat\n")) == ["A cat"]
    file = save(tmp_path / "c.jsonl", f'{{"{name}": "A dog"}}\n{{"{name}": "A dog", "text": "A cat"}}')
    assert [row.texts for row in open_data(file).rows()] == [[], ["A cat"]]
