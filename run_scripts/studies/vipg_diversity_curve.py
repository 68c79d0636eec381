"""Measure how far each diversity takes the outputs from their sources, and what habits they show."""

import argparse
from pathlib import Path

from processors.datafiles.drafts import whole_output
from processors.datafiles.watching import InputWatch
from run_scripts.options.command_line import add_device
from run_scripts.options.files import check_outputs
from run_scripts.options.loading import load_pipeline
from run_scripts.running.compared_outputs import read_sources

_COLUMNS = ("Diversity", "Self-BLEU", "Unchanged", "Candidates passed", "Commonest new opening", "Commonest swap")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sources", type=Path, required=True, metavar="FILE", help="one text a line")
    parser.add_argument("--at", type=float, nargs="+", default=[0, 0.25, 0.5, 0.75, 1], metavar="D", help="diversities")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw Self-BLEU in a .svg or .png file")
    parser.add_argument("--lexicon", type=Path, metavar="FILE", help="more words that may replace each other")
    parser.add_argument("--model", default="default", help="default, a checkpoint's folder, or a Hub id")
    add_device(parser)


def run(options: argparse.Namespace) -> None:
    from modeling_vipg.metrics.self_bleu import SelfBleu
    from modeling_vipg.rewording.path import PASSED
    from modeling_vipg.studies.reports.habits import commonest_opening, commonest_swap

    sources = [line for line in read_sources(options.sources) if line.strip()]
    if options.plot:
        check_outputs(options, options.plot)
    watch = InputWatch([options.lexicon])
    paraphrase, curve = load_pipeline(options.model, options.device), []
    rows = [_COLUMNS, ("---",) * len(_COLUMNS)]
    for diversity in options.at:
        paraphrase.candidate_outcomes.clear()
        results = [first for first, *_ in paraphrase(sources, diversity=diversity, lexicon=options.lexicon)]
        watch.check()
        outputs, outcomes = [result["generated_text"] for result in results], paraphrase.candidate_outcomes
        curve.append(SelfBleu(keep_in_memory=True).compute(predictions=outputs, references=sources)["self_bleu"])
        unchanged = 100 * sum(not result["changed"] for result in results) / len(results)
        passed = 100 * outcomes[PASSED] / max(outcomes.total(), 1)
        habits = (find(sources, outputs) for find in (commonest_opening, commonest_swap))
        shown = [f"{habit}, {share:.0f}%" if habit else "none" for habit, share in habits]
        rows.append((f"{diversity:g}", f"{curve[-1]:.1f}", f"{unchanged:.1f}%", f"{passed:.1f}%", *shown))
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")
    if options.plot:
        _plot(options.at, curve, options.plot)


def _plot(diversities: list[float], curve: list[float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(diversities, curve, marker="o")
    axes.set(xlabel="diversity", ylabel="Self-BLEU (lower is more different)", ylim=(0, 100))
    axes.grid(alpha=0.3)
    with whole_output(path) as draft:
        figure.savefig(draft, format=path.suffix[1:] or "png")
