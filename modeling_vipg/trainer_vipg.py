"""`Trainer`, for images and captions."""

from typing import Any

import torch
from datasets import Dataset
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Sampler
from transformers import EvalPrediction, TrainingArguments

from modeling_vipg.metrics.bertscore import SCORING_LAYER, SCORING_MODEL, BertScore
from modeling_vipg.metrics.self_bleu import SelfBleu
from modeling_vipg.modeling_vipg import IGNORED_LABEL, ViPGForParaphrase
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.rewording.decoding import SourceLengthLimit
from modeling_vipg.training.data import (
    MAX_TOKENS,
    LengthSampler,
    batch_parts,
    check_tokens,
    encode_captions,
    encode_pairs,
    encode_rewrites,
)
from processors.corpora.caption_tables import CAPTION_COLUMNS, captions_in, find_column, group_by_image
from processors.corpora.pairs import has_rewrites, table_pairs
from processors.training.processes import joined
from processors.training.resuming_trainer import ResumingTrainer, choose_best_by, config_of


def _none(_: EvalPrediction) -> dict[str, float]:
    return {}


class ViPGTrainer(ResumingTrainer):
    """Trains both branches on images and captions, and validates by paraphrasing captions.

    `train_dataset` has a column of images (paths or `datasets.Image`) and one of captions (a string or a list a
    row). `eval_dataset` needs only the captions. Evaluation reports `bertscore` and `self_bleu`, and the best
    checkpoint is the one with the highest BERTScore, by `bertscore_model` at `bertscore_layer`.

    The `faithful` model needs no images. The default model learns from the columns `source` and `paraphrase`. For
    both, evaluation reports the loss instead.
    """

    processing_class: ViPGProcessor
    smooths_itself = True

    def __init__(
        self,
        model: ViPGForParaphrase | None = None,
        args: TrainingArguments | None = None,
        *,
        processing_class: ViPGProcessor,
        train_dataset: Dataset | None = None,
        eval_dataset: Dataset | dict[str, Dataset] | None = None,
        bertscore_model: str = SCORING_MODEL,
        bertscore_layer: int = SCORING_LAYER,
        **kwargs: Any,
    ) -> None:
        config = config_of(model, kwargs.get("model_init"))
        processing_class.check_fits(config)
        args, own_metrics = joined(args), kwargs.get("compute_metrics")
        args.remove_unused_columns = False  # The collator needs `feature_file`, which the model doesn't take.
        self._learns_alone = not config.needs_photos
        if self._learns_alone:
            # A batch with no photo leaves the image's projection out.
            args.ddp_find_unused_parameters = config.image_feature_size != config.d_model
            choose_best_by("loss", args, eval_dataset, only_if_asked=True)
        elif not own_metrics or (args.metric_for_best_model or "").endswith(("loss", "bertscore", "self_bleu")):
            kwargs["compute_metrics"] = lambda found: self._score_paraphrases(found) | (own_metrics or _none)(found)
            choose_best_by("bertscore", args, eval_dataset)
        kwargs.setdefault("data_collator", processing_class.collate)
        super().__init__(
            model,
            args,
            processing_class=processing_class,
            train_dataset=train_dataset,
            eval_dataset=eval_dataset,
            **kwargs,
        )
        self._bertscore = BertScore(keep_in_memory=True)
        self._bertscore_options = {"model": bertscore_model, "layer": bertscore_layer, "device": args.device}
        if train_dataset is not None and has_rewrites(train_dataset):
            self.train_dataset = self._encoded(train_dataset)
        elif train_dataset is not None and "input_ids" not in train_dataset.column_names:
            self.train_dataset = encode_pairs(
                group_by_image(train_dataset), processing_class, args.distributed_state, bare_too=self._learns_alone
            )
        if isinstance(eval_dataset, dict):
            self.eval_dataset = {name: self._encoded(rows) for name, rows in eval_dataset.items()}
        elif eval_dataset is not None:
            self.eval_dataset = self._encoded(eval_dataset)
        held_out = self.eval_dataset.values() if isinstance(eval_dataset, dict) else [self.eval_dataset]
        for rows in (self.train_dataset, *held_out):
            if isinstance(rows, Dataset):
                check_tokens(rows, processing_class, config.learned_positions or MAX_TOKENS)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        is_ours = eval_dataset is None or isinstance(eval_dataset, str)
        return super().get_eval_dataloader(eval_dataset if is_ours else self._encoded(eval_dataset))

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if self.compute_loss_func:  # The library then keeps the labels from the model.
            inputs = inputs | {"decoder_input_ids": self.model.prepare_decoder_input_ids_from_labels(inputs["labels"])}
        return super().compute_loss(model, inputs, *args, **kwargs)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        return super().get_test_dataloader(self._encoded(test_dataset))

    def training_step(self, model: Any, inputs: dict[str, Any], num_items_in_batch: Any = None) -> Any:
        """Each part's loss is divided by the whole batch's count of tokens, so the gradients add up to the whole's."""
        *earlier, last = [inputs] if num_items_in_batch is None else batch_parts(inputs)
        loss = 0
        for part in earlier:
            with self.accelerator.no_sync(model):  # Other processes may have fewer parts.
                loss += super().training_step(model, part, num_items_in_batch)
        return loss + super().training_step(model, last, num_items_in_batch)

    @torch.no_grad()
    def prediction_step(
        self, model: Any, inputs: dict[str, Any], prediction_loss_only: bool, *args: Any, **kwargs: Any
    ) -> tuple[Any, Any, Any]:
        """The predictions are the token ids of paraphrases. The paper's model has no loss without photos."""
        inputs, loss = self._prepare_inputs(inputs), None
        if self._learns_alone:
            count = (inputs["labels"] != IGNORED_LABEL).sum()
            with self.compute_loss_context_manager():
                loss = sum(self.model(**part, num_items_in_batch=count).loss for part in batch_parts(inputs))
            if prediction_loss_only:
                return loss, None, None
        generated = []
        for part in batch_parts(inputs):
            text = {name: part[name] for name in ("input_ids", "attention_mask")}
            generated += self.model.generate(**text, stopping_criteria=[SourceLengthLimit(text["attention_mask"])])
        return loss, pad_sequence(generated, True, self.model.config.pad_token_id), inputs["labels"]

    def _encoded(self, dataset: Dataset) -> Dataset:
        if "input_ids" in dataset.column_names:
            return dataset
        if has_rewrites(dataset):
            return encode_rewrites(table_pairs(dataset), self.processing_class)
        cells = dataset[find_column(dataset.column_names, (*CAPTION_COLUMNS, "source"))]
        captions = [caption for row, cell in enumerate(cells, 1) for caption in captions_in(cell, f"Row {row}")]
        if not captions:
            raise ValueError("There is no caption to validate on.")
        return encode_captions(captions, self.processing_class)

    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler[int] | None:
        if getattr(self.args, "train_sampling_strategy", "random") not in ("random", "group_by_length"):
            return super()._get_train_sampler(train_dataset)
        rows = self.train_dataset if train_dataset is None else train_dataset
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        lengths = [len(labels) for labels in rows["labels"]]
        if "feature_file" not in rows.column_names:  # A pair's two sides vary apart, and both are padded.
            lengths = [length + len(ids) for length, ids in zip(lengths, rows["input_ids"], strict=True)]
        elif self._learns_alone:
            # Rows with no photo sort apart, since a batch of them needs only one branch.
            lengths = [length if file else -length for length, file in zip(lengths, rows["feature_file"], strict=True)]
        return LengthSampler(lengths, self.get_total_train_batch_size(self.args), seed)

    def _score_paraphrases(self, evaluated: EvalPrediction) -> dict[str, float]:
        outputs, sources = (
            self.processing_class.batch_decode(ids, skip_special_tokens=True)
            for ids in (evaluated.predictions, evaluated.label_ids)
        )
        texts = {"predictions": outputs, "references": sources}
        # Loading the scorer draws random numbers, and a resumed run loads it at another step.
        with torch.random.fork_rng(devices=[]):
            bertscore = self._bertscore.compute(**texts, **self._bertscore_options)
        return bertscore | SelfBleu(keep_in_memory=True).compute(**texts)
