"""How often a paraphrase keeps its source's facts, and which kinds it changes."""

from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import evaluate
from spacy.language import Language
from tqdm.auto import tqdm

from modeling_vipg.checkpoint_format import PAPER_CHECKPOINT
from modeling_vipg.metrics.metric_info import paraphrase_metric_info
from processors.facts import FAULT_KINDS
from processors.facts import Fault
from processors.facts import FactChecker
from processors.lexicon.table import Lexicon
from processors.tagger import load_tagger

PAIRS_PER_BATCH = 256

_load_tagger = lru_cache(maxsize=1)(load_tagger)


class FactsKept(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return paraphrase_metric_info(
            "The percentage of outputs with their source's counts, colours, names, negation, places and roles, "
            "and nothing dropped or invented."
        )

    def _compute(
        self,
        predictions: list[str],
        references: list[str],
        tagger: Language | str | Path = Path(PAPER_CHECKPOINT) / "tagger",
        lexicon: Lexicon | str | Path | None = None,
    ) -> dict[str, Any]:
        checker = FactChecker(
            tagger if isinstance(tagger, Language) else _load_tagger(tagger),
            Lexicon.read(lexicon) if isinstance(lexicon, str | Path) else lexicon,
        )
        faults: list[list[Fault]] = []
        for start in tqdm(range(0, len(predictions), PAIRS_PER_BATCH), "Facts", leave=False, disable=None):
            batch = slice(start, start + PAIRS_PER_BATCH)
            faults += checker.faults(references[batch], predictions[batch])
        kinds = [{fault.kind for fault in found} for found in faults]
        return {
            "facts_kept": 100 * kinds.count(set()) / len(kinds),
            "facts_failed": {kind: 100 * sum(kind in found for found in kinds) / len(kinds) for kind in FAULT_KINDS},
            "faults": [list(map(asdict, found)) for found in faults],
        }
