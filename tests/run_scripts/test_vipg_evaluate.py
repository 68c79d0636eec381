import json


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
