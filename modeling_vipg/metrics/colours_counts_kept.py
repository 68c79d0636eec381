"""A parser-free check that colours and numbers survive."""

import re

import evaluate

from modeling_vipg.metrics.metric_info import paraphrase_metric_info

_COLOURS = "red orange yellow green blue purple pink brown black white gray tan beige gold silver maroon teal"
_NUMBERS = "two three four five six seven eight nine ten eleven twelve"
_VALUES = {
    **{colour: colour for colour in _COLOURS.split()},
    **{word: str(number) for number, word in enumerate(_NUMBERS.split(), 2)},
    "grey": "gray",
    "a pair of": "2",
}
_MENTION = re.compile(rf"\b(?:\d+|{'|'.join(_VALUES)})\b")


def _colours_and_counts(text: str) -> set[str]:
    return {_VALUES.get(mention, mention) for mention in _MENTION.findall(" ".join(text.lower().split()))}


class ColoursCountsKept(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return paraphrase_metric_info(
            "Of the sources with a colour or a number, the percentage whose output has the same set of them."
        )

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, float | None]:
        pairs = zip(map(_colours_and_counts, predictions), map(_colours_and_counts, references), strict=True)
        kept = [output == source for output, source in pairs if source]
        return {"colours_counts_kept": 100 * sum(kept) / len(kept) if kept else None}
