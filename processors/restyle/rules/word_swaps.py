"""Equivalent words from a lexicon, where the captions show that the new word suits its neighbours."""

from collections import defaultdict
from collections.abc import Iterator

from processors.restyle.analysis.reading import Reading
from processors.restyle.rules.edits import Edit
from processors.sequences.fact_sequence import VERB_FORMS
from processors.text.inflection import in_dictionary, inflect, looks_plural, pluralise
from processors.text.parsed_sentence import Word
from processors.text.style_words import ANIMATE, COLOURS, PEOPLE, word_class

MAX_PHRASE_WORDS = 4
# Under a half, so that a data set doesn't lose a word to its equivalent.
CHANCE = 0.46
_VERB_TAGS = ("VBZ", "VBG", "VBP")
_UNCOUNTED, _ANIMALS = word_class("uncounted"), word_class("animal")


def _kind(reading: Reading, run: list[Word]) -> str:
    first, last = run[0], run[-1]
    if set(reading.own[first.at].facts[:1]) & set(VERB_FORMS.values()):
        return "verb" if first.tag != "VBN" else ""
    if last.tag in ("IN", "TO") and last.dep != "mark":
        return "preposition" if reading.sentence[last.at + 1].tag in ("DT", "PRP$", "CD", "JJ", "NNS", "PRP") else ""
    return {"NN": "noun", "NNS": "noun", "JJ": "adjective", "RB": "adverb"}.get(last.tag, "")


def _equivalents(reading: Reading, run: list[Word], kind: str) -> list[str]:
    texts = [word.text for word in run]
    if kind == "verb":
        return reading.lexicon.replacements(" ".join([run[0].lemma, *texts[1:]]), kind)
    found = reading.lexicon.replacements(" ".join(texts), kind)
    if run[-1].tag != "NNS" or (found and looks_plural(texts[-1])):  # A plural is listed as such, as "clothes" is.
        return found
    return list(map(pluralise, found or reading.lexicon.replacements(" ".join([*texts[:-1], run[-1].lemma]), kind)))


def _is_avoided(old_with: int, old: int, new_with: int, new: int) -> bool:
    """Whether the new word is seen beside a neighbour far less often than the old word's rate would have it."""
    expected = old_with * new / max(old, 1)
    return expected >= 3 and new_with < expected / 6


def _verb_suits(reading: Reading, run: list[Word], phrase: str) -> bool:
    usage, after = reading.usage, reading.sentence[run[-1].at + 1]
    follower = "a" if after.tag in ("DT", "PRP$", "CD") else after.text or "."

    def count(verb: list[str], *more: str) -> int:
        return sum(usage(inflect(verb[0], tag), *verb[1:], *more) for tag in _VERB_TAGS)

    old, new = [run[0].lemma, *(word.text for word in run[1:])], phrase.split()
    if run[0].below("prt") and len(run) == 1:
        follower = run[0].below("prt")[0].text
    if run[0].below("ccomp") and old != ["watch"]:  # "Helps a boy climb".
        return False
    if old == ["jump"] and after.text in ("on", "up", "around"):  # That is bouncing.
        return False
    if not count(new):
        return len(new) == 1 and not run[0].below("prt") and not count(old)
    # "Throws a party": with a thing for its object, the verb may have another sense.
    for thing in (word for word in run[0].below("dobj") if word.is_noun and not word.is_a(ANIMATE)):
        if not any(count(new, *article, thing.text) for article in ((), ("a",), ("an",), ("the",))):
            return False
    return count(new, follower) >= 3 and not _is_avoided(
        count(old, follower), count(old), count(new, follower), count(new)
    )


def _number_suits(reading: Reading, run: list[Word], phrase: str) -> bool:
    noun, before, after = run[-1], reading.sentence[run[0].at - 1], reading.sentence[run[-1].at + 1]
    if noun.tag == "NNS" and after.tag == "POS":  # The ending may differ, and "men's room" is a set phrase.
        return False
    is_as_listed = reading.lexicon.same(" ".join(word.text for word in run), phrase, "noun")
    if not is_as_listed or looks_plural(noun.text) == looks_plural(phrase):
        return True
    # "Clothes" may become "clothing" only where nothing agrees with it or counts it.
    is_object = noun.dep in ("pobj", "dobj", "conj") and after.tag not in ("WDT", "VBZ", "VBP")
    is_counted = before.text == "of" or any(word.text not in ("the", "some") for word in noun.below("det", "nummod"))
    return is_object and not is_counted


