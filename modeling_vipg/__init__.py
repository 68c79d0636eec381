"""Paraphrase generation learnt from images and captions. Importing this registers the Auto classes and the task."""

import logging
from typing import TYPE_CHECKING, Any

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from modeling_vipg.checkpoint_format import DEFAULT_CHECKPOINT, FAITHFUL_CHECKPOINT, PAPER_CHECKPOINT
from modeling_vipg.configuration_vipg import ViPGConfig
from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.pipeline_vipg import ParaphrasePipeline
from modeling_vipg.processing_vipg import ViPGProcessor

if TYPE_CHECKING:
    from modeling_vipg.trainer_vipg import ViPGTrainer

__all__ = [
    "DEFAULT_CHECKPOINT",
    "FAITHFUL_CHECKPOINT",
    "PAPER_CHECKPOINT",
    "ViPGConfig",
    "ViPGForParaphrase",
    "ViPGProcessor",
    "ViPGTrainer",
]

AutoConfig.register(ViPGConfig.model_type, ViPGConfig)
AutoModel.register(ViPGConfig, ViPGForParaphrase)
AutoModelForSeq2SeqLM.register(ViPGConfig, ViPGForParaphrase)
AutoProcessor.register(ViPGConfig, ViPGProcessor)
PIPELINE_REGISTRY.register_pipeline(
    "paraphrase",
    pipeline_class=ParaphrasePipeline,
    pt_model=ViPGForParaphrase,
    default={"model": (DEFAULT_CHECKPOINT, None)},
    type="text",
)
# The library warns that a default model may change on the Hub. Ours is part of the package.
logging.getLogger("transformers.pipelines").addFilter(
    lambda record: f"defaulted to {DEFAULT_CHECKPOINT}" not in record.getMessage()
)


def __getattr__(name: str) -> Any:
    """The trainer's imports take over a second, which paraphrasing shouldn't wait for."""
    if name == "ViPGTrainer":
        from modeling_vipg.trainer_vipg import ViPGTrainer

        return ViPGTrainer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
