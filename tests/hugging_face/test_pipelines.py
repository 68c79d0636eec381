"""What holds for a transformers pipeline holds for all three of ours."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import numpy as np
import pytest
import torch
from datasets import Dataset
from datasets.fingerprint import Hasher
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

import modeling_vgp
import modeling_vipg
from modeling_vipg import FAITHFUL_CHECKPOINT, PAPER_CHECKPOINT, ViPGForParaphrase, ViPGProcessor
from run_scripts import vgp, vipg
from run_scripts.options.extraction import load_extractor
from run_scripts.options.loading import load_checker, load_pipeline
from tests import grounded, tiny

TEXTS = [f"{text[:-1]} near Zorb{letter}." for text, letter in zip(tiny.TEXTS, "abcdefgh", strict=False)]
INPUTS = {
    "paraphrase": TEXTS,
    "paraphrase-check": [{"text": text, "text_pair": other} for text, other in zip(TEXTS, tiny.TEXTS, strict=False)],
    modeling_vgp.TASK: [{"captions": [text, other]} for text, other in zip(TEXTS, tiny.TEXTS, strict=False)],
}


def made(task):
    return pipeline(task, model=FAITHFUL_CHECKPOINT if task == "paraphrase" else None, device="cpu")


@pytest.fixture(scope="module", params=INPUTS)
def used(request):
    """A pipeline, its inputs, and what it gives for each of them alone."""
    pipe, inputs = made(request.param), INPUTS[request.param]
    return pipe, inputs, [pipe(item) for item in inputs]


@pytest.mark.parametrize("workers", [0, np.int64(2)])
def test_a_key_dataset_streams_in_order(used, workers):
    pipe, inputs, expected = used
    rows = KeyDataset(Dataset.from_dict({"input": inputs}), "input")
    assert list(pipe(rows, num_workers=workers, batch_size=np.int32(1))) == expected


def test_eight_threads_get_what_they_would_alone(used):
    pipe, inputs, expected = used
    threads = torch.get_num_threads()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(pipe, inputs * 3)) == expected * 3
    assert torch.get_num_threads() == threads


def test_two_pipelines_can_share_a_tagger_between_threads():
    processor = ViPGProcessor.from_pretrained(FAITHFUL_CHECKPOINT)
    pipes = [pipeline("paraphrase", model=FAITHFUL_CHECKPOINT, processor=processor, device="cpu") for _ in range(2)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda at: pipes[at % 2](TEXTS[at]), range(8)))
    assert together == [pipes[0](text) for text in TEXTS]


def test_dropout_is_off_though_the_model_is_being_trained(used):
    pipe, inputs, expected = used
    pipe.model.train()
    assert [pipe(item) for item in inputs] == expected and pipe.model.training
    pipe.model.eval()


def test_use_leaves_the_fingerprint_as_it_was(used):
    fresh = made(used[0].task)
    assert Hasher.hash(fresh) == (known := Hasher.hash(used[0]))
    next(fresh.model.parameters()).data.add_(1)
    assert Hasher.hash(fresh) != known


@pytest.mark.slow
def test_another_run_gets_the_same_fingerprint():
    script = "from tests.hugging_face.test_pipelines import *; print(*(Hasher.hash(made(task)) for task in INPUTS))"
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed.decode().split() == [Hasher.hash(made(task)) for task in INPUTS]


def test_numpy_numbers_are_as_good_as_pythons():
    reword, extract, whole = made("paraphrase"), made(modeling_vgp.TASK), np.int64

    def results(whole, real):
        item = {"text": TEXTS[0], "spans": [{"start": whole(2), "end": whole(11)}]}
        marked = {"captions": TEXTS[:2], "phrases": [[[whole(0), whole(11)]], [[whole(0), whole(7)]]]}
        options = {"num_return_sequences": whole(2), "seed": whole(3), "diversity": real(0.75), "max_tokens": whole(50)}
        return repr((reword(item, **options), extract(marked, threshold=real(0.5), batch_size=whole(2))))

    assert results(whole, np.float32) == results(int, float)


@pytest.mark.parametrize(
    "load",
    [lambda d: load_pipeline("paper", d), lambda d: load_checker(None, d), lambda d: load_extractor("default", d)],
)
def test_a_launched_process_puts_its_model_on_its_device(load, tmp_path):
    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/group", world_size=1, rank=0)
    try:
        pipe = load("meta")
    finally:
        torch.distributed.destroy_process_group()
    assert pipe.device.type == pipe.model.device.type == "meta"


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_pipelines_run_in_half_precision(used, dtype):
    pipe, inputs, expected = used
    half = pipeline(pipe.task, model=pipe.model.name_or_path, dtype=dtype, device="cpu")
    found, wanted = (one if isinstance(one, dict) else one[0] for one in (half(inputs[0]), expected[0]))
    assert half.model.dtype == dtype and found["score"] == pytest.approx(wanted["score"], abs=0.05)


def test_a_model_given_in_training_mode_is_put_in_evaluation_mode():
    model = ViPGForParaphrase.from_pretrained(PAPER_CHECKPOINT).train()
    pipeline("paraphrase", model=model, processor=ViPGProcessor.from_pretrained(PAPER_CHECKPOINT), device="cpu")
    assert not model.training


@pytest.mark.parametrize(("package", "script"), [(modeling_vipg, vipg), (modeling_vgp, vgp)])
def test_packages_and_commands_give_their_version(package, script, capsys):
    with pytest.raises(SystemExit):
        script.main(["--version"])
    assert package.__version__ == capsys.readouterr().out.split()[1] == version("vipg")


@pytest.mark.parametrize("module", ["modeling_vipg", "modeling_vgp", "run_scripts.vipg"])
def test_a_users_own_processors_file_is_named(module, tmp_path):
    (tmp_path / "processors.py").write_text("raise RuntimeError('It must not be run.')")
    finished = subprocess.run([sys.executable, "-c", f"import {module}"], cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode and f"{tmp_path / 'processors.py'} hides" in finished.stderr.splitlines()[-1]


def test_a_pipeline_passes_the_librarys_saving_options_to_its_model(backbone, tmp_path):
    model, processor = grounded.extractor("snn", backbone)
    extract = pipeline("grounded-paraphrase-extraction", model=model, processor=processor, device="cpu")
    extract.save_pretrained(tmp_path, variant="small", commit_message="unused")
    assert (tmp_path / "model.small.safetensors").is_file()
