import math

import pytest
import torch

from modeling_vipg import ViPGConfig, ViPGProcessor
from modeling_vipg.network.encoder import IMAGE, OBJECT, RELATION, partial_attention_mask
from modeling_vipg.network.object_copy import mask_object_words
from tests import tiny

SHORT, LONG = "A cat sleeps.", "Men in shirts repair a wheel in the street."
ABLATIONS = [
    {"object_scope": "none"},
    {"kl_terms": "caption_to_paraphrase"},
    {"kl_terms": "paraphrase_to_caption"},
    {"copy_scope": "none"},
    {"copy_scope": "sentence"},
]


def batch(processor, texts):
    inputs = processor(texts, return_labels=True, return_tensors="pt")
    features = torch.randn(1, 5, tiny.FEATURE_SIZE, generator=torch.Generator().manual_seed(1))
    return {**inputs, "image_features": features.repeat(len(texts), 1, 1)}


def unlabelled(inputs):
    return {name: value for name, value in inputs.items() if name != "labels"}


def test_partial_attention_is_equation_3():
    allowed = partial_attention_mask(torch.tensor([[IMAGE, OBJECT, RELATION]]))
    assert allowed[0].int().tolist() == [[1, 1, 0], [0, 1, 0], [0, 1, 1]]


def test_text_encoding_ignores_the_image(make_model, processor):
    model, inputs = make_model(), unlabelled(batch(processor, [LONG]))
    with_image = model.encoder(**inputs).last_hidden_state
    without = model.encoder(inputs["input_ids"]).last_hidden_state
    torch.testing.assert_close(with_image[:, 5:], without, atol=1e-5, rtol=0)


def test_the_image_moves_the_caption_branch_alone(make_model, processor):
    model, inputs = make_model(), batch(processor, [LONG])
    first, second = model(**inputs), model(**inputs | {"image_features": torch.randn(1, 5, tiny.FEATURE_SIZE)})
    torch.testing.assert_close(first.logits, second.logits)
    assert (first.caption_logits - second.caption_logits).abs().max() > 0.01


def test_the_relation_moves_the_paraphrase_branch_alone(make_model, processor):
    model, inputs = make_model(), batch(processor, ["A brown dog chases a ball."])
    other = processor("The white dog is running with a long red ball.", return_tensors="pt")
    first, second = model(**inputs), model(**inputs | dict(other))
    torch.testing.assert_close(first.caption_logits, second.caption_logits, atol=1e-4, rtol=0)
    assert (first.logits - second.logits).abs().max() > 0.01


def test_the_objects_move_both_branches(make_model, processor):
    model, inputs = make_model(copy_scope="none"), batch(processor, ["A brown dog chases a ball."])
    other = processor("A brown cat chases a ball.", return_tensors="pt")
    first, second = model(**inputs), model(**inputs | dict(other))
    assert (first.logits - second.logits).abs().max() > 0.01
    assert (first.caption_logits - second.caption_logits).abs().max() > 0.01


def test_the_decoder_cannot_see_ahead(make_model, processor):
    model, inputs = make_model(), batch(processor, [LONG])
    labels = inputs["labels"].clone()
    labels[0, 4] += 1
    first, second = model(**inputs).logits, model(**inputs | {"labels": labels}).logits
    torch.testing.assert_close(first[:, :5], second[:, :5])
    assert not torch.allclose(first[:, 5], second[:, 5])


@pytest.mark.parametrize("copy_scope", ["objects", "sentence", "none"])
@pytest.mark.parametrize("training", [False, True])
def test_probabilities_sum_to_one(make_model, processor, copy_scope, training):
    model = make_model(copy_scope=copy_scope, object_mask_rate=0.5).train(training)
    output = model(**batch(processor, [SHORT, LONG, "it is very", ""]))
    for logits in (output.logits, output.caption_logits):
        torch.testing.assert_close(logits.exp().sum(-1), torch.ones(logits.shape[:2]))


@pytest.mark.parametrize(("scope", "words"), [("objects", "dog ball"), ("sentence", "a brown dog chases a ball .")])
def test_an_open_gate_copies_just_the_words_in_scope(make_model, processor, scope, words):
    model = make_model(copy_scope=scope)
    torch.nn.init.constant_(model.object_copy.gate.bias, 100)
    probabilities = model(**batch(processor, ["A brown dog chases a ball."])).logits.exp()
    possible = (probabilities.amax(dim=(0, 1)) > 1e-9).nonzero().flatten()
    assert set(possible.tolist()) == set(processor.tokenizer(words).input_ids)


def test_masking_takes_whole_object_words_at_its_rate(make_model, processor):
    model = make_model(object_mask_rate=0.2)
    encoded = model.encoder(processor("A quokka is here.", return_tensors="pt").input_ids.repeat(4000, 1))
    masked = mask_object_words(encoded.source_ids, encoded.segments, model.config) != encoded.source_ids
    pieces = len(processor.tokenizer("quokka").input_ids)
    assert pieces > 1
    assert set(masked.sum(dim=1).tolist()) == {0, pieces}
    assert masked.any(dim=0).nonzero().flatten().tolist() == list(range(2, 2 + pieces))
    assert masked.any(dim=1).float().mean().item() == pytest.approx(0.2, abs=0.02)


def test_a_masked_word_is_copied_as_unk_and_only_in_training(make_model, processor):
    model, inputs = make_model(object_mask_rate=1.0), batch(processor, [SHORT])
    torch.nn.init.constant_(model.object_copy.gate.bias, 100)
    assert model.train()(**inputs).logits.exp()[..., model.config.unk_token_id].min() > 0.999
    assert model.eval()(**inputs).logits.exp()[..., model.config.unk_token_id].max() < 1e-6


