"""Ways to say what someone wears, and where to say it."""

from collections.abc import Iterator

from processors.restyle.analysis.clauses import PARTICIPLE, noun_phrase
from processors.restyle.analysis.reading import Reading
from processors.restyle.rules.edits import COMMA, OPENING, Edit, Part, Splice, be, put
from processors.restyle.rules.link_styles import WHILE
from processors.restyle.rules.verb_styles import can_take, verb_group
from processors.sequences.fact_sequence import ING, WEARS, Slot, garment_after
from processors.text.parsed_sentence import Word
from processors.text.style_words import ANIMATE, CLOTHES, COLOURS, PEOPLE, WORN


def _garments(reading: Reading, start: int) -> list[Word]:
    """The head of each noun phrase in the list that begins at `start`."""
    sentence, heads = reading.sentence, []
    while phrase := noun_phrase(sentence, start):
        heads.append(sentence[phrase.stop - 1])
        start = phrase.stop
        while sentence[start].text in (",", "and"):
            start += 1
        if start == phrase.stop:
            break
    return heads


def clothes(reading: Reading) -> Iterator[Edit]:
    """Between "in", "wearing" and "dressed in"."""
    sentence = reading.sentence
    for word in sentence:
        yield from _other_clothes(reading, word)
        if not (garment := garment_after(sentence, word)):
            continue
        old = range(word.at - (sentence[word.at - 1].text == "dressed"), word.at + 1)
        wearer = sentence[old.start - 1]
        if (
            not wearer.is_a(PEOPLE)
            or sentence[word.at + 1].text in ("no", "only", "just")
            or not reading.is_free(sentence.within(old))
        ):
            continue
        heads = [head for head in _garments(reading, word.at + 1) if not head.is_a(ANIMATE)] or [garment]
        after = sentence[heads[-1].at + 1]
        is_listed = after.text in ("and", ",") and sentence[after.at + 1].tag in ("VBG", "VBN")
        if word.text == "wearing" and (is_listed or after.text in ("on", "over", "around", "backwards")):
            continue
        wordings = ["wearing", "in"] if all(h.is_a(WORN) or h.text in COLOURS for h in heads) else ["wearing"]
        if len(wordings) == 2 and (heads[0].is_a(CLOTHES) or heads[0].text in COLOURS):
            wordings.append("dressed in")
        elif word.text == "wearing" and garment.text in ("glasses", "sunglasses"):
            wordings.append("with")
        if garment.at == word.at + 1 and garment.text in ("costume", "uniform", "suit", "dress"):
            wordings = ["in", "dressed in"] if word.text == "in" else []
        claims = [("after", wearer.at)]
        for wording in wordings:
            if wording != " ".join(reading.texts(old)):
                slot = Slot(("with",) if wording == "with" else (WEARS,), (wording,), tuple(old))
                yield Edit("clothes", 0.1, [Splice(old, [slot])], claims, chance=0.45, lot=("clothes", word.at))


def _other_clothes(reading: Reading, word: Word) -> Iterator[Edit]:
    """ "A man with a red shirt" to "wearing", and "is wearing" to "is dressed in"."""
    before = reading.sentence[word.at - 1]
    heads = _garments(reading, word.at + 1) if word.text in ("with", "wearing") else []
    if not heads or not all(head.is_a(WORN) for head in heads) or not reading.is_free([word]):
        return
    after = reading.sentence[heads[-1].at + 1]
    if after.text in ("on", "in", "over", "around", "and", ",", "off") or after.tag == "VBN":
        return
    if (
        word.text == "with"
        and before.is_a(PEOPLE)
        and not any(head.lemma in ("glove", "shoe", "gear") for head in heads)
    ):
        slot = Slot((WEARS,), ("wearing",), (word.at,))
        yield Edit("clothes", 0.15, [put(word, slot)], [("after", before.at)], chance=0.46)
    if before.text in ("is", "are") and word.text == "wearing" and heads[0].is_a(CLOTHES):
        slot = Slot((WEARS,), ("dressed in",), (word.at,))
        yield Edit("clothes", 0.0, [put(word, slot)], [("verb", word.at)], chance=0.46)


def moved_clothes(reading: Reading) -> Iterator[Edit]:
    """ "A man in a suit reads" to "Dressed in a suit, a man reads", or to "A man reads while wearing a suit"."""
    if not reading.can_move or len(reading.clauses) > 1 or reading.is_phrase:
        return
    sentence, [clause] = reading.sentence, reading.clauses
    start = clause.head.at + 1
    word = sentence[start + (sentence[start].text == "dressed")]
    heads = _garments(reading, word.at + 1)
    if clause.fronted or not heads or not garment_after(sentence, word) or not clause.head.is_a(PEOPLE):
        return
    worn, main = range(word.at + 1, heads[-1].at + 1), clause.predicates[0]
    are_clothes = heads[0].text not in ("costume", "uniform") or heads[0].at > word.at + 1
    are_clothes &= all(head.is_a(WORN) or head.text in COLOURS for head in heads)
    # "The man in the suit" picks one man out.
    if worn.stop != clause.subject.stop or not are_clothes or main.link or sentence[0].text == "the":
        return
    claims, lot = [("after", clause.head.at)], "moved clothes"
    if clause.finite and not reading.points_back(worn) and (main.rest or len(clause.predicates) > 1):
        slot = Slot((WEARS,), ("dressed in", "wearing") if heads[0].is_a(CLOTHES) else ("wearing",), (word.at,))
        splice = Splice(clause.subject, [slot, worn, COMMA, range(start)])
        yield Edit("fronted participle", 0.1, [splice], [OPENING, *claims], chance=0.3, lot=lot)
    if len(clause.predicates) > 1 or reading.has_verb(main.rest) or not can_take(reading, main, PARTICIPLE):
        return
    if (
        main.rest
        and len(main.rest) <= 7
        and not any(w.is_a(ANIMATE) or w.text == "," for w in sentence.within(main.rest))
    ):
        wearing = Slot((ING, "wear"), ("wearing",), (word.at,))
        action = range(clause.subject.stop, len(sentence))
        splice = Splice(range(start, len(sentence)), [action, WHILE, wearing, worn])
        yield Edit("clause link", 0.1, [splice], claims, chance=0.2, lot=lot)
        parts: list[Part] = [*verb_group(main, PARTICIPLE, None), main.rest, be(clause.is_plural), wearing, worn]
        splice = Splice(range(start, len(sentence)), parts)
        yield Edit("clause order", 0.1, [splice], [*claims, ("verb", main.verb.at), OPENING], chance=0.25, lot=lot)
