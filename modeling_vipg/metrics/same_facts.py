"""How often the check passes a rewrite, whoever wrote it."""

from functools import lru_cache
from typing import Any

import evaluate
from transformers import pipeline

from modeling_vipg.metrics.metric_info import paraphrase_metric_info


@lru_cache(maxsize=1)
def _checker(model: str | None, device: str) -> Any:
    return pipeline("paraphrase-check", model=model, device=device)


class SameFacts(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return paraphrase_metric_info(
            "The percentage of outputs that say what their sources say, by the hard checks and the judge. The default "
            "paraphraser chooses its outputs by the same judge, so this is no evidence for them.",
            settings="threshold, model, device, batch_size",
        )

    def _compute(
        self,
        predictions: list[str],
        references: list[str],
        model: str | None = None,
        device: Any = "cpu",
        **options: Any,
    ) -> dict[str, Any]:
        pairs = [{"text": text, "text_pair": rewrite} for text, rewrite in zip(references, predictions, strict=True)]
        verdicts = _checker(model, str(device))(pairs, **options)
        return {"same_facts": 100 * sum(one["same"] for one in verdicts) / len(verdicts), "verdicts": verdicts}
