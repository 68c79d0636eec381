import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

from tests import grounded, tiny


@pytest.fixture
def inputs(processor):
    return processor(tiny.TEXTS[:2], return_tensors="pt")


def test_attentions_and_hidden_states_come_out_and_change_nothing(make_model, inputs):
    model, start = make_model(), torch.ones(2, 3, dtype=torch.long)
    output = model(**inputs, decoder_input_ids=start, output_attentions=True, output_hidden_states=True)
    length = inputs["input_ids"].shape[1]
    shapes = {"encoder": (2, 2, length, length), "decoder": (2, 2, 3, 3), "cross": (2, 2, 3, length)}
    for part, shape in shapes.items():
        assert [layer.shape for layer in output[f"{part}_attentions"]] == [shape] * 2
        torch.testing.assert_close(output[f"{part}_attentions"][0].sum(-1), torch.ones(shape[:3]))
    assert len(output.encoder_hidden_states) == len(output.decoder_hidden_states) == 3
    plain = model(**inputs, decoder_input_ids=start)
    torch.testing.assert_close(output.logits, plain.logits)
    assert plain.cross_attentions is None and model.config._attn_implementation == "sdpa"


@pytest.mark.parametrize("beams", [1, 3])
def test_generate_gives_attentions(make_model, inputs, beams):
    wanted = {"output_attentions": True, "output_hidden_states": True, "return_dict_in_generate": True}
    output = make_model().generate(**inputs, num_beams=beams, **wanted)
    assert output.cross_attentions[-1][0].shape[:3] == (2 * beams, 2, 1) and len(output.encoder_attentions) == 2
    assert torch.equal(output.sequences, make_model().generate(**inputs, num_beams=beams))


def test_resized_embeddings_keep_the_old_words_and_load_again(make_model, inputs, tmp_path):
    model, start = make_model(copy_scope="none"), {"decoder_input_ids": torch.ones(2, 1, dtype=torch.long)}
    size, before = model.config.vocab_size, model(**inputs, **start).logits
    model.resize_token_embeddings(size + 3)
    model.save_pretrained(tmp_path)
    after = AutoModelForSeq2SeqLM.from_pretrained(tmp_path)(**inputs, **start).logits
    assert after.shape[-1] == size + 3
    torch.testing.assert_close(after[..., :size].log_softmax(-1), before)


def test_gradient_checkpointing_gives_the_same_gradients(make_model, processor, photos):
    batch = processor(tiny.TEXTS[:1], photos / "dog.png", return_labels=True, return_tensors="pt")
    plain, saving = make_model().train(), make_model().train()
    saving.gradient_checkpointing_enable()
    for model in (plain, saving):
        model(**batch).loss.backward()
    torch.testing.assert_close(saving.encoder.embed_tokens.weight.grad, plain.encoder.embed_tokens.weight.grad)


def extractor_inputs(processor, photos):
    row = grounded.row("men")
    return processor([*row["captions"], "zzz qqq"], photos / "men.png", phrases=[*row["phrases"], [[0, 3]]])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("scorer", grounded.SCORERS)
def test_every_scorer_runs_in_half_precision(scorer, dtype, backbone, photos):
    model, processor = grounded.extractor(scorer, backbone)
    batch = extractor_inputs(processor, photos)
    full = model(**batch).similarity
    torch.testing.assert_close(model.to(dtype)(**batch).similarity.float(), full, atol=0.03, rtol=0)


def test_the_extractor_gives_its_attention_or_says_why_not(backbone, photos):
    model, processor = grounded.extractor("context", backbone)
    attentions = model(**extractor_inputs(processor, photos), output_attentions=True).attentions
    assert [layer.shape for layer in attentions] == [(1, 4, 6, 6)] * 2
    torch.testing.assert_close(attentions[0].sum(-1), torch.ones(1, 4, 6))
    with pytest.raises(ValueError, match="resize_token_embeddings has no meaning"):
        model.resize_token_embeddings(10)
    model, processor = grounded.extractor("snn", backbone)
    with pytest.raises(ValueError, match="output_attentions"):
        model(**extractor_inputs(processor, photos), output_attentions=True)
