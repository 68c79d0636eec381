import gzip
import json
import shutil
from pathlib import Path

import pytest
from datasets import ClassLabel, Dataset, DatasetDict
from PIL import Image

from processors.corpora.caption_data import read_caption_data, read_training_table, train_and_validation
from processors.corpora.caption_tables import all_captions, caption_table, select_captions
from tests import tiny
from tests.file_runs import save, save_shard

PAIRS = [(f"{name}.png", caption) for name, captions in tiny.CAPTIONS.items() for caption in captions]


def by_name(table):
    """The captions of each photo, which must exist."""
    paths = [Path(image if isinstance(image, str) else image["path"]) for image in table["image"]]
    assert all(path.is_file() for path in paths)
    return {path.stem: captions for path, captions in zip(paths, table["captions"], strict=True)}


@pytest.fixture
def folder(photos, tmp_path):
    return shutil.copytree(photos, tmp_path / "photos")


def test_entities_gives_typed_captions_in_its_own_splits(photos, tmp_path):
    (tmp_path / "Sentences").mkdir()
    (tmp_path / "Sentences/dog.txt").write_text("[/EN#1/animals A dog] 's [/EN#2/other/scene toy] .\n\nIt runs .\n")
    (tmp_path / "Sentences/unphotographed.txt").write_text("[/EN#0/notvisual Nobody] is here .\n")
    (tmp_path / "train.txt").write_text("dog\n\n")
    (tmp_path / "val.txt").write_text("unphotographed\n")
    train, validation = train_and_validation(read_caption_data(tmp_path, photos), seed=0)
    assert by_name(train) == {"dog": ["A dog's toy.", "It runs."]}
    assert validation[:] == {"image": [None], "captions": [["Nobody is here."]]}


def test_a_coco_file(coco_file, photos):
    assert by_name(read_caption_data(coco_file, photos)["train"]) == tiny.CAPTIONS


def test_a_folder_with_a_text_file_beside_each_image(folder):
    for name, captions in tiny.CAPTIONS.items():
        (folder / f"{name}.txt").write_text("\r\n\r\n".join(captions), encoding="utf-8-sig")
    assert by_name(read_caption_data(folder)["train"]) == tiny.CAPTIONS


@pytest.mark.parametrize("subfolder", ["", "train"])
def test_a_folder_with_json_lines_metadata(photos, tmp_path, subfolder):
    folder = shutil.copytree(photos, tmp_path / "data" / subfolder)
    lines = [json.dumps({"file_name": f"{name}.png", "text": texts}) for name, texts in tiny.CAPTIONS.items()]
    (folder / "metadata.jsonl").write_text("\n".join(lines))
    assert by_name(read_caption_data(tmp_path / "data")["train"]) == tiny.CAPTIONS


@pytest.mark.parametrize(
    ("top", "separator", "end"),
    [
        ("file_name,caption", ",", "\n"),
        ("\ufeffFile_Name;Caption", ";", "\r\n"),
        ("image\ttext", "\t", "\n\n"),
        ("image_name| comment", "| ", "\n"),
        ("My photos,\n,\nfile_name,caption", ",", "\n,\n"),
        ("My photos, from May\n\nfile_name;caption", ";", "\n"),
    ],
)
def test_metadata_as_people_save_it(folder, top, separator, end):
    (folder / "metadata.csv").write_bytes(end.join([top, *map(separator.join, PAIRS)]).encode())
    assert by_name(read_caption_data(folder)["train"]) == tiny.CAPTIONS


