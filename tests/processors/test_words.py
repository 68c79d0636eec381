import pytest
from hypothesis import given
from hypothesis import strategies as st

from processors.text.typography import match_source
from processors.text.words import as_tokenised, as_typed, sentence_spans, split_words

TYPED_AND_TOKENISED = [
    ("A dog's ball.", "a dog 's ball ."),
    ("A child’s kite isn't up; it's down!", "a child ’s kite is n't up ; it 's down !"),
    ('A sign says "Stop, now" (in red).', 'a sign says " stop , now " ( in red ) .'),
    ("The girls' coach holds a 'Go' sign.", "the girls ' coach holds a ' go ' sign ."),
    ("Dr. Ode's 3.5 m t-shirt costs $1,000 at 9:30 a.m.", "dr. ode 's 3.5 m t-shirt costs $ 1,000 at 9:30 a.m."),
    ("Player #7 reads https://example.org/a?b=1...", "player # 7 reads https://example.org/a?b=1 ..."),
    ("A cafe\u0301 with 👩\u200d🍳", "a cafe\u0301 with 👩\u200d🍳"),
]


@pytest.mark.parametrize(("typed", "tokenised"), TYPED_AND_TOKENISED)
def test_typed_and_tokenised_forms_convert_both_ways(typed, tokenised):
    assert as_tokenised(typed) == as_tokenised(tokenised) == tokenised
    assert as_typed(typed) == typed
    assert as_typed(tokenised) == typed.lower()


@given(st.text())
def test_only_white_space_is_ever_changed(text):
    assert "".join(split_words(text)) == "".join(as_typed(text).split()) == "".join(text.split())


@given(st.text() | st.text(' \n."a!'))
def test_sentences_hold_all_but_the_white_space(text):
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert not any("\n" in sentence for sentence in sentences)


def test_sentences_end_at_stops_and_line_breaks_but_not_in_quotes_or_titles():
    sentences = ['Mr. Li reads "Stop. Look" aloud.', "Is it 3.5 m?!", 'It says "Go."', "Two dogs", "a cat ."]
    text = "{} {} {} {}\r\n{}".format(*sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


@pytest.mark.parametrize(
    ("paraphrase", "source", "expected"),
    [
        ("a dog 's ball .", "The ball of a dog.", "A dog's ball."),
        ("a dog 's ball .", "the ball of a dog", "a dog's ball"),
        ("a dog 's ball .", "THE BALL OF A DOG?", "A DOG'S BALL?"),
        ("on a bench , a man sits .", "A man sits on a bench.", "On a bench, a man sits."),
        ("a man holds an iphone in zürich .", "iPhone held by a man in Zürich", "a man holds an iPhone in Zürich"),
        ("iphone held by a man .", "A man holds an iPhone.", "iPhone held by a man."),
        ("two dogs run .", "2 dogs are running.", "Two dogs run."),
        ("a man in the u.s. .", "A man visits the U.S. in May.", "A man in the U.S."),
        ("a sign is up .", 'A sign says "Go."', "A sign is up."),
        ("the dogs are in a park .", "Dogs Play In A Park", "The Dogs Are In A Park"),
    ],
)
def test_a_paraphrase_is_typed_like_its_source(paraphrase, source, expected):
    assert match_source(paraphrase, source) == expected


def test_an_opening_name_keeps_its_capital_when_it_moves():
    assert match_source("a dog walks with mira .", "Mira walks a dog.", {"mira"}) == "A dog walks with Mira."
