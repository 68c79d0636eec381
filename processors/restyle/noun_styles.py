"""Styles of a noun phrase: clothes, compounds, possessives, numbers and articles."""

from collections.abc import Iterator

from processors.fact_sequence import ING, PRESENT, WEARS, Slot, garment_after
from processors.parsed_sentence import Word
from processors.restyle.clauses import COLLECTIVES, PARTICIPLE, is_main_verb, noun_phrase
from processors.restyle.edits import ARTICLES, COMMA, OPENING, Edit, Part, Splice, be, place, put, words
from processors.restyle.link_styles import WHILE
from processors.restyle.reading import Reading
from processors.restyle.verb_styles import can_take, relative, verb_group
from processors.style_words import ANIMATE, CLOTHES, COLOURS, PEOPLE, WORN, word_class
from processors.usage import START

_MATERIALS, _MADE_THINGS, _SPORTS = word_class("material"), word_class("made_thing"), word_class("sport")
_BODY_PARTS, _SETTINGS = word_class("body_part"), word_class("setting")
_COMPOUNDS = dict(entry.split(":") for entry in word_class("compound_phrase"))
_ADJECTIVES = sorted(tuple(entry.split(":")) for entry in word_class("adjective_phrase"))
_ANY_ARTICLE, _SINGLING_OUT = word_class("any_article"), word_class("singling_out")
_NUMBERS = "two three four five six seven eight nine".split()  # noqa: SIM905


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
        if not wearer.is_a(PEOPLE) or not reading.is_free(sentence.within(old)):
            continue
        heads = [head for head in _garments(reading, word.at + 1) if not head.is_a(ANIMATE)] or [garment]
        after = sentence[heads[-1].at + 1]
        is_listed = after.text in ("and", ",") and sentence[after.at + 1].tag in ("VBG", "VBN")
        if word.text == "wearing" and (is_listed or after.text in ("on", "over", "around", "backwards")):
            continue
        wordings = ["wearing", "in"] if all(h.is_a(WORN) or h.text in COLOURS for h in heads) else ["wearing"]
        if len(wordings) == 2 and (heads[0].is_a(CLOTHES) or heads[0].text in COLOURS):
            wordings.append("dressed in")
        elif word.text == "wearing" and garment.lemma in (
            "glass",
            "sunglass",
            "glasses",
            "sunglasses",
            "hat",
            "helmet",
        ):
            wordings.append("with")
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
    are_clothes = all(head.is_a(WORN) or head.text in COLOURS for head in heads)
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
        parts = [*verb_group(main, PARTICIPLE, None), main.rest, be(clause.is_plural), wearing, worn]
        splice = Splice(range(start, len(sentence)), parts)
        yield Edit("clause order", 0.1, [splice], [*claims, ("verb", main.verb.at), OPENING], chance=0.25, lot=lot)


def _ends_phrase(reading: Reading, head: Word) -> bool:
    """Whether a new phrase after this noun would be read as its own, and take nothing from what follows."""
    after = reading.sentence[head.at + 1]
    is_open = after.text in ("of", "with", "and", "or", "that", "who", "which", "'s", "'") or after.is_noun
    return head.is_noun and head.dep not in ("compound", "poss", "conj", "nmod") and not is_open


def modifier_phrases(reading: Reading) -> Iterator[Edit]:
    """A word before the noun becomes a phrase after it: "a bearded man" to "a man with a beard"."""
    sentence = reading.sentence
    for head in sentence:
        modifier = sentence[head.at - 1]
        if not modifier.text or not _ends_phrase(reading, head) or not reading.is_free([modifier, head]):
            continue
        before, after = sentence[modifier.at - 1], sentence[head.at + 1]
        # An earlier word may describe the modifier ("a red brick wall"), and a later phrase could pass to it.
        is_bare = before.tag in ("DT", "CD", "") or before.text in ("young", "old", "older", "little", "elderly")
        is_last = not after.text or after.tag in ("VBZ", "VBP") or (head.is_a(PEOPLE) and is_main_verb(after))
        for phrase in _phrases_for(modifier, head) if is_bare and is_last else ():
            parts: list[Part] = [place(head), *words(phrase, modifier.at)]
            splice = Splice(range(modifier.at, head.at + 1), parts)
            claims = [("after", head.at), ("word", modifier.at)]
            yield Edit("compound", 0.2, [splice], claims, chance=0.8, lot=("modifier", head.at))


def _phrases_for(modifier: Word, head: Word) -> list[str]:
    first, _, second = modifier.text.rpartition("-")
    if second == "haired" and first:
        return [f"with {first} hair"]
    if second == "covered" and first in ("snow", "graffiti", "grass", "moss", "ice", "mud"):
        return [f"covered in {first}"]
    if modifier.text in _MATERIALS and head.lemma in _MADE_THINGS:
        return [f"made of {modifier.text}"]
    if modifier.text in _SPORTS and head.text == "game":
        return [f"of {modifier.text}"]
    if phrase := _COMPOUNDS.get(f"{modifier.text} {head.text}"):
        return [phrase.removeprefix(f"{head.text} ")]
    fits = {"wooden": head.lemma in _MADE_THINGS, "snowy": head.lemma in ("hill", "mountain", "field", "slope")}
    fits["striped"] = head.is_a(CLOTHES)
    return [p for word, p in _ADJECTIVES if word == modifier.text and fits.get(word, head.is_a(PEOPLE))]


