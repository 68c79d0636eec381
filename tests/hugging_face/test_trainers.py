"""What `Trainer` offers works in both of ours, and any shipped checkpoint can be fine-tuned."""

import json
import socket
import subprocess
import sys

import pytest
import torch
from datasets import Dataset
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from transformers import TrainingArguments, pipeline

import modeling_vgp
from modeling_vgp import VGPTrainer
from modeling_vipg import FAITHFUL_CHECKPOINT, ViPGForParaphrase, ViPGProcessor, ViPGTrainer
from run_scripts import vgp
from tests import grounded, tiny


@pytest.fixture(params=["paper", "faithful", "extractor"])
def make(request, make_model, processor, scorer, backbone, photos, tmp_path):
    """Makes a trainer, whose `rows` suit both training and evaluation."""
    kind, parts = ViPGTrainer, {"processing_class": processor, "bertscore_model": scorer, "bertscore_layer": 1}
    rows, model = Dataset.from_dict({"image": [str(photos / "dog.png")] * 4, "caption": tiny.TEXTS[:4]}), make_model
    if request.param == "faithful":
        parts, rows = (
            {"processing_class": ViPGProcessor.from_pretrained(FAITHFUL_CHECKPOINT)},
            rows.remove_columns("image"),
        )
        model = lambda: ViPGForParaphrase.from_pretrained(FAITHFUL_CHECKPOINT)  # noqa: E731
    elif request.param == "extractor":
        kind, parts = VGPTrainer, {"processing_class": grounded.extractor("context", backbone)[1]}
        rows, model = grounded.table().select(range(4)), lambda: grounded.extractor("context", backbone)[0]

    def make(folder="run", options=(), **settings):
        usual = {"max_steps": 2, "use_cpu": True, "disable_tqdm": True, "report_to": "none", "save_strategy": "no"}
        args = TrainingArguments(str(tmp_path / folder), **usual | settings)
        return kind(args=args, train_dataset=rows, **parts, **{"model": model(), **dict(options)})

    make.rows, make.model = rows, lambda: model()
    return make


def test_model_init_trains_as_the_model_itself_does(make):
    given, made = make(), make("other", {"model": None, "model_init": make.model})
    assert given.train().training_loss == pytest.approx(made.train().training_loss, rel=0.2)
    assert not all(map(torch.equal, made.model.parameters(), make.model().parameters()))


def test_several_evaluation_sets_are_each_scored_and_the_first_picks_the_best(make):
    sets = {"big": make.rows, "small": make.rows.select([0, 1])}
    steps = {"eval_strategy": "steps", "save_strategy": "steps", "eval_steps": 2, "save_steps": 2}
    trainer = make(options={"eval_dataset": sets}, load_best_model_at_end=True, **steps)
    trainer.train()
    best, scores = trainer.args.metric_for_best_model, trainer.evaluate()
    assert best.startswith("big_") and trainer.state.best_metric == pytest.approx(scores[f"eval_{best}"])
    assert scores[f"eval_{best.replace('big', 'small')}"] == trainer.evaluate(sets["small"])[f"eval_{best[4:]}"]


def test_label_smoothing_changes_the_loss(make):
    losses = [make(str(share), label_smoothing_factor=share).train().training_loss for share in (0.2, 0.6)]
    assert losses[0] != losses[1] and all(0 < loss < 100 for loss in losses)


def test_predict_and_compute_metrics_get_a_row_for_each_input(make):
    def counted(evaluated):
        return {"rows": len(evaluated.predictions), "labels": len(evaluated.label_ids)}

    trainer = make(options={"compute_metrics": counted}, per_device_eval_batch_size=3)
    predicted = trainer.predict(make.rows)
    assert (
        len(predicted.predictions) == predicted.metrics["test_rows"] == trainer.evaluate(make.rows)["eval_labels"] == 4
    )
    if isinstance(trainer, ViPGTrainer):
        assert all(trainer.processing_class.batch_decode(predicted.predictions, skip_special_tokens=True))
    else:
        assert predicted.predictions[0, 0, 0] == predicted.label_ids[0, 0, 2] == 1


