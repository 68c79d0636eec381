"""Shows a writer a sentence without what it could damage, and puts that back into what it writes."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from modeling_vipg.rewording.sentences import Anchor
from processors.conservation.alignment import Alignment, Swaps, align
from processors.conservation.fixed_phrases import SMALL_WORDS, fixed_phrases, is_english_word, names_in
from processors.conservation.grammar import read_grammar
from processors.conservation.mining import same_slots
from processors.conservation.tokens import Token, tokenise
from processors.text.inflection import indefinite_article
from processors.text.parsed_sentence import ParsedSentence, has_no_telling_case
from processors.text.pieces import STAND_IN, Piece

# Names that are one token each, which a pretrained writer copies and a judge reads as any other name.
STAND_INS = ("Alpha", "Delta", "Sigma", "Gamma", "Bravo", "Omega", "Victor", "Oscar", "Lima", "Sierra", "Echo", "Nova")
_CLOSING_QUOTES = "\"”’'»"
_STOP = re.compile(r"\s*[.!?]+$")


@dataclass(frozen=True)
class Aligned:
    """A rewrite as the writer, the checks and the judge see it. `copies` has the place of each frozen run in it."""

    shown: str
    alignment: Alignment
    copies: list[range] | None


class Protected:
    """`shown` is the sentence less its frame and its stop, with stand-ins. Its `frozen` runs of tokens come back as
    they were typed, and `origins` has each token's offsets in the typed sentence."""

    def __init__(self, sentence: ParsedSentence, anchors: Iterable[Anchor], swaps: Swaps) -> None:
        self.sentence, self.swaps = sentence, swaps
        self.shown = ""
        self.tokens: list[Token] = []
        self.origins: list[tuple[int, int]] = []
        self._hidden: dict[str, str] = {}
        self._case_tells = not has_no_telling_case(sentence.text)
        unused = (name for name in STAND_INS if name.lower() not in sentence.text.lower())
        words = [self._add(word.piece, unused) for word in sentence]
        self.grammar = read_grammar(sentence, words)

        runs = [
            range(words[r[0]].start, words[r[-1]].stop) for r in fixed_phrases(sentence, self._case_tells, swaps.has)
        ]
        runs += [run for word, run in zip(sentence, words, strict=True) if word.piece.typed in self._hidden]
        runs += (held := [self.covered(anchor) for anchor in anchors if anchor.exact or self._cuts_a_token(anchor)])
        self.frozen: list[range] = []
        for run in sorted(filter(None, runs), key=lambda run: run.start):
            last = self.frozen.pop() if self.frozen and run.start < self.frozen[-1].stop else run
            self.frozen.append(range(last.start, max(last.stop, run.stop)))
        # A fixed term takes or loses a capital as it comes to the front or leaves it. These runs never do.
        names = [words[run[0]] for run in names_in(sentence)] if self._case_tells else []
        hidden = [run for word, run in zip(sentence, words, strict=True) if not word.piece.plain]
        starts = {run.start for run in (*held, *names, *hidden) if run}
        self.as_typed = [run for run in self.frozen if run.start in starts]

    def _add(self, piece: Piece, unused: Iterator[str]) -> range:
        shown = piece.typed.replace("’", "'") if self._case_tells else piece.typed.replace("’", "'").lower()
        origins = [(piece.start + token.start, piece.start + token.end) for token in tokenise(shown)]
        if not shown.isascii() or piece.shown != piece.typed.replace("’", "'") or STAND_IN in piece.shown:
            is_quotation = piece.shown[0] == '"' and piece.typed[-1] in _CLOSING_QUOTES and len(piece.typed) > 2
            if piece.typed not in self._hidden:
                bare = "".join(c for c in unicodedata.normalize("NFD", piece.shown) if not unicodedata.combining(c))
                name = (
                    bare
                    if bare.isascii() and bare.isalpha() and bare != STAND_IN
                    else next(unused, f"Item{len(self._hidden)}")
                )
                self._hidden[piece.typed] = f'"{name}"' if is_quotation else name
            shown, (start, end) = self._hidden[piece.typed], (piece.start, piece.end)
            origins = [(start, start + 1), (start + 1, end - 1), (end - 1, end)] if is_quotation else [(start, end)]
        self.shown += " " if self.shown and shown.lower() not in (",", ";", ":", "'s", "'") else ""
        at, first = len(self.shown), len(self.tokens)
        self.tokens += [replace(token, start=at + token.start, end=at + token.end) for token in tokenise(shown)]
        self.origins += origins
        self.shown += shown
        return range(first, len(self.tokens))

    def covered(self, anchor: Anchor) -> range:
        places = [at for at, (start, end) in enumerate(self.origins) if start < anchor.end and anchor.start < end]
        return range(places[0], places[-1] + 1) if places else range(0)

    def _cuts_a_token(self, anchor: Anchor) -> bool:
        return any(start < edge < end for start, end in self.origins for edge in (anchor.start, anchor.end))

    def typed_place(self, run: range) -> tuple[int, int]:
        return self.origins[run[0]][0], self.origins[run[-1]][1]

    def with_stop(self, shown: str) -> str:
        return shown + self.sentence.stop

    def hide(self, typed: str) -> str:
        """A rewrite of the typed sentence, as `shown` would have it."""
        body = typed.removeprefix(self.sentence.text[: self.sentence[0].piece.start]).removesuffix(self.sentence.ending)
        for piece in sorted(self._hidden, key=len, reverse=True):
            body = body.replace(piece, self._hidden[piece])
        return (body if self._case_tells else body.lower()).replace("’", "'")

    def align(self, written: str, mend: bool = False) -> Aligned:
        """With `mend`, a word that was replaced without leave is first put back, and "a" and "an" are made to fit."""
        shown = written.strip()
        if not (self.shown.endswith(".") and shown.endswith(self.shown.rpartition(" ")[2])):
            shown = _STOP.sub("", shown)
        alignment = align(self.tokens, tokenise(shown), self.swaps)
        if mend and (mended := replace_runs(shown, alignment.output, self._mends(alignment))) != shown:
            shown, alignment = mended, align(self.tokens, tokenise(mended), self.swaps)
        return Aligned(shown, alignment, self._copies(alignment, shown))

    def _mends(self, alignment: Alignment) -> list[tuple[range, str]]:
        frozen = {at for run in self.frozen for at in run}
        pairs = [(m.source, m.output) for m in set(alignment.forward.values()) if m.is_swap and frozen & set(m.source)]
        lost, gained = ([range(at, at + 1) for at in side] for side in (alignment.lost, alignment.gained))
        for old, new in same_slots(alignment, lost, gained) if len(lost) == len(gained) else ():
            words = self.tokens[old[0]], alignment.output[new[0]]
            if words[0].form == words[1].form and not any(word.text in SMALL_WORDS for word in words):
                pairs.append((old, new))
        changes = [(new, self.shown[self.tokens[old[0]].start : self.tokens[old[-1]].end]) for old, new in pairs]
        typed = set(pairwise(token.text for token in self.tokens))
        for at, (article, word) in enumerate(pairwise(token.text for token in alignment.output), 1):
            is_misfit = article in ("a", "an") and article != indefinite_article(word) and (article, word) not in typed
            if is_misfit and word.isalpha() and is_english_word(word):
                changes.append((range(at, at + 1), word))
        return changes

    def _copies(self, alignment: Alignment, shown: str) -> list[range] | None:
        texts, copies = [token.text for token in alignment.output], []
        taken: set[int] = set()
        for run in self.frozen:
            wanted = [self.tokens[at].text for at in run]
            starts = [at for at in range(len(texts)) if texts[at : at + len(run)] == wanted and at not in taken]
            found = [range(at, at + len(run)) for at in starts if at + len(run) - 1 not in taken]
            aligned = alignment.places(at for at in run if self.tokens[at].is_content)
            if not aligned and run.start and self.shown[self.tokens[run.start].start].isupper():
                # A name that is spelt as a link, as in "vitamin A", is told by its capital.
                found = [copy for copy in found if copy.start and shown[alignment.output[copy.start].start].isupper()]
            if not (copy := next((copy for copy in found if aligned <= set(copy)), None)):
                return None
            copies.append(copy)
            taken.update(copy)
        return copies


def replace_runs(text: str, tokens: Sequence[Token], changes: Iterable[tuple[range, str]]) -> str:
    """Each run of tokens gives way to new words, and "a" or "an" before it is made to fit.

    >>> replace_runs("a big owl", tokenise("a big owl"), [(range(1, 2), "enormous")])
    'an enormous owl'
    """
    done = len(tokens)
    for run, words in sorted(changes, key=lambda change: -change[0].start):
        if run.stop <= done:
            done, start = run.start, tokens[run.start].start
            if run.start and (article := tokens[run.start - 1]).text in ("a", "an"):
                done, start, words = (
                    done - 1,
                    article.start,
                    f"{text[article.start]}{indefinite_article(words)[1:]} {words}",
                )
            text = text[:start] + words + text[tokens[run[-1]].end :]
    return text
