"""Finds a caption's clauses, and what is said of each subject.

It goes by word order and tags, and takes the parser's word only for subjects, since a parser often hangs a phrase
from the wrong word. Where it isn't sure it finds nothing, and the rules leave that part alone.
"""

from dataclasses import dataclass, field

from processors.restyle.analysis.missed_verbs import RESTORED, may_be_verb
from processors.text.ngram_counts import Usage
from processors.text.parsed_sentence import ParsedSentence, Word
from processors.text.style_words import ANIMATE, PEOPLE, word_class

PRESENT, PROGRESSIVE, PARTICIPLE, PASSIVE, COPULA = "present", "progressive", "participle", "passive", "copula"
COLLECTIVES = word_class("collective")
_OF_THINGS = word_class("said_of_things")
_OF_VEHICLES = _OF_THINGS | word_class("said_of_vehicles")
_VEHICLES = word_class("vehicle")
_MODIFIER_TAGS = ("DT", "CD", "JJ", "JJR", "JJS", "PRP$", "POS", "PDT")
_RELATIVES = ("who", "that", "which", "what", "where", "whose")


@dataclass
class Predicate:
    """`link` is the words, if any, that join it to the one before. `rest` is all after its verb."""

    verb: Word
    form: str
    link: range
    be: Word | None
    rest: range

    @property
    def adverbs(self) -> range:
        """Those just before the verb."""
        return range(self.be.at + 1 if self.be else self.link.stop, self.verb.at)

    @property
    def is_finite(self) -> bool:
        return self.form != PARTICIPLE


@dataclass
class Clause:
    """`link` joins it to the clause before. `fronted` is a phrase before its subject, less the comma."""

    link: range
    fronted: range
    subject: range
    head: Word
    is_plural: bool | None
    predicates: list[Predicate] = field(default_factory=list)

    @property
    def places(self) -> range:
        return range(self.link.stop, self.predicates[-1].rest.stop if self.predicates else self.subject.stop)

    @property
    def finite(self) -> Predicate | None:
        return next((predicate for predicate in self.predicates if predicate.is_finite), None)


def is_main_verb(word: Word) -> bool:
    """Not a participle that stands as an adjective, as in "a running dog"."""
    return (word.is_verb and word.dep not in ("amod", "compound")) or word.tag == "MD"


def is_finite(word: Word) -> bool:
    return word.tag in ("VBZ", "VBP", "VBD", "MD") and is_main_verb(word)


def noun_phrase(sentence: ParsedSentence, start: int) -> range:
    """The determiners, adjectives and nouns from `start` to a head noun. Empty if there is no such run."""
    at = end = start
    while True:
        word, before = sentence[at], sentence[at - 1]
        is_modifier = word.tag in _MODIFIER_TAGS or word.dep in ("amod", "compound")
        is_inner = (
            word.text in ("and", ",") and end < at and at > start and sentence[at + 1].tag in ("JJ", "NN", "VBN", "CC")
        )
        is_degree = word.tag == "RB" and sentence[word.head].dep == "amod"
        if at == end > start and (word.tag in ("DT", "CD", "PRP$") or (before.tag == "NNS" and word.tag != "POS")):
            break
        if not (word.is_noun or is_modifier or is_inner or is_degree):
            break
        at += 1
        end = at if word.is_noun and word.dep not in ("amod", "nmod") else end
    return range(start, end)


def find_clauses(sentence: ParsedSentence, usage: Usage) -> list[Clause]:
    """In order. The list stops at a clause that can't be read, so the last may end before the sentence does."""
    links = [range(0, 0)]
    for word in sentence:
        if _opens_clause(sentence, word, links[-1].stop):
            links.append(range(word.at - (sentence[word.at - 1].text == ","), word.at + 1))
    clauses = []
    for link, end in zip(links, [*(link.start for link in links[1:]), len(sentence)], strict=True):
        if (clause := _read_clause(sentence, link, end, usage)) is None:
            break
        clauses.append(clause)
    return clauses


def _opens_clause(sentence: ParsedSentence, word: Word, start: int) -> bool:
    if word.text not in ("while", "as", "and", "but") or word.at <= start:
        return False
    subject = noun_phrase(sentence, word.at + 1)
    head = sentence[subject.stop - 1 if subject else word.at + 1]
    is_subject = head.dep in ("nsubj", "nsubjpass") and head.head > head.at
    if head.text in ("he", "she", "they") or not (is_subject or sentence[head.at + 1].dep == RESTORED):
        return False
    return word.text in ("while", "as") or any(map(is_main_verb, sentence.within(range(start, word.at))))


