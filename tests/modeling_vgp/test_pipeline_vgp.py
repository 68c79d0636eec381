import itertools
import statistics
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import load_file
from transformers import pipeline

from modeling_vgp import DEFAULT_CHECKPOINT
from tests import grounded

TASK = "grounded-paraphrase-extraction"
CAPTIONS = [
    "A man in a red shirt is fixing a bike.",
    "A guy wearing a red top repairs his bicycle.",
    "A cyclist works on a bike while a woman watches.",
]


@pytest.fixture(scope="module")
def extract():
    return pipeline(TASK, device="cpu")


def small(scorer, backbone, **changes):
    model, processor = grounded.extractor(scorer, backbone, **changes)
    return pipeline(TASK, model=model, processor=processor, device="cpu")


def texts(clusters):
    return [[phrase["text"] for phrase in cluster["phrases"]] for cluster in clusters]


def test_the_default_groups_the_phrases_of_raw_captions(extract):
    expected = [["A man", "A guy", "A cyclist"], ["a red shirt", "a red top"], ["a bike", "his bicycle", "a bike"]]
    assert texts(extract({"captions": CAPTIONS})) == [*expected, ["a woman"]]


def test_the_default_tells_one_man_from_another(extract):
    captions = [
        "A man in a hat talks to a man with a guitar.",
        "A man holding a guitar listens to a man wearing a hat.",
    ]
    places = [[(p["caption"], p["start"]) for p in cluster["phrases"]] for cluster in extract({"captions": captions})]
    assert [(0, 0), (1, 34)] in places and [(0, 24), (1, 0)] in places


def test_the_default_is_small_and_in_float16():
    files = list(Path(DEFAULT_CHECKPOINT).iterdir())
    assert sum(file.stat().st_size for file in files) < 21e6
    stored = {weights.dtype for file in files if file.suffix == ".safetensors" for weights in load_file(file).values()}
    assert stored == {torch.float16}


@settings(max_examples=30)
@given(st.lists(st.sampled_from(CAPTIONS) | st.text(max_size=30), max_size=4))
def test_every_phrase_is_in_exactly_one_cluster(extract, captions):
    clusters = extract({"captions": captions})
    phrases = [phrase for cluster in clusters for phrase in cluster["phrases"]]
    found = [(index, *span) for index, spans in enumerate(extract.processor.find_phrases(captions)) for span in spans]
    assert sorted((p["caption"], p["start"], p["end"]) for p in phrases) == found
    assert all(captions[p["caption"]][p["start"] : p["end"]] == p["text"] for p in phrases)


def test_an_uncalibrated_score_is_the_mean_similarity_inside_or_a_lone_phrases_distance(extract, monkeypatch):
    monkeypatch.setattr(extract.model.config, "cluster_calibration", None)
    spans = extract.processor.find_phrases(CAPTIONS)
    places = [(index, start) for index, found in enumerate(spans) for start, _ in found]
    similarity = extract.model(**extract.processor(CAPTIONS)).similarity[0].tolist()
    *groups, alone = clusters = extract({"captions": CAPTIONS})
    *members, [lone] = ([places.index((p["caption"], p["start"])) for p in cluster["phrases"]] for cluster in clusters)
    means = [statistics.fmean(similarity[a][b] for a, b in itertools.combinations(rows, 2)) for rows in members]
    assert [group["score"] for group in groups] == pytest.approx(means, abs=2e-4)
    nearest = max(value for other, value in enumerate(similarity[lone]) if other != lone)
    assert alone["score"] == pytest.approx(1 - nearest, abs=2e-4)


@pytest.mark.parametrize("clustering", ["average_linkage", "affinity_propagation"])
@pytest.mark.parametrize("scorer", ["context", "cosine"])
def test_shuffling_or_repeating_captions_changes_no_cluster(scorer, clustering, backbone):
    extract, captions = small(scorer, backbone), grounded.row("girl")["captions"]

    def partition(order):
        clusters = extract({"captions": order}, clustering=clustering)
        return {(c["score"], frozenset((order[p["caption"]], p["start"]) for p in c["phrases"])) for c in clusters}

    expected = partition(captions)
    assert all(partition(order) == expected for order in [*itertools.permutations(captions), captions * 2])


