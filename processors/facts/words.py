"""Turns a parsed caption into plain words, each with its base forms and the part that it plays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache

from spacy.lang.lex_attrs import is_punct
from spacy.tokens import Doc

from processors.conservation.faults import Span
from processors.facts import word_classes as classes
from processors.facts.equivalence import Equivalence


class Part(IntEnum):
    """Parts up to `PARTICLE` state a fact, so a paraphrase must keep them. The rest are wording."""

    NOUN = 0
    MODIFIER = 1  # Any word in front of its noun.
    VERB = 2
    ADJECTIVE = 3
    ADVERB = 4
    NOT = 5
    PARTICLE = 6
    PREPOSITION = 7
    WEAR = 8
    HAVE = 9
    BE = 10
    ARTICLE = 11
    POSSESSIVE = 12
    PRONOUN = 13
    AND = 14
    COMMA = 15
    HYPHEN = 16
    WHILE = 17
    WHO = 18
    TO = 19
    STOP = 20
    SILENT = 21


_STATING = frozenset(part for part in Part if part <= Part.PARTICLE)


@dataclass(slots=True)
class Word:
    """`forms` holds the text and its base forms. `head` is the index of the word that the parser hangs it on."""

    text: str
    span: Span
    part: Part
    forms: frozenset[str]
    tag: str = ""
    dependency: str = ""
    head: int = -1
    name: bool = False

    @property
    def states_fact(self) -> bool:
        return self.part in _STATING

    def among(self, words: frozenset[str]) -> bool:
        return not self.forms.isdisjoint(words)


_FIXED_PARTS = {
    word: part
    for part, words in {
        Part.ARTICLE: "a an the some",
        Part.BE: "is are was were be been being am 're 'm",
        Part.WEAR: "wearing wears wore",
        Part.HAVE: "has have had having 've",
        Part.AND: "and & or nor but",
        Part.COMMA: ", ( ) -- – — :",  # noqa: RUF001
        Part.HYPHEN: "- @-@",
        Part.WHILE: "while whilst when as",
        Part.WHO: "who whom which",
        Part.STOP: ". ! ? ; ...",
        Part.PRONOUN: "he she they",
        Part.NOT: "not n't no never",
        Part.SILENT: "\" “ ” ‘ ` `` '' also",
    }.items()
    for word in words.split()
}
_IRREGULAR = {"people": "person", "seated": "sit", "ca": "can", "wo": "will", "n't": "not", "no": "not"}
_TENS = frozenset(word for word, value in classes.NUMBERS.items() if int(value) >= 20)
_SEVERAL = frozenset(("few", "dozen", "couple", "two", "hundred", "thousand", "another"))
_OPENS_SET_PHRASE = frozenset(first for first, _ in classes.SET_PHRASES)
_ALSO_NOUNS = frozenset(("inside", "outside", "past", "near", "down", "up", "off", "out"))
_DIGITS = frozenset("123456789")
_BEFORE_NOUN = frozenset(("amod", "compound", "nummod", "nmod", "poss", "det", "predet", "quantmod"))
_BEFORE_AS = frozenset(("dressed", "disguised", "such", "up", "known", "used", "serving", "serves"))
_BEFORE_MODIFIER = (Part.ARTICLE, Part.MODIFIER, Part.AND, Part.COMMA, Part.PREPOSITION, Part.WEAR)
_AFTER_FLOATING = (Part.VERB, Part.WEAR, Part.HAVE, Part.BE, Part.PREPOSITION)
_STARTS_PHRASE = (Part.ARTICLE, Part.NOUN, Part.MODIFIER)


@lru_cache(maxsize=50_000)
def _dictionary(text: str) -> dict[str, tuple[str, ...]]:
    from lemminflect import getAllLemmas  # Its import takes a moment.

    return getAllLemmas(text)


@lru_cache(maxsize=50_000)
def base_forms(text: str) -> frozenset[str]:
    """Whatever the tagger thinks of the word. A comparative keeps its ending, since "older" isn't "old".

    >>> sorted(base_forms("leaves")), sorted(base_forms("two"))
    (['leaf', 'leave', 'leaves'], ['2', 'two'])
    """
    known = _dictionary(text)
    forms = {text, *known.get("NOUN", ()), *known.get("VERB", ())}
    forms.update(table[text] for table in (_IRREGULAR, classes.NUMBERS) if text in table)
    if text.endswith("ed"):  # As in "bearded" and "long-sleeved".
        forms.update(classes.ON_THE_BODY.intersection((text[:-2], text[:-1], text[:-3])))
    elif not known and text.endswith("men"):
        forms.add(text[:-3] + "man")
    elif not known and len(text) > 3 and text.endswith("s") and not text.endswith("ss"):
        forms.add(text[:-1])
    elif not known and len(text) > 6 and text.endswith("ing"):
        forms.update((text[:-3], text[:-3] + "e"))
    return frozenset(forms)


def _is_before_noun(at: int, dependencies: list[str], heads: list[int]) -> bool:
    head = heads[at]
    if dependencies[at] in ("advmod", "npadvmod", "conj") and head != at:
        return dependencies[head] in ("amod", "nummod", "nmod") and heads[head] > at
    return dependencies[at] in _BEFORE_NOUN and head > at


@lru_cache(maxsize=50_000)
def _part(text: str, tag: str, dependency: str, is_before_noun: bool) -> Part:
    if text in ("'s", "'"):
        return Part.POSSESSIVE if tag == "POS" else Part.BE if text == "'s" else Part.SILENT
    if text in _FIXED_PARTS:
        return _FIXED_PARTS[text]
    if text.isspace() or (is_punct(text) and text != "%"):
        return Part.SILENT
    if text == "there" and tag == "EX":
        return Part.SILENT
    if text in ("that", "this", "these", "those"):
        return Part.ARTICLE if dependency == "det" else Part.WHO if text == "that" else Part.SILENT
    if text == "to" and tag == "TO":
        return Part.TO
    if text == "wear" and tag.startswith("V"):
        return Part.WEAR
    if text == "it" and dependency.startswith("nsubj"):
        return Part.PRONOUN
    if text in classes.PREPOSITIONS and not (text in _ALSO_NOUNS and (tag.startswith("NN") or dependency == "amod")):
        return Part.PREPOSITION
    if tag == "PRP$" or is_before_noun:
        return Part.MODIFIER
    if tag == "IN" and (text == "like" or "NOUN" not in _dictionary(text)):
        return Part.PREPOSITION
    if tag.startswith("VB"):
        return Part.VERB if "VERB" in _dictionary(text) or text.endswith(("ing", "ed", "s")) else Part.NOUN
    if tag.startswith(("NN", "PRP", "CD", "DT", "WP")) or (tag == "UH" and text in classes.ANIMATE):
        return Part.NOUN
    if tag.startswith("JJ"):
        return Part.NOUN if dependency in ("pobj", "dobj", "nsubj") else Part.ADJECTIVE
    return Part.ADVERB


def _tagged_words(doc: Doc, typed: str, spans: Sequence[Span]) -> list[Word]:
    cased = not (typed.isupper() or typed.istitle())
    texts, tags, dependencies, heads = [], [], [], []
    for token in doc:
        texts.append(token.lower_.replace("’", "'"))
        tags.append(token.tag_)
        dependencies.append(token.dep_)
        heads.append(token.head.i)
    words = []
    for at, (text, tag, dependency, span) in enumerate(zip(texts, tags, dependencies, spans, strict=True)):
        part = _part(text, tag, dependency, _is_before_noun(at, dependencies, heads))
        if text == "as" and at and texts[at - 1] in _BEFORE_AS:
            part = Part.PREPOSITION
        elif text in ("do", "does", "did") and texts[at + 1 : at + 2] in (["not"], ["n't"]):
            part = Part.SILENT
        name = tag.startswith("NNP") or (cased and at > 0 and typed[span[0] : span[0] + 1].isupper())
        words.append(Word(text, span, part, base_forms(text), tag, dependency, heads[at], name))
    return words


def _join(words: list[Word], start: int, length: int, part: Part, text: str) -> None:
    """Makes one word of several. The others stay, silent, so that the parser's indexes hold."""
    first = words[start]
    first.span = (first.span[0], words[start + length - 1].span[1])
    first.text, first.part, first.forms = text, part, base_forms(text) if " " not in text else frozenset((text,))
    for word in words[start + 1 : start + length]:
        word.text, word.part, word.forms = "", Part.SILENT, frozenset()


