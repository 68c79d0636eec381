"""Score one or more systems' paraphrases against their sources."""

import argparse
import json
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from processors.datafiles.drafts import write_whole
from processors.datafiles.messages import printable
from run_scripts.options.command_line import add_device, positive
from run_scripts.options.files import check_outputs
from run_scripts.options.loading import hub_failure, load_pipeline
from run_scripts.running.compared_outputs import (
    add_outputs,
    add_sources,
    name_systems,
    read_outputs,
    read_sources,
)
from run_scripts.running.score_tables import markdown_table, score_cell

if TYPE_CHECKING:
    from modeling_vipg.studies.reports.scorecards import Scorecard

METRICS = ("self_bleu", "bertscore", "perplexity", "facts_kept", "colours_counts_kept", "same_meaning", "unchanged")
# Only when asked for, since it is no evidence for the outputs that the same judge chose.
ON_REQUEST = "same_facts"
_SLOW_RUN_PAIRS = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sources(parser)
    add_outputs(parser, required=False)
    parser.add_argument(
        "--model", nargs="+", action="extend", default=[], help="checkpoints to make paraphrases with, each a system"
    )
    parser.add_argument("--metrics", help=f"which to compute (default: all of {', '.join(METRICS)}); also {ON_REQUEST}")
    parser.add_argument("--json", action="store_true", help="print JSON, keyed by the metrics' names")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a page with the worst outputs")
    slow = parser.add_argument_group("the slow metrics (bertscore, perplexity and same_meaning)")
    slow.add_argument("--sample", type=positive, metavar="N", help="score N random lines, and give 95%% intervals")
    slow.add_argument("--seed", type=int, default=0, help="for the sample (default: 0)")
    slow.add_argument("--cache", type=Path, metavar="FILE", help="keep scores here, and reuse them in later runs")
    slow.add_argument("--bertscore-model", metavar="MODEL", help="an encoder (default: FacebookAI/roberta-large)")
    slow.add_argument("--bertscore-layer", type=positive, metavar="N", help="its layer to read (default: 17)")
    slow.add_argument("--perplexity-model", metavar="MODEL", help="a language model (default: openai-community/gpt2)")
    slow.add_argument("--same-meaning-model", metavar="MODEL", help="a judge (default: facebook/bart-large-mnli)")
    slow.add_argument("--batch-size", type=positive, default=16, metavar="B", help="texts at once (default: 16)")
    add_device(parser)


def run(options: argparse.Namespace) -> None:
    metrics = _chosen_metrics(options.metrics)
    if not options.outputs and not options.model:
        raise ValueError("Give --outputs, --model or both.")
    sources, places = read_sources(options.sources), list(name_systems(options.outputs + options.model).items())
    files, models = dict(places[: len(options.outputs)]), dict(places[len(options.outputs) :])
    systems = {name: read_outputs(Path(file), sources, options.sources) for name, file in files.items()}
    check_outputs(options, options.report, options.cache, read=[place for _, place in places])

    from tqdm.auto import tqdm
    from transformers.utils import logging

    from modeling_vipg.studies.reports.report import REPORT_METRICS, render_report
    from modeling_vipg.studies.reports.scorecards import score_systems
    from run_scripts.options.devices import choose_device

    logging.disable_progress_bar()
    device, scorers = choose_device(options.device), _available_scorers(metrics, options)
    pairs = len(sources) * len(places)
    if scorers and device.type == "cpu" and not options.sample and pairs > _SLOW_RUN_PAIRS:
        print(f"Scoring {pairs:,} outputs for {', '.join(scorers)} is slow. --sample N is quicker.", file=sys.stderr)
    for name, model in models.items():
        stream = load_pipeline(model, options.device)(text for text in sources)
        progress = tqdm(stream, printable(name), len(sources), leave=False, disable=None)
        systems[name] = [results[0]["generated_text"] for results in progress]

    computed = list(dict.fromkeys([*metrics, *(REPORT_METRICS if options.report else ())]))
    settings = {name: getattr(options, name) for name in ("sample", "seed", "batch_size", "cache")}
    cards = score_systems(sources, systems, computed, scorers=scorers, device=device, **settings)
    print(_as_json(cards, metrics) if options.json else _as_text(cards, metrics))
    if options.report:
        page = render_report(cards, options.sources.name, scorers)
        write_whole(options.report, page, errors="xmlcharrefreplace")


