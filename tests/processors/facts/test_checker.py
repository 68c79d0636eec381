import pickle
from pathlib import Path

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from processors.facts import FAULT_KINDS, FactChecker, compare_facts, read_facts
from processors.lexicon.table import RELATED, Entry, Lexicon, everyday_lexicon
from processors.text.words import as_tokenised


def read_rewordings():
    source = ""
    for line in (Path(__file__).parent / "rewordings.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(("+", "-")):
            yield source, line[2:], line[0] == "+"
        else:
            source = line


REWORDINGS = list(read_rewordings())
WORDS = (
    "a the one two no not man women dog shirt shirtless red and , . - 's in with without of by to on up is are being "
    "wearing dressed has who that while as he they it runs running chased there pair or hot twenty both very"
)
word_salads = st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join)


@pytest.fixture(scope="module")
def checker(tagger):
    return FactChecker(tagger)


@pytest.mark.parametrize("kept", [True, False], ids=["right ones pass", "look-alikes fail"])
def test_rewordings_are_told_from_their_look_alikes(checker, kept):
    pairs = [(source, output) for source, output, label in REWORDINGS if label == kept]
    faults = checker.faults(*zip(*pairs, strict=True))
    assert len(pairs) > 100
    assert not [(pair, found) for pair, found in zip(pairs, faults, strict=True) if bool(found) == kept]


@pytest.mark.parametrize(
    ("kind", "source", "output", "marked"),
    [
        ("count", "Five cows graze.", "Six cows are grazing.", (["Five"], ["Six"])),
        ("count", "Birds sit on a wire.", "A bird sits on a wire.", (["Birds"], ["bird"])),
        ("colour", "A girl holds a pink cup.", "A girl holds a blue cup.", (["pink"], ["blue"])),
        ("names", "A bus stops in Oslo.", "A bus stops in Lima.", (["Oslo"], ["Lima"])),
        ("negation", "A man is not smiling.", "A man is smiling.", (["not"], [])),
        ("place", "A cup is on a box.", "A cup is in a box.", (["cup", "on", "box"], ["cup", "in", "box"])),
        ("roles", "A goat follows a boy.", "A boy follows a goat.", (["goat", "follows"], ["boy", "follows"])),
        ("dropped", "A tall man waves.", "A man waves.", (["tall"], [])),
        ("invented", "A man waves.", "A man waves a flag.", ([], ["flag"])),
    ],
)
def test_a_fault_names_its_kind_and_marks_the_words(checker, kind, source, output, marked):
    [faults] = checker.faults([source], [output])
    assert {fault.kind for fault in faults} == {kind}
    assert [source[a:b] for a, b in faults[0].source_spans] == marked[0]
    assert [output[a:b] for a, b in faults[0].output_spans] == marked[1]


@pytest.mark.parametrize("form", [str.upper, str.title, as_tokenised, lambda text: text.lower().rstrip(".")])
def test_case_spacing_and_the_final_stop_change_no_verdict(checker, form):
    sources, outputs, kept = zip(*REWORDINGS[::4], strict=True)
    faults = checker.faults(list(map(form, sources)), list(map(form, outputs)))
    assert [not found for found in faults] == list(kept)


def test_offsets_are_into_the_text_as_given(checker):
    source, output = "  İn İzmir ,  a RED  car", "In izmir a t @-@ shirt and a\nblue car"
    [colour] = [fault for fault in checker.faults([source], [output])[0] if fault.kind == "colour"]
    assert [source[a:b] for a, b in colour.source_spans] == ["RED"]
    assert [output[a:b] for a, b in colour.output_spans] == ["blue"]


def test_a_lexicon_adds_equivalents_but_not_their_plurals(tagger):
    lexicon = Lexicon([Entry("lorry", "heavy goods vehicle"), Entry("opposite", "across from", kind="preposition")])
    source = "Two lorries wait across from a shop."
    outputs = ["Two heavy goods vehicles wait across from a shop.", "Two heavy goods vehicle wait across from a shop."]
    assert [not found for found in FactChecker(tagger, lexicon).faults([source] * 2, outputs)] == [True, False]
    assert all(FactChecker(tagger).faults([source] * 2, outputs))


def test_a_lexicon_can_withdraw_a_near_equivalent(tagger, checker):
    pair = ["A boy holds a rock."], ["A boy holds a stone."]
    assert checker.faults(*pair) == [[]]
    assert FactChecker(tagger, Lexicon([Entry("rock", "stone", RELATED)])).faults(*pair) != [[]]


def test_facts_outlive_their_doc(tagger):
    lexicon = everyday_lexicon()
    with tagger.memory_zone():
        texts = ["A wombat chases a numbat.", "A numbat is chased by a wombat.", "A numbat chases a wombat."]
        facts = [read_facts(doc, lexicon) for doc in tagger.pipe(texts)]
    source, passive, swapped = pickle.loads(pickle.dumps(facts))
    assert not compare_facts(source, passive, lexicon)
    assert compare_facts(source, swapped, lexicon)


def test_an_empty_output_drops_everything(checker):
    assert [[fault.kind for fault in found] for found in checker.faults(["A dog runs.", ""], ["", ""])] == [
        ["dropped"],
        [],
    ]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(word_salads | st.text(max_size=30), word_salads)
def test_any_text_keeps_its_own_facts_and_faults_lie_inside_the_texts(checker, source, output):
    same, faults = checker.faults([source, source], [source, output])
    assert not same
    for fault in faults:
        assert fault.kind in FAULT_KINDS
        assert all(0 <= start < end <= len(source) for start, end in fault.source_spans)
        assert all(0 <= start < end <= len(output) for start, end in fault.output_spans)


def test_bad_arguments_are_refused(checker):
    with pytest.raises(ValueError, match="2 sources but 1 outputs"):
        checker.faults(["a", "b"], ["a"])
    with pytest.raises(ValueError, match="parser"):
        FactChecker(spacy.blank("en"))