def phrase_modifiers(reading: Reading) -> Iterator[Edit]:
    """The other way: "a girl with brown hair" to "a brown-haired girl"."""
    sentence = reading.sentence
    for head in sentence:
        if not head.is_noun or sentence[head.at - 1].is_noun or sentence[head.at + 1].tag not in ("IN", "VBN"):
            continue
        end = noun_phrase(sentence, head.at + 2 + (sentence[head.at + 1].tag == "VBN")).stop
        phrase, after = reading.texts(range(head.at + 1, end)), sentence[end]
        if after.text in ("and", ",", "of", "on", "in", "with") or after.tag in ("VBN", "WDT", "RB"):
            continue
        modifiers = [word for word, its in _ADJECTIVES if its == " ".join(phrase) and word != "snowy"]
        if len(phrase) == 3 and phrase[::2] == ["with", "hair"] and head.is_a(PEOPLE):
            modifiers.append(f"{phrase[1]}-haired")
        if phrase[:2] in (["covered", "in"], ["covered", "with"]) and phrase[2:] in (["snow"], ["graffiti"]):
            modifiers.append(f"{phrase[2]}-covered")
        if len(phrase) == 2 and phrase[0] == "of" and phrase[1] in _SPORTS and head.text == "game":
            modifiers.append(phrase[1])
        modifiers += [old.split()[0] for old, new in _COMPOUNDS.items() if new == " ".join([head.text, *phrase])]
        if modifiers and reading.is_free(sentence.within(range(head.at, end))):
            splice = Splice(range(head.at, end), [*words(modifiers[0], *range(head.at + 1, end)), place(head)])
            yield Edit("compound", 0.15, [splice], [("after", head.at)], chance=0.8)


def possessives(reading: Reading) -> Iterator[Edit]:
    """Between "a man's shoulders" and "the shoulders of a man"."""
    sentence = reading.sentence
    for article in sentence:
        if article.text not in (*ARTICLES, "the") or not (phrase := noun_phrase(sentence, article.at)):
            continue
        head, mark = sentence[phrase.stop - 1], sentence[phrase.stop - 2]
        if not head.is_a(_BODY_PARTS) or not reading.is_free([head]):
            continue
        is_last = not sentence[phrase.stop].text or sentence[phrase.stop].tag in ("VBZ", "VBP")
        if mark.tag == "POS" and sentence[mark.at - 1].is_a(ANIMATE) and is_last:
            parts = [*words("the", head.at), place(head), *words("of"), range(article.at, mark.at)]
            yield Edit("possessive", 0.2, [Splice(phrase, parts)], [("word", article.at)], chance=0.8)
        owner = noun_phrase(sentence, phrase.stop + 1)
        if article.text == "the" and sentence[phrase.stop].text == "of" and owner and head.text != "back":
            last, after = sentence[owner.stop - 1], sentence[owner.stop]
            if last.is_a(ANIMATE) and last.tag == "NN" and (not after.text or after.tag in ("VBZ", "VBP")):
                parts = [owner, *words("'s"), range(article.at + 1, phrase.stop)]
                yield Edit("possessive", 0.15, [Splice(range(article.at, owner.stop), parts)], [("word", article.at)])


def numbers(reading: Reading) -> Iterator[Edit]:
    """ "2" to "two", and "two" to "a pair of"."""
    sentence = reading.sentence
    for word in sentence:
        phrase = noun_phrase(sentence, word.at) if word.tag == "CD" else None
        if not phrase or not reading.is_free([word]) or not (head := sentence[phrase.stop - 1]).is_a(ANIMATE):
            continue
        before = sentence[word.at - 1]
        if (
            head.tag != "NNS"
            or before.tag not in ("", "IN", "VBZ", "VBP", "VBG")
            or before.text in ("of", "about", "than")
        ):
            continue
        claims = [("word", word.at)]
        if word.text in "23456789" and len(word.text) == 1:
            yield Edit("number", 0.1, [put(word, *words(_NUMBERS[int(word.text) - 2], word.at))], claims)
        is_head = word.at == 0 and reading.is_phrase
        if word.text == "two" and not is_head and not reading.points_back(range(len(sentence)), pronouns=False):
            if sentence[phrase.stop].text not in ("and", ",") and head.lemma not in COLLECTIVES:
                splice = put(word, *words("a pair of", word.at))
                yield Edit("number", 0.2, [splice], [*claims, "subject"], chance=0.4)


