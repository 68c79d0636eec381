"""Runs each how-to page from top to bottom, on small stand-ins for the files that it names."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import ModuleType

import pytest
from datasets import load_from_disk

from tests import tiny
from tests.file_runs import contents, paraphrase, save

ROOT = Path(__file__).parent.parent
PAGES = ROOT / "docs" / "how-to"
FAITHFUL = ["--model", "faithful"]
ROWS = "".join(f"{json.dumps({'id': number, 'caption': text})}\n" for number, text in enumerate(tiny.TEXTS[:6]))


def examples(name):
    blocks = re.findall(r"```(bash|python)\n(.*?)```", (PAGES / name).read_text(encoding="utf-8"), re.DOTALL)
    return [(language, code.replace("\\\n", "")) for language, code in blocks]


def start_shell(command, **variables):
    variables |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
    environment = os.environ | variables | {"OMP_NUM_THREADS": "1"}
    return subprocess.Popen(["bash", "-ec", command], env=environment, stderr=subprocess.PIPE, text=True)


def finish(process):
    messages = process.communicate(timeout=300)[1]
    assert process.returncode == 0, messages
    return messages


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def follow(vipg, tmp_path, monkeypatch):
    """Follows a page. `vipg` runs in this process, to spare its imports, with more flags for some subcommands."""
    monkeypatch.chdir(tmp_path)

    def run(name, **more_flags):
        # A module, as a script is, or else its functions would be pickled along with all that it imports.
        monkeypatch.setitem(sys.modules, "example", module := ModuleType("example"))
        names = vars(module)
        for language, code in examples(name):
            if language == "python":
                exec(code, names)
                continue
            for command in code.splitlines() if "vipg " in code else [code]:
                if command.startswith("vipg "):
                    arguments = shlex.split(command)[1:]
                    status, _, messages = vipg(*arguments, *more_flags.get(arguments[0], []))
                    assert status == 0, messages
                else:
                    finish(start_shell(command))
        return names

    return run


def test_augmenting_a_coco_file(follow, tmp_path):
    texts = ["A dog is running on the beach.", "Two men in red shirts are fixing a bike."]
    annotations = [{"id": number, "image_id": 1, "caption": text} for number, text in enumerate(texts)]
    save(tmp_path / "captions_train2017.json", {"images": [{"id": 1}], "annotations": annotations})
    save(
        tmp_path / "dataset_coco.json", {"images": [{"split": "train", "sentences": [{"raw": texts[1], "sentid": 0}]}]}
    )
    added = follow("coco.md", paraphrase=FAITHFUL)["added"]
    assert {annotation["source_id"] for annotation in added} == {0, 1}
    assert "source_sentid" in (tmp_path / "dataset_coco_augmented.json").read_text()


@pytest.mark.slow
def test_dataset_map(follow):
    names = follow("dataset-map.md", paraphrase=FAITHFUL)
    assert all(names["augmented"]["changed"]) and len(names["captions"]) == 2
    assert [captions[0] for captions in load_from_disk("captions-augmented")["caption"]] == names["dataset"]["caption"]


def test_the_quick_start(follow, tmp_path):
    follow("../quick-start.md", paraphrase=FAITHFUL)
    assert (tmp_path / "augmented.csv").read_text().startswith("id,caption,paraphrase_1,paraphrase_2\n1,")


class ChatServer(BaseHTTPRequestHandler):
    REPLY = "Sure!\n1. Three men in red shirts fix a bike.\n2. Two men wearing red shirts repair a bicycle."

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        said = self.REPLY if asked["messages"][0]["content"].endswith("fixing a bike.") else ""
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"role": "assistant", "content": said}}]}).encode())


def test_a_writer_on_a_server(follow, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    with HTTPServer(("127.0.0.1", 0), ChatServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("CHAT_URL", f"http://127.0.0.1:{server.server_port}/v1")
        try:
            results = follow("other-writers.md")["results"]
        finally:
            server.shutdown()
    assert [result["generated_text"] for result in results] == ["Two men wearing red shirts repair a bicycle."]


def test_fine_tuning_the_default_on_your_own_data(follow, tmp_path):
    follow("own-data.md")
    assert (
        "Fine-tuned from the `default` checkpoint of `modeling_vipg` on 3 pairs"
        in (tmp_path / "my-model/README.md").read_text()
    )
    assert (tmp_path / "reworded.txt").read_text() not in ("", (tmp_path / "held-out.txt").read_text())


@pytest.mark.slow
def test_two_processes_write_what_one_does(vipg, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "captions.jsonl", ROWS)
    command = examples("several-gpus.md")[0][1].strip().replace("launch", f"launch --main_process_port {free_port()}")
    flags = [*FAITHFUL, "--block-size", "2", "--device", "cpu"]
    assert "2 processes shared the work" in finish(start_shell(f"{command} {shlex.join(flags)}"))
    one = vipg("paraphrase", "--input", "captions.jsonl", *flags)[1]
    assert (tmp_path / "augmented.jsonl").read_text() == one


@pytest.mark.slow
def test_a_second_machine_needs_no_files(tmp_path, monkeypatch):
    command = examples("several-gpus.md")[1][1].strip().replace("29500", str(free_port()))
    command = f"{command.replace('run_scripts.vipg_paraphrase', 'tests.file_runs')} --block-size 4"
    machines = []
    for rank, file in enumerate([tmp_path / "first/shards/0.jsonl", tmp_path / "second/empty/file"]):
        monkeypatch.chdir(save(file, ROWS).parents[1])
        machines.append(start_shell(command, MACHINE_RANK=str(rank), MAIN_HOST="127.0.0.1"))
    assert "2 processes shared the work" in "".join(map(finish, machines))
    one = paraphrase("--block-size", 4, stdin=ROWS.encode()).data
    assert contents(tmp_path / "first/augmented") == {"0.jsonl": one}
