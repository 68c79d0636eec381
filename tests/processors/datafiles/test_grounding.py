import json

import pytest
from pycocotools.coco import COCO

from tests.file_runs import FakePipeline, contents, paraphrase, save

CAPTION = "A dog and a brown dog play ."
MARKED = "[/EN#1/animals A dog] 's ball , near [/EN#0/notvisual #5] and [/EN#7/people/other a man] ."


def said(text, ranges):
    return [text[start:end] for start, end in ranges]


def odvg(*regions, **fields):
    grounding = {"caption": CAPTION, "regions": [{"bbox": [1, 2, 3, 4], **region} for region in regions]}
    return json.dumps({"filename": "a.jpg", "height": 9, "width": 9, "grounding": grounding, **fields}) + "\n"


def test_spans_of_json_lines_move_with_their_payloads():
    spans = [{"start": 2, "end": 5, "box": [1, 2]}, {"start": 0.0, "end": 5.0}, {"start": 2, "end": 5, "box": None}]
    data = json.dumps({"text": "A dog", "spans": spans}).encode()
    moved = [{"start": 6, "end": 11, "box": [1, 2]}, {"start": 4, "end": 11}, {"start": 6, "end": 11, "box": None}]
    assert paraphrase(stdin=data).rows[0]["paraphrases"][0]["spans"] == moved
    assert paraphrase("--layout", "rows", stdin=data).rows[1] == {"text": "See A hound", "spans": moved}
    assert paraphrase("--layout", "columns", stdin=data).rows[0]["paraphrase_1_spans"] == moved
    assert "can't keep" in paraphrase("--layout", "list", stdin=data).error
    assert paraphrase(stdin=b'{"text": "A dog", "spans": []}').rows[0]["paraphrases"][0]["spans"] == []


def test_mdetr_gains_images_and_boxes_with_fresh_ids_and_moved_ranges(tmp_path):
    image = {"id": 4, "file_name": "a.jpg", "height": "9", "caption": CAPTION, "sentence_id": 2}
    ranges = {"tokens_negative": [[0, 99], [6, 9]], "tokens_positive_eval": [[[0, 5]], [[10, 11], [18, 21]]]}
    boxes = [
        {"id": 8, "image_id": 4, "bbox": [1, 2, 3, 4], "tokens_positive": [[0, 5]]},
        {"id": 2, "image_id": 4, "bbox": [5, 6, 7, 8], "tokens_positive": [[10, 11], [18, 21]]},
        {"id": 3, "image_id": 5, "bbox": [5, 6, 7, 8], "tokens_positive": [[10, 99]]},
    ]
    given = {"info": [], "images": [image | ranges, image | {"id": 5}], "annotations": boxes}
    run = paraphrase("--input", save(tmp_path / "in.json", given), "--output", tmp_path / "out.json", "-n", 2)
    assert "image 2: the span from 10 to 99" in run.messages
    coco = COCO(tmp_path / "out.json")
    assert (list(coco.imgs), list(coco.anns)) == ([4, 5, 6, 7], [8, 2, 3, 9, 10, 11, 12])
    assert coco.dataset["images"][:2] == given["images"] and coco.dataset["annotations"][:3] == boxes
    for new in coco.loadImgs([6, 7]):
        text = new["caption"]
        assert (new["source_id"], new["file_name"], new["sentence_id"]) == (4, "a.jpg", 2)
        assert said(text, new["tokens_negative"]) == [text, "and"]
        assert [said(text, phrase) for phrase in new["tokens_positive_eval"]] == [["A hound"], ["a", "hound"]]
        assert [
            (box["source_id"], box["bbox"], said(text, box["tokens_positive"])) for box in coco.imgToAnns[new["id"]]
        ] == [
            (8, [1, 2, 3, 4], ["A hound"]),
            (2, [5, 6, 7, 8], ["a", "hound"]),
        ]
    assert "can't keep its boxes" in paraphrase("--input", tmp_path / "in.json", "--output-format", "csv").error


