import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer, BertConfig, BertModel

from modeling_vipg.metrics import bertscore
from modeling_vipg.studies.reports.report import marked_pieces
from processors.corpora.line_sample import sample_lines
from processors.intervals import mean_interval, share_interval
from run_scripts.commands.vipg_evaluate import METRICS
from run_scripts.running.compared_outputs import name_systems
from tests import file_runs, tiny, tiny_scorers


@pytest.fixture
def write(tmp_path):
    def write_lines(name, lines):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return tmp_path / name

    return write_lines


@pytest.fixture(scope="module")
def scorers(scorer, tokenizer, tmp_path_factory):
    return [
        *("--bertscore-model", scorer, "--bertscore-layer", 1),
        *("--perplexity-model", tiny_scorers.save_language_model(tmp_path_factory.mktemp("gpt"), tokenizer)),
        *("--same-meaning-model", tiny_scorers.save_judge(tmp_path_factory.mktemp("judge"), tokenizer)),
    ]


def test_an_output_file_is_scored(vipg, tmp_path):
    (tmp_path / "sources.txt").write_text("Two dogs run.\n\nA red car stops.\n")
    (tmp_path / "outputs.txt").write_text("two dogs run .\n\nA blue car stops.\n")
    files = ["--sources", tmp_path / "sources.txt", "--outputs", tmp_path / "outputs.txt"]
    _, output, _ = vipg("evaluate", *files, "--metrics", "unchanged,colours_counts_kept", "--json")
    assert json.loads(output) == {"unchanged": 50, "colours_counts_kept": 50}


def test_a_checkpoint_scores_as_its_output_file_does(vipg, tmp_path):
    sources, outputs = tmp_path / "sources.txt", tmp_path / "outputs.txt"
    sources.write_text("Two men in red shirts are fixing a bike.\n")
    vipg("paraphrase", "--input", sources, "--output", outputs)
    command = ["evaluate", "--sources", sources, "--metrics", "self_bleu"]
    status, table, _ = vipg(*command, "--model", "default")
    assert (status, table) == vipg(*command, "--outputs", outputs)[:2]
    assert 0 < float(table.split()[1]) < 100


def test_files_of_unequal_length_are_an_error(vipg, tmp_path):
    (tmp_path / "sources.txt").write_text("One.\nTwo.\n")
    (tmp_path / "outputs.txt").write_text("One.\n")
    status, _, error = vipg("evaluate", "--sources", tmp_path / "sources.txt", "--outputs", tmp_path / "outputs.txt")
    assert status == 1 and "has 2 lines" in error


def test_every_metric_is_the_default_and_an_empty_output_counts(vipg, write, scorers):
    sources, outputs = write("s.txt", ["Two dogs run.", "A red car stops."]), write("o.txt", ["Two dogs run.", ""])
    scores = json.loads(vipg("evaluate", "--sources", sources, "--outputs", outputs, *scorers, "--json")[1])
    assert list(scores) == [*METRICS, "facts_failed"]
    halved = ("bertscore", "facts_kept", "colours_counts_kept", "same_meaning", "unchanged")
    assert [scores[metric] for metric in halved] == [50] * 5
    assert scores["perplexity"] > 1 and scores["facts_failed"]["dropped"] == 50


def test_a_missing_scoring_model_stops_the_run_only_if_its_metric_was_named(vipg, write):
    command = ["evaluate", "--sources", write("s.txt", ["A dog."]), "--outputs", write("o.txt", ["A cat."]), "--json"]
    status, output, error = vipg(*command)
    assert status == 0 and json.loads(output)["same_meaning"] is None and "warning: same_meaning needs" in error
    status, _, error = vipg(*command, "--metrics", "same_meaning")
    assert status == 1 and "facebook/bart-large-mnli" in error


def test_a_sample_limits_only_the_slow_metrics_and_gives_them_intervals(vipg, write, scorers):
    sources, outputs = tiny.TEXTS, tiny.TEXTS[:3] + tiny.TEXTS[:2:-1]

    def evaluate(lines, *options):
        files = [write(name, [texts[i] for i in lines]) for name, texts in (("s.txt", sources), ("o.txt", outputs))]
        arguments = ["--sources", files[0], "--outputs", files[1], "--metrics", "bertscore,same_meaning,unchanged"]
        return vipg("evaluate", *arguments, *scorers, *options)[1]

    every_line = range(len(sources))
    whole = json.loads(evaluate(every_line, "--json", "--sample", 99))
    sampled = json.loads(evaluate(every_line, "--json", "--sample", 5, "--seed", 3))
    alone = json.loads(evaluate(sample_lines(sources, 5, seed=3), "--json"))
    assert "intervals" not in whole and sampled["sample"] == 5 and sampled["unchanged"] == whole["unchanged"]
    assert sampled["bertscore"] == pytest.approx(alone["bertscore"]) != whole["bertscore"]
    assert list(sampled["intervals"]) == ["bertscore", "same_meaning"]
    assert all(low <= sampled[metric] <= high and low < high for metric, (low, high) in sampled["intervals"].items())
    assert re.search(r"bertscore +[\d.]+ \([\d.]+ to [\d.]+\)", evaluate(every_line, "--sample", 5))


def test_several_systems_are_scored_side_by_side(vipg, write):
    sources = write("sources.jsonl", [json.dumps({"caption": "Two dogs run."})])
    written = json.dumps({"caption": "Two dogs run.", "paraphrases": [{"generated_text": "Three dogs run."}]})
    outputs = [f"copy={write('a.txt', ['Two dogs run.'])}", write("wrong.jsonl", [written])]
    command = ["evaluate", "--sources", sources, "--outputs", *outputs, "--metrics", "colours_counts_kept"]
    scores = json.loads(vipg(*command, "--json")[1])
    assert scores == {"copy": {"colours_counts_kept": 100}, "wrong": {"colours_counts_kept": 0}}
    assert re.search(r"\| wrong +\| +0.00 \|", vipg(*command)[1])


