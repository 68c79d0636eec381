import pytest
import torch
from transformers import TrainingArguments

from modeling_vipg import ViPGConfig, ViPGForParaphrase
from modeling_vipg.training.recipe import load_recipe


@pytest.mark.parametrize(("name", "millions"), [("paper", 124), ("paper-small", 5)])
def test_shipped_recipes_build_their_model(name, millions, tmp_path):
    recipe = load_recipe(name)
    TrainingArguments(str(tmp_path), use_cpu=True, **recipe["training"])
    with torch.device("meta"):
        assert round(ViPGForParaphrase(ViPGConfig(**recipe["model"])).num_parameters() / 1e6) == millions


def test_changes_keep_their_types():
    recipe = load_recipe("paper", ["model.copy_scope=none", "training.bf16=True", "training.learning_rate = 1e-4"])
    assert recipe["model"]["copy_scope"] == "none"
    assert recipe["training"]["bf16"] is True
    assert recipe["training"]["learning_rate"] == 1e-4


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("papr", "model.dropout=0", "no recipe papr"),
        ("paper", "model.drop_out=0", "no setting model.drop_out"),
        ("paper", "model.dropout", "section.setting=value"),
        ("paper", "model.dropout=lots", "model.dropout must be a number"),
        ("paper", "training.bf16=no", "training.bf16 must be true or false"),
        ("paper", "data.captions=two", "all or one"),
    ],
)
def test_a_mistake_is_named(name, change, message):
    with pytest.raises((OSError, ValueError), match=message):
        load_recipe(name, [change])
