"""Faults of wording that edits can make together, or that the model can make, though each edit is sound alone."""

import re

from processors.text.inflection import indefinite_article

_CLUMSY = {
    "a doubled word": re.compile(r"\b(\w+) \1\b"),
    "a doubled comma": re.compile(r", ?[,.]"),
    "a repeated link": re.compile(r"\b(while|as) .* \1\b|\b(?:who|that) (?:is|are) .* (?:who|that) (?:is|are)\b"),
    "clothes worn twice": re.compile(r"\bwearing (?:\S+ ){1,4}(?:is |are |while )?wearing\b"),
    "a thing said twice": re.compile(r"\b(?:young|little|small) (?:youngster|infant|pup)s?\b|\b(\w+)er \1\b"),
    "a pile of quantities": re.compile(r"\b(?:pair|bunch|group) of (?:a )?(?:pair|bunch|group|individuals)\b"),
}


def _wrong_articles(text: str) -> int:
    return sum(article != indefinite_article(word) for article, word in re.findall(r"\b(an?) (?=(\S+))", text))


def wording_fault(source: str, output: str) -> str:
    """What reads badly in the output and didn't in the source, or nothing.

    >>> wording_fault("A small owl sits.", "An little owl sits."), wording_fault("A owl sits.", "A owl is sitting.")
    ('a wrong article', '')
    """
    source, output = source.lower(), output.lower()
    if _wrong_articles(output) > _wrong_articles(source):
        return "a wrong article"
    return next((name for name, rule in _CLUMSY.items() if len(rule.findall(output)) > len(rule.findall(source))), "")