@pytest.mark.parametrize("shared", [False, True])
def test_the_branches_can_share_one_mask(make_model, processor, shared):
    model = make_model(object_mask_rate=0.5, share_object_mask=shared).train()
    torch.nn.init.constant_(model.object_copy.gate.bias, 100)
    output = model(**batch(processor, [SHORT] * 32))
    masked = [logits[:, 0].argmax(-1) == model.config.unk_token_id for logits in (output.logits, output.caption_logits)]
    assert torch.equal(*masked) == shared


@pytest.mark.parametrize(
    ("kl_terms", "forward", "backward"),
    [("both", 1, 1), ("caption_to_paraphrase", 1, 0), ("paraphrase_to_caption", 0, 1)],
)
def test_the_loss_equals_one_worked_out_a_token_at_a_time(make_model, processor, kl_terms, forward, backward):
    model = make_model(kl_terms=kl_terms, kl_weight=1.7, label_smoothing=0.1)
    terms = []
    for text in (SHORT, LONG):
        inputs = batch(processor, [text])
        words = inputs.pop("labels")[0].tolist()
        for at, word in enumerate(words):
            p, q = (
                model(**inputs, branch=branch, decoder_input_ids=torch.tensor([[start, *words[:at]]]))
                .logits[0, -1]
                .exp()
                .tolist()
                for branch, start in zip(
                    ("caption", "paraphrase"),
                    processor.tokenizer.convert_tokens_to_ids(["<IMG_BOS>", "<TXT_BOS>"]),
                    strict=True,
                )
            )
            entropy = -sum((0.9 * (w == word) + 0.1 / len(p)) * math.log(p[w]) for w in range(len(p)))
            p_to_q = sum(a * math.log(a / b) for a, b in zip(p, q, strict=True))
            q_to_p = sum(b * math.log(b / a) for a, b in zip(p, q, strict=True))
            terms.append(entropy + 1.7 * (forward * p_to_q + backward * q_to_p) / 2)
    assert model(**batch(processor, [SHORT, LONG])).loss.item() == pytest.approx(sum(terms) / len(terms), rel=1e-5)


@pytest.mark.parametrize("ablation", ABLATIONS, ids=str)
def test_each_ablation_is_one_setting_that_changes_the_loss(make_model, processor, ablation):
    full, model = make_model(), make_model(**ablation)
    model.load_state_dict(full.state_dict(), strict=False)
    ablated = ViPGProcessor(processor.tokenizer, processor.tagger, object_scope=model.config.object_scope)
    loss = model(**batch(ablated, [SHORT, LONG])).loss
    loss.backward()
    assert abs(loss.item() - full(**batch(processor, [SHORT, LONG])).loss.item()) > 1e-3
    # A weight with no gradient would stall distributed training.
    assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in model.parameters())


@pytest.mark.parametrize("branch", ["paraphrase", "caption"])
@pytest.mark.parametrize("options", [{"num_beams": 1}, {"num_beams": 3}, {"num_beams": 1, "do_sample": True}], ids=str)
def test_cached_and_uncached_decoding_agree(make_model, processor, branch, options):
    model, inputs, outputs = make_model(), unlabelled(batch(processor, [SHORT, LONG])), []
    for use_cache in (True, False):
        torch.manual_seed(0)
        settings = {"use_cache": use_cache, "output_logits": True, "return_dict_in_generate": True}
        outputs.append(model.generate(**inputs, branch=branch, **options, **settings))
    assert [part.get_seq_length() > 1 for part in outputs[0].values() if hasattr(part, "get_seq_length")] == [True]
    assert torch.equal(outputs[0].sequences, outputs[1].sequences)
    torch.testing.assert_close(outputs[0].logits, outputs[1].logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize("side", ["left", "right"])
def test_padded_and_unpadded_batches_agree(make_model, processor, side):
    model, alone, padded = make_model(), batch(processor, [SHORT]), batch(processor, [SHORT, LONG])
    if side == "left":
        for name in ("input_ids", "attention_mask"):
            padded[name][0] = padded[name][0].roll(-alone["input_ids"].shape[1])
    for name in ("logits", "caption_logits"):
        expected = model(**alone)[name][0]
        torch.testing.assert_close(model(**padded)[name][0, : len(expected)], expected, atol=1e-4, rtol=0)
    expected = model.generate(**unlabelled(alone))[0]
    assert torch.equal(model.generate(**unlabelled(padded))[0, : len(expected)], expected)


def test_each_branch_starts_with_its_own_token(make_model, processor, photos):
    model = make_model()
    inputs = processor(images=photos / "dog.png", objects=["dog", "ball"], return_tensors="pt")
    starts = [model.generate(**inputs, branch=branch)[0, 0].item() for branch in ("paraphrase", "caption")]
    assert processor.tokenizer.convert_ids_to_tokens(starts) == ["<TXT_BOS>", "<IMG_BOS>"]


def test_the_caption_branch_asks_for_an_image(make_model, processor):
    with pytest.raises(ValueError, match="needs image_features"):
        make_model().generate(**processor(SHORT, return_tensors="pt"), branch="caption")


def test_mixed_precision_gives_nearly_the_same_loss(make_model, processor):
    model, inputs = make_model(), batch(processor, [SHORT, LONG])
    with torch.autocast("cpu", dtype=torch.bfloat16):
        loss = model(**inputs).loss
    loss.backward()
    assert loss.item() == pytest.approx(model(**inputs).loss.item(), rel=0.02)


@pytest.mark.parametrize("setting", [{"copy_scope": "nouns"}, {"object_mask_rate": 20}], ids=str)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        ViPGConfig(**setting)
