import csv
import gzip
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.limits import MAX_FIELDS, MAX_NAMED_ROWS, MAX_ROW_CHARACTERS
from fairseq_t2t.records.schemas import MeaningSchema, TableSchema

CLEAN = 'id,name,price,text\n007,Zoë,1.50,"Zoë, at 1.50."\n8,NA,,true\n'
EXPECTED = [
    ((("id", "007"), ("name", "Zoë"), ("price", "1.50")), "Zoë, at 1.50."),
    ((("id", "8"), ("name", "NA")), "true"),
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="rows.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(TableSchema().read(tmp_path / name))

    return read


SAVED = {
    "clean": CLEAN,
    "semicolons": "id;name;price;text\n007;Zoë;1.50;Zoë, at 1.50.\n8;NA;;true",
    "tabs": "id\tname\tprice\ttext\n007\tZoë\t1.50\tZoë, at 1.50.\n8\tNA\t\ttrue\n",
    "separator line": "sep=;\nid;name;price;text\n007;Zoë;1.50;Zoë, at 1.50.\n8;NA;;true",
    "spaces after commas": 'id, name, price, text\n007, Zoë, 1.50, "Zoë, at 1.50."\n8, NA, , true\n',
    "other order and case": ' TEXT ,Price,Name,ID\n"Zoë, at 1.50.",1.50, Zoë ,007\ntrue,,NA,8\n',
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "title": "Prices,,,\nSaved on,Monday\n\n" + CLEAN,
    "row numbers": ',id,name,price,text\n0,007,Zoë,1.50,"Zoë, at 1.50."\n1,8,NA,,true\n',
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, way):
    assert [(record.fields, record.target) for record in read(SAVED[way])] == EXPECTED


def test_cells_keep_the_users_headers_and_spaces(read):
    assert read(" Name ,City\nAda , \n")[0].cells == {" Name ": "Ada ", "City": " "}


def test_rows_are_numbered_as_in_a_spreadsheet(read):
    records = read('Title\n\nname,note\nAda,"two\nlines"\n\nBo,x\n')
    assert [record.place.rpartition(", ")[2] for record in records] == ["row 4", "row 6"]
    assert dict(records[0].fields)["note"] == "two\nlines"


def test_a_value_spelt_like_the_target_is_not_taken_for_the_header(read):
    assert [dict(record.fields)["kind"] for record in read("name,kind\nAda,text\nBo,image\n")] == ["text", "image"]


def test_decimal_commas_do_not_make_the_comma_the_separator(read):
    records = read("Prices, in euros\nname;price\nAda;1,50\nBo;2,25\n")
    assert [dict(record.fields)["price"] for record in records] == ["1,50", "2,25"]


@pytest.mark.parametrize(
    ("content", "count", "warning"),
    [
        ("Title\na,b\n1,2\n", 1, "row 2 is taken as the header"),
        ("a,b,c\n1,2,3\n4,5\n", 2, "row 3: fewer cells"),
    ],
)
def test_doubtful_rows_are_reported(read, caplog, content, count, warning):
    assert len(read(content)) == count
    assert warning in caplog.text


FAULTS = {
    "is empty": "",
    "only a header": "a,b\n",
    "line 2: this is not UTF-8": CLEAN.encode("cp1252"),
    "line 1: holds a NUL": CLEAN.encode("utf-16-le"),
    "line 1: this is not UTF-8": "a,b".encode("utf-16") + b"\0",
    'row 1: the name "NAME" is used twice': "name,NAME\na,b\n",
    'row 3: column 3 holds " Zed"': "a,b\n1,2\n3,Ada, Zed\n",
    'row 2: column 2 holds " Ada"': "name\nZed, Ada\nYu, Bo\n",
    "row 4: 3 cells where the other rows have 2": "a,b\n1,2\n3,\n1,200,\n",
    "row 3: a quote is not closed": 'a,b\n1,2\n"3,4\n5,6\n',
    "row 2: a quote is not closed": 'a,b\n"1,2\n3,"4"\n',
    "row 3: the header is repeated": "a,b\n1,2\na,b\n",
    "row 2: the record is empty": "a,text\n,Hello.\n",
    "Markdown fence": "```csv\na,b\n1,2\n```\n",
    "damaged or cut off": gzip.compress(CLEAN.encode())[:-12],
    "line 2: longer than the limit": "a,b\n1," + "x" * MAX_ROW_CHARACTERS,
    "row 2: longer than the limit": 'a,b\n1,"' + ("x" * 999 + "\n") * 1001,
    "row 1: more fields than the limit": ",".join(map(str, range(MAX_FIELDS + 1))) + "\n1,2\n",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_file_and_row(read, message):
    with pytest.raises(InputError, match=r"rows\.csv") as caught:
        read(FAULTS[message])
    assert message in str(caught.value)


def test_what_is_not_a_readable_file_is_refused(tmp_path):
    for path, message in [(tmp_path / "no.csv", "no such file"), (tmp_path, "cannot be read"), ("a.xls", "as xlsx")]:
        with pytest.raises(InputError, match=message):
            next(TableSchema().read(path))


def test_a_long_value_and_line_ends_across_chunks_survive(read):
    records = read("a,b\r\n1," + "é é" * 70_000 + "\r\n" + "3,4\r\n" * 20_000)
    assert dict(records[0].fields)["b"] == "é é" * 70_000
    assert records[-1].place.endswith("row 20002")


def test_rows_arrive_before_the_end_of_the_file_is_read(tmp_path):
    (tmp_path / "rows.csv").write_bytes(b"a,b\n" + b"1,2\n" * 50_000 + b"\xff")
    assert next(TableSchema().read(tmp_path / "rows.csv")).fields == (("a", "1"), ("b", "2"))


VALUES = st.text('ab é,;|\t\n"07.', max_size=8)


@given(st.lists(st.tuples(*[st.text('ab é,;"(07.', min_size=1, max_size=8).filter(str.strip)] * 2), min_size=1))
def test_any_list_of_meanings_is_read_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "meanings.txt"
    path.write_text("".join(f"x[{x}], y[{y}]\n" for x, y in rows), encoding="utf-8")
    assert [r.fields for r in MeaningSchema().read(path)] == [(("x", x.strip()), ("y", y.strip())) for x, y in rows]


@given(st.lists(st.tuples(VALUES.filter(str.strip), VALUES, VALUES), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_whatever_a_spreadsheet_writes_is_read_back(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("x", "y", "z"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    try:
        assert [tuple(record.cells.values()) for record in TableSchema().read(path)] == rows
    except InputError as error:  # Only a value that looks like whole rows may be refused.
        assert "a quote here pairs with a later one" in str(error)
        assert any("\n" in cell and separator in cell for row in rows for cell in row)


@pytest.mark.parametrize("separator", "\t,;|")
@pytest.mark.parametrize(
    ("lines", "row"),
    [
        (["Ada/Sol/1", 'Bo/"/2', "Cy/Luna/3", 'Di/"/4'], 3),
        (['Ada/"Best buy/1', 'Bo/screen 10"/2', "Cy/big/3"], 2),
        (['Ada/"Best buy/1', "", "Bo/thin/2", 'Cy/big/3"'], 2),
        (['"Ada/x/1', "Bo/thin/2", 'Cy"/big/3'], 2),
    ],
)
def test_stray_quotes_never_merge_rows(read, separator, lines, row):
    with pytest.raises(InputError, match=f"row {row}: a quote here pairs with a later one"):
        read("\n".join(["name/note/price", *lines]).replace("/", separator))


def test_stray_quotes_within_a_line_spoil_only_that_row(tmp_path):
    (tmp_path / "a.tsv").write_text('a\tb\tc\td\nAda\t"\t"\t1\nBo\t"Best" buy\tx\t2\nCy\t10"\ty\t3\nDi\t"z\tz\t4\n')
    dittos, trailing, inches, unclosed = TableSchema().scan(tmp_path / "a.tsv")
    assert dittos.reason.startswith("a quote here pairs") and dittos.cells == {"a": "Ada", "b": '"', "c": '"', "d": "1"}
    assert trailing.reason == unclosed.reason and trailing.reason.startswith("a quote is not closed")
    assert dict(inches.fields)["b"] == '10"'


@pytest.mark.parametrize("note", ["12 High St\nLondon, UK", "One, two.\n\nThree, four.", 'A "b"\nc,d,e'])
def test_a_value_of_several_lines_is_one_value(read, note):
    quoted = note.replace('"', '""')
    assert [dict(record.fields)["note"] for record in read(f'name,note\nAda,"{quoted}"\nBo,x\n')] == [note, "x"]


@pytest.mark.parametrize(("encoding", "name"), [("windows-1252", "Zoë’s €"), ("shift_jis", "東京"), ("cp1251", "Вума")])
def test_another_encoding_is_read_when_it_is_named(tmp_path, encoding, name):
    for file, text in {"a.csv": f"name\n{name}\n", "a.json": f'[{{"name": "{name}"}}]'}.items():
        (tmp_path / file).write_bytes(text.encode(encoding))
        assert next(TableSchema(encoding=encoding).read(tmp_path / file)).fields == (("name", name),)
        with pytest.raises(InputError, match=r"not UTF-8 text.*--encoding"):
            next(TableSchema().read(tmp_path / file))
    for unknown in ("klingon", "rot13"):
        with pytest.raises(InputError, match=f'no encoding "{unknown}"'):
            next(TableSchema(encoding=unknown).read(tmp_path / "a.csv"))


@pytest.mark.parametrize(
    "prose",
    [
        "The mill was built in 1820, and it burned down twice.\n\nIts owner, a widow, built it again in stone.\n",
        "Chapter 1\n\nThe mill was built in 1820 and it\nburned down twice before the\nwar came.\n",
        "It rained.\nThe river rose.\n",
        "磨坊建于1820年。\n它两次被烧毁。\n",
    ],
)
def test_prose_is_not_a_table(read, prose):
    with pytest.raises(InputError, match=r"a\.txt: this is running text, not a table"):
        read(prose, "a.txt")


@pytest.mark.parametrize(
    "table",
    [
        "name\nAda\n",
        "name, note\nAda, She wrote the first program of all.\n",
        "name\tWhat did you like about it?\nAda\tAll.\n",
    ],
)
def test_a_table_in_a_text_file_is_not_prose(read, table):
    assert dict(read(table, "a.txt")[0].fields)["name"] == "Ada"


def test_every_bad_row_is_named_at_once_up_to_a_limit(read):
    def named(bad):
        with pytest.raises(InputError) as caught:
            read("a,b\n" + "w,x\nw,x\ny,z,extra\n" * bad)
        return re.findall(r"row (\d+): (.{9})", str(caught.value))

    assert named(3) == [(row, "column 3 ") for row in ("4", "7", "10")]
    assert [cause for _, cause in named(500)] == ["column 3 "] * MAX_NAMED_ROWS + ["this row "]
