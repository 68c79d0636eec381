import pytest
import torch
from datasets import Dataset
from transformers import TrainerCallback, TrainingArguments

from modeling_vgp import VGPConfig, VGPTrainer
from modeling_vgp.training.data import collate_with_labels, encode_table
from modeling_vgp.training.muon import MuonWithAdamW
from tests import grounded


def trainer_for(scorer, backbone, photos, folder, use_muon=False, **settings):
    sizes = {"hidden_size": 32, "fusion_size": 32, "mlp_size": 32}  # Muon leaves narrower matrices to AdamW.
    model, processor = grounded.extractor(scorer, backbone, positive_share=0.4, use_muon=use_muon, **sizes)
    quiet = {"use_cpu": True, "report_to": "none", "disable_tqdm": True, "logging_strategy": "no"}
    args = TrainingArguments(folder, learning_rate=2e-2, **quiet, **settings)
    table = grounded.table(photos)
    return VGPTrainer(model, args, processing_class=processor, train_dataset=table, eval_dataset=table)


@pytest.mark.parametrize("scorer", ["context", "snn", "snn_image"])
def test_a_scorer_learns_its_data_and_is_then_tuned(scorer, backbone, photos, tmp_path):
    trainer = trainer_for(scorer, backbone, photos, tmp_path, max_steps=50, save_strategy="no")
    before = trainer.evaluate()["eval_f1"]
    trainer.train()
    assert before < 80 < 90 < trainer.evaluate()["eval_f1"]
    assert set(trainer.model.config.pair_thresholds) == {"all", "single", "multi"}


@pytest.mark.parametrize(("scorer", "use_muon"), [("context", False), ("context", True), ("snn_image", False)])
def test_a_resumed_run_ends_with_the_same_weights(scorer, use_muon, backbone, photos, tmp_path):
    class Kill(TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            if state.global_step == 5:
                raise KeyboardInterrupt

    settings = {"max_steps": 7, "save_steps": 4, "per_device_train_batch_size": 2, "use_muon": use_muon}
    unbroken = trainer_for(scorer, backbone, photos, tmp_path / "unbroken", **settings)
    unbroken.train()
    killed = trainer_for(scorer, backbone, photos, tmp_path / "killed", **settings)
    killed.add_callback(Kill)
    with pytest.raises(KeyboardInterrupt):
        killed.train()
    resumed = trainer_for(scorer, backbone, photos, tmp_path / "killed", **settings)
    passes = []
    resumed.model.register_forward_hook(lambda model, *_: passes.append(model.training))
    resumed.train(resume_from_checkpoint=True)
    assert sum(passes) == 3
    torch.testing.assert_close(resumed.model.state_dict(), unbroken.model.state_dict(), atol=0, rtol=0)


def test_muon_is_used_when_the_config_asks_and_no_optimizer_is_given(backbone, photos, tmp_path):
    plain, asked, given = (trainer_for("context", backbone, photos, tmp_path, use) for use in (False, True, True))
    given.optimizer_cls_and_kwargs = (torch.optim.SGD, {"lr": 0.1})
    kinds = [type(trainer.create_optimizer()) for trainer in (plain, asked, given)]
    assert kinds == [torch.optim.AdamW, MuonWithAdamW, torch.optim.SGD]


def test_a_step_encodes_each_photo_and_each_phrase_once(backbone, photos, tmp_path):
    trainer = trainer_for("snn_image", backbone, photos, tmp_path, max_steps=1, save_strategy="no")
    shapes = []
    net = trainer.model.members["snn_image"].fusion_net
    for layer in (net.image_projection, net.phrase_projection):
        layer.register_forward_hook(
            lambda layer, given, _: shapes.append(given[0].shape[:2]) if layer.training else None
        )
    trainer.train()
    assert shapes == [(6, 16), (6, 6)]


def test_phrases_with_no_chain_are_not_paraphrases_of_each_other(backbone):
    _, processor = grounded.extractor("context", backbone)
    row = {"captions": ["it us dog", "it pup"], "phrases": [[[0, 2], [3, 5], [6, 9]], [[0, 2], [3, 6]]]}
    table = type(grounded.table()).from_list([row | {"chains": [[None, None, "a"], [None, "a"]]}])
    labels = collate_with_labels(processor, encode_table(table, processor, VGPConfig()).to_list())["labels"][0]
    assert labels[0].tolist() == [-100, 0, 0, -100, 0]
    assert labels[2].tolist() == [0, 0, -100, 0, 1]


@pytest.mark.parametrize(("enough", "news"), [(7, "keeps its thresholds"), (6, "retuned on 6 images")])
def test_a_tuned_model_is_retuned_only_on_enough_images(enough, news, backbone, photos, tmp_path, monkeypatch):
    monkeypatch.setattr("modeling_vgp.trainer_vgp.MIN_RETUNING_IMAGES", enough)
    trainer = trainer_for("snn", backbone, photos, tmp_path, max_steps=1, save_strategy="no")
    tuned = {"linkage_threshold": 0.123, "preference": 12.3, "pair_thresholds": {"all": 0.123}}
    trainer.model.config.update(tuned)
    with pytest.warns(UserWarning, match=news):
        trainer.train()
    assert [getattr(trainer.model.config, name) == value for name, value in tuned.items()] == [enough == 7] * 3


@pytest.mark.parametrize("split", ["train_dataset", "eval_dataset"])
def test_a_caption_too_long_to_learn_from_is_named(split, backbone, tmp_path):
    model, processor = grounded.extractor("context", backbone)
    long = grounded.row("cat")
    long["captions"][1] += " on and on" * 8000
    table = Dataset.from_list([grounded.row("dog"), long])
    with pytest.raises(ValueError, match=r"Row 2.*caption 1: .*80,0\d\d characters"):
        VGPTrainer(model, TrainingArguments(tmp_path, use_cpu=True), processing_class=processor, **{split: table})
