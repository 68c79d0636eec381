"""How often a paraphraser gives its input back."""

import evaluate

from modeling_vipg.metrics.metric_info import paraphrase_metric_info
from processors.text.words import comparison_key


class Unchanged(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return paraphrase_metric_info("The percentage of outputs equal to their source, but for case and punctuation.")

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, float]:
        same = [comparison_key(a) == comparison_key(b) for a, b in zip(predictions, references, strict=True)]
        return {"unchanged": 100 * sum(same) / len(same)}