def test_the_card_names_the_base_and_its_terms(make, tmp_path):
    trainer = make()
    trainer.create_model_card()
    card, is_tuned = ModelCard.load(tmp_path / "run/README.md"), bool(trainer.model.name_or_path)
    said = ["from scratch" not in card.text, "`faithful`" in card.text, "non-commercial" in card.text]
    assert said == [is_tuned] * 3 and FAITHFUL_CHECKPOINT not in str(card), card.text


def assert_is_tuned(folder, base):
    before, after = (load_file(f"{place}/model.safetensors") for place in (base, folder))
    assert 0 < max((after[name].float() - before[name].float()).abs().max() for name in before) < 0.01
    card = ModelCard.load(folder / "README.md")
    assert card.data.license_name == "non-commercial-research" and "non-commercial" in card.text
    assert "ine-tuned from the `" in card.text and "from nothing" not in card.text


def test_the_command_fine_tunes_faithful_on_captions(vipg, tmp_path):
    (tmp_path / "captions.txt").write_text("\n".join(tiny.TEXTS))
    flags = ["--data", tmp_path / "captions.txt", "--output", tmp_path / "tuned", "--max-steps", 3]
    status, _, messages = vipg("train", "--model", "faithful", *flags, "--set", "training.learning_rate=1e-3")
    assert status == 0, messages
    assert_is_tuned(tmp_path / "tuned", FAITHFUL_CHECKPOINT)
    assert pipeline("paraphrase", model=tmp_path / "tuned")(tiny.TEXTS[4])[0]["changed"]


@pytest.mark.filterwarnings("ignore:The model keeps")
def test_the_command_fine_tunes_the_extractor(tmp_path, capsys):
    data = grounded.write_entities(tmp_path / "data")
    flags = [
        "train",
        "--model",
        "default",
        "--data",
        str(data),
        "--output",
        str(tmp_path / "tuned"),
        "--max-steps",
        "3",
    ]
    assert vgp.main([*flags, "--set", "model.hidden_size=32"]) == 1 and "fixed by the" in capsys.readouterr().err
    assert vgp.main(flags) == 0
    assert_is_tuned(tmp_path / "tuned", modeling_vgp.DEFAULT_CHECKPOINT)
    assert json.loads((tmp_path / "tuned/config.json").read_text())["use_image"]


@pytest.mark.slow
def test_resuming_on_machines_with_no_shared_disk_stops_with_the_cause(vipg, tmp_path, monkeypatch):
    (tmp_path / "captions.txt").write_text("\n".join(tiny.TEXTS))
    for rank in "01":
        (tmp_path / rank).mkdir()
    monkeypatch.chdir(tmp_path / "0")
    flags = ["train", "--model", "faithful", "--data", "../captions.txt", "--output", "tuned", "--max-steps", "2"]
    assert vipg(*flags, "--set=training.per_device_train_batch_size=4")[0] == 0
    (tmp_path / "0/tuned/config.json").unlink()  # As if it was killed before it saved the model.
    record = tmp_path / "0/tuned/checkpoints/run.json"
    record.write_text(record.read_text().replace('batch_size": 4', 'batch_size": 2', 1))
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    machines = []
    for rank in "01":
        place = {"RANK": rank, "LOCAL_RANK": "0", "WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
        for name, value in place.items():
            monkeypatch.setenv(name, str(value))
        command = [sys.executable, "-m", "run_scripts.vipg", *flags, "--set=training.per_device_train_batch_size=2"]
        machines.append(subprocess.Popen(command, cwd=tmp_path / rank, stderr=subprocess.PIPE, text=True))
    try:
        said = [machine.communicate(timeout=120)[1] for machine in machines]
    finally:
        for machine in machines:
            machine.kill()
    assert all("process 1 has no whole" in messages and "Traceback" not in messages for messages in said), said
