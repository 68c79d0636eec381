import numpy as np
import pytest
import spacy
import torch
from torch.nn.functional import normalize

from processors.images.features import _as_patch_rows
from processors.phrases.features import fisher_vectors, fit_cca, fit_mixture, phrase_words, word_embedding_average
from processors.phrases.word_vectors import UNKNOWN, WordVectors
from tests import grounded


def test_wea_leaves_out_function_words_unless_there_is_nothing_else():
    vectors, keys = torch.randn(1, 4, 3), torch.tensor([[0, 1, 2, 0]])
    _, members = phrase_words(torch.tensor([[[0, 3], [3, 4]]]), keys)
    expected = torch.stack([vectors[0, 1:3].mean(0), vectors[0, 3]])
    torch.testing.assert_close(word_embedding_average(vectors, members)[0], expected)


def test_a_fisher_vector_is_the_gradient_of_the_log_likelihood():
    mixture, words = fit_mixture(torch.randn(60, 4), 2, seed=0), torch.randn(3, 4)
    means, deviations = mixture["means"].clone().requires_grad_(), mixture["variances"].sqrt().requires_grad_()
    densities = torch.distributions.Normal(means, deviations).log_prob(words[:, None]).sum(-1)
    (densities + mixture["weights"].log()).logsumexp(1).mean().backward()
    scale = deviations.detach() / mixture["weights"][:, None].sqrt()
    gradients = torch.cat([means.grad * scale, deviations.grad * scale / 2**0.5], dim=1).flatten()
    expected = normalize(gradients.sign() * gradients.abs().sqrt(), dim=0)
    found = fisher_vectors(words[None], torch.ones(1, 1, 3, dtype=torch.bool), mixture)
    torch.testing.assert_close(found[0, 0], expected, atol=1e-3, rtol=0)


def test_cca_finds_what_the_two_sides_share():
    shared = torch.randn(500, 1)
    phrases, regions = (torch.cat([shared, 5 * torch.randn(500, n)], 1) @ torch.randn(n + 1, n + 1) + 3 for n in (3, 2))
    cca = fit_cca(zip(phrases.split(100), regions.split(100), strict=True), ridge=1e-8)
    first = (phrases - cca["centre"]) @ cca["projection"][:, 0]
    assert abs(np.corrcoef(first, shared[:, 0])[0, 1]) > 0.99
    assert cca["correlations"][0] > 0.99 > 0.2 > cca["correlations"][1]


def test_a_word_beyond_the_table_borrows_the_nearest_row(tmp_path):
    nlp = spacy.blank("en")
    for word, vector in {"car": [0, 1], "hound": [1, 0.1], "dog": [1, 0], "cafe": [0.1, 1]}.items():
        nlp.vocab.set_vector(word, np.array(vector, "float32"))
    nlp.to_disk(tmp_path)
    vectors = WordVectors.from_spacy(tmp_path, ["A dog and a Dog."], size=2)
    assert vectors.table[2:].tolist() == [[1, 0], [0, 1]]
    assert list(map(vectors.row, ["DOG", "hound", "sled-dog", "café", "zebra"])) == [2, 2, 2, 3, UNKNOWN]


def test_the_finder_learns_the_marked_phrases():
    row = grounded.row("cook")
    expected = [list(map(tuple, spans)) for spans in row["phrases"]]
    assert grounded.finder().find(["", *row["captions"]]) == [[], *expected]


@pytest.mark.parametrize("extra", [None, 0, 1, 3])
def test_any_backbones_map_becomes_a_summary_and_its_patches(extra):
    patches = torch.randn(1, 9, 5)
    tokens = torch.cat([torch.randn(1, extra or 0, 5), patches], dim=1)
    rows = _as_patch_rows(patches.mT.reshape(1, 5, 3, 3) if extra is None else tokens)
    torch.testing.assert_close(rows[:, 1:], patches)
    torch.testing.assert_close(rows[:, 0], tokens[:, 0] if extra else patches.mean(1))