def _noun_suits(reading: Reading, run: list[Word], new: list[str]) -> bool:
    """In a compound or an idiom, the neighbour has to have been seen with the new word."""
    usage, before, after = reading.usage, reading.sentence[run[0].at - 1], reading.sentence[run[-1].at + 1]
    is_owned = run[-1].is_a(PEOPLE) and run[-1].below("poss")
    if is_owned and any(word.is_a(_ANIMALS) for word in reading.sentence.within(range(run[0].at))):
        return False  # A goat's kid is no child.
    if before.is_noun and usage(before.text, new[0]) < 2:
        return False
    if (run[-1].dep == "compound" or after.is_noun) and usage(new[-1], after.text) < 3:
        return False
    return after.text != "of" or usage(*new[-2:]) < 20 or usage(*new[-2:], "of") > 0  # "A pool of blood".


def _adjective_suits(reading: Reading, run: list[Word], new: str) -> bool:
    usage, before, after = reading.usage, reading.sentence[run[0].at - 1], reading.sentence[run[-1].at + 1]
    if not in_dictionary(after.text) and usage(after.text) < 20 and after.text.isalpha():
        return False  # It may be part of a name that was typed in lower case.
    is_unseen = after.is_noun and not usage(new, after.text)
    if (before.text, run[0].text) == ("a", "little") and (is_unseen or after.is_a(_UNCOUNTED)):  # An amount.
        return False
    # A rare adjective keeps to the nouns that one of the two is known with: not "a snow-covered owl".
    return not (is_unseen and 0 < usage(new) < 200 and usage(run[-1].text, after.text) < 3)


def _suits(reading: Reading, run: list[Word], kind: str, phrase: str) -> bool:
    if kind == "verb":
        return _verb_suits(reading, run, phrase)
    usage, old, new = reading.usage, [word.text for word in run], phrase.split()
    before, after = reading.sentence[run[0].at - 1], reading.sentence[run[-1].at + 1]
    if kind == "noun" and not (_number_suits(reading, run, phrase) and _noun_suits(reading, run, new)):
        return False
    if kind == "noun" and run[-1].tag == "NN" and before.is_verb and before.dep != "amod":
        return usage(before.text, new[0]) >= 2
    if kind == "adjective" and not _adjective_suits(reading, run, new[-1]):
        return False
    if kind == "adjective" and (not (after.is_noun or after.tag == "JJ") or before.tag == "RB"):
        return usage(before.text, new[0]) >= 3 or run[0].text in COLOURS
    is_article = before.text in ("a", "an")
    left = not is_article and _is_avoided(
        usage(before.text, old[0]), usage(old[0]), usage(before.text, new[0]), usage(new[0])
    )
    right = _is_avoided(usage(old[-1], after.text), usage(old[-1]), usage(new[-1], after.text), usage(new[-1]))
    if kind == "noun" and before.tag == "DT":  # "At the ocean", but not "at the sea".
        lead = reading.sentence[before.at - 1].text, before.text
        left = left or _is_avoided(
            usage(*lead, old[0]), usage(before.text, old[0]), usage(*lead, new[0]), usage(before.text, new[0])
        )
    if kind == "preposition":
        return not (left and usage(before.text, *new[:2]) < 3) and before.text not in ("and", "from", "the")
    return not left and not right


def word_swaps(reading: Reading) -> Iterator[Edit]:
    """A word that comes twice is swapped in both places or in neither."""
    sentence, at = reading.sentence, 0
    head = reading.clauses[0].head if reading.clauses else next((word for word in sentence if word.dep == "ROOT"), None)
    keeps_head = reading.is_phrase and (not sentence.stop or sentence[0].text == "the")
    found: dict[tuple[str, str], list[tuple[list[Word], list[str]]]] = defaultdict(list)
    while at < len(sentence):
        for length in range(min(MAX_PHRASE_WORDS, len(sentence) - at), 0, -1):
            run = sentence.within(range(at, at + length))
            kind = _kind(reading, run)
            if phrases := _equivalents(reading, run, kind):
                if reading.is_free(run) and not (keeps_head and head in run):
                    found[" ".join(word.lemma for word in run), kind].append((run, phrases))
                break
        at += length

    present = {word.lemma for word in sentence} | {word.text for word in sentence}
    if present & {"paint", "draw", "sketch", "painting", "drawing", "chalk"}:  # That picture is no photo.
        present |= {"photo", "photograph"}
    for (old, kind), uses in found.items():
        claims = [("word", word.at) for run, _ in uses for word in run]
        for choice in zip(*(phrases for _, phrases in uses), strict=False):
            is_taken = choice[0] in present or (kind == "noun" and choice[0].removesuffix("s") in present)
            if not is_taken and all(
                _suits(reading, run, kind, new) for (run, _), new in zip(uses, choice, strict=True)
            ):
                swaps = {range(run[0].at, run[-1].at + 1): new for (run, _), new in zip(uses, choice, strict=True)}
                yield Edit("word", 0.15, swaps=swaps, claims=claims, chance=CHANCE, lot=old)
