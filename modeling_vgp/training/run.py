"""Runs a recipe from data to a finished checkpoint. Run again after a kill, it goes on where it stopped."""

import copy
import hashlib
import math
import random
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from accelerate import PartialState
from datasets import Dataset
from transformers import TrainingArguments, set_seed

from modeling_vgp.checkpoint_format import DEFAULT_CHECKPOINT, SHIPPED_CHECKPOINTS
from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.evaluation.calibration import calibrate
from modeling_vgp.evaluation.protocol import GoldImage, table_figures, tune
from modeling_vgp.extraction.similarities import score_images
from modeling_vgp.modeling_vgp import VGPSimilarityModel
from modeling_vgp.processing_vgp import VGPProcessor
from modeling_vgp.trainer_vgp import VGPTrainer
from modeling_vgp.training.data import encode_table, gold_images, rows_for, with_feature_files
from modeling_vgp.training.feature_fitting import fit_features
from modeling_vgp.training.model_card import model_card
from modeling_vgp.training.recipe import VECTOR_DEFAULTS
from modeling_vgp.training.text_encoder import add_text_encoder, with_text_encoder
from processors.checkpoints import save_as_float16
from processors.corpora.caption_data import HELD_OUT_SHARE
from processors.corpora.grounded_data import joined_tables
from processors.images.features import fit_image_size, load_features
from processors.phrases.finder import PhraseFinder
from processors.phrases.word_vectors import WordVectors
from processors.training.model_folder import MODEL_FILES, holding, refuse_taken, save_model
from processors.training.processes import on_first_process
from processors.training.recipes import Recipe
from processors.training.runs import training_run

# How the settings end that fine-tuning may change.
_FREE_SETTINGS = (
    "dropout",
    "grounding_weight",
    "clustering",
    "use_muon",
    "positive_share",
    "protocol",
    "short_row_share",
    "learning_rate",
)


def run_recipe(
    recipe: Recipe,
    data: Mapping[str, Dataset],
    output: Path,
    vectors: str | None = None,
    start: VGPProcessor | None = None,
    strict: bool = False,
    also: Sequence[Dataset] = (),
) -> None:
    """The best checkpoint ends up in `output`. It learns from `also` too, but validates on `data` alone.

    With `vectors`, a spaCy pipeline, a new phrase finder is trained too. Otherwise the vectors and the finder are
    those of `start`, or of the shipped checkpoint, unless the recipe gives `finder_steps`, which asks for a new finder
    over those vectors. What `start` has fitted for the same features is kept.
    """
    base = _base_model(recipe, vectors)
    config = base.config if base else VGPConfig(**recipe["model"])
    with training_run(recipe, output) as run:
        args = run.args
        train, validation = _train_and_validation(data, args.seed)
        train = joined_tables([train, *also])
        if base:
            processor = VGPProcessor.from_pretrained(base.name_or_path, **recipe["processor"])
        else:
            processor = _new_processor(recipe, vectors, start, train, args.seed)
        encoder = add_text_encoder(recipe["start"], config, processor)
        rows, validation = _fitted_rows(config, processor, train, validation, recipe["features"], args, strict)
        gold = gold_images(validation, config.protocol)
        config.feature_size = processor.feature_size
        files = list(filter(None, rows["feature_file"])) if config.takes_image else []
        if files:
            fit_image_size(config, load_features(files[0]).shape[1], is_new=base is None)
        elif base is None:
            config.use_image = False  # Weights that never saw a photo would only add noise when given one.

        set_seed(args.seed)
        model = with_text_encoder(config, base, encoder) if encoder else base or VGPSimilarityModel(config)
        trainer = VGPTrainer(model, args, processing_class=processor, train_dataset=rows, eval_dataset=validation)

        def export(folder: Path) -> None:
            images = len(rows) if config.needs_image else len(train)
            learnt = f"{images:,} annotated images, {len(files):,} of them read with their photos"
            steps = f"{trainer.state.global_step:,} steps of {trainer.get_total_train_batch_size(args)} images"
            _export(model, processor, recipe, f"{learnt}, in {steps}.", gold, folder)

        run.complete(
            trainer, _digest(rows, gold, processor), export, trainer.tune if config.scorer == "cosine" else None
        )


def _base_model(recipe: Recipe, vectors: str | None) -> VGPSimilarityModel | None:
    if not (name := recipe.get("start", {}).get("model")):
        return None
    changes = {key: value for key, value in recipe["model"].items() if key.endswith(_FREE_SETTINGS)}
    model = VGPSimilarityModel.from_pretrained(str(SHIPPED_CHECKPOINTS.get(name, name)), **changes)
    fixed = [f"model.{key}" for key, value in recipe["model"].items() if getattr(model.config, key) != value]
    if fixed or vectors:
        raise ValueError(f"{(fixed or ['--vectors'])[0]} is fixed by the checkpoint. Leave out --model to change it.")
    return model


def _new_processor(
    recipe: Recipe, vectors: str | None, start: VGPProcessor | None, train: Dataset, seed: int
) -> VGPProcessor:
    def learn_finder(source: str | WordVectors) -> PhraseFinder:
        return on_first_process(lambda: _new_finder(source, train, VECTOR_DEFAULTS | recipe["vectors"], seed))

    if vectors:
        finder = learn_finder(vectors)
    else:
        finder = (start or VGPProcessor.from_pretrained(DEFAULT_CHECKPOINT)).finder
        if recipe["vectors"].get("finder_steps"):
            finder = learn_finder(finder.vectors)
    processor = VGPProcessor(finder, **recipe["processor"])
    if start and not vectors and start.phrase_features == processor.phrase_features:
        processor.fitted = start.fitted
    return processor


