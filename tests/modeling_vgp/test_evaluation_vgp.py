import evaluate
import numpy as np
import pytest
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, f1_score

from modeling_vgp import VGPConfig
from modeling_vgp.evaluation.calibration import calibrate, calibration_error, calibration_figures
from modeling_vgp.evaluation.found_phrases import AlignedScores, span_figures
from modeling_vgp.evaluation.noun_types import NounTypes
from modeling_vgp.evaluation.protocol import GoldImage, table_figures, tune
from modeling_vgp.extraction.clustering import affinity_propagation, average_linkage
from modeling_vgp.extraction.confidence import cluster_score
from modeling_vgp.extraction.similarities import Scores
from modeling_vgp.metrics import ari, pairwise
from tests import grounded

GOLD = [GoldImage.from_row(grounded.row(name)) for name in grounded.SENTENCES]


def oracle(gold, low=0.1, high=0.3):
    return Scores(np.arange(len(gold.clusters)), np.where(np.equal.outer(gold.clusters, gold.clusters), high, low))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=12))
def test_ari_is_scikit_learns(labels):
    predicted, gold = zip(*labels, strict=True)
    assert ari.adjusted_rand_index(predicted, gold) == pytest.approx(adjusted_rand_score(gold, predicted))


def test_the_metrics_load_as_evaluate_modules():
    clusters = {"predictions": [[5, 5, 7], [0, 0, 0], [1]], "references": [[0, 0, 1], [0, 1, 2], [1]]}
    assert evaluate.load(ari.__file__).compute(**clusters) == {"ari": 50}
    pairs = {"predictions": [0.9, 0.6, 0.5, 0.1, 0.2], "references": [1, 0, 1, 1, 1], "threshold": 0.5}
    assert evaluate.load(pairwise.__file__).compute(**pairs) == pytest.approx(
        {"precision": 50, "recall": 25, "f1": 100 / 3}
    )


def test_no_threshold_beats_the_best():
    rng = np.random.default_rng(0)
    gold = rng.random(40) < 0.3
    similarities = (gold * 0.3 + rng.random(40)).round(1)
    threshold, score = pairwise.best_threshold(similarities, gold)
    assert score == pytest.approx(100 * f1_score(gold, similarities > threshold))
    assert score == pytest.approx(max(100 * f1_score(gold, similarities >= cut) for cut in set(similarities)))


def test_the_protocol_scores_boxed_phrases_of_different_captions_and_wordings():
    assert len(GoldImage.from_row(grounded.row("dog")).clusters) == 4  # Not "the grass".
    girl = GoldImage.from_row(grounded.row("girl"))  # girl kite | child toy | girl girl
    assert girl.first_mentions().tolist() == [True, True, True, True, False, False]
    assert girl.pairs().sum() == 4 + 2 + 4
    men = GoldImage.from_row(grounded.row("men"))  # two men, bike | guys, shirts, old bicycle
    assert np.argwhere(men.pairs("multi")).tolist() == [[0, 4]]
    assert np.argwhere(men.pairs("single")).tolist() == [[1, 2], [1, 3]]


def test_tuning_finds_the_thresholds_that_an_oracle_needs():
    config, scores = VGPConfig(), list(map(oracle, GOLD))
    before = table_figures(config, GOLD, scores)
    tune(config, GOLD, scores)
    after = table_figures(config, GOLD, scores)
    assert (before["ari"], before["f1"]) == (0, 0)
    assert [after[name] for name in ("ari", "ari_every_mention", "f1", "f1_single")] == [100] * 4


@pytest.mark.parametrize("cluster", [lambda s: affinity_propagation(s, 50), lambda s: average_linkage(s, 0.5)])
def test_clustering_finds_plain_groups(cluster):
    truth = np.array([0, 1, 0, 2, 1, 2, 0, 1, 2])
    noise = np.random.default_rng(0).random((9, 9)) / 20
    assert adjusted_rand_score(truth, cluster(0.8 * np.equal.outer(truth, truth) + noise + noise.T)) == 1
    assert [len(cluster(np.ones((size, size)))) for size in range(3)] == [0, 1, 2]


def test_without_convergence_every_phrase_stands_alone(monkeypatch):
    from sklearn import cluster

    real = cluster.affinity_propagation
    monkeypatch.setattr(cluster, "affinity_propagation", lambda *args, **kwargs: real(*args, **kwargs, max_iter=8))
    assert affinity_propagation(oracle(GOLD[3]).similarity, 50).tolist() == list(range(6))


def test_a_phrase_that_is_found_inexactly_is_a_miss():
    marked, found = [[(0, 5), (9, 12)], [(0, 3), (5, 8)]], [[(0, 5), (8, 12)], [(0, 3)]]
    aligned = AlignedScores(Scores(np.arange(3), np.ones((3, 3))), found, marked)
    assert adjusted_rand_score([0, 1, 0, 2], aligned.clusters(VGPConfig())) == 1
    assert aligned.by_phrase()[0].tolist() == [1, 0, 1, 0]
    assert span_figures([found], [marked]) == pytest.approx(
        {"span_precision": 200 / 3, "span_recall": 50, "span_f1": 400 / 7}
    )


def test_an_image_is_wholly_right_only_if_every_cluster_is():
    scores = [oracle(gold, high=0.9) for gold in GOLD]
    scores[0].similarity[:], scores[1].similarity[:] = 0.9, 0.1
    assert table_figures(VGPConfig(), GOLD, scores)["wholly_right"] == pytest.approx(100 * 4 / 6)


def test_calibration_error_is_the_gap_between_scores_and_outcomes():
    assert calibration_error(np.array([0.75] * 4 + [1.0] * 4), np.array([1, 1, 1, 0, 1, 1, 0, 0])) == 25


def test_calibration_mends_scores_that_are_too_sure():
    rng, gold, scores, config = np.random.default_rng(0), GOLD * 100, [], VGPConfig()
    for image in gold:
        noise = np.triu(rng.random((len(image.clusters),) * 2) < 0.1, 1)
        similarity = np.where(np.equal.outer(image.clusters, image.clusters) ^ noise ^ noise.T, 0.99, 0.01)
        np.fill_diagonal(similarity, 1)
        scores.append(Scores(np.arange(len(similarity)), similarity, alone=similarity))
    before = calibration_figures(config, gold, scores)["cluster_calibration_error"]
    calibrate(config, gold, scores)
    assert calibration_figures(config, gold, scores)["cluster_calibration_error"] < min(3, before / 2)
    slope, shift = config.pair_calibration
    assert 1 / (1 + np.exp(-slope * np.log(99) - shift)) == pytest.approx(0.87, abs=0.04)
    assert cluster_score(np.ones((1, 1)), np.array([0]), config.cluster_calibration) < 0.99


def test_types_are_guessed_from_the_last_words_and_part_only_known_nouns():
    train = {"captions": ["A plane, an airplane"], "phrases": [[[0, 7], [9, 20]]], "types": [["other", "vehicles"]]}
    gold = GoldImage.from_row(
        {
            "captions": ["a big plane", "the airplane", "a jet"],
            "phrases": [[[0, 11]], [[0, 12]], [[0, 5]]],
            "chains": [[1]] * 3,
        }
    )
    parted = NounTypes(Dataset.from_list([train])).parted(gold.image, oracle(gold, high=1.0))
    assert parted.similarity.tolist() == [[1, 0, 1], [0, 1, 1], [1, 1, 1]]
