"""Text and images to the model's inputs, and its outputs back to text."""

import copy
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from inspect import signature
from numbers import Integral
from pathlib import Path
from typing import Any

import torch
from spacy.language import Language
from transformers import BatchFeature, PreTrainedTokenizerBase, ProcessorMixin

from modeling_vipg.checkpoint_format import FORMAT_VERSION
from modeling_vipg.configuration_vipg import ViPGConfig, check_choice
from modeling_vipg.modeling_vipg import IGNORED_LABEL
from processors.checkpoints import check_format_version, local_folder, processor_settings
from processors.hub import HubOptions, Pushable, options_to_pass_on
from processors.images.features import ImageFeatureCache, ImageInput, is_one_image, load_features
from processors.lexicon.table import Lexicon, everyday_lexicon
from processors.sequences.fact_sequence import STYLE_TOKENS, FactSequence
from processors.sequences.object_sequence import NOUN_TAGS, ObjectsAndRelation, tag_words
from processors.sequences.sequencers import SEQUENCERS
from processors.sequences.text_sequence import TextSequence
from processors.sequences.vocabulary import SPECIAL_TOKENS
from processors.tagger import load_tagger
from processors.text.ngram_counts import Usage

TAGGER_FOLDER, USAGE_FILE, LEXICON_FILE = "tagger", "usage.json", "lexicon.tsv"
_PART_FILES = {"usage": USAGE_FILE, "lexicon": LEXICON_FILE}
_SPECIAL_TOKEN = re.compile("|".join(SPECIAL_TOKENS + STYLE_TOKENS))

Split = ObjectsAndRelation | FactSequence | TextSequence


def _strings(text: str | Iterable[str]) -> list[str]:
    texts = [text] if isinstance(text, str) else list(text)
    for index, item in enumerate(texts):
        if not isinstance(item, str):
            raise TypeError(f"Text {index} is {type(item).__name__}, not a string.")
    return texts


