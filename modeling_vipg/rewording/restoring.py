"""Writes a passing rewrite as its source was typed, and finds the source's spans in it."""

import re
from collections.abc import Iterable

from modeling_vipg.rewording.protection import Aligned, Protected
from modeling_vipg.rewording.sentences import Anchor
from processors.conservation.alignment import DETERMINERS
from processors.text.parsed_sentence import has_no_telling_case

Place = tuple[int, int]

# As in the corpora: "a dog , running ."
_TOKENISED = re.compile(r"\w [.,](?: |$)")


def restore(source: Protected, rewrite: Aligned, anchors: Iterable[Anchor]) -> tuple[str, dict[Anchor, Place]]:
    """The text, and the offsets of each anchor that can be placed with certainty."""
    text, offsets = _typed(source, rewrite)
    return text, {anchor: place for anchor in anchors if (place := _place(source, rewrite, anchor, text, offsets))}


def _typed(source: Protected, rewrite: Aligned) -> tuple[str, list[Place]]:
    sentence, tokens = source.sentence, rewrite.alignment.output
    copies = {copy.start: run for copy, run in zip(rewrite.copies or (), source.frozen, strict=True)}
    text, offsets = sentence.text[: sentence[0].piece.start], list[Place]()
    while (at := len(offsets)) < len(tokens):
        gap = rewrite.shown[tokens[at - 1].end : tokens[at].start] if at else ""
        is_parted = at and tokens[at].text in (",", ";", ":", "'s") and _TOKENISED.search(sentence.text)
        text += " " if is_parted else gap
        if run := copies.get(at):
            start, end = source.typed_place(run)
            offsets += [
                (len(text) + first - start, len(text) + last - start)
                for first, last in source.origins[run.start : run.stop]
            ]
            typed = sentence.text[start:end]
            is_word = run not in source.as_typed and not has_no_telling_case(sentence.text)
            text += _in_source_case(source, typed, at, gap) if is_word else typed
        else:
            word = _in_source_case(source, _spelling(source, rewrite, at), at, gap)
            offsets.append((len(text), len(text) + len(word)))
            text += word.replace("'", "’") if "’" in sentence.text else word
    ending = sentence.ending
    return text + (ending[1:] if text.endswith(".") and ending == "." else ending), offsets


def _spelling(source: Protected, rewrite: Aligned, at: int) -> str:
    """Lower case. Only the source's first word may be a name in disguise, so there the writer decides."""
    token, match = rewrite.alignment.output[at], rewrite.alignment.backward.get(at)
    is_first = match and match.source == range(1) and source.sentence[0].tag == "NNP" and at
    written = rewrite.shown[token.start : token.end]
    is_initials = len(written) > 1 and written.isupper() and not source.sentence.text.islower()  # "TV"
    return written if is_initials or (is_first and written == source.sentence[0].piece.typed) else token.text


def _in_source_case(source: Protected, word: str, at: int, gap: str) -> str:
    sentence, first = source.sentence, source.sentence[0].piece.typed
    if sentence.text.isupper():
        return word.upper()
    if has_no_telling_case(sentence.text):
        return word.title() if gap or not at else word
    # Where a number or a mark comes first, a stop or another capital shows that it was typed as a sentence.
    is_sentence = (sentence.stop or not sentence.text.islower()) and not _TOKENISED.search(sentence.text)
    if not at and (first[0].isupper() or (is_sentence and not first[0].isalpha())):
        return word[0].upper() + word[1:]
    if word == "i" and not sentence.text.islower():
        return "I"
    return word[0].lower() + word[1:] if at and " " in word and not word.startswith("I ") else word


def _place(source: Protected, rewrite: Aligned, anchor: Anchor, text: str, offsets: list[Place]) -> Place | None:
    """Spaces at its edges are left out."""
    covered, growth = source.covered(anchor), len(text) - len(source.sentence.text)
    first, last = source.typed_place(range(len(source.tokens)))
    if not covered:
        shift = 0 if anchor.end <= first else growth if anchor.start >= last else None
        return None if shift is None else (anchor.start + shift, anchor.end + shift)
    run = _output_run(source, rewrite, covered)
    is_before, is_after = anchor.start < first, anchor.end > last
    if not run or (is_before and run.start > 0) or (is_after and run.stop < len(offsets)):
        return None
    start, end = source.typed_place(covered)
    return (
        anchor.start if is_before else offsets[run[0]][0] + max(anchor.start - start, 0),
        anchor.end + growth if is_after else offsets[run[-1]][1] - max(end - anchor.end, 0),
    )


def _output_run(source: Protected, rewrite: Aligned, covered: range) -> range | None:
    """The tokens that say what `covered` said, if they are together and hold no other word of the source."""
    alignment = rewrite.alignment
    for run, copy in zip(source.frozen, rewrite.copies or (), strict=True):
        if covered.start in run and covered[-1] in run:
            return copy[covered.start - run.start : covered.stop - run.start]
    if len(covered) == len(source.tokens):
        return range(len(alignment.output))
    content = [at for at in covered if source.tokens[at].is_content]
    if not all(at in alignment.forward for at in content or covered):
        return None
    places = alignment.places(content or covered)
    start, stop = min(places), max(places) + 1
    before, after = alignment.places(range(covered.start, (content or covered)[0])), alignment.places(covered)
    while start - 1 in before:
        start -= 1
    while stop in after:
        stop += 1
    texts = [token.text for token in alignment.output]
    if source.tokens[covered.start].text in DETERMINERS and texts[start] not in DETERMINERS and start:
        start -= texts[start - 1] in DETERMINERS
    inside = [alignment.backward.get(at) for at in range(start, stop) if alignment.output[at].is_content]
    strays = [
        at for match in inside if match for at in match.source if source.tokens[at].is_content and at not in covered
    ]
    is_same_edge = source.tokens[covered.start].text in DETERMINERS or texts[start] not in DETERMINERS
    # "A red shirt" is still a phrase as "a shirt that is red", but not as "a shirt is red".
    verbs = [
        sum(text in ("is", "are") for text in side)
        for side in ([source.tokens[at].text for at in covered], texts[start:stop])
    ]
    is_phrase = verbs[1] <= verbs[0] or bool({"that", "who", "which"} & {*texts[start:stop]})
    return range(start, stop) if not strays and is_phrase and (is_same_edge or start in places) else None
