"""Styles of a noun phrase: compound against phrase, and possessive against "of"."""

from collections.abc import Iterator

from processors.restyle.analysis.clauses import is_main_verb, noun_phrase
from processors.restyle.analysis.reading import Reading
from processors.restyle.rules.edits import ARTICLES, Edit, Part, Splice, place, words
from processors.text.parsed_sentence import Word
from processors.text.style_words import ANIMATE, CLOTHES, PEOPLE, word_class

_MATERIALS, _MADE_THINGS, _SPORTS = word_class("material"), word_class("made_thing"), word_class("sport")
_BODY_PARTS = word_class("body_part")
_COMPOUNDS = dict(entry.split(":") for entry in word_class("compound_phrase"))
_ADJECTIVES = sorted(tuple(entry.split(":")) for entry in word_class("adjective_phrase"))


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
            parts: list[Part] = [*words("the", head.at), place(head), *words("of"), range(article.at, mark.at)]
            yield Edit("possessive", 0.2, [Splice(phrase, parts)], [("word", article.at)], chance=0.8)
        owner = noun_phrase(sentence, phrase.stop + 1)
        if article.text == "the" and sentence[phrase.stop].text == "of" and owner and head.text != "back":
            last, after = sentence[owner.stop - 1], sentence[owner.stop]
            if last.is_a(ANIMATE) and last.tag == "NN" and (not after.text or after.tag in ("VBZ", "VBP")):
                parts = [owner, *words("'s"), range(article.at + 1, phrase.stop)]
                yield Edit("possessive", 0.15, [Splice(range(article.at, owner.stop), parts)], [("word", article.at)])