def test_systems_whose_files_end_alike_keep_their_paths():
    assert list(name_systems(["a/model", "b/model", "org/other"])) == ["a/model", "b/model", "other"]
    with pytest.raises(ValueError, match="Two systems are named a"):
        name_systems(["a=x.txt", "a=y.txt"])


def test_the_report_marks_the_changed_fact_escapes_text_and_needs_no_other_file(vipg, write, tmp_path):
    sources = write("sources.txt", ["Two men are fixing a bike.", "A dog runs."])
    outputs = write("outputs.txt", ["Three men are fixing a bike.", "A cat runs. <script>alert(1)</script>"])
    command = ["evaluate", "--sources", sources, "--outputs", f"<b>mine={outputs}", "--metrics", "unchanged", "--json"]
    assert json.loads(vipg(*command, "--report", tmp_path / "report.html")[1]) == {"unchanged": 0}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<mark>Two" in page and "<mark>Three" in page and "<svg" in page
    assert "&lt;b&gt;mine" in page and "<script" not in page and "<b>mine" not in page
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:href="|src="|url\()([^")]*)', page))
    assert "would overwrite the input" in vipg(*command, "--report", outputs)[2]
    assert "missing does not exist" in vipg(*command, "--report", tmp_path / "missing" / "report.html")[2]


@given(st.text(max_size=12), st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), max_size=3))
def test_marking_keeps_the_text_whole_and_marks_just_the_spans(text, spans):
    pieces = marked_pieces(text, spans)
    assert "".join(piece for piece, _ in pieces) == text
    flags = [marked for piece, marked in pieces for _ in piece]
    assert flags == [any(start <= index < end for start, end in spans) for index in range(len(text))]


def test_the_cache_follows_a_models_weights_not_its_name(vipg, write, scorer, tmp_path, monkeypatch):
    model = shutil.copytree(scorer, tmp_path / "model")
    command = ["evaluate", "--sources", write("s.txt", ["A dog runs."]), "--outputs", write("o.txt", ["A cat sits."])]
    command += ["--metrics", "bertscore", "--bertscore-model", model, "--bertscore-layer", 1, "--json"]
    cached = [*command, "--cache", tmp_path / "scores.db"]
    first = vipg(*cached)[1]
    with monkeypatch.context() as patch:
        patch.delattr(bertscore, "load_scorer")
        assert vipg(*cached)[1] == first
    BertModel(BertConfig.from_pretrained(model, initializer_range=1.0)).save_pretrained(model)
    assert first != vipg(*cached)[1] == vipg(*command)[1]


def test_paraphrases_in_columns_are_scored_not_their_sources(vipg, write):
    sources = write("sources.txt", ["A dog runs.", "123", "A cat sits.", "A man waves."])
    outputs = sources.with_name("outputs.jsonl")
    file_runs.paraphrase("--input", sources, "--output", outputs, "--layout", "columns")
    scores = vipg("evaluate", "--sources", sources, "--outputs", outputs, "--metrics", "unchanged", "--json")[1]
    assert json.loads(scores) == {"unchanged": 25}


@given(st.lists(st.sampled_from(["a", ""]), max_size=20), st.integers(1, 10), st.integers())
def test_a_larger_sample_holds_a_smaller_one(lines, size, seed):
    smaller = sample_lines(lines, size, seed)
    assert len(smaller) == min(size, lines.count("a")) and all(lines[index] for index in smaller)
    assert set(smaller) <= set(sample_lines(lines, size + 1, seed))


def test_intervals_have_their_textbook_widths():
    assert share_interval([100] * 10) == pytest.approx((72.25, 100), abs=0.01)
    assert mean_interval([0, 20] * 200) == pytest.approx((10 - 1.96 * 0.5, 10 + 1.96 * 0.5), abs=0.1)
    assert mean_interval([5]) is None


def test_a_looping_output_fails_as_an_empty_one_does(vipg, write, scorers, tmp_path):
    for index in (1, 5, 7):
        scorers = [*scorers[:index], shutil.copytree(scorers[index], tmp_path / str(index)), *scorers[index + 1 :]]
        AutoTokenizer.from_pretrained(scorers[index], model_max_length=64).save_pretrained(scorers[index])
    outputs = [write("loop.txt", ["A man rides" + " a bike" * 600]), write("empty.txt", [""])]
    command = ["evaluate", "--sources", write("s.txt", ["A man is riding a bike."]), "--outputs", *outputs, "--json"]
    scores = json.loads(vipg(*command, *scorers)[1])
    for metric in ("bertscore", "perplexity", "same_meaning", "facts_kept"):
        assert scores["loop"][metric] == scores["empty"][metric]


def test_the_papers_files_are_read_under_their_own_names(vipg, tmp_path):
    source, theirs, ours = (tmp_path / name for name in ("flickr.src", "autoencoder_topp_0.9.flickr", "paper.txt"))
    for file in (source, theirs):
        file.write_text("a man , a dog , and a cat sit .\na girl , a boy , and a woman run .\n")
    assert vipg("paraphrase", "--model", "paper", "--input", source, "--output", ours)[0] == 0
    status, output, _ = vipg("evaluate", "--sources", source, "--outputs", theirs, ours, "--metrics", "unchanged")
    assert status == 0 and re.search(r"autoencoder_topp_0\.9 +\| +100", output)
