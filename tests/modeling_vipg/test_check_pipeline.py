import evaluate
import pytest
from transformers import pipeline

from modeling_vipg.metrics import same_facts

SOURCE = "A man in a red shirt is feeding a horse in a field."
RIGHT = [
    "In a field, a horse is being fed by a man whose shirt is red.",
    "A guy wearing a red shirt gives food to a horse out in a field.",
]
WRONG = {
    "A man in a blue shirt is feeding a horse in a field.": "colour",
    "A man in a red shirt is feeding two horses in a field.": "count",
    "A man in a red shirt is feeding a cow in a field.": "replaced",
    "A horse in a red shirt is feeding a man in a field.": "roles",
    "A man in a red shirt is feeding a horse.": "dropped",
    "A man in a red shirt is feeding a horse in a field while a dog barks.": "invented",
    "": "dropped",
}


@pytest.fixture(scope="module")
def check():
    return pipeline("paraphrase-check", device="cpu")


def pairs(rewrites, source=SOURCE):
    return [{"text": source, "text_pair": rewrite} for rewrite in rewrites]


def test_free_rewrites_pass_and_look_alikes_fail_by_kind(check):
    assert [(one["same"], one["faults"]) for one in check(pairs(RIGHT))] == [(True, [])] * len(RIGHT)
    verdicts = check(pairs(WRONG))
    assert [[fault["kind"] for fault in one["faults"]] for one in verdicts] == [[kind] for kind in WRONG.values()]
    assert not any(one["same"] or one["score"] > 0.5 for one in verdicts)
    assert verdicts[0]["faults"] == [
        {"kind": "colour", "message": '"red" became "blue"', "source_spans": [[11, 14]], "output_spans": [[11, 15]]}
    ]


def test_the_threshold_moves_the_judges_verdict_but_no_hard_check(check):
    colour, _, cow = check(pairs(list(WRONG)[:3]), threshold=0)
    assert cow["same"] and not colour["same"]
    strict = check(pairs(RIGHT)[1], threshold=1)
    assert not strict["same"] and strict["faults"] and strict["score"] == check(pairs(RIGHT)[1])["score"]


def test_case_and_spacing_are_no_change(check):
    assert check(pairs([SOURCE.upper()[:-1] + " "])) == [{"same": True, "score": 1.0, "faults": []}]


def test_a_paragraph_is_judged_by_the_sentence_and_its_faults_keep_their_places(check):
    source = "A boat floats on a lake. Two ducks swim beside it. The sky is cloudy."
    right = "On a lake, a boat is floating. Next to it swim two ducks. The sky is cloudy."
    wrong, longer = right.replace("two", "three"), f"{right} A dog barks."
    verdicts = check(pairs([right, wrong, longer], source))
    assert [one["same"] for one in verdicts] == [True, False, False]
    [(start, end)] = verdicts[1]["faults"][0]["output_spans"]
    assert wrong[start:end] == "three"


def test_a_stream_is_read_lazily_and_the_batch_changes_nothing(check):
    listed = pairs([*RIGHT, *WRONG])
    assert list(check(iter(listed), batch_size=1)) == check(listed) and check([]) == []


@pytest.mark.parametrize(
    ("item", "options", "cause"),
    [
        ("A dog.", {}, "Input 0 is str"),
        ({"text": "A dog."}, {}, "no 'text_pair' key"),
        ({"text": "A dog.", "text_pair": None}, {}, "text_pair is NoneType"),
        ({"text": "dog " * 2000, "text_pair": "A dog."}, {}, "the limit is 5,000"),
        (pairs(RIGHT), {"threshold": 2}, "from 0 to 1"),
        (pairs(RIGHT), {"diversity": 1}, "no option 'diversity'"),
    ],
)
def test_bad_input_is_named(check, item, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        check(item, **options)


def test_it_is_a_metric_too():
    found = evaluate.load(same_facts.__file__).compute(predictions=[RIGHT[0], *WRONG], references=[SOURCE] * 8)
    assert found["same_facts"] == 100 / 8 and len(found["verdicts"]) == 8
