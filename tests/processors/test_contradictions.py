import pytest
from hypothesis import given
from hypothesis import strategies as st

from processors.conservation.alignment import align
from processors.conservation.contradictions import contradictions
from processors.conservation.differences import likely_faults
from processors.conservation.grammar import Grammar, grammar_of
from processors.conservation.tokens import tokenise
from processors.text.parsed_sentence import parse_sentences
from processors.text.passages import matching_passages

WORDS = [
    "a",
    "two",
    "2",
    "twenty",
    "five",
    "dozen",
    "red",
    "blue",
    "not",
    "left",
    "right",
    "of",
    "then",
    "dog",
    "dogs",
    "cat",
    "runs",
    "and",
    ",",
    ".",
    "Oslo",
    "猫",
    '"',
]
salads = st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(" ".join)


@pytest.fixture(scope="module")
def faults(tagger):
    def faults(source, output):
        alignment = align(tokenise(source), tokenise(output))
        return contradictions(
            source, output, alignment, grammar_of(parse_sentences(tagger, [source])[0], alignment.source)
        )

    return faults


@pytest.mark.parametrize(
    ("kind", "source", "wrong", "right"),
    [
        ("count", "Three dogs run.", "Four dogs run.", "A trio of dogs is running."),
        ("count", "Twenty-five sheep graze.", "Twenty sheep graze.", "25 sheep are grazing."),
        ("count", "A 2.5 kg bag of rice.", "A 25 kg bag of rice.", "A bag of rice that weighs 2.5 kg."),
        ("count", "Two cats and three dogs.", "Three cats and two dogs.", "Three dogs and a pair of cats."),
        ("count", "A bird sits on a wire.", "Birds sit on a wire.", "One bird perches on a wire."),
        ("colour", "A man in a red hat.", "A man in a hat.", "A man whose hat is crimson."),
        ("colour", "A hat on a hook.", "A green hat on a hook.", "A hat hanging from a hook."),
        (
            "colour",
            "a black carpet and white furniture",
            "a white carpet and black furniture",
            "furniture that is white and a carpet that is black",
        ),
        ("colour", "A lime green coat.", "A lime yellow coat.", "A coat in lime."),
        (
            "order",
            "Stop the car, then open the door.",
            "Open the door, and after that stop the car.",
            "Stop the car, and after that open the door.",
        ),
        ("negation", "A man without a shirt.", "A man with a shirt.", "A shirtless man."),
        ("place", "A cup to the left of a vase.", "A cup to the right of a vase.", "A vase to the right of a cup."),
        ("place", "A cup to the left of a vase.", "A vase to the left of a cup.", "Left of a vase is a cup."),
        ("place", "A person turns left.", "A person turns right.", "Someone makes a left turn."),
        ("order", "A man waves and then sits down.", "A man sits down and then waves.", "After waving, a man sits."),
        ("names", "A bus stops in Oslo.", "A bus stops in Tallinn.", "In Oslo, a bus halts."),
        ("names", 'A sign that says "open late".', 'A sign that says "open now".', 'A sign reading "Open Late".'),
        ("names", "A sign with 猫 on it.", "A sign with 犬 on it.", "A sign showing 猫."),
    ],
)
def test_a_sure_difference_fails_and_other_words_for_the_same_pass(faults, kind, source, wrong, right):
    assert [fault.kind for fault in faults(source, wrong)] == [kind]
    assert faults(source, right) == []


@pytest.mark.parametrize(
    ("kind", "output", "marked"),
    [
        ("replaced", "A tall man leads a goat.", ["horse", "goat"]),
        ("dropped", "A man leads a horse.", ["tall"]),
        ("invented", "A tall man proudly leads a horse.", ["proudly"]),
        ("roles", "A tall horse leads a man.", ["man", "horse", "horse", "man"]),
        ("count", "A tall man leads the horses.", ["horse", "horses"]),
    ],
)
def test_what_the_judge_found_is_placed(kind, output, marked):
    source = "A tall man leads a horse."
    [fault] = likely_faults(source, output, align(tokenise(source), tokenise(output)))
    assert fault.kind == kind
    assert [source[a:b] for a, b in fault.source_spans] + [output[a:b] for a, b in fault.output_spans] == marked


@given(salads, salads)
def test_a_text_never_contradicts_itself_and_every_fault_marks_words(source, output):
    assert contradictions(source, source, align(tokenise(source), tokenise(source)), Grammar()) == []
    alignment = align(tokenise(source), tokenise(output))
    for fault in contradictions(source, output, alignment, Grammar()) + likely_faults(source, output, alignment):
        marked = [source[a:b] for a, b in fault.source_spans] + [output[a:b] for a, b in fault.output_spans]
        assert marked and all(marked)


@given(salads, salads)
def test_passages_hold_every_word_once_and_in_order(first, second):
    for text, spans in zip((first, second), zip(*matching_passages(first, second), strict=True), strict=True):
        assert " ".join(text[start:end] for start, end in spans).split() == text.split()
