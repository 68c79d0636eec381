"""Score paraphrases against their sources."""

import argparse
import json
from pathlib import Path
from typing import Any

from processors.text_files import read_lines
from run_scripts.command_line import add_device
from run_scripts.loading import load_pipeline

METRICS = ("self_bleu", "bertscore", "colours_counts_kept", "unchanged")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sources", type=Path, required=True, metavar="FILE", help="one text a line")
    system = parser.add_mutually_exclusive_group(required=True)
    system.add_argument("--outputs", type=Path, metavar="FILE", help="a paraphrase for each line of the sources")
    system.add_argument("--model", help="a checkpoint to make the paraphrases with")
    parser.add_argument("--metrics", default=",".join(METRICS), help="which to compute (default: %(default)s)")
    parser.add_argument("--json", action="store_true", help="print JSON, keyed by the metrics' names")
    add_device(parser)


def run(options: argparse.Namespace) -> None:
    names = [name.strip().lower() for name in options.metrics.split(",")]
    if unknown := [name for name in names if name not in METRICS]:
        raise ValueError(f"There is no metric {unknown[0]!r}. Choose from {', '.join(METRICS)}.")
    sources = read_lines(options.sources)
    if not any(map(str.strip, sources)):
        raise ValueError(f"{options.sources} has no text.")
    if options.model:
        outputs = [results[0]["generated_text"] for results in load_pipeline(options.model, options.device)(sources)]
    else:
        outputs = read_lines(options.outputs)
    if len(outputs) != len(sources):
        raise ValueError(f"{options.sources} has {len(sources)} lines, but {options.outputs} has {len(outputs)}.")
    pairs = [(output, source) for output, source in zip(outputs, sources, strict=True) if (output + source).strip()]

    scores = _score(names, pairs, options.device)
    if options.json:
        print(json.dumps(scores))
    else:
        print(
            "\n".join(f"{name:<20} {'n/a' if score is None else f'{score:.2f}':>6}" for name, score in scores.items())
        )


def _score(names: list[str], pairs: list[tuple[str, str]], device: str | None) -> dict[str, float | None]:
    from modeling_vipg.metrics.bertscore import BertScore
    from modeling_vipg.metrics.colours_counts_kept import ColoursCountsKept
    from modeling_vipg.metrics.self_bleu import SelfBleu
    from modeling_vipg.metrics.unchanged import Unchanged
    from run_scripts.devices import choose_device

    modules: dict[str, Any] = dict(zip(METRICS, (SelfBleu, BertScore, ColoursCountsKept, Unchanged), strict=True))
    texts = {"predictions": [output for output, _ in pairs], "references": [source for _, source in pairs]}
    scores: dict[str, float | None] = {}
    for name in names:
        settings = {"device": choose_device(device)} if name == "bertscore" else {}
        scores |= modules[name](keep_in_memory=True).compute(**texts, **settings)
    return scores
