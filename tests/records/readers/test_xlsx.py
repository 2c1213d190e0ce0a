import gzip
from datetime import date, datetime, time, timedelta
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.readers.number_format import show_date, show_number
from fairseq_t2t.records.schemas import TableSchema


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def read(book, folder):
    book.save(folder / "a.xlsx")
    return [dict(record.fields) for record in TableSchema().read(folder / "a.xlsx")]


def test_cells_are_read_as_the_sheet_shows_them(tmp_path):
    book = workbook(["Shops"], [], ["ID", "price", "since", "open", "note"], [7, 1.5, date(2019, 3, 4), True, "NA"])
    for cell, code in {"A4": "000", "B4": "0.00", "C4": "d mmmm yyyy"}.items():
        book.active[cell].number_format = code
    expected = {"id": "007", "price": "1.50", "since": "4 March 2019", "open": "TRUE", "note": "NA"}
    assert read(book, tmp_path) == [expected]
    (tmp_path / "a.xlsx.gz").write_bytes(gzip.compress((tmp_path / "a.xlsx").read_bytes()))
    [record] = TableSchema().read(tmp_path / "a.xlsx.gz")
    assert dict(record.fields) == expected
    assert record.place.endswith("row 4")


CELLS = st.text('ab é,;\n"07.<&', min_size=1, max_size=8).filter(str.strip) | st.integers(-(10**9), 10**9)


@settings(max_examples=30)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4))
def test_whatever_a_workbook_holds_is_read_back(tmp_path_factory, rows):
    found = read(workbook(["x", "y"], *rows), tmp_path_factory.getbasetemp())
    assert found == [{"x": str(x).strip(), "y": str(y).strip()} for x, y in rows]


def test_a_merged_cell_belongs_to_every_row_that_it_spans(tmp_path):
    book = workbook(["name", "city"], ["Ada", "Köln"], ["Bo"], ["Cy"])
    book.active.merge_cells("B2:B3")
    assert [row.get("city") for row in read(book, tmp_path)] == ["Köln", "Köln", None]


def test_the_sheet_with_the_data_is_chosen_and_the_others_are_reported(tmp_path, caplog):
    book = workbook(["Read me first"])
    for title, name in (("Old", "Bo"), ("Shops", "Ada")):
        book.create_sheet(title).append(["name", "text"])
        book[title].append([name, "Hello."])
    book["Old"].sheet_state = "hidden"
    assert read(book, tmp_path) == [{"name": "Ada"}]
    assert 'reading the sheet "Shops" and not "Sheet"' in caplog.text


@pytest.mark.parametrize(
    ("value", "code", "message"),
    [
        ("=1+1", "General", "row 2: the formula in B2 has no saved result"),
        ("#DIV/0!", "General", "row 2: B2 shows the error"),
        (1.5, "# ?/?", "row 2: the number format"),
        (45322, '[$-411]ggge"年"m"月"d"日"', "row 2: the number format of B2"),
        (45322, "ggge", "row 2: the number format of B2"),
        (45322, "d/m/bbbb", "row 2: the number format of B2"),
        (45322, "[$-1070000]d/m/yyyy", "row 2: the number format of B2"),
        (45322, "[$-60401]d/m/yyyy", "row 2: the number format of B2"),
        (12, "[DBNum1]General", "row 2: the number format of B2"),
    ],
)
def test_a_cell_that_would_be_misread_is_refused(tmp_path, value, code, message):
    book = workbook(["a", "b"], [1, value])
    book.active["B2"].number_format = code
    with pytest.raises(InputError, match=message):
        read(book, tmp_path)


@pytest.mark.parametrize("code", [*range(27, 37), *range(50, 59), 71, 81])
def test_a_date_in_a_regions_own_format_is_never_read_as_a_number(tmp_path, code):
    book = workbook(["a", "b"], ["x", 45322], ["y", 7])
    book.active["B2"].number_format = "0"
    book.active["B2"]._style.numFmtId = code
    book.save(tmp_path / "a.xlsx")
    bad, good = TableSchema().scan(tmp_path / "a.xlsx")
    assert bad.reason.startswith("the number format of B2") and good.fields == (("a", "y"), ("b", "7"))


@pytest.mark.parametrize("shared", [False, True])
def test_escapes_are_read_as_the_characters_that_they_stand_for(tmp_path, shared):
    stored, path = "a_x000A_b_x000D__x000A_c_xD83C__xDF77_ _x005F_x000A_", tmp_path / "a.xlsx"
    workbook(["note"], [stored]).save(path)
    if shared:  # As Excel stores text.
        with ZipFile(path) as book:
            parts = {name: book.read(name).decode() for name in book.namelist()}
        sheet, inline = "xl/worksheets/sheet1.xml", f't="inlineStr"><is><t>{stored}</t></is>'
        assert inline in parts[sheet]
        parts[sheet] = parts[sheet].replace(inline, 't="s"><v>0</v>')
        parts["xl/sharedStrings.xml"] = f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>{stored}</t></si></sst>'
        listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", listed)
        with ZipFile(path, "w") as book:
            for name, text in parts.items():
                book.writestr(name, text)
    assert next(TableSchema().read(path)).fields == (("note", "a\nb\nc🍷 _x000A_"),)


