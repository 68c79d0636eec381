import random
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from modeling_vipg.studies.retrieval.retriever import evaluate_retriever, recall, train_retriever
from modeling_vipg.studies.retrieval.word_edits import edit_words
from run_scripts.options import loading


@pytest.fixture
def study(vipg, coco_file, photos, backbone, tmp_path):
    data = ["--data", coco_file, "--images", photos, "--backbone", backbone, "--output", tmp_path]
    return lambda *more: vipg("retrieval-study", *data, "--steps", 2, "--seeds", 2, "-n", 2, "--device", "cpu", *more)


def test_the_study_goes_on_arm_by_arm_and_repeats_only_what_has_changed(study, photos, tmp_path, monkeypatch):
    status, table, _ = study("--arms", "alone,paper")
    assert status == 0 and len(table.splitlines()) == 4
    assert 1 < float(table.splitlines()[-1].split("|")[2]) <= 3

    monkeypatch.setattr(loading, "load_pipeline", None)
    status, whole, progress = study("--arms", "alone,edits,human")
    assert status == 0 and "alone arm" not in progress
    assert set(table.splitlines()) < set(whole.splitlines())
    assert "swaps | 3.0 |" in whole and "human captions | 2.0 |" in whole

    others = shutil.copytree(photos, tmp_path / "others")
    for file in others.iterdir():
        Image.open(file).rotate(180).save(file)
    for change in (["--steps", 3], ["--images", others], ["--photos", 3]):
        if "--photos" in change:  # Only now are there new captions to paraphrase.
            monkeypatch.undo()
        status, table, progress = study("--arms", "paper", *change)
        assert status == 0 and "paper arm" in progress and len(table.splitlines()) == 3


def test_the_training_split_cannot_be_held_out(study):
    status, _, error = study("--split", "train")
    assert status == 1 and "held-out split" in error


def test_the_retriever_learns_which_words_go_with_which_features():
    things = ["dog", "cat", "boat", "kite"]
    features = torch.eye(4).repeat_interleave(8, dim=1)
    model = train_retriever([[f"a {thing}"] for thing in things] * 3, features.repeat(3, 1), steps=40, seed=0)
    assert evaluate_retriever(model, [[f"The {thing}."] for thing in things], features)["recall@1"] == 100
    assert evaluate_retriever(model, [[f"The {thing}."] for thing in things], features.flip(0))["recall@1"] == 0


def test_recall_counts_a_tie_as_a_miss():
    similarities = torch.tensor([[3.0, 2, 1], [3, 2, 1], [1, 1, 1], [1, 2, 3]])
    assert recall(similarities, torch.tensor([0, 1, 0, 0]), (1, 2)) == {"recall@1": 25, "recall@2": 50}


@given(st.integers(2, 40), st.integers())
def test_word_edits_only_delete_or_swap(length, seed):
    words = [f"w{index}" for index in range(length)]
    edited = edit_words(" ".join(words), random.Random(seed)).split()
    assert sorted(edited) == sorted(words) or edited == [word for word in words if word in edited]
    assert len(edited) >= length - max(1, round(length / 10))
    assert edited != words or length >= 15  # Two swaps can undo each other.
