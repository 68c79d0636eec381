import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

pytestmark = pytest.mark.slow

SCRIPT = str(Path(__file__).with_name("observed_vipg.py"))


def start(launcher, arguments, folder, **environment):
    folder.mkdir(exist_ok=True)
    command = [sys.executable, *launcher, SCRIPT, *arguments, "--output", str(folder), "--set", "training.use_cpu=true"]
    environment |= {"RECORD": str(folder), "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)


def two_processes():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    return f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port}".split()


def steps(folder, rank=0):
    return [json.loads(line) for line in (folder / f"rank-{rank}.jsonl").read_text().splitlines()]


def weights(folder, step):
    return load_file(folder / f"checkpoints/checkpoint-{step}/model.safetensors")


def test_two_processes_get_the_weights_of_one(train_arguments, tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    # Plain SGD with no clipping, since Adam or a clip would hide a wrongly scaled gradient.
    settings = ["optim=sgd", "learning_rate=0.1", "max_grad_norm=0", "save_total_limit=5"]
    arguments = [*train_arguments, *(f"--set=training.{setting}" for setting in settings)]
    for finished in (
        start([], arguments, one),
        start(two_processes(), [*arguments, "--set=training.per_device_train_batch_size=2"], two),
    ):
        assert finished.returncode == 0, finished.stderr

    assert len(steps(one)) == 4
    for whole, first, second in zip(steps(one), steps(two, 0), steps(two, 1), strict=True):
        assert (whole["world_size"], first["world_size"], second["world_size"]) == (1, 2, 2)
        assert not set(first["rows"]) & set(second["rows"])
        assert sorted(first["rows"] + second["rows"]) == sorted(whole["rows"])
    torch.testing.assert_close(weights(two, 4), weights(one, 4), atol=1e-5, rtol=0)
    assert (weights(one, 4)["output_bias"] - weights(one, 2)["output_bias"]).abs().max() > 1e-3


def test_the_same_command_resumes_a_killed_run(train_arguments, tmp_path):
    unbroken, killed = tmp_path / "unbroken", tmp_path / "killed"
    settings = ["model.dropout=0.1", "model.object_mask_rate=0.2", "training.eval_steps=3", "training.max_steps=7"]
    arguments = [*train_arguments, *(f"--set={setting}" for setting in settings)]
    assert start([], arguments, unbroken).returncode == 0
    assert start([], arguments, killed, KILL_AT="4").returncode == -signal.SIGKILL
    assert start([], arguments, killed).returncode == 0
    assert [step["step"] for step in steps(killed)] == [0, 1, 2, 3, 3, 4, 5, 6]
    torch.testing.assert_close(weights(killed, 7), weights(unbroken, 7), atol=0, rtol=0)
    assert (killed / "model.safetensors").read_bytes() == (unbroken / "model.safetensors").read_bytes()


LAUNCHED_SCRIPT = """
import sys
from datasets import Dataset
from transformers import TrainingArguments
from modeling_vipg import ViPGForParaphrase, ViPGProcessor, ViPGTrainer
from modeling_vipg.checkpoint_format import SHIPPED_CHECKPOINTS

trainer = ViPGTrainer(
    ViPGForParaphrase.from_pretrained(SHIPPED_CHECKPOINTS["faithful"]),
    TrainingArguments(sys.argv[1], max_steps=1, per_device_train_batch_size=2),
    processing_class=ViPGProcessor.from_pretrained(SHIPPED_CHECKPOINTS["faithful"]),
    train_dataset=Dataset.from_dict({"caption": ["A dog runs.", "A cat sleeps.", "A man sits.", "A dog naps. " * 150]}),
)
trainer.train(resume_from_checkpoint=True)
print(f"Processes: {trainer.args.world_size}, sum: {trainer.model.output_bias.sum()}")
"""


def test_a_launched_script_trains_as_one_without_being_told_of_the_cpus(tmp_path):
    (tmp_path / "script.py").write_text(LAUNCHED_SCRIPT)
    command = [sys.executable, *two_processes(), tmp_path / "script.py", tmp_path / "tuned"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": os.getcwd()}
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0, finished.stderr
    first, second = re.findall(r"Processes: 2, sum: [-.\d]+", finished.stdout)
    assert first == second
