"""An image's captions, phrases and photo to the model's inputs."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from transformers import BatchFeature, ProcessorMixin

from modeling_vgp.checkpoint_format import FORMAT_VERSION
from modeling_vgp.configuration_vgp import VGPConfig, check_choice
from modeling_vgp.scorers.limits import check_characters, check_phrases
from processors.checkpoints import check_format_version, local_folder, processor_settings
from processors.hub import Pushable, options_to_pass_on
from processors.images.features import ImageFeatureCache, ImageInput, is_one_image, load_features
from processors.phrases.features import fisher_vectors, phrase_words, word_embedding_average
from processors.phrases.finder import PhraseFinder
from processors.phrases.places import Span, check_captions, check_spans, covered_words, is_content_word
from processors.phrases.word_pieces import NO_PIECE, NO_WORD, PIECES_FILE, word_pieces
from processors.phrases.word_vectors import PADDING, WordVectors
from processors.text.words import find_words

FITTED_FILE = "phrase_features.safetensors"
_WORD_INPUTS = {"input_ids": PADDING, "word_keys": 0, "caption_ids": -1, "phrase_spans": (0, 1)}
_PIECE_INPUTS = {"piece_ids": NO_PIECE, "piece_words": NO_WORD}


def padded(rows: Sequence[Sequence[Any]], fill: Any) -> Tensor:
    """Rows of any length, even none, as one tensor of the type of `fill`."""
    batch = np.full((len(rows), max(1, *map(len, rows)), *np.shape(fill)), fill)
    for index, row in enumerate(rows):
        if len(row):
            batch[index, : len(row)] = row
    return torch.from_numpy(batch)


def _phrase_pairs(text: Any, text_pair: Any) -> tuple[list[list[str]], list[Any]]:
    """Each pair as two captions, each of which is one phrase, up to any marks at its end."""
    sides = [[side] if isinstance(side, str) else list(side) for side in (text, text_pair)]
    if len(sides[0]) != len(sides[1]) or not sides[0]:
        raise ValueError(f"Got {len(sides[0])} of text and {len(sides[1])} of text_pair. Give one of each for a pair.")

    def whole(index: int, phrase: Any) -> list[Span]:
        if not isinstance(phrase, str) or not phrase.strip():
            raise ValueError(f"Pair {index} needs two phrases, and has {phrase!r}.")
        ends = (word.end() for word in find_words(phrase) if any(map(str.isalnum, word[0])))
        return [(0, max(ends, default=len(phrase)))]

    pairs = [list(pair) for pair in zip(*sides, strict=True)]
    return pairs, [[whole(index, phrase) for phrase in pair] for index, pair in enumerate(pairs)]


class VGPProcessor(Pushable, ProcessorMixin):
    """Finds phrases, and makes word vectors or phrase features from text, and frozen backbone features from photos.

    Args:
        finder: The phrase finder, which also holds the word vectors. Both are saved with the processor.
        phrase_features: "words" for the context scorer, or the paper's "wea", "fv" or "fv_cca".
        fitted: The mixture of "fv", and the projection of "fv_cca". `vgp train` fits them.
        image_backbone: A vision model with a square feature map.
        image_grid: Average the patches down to this many a side. `None` keeps them all.
        feature_cache_dir: Where image features are kept. It belongs to the machine, and isn't saved.
        image_size: Stretch each photo to this many pixels a side. `None` leaves that to the backbone, which may crop.
        pieces: The vocabulary of the model's text encoder, if it has one.
    """

    # `Trainer` asks every processor's tokenizer for its special tokens. Whole words need none.
    tokenizer = SimpleNamespace(bos_token_id=None, eos_token_id=None, pad_token_id=None)

    def __init__(
        self,
        finder: PhraseFinder,
        phrase_features: str = "words",
        fitted: Mapping[str, Tensor] | None = None,
        image_backbone: str = "google/vit-base-patch16-224-in21k",
        image_grid: int | None = None,
        feature_cache_dir: str | Path | None = None,
        format_version: int = FORMAT_VERSION,
        image_size: int | None = None,
        pieces: Tokenizer | None = None,
    ) -> None:
        check_format_version(format_version, FORMAT_VERSION)
        check_choice("phrase_features", phrase_features)
        super().__init__()
        self.finder = finder
        self.pieces = pieces
        self.phrase_features = phrase_features
        self.fitted = dict(fitted or {})
        self.image_backbone = image_backbone
        self.image_grid = image_grid
        self.image_size = image_size
        self.format_version = format_version
        self._feature_cache = ImageFeatureCache(image_backbone, feature_cache_dir, image_size)

    @property
    def vectors(self) -> WordVectors:
        return self.finder.vectors

    @property
    def feature_size(self) -> int:
        """What the model's `feature_size` must be."""
        if self.phrase_features in ("words", "wea"):
            return self.vectors.width
        if ("means" if self.phrase_features == "fv" else "projection") not in self.fitted:
            raise ValueError(f"The processor's {self.phrase_features} features aren't fitted. `vgp train` fits them.")
        return 2 * self.fitted["means"].numel() if self.phrase_features == "fv" else self.fitted["projection"].shape[1]

    @property
    def model_input_names(self) -> list[str]:
        text = [*_WORD_INPUTS, "word_vectors"] if self.phrase_features == "words" else ["phrase_features"]
        return [*text, *(_PIECE_INPUTS if self.pieces else ()), "phrase_mask", "image_features", "image_mask"]

    def __call__(
        self,
        captions: Sequence[str] | Sequence[Sequence[str]] | None = None,
        images: ImageInput | Sequence[ImageInput | None] | None = None,
        *,
        phrases: Sequence[Any] | None = None,
        text: str | Sequence[str] | None = None,
        text_pair: str | Sequence[str] | None = None,
        return_tensors: str = "pt",
    ) -> BatchFeature:
        """A batch of PyTorch tensors for the model, with the phrases in the order given or found.

        Args:
            captions: One image's captions, or a list of those for each image.
            images: A path or a PIL image, or one or `None` for each image.
            phrases: For each caption, `[start, end)` character offsets. Without it, `find_phrases` finds them.
            text: In place of `captions`, a phrase or a list of them, each to be scored against its `text_pair`.
                One photo then serves for all the pairs.
        """
        if return_tensors != "pt":
            raise ValueError(f"return_tensors must be 'pt', not {return_tensors!r}.")
        given_parts = [part is not None for part in (captions, phrases, text, text_pair)]
        if given_parts != [False, False, True, True] and (not given_parts[0] or any(given_parts[2:])):
            raise ValueError("Give either captions, with any phrases, or both text and text_pair.")
        if captions is None:
            pairs, spans = _phrase_pairs(text, text_pair)
            for_each: Any = [images] * len(pairs) if is_one_image(images) else images
            batch = self(pairs, for_each, phrases=spans)
            return BatchFeature({**batch, "is_pair": torch.ones(len(pairs), dtype=torch.bool)})
        single = not len(captions) or isinstance(captions[0], str)
        texts = [check_captions(row) for row in ([captions] if single else captions)]
        for row in texts:
            check_characters(row)
        given = list(map(self.find_phrases, texts)) if phrases is None else [phrases] if single else phrases
        listed: Any = [images] if is_one_image(images) else () if images is None else images
        photos = list(listed) or [None] * len(texts)
        if not len(texts) == len(given) == len(photos):
            raise ValueError(
                f"Got the captions of {len(texts)} images, {len(given)} phrase lists, {len(photos)} photos."
            )
        given = [check_spans(row, spans) for row, spans in zip(texts, given, strict=True)]
        for of_image in given:
            check_phrases([span for of_caption in of_image for span in of_caption])
        distinct = {id(photo): photo for photo in photos if photo is not None}
        files = dict(zip(distinct, self.cache_images(distinct.values()), strict=True))
        rows = [
            self.encode(row, spans) | {"feature_file": files.get(id(photo))}
            for row, spans, photo in zip(texts, given, photos, strict=True)
        ]
        return BatchFeature(self.collate(rows))

    def find_phrases(self, captions: Sequence[str]) -> list[list[Span]]:
        """For each caption, the `[start, end)` character offsets of its phrases."""
        captions = check_captions(captions)
        for caption in captions:
            check_characters([caption])
        return self.finder.find(captions)

    def encode(self, captions: Sequence[str], phrases: Sequence[Sequence[Span]]) -> dict[str, Any]:
        """One image's text as unpadded lists. A caption with no phrase is left out, as nothing would read it."""
        row: dict[str, list[Any]] = {name: [] for name in _WORD_INPUTS}
        keys: dict[str, int] = {}
        read = []
        for index, (caption, spans) in enumerate(zip(captions, phrases, strict=True)):
            matches = list(find_words(caption)) if spans else []
            words, places = [match[0].lower() for match in matches], [match.span() for match in matches]
            before = len(row["input_ids"])
            row["phrase_spans"] += [[before + at for at in covered_words(places, span)] for span in spans]
            row["input_ids"] += map(self.vectors.row, words)
            row["word_keys"] += [keys.setdefault(word, len(keys) + 1) if is_content_word(word) else 0 for word in words]
            row["caption_ids"] += [index] * len(words)
            read.append(words)
        return row | (word_pieces(self.pieces, read) if self.pieces else {})

    def cache_images(self, images: Iterable[ImageInput], device: str | torch.device = "cpu") -> list[Path]:
        """The file that holds each photo's features. Photos that aren't in the cache are encoded first."""
        return self._feature_cache.paths(images, device)

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
        """A batch, from rows of `encode`, each with the `feature_file` from `cache_images` if it has a photo."""
        batch = {name: padded([row[name] for row in rows], fill) for name, fill in _WORD_INPUTS.items()}
        batch["caption_ids"][:, 0].clamp_(min=0)  # A row with no phrase still needs a word to read.
        vectors = torch.nn.functional.embedding(batch["input_ids"], self.vectors.table)
        if self.phrase_features == "words":
            batch["word_vectors"] = vectors
            if self.pieces:
                batch |= {name: padded([row[name] for row in rows], fill) for name, fill in _PIECE_INPUTS.items()}
        else:
            members = phrase_words(batch["phrase_spans"], batch["word_keys"])[1]
            batch = {"phrase_features": self._pool(vectors, members)}
        batch["phrase_mask"] = padded([[True] * len(row["phrase_spans"]) for row in rows], False)
        if files := [row["feature_file"] for row in rows if row.get("feature_file")]:
            batch["image_features"] = torch.stack([load_features(file, self.image_grid)[1:] for file in files])
            batch["image_mask"] = torch.tensor([bool(row.get("feature_file")) for row in rows])
        return batch

    def check_fits(self, config: VGPConfig) -> None:
        """Raise an error if a model with this config would misread our output."""
        if (self.phrase_features == "words") != (config.scorer == "context"):
            raise ValueError(f"The {config.scorer} scorer cannot read the phrase_features {self.phrase_features!r}.")
        if bool(self.pieces) != bool(config.text_encoder):
            raise ValueError("Only one of the model and the processor is made for a text encoder.")
        if self.feature_size != config.feature_size:
            raise ValueError(
                f"The processor gives {self.feature_size} features, not the model's {config.feature_size}."
            )

    def to_dict(self) -> dict[str, Any]:
        settings = copy.copy(self)
        del settings.finder, settings.fitted, settings.pieces, settings._feature_cache
        return ProcessorMixin.to_dict(settings) | ({"has_pieces": True} if self.pieces else {})

    def save_files(self, folder: Path, **kwargs: Any) -> Any:
        files = ProcessorMixin.save_pretrained(self, str(folder))
        self.vectors.save(folder)
        self.finder.save(folder)
        if self.pieces:
            self.pieces.save(str(folder / PIECES_FILE))
        if self.phrase_features in ("fv", "fv_cca"):
            save_file({name: values.contiguous() for name, values in self.fitted.items()}, folder / FITTED_FILE)
        return files

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> "VGPProcessor":
        """A keyword, such as `feature_cache_dir`, replaces the saved setting."""
        name = pretrained_model_name_or_path
        saved = processor_settings(cls, name, FORMAT_VERSION, kwargs)
        if "phrase_features" not in saved:
            raise ValueError(f"{name} is not a VGP checkpoint.")
        folder = local_folder(name, ("word*", "phrase_*"), kwargs)
        try:
            finder = PhraseFinder.load(folder, WordVectors.load(folder))
            fitted = load_file(folder / FITTED_FILE) if saved["phrase_features"] in ("fv", "fv_cca") else None
            pieces = Tokenizer.from_file(str(folder / PIECES_FILE)) if saved.get("has_pieces") else None
        except Exception as error:  # `tokenizers` raises a bare Exception.
            raise OSError(f"The checkpoint {name} is corrupt: its processor cannot be read ({error}).") from error
        settings = saved | kwargs
        names = ("phrase_features", "image_backbone", "image_grid", "image_size", "feature_cache_dir", "format_version")
        processor = cls(
            finder, fitted=fitted, pieces=pieces, **{key: settings[key] for key in names if key in settings}
        )
        processor._feature_cache.hub = options_to_pass_on(name, kwargs)
        return processor

    def _pool(self, vectors: Tensor, members: Tensor) -> Tensor:
        if self.phrase_features == "wea":
            return word_embedding_average(vectors, members)
        features = fisher_vectors(vectors, members, self.fitted)
        if self.phrase_features == "fv":
            return features
        # Two phrases of unknown words would otherwise both be minus the centre, and look alike.
        return (features - self.fitted["centre"]) @ self.fitted["projection"] * features.any(-1, keepdim=True)
