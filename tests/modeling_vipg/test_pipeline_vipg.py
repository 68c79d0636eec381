import itertools
import logging
import pickle

import pytest
import torch
from datasets import Dataset
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import pipeline

from modeling_vipg import ViPGProcessor
from processors.text.words import comparison_key
from tests import tiny

TEXT = "Two men in red shirts are fixing a bike."


def texts_of(results):
    return [[result["generated_text"] for result in row] for row in results]


def test_the_default_model_loads_quietly_and_rewords(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    [result] = pipeline("paraphrase")(TEXT)
    assert not caplog.records
    assert list(result) == ["generated_text", "score", "changed", "reason"]
    assert result["changed"] and result["reason"] == ""
    assert result["generated_text"] != TEXT
    assert "red shirts" in result["generated_text"]


@pytest.mark.parametrize("options", [{}, {"do_sample": True, "seed": 0}], ids=str)
def test_results_are_distinct_and_best_first(paraphrase, options):
    results = paraphrase(TEXT, num_return_sequences=7, **options)
    keys = [comparison_key(result["generated_text"]) for result in results]
    assert 5 < len(results) <= 7
    assert len({comparison_key(TEXT), *keys}) == len(results) + 1
    assert results == sorted(results, key=lambda result: -result["score"])


@pytest.mark.parametrize("options", [{}, {"num_beams": 1}, {"do_sample": True, "top_k": 2, "seed": 0}], ids=str)
def test_the_score_is_the_exponentiated_mean_log_probability(paraphrase, options):
    result = paraphrase([TEXT, tiny.TEXTS[5] + " " + tiny.TEXTS[0]], **options)[0][0]
    model, processor = paraphrase.model, paraphrase.processor
    labels = processor(result["generated_text"], return_labels=True, return_tensors="pt").labels
    start = torch.tensor([[model.config.decoder_start_token_id]])
    logits = model(
        **processor(TEXT, return_tensors="pt"), decoder_input_ids=torch.cat([start, labels[:, :-1]], 1)
    ).logits
    assert result["score"] == pytest.approx(logits.gather(2, labels[..., None]).mean().exp().item(), rel=1e-4)


@pytest.mark.parametrize("options", [{}, {"do_sample": True, "top_p": 0.9, "temperature": 0.8, "seed": 3}], ids=str)
def test_a_result_does_not_depend_on_the_batch(paraphrase, options):
    alone = [paraphrase(text, num_return_sequences=2, **options) for text in tiny.TEXTS]
    together = paraphrase(tiny.TEXTS[::-1], num_return_sequences=2, batch_size=5, **options)
    assert texts_of(together[::-1]) == texts_of(alone)


def test_seeds_differ(paraphrase):
    first, second = (texts_of(paraphrase(tiny.TEXTS, do_sample=True, seed=seed)) for seed in (1, 2))
    assert first != second


def test_every_kind_of_collection_gives_results_in_order(paraphrase):
    texts = [tiny.TEXTS[0], "", TEXT]
    expected = texts_of(paraphrase(text) for text in texts)
    table = Dataset.from_dict({"text": texts})
    for inputs in (texts, tuple(texts), iter(texts), table["text"], table):
        assert texts_of(paraphrase(inputs)) == expected
    assert paraphrase([]) == []


def test_an_endless_generator_streams(paraphrase):
    assert next(paraphrase(itertools.repeat(TEXT), batch_size=1)) == paraphrase(TEXT)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no words"),
        (" \n ", "no words"),
        ("?!...", "no words"),
        ("IMG_0042.jpg", "unknown to the model"),
        ("Drei Katzen schlafen unter einem Tisch.", "English"),
        ("狗在公园里跑。", "English"),
        ("A **big** dog runs.", "markup"),
        ("A dog runs on https://example.org today.", "web addresses"),
        ("A dog runs 🐕", "emoji"),
        ("a dog and " * 100 + "a cat", "longer than"),
        ("A dog \ud83d runs.", "not valid Unicode"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_text_out_of_scope_comes_back_with_a_reason(paraphrase, text, reason):
    [result] = paraphrase(text, num_return_sequences=3)
    assert (result["generated_text"], result["changed"]) == (text, False)
    assert reason in result["reason"]


def test_a_paragraph_is_reworded_a_sentence_at_a_time(paraphrase):
    first, second, third = (row[0] for row in texts_of(paraphrase(tiny.TEXTS[:3])))
    [result] = paraphrase(" {}  {}\n\n---\n{}\n".format(*tiny.TEXTS))
    assert result["generated_text"] == f" {first}  {second}\n\n---\n{third}\n"


def test_case_and_stop_follow_the_source(paraphrase):
    typed, bare, shouted = (row[0] for row in texts_of(paraphrase([TEXT, TEXT.lower()[:-1], TEXT.upper()])))
    assert typed[0].isupper() and typed[-2].isalpha() and typed[-1] == "."
    assert bare.islower() and bare[-1].isalpha()
    assert shouted == typed.upper()


@settings(max_examples=40)
@given(st.lists(st.text(max_size=6) | st.sampled_from([*TEXT.split(), '"', "'s", "\n"]), max_size=8).map(" ".join))
def test_any_text_is_reworded_or_returned_with_a_reason(paraphrase, text):
    [result] = paraphrase(text, num_beams=1)
    assert result["changed"] == (result["generated_text"] != text) == (not result["reason"])
    assert result["generated_text"].count("\n") == text.count("\n")


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ([TEXT, None], {}, "Input 1 is NoneType"),
        ({"text": TEXT, "spans": []}, {}, "spans"),
        (TEXT, {"diversity": 0.5}, "no option 'diversity'"),
        (TEXT, {"num_return_sequences": 0}, "num_return_sequences"),
        (TEXT, {"batch_size": 0}, "batch_size"),
        (TEXT, {"top_k": 5}, "do_sample"),
    ],
)
def test_bad_input_is_named(paraphrase, inputs, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        paraphrase(inputs, **options)


def test_a_processor_that_does_not_fit_the_model_is_refused(paraphrase, processor):
    with pytest.raises(ValueError, match="tokens"):
        pipeline("paraphrase", model=paraphrase.model, processor=processor)
    with pytest.raises(ValueError, match="object_scope"):
        other = ViPGProcessor(paraphrase.tokenizer, processor.tagger, object_scope="none")
        pipeline("paraphrase", model=paraphrase.model, processor=other)


def test_the_pipeline_pickles(paraphrase):
    assert texts_of(pickle.loads(pickle.dumps(paraphrase))([TEXT])) == texts_of(paraphrase([TEXT]))


@pytest.mark.parametrize("options", [{}, {"num_beams": 1}], ids=str)
def test_a_model_that_never_stops_gives_the_input_back_promptly(make_model, processor, options):
    model, steps = make_model(copy_scope="none"), []
    model.generation_config.max_length = 161
    model.output_bias.data[model.config.eos_token_id] = -1e4
    model.decoder_layers[0].register_forward_hook(lambda *_: steps.append(1))
    [result] = pipeline("paraphrase", model=model, processor=processor)(tiny.TEXTS[2], **options)
    assert (result["generated_text"], result["reason"]) == (tiny.TEXTS[2], "the model found no other wording")
    assert len(steps) < 30
