import csv
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from datasets import Dataset
from PIL import Image
from safetensors.torch import load_file

from modeling_vgp.pipeline_vgp import GroundedParaphrasePipeline
from processors.corpora.pairs import source_hash
from run_scripts.vgp import main
from tests import grounded

ROOT = Path(__file__).parents[2]
IMAGES = {
    "dog.png": ["A brown dog chases a ball.", "A puppy runs after a toy."],
    "men.png": ["Two men are fixing a bike.", "Two guys repair a bicycle."],
}
EXPECTED = [[["A brown dog", "A puppy"], ["a ball", "a toy"]], [["Two men", "Two guys"], ["a bike", "a bicycle"]]]
# An image's rows needn't be next to each other.
LONG = [{"image": name, "caption": IMAGES[name][index]} for index in (0, 1) for name in IMAGES]


@pytest.fixture
def vgp(capsys):
    def run(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def entities(tmp_path_factory):
    return grounded.write_entities(tmp_path_factory.mktemp("entities"))


@pytest.fixture(scope="module")
def models(tmp_path_factory, backbone):
    folder = tmp_path_factory.mktemp("models")
    for scorer in ("context", "snn"):
        for part in grounded.extractor(scorer, backbone):
            part.save_pretrained(folder / scorer)
    return folder


def write_lines(file, rows):
    file.write_text("".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows))
    return file


def parsed(output):
    return list(map(json.loads, output.splitlines()))


def texts(row):
    return [[phrase["text"] for phrase in cluster["phrases"]] for cluster in row["clusters"]]


@pytest.mark.parametrize(
    "name", ["lists.jsonl", "lists.parquet", "long.jsonl", "long.csv", "coco.json", "paragraphs.txt"]
)
def test_every_layout_gives_the_same_clusters(name, vgp, tmp_path):
    file, lists = tmp_path / name, [{"id": 7, "captions": captions} for captions in IMAGES.values()]
    annotations = [{"image_id": list(IMAGES).index(row["image"]), "caption": row["caption"]} for row in LONG]
    coco = {"images": [{"id": n, "file_name": image} for n, image in enumerate(IMAGES)], "annotations": annotations}
    if name == "lists.parquet":
        Dataset.from_list(lists).to_parquet(file)
    else:
        long = ["image,caption", *(",".join(row.values()) for row in LONG)]
        paragraphs = ["\n".join([*captions, ""]) for captions in IMAGES.values()]
        lines = {
            "lists.jsonl": lists,
            "long.jsonl": LONG,
            "long.csv": long,
            "coco.json": [coco],
            "paragraphs.txt": paragraphs,
        }
        write_lines(file, lines[name])
    status, output, errors = vgp("extract", "--input", file)
    assert status == 0 and "warning" not in errors
    assert list(map(texts, parsed(output))) == EXPECTED
    assert [row["captions"] for row in parsed(output)] == list(IMAGES.values())
    assert not name.startswith("lists") or parsed(output)[0]["id"] == 7


def test_bad_rows_pass_through_with_a_reason_unless_strict(vgp, tmp_path):
    (tmp_path / "broken.jpg").write_text("not a photo")
    good = {"captions": IMAGES["dog.png"]}
    rows = [
        good | {"phrases": [[[0, 99]], []]},
        "{oops",
        good | {"image": "broken.jpg"},
        good | {"image": "gone.jpg"},
        good,
    ]
    file, output = write_lines(tmp_path / "rows.jsonl", rows), tmp_path / "out.jsonl"
    status, _, errors = vgp("extract", "--input", file, "--output", output)
    written = parsed(output.read_text())
    assert status == 0 and "bad row or photo: 4" in errors
    assert list(map(texts, written)) == [[], [], *EXPECTED[:1] * 3]
    for line, cause in enumerate(["out of range", "not valid JSON", "broken.jpg", "gone.jpg"], 1):
        assert re.search(rf"rows\.jsonl, line {line}: .*{cause}", written[line - 1]["reason"])

    status, _, errors = vgp("extract", "--input", file, "--output", output, "--strict")
    assert status == 1 and "line 2" in errors and errors.count("\n") == 1
    assert parsed(output.read_text()) == written


