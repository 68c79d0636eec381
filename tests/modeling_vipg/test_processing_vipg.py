import pickle

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from modeling_vipg import PAPER_CHECKPOINT, ViPGProcessor
from tests import tiny

TABLE_1 = "several men in hard hats are operating a giant pulley system ."


@pytest.fixture(scope="module")
def shipped():
    return ViPGProcessor.from_pretrained(PAPER_CHECKPOINT)


@pytest.mark.parametrize("text", [TABLE_1, TABLE_1.capitalize().replace(" .", "."), TABLE_1.upper(), TABLE_1.title()])
def test_table_1_comes_out_exactly(shipped, text):
    [split] = shipped.split(text)
    assert " ".join(split.objects) == "NNS@0 men NNS@1 hats NN@0 pulley NN@1 system"
    assert " ".join(split.relation) == "several NNS@0 in hard NNS@1 are operating a giant NN@0 NN@1 ."
    expected = (
        "<POS_DICT> NNS@0 men NNS@1 hats NN@0 pulley NN@1 system "
        "<RELATION> several NNS@0 in hard NNS@1 are operating a giant NN@0 NN@1 ."
    )
    assert str(split) == expected
    assert shipped.decode(shipped(text).input_ids[0]) == expected


def test_without_objects_the_relation_is_the_original_text(tokenizer, tagger):
    [split] = ViPGProcessor(tokenizer, tagger, object_scope="none").split(TABLE_1)
    assert (split.objects, split.relation) == ([], TABLE_1.split())


@given(st.text() | st.sampled_from(["<RELATION> NN@0 <PAD>", " crème 🐶\n一只猫"]))
def test_the_vocabulary_spells_any_text(shipped, text):
    ids = shipped.tokenizer(text).input_ids
    assert shipped.tokenizer.decode(ids, skip_special_tokens=True) == text


def test_text_cannot_pass_for_our_own_tokens(shipped):
    inputs = shipped("A screen shows <RELATION> and NN@0 beside <EOS>.", return_labels=True)
    relation, end = shipped.tokenizer.convert_tokens_to_ids(["<RELATION>", "<EOS>"])
    assert inputs.input_ids[0].count(relation) == 1
    assert inputs.labels[0].count(end) == 1
    assert "nn@0" in shipped.decode(inputs.labels[0], skip_special_tokens=True)


def test_decoded_text_reads_as_typed(shipped):
    labels = shipped("a dog 's ball .", return_labels=True, return_tensors="pt").labels
    assert shipped.batch_decode(labels, skip_special_tokens=True) == ["A dog's ball."]
    assert shipped.decode(labels, skip_special_tokens=True) == ["A dog's ball."]


def test_objects_alone_give_the_object_sequence(processor):
    inputs = processor(objects=["dogs", "ball"])
    assert processor.decode(inputs.input_ids[0]).startswith("<POS_DICT> NNS@0 dogs NN@0 ball <RELATION>")


def test_paths_and_pil_images_give_the_same_pooled_features(processor, photos):
    images = [photos / "dog.png", Image.open(photos / "dog.png"), str(photos / "cat.png")]
    features = processor(tiny.TEXTS[:3], images, return_tensors="pt").image_features
    assert features.shape == (3, 1 + 2 * 2, tiny.FEATURE_SIZE)
    assert torch.equal(features[0], features[1])
    assert not torch.equal(features[0], features[2])


def test_an_image_alone_has_features_and_no_objects(processor, photos):
    inputs = processor(images=photos / "dog.png", return_tensors="pt")
    assert processor.batch_decode(inputs.input_ids) == ["<POS_DICT> <RELATION>"]
    assert inputs.image_features.shape == (1, 5, tiny.FEATURE_SIZE)


def test_bad_input_is_named(processor, photos):
    with pytest.raises(ValueError, match="1 images for 2 texts"):
        processor(tiny.TEXTS[:2], photos / "dog.png")
    with pytest.raises(TypeError, match="Text 1 is NoneType"):
        processor(["A dog.", None])
    with pytest.raises(ValueError, match="either text or objects"):
        processor("A dog.", objects=["dog"])


def test_tagging_leaves_no_words_behind_in_the_tagger(processor):
    processor("A zorblax greets a dog.")
    assert "zorblax" not in processor.tagger.vocab.strings


def test_the_processor_pickles(processor):
    assert pickle.loads(pickle.dumps(processor))(tiny.TEXTS).input_ids == processor(tiny.TEXTS).input_ids
