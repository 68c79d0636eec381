"""Draws clusters as one web page, with a colour for each, and its box and where the model looked in the photo."""

import base64
import io
from collections.abc import Iterator, Sequence
from colorsys import hsv_to_rgb
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from PIL import Image

from processors.datafiles.drafts import write_whole
from processors.images.features import open_image
from run_scripts.running.cluster_files import Result

_TEMPLATE = Path(__file__).parents[1] / "data" / "vgp_report.html"
_PHOTO_SIDE, _ATTENTION_SIDE = 320, 160
_GOLDEN_RATIO = 0.618  # Steps of this much round the hue circle keep neighbours far apart, however many there are.


def write_report(results: Sequence[Result], source: str, target: Path) -> None:
    write_whole(target, render_report(results, source), errors="replace")


def render_report(results: Sequence[Result], source: str) -> str:
    """The page holds its own pictures, and runs no script."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    page = environment.from_string(_TEMPLATE.read_text(encoding="utf-8"))
    return page.render(source=Path(source).name, images=list(map(_section, results)))


def _section(result: Result) -> dict[str, Any]:
    source = io.BytesIO(result.photo) if isinstance(result.photo, bytes) else result.photo
    try:
        photo = None if source is None else open_image(source)
    except OSError:  # A model that reads only text hasn't opened it.
        photo = None
    clusters = [
        {
            "number": index + 1,
            "colour": to_hex(hsv_to_rgb((0.58 + index * _GOLDEN_RATIO) % 1, 0.25 + 0.1 * (index % 3), 1.0)),
            "score": cluster["score"],
            "phrases": cluster["phrases"],
            "box": _as_style(cluster["box"]) if "box" in cluster else None,
            "wordings": list({p["text"].lower(): p["text"] for p in cluster["phrases"]}.values()),
            "attention": _data_url(_overlay(photo, result.attention[index])) if photo and result.attention else None,
        }
        for index, cluster in enumerate(result.clusters)
    ]
    return {
        "name": result.image.name,
        "reason": result.reason,
        "photo": photo and _data_url(_within(photo, _PHOTO_SIDE)),
        "captions": [list(_pieces(text, index, clusters)) for index, text in enumerate(result.image.captions)],
        "clusters": clusters,
    }


def _as_style(box: Sequence[float]) -> str:
    left, top, right, bottom = box
    return f"left: {left:.1%}; top: {top:.1%}; width: {right - left:.1%}; height: {bottom - top:.1%}"


def _pieces(caption: str, index: int, clusters: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The caption, cut wherever a phrase starts or ends. Where phrases overlap, the shortest gives the colour."""
    marks = [
        (p["start"], p["end"], cluster) for cluster in clusters for p in cluster["phrases"] if p["caption"] == index
    ]
    marks.sort(key=lambda mark: mark[1] - mark[0])
    for start, end in pairwise(sorted({0, len(caption), *(at for mark in marks for at in mark[:2])})):
        over = [(last, cluster) for first, last, cluster in marks if first <= start and end <= last]
        yield {
            "text": caption[start:end],
            "colour": over[0][1]["colour"] if over else None,
            "numbers": [cluster["number"] for last, cluster in over if last == end],
        }


def _within(photo: Image.Image, side: int) -> Image.Image:
    small = photo.copy()
    small.thumbnail((side, side))
    return small


def _overlay(photo: Image.Image, attention: Any) -> Image.Image:
    small = _within(photo, _ATTENTION_SIDE)
    heat = np.array(attention, np.float32)
    heat = np.asarray(Image.fromarray(heat / heat.max()).resize(small.size, Image.Resampling.BICUBIC))
    colours = Image.fromarray(colormaps["inferno"](heat.clip(0, 1), bytes=True)[..., :3])
    return Image.blend(small.convert("L").convert("RGB"), colours, 0.55)


def _data_url(picture: Image.Image) -> str:
    picture.save(data := io.BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"
