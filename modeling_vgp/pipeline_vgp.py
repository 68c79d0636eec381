"""The "grounded-paraphrase-extraction" task: find the phrases, score their pairs, and cluster them."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NotRequired, TypedDict

import numpy as np

from modeling_vgp.configuration_vgp import check_choice
from modeling_vgp.extraction.clustering import Labels, Matrix
from modeling_vgp.extraction.confidence import cluster_score
from modeling_vgp.extraction.similarities import BATCH_SIZE, CaptionedImage, Scores, score_images
from modeling_vgp.processing_vgp import VGPProcessor
from modeling_vgp.scorers.limits import check_characters, check_phrases
from processors.phrases.places import Phrase, Span, check_captions, check_spans, phrases_at
from processors.pipelines import BlockPipeline

TASK = "grounded-paraphrase-extraction"
# Inputs are read this many batches ahead, so that images with like numbers of phrases can share a batch.
BATCHES_PER_BLOCK = 8
# A block ends sooner once it has this much text, all of which the phrase finder reads together.
_CHARACTERS_PER_BLOCK = 150_000
_CAPTIONS_PER_CALL = 512


class Cluster(TypedDict):
    phrases: list[Phrase]
    score: float
    box: NotRequired[list[float]]


@dataclass
class Extraction:
    """One input on its way through the pipeline. Only if its `fault` is an unreadable photo can it have clusters."""

    image: CaptionedImage = field(default_factory=lambda: CaptionedImage([], []))
    fault: Exception | None = None
    warning: str = ""
    clusters: list[Cluster] = field(default_factory=list)
    attention: list[Matrix] = field(default_factory=list)  # For each cluster, (grid, grid), if the photo was read.


class GroundedParaphrasePipeline(BlockPipeline):
    """Groups the phrases of an image's captions by the thing that they name. See docs/reference/pipelines.md."""

    processor: VGPProcessor

    def set_up(self) -> None:
        if not isinstance(self.processor, VGPProcessor):
            raise TypeError("The extraction pipeline needs a VGPProcessor, as processor=.")
        self.processor.check_fits(self.model.config)

    def __call__(self, inputs: Any, *, num_workers: int | None = None, **options: Any) -> Any:
        """One image gives its clusters, and a list or tuple a list of those. Other iterables stream."""
        return self.respond(
            inputs, num_workers, lambda items: map(_clusters_or_error, enumerate(self.extractions(items, **options)))
        )

    def extractions(self, inputs: Iterable[Any], batch_size: int | None = None, **options: Any) -> Iterator[Extraction]:
        """For the commands: a bad input gives its fault in place of raising it, and the stream goes on."""
        options = self._postprocess_params | self._sanitize_parameters(**options)[2]
        size = self.batch_size(batch_size, BATCH_SIZE)
        blocks = map(self.preprocess, _blocks(map(self._read, inputs), size * BATCHES_PER_BLOCK))
        return (
            each
            for block in blocks
            for each in self.postprocess(block, self.forward(block, batch_size=size), **options)
        )

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        options = {name: value for name, value in options.items() if value is not None}
        if unknown := sorted(options.keys() - {"clustering", "threshold"}):
            raise ValueError(f"There is no option {unknown[0]!r}. The options are batch_size, clustering, threshold.")
        if "clustering" in options:
            check_choice("clustering", options["clustering"])
        if not isinstance(threshold := options.get("threshold", 0), Real) or not 0 <= float(threshold) <= 1:
            raise ValueError(f"threshold must be a number from 0 to 1, not {threshold!r}.")
        return {}, {}, options

    def preprocess(self, block: list[Extraction]) -> list[Extraction]:
        # An image that came without phrases has no list of them yet, not even an empty one for each caption.
        unmarked = [each.image for each in block if not each.image.spans]
        captions = sorted({caption for image in unmarked for caption in image.captions})
        found: dict[str, list[Span]] = {}
        for start in range(0, len(captions), _CAPTIONS_PER_CALL):
            some = captions[start : start + _CAPTIONS_PER_CALL]
            found.update(zip(some, self.processor.find_phrases(some), strict=True))
        for image in unmarked:
            image.spans = [found[caption] for caption in image.captions]
        return list(map(_within_limit, block))

    def _forward(self, block: list[Extraction], batch_size: int) -> list[Scores]:
        return score_images(self.model, self.processor, [each.image for each in block], batch_size)

    def postprocess(
        self,
        block: list[Extraction],
        scores: list[Scores],
        clustering: str | None = None,
        threshold: float | None = None,
    ) -> list[Extraction]:
        method = clustering or ("average_linkage" if threshold is not None else self.model.config.clustering)
        if threshold is not None and method != "average_linkage":
            raise ValueError("threshold is for average linkage. Affinity propagation has the config's preference.")
        for each, scored in zip(block, scores, strict=True):
            phrases = phrases_at(each.image.captions, each.image.spans)
            for members in _groups(scored.clusters(self.model.config, method, threshold), phrases):
                rows = np.unique(scored.rows[members])
                score = cluster_score(scored.similarity, rows, self.model.config.cluster_calibration)
                each.clusters.append({"phrases": [phrases[at] for at in members], "score": score})
                if scored.boxes is not None:
                    each.clusters[-1]["box"] = [round(float(side), 4) for side in scored.boxes[rows].mean(0)]
                if scored.attention is not None:
                    side = round(scored.attention.shape[1] ** 0.5)
                    each.attention.append(scored.attention[rows].mean(0).reshape(side, side))
        return block

    def _read(self, item: Any) -> Extraction:
        config = self.model.config
        if not isinstance(item, Mapping):
            return Extraction(fault=TypeError(f'give a dict such as {{"captions": [...]}}, not {type(item).__name__}.'))
        try:
            if "captions" not in item:
                raise ValueError(f"there is no 'captions' key, only {list(item)}.")
            captions, photo = check_captions(item["captions"]), item.get("image")
            check_characters(captions)
            spans = [] if item.get("phrases") is None else check_spans(captions, item["phrases"])
            read = Extraction(CaptionedImage(captions, spans))
            if photo is None and config.needs_image:
                raise ValueError(f"the {config.scorer} scorer needs the photo.")
            if photo is not None and config.takes_image:
                with self.turns:
                    [read.image.feature_file] = self.processor.cache_images([photo], self.device)
            elif photo is not None:
                read.warning = "This model reads only text, so it ignores the photo."
        except OSError as error:
            if error.errno:  # Not this photo's fault, but that of the disk under the feature cache.
                raise
            return Extraction(fault=error) if config.needs_image else Extraction(read.image, error)
        except (TypeError, ValueError) as error:
            return Extraction(fault=error)
        return read


