import json
import subprocess
import sys

import pytest
from transformers import GPT2Config, GPT2LMHeadModel, T5Config, T5ForConditionalGeneration

from tests import tiny
from tests.file_runs import FakePipeline, save


@pytest.fixture
def captions(tmp_path):
    return save(tmp_path / "captions.txt", "\n".join([*tiny.TEXTS[:6], *tiny.TEXTS[:6], "?"]))


def test_rates_come_from_the_clock_and_every_system_gets_the_same_captions(vipg, captions, monkeypatch):
    clock, pipelines, given = [0.0], [], []

    class TimedPipeline(FakePipeline):
        def __call__(self, inputs, **options):
            clock[0] += len(inputs) / (50 if options.get("diversity") == 0 else 20)
            return super().__call__(inputs, **options)

    def baseline(texts, batch_size):
        clock[0] += len(texts) / {1: 1, 2: 4, 4: 2}[batch_size]
        given.append(texts)
        return texts

    def load(*_):
        pipelines.append(TimedPipeline())
        return pipelines[-1]

    monkeypatch.setattr("run_scripts.studies.speed.vipg_benchmark.perf_counter", lambda: clock[0])
    monkeypatch.setattr("run_scripts.studies.speed.vipg_benchmark.load_pipeline", load)
    monkeypatch.setattr("run_scripts.studies.speed.rivals.Baseline", lambda *_: baseline)
    monkeypatch.setattr("run_scripts.studies.speed.rivals.ChatModel", lambda *_: baseline)
    flags = ["--captions", 5, "--baseline-batch-sizes", "1,2,4", "--keep", "dog", "--setting=--diversity 0", "--json"]
    report = json.loads(vipg("benchmark", "--input", captions, *flags, "--chat-captions", 1)[1])
    timings = report["timings"]
    assert timings.pop(1)["times_baseline"] == pytest.approx(1 / 4) and timings[1]["times_chat"] == pytest.approx(20)
    assert report["pipeline_peak_mb"] > 100

    assert timings[0]["system"].endswith("beam 5, batch 2")
    assert [timing["captions"] for timing in timings] == [5, 5, 2, 5, 2]
    assert [timing["times_baseline"] for timing in timings] == pytest.approx([1, 5, 5, 12.5, 12.5])
    assert timings[1]["hours_for_coco"] == pytest.approx(600_000 / 20 / 3600)
    assert timings[0]["changed"] == 0 < timings[1]["changed"] and timings[1]["self_bleu"] < timings[0]["self_bleu"]
    assert [pipeline.calls[1][0] for pipeline in pipelines] == [given[-2]] * 2
    assert pipelines[1].calls[1][1]["keep"] == ["dog"]


def test_a_real_baseline_and_pipeline_make_a_table(vipg, captions, tokenizer, tmp_path):
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    T5ForConditionalGeneration(T5Config(vocab_size=len(tokenizer), **sizes)).save_pretrained(tmp_path / "t5")
    tokenizer.save_pretrained(tmp_path / "t5")
    chat = GPT2Config(vocab_size=len(tokenizer), n_embd=8, n_layer=1, n_head=1, pad_token_id=0)
    GPT2LMHeadModel(chat).save_pretrained(tmp_path / "chat")
    tokenizer.save_pretrained(tmp_path / "chat")
    save(tmp_path / "chat/chat_template.jinja", "{% for turn in messages %}{{ turn.content }} {% endfor %}")
    flags = ["--captions", 2, "--long-run", 0, "--baseline", tmp_path / "t5", "--baseline-batch-sizes", 2]
    status, output, messages = vipg("benchmark", "--input", captions, *flags, "--chat", tmp_path / "chat")
    assert status == 0, messages
    assert "beam 5, batch 2 | 2 |" in output and "chat, batch 16 | 2 |" in output and "| default | 2 |" in output


@pytest.mark.slow
def test_the_file_layer_takes_no_more_memory_for_ten_times_the_rows():
    # From a process of its own, since a child's peak memory starts from its parent's.
    command = [sys.executable, "-m", "run_scripts.vipg", "benchmark-scale", "--files-only", "--rows", "2000,20000"]
    small, large = json.loads(subprocess.check_output([*command, "--json"]))["runs"]
    assert large["input_mb"] > 9 * small["input_mb"]
    assert large["peak_mb"] < 1.1 * small["peak_mb"] < 200
