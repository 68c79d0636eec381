import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image, JpegImagePlugin
from transformers import AutoImageProcessor, ViTModel

from processors.images.features import ImageFeatureCache, full_size_photos, load_features, open_image, pool_patches
from tests.small_disk import files_limited_to


def test_features_are_the_backbones_last_layer(backbone, photos, tmp_path):
    [file] = ImageFeatureCache(backbone, tmp_path).paths([photos / "dog.png"])
    pixels = AutoImageProcessor.from_pretrained(backbone)(Image.open(photos / "dog.png"), return_tensors="pt")
    expected = ViTModel.from_pretrained(backbone)(**pixels).last_hidden_state[0]
    torch.testing.assert_close(load_features(file), expected, atol=2e-3, rtol=0)


def test_a_cached_picture_needs_no_backbone_even_if_renamed(backbone, photos, tmp_path, monkeypatch):
    first = ImageFeatureCache(backbone, tmp_path).paths([photos / "dog.png"])
    monkeypatch.setattr("processors.images.features.AutoModel", None)
    assert ImageFeatureCache(backbone, tmp_path).paths([shutil.copy(photos / "dog.png", tmp_path / "x.png")]) == first


def test_another_picture_or_backbone_gets_its_own_features(backbone, photos, tmp_path):
    photo, files = tmp_path / "photo.png", set()
    other = str(shutil.copytree(backbone, tmp_path / "other"))
    for name in ("dog", "cat"):
        shutil.copy(photos / f"{name}.png", photo)
        files |= {ImageFeatureCache(model, tmp_path).paths([photo])[0] for model in (backbone, other)}
    assert len(files) == 4


def test_a_damaged_cache_file_is_made_again(backbone, photos, tmp_path):
    cache = ImageFeatureCache(backbone, tmp_path)
    [file] = cache.paths([photos / "dog.png"])
    whole = file.read_bytes()
    file.write_bytes(whole[:-10])
    assert cache.paths([photos / "dog.png"])[0].read_bytes() == whole


def test_pooling_averages_neighbouring_patches():
    features = torch.tensor([99.0, *range(16)])[:, None]
    assert pool_patches(features, 2).flatten().tolist() == [99, 2.5, 4.5, 10.5, 12.5]


@pytest.mark.parametrize("mode", ["L", "CMYK", "RGBA", "P"])
def test_any_colour_mode_becomes_rgb(mode):
    assert open_image(Image.new("RGB", (2, 2), "white").convert(mode)).getpixel((0, 0)) == (255, 255, 255)


def test_a_transparent_background_is_white():
    assert open_image(Image.new("RGBA", (2, 2), (0, 0, 0, 0))).getpixel((0, 0)) == (255, 255, 255)


def test_a_photo_taken_sideways_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (8, 4)).save(tmp_path / "sideways.jpg", exif=exif)
    assert open_image(tmp_path / "sideways.jpg").size == (4, 8)


@pytest.mark.parametrize(("size", "cause"), [(None, "No such file"), (0, "cannot identify"), (300, "truncated")])
def test_an_unreadable_image_is_named_with_its_cause(photos, tmp_path, size, cause):
    if size is not None:
        (tmp_path / "bad.png").write_bytes((photos / "dog.png").read_bytes()[:size])
    with pytest.raises(OSError, match=rf"Cannot read the image .*bad\.png.*{cause}"):
        open_image(tmp_path / "bad.png")


@pytest.mark.parametrize(
    ("name", "kind", "white"),
    [("a.png", "uint16", 65535), ("a.tif", ">u2", 65535), ("a.tif", "int32", 65535), ("a.tif", "float32", 1)],
)
def test_deep_greys_keep_their_shades(name, kind, white, tmp_path):
    Image.fromarray((np.array([[0, 0.2, 0.6, 1]]) * white).astype(kind)).save(tmp_path / name)
    assert np.asarray(open_image(tmp_path / name))[0, :, 0].tolist() == [0, 51, 153, 255]


def test_a_large_photo_is_decoded_small_and_upright(tmp_path, monkeypatch):
    exif, decoded, load = Image.Exif(), [], JpegImagePlugin.JpegImageFile.load
    exif[0x0112] = 6
    Image.new("L", (8000, 6000), 90).save(tmp_path / "phone.jpg", exif=exif)
    monkeypatch.setattr(
        JpegImagePlugin.JpegImageFile, "load", lambda self: decoded.append(max(self.size)) or load(self)
    )
    seen = open_image(tmp_path / "phone.jpg")
    assert (seen.size, seen.getpixel((0, 0)), max(decoded)) == ((1500, 2000), (90, 90, 90), 2000)


def test_any_large_picture_is_shrunk_unless_an_old_run_needs_it_whole():
    picture = Image.new("P", (3000, 2000))
    assert (open_image(picture).size, picture.size) == ((1500, 1000), (3000, 2000))
    with full_size_photos(True):
        assert open_image(picture).size == picture.size


def test_a_full_disk_under_the_cache_is_named_and_leaves_nothing(backbone, photos, tmp_path):
    cache = ImageFeatureCache(backbone, tmp_path)
    kept = cache.paths([photos / "cat.png"])
    with pytest.raises(OSError, match=cache.folder.name), files_limited_to(50):
        cache.paths([photos / "dog.png"])
    assert list(cache.folder.iterdir()) == kept


def test_with_a_size_a_backbone_that_crops_sees_the_whole_photo(backbone, tmp_path):
    cropping, side = (
        shutil.copytree(backbone, tmp_path / "cropping"),
        ViTModel.from_pretrained(backbone).config.image_size,
    )
    settings = {"image_processor_type": "BitImageProcessor", "size": {"shortest_edge": side}, "crop_size": side}
    (cropping / "preprocessor_config.json").write_text(json.dumps(settings))
    plain, marked = (Image.new("RGB", (4 * side, side), "white") for _ in range(2))
    marked.paste("red", (0, 0, side, side))
    for size, sees_the_mark in ((None, False), (side, True)):
        features = map(load_features, ImageFeatureCache(str(cropping), tmp_path, size).paths([plain, marked]))
        assert torch.equal(*features) != sees_the_mark
