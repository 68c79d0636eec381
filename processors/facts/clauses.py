"""Reads who does what to whom, and where, from left to right.

Word order and word classes decide most links, because they read two wordings of a caption alike. The parser, which
often doesn't, is asked only where a phrase could belong to more than one thing.
"""

from dataclasses import dataclass, field

from processors.facts import word_classes as classes
from processors.facts.links import AGENT, HAS, IS, MODIFIES, OBJECT, RECIPIENT, SUBJECT, UNDERGOES, WEARS, Link
from processors.facts.phrases import Unit, find_phrases
from processors.facts.words import Part, Word

_ASIDES = (Part.ADVERB, Part.PARTICLE, Part.NOT)
_VERBS = (Part.VERB, Part.WEAR, Part.HAVE, Part.BE)
_JOINERS = (Part.AND, Part.COMMA)
_NEVER_PASSIVE = frozenset(("sit", "stand", "lie", "walk", "run", "go", "come", "jump", "smile", "look", "lean"))
_EDGE = Unit(Part.STOP, -1)


@dataclass(slots=True, eq=False)
class _Thing:
    """`names` are the nouns that stand for it: both of "a group of men". `group` is all that "and" joins it to."""

    at: int
    names: frozenset[int]
    animate: bool
    role: list[Link] = field(default_factory=list)
    group: list["_Thing"] = field(default_factory=list)
    subject: bool = False
    is_bare: bool = True  # Nothing stands between the things of its group, so what follows is about them all.


@dataclass(slots=True)
class _Action:
    """`doers` has an entry for each subject, with the nouns that it could be."""

    at: int
    doers: list[frozenset[int]]
    passive: bool = False
    partners: frozenset[int] = frozenset()


def _any_of(choices: list[frozenset[int]]) -> frozenset[int]:
    return frozenset().union(*choices)


def _with_wearing_as_preposition(words: list[Word], units: list[Unit]) -> list[Unit]:
    """After a noun, "wearing" and "who is wearing" open no clause, just as "in" doesn't."""
    kept: list[Unit] = []
    for unit in units:
        if unit.part == Part.WEAR and words[unit.at].text == "wearing":
            if [earlier.part for earlier in kept[-2:]] == [Part.WHO, Part.BE]:
                del kept[-2:]
            if kept and kept[-1].part == Part.NOUN:
                unit = Unit(Part.PREPOSITION, unit.at)
        kept.append(unit)
    return kept


