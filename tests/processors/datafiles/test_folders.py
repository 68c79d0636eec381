import pytest

from processors.datafiles import open_data
from tests.file_runs import contents, paraphrase, save


def folder_of(folder, files):
    for name, content in files.items():
        save(folder / name, content)
    return folder


def test_a_glob_of_shards_is_mirrored_each_in_its_own_dialect(tmp_path):
    shards = {"a/0.csv": "id,text\n", "a/1.csv": "id;text\n1;a\n", "a/2.csv": "id,text\n", "b/1.csv": "text\nb\nc\n"}
    folder = folder_of(tmp_path / "in", shards | {"b/other.txt": "x"})
    assert paraphrase("--input", folder / "**/*.csv", "--output", tmp_path / "out", "--block-size", 2).status == 0
    assert contents(tmp_path / "out") == {
        "a/0.csv": b"id,text,paraphrase_1\n",
        "a/1.csv": b"id;text;paraphrase_1\n1;a;See a\n",
        "a/2.csv": b"id,text,paraphrase_1\n",
        "b/1.csv": b"text,paraphrase_1\nb,See b\nc,See c\n",
    }


def test_captions_beside_images_are_mirrored_with_the_images(tmp_path):
    others = {"a.jpg": b"\xff", "x/b.PNG": b"\x89", "c.jpg": b"\xff", "notes.txt": b"A dog", "a.json": b"{}"}
    files = others | {"a.txt": b"text,logo\nA dog,a", "x/b.txt": b"", "._a.txt": b"\0"}
    folder = folder_of(tmp_path / "in", files)
    assert paraphrase("--input", folder, "--output", tmp_path / "out").status == 0
    assert contents(tmp_path / "out") == others | {"a.txt": b"See text,logo\nSee A hound,a\n", "x/b.txt": b""}
    assert contents(folder) == files
    assert [row.image for row in open_data(folder).rows()] == ["a.jpg", "a.jpg"]


def test_a_folders_one_kind_of_data_file_is_found(tmp_path):
    folder = folder_of(tmp_path / "in", {"metadata.csv": "file_name,text\na.jpg,a\n", "a.jpg": b"\xff"})
    paraphrase("--input", folder, "--output", tmp_path / "out", "--output-format", "tsv")
    assert contents(tmp_path / "out") == {
        "metadata.tsv": b"file_name\ttext\tparaphrase_1\na.jpg\ta\tSee a\n",
        "a.jpg": b"\xff",
    }


def test_shards_can_be_joined_as_json_lines(tmp_path):
    folder = folder_of(tmp_path / "in", {"0.txt": "a\n", "1.txt": "b\n"})
    paraphrase("--input", folder / "*.txt", "--output", tmp_path / "out.jsonl", "--layout", "list")
    assert (tmp_path / "out.jsonl").read_text() == '{"text": ["a", "See a"]}\n{"text": ["b", "See b"]}\n'


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--input", "in/*.tsv", "--output", "out"], "No file matches"),
        (["--input", "in/*.csv"], "Name it with --output"),
        (["--input", "in/*.csv", "--output", "out.csv"], "mirrored to a folder"),
        (["--input", "in/*.csv", "--output", "in"], "already exists"),
        (["--input", "in/*", "--output", "in/a.txt"], "overwrite the input"),
        (["--input", "in/a.*", "--output", "out", "--output-format", "jsonl"], "would both be written as a.jsonl"),
        (["--input", "in", "--output", "out"], "Choose with a glob"),
        (["--input", "in/sub", "--output", "in/sub/out"], "outside the input folder"),
        (["--input", "in/a.csv", "in/b.csv"], "needs quotes"),
    ],
)
def test_a_mistake_is_named_and_harms_nothing(flags, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = contents(folder_of(tmp_path / "in", {"a.csv": "text\na\n", "a.txt": "a\n", "sub/b.csv": "text\na\n"}))
    assert cause in paraphrase(*flags).error
    assert contents(tmp_path / "in") == before and not (tmp_path / "out").exists()


def test_a_caption_file_in_another_encoding_is_a_bad_row(tmp_path):
    odd = {"b.txt": "A café.".encode("cp1252"), "c.caption": "A dog".encode("utf-16")}
    files = {"a.png": b"", "b.png": b"", "c.png": b"", "a.caption": b"A dog\n"} | odd
    run = paraphrase("--input", folder_of(tmp_path / "in", files), "--output", tmp_path / "out")
    assert contents(tmp_path / "out") == files | {"a.caption": b"See A hound\n"}
    assert all(told in run.messages for told in (*odd, "2 bad rows"))
    assert "b.txt" in paraphrase("--input", tmp_path / "in", "--output", tmp_path / "strict", "--strict").error


@pytest.mark.parametrize(
    ("flags", "prompts", "copies"),
    [
        ([], "See A hound\n? !\n", 1),
        (["-n", 2], "See A hound\nBehold A hound\n? !\n", 2),
        (["--layout", "rows"], "A dog\nSee A hound\n? !\n", 2),
    ],
)
def test_files_that_go_line_for_line_still_do(flags, prompts, copies, tmp_path):
    files = {"prompts.txt": "A dog\n? !\n", "videos.txt": "v/a dog.mp4\nv/b.mp4\n", "ids.txt": "7\n8\n"}
    for source, output in ((folder_of(tmp_path / "in", files), "one"), (tmp_path / "in/*.txt", "two")):
        assert paraphrase("--input", source, "--output", tmp_path / output, *flags).status == 0
        assert contents(tmp_path / output) == {
            "prompts.txt": prompts.encode(),
            "videos.txt": b"v/a dog.mp4\n" * copies + b"v/b.mp4\n",
            "ids.txt": b"7\n" * copies + b"8\n",
        }
    save(tmp_path / "in/negatives.txt", "A cat\nA cow\n")
    run = paraphrase("--input", tmp_path / "in", "--output", tmp_path / "three", *flags)
    assert "no line can be added" in run.error if flags else run.status == 0


def test_no_output_replaces_a_file_of_the_model(tmp_path):
    config = save(tmp_path / "model/config.json", "{}")
    assert "overwrite" in paraphrase("A dog", "--model", config.parent, "--output", config).error
