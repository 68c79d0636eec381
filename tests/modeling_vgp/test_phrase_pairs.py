import numpy as np
import pytest
import torch
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoProcessor

from modeling_vgp import DEFAULT_CHECKPOINT, VGPConfig, VGPProcessor
from modeling_vgp.training.data import collate_with_labels, encode_table
from modeling_vgp.training.strangers import Strangers, _replaced
from tests import grounded


@pytest.fixture(scope="module")
def score():
    model, processor = AutoModel.from_pretrained(DEFAULT_CHECKPOINT), AutoProcessor.from_pretrained(DEFAULT_CHECKPOINT)
    return lambda first, second: model(**processor(text=first, text_pair=second)).scores.tolist()


def test_the_default_knows_synonyms_from_look_alikes(score):
    same = score(["a plane", "a man", "a motorbike", "a sofa"], ["an airplane", "a guy", "a motorcycle", "the couch"])
    other = score(["a bus", "a dog", "a red shirt", "a pizza"], ["a train", "a cat", "a blue shirt", "a horse"])
    assert min(same) > 0.6 and max(other) < 0.35


def test_a_pairs_score_ignores_its_order_its_batch_and_a_full_stop(score):
    [alone] = score("a young boy", "a kid")
    assert score(["A kid.", "a very tall old brick tower"], ["a young boy", "it"])[0] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("scorer", grounded.SCORERS)
def test_every_scorer_gives_one_score_for_each_pair(scorer, backbone, photos):
    model, processor = grounded.extractor(scorer, backbone)
    pairs = {"text": ["a dog", "a red sofa", "two men"], "text_pair": ["the puppy", "a kite", "guys"]}
    one_photo = model(**processor(**pairs, images=photos / "dog.png")).scores
    torch.testing.assert_close(model(**processor(**pairs, images=[photos / "dog.png"] * 3)).scores, one_photo)
    columns = {name: np.array(values) for name, values in (pairs | {"images": [photos / "dog.png"] * 3}).items()}
    torch.testing.assert_close(model(**processor(**columns)).scores, one_photo)
    assert one_photo.shape == (3,) and len(one_photo.unique()) == 3
    other_photo = model(**processor(**pairs, images=photos / "cat.png")).scores
    assert torch.equal(one_photo, other_photo) != model.config.takes_image


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"text": "a dog"}, "both text and text_pair"),
        ({"captions": ["A dog."], "text": "a dog", "text_pair": "a cat"}, "either captions"),
        ({}, "either captions"),
        ({"text": ["a", "b"], "text_pair": ["c"]}, "2 of text and 1 of text_pair"),
        ({"text": ["a dog", " "], "text_pair": ["a cat", "a cat"]}, "Pair 1 needs two phrases"),
    ],
)
def test_bad_pairs_are_named(given, cause):
    with pytest.raises(ValueError, match=cause):
        VGPProcessor(grounded.finder())(**given)


@pytest.fixture(scope="module")
def strangers():
    processor = VGPProcessor(grounded.finder())
    rows = encode_table(grounded.table().repeat(15), processor, VGPConfig()).to_list()
    return Strangers(rows, processor.vectors), collate_with_labels(processor, rows[:12]), processor.vectors


def test_strangers_come_from_other_images_and_never_have_nouns_that_go_together(strangers):
    known, batch, vectors = strangers
    torch.manual_seed(0)
    pairs = torch.cat([known.pairs(batch) for _ in range(50)])
    images, words = pairs // batch["phrase_mask"].shape[1], {row: word for word, row in vectors.rows.items()}
    nouns = batch["input_ids"].gather(1, batch["phrase_spans"][..., 1] - 1).flatten()[pairs].tolist()
    drawn = {frozenset(map(words.get, pair)) for pair in nouns}
    assert batch["phrase_mask"].flatten()[pairs].all() and (images[:, 0] != images[:, 1]).all()
    assert len(drawn) > 20 and all(len(pair) == 2 for pair in drawn)
    assert not drawn & {frozenset(pair) for pair in (("dog", "puppy"), ("ball", "toy"), ("kite", "toy"))}


def test_a_stranger_in_a_short_row_is_in_a_chain_of_its_own(strangers):
    rows = [grounded.row(name) for name in grounded.SENTENCES]
    known = {
        c[slice(*s)] for row in rows for c, spans in zip(row["captions"], row["phrases"], strict=True) for s in spans
    }
    short = list(strangers[0].short_rows(rows, 60))
    changed = [row for row in short if "a stranger" in row["chains"][0]]
    assert 10 < len(changed) < len(short) and rows == [grounded.row(name) for name in grounded.SENTENCES]
    assert {row["captions"][0][slice(*span)] for row in short for span in row["phrases"][0]} <= known


@given(st.lists(st.text("ab", min_size=1), min_size=1, max_size=5), st.text("c", min_size=1), st.data())
def test_replacing_a_phrase_keeps_the_others_in_their_spans(words, new, data):
    starts = [len(" ".join(words[:at])) + bool(at) for at in range(len(words))]
    at = data.draw(st.integers(0, len(words) - 1))
    caption, spans = _replaced(" ".join(words), [[s, s + len(w)] for s, w in zip(starts, words, strict=True)], at, new)
    assert [caption[start:end] for start, end in spans] == [*words[:at], new, *words[at + 1 :]]


def test_nouns_that_never_had_the_chance_to_go_together_are_no_strangers():
    rows = [{name: cells[at : at + 1] for name, cells in grounded.row("dog").items()} for at in (0, 1)] * 20
    processor = VGPProcessor(grounded.finder())
    assert not Strangers(encode_table(Dataset.from_list(rows), processor, VGPConfig()), processor.vectors).weights.any()
