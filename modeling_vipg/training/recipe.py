"""A recipe is a TOML file of settings. docs/reference/training.md lists its sections."""

from collections.abc import Iterable
from pathlib import Path

from modeling_vipg.configuration_vipg import ViPGConfig
from processors.training.recipes import Recipe, read_recipe
from processors.training.runs import TRAINING_SETTINGS

RECIPES = Path(__file__).parents[1] / "recipes"
_DATA_DEFAULTS = {"captions": "all", "validation_captions": 300}
# Each section's settings, with a value of the right type for each.
_SETTINGS: Recipe = {
    "model": ViPGConfig().to_dict(),
    "start": {"model": "", "vocab_size": 0, "decoder_layers": [], "frozen_encoder_layers": 0, "save_as_int8": False},
    "processor": {"image_backbone": "", "image_grid": 0, "image_size": 0, "feature_cache_dir": "", "lexicon": ""},
    "data": _DATA_DEFAULTS | {"most_captions": 0, "blank_photos": False},
    "trainer": {"bertscore_model": "", "bertscore_layer": 0},
    "training": TRAINING_SETTINGS,
}


def load_recipe(name: str, changes: Iterable[str] = ()) -> Recipe:
    """`name` is a shipped recipe or a file. Each of `changes` reads `section.setting=value`."""
    recipe = read_recipe(name, changes, RECIPES, _SETTINGS)
    recipe["data"] = _DATA_DEFAULTS | recipe["data"]
    if recipe["data"]["captions"] not in ("all", "one"):
        raise ValueError(f"data.captions must be all or one, not {recipe['data']['captions']!r}.")
    return recipe
