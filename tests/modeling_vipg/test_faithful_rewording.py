import copy
import json
import math
import re
from pathlib import Path

import pytest
import sacrebleu
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import BertConfig, BertForSequenceClassification, pipeline

from modeling_vipg import FAITHFUL_CHECKPOINT
from modeling_vipg.rewording.options import CheckedOptions
from modeling_vipg.rewording.writers.slot_decoding import decode_slots
from processors.facts import FactChecker
from processors.restyle.rules.edits import be, words
from processors.sequences.fact_sequence import FactSequence
from processors.text.words import as_tokenised, comparison_key
from tests import tiny

CASES = [
    json.loads(line) for line in Path(__file__).with_name("paraphrase_cases.jsonl").read_text("utf-8").splitlines()
]
TEXT = "A little boy in a red shirt is riding a bike in the park."
BUSY = [
    TEXT,
    "A man in a blue jacket and black pants is walking down the street.",
    "Two children are playing soccer on a grassy field next to a large tree.",
    "A woman sits on a couch reading a book while a small dog sleeps.",
    "A young girl with brown hair is jumping into a pool.",
]


@pytest.fixture(scope="module")
def reword():
    return pipeline("paraphrase", model=FAITHFUL_CHECKPOINT, device="cpu")


def texts(results):
    return [result["generated_text"] for result in results]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_text_as_people_write_it(reword, case):
    for seed in range(3):
        results = reword(case["text"], num_return_sequences=2, seed=seed, **case.get("options", {}))
        for text, result in zip(texts(results), results, strict=True):
            assert result["changed"] == case.get("changed", result["changed"]) == (text != case["text"])
            assert bool(result["reason"]) != result["changed"]
            assert not [pattern for pattern in case.get("matches", ()) if not re.search(pattern, text, re.IGNORECASE)]
            assert not [pattern for pattern in case.get("lacks", ()) if re.search(pattern, text, re.IGNORECASE)]
            assert not [part for part in case.get("contains", ()) if part not in text]


@st.composite
def captions(draw):
    """A caption, and the phrases in it that must come through whole."""

    def pick(*choices):
        return draw(st.sampled_from(choices))

    count, colour = pick("Three", "Five", "14"), pick("red", "green", "teal")
    name = pick("Oslo", "New Delhi", "McRae Hall", "XK-9/b", "{place}", "https://example.org/a_b", "“Go, go”")
    thing = pick("kohlrabi", "**kite**", "crème brûlée", "drum")
    verb = pick("are holding", "hold", "are carrying", "holding")
    text = f"{count} {pick('men', 'girls')} in {colour} coats {verb} a {thing} {pick('in', 'near')} {name}"
    ending = pick(".", "!", "", " 🐶", ".\n\n")
    return text + ending, [f"{colour} coats", thing, name], count, ending


@settings(max_examples=30)
@given(captions(), st.floats(0, 1), st.integers(0, 99))
def test_facts_names_markup_and_endings_survive(reword, caption, diversity, seed):
    text, phrases, count, ending = caption
    spans = [{"start": text.index(phrase), "end": text.index(phrase) + len(phrase)} for phrase in phrases]
    for result in reword({"text": text, "spans": spans}, num_return_sequences=2, diversity=diversity, seed=seed):
        output = result["generated_text"]
        assert [output[span["start"] : span["end"]] for span in result["spans"]] == phrases
        assert re.search(rf"\b{count} (men|guys|gentlemen|girls)\b", output, re.IGNORECASE)
        assert output.endswith(ending) and not output[0].islower()


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*" ".join(BUSY).split(), *',;"()\n', "who", "is", "'s", "\ud800"]), max_size=14))
def test_any_jumble_gets_a_result_or_a_reason(reword, tokens):
    text = " ".join(tokens)
    [result] = reword(text)
    assert result["changed"] == (comparison_key(result["generated_text"]) != comparison_key(text))
    assert result["changed"] or (result["reason"] and result["generated_text"] == text)


