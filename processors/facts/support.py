"""Whether one text bears out a link of another, in the same construction or in one that means the same."""

from collections import defaultdict
from dataclasses import dataclass

from processors.facts import word_classes as classes
from processors.facts.links import AGENT, HAS, MODIFIES, OBJECT, RECIPIENT, SUBJECT, UNDERGOES, WEARS, Link
from processors.facts.reading import Facts
from processors.facts.words import Part, Word
from processors.lexicon.table import Lexicon

# "A dog chases a cat" links the verb to the dog, and "a cat is chased by a dog" links the dog to the verb.
_OTHER_VOICE = {
    SUBJECT: (AGENT,),
    AGENT: (SUBJECT,),
    OBJECT: (UNDERGOES,),
    RECIPIENT: (UNDERGOES,),
    UNDERGOES: (OBJECT, RECIPIENT),
}


@dataclass(slots=True)
class Claim:
    """A link with its words given as matches, which both texts share."""

    link: Link
    word: Word
    match: int
    label: str
    hosts: set[int]
    doers: set[int]
    orphaned: bool  # All its hosts were lost or added, which is a fault of its own.


class Side:
    """One text of a pair. `matches` gives the number of the match that each aligned word is in."""

    def __init__(self, facts: Facts, matches: dict[int, int], is_source: bool) -> None:
        self.facts, self.words, self.matches, self.is_source = facts, facts.words, matches, is_source
        self.claims: dict[int, list[Claim]] = defaultdict(list)
        for link in facts.links:
            if link.word in matches:
                match = matches[link.word]
                hosts = {matches[at] for at in link.hosts if at in matches}
                if match not in hosts:
                    # The preposition of "runs after" is part of a verb that matches "chases".
                    label = OBJECT if link.marker in matches else link.label
                    doers = {matches[at] for at in link.doers if at in matches}
                    orphaned = not hosts and any(self.words[at].states_fact for at in link.hosts)
                    self.claims[match].append(Claim(link, self.words[link.word], match, label, hosts, doers, orphaned))

    def loose_particles(self) -> list[Word]:
        return [word for at, word in enumerate(self.words) if word.part == Part.PARTICLE and at not in self.matches]


def _same_hosts(ours: Claim, theirs: Claim) -> bool:
    if theirs.orphaned or not (ours.hosts or theirs.hosts):
        return True
    return bool(ours.hosts & (theirs.hosts | theirs.doers) or ours.doers & theirs.hosts)


def _worn_alike(source: Claim, output: Claim) -> bool:
    labels, words = {source.label, output.label}, (source.word, output.word)
    if any(word.among(classes.GARMENTS) for word in words):
        return labels <= {"in", "with", WEARS, HAS}
    if any(word.among(classes.COLOURS) for word in words):
        return labels <= {"in", WEARS}
    if any(word.among(classes.ACCESSORIES) for word in words):
        return labels <= {"with", WEARS, HAS}
    # Whatever the source says is worn is clothing, listed or not.
    return labels <= ({"in", "with", WEARS, HAS} if source.label == WEARS else {"with", HAS})


def _unpacks_compound(label: str, noun: Word, modifier: Word) -> bool:
    """Whether "a street in a city" or "a man with a beard" says what the modifier does."""
    if modifier.tag == "CD" or modifier.among(classes.COLOURS):
        return label in ("in", "of") and modifier.tag != "CD" and not noun.among(classes.ANIMATE)
    if label in ("with", HAS, WEARS):
        return not (noun.among(classes.ANIMATE) or noun.among(classes.SCENES))
    if label in ("in", "on", "at", "from"):
        return noun.among(classes.SCENES) or (label == "in" and noun.among(classes.GARMENTS))
    return label in ("of", "for", "made of", "made from", "made out of")


def _same_label(ours: Claim, theirs: Claim, side: Side, other: Side, lexicon: Lexicon) -> bool:
    if lexicon.same(ours.label, theirs.label, "preposition"):
        return True
    labels, word = {ours.label, theirs.label}, ours.word
    if _worn_alike(*((ours, theirs) if side.is_source else (theirs, ours))):
        return True
    if MODIFIES in labels:
        (modifier, _), (phrase, its_side) = sorted(
            ((ours, side), (theirs, other)), key=lambda c: c[0].label != MODIFIES
        )
        if phrase.label in (SUBJECT, UNDERGOES):
            return modifier.word.text.endswith("ing") == (phrase.label == SUBJECT) or word.text == theirs.word.text
        if phrase.label in ("in", "with", AGENT) and _follows_participle(phrase, its_side):
            return True
        is_next = any(
            0 < (phrase.link.marker or 0) - at <= 3
            for at in phrase.link.hosts
            if its_side.matches.get(at) in modifier.hosts
        )
        is_own = phrase.word.among(classes.ON_THE_BODY) or phrase.label == "of"
        return (is_next or is_own) and _unpacks_compound(phrase.label, phrase.word, modifier.word)
    if labels <= {"in", "with", AGENT} and _follows_participle(ours, side) and _follows_participle(theirs, other):
        return True
    if labels == {SUBJECT, UNDERGOES}:
        return word.text == theirs.word.text and word.tag != theirs.word.tag
    return (
        labels in ({RECIPIENT, "to"}, {RECIPIENT, "for"}, {AGENT, "by"})
        or (labels == {"in", "at"} and word.among(classes.VENUES))
        or (labels == {"on", "at"} and word.among(classes.SHORES))
        or (labels <= {"in", "on", "at"} and word.among(classes.GROUNDS))
        or (labels <= {"in", "at", "during"} and word.among(classes.TIMES))
    )


def _follows_participle(claim: Claim, side: Side) -> bool:
    """As in "covered in snow"."""
    marker = claim.link.marker
    return bool(marker) and side.words[(marker or 0) - 1].text in ("covered", "filled", "lined", "capped", "coated")


def _in_other_voice(claim: Claim, other: Side) -> bool:
    wanted = _OTHER_VOICE.get(claim.label, ())
    return any(
        theirs.label in wanted and claim.match in theirs.hosts
        for host in claim.hosts
        for theirs in other.claims.get(host, ())
    )


def _is_moved_particle(claim: Claim, side: Side, other: Side) -> bool:
    """As in "picks up a ball" and "picks a ball up"."""
    for theirs in other.claims.get(claim.match, ()):
        for one, second, text, second_text in ((claim, theirs, side, other), (theirs, claim, other, side)):
            if one.label in classes.PARTICLES and second.label == OBJECT and one.hosts & second.hosts:
                verbs = (text.words[at] for at in one.link.hosts)
                moved = any(word.text == one.label for word in second_text.loose_particles())
                if moved and not any(verb.among(classes.MOTIONS) for verb in verbs):
                    return True
    return False


def _is_own_clause(claim: Claim, side: Side, other: Side) -> bool:
    """As in "with a dog running" and "while a dog runs"."""
    if claim.label != "with" or other.claims.get(claim.match):
        return False
    return any(
        claim.match in ours.hosts and ours.link.word > claim.link.word and ours.label != "of"
        for claims in side.claims.values()
        for ours in claims
    ) and any(word.part in (Part.WHILE, Part.AND) for word in other.words)


def is_supported(claim: Claim, side: Side, other: Side, lexicon: Lexicon) -> bool:
    for theirs in other.claims.get(claim.match, ()):
        if _same_hosts(claim, theirs) and (
            claim.label == theirs.label or _same_label(claim, theirs, side, other, lexicon)
        ):
            return True
    return _in_other_voice(claim, other) or _is_moved_particle(claim, side, other) or _is_own_clause(claim, side, other)
