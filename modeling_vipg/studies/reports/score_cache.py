"""Keeps the slow metrics' scores on disk, so that a second run, or a resumed one, computes only what is new."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from modeling_vipg.metrics.scoring_models import Pair

Scorer = Callable[[list[Pair]], Iterable[tuple[Pair, float]]]


def cached_scores(pairs: Iterable[Pair], scorer: Scorer, scorer_name: str, file: Path | None) -> dict[Pair, float]:
    """`scorer_name` must change whenever the scores would. `scorer` isn't called if every score is in the file."""
    keys = {pair: hashlib.sha256(json.dumps([scorer_name, *pair]).encode()).digest() for pair in pairs}
    try:
        with closing(sqlite3.connect(file or ":memory:", isolation_level=None, timeout=60)) as store:
            store.execute("PRAGMA synchronous = OFF")
            store.execute("CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, score REAL)")
            scores = {
                pair: score
                for pair, key in keys.items()
                for (score,) in store.execute("SELECT score FROM scores WHERE key = ?", (key,))
            }
            missing = [pair for pair in keys if pair not in scores]
            for pair, score in scorer(missing) if missing else ():
                scores[pair] = score
                store.execute("INSERT OR REPLACE INTO scores VALUES (?, ?)", (keys[pair], score))
    except sqlite3.Error as error:
        raise OSError(f"Cannot keep scores in {file}: {error}.") from error
    return scores