@pytest.mark.parametrize(
    ("region", "phrase", "quoted"),
    [
        ({"phrase": "A dog", "tokens_positive": [[0, 5]]}, "A hound", ["A hound"]),
        ({"phrase": "brown dog", "tokens_positive": [[12, 17], [18, 21]]}, "brown hound", ["brown", "hound"]),
        ({"phrase": ["a", "dog"], "tokens_positive": [[10, 11], [18, 21]]}, ["a", "hound"], ["a", "hound"]),
        ({"phrase": "animal", "tokens_positive": [[2, 5]]}, "animal", ["hound"]),
        ({"phrase": "Brown dog"}, "brown hound", []),
        ({"phrase": "dog"}, "hound", []),
    ],
)
def test_odvg_phrases_follow_the_caption(region, phrase, quoted):
    old, new = paraphrase(stdin=odvg(region).encode()).rows
    assert old == json.loads(odvg(region))
    text, [moved] = new["grounding"]["caption"], new["grounding"]["regions"]
    assert (text, new["filename"]) == ("See A hound and a brown hound play .", "a.jpg")
    assert (moved["phrase"], moved["bbox"], said(text, moved.get("tokens_positive", []))) == (
        phrase,
        [1, 2, 3, 4],
        quoted,
    )


def test_odvg_lines_that_cannot_be_reworded_are_kept(tmp_path):
    others = '{"filename": "b.jpg", "detection": {"instances": []}}\n' + odvg({"phrase": "cat"}, id=8) + "{oops\n"
    file = save(tmp_path / "in.json", others + odvg({"phrase": "dog"}, id=3))
    run = paraphrase("--input", file, "--output", tmp_path / "out.jsonl")
    assert "'cat' has no tokens_positive" in run.messages and "2 bad rows" in run.messages
    kept, _, added = (tmp_path / "out.jsonl").read_text().rstrip().rpartition("\n")
    assert kept + "\n" == file.read_text()
    assert (json.loads(added)["id"], json.loads(added)["source_id"]) == (9, 3)


def test_a_phrase_at_two_places_must_be_reworded_alike():
    class Uneven(FakePipeline):
        def results(self, item):
            spans = [{"start": 2, "end": 5}, {"start": 18, "end": 21}]
            return [{"generated_text": CAPTION.replace("dog", "pup", 1), "changed": True, "reason": "", "spans": spans}]

    run = paraphrase(stdin=odvg({"phrase": "dog"}).encode(), pipeline=Uneven())
    assert len(run.rows) == 1 and "reworded in two ways" in run.messages


@pytest.fixture
def entities(tmp_path):
    files = {"train.txt": "1\n3\n", "test.txt": "2\n", "Annotations/1.xml": "<annotation/>"}
    sentences = {"1": f"{MARKED}\nNo phrase .\n", "2": MARKED, "3": "[/EN#1/people A man walks .\n"}
    for name, text in (files | {f"Sentences/{name}.txt": text for name, text in sentences.items()}).items():
        save(tmp_path / "in" / name, text)
    return tmp_path / "in"


def test_an_entities_folder_gains_tokenised_sentences_with_their_chains(entities, tmp_path):
    class Typed(FakePipeline):
        def results(self, item):
            if isinstance(item, str):
                return super().results(item)
            text = "Near a man and #5, a hound's ball."
            spans = [{"start": text.index(p), "end": text.index(p) + len(p)} for p in ("a hound", "#5", "a man")]
            return [{"generated_text": text, "changed": True, "reason": "", "spans": spans}]

    run = paraphrase("--input", entities, "--output", tmp_path / "out", pipeline=Typed())
    assert "3.txt: a phrase of sentence 1" in run.messages and "the test split" in run.messages
    added = "Near [/EN#7/people/other a man] and [/EN#0/notvisual #5] , [/EN#1/animals a hound] 's ball .\n"
    expected = f"{MARKED}\nNo phrase .\n{added}See No phrase .\n".encode()
    assert contents(tmp_path / "out") == contents(entities) | {"Sentences/1.txt": expected}


def test_entities_phrases_may_not_overlap(entities, tmp_path):
    class Nesting(FakePipeline):
        def results(self, item):
            return [result | {"spans": [{"start": 0, "end": 3}] * 3} for result in super().results(item)]

    run = paraphrase("--input", entities, "--output", tmp_path / "out", "--splits", "test", pipeline=Nesting())
    assert "would overlap" in run.messages and contents(tmp_path / "out") == contents(entities)
