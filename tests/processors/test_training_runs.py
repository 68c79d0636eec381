import errno
import json
import os
import shutil
from functools import partial

import pytest
import torch
from datasets import Dataset
from PIL import Image
from safetensors.torch import load_file, save_file
from transformers import BertConfig, BertForSequenceClassification, TrainerCallback, TrainingArguments

from processors.full_disk import naming_a_full_disk
from processors.images.features import open_image
from processors.training.resuming_trainer import ResumingTrainer, table_digest
from processors.training.runs import training_run
from tests.small_disk import files_limited_to

ROWS = Dataset.from_dict({"input_ids": [[n, n + 1] for n in range(8)], "labels": [0, 1] * 4})
# Five steps end in the middle of an epoch, from where the library would take one more.
SETTINGS = {"max_steps": 5, "per_device_train_batch_size": 2, "learning_rate": 0.05, "disable_tqdm": True}


def new_model():
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}
    return BertForSequenceClassification(BertConfig(vocab_size=9, max_position_embeddings=2, **sizes))


class Kill(TrainerCallback):
    def on_step_end(self, args, state, control, **_):
        if state.global_step == 5:
            raise KeyboardInterrupt


def train(output, callbacks=(), export=None, **changes):
    recipe = {"training": SETTINGS | {"eval_steps": 2, "report_to": "none", "save_total_limit": 3} | changes}
    with training_run(recipe, output) as run:
        model = new_model()
        trainer = ResumingTrainer(model, run.args, train_dataset=ROWS, eval_dataset=ROWS, callbacks=list(callbacks))
        run.complete(trainer, table_digest(ROWS), export or model.save_pretrained)
    return trainer


def killed(output, **changes):
    with pytest.raises(KeyboardInterrupt):
        train(output, [Kill], **changes)
    return output


def contents(folder):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    train(folder := tmp_path_factory.mktemp("unbroken"), load_best_model_at_end=False)
    return (folder / "model.safetensors").read_bytes()


@pytest.mark.parametrize("name", ["README.md", "lexicon.tsv", "checkpoints/run.json", "checkpoints/checkpoint-9/notes"])
def test_a_users_own_file_is_refused_by_name_before_any_work(name, tmp_path):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("Mine.")
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match=name.removesuffix("/notes").split("/")[-1]):
        train(tmp_path, [Kill])
    assert contents(tmp_path) == before


def test_a_file_that_appears_during_training_is_kept_and_the_run_can_go_on(tmp_path):
    def export(folder):
        (folder / "labels.txt").write_text("The model's.")

    (tmp_path / "labels.txt").write_text("Mine.")
    with pytest.raises(FileExistsError, match=r"labels\.txt"):
        train(tmp_path, export=export)
    assert (tmp_path / "labels.txt").rename(tmp_path / "mine.txt").read_text() == "Mine."
    with pytest.warns(UserWarning, match="nothing is trained"):
        assert train(tmp_path, export=export).state.global_step == 5
    assert sorted(file.name for file in tmp_path.iterdir()) == ["checkpoints", "labels.txt", "mine.txt"]


@pytest.mark.parametrize("changes", [{}, {"save_strategy": "no", "load_best_model_at_end": False}])
def test_a_finished_run_is_changed_neither_by_itself_nor_by_another(changes, tmp_path):
    train(tmp_path, **changes)
    before = contents(tmp_path)
    with pytest.warns(UserWarning, match="already finished"):
        train(tmp_path, **changes)
    with pytest.raises(ValueError, match=r"differs in training\.learning_rate"):
        train(tmp_path, **changes, learning_rate=1.0)
    assert contents(tmp_path) == before


def test_a_second_run_cannot_share_the_folder(tmp_path):
    refusal = pytest.raises(OSError, match=f"Another run is training into {tmp_path}")
    with training_run({"training": {}}, tmp_path), refusal:
        train(tmp_path)


