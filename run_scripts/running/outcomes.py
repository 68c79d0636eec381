"""Counts rows by what became of them, for the summary."""

import sys
from collections import Counter

from tqdm import tqdm

from processors.datafiles.messages import printable
from processors.datafiles.rows import Results, Row

MAX_WARNINGS = 100
REASONS_SHOWN = 5
# A reason may quote its text, so there could be as many as there are rows.
MAX_REASONS = 5_000
MAX_REASON_CHARACTERS = 200


class BadRows:
    def __init__(self) -> None:
        self.count = 0

    def add(self, row: Row) -> None:
        self.count += bool(row.fault)
        if row.fault and self.count <= MAX_WARNINGS:
            more = " Further bad rows are only counted." if self.count == MAX_WARNINGS else ""
            tqdm.write(f"warning: {printable(row.fault)}{more}", file=sys.stderr)


class Outcomes:
    def __init__(self) -> None:
        self.reworded, self.unchanged, self.bad = 0, 0, BadRows()
        self.reasons: Counter[str] = Counter()

    def add(self, row: Row, found: list[Results]) -> None:
        if row.fault:
            self.bad.add(row)
        elif any(results[0]["changed"] for results in found):
            self.reworded += 1
        else:
            self.unchanged += 1
            self.reasons[printable(row.skipped or found[0][0]["reason"], MAX_REASON_CHARACTERS)] += 1
            if len(self.reasons) > MAX_REASONS:
                self.reasons = Counter(dict(self.reasons.most_common(MAX_REASONS // 2)))

    def __str__(self) -> str:
        bad = self.bad.count
        counts = {"reworded": self.reworded, f"bad row{'' if bad == 1 else 's'} passed through": bad}
        commonest = {f"unchanged, as {reason}": count for reason, count in self.reasons.most_common(REASONS_SHOWN)}
        counts |= commonest | {"unchanged, for other reasons": self.unchanged - sum(commonest.values())}
        return "; ".join(f"{count:,} {outcome}" for outcome, count in counts.items() if count) or "No rows."