def test_results_are_distinct_best_first_and_keep_the_facts(reword):
    results = reword(TEXT, num_return_sequences=5)
    assert len({comparison_key(text) for text in [TEXT, *texts(results)]}) == 6
    assert [result["score"] for result in results] == sorted((result["score"] for result in results), reverse=True)
    assert not any(FactChecker(reword.processor.tagger, reword.processor.lexicon).faults([TEXT] * 5, texts(results)))


def test_diversity_moves_the_outputs_away_from_their_sources(reword):
    def self_bleu(diversity):
        outputs = [text for seed in range(4) for [text] in map(texts, reword(BUSY, diversity=diversity, seed=seed))]
        sources = [list(map(as_tokenised, BUSY * 4))]
        return sacrebleu.corpus_bleu(list(map(as_tokenised, outputs)), sources, tokenize="none", force=True).score

    curve = [self_bleu(diversity) for diversity in (0, 0.3, 0.6, 1)]
    assert curve == sorted(set(curve), reverse=True)


@pytest.mark.parametrize("options", [{}, {"do_sample": True, "top_p": 0.9}, {"num_beams": 3}])
def test_a_seed_gives_one_result_whatever_the_batch(reword, options):
    together = reword([*BUSY, *tiny.TEXTS], seed=4, num_return_sequences=2, **options)
    alone = [reword(text, seed=4, num_return_sequences=2, batch_size=1, **options) for text in BUSY]
    assert list(map(texts, together[: len(BUSY)])) == list(map(texts, alone))
    assert list(map(texts, alone)) != list(map(texts, reword(BUSY, seed=5, num_return_sequences=2, **options)))


def test_kept_terms_come_back_as_typed(reword):
    results = reword(TEXT, num_return_sequences=4, keep=["a LITTLE boy", "riding a bike"], diversity=1)
    assert results[0]["changed"]
    assert all("A little boy" in text and "riding a bike" in text for text in texts(results))


def test_spans_follow_their_phrases_with_their_payloads(reword):
    text = "A cat naps.\nTwo men in red shirts are fixing a bike in the park. A dog is watching."
    phrases = ["Two men", "Two men in red shirts", "red shirts", "a bike", "a bike", "A dog", "park", text]
    spans = [{"start": text.index(p), "end": text.index(p) + len(p), "box": [n]} for n, p in enumerate(phrases)]
    men = r"(two|a pair of) (men|guys|gentlemen)"
    patterns = [men, rf"{men} .*red shirts|.* red shirts, {men}", "red shirts", *[r"a bi\w+"] * 2, "a dog", "park"]
    results = reword({"text": text, "spans": spans}, num_return_sequences=4, diversity=1)
    assert len(results) == 4
    for result in results:
        *placed, whole = (result["generated_text"][span["start"] : span["end"]] for span in result["spans"])
        assert all(re.fullmatch(pattern, got, re.IGNORECASE) for pattern, got in zip(patterns, placed, strict=True))
        assert whole == result["generated_text"]
        assert [span["box"] for span in result["spans"]] == [[n] for n in range(len(phrases))]


def test_a_span_that_ends_the_text_moves_with_its_phrase(reword):
    item = {"text": "A boy is flying a kite in Oslo Park", "spans": [{"start": 26, "end": 35}]}
    results = reword(item, num_return_sequences=6, diversity=1)
    assert not all(text.endswith("Oslo Park") for text in texts(results))
    assert {r["generated_text"][r["spans"][0]["start"] : r["spans"][0]["end"]] for r in results} == {"Oslo Park"}


def test_an_unchanged_text_keeps_its_spans(reword):
    spans = [{"start": 0, "end": 4, "id": 7}]
    assert reword({"text": "Zwei Hunde mit einem Ball.", "spans": spans})[0]["spans"] == spans


