"""Floors under the default's outputs, on texts that it never learnt from. They fail if new weights are worse."""

import re
from itertools import combinations
from statistics import fmean

import pytest
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

from modeling_vipg import DEFAULT_CHECKPOINT
from modeling_vipg.metrics.self_bleu import SelfBleu
from processors.text.overlap import text_overlap

# Each text, and a pattern that no right paraphrase of it has.
TRAPS = {
    "A boy is blowing out the candles on a birthday cake.": r"^on a birthday cake",
    "A woman in a green apron is handing a loaf to an old man.": r"man (is )?(hand|giv)(s|ing)",
    "Two kids are jumping into a lake from a wooden dock.": r"^into|(kid|child) ",
    "A small terrier is chasing a big goose across a lawn.": r"goose (is )?chas(es|ing)|big terrier",
    "A man with a beard is fixing a motorcycle in a garage.": r"motor\w+ with a beard|garage with a beard",
    "A girl holding a balloon stands next to a man wearing a hat.": r"girl (wearing|in) a hat|man holding",
    "A plate of pasta sits on a table beside a glass of wine.": r"plate of wine|glass of pasta|table of",
    "A cyclist in a blue helmet rides down a steep road.": r"road (in|wearing|with) a blue",
    "a guy throws a frisbee to his dog at the beach": r"dog (is )?throw|his (man|guy)",
    "A door creaks and then a woman laughs": r"while|\bas\b|laugh.* then .*creak",
    "Rain falls on a roof while a man speaks": r"\bthen\b|roof (is )?(fall|speak|talk)",
    "A person kneels down, picks up a box and stands up.": r"while|stand.*kneel",
    "park behind the white van next to the big tree": r"^(a|the|there) |behind the (big|large) tree",
    "put the small cup in the top drawer": r"^(a|the|there) |drawer in",
    "has longer sleeves and is darker": r"^(a|the|there) |darker sleeves",
    "a metal spoon and a wooden bowl": r"wooden spoon|metal bowl|spoon made of wood|bowl made of metal",
    "A photo of a lighthouse on a rocky island at sunset.": r"island on a|photo.* at a lighthouse",
    "Is the man next to the bus holding a big suitcase?": r"[^?]$|^the ",
    "A nurse helps a patient who is sitting in a wheelchair.": r"nurse (who is )?(sit|seat)|patient (is )?help(s|ing)",
    "Several people are waiting under a tree near a bus stop.": r"person|tree (is )?wait",
}
TEXTS = list(TRAPS)


@pytest.fixture(scope="module")
def reword():
    return pipeline("paraphrase", device="cpu")


def test_nearly_every_text_changes_much_and_falls_into_no_trap(reword):
    outputs = [results[0]["generated_text"] for results in reword(TEXTS)]
    assert sum(output == text for output, text in zip(outputs, TEXTS, strict=True)) <= 1
    assert SelfBleu(keep_in_memory=True).compute(predictions=outputs, references=TEXTS)["self_bleu"] < 46
    assert not [out for out, trap in zip(outputs, TRAPS.values(), strict=True) if re.search(trap, out, re.IGNORECASE)]
    assert reword.result_writers["learned"] >= len(TEXTS) - 2


def test_five_results_are_different_sentences(reword):
    found = [[result["generated_text"] for result in results] for results in reword(TEXTS[:6], num_return_sequences=5)]
    assert fmean(map(len, found)) >= 3.5
    assert fmean(text_overlap(*pair) for texts in found for pair in combinations(texts, 2)) < 0.55


def test_the_judge_trusts_a_safe_move_and_not_one_that_keeps_the_words_alone(reword):
    source = "A man holding a baby is feeding a horse in a barn"
    right = "In a barn, a man who is holding a baby feeds a horse"
    wrong = ["A horse holding a baby is feeding a man in a barn", "A man holding a baby feeds is a horse in barn a"]
    judge = reword.method.path(reword.method.options_class(), 1).judge
    trusted, *others = judge.scores([source] * 3, [right, *wrong])
    assert trusted > 0.9 and max(others) < 0.3


def test_the_auto_classes_alone_reword_a_text():
    tokenizer, model = (kind.from_pretrained(DEFAULT_CHECKPOINT) for kind in (AutoTokenizer, AutoModelForSeq2SeqLM))
    text = "Two men in red shirts are fixing a bike."
    [output] = tokenizer.batch_decode(
        model.generate(**tokenizer([text], return_tensors="pt")), skip_special_tokens=True
    )
    assert output != text and all(re.search(fact, output) for fact in ("red shirts", "men|guys", "bike|bicycle"))
