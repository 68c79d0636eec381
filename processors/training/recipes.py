"""A recipe is a TOML file of settings for a training run."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from processors.text.files import read_text

Recipe = dict[str, dict[str, Any]]

_KINDS = {bool: "true or false", int: "a number", float: "a number"}


def _value(text: str) -> Any:
    """A number, a boolean or a list, as in the file. Anything else is a string, with no quotes needed."""
    try:
        return tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def read_recipe(name: str, changes: Iterable[str], folder: Path, allowed: Recipe) -> Recipe:
    """`name` is a recipe in `folder`, or a file. Each of `changes` reads `section.setting=value`.

    `allowed` has each section's settings, with a value of the right type for each.
    """
    shipped = {file.relative_to(folder).with_suffix("").as_posix(): file for file in folder.rglob("*.toml")}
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

    recipe: Recipe = {section: {} for section in allowed}
    for key, value in settings:
        section, _, setting = key.partition(".")
        if setting not in allowed.get(section, ()):
            raise ValueError(f"A recipe has no setting {key}. Its sections are {', '.join(allowed)}.")
        kind = _KINDS.get(type(allowed[section][setting]))
        if kind and _KINDS.get(type(value)) != kind:
            raise ValueError(f"{key} must be {kind}, not {value!r}.")
        recipe[section][setting] = value
    return recipe


def recipe_rows(recipe: Recipe) -> str:
    """The settings as rows of a Markdown table. A card gets published, so a path shows only its last part."""

    def shown(value: Any) -> Any:
        return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value

    return "\n".join(
        f"| `{section}.{name}` | {shown(value)} |" for section in recipe for name, value in recipe[section].items()
    )
