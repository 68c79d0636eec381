"""All that the rules know about one sentence."""

from collections.abc import Iterable
from functools import cached_property

from processors.lexicon.table import Lexicon
from processors.restyle.analysis.clauses import Clause, find_clauses, is_finite, is_main_verb
from processors.restyle.analysis.missed_numbers import restore_numbers
from processors.restyle.analysis.missed_verbs import restore_verbs
from processors.sequences.fact_sequence import own_slots
from processors.text.inflection import in_dictionary, inflect
from processors.text.ngram_counts import START, Usage
from processors.text.parsed_sentence import ParsedSentence, Word, has_no_telling_case
from processors.text.style_words import word_class

_NEGATIONS = word_class("negation")
_POINTING_BACK = word_class("pointing_back")
_AIMING = word_class("aiming")
_CLAUSE_OPENERS = ("while", "whilst", "as", "when", "because", "but", "although", "where", "if", "until")
_PRONOUNS = word_class("pronoun")
_ALWAYS_CAPITAL = word_class("always_capital")


class Reading:
    def __init__(self, sentence: ParsedSentence, usage: Usage, lexicon: Lexicon, is_alone: bool = True) -> None:
        """A sentence that isn't alone may lean on the others in its text."""
        self.is_alone = is_alone
        self.sentence, self.usage, self.lexicon = sentence, usage, lexicon
        restore_verbs(sentence, usage)
        restore_numbers(sentence)
        self.own = own_slots(sentence)
        self.names = {word.at for word in sentence if self._is_name(word)}
        self.clauses: list[Clause] = [] if sentence.stop == "?" else find_clauses(sentence, usage)

    def _is_name(self, word: Word) -> bool:
        """Whether its capitals are its own."""
        typed = word.piece.typed
        if typed == typed.lower() or has_no_telling_case(self.sentence.text):
            return False
        if word.at or typed[1:] != typed[1:].lower() or word.text in _ALWAYS_CAPITAL or not word.piece.plain:
            return True
        if self.sentence[1].piece.typed.istitle() and word.is_noun:
            return True
        if word.tag in ("NN", "NNP"):  # "Man in red", but not "Biscuit in the snow".
            return self.usage(START, "a", word.text) + self.usage(START, "an", word.text) < 3
        return not (self.usage(word.text) >= 5 or in_dictionary(word.text.split("-")[-1]))

    @cached_property
    def is_phrase(self) -> bool:
        """A noun phrase, which must stay one. One with a participle is a caption if it is typed as a sentence."""
        if any(clause.finite for clause in self.clauses) or (not self.clauses and any(map(is_finite, self.sentence))):
            return False
        first = self.sentence[0]
        is_sentence = self.sentence.stop or (first.piece.typed[:1].isupper() and first.text != "the")
        return not is_sentence or not any(clause.predicates for clause in self.clauses)

    @cached_property
    def can_move(self) -> bool:
        """Whether whole phrases may change places. Negation has a scope, and brackets and dashes hide the structure."""
        if not self.clauses or self.clauses[-1].places.stop < len(self.sentence):
            return False
        links = [clause.link for clause in self.clauses] + [
            p.link for clause in self.clauses for p in clause.predicates
        ]
        unread = (word for word in self.sentence if not any(word.at in link for link in links))
        if any(word.text in _CLAUSE_OPENERS for word in unread):  # What follows it may be another clause's.
            return False
        if any(clause.head.tag == "PRP" for clause in self.clauses):  # Not "on a wall sits he".
            return False
        return not any(
            word.text in _NEGATIONS
            or "n't" in word.text
            or word.tag in (":", "MD", "HYPH", "SYM")
            or word.piece.typed.startswith("(")
            or word.piece.typed.rstrip("\"”'’").endswith((".", "!", "?"))
            for word in self.sentence
        )

    @cached_property
    def is_in_note_form(self) -> bool:
        """Its subject lacks an article, which only the sentence's first place excuses."""
        first = self.sentence[0]
        is_singular = (
            bool(self.clauses) and self.clauses[0].head.tag in ("NN", "NNP", "UH") and first.at not in self.names
        )
        return is_singular and first.tag not in ("DT", "CD", "PRP$", "IN", "RB") and not first.text.startswith("some")

    def texts(self, places: range) -> list[str]:
        return [word.text for word in self.sentence.within(places)]

    def has_verb(self, places: range) -> bool:
        return any(map(is_main_verb, self.sentence.within(places)))

    def points_back(self, places: range, pronouns: bool = True) -> bool:
        """Whether these words lean on earlier ones. Without `pronouns`, "his" or "her" doesn't count."""
        earlier = {
            word.lemma for word in self.sentence.within(range(places.start)) if word.is_noun and word.dep != "compound"
        }
        return any(
            word.text in _POINTING_BACK
            or (word.text in _PRONOUNS and (pronouns or word.tag == "PRP"))
            or (word.is_noun and word.lemma in earlier)
            for word in self.sentence.within(places)
        )

    def is_aim(self, preposition: Word) -> bool:
        """Whether this "in", "on" or "at" may give the aim of the verb before it, rather than a place."""
        verbs = [word for word in self.sentence.within(range(preposition.at)) if is_main_verb(word)]
        return (bool(verbs) and verbs[-1].is_a(_AIMING)) or self.sentence[preposition.at + 1].text in ("front", "top")

    def is_free(self, words: Iterable[Word]) -> bool:
        """Whether these may be written in another way: ordinary words, not names or markup."""
        return all(word.piece.plain and word.at not in self.names for word in words)

    def is_state(self, participle: Word) -> bool:
        """As "parked" is, which takes "is". "Slipped" is a past tense, whatever its tag."""
        return self.usage("is", participle.text) + self.usage("are", participle.text) >= 10

    def can_inflect(self, verb: Word, *tags: str) -> bool:
        """Whether we know the verb's forms, and writers who use the verb don't avoid these."""
        if not self.is_free([verb]) or inflect(verb.lemma, verb.tag) != verb.text:
            return False
        written = sum(self.usage(inflect(verb.lemma, tag)) for tag in tags)
        if self.usage(verb.text) < 20:
            return written > 0 or (in_dictionary(verb.text) and self.usage(verb.text) < 3)
        return written >= 0.01 * self.usage(verb.text)
