import math

import evaluate
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from modeling_vipg.metrics import bertscore, self_bleu
from modeling_vipg.metrics.bertscore import BertScore
from modeling_vipg.metrics.colours_counts_kept import ColoursCountsKept
from modeling_vipg.metrics.unchanged import Unchanged


def test_self_bleu_is_bleu_on_tokenised_text_and_loads_as_an_evaluate_module():
    score = evaluate.load(self_bleu.__file__).compute(
        predictions=["The dog's red ball rolls."], references=["a dog 's red ball rolls ."]
    )
    assert score["self_bleu"] == pytest.approx(100 * math.prod([6 / 7, 5 / 6, 4 / 5, 3 / 4]) ** 0.25)


def test_bertscore_is_rescaled_greedy_matching_and_counts_an_empty_output(scorer, monkeypatch):
    tokenizer, model = AutoTokenizer.from_pretrained(scorer), AutoModel.from_pretrained(scorer)
    output, source = (
        model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True).hidden_states[1][0]
        for text in ("a cat sleeps .", "a small cat is lying on a sofa .")
    )
    similarity = torch.cosine_similarity(output[:, None], source[None], dim=-1)
    precision, recall = similarity.amax(1).mean().item(), similarity.amax(0).mean().item()
    f1 = 2 * precision * recall / (precision + recall)
    monkeypatch.setitem(bertscore.BASELINES, (scorer, 1), 0.25)
    score = BertScore().compute(
        predictions=["A cat sleeps.", ""],
        references=["A small cat is lying on a sofa.", "A dog."],
        model=scorer,
        layer=1,
    )
    assert score["bertscore"] == pytest.approx(100 * (f1 - 0.25) / 0.75 / 2, abs=1e-3)


def test_colours_and_counts_are_compared_where_the_source_has_one():
    pairs = [("A pair of grey dogs.", "2 gray dogs"), ("Two men.", "Three men."), ("A red car.", "A tired driver.")]
    outputs, sources = zip(*pairs, strict=True)
    assert ColoursCountsKept().compute(predictions=outputs, references=sources) == {"colours_counts_kept": 50}
    assert ColoursCountsKept().compute(predictions=["a"], references=["b"]) == {"colours_counts_kept": None}


def test_a_change_of_case_or_punctuation_is_no_change():
    assert Unchanged().compute(predictions=["A dog.", "A cat."], references=["a dog", "a dog"]) == {"unchanged": 50}
