"""The model card that a training run leaves beside its weights."""

from collections.abc import Mapping
from typing import Any

from modeling_vgp.modeling_vgp import VGPSimilarityModel
from processors.training.lineage import base_of
from processors.training.recipes import Recipe, recipe_rows

_CARD = """\
---
language: en
library_name: transformers
{head}tags: [grounded-paraphrase-extraction, vgp]
---

# VGP extractor

Finds the phrases of an image's captions that name the same thing, a task set by Chu, Otani and Nakashima (2018).
Install the `vipg` package, `import modeling_vgp`, and pass this folder to
`pipeline("grounded-paraphrase-extraction", model=...)`.

## Data

{data} The terms of that data, and of the word vectors, apply to these weights.{base}

## Recipe

The `{scorer}` scorer, with {parameters:,} parameters, and {clustering}.

| Setting | Value |
| --- | --- |
{settings}

## Validation

On {images:,} held-out images with their true phrases. The thresholds were tuned on the same images, unless there
were too few to retune those of a base.

| ARI | ARI, every mention | Precision | Recall | F |
| --- | --- | --- | --- | --- |
| {figures} |

## Limits

It reads English. Phrases in one cluster name the same thing in this image, and needn't mean the same. {limit}
"""


def shown(figure: float | None) -> str:
    return "n/a" if figure is None else f"{figure:.1f}"


def model_card(model: VGPSimilarityModel, recipe: Recipe, data: str, figures: Mapping[str, Any]) -> str:
    config, base = model.config, base_of(model.name_or_path) if model.name_or_path else None
    limits = [
        *["It reads a phrase without its caption, so it cannot tell one man from another."] * (not model.context),
        *["It needs the photo."] * config.needs_image,
    ]
    return (
        _CARD.format(
            head=base.head if base else "",
            data=data,
            base=f"\nIt is fine-tuned from {base.name}. {base.terms}" if base else "",
            scorer=config.scorer,
            parameters=model.num_parameters(only_trainable=True),
            clustering=config.clustering.replace("_", " "),
            settings=recipe_rows(recipe),
            images=figures["images"],
            figures=" | ".join(
                shown(figures[name]) for name in ("ari", "ari_every_mention", "precision", "recall", "f1")
            ),
            limit=" ".join(limits),
        ).rstrip()
        + "\n"
    )
