"""What the metrics have in common: each compares a paraphrase with its source."""

from datasets import Features, Value
from evaluate import MetricInfo


def paraphrase_metric_info(description: str, settings: str = "", needs_sources: bool = True) -> MetricInfo:
    """`settings` names the keywords that `compute` also takes."""
    features = Features(predictions=Value("string"))
    inputs = "predictions: the paraphrases."
    if needs_sources:
        features["references"] = Value("string")
        inputs += " references: their sources."
    if settings:
        inputs += f" Settings: {settings}."
    return MetricInfo(description=description, citation="", features=features, inputs_description=inputs)
