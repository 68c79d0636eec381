import numpy as np
import pytest
import torch
from transformers import pipeline

from modeling_vgp.evaluation.pointing import grounding_figures
from modeling_vgp.evaluation.protocol import GoldImage
from modeling_vgp.extraction.similarities import CaptionedImage, Scores
from modeling_vgp.pipeline_vgp import TASK
from modeling_vgp.scorers.grounding import Locator, patch_centres, placing_loss, shared_places
from modeling_vgp.scorers.loss import intersection_over_union
from tests import grounded

QUARTERS = torch.tensor([[0, 0, 1, 1], [1, 0, 2, 1], [0, 1, 1, 2], [1, 1, 2, 2]]) / 2


def test_the_locator_learns_to_find_a_thing_wherever_it_is(backbone):
    config = grounded.extractor("context", backbone, grounding_size=16, dropout=0.0)[0].config
    locator, looks, phrases = Locator(config), torch.randn(4, config.image_feature_size), torch.randn(8, 4, 16)[:1]
    quarter_of_patch = (patch_centres(16) > 0.5).long() @ torch.tensor([1, 2])
    optimizer = torch.optim.Adam(locator.parameters(), 1e-2)

    def found_and_true():
        things = torch.rand(8, 4).argsort(1)
        places = locator(phrases.expand(8, -1, -1), locator.read(looks[things[:, quarter_of_patch]]))
        return places, QUARTERS[things.argsort(1)]

    for _ in range(120):
        placing_loss(*found_and_true()).backward()
        optimizer.step()
        optimizer.zero_grad()
    places, boxes = found_and_true()
    assert intersection_over_union(places.boxes, boxes).min() > 0.6
    together = shared_places(places)[..., 1]
    assert together.diagonal(dim1=1, dim2=2).min() > 0.99 and together.triu(1).max() < 0.2


@pytest.mark.parametrize(("size", "has_box"), [(8, True), (0, False)])
def test_a_cluster_has_a_box_only_with_a_photo_and_a_model_that_grounds(size, has_box, backbone, photos):
    model, processor = grounded.extractor("context", backbone, grounding_size=size)
    extract, row = pipeline(TASK, model=model, processor=processor, device="cpu"), grounded.row("dog")
    without, with_photo = extract([row, row | {"image": photos / "dog.png"}], threshold=1)
    assert not any("box" in cluster for cluster in without)
    assert {"box" in cluster for cluster in with_photo} == {has_box}
    for left, top, right, bottom in (cluster["box"] for cluster in with_photo if has_box):
        assert 0 <= left < right <= 1 and 0 <= top < bottom <= 1


def test_pointing_and_boxes_are_scored_beside_their_baselines():
    truths = [(0.6, 0.0, 1.0, 0.4), (0.0, 0.0, 0.9, 0.9), (0.0, 0.6, 0.4, 1.0), (0.0, 0.0, 0.0, 0.0)]
    gold = GoldImage(CaptionedImage([], []), np.arange(4), truths)
    scores = Scores(np.array([0, 0, 0, 0]), np.ones((1, 1)), np.array([[0, 1.0, 0, 0]]), QUARTERS[1:2].numpy())
    expected = {"pointing": 2, "pointing_at_centre": 1, "box_accuracy": 1, "box_accuracy_of_whole_photo": 1}
    assert grounding_figures([gold], [scores]) == pytest.approx({name: 100 * n / 3 for name, n in expected.items()})
