import csv
import json
from collections import Counter

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from run_scripts.studies.ratings.agreement import exact_agreement, krippendorff_alpha
from run_scripts.studies.ratings.rubrics import RUBRICS
from run_scripts.studies.ratings.sheets import read_sheet, write_sheet
from run_scripts.studies.ratings.study import Item, deal_items, plan_study

TEXTS = {
    "sources": ["Two dogs run.", "A red car stops.", "", "A café is open.", "A man sits."],
    "careful": ["Two dogs are running.", "A red car is stopping.", "", "a café is open", "A man is seated."],
    "careless": ["Three dogs run.", "A blue car stops.", "", "A tea @-@ shop &apos;s shut.", "A man is seated."],
}
IDS = {"q10000001", "q10000002"}


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(path, answer):
    rows = [row | answer(row["rewording"]) for row in read_csv(path)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def make_sheets(vipg, tmp_path):
    for name, lines in TEXTS.items():
        (tmp_path / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
    sources, *outputs = (tmp_path / f"{name}.txt" for name in TEXTS)

    def make(*options, folder="study"):
        arguments = ["--sources", sources, "--outputs", *outputs, "--folder", tmp_path / folder, *options]
        status, _, error = vipg("rating-sheet", *arguments)
        return error if status else tmp_path / folder

    return make


def test_three_raters_get_every_item_in_their_own_order_and_no_system_name(make_sheets):
    sheets = sorted(make_sheets().glob("sheet-*.csv"))
    orders = [tuple(row["id"] for row in read_csv(sheet)) for sheet in sheets]
    assert len(set(orders)) == 3 and len({frozenset(order) for order in orders}) == 1
    assert len(orders[0]) == 7  # Both systems wrote the last line alike.
    assert not any("care" in sheet.read_text(encoding="utf-8") for sheet in sheets)


def test_the_seed_fixes_the_sample_and_after_skips_lines(make_sheets):
    first, again = (make_sheets("--sample", 2, folder=name) for name in "ab")
    assert (first / "sheet-1.csv").read_bytes() == (again / "sheet-1.csv").read_bytes()
    assert len(json.loads((first / "key.json").read_text())["lines"]) == 2
    assert json.loads((make_sheets("--after", 2) / "key.json").read_text())["lines"] == [4, 5]
    assert "no text after line 5" in make_sheets("--after", 5, folder="c")


def test_a_folder_that_may_hold_ratings_is_not_overwritten(make_sheets):
    make_sheets()
    assert "is not empty" in make_sheets()


def test_scales_come_back_as_means_for_the_right_systems(make_sheets, vipg):
    folder = make_sheets()
    sheets = sorted(folder.glob("sheet-*.csv"))
    for number, sheet in enumerate(sheets, 1):
        others = {"fluency": number, "lexical_diversity": 2, "syntactic_diversity": 2}
        fill(sheet, lambda text, others=others: others | {"relevance": 5 if text in TEXTS["careful"] else 1})
    _, output, error = vipg("rating-results", "--key", folder / "key.json", *sheets, "--json")
    results = json.loads(output)
    assert not error
    assert [(system["relevance"], system["fluency"]) for system in results["systems"].values()] == [(5, 2), (2, 2)]
    assert results["agreement"]["relevance"] == {"alpha": 1, "exact": 100}
    assert results["agreement"]["fluency"]["alpha"] < 0
    assert "7 of 7 items lack a rating" in vipg("rating-results", "--key", folder / "key.json", sheets[0])[2]
    assert "given twice" in vipg("rating-results", "--key", folder / "key.json", sheets[0], sheets[0])[2]


def test_the_label_read_leaves_out_unchanged_outputs_and_says_who_labelled(make_sheets, vipg, tmp_path):
    folder = make_sheets("--rubric", "labels")
    [sheet] = folder.glob("sheet-*")
    command = ["rating-results", "--key", folder / "key.json", sheet, "--model-labelled"]
    assert "has no ratings" in vipg(*command)[2]
    fill(sheet, lambda text: {"label": "OK" if text in TEXTS["careful"] else "meaning"})
    careful, careless = json.loads(vipg(*command, "--json")[1])["systems"].values()
    assert (careful["ok"], careful["items"], careful["unchanged"]) == (100, 3, 25)
    assert (careless["ok"], careless["meaning"], careless["items"]) == (25, 75, 4)
    assert "Model-labelled" in vipg(*command, "--items", tmp_path / "items.jsonl")[1]
    items = [json.loads(line) for line in (tmp_path / "items.jsonl").read_text().splitlines()]
    assert [item["line"] for item in items if item["label"] == ["meaning"]] == [1, 2, 4]


def test_a_sheet_from_another_study_is_refused(make_sheets, vipg):
    one, other = make_sheets(folder="one"), make_sheets("--sample", 3, folder="other")
    assert "another study" in vipg("rating-results", "--key", one / "key.json", other / "sheet-1.csv")[2]
    assert "is not a key" in vipg("rating-results", "--key", one / "sheet-1.csv", one / "sheet-1.csv")[2]


def test_tokenise_hides_typography(make_sheets):
    rewordings = {row["rewording"] for row in read_csv(make_sheets("--tokenise") / "sheet-1.csv")}
    assert {"two dogs are running .", "a tea-shop 's shut ."} <= rewordings


@given(st.integers(1, 20), st.integers(1, 3), st.integers(0, 4), st.integers())
def test_each_item_goes_to_enough_raters_and_the_loads_are_even(lines, per_item, spare, seed):
    study = plan_study(["a"] * lines, {"system": ["b"] * lines}, range(lines), "scales", per_item, seed)
    hands = deal_items(study, per_item + spare, seed)
    assert Counter(name for hand in hands for name in set(hand)) == dict.fromkeys(study.items, per_item)
    assert max(map(len, hands)) - min(map(len, hands)) <= 1


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    risky = ["=1+1", "+44 dogs", "- a dog", "@home", "007", "1/2", "May 5", "TRUE", "1e5", "\t=A1"]
    plain = ["2 dogs run; one sits", 'a "stop" sign, a café', "May is here"]
    items = {f"q{index}": Item(1, text, text, ["system"]) for index, text in enumerate(risky + plain)}
    for name in ("sheet.csv", "sheet.xlsx"):
        write_sheet(tmp_path / name, items, RUBRICS["labels"])
    shown = [text.replace("\t", " ") for text in risky]
    assert [row["rewording"] for row in read_csv(tmp_path / "sheet.csv")] == [f"'{text}" for text in shown] + plain
    cells = openpyxl.load_workbook(tmp_path / "sheet.xlsx").active["C"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in shown + plain]


def test_a_filled_workbook_is_read(make_sheets, vipg):
    folder = make_sheets("--format", "xlsx", "--raters", 1)
    book = openpyxl.load_workbook(folder / "sheet-1.xlsx")
    for row in book.active.iter_rows(min_row=2, min_col=4):
        for cell, answer in zip(row, (4, 3.0, "2", 1), strict=True):
            cell.value = answer
    book.save(folder / "sheet-1.xlsx")
    _, output, _ = vipg("rating-results", "--key", folder / "key.json", folder / "sheet-1.xlsx", "--json")
    careful = json.loads(output)["systems"]["careful"]
    assert [careful[question] for question in RUBRICS["scales"].questions] == [4, 3, 2, 1]


@pytest.mark.parametrize(
    "saved",
    [
        "id;source;label\r\nq10000001;a café, open;OK\r\nq10000002;b; meaning \r\n".encode("cp1252"),
        "id\tsource\tlabel\nq10000001\ta café\tok\nq10000002\tb\tmeaning\n".encode("utf-16"),
        b'Read by Kim,,\n\nLabel,Notes, ID\nmeaning,"two\nlines",q10000002\n,,\nok,,Q10000001\n2,,Total\n',
        b"\xef\xbb\xbfid,label\rq10000001,ok\rq10000002,meaning\rq10000001,ok",
    ],
)
def test_sheets_are_read_as_people_save_them(saved, tmp_path):
    (tmp_path / "sheet.csv").write_bytes(saved)
    ratings = read_sheet(tmp_path / "sheet.csv", IDS, RUBRICS["labels"], "utf-16" if b"\0" in saved else "utf-8")
    assert ratings == {"q10000001": {"label": "ok"}, "q10000002": {"label": "meaning"}}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("q10000001;4,0;6;1;1", "row 2: fluency is '6'"),
        ("q10000001;3,5;1;1;1", "row 2: relevance is '3,5'"),
        ("q10000001;1;1;1;1\nq10000001;2;1;1;1", "row 3: q10000001 has another relevance"),
        (";1;1;1;1", "row 2: the row is rated, but has no id"),
    ],
)
def test_a_doubtful_rating_is_an_error_that_names_its_row(rows, message, tmp_path):
    (tmp_path / "sheet.csv").write_text(f"id;Relevance;fluency;lexical diversity;syntactic_diversity\n{rows}")
    with pytest.raises(ValueError, match=message):
        read_sheet(tmp_path / "sheet.csv", IDS, RUBRICS["scales"])


def test_alpha_matches_the_standard_worked_example_with_missing_answers():
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11", "3"]
    assert krippendorff_alpha(units) == pytest.approx(0.743, abs=5e-4)
    assert krippendorff_alpha(units, order="12345") == pytest.approx(0.815, abs=5e-4)
    assert krippendorff_alpha(["11", "11"]) is None
    assert exact_agreement(["112", "1"]) == pytest.approx(100 / 3)
