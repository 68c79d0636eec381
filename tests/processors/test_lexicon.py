import pytest

from modeling_vipg import FAITHFUL_CHECKPOINT
from processors.lexicon.table import RELATED, Entry, Lexicon, everyday_lexicon

ENTRIES = [Entry("bike", "bicycle", first_to_second=7, second_to_first=3), Entry("man", "pitcher", RELATED)]


@pytest.mark.parametrize("name", ["words.tsv", "words.tsv.gz"])
def test_a_written_lexicon_reads_back_whole(name, tmp_path):
    Lexicon(ENTRIES).write(tmp_path / name)
    assert Lexicon.read(tmp_path / name).entries == ENTRIES


def test_only_equivalents_swap_and_never_through_a_third_word():
    lexicon = Lexicon([*ENTRIES, Entry("bike", "motorbike")])
    assert lexicon.equivalents("bicycle", "noun") == ["bike"]
    assert not lexicon.same("man", "pitcher", "noun")


def test_the_default_checkpoint_has_mined_nouns_that_the_fact_check_knows():
    shipped = Lexicon.read(f"{FAITHFUL_CHECKPOINT}/lexicon.tsv").entries
    assert {bool(entry.first_to_second) for entry in shipped if entry.kind == "noun"} == {True}
    assert shipped == everyday_lexicon().entries


def test_a_later_lexicon_can_demote_a_pair():
    assert not (Lexicon(ENTRIES) | Lexicon([Entry("bicycle", "bike", RELATED)])).equivalents("bike", "noun")


@pytest.mark.parametrize(
    "text",
    [
        "first,second\nsofa,couch\n",
        "First To Second,Kind,First,Second\n0,noun,sofa,couch\n",
        "\ufeffMy words\r\n\r\nFirst;Second;Relation\r\n\r\n;;\r\n Sofa ;COUCH;Equivalent\r\n",
        '"second"\t"first"\n# a remark\ncouch\tsofa',
    ],
)
def test_a_file_as_people_save_it_reads_the_same(text, tmp_path):
    (tmp_path / "words.csv").write_bytes(text.encode())
    assert Lexicon.read(tmp_path / "words.csv").entries == [Entry("sofa", "couch")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sofa\tcouch\n", "no header row"),
        ("# lexicon format 9\nfirst\tsecond\n", "format 9"),
        ("first,second\nsofa\n", "line 2 needs both"),
        ("first,second\na,b,c\n", "line 2 has more cells"),
        ("first,second,relation\nsofa,couch,same\n", "line 2: the relation must be"),
        ("first,second,relatoin\nman,pitcher,related\n", "no column 'relatoin'"),
        ("first,second,first_to_second\nsofa,couch,many\n", "line 2: a count"),
    ],
)
def test_a_bad_file_names_its_fault(text, cause, tmp_path):
    (tmp_path / "words.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        Lexicon.read(tmp_path / "words.csv")


@pytest.mark.parametrize("count", ["1200", "1200.0", "1,200", "1.200", "1 200"])
def test_a_count_may_be_written_as_a_spreadsheet_saves_it(count, tmp_path):
    (tmp_path / "words.tsv").write_text(f"first\tsecond\tfirst_to_second\nsofa\tcouch\t{count}\n")
    assert Lexicon.read(tmp_path / "words.tsv").entries[0].first_to_second == 1200
