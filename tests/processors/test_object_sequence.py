import spacy
from hypothesis import given
from hypothesis import strategies as st

from processors.sequences.object_sequence import NOUN_TAGS, PLACEHOLDERS, split_objects, tag_words
from processors.training.tagger_training import FORMS, agreement, train_tagger
from tests import tiny


def test_a_repeated_noun_shares_a_placeholder_and_a_verb_of_the_same_spelling_does_not():
    split = split_objects([("Fish", "NN"), ("fish", "VBP"), ("for", "IN"), ("fish", "NNS"), ("Rome", "NNP")])
    assert str(split) == "<POS_DICT> NN@0 fish NNP@0 rome <RELATION> NN@0 fish for NN@0 NNP@0"


@given(st.lists(st.tuples(st.text("abcD", min_size=1, max_size=4), st.sampled_from([*NOUN_TAGS, "VB"])), max_size=60))
def test_objects_and_relation_together_give_the_caption_back(tagged):
    split = split_objects(tagged + [(f"thing{n}", "NN") for n in range(40)])
    nouns = dict(zip(split.objects[::2], split.objects[1::2], strict=True))
    assert set(nouns) <= set(PLACEHOLDERS)
    assert [nouns.get(item, item) for item in split.relation] == split.words


def test_a_hyphenated_word_takes_the_tag_of_its_last_part(tagger):
    [tagged] = tag_words(tagger, ["A red-haired boy's t-shirt"])
    assert [word for word, tag in tagged if tag in NOUN_TAGS] == ["boy", "t-shirt"]


def test_rewritten_forms_keep_the_teachers_labels(tagger):
    typed = tagger("In Rome, a boy's t-shirt dries.")
    bare = FORMS["lower-cased, unpunctuated"](typed)
    assert bare.text == "in rome a boy's t-shirt dries"
    assert [(t.tag_, t.head.lower_) for t in bare] == [(t.tag_, t.head.lower_) for t in typed if t.text not in ",."]


def test_a_student_learns_its_teachers_labels(tagger, tmp_path):
    untrained = agreement(train_tagger(tagger, tiny.TEXTS * 40, epochs=0), tagger, tiny.TEXTS)
    train_tagger(tagger, tiny.TEXTS * 40, epochs=4).to_disk(tmp_path)
    trained = agreement(spacy.load(tmp_path), tagger, tiny.TEXTS)
    for form in FORMS:
        assert untrained[form]["tags"] < 50 < 90 < trained[form]["tags"]
        assert untrained[form]["heads"] < trained[form]["heads"]
