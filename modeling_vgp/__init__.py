"""Visually grounded paraphrase extraction. Importing this registers the Auto classes and the task."""

from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

_found = find_spec("processors")
if _found and Path(_found.origin or ".").resolve().parent.parent != Path(__file__).resolve().parent.parent:
    raise ImportError(f"{_found.origin or 'A folder'} hides the vipg package's own `processors`. Rename it.")

from transformers import AutoConfig, AutoModel, AutoProcessor

from modeling_vgp.checkpoint_format import DEFAULT_CHECKPOINT
from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.modeling_vgp import VGPSimilarityModel
from modeling_vgp.pipeline_vgp import TASK, GroundedParaphrasePipeline
from modeling_vgp.processing_vgp import VGPProcessor
from processors.pipelines import register_task

if TYPE_CHECKING:
    from modeling_vgp.trainer_vgp import VGPTrainer

__version__ = version("vipg")
__all__ = ["DEFAULT_CHECKPOINT", "VGPConfig", "VGPProcessor", "VGPSimilarityModel", "VGPTrainer"]

AutoConfig.register(VGPConfig.model_type, VGPConfig)
AutoModel.register(VGPConfig, VGPSimilarityModel)
AutoProcessor.register(VGPConfig, VGPProcessor)
register_task(TASK, GroundedParaphrasePipeline, VGPSimilarityModel, DEFAULT_CHECKPOINT, "multimodal")


def __getattr__(name: str) -> Any:
    """The trainer's imports take over a second, which extraction shouldn't wait for."""
    if name != "VGPTrainer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from modeling_vgp.trainer_vgp import VGPTrainer

    return VGPTrainer