def test_one_caption_none_and_no_phrases(extract):
    assert texts(extract({"captions": CAPTIONS[:1]})) == [["A man"], ["a red shirt"], ["a bike"]]
    empty = [{"captions": []}, {"captions": ["", "..."]}, {"captions": CAPTIONS, "phrases": [[], [], []]}]
    assert extract(empty) == [[], [], []]
    assert extract([]) == []


def test_two_hundred_captions_still_make_few_clusters(extract):
    people, shirts = ["man", "guy", "young man", "cyclist", "person"], ["shirt", "top", "t-shirt", "jersey"]
    verbs, bikes = ["fixes", "repairs", "works on", "is fixing", "inspects"], ["bike", "bicycle"]
    captions = ["A {} in a red {} {} a {}.".format(*words) for words in itertools.product(people, shirts, verbs, bikes)]
    assert [len(cluster["phrases"]) for cluster in extract({"captions": captions})] == [200, 200, 200]


def test_an_unknown_word_is_matched_by_its_spelling(extract):
    assert ["a zorblaxq", "a zorblaxq"] in texts(
        extract({"captions": ["A man holds a zorblaxq.", "A guy with a zorblaxq."]})
    )


def test_given_phrases_may_nest_and_cut_words(extract):
    clusters = extract({"captions": CAPTIONS[:2], "phrases": [[[0, 20], [0, 5], [3, 4]], [[0, 5]]]})
    assert sorted(itertools.chain(*texts(clusters))) == ["A guy", "A man", "A man in a red shirt", "a"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"captions": ["A dog."], "phrases": [[[0, 7]]]}, "out of range for caption 0"),
        ({"captions": ["A dog."], "phrases": [[[-1, 3]]]}, "out of range"),
        ({"captions": ["A dog."], "phrases": [[[1, 2]]]}, "blank"),
        ({"captions": ["A dog."], "phrases": [[0, 5]]}, "whole numbers"),
        ({"captions": ["A dog."], "phrases": []}, "each of 1 captions"),
        ({"captions": "A dog."}, "list of texts"),
        ({"captions": [None]}, "caption 0 must be text"),
        ({"text": "A dog."}, "no 'captions' key"),
        ({"captions": ["A dog."], "image": "no-such-photo.jpg"}, "no-such-photo.jpg"),
        ({"captions": ["a " * 2001], "phrases": [[[2 * n, 2 * n + 1] for n in range(2001)]]}, "limit is 2,000"),
        ({"captions": [f"{n} " + "a dog " * 2800 for n in range(300)]}, "limit is 100,000"),
        ({"captions": ["a " * 1000], "phrases": [[[2 * n, 2000] for n in range(99)]]}, "phrases have 188,298 char"),
    ],
)
def test_a_bad_input_is_named(extract, bad, cause):
    with pytest.raises((ValueError, OSError), match=f"Input 1: .*{cause}"):
        extract([{"captions": CAPTIONS}, bad])


def test_a_generator_streams(extract):
    endless = ({"captions": CAPTIONS} for _ in itertools.count())
    assert texts(next(extract(endless, batch_size=2))) == texts(extract({"captions": CAPTIONS}))


def test_a_higher_threshold_makes_more_clusters(extract):
    assert [len(extract({"captions": CAPTIONS}, threshold=value)) for value in (0, 1)] == [1, 9]


@pytest.mark.parametrize("mode", ["L", "CMYK", "RGBA", "rotated"])
def test_a_photo_is_read_as_it_is_seen(mode, backbone, photos, tmp_path):
    extract, seen = small("snn_image", backbone), Image.open(photos / "dog.png").convert("L").convert("RGB")
    file = tmp_path / ("photo.png" if mode == "rotated" else "photo.tiff")
    if mode == "rotated":
        exif = Image.Exif()
        exif[0x0112] = 6
        seen.rotate(90, expand=True).save(file, exif=exif)
    else:
        seen.convert(mode).save(file)
    row = grounded.row("dog")
    from_file, upright, another = extract([row | {"image": image} for image in (file, seen, photos / "cat.png")])
    assert from_file == upright != another