@pytest.mark.parametrize(
    ("item", "options", "cause"),
    [
        ({"text": "A dog.", "spans": [{"start": 2, "end": 9}]}, {}, "not within its text"),
        ({"text": "A dog.", "spans": [[0, 1]]}, {}, "whole-number start and end"),
        (TEXT, {"diversity": 1.5}, "from 0 to 1"),
        (TEXT, {"keep": [3]}, "list of terms"),
        (TEXT, {"beams": 2}, "no option 'beams'"),
    ],
)
def test_bad_input_is_named(reword, item, options, cause):
    with pytest.raises(ValueError, match=cause):
        reword(item, **options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A man is holding a " + "🐶" * 80 + " sign.", "200 tokens"),
        ("A dog is running " + "and a dog is running " * 25, "100 words"),
        ("A man is sitting on a bench and\nreading a book.", "line break"),
        ("A sign says (Stop. Go back) near a big road.", "bracket"),
        ("The function returns a list of small files.", "description"),
    ],
)
def test_text_that_is_left_alone_says_why(reword, text, cause):
    [result] = reword(text)
    assert result["generated_text"] == text and cause in result["reason"]


def test_a_users_lexicon_needs_no_training(reword, tmp_path):
    (tmp_path / "words.csv").write_text("first,second\nquokka,okapi\n")
    text = "A quokka is eating a leaf."
    assert any("n okapi" in t for t in texts(reword(text, num_return_sequences=4, lexicon=tmp_path / "words.csv")))
    assert all("quokka" in t for t in texts(reword(text, num_return_sequences=4)))


@pytest.mark.parametrize(("bias", "changed"), [(9, True), (-9, False)])
def test_a_verifier_has_the_last_word(reword, tokenizer, tmp_path, bias, changed):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    judge = BertForSequenceClassification(BertConfig(**sizes, id2label={0: "neutral", 1: "ENTAILMENT"}))
    judge.classifier.bias.data[1] = bias
    judge.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    [result] = reword(TEXT, verifier=tmp_path)
    assert result["changed"] == changed != ("verifier" in result["reason"])


def test_a_candidate_that_fails_the_fact_check_is_never_returned(reword, monkeypatch):
    monkeypatch.setattr(FactChecker, "faults", lambda self, sources, outputs: [["count"] for _ in sources])
    [result] = reword(TEXT)
    assert (result["generated_text"], result["changed"]) == (TEXT, False)
    assert "changed a fact" in result["reason"]


def test_the_model_settles_articles_and_agreement_and_scores_what_it_wrote(reword):
    drafts = [([*words(f"a {noun}"), be(None), *words("outside")], ".") for noun in ("old dog", "dog and a cat")]
    decoded = decode_slots(reword.model, reword.processor, drafts, CheckedOptions())
    assert [" ".join(d.wordings) for d in decoded] == ["an old dog is outside", "a dog and a cat are outside"]
    sequence = FactSequence([*decoded[0].wordings, "."], FactSequence.of(*drafts[0]).objects)
    batch = {name: torch.tensor(rows) for name, rows in reword.processor.encode([sequence], labels=True).items()}
    assert decoded[0].score == pytest.approx(math.exp(-reword.model(**batch).loss.item()), abs=1e-4)


def test_even_a_scrambled_model_can_add_or_lose_nothing(reword):
    model = copy.deepcopy(reword.model)
    for weights in model.parameters():
        weights.data.normal_()
    [decoded] = decode_slots(model, reword.processor, [(words("three teal kohlrabies"), "")], CheckedOptions())
    assert decoded.wordings == ["three", "teal", "kohlrabies"]


def test_a_saved_copy_gives_the_same_results_and_names_a_damaged_file(reword, tmp_path):
    reword.save_pretrained(tmp_path)
    assert pipeline("paraphrase", model=tmp_path, device="cpu")(BUSY) == reword(BUSY)
    (tmp_path / "usage.json").write_text("{")
    with pytest.raises(OSError, match=r"corrupt: usage\.json"):
        type(reword.processor).from_pretrained(tmp_path)
