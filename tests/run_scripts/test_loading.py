from unittest.mock import Mock

import pytest
import torch
from huggingface_hub import errors

from run_scripts.options.devices import process_device
from run_scripts.options.loading import hub_failure


@pytest.mark.parametrize(
    ("cause", "words"),
    [
        (errors.RepositoryNotFoundError("404", response=Mock(headers={})), "no model of that name"),
        (errors.GatedRepoError("403", response=Mock(headers={})), "gated"),
        (ConnectionError("The line\nis down"), "fetching it from the Hub failed: The line is down"),
    ],
)
def test_a_hub_failure_is_called_by_its_cause(cause, words, monkeypatch):
    monkeypatch.setattr("huggingface_hub.is_offline_mode", lambda: False)
    error = OSError("The library's own advice.")
    error.__cause__ = cause
    assert words in hub_failure(error)


def test_offline_mode_is_named():
    assert "HF_HUB_OFFLINE" in hub_failure(OSError())


def test_each_process_takes_its_own_accelerator_unless_one_is_named(monkeypatch):
    monkeypatch.setattr("run_scripts.options.devices.choose_device", lambda name: torch.device(name or "cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)
    assert [str(process_device(None, index)) for index in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert [str(process_device(name, 1)) for name in ("cuda", "cuda:0", "cpu")] == ["cuda:1", "cuda:0", "cpu"]