def test_a_photo_is_needed_or_warned_of_as_the_model_has_it(backbone, photos):
    with pytest.raises(ValueError, match=r"Input 0: .*needs the photo"):
        small("ensemble", backbone)({"captions": CAPTIONS})
    with pytest.warns(UserWarning, match="ignores the photo"):
        small("snn", backbone)({"captions": CAPTIONS, "image": photos / "dog.png"})


def test_a_saved_pipeline_opens_by_its_folder(backbone, tmp_path):
    extract = small("context", backbone)
    extract.save_pretrained(tmp_path)
    assert pipeline(TASK, model=str(tmp_path))({"captions": CAPTIONS}) == extract({"captions": CAPTIONS})


def test_long_captions_are_read_a_few_at_a_time(backbone):
    extract, padded_words, read = small("context", backbone), [], []
    extract.model.register_forward_pre_hook(
        lambda _, __, given: padded_words.append(given["input_ids"].numel()), with_kwargs=True
    )

    def images():
        for n in range(60):
            read.append(n)
            yield {
                "captions": ["a dog " * (1 if n % 10 else 3000) + " " * 15_000 * (n % 10 == 0)],
                "phrases": [[[0, 5]]],
            }

    results = extract(images())
    assert next(results) and len(read) < 60
    assert len(list(results)) == 59 and max(padded_words) <= 6 * 6000


def test_scoring_the_pairs_in_parts_changes_nothing(extract, monkeypatch):
    whole = extract.model(**extract.processor(CAPTIONS)).similarity
    monkeypatch.setattr("modeling_vgp.scorers.refinement._PAIRS_AT_ONCE", 7)
    torch.testing.assert_close(extract.model(**extract.processor(CAPTIONS)).similarity, whole)


def test_a_lone_phrase_is_never_certain_and_less_so_beside_a_likely_match(extract):
    [alone] = extract({"captions": ["A dog runs."]})
    beside, _ = extract({"captions": ["A dog runs.", "A puppy runs."]}, threshold=1)
    assert beside["score"] < 0.5 < alone["score"] < 0.995


@pytest.mark.parametrize(
    ("first", "second", "clusters"),
    [
        ("A plane", "An airplane", 1),
        ("A motorbike", "A motorcycle", 1),
        ("A zebra", "A giraffe", 2),
        ("A dog", "A cat", 2),
    ],
)
def test_the_default_joins_synonyms_and_parts_look_alikes(extract, first, second, clusters):
    assert len(extract({"captions": [f"{first} is waiting.", f"{second} waits outside."]})) == clusters


@pytest.mark.parametrize(
    ("caption", "phrases"),
    [
        ("There is a dog that sleeps in a fenced area.", ["a dog", "a fenced area"]),
        ("The girls' coach talks to them as they hug each other.", ["The girls' coach"]),
        ("A black and white image of a parking lot.", ["a parking lot"]),
        ("a close up of a cat with a hat on it", ["a cat", "a hat"]),
    ],
)
def test_the_default_finds_the_phrases_that_a_person_would(extract, caption, phrases):
    assert [caption[start:end] for start, end in extract.processor.find_phrases([caption])[0]] == phrases


@pytest.mark.parametrize("scorer", ["snn_image", "context"])
def test_a_large_image_is_read_a_few_phrases_at_a_time(scorer, backbone, photos, monkeypatch):
    extract, widths = small(scorer, backbone), []
    row = grounded.row("girl") | {"image": photos / "girl.png"}
    whole = extract(row, threshold=1)
    monkeypatch.setattr("modeling_vgp.extraction.similarities._PHRASES_PER_GROUP", 1)
    extract.model.register_forward_pre_hook(
        lambda _, __, given: widths.append(given["phrase_mask"].shape[1]), with_kwargs=True
    )
    in_groups = extract(row, threshold=1)
    assert set(widths) == {2} and texts(in_groups) == texts(whole)
    assert [cluster.keys() for cluster in in_groups] == [cluster.keys() for cluster in whole]
    if scorer == "snn_image":  # It reads no context, so nothing is lost.
        assert [c["score"] for c in in_groups] == pytest.approx([c["score"] for c in whole], abs=2e-4)
