"""`Trainer`, for images whose phrases are marked."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from datasets import Dataset
from torch.optim import Optimizer
from transformers import EvalPrediction, TrainerControl, TrainingArguments
from transformers.trainer_utils import PredictionOutput

from modeling_vgp.evaluation.calibration import calibrate
from modeling_vgp.evaluation.protocol import GoldImage, pair_scores, tune
from modeling_vgp.extraction.similarities import Scores, score_images
from modeling_vgp.metrics.ari import mean_ari
from modeling_vgp.metrics.pairwise import best_threshold
from modeling_vgp.modeling_vgp import VGPSimilarityModel
from modeling_vgp.processing_vgp import VGPProcessor
from modeling_vgp.scorers.loss import IGNORED_LABEL
from modeling_vgp.training.data import collate_with_labels, encode_table, gold_images, rows_for, thin_phrases
from modeling_vgp.training.muon import MuonWithAdamW
from modeling_vgp.training.strangers import Strangers
from processors.training.processes import joined
from processors.training.resuming_trainer import ResumingTrainer, choose_best_by, config_of

# On fewer, the best threshold is mostly chance, and does worse than the one that the model came with.
MIN_RETUNING_IMAGES = 200


class VGPTrainer(ResumingTrainer):
    """Trains a scorer on whole images, and then tunes its thresholds and its preference on `eval_dataset`.

    A model that has been tuned before keeps them, unless that set has `MIN_RETUNING_IMAGES` images or more.

    Both data sets have the columns `captions`, `phrases` and `chains`, and may have `boxes` and `image`. Evaluation
    reports `f1` at the best threshold, which picks the best checkpoint, and `ari` at the config's own setting.
    """

    processing_class: VGPProcessor
    control: TrainerControl
    optimizer: Optimizer | None
    smooths_itself = True

    def __init__(
        self,
        model: VGPSimilarityModel | None = None,
        args: TrainingArguments | None = None,
        *,
        processing_class: VGPProcessor,
        train_dataset: Dataset | None = None,
        eval_dataset: Dataset | dict[str, Dataset] | None = None,
        **kwargs: Any,
    ) -> None:
        processing_class.check_fits(config := config_of(model, kwargs.get("model_init")))
        args = joined(args)
        args.remove_unused_columns = False  # The collator makes the model's inputs from other columns.
        args._n_gpu = min(args.n_gpu, 1)  # `DataParallel` would part rows from their photos. Launch a process a GPU.
        choose_best_by("f1", args, eval_dataset)
        kwargs.setdefault("data_collator", partial(collate_with_labels, processing_class))
        data = {"train_dataset": train_dataset, "eval_dataset": eval_dataset}
        super().__init__(model, args, processing_class=processing_class, **data, **kwargs)
        if train_dataset is not None and "input_ids" not in train_dataset.column_names:
            self.train_dataset = encode_table(self._usable(train_dataset), processing_class, config)
        self._strangers = None
        if train_dataset is not None and config.lone_pair_size:
            nouns = self.train_dataset.select_columns(["input_ids", "phrase_spans", "clusters"])
            self._strangers = Strangers(nouns.to_list(), processing_class.vectors)
        self._validations = {name: self._gold(table) for name, table in _named(eval_dataset).items()}
        # Of several sets, the first is the one to tune on.
        self._validation = next(iter(self._validations.values()), None)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Optimizer:
        """With `use_muon` or a text encoder, `args.optim` isn't read. An optimizer given to the trainer comes first."""
        config = self.model.config
        if (config.use_muon or config.text_encoder) and self.optimizer is None and not self.optimizer_cls_and_kwargs:
            encoder = self.model.context.text_encoder.network if config.text_encoder else None
            self.optimizer = MuonWithAdamW(
                self.model, self.args, config.use_muon, encoder, config.encoder_learning_rate
            )
        return super().create_optimizer(*args, **kwargs)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        if self.model.config.scorer == "cosine":
            raise ValueError("The cosine scorer has no weights to train. Call `tune` for its thresholds.")
        result = super().train(*args, **kwargs)
        if self._validation is not None:
            self._tune_after_training(len(self._validation))
        return result

    def _tune_after_training(self, images: int) -> None:
        config = self.model.config
        was_tuned, before = config.pair_thresholds is not None, config.linkage_threshold
        if was_tuned and images < MIN_RETUNING_IMAGES:
            news = (
                f"The model keeps its thresholds: retuning takes {MIN_RETUNING_IMAGES} images, and eval_dataset has "
                f"{images}. Call `tune` to retune all the same."
            )
        else:
            self.tune()
            change = f"linkage_threshold goes from {before} to {config.linkage_threshold}"
            news = f"The thresholds are retuned on {images:,} images: {change}."
        if was_tuned and self.args.should_log:
            warnings.warn(news, stacklevel=3)

    def tune(self) -> None:
        """Set the config's thresholds, preference and calibration to those that do best on `eval_dataset`."""
        gold, scores = self._validation or [], self._score(self._validation)
        tune(self.model.config, gold, scores)
        calibrate(self.model.config, gold, scores)

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> Any:
        """Each process scores every image, which takes seconds, so there are no ragged results to gather."""
        if eval_dataset is None or isinstance(eval_dataset, str):
            sets = {eval_dataset: self._validations[eval_dataset]} if eval_dataset else self._validations or {"": []}
        else:
            sets = {name: self._gold(table) for name, table in _named(eval_dataset).items()}
        metrics: dict[str, float] = {}
        for name, gold in sets.items():
            metrics |= self._metrics(
                gold, self._score(gold), f"{metric_key_prefix}_{name}" if name else metric_key_prefix
            )
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, test_dataset: Dataset, ignore_keys: Any = None, metric_key_prefix: str = "test") -> Any:
        """The similarities and the labels, each (images, phrases, phrases) and padded with -100, and the metrics."""
        scores = self._score(gold := self._gold(test_dataset))
        return PredictionOutput(*_as_arrays(gold, scores), self._metrics(gold, scores, metric_key_prefix))

    def _metrics(self, gold: list[GoldImage], scores: list[Scores], prefix: str) -> dict[str, float]:
        firsts = [image.first_mentions() for image in gold]
        found = [each.clusters(self.model.config)[mask] for each, mask in zip(scores, firsts, strict=True)]
        truth = [image.clusters[mask] for image, mask in zip(gold, firsts, strict=True)]
        figures = {"f1": best_threshold(*pair_scores(gold, scores))[1], "ari": mean_ari(found, truth) or 0.0}
        if self.compute_metrics:
            figures |= self.compute_metrics(EvalPrediction(*_as_arrays(gold, scores)))
        return {f"{prefix}_{name}": value for name, value in figures.items()}

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        # Drawn here, not in the collator, which runs ahead of the random state that a checkpoint saves.
        if "scored" in inputs and model.training:
            inputs = inputs | {"phrase_mask": thin_phrases(inputs)}
            inputs |= {"strangers": self._strangers.pairs(inputs)} if self._strangers else {}
        return super().compute_loss(model, {k: v for k, v in inputs.items() if k != "scored"}, *args, **kwargs)

    def _gold(self, table: Dataset) -> list[GoldImage]:
        return gold_images(self._usable(table), self.model.config.protocol)

    def _usable(self, table: Dataset) -> Dataset:
        return rows_for(self.model.config, table, self.processing_class, self.args.distributed_state, strict=True)

    def _score(self, gold: list[GoldImage] | None) -> list[Scores]:
        if not gold:
            raise ValueError("There is no image to validate on.")
        images, size = [each.image for each in gold], self.args.per_device_eval_batch_size
        return score_images(self.model.eval(), self.processing_class, images, size)


def _named(tables: Dataset | dict[str, Dataset] | None) -> dict[str, Dataset]:
    return tables if isinstance(tables, dict) else {} if tables is None else {"": tables}


def _as_arrays(gold: list[GoldImage], scores: list[Scores]) -> tuple[np.ndarray, np.ndarray]:
    most = max(len(image.clusters) for image in gold)
    similarities, labels = (np.full((len(gold), most, most), IGNORED_LABEL, kind) for kind in (np.float32, np.int8))
    for at, (image, its) in enumerate(zip(gold, scores, strict=True)):
        size = len(image.clusters)
        similarities[at, :size, :size] = its.by_phrase()
        labels[at, :size, :size] = image.clusters[:, None] == image.clusters
    return similarities, labels
