import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from transformers import pipeline

from modeling_vipg import PAPER_CHECKPOINT
from processors.tagger import load_tagger
from tests import tiny


def test_a_run_leaves_a_checkpoint_with_its_card_and_logs(vipg, train_arguments, tmp_path):
    status, _, summary = vipg(*train_arguments, "--output", tmp_path, "--set", "model.object_scope=none")
    assert status == 0 and "Trained on 10 captions" in summary
    assert pipeline("paraphrase", model=tmp_path).processor.object_scope == "none"
    assert {weights.dtype for weights in load_file(tmp_path / "model.safetensors").values()} == {torch.float16}
    card = (tmp_path / "README.md").read_text()
    assert "10 captions, and 5 images" in card and "| `model.object_scope` | none |" in card
    assert str(tmp_path.parent) not in card
    [log] = tmp_path.rglob("events.out.tfevents.*")
    events = EventAccumulator(str(log)).Reload()
    assert [event.step for event in events.Scalars("train/loss")] == [1, 2, 3, 4]
    assert [event.step for event in events.Scalars("eval/bertscore")] == [2, 4]


def test_one_caption_an_image(vipg, train_arguments, tmp_path):
    assert "Trained on 5 captions" in vipg(*train_arguments, "--output", tmp_path, "--captions", "one")[2]


def test_left_out_sentences_reach_neither_the_rows_nor_the_vocabulary(vipg, train_arguments, tmp_path):
    (tmp_path / "test.txt").write_text("\n".join(text.upper() for text in tiny.TEXTS[1::2]))
    _, _, summary = vipg(*train_arguments, "--output", tmp_path / "run", "--leave-out", tmp_path / "test.txt")
    assert "Trained on 5 captions" in summary
    vocabulary = (tmp_path / "run/tokenizer.json").read_text(encoding="utf-8")
    assert [word for word in ("sleeps", "cushion", "knife") if word in vocabulary] == ["sleeps"]


@pytest.mark.filterwarnings("always")
def test_a_run_with_other_settings_or_data_does_not_resume(vipg, train_arguments, tmp_path):
    command = [*train_arguments, "--output", tmp_path]
    vipg(*command)
    weights = (tmp_path / "model.safetensors").read_bytes()
    status, _, error = vipg(*command, "--captions", "one")
    assert status == 1 and "differs in data.captions, the data" in error
    status, _, error = vipg(*command)
    assert status == 0 and "already finished" in error
    assert (tmp_path / "model.safetensors").read_bytes() == weights


def test_a_model_from_elsewhere_is_not_overwritten(vipg, train_arguments, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    status, _, error = vipg(*train_arguments, "--output", tmp_path)
    assert status == 1 and "already holds a model" in error


@pytest.mark.filterwarnings("always")
def test_an_unreadable_photo_is_left_out_by_name_unless_strict(vipg, train_arguments, photos, tmp_path):
    damaged = shutil.copytree(photos, tmp_path / "photos")
    (damaged / "cat.png").write_text("Not a picture.")
    command = [*train_arguments, "--images", damaged, "--output", tmp_path / "run"]
    status, _, error = vipg(*command, "--strict")
    assert status == 1 and "cat.png" in error
    status, _, summary = vipg(*command)
    assert status == 0 and "cat.png" in summary and "Trained on 8 captions" in summary


def test_a_tagger_is_trained_and_its_agreement_reported(vipg, coco_file, tmp_path):
    teacher = Path(PAPER_CHECKPOINT) / "tagger"
    status, report, error = vipg("train-tagger", "--data", coco_file, "--teacher", teacher, "--output", tmp_path)
    assert status == 0, error
    assert "2 held-out captions" in report and "lower-cased" in report
    assert load_tagger(tmp_path).pipe_names == load_tagger(teacher).pipe_names
    status, _, error = vipg("train-tagger", "--data", coco_file, "--teacher", teacher, "--output", tmp_path)
    assert status == 1 and "has its own config.cfg, meta.json" in error


def test_resuming_notices_other_weights_under_the_backbones_name(vipg, train_arguments, backbone, tmp_path):
    changed = shutil.copytree(backbone, tmp_path / "backbone")
    command = [*train_arguments, "--output", tmp_path / "run", "--set", f"processor.image_backbone={changed}"]
    assert vipg(*command, "--max-steps", 1)[0] == 0
    weights = load_file(changed / "model.safetensors")
    save_file({name: values + 1 for name, values in weights.items()}, changed / "model.safetensors", {"format": "pt"})
    status, _, error = vipg(*command, "--max-steps", 1)
    assert status == 1 and "differs in the image backbone" in error


def test_a_facts_model_learns_from_captions_with_and_without_photos(vipg, train_arguments, photos, tmp_path):
    rows = [
        {"image": f"{name}.png" if name in ("dog", "cat", "men") else None, "caption": captions}
        for name, captions in tiny.CAPTIONS.items()
    ]
    (tmp_path / "some.jsonl").write_text("\n".join(map(json.dumps, rows)))
    changes = ["--data", tmp_path / "some.jsonl", "--set", "model.object_scope=facts"]
    status, _, error = vipg(*train_arguments, *changes, "--output", tmp_path / "model")
    assert status == 0, error
    assert "Trained on 10 captions" in error
    assert "| Step | Loss |" in (tmp_path / "model/README.md").read_text()
    assert vipg("paraphrase", "--model", tmp_path / "model", "--diversity", 1, "A dog is chasing a ball.")[0] == 0


@pytest.mark.filterwarnings("always")
def test_captions_alone_train_a_model_that_needs_no_photos(vipg, train_arguments, coco_file, tmp_path):
    (tmp_path / "captions.txt").write_text("\n".join(tiny.TEXTS))
    command = ["train", *train_arguments[-2:], "--max-steps", 1, "--output"]
    for data, count in ((tmp_path / "captions.txt", 11), (coco_file, 10)):
        status, _, error = vipg(*command, tmp_path / data.suffix, "--data", data, "--set", "model.object_scope=facts")
        assert status == 0 and f"Trained on {count} captions" in error
    status, _, error = vipg(*command, tmp_path / "paper", "--data", tmp_path / "captions.txt")
    assert status == 1 and "learns from photos" in error and not (tmp_path / "paper").exists()
