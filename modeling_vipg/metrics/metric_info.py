"""What the metrics have in common: each compares a paraphrase with its source."""

from datasets import Features, Value
from evaluate import MetricInfo


def paraphrase_metric_info(description: str) -> MetricInfo:
    features = Features(predictions=Value("string"), references=Value("string"))
    return MetricInfo(description=description, citation="", features=features)
