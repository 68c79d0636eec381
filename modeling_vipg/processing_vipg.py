"""Text and images to the model's inputs, and its outputs back to text."""

import copy
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from spacy.language import Language
from transformers import BatchFeature, PreTrainedTokenizerBase, ProcessorMixin

from modeling_vipg.checkpoint_format import FORMAT_VERSION
from modeling_vipg.configuration_vipg import ViPGConfig, check_choice
from modeling_vipg.modeling_vipg import IGNORED_LABEL
from modeling_vipg.rewording.scope import cannot_restyle
from processors.checkpoints import check_format_version, hub_options, local_folder, processor_settings
from processors.images.features import ImageFeatureCache, ImageInput, load_features
from processors.lexicon.table import Lexicon, everyday_lexicon
from processors.restyle.analysis.reading import Reading
from processors.restyle.planner import DEFAULT_DIVERSITY, plan_drafts
from processors.sequences.fact_sequence import STYLE_TOKENS, FactSequence, own_slots
from processors.sequences.object_sequence import NOUN_TAGS, ObjectsAndRelation, split_objects, tag_words
from processors.sequences.vocabulary import SPECIAL_TOKENS
from processors.tagger import load_tagger
from processors.text.ngram_counts import Usage
from processors.text.parsed_sentence import ParsedSentence, parse_sentences
from processors.text.words import as_typed, capitalise

TAGGER_FOLDER, USAGE_FILE, LEXICON_FILE = "tagger", "usage.json", "lexicon.tsv"
_SPECIAL_TOKEN = re.compile("|".join(SPECIAL_TOKENS + STYLE_TOKENS))

Split = ObjectsAndRelation | FactSequence


