"""The sections of a VGP recipe, which docs/reference/vgp-training.md describes."""

from collections.abc import Iterable
from pathlib import Path

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.training.feature_fitting import FITTING_DEFAULTS
from processors.training.recipes import Recipe, read_recipe
from processors.training.runs import TRAINING_SETTINGS

RECIPES = Path(__file__).parents[1] / "recipes"
VECTOR_DEFAULTS = {"words": 22_000, "finder_steps": 3000}
_SETTINGS: Recipe = {
    "start": {"model": "", "text_encoder": "", "encoder_layers": 0},
    "model": VGPConfig().to_dict(),
    "processor": {
        "phrase_features": "",
        "image_backbone": "",
        "image_grid": 0,
        "image_size": 0,
        "feature_cache_dir": "",
    },
    "vectors": VECTOR_DEFAULTS,
    "features": FITTING_DEFAULTS,
    "training": TRAINING_SETTINGS,
}


def load_recipe(name: str, changes: Iterable[str] = ()) -> Recipe:
    """`name` is a shipped recipe or a file. Each of `changes` reads `section.setting=value`."""
    return read_recipe(name, changes, RECIPES, _SETTINGS)
