"""Frozen backbone features for images (the first half of Eq. 1), cached on disk."""

import hashlib
import io
import math
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from inspect import signature
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from huggingface_hub.constants import HF_HOME
from PIL import Image, ImageOps
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoImageProcessor, AutoModel

from processors.full_disk import naming_a_full_disk
from processors.hub import HubOptions, located

ImageInput = str | os.PathLike[str] | Image.Image

BATCH_SIZE = 8
# A photo is shrunk by a whole factor to about this size, which is still more than any backbone reads.
_KEPT_PIXELS = 1_000_000
_is_full_size = ContextVar("is_full_size", default=False)


@contextmanager
def full_size_photos(chosen: bool) -> Iterator[None]:
    """For resuming a run of release 0.1, whose record knows each photo by all its pixels."""
    token = _is_full_size.set(chosen)
    try:
        yield
    finally:
        _is_full_size.reset(token)


def _shrink_factor(image: Image.Image) -> int:
    return 1 if _is_full_size.get() else max(1, math.isqrt(image.width * image.height // _KEPT_PIXELS))


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips 16-bit, 32-bit and floating-point greys, which leaves them white or black."""
    values = np.asarray(image)
    top = float(np.nanmax(values, initial=0))
    whites = (65535,) if image.mode.startswith("I;16") else (1, 255, 65535) if image.mode == "F" else (255, 65535)
    scaled = values.astype(np.float32)
    scaled *= 255 / next((white for white in whites if top <= white), top)
    if "transparency" in image.info:
        scaled[values == image.info["transparency"]] = 255
    return Image.fromarray(
        np.nan_to_num(scaled, copy=False).clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)
    )


def _as_seen(image: Image.Image) -> Image.Image:
    """Each step copies only where it must, as a copy of a phone's photo takes 200 MB."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image = _in_eight_bits(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    image = image.reduce(_shrink_factor(image))
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new(mode, image.size, "white"), image).convert("RGB")
    return image


def is_one_image(images: Any) -> bool:
    return isinstance(images, str | os.PathLike | Image.Image)


def open_image(image: ImageInput | BinaryIO, name: str | None = None) -> Image.Image:
    """The picture upright, in RGB, under 4 megapixels, and on white. An error calls it `name`, or else by its path."""
    if not isinstance(image, Image.Image | str | os.PathLike | io.IOBase):
        raise TypeError(f"An image is a path or a PIL image, not {type(image).__name__}.")
    try:
        if isinstance(image, Image.Image):
            return _as_seen(image.copy())
        with Image.open(image) as opened:
            factor = _shrink_factor(opened)
            opened.draft(None, (math.ceil(opened.width / factor), math.ceil(opened.height / factor)))  # For a JPEG.
            return _as_seen(opened)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise OSError(f"Cannot read the image {name or image}: {error}") from error


def pool_patches(features: Tensor, grid: int | None) -> Tensor:
    """Average the patches down to `grid` x `grid`, and keep the class token in front."""
    if grid is None:
        return features
    side = math.isqrt(len(features) - 1)
    patches = features[1:].reshape(1, side, side, -1).permute(0, 3, 1, 2)  # Channels last, which pools far faster.
    pooled = torch.nn.functional.adaptive_avg_pool2d(patches, grid)
    return torch.cat([features[:1], pooled[0].flatten(1).T])


def load_features(path: str | Path, grid: int | None = None) -> Tensor:
    """One image's cached features: (1 + patches, width)."""
    return pool_patches(load_file(path)["features"].float(), grid)


def fit_image_size(config: Any, width: int, is_new: bool) -> None:
    """A new model is made to fit its backbone. One that has been trained must fit already."""
    if not is_new and width != config.image_feature_size:
        raise ValueError(f"The image backbone gives {width} features, and the model reads {config.image_feature_size}.")
    config.image_feature_size = width


def _as_patch_rows(states: Tensor) -> Tensor:
    """Any backbone's feature map as (batch, 1 + patches, width). Where it has no class token, the mean stands in."""
    if states.ndim == 4:
        states = states.flatten(2).transpose(1, 2)
    count = math.isqrt(states.shape[1]) ** 2
    summary = states.mean(1, keepdim=True) if count == states.shape[1] else states[:, :1]
    return torch.cat([summary, states[:, -count:]], dim=1)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _is_whole(path: Path) -> bool:
    try:
        with safe_open(path, "pt"):
            return True
    except (OSError, SafetensorError):
        return False


class ImageFeatureCache:
    """Runs a vision backbone once for each picture. The backbone loads only if a picture is new.

    A picture is known by its pixels, so a renamed file is found again and an edited one is not. With a `size`, it is
    stretched to that many pixels a side. Many backbones would otherwise crop it, and boxes would miss their patches.
    """

    def __init__(self, backbone: str, cache_dir: str | Path | None = None, size: int | None = None) -> None:
        self.backbone, self.size = backbone, size
        self.hub: HubOptions = {}
        # A local folder can be overwritten with other weights under the same name.
        self._files = sorted((f.name, f.stat().st_mtime_ns) for f in Path(backbone).glob("*"))
        self._root = Path(cache_dir) if cache_dir else Path(HF_HOME) / "image_features"

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if name != "_encoder"}

    @property
    def folder(self) -> Path:
        revision = "" if self._files else self.hub.get("revision", "")
        source = f"{self.backbone}{self._files}{revision}{self.size or ''}"
        return self._root / f"{Path(self.backbone).name}-{_digest(source.encode())[:8]}"

    @cached_property
    def _encoder(self) -> tuple[Any, Any]:
        name, hub = located(self.backbone, self.hub)
        model = AutoModel.from_pretrained(name, dtype=torch.float32, **hub)
        return AutoImageProcessor.from_pretrained(name, backend="pil", **hub), model

    def paths(self, images: Iterable[ImageInput], device: str | torch.device = "cpu") -> list[Path]:
        """Each image's feature file, made if it isn't there yet."""
        paths = []
        pictures = map(open_image, images)
        while batch := list(islice(pictures, BATCH_SIZE)):
            names = [self.folder / f"{_digest(f'{p.size}'.encode() + p.tobytes())}.safetensors" for p in batch]
            new = {path: picture for path, picture in zip(names, batch, strict=True) if not _is_whole(path)}
            if new:
                self._encode(new, device)
            paths += names
        return paths

    @torch.no_grad()
    def _encode(self, pictures: dict[Path, Image.Image], device: str | torch.device) -> None:
        image_processor, model = self._encoder
        photos, whole = list(pictures.values()), {}
        if self.size:
            photos = [photo.resize((self.size, self.size), Image.Resampling.BICUBIC) for photo in photos]
            whole = {step: False for step in ("do_resize", "do_center_crop") if getattr(image_processor, step, None)}
        inputs = image_processor(photos, return_tensors="pt", **whole).to(device)
        if self.size and "interpolate_pos_encoding" in signature(model.forward).parameters:
            inputs["interpolate_pos_encoding"] = True
        features = _as_patch_rows(model.to(device)(**inputs).last_hidden_state).half().cpu()
        self.folder.mkdir(parents=True, exist_ok=True)
        # Written aside and renamed, so that a kill or a second process never leaves half a file.
        with naming_a_full_disk(self.folder), tempfile.TemporaryDirectory(dir=self.folder) as aside:
            for path, rows in zip(pictures, features, strict=True):
                save_file({"features": rows.clone()}, Path(aside) / path.name)
                os.replace(Path(aside) / path.name, path)