def _join_fixed_phrases(words: list[Word], known: Equivalence) -> None:
    texts = [word.text for word in words]
    for at, word in enumerate(words):
        following = texts[at + 1 : at + 3]
        for phrase in known.prepositions.get(word.text, ()):
            if tuple(texts[at : at + len(phrase)]) == phrase:
                _join(words, at, len(phrase), Part.PREPOSITION, " ".join(phrase))
                break
        if not following or not word.text:
            continue
        rest = at + 1 + (following[0] == "-" and len(following) > 1)
        if word.text in _TENS and classes.NUMBERS.get(texts[rest], "") in _DIGITS:
            number = classes.NUMBERS[word.text][0] + classes.NUMBERS[texts[rest]]
            _join(words, at, rest + 1 - at, words[rest].part, number)
        elif word.text in _OPENS_SET_PHRASE and any((word.text, f) in classes.SET_PHRASES for f in words[rest].forms):
            last = replace(words[rest])
            forms = frozenset(word.text + form for form in last.forms)
            _join(words, at, rest + 1 - at, last.part, word.text + last.text)
            word.forms, word.tag, word.head = forms, last.tag, last.head
        elif following in (["in", word.text], ["by", word.text], ["to", word.text]):  # As in "hand in hand".
            _join(words, at, 3, Part.ADVERB, " ".join(texts[at : at + 3]))
        elif (word.text, following[0]) in (("each", "other"), ("one", "another")):
            _join(words, at, 2, Part.NOUN, "each other")
            word.tag = "DT"
        elif word.text in ("dressed", "clad", "clothed") and "in" in following[: 1 + (following[0] in ("up", "all"))]:
            _join(words, at, following.index("in") + 2, Part.WEAR, "wearing")
            word.tag = "VBG"
        elif word.text in ("pair", "couple") and following[:1] == ["of"] and texts[at - 1] not in classes.NUMBERS:
            noun = next((later for later in words[at + 2 :] if later.part == Part.NOUN), word)
            if word.text == "pair" and noun.among(classes.PAIRS):
                _join(words, at, 2, Part.ARTICLE, "a")
            else:
                _join(words, at, 2, Part.MODIFIER, "two")
                word.tag = "CD"


