import math
import re
from pathlib import Path

import evaluate
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from modeling_vipg.metrics import bertscore, perplexity, same_meaning, self_bleu
from modeling_vipg.metrics.bertscore import BertScore
from modeling_vipg.metrics.colours_counts_kept import ColoursCountsKept
from modeling_vipg.metrics.paper_tokens import paper_tokens
from modeling_vipg.metrics.unchanged import Unchanged
from processors.text.words import as_tokenised
from tests import tiny, tiny_scorers

ROOT = Path(__file__).parents[2]
PIECES = [
    "a",
    "dog",
    "Dog",
    "dog's",
    "isn't",
    "girls' hats",
    "t-shirt",
    "red,",
    '"stop"',
    "(blue)",
    "$5",
    "9:30",
    "50%",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1), st.sampled_from(["", ".", "!", "?", "...", ". it runs"]))
def test_typed_and_tokenised_text_have_the_same_tokens(words, ending):
    typed = " ".join([*words, "ball"]) + ending
    assert paper_tokens(typed) == paper_tokens(as_tokenised(typed)) == as_tokenised(typed)


@pytest.mark.parametrize("text", ["a t @-@ shirt &apos;s print .", "acme inc. uses c++ on=f", "a sign: <unk> bro! ."])
def test_tokenised_text_keeps_its_odd_tokens(text):
    assert paper_tokens(text) == text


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


def test_a_pairs_bertscore_does_not_depend_on_its_company(scorer):
    pairs = [(output, source) for output in tiny.TEXTS[:4] for source in tiny.TEXTS[2:6]]
    together = dict(bertscore.score_pairs(pairs, scorer, 1, batch_size=3))
    alone = {pair: score for one in pairs for pair, score in bertscore.score_pairs([one], scorer, 1)}
    assert together == pytest.approx(alone, abs=1e-3)
    assert together[tiny.TEXTS[2], tiny.TEXTS[2]] == 100


def test_bertscore_refuses_a_layer_that_the_model_lacks(scorer):
    with pytest.raises(ValueError, match=r"layer 17 of .* which has 2"):
        BertScore().compute(predictions=["a"], references=["b"], model=scorer)


def test_perplexity_is_the_mean_over_texts_and_counts_an_empty_one(tokenizer, tmp_path):
    folder = tiny_scorers.save_language_model(tmp_path, tokenizer)
    model = AutoModelForCausalLM.from_pretrained(folder)
    rows = [tokenizer.encode("a cat sleeps ."), tokenizer.encode("a dog 's ball rolls"), [tokenizer.eos_token_id]]
    ids = [torch.tensor([[tokenizer.bos_token_id, *row]]) for row in rows]
    each = [model(row, labels=row).loss.exp().item() for row in ids]
    texts = ["A cat sleeps.", "a dog 's ball rolls", "", "a cat sleeps ."]
    score = evaluate.load(perplexity.__file__).compute(predictions=texts, references=texts, model=folder)
    assert score == {"perplexity": pytest.approx((sum(each) + each[0]) / 4, rel=1e-4)}


def test_same_meaning_needs_entailment_both_ways(tokenizer, tmp_path):
    folder = tiny_scorers.save_judge(tmp_path, tokenizer)
    judge, texts = AutoModelForSequenceClassification.from_pretrained(folder), list(map(as_tokenised, tiny.TEXTS[:7]))
    entails = {
        (first, second): judge(**tokenizer(first, second, return_tensors="pt")).logits.softmax(-1)[0, 1].item() > 0.5
        for first in texts
        for second in texts
        if first != second
    }
    expected = {pair: 100 * (entails[pair] and entails[pair[::-1]]) for pair in entails}
    assert 0 < sum(expected.values()) < 100 * sum(entails.values())
    assert dict(same_meaning.score_pairs(entails, folder, batch_size=5)) == expected
    score = evaluate.load(same_meaning.__file__).compute(
        predictions=["A dog.", ""], references=["a dog .", "a dog ."], model=folder
    )
    assert score == {"same_meaning": 50}


def test_a_judge_needs_an_entailment_label(scorer):
    with pytest.raises(ValueError, match="not an NLI model"):
        list(same_meaning.score_pairs([("a", "b")], scorer))


def test_only_evaluation_uses_the_judge():
    files = [
        file for package in ("modeling_vipg", "processors", "run_scripts") for file in (ROOT / package).rglob("*.py")
    ]
    users = {
        file.name
        for file in files
        if re.search("bart-large-mnli|import .*same_meaning|same_meaning import", file.read_text("utf-8"))
    }
    assert users == {"same_meaning.py", "scorecards.py", "vipg_evaluate.py", "vipg_check_study.py"}
