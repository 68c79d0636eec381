"""The options that choose a paraphrase pipeline and steer it."""

import argparse
from pathlib import Path
from typing import Any

from processors.limits import MAX_RESULTS
from run_scripts.options.command_line import add_device, check_model_folder, positive, share


def add_pipeline_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("paraphrasing")
    group.add_argument("-n", type=_results, default=1, help="the most paraphrases for each text (default: 1)")
    group.add_argument("--diversity", type=share, metavar="D", help="how far to go from the source, from 0 to 1")
    group.add_argument("--keep", action="append", metavar="TERM", help="a term to keep as it is (repeatable)")
    group.add_argument("--verifier", metavar="MODEL", help="an entailment model that each paraphrase must also pass")
    group.add_argument("--lexicon", type=Path, metavar="FILE", help="a lexicon of equivalent phrases")
    group.add_argument("--judge", metavar="MODEL", help="a judge of your own, in place of the shipped one")
    group.add_argument("--writer", metavar="MODEL", help="a chat model to write the candidates, in place of ours")
    group.add_argument("--writer-prompt", metavar="TEXT", help="what to ask it, with {text} where the text goes")
    group.add_argument("--max-tokens", type=positive, metavar="N", help="the most tokens in a paraphrase, such as 77")
    group.add_argument("--tokenizer", metavar="MODEL", help="the text encoder whose tokens --max-tokens counts")
    group.add_argument("--seed", type=int, default=0, help="for any random choice in decoding (default: 0)")
    group.add_argument("--model", default="default", help="default, faithful, paper, a folder, or a Hub id")
    add_device(group)
    group.add_argument("--batch-size", type=positive, metavar="B", help="sentences to decode at once")


def call_options(options: argparse.Namespace) -> dict[str, Any]:
    """The pipeline's keyword arguments. One that wasn't given is left out, as not every checkpoint takes it."""
    if options.lexicon and not options.lexicon.is_file():
        raise FileNotFoundError(f"The lexicon {options.lexicon} is not a file.")
    if options.writer:
        check_model_folder(options.writer.partition("@")[0])
    elif options.writer_prompt is not None:
        raise ValueError("--writer-prompt is for a chat model, so it needs --writer.")
    names = ("diversity", "keep", "verifier", "judge", "max_tokens", "tokenizer", "seed", "batch_size")
    given = {name: getattr(options, name) for name in (*names, "writer", "writer_prompt")}
    given |= {"num_return_sequences": options.n, "lexicon": options.lexicon and str(options.lexicon)}
    return {name: value for name, value in given.items() if value is not None}


def _results(text: str) -> int:
    if positive(text) > MAX_RESULTS:
        raise argparse.ArgumentTypeError(f"the limit is {MAX_RESULTS}")
    return int(text)
