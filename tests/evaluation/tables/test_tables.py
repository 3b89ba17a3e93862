import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcipress.evaluation.tables.table import read_table

ROLES = {"person": ["person", "subject"], "onset": ["onset"], "event": ["trial_type"]}
CLEAN = "person,onset,trial_type\n007,0.5,gauché\nNA,1200.25,right hand\nJosé,n/a,1\n"
ROWS = [("007", 0.5, "gauché"), ("NA", 1200.25, "right hand"), ("José", None, "1")]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(path):
    table = read_table(path, ROLES, list(ROLES))
    return table.rows.select("person", table.numbers("onset"), "event").rows()


def saved(folder, content, name="é vents.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        SEMICOLONS,
        f"sep=;\n{SEMICOLONS}",
        f"Onset, by person; exported 3 May\n\n{CLEAN}",
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("person,onset,trial_type", " Subject , ONSET,Trial Type"),
        CLEAN.replace("right hand", '"right hand"').replace(",", ", "),
        CLEAN.replace("gauché\n", "gauché,\n"),
        CLEAN.replace("\nNA", "\nperson,onset,trial_type\nNA"),
        CLEAN.replace("right hand", "right\xa0hand").replace("é", "e\u0301"),
        CLEAN.replace("0.5", '"0,5"').replace("1200.25", '"1200,25"'),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_rows(tmp_path, content):
    assert read(saved(tmp_path, content)) == ROWS


def test_a_little_utf8_in_a_table_of_numbers_is_not_taken_for_windows_1252(tmp_path):
    rows = "".join(f"{name},{number}.25,-{number}\n" for name in ("007", "瞅鳞疾郴") for number in range(4))
    assert read(saved(tmp_path, f"person,onset,trial_type\n{rows}"))[-1][0] == "瞅鳞疾郴"


def test_a_workbook_is_read_from_the_sheet_and_row_that_hold_the_header(tmp_path, refusal):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Events")
    for row in [[], ["My events"], ["Person", "Onset", "Trial type"], *ROWS[:2], [], ["José", "n/a", 1]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == ROWS

    sheet["B5"] = "soon"
    book.save(tmp_path / "a.xlsx")
    assert "a.xlsx:5: Onset is 'soon'" in refusal(read, tmp_path / "a.xlsx")
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    assert "the sheets Events, Events Copy" in refusal(read, tmp_path / "a.xlsx")


def test_a_workbook_keeps_tiny_numbers_apart(tmp_path):
    book = openpyxl.Workbook()
    for row in [["person", "onset", "trial_type"], ["a", 1.5e-12, "x"], ["b", 0.123456789012, "x"]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [row[1] for row in read(tmp_path / "a.xlsx")] == [1.5e-12, 0.123456789012]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (b"\x89PNG\r\n\x00\x00\x81\x8d", "not text"),
        ("person,time,trial_type\n1,2,3\n", ":1: there is no column 'onset' among person, trial_type, time"),
        ("Title\n" + CLEAN + "4,5,5,left\n", ":6: this row has 4 cells"),
        (CLEAN + '4,5,"left\n5,6,right\n', ":5: a quote is not closed"),
        (CLEAN + '4,5,"two\nlines"\n5,soon,x\n', ":7: onset is 'soon'"),
        (CLEAN + "4,inf,x\n", "not finite"),
        (CLEAN + '4,"5,5",x\n', "other rows have a decimal point"),
        ("person\tonset\ttrial_type\n1\t1,250\tx\n", "may group thousands"),
        ("person;onset;trial_type;rating\n1;1.250;x;3,5\n", "may group thousands"),
        ("person,onset,Onset,trial_type\n1,2,3,x\n", "two columns have one name"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, refusal, content, message):
    assert message in refusal(read, saved(tmp_path, content))


def test_a_damaged_workbook_is_refused(tmp_path, refusal):
    assert "cannot be read" in refusal(read, saved(tmp_path, CLEAN, "a.xlsx"))


cells = st.text('ab1 ,;\t"é左\n', min_size=1, max_size=6).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path, rows, separator, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("person", "trial_type"), *rows])
    table = read_table(saved(tmp_path, text.getvalue().encode(encoding)), ROLES, ["person", "event"])
    assert table.rows.select("person", "event").rows() == rows
