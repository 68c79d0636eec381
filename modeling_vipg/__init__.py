"""Rewords descriptions, and checks rewrites. Importing this registers the Auto classes and the tasks."""

from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

_found = find_spec("processors")
if _found and Path(_found.origin or ".").resolve().parent.parent != Path(__file__).resolve().parent.parent:
    raise ImportError(f"{_found.origin or 'A folder'} hides the vipg package's own `processors`. Rename it.")

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoModelForSequenceClassification, AutoProcessor

from modeling_vipg.checkpoint_format import DEFAULT_CHECKPOINT, FAITHFUL_CHECKPOINT, JUDGE_CHECKPOINT, PAPER_CHECKPOINT
from modeling_vipg.configuration_vipg import ViPGConfig
from modeling_vipg.judging.check_pipeline import ParaphraseCheckPipeline
from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.pipeline_vipg import ParaphrasePipeline
from modeling_vipg.processing_vipg import ViPGProcessor
from processors.pipelines import register_task

if TYPE_CHECKING:
    from modeling_vipg.trainer_vipg import ViPGTrainer

__version__ = version("vipg")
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
register_task("paraphrase", ParaphrasePipeline, ViPGForParaphrase, DEFAULT_CHECKPOINT, "text")
register_task("paraphrase-check", ParaphraseCheckPipeline, AutoModelForSequenceClassification, JUDGE_CHECKPOINT, "text")


def __getattr__(name: str) -> Any:
    """The trainer's imports take over a second, which paraphrasing shouldn't wait for."""
    if name == "ViPGTrainer":
        from modeling_vipg.trainer_vipg import ViPGTrainer

        return ViPGTrainer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
