import json
import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from modeling_vipg.studies.retrieval.retriever import evaluate_retriever, recall, train_retriever
from modeling_vipg.studies.retrieval.word_edits import edit_words
from processors.images.features import ImageFeatureCache
from run_scripts.options import loading


@pytest.fixture
def study(vipg, coco_file, photos, backbone, tmp_path):
    data = ["--data", coco_file, "--images", photos, "--backbone", backbone, "--output", tmp_path]
    return lambda *more: vipg("retrieval-study", *data, "--steps", 2, "--seeds", 2, "-n", 2, "--device", "cpu", *more)


def test_the_study_goes_on_arm_by_arm_and_repeats_no_work(study, tmp_path, monkeypatch):
    status, table, _ = study("--arms", "alone,paper")
    assert status == 0
    assert len(table.splitlines()) == 4
    texts = json.loads((tmp_path / "paper-paraphrases.json").read_text())
    assert len(texts) == 5
    assert all(len(set(each)) == len(each) <= 3 for each in texts) and any(len(each) > 1 for each in texts)

    (tmp_path / "paper.json").unlink()
    monkeypatch.delattr(ImageFeatureCache, "paths")
    monkeypatch.setattr(loading, "load_pipeline", None)
    status, whole, progress = study("--arms", "alone,edits,paper,human")
    assert status == 0 and "alone arm" not in progress
    assert set(table.splitlines()) < set(whole.splitlines())
    counts = [json.loads((tmp_path / f"{arm}.json").read_text())["texts_per_photo"] for arm in ("edits", "human")]
    assert counts == [3, 2]

    status, _, error = study("--arms", "alone", "--steps", 3)
    assert status == 1 and "differs in --steps" in error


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
