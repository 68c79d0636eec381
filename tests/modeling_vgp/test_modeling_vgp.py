import json

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize
from transformers import AutoModel, AutoProcessor

from modeling_vgp import VGPConfig, VGPProcessor, VGPSimilarityModel
from modeling_vgp.scorers.loss import box_overlaps, grounding_loss, overlap_loss, sample_pairs
from modeling_vgp.scorers.paper import FusionNet
from tests import grounded

every_scorer = pytest.mark.parametrize("scorer", grounded.SCORERS)


def inputs(processor, photos, *names):
    rows = list(map(grounded.row, names))
    images = [photos / f"{name}.png" for name in names] if photos else None
    return processor([row["captions"] for row in rows], images, phrases=[row["phrases"] for row in rows])


@every_scorer
def test_a_pairs_score_does_not_depend_on_its_order(scorer, backbone, photos):
    model, processor = grounded.extractor(scorer, backbone)
    row, photo = grounded.row("men"), photos / "men.png"
    forward = model(**processor(row["captions"], photo, phrases=row["phrases"])).similarity[0]
    turned = [spans[::-1] for spans in row["phrases"][::-1]]
    backward = model(**processor(row["captions"][::-1], photo, phrases=turned)).similarity[0]
    assert torch.equal(forward, forward.T)
    assert len(forward.unique()) > 5
    torch.testing.assert_close(backward.flip(0, 1), forward)


@every_scorer
def test_an_images_scores_ignore_the_rest_of_its_batch(scorer, backbone, photos):
    model, processor = grounded.extractor(scorer, backbone)
    alone = model(**inputs(processor, photos, "boat")).similarity[0]
    together = model(**inputs(processor, photos, "girl", "boat")).similarity[1]
    torch.testing.assert_close(together[:4, :4], alone)
    assert not together[4:].any()


@every_scorer
def test_the_auto_classes_load_what_was_saved(scorer, backbone, photos, tmp_path):
    model, processor = grounded.extractor(scorer, backbone)
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)(**inputs(AutoProcessor.from_pretrained(tmp_path), photos, "cat"))
    torch.testing.assert_close(loaded.similarity, model(**inputs(processor, photos, "cat")).similarity)
    assert {file.suffix for file in tmp_path.iterdir()} == {".json", ".safetensors"}


def test_the_fusion_net_follows_equations_3_to_9():
    net = FusionNet(VGPConfig(feature_size=3, image_feature_size=5, fusion_size=4))
    phrase, patches = torch.randn(3), torch.randn(6, 5)
    v = normalize(net.phrase_projection(phrase), dim=0)
    # The constants 2 and 5 ** 0.5 are part of w and of U.
    e = [2 * net.attention.weight[0] @ (normalize(net.image_projection(x), dim=0) + v).relu() for x in patches]
    a = torch.stack(e).exp() / torch.stack(e).exp().sum()
    c = sum(weight * x for weight, x in zip(a, patches, strict=True))
    y = net.fusion(torch.cat([5**0.5 * normalize(c, dim=0), 2 * v])).relu()
    fused, attention = net(phrase[None, None], patches[None])
    torch.testing.assert_close((fused[0, 0], attention[0, 0]), (y, a))


def test_the_ensemble_is_the_mean_of_its_members(backbone, photos):
    ensemble, processor = grounded.extractor("ensemble", backbone)
    batch, scores = inputs(processor, photos, "dog"), []
    for scorer in ("snn", "snn_image"):
        member, _ = grounded.extractor(scorer, backbone)
        member.load_state_dict(ensemble.state_dict(), strict=False)
        scores.append(member(**batch).similarity)
    torch.testing.assert_close(ensemble(**batch).similarity, sum(scores) / 2)


@pytest.mark.parametrize(("scorer", "tells_apart"), [("snn", False), ("context", True)])
def test_only_the_context_scorer_tells_one_girl_from_another(scorer, tells_apart, backbone):
    model, processor = grounded.extractor(scorer, backbone)
    to_child = model(**inputs(processor, None, "girl")).similarity[0, 2]
    assert bool((to_child[0] - to_child[5]).abs() > 1e-5) == tells_apart


def test_a_photo_changes_only_its_own_row(backbone, photos):
    model, processor = grounded.extractor("context", backbone)
    captions = [grounded.row(name)["captions"] for name in ("dog", "cat")]
    without, with_one = model(**processor(captions)), model(**processor(captions, [None, photos / "cat.png"]))
    torch.testing.assert_close(with_one.similarity[0], without.similarity[0])
    assert not torch.allclose(with_one.similarity[1], without.similarity[1])
    assert without.image_attention is None and len(with_one.image_attention) == 1


