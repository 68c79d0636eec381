import os
import tempfile

# Before the libraries read them: no test may reach the Hub, or leave anything in the user's caches.
_HOME = tempfile.TemporaryDirectory()
os.environ.update(HF_HUB_OFFLINE="1", HF_HOME=_HOME.name)

import json
from pathlib import Path

import hypothesis
import numpy as np
import pytest
import torch
from PIL import Image
from transformers import BertConfig, BertModel, ViTConfig, ViTModel, pipeline

from modeling_vipg import PAPER_CHECKPOINT, ViPGConfig, ViPGForParaphrase, ViPGProcessor
from processors.sequences.vocabulary import train_vocabulary
from processors.tagger import load_tagger
from run_scripts.vipg import main
from tests import tiny

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def tagger():
    return load_tagger(Path(PAPER_CHECKPOINT) / "tagger")


@pytest.fixture(scope="session")
def tokenizer():
    return train_vocabulary(tiny.TEXTS, tiny.VOCABULARY_SIZE)


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """A random vision Transformer with 4 x 4 patches."""
    folder = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    sizes = {"hidden_size": tiny.FEATURE_SIZE, "num_hidden_layers": 1, "num_attention_heads": 2}
    ViTModel(ViTConfig(**sizes, intermediate_size=16, image_size=16, patch_size=4)).save_pretrained(folder)
    tiny.save_image_processor(folder, 16)
    return str(folder)


@pytest.fixture(scope="session")
def scorer(tmp_path_factory, tokenizer):
    """A random text encoder for BERTScore."""
    folder = tmp_path_factory.mktemp("scorer")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    BertModel(BertConfig(**sizes, vocab_size=len(tokenizer), max_position_embeddings=2048)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for name in tiny.CAPTIONS:
        Image.fromarray(rng.integers(0, 256, (20, 24, 3), dtype=np.uint8)).save(folder / f"{name}.png")
    return folder


@pytest.fixture(scope="session")
def coco_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("coco") / "captions.json"
    images = [{"id": index, "file_name": f"{name}.png"} for index, name in enumerate(tiny.CAPTIONS)]
    annotations = [{"image_id": i, "caption": text} for i, texts in enumerate(tiny.CAPTIONS.values()) for text in texts]
    file.write_text(json.dumps({"images": images, "annotations": annotations}))
    return file


@pytest.fixture(scope="session")
def processor(tokenizer, tagger, backbone):
    return ViPGProcessor(tokenizer, tagger, image_backbone=backbone, image_grid=2)


@pytest.fixture(scope="session")
def make_model(tokenizer):
    def make(**changes):
        torch.manual_seed(0)
        sizes = {"vocab_size": len(tokenizer), "image_feature_size": tiny.FEATURE_SIZE}
        # Large weights, so that every input visibly moves the output.
        model = ViPGForParaphrase(ViPGConfig(**tiny.MODEL | sizes | {"init_std": 0.2} | changes))
        model.generation_config.max_length = 16
        return model.eval()

    return make


@pytest.fixture(scope="session")
def paraphrase():
    return pipeline("paraphrase", model=PAPER_CHECKPOINT, device="cpu")


@pytest.fixture(scope="session")
def train_arguments(tmp_path_factory, coco_file, photos, backbone, scorer):
    """`vipg train`'s arguments for four steps of a tiny model, all but `--output`."""
    sections = {
        "model": tiny.MODEL | {"vocab_size": tiny.VOCABULARY_SIZE},
        "processor": {"image_backbone": backbone, "image_grid": 2},
        "trainer": {"bertscore_model": scorer, "bertscore_layer": 1},
        "training": {"per_device_train_batch_size": 4, "max_steps": 4, "eval_steps": 2, "logging_steps": 1},
    }
    recipe = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    recipe.write_text(
        "".join(
            f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
            for name, settings in sections.items()
        )
    )
    return ["train", "--data", str(coco_file), "--images", str(photos), "--recipe", str(recipe)]


@pytest.fixture
def vipg(capsys):
    """Runs the command in this process, and gives its status, standard output and standard error."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