def test_parquet_and_saved_data_sets_with_a_named_column(photos, tmp_path):
    table = Dataset.from_list([{"image": image, "alt": caption} for image, caption in PAIRS])
    table.to_parquet(tmp_path / "table.parquet")
    table.save_to_disk(tmp_path / "one")
    DatasetDict(train=table).save_to_disk(tmp_path / "splits")
    for name in ("table.parquet", "one", "splits"):
        assert by_name(read_caption_data(tmp_path / name, photos, column="ALT")["train"]) == tiny.CAPTIONS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b'{"images": [', r"a\.json.*line 1"),
        ("a.json", b'{"images": []}', "No row has a text"),
        ("a.json", b'{"images": [], "annotations": [{"image_id": 4, "caption": "x"}]}', "annotation 1 is for image 4"),
        ("a.csv", b"image,blurb\na.png,A dog.", r"caption.*\['image', 'blurb'\]"),
        ("a.csv", b"image,caption\na.png,A dog, running.", "line 2: it has 3 cells"),
        ("a.csv", b'image,caption\na.png,"A dog.\nb.png,A cat.', r"a\.csv"),
        ("a.csv", b"image,caption\na.png,A caf\xe9.", "line 2: not UTF-8"),
        ("a.jsonl", b'{"image": "a.png", "caption": 7}', "line 1: caption is not a string"),
        ("a.jsonl", b'{"image": "a.png", "caption": "x"}\n{"image', r"a\.jsonl.*line 2"),
        ("a.txt", b"A dog.\n\n" + b"on " * 3000, "line 3: .*8,999 characters"),
        ("a.csv", b"caption\nA dog.\n" + b"on " * 90_000, "line 3: the text is longer"),
        ("a.xlsx", b"", "cannot read .xlsx"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_caption_data(tmp_path / name)


def test_held_out_images_are_not_trained_on(coco_file, photos):
    train, validation = map(by_name, train_and_validation(read_caption_data(coco_file, photos), seed=0))
    assert validation and not train.keys() & validation.keys()
    assert train | validation == tiny.CAPTIONS


def test_left_out_sentences_go_however_they_are_typed():
    table = caption_table(["a", "b"], [["A dog's ball.", "A dog runs."], ["Two men."]])
    kept = select_captions(table, ["a dog 's ball .", "TWO MEN"])
    assert kept[:] == {"image": ["a"], "captions": [["A dog runs."]]}


def test_one_caption_is_drawn_by_seed_from_those_not_left_out():
    table = caption_table(["a"], [["One.", "Two.", "Three."]])
    drawn = [all_captions(select_captions(table, ["one"], one_each=True, seed=seed % 10)) for seed in range(20)]
    assert drawn[:10] == drawn[10:]
    assert set(map(tuple, drawn)) == {("Two.",), ("Three.",)}


def test_a_table_on_disk_can_have_images_held_out(tmp_path):
    Dataset.from_dict({"image": list("abcd"), "captions": [["A dog."]] * 4}).save_to_disk(tmp_path)
    train, held_out = train_and_validation({"train": Dataset.load_from_disk(tmp_path)}, seed=0)
    assert (len(train), sorted([*train["image"], *held_out["image"]])) == (3, list("abcd"))


def captions_by_split(data):
    return {split: all_captions(table) for split, table in read_caption_data(data).items()}


SPLITS = {"train": ["A dog."], "validation": ["A cat."], "test": ["A boat."]}


@pytest.mark.parametrize("names", [("train", "val", "test"), ("data/Train2017", "data/dev", "data/test_set/train")])
def test_folders_are_splits(names, photos, tmp_path):
    rows = []
    for name, [caption] in zip(names, SPLITS.values(), strict=True):
        (tmp_path / name).mkdir(parents=True)
        shutil.copy(photos / "dog.png", tmp_path / name)
        (tmp_path / name / "dog.txt").write_text(caption)
        rows.append(f"{name}/dog.png,{caption}")
    assert captions_by_split(tmp_path) == SPLITS
    (tmp_path / "metadata.csv").write_text("\n".join(["file_name,text", *rows]))
    assert captions_by_split(tmp_path) == SPLITS


def test_a_split_column_divides_any_table(tmp_path):
    table = Dataset.from_dict({"caption": ["A boat.", "A dog.", "A cat."], "Split": ["TEST", "restval", "val"]})
    table.to_csv(tmp_path / "a.csv")
    table.to_json(tmp_path / "a.jsonl")
    table.cast_column("Split", ClassLabel(names=["val", "TEST", "restval"])).to_parquet(tmp_path / "a.parquet")
    DatasetDict(test=table).save_to_disk(tmp_path / "saved")
    for name in ("a.csv", "a.jsonl", "a.parquet", "saved"):
        assert captions_by_split(tmp_path / name) == SPLITS
        assert read_training_table(tmp_path / name)["caption"] == ["A dog."]


def test_every_photo_is_paired_with_its_captions_or_missed_aloud(photos, tmp_path):
    for photo, text in (("a.avif", "a.txt"), ("c.png", "c.png.txt"), ("d.JPG", "d.TXT"), ("bare.png", "lost.txt")):
        Image.open(photos / "dog.png").save(tmp_path / photo)
        (tmp_path / text).write_text(photo)
    with pytest.warns(UserWarning) as caught:
        table = read_caption_data(tmp_path)["train"]
    assert by_name(table) == {"a": ["a.avif"], "c": ["c.png"], "d": ["d.JPG"]}
    assert [str(warning.message).split()[-1] for warning in caught] == ["bare.png.", "lost.txt."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "A dog, running.\n\nA cat.\n"),
        ("a.csv", 'My captions\ncaption\n"A dog, running."\nA cat.'),
        ("a.tsv", "text\nA dog, running.\nA cat."),
        ("a.jsonl", '{"text": "A dog, running."}\n{"text": "A cat."}'),
    ],
)
def test_captions_need_no_image_column_unless_photos_are_given(name, content, photos, tmp_path):
    (tmp_path / name).write_text(content)
    table = read_caption_data(tmp_path / name)["train"]
    assert table[:] == {"image": [None, None], "captions": [["A dog, running."], ["A cat."]]}
    with pytest.raises(ValueError, match="one column named image"):
        read_caption_data(tmp_path / name, photos)


