import json
from collections import Counter

import pytest
import torch

from modeling_vgp.lexicon.mining import mine_lexicon
from processors.lexicon.noun_terms import NounTerms, closing_words
from processors.lexicon.table import EQUIVALENT, Entry, Lexicon
from processors.lexicon.wordnet import WordNet
from processors.phrases.word_vectors import WordVectors
from run_scripts.vgp import main

SENSES = {"pail": ["1"], "bucket": ["1"], "pin": ["2", "3"], "bowling_pin": ["3"], "poodle": ["4"], "dog": ["5"]}
SENSES |= {"rod": ["6", "7"], "pole": ["7"], "plane": ["8"], "airplane": ["8"], "tennis_pail": ["1"]}
# The names that the captions of an image give one thing, and how many such images there are.
NAMINGS = {
    ("bike", "bicycle") * 3: 6,
    ("poodle", "poodle", "dog", "dog", "dog"): 4,
    ("dog", "dog", "dog", "dog"): 30,
    ("bucket", "bucket", "bucket", "pail"): 2,
    ("bowling pin", "pin", "pin"): 3,
    ("lake", "river"): 3,
    ("lake", "lake", "lake"): 3,
    ("river", "river", "river"): 4,
}


@pytest.fixture
def mine(tmp_path):
    rows = [
        {"captions": [f"Here is a {name}{'!' * index}" for index, name in enumerate(names)]}
        | {"phrases": [[[8, 10 + len(name)]] for name in names]}
        for names, images in NAMINGS.items()
        for _ in range(images)
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def run(*options):
        files = ["--input", tmp_path / "rows.jsonl", "--output", tmp_path / "lexicon.tsv"]
        assert main(["lexicon", *map(str, [*files, *options])]) == 0
        return {(entry.first, entry.second): entry for entry in Lexicon.read(tmp_path / "lexicon.tsv").entries}

    return run


@pytest.fixture
def wordnet(tmp_path):
    index = [f"{noun} n {len(senses)} 0 {len(senses)} 0 {' '.join(senses)}" for noun, senses in SENSES.items()]
    (tmp_path / "index.noun").write_text("\n".join(["  1 A line of the licence", *index]))
    (tmp_path / "data.noun").write_text("4 05 n 01 poodle 0 001 @ 5 n 0000 | a kind of dog")
    return tmp_path


def equivalents(images, wordnet):
    """An image is a list of clusters, and a cluster maps its captions to their names for the thing."""
    phrases = [[[{"caption": at, "text": name} for at, name in c.items()] for c in image] for image in images]
    lexicon = mine_lexicon(phrases, WordVectors({}, torch.zeros(2, 3)), WordNet(wordnet))
    return {(entry.first, entry.second) for entry in lexicon.entries if entry.relation == EQUIVALENT}


@pytest.mark.parametrize(
    ("rare", "common", "is_equivalent"),
    [
        ("fishing rod", "fishing pole", True),
        ("swimming cap", "swim cap", True),
        ("tennis court", "tennis net", False),
        ("tennis pail", "bucket", False),
    ],
)
def test_a_compound_seen_once_needs_like_parts(wordnet, rare, common, is_equivalent):
    images = [[dict(enumerate([rare, common, common, common]))]]
    assert equivalents(images, wordnet) == ({(rare, common)} if is_equivalent else set())


def test_two_common_spellings_are_equivalents(wordnet):
    images = [[{0: "wet suit", 1: "wetsuit", 2: "wetsuit"}]] * 3
    assert equivalents(images, wordnet) == {("wet suit", "wetsuit")}


def test_synonyms_in_two_clusters_are_one_thing_unless_a_caption_has_both(wordnet):
    planes = {0: "plane", 1: "plane", 2: "plane"}
    assert equivalents([[planes, {3: "airplane"}]], wordnet) == {("airplane", "plane")}
    assert equivalents([[planes, {2: "airplane"}]], wordnet) == set()


def test_pairs_are_marked_by_how_the_captions_use_them(mine):
    entries = mine()
    assert {pair: entry.relation for pair, entry in entries.items()} == {
        ("bicycle", "bike"): "equivalent",
        ("poodle", "dog"): "more general",
        ("bowling pin", "pin"): "more general",
        ("lake", "river"): "related",
    }
    assert (entries["bowling pin", "pin"].first_to_second, entries["bowling pin", "pin"].second_to_first) == (3, 6)


def test_wordnet_confirms_a_rare_pair_but_not_a_shortening(mine, wordnet):
    entries = mine("--wordnet", wordnet)
    assert entries["pail", "bucket"].relation == "equivalent"
    assert entries["bowling pin", "pin"].relation == entries["poodle", "dog"].relation == "more general"


def test_it_names_the_shipped_swaps_that_the_file_would_withdraw(mine, capsys, monkeypatch):
    monkeypatch.setattr("run_scripts.commands.vgp_lexicon.everyday_lexicon", lambda: Lexicon([Entry("river", "lake")]))
    mine()
    assert "stops swapping them: lake/river. " in capsys.readouterr().err


def test_a_caption_that_is_left_out_is_never_counted(mine, tmp_path):
    (tmp_path / "held-out.txt").write_text("here is a poodle .")
    assert {first for first, _ in mine("--leave-out", tmp_path / "held-out.txt")} == {"bicycle", "bowling pin", "lake"}


def test_a_term_is_a_singular_noun_or_compound_in_its_usual_spelling():
    phrases = {
        "a red t-shirt": 3,
        "two Tshirts": 1,
        "her pants": 30,
        "a hard hat": 3,
        "a red hat": 1,
        "red cell phones": 1,
    }
    phrases |= {"a phone": 1, "some men": 1, "a red man": 3}
    nouns = NounTerms(Counter({closing_words(phrase): count for phrase, count in phrases.items()}))
    found = [nouns.term(closing_words(phrase)).text for phrase in phrases]
    assert found == ["t-shirt", "t-shirt", "pants", "hard hat", "hat", "cell phone", "phone", "man", "man"]
