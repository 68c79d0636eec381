"""The default pipeline in the worker processes that data loading uses."""

import multiprocessing
import os
import pickle
from functools import partial

import pytest
import torch
from datasets import Dataset
from torch.utils.data import DataLoader
from transformers import pipeline

from tests import tiny

TEXTS = [*tiny.TEXTS[:3], "???"]


class Rewording:
    def __init__(self, paraphrase):
        self.paraphrase = paraphrase

    def __call__(self, texts):
        found = self.paraphrase(list(texts), seed=0)
        return {"new": [results[0]["generated_text"] for results in found], "process": [os.getpid()] * len(found)}


@pytest.fixture(scope="module")
def reword():
    return Rewording(pipeline("paraphrase", device="cpu"))


@pytest.fixture(scope="module")
def expected(reword):
    """Made first, so that workers start from a pipeline that has been used."""
    texts = reword(TEXTS)["new"]
    assert texts != TEXTS
    return texts


def test_the_pipeline_pickles(reword, expected):
    assert pickle.loads(pickle.dumps(reword))(TEXTS)["new"] == expected


@pytest.fixture
def two_threads():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(threads)


def test_a_forked_worker_has_one_thread_since_more_would_hang(reword, two_threads):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (pool.apply(torch.get_num_threads), torch.get_num_threads()) == (1, 2)


def test_scores_do_not_depend_on_the_threads_which_are_left_as_they_were(reword, two_threads):
    on_two = [reword.paraphrase(text) for text in TEXTS]
    assert torch.get_num_threads() == 2
    torch.set_num_threads(1)
    assert [reword.paraphrase(text) for text in TEXTS] == on_two


@pytest.mark.slow
def test_dataset_map_gives_the_same_in_two_processes(reword, expected):
    mapped = Dataset.from_dict({"text": TEXTS}).map(reword, input_columns="text", batched=True, num_proc=2)
    assert list(mapped["new"]) == expected and os.getpid() not in mapped["process"]


@pytest.mark.slow
@pytest.mark.parametrize(("start", "workers"), [("fork", 2), ("spawn", 1)])
def test_data_loader_workers_give_the_same(reword, expected, start, workers):
    collate = partial(reword.paraphrase, seed=0)
    loader = DataLoader(TEXTS, 2, num_workers=workers, collate_fn=collate, multiprocessing_context=start, timeout=200)
    assert [results[0]["generated_text"] for batch in loader for results in batch] == expected


def test_opening_the_engine_leaves_torch_its_threads(two_threads):
    pipeline("paraphrase", device="cpu")(TEXTS[0])
    assert torch.get_num_threads() == 2