def _fitted_rows(
    config: VGPConfig,
    processor: VGPProcessor,
    train: Dataset,
    validation: Dataset,
    settings: Mapping[str, Any],
    args: TrainingArguments,
    strict: bool,
) -> tuple[Dataset, Dataset]:
    """The encoded training rows and the usable validation rows. The processor's features are fitted on the way."""
    state = args.distributed_state
    if processor.phrase_features == "fv_cca" and not processor.fitted:
        train = with_feature_files(train, processor, state, strict)
    else:
        train = rows_for(config, train, processor, state, strict)
    validation = rows_for(config, validation, processor, state, strict)
    rows = train if "input_ids" in train.column_names else encode_table(train, processor, config)
    if processor.fitted:
        return rows, validation
    gold = gold_images(validation, config.protocol)
    processor.fitted = on_first_process(lambda: fit_features(processor, rows, gold, settings, args.seed))
    return rows_for(config, rows, processor, state, strict), validation


def join_ensemble(snn: str | Path, snn_image: str | Path, validation: Dataset, output: Path) -> None:
    """Put two trained checkpoints into one that gives the mean of their scores, and tune its thresholds."""
    refuse_taken(output, MODEL_FILES)
    text, visual = (VGPSimilarityModel.from_pretrained(name) for name in (snn, snn_image))
    if (text.config.scorer, visual.config.scorer) != ("snn", "snn_image"):
        raise ValueError(f"An ensemble joins snn and snn_image, not {text.config.scorer} and {visual.config.scorer}.")
    other, processor = (VGPProcessor.from_pretrained(name) for name in (snn, snn_image))
    if _features_digest(other) != _features_digest(processor) or text.config.mlp_size != visual.config.mlp_size:
        raise ValueError(f"{snn} and {snn_image} differ in their phrase features or their mlp_size.")
    config = copy.deepcopy(visual.config)
    config.scorer = "ensemble"
    model = VGPSimilarityModel(config)
    model.load_state_dict(text.state_dict() | visual.state_dict())
    gold = gold_images(rows_for(config, validation, processor, PartialState(cpu=True), strict=False), config.protocol)
    scores, config.cluster_calibration = score_images(model.eval(), processor, [each.image for each in gold]), None
    tune(config, gold, scores)
    calibrate(config, gold, scores)
    recipe = {"processor": {"phrase_features": processor.phrase_features}}
    members = f"That of its members, {Path(snn).name} and {Path(snn_image).name}."
    with holding(output):
        save_model(output, partial(_export, model, processor, recipe, members, gold))


def _train_and_validation(data: Mapping[str, Dataset], seed: int) -> tuple[Dataset, Dataset]:
    table = data["train"]
    if "validation" in data:
        return table, data["validation"]
    if len(table) < 2:
        raise ValueError("The data needs at least two annotated images: one to learn from, and one to validate on.")
    order, held = random.Random(seed).sample(range(len(table)), len(table)), math.ceil(HELD_OUT_SHARE * len(table))
    return table.select(order[held:], keep_in_memory=True), table.select(order[:held], keep_in_memory=True)


def _new_finder(vectors: str | WordVectors, train: Dataset, settings: Mapping[str, int], seed: int) -> PhraseFinder:
    captions, phrases = ([each for row in train[column] for each in row] for column in ("captions", "phrases"))
    table = (
        vectors if isinstance(vectors, WordVectors) else WordVectors.from_spacy(vectors, captions, settings["words"])
    )
    set_seed(seed)
    finder = PhraseFinder(table)
    finder.learn(captions, phrases, settings["finder_steps"], seed)
    return finder


def _features_digest(processor: VGPProcessor) -> str:
    digest = hashlib.sha256(processor.phrase_features.encode())
    for values in (processor.vectors.table, *(processor.fitted[name] for name in sorted(processor.fitted))):
        digest.update(values.numpy().tobytes())
    return digest.hexdigest()


def _digest(rows: Dataset, validation: Sequence[GoldImage], processor: VGPProcessor) -> str:
    digest = hashlib.sha256(_features_digest(processor).encode())
    for block in rows.iter(1000):
        photos = [file and Path(file).name for file in block.get("feature_file", ())]
        digest.update(f"{block['input_ids']}{block['phrase_spans']}{block['clusters']}{photos}".encode())
    for gold in validation:
        digest.update(f"{gold.image.captions}{gold.image.spans}{gold.clusters}".encode())
    return digest.hexdigest()


def _export(
    model: VGPSimilarityModel,
    processor: VGPProcessor,
    recipe: Recipe,
    data: str,
    validation: Sequence[GoldImage],
    output: Path,
) -> None:
    scores = score_images(model.eval(), processor, [gold.image for gold in validation])
    card = model_card(model, recipe, data, table_figures(model.config, validation, scores))
    processor.save_pretrained(output)
    save_as_float16(model, output)
    (output / "README.md").write_text(card, encoding="utf-8")