def test_a_table_has_a_row_for_each_phrase_and_json_a_list(vgp, tmp_path):
    file = write_lines(tmp_path / "rows.jsonl", [{"photo": row["image"], "caption": row["caption"]} for row in LONG])
    assert "--image-column" in vgp("extract", "--input", file)[2]
    for name in ("out.csv", "out.json"):
        assert vgp("extract", "--input", file, "--image-column", "photo", "--output", tmp_path / name)[0] == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["text"] for row in rows if (row["image"], row["cluster"]) == ("men.png", "1")] == EXPECTED[1][1]
    assert list(map(texts, json.loads((tmp_path / "out.json").read_text()))) == EXPECTED
    assert "overwrite the input" in vgp("extract", "--input", file, "--output", file)[2]


def test_only_the_chosen_splits_are_read(vgp, tmp_path):
    folder = grounded.write_entities(tmp_path)
    (folder / "test.txt").write_text("boat")
    rows = parsed(vgp("extract", "--input", folder, "--splits", "test")[1])
    assert [(row["image_id"], sum(map(len, texts(row)))) for row in rows] == [("boat", 4)]


def test_by_default_only_the_training_splits_are_read_and_the_rest_are_counted(vgp, tmp_path):
    file = write_lines(tmp_path / "rows.jsonl", [{"split": s, "captions": [f"A {s}."]} for s in ("test", "train")])
    _, output, errors = vgp("extract", "--input", file, "--output", "-")
    assert [row["split"] for row in parsed(output)] == ["train"] and "Rows left out: 1 as the test split" in errors
    assert "nothing to read" in vgp("lexicon", "--input", file, "--output", tmp_path / "out", "--splits", "val")[2]


def test_a_photo_that_is_not_found_is_told_of_and_stops_a_strict_run(vgp, models, coco_file, photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")
    command = ["extract", "--input", shutil.copy(coco_file, folder), "--model", models / "context"]
    (folder / "dog.png").unlink()
    status, _, errors = vgp(*command)
    assert status == 0 and "captions were read: 1, such as dog.png" in errors
    status, _, errors = vgp(*command, "--strict")
    assert status == 1 and "the photo dog.png was not found" in errors
    assert vgp(*command, "--strict", "--no-photos")[0] == 0


def test_a_table_of_phrases_has_no_formula(vgp, tmp_path):
    file = write_lines(
        tmp_path / "in.jsonl", [{"image_id": "=1+1", "captions": ["=2+2 is it."], "phrases": [[[0, 4]]]}]
    )
    vgp("extract", "--input", file, "--output", tmp_path / "out.csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["image"], row["text"]) == ("'=1+1", "'=2+2")


def test_a_text_only_model_warns_once_of_the_photos(vgp, models, photos, tmp_path):
    file = write_lines(tmp_path / "rows.jsonl", LONG)
    status, _, errors = vgp("extract", "--input", file, "--images", photos, "--model", models / "snn")
    assert status == 0 and errors.count("ignores the photo") == 1


def test_the_report_draws_attention_and_keeps_text_as_text(vgp, models, photos, tmp_path):
    row = {"image": "dog.png", "captions": ["<script>A dog</script> & a ball"], "phrases": [[[0, 13], [25, 31]]]}
    file, report = write_lines(tmp_path / "rows.jsonl", [row]), tmp_path / "report.html"
    options = ["--images", photos, "--model", models / "context", "--threshold", 1, "--report", report]
    assert vgp("extract", "--input", file, *options)[0] == 0
    page = report.read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;A dog" in page
    assert len(set(re.findall(r'<mark style="background: (#\w+)', page))) == 2
    assert page.count("data:image/jpeg") == 3 and page.count('class="box"') == 4
    assert vgp("extract", "--input", file, *options[:-2], "--output", tmp_path / "out.csv")[0] == 0
    left, top, *_ = json.loads(next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))["box"])
    assert f"left: {left:.1%}; top: {top:.1%}" in page


def test_evaluate_prints_the_figures_from_0_to_100(vgp, entities):
    status, output, _ = vgp("evaluate", "--data", entities, "--split", "val", "--raw", "--json")
    assert status == 0
    assert all(50 < json.loads(output)[name] <= 100 for name in ("ari", "precision", "recall", "f1", "span_f1"))
    assert "no extra split" in vgp("evaluate", "--data", entities, "--split", "extra")[2]