def test_the_training_table_has_the_sources_and_their_rewrites(tmp_path):
    (tmp_path / "pairs.csv").write_text("source,paraphrase,id\nImage,Text,1\n")
    assert read_training_table(tmp_path / "pairs.csv")[:] == {"source": ["Image"], "paraphrase": ["Text"]}


def karpathy_image(name, split, text):
    return {"filename": name, "split": split, "sentences": [{"raw": text}]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.json",
            {"images": [karpathy_image("dog.png", "restval", "A dog."), karpathy_image("cat.png", "test", "No.")]},
        ),
        ("a.json", {"dog.png": {"caption": "A dog."}}),
        ("a.csv", "dog.png,A dog.\n"),
        ("a.token", "dog.png#0\tA dog.\n"),
        ("a.jsonl.gz", gzip.compress(b'{"image": "dog.png", "prompt": "A dog."}')),
    ],
    ids=["karpathy", "keyed", "no header", "flickr", "compressed"],
)
def test_training_reads_what_paraphrasing_does(name, content, photos, tmp_path):
    assert by_name(read_caption_data(save(tmp_path / name, content), photos)["train"]) == {"dog": ["A dog."]}


def test_photos_inside_the_data_are_grouped_by_their_bytes(tmp_path):
    photos, texts = [b"one", b"two", b"one"], ["A dog.", "A cat.", "A pup."]
    Dataset.from_dict({"pic": [{"bytes": photo, "path": None} for photo in photos], "text": texts}).to_parquet(
        tmp_path / "a.parquet"
    )
    members = {f"{n}.{end}": data for n in range(3) for end, data in (("jpg", photos[n]), ("txt", texts[n].encode()))}
    for file in (tmp_path / "a.parquet", save_shard(tmp_path / "a.tar", members)):
        table = read_caption_data(file)["train"]
        assert [(row["image"]["bytes"], row["captions"]) for row in table] == [
            (b"one", ["A dog.", "A pup."]),
            (b"two", ["A cat."]),
        ]


def test_a_repository_is_read_by_its_card_and_its_default_configuration(tmp_path):
    configs = [
        {"config_name": "other", "data_files": "c.csv"},
        {
            "config_name": "default",
            "data_files": [{"split": "train", "path": "a*"}, {"split": "test", "path": ["b.csv"]}],
        },
    ]
    save(tmp_path / "README.md", f"---\nconfigs: {json.dumps(configs)}\n---\n")
    for name in "abc":
        save(tmp_path / f"{name}.csv", f"text\n{name}\n")
    assert captions_by_split(tmp_path) == {"train": ["a"], "test": ["b"]}


def test_a_hub_data_set_has_its_own_splits(monkeypatch):
    tables = DatasetDict({split: Dataset.from_dict({"text": texts}) for split, texts in SPLITS.items()})
    monkeypatch.setattr("processors.corpora.opening.load_dataset", {"someone/pets": tables}.get)
    assert captions_by_split("someone/pets") == SPLITS
