"""The classes of words that the fact check knows: open ones from a data file, and closed ones of grammar."""

import tomllib

from processors.lexicon.table import DATA

_LISTS = tomllib.loads((DATA / "word_classes.toml").read_text(encoding="utf-8"))


def _words(*texts: str) -> frozenset[str]:
    return frozenset(" ".join(texts).split())


def _listed(*names: str) -> frozenset[str]:
    return _words(*(_LISTS[name] for name in names))


COLOURS = _listed("colours")
SHADES = _listed("shades")
MALE = _listed("male") | _words("he him his himself")
FEMALE = _listed("female") | _words("she her hers herself")
ANIMATE = _listed("male", "female", "people", "animals")
CHILDREN = _listed("children")
COLLECTIVES = _listed("collectives")
FABRICS = _listed("fabrics")
GARMENTS = _listed("garments", "fabrics")
ACCESSORIES = _listed("accessories")
BODY = _listed("body")
ON_THE_BODY = GARMENTS | ACCESSORIES | BODY
PAIRS = _listed("pairs")
VENUES = _listed("venues")
GROUNDS = _listed("grounds")
SHORES = _listed("shores")
TIMES = _listed("times")
SCENES = _listed("venues", "grounds", "shores", "places", "times")
MOTIONS = _listed("motions")
AIMING = _listed("aiming")
CARRYING = _listed("carrying")
PERCEIVING = _listed("perceiving")
GIVING = _listed("giving")
SET_PHRASES = frozenset(tuple(phrase.split("-")) for phrase in _listed("set_phrases"))

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {
    **{word: str(value) for value, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())},
    **{word: str(10 * value) for value, word in enumerate(_TENS.split(), 2)},
}
QUANTITIES = _words("several many few multiple numerous both all dozen hundred thousand pair couple group")


LOCATIVES = _words(
    "in on at near by beside alongside under beneath underneath below above behind inside outside within among amongst",
    "amid amidst between atop upon during against before after",
) | {"next to", "close to", "in front of", "on top of", "in back of", "inside of", "outside of", "across from"}
PREPOSITIONS = (
    LOCATIVES
    | _words("of with without to for from into onto toward towards through throughout across along around over past")
    | _words("up down off out about beyond via despite until")
    | {"out of", "off of", "on to", "away from", "ahead of", "in between", "made of", "made from", "made out of"}
)
PARTICLES = _words("up down off out on over around in")


def lacking(word: str) -> str | None:
    """What a word such as "shirtless" says is missing."""
    stem = word.removesuffix("less")
    return stem if stem not in (word, "top") and stem in ON_THE_BODY else None