def test_hidden_rows_and_columns_are_left_out_and_counted(tmp_path, caplog):
    rows = [["name", "cost", "margin", "city"], ["Ada", 1, "=B2*2", "Köln"], ["Bo", 2, 3], ["Cy", 3, 4, "Bonn"], ["Di"]]
    book = workbook(*rows)
    book.active.merge_cells("D2:D3")
    book.active.column_dimensions.group("B", "C", hidden=True)
    book.active.row_dimensions[2].hidden = book.active.row_dimensions[5].hidden = True
    book.save(tmp_path / "a.xlsx")
    records = list(TableSchema().read(tmp_path / "a.xlsx"))
    assert [record.cells for record in records] == [{"name": "Bo", "city": "Köln"}, {"name": "Cy", "city": "Bonn"}]
    assert records[1].place.endswith("row 4")
    assert "hidden cells are left out (rows: 2, columns: 2)" in caplog.text


def test_the_lower_row_of_a_merged_header_names_the_columns(tmp_path):
    book = workbook(["name", "Price", None, "text"], [None, "bottle", "case"], ["Ada", 9, 50, "Hello."])
    for cells in ("A1:A2", "B1:C1", "D1:D2"):
        book.active.merge_cells(cells)
    assert read(book, tmp_path) == [{"name": "Ada", "bottle": "9", "case": "50"}]


def test_an_empty_cut_off_or_oversized_workbook_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="is empty"):
        read(workbook(), tmp_path)
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "a.xlsx").read_bytes()[:-100])
    with pytest.raises(InputError, match=r"cut\.xlsx: not an xlsx workbook"):
        next(TableSchema().read(tmp_path / "cut.xlsx"))
    monkeypatch.setattr("fairseq_t2t.records.readers.xlsx.MAX_DOCUMENT_SIZE", 40_000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(workbook(["a"], ["x" * 30_000]), tmp_path)


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (12.0, "General", "12"),
        (1234567890123456, "General", "1234567890123456"),
        (-5, "@", "-5"),
        (2.675, "0.00", "2.68"),
        (-0.001, "0.00", "0.00"),
        (0.5, "#.##", ".5"),
        (1234567.5, "#,##0.00", "1,234,567.50"),
        (0.125, "0.0%", "12.5%"),
        (-20, '"£"#,##0', "-£20"),
        (-20, "#,##0.00_);[Red](#,##0.00)", "(20.00)"),
        (9.5, "#,##0.00\\ [$€-407]", "9.50 €"),
        (0, '_(* #,##0.00_);_(* \\(#,##0.00\\);_(* "-"??_);_(@_)', "-"),
        (-1234.5, BUILTIN_FORMATS[44], "$(1,234.50)"),
        (5551234, "000-0000", "555-1234"),
        (1500000, '0.0,,"M"', "1.5M"),
        (99999, "0.00E+00", "1.00E+05"),
        (3, 'General" kg"', "3 kg"),
    ],
)
def test_number_formats(value, code, shown):
    assert show_number(value, code) == shown


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (datetime(2019, 3, 4), "mm-dd-yy", "2019-03-04"),
        (datetime(2019, 3, 4), "dd/mm/yy;@", "04/03/19"),
        (datetime(2019, 3, 4), "[$-1010409]d/m/yyyy", "4/3/2019"),
        (datetime(2019, 3, 4), 'yyyy"年"m"月"d"日"', "2019年3月4日"),
        (datetime(2019, 3, 4), '[$-409]dddd", "mmm\\ d', "Monday, Mar 4"),
        (datetime(2019, 3, 4, 0, 5), "m/d/yyyy h:mm AM/PM", "3/4/2019 12:05 AM"),
        (time(0, 3, 15, 500_000), "mm:ss.0", "03:15.5"),
        (time(0, 3, 15, 999_000), "mm:ss", "03:16"),
        (datetime.max, "yyyy-mm-dd", "9999-12-31"),
        (timedelta(hours=26, minutes=7), "[h]:mm", "26:07"),
    ],
)
def test_date_formats(value, code, shown):
    assert show_date(value, code) == shown


@given(st.integers(-(10**12), 10**12))
def test_two_decimals_agree_with_pythons_formatting(cents):
    assert show_number(cents / 100, "#,##0.00") == f"{cents / 100:,.2f}"