@pytest.mark.parametrize("name", ["model.safetensors", "optimizer.pt", "rng_state.pth", "trainer_state.json"])
def test_a_truncated_checkpoint_is_passed_over(name, unbroken, tmp_path):
    file = killed(tmp_path, load_best_model_at_end=False) / "checkpoints/checkpoint-4" / name
    os.truncate(file, file.stat().st_size // 2)
    with pytest.warns(UserWarning, match="checkpoint-4, which is not whole"):
        train(tmp_path, load_best_model_at_end=False)
    assert (tmp_path / "model.safetensors").read_bytes() == unbroken


def test_a_lost_best_checkpoint_gives_way_to_the_next(tmp_path):
    class Worsening(TrainerCallback):
        def on_evaluate(self, args, state, control, metrics, **_):
            metrics["eval_loss"] = state.global_step

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, [Worsening, Kill], max_steps=6)
    os.truncate(tmp_path / "checkpoints/checkpoint-2/model.safetensors", 10)
    with pytest.warns(UserWarning, match="checkpoint-2"):
        state = train(tmp_path, [Worsening], max_steps=6).state
    assert state.best_global_step == 6


def test_a_run_of_the_first_release_resumes_and_then_stays_finished(unbroken, tmp_path):
    file = killed(tmp_path, load_best_model_at_end=False) / "checkpoints/run.json"
    first = {
        key: value for key, value in json.loads(file.read_text()).items() if key not in ("saved", "the image backbone")
    }
    file.write_text(json.dumps(first))
    with training_run({"training": {}}, tmp_path):  # Its record knows a large photo by all its pixels.
        assert open_image(Image.new("L", (2000, 2000))).size == (2000, 2000)
    train(tmp_path, load_best_model_at_end=False)
    file.write_text(json.dumps(first))
    with pytest.warns(UserWarning, match="already finished"):
        train(tmp_path, load_best_model_at_end=False)
    assert (tmp_path / "model.safetensors").read_bytes() == unbroken


def test_a_full_disk_is_named_leaves_no_half_model_and_loses_nothing(unbroken, tmp_path):
    def export(folder):
        (folder / "config.json").write_text("{}")
        with files_limited_to(100):
            new_model().save_pretrained(folder)

    with pytest.raises(OSError, match=str(tmp_path)) as failure:
        train(tmp_path, export=export, load_best_model_at_end=False)
    assert failure.value.errno == errno.EFBIG
    assert [file.name for file in tmp_path.iterdir()] == ["checkpoints"]
    with pytest.warns(UserWarning, match="nothing is trained"):
        train(tmp_path, load_best_model_at_end=False)
    assert (tmp_path / "model.safetensors").read_bytes() == unbroken


@pytest.mark.parametrize("writer", ["torch", "safetensors", "tokenizers"])
def test_each_librarys_failed_write_names_the_folder(writer, tokenizer, tmp_path):
    tensors = {"weights": torch.zeros(10_000)}
    writers = {"torch": partial(torch.save, tensors), "safetensors": partial(save_file, tensors)}
    write = writers.get(writer, tokenizer.backend_tokenizer.save)
    with pytest.raises(OSError, match=str(tmp_path)), naming_a_full_disk(tmp_path), files_limited_to(1000):
        write(str(tmp_path / "file"))


def from_python(folder, rows=ROWS, resume=True, **changes):
    args = TrainingArguments(folder, use_cpu=True, report_to="none", logging_steps=1, **SETTINGS | changes)
    trainer = ResumingTrainer(new_model(), args, train_dataset=rows)
    return trainer, trainer.train(resume_from_checkpoint=resume)


@pytest.mark.parametrize("resume", [True, None])
def test_a_script_cannot_train_other_data_into_the_same_folder(resume, tmp_path):
    from_python(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="differs in the data"):
        from_python(tmp_path, ROWS.select(range(6)), resume)
    assert contents(tmp_path) == before


def test_a_finished_script_gets_its_weights_and_loss_back_and_may_train_for_longer(tmp_path):
    _, first = from_python(tmp_path / "run")
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    with pytest.warns(UserWarning, match="nothing is trained"):
        trainer, again = from_python(moved)
    assert (again.global_step, again.training_loss) == (5, pytest.approx(first.training_loss, abs=1e-3))
    torch.testing.assert_close(trainer.model.state_dict(), load_file(moved / "checkpoint-5/model.safetensors"))
    assert from_python(moved, max_steps=6)[1].global_step == 6
