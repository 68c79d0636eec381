"""The forms of English nouns and verbs, from lemminflect's dictionary, or by its regular rules for other words."""

import re
from functools import lru_cache

import lemminflect

# Bounded, since a long run meets ever new words.
_remembered = lru_cache(maxsize=20_000)
_PLURALS = {"person": "people", "fireman": "firemen"}
_OWN_PLURAL = re.compile(r".*(?:craft|fish|deer)|elk|moose|bison|salmon|trout|cattle|police|people")
_HEAD_FIRST = re.compile(r"(.*?)(\w+er(?=-(?:up|by|on)$)|\w+(?= of |-of-|-in-))(.*)")
_VOWEL_SOUND = re.compile(
    r"(?!uni[^mn]|us[eu]|ut[ei]|uk|eu|ew|u-|one\b|once)[aeiou]|hour|hon[eo]|heir|8|1[18]\b"
    r"|[fhlmnrsx]-|(?:suv|rv|lcd|mp3)\b"  # Said letter by letter.
)


@_remembered
def in_dictionary(word: str) -> bool:
    return bool(lemminflect.getAllLemmas(word))


@_remembered
def inflect(lemma: str, tag: str) -> str:
    """
    >>> inflect("sit", "VBG"), inflect("child", "NNS"), inflect("kitesurf", "VBZ")
    ('sitting', 'children', 'kitesurfs')
    """
    if tag in ("NN", "VBP") or (tag == "NNS" and _OWN_PLURAL.fullmatch(lemma)):
        return lemma
    if tag == "NNS" and lemma in _PLURALS:
        return _PLURALS[lemma]
    part = "NOUN" if tag == "NNS" else "VERB"
    forms = lemminflect.getAllInflections(lemma, part) or lemminflect.getAllInflectionsOOV(lemma, part)
    choices = forms.get(tag) or forms.get("VBD" if tag == "VBN" else tag) or (lemma,)
    return str(next((form for form in choices if tag == "NNS" and form != lemma), choices[0]))


@_remembered
def base_form(word: str, tag: str, guess: str) -> str:
    """The dictionary's lemma, or else the tagger's `guess`.

    >>> base_form("nibbling", "VBG", "nibbl"), base_form("glasses", "NNS", "glass")
    ('nibble', 'glass')
    """
    if tag != "NNS" and not tag.startswith("VB"):
        return word
    part = "NOUN" if tag == "NNS" else "VERB"
    lemmas = lemminflect.getAllLemmas(word, part).get(part, ())
    return str(guess if guess in lemmas or not lemmas else lemmas[0])


@_remembered
def verb_lemma(word: str, tag: str) -> str:
    """The dictionary's verb of which `word` is this form, if there is one.

    >>> verb_lemma("glows", "VBZ"), verb_lemma("lighthouses", "VBZ")
    ('glow', '')
    """
    return next(
        (lemma for lemma in lemminflect.getAllLemmas(word, "VERB").get("VERB", ()) if inflect(lemma, tag) == word), ""
    )


@_remembered
def is_plural_noun(word: str) -> bool:
    """
    >>> is_plural_noun("zebras"), is_plural_noun("bus")
    (True, False)
    """
    lemmas = lemminflect.getAllLemmas(word, "NOUN").get("NOUN", ())
    return bool(lemmas) and word not in lemmas


def looks_plural(noun: str) -> bool:
    """
    >>> [looks_plural(noun) for noun in ("swim trunks", "mice", "bus", "glass", "sheep")]
    [True, True, False, False, False]
    """
    word = noun.split()[-1]
    return word == "people" or is_plural_noun(word) or bool(re.search(r"(?<![isua])s$", word))


def pluralise(noun: str) -> str:
    """A noun or a compound, unless it is plural already.

    >>> [pluralise(noun) for noun in ("fire truck", "runner-up", "coat of arms", "walk-in closet", "deer", "shorts")]
    ['fire trucks', 'runners-up', 'coats of arms', 'walk-in closets', 'deer', 'shorts']
    """
    start, space, last = noun.rpartition(" ")
    before, head, after = match.groups() if (match := _HEAD_FIRST.fullmatch(noun)) else (start + space, last, "")
    return noun if looks_plural(head) else f"{before}{inflect(head, 'NNS')}{after}"


def indefinite_article(word: str) -> str:
    """
    >>> [indefinite_article(word) for word in ("owl", "uniform", "hour", "dog")]
    ['an', 'a', 'an', 'a']
    """
    return "an" if _VOWEL_SOUND.match(word.lower().lstrip("*_[\"“'")) else "a"
