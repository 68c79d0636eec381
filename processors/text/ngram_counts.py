"""How often caption writers use each run of one to three words. It tells a natural wording from an odd one."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from processors.text.words import split_words

START = "<s>"
# By length. Rarer runs say little, and would be most of the file.
_LEAST = {1: 1, 2: 2, 3: 3}


class Usage:
    def __init__(self, counts: Mapping[str, int] | None = None) -> None:
        self.counts = dict(counts or {})

    def __call__(self, *words: str) -> int:
        return self.counts.get(" ".join(words), 0)

    @classmethod
    def count(cls, captions: Iterable[str]) -> "Usage":
        """
        >>> usage = Usage.count(["A dog runs.", "a dog sits"])
        >>> usage(START, "a"), usage("runs"), usage("dog", "runs")
        (2, 1, 0)
        """
        runs: Counter[tuple[str, ...]] = Counter()
        for caption in captions:
            words = (START, *split_words(caption.lower()))
            runs.update(words[at : at + length] for length in _LEAST for at in range(len(words) - length + 1))
        return cls({" ".join(run): count for run, count in sorted(runs.items()) if count >= _LEAST[len(run)]})

    @classmethod
    def read(cls, path: Path) -> "Usage":
        return cls(json.loads(path.read_bytes()))

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(self.counts, separators=(",", ":")), encoding="utf-8")
