import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests import tiny_scorers
from tests.hugging_face.hub_mock import TOKEN, Hub


@pytest.mark.slow
def test_what_is_pushed_loads_again_and_the_options_reach_every_model(backbone, tokenizer, photos, tmp_path):
    hub = Hub()
    threading.Thread(target=hub.serve_forever, daemon=True).start()
    arguments = [TOKEN, backbone, tiny_scorers.save_judge(tmp_path / "nli", tokenizer), photos / "dog.png"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "home"), "HF_HUB_DISABLE_XET": "1"}
    environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", "NO_PROXY": "127.0.0.1"}
    command, pipe = [sys.executable, Path(__file__).with_name("hub_user.py"), *arguments], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdin=pipe, stdout=pipe, text=True) as user:
        said = user.stdout.readline()
        hub.shutdown()
        hub.server_close()
        assert "OFFLINE" in said
        found = json.loads(user.communicate("\n", timeout=200)[0])

    assert len(found) == 9 and all(found.values()), found
    saved = hub.files["me/saved", "main"].keys()
    assert {"model.safetensors", "processor_config.json", "tagger/parser/model"} <= saved and "notes.txt" not in saved
    fetched = {folder.name.rpartition("--")[2] for folder in (tmp_path / "cache").glob("models--*")}
    assert fetched == {"reword", "processor", "extract", "backbone", "verifier"}
    assert not list((tmp_path / "home").glob("hub/models--me--[bv]*"))
    assert not [file for file in (tmp_path / "with-token").glob("*.json") if TOKEN in file.read_text()]