@given(st.integers(3, 700), st.integers(20, 700))
def test_a_batch_has_fifteen_percent_positives(positives, negatives):
    labels = torch.full((1, 60, 60), -100)
    first, second = torch.triu_indices(60, 60, 1)[:, : positives + negatives]
    labels[0, first, second] = labels[0, second, first] = torch.tensor([1] * positives + [0] * negatives)
    indices = sample_pairs(labels, 0.15)
    drawn = labels.flatten()[indices]
    assert len(indices.unique()) == len(indices) and drawn.min() == 0
    assert abs(drawn.sum() - 0.15 * len(drawn)) <= 1
    assert drawn.sum() == positives or (drawn == 0).sum() == negatives


def test_attention_inside_the_box_costs_nothing():
    top_right = torch.tensor([[[0.5, 0.0, 1.0, 0.5]]])
    costs = [float(grounding_loss(attention.view(1, 1, 4), top_right)) for attention in torch.eye(4)]
    assert costs[1] == 0 and min(costs[0], *costs[2:]) > 1


def test_boxes_are_the_same_nested_crossing_or_apart():
    boxes = torch.tensor([[[0, 0, 4, 4], [0, 0, 4, 4], [1, 1, 3, 3], [1, 0, 5, 4], [6, 6, 8, 8]]]) / 8
    expected = [[1, 1, 1, 1, 0], [0.25, 1, 0, 0, 1], [0.6, 0.75, 1, 0, 0], [0, 0, 0, 0, 0]]
    torch.testing.assert_close(box_overlaps(boxes)[0, 0, 1:], torch.tensor(expected))


def test_only_pairs_of_real_phrases_with_boxes_teach_overlap():
    boxes = torch.tensor([[[0, 0, 1, 1], [0, 0, 0, 0], [0, 0, 0.5, 0.5], [0, 0, 1, 1]]])
    logits = torch.ones(1, 4, 4, 5, requires_grad=True)
    overlap_loss(logits, boxes, torch.tensor([[True, True, True, False]])).backward()
    assert logits.grad[0].any(-1).nonzero().tolist() == [[0, 2]]


@pytest.mark.parametrize(
    "file", ["model.safetensors", "word_vectors.safetensors", "words.json", "phrase_finder.safetensors"]
)
def test_a_damaged_checkpoint_is_called_corrupt(file, backbone, tmp_path):
    for part in grounded.extractor("snn", backbone):
        part.save_pretrained(tmp_path)
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes()[:40])
    with pytest.raises(OSError, match="corrupt"):
        VGPSimilarityModel.from_pretrained(tmp_path), VGPProcessor.from_pretrained(tmp_path)


@pytest.mark.parametrize(
    ("file", "kind"), [("config.json", VGPSimilarityModel), ("processor_config.json", VGPProcessor)]
)
def test_a_newer_format_asks_for_an_upgrade(file, kind, backbone, tmp_path):
    for part in grounded.extractor("snn", backbone):
        part.save_pretrained(tmp_path)
    (tmp_path / file).write_text(json.dumps(json.loads((tmp_path / file).read_text()) | {"format_version": 99}))
    with pytest.raises(ValueError, match="Upgrade"):
        kind.from_pretrained(tmp_path)


def test_a_checkpoint_of_format_1_opens_with_the_weights_that_it_had(backbone, photos, tmp_path):
    for part in grounded.extractor("context", backbone, grounding_size=0, lone_pair_size=0):
        part.save_pretrained(tmp_path)
    added = ("protocol", "grounding_size", "lone_pair_size", "short_row", "text_encoder", "encoder_", "image_size")
    for file in (tmp_path / "config.json", tmp_path / "processor_config.json"):
        settings = json.loads(file.read_text()) | {"format_version": 1}
        file.write_text(json.dumps({name: value for name, value in settings.items() if not name.startswith(added)}))
    model, processor = AutoModel.from_pretrained(tmp_path), AutoProcessor.from_pretrained(tmp_path)
    parts = {"phrase_reader", "photo_reader", "first_look", "layers", "verdicts", "overlap"}
    assert {name.split(".")[1] for name in model.state_dict()} == parts
    assert model.context.first_look.in_features == 14 and processor.to_dict()["format_version"] == 1
    output = model(**inputs(processor, photos, "dog"))
    assert output.boxes is None and output.image_attention is not None