def _read_clause(sentence: ParsedSentence, link: range, end: int, usage: Usage) -> Clause | None:
    start = link.stop
    fronted = range(start, start)
    if sentence[start].tag in ("IN", "RB") and sentence[start].text not in ("while", "as"):
        comma = next((word.at for word in sentence.within(range(start, end)) if word.text == ","), None)
        if comma is not None and not any(map(is_main_verb, sentence.within(range(start, comma)))):
            fronted, start = range(start, comma), comma + 1
    first = noun_phrase(sentence, start)
    if not first and sentence[start].is_a(PEOPLE):  # A caption's first word, "Boy", taken for a cry.
        first = range(start, start + 1)
    if not first and sentence[start].dep in ("nsubj", "nsubjpass") and sentence[start].text != "there":
        first = range(start, start + 1)  # "Another", "one", "someone".
    if not first or (
        sentence[start].text in ("a", "an")
        and len(first) <= 3
        and sentence[first.stop - 1].tag == "NNS"
        and sentence[start + 1].text not in ("few", "dozen", "couple")
    ):
        return None
    head = sentence[first.stop - 1]
    if head.lemma in COLLECTIVES and sentence[first.stop].text == "of":
        first = range(start, max(noun_phrase(sentence, first.stop + 1).stop, first.stop))
    clause = Clause(link, fronted, range(start, end), head, None)

    is_animate = head.is_a(ANIMATE) or sentence[first.stop - 1].is_a(ANIMATE)
    for word in sentence.within(range(first.stop, end)):
        if predicate := _predicate_at(sentence, word, clause, first.stop, is_animate):
            if clause.predicates:
                clause.predicates[-1].rest = range(clause.predicates[-1].rest.start, predicate.link.start)
            else:
                clause.subject = range(start, predicate.link.start)
            predicate.rest = range(predicate.verb.at + 1, end)
            clause.predicates.append(predicate)
    clause.is_plural = _number(sentence, clause, first.stop)
    if clause.finite is None and any(_hides_verb(sentence, w, usage) for w in sentence.within(range(start + 1, end))):
        return None
    if clause.predicates and any(_hides_clause(sentence, w) for w in sentence.within(range(clause.subject.stop, end))):
        return None
    if finite := clause.finite:
        is_plural = (finite.be or finite.verb).tag == "VBP"
        if clause.is_plural not in (None, is_plural) and head.lemma not in COLLECTIVES:
            return None
        clause.is_plural = is_plural
    return clause


def _predicate_at(sentence: ParsedSentence, verb: Word, clause: Clause, after: int, animate: bool) -> Predicate | None:
    if not is_main_verb(verb) or not verb.piece.plain or verb.dep in ("aux", "auxpass") or verb.text == "being":
        return None
    if sentence[verb.at - 1].text in ("does", "do", "has", "have") and verb.tag in ("VBZ", "VBP"):
        return None
    start = verb.at
    while (
        sentence[start - 1].tag == "RB"
        and sentence[start - 1].text.endswith("ly")
        and sentence[start - 2].tag not in ("VBN", "VBG")
    ):
        start -= 1
    start -= sentence[start - 1].text == "being"
    be = sentence[start - 1] if sentence[start - 1].text in ("is", "are") else None
    start -= be is not None
    if verb.text in ("is", "are"):
        form = COPULA
    elif be:
        form = {"VBG": PROGRESSIVE, "VBN": PASSIVE}.get(verb.tag, "")
    else:
        form = {"VBZ": PRESENT, "VBP": PRESENT, "VBG": PARTICIPLE}.get(verb.tag, "")
    link_start = start - (sentence[start - 1].text in ("he", "she", "they") and start > after)
    link_start -= sentence[link_start - 1].text in ("and", "while", "as")
    link_start -= sentence[link_start - 1].text == ","
    link = range(link_start, start)
    if not form or sentence[link_start - 1].text in _RELATIVES or link_start < after:
        return None

    last = clause.predicates[-1] if clause.predicates else None
    between = sentence.within(range(last.verb.at + 1 if last else after, link_start))
    joint = {word.text for word in sentence.within(link)} - {","}
    subjects = verb.below("nsubj", "nsubjpass")
    if form != PARTICIPLE and not joint:
        is_parsed = any(subject.extent.start == clause.subject.start for subject in subjects)
        is_ours = clause.finite is None and (is_parsed or verb.dep == RESTORED)
    elif joint:
        others = [word for word in between if is_main_verb(word) and word.text not in ("wearing", "dressed")]
        is_ours = last is not None and not (others and "and" in joint) and all(s.at in link for s in subjects)
        is_ours = is_ours and (form == PARTICIPLE or clause.finite is not None)
        if joint & {"he", "she", "they"}:  # It could be anyone else who has been named.
            words = sentence.within(range(clause.head.at + 1, link_start))
            anyone = [w for w in words if w.is_a(ANIMATE) or w.tag == "NNP" or w.text in ("to", "with", "him", "them")]
            is_ours = is_ours and len(joint) == 2 and not anyone
    else:
        is_ours = (last is not None or verb.text != "wearing") and _describes_subject(sentence, verb, between, animate)
        is_ours = is_ours and (last is None or bool(between) or last.verb.is_a(word_class("posture")))
    return Predicate(verb, form, link, be, range(0)) if is_ours else None


