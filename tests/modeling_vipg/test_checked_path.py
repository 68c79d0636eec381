"""The path between any writer and its results, with writers and a judge that do as they are told."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_vipg.rewording.jobs import Candidate, Checks
from modeling_vipg.rewording.options import CheckedOptions
from modeling_vipg.rewording.path import CheckedPath
from modeling_vipg.rewording.sentences import read_input, results
from modeling_vipg.rewording.writers.swapping import with_usual_swaps
from processors.conservation.alignment import Swaps
from processors.conservation.hard_checks import hard_fault
from processors.lexicon.table import Entry, Lexicon
from processors.text.terms import Terms

PAIRS = (
    "kid/child big/large little/small man/guy bike/bicycle under/beneath say/read photo/picture wood/wooden "
    "next_to/beside then/before then/after on/on_top_of pants/trousers pink/rose two/couple tv/television "
    "stairs/staircase"
)
SWAPS = Swaps(Lexicon(Entry(*pair.replace("_", " ").split("/")) for pair in PAIRS.split()))


class Scripted:
    checks = Checks.CONSERVED

    def __init__(self, *rounds, name="scripted"):
        self.rounds, self.name, self.shown = rounds, name, []

    def propose(self, jobs):
        self.shown += [job.source.shown for job in jobs]
        for text in self.rounds:
            yield [Candidate(job, self.name, job.source.align(text, mend=True), 1.0) for job in jobs]


class Judge:
    def __init__(self, scores):
        self.given = scores

    def scores(self, sources, rewrites):
        return [self.given[rewrite] for rewrite in rewrites]


@pytest.fixture(scope="module")
def run(tagger):
    def run(item, *writers, judge=None, **options):
        options = CheckedOptions(**options)
        text = read_input(item, 0, Terms(options.terms))
        writers = [Scripted(writer) if isinstance(writer, str) else writer for writer in writers]
        CheckedPath(tagger, writers, SWAPS, judge, None, options, Counter(), Counter()).reword(text.sentences)
        return results(text, options.num_return_sequences)

    return run


@pytest.fixture(scope="module")
def fault(tagger):
    def fault(source, rewrite, conserve=True):
        path = CheckedPath(tagger, [], SWAPS, None, None, CheckedOptions(), Counter(), Counter())
        [job] = path.protect(read_input(source, 0).sentences)
        return hard_fault(job.source.align(rewrite).alignment, job.source.grammar, conserve)

    return fault


def table(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    ("source", "rewrite", "expected"),
    table("""
    three cats on a wall | on a wall, four cats | a number
    three cats on a wall | on a wall, cats | a number
    cats on a wall | on a wall, 3 cats | a number
    two cups and three plates | three cups and two plates | a number
    a white rug and a black chair | a black rug and a white chair | a colour
    a man holds a red kite | a man holds a kite that is red | a colour
    the taller horse | the horse that is taller | the kind of sentence
    a cup on a shelf | there is a cup on a shelf | the kind of sentence
    a red kite in a tree | in a tree, a kite | a colour
    a kite in a tree | in a tree, a green kite | a colour
    a boy without a hat holds a cup | a boy with a hat is holding a cup | a negation
    a boy without a hat holds a cup | a boy with a hat holds no cup | a negation
    a mug to the left of a lamp | a mug that is to the right of a lamp | left or right
    a mug to the left of a lamp | a lamp that is to the left of a mug | left or right
    a cat under a chair | a chair that is beneath a cat | a spatial relation
    a man feeds the goats | a man is feeding the goat | a plural
    a kid feeds a goat | children feed a goat | a plural
    a man sits down and then waves | a man waves and then sits down | the order of events
    a man sits down and then waves | a man sits down after waving | the order of events
    a man sits down and then waves | after waving, a man sits down | the order of events
    a man jumps, turns and falls | a man turns, jumps and falls | the order of events
    a man jumps and falls | a man jumps while falling | the order of events
    lift the cup and wipe the table | wipe the table and lift the cup | the order of events
    open the door of the shed | the door of the shed is open | the kind of sentence
    Which dog is on the sofa? | The dog which is on the sofa | the kind of sentence
    a cup between a plate and a fork on a tray | a plate and a fork between a cup on a tray | a spatial relation
    """),
)
def test_a_changed_fact_is_named_whoever_wrote_it(fault, source, rewrite, expected):
    assert fault(source, rewrite) == fault(source, rewrite, conserve=False) == expected


@pytest.mark.parametrize(
    ("source", "rewrite"),
    table("""
    a tall man holds a cup | a man is holding a cup
    a man holds a cup | a tall man is holding a cup
    a man holds a cup | a man is holding a mug
    a cat under a chair | a cat that is on a chair
    a longer coat | a coat that is long
    a cat sleeps on a mat | a cat is sleeping on his mat
    a dog barks and a man shouts | a dog barks and then a man shouts
    a cat and a cat | a cat
    """),
)
def test_our_writer_may_lose_or_gain_a_content_word_only_by_a_known_swap(fault, source, rewrite):
    assert (fault(source, rewrite), fault(source, rewrite, conserve=False)) == ("a content word", "")


@pytest.mark.parametrize(
    ("source", "rewrite"),
    table("""
    two kids ride big bikes | 2 children are riding large bicycles
    Two men next to a wooden table. | beside a table made of wood are a pair of guys
    two plates and two forks | two forks and two plates
    a black and white dog runs | a white and black dog is running
    a vase of flowers on a shelf | a flower vase on top of a shelf
    a man sits down and then waves | after sitting down, a man waves
    a man sits down and then waves | a man sits down before waving
    a man jumps and falls | a man jumps and then falls
    a man sits and smiles | a man smiles while sitting
    a boy on a skate board | a boy who is on a skateboard
    a room with no chairs | a room without chairs
    a man in grey pants | a man wearing gray trousers
    a man in red waves at a bus | at a bus waves a man who is in red
    a cup between a plate and a fork | a cup between a fork and a plate
    follow the truck that is turning | the truck that is turning, follow it
    a man climbs the stairs | a man is climbing the staircase
    """),
)
def test_safe_moves_and_known_swaps_pass(fault, source, rewrite):
    assert fault(source, rewrite) == ""


@pytest.mark.parametrize(
    ("source", "shown", "written", "expected"),
    table("""
    A man holds a “Go, go” flag! | A man holds a "Alpha" flag | A guy is holding a "Alpha" flag. | A guy is holding a “Go, go” flag!
    A man eats crème at {place}. | A man eats creme at Alpha | At Alpha, A man eats creme. | At {place}, a man eats crème.
    A **red** kite flies 🐶 | A red kite flies | A red kite is flying | A **red** kite is flying 🐶
    TWO MEN SIT IN A PARK. | two men sit in a park | in a park, two men sit | IN A PARK, TWO MEN SIT.
    a man sits in a park . | a man sits in a park | In a park, a man sits. | in a park , a man sits .
    A kid’s cat naps in Oslo. | A kid's cat naps in Oslo | In oslo, a child's cat naps | In Oslo, a child’s cat naps.
    Priya sits in a park. | Priya sits in a park | In a park, priya sits | In a park, Priya sits.
    "A man sits in a park." | A man sits in a park | In a park, a man sits | "In a park, a man sits."
    <image> a man naps, 4k, hdr --ar 3:2 | a man naps | a guy naps | <image> a guy naps, 4k, hdr --ar 3:2
    zwx_art, a man naps <lora:x:1> | a man naps | a guy naps | zwx_art, a guy naps <lora:x:1>
    a photo of zwx man | a photo of zwx man | a picture of zwx guy | a picture of zwx man
    a photo of the large intestine | a photo of the large intestine | a picture of the big intestine | a picture of the large intestine
    A sign says little kids play | A sign says little kids play | A sign reads small children play | A sign reads little kids play
    A boy has a 3 ft. pole. | A boy has a 3 ft. pole | A boy with a 3 ft. pole. | A boy with a 3 ft. pole.
    A man holds a letter A. | A man holds a letter A | A guy holds a letter A. | A guy holds a letter A.
    A man holds an owl. | A man holds an owl | A guy is holding a bird. | A guy is holding an owl.
    """),  # noqa: E501
)
def test_a_writer_sees_no_frame_or_markup_and_cannot_change_what_is_fixed(run, source, shown, written, expected):
    writer = Scripted(written)
    assert run(source, writer)[0]["generated_text"] == expected
    assert writer.shown == [shown]


@pytest.mark.parametrize(
    ("source", "written", "keep"),
    [
        ("a woman in a little black dress", "a woman in a black little dress", None),
        ("a man eats crème in a park", "in a park, a man eats", None),
        ("A man sits in New Delhi.", "In Delhi New, a man sits.", None),
        ("a man on a red bike", "a man on a bike that is red", "RED  bike"),
    ],
)
def test_a_candidate_that_parts_or_loses_a_protected_term_is_never_returned(run, source, written, keep):
    [result] = run(source, written, keep=keep)
    assert not result["changed"] and "protected term" in result["reason"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Un perro corre en la playa con una pelota.", "English"),
        ("Een hond rent op het strand.", "English"),
        ("asdf qwrt zxcv plkj", "English"),
        ("for i in range(10): print(i)", "code"),
        ("import numpy as np", "code"),
        ("if (a == b) { return c; }", "code"),
        ("A Little Book of Big Ideas", "title"),
        ("red scarf, snowy forest, soft light", "tags"),
    ],
)
def test_other_text_never_reaches_a_writer(run, text, cause):
    writer = Scripted("a man sits")
    assert cause in run(text, writer)[0]["reason"] and writer.shown == []


@pytest.mark.parametrize("written", ["the owl on the fence", "owl on a fence"])
def test_a_change_of_articles_alone_is_no_paraphrase(run, written):
    assert not run("an owl on a fence", written)[0]["changed"]


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    table("""
    two children talk near a large couch | near a large couch, two children are talking | close to a big sofa, two kids are speaking
    a bike in a photo | in a picture, a bike | in a picture, a bicycle
    a man has a talk about the large intestine | a man is having a talk about the large intestine | a man is having a talk about the large intestine
    a child throws a ball to a kid | a ball is thrown to a kid by a child | a ball is tossed to a kid by a child
    """),  # noqa: E501
)
def test_usual_swaps_fit_the_rewrite_and_leave_other_senses_and_fixed_terms(tagger, source, written, expected):
    path = CheckedPath(tagger, [], SWAPS, None, None, CheckedOptions(), Counter(), Counter())
    [job] = path.protect(read_input(source, 0).sentences)
    assert with_usual_swaps(job.source, job.source.align(written)) == expected


def spanned(text, *phrases):
    return {
        "text": text,
        "spans": [{"start": (at := text.index(phrase)), "end": at + len(phrase)} for phrase in phrases],
    }


def test_spans_follow_the_alignment_through_moves_swaps_and_repeated_words(run):
    phrases = "A big man", "a wooden bench", "a little man", "his cat", "Oslo", "enc"
    item = spanned("A big man on a wooden bench shows a little man his cat in Oslo.", *phrases)
    [result] = run(item, "In Oslo, a small guy is shown his cat by a large guy on a bench made of wood")
    placed = [result["generated_text"][span["start"] : span["end"]] for span in result["spans"]]
    assert placed == ["a large guy", "a bench made of wood", "a small guy", "his cat", "Oslo", "enc"]


@pytest.mark.parametrize("written", ["a man holds a cup and wears a hat", "a hat and a cup are held by a man"])
def test_a_candidate_that_splits_a_span_is_never_returned(run, written):
    item = spanned("a man with a hat holds a cup", "a man with a hat")
    assert run(item["text"], written)[0]["changed"] and "lost a span" in run(item, written)[0]["reason"]


WORDS = "a the man kid red two big sits on in with Oslo crème 's not , \" ( ."


@settings(max_examples=60)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=9), st.randoms())
def test_any_shuffle_is_refused_or_keeps_every_word_and_its_span(run, words, rng):
    text, shuffled = " ".join(["a cat near", *words]), rng.sample([*words, "near", "a cat"], len(words) + 2)
    [result] = run(spanned(text, "cat"), " ".join(shuffled))
    output, [span] = result["generated_text"], result["spans"]
    assert output[span["start"] : span["end"]].lower() == "cat"
    assert [output.lower().count(word) for word in ("oslo", "crème", "red")] == [
        text.lower().count(word) for word in ("oslo", "crème", "red")
    ]


SOURCE = "a big man sits on a bench in a park"
NEAR, FAR = "a big man sits on a bench that is in a park", "in a park, a large guy is sitting on a bench"


def test_the_judge_scores_and_what_it_distrusts_is_never_returned(run):
    [result] = run(SOURCE, Scripted(FAR, NEAR), judge=Judge({FAR: 0.3, NEAR: 0.995}), num_return_sequences=2)
    assert (result["generated_text"], result["score"]) == (NEAR, 0.985)
    assert "judge" in run(SOURCE, FAR, judge=Judge({FAR: 0.3}))[0]["reason"]


@pytest.mark.parametrize(("score", "changed"), [(0.99, True), (0.97, False)])
def test_where_nothing_is_trusted_only_a_likely_candidate_is_returned(run, score, changed):
    # The judge's score is discounted for the relative clause.
    [result] = run(SOURCE, Scripted(NEAR, FAR), judge=Judge({NEAR: score, FAR: 0.1}), num_return_sequences=2)
    assert result["generated_text"] == (NEAR if changed else SOURCE)


@pytest.mark.parametrize(
    ("source", "plain", "risky"),
    table("""
    a big bench in a park | a large bench in a park | a bench that is big in a park
    a big garden wall | a large garden wall | a big wall of a garden
    a big cup and a fork | a large cup and a fork | a fork and a big cup
    a big man sits | a large man sits | a big man is sitting
    """),
)
def test_a_move_that_the_judge_overrates_scores_less(run, source, plain, risky):
    scores = [run(source, text, judge=Judge({text: 0.98}), diversity=1)[0]["score"] for text in (plain, risky)]
    assert 0.98 == scores[0] > scores[1] > 0.8


def test_a_later_writer_gets_only_the_sentences_with_no_trusted_candidate(run):
    for score, expected in ((0.999, FAR), (0.3, NEAR)):
        fallback = Scripted(NEAR)
        assert run(SOURCE, FAR, fallback, judge=Judge({FAR: score, NEAR: 0.99}))[0]["generated_text"] == expected
        assert bool(fallback.shown) == (expected == NEAR)


@pytest.mark.parametrize(("diversity", "expected"), [(0, NEAR), (1, FAR)])
def test_the_ranker_takes_the_candidate_nearest_to_the_asked_diversity(run, diversity, expected):
    [result] = run(SOURCE, Scripted(NEAR, FAR), judge=Judge({NEAR: 0.99, FAR: 0.99}), diversity=diversity)
    assert result["generated_text"] == expected


def test_results_differ_in_more_than_their_swaps_and_articles(run):
    rounds = [FAR, "in the park, a big man is sitting on the bench", NEAR, "the big man sits on the bench in a park"]
    found = run(SOURCE, Scripted(*rounds), judge=Judge(dict.fromkeys(rounds, 0.99)), num_return_sequences=4)
    assert len(found) == 2 and NEAR in [result["generated_text"] for result in found]
