"""Mends the tagger's commonest fault in captions: a verb taken for a noun, as in "a girl with red hair smiles"."""

from processors.inflection import is_plural_noun, verb_lemma
from processors.parsed_sentence import ParsedSentence, Word
from processors.style_words import ANIMATE, PEOPLE, WORN
from processors.usage import Usage

RESTORED = "restored"
_ENDS_SUBJECT = PEOPLE | WORN | {"hair", "beard"}
_SINGULAR, _PLURAL = ("man", "woman", "boy", "girl", "dog"), ("people", "men", "women", "children", "dogs")


def may_be_verb(sentence: ParsedSentence, word: Word, usage: Usage) -> bool:
    """Whether captions put this "noun" straight after a subject, and it makes no known compound here."""
    before = sentence[word.at - 1]
    if not word.is_noun or not (before.is_noun or before.tag in ("JJ", "VBG")):
        return False
    as_verb = sum(usage(subject, word.text) for subject in (_SINGULAR if word.text.endswith("s") else _PLURAL))
    is_compound = usage(before.text, word.text) >= 5 and not before.is_a(_ENDS_SUBJECT)
    return as_verb >= max(2, 0.01 * usage(word.text)) and not is_compound


def restore_verbs(sentence: ParsedSentence, usage: Usage) -> None:
    """Retags a word only where it can hardly be a noun, as a plural after "a" can't."""
    verb = None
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
            is_second = (
                verb and verb.tag == tag == "VBZ" and before.text == "and" and _is_second_verb(sentence, word, usage)
            )
            if is_second or (not verb and before.is_noun and _is_first_verb(sentence, word, usage, tag)):
                word.tag, word.dep, word.lemma = tag, RESTORED, lemma
                before.dep = "nsubj" if before.dep in ("compound", "nmod", "amod") else before.dep
        has_subject = word.below("nsubj") if word.dep == "ROOT" else verb and (word.dep, word.head) == ("conj", verb.at)
        if word.tag == "VB" and has_subject and not word.below("aux") and (not verb or verb.tag == "VBP"):
            word.tag = "VBP"
        is_placed = (
            before.is_a(_ENDS_SUBJECT) and sentence[word.at + 1].tag == "IN" and sentence[word.at + 1].text != "of"
        )
        if word.tag == "NN" and is_placed and (lemma := verb_lemma(word.text, "VBG")) and usage("is", word.text) >= 10:
            word.tag, word.dep, word.lemma = "VBG", RESTORED, lemma
            before.dep = "nsubj" if before.dep == "compound" else before.dep
        if word.tag in ("NN", "NNP") and word.piece.typed[1:].islower() and word.at == 0 and is_plural_noun(word.text):
            word.tag = "NNS"
        verb = word if word.tag in ("VBZ", "VBP", "VBD") else verb


def _verb_follows(sentence: ParsedSentence, word: Word) -> bool:
    for other in sentence.within(range(word.at + 1, len(sentence))):
        if other.text in ("while", "as", "and", "that", "who") or other.tag in ("VBZ", "VBP"):
            return other.is_verb
    return False


def _is_second_verb(sentence: ParsedSentence, word: Word, usage: Usage) -> bool:
    """ "Sings and dances", "reads a paper and drinks tea"."""
    after = sentence[word.at + 1]
    has_object = after.tag in ("DT", "PRP$") or (after.tag == "NN" and usage(word.text, after.text) < 20)
    return has_object or (sentence[word.at - 2].tag == "VBZ" and sum(usage(noun, word.text) for noun in _SINGULAR) >= 5)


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
    if start == 0:
        return not after.is_noun or before.is_a(ANIMATE)
    return (sentence[start].text in ("a", "an") or before.text == "hair") and may_be_verb(sentence, word, usage)
