"""List the swaps that pairs make and a lexicon lacks, the commonest first, for review."""

import argparse
import json
from pathlib import Path

from run_scripts.options.command_line import positive
from run_scripts.options.training_data import add_sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", required=True, help="stored pairs, or a table with source and paraphrase columns")
    add_sources(parser)
    parser.add_argument("--lexicon", type=Path, metavar="FILE", help="the swaps that are known already")
    parser.add_argument("--least", type=positive, default=2, metavar="N", help="the fewest uses (default: 2)")


def run(options: argparse.Namespace) -> None:
    from processors.conservation.alignment import Swaps
    from processors.conservation.mining import mine_swaps
    from processors.corpora.pairs import OK, index_sources, read_pairs
    from processors.lexicon.table import Lexicon

    pairs = read_pairs(options.data, index_sources(options.sources))
    if not pairs:
        raise ValueError(f"{options.data} has no pairs.")
    known = Swaps(Lexicon.read(options.lexicon)) if options.lexicon else None
    for swap in mine_swaps(((pair.source, pair.rewrite) for pair in pairs if pair.label == OK), known):
        if swap.count >= options.least:
            print(json.dumps(vars(swap)))
