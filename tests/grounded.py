"""A tiny annotated data set, written for the tests, and small extractors to match."""

import json
import re
from functools import cache

import torch
from datasets import Dataset

from modeling_vgp import VGPConfig, VGPProcessor, VGPSimilarityModel
from processors.phrases.finder import PhraseFinder
from processors.phrases.word_vectors import WordVectors
from processors.text.words import split_words
from tests import tiny

# [chain phrase]. Chain 0 is none, and chain 9 has no box. The names are those of the `photos` fixture.
SENTENCES = {
    "dog": ["[1 A brown dog] chases [2 a ball] .", "[1 The puppy] 's [2 toy] rolls over [9 the grass] ."],
    "cat": ["[1 A cat] sleeps on [2 a red sofa] .", "[1 A kitten] on [2 a couch] looks at [0 the camera] ."],
    "men": ["[1 Two men] are fixing [2 a bike] .", "[1 Guys] in [3 shirts] repair [2 an old bicycle] ."],
    "girl": ["[1 A girl] flies [2 a kite] .", "[1 A child] runs with [2 a toy] .", "[1 A girl] and [3 a girl] play ."],
    "boat": ["[1 A boat] sails across [2 a lake] .", "[1 A white ship] floats on [2 the water] ."],
    "cook": ["[1 A woman] is cutting [2 bread] .", "[1 A cook] slices [2 a loaf] with [3 a long knife] ."],
}
WIDTH = 12
SIZES = {"hidden_size": 16, "pair_size": 8, "num_hidden_layers": 2, "fusion_size": 8, "mlp_size": 8, "tuned_words": 20}
SIZES |= {"triangle_size": 2, "overlap_weight": 0.5, "grounding_size": 8, "lone_pair_size": 8}
SCORERS = ("context", "cosine", "snn", "snn_image", "ensemble")
_MARK = re.compile(r"\[(\d) ([^\]]+)\]")


def box(chain):
    return [] if chain in "09" else [[0.25 * (int(chain) - 1), 0.0, 0.25 * int(chain), 0.5]]


def row(name):
    cells = {"captions": [], "phrases": [], "chains": [], "boxes": []}
    for line in SENTENCES[name]:
        marks = list(_MARK.finditer(line))
        starts = [mark.start() - 4 * index for index, mark in enumerate(marks)]
        cells["captions"].append(_MARK.sub(r"\2", line))
        cells["phrases"].append([[start, start + len(mark[2])] for start, mark in zip(starts, marks, strict=True)])
        cells["chains"].append([None if mark[1] == "0" else mark[1] for mark in marks])
        cells["boxes"].append([box(mark[1]) for mark in marks])
    return cells


def table(photos=None):
    return Dataset.from_list([row(n) | ({"image": str(photos / f"{n}.png")} if photos else {}) for n in SENTENCES])


def write_entities(folder):
    """Every split lists every image."""
    for part in ("Sentences", "Annotations"):
        (folder / part).mkdir(parents=True)
    for name, lines in SENTENCES.items():
        (folder / "Sentences" / f"{name}.txt").write_text(_MARK.sub(r"[/EN#\1/other \2]", "\n".join(lines)))
        corners = "<xmin>{}</xmin><ymin>0</ymin><xmax>{}</xmax><ymax>50</ymax>"
        objects = [
            f"<object><name>{n}</name><bndbox>{corners.format(50 * n - 50, 50 * n)}</bndbox></object>"
            for n in (1, 2, 3)
        ]
        size, scene = "<size><width>200</width><height>100</height></size>", "<object><name>9</name></object>"
        (folder / "Annotations" / f"{name}.xml").write_text(f"<annotation>{size}{''.join(objects)}{scene}</annotation>")
    for split in ("train", "val", "test"):
        (folder / f"{split}.txt").write_text("\n".join(SENTENCES))
    return folder


@cache
def finder():
    rows = list(map(row, SENTENCES))
    captions, phrases = ([each for cells in rows for each in cells[column]] for column in ("captions", "phrases"))
    words = sorted({word for caption in captions for word in split_words(caption.lower())})
    with torch.random.fork_rng():
        torch.manual_seed(0)
        vectors = torch.cat([torch.zeros(2, WIDTH), torch.randn(len(words), WIDTH)])
        made = PhraseFinder(WordVectors({word: index + 2 for index, word in enumerate(words)}, vectors))
        made.learn(captions, phrases, steps=30, seed=0)
    return made


def extractor(scorer, backbone, **changes):
    """A model with random weights, and its processor."""
    processor = VGPProcessor(finder(), "words" if scorer == "context" else "wea", image_backbone=backbone)
    torch.manual_seed(0)
    sizes = SIZES | {"feature_size": WIDTH, "image_feature_size": tiny.FEATURE_SIZE}
    return VGPSimilarityModel(VGPConfig(scorer=scorer, **sizes | changes)).eval(), processor


def small_settings(backbone):
    """Arguments that make any recipe run in a moment."""
    model = {f"model.{name}": value for name, value in SIZES.items()}
    training = {"per_device_train_batch_size": 2, "max_steps": 4, "eval_steps": 2, "report_to": "none", "use_cpu": True}
    settings = model | {f"training.{name}": value for name, value in training.items()}
    settings |= {
        "processor.image_backbone": backbone,
        "processor.image_grid": 2,
        "features.components": 2,
    }
    return [f"--set={name}={json.dumps(value)}" for name, value in settings.items()]
