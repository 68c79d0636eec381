import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_vipg import FAITHFUL_CHECKPOINT, ViPGProcessor
from processors.lexicon.table import Entry, Lexicon
from processors.restyle.analysis.reading import Reading
from processors.restyle.planner import RULES, Draft, plan_drafts
from processors.restyle.rules.edits import apply_edits
from processors.restyle.rules.word_swaps import word_swaps
from processors.restyle.writing import write
from processors.sequences.fact_sequence import FactSequence, own_slots
from processors.text.parsed_sentence import parse_sentences
from processors.text.pieces import cut_pieces
from processors.text.words import join_words


@pytest.fixture(scope="module")
def read():
    processor = ViPGProcessor.from_pretrained(FAITHFUL_CHECKPOINT)

    def reading(text, lexicon=processor.lexicon):
        return Reading(parse_sentences(processor.tagger, [text])[0], processor.usage, lexicon)

    return reading


def single_edits(reading):
    drafts = (Draft(apply_edits(reading.own, [edit]), [edit]) for rule in RULES for edit in rule(reading))
    return {join_words(draft.words) for draft in drafts}


@pytest.mark.parametrize(
    ("source", "styled"),
    [
        ("Two men are fixing a fence.", "two men fix a fence"),
        ("A girl sings and dances.", "a girl is singing and dancing"),
        ("He is sitting on a wall.", "he sits on a wall"),
        ("A dog has a stick in its mouth.", "there is a dog with a stick in its mouth"),
        ("Man holding stick in field of green grass.", "a man holding a stick in a field of green grass"),
        ("A room with a desk, a lamp and a rug.", "a room with a lamp, a desk and a rug"),
        ("A vase on a shelf.", "a vase is on a shelf"),
        ("A dog runs.", "a dog is running"),
        ("A lighthouse glows at dusk.", "a lighthouse is glowing at dusk"),
        ("A man reads a newspaper and drinks coffee.", "a man is reading a newspaper and drinking coffee"),
        ("A boy holding a kite.", "a boy holds a kite"),
        ("A truck parked on a bridge.", "a truck is parked on a bridge"),
        ("A cat is sleeping on a rug.", "there is a cat sleeping on a rug"),
        ("There are two dogs running.", "two dogs are running"),
        ("A dog is chasing two goats.", "two goats are being chased by a dog"),
        ("A cart is pulled by two horses.", "two horses pull a cart"),
        ("A woman hands a cup to a boy.", "a woman hands a boy a cup"),
        ("A man sits on a step reading a map.", "sitting on a step, a man is reading a map"),
        ("A man sits on a step reading a map.", "a man is reading a map while sitting on a step"),
        ("A girl smiles while holding a frog.", "a girl is smiling as she holds a frog"),
        ("A man cooks while a dog watches.", "a man cooks as a dog watches"),
        ("A girl who is holding a frog smiles.", "a girl holding a frog smiles"),
        ("A boy flies a kite in a park.", "in a park, a boy flies a kite"),
        ("A lamp stands on a desk.", "on a desk stands a lamp"),
        ("A woman in a green coat waits.", "a woman dressed in a green coat waits"),
        ("A boy sits on the shoulders of a man.", "a boy sits on a man's shoulders"),
        ("A bearded man smiles.", "a man with a beard smiles"),
        ("A girl with red hair smiles.", "a red-haired girl smiles"),
        ("A man wears a red cap and blue jeans.", "a man wears blue jeans and a red cap"),
        ("A brown and white dog runs.", "a white and brown dog runs"),
        ("Two dogs are running.", "a pair of dogs are running"),
        ("Three kids ride bikes.", "three children ride bikes"),
        ("Four giraffes are standing in a field.", "there are four giraffes standing in a field"),
        ("Two oxen pull a cart.", "there are two oxen pulling a cart"),
        ("A man holds a cup and smiles.", "a man is holding a cup and smiling"),
        ("Two men hold a sign and smile.", "two men are holding a sign and smiling"),
        ("A woman holds a bag and flowers.", "a woman holds flowers and a bag"),
        ("A biker in leather revs his bike.", "a biker in leather is revving his bike"),
        ("A man is wearing dark clothes.", "a man is wearing dark clothing"),
        ("An old man walks down a street.", "an old man walks along a street"),
    ],
)
def test_a_style_is_offered(read, source, styled):
    assert styled in single_edits(read(source))