class ViPGProcessor(Pushable, ProcessorMixin):
    """Makes the object and relation sequences from text, and frozen backbone features from images.

    Args:
        tokenizer: The subword vocabulary.
        tagger: A spaCy pipeline, or the name or folder of one. It is saved with the processor.
        object_scope: Which words are objects. It must match the model's setting.
        image_backbone: A vision Transformer with a class token and a square grid of patches.
        image_grid: Average the patches down to this many a side. `None` keeps them all.
        feature_cache_dir: Where image features are kept. It belongs to the machine, and isn't saved.
        image_size: Stretch each photo to this many pixels a side. `None` leaves that to the backbone, which may crop.
        usage: For the rule-based writer, how often the training captions use each run of words.
        lexicon: For a checked model, the words that may replace each other, or the file that lists them.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        tagger: Language | str | Path,
        object_scope: str = "nouns",
        image_backbone: str = "google/vit-base-patch16-224-in21k",
        image_grid: int | None = None,
        feature_cache_dir: str | Path | None = None,
        format_version: int = FORMAT_VERSION,
        usage: Usage | None = None,
        lexicon: Lexicon | str | Path | None = None,
        image_size: int | None = None,
    ) -> None:
        check_format_version(format_version, FORMAT_VERSION)
        check_choice("object_scope", object_scope)
        super().__init__(tokenizer)
        self.tagger = tagger if isinstance(tagger, Language) else load_tagger(tagger)
        self.object_scope = object_scope
        self.image_backbone = image_backbone
        self.image_grid = image_grid
        self.image_size = image_size
        self.format_version = format_version
        self._feature_cache = ImageFeatureCache(image_backbone, feature_cache_dir, image_size)
        self.sequencer = SEQUENCERS[object_scope](tokenizer, self.tagger)
        self.usage = usage or Usage()
        self.lexicon = Lexicon.read(lexicon) if isinstance(lexicon, str | Path) else lexicon or everyday_lexicon()
        if not self.sequencer.special_ids.keys() >= set(tokens := self.sequencer.needed_tokens):
            raise ValueError(f"object_scope={object_scope!r} needs a tokenizer with {tokens[0]} and its kin.")
        if missing := [name for name in self.sequencer.needed_pipes if name not in self.tagger.pipe_names]:
            raise ValueError(f"object_scope={object_scope!r} needs a spaCy pipeline with a {missing[0]}.")

    @property
    def model_input_names(self) -> list[str]:
        return ["input_ids", "attention_mask", "image_features"]

    @property
    def hub(self) -> HubOptions:
        """The options that it was loaded with, which hold for the other models that it or its pipeline fetches."""
        return self._feature_cache.hub

    def __call__(
        self,
        text: str | Iterable[str] | None = None,
        images: ImageInput | Iterable[ImageInput] | None = None,
        *,
        objects: Sequence[str] | Sequence[Sequence[str]] | None = None,
        text_target: str | Iterable[str] | None = None,
        return_labels: bool = False,
        padding: bool = True,
        return_tensors: str | None = None,
    ) -> BatchFeature:
        """A batch for the model. Nothing is ever truncated.

        Args:
            text: One caption or several.
            images: A path or a PIL image for each row.
            objects: In place of `text`, the nouns of each row, for the caption branch.
            text_target: For a model that learns from pairs, each text's rewrite, which becomes its `labels`.
            return_labels: Add the text itself as `labels`, which the loss needs.
        """
        if text is not None and objects is not None:
            raise ValueError("Give either text or objects, not both.")
        listed: Any = [images] if is_one_image(images) else () if images is None else images
        pictures = list(listed)
        if text is not None:
            splits: Sequence[Split] = self.split(text) if text_target is None else self.split_pairs(text, text_target)
        else:
            splits = self._split_object_lists([[] for _ in pictures] if objects is None else objects)
        if not splits:
            raise ValueError("There is no text to process.")
        data = self.encode(splits, return_labels or text_target is not None, padding)
        if images is not None:
            if len(pictures) != len(splits):
                raise ValueError(f"Got {len(pictures)} images for {len(splits)} texts. Give one for each.")
            data["image_features"] = self._load_features(self.cache_images(pictures))
        return BatchFeature(data, tensor_type=return_tensors)

    def encode(self, splits: Sequence[Split], labels: bool = False, pad: bool = True) -> dict[str, Any]:
        """The token ids of what `split` gave, as lists."""
        data = {"input_ids": self.sequencer.input_ids(splits)}
        data["attention_mask"] = [[1] * len(row) for row in data["input_ids"]]
        if labels:
            data["labels"] = self.sequencer.labels(splits)
        return self._pad(data) if pad else data

    def split(self, text: str | Iterable[str]) -> Sequence[Split]:
        """What the model reads for each text. The paper's, printed, reads as the last row of its Table 1."""
        return self.sequencer.split(_strings(text))

    def cache_images(self, images: Iterable[ImageInput], device: str | torch.device = "cpu") -> list[Path]:
        """The file that holds each image's features. Images that aren't in the cache are encoded first."""
        return self._feature_cache.paths(images, device)

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        """A training batch, from unpadded rows whose `feature_file`, if any, came from `cache_images`."""
        names = [name for name in ("input_ids", "attention_mask", "labels") if name in rows[0]]
        padded = self._pad({name: [list(row[name]) for row in rows] for name in names})
        batch = {name: torch.tensor(column) for name, column in padded.items()}
        if pictured := [at for at, row in enumerate(rows) if row.get("feature_file")]:
            features = self._load_features([rows[at]["feature_file"] for at in pictured])
            # In a mixed batch, a row with no photo gets a blank one.
            batch["image_features"] = features.new_zeros(len(rows), *features.shape[1:])
            batch["image_features"][pictured] = features
        return batch

    def decode(self, token_ids: Any, **kwargs: Any) -> Any:
        """With `skip_special_tokens=True`, text as a person would type it. `Trainer`'s padding is passed over."""
        ids = token_ids.tolist() if hasattr(token_ids, "tolist") else token_ids
        if isinstance(ids, list) and ids and not isinstance(ids[0], Integral):
            return self.batch_decode(ids, **kwargs)
        token_ids = [token for token in ids if token != IGNORED_LABEL] if isinstance(ids, list) else ids
        decoded = self.tokenizer.decode(token_ids, **kwargs)
        if kwargs.get("skip_special_tokens"):
            return self.sequencer.as_typed(decoded)
        return _SPECIAL_TOKEN.sub(r" \g<0>", decoded).lstrip()

    def batch_decode(self, sequences: Any, **kwargs: Any) -> list[str]:
        return [self.decode(token_ids, **kwargs) for token_ids in sequences]

    def check_fits(self, config: ViPGConfig) -> None:
        """Raise an error if a model with this config would misread our output."""
        if self.object_scope != config.object_scope:
            raise ValueError(
                f"The processor's object_scope is {self.object_scope!r}, but the model's is {config.object_scope!r}."
            )
        is_padded = config.vocab_size % 8 == 0 and 0 < config.vocab_size - len(self.tokenizer) < 128
        if len(self.tokenizer) != config.vocab_size and not is_padded:
            raise ValueError(f"The processor has {len(self.tokenizer)} tokens, but the model has {config.vocab_size}.")

    def to_dict(self) -> dict[str, Any]:
        settings = copy.copy(self)
        del settings.tagger, settings._feature_cache, settings.usage, settings.lexicon, settings.sequencer
        return ProcessorMixin.to_dict(settings)

    def save_files(self, folder: Path, **kwargs: Any) -> Any:
        files = ProcessorMixin.save_pretrained(self, str(folder))
        self.tagger.to_disk(folder / TAGGER_FOLDER)
        for part in self.sequencer.saved_parts:
            getattr(self, part).write(folder / _PART_FILES[part])
        return files

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> "ViPGProcessor":
        """`tagger=` names any spaCy pipeline to use in place of the saved one."""
        name = pretrained_model_name_or_path
        settings = processor_settings(cls, name, FORMAT_VERSION, kwargs)
        folder = local_folder(name, (f"{TAGGER_FOLDER}/*", "tokenizer*", USAGE_FILE, LEXICON_FILE), kwargs)
        kwargs.setdefault("tagger", folder / TAGGER_FOLDER)
        check_choice("object_scope", scope := settings.get("object_scope"))
        if "lexicon" in SEQUENCERS[scope].saved_parts:
            kwargs.setdefault("lexicon", folder / LEXICON_FILE)
        if "usage" in SEQUENCERS[scope].saved_parts:
            try:
                kwargs.setdefault("usage", Usage.read(folder / USAGE_FILE))
            except (OSError, ValueError, TypeError) as error:
                raise OSError(f"The checkpoint {name} is corrupt: {USAGE_FILE} cannot be read ({error}).") from error
        if "tokenizer" not in kwargs:
            try:
                kwargs["tokenizer"] = cls._load_tokenizer_from_pretrained("tokenizer", str(folder), "")
            except Exception as error:  # `tokenizers` raises a bare Exception.
                raise OSError(f"The checkpoint {name} is corrupt: its tokenizer cannot be read ({error}).") from error
        given = settings | kwargs
        processor = cls(**{part: given[part] for part in signature(cls).parameters if part in given})
        processor._feature_cache.hub = options_to_pass_on(name, kwargs)
        return processor

    def split_pairs(self, text: str | Iterable[str], text_target: str | Iterable[str]) -> list[TextSequence]:
        texts, rewrites = _strings(text), _strings(text_target)
        if self.object_scope != "text":
            raise ValueError("This model learns from captions, not from pairs. Use return_labels=True.")
        if len(texts) != len(rewrites):
            raise ValueError(f"Got {len(rewrites)} targets for {len(texts)} texts. Give one for each.")
        # A third of the pairs, by their length, leave the opening to the model.
        return [TextSequence.of_pair(*pair, len("".join(pair)) % 3 > 0) for pair in zip(texts, rewrites, strict=True)]

    def _split_object_lists(self, objects: Sequence[str] | Sequence[Sequence[str]]) -> list[Split]:
        if isinstance(objects, str):
            raise TypeError("objects is a list of nouns, or one such list for each image.")
        rows: Sequence[Any] = [objects] if objects and isinstance(objects[0], str) else objects
        splits = []
        for nouns in rows:
            # The caller says that these are nouns. The tagger only tells singular from plural.
            phrases = tag_words(self.tagger, (f"the {noun}" for noun in nouns))
            tagged = [(word, tag if tag in NOUN_TAGS else "NN") for phrase in phrases for word, tag in phrase[1:]]
            splits.append(self.sequencer.split_tagged(tagged))
        return splits

    def _pad(self, columns: dict[str, list[list[int]]]) -> dict[str, list[list[int]]]:
        fill = {"input_ids": self.tokenizer.pad_token_id, "attention_mask": 0, "labels": IGNORED_LABEL}
        widths = {name: max(map(len, rows)) for name, rows in columns.items()}
        return {name: [row + [fill[name]] * (widths[name] - len(row)) for row in columns[name]] for name in columns}

    def _load_features(self, files: Sequence[str | Path]) -> torch.Tensor:
        return torch.stack([load_features(file, self.image_grid) for file in files])
