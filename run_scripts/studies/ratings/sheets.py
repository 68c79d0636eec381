"""Rating sheets as CSV or Excel files: writing blank ones, and reading them as spreadsheets save them."""

import csv
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from zipfile import BadZipFile

from processors.datafiles.formats.delimited_writer import table_line
from processors.datafiles.formats.dialects import named_table
from processors.datafiles.origins import Origin
from run_scripts.options.command_line import require
from run_scripts.studies.ratings.rubrics import Rubric
from run_scripts.studies.ratings.study import Item

# One rater's answers: by item id, then by question.
Ratings = dict[str, dict[str, str]]

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+"
# What a spreadsheet would take for a formula, a truth value, a number, a date or a time.
# The repeats are possessive: otherwise each "June" can be read in two ways, and a list of dates takes for ever.
_NOT_TEXT = re.compile(rf"[=+\-@'].*|true|false|(?=.*\d)(?:[\W\d]|{_MONTH}|[ap]m|e)++", re.IGNORECASE | re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def write_sheet(path: Path, items: Mapping[str, Item], rubric: Rubric) -> None:
    header = ["id", "source", "rewording", *rubric.questions]
    rows = [[name, _CONTROL.sub(" ", item.source), _CONTROL.sub(" ", item.output)] for name, item in items.items()]
    if path.suffix == ".xlsx":
        _write_workbook(path, header, rows, rubric)
        return
    # Excel reads UTF-8 only after a byte order mark. Quotes keep a text whole where cells are split at semicolons.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerow(header)
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        for row in rows:
            cells = [f"'{cell}" if _NOT_TEXT.fullmatch(cell.strip()) else cell for cell in row]
            writer.writerow(cells + [""] * len(rubric.questions))


def _write_workbook(path: Path, header: list[str], rows: list[list[str]], rubric: Rubric) -> None:
    require("studies", "openpyxl")
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "Ratings", "A2"
    for row in [header, *rows]:
        sheet.append(row)
    for cells in sheet.iter_rows(max_col=3):
        for cell in cells:
            cell.data_type, cell.number_format = "s", "@"  # Never a formula, even once edited.
            cell.alignment = Alignment(wrap_text=True, vertical="top")
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = 55 if cell.column in (2, 3) else 20
    choices = DataValidation(type="list", formula1=f'"{",".join(rubric.answers)}"', showErrorMessage=True)
    choices.add(f"D2:{sheet.cell(1, len(header)).column_letter}{len(rows) + 2}")
    sheet.add_data_validation(choices)
    help_page = book.create_sheet("Instructions")
    for line in rubric.instructions.splitlines():
        help_page.append([line])
    book.save(path)


def read_sheet(path: Path, ids: Container[str], rubric: Rubric, encoding: str = "utf-8") -> Ratings:
    """Rows and columns may be reordered or added, and a title may stand above them. Blank answers are left out."""
    ratings: Ratings = {}
    for number, row in _rows(path, ("id", *rubric.questions), encoding):
        place, name = f"{path}, row {number}", row.pop("id").lower()
        filled = {question: cell for question, cell in row.items() if cell}
        if name not in ids:
            if re.fullmatch(r"q\d+", name):
                raise ValueError(f"{place}: the key has no item {name}. Is this sheet from another study?")
            # Anything else is a note or a total, unless it has an answer to every question.
            if not name and all(_plain(cell) in rubric.answers for cell in row.values()):
                raise ValueError(f"{place}: the row is rated, but has no id.")
            continue
        for question, cell in filled.items():
            answer = _plain(cell)
            if answer not in rubric.answers:
                raise ValueError(f"{place}: {question} is {cell!r}. Use one of {', '.join(rubric.answers)}.")
            if ratings.setdefault(name, {}).setdefault(question, answer) != answer:
                raise ValueError(f"{place}: {name} has another {question} above. Give each rater a file of their own.")
    return ratings


def _plain(answer: str) -> str:
    """`OK` as `ok`, and `4.0` or `4,00` as `4`."""
    return re.sub(r"(?<=\d)[.,]0*$", "", answer.lower().lstrip("'"))


def _rows(path: Path, columns: Sequence[str], encoding: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The cells of `columns`, in each row below the first that names them all."""
    # Ids and answers are ASCII, so a spreadsheet's one-byte encoding spoils only texts, which aren't read.
    is_workbook = path.suffix.lower() == ".xlsx"
    pages = _workbook_pages(path) if is_workbook else [list(Origin(path, encoding, errors="replace").lines())]
    if not (table := next(filter(None, (named_table(lines, columns) for lines in pages)), None)):
        raise ValueError(f"{path}: no row names the columns {', '.join(columns)}. Save the sheet as CSV or .xlsx.")
    header, records = table
    if twice := [column for column in columns if header.cells.count(column) > 1]:
        raise ValueError(f"{path}: two columns are named {twice[0]}. Give each rater a file of their own.")
    for number, record in enumerate(records, header.number + 1):
        named = dict(zip(header.cells, record.cells, strict=False))
        yield number, {column: named.get(column, "").strip() for column in columns}


def _workbook_pages(path: Path) -> Iterator[list[str]]:
    require("studies", "openpyxl")
    from openpyxl import load_workbook

    try:
        book = load_workbook(path, data_only=True)
    except (BadZipFile, KeyError) as error:
        raise ValueError(f"{path} is not an Excel workbook.") from error
    for sheet in book.worksheets:
        yield [table_line(row, ",") for row in sheet.iter_rows(values_only=True)]
