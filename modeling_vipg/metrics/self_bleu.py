"""Self-BLEU: how much of its source a paraphrase repeats."""

import evaluate
from sacrebleu import BLEU

from modeling_vipg.metrics.metric_info import paraphrase_metric_info
from modeling_vipg.metrics.paper_tokens import paper_tokens


class SelfBleu(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return paraphrase_metric_info("Corpus BLEU against the sources, from 0 to 100. Lower is more different.")

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, float]:
        outputs, sources = ([paper_tokens(text) for text in texts] for texts in (predictions, references))
        score = BLEU(tokenize="none", force=True).corpus_score(outputs, [sources]).score
        return {"self_bleu": min(score, 100.0)}  # Rounding takes a perfect score just past 100.
