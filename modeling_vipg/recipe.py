"""A recipe is a TOML file of settings. docs/training.md lists its sections."""

import tomllib
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from transformers import TrainingArguments

from modeling_vipg.configuration_vipg import ViPGConfig
from processors.text_files import read_text

Recipe = dict[str, dict[str, Any]]

RECIPES = Path(__file__).parent / "recipes"
_DATA_DEFAULTS = {"captions": "all", "validation_captions": 300}
# Each section's settings, with a value of the right type for each.
_SETTINGS: Recipe = {
    "model": {field.name: field.default for field in fields(ViPGConfig)},
    "processor": {"image_backbone": "", "image_grid": 0, "feature_cache_dir": "", "lexicon": ""},
    "data": _DATA_DEFAULTS,
    "trainer": {"bertscore_model": "", "bertscore_layer": 0},
    "training": {field.name: field.default for field in fields(TrainingArguments) if field.name != "output_dir"},
}
_KINDS = {bool: "true or false", int: "a number", float: "a number"}


def _value(text: str) -> Any:
    """A number, a boolean or a list, as in the file. Anything else is a string, with no quotes needed."""
    try:
        return tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def load_recipe(name: str, changes: Iterable[str] = ()) -> Recipe:
    """`name` is a shipped recipe or a file. Each of `changes` reads `section.setting=value`."""
    shipped = {file.stem: file for file in RECIPES.glob("*.toml")}
    path = shipped.get(name, Path(name))
    if not path.is_file():
        raise FileNotFoundError(f"There is no recipe {name}. Give a TOML file, or one of {', '.join(sorted(shipped))}.")
    try:
        written = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path}: {error}") from error

    settings = []
    for section, values in written.items():
        if not isinstance(values, dict):
            raise ValueError(f"{path}: {section} stands outside a section.")
        settings += [(f"{section}.{setting}", value) for setting, value in values.items()]
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise ValueError(f"A change to a recipe reads section.setting=value, not {change!r}.")
        settings.append((key.strip(), _value(value.strip())))

    recipe: Recipe = {section: {} for section in _SETTINGS} | {"data": dict(_DATA_DEFAULTS)}
    for key, value in settings:
        section, _, setting = key.partition(".")
        if setting not in _SETTINGS.get(section, ()):
            raise ValueError(f"A recipe has no setting {key}. Its sections are {', '.join(_SETTINGS)}.")
        kind = _KINDS.get(type(_SETTINGS[section][setting]))
        if kind and _KINDS.get(type(value)) != kind:
            raise ValueError(f"{key} must be {kind}, not {value!r}.")
        recipe[section][setting] = value
    if recipe["data"]["captions"] not in ("all", "one"):
        raise ValueError(f"data.captions must be all or one, not {recipe['data']['captions']!r}.")
    return recipe