@pytest.mark.parametrize(
    ("source", "never"),
    [
        ("A man sits on a bench.", "on a bench, "),
        ("A man wears a red shirt and hat.", "hat and"),
        ("A box contains three apples.", "containing"),
        ("A girl jumps and catches a ball.", "while"),
        ("A boy throws a stone in the lake.", "in the lake, "),
        ("A man takes a photo of a woman in a park.", "in a park, "),
        ("A man is holding a woman's hand while she walks.", "while walking"),
        ("A man playing a guitar and a woman wearing a glove.", "plays"),
        ("A street performer juggles.", "road performer"),
        ("An empty street at night.", "is at"),
        ("He is sitting on a wall.", "sits he"),
        ("She is chasing a dog.", "by she"),
        ("A man in costume rings a bell.", "wearing costume"),
        ("A boy paints a picture of a dog.", "photo"),
        ("A house under construction.", "neath"),
        ("A cowboy is riding a horse but barely holding on.", "rides"),
        ("Several glass and ceramic items are on a shelf.", "several glass are"),
        ("A man in a plaid shirt exhales smoke on a street.", "man is in"),
        ("zebras standing in a field .", "stands"),
        ("a kite does loops over a field .", "does is"),
        ("a boat sails past little venice .", "small venice"),
        ("A woman and child stand on a pier while sailboats sail on the ocean.", "on the ocean, "),
        ("Two hundred people are standing in a field.", "pair"),
        ("A giant panda eats.", "huge"),
        ("A man is fixing his tie.", "repair"),
        ("A boy almost falls off a wall.", "is falling"),
        ("A room is filled with chairs.", "fulled"),
        ("A man wearing no shirt runs.", "in no shirt"),
        ("A man in tan pants and sandals is sitting.", "there are"),
        ("No one sits on a bench in the park.", "in the park, "),
        ("A black and white photo of a dog.", "white and black"),
        ("Two giraffes are on a table.", "there is"),
        ("A girl watches TV.", "tv are"),
        ("A woman wears a hat and smiles.", "smiles and"),
        ("A woman opens a door and waves.", "opening"),
        ("A woman opens a door and waves.", "waves and"),
        ("A boy slipped on the ice.", "is "),
        ("Two people's shadows fall on a wall.", "individuals"),
        ("Clothes hang on a line.", "clothing"),
        ("A piece of clothing lies on a bed.", "clothes"),
        ("A little water is in a glass.", "small"),
        ("A pool of blood on the floor.", "swimming"),
        ("A girl throws a party.", "toss"),
        ("A snowy owl sits on a post.", "covered"),
        ("A goat nurses her kid.", "child"),
        ("A man cuts a cake and hands out slices.", "cutting a cake and hands"),
        ("A Big Dog Bakery van is parked on a hill.", "large"),
    ],
)
def test_a_wrong_or_odd_style_is_not(read, source, never):
    assert not [styled for styled in single_edits(read(source)) if never in styled]


def test_the_model_reads_facts_without_their_style(read):
    def sequence(text):
        sentence = read(text).sentence
        return str(FactSequence.of(own_slots(sentence), sentence.stop))

    assert sequence("An old man in a coat is riding.") == "<POS_DICT> old man <WEARS> coat <BE> <ING> ride . <END>"
    assert sequence("An old man dressed in a coat is riding.") == sequence("An old man wearing a coat is riding.")


@pytest.mark.parametrize(
    ("pair", "source", "swapped"),
    [
        (("quokka", "okapi"), "A quokka eats a leaf.", "an okapi eats a leaf"),
        (("berry", "loganberry"), "A bird eats three berries.", "a bird eats three loganberries"),
        (("sheep", "ewe"), "A sheep is eating.", "a ewe is eating"),
        (("sheep", "ewe"), "Two sheep are eating.", "two ewes are eating"),
        (("stag", "deer"), "Two stags are eating.", "two deer are eating"),
        (("finalist", "runner-up"), "Two finalists are waving.", "two runners-up are waving"),
        (("radiograph", "x-ray"), "A doctor holds a radiograph.", "a doctor holds an x-ray"),
        (("jeep", "suv"), "A jeep is parked.", "an suv is parked"),
    ],
)
def test_a_swap_takes_the_number_and_the_article_that_fit(read, pair, source, swapped):
    assert swapped in single_edits(read(source, Lexicon([Entry(*pair)])))


@pytest.mark.parametrize(
    ("text", "swapped"),
    [
        ("A dog eats the children's cake.", set()),
        ("A dog eats the kids' cake.", set()),
        ("A dog eats the kid's cake.", {"child", "youngster"}),
    ],
)
def test_a_swap_leaves_a_possessive_its_right_ending(read, text, swapped):
    reading = read(text, Lexicon([Entry("kid", "child"), Entry("kid", "youngster")]))
    assert {phrase for edit in word_swaps(reading) for phrase in edit.swaps.values()} == swapped


def test_a_phrase_that_was_mined_only_once_is_replaced_but_never_written(read):
    lexicon = Lexicon([Entry("quokka", "okapi", first_to_second=1, second_to_first=4)])
    assert "an okapi sleeps" in single_edits(read("A quokka sleeps.", lexicon))
    assert not any("quokka" in text for text in single_edits(read("An okapi sleeps.", lexicon)))


def test_drafts_are_distinct_and_depend_on_the_seed(read):
    reading = read("A little boy in a red shirt is riding a bike in the park.")
    runs = [[" ".join(draft.words) for draft in plan_drafts(reading, 0.5, seed)] for seed in (0, 0, 1)]
    assert len(set(runs[0])) == len(runs[0]) > 10
    assert runs[0] == runs[1] != runs[2]


@given(st.text(st.sampled_from([*"ab AI.,'’\"()*[]{}<>-:/!7é🐶\t"]), max_size=30))
def test_any_sentence_is_written_back_as_it_was_typed(read, text):
    assert all(text[piece.start : piece.end] == piece.typed for piece in cut_pieces(text))
    reading = read(text)
    if len(reading.sentence):
        assert write(reading, reading.own, [slot.choices[0] for slot in reading.own]).text == text
