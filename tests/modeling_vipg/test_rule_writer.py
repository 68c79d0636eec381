import copy
import math
import re

import pytest
import torch
from transformers import AutoTokenizer, pipeline

from modeling_vipg import FAITHFUL_CHECKPOINT
from modeling_vipg.judging.judge import Judge
from modeling_vipg.rewording.options import CheckedOptions
from modeling_vipg.rewording.writers.slot_decoding import decode_slots
from processors.facts import FactChecker
from processors.restyle.rules.edits import be, words
from processors.sequences.fact_sequence import FactSequence

TEXT = "A little boy in a red shirt is riding a bike in the park."
BUSY = [TEXT, "A woman sits on a couch reading a book while a small dog sleeps."]


@pytest.fixture(scope="module")
def reword():
    return pipeline("paraphrase", model=FAITHFUL_CHECKPOINT, device="cpu")


def test_a_candidate_that_fails_the_fact_check_is_never_returned(reword, monkeypatch):
    monkeypatch.setattr(FactChecker, "faults", lambda self, sources, outputs: [["count"] for _ in sources])
    [result] = reword(TEXT)
    assert (result["generated_text"], result["changed"]) == (TEXT, False)
    assert "changed a fact" in result["reason"]


def test_the_model_settles_articles_and_agreement_and_scores_what_it_wrote(reword):
    drafts = [([*words(f"a {noun}"), be(None), *words("outside")], ".") for noun in ("old dog", "dog and a cat")]
    decoded = decode_slots(reword.model, reword.processor, drafts, CheckedOptions())
    assert [" ".join(d.wordings) for d in decoded] == ["an old dog is outside", "a dog and a cat are outside"]
    sequence = FactSequence([*decoded[0].wordings, "."], FactSequence.of(*drafts[0]).objects)
    batch = {name: torch.tensor(rows) for name, rows in reword.processor.encode([sequence], labels=True).items()}
    assert decoded[0].score == pytest.approx(math.exp(-reword.model(**batch).loss.item()), abs=1e-4)


def test_even_a_scrambled_model_can_add_or_lose_nothing(reword):
    model = copy.deepcopy(reword.model)
    for weights in model.parameters():
        weights.data.normal_()
    [decoded] = decode_slots(model, reword.processor, [(words("three teal kohlrabies"), "")], CheckedOptions())
    assert decoded.wordings == ["three", "teal", "kohlrabies"]


def test_a_saved_copy_gives_the_same_results_and_names_a_damaged_file(reword, tmp_path):
    reword.save_pretrained(tmp_path)
    assert pipeline("paraphrase", model=tmp_path, device="cpu")(BUSY) == reword(BUSY)
    (tmp_path / "usage.json").write_text("{")
    with pytest.raises(OSError, match=r"corrupt: usage\.json"):
        type(reword.processor).from_pretrained(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "A woman in black sits on a bench.",
        "A man dressed in red waits at a door.",
        "Two men in white walk down a road.",
    ],
)
def test_a_verb_after_a_worn_colour_gets_no_second_verb(reword, text):
    results = reword(text, num_return_sequences=6, diversity=1)
    assert results[0]["changed"]
    assert not [r for r in results if re.search(r"(?<!who) (is|are) .* (sits|waits|walk) ", r["generated_text"])]


def test_text_that_is_no_description_is_left_alone(reword):
    assert "description" in reword("The function returns a list of small files.")[0]["reason"]


def test_the_processor_asks_for_no_other_style(reword):
    assert (
        str(reword.processor.split("A man in a hat is riding.")[0])
        == "<POS_DICT> man <WEARS> hat <BE> <ING> ride . <END>"
    )


def test_generate_refuses_a_tokenizers_plain_ids(reword):
    with pytest.raises(ValueError, match="ViPGProcessor"):
        reword.model.generate(**AutoTokenizer.from_pretrained(FAITHFUL_CHECKPOINT)([TEXT], return_tensors="pt"))


@pytest.mark.parametrize(("counts", "is_swapped"), [("", True), ("9", False)], ids=["typed", "mined"])
def test_a_mined_pair_must_pass_the_judge_in_its_sentence(reword, counts, is_swapped, tmp_path, monkeypatch):
    monkeypatch.setattr(Judge, "scores", lambda _, __, rewrites: [float("okapi" not in text) for text in rewrites])
    (tmp_path / "words.csv").write_text(
        f"first,second,first_to_second,second_to_first\nquokka,okapi,{counts},{counts}\n"
    )
    results = reword("A quokka is eating a leaf.", num_return_sequences=4, lexicon=tmp_path / "words.csv")
    assert results[0]["changed"] and any("okapi" in result["generated_text"] for result in results) == is_swapped