class _Reader:
    def __init__(self, words: list[Word]) -> None:
        self.words = words
        units, self.links = find_phrases(words)
        self.units = _with_wearing_as_preposition(words, units)
        self.things: list[_Thing] = []
        self.subjects: list[_Thing] = []
        self.earlier_subjects: list[_Thing] = []
        self.without_verb: list[_Thing] = []  # Subjects of fragments, which a later verb may take up together.
        self.action: _Action | None = None
        self.finite = False
        self.fronted: list[Link] = []  # Links that wait for their clause's subject.
        self.subordinate = False  # The sentence opens with "while", and its main clause is still to come.
        self.place = 0

    def read(self) -> list[Link]:
        for place, unit in enumerate(self.units):
            self.place = place
            if unit.part == Part.NOUN:
                self._noun(unit.at)
            elif unit.part == Part.PRONOUN:
                self._pronoun(unit.at)
            elif unit.part in _VERBS:
                self._verb(unit)
            elif unit.part == Part.ADJECTIVE:
                self._adjective(unit.at)
            elif unit.part in _ASIDES:
                self._aside(unit)
            elif unit.part == Part.WHILE:
                self.subordinate |= not self.subjects
            elif unit.part == Part.STOP:
                self.subordinate = False
                self.earlier_subjects = self.subjects or self.earlier_subjects
                self.subjects, self.without_verb, self.fronted, self.action, self.finite = [], [], [], None, False
        return self.links

    def _near(self, step: int, skip: tuple[Part, ...] = _ASIDES, start: int | None = None) -> tuple[int, Unit]:
        place = (self.place if start is None else start) + step
        while 0 <= place < len(self.units) and self.units[place].part in skip:
            place += step
        return place, self.units[place] if 0 <= place < len(self.units) else _EDGE

    def _link(self, word: int, label: str, hosts: frozenset[int], marker: int | None = None) -> Link:
        link = Link(word, label, hosts, marker=marker)
        self.links.append(link)
        if not hosts and not self.subjects:
            self.fronted.append(link)
        return link

    def _subject_names(self) -> list[frozenset[int]]:
        return [thing.names for thing in self.subjects]

    def _doers(self) -> list[frozenset[int]]:
        return self.action.doers if self.action else self._subject_names()

    def _verb_hosts(self) -> frozenset[int]:
        if self.action and self.words[self.action.at].states_fact:
            return self.action.partners | {self.action.at}
        return _any_of(self._doers())

    def _start_clause(self, things: list[_Thing], joined: bool = False) -> None:
        self.without_verb = [*self.without_verb, *self.subjects] if joined and not self.finite else []
        self.subordinate &= self._near(-1)[1].part != Part.COMMA
        self.subjects, self.action, self.finite = things, None, False
        for thing in things:
            thing.subject = True
        for link in self.fronted:
            link.hosts |= things[0].names

    def _is_animate(self, at: int) -> bool:
        word = self.words[at]
        return word.among(classes.ANIMATE) or (word.tag == "PRP" and word.text != "it")

    def _noun(self, at: int) -> None:
        thing = _Thing(at, frozenset((at,)), self._is_animate(at))
        thing.group = [thing]
        place, before = self._near(-1)
        if before.part == Part.PREPOSITION and self._is_of_phrase(place):
            whole = self.things[-1]
            self._link(at, "of", frozenset((self.units[place - 1].at,)), before.at)
            whole.names |= {at}
            whole.animate |= thing.animate and self.words[whole.at].among(classes.COLLECTIVES)
            if thing.animate == whole.animate:
                return
            thing.names, thing.role = whole.names, self.links[-1:]
        elif before.part == Part.PREPOSITION:
            thing.role = self._prepositional(at, place)
        elif before.part in _VERBS and self.action and (self.subjects or not self._is_inverted(before)):
            thing.role = self._complement(at, before, self.action)
        elif before.part in _JOINERS and (partner := self._partner(thing)):
            self._coordinate(thing, partner)
        elif before.part == Part.NOUN and self._is_second_object():
            self.things[-1].role[0].label = RECIPIENT
            thing.role = [self._link(at, OBJECT, self.things[-1].role[0].hosts)]
        else:
            inverted = self.action if before.part in _VERBS else None
            self._start_clause([thing], joined=before.part in _JOINERS)
            if inverted and before.part == Part.VERB:
                self.action, inverted.doers = inverted, [thing.names]
        self.things.append(thing)

    def _is_of_phrase(self, place: int) -> bool:
        is_of = self.words[self.units[place].at].text == "of"
        return is_of and place > 0 and self.units[place - 1].part == Part.NOUN

    def _is_inverted(self, verb: Unit) -> bool:
        """As in "there is a dog" and "on a bench sits a man"."""
        return verb.part == Part.BE or (self.words[verb.at].tag in ("VBZ", "VBP") and bool(self.fronted[:-1]))

    def _is_second_object(self) -> bool:
        first = self.things[-1]
        is_object = bool(first.role) and first.role[0].label == OBJECT
        gives = first.animate or bool(self.action and self.words[self.action.at].among(classes.GIVING))
        return is_object and gives and bool(self.subjects) and self._near(1)[1].part not in _VERBS

    def _complement(self, at: int, verb: Unit, action: _Action) -> list[Link]:
        if verb.part == Part.VERB:
            return [self._link(at, OBJECT, action.partners | {verb.at})]
        label = {Part.WEAR: WEARS, Part.HAVE: HAS, Part.BE: IS}[verb.part]
        return [self._link(at, label, hosts, verb.at) for hosts in action.doers or [frozenset()]]

    def _wearers(self, garment: int) -> list[frozenset[int]]:
        """The nearest living thing. "A man and a woman in hats" both have one."""
        if not self.subjects:
            return []
        for thing in reversed(self.things):
            if thing.subject or (thing.animate and self.words[thing.at].tag != "PRP"):
                word = self.words[garment]
                bare = thing.is_bare
                if bare and word.tag == "NNS" and not word.among(classes.PAIRS):
                    return [other.names for other in thing.group]
                if bare and (word.tag == "NNS" or word.among(classes.COLOURS)):
                    return [_any_of([other.names for other in thing.group])]
                return [thing.names]
        return self._subject_names()

    def _partner(self, thing: _Thing) -> _Thing | None:
        """The earlier thing that "and" or a comma joins this one to, or None where it starts a clause."""
        word = self.words[thing.at]
        if not self.things or self._near(-1, (*_ASIDES, *_JOINERS))[1].part not in (Part.NOUN, Part.ADJECTIVE):
            return None
        last, after = self.things[-1], self._near(1)[1]
        place = self.place
        while self._near(1, start=place)[1].part == Part.PREPOSITION and place + 2 < len(self.units):
            place += 2
        predicate = self._near(1, start=place)[1]
        animate = thing.animate or (word.among(classes.COLLECTIVES) and self._is_animate(self.units[place].at))
        worn = word.among(classes.ON_THE_BODY) or word.among(classes.COLOURS)
        if not self.subjects or self.subordinate:
            in_list = self._near(-1)[1].part == Part.AND or (not animate and after.part in _JOINERS)
            if not (in_list and self.subjects):
                return last if in_list else None
        if worn and not word.among(classes.BODY):
            return next((t for t in reversed(self.things) if self.words[t.at].among(classes.ON_THE_BODY)), last)
        if self.action and predicate.part in _VERBS:
            is_finite = self.words[predicate.at].tag not in ("VBG", "VBN")
            if (self.finite and is_finite) or (animate and not last.animate) or self._near(-2)[1].part == Part.COMMA:
                return None
        if animate:
            partner = next((other for other in reversed(self.things) if other.animate or other.subject), last)
            if partner.subject and self.action:
                return None if after.part != Part.STOP else last
            return partner
        if not self.action and self._is_locative(after) and last.role and last.role[0].label in classes.LOCATIVES:
            return self.subjects[-1]  # "A plate on a table and a cup on a shelf"
        parsed = next((other for other in self.things if other.at == word.head), last)
        return parsed if not parsed.animate and not (parsed.subject and self.action) else last

    def _is_locative(self, unit: Unit) -> bool:
        return unit.part == Part.PREPOSITION and self.words[unit.at].text in classes.LOCATIVES

    def _coordinate(self, thing: _Thing, partner: _Thing) -> None:
        thing.is_bare = partner.is_bare and partner is self.things[-1] and not (partner.subject and self.action)
        thing.group = partner.group
        thing.group.append(thing)
        if partner.subject:
            thing.subject = True
            self.subjects = [*self.subjects, thing]
            for link in self.fronted:
                link.hosts |= thing.names
        if self.words[self._near(-1)[1].at].text in ("or", "nor"):  # "No hat or gloves" has neither.
            for link in [link for link in self.links if partner.at in link.hosts]:
                if self.words[link.word].part == Part.NOT:
                    self._link(link.word, MODIFIES, frozenset((thing.at,)))
        for role in partner.role:
            # What is listed after clothes is worn too: "in a hat and backpack".
            worn = role.label == "in" and self.words[partner.at].among(classes.GARMENTS)
            label = WEARS if worn and not self.words[thing.at].among(classes.BODY) else role.label
            link = self._link(thing.at, label, role.hosts, role.marker)
            link.doers = role.doers
            thing.role.append(link)

    def _pronoun(self, at: int) -> None:
        text = self.words[at].text
        opposite = {"he": classes.FEMALE, "she": classes.MALE}.get(text, frozenset())
        subjects = self.subjects or self.earlier_subjects
        if text == "they":
            plural = [t for t in [*subjects, *self.things[::-1]] if self._is_plural(t)]
            things = subjects if len(subjects) > 1 else plural[0].group if plural else []
        else:
            fitting = (t for t in [*subjects, *self.things[::-1]] if not self.words[t.at].among(opposite))
            things = [t for t in fitting if self.words[t.at].tag != "NNS"][:1]
        if not self.things:
            return  # "While she reads, a woman ..." names her later.
        if not things:
            things = [_Thing(at, frozenset((at,)), animate=True)]
            self.things += things
        self._start_clause(things)

    def _is_plural(self, thing: _Thing) -> bool:
        words = [self.words[at] for at in thing.names]
        return len(thing.group) > 1 or any(word.tag == "NNS" or word.among(classes.COLLECTIVES) for word in words)

    def _prepositional(self, at: int, place: int) -> list[Link]:
        marker = self.units[place].at
        word, label = self.words[at], self.words[marker].text
        label = WEARS if label == "wearing" else label
        before = self._near(-1, start=place)[1]
        worn = word.among(classes.GARMENTS) or word.among(classes.COLOURS)
        if (
            label == WEARS
            or (label == "in" and worn)
            or (label == "with" and (worn or word.among(classes.ON_THE_BODY)))
        ):
            wearers = self._doers() if before.part in _VERBS else self._wearers(at)
            links = [self._link(at, label, hosts, marker) for hosts in wearers or [frozenset()]]
            # It may be part of the thing in front of it: "a shirt with stripes".
            if before.part == Part.NOUN and not self.things[-1].animate and (self.subjects or self._follows_clothes()):
                links[0].hosts |= self.things[-1].names
            return links
        if label == "by" and self.action and self.action.passive and not word.among(classes.SCENES):
            return [self._link(at, AGENT, frozenset((self.action.at,)), marker)]
        link = self._link(at, label, frozenset(), marker)
        if before.part == Part.NOUN:
            last = self.things[-1]
            link.hosts = _any_of([other.names for other in last.group]) if last.is_bare else last.names
            if not last.subject or self.action:
                self._reach_past(link, last)
            elif last.is_bare and len(last.group) > 1 and label in classes.LOCATIVES:
                link.hosts = last.names
                return [link, *(self._link(at, label, other.names, marker) for other in last.group[:-1])]
        elif before.part == Part.ADJECTIVE:
            link.hosts = self._verb_hosts() | {before.at}
        elif before.part in _JOINERS and self.things:
            link.hosts = self._verb_hosts() | self.things[-1].names
        else:
            link.hosts = self._verb_hosts()
        # In "pushes a boy on a swing", only the boy is on the swing.
        elsewhere = before.part == Part.NOUN and self.things[-1].animate and not word.among(classes.SCENES)
        if self.action and self.action.at in link.hosts and not elsewhere and self._locates_doer(label, self.action):
            link.doers = _any_of(self.action.doers)
        return [link]

    def _locates_doer(self, label: str, action: _Action) -> bool:
        verb = self.words[action.at]
        if label == "at" and verb.among(classes.AIMING):
            return any(action.at in link.hosts and link.label == "at" for link in self.links[:-1])
        return label in classes.LOCATIVES or (label == "with" and verb.among(classes.MOTIONS))

    def _reach_past(self, link: Link, last: _Thing) -> None:
        """Adds what a phrase may belong to beyond the noun in front of it."""
        assert link.marker is not None
        word, parsed = self.words[link.word], self.words[link.marker].head
        noun = self.words[last.at]
        verb = self.words[self.action.at] if self.action else None
        role = last.role[0].label if last.role else ""
        is_place = link.label in classes.LOCATIVES
        if noun.among(classes.ON_THE_BODY) or (role in ("with", "of") and not verb):
            link.hosts |= _any_of([role.hosts for role in last.role])
        if word.among(classes.TIMES):
            link.hosts |= _any_of([thing.names for thing in self.things if thing.subject])
        if word.among(classes.SCENES) or noun.among(classes.ON_THE_BODY) or noun.among(classes.SCENES):
            link.hosts |= self._verb_hosts()
        elif verb and is_place and role in ("on", "in", "down", "along", "with") and verb.among(classes.MOTIONS):
            link.hosts |= self._verb_hosts()  # Whoever sits on a bench near a tree is near the tree.
        elif verb and is_place and role == OBJECT and verb.among(classes.CARRYING) and parsed != last.at:
            link.hosts |= self._verb_hosts()
        elif is_place and (last.animate or (verb and verb.among(classes.PERCEIVING))):
            return
        elif parsed not in last.names or not (is_place or link.label in ("with", "for", "from")):
            link.hosts |= self._verb_hosts()
        if parsed < link.marker and self.words[parsed].states_fact:
            link.hosts |= {parsed}

    def _verb(self, unit: Unit) -> None:
        word = self.words[unit.at]
        place, before = self._near(-1)
        after = self._near(1)[1]
        if before.part == Part.BE and self.action:
            doers = self.action.doers
        elif before.part == Part.WHO:
            doers = self._antecedents()
        elif before.part == Part.TO:
            doers = [_any_of(self._doers()) | (self.things[-1].names if self.things else frozenset())]
        elif before.part in (Part.AND, Part.PREPOSITION) and self.action and self._is_like(word, self.action):
            doers = self.action.doers
        elif word.tag in ("VBG", "VBN") and before.part in _JOINERS and self._follows_clothes():
            doers = [names | self.things[-1].role[0].hosts for names in self._subject_names()]
        elif word.tag in ("VBG", "VBN") and before.part == Part.NOUN:
            doers = self._participle_subjects(word)
        elif word.tag in ("VBG", "VBN") and before.part in (Part.VERB, Part.ADJECTIVE):
            doers = self._doers()
        else:
            doers = self._subject_names()
            if word.tag not in ("VBG", "VBN"):
                if self.without_verb and word.tag == "VBP":
                    doers = [_any_of([names, *(thing.names for thing in self.without_verb)]) for names in doers]
                self.finite = True
        past = word.tag in ("VBN", "VBD") and not word.among(_NEVER_PASSIVE)
        passive = past and (before.part == Part.BE or (word.tag == "VBN" and after.part != Part.NOUN))
        passive |= past and after.part == Part.PREPOSITION and self.words[after.at].text == "by"
        action = _Action(unit.at, doers, passive and unit.part == Part.VERB)
        previous = self.action
        if previous and before.part in _JOINERS and self._near(-1, start=place)[1].at == previous.at:
            action.partners = previous.partners | {previous.at}
        if unit.part == Part.VERB:
            self._link_verb(action, before)
        self.action = action

    def _link_verb(self, action: _Action, before: Unit) -> None:
        if self.subjects:
            for link in self.fronted:
                if link.label not in (SUBJECT, UNDERGOES):
                    link.hosts |= {action.at}
        for hosts in action.doers or [frozenset()]:
            self._link(action.at, UNDERGOES if action.passive else SUBJECT, hosts)
        if before.part == Part.PREPOSITION:
            self._link(action.at, self.words[before.at].text, self._verb_hosts() | _any_of(action.doers), before.at)

    def _follows_clothes(self) -> bool:
        return bool(self.things and self.things[-1].role) and self.words[self.things[-1].at].among(classes.ON_THE_BODY)

    def _is_like(self, word: Word, action: _Action) -> bool:
        return word.tag == self.words[action.at].tag

    def _antecedents(self) -> list[frozenset[int]]:
        if not self.things:
            return []
        last = self.things[-1]
        living = next((thing for thing in reversed(self.things) if thing.animate or thing.subject), last)
        if self.words[self._near(-1)[1].at].text != "who":
            return [last.names | living.names if self.words[last.at].among(classes.ON_THE_BODY) else last.names]
        plural = self.words[self.units[self.place].at].tag == "VBP"
        return [other.names for other in (living.group if plural else [living])]

    def _participle_subjects(self, word: Word) -> list[frozenset[int]]:
        last = self.things[-1]
        if last.subject:
            names = [other.names for other in last.group]
            return names if last.is_bare else [_any_of(names)]
        if not self.subjects:
            return []
        near = last.names
        nearest = next((thing for thing in reversed(self.things) if thing.animate or thing.subject), last)
        verb = self.words[self.action.at] if self.action else None
        if last.role and last.role[0].label == OBJECT and self.finite and word.head == last.at:
            return [near]
        if not nearest.subject:
            near |= _any_of([other.names for other in nearest.group])
            carried = verb is None or not verb.states_fact or (verb.among(classes.CARRYING) and not self.finite)
            carried |= self.words[last.at].among(classes.COLLECTIVES) and len(last.names) == 1
            if not carried and (last.animate or word.head in near):
                return [near]
        return [near | names for names in self._subject_names()]

    def _adjective(self, at: int) -> None:
        before = self._near(-1, (*_ASIDES, *_JOINERS, Part.ADJECTIVE))[1]
        if self.words[at].among(classes.COLOURS) and before.part == Part.NOUN and self._near(-1)[1].part in _JOINERS:
            last = self.things[-1]
            if self.words[last.at].among(classes.COLOURS) or self.words[last.at].among(classes.GARMENTS):
                self._noun(at)
                return
        hosts = _any_of(self._doers()) | self._verb_hosts()
        if before.part == Part.NOUN and self.subjects:
            hosts |= self.things[-1].names
        self._link(at, MODIFIES, hosts)

    def _aside(self, unit: Unit) -> None:
        after = self._near(1, (*_ASIDES, Part.BE) if unit.part == Part.NOT else _ASIDES)
        before = self._near(-1)[1]
        if unit.part == Part.NOT:
            negated = self._near(1, (*_ASIDES, Part.WEAR, Part.HAVE, Part.BE, Part.PREPOSITION, Part.TO))[1]
            self._link(unit.at, MODIFIES, frozenset((negated.at,)) - {-1})
            return
        link = self._link(unit.at, MODIFIES, self._verb_hosts())
        link.doers = _any_of(self._doers())
        is_manner = self.words[unit.at].text.endswith("ly") and before.part != Part.VERB
        if after[1].part == Part.VERB and (before.part in (Part.AND, Part.WHILE) or is_manner):
            link.hosts = frozenset((after[1].at,))
            return
        elif after[1].part in (Part.VERB, Part.ADJECTIVE):
            link.hosts |= {after[1].at}
        if before.part == Part.NOUN and self.subjects:
            link.hosts |= self.things[-1].names


def find_links(words: list[Word]) -> list[Link]:
    return _Reader(words).read()
