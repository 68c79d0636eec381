"""`vipg paraphrase` with a trivial rewording in the model's place, to measure what the files alone cost."""

import sys
from functools import partial
from types import SimpleNamespace
from typing import Any

from processors.datafiles.rows import Results
from run_scripts.options.command_line import run_alone
from run_scripts.vipg_paraphrase import add_arguments, run


class WordReverser:
    model = SimpleNamespace(name_or_path="word-reverser")

    def __call__(self, texts: list[str], **_: Any) -> list[Results]:
        reversals = (" ".join(reversed(text.split())) for text in texts)
        return [[{"generated_text": text, "score": 1.0, "changed": True, "reason": ""}] for text in reversals]


if __name__ == "__main__":
    sys.exit(run_alone("vipg paraphrase", __doc__, add_arguments, partial(run, load=lambda *_: WordReverser())))
