import pytest
import torch
from datasets import Dataset, Image
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from transformers import TrainerCallback, TrainingArguments

from modeling_vipg import ViPGTrainer
from modeling_vipg.training.data import LengthSampler
from tests import tiny


@pytest.fixture(scope="module")
def table(photos):
    images = [str(photos / f"{name}.png") for name in tiny.CAPTIONS]
    return Dataset.from_dict({"image": images, "caption": list(tiny.CAPTIONS.values())})


@pytest.fixture
def make_trainer(processor, table, scorer, tmp_path):
    def make(model, folder="run", data=table, **settings):
        options = {
            name: settings.pop(name) for name in ("eval_dataset", "compute_metrics", "callbacks") if name in settings
        }
        defaults = {"per_device_train_batch_size": 4, "learning_rate": 5e-3, "use_cpu": True, "disable_tqdm": True}
        args = TrainingArguments(str(tmp_path / folder), **defaults | settings)
        scoring = {"bertscore_model": scorer, "bertscore_layer": 1}
        return ViPGTrainer(model, args, processing_class=processor, train_dataset=data, **scoring, **options)

    return make


def test_a_tiny_model_learns_a_tiny_data_set(make_model, make_trainer, processor, table):
    model = make_model(init_std=0.02, label_smoothing=0.0)
    model.generation_config.max_length = 40
    trainer = make_trainer(model, max_steps=250, per_device_train_batch_size=12, warmup_steps=20, save_strategy="no")
    trainer.train()
    inputs = processor(tiny.TEXTS, [image for image in table["image"] for _ in range(2)], return_tensors="pt")
    captions = model.eval().generate(**inputs, branch="caption")
    assert processor.batch_decode(captions, skip_special_tokens=True) == tiny.TEXTS
    # The paraphrase branch has no cross-entropy, so all that it knows came through the KL term.
    scores = trainer.evaluate(Dataset.from_dict({"text": tiny.TEXTS}))
    assert (scores["eval_self_bleu"], scores["eval_bertscore"]) == pytest.approx((100, 100))


def test_gradient_accumulation_gives_the_weights_of_one_large_batch(make_model, make_trainer):
    whole, parts = make_model(), make_model()
    settings = {"max_steps": 3, "optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0, "save_strategy": "no"}
    make_trainer(whole, **settings).train()
    make_trainer(parts, **settings, per_device_train_batch_size=2, gradient_accumulation_steps=2).train()
    torch.testing.assert_close(whole.state_dict(), parts.state_dict())


def test_the_checkpoint_with_the_best_bertscore_is_kept(make_model, make_trainer, table, tmp_path):
    scores, model = iter([10.0, 30.0, 20.0, 5.0]), make_model()
    every_step = {"eval_strategy": "steps", "eval_steps": 1, "save_steps": 1, "save_total_limit": 2}
    scored = {"eval_dataset": table, "compute_metrics": lambda _: {"bertscore": next(scores)}}
    make_trainer(model, max_steps=4, load_best_model_at_end=True, **every_step, **scored).train()
    torch.testing.assert_close(model.state_dict(), load_file(tmp_path / "run/checkpoint-2/model.safetensors"))


class Interrupt(TrainerCallback):
    def on_step_end(self, args, state, control, **kwargs):
        if state.global_step == 5:
            raise KeyboardInterrupt


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(make_model, make_trainer, tmp_path):
    unbroken, broken, resumed = (make_model(dropout=0.1, object_mask_rate=0.2) for _ in range(3))
    settings = {"max_steps": 8, "save_steps": 4}
    make_trainer(unbroken, "unbroken", **settings).train()
    with pytest.raises(KeyboardInterrupt):
        make_trainer(broken, **settings, callbacks=[Interrupt()]).train()
    half_written = tmp_path / "run/checkpoint-6"
    half_written.mkdir()
    (half_written / "trainer_state.json").write_text('{"global_st')
    torch.nn.init.zeros_(resumed.encoder.embed_tokens.weight)  # Starting over would show.
    make_trainer(resumed, **settings).train(resume_from_checkpoint=True)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)


def test_embedded_images_a_caption_a_row_give_the_same_rows(make_model, make_trainer, photos):
    images = [
        {"bytes": (photos / f"{name}.png").read_bytes(), "path": None} for name in tiny.CAPTIONS for _ in range(2)
    ]
    flat = Dataset.from_dict({"photo": images, "Text": tiny.TEXTS}).cast_column("photo", Image())
    assert make_trainer(make_model(), data=flat).train_dataset[:] == make_trainer(make_model()).train_dataset[:]


def test_an_unreadable_image_is_named(make_model, make_trainer, tmp_path):
    with pytest.raises(OSError, match=r"Cannot read the image .*gone\.png"):
        make_trainer(
            make_model(), data=Dataset.from_dict({"image": [str(tmp_path / "gone.png")], "caption": ["A dog."]})
        )


@given(st.lists(st.integers(1, 30), min_size=1, max_size=200), st.integers(1, 9), st.integers(0, 3))
def test_an_epoch_has_whole_batches_and_no_row_twice(lengths, batch_size, epoch):
    sampler = LengthSampler(lengths, batch_size, seed=0)
    sampler.set_epoch(epoch)
    rows = list(sampler)
    assert len(set(rows)) == len(rows) == len(sampler) > len(lengths) - batch_size
    assert rows == list(sampler)


def test_batches_hold_like_lengths_and_change_with_the_epoch():
    lengths = [index % 10 for index in range(200)]
    sampler = LengthSampler(lengths, 4, seed=0)
    first = list(sampler)
    assert all(len({lengths[row] for row in first[start : start + 4]}) == 1 for start in range(0, 200, 4))
    sampler.set_epoch(1)
    assert list(sampler) != first


def test_a_batch_of_long_rows_goes_in_parts_to_the_same_weights_and_scores(
    make_model, make_trainer, table, monkeypatch
):
    settings = {"max_steps": 2, "optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0, "save_strategy": "no"}
    whole, parts, sizes = make_trainer(make_model(), **settings), make_trainer(make_model(), **settings), set()
    whole.train()
    expected = whole.predict(table).predictions
    monkeypatch.setattr("modeling_vipg.training.data._LONG_ROW", 1)
    monkeypatch.setattr("modeling_vipg.training.data._ATTENTION_PER_PART", 1)
    parts.model.encoder.embed_tokens.register_forward_hook(lambda _, given, __: sizes.add(len(given[0])))
    parts.train()
    assert sizes == {1}
    torch.testing.assert_close(parts.model.state_dict(), whole.model.state_dict())
    found = parts.predict(table).predictions
    assert [row[row > 0].tolist() for row in found] == [row[row > 0].tolist() for row in expected]


@pytest.mark.parametrize(
    ("caption", "cause"), [("A dog. " * 12_000, "row 2: .*83,999 characters"), ("Dogs " + "犬" * 900, "Dogs.*tokens")]
)
def test_a_caption_too_long_to_learn_from_is_named(caption, cause, make_model, make_trainer, photos):
    with pytest.raises(ValueError, match=f"(?i){cause}"):
        data = Dataset.from_dict({"image": [str(photos / "dog.png")] * 2, "caption": ["A dog.", caption]})
        make_trainer(make_model(), data=data)
