"""What holds for both checked checkpoints, with their real weights."""

import json
import re
from pathlib import Path

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import BertConfig, BertForSequenceClassification, pipeline

from modeling_vipg import DEFAULT_CHECKPOINT, FAITHFUL_CHECKPOINT
from processors.lexicon.table import Lexicon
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


@pytest.fixture(scope="module", params=[DEFAULT_CHECKPOINT, FAITHFUL_CHECKPOINT], ids=["default", "faithful"])
def reword(request):
    return pipeline("paraphrase", model=request.param, device="cpu")


def texts(results):
    return [result["generated_text"] for result in results]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_text_as_people_write_it(reword, case):
    # An echo passes only where a case says that it must, that either is right (null), or that the rules may.
    may_echo = case["changed"] is None or (case.get("rules_may_echo") and reword.model.config.object_scope == "facts")
    for seed in range(2):
        results = reword(case["text"], num_return_sequences=2, seed=seed, **case.get("options", {}))
        for text, result in zip(texts(results), results, strict=True):
            assert result["changed"] == (text != case["text"])
            assert result["changed"] == case["changed"] or may_echo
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


@settings(max_examples=10)
@given(captions(), st.floats(0, 1), st.integers(0, 99))
def test_facts_names_markup_and_endings_survive(reword, caption, diversity, seed):
    text, phrases, count, ending = caption
    spans = [{"start": text.index(phrase), "end": text.index(phrase) + len(phrase)} for phrase in phrases]
    for result in reword({"text": text, "spans": spans}, num_return_sequences=2, diversity=diversity, seed=seed):
        output = result["generated_text"]
        assert [output[span["start"] : span["end"]] for span in result["spans"]] == phrases
        assert re.search(rf"\b{count} (men|guys|girls)\b", output, re.IGNORECASE)
        assert output.endswith(ending) and not output[0].islower()


@settings(max_examples=20)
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
    facts = ("(little|small|young) boy", "red shirt", "rid(es|ing)|ridden", "bike|bicycle", "park")
    assert all(re.search(fact, text) for text in texts(results) for fact in facts)


def test_diversity_moves_the_outputs_away_from_their_sources(reword):
    def self_bleu(diversity):
        outputs = [text for seed in range(2) for [text] in map(texts, reword(BUSY, diversity=diversity, seed=seed))]
        sources = [list(map(as_tokenised, BUSY * 2))]
        return sacrebleu.corpus_bleu(list(map(as_tokenised, outputs)), sources, tokenize="none", force=True).score

    curve = [self_bleu(diversity) for diversity in (0, 0.4, 1)]
    assert curve == sorted(set(curve), reverse=True)


@pytest.mark.parametrize("options", [{}, {"do_sample": True, "top_p": 0.9}, {"num_beams": 3}])
def test_a_seed_gives_one_result_whatever_the_batch(reword, options):
    together = reword([*BUSY, *tiny.TEXTS[:4]], seed=4, num_return_sequences=2, **options)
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
    men = r"(two|a pair of) (men|guys)"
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
        (TEXT, {"num_return_sequences": 10**9}, "limit is 256"),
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


def test_results_stay_within_a_text_encoders_limit(reword, tokenizer):
    def lengths(**options):
        results = reword(f"{TEXT} {BUSY[3]}", num_return_sequences=3, **options)
        return [len(tokenizer(result["generated_text"])["input_ids"]) for result in results if result["changed"]]

    limit = len(tokenizer(f"{TEXT} {BUSY[3]}")["input_ids"])
    assert max(lengths()) > limit >= max(lengths(max_tokens=limit, tokenizer=tokenizer))
    assert "too many tokens" in reword(TEXT, max_tokens=3)[0]["reason"]


def test_many_terms_to_keep_are_all_kept(reword):
    terms = [*(f"term {number}" for number in range(5000)), "little boy", "bike"]
    [result] = reword(TEXT, keep=terms, diversity=1)
    assert result["changed"] and "little boy" in result["generated_text"] and "bike" in result["generated_text"]


def test_a_users_lexicon_can_withdraw_a_swap_and_is_read_again_only_once_it_changes(reword, tmp_path, monkeypatch):
    file, read, reads = tmp_path / "words.csv", Lexicon.read, []
    monkeypatch.setattr(Lexicon, "read", lambda path: reads.append(path) or read(path))
    for relation, is_swapped in (("equivalent", True), ("related", False), ("related", False)):
        file.write_text(f"first,second,relation\nbike,bicycle,{relation}\n")
        found = texts(reword(TEXT, num_return_sequences=3, diversity=1, lexicon=file))
        assert any("bicycle" in text for text in found) == is_swapped
    assert reads.count(file) == 2
