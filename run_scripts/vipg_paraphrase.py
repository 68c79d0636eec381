"""Reword texts given as arguments, in a file, or on standard input."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from processors.text_files import decode_lines
from run_scripts.command_line import add_device, positive
from run_scripts.loading import load_pipeline
from run_scripts.row_files import Row, is_json_lines, open_output, read_rows, text_row


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--input", type=Path, metavar="FILE", help="a .txt file with a text a line, or a .jsonl file")
    parser.add_argument("--output", type=Path, metavar="FILE", help="a .txt or .jsonl file (default: standard output)")
    parser.add_argument("--column", help="the text's key in a .jsonl row, if it has an unusual name")
    parser.add_argument("-n", type=positive, default=1, help="the most paraphrases for each text (default: 1)")
    parser.add_argument("--seed", type=int, default=0, help="for any random choice in decoding; beam search makes none")
    parser.add_argument("--model", default="default", help="default, paper, a checkpoint's folder, or a Hub id")
    add_device(parser)
    parser.add_argument("--batch-size", type=positive, metavar="B", help="sentences to decode at once")
    parser.add_argument("--strict", action="store_true", help="stop at a bad row, rather than pass it through")


def _rows(options: argparse.Namespace) -> list[Row]:
    if options.texts and options.input:
        raise ValueError("Give either TEXT or --input, not both.")
    if options.texts:
        return [text_row(text) for text in options.texts]
    if options.input and str(options.input) != "-":
        if options.output and options.output.exists() and options.output.samefile(options.input):
            raise ValueError(f"--output would overwrite the input, {options.input}.")
        return read_rows(options.input, options.column)
    if sys.stdin.isatty():
        raise ValueError('Give a text to reword, as in: vipg paraphrase "A dog runs on the beach."')
    return [text_row(line) for line in decode_lines(sys.stdin.buffer.read(), "standard input")]


def run(options: argparse.Namespace) -> None:
    rows = _rows(options)
    if options.strict and (faults := [row.fault for row in rows if row.fault]):
        raise ValueError(faults[0])
    format_from = options.output or options.input
    as_json = format_from is not None and is_json_lines(format_from)
    if as_json and any("paraphrases" in row.fields for row in rows):
        raise ValueError(f"{options.input} already has paraphrases, which would be lost. Rename that key.")

    from tqdm.auto import tqdm

    from modeling_vipg.pipeline_vipg import unchanged

    outcomes: Counter[str] = Counter()
    with open_output(options.output) as output:
        stream = load_pipeline(options.model, options.device)(
            (row.text for row in rows), num_return_sequences=options.n, seed=options.seed, batch_size=options.batch_size
        )
        progress = tqdm(rows, unit=" rows", leave=False, disable=None if options.output else True)
        for row, results in zip(progress, stream, strict=True):
            if row.fault:
                print(f"warning: {row.fault}", file=sys.stderr)
                results = unchanged(row.text, row.fault)
            outcomes["bad rows passed through" if row.fault else _outcome(results[0])] += 1
            if as_json:
                print(json.dumps(row.fields | {"paraphrases": results}, ensure_ascii=False), file=output)
            else:
                texts = [result["generated_text"] for result in results]
                lines = [text.replace("\r", "").replace("\n", " ") for text in texts] if format_from else texts
                # With several results for each of several texts, a blank line ends each text's group.
                print(*lines, sep="\n", end="\n\n" if options.n > 1 and len(rows) > 1 else "\n", file=output)
    if not options.texts or set(outcomes) != {"reworded"}:
        print("; ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items()) or "No rows.", file=sys.stderr)


def _outcome(result: Any) -> str:
    return "reworded" if result["changed"] else f"unchanged, as {result['reason']}"
