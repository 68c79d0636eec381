import json

import pytest
from pycocotools.coco import COCO

from processors.datafiles import open_data
from tests.file_runs import paraphrase, save

CAPTIONS = {
    "info": {"description": "Café"},
    "images": [{"id": 7, "file_name": "a.jpg"}, {"id": 9, "file_name": "b.jpg"}],
    "annotations": [{"id": 40, "image_id": 7, "caption": "A dog"}, {"id": 3, "image_id": 9, "caption": None}],
}


def karpathy(*splits):
    def image(n, split):
        sentence = {"tokens": ["a", "dogs", "ball"], "raw": "A dog's ball.", "imgid": n, "sentid": 10 - n}
        return {"filename": f"{n}.jpg", "imgid": n, "split": split, "sentids": [10 - n], "sentences": [sentence]}

    return {"dataset": "coco", "images": [image(n, split) for n, split in enumerate(splits)]}


@pytest.mark.parametrize("indent", [None, 2])
def test_pycocotools_loads_the_result_and_new_annotations_point_to_their_source(indent, tmp_path):
    file = save(tmp_path / "in.json", json.dumps(CAPTIONS, indent=indent))
    assert (
        "annotation 2: caption is null"
        in paraphrase("--input", file, "--output", tmp_path / "out.json", "-n", 2).messages
    )
    coco = COCO(tmp_path / "out.json")
    added = [
        {"id": 41, "image_id": 7, "caption": "See A hound", "source_id": 40},
        {"id": 42, "image_id": 7, "caption": "Behold A hound", "source_id": 40},
    ]
    assert coco.dataset == CAPTIONS | {"annotations": CAPTIONS["annotations"] + added}
    assert coco.getAnnIds(imgIds=7) == [40, 41, 42]
    assert [row.image for row in open_data(file).rows()] == ["a.jpg", "b.jpg"]


def test_ids_that_are_text_stay_text():
    annotations = [{"id": name, "image_id": 7, "caption": "a"} for name in ("007", "x")]
    output = paraphrase(stdin=json.dumps(CAPTIONS | {"annotations": annotations}).encode()).output
    assert [annotation["id"] for annotation in json.loads(output)["annotations"]] == ["007", "x", "8", "9"]


def test_coco_can_become_a_table_but_has_no_layout_of_columns(tmp_path):
    file = save(tmp_path / "in.json", CAPTIONS)
    assert paraphrase("--input", file, "--output-format", "csv").output.splitlines()[1] == "40,7,A dog,See A hound"
    assert "--layout columns doesn't apply" in paraphrase("--input", file, "--layout", "columns").error


def test_karpathy_training_splits_gain_sentences_with_tokens_and_ids(tmp_path):
    given = karpathy("Train", "val", "restval", "test")
    run = paraphrase("--input", save(tmp_path / "in.json", given))
    train, val, restval, test = json.loads(run.output)["images"]
    assert [val, test] == given["images"][1::2] and "1 unchanged, as the val split" in run.messages
    assert (train["sentids"], restval["sentids"]) == ([10, 11], [8, 12])
    assert train["sentences"] == [
        *given["images"][0]["sentences"],
        {
            "tokens": ["see", "a", "hounds", "ball"],
            "raw": "See A hound's ball.",
            "imgid": 0,
            "sentid": 11,
            "source_sentid": 10,
        },
    ]


def test_other_splits_are_reworded_when_asked(tmp_path):
    file = save(tmp_path / "in.json", karpathy("val", "test"))
    assert "--splits" in paraphrase("--input", file).error
    for splits, counts in (("test", [1, 2]), ("all", [2, 2])):
        images = json.loads(paraphrase("--input", file, "--splits", splits).output)["images"]
        assert [len(image["sentences"]) for image in images] == counts


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(CAPTIONS)[:-9], "line 1, column"),
        ('{\n"a": 1}', "not a list of rows"),
        ({"images": [], "annotations": [{"id": 1, "bbox": []}]}, "['id', 'bbox']"),
        ({"images": [], "annotations": 3}, "no list of annotations"),
    ],
)
def test_other_json_is_a_clear_error(content, cause, tmp_path):
    assert cause in paraphrase("--input", save(tmp_path / "in.json", content)).error
