from modeling_vipg.studies.reports.habits import commonest_opening, commonest_swap
from tests import tiny

SOURCES = ["A man runs.", "A man sits.", "A man is sitting.", "A dog is there."]
OUTPUTS = ["There is a guy running.", "A guy is sitting.", "A man sits.", "There is a dog."]


def test_an_opening_counts_only_where_the_source_lacks_its_word():
    assert commonest_opening(SOURCES, OUTPUTS) == ("there", 25)


def test_a_swap_is_measured_against_its_own_chances_and_a_verb_form_is_none():
    assert commonest_swap(SOURCES, OUTPUTS, least=1) == ("man to guy", 100 * 2 / 3)
    assert commonest_swap(SOURCES, OUTPUTS, least=4) == ("", 0)


def test_the_command_prints_a_row_for_each_diversity_and_draws_them(vipg, tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(tiny.TEXTS))
    status, output, _ = vipg(
        "diversity-curve", "--sources", tmp_path / "in.txt", "--at", 0, 1, "--plot", tmp_path / "c.svg"
    )
    low, high = (float(row.split("|")[2]) for row in output.splitlines()[2:])
    assert status == 0 and low > high
    assert "<svg" in (tmp_path / "c.svg").read_text()