def test_the_table_has_the_papers_twelve_rows(vgp, entities, photos, backbone, tmp_path, monkeypatch):
    arguments = [
        "table",
        "--data",
        entities,
        "--images",
        photos,
        "--output",
        tmp_path,
        *grounded.small_settings(backbone),
    ]
    status, output, errors = vgp(*arguments, "--json")
    assert status == 0, errors
    rows = json.loads(output)
    assert len(rows) == 12 and sum("all" in row for row in rows.values()) == 6
    for method in ("snn", "snn-image"):
        assert "in 4 steps of 2 images" in (tmp_path / f"{method}-wea/README.md").read_text()
    assert "projection" in load_file(tmp_path / "ensemble-fv_cca/phrase_features.safetensors")

    def refuse(recipe, data, folder, **_):
        raise ValueError(f"training {folder.name}")

    monkeypatch.setattr("modeling_vgp.training.run.run_recipe", refuse)
    monkeypatch.setattr("run_scripts.studies.vgp_table.load_extractor", None)
    assert vgp(*arguments, "--json")[1] == output
    others = shutil.copytree(photos, tmp_path / "others")
    assert vgp(*arguments, "--json", "--images", others)[1] == output
    for file in others.iterdir():
        Image.open(file).rotate(180).save(file)
    for change in (["--images", others], ["--set=training.seed=5"]):
        assert re.search(r"training cosine-wea-\w{12}", vgp(*arguments, *change)[2])


def test_training_on_other_vectors_needs_no_photo_and_resumes_only_the_same_run(vgp, backbone, tmp_path):
    nlp, rng = spacy.blank("en"), np.random.default_rng(0)
    for word in grounded.finder().vectors.rows:
        nlp.vocab.set_vector(word, rng.random(6, "float32"))
    nlp.to_disk(tmp_path / "vectors")
    file, output = write_lines(tmp_path / "rows.jsonl", map(grounded.row, grounded.SENTENCES)), tmp_path / "model"
    arguments = ["train", "--data", file, "--output", output, "--vectors", tmp_path / "vectors"]
    arguments += ["--set=vectors.finder_steps=2", *grounded.small_settings(backbone)]
    status, _, errors = vgp(*arguments)
    assert status == 0, errors
    config = json.loads((output / "config.json").read_text())
    assert (config["feature_size"], config["use_image"]) == (6, False)
    assert "5 annotated images" in (output / "README.md").read_text()
    assert "differs in training.learning_rate" in vgp(*arguments, "--set=training.learning_rate=1")[2]


def test_the_benchmark_times_both_jobs(vgp, tagger, tmp_path):
    tagger.to_disk(tmp_path / "parser")
    file = write_lines(tmp_path / "rows.jsonl", LONG)
    figures = json.loads(vgp("benchmark", "--input", file, "--parser", tmp_path / "parser", "--limit", 1)[1])
    assert figures["captions"] == 2 and figures["extraction_seconds"] > 0 < figures["parsing_seconds"]


@pytest.mark.slow
def test_two_processes_train_as_one(vgp, entities, photos, backbone, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    launcher = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port}".split()
    arguments = ["--data", entities, "--images", photos, "--output", tmp_path, *grounded.small_settings(backbone)]
    command = [sys.executable, *launcher, "-m", "run_scripts.vgp", "train", *arguments]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    finished = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=900)
    assert finished.returncode == 0, finished.stderr
    assert "4 steps of 4 images" in (tmp_path / "README.md").read_text()
    early, late = (load_file(tmp_path / f"checkpoints/checkpoint-{step}/model.safetensors") for step in (2, 4))
    assert not torch.equal(early["context.locator.query.0.weight"], late["context.locator.query.0.weight"])


@pytest.mark.slow
def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "run_scripts.vgp", "extract", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    assert "--report" in finished.stdout and "torch" not in finished.stderr


def test_a_rows_own_fields_are_never_replaced(vgp, tmp_path):
    file = write_lines(tmp_path / "rows.jsonl", [{"captions": ["A dog."], "clusters": "checked"}])
    assert "already has clusters" in vgp("extract", "--input", file)[2]
    [row] = parsed(vgp("extract", "--input", write_lines(file, [{"captions": 5, "reason": "mine"}]))[1])
    assert row["reason"] == "mine" and "not a string" in row["clusters_reason"]