def _blocks(extractions: Iterable[Extraction], size: int) -> Iterator[list[Extraction]]:
    block, characters = [], 0
    for each in extractions:
        block.append(each)
        characters += sum(map(len, each.image.captions))
        if len(block) == size or characters > _CHARACTERS_PER_BLOCK:
            yield block
            block, characters = [], 0
    if block:
        yield block


def _within_limit(extraction: Extraction) -> Extraction:
    image = extraction.image
    phrases = {(caption, span) for caption, spans in zip(image.captions, image.spans, strict=True) for span in spans}
    try:
        check_phrases([span for _, span in phrases])
    except ValueError as error:
        return Extraction(fault=error)
    return extraction


def _clusters_or_error(numbered: tuple[int, Extraction]) -> list[Cluster]:
    index, extraction = numbered
    if fault := extraction.fault:
        kind = next(kind for kind in (OSError, TypeError, ValueError) if isinstance(fault, kind))
        raise kind(f"Input {index}: {fault}") from fault
    if extraction.warning:
        warnings.warn(extraction.warning, stacklevel=3)
    return extraction.clusters


def _groups(labels: Labels, phrases: Sequence[Phrase]) -> list[list[int]]:
    """Each cluster's phrases in reading order, and the clusters in the order of their first phrases."""
    groups: dict[int, list[int]] = {}
    for at in sorted(range(len(phrases)), key=lambda at: (phrases[at]["caption"], phrases[at]["start"])):
        groups.setdefault(labels[at], []).append(at)
    return list(groups.values())
