"""Score the check on labelled pairs, beside NLI models that are asked both ways, and draw each one's trade-off."""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from processors.datafiles import ReadOptions, open_data
from processors.datafiles.drafts import write_whole
from processors.results.store import ResultStore
from run_scripts.options.command_line import add_device, positive
from run_scripts.options.files import check_outputs
from run_scripts.options.loading import load_checker
from run_scripts.running.score_tables import markdown_table, score_cell

RIVALS = ("cross-encoder/nli-MiniLM2-L6-H768", "facebook/bart-large-mnli")
_SAVED_EVERY = 128

Scorer = Callable[[Sequence[tuple[str, str]]], list[float]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        required=True,
        help="rows of source, output and label, or SugarCrepe++'s rows of caption, caption2 and negative_caption",
    )
    parser.add_argument("--judge", metavar="MODEL", help="a judge of your own, in place of the shipped one")
    parser.add_argument("--rivals", nargs="*", default=RIVALS, metavar="MODEL", help="NLI models (default: two)")
    parser.add_argument("--every", type=positive, default=1, metavar="N", help="score only every N-th row")
    parser.add_argument("--timed", type=int, default=128, metavar="N", help="pairs to time on (default: %(default)s)")
    parser.add_argument("--cache", type=Path, metavar="FILE", help="keep the rivals' scores here, for later runs")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw the trade-offs")
    add_device(parser)


def run(options: argparse.Namespace) -> None:
    check_outputs(options, options.plot, options.cache)
    from modeling_vipg.studies.reports.trade_offs import Labelled, figures, trade_off_plot
    from processors.limits import DEFAULT_THRESHOLD

    rows = [Labelled(*row) for row in _labelled(options.data, options.every)]
    if len({row.is_true for row in rows}) < 2:
        raise ValueError(f"{options.data} needs both true and false pairs.")
    pairs, check = [(row.source, row.rewrite) for row in rows], load_checker(options.judge, options.device)

    def ours(some: Sequence[tuple[str, str]]) -> list[float]:
        verdicts = check([{"text": source, "text_pair": rewrite} for source, rewrite in some], threshold=0)
        return [verdict["score"] * verdict["same"] for verdict in verdicts]  # No threshold overrules a hard check.

    scores, speeds = {"vipg check": ours(pairs)}, {"vipg check": _speed(ours, pairs, options.timed)}
    with ResultStore(options.cache) as store:
        for name in options.rivals:
            scores[name], speeds[name] = _rival(name, pairs, check.device, store, options.timed)
    table = {
        name: figures(rows, its, DEFAULT_THRESHOLD) | {"Pairs a second": speeds[name]} for name, its in scores.items()
    }
    lines = [[what, *(score_cell(its[what], digits=1) for its in table.values())] for what in table["vipg check"]]
    print(markdown_table([f"{len(rows):,} pairs", *table], lines))
    if options.plot:
        write_whole(options.plot, trade_off_plot(rows, scores, speeds))


def _labelled(name: str, every: int) -> Iterator[tuple[str, str, bool, str]]:
    """A pair that is labelled `grammar` is neither right nor a change of meaning, and is left out."""
    for number, row in enumerate(open_data(name, ReadOptions(column="1", splits=["all"])).rows()):
        fields = row.fields
        if number % every:
            continue
        if {"caption", "caption2", "negative_caption"} <= fields.keys():
            for key in ("caption2", "negative_caption"):
                yield fields["caption"], fields[key], key == "caption2", fields.get("subset", "")
        elif not {"source", "output", "label"} <= fields.keys():
            raise ValueError(f"{row.place} has {list(fields)}, and not source, output and label.")
        elif fields["label"] in ("ok", "meaning"):
            yield fields["source"], fields["output"], fields["label"] == "ok", fields.get("subset", "")


def _rival(name: str, pairs: list[tuple[str, str]], device: Any, store: ResultStore, timed: int) -> tuple[Any, Any]:
    from modeling_vipg.judging.verifier import Verifier
    from processors.results.digests import model_digest

    verifier = Verifier(name, device, {})

    def score(some: Sequence[tuple[str, str]]) -> list[float]:
        return verifier.chances([source for source, _ in some], [rewrite for _, rewrite in some])

    def compute(missing: list[tuple[str, str]]) -> Iterator[tuple[tuple[str, str], float]]:
        missing.sort(key=lambda pair: len("".join(pair)))
        for start in range(0, len(missing), _SAVED_EVERY):
            yield from zip(some := missing[start : start + _SAVED_EVERY], score(some), strict=True)

    known = store.get_each(["entailment both ways", model_digest(name)], pairs, compute)
    return [known[pair] for pair in pairs], _speed(score, pairs, timed)


def _speed(score: Scorer, pairs: Sequence[tuple[str, str]], count: int) -> float | None:
    """Pairs a second, on pairs from all over the data, once the model is warm."""
    if count < 1:
        return None
    some = pairs[:: max(1, len(pairs) // count) | 1][:count]
    score(some[:2])
    start = time.perf_counter()
    score(some)
    return len(some) / (time.perf_counter() - start)
