"""Mends the tagger's commonest fault in captions: a verb taken for a noun, as in "a girl with red hair smiles"."""

from processors.text.inflection import verb_lemma
from processors.text.link_words import closed_class
from processors.text.ngram_counts import Usage
from processors.text.parsed_sentence import ParsedSentence, Word
from processors.text.style_words import ANIMATE, PEOPLE, WORN

RESTORED = "restored"
# Either a noun or a second verb, as in "opens a door and waves".
DOUBTFUL = "doubtful"
_ENDS_SUBJECT = PEOPLE | WORN | {"hair", "beard"}
_COLOURS = closed_class("colours")
_SINGULAR, _PLURAL = ("man", "woman", "boy", "girl", "dog"), ("people", "men", "women", "children", "dogs")
_BEFORE_NOUNS = ("a", "the", "some", "of", "with", "two", "her", "his")


def may_be_verb(sentence: ParsedSentence, word: Word, usage: Usage) -> bool:
    """Whether captions put this "noun" straight after a subject, and it makes no known compound here."""
    before = sentence[word.at - 1]
    if not word.is_noun or not (before.is_noun or before.tag in ("JJ", "VBG")):
        return False
    is_compound = usage(before.text, word.text) >= 5 and not before.is_a(_ENDS_SUBJECT)
    return _as_verb(word, usage) >= max(2, 0.01 * usage(word.text)) and not is_compound


def _as_verb(word: Word, usage: Usage) -> int:
    return sum(usage(subject, word.text) for subject in (_SINGULAR if word.text.endswith("s") else _PLURAL))


def _as_noun(word: Word, usage: Usage) -> int:
    return sum(usage(before, word.text) for before in _BEFORE_NOUNS)


def restore_verbs(sentence: ParsedSentence, usage: Usage) -> None:
    """Retags a word only where it can hardly be a noun, as a plural after "a" can't."""
    verb: Word | None = None
    for word in sentence:
        before = sentence[word.at - 1]
        verb = None if word.text in ("while", "as") else verb
        tag = "VBZ" if word.text.endswith("s") and not word.text.endswith("ss") else "VBP"
        if (
            word.is_noun
            and word.piece.plain
            and (lemma := verb_lemma(word.text, tag))
            and not _verb_follows(sentence, word)
        ):
            is_joined = verb and verb.tag == tag and verb.lemma != "be" and before.text == "and"
            is_second = is_joined and tag == "VBZ" and _is_second_verb(sentence, word, usage)
            is_first = not verb and (
                _follows_worn_colour(sentence, word, usage)
                or (before.is_noun and _is_first_verb(sentence, word, usage, tag))
            )
            if is_second or is_first:
                word.tag, word.dep, word.lemma = tag, RESTORED, lemma
                before.dep = "nsubj" if before.dep in ("compound", "nmod", "amod") else before.dep
            elif is_joined and word.dep != "compound" and _as_verb(word, usage) >= 0.05 * _as_noun(word, usage):
                word.dep = DOUBTFUL
        has_subject = word.below("nsubj") if word.dep == "ROOT" else verb and _shares_subject(sentence, word, verb)
        if word.tag == "VB" and has_subject and not word.below("aux") and (not verb or verb.tag == "VBP"):
            word.tag = "VBP"
        is_placed = (
            before.is_a(_ENDS_SUBJECT) and sentence[word.at + 1].tag == "IN" and sentence[word.at + 1].text != "of"
        )
        if word.tag == "NN" and is_placed and (lemma := verb_lemma(word.text, "VBG")) and usage("is", word.text) >= 10:
            word.tag, word.dep, word.lemma = "VBG", RESTORED, lemma
            before.dep = "nsubj" if before.dep == "compound" else before.dep
        verb = word if word.tag in ("VBZ", "VBP", "VBD") else verb


def _shares_subject(sentence: ParsedSentence, word: Word, verb: Word) -> bool:
    has_rival = any(other.tag == "VB" for other in sentence.within(range(verb.at, word.at)))
    return word.dep == "conj" and (word.head == verb.at or (sentence[word.at - 1].text == "and" and not has_rival))


def _verb_follows(sentence: ParsedSentence, word: Word) -> bool:
    for other in sentence.within(range(word.at + 1, len(sentence))):
        if other.text in ("while", "as", "and", "that", "who") or other.tag in ("VBZ", "VBP"):
            return other.is_verb
    return False


def _is_second_verb(sentence: ParsedSentence, word: Word, usage: Usage) -> bool:
    """ "Sings and dances", "reads a paper and drinks tea", "holds a cup and smiles"."""
    after = sentence[word.at + 1]
    is_phrasal = after.tag == "RP" and sentence[word.at + 2].tag.startswith(("NN", "DT"))  # "Hands out slices".
    has_object = after.tag in ("DT", "PRP$") or is_phrasal or (after.tag == "NN" and usage(word.text, after.text) < 20)
    is_likelier = sentence[word.at - 2].tag == "VBZ" or _as_verb(word, usage) > 3 * _as_noun(word, usage)
    return has_object or (is_likelier and _as_verb(word, usage) >= 5)


def _follows_worn_colour(sentence: ParsedSentence, word: Word, usage: Usage) -> bool:
    """ "A woman in black sits", where the colour stands for the clothes. "In black boots" has its noun."""
    start = word.at - 1
    while sentence[start].text in (*_COLOURS, "and"):
        start -= 1
    is_worn = sentence[word.at - 1].text in _COLOURS and sentence[start].text in ("in", "wearing")
    return is_worn and not word.is_a(WORN) and _as_verb(word, usage) >= 2


def _is_first_verb(sentence: ParsedSentence, word: Word, usage: Usage, tag: str) -> bool:
    before, after, start = sentence[word.at - 1], sentence[word.at + 1], word.at - 1
    while sentence[start].is_noun or sentence[start].tag == "JJ":
        start -= 1
    is_pair = sentence[start].text == "and" or sentence[start - 1].text == "and"
    if tag == "VBP":
        is_many = before.tag == "NNS" or (is_pair and sentence[0].text in ("a", "an") and start <= 4)
        return is_many and before.is_a(ANIMATE) and may_be_verb(sentence, word, usage)
    if sentence[0].text not in ("a", "an", "one") or is_pair or after.text == "of":
        return False
    if after.tag in ("DT", "PRP$") and not any(other.is_verb for other in sentence.within(range(word.at))):
        return True
    if start == 0:
        return not after.is_noun or before.is_a(ANIMATE)
    return (sentence[start].text in ("a", "an") or before.text == "hair") and may_be_verb(sentence, word, usage)
