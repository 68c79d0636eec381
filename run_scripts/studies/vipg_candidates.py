"""Write the learned writer's candidates before the judge has seen them, to be labelled for training a judge."""

import argparse
import json
from pathlib import Path

from run_scripts.options.command_line import add_device, positive
from run_scripts.options.loading import load_pipeline
from run_scripts.running.compared_outputs import read_sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sources", type=Path, required=True, metavar="FILE", help="one sentence a line")
    parser.add_argument("-n", type=positive, default=5, help="the most candidates for each (default: 5)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="default", help="default, or the folder or Hub id of a model like it")
    add_device(parser)


def run(options: argparse.Namespace) -> None:
    from modeling_vipg.studies.candidates import unjudged_candidates

    paraphrase, sources = load_pipeline(options.model, options.device), read_sources(options.sources)
    for source, candidates in unjudged_candidates(paraphrase.method, sources, options.n, options.seed):
        print(json.dumps({"source": source, "labels": dict.fromkeys(candidates)}), flush=True)