def _is_mistagged_verb(words: list[Word], at: int) -> bool:
    """A plural can't end a phrase that starts with "a", so "a dog jumps" has a verb."""
    if not at or "VERB" not in _dictionary(words[at].text) or words[at - 1].tag not in ("NN", "NNP"):
        return False
    start = at - 1
    while start and words[start].part in (Part.NOUN, Part.MODIFIER) and words[start].text not in _SEVERAL:
        start -= 1
    return words[start].text in ("a", "an", "another") or words[at - 1].part == Part.NOUN


def _mend_parts(words: list[Word]) -> None:
    """Settles by their neighbours the words that the tagger reads differently from one wording to the next."""
    for at in range(len(words) - 1, -1, -1):
        word = words[at]
        before = words[at - 1] if at else None
        after = words[at + 1] if at + 1 < len(words) else None
        following = after.part if after else Part.STOP
        if word.part == Part.HYPHEN and not (
            before and after and before.states_fact | (before.part in (Part.AND, Part.PREPOSITION))
        ):
            word.part = Part.COMMA
        elif word.part == Part.HAVE and after and after.tag == "VBN" and following != Part.MODIFIER:
            word.part, after.tag = Part.SILENT, "VBD"
        elif word.text in ("one", "1") and word.part == Part.MODIFIER:
            word.part = Part.ARTICLE if following in (Part.MODIFIER, Part.NOUN) else Part.NOUN
        elif word.text in ("both", "all", "each") and following in _AFTER_FLOATING and after and after.text != "of":
            word.part = Part.ADVERB if before and before.part in (Part.NOUN, Part.BE, Part.COMMA) else Part.NOUN
        elif following == Part.POSSESSIVE and word.part == Part.MODIFIER:
            word.part = Part.NOUN
        elif word.tag == "NNS" and word.part == Part.NOUN and _is_mistagged_verb(words, at):
            word.part, word.tag = Part.VERB, "VBZ"
        elif word.part == Part.ADJECTIVE and following in (Part.MODIFIER, Part.NOUN):
            if before is None or before.part in _BEFORE_MODIFIER:
                word.part = Part.MODIFIER
        elif word.part == Part.MODIFIER and following in (Part.AND, Part.COMMA) and word.tag.startswith("NN"):
            if word.among(classes.ANIMATE) or (word.among(classes.ON_THE_BODY) and not word.among(classes.FABRICS)):
                word.part = Part.NOUN
        elif word.text in ("little", "small"):
            if next((later for later in words[at:] if later.part == Part.NOUN), word).among(classes.CHILDREN):
                word.forms |= {"young"}
        elif word.part == Part.PRONOUN:
            if not any(earlier.part in (Part.NOUN, Part.WHILE) or earlier.tag == "IN" for earlier in words[:at]):
                word.part = Part.NOUN
        elif word.part == Part.TO and following in _STARTS_PHRASE:
            word.part = Part.PREPOSITION
        elif word.part == Part.PREPOSITION:
            governs = following in (*_STARTS_PHRASE, Part.NOT) or bool(after and after.among(classes.COLOURS))
            gerund = following in (Part.VERB, Part.WEAR) and word.text not in classes.PARTICLES | {"by", "outside"}
            if word.text == "to" and following == Part.VERB:
                word.part = Part.TO
            elif not (governs or gerund):
                word.part = Part.PARTICLE
        elif word.part == Part.ADVERB and word.text in classes.PREPOSITIONS:
            word.part = Part.PARTICLE
    for at, word in enumerate(words[1:-1], 1):
        before, after = words[at - 1], words[at + 1]
        if word.part == Part.HYPHEN and before.part != Part.AND:
            before.part = Part.MODIFIER
            if after.part in (Part.PARTICLE, Part.PREPOSITION, Part.TO):
                after.part = Part.MODIFIER


def _spell_out_negations(words: list[Word]) -> list[Word]:
    """Gives "without a shirt" and "shirtless" the words of "with no shirt", and drops the silent words."""
    spelt: list[Word] = []
    places = []
    for word in words:
        if stem := classes.lacking(word.text):
            word.text, word.forms, word.tag = stem, base_forms(stem), "JJ"
            word.part = Part.MODIFIER if word.part == Part.MODIFIER else Part.ADJECTIVE
            spelt.append(Word("no", word.span, Part.NOT, base_forms("no"), dependency="suffix"))
        places.append(len(spelt))
        if word.part != Part.SILENT:
            spelt.append(word)
        if word.text == "without":
            word.text, word.forms = "with", base_forms("with")
            spelt.append(Word("no", word.span, Part.NOT, base_forms("no")))
    for word in spelt:
        word.head = min(places[word.head], len(spelt) - 1) if word.head >= 0 else -1
    return spelt


def read_words(doc: Doc, typed: str, spans: Sequence[Span], known: Equivalence) -> list[Word]:
    """`spans` places each token in `typed`, the text as it was given."""
    words = _tagged_words(doc, typed, spans)
    _join_fixed_phrases(words, known)
    words = _spell_out_negations(words)
    _mend_parts(words)
    return words
