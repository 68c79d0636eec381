import json

import pytest

from processors.corpora.entities import read_annotations
from processors.corpora.grounded_data import annotated_phrases, read_grounded_data
from tests import grounded


@pytest.fixture
def entities(tmp_path):
    return grounded.write_entities(tmp_path / "entities")


def test_offsets_follow_a_phrase_into_typed_text(entities, photos):
    row = read_grounded_data(entities, photos, ["val"])["validation"][0]
    assert row["captions"][1] == "The puppy's toy rolls over the grass."
    assert [row["captions"][1][start:end] for start, end in row["phrases"][1]] == ["The puppy", "toy", "the grass"]
    assert row["boxes"][1] == [grounded.box("1"), grounded.box("2"), []]
    assert row["image"] == str(photos / "dog.png")


def test_a_cluster_shares_a_chain_and_for_the_paper_a_type(entities):
    line = "[/EN#1/people A man] , [/EN#1/vehicles his cart] , [/EN#0/notvisual it] and [/EN#1/people he] ."
    (entities / "Sentences/dog.txt").write_text(line)
    row = read_annotations(entities, "dog")
    assert annotated_phrases(row, by_type=True).clusters == [0, 1, -1, 0]
    assert annotated_phrases(row).clusters == [0, 0, -1, 0]
    assert annotated_phrases(row, scored_only=True, by_type=True).clusters == [0, 1, 0]


def test_a_damaged_annotation_is_named(entities):
    (entities / "Annotations/cat.xml").write_text("<annotation>")
    with pytest.raises(ValueError, match=r"cat\.xml"):
        read_grounded_data(entities, None, ["train"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"chains": [["1"], ["1"]]}, "chains must hold"),
        ({"phrases": [[[0, 99]], []]}, "out of range"),
        ({"boxes": [[[[0.0, 0.0, 50.0, 80.0]]] * 2, [[]] * 3]}, "fractions"),
    ],
)
def test_a_bad_row_is_named(change, cause, tmp_path):
    file = tmp_path / "rows.jsonl"
    file.write_text("\n".join(map(json.dumps, [grounded.row("dog"), grounded.row("cat") | change])))
    with pytest.raises(ValueError, match=rf"rows\.jsonl, line 2: .*{cause}"):
        read_grounded_data(file, None, ["test"])


def test_a_split_column_chooses_the_rows(tmp_path):
    splits = {"dog": "train", "cat": "test", "men": "val", "boat": "test"}
    file = tmp_path / "rows.jsonl"
    file.write_text("\n".join(json.dumps(grounded.row(name) | {"split": split}) for name, split in splits.items()))
    for wanted, names in (("test", ["cat", "boat"]), ("dev", ["men"]), ("train", ["dog"])):
        [table] = read_grounded_data(file, None, [wanted]).values()
        assert table["captions"] == [grounded.row(name)["captions"] for name in names]
    assert not read_grounded_data(file, None, ["extra"])
