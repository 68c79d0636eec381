"""Wordings that mean the same only in a setting, such as "down" and "along" a street. They are listed as data."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from processors.lexicon.table import DATA
from processors.restyle.analysis.clauses import noun_phrase
from processors.restyle.analysis.reading import Reading
from processors.restyle.rules.edits import Edit
from processors.restyle.rules.word_swaps import CHANCE


@dataclass(frozen=True)
class SetPhrase:
    old: list[str]
    new: str
    after: frozenset[str]
    before: frozenset[str]


def _by_first_word() -> dict[str, list[SetPhrase]]:
    table: dict[str, list[SetPhrase]] = defaultdict(list)
    for row in tomllib.loads((DATA / "set_phrases.toml").read_text(encoding="utf-8"))["swap"]:
        after, before = (frozenset(row.get(side, "").split()) for side in ("after", "before"))
        for old in row.get("either") or [row["old"]]:
            others = [new for new in row.get("either") or row["new"] if new != old]
            table[old.split()[0]] += [SetPhrase(old.split(), new, after, before) for new in others]
    return dict(table)


_SET_PHRASES = _by_first_word()


def set_phrases(reading: Reading) -> Iterator[Edit]:
    sentence = reading.sentence
    for word in sentence:
        for phrase in _SET_PHRASES.get(word.lemma if word.tag in ("VBZ", "VBP", "VBG") else word.text, ()):
            places = range(word.at, word.at + len(phrase.old))
            if reading.texts(places[1:]) != phrase.old[1:] or not reading.is_free(sentence.within(places)):
                continue
            if sentence[places.stop - 1].is_noun and (
                sentence[places.stop].is_noun or sentence[places.stop].tag in ("CC", "POS")
            ):
                continue
            if word.is_verb != (len(reading.own[word.at].facts) == 2):
                continue
            if reading.is_phrase and word.at == 0 and sentence[places.stop - 1].is_noun:
                continue
            previous, noun = sentence[word.at - 1], noun_phrase(sentence, places.stop)
            if phrase.after and not previous.is_a(phrase.after):
                continue
            if phrase.before and not (noun and sentence[noun.stop - 1].is_a(phrase.before)):
                continue
            if phrase.old[-1] == "of" and sentence[places.stop].tag == "CD":
                continue
            if phrase.new.startswith("inside") and sentence[places.stop].tag != "DT":
                continue
            # "Looks at a store" is no place, and "a young tall boy" has its adjectives in their own order.
            is_aim = word.text in ("at", "in", "on") and not phrase.after and reading.is_aim(word)
            is_apart = word.tag == "JJ" and phrase.before and (len(noun) > 1 or previous.tag in ("JJ", "RB", "CC"))
            is_apart = is_apart or (
                word.tag == "DT" and not phrase.new and (len(noun) > 1 or sentence[noun.stop].text == "of")
            )
            if not is_aim and not is_apart:
                claims = [("word", at) for at in places]
                yield Edit("word", 0.15, swaps={places: phrase.new}, claims=claims, chance=CHANCE, lot=("set", word.at))
