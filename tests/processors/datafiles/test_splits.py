import json

import pandas
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, load_dataset

from tests.file_runs import FakePipeline, contents, paraphrase, save

ROWS = [{"split": split, "caption": f"A {split} dog"} for split in ("test", "train", "validation")]


def build(kind, folder):
    folder.mkdir()
    if kind in ("csv", "parquet"):
        getattr(pandas.DataFrame(ROWS), f"to_{kind}")(folder / f"in.{kind}", index=False)
        return folder / f"in.{kind}"
    if kind in ("jsonl", "json", "coco"):
        images = [{"id": n, "split": row["split"]} for n, row in enumerate(ROWS)]
        coco = {"images": images, "annotations": [{"image_id": n, "caption": r["caption"]} for n, r in enumerate(ROWS)]}
        return save(folder / "in.json", {"jsonl": "\n".join(map(json.dumps, ROWS)), "json": ROWS, "coco": coco}[kind])
    if kind == "datasets":
        DatasetDict({row["split"]: Dataset.from_dict({"text": [row["caption"]]}) for row in ROWS}).save_to_disk(folder)
    for split, text in (row.values() for row in ROWS if kind != "datasets"):
        if kind == "beside":
            save(folder / f"{split}2017/test.txt", text)
            save(folder / f"{split}2017/test.jpg", b"")
        else:
            save(folder / (f"{split}/metadata.csv" if kind == "folders" else f"data/{split}-00.csv"), f"text\n{text}")
    return f"{folder}/data/*.csv" if kind == "glob" else folder


def reworded_texts(*flags):
    pipeline = FakePipeline()
    run = paraphrase(*flags, pipeline=pipeline)
    assert run.status == 0, run.messages
    return sorted(text.split()[1] for inputs, _ in pipeline.calls for text in inputs), run.messages


@pytest.mark.parametrize(
    "kind", ["csv", "parquet", "jsonl", "json", "coco", "datasets", "beside", "folders", "shards", "glob"]
)
def test_only_the_training_split_is_reworded_unless_others_are_named(kind, tmp_path):
    flags = ["--input", build(kind, tmp_path / "in"), "--output", tmp_path / "out.jsonl"]
    texts, summary = reworded_texts(*flags)
    assert texts == ["train"] and "1 unchanged, as the test split is not among --splits (by default" in summary
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 3
    assert reworded_texts(*flags, "--splits", "val,test")[0] == ["test", "validation"]
    assert len(reworded_texts(*flags, "--splits", "all")[0]) == 3


def test_a_split_that_the_input_itself_names_is_reworded(tmp_path):
    folder = build("shards", tmp_path / "in")
    for name in ("data/test-*.csv", "data/test-00.csv"):
        assert reworded_texts("--input", folder / name, "--output", tmp_path / "out.txt")[0] == ["test"]


def test_a_held_out_caption_file_is_copied_as_it_is(tmp_path):
    folder = build("beside", tmp_path / "in")
    save(folder / "test2017/test.txt", "A dog\r\nA cat")
    paraphrase("--input", folder, "--output", tmp_path / "out", "-n", 2)
    assert contents(tmp_path / "out/test2017") == contents(folder / "test2017")


def test_a_pipe_may_open_with_a_block_of_test_rows():
    run = paraphrase("--block-size", 1, stdin="\n".join(map(json.dumps, ROWS)).encode())
    assert [row["paraphrases"][0]["changed"] for row in run.rows] == [False, True, False]


@pytest.mark.parametrize("kind", ["csv", "parquet", "datasets", "beside", "shards"])
def test_a_split_that_is_not_there_is_an_error(kind, tmp_path):
    flags = ["--input", build(kind, tmp_path / "in"), "--output", tmp_path / "out.jsonl"]
    assert "no tset split" in paraphrase(*flags, "--splits", "train,tset").error


def test_splits_cannot_be_asked_of_an_input_that_has_none(tmp_path):
    assert "has no splits" in paraphrase("--splits", "train", stdin=b"A dog").error
    assert "no train split" in paraphrase("--splits", "train", "--input", save(tmp_path / "test.txt", "A dog")).error
    assert reworded_texts("--splits", "train", "--input", save(tmp_path / "train.txt", "A dog"))[0] == ["dog"]


def test_a_column_divides_a_repository_with_one_split(tmp_path):
    table = Dataset.from_list(ROWS).cast_column("split", ClassLabel(names=["train", "validation", "test"]))
    table.to_parquet(tmp_path / "in/data/test-00000-of-00001.parquet")
    assert reworded_texts("--input", tmp_path / "in", "--output", tmp_path / "out")[0] == ["train"]


CARD = """---
configs:
- config_name: default
  data_files:
  - {split: train, path: data/first*}
  - {split: extra, path: data/second*}
dataset_info:
  features:
  - {name: caption, dtype: string}
  splits:
  - {name: train, num_examples: 1, num_bytes: 9}
  - {name: extra, num_examples: 1, num_bytes: 9}
---
# Pets
"""


@pytest.mark.parametrize("flags", [[], ["--layout", "list"], ["--provenance"]])
@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_an_augmented_repository_follows_its_card_and_loads(kind, flags, tmp_path):
    save(tmp_path / "in/README.md", CARD)
    for name in ("first", "second"):
        table = Dataset.from_dict({"caption": [f"A {name} dog"]})
        getattr(table, f"to_{kind}")(save(tmp_path / f"in/data/{name}.{kind}", ""))
    assert reworded_texts("--input", tmp_path / "in", "--output", tmp_path / "out", *flags)[0] == ["first"]
    loaded = load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")
    assert "See A first hound" in str(loaded["train"][:]) and "See" not in str(loaded["extra"][:])
    assert (tmp_path / "out/README.md").read_text().endswith("---\n# Pets\n")


@pytest.mark.parametrize("name", ["metadata.csv", "metadata.jsonl"])
def test_an_augmented_image_folder_loads(name, photos, tmp_path):
    for split in ("train", "test"):
        row = {"file_name": "a.png", "text": f"A {split} dog"}
        save(tmp_path / "in" / split / "a.png", (photos / "dog.png").read_bytes())
        save(tmp_path / "in" / split / name, row if "json" in name else "\n".join(map(",".join, (row, row.values()))))
    assert reworded_texts("--input", tmp_path / "in", "--output", tmp_path / "out", "--splits", "train")[0] == ["train"]
    loaded = load_dataset("imagefolder", data_dir=str(tmp_path / "out"), cache_dir=tmp_path / "cache")
    assert "See A train hound" in str(loaded["train"][:]) and loaded["test"]["text"] == ["A test dog"]