def articles(reading: Reading) -> Iterator[Edit]:
    """The article that a caption in note form left out, and "a" for "the" where nothing is being picked out."""
    sentence, usage = reading.sentence, reading.usage
    if reading.clauses and not reading.is_phrase and not (clause := reading.clauses[0]).fronted:
        first, head = sentence[0], clause.head
        modifiers = sentence.within(range(head.at))
        is_one = head.tag == "NN" and usage(START, "a", head.text) >= 10 and reading.is_free([head])
        is_plain = all(w.tag in ("JJ", "NN") and not w.is_a(_SINGLING_OUT) for w in modifiers[1:])
        is_alone = "and" not in reading.texts(clause.subject) and not reading.points_back(range(len(sentence)), False)
        if is_one and is_plain and is_alone and (first.tag in ("JJ", "NN") and not first.is_a(_SINGLING_OUT)):
            yield Edit("article", 0.0, [put(first, *words("a", 0), place(first))], ["subject"])
        is_picked = {"left", "right", "middle", "front", "center"} & set(reading.texts(clause.subject))
        if is_one and is_plain and is_alone and first.text == "the" and head.is_a(ANIMATE) and not is_picked:
            yield Edit("article", 0.3, [put(first, *words("a", 0))], ["subject"], chance=0.45)
        if is_one and is_plain and is_alone and first.text in ARTICLES and head.is_a(ANIMATE) and clause.finite:
            yield Edit("article", 0.5, [put(first, *words("the", 0))], ["subject", OPENING], chance=0.1)
    for word in sentence if not reading.is_phrase or sentence.stop else ():
        if word.text in (*ARTICLES, "the") and (other := _other_article(reading, word)):
            yield Edit("article", 0.3, [put(word, *words(other, word.at))], [("word", word.at)], chance=0.46)


def _other_article(reading: Reading, article: Word) -> str:
    """The one that writers also use for this place or instrument: "on the beach", "playing a guitar"."""
    sentence, usage = reading.sentence, reading.usage
    phrase, before = noun_phrase(sentence, article.at), sentence[article.at - 1]
    head, inner = sentence[phrase.stop - 1], sentence.within(phrase[1:])
    if not phrase or head.tag != "NN" or not reading.is_free([article, *inner]) or reading.points_back(phrase):
        return ""
    if sentence[phrase.stop].text in ("of", "that", "and") or not before.text or head.is_a(_BODY_PARTS | WORN):
        return ""
    if any(word.tag not in ("JJ", "NN") or word.is_a(_SINGLING_OUT) for word in inner):
        return ""
    other = "a" if article.text == "the" else "the"
    # Captions mostly bring a thing in with "a". "The" is for what a scene can be expected to have.
    is_usual = other == "a" and usage(before.text, "a", head.text) >= usage(before.text, "the", head.text)
    return other if (is_usual or head.is_a(_ANY_ARTICLE)) and usage(before.text, other, head.text) >= 3 else ""


def relative_clauses(reading: Reading) -> Iterator[Edit]:
    """To and from "who is", and "with" to "that has"."""
    sentence = reading.sentence
    for word in sentence:
        noun, after = sentence[word.at - 1], sentence[word.at + 1]
        if not noun.is_noun or not reading.is_free([word]):
            continue
        is_relative = word.text in ("who", "that", "which") and after.text in ("is", "are")
        if is_relative and (sentence[word.at + 2].tag in ("VBG", "VBN") or sentence[word.at + 2].text in ("in", "on")):
            later = sentence.within(range(word.at + 2, len(sentence)))
            if not any(w.text in ("and", "but") and sentence[w.at + 1].tag in ("VBZ", "VBP") for w in later):
                yield Edit("relative", 0.1, [Splice(range(word.at, word.at + 2), [])], [("after", noun.at)])
        if not reading.clauses or noun is not reading.clauses[0].head or noun.lemma in COLLECTIVES:
            continue
        is_plural, claims = noun.tag == "NNS", [("after", noun.at)]
        thing = noun_phrase(sentence, word.at + 1)
        if (
            word.text == "with"
            and thing
            and not noun.is_a(ANIMATE)
            and not reading.has_verb(range(word.at, len(sentence)))
        ):
            if not any(w.is_a(ANIMATE) for w in sentence.within(range(word.at, len(sentence)))):
                has = Slot((PRESENT, "have"), ("have" if is_plural else "has",), (word.at,))
                yield Edit("relative", 0.3, [put(word, relative(False), has)], claims, chance=0.46)
        is_reduced = word.text in ("wearing", "dressed") or (word.tag == "VBN" and after.tag == "IN")
        if is_reduced or (reading.is_phrase and word.text in ("in", "on", "near", "next", "under", "at", "beside")):
            if not noun.is_a(word_class("picture")):
                splice = put(word, relative(noun.is_a(PEOPLE)), be(is_plural), place(word))
                yield Edit("relative", 0.5 if is_reduced else 0.9, [splice], claims, chance=0.4)
