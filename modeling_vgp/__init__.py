"""Visually grounded paraphrase extraction. Importing this registers the Auto classes and the task."""

import logging
from typing import TYPE_CHECKING, Any

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from modeling_vgp.checkpoint_format import DEFAULT_CHECKPOINT
from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.modeling_vgp import VGPSimilarityModel
from modeling_vgp.pipeline_vgp import TASK, GroundedParaphrasePipeline
from modeling_vgp.processing_vgp import VGPProcessor

if TYPE_CHECKING:
    from modeling_vgp.trainer_vgp import VGPTrainer

__all__ = ["DEFAULT_CHECKPOINT", "VGPConfig", "VGPProcessor", "VGPSimilarityModel", "VGPTrainer"]

AutoConfig.register(VGPConfig.model_type, VGPConfig)
AutoModel.register(VGPConfig, VGPSimilarityModel)
AutoProcessor.register(VGPConfig, VGPProcessor)
PIPELINE_REGISTRY.register_pipeline(
    TASK, GroundedParaphrasePipeline, VGPSimilarityModel, {"model": (DEFAULT_CHECKPOINT, None)}, type="multimodal"
)
logging.getLogger("transformers.pipelines").addFilter(
    lambda record: f"defaulted to {DEFAULT_CHECKPOINT}" not in record.getMessage()  # Ours cannot change on the Hub.
)


def __getattr__(name: str) -> Any:
    """The trainer's imports take over a second, which extraction shouldn't wait for."""
    if name != "VGPTrainer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from modeling_vgp.trainer_vgp import VGPTrainer

    return VGPTrainer
