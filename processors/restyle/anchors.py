"""Follows a stretch of the source, such as a phrase with a box or a term to keep, into a rewording."""

from collections.abc import Sequence
from dataclasses import dataclass

from processors.restyle.writing import Written
from processors.sequences.fact_sequence import Slot
from processors.text.parsed_sentence import ParsedSentence


@dataclass(frozen=True)
class SlotAnchor:
    """Character offsets into a sentence, which may reach beyond it. An `exact` stretch must come back as typed."""

    start: int
    end: int
    exact: bool = False

    def _words(self, sentence: ParsedSentence) -> list[int]:
        return [word.at for word in sentence if word.piece.start < self.end and self.start < word.piece.end]

    def slots_in(self, sentence: ParsedSentence, slots: Sequence[Slot]) -> range | None:
        """The slots that it covers, or `None` if they can't be told with certainty."""
        covered = self._words(sentence)
        is_before, is_after = self.start < sentence[0].piece.start, self.end > sentence.words[-1].piece.end
        if not covered:
            is_outside = self.end <= sentence[0].piece.start or self.start >= sentence.words[-1].piece.end
            return range(0) if is_outside else None
        first, last = sentence[covered[0]], sentence[covered[-1]]
        is_cut = self.start > first.piece.start or self.end < last.piece.end
        if len(covered) == len(sentence) and not is_cut and not self.exact:
            return range(len(slots))
        found = [at for at, slot in enumerate(slots) if set(slot.sources) & set(covered)]
        if not found or not any(slots[at].facts for at in found):
            return None
        run = slots[found[0] : found[-1] + 1]
        if (is_before and found[0] > 0) or (is_after and found[-1] < len(slots) - 1):
            return None
        if self.exact or is_cut:
            is_whole = [(slot.sources, slot.copied) for slot in run] == [((at,), True) for at in covered]
        else:
            is_whole = all(set(slot.sources) <= set(covered) for slot in run)
        return range(found[0], found[-1] + 1) if is_whole else None

    def place(self, sentence: ParsedSentence, slots: Sequence[Slot], written: Written) -> tuple[int, int] | None:
        """Its offsets in the written text. Spaces at its edges are left out."""
        run, covered = self.slots_in(sentence, slots), self._words(sentence)
        if run is None:
            return None
        growth = len(written.text) - len(sentence.text)
        if not covered:
            shift = 0 if self.end <= sentence[0].piece.start else growth
            return self.start + shift, self.end + shift
        first, last = sentence[covered[0]].piece, sentence[covered[-1]].piece
        start = written.places[run[0]].start + max(self.start - first.start, 0)
        end = written.places[run[-1]].stop - max(last.end - self.end, 0)
        start = self.start if self.start < sentence[0].piece.start else start
        end = self.end + growth if self.end > sentence.words[-1].piece.end else end
        inside = slice(max(self.start, first.start), min(self.end, last.end))
        return None if self.exact and sentence.text[inside] not in written.text[max(start, 0) : end] else (start, end)