def _chosen_metrics(listed: str | None) -> list[str]:
    names = METRICS if listed is None else [name.strip().lower() for name in listed.split(",")]
    if unknown := [name for name in names if name not in (*METRICS, ON_REQUEST)]:
        raise ValueError(f"There is no metric {unknown[0]!r}. Choose from {', '.join(METRICS)}, {ON_REQUEST}.")
    return list(dict.fromkeys(names))


def _available_scorers(metrics: Sequence[str], options: argparse.Namespace) -> dict[str, dict[str, Any]]:
    """Looked up before any long work. A missing model is an error only if the user asked for it or its metric."""
    from transformers import AutoConfig

    from modeling_vipg.studies.reports.scorecards import SCORERS

    scorers = {}
    for metric in filter(SCORERS.__contains__, metrics):
        given = {name: value for name in SCORERS[metric] if (value := getattr(options, f"{metric}_{name}"))}
        settings = SCORERS[metric] | given
        try:
            AutoConfig.from_pretrained(settings["model"])
        except OSError as error:
            message = f"{metric} needs the model {settings['model']}, which is not a folder, and {hub_failure(error)}"
            if options.metrics or given:
                raise OSError(message) from error
            warnings.warn(message, stacklevel=2)
        else:
            scorers[metric] = settings
    return scorers


def _as_json(cards: Mapping[str, "Scorecard"], metrics: Sequence[str]) -> str:
    """One system's scores stand alone. Several are keyed by their names."""
    systems: dict[str, dict[str, Any]] = {}
    for name, card in cards.items():
        systems[name] = {metric: card.scores[metric] for metric in metrics}
        if "facts_kept" in metrics:
            systems[name]["facts_failed"] = card.facts_failed
        if card.sample:
            systems[name] |= {"sample": card.sample, "intervals": card.intervals}
    return json.dumps(systems if len(systems) > 1 else next(iter(systems.values())))


def _as_text(cards: Mapping[str, "Scorecard"], metrics: Sequence[str]) -> str:
    first = next(iter(cards.values()))
    parts = [_score_list(first, metrics)] if len(cards) == 1 else _score_tables(cards, metrics)
    if first.sample:
        parts.append(f"In brackets: 95% intervals, on a sample of {first.sample:,} lines.")
    return "\n\n".join(parts)


def _score_list(card: "Scorecard", metrics: Sequence[str]) -> str:
    lines = []
    for metric in metrics:
        score, _, interval = score_cell(card.scores[metric], card.intervals.get(metric)).partition(" ")
        lines.append(f"{metric:<20} {score:>6} {interval}".rstrip())
        if metric == "facts_kept" and card.facts_failed:
            lines += [f"{f'  failed: {kind}':<20} {share:6.2f}" for kind, share in card.facts_failed.items() if share]
    return "\n".join(lines)


def _score_tables(cards: Mapping[str, "Scorecard"], metrics: Sequence[str]) -> list[str]:
    rows = [
        [name, *(score_cell(card.scores[metric], card.intervals.get(metric)) for metric in metrics)]
        for name, card in cards.items()
    ]
    tables = [markdown_table(["system", *metrics], rows)]
    if "facts_kept" in metrics:
        failed = {name: card.facts_failed or {} for name, card in cards.items()}
        rows = [[name, *map(score_cell, shares.values())] for name, shares in failed.items()]
        tables.append(markdown_table(["facts failed", *next(iter(failed.values()))], rows))
    return tables