def _describes_subject(sentence: ParsedSentence, verb: Word, between: list[Word], is_animate: bool) -> bool:
    """Whether a bare participle can only be said of the subject, and not of a noun `between` them."""
    if sentence[verb.at - 1].tag in ("IN", "TO", "DT", "CC", "PRP$") or verb.dep in ("pcomp", "pobj", "dobj", "xcomp"):
        return False
    if any(word.text in _RELATIVES or is_finite(word) for word in between):
        return False
    nouns = [word for word in between if word.is_noun or word.tag in ("PRP", "CD") or word.text == "another"]
    if between and between[0].text == "and" and not any(word.tag == "IN" for word in between):
        return True  # All are subjects.
    if not nouns:
        return True
    others = [noun for noun in nouns if noun.dep != "compound" and (noun.is_a(ANIMATE) or not noun.is_noun)]
    if not is_animate or others:
        return False
    is_in_clothes = between[0].text in ("in", "wearing", "dressed") and nouns[-1].is_a(
        word_class("clothes", "headwear_and_shoes", "colour")
    )
    is_held = any(word.text == "with" for word in between) and (verb.is_a(_OF_THINGS) or not sentence[verb.at + 1].text)
    is_posture = verb.lemma in ("sit", "stand", "walk", "run") and between[0].tag == "IN" and len(nouns) <= 2
    return is_in_clothes or not (
        is_held or (nouns[-1].is_a(_VEHICLES) and verb.is_a(_OF_VEHICLES)) or (verb.is_a(_OF_THINGS) and not is_posture)
    )


def _number(sentence: ParsedSentence, clause: Clause, after: int) -> bool | None:
    head = clause.head
    rest = sentence.within(range(after, clause.subject.stop))
    first = sentence[clause.subject.start]
    is_counted = first.tag == "CD" and first.text not in ("one", "1") and head.text.endswith("s")
    if head.tag in ("NNS", "NNPS") or head.text == "people" or is_counted or first.text in ("several", "many"):
        return True
    if rest and rest[0].text == "and":
        return True
    if (head.lemma in COLLECTIVES and (head.text == "couple" or sentence[head.at + 1].text == "of")) or not (
        head.is_noun or head.is_a(PEOPLE)
    ):
        return None
    if any(word.text in ("and", ",") for word in rest):
        more = any(word.is_a(ANIMATE) and word.dep != "compound" for word in rest)
        return None if more or not head.is_a(ANIMATE) else False
    return None if sentence[clause.subject.start].tag == "CD" or head.text in ("sheep", "deer", "fish") else False


def _hides_clause(sentence: ParsedSentence, word: Word) -> bool:
    """A second subject that the parser missed, as in "a man playing a guitar and a woman singing"."""
    if word.text not in ("and", ",") or not (phrase := noun_phrase(sentence, word.at + 1)):
        return False
    later = sentence.within(range(phrase.stop, len(sentence)))
    is_someone = sentence[phrase.stop - 1].is_a(ANIMATE)
    return is_someone and not sentence[word.at - 1].is_a(ANIMATE) and any(map(is_main_verb, later))


def _hides_verb(sentence: ParsedSentence, word: Word, usage: Usage) -> bool:
    """A verb that the tagger took for a noun, as in "a girl holding a cup points at a painting"."""
    if is_finite(word):
        return not any(other.text in (*_RELATIVES, "while", "as") for other in sentence.within(range(word.at)))
    return may_be_verb(sentence, word, usage)