class ViPGProcessor(ProcessorMixin):
    """Makes the object and relation sequences from text, and frozen backbone features from images.

    Args:
        tokenizer: The subword vocabulary.
        tagger: A spaCy pipeline, or the name or folder of one. It is saved with the processor.
        object_scope: Which words are objects. It must match the model's setting.
        image_backbone: A vision Transformer with a class token and a square grid of patches.
        image_grid: Average the patches down to this many a side. `None` keeps them all.
        feature_cache_dir: Where image features are kept. It belongs to the machine, and isn't saved.
        usage: For `object_scope="facts"`, how often the training captions use each run of words.
        lexicon: For `object_scope="facts"`, the words that may replace each other, or the file that lists them.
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
    ) -> None:
        check_format_version(format_version, FORMAT_VERSION)
        check_choice("object_scope", object_scope)
        super().__init__(tokenizer)
        self.tagger = tagger if isinstance(tagger, Language) else load_tagger(tagger)
        self.object_scope = object_scope
        self.image_backbone = image_backbone
        self.image_grid = image_grid
        self.format_version = format_version
        self._feature_cache = ImageFeatureCache(image_backbone, feature_cache_dir)
        self._special_ids = tokenizer.get_added_vocab()
        self.usage = usage or Usage()
        self.lexicon = Lexicon.read(lexicon) if isinstance(lexicon, str | Path) else lexicon or everyday_lexicon()
        if object_scope == "facts" and not self._special_ids.keys() >= set(STYLE_TOKENS):
            raise ValueError("object_scope='facts' needs a tokenizer with style tokens, as the faithful recipe makes.")
        if object_scope == "facts" and "parser" not in self.tagger.pipe_names:
            raise ValueError("object_scope='facts' needs a spaCy pipeline with a parser.")

    @property
    def model_input_names(self) -> list[str]:
        return ["input_ids", "attention_mask", "image_features"]

    def __call__(
        self,
        text: str | Iterable[str] | None = None,
        images: ImageInput | Iterable[ImageInput] | None = None,
        *,
        objects: Sequence[str] | Sequence[Sequence[str]] | None = None,
        return_labels: bool = False,
        padding: bool = True,
        return_tensors: str | None = None,
    ) -> BatchFeature:
        """A batch for the model. Nothing is ever truncated.

        Args:
            text: One caption or several.
            images: A path or a PIL image for each row.
            objects: In place of `text`, the nouns of each row, for the caption branch.
            return_labels: Add the text itself as `labels`, which the loss needs.
        """
        if text is not None and objects is not None:
            raise ValueError("Give either text or objects, not both.")
        pictures = (
            [images] if isinstance(images, str | os.PathLike | Image.Image) else list(() if images is None else images)
        )
        if text is not None:
            splits = self.split(text, restyle=not return_labels)
        else:
            splits = self._split_object_lists([[] for _ in pictures] if objects is None else objects)
        if not splits:
            raise ValueError("There is no text to process.")
        data = self.encode(splits, return_labels, padding)
        if images is not None:
            if len(pictures) != len(splits):
                raise ValueError(f"Got {len(pictures)} images for {len(splits)} texts. Give one for each.")
            data["image_features"] = self._load_features(self.cache_images(pictures))
        return BatchFeature(data, tensor_type=return_tensors)

    def encode(self, splits: Sequence[Split], labels: bool = False, pad: bool = True) -> dict[str, Any]:
        """The token ids of what `split` gave, as lists."""
        data = {"input_ids": self.token_ids([split.sequence for split in splits])}
        data["attention_mask"] = [[1] * len(row) for row in data["input_ids"]]
        if labels:
            data["labels"] = self.token_ids([[*split.words, self.tokenizer.eos_token] for split in splits])
        return self._pad(data) if pad else data

    def split(self, text: str | Iterable[str], restyle: bool = False) -> Sequence[Split]:
        """Each text's `objects` and `relation`. Printed, one reads as the last row of the paper's Table 1.

        With `object_scope="facts"` there are only `objects`, in the text's own style or, if `restyle`, in another.
        """
        texts = [text] if isinstance(text, str) else list(text)
        for index, item in enumerate(texts):
            if not isinstance(item, str):
                raise TypeError(f"Text {index} is {type(item).__name__}, not a string.")
        if self.object_scope != "facts":
            return [self._split_tagged(tagged) for tagged in tag_words(self.tagger, texts)]
        return [self._fact_sequence(sentence, restyle) for sentence in parse_sentences(self.tagger, texts)]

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
        """With `skip_special_tokens=True`, text as a person would type it."""
        decoded = self.tokenizer.decode(token_ids, **kwargs)

        def tidy(text: str) -> str:
            if kwargs.get("skip_special_tokens"):
                return capitalise(as_typed(text))
            return _SPECIAL_TOKEN.sub(r" \g<0>", text).lstrip()

        return tidy(decoded) if isinstance(decoded, str) else list(map(tidy, decoded))

    def batch_decode(self, sequences: Any, **kwargs: Any) -> list[str]:
        return [self.decode(token_ids, **kwargs) for token_ids in sequences]

    def check_fits(self, config: ViPGConfig) -> None:
        """Raise an error if a model with this config would misread our output."""
        if self.object_scope != config.object_scope:
            raise ValueError(
                f"The processor's object_scope is {self.object_scope!r}, but the model's is {config.object_scope!r}."
            )
        if len(self.tokenizer) != config.vocab_size:
            raise ValueError(f"The processor has {len(self.tokenizer)} tokens, but the model has {config.vocab_size}.")

    def to_dict(self) -> dict[str, Any]:
        settings = copy.copy(self)
        del settings.tagger, settings._feature_cache, settings.usage, settings.lexicon
        return ProcessorMixin.to_dict(settings)

    def save_pretrained(self, save_directory: str | os.PathLike[str], push_to_hub: bool = False, **kwargs: Any) -> Any:
        if push_to_hub:  # The library would upload only the files that it wrote itself.
            self.save_pretrained(save_directory)
            return self.push_to_hub(kwargs.pop("repo_id", Path(save_directory).name), **kwargs)
        files = super().save_pretrained(os.fspath(save_directory), **kwargs)
        self.tagger.to_disk(Path(save_directory) / TAGGER_FOLDER)
        if self.object_scope == "facts":
            self.usage.write(Path(save_directory) / USAGE_FILE)
            self.lexicon.write(Path(save_directory) / LEXICON_FILE)
        return files

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> "ViPGProcessor":
        """`tagger=` names any spaCy pipeline to use in place of the saved one."""
        name, subfolder = pretrained_model_name_or_path, kwargs.get("subfolder", "")
        settings, hub = processor_settings(cls, name, FORMAT_VERSION, kwargs), hub_options(kwargs)
        folder = local_folder(name, (f"{TAGGER_FOLDER}/*", USAGE_FILE, LEXICON_FILE), kwargs)
        kwargs.setdefault("tagger", folder / TAGGER_FOLDER)
        if settings.get("object_scope") == "facts":
            kwargs.setdefault("lexicon", folder / LEXICON_FILE)
            try:
                kwargs.setdefault("usage", Usage.read(folder / USAGE_FILE))
            except (OSError, ValueError, TypeError) as error:
                raise OSError(f"The checkpoint {name} is corrupt: {USAGE_FILE} cannot be read ({error}).") from error
        if "tokenizer" not in kwargs:
            try:
                kwargs["tokenizer"] = cls._load_tokenizer_from_pretrained("tokenizer", name, subfolder, **hub)
            except Exception as error:  # `tokenizers` raises a bare Exception.
                raise OSError(f"The checkpoint {name} is corrupt: its tokenizer cannot be read ({error}).") from error
        return cls.from_dict(settings, **kwargs)

    def _fact_sequence(self, sentence: ParsedSentence, restyle: bool) -> FactSequence:
        draft = None
        if restyle and not cannot_restyle(reading := Reading(sentence, self.usage, self.lexicon)):
            draft = next(plan_drafts(reading, DEFAULT_DIVERSITY, seed=0), None)
        return FactSequence.of(draft.slots if draft else own_slots(sentence), sentence.stop)

    def _split_tagged(self, tagged: Sequence[tuple[str, str]]) -> Split:
        if self.object_scope == "facts":
            words = [word.lower() for word, _ in tagged]
            return FactSequence(words, words)
        return split_objects(tagged, NOUN_TAGS if self.object_scope == "nouns" else ())

    def _split_object_lists(self, objects: Sequence[str] | Sequence[Sequence[str]]) -> list[Split]:
        if isinstance(objects, str):
            raise TypeError("objects is a list of nouns, or one such list for each image.")
        rows: Sequence[Any] = [objects] if objects and isinstance(objects[0], str) else objects
        splits = []
        for nouns in rows:
            # The caller says that these are nouns. The tagger only tells singular from plural.
            phrases = tag_words(self.tagger, (f"the {noun}" for noun in nouns))
            tagged = [(word, tag if tag in NOUN_TAGS else "NN") for phrase in phrases for word, tag in phrase[1:]]
            splits.append(self._split_tagged(tagged))
        return splits

    def token_ids(self, rows: Sequence[Sequence[str]]) -> list[list[int]]:
        """The ids of rows of lower-case words and special tokens."""
        ids = {token: [token_id] for token, token_id in self._special_ids.items()}
        if words := list({word for row in rows for word in row} - ids.keys()):
            ids.update(zip(words, self.tokenizer(words, add_special_tokens=False)["input_ids"], strict=True))
        return [[token_id for word in row for token_id in ids[word]] for row in rows]

    def _pad(self, columns: dict[str, list[list[int]]]) -> dict[str, list[list[int]]]:
        fill = {"input_ids": self.tokenizer.pad_token_id, "attention_mask": 0, "labels": IGNORED_LABEL}
        widths = {name: max(map(len, rows)) for name, rows in columns.items()}
        return {name: [row + [fill[name]] * (widths[name] - len(row)) for row in columns[name]] for name in columns}

    def _load_features(self, files: Sequence[str | Path]) -> torch.Tensor:
        return torch.stack([load_features(file, self.image_grid) for file in files])
