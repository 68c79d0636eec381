"""Decodes rows of token ids: on a CPU in CTranslate2 with int8 weights, and otherwise in torch."""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from weakref import WeakKeyDictionary

import torch
from huggingface_hub.constants import HF_HOME

from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.rewording.decoding import SPARE_TOKENS, decode_candidates
from modeling_vipg.rewording.options import DecodingOptions
from processors.batches import like_lengths

Hypotheses = list[list[int]]

# A small writer's commonest fault is to drop a phrase, and one of its next beams usually has it.
BEAMS = 4
CACHE = Path(HF_HOME) / "vipg_engines"
# For each model, the engine of each process. A fork doesn't copy an engine's threads, so a child makes its own, and
# never frees its parent's, which would wait for them.
_ENGINES: WeakKeyDictionary[ViPGForParaphrase, dict[int, tuple[Any, Any]]] = WeakKeyDictionary()


def write_rows(
    model: ViPGForParaphrase, rows: Sequence[list[int]], options: DecodingOptions, batch_size: int
) -> list[Hypotheses]:
    """Each row's beams, best first, or its one sample. One that ran far past its source's length is left out."""
    batches = list(like_lengths(rows, batch_size))
    batched = [[rows[number] for number in batch] for batch in batches]
    if model.device.type == "cpu" and not options.do_sample:
        outputs = _in_ctranslate2(model, batched)
    else:
        outputs = (_in_torch(model, batch, options) for batch in batched)
    written = {
        number: ids
        for batch, done in zip(batches, outputs, strict=True)
        for number, ids in zip(batch, done, strict=True)
    }
    return [written[number] for number in range(len(rows))]


def _in_torch(model: ViPGForParaphrase, rows: list[list[int]], options: DecodingOptions) -> list[Hypotheses]:
    ids = torch.tensor(rows, device=model.device)
    search = replace(options, num_beams=1 if options.do_sample else BEAMS, num_return_sequences=1)
    decoded = decode_candidates(model, {"input_ids": ids, "attention_mask": torch.ones_like(ids)}, search)
    return [[tokens for tokens, _ in candidates] for candidates in decoded]


def _in_ctranslate2(model: ViPGForParaphrase, batches: list[list[list[int]]]) -> Iterator[list[Hypotheses]]:
    engine, config = _engine(model), model.config
    pending = [
        engine.translate_batch(
            [list(map(str, row)) for row in rows],
            beam_size=BEAMS,
            num_hypotheses=BEAMS,
            max_decoding_length=min(len(rows[0]) + SPARE_TOKENS, config.learned_positions),
            return_end_token=True,
            asynchronous=True,
        )
        for rows in batches
    ]
    for results in pending:
        beams = (result.result().hypotheses for result in results)
        yield [[list(map(int, ids)) for ids in row if ids[-1:] == [str(config.eos_token_id)]] for row in beams]


def _engine(model: ViPGForParaphrase) -> Any:
    """Made again once the weights have been trained."""
    # A fused optimizer doesn't count its changes, so some of each weight's values are looked at too.
    version = [(weights._version, weights.shape, weights.flatten()[-4:].tolist()) for weights in model.parameters()]
    engines = _ENGINES.setdefault(model, {})
    if engines.get(os.getpid(), (None,))[0] != version:
        engines[os.getpid()] = version, _load(model)
    return engines[os.getpid()][1]


def _load(model: ViPGForParaphrase) -> Any:
    """The converted weights are kept under a checksum of their own. Where they can't be, they are converted anew."""
    import ctranslate2

    from modeling_vipg.network.ctranslate2_format import convert

    def opened(folder: Path | str) -> Any:
        # Each worker has one thread and whole batches, so a result doesn't depend on the number of threads.
        threads = torch.get_num_threads()
        try:
            return ctranslate2.Translator(
                str(folder), compute_type="int8", inter_threads=threads, intra_threads=1, max_queued_batches=-1
            )
        finally:
            if torch.get_num_threads() != threads:  # It shares OpenMP with torch, and has set this thread's count.
                torch.set_num_threads(threads)

    checksums = [0, 1]
    for weights in model.state_dict().values():
        data = weights.contiguous().view(-1).view(torch.uint8).numpy()
        checksums = [zlib.crc32(data, checksums[0]), zlib.adler32(data, checksums[1])]
    folder = CACHE / f"{ctranslate2.__version__}-{checksums[0]:08x}{checksums[1]:08x}"
    with suppress(OSError):  # A read-only or full disk, or another process has just put the same folder there.
        if not folder.is_dir():
            CACHE.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=CACHE) as aside:
                convert(model, Path(aside) / "engine")
                os.rename(Path(aside) / "engine", folder)
    with suppress(RuntimeError):  # It isn't there, or is damaged.
        return opened(folder)
    with TemporaryDirectory() as aside:
        convert(model, Path(aside) / "engine")
        return opened(Path(aside) / "engine")
