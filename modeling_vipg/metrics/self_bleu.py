"""Self-BLEU: how much of its source a paraphrase repeats."""

import evaluate
from sacrebleu import BLEU

from modeling_vipg.metrics.metric_info import paraphrase_metric_info
from processors.words import as_tokenised


class SelfBleu(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return paraphrase_metric_info("Corpus BLEU against the sources, from 0 to 100. Lower is more different.")

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, float]:
        outputs, sources = ([as_tokenised(text) for text in texts] for texts in (predictions, references))
        return {"self_bleu": BLEU(tokenize="none", force=True).corpus_score(outputs, [sources]).score}