def test_only_whole_noun_phrases_are_found(vgp, tmp_path):
    expected = {
        "The girls' coach holds a ball.": ["The girls' coach", "a ball"],
        "A woman talks to the girls' coach.": ["A woman", "the girls' coach"],
        "There is a dog that holds a stick and chews it.": ["a dog", "a stick"],
        "He pats the boy’s dog while they watch.": ["the boy’s dog"],
        "Two dogs' owners sit on a bench.": ["Two dogs' owners", "a bench"],
    }
    file = write_lines(tmp_path / "rows.jsonl", [{"captions": [caption]} for caption in expected])
    found = [
        sorted(text for cluster in texts(row) for text in cluster) for row in parsed(vgp("extract", "--input", file)[1])
    ]
    assert found == list(map(sorted, expected.values()))


def test_a_stopped_extraction_goes_on_and_ends_with_the_same_bytes(vgp, tmp_path, monkeypatch):
    file = write_lines(tmp_path / "rows.jsonl", [{"captions": [f"A dog sees {n} cats."]} for n in range(3)])
    command = ["extract", "--input", file, "--block-size", 1, "--output", tmp_path / "out.jsonl"]
    whole, calls, extractions = vgp(*command[:-2])[1], [], GroundedParaphrasePipeline.extractions

    def stopping(*arguments, **options):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return extractions(*arguments, **options)

    monkeypatch.setattr(GroundedParaphrasePipeline, "extractions", stopping)
    assert vgp(*command)[0] == 130 and not (tmp_path / "out.jsonl").exists()
    assert "differs in --threshold" in vgp(*command, "--threshold", 0.9)[2]
    assert vgp(*command)[0] == 0 and len(calls) == 4 and (tmp_path / "out.jsonl").read_text() == whole


def test_labels_under_hashes_find_their_captions_however_those_are_spaced(vgp, tmp_path):
    marked = {"hashes": list(map(source_hash, IMAGES["dog.png"])), "chains": [["1", "2"], ["1", "2"]]}
    marked["phrases"] = [[[0, 9], [15, 20]], [[0, 6], [15, 19]]]
    labels = write_lines(tmp_path / "labels.jsonl", [marked, marked | {"hashes": ["0", "1"]}])
    data = write_lines(
        tmp_path / "data.jsonl", [{"captions": [" A  brown dog chases a ball", "a puppy runs after a toy ."]}]
    )
    status, output, errors = vgp("evaluate", "--data", data, "--labels", labels, "--raw", "--json")
    assert status == 0 and "Leaving out 1 images" in errors
    assert json.loads(output)["span_f1"] == json.loads(output)["wholly_right"] == 100
    assert "none of the images" in vgp("evaluate", "--data", write_lines(data, LONG[1:2]), "--labels", labels)[2]


def test_only_the_papers_protocol_parts_a_chain_by_type(vgp, tmp_path):
    row = grounded.row("cat") | {"types": [["people", "other"], ["animals", "other", "other"]]}
    crowd = grounded.row("men") | {"types": [["people", "people"], ["people", "clothing", "people"]]}
    file = write_lines(tmp_path / "rows.jsonl", [row])

    def figures(*options):
        status, output, errors = vgp("evaluate", "--data", file, "--json", *options)
        assert status == 0, errors
        return json.loads(output)

    assert figures("--protocol", "chains")["ari"] == figures("--split-by-type")["ari"] == 100 > figures()["ari"]
    write_lines(file, [row, crowd])
    assert [figures("--people", count)["images"] for count in (1, 2)] == [2, 1]


def test_training_takes_more_data_of_another_kind(vgp, entities, photos, backbone, tmp_path):
    plain = {name: cell for name, cell in grounded.row("dog").items() if name != "boxes"}
    held = plain | {"image": {"bytes": (photos / "dog.png").read_bytes(), "path": None}}
    Dataset.from_list([held]).to_parquet(tmp_path / "held.parquet")
    arguments = ["--data", entities, "--images", photos, "--also", write_lines(tmp_path / "more.jsonl", [plain] * 2)]
    arguments += ["--also", tmp_path / "held.parquet"]
    status, _, errors = vgp("train", *arguments, "--output", tmp_path / "model", *grounded.small_settings(backbone))
    assert status == 0, errors
    assert "9 annotated images, 7 of them" in (tmp_path / "model/README.md").read_text()


def test_a_run_of_the_first_release_goes_on_by_its_own_recipe(vgp, entities, backbone, tmp_path):
    arguments = ["train", "--data", entities, "--output", tmp_path, *grounded.small_settings(backbone)]
    assert vgp(*arguments, "--recipe", "first-release")[0] == 0
    status, _, errors = vgp(*arguments)
    assert status == 0 and "already finished" in errors
