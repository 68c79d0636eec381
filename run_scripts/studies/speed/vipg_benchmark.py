"""Time the whole pipeline, tagging and checks included, beside a T5 and a chat model on the same captions."""

import argparse
import copy
import json
import random
import shlex
import sys
from collections.abc import Callable
from functools import partial
from itertools import islice
from time import perf_counter
from typing import Any

from processors.datafiles import open_data
from run_scripts.options.command_line import positive, positive_list
from run_scripts.options.files import add_file_options, read_options
from run_scripts.options.loading import load_pipeline
from run_scripts.options.paraphrasing import add_pipeline_options, call_options

COCO_CAPTIONS = 600_000
SAMPLED_FROM = 200_000
WARM_UP = ["A dog is running on the beach.", "Two men in red shirts are fixing a bike."]

Timing = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", required=True, metavar="PATH", help="captions, in any format that paraphrase reads")
    parser.add_argument(
        "--captions", type=positive, default=128, metavar="N", help="how many to time every system on (default: 128)"
    )
    parser.add_argument(
        "--long-run", type=int, default=1024, metavar="N", help="how many more to time the pipeline on (default: 1024)"
    )
    parser.add_argument(
        "--setting",
        action="append",
        default=[],
        metavar="FLAGS",
        help="also time the pipeline with these flags changed, as in --setting='--diversity 0' (repeatable)",
    )
    parser.add_argument("--baseline", default="google/flan-t5-base", help="a model, or none (default: %(default)s)")
    parser.add_argument(
        "--baseline-batch-sizes",
        type=positive_list,
        default="8,16,32",
        metavar="A,B",
        help="the baseline is timed at whichever of these is quickest in a trial (default: %(default)s)",
    )
    parser.add_argument(
        "--chat", default="HuggingFaceTB/SmolLM2-1.7B-Instruct", help="a model, or none (default: %(default)s)"
    )
    parser.add_argument("--chat-captions", type=positive, default=16, metavar="N", help="its one batch (default: 16)")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_pipeline_options(parser)
    add_file_options(parser)


def run(options: argparse.Namespace) -> None:
    import torch

    from run_scripts.options.devices import choose_device

    settings = {flags: _with_flags(options, flags) for flags in ["", *options.setting]}
    shared, more = _sample(options)
    timings = [timing for flags, one in settings.items() for timing in _time_pipeline(one, flags, shared, more)]
    device = choose_device(options.device)
    machine = {"device": str(device), "threads": torch.get_num_threads(), "torch": torch.__version__} | _peak_memory()
    rivals = {"baseline": _time_baseline, "chat": _time_chat_model}
    timed = {
        name: time(options, device, shared) for name, time in rivals.items() if vars(options)[name].lower() != "none"
    }
    timings = [*timed.values(), *timings]
    for timing in timings:
        timing |= {
            f"times_{name}": timing["captions_per_second"] / one["captions_per_second"] for name, one in timed.items()
        }
    if device.type == "cuda":
        machine["gpu"] = torch.cuda.get_device_name(device)
    print(json.dumps(machine | {"timings": timings}) if options.json else _table(timings, machine))


def _peak_memory() -> dict[str, Any]:
    """Of this process so far, which is the pipeline's as long as no rival has been loaded."""
    if sys.platform == "win32":
        return {}
    from resource import RUSAGE_SELF, getrusage

    return {
        "pipeline_peak_mb": round(getrusage(RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
    }


def _with_flags(options: argparse.Namespace, flags: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="vipg benchmark --setting", allow_abbrev=False)
    add_pipeline_options(parser)
    return parser.parse_args(shlex.split(flags), copy.copy(options))


def _sample(options: argparse.Namespace) -> tuple[list[str], list[str]]:
    """No caption comes twice, so that a cache can't flatter the rate."""
    rows = open_data(options.input, read_options(options)).rows()
    texts = list(dict.fromkeys(islice((text for row in rows for text in row.texts if text.strip()), SAMPLED_FROM)))
    if not texts:
        raise ValueError(f"{options.input} has no captions.")
    chosen = random.Random(options.seed).sample(texts, min(len(texts), options.captions + max(options.long_run, 0)))
    return chosen[: options.captions], chosen[options.captions :]


def _time_pipeline(options: argparse.Namespace, flags: str, shared: list[str], more: list[str]) -> list[Timing]:
    paraphrase, settings = load_pipeline(options.model, options.device), call_options(options)

    def reword(texts: list[str]) -> list[str]:
        return [results[0]["generated_text"] for results in paraphrase(texts, **settings)]

    reword(WARM_UP)
    return [_timed(f"{options.model} {flags}".strip(), reword, texts) for texts in (shared, more) if texts]


def _time_baseline(options: argparse.Namespace, device: Any, texts: list[str]) -> Timing:
    from run_scripts.studies.speed.rivals import BEAMS, Baseline

    baseline, sizes = Baseline(options.baseline, device), options.baseline_batch_sizes
    baseline(WARM_UP, len(WARM_UP))
    trial, rates = texts[: max(sizes)], {}
    for size in sizes if len(sizes) > 1 else []:
        started = perf_counter()
        baseline(trial, size)
        rates[size] = len(trial) / (perf_counter() - started)
        print(f"Trial of the baseline at batch size {size}: {rates[size]:.2f} captions a second", file=sys.stderr)
    best = max(sizes, key=lambda size: rates.get(size, 0))
    name = f"{options.baseline}, beam {BEAMS}, batch {best}"
    return _timed(name, partial(baseline, batch_size=best), texts) | {"trial_rates": rates}


def _time_chat_model(options: argparse.Namespace, device: Any, texts: list[str]) -> Timing:
    from run_scripts.studies.speed.rivals import ChatModel

    model, size = ChatModel(options.chat, device), options.chat_captions
    return _timed(f"{options.chat}, batch {size}", partial(model, batch_size=size), texts[:size])


def _timed(system: str, reword: Callable[[list[str]], list[str]], texts: list[str]) -> Timing:
    from modeling_vipg.metrics.self_bleu import SelfBleu
    from modeling_vipg.metrics.unchanged import Unchanged

    print(f"Timing {system} on {len(texts):,} captions", file=sys.stderr)
    started = perf_counter()
    outputs = reword(texts)
    rate = len(texts) / (perf_counter() - started)
    pairs = {"predictions": outputs, "references": texts}
    return {
        "system": system,
        "captions": len(texts),
        "captions_per_second": rate,
        "self_bleu": SelfBleu(keep_in_memory=True).compute(**pairs)["self_bleu"],
        "changed": 100 - Unchanged(keep_in_memory=True).compute(**pairs)["unchanged"],
        "hours_for_coco": COCO_CAPTIONS / rate / 3600,
    }


def _table(timings: list[Timing], machine: dict[str, Any]) -> str:
    lines = [
        "| System | Captions | A second | Times the baseline | Times the chat model "
        f"| Self-BLEU | Changed | Hours for {COCO_CAPTIONS:,} |",
        "| --- " * 8 + "|",
    ]
    for one in timings:
        ratio = " | ".join(f"{one[key]:.1f}" if key in one else "" for key in ("times_baseline", "times_chat"))
        lines.append(
            f"| {one['system']} | {one['captions']:,} | {one['captions_per_second']:.1f} | {ratio} "
            f"| {one['self_bleu']:.1f} | {one['changed']:.0f}% | {one['hours_for_coco']:.2f} |"
        )
    return "\n".join([*lines, "", ", ".join(f"{name} {value}" for name, value in machine.items())])
