"""Mine a caption data set for the nouns that keep naming the same thing, and say which of them mean the same."""

import argparse
import sys
from collections import Counter
from functools import partial
from pathlib import Path

from processors.datafiles.messages import printable
from processors.datafiles.watching import InputWatch
from processors.lexicon.table import EQUIVALENT, RELATIONS, Lexicon, everyday_lexicon
from processors.lexicon.wordnet import WordNet
from processors.text.words import comparison_key
from run_scripts.options.command_line import positive
from run_scripts.options.extraction import load_extractor
from run_scripts.options.training_data import left_out_sentences
from run_scripts.running.blocks import BlockRunner
from run_scripts.running.extractions import extract_images, extractor_work
from run_scripts.running.image_rows import gather_images
from run_scripts.running.processes import Processes
from run_scripts.running.resuming import resumable
from run_scripts.running.run_settings import run_settings
from run_scripts.vgp_extract import add_extraction_options, open_images


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", "--data", required=True, metavar="FILE", help="anything that `vgp extract` reads")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE.tsv", help="where to write the lexicon")
    parser.add_argument(
        "--wordnet", type=Path, metavar="DIR", help="WordNet's dict folder, which confirms many more equivalents"
    )
    parser.add_argument(
        "--min-count", type=positive, default=3, metavar="N", help="list a pair that names N things (default: 3)"
    )
    parser.add_argument(
        "--leave-out", type=Path, action="append", default=[], metavar="FILE", help="captions not to read, one a line"
    )
    add_extraction_options(parser)


def run(options: argparse.Namespace) -> None:
    with Processes() as processes:
        if processes.index == 0:
            _lead(options, processes)
        else:
            extract = load_extractor(options.model, processes.device(options.device))
            processes.serve(extractor_work(extract, options.batch_size))


def _lead(options: argparse.Namespace, processes: Processes) -> None:
    watch = InputWatch([options.input, *options.leave_out])
    data = open_images(options, watch, options.output)
    wordnet = WordNet(options.wordnet) if options.wordnet else None
    left_out = frozenset(map(comparison_key, left_out_sentences(options)))

    from modeling_vgp.lexicon.mining import mine_lexicon

    extract = load_extractor(options.model, processes.device(options.device))
    identity = partial(run_settings, data, str(extract.model.name_or_path), options)
    with resumable(options.output, identity, options.restart) as (draft, journal), watch:
        runner = BlockRunner(extractor_work(extract, options.batch_size), processes, watch, journal)
        results = extract_images(runner, gather_images(data, options.image_column), options, left_out)
        images = ([cluster["phrases"] for cluster in result.clusters] for result in results)
        lexicon = mine_lexicon(images, extract.processor.vectors, wordnet, options.min_count)
        lexicon.write(draft or options.output)
    counts = Counter(entry.relation for entry in lexicon.entries)
    print(f"Pairs: {', '.join(f'{counts[relation]:,} {relation}' for relation in RELATIONS)}.", file=sys.stderr)
    if not counts:
        print("warning: no pair recurs. Mining needs many images, each with several captions.", file=sys.stderr)
    _warn_of_withdrawals(lexicon)


def _warn_of_withdrawals(lexicon: Lexicon) -> None:
    others = (entry for entry in lexicon.entries if entry.relation != EQUIVALENT)
    if pairs := [f"{e.first}/{e.second}" for e in others if everyday_lexicon().same(e.first, e.second, e.kind)]:
        print(
            f"warning: these are not marked equivalent, so with this file the default paraphraser stops swapping them: "
            f"{printable(', '.join(pairs))}. Delete their rows to keep the swaps.",
            file=sys.stderr,
        )
