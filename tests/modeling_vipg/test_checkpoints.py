import json
import pickletools
import shutil
from pathlib import Path

import pytest
import spacy
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoProcessor, pipeline

from modeling_vipg import (
    DEFAULT_CHECKPOINT,
    FAITHFUL_CHECKPOINT,
    PAPER_CHECKPOINT,
    ViPGConfig,
    ViPGForParaphrase,
    ViPGProcessor,
)
from processors.checkpoints import save_as_int8
from tests import tiny


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(PAPER_CHECKPOINT, tmp_path / "copy")


def edit_json(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_the_auto_classes_open_the_default_checkpoint():
    assert isinstance(AutoConfig.from_pretrained(DEFAULT_CHECKPOINT), ViPGConfig)
    assert isinstance(AutoProcessor.from_pretrained(DEFAULT_CHECKPOINT), ViPGProcessor)
    for auto_class in (AutoModel, AutoModelForSeq2SeqLM):
        assert isinstance(auto_class.from_pretrained(DEFAULT_CHECKPOINT), ViPGForParaphrase)


@pytest.mark.parametrize("checkpoint", [PAPER_CHECKPOINT, FAITHFUL_CHECKPOINT], ids=["paper", "faithful"])
def test_a_checkpoint_of_format_1_is_float16_on_disk_and_float32_in_memory(checkpoint):
    stored = load_file(Path(checkpoint) / "model.safetensors")
    assert {weights.dtype for weights in stored.values()} == {torch.float16}
    model = ViPGForParaphrase.from_pretrained(checkpoint)
    assert (model.dtype, model.config.format_version) == (torch.float32, 1)


def test_int8_weights_load_close_to_what_was_saved_and_never_without_their_scales(make_model, tmp_path):
    save_as_int8(model := make_model(), tmp_path / "int8")
    assert load_file(tmp_path / "int8/model.safetensors")["encoder.embed_tokens.weight"].dtype == torch.int8
    ViPGForParaphrase.from_pretrained(tmp_path / "int8").save_pretrained(tmp_path / "again")
    again = ViPGForParaphrase.from_pretrained(tmp_path / "again")
    torch.testing.assert_close(again.state_dict(), model.state_dict(), atol=0.005, rtol=0)
    (tmp_path / "int8/scales.safetensors").unlink()
    with pytest.raises(OSError, match=r"corrupt: scales\.safetensors"):
        ViPGForParaphrase.from_pretrained(tmp_path / "int8")


def test_the_shipped_checkpoints_are_small_and_hold_no_pickle():
    files = [file for file in Path(DEFAULT_CHECKPOINT).parent.rglob("*") if file.is_file()]
    sizes = [file.stat().st_size for file in files]
    assert max(sizes) < 95e6 and sum(sizes) < 180e6
    assert not {file.suffix for file in files} & {".pt", ".pth", ".pkl"}
    for data in (file.read_bytes() for file in files):
        assert not data.startswith(b"PK")  # torch.save writes a zip
        with pytest.raises(ValueError):
            list(pickletools.genops(data))


def test_a_saved_model_and_processor_give_the_same_outputs(make_model, processor, photos, tmp_path):
    model = make_model(copy_scope="sentence")
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    pairs = [(model, processor), (ViPGForParaphrase.from_pretrained(tmp_path), ViPGProcessor.from_pretrained(tmp_path))]
    losses, tokens = [], []
    for a_model, a_processor in pairs:
        losses.append(
            a_model(**a_processor(tiny.TEXTS[0], photos / "dog.png", return_labels=True, return_tensors="pt")).loss
        )
        tokens.append(a_model.generate(**a_processor(tiny.TEXTS, return_tensors="pt")))
    torch.testing.assert_close(*losses)
    assert torch.equal(*tokens)


def test_a_saved_pipeline_gives_the_same_outputs(paraphrase, tmp_path):
    paraphrase.save_pretrained(tmp_path)
    assert pipeline("paraphrase", model=tmp_path, device="cpu")(tiny.TEXTS) == paraphrase(tiny.TEXTS)


def test_a_hub_id_opens_with_its_tagger(paraphrase, tmp_path):
    repository, commit = tmp_path / "models--someone--paraphraser", "a" * 40
    shutil.copytree(PAPER_CHECKPOINT, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    loaded = pipeline("paraphrase", model="someone/paraphraser", device="cpu", model_kwargs={"cache_dir": tmp_path})
    assert loaded(tiny.TEXTS[0]) == paraphrase(tiny.TEXTS[0])


def test_another_spacy_pipeline_can_stand_in_and_is_saved(tmp_path):
    everything_a_noun = spacy.blank("en")
    everything_a_noun.add_pipe("tagger").add_label("NN")
    everything_a_noun.initialize()
    everything_a_noun.to_disk(tmp_path / "other")
    ViPGProcessor.from_pretrained(PAPER_CHECKPOINT, tagger=tmp_path / "other").save_pretrained(tmp_path / "saved")
    assert ViPGProcessor.from_pretrained(tmp_path / "saved").split("it runs")[0].relation == ["NN@0", "NN@1"]


@pytest.mark.parametrize("kind", [ViPGForParaphrase, ViPGProcessor])
def test_a_missing_or_empty_folder_is_named(kind, tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere does not exist"):
        kind.from_pretrained(str(tmp_path / "nowhere"))
    with pytest.raises(FileNotFoundError, match=r"config\.json is missing"):
        kind.from_pretrained(tmp_path)


@pytest.mark.parametrize(
    ("kind", "file"),
    [(ViPGForParaphrase, "config.json"), (AutoConfig, "config.json"), (ViPGProcessor, "processor_config.json")],
)
def test_a_newer_format_is_refused(kind, file, saved):
    edit_json(saved / file, format_version=99, object_scope="from the future")
    with pytest.raises(ValueError, match=r"format version 99.*Upgrade"):
        kind.from_pretrained(saved)


@pytest.mark.parametrize(
    ("kind", "file", "cause"),
    [
        (ViPGForParaphrase, "model.safetensors", "corrupt: its weights"),
        (ViPGForParaphrase, "config.json", "config.json.*not a valid JSON"),
        (ViPGForParaphrase, "generation_config.json", "generation_config.json.*not a valid JSON"),
        (ViPGProcessor, "processor_config.json", "processor_config.json.*not a valid JSON"),
        (ViPGProcessor, "tokenizer.json", "corrupt: its tokenizer"),
        (ViPGProcessor, "tagger/tok2vec/model", "tagger, which is missing or corrupt"),
    ],
)
def test_a_file_cut_short_is_named(kind, file, cause, saved):
    data = (saved / file).read_bytes()
    (saved / file).write_bytes(data[: len(data) // 2])
    with pytest.raises(OSError, match=cause):
        kind.from_pretrained(saved)


def test_missing_weights_are_never_filled_in_at_random(saved):
    weights = {name: tensor.clone() for name, tensor in load_file(saved / "model.safetensors").items()}
    del weights["output_bias"]
    save_file(weights, saved / "model.safetensors")
    with pytest.raises(OSError, match=r"corrupt.*output_bias"):
        ViPGForParaphrase.from_pretrained(saved)


def test_weights_of_the_wrong_size_are_refused(saved):
    edit_json(saved / "config.json", encoder_ffn_dim=8)
    with pytest.raises(OSError, match=r"corrupt.*don't fit"):
        ViPGForParaphrase.from_pretrained(saved)
