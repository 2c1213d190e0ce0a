"""Titles, headers of two rows, and footers."""

from random import Random

import pytest

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.readers.row import BadRow
from fairseq_t2t.records.schemas import TableSchema

HEADER = "name,style,country,price\n"
BODY = "Ada,red,Chile,10\nBo,white,Peru,11\nCy,red,Chile,14\n"
WORDS = "Ada,red,Chile,low\nBo,white,Peru,high\n"


@pytest.fixture
def scan(tmp_path):
    def scan(text, **options):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        rows = TableSchema(**options).scan(tmp_path / "a.csv")
        return [row.reason if isinstance(row, BadRow) else dict(row.fields) for row in rows]

    return scan


@pytest.mark.parametrize(
    "above",
    [
        "Our list,March 2024,,\n",
        "Our list,,,March 2024\n\n",
        "Saved,2024-03-01\nBy,Export,v2\n",
        ",Wine,,Sales\n",
        "Wine,Wine,Sales,Sales\n",
    ],
)
def test_titles_and_names_of_groups_above_the_header_are_passed_over(scan, above):
    assert scan(above + HEADER + BODY) == scan(HEADER + BODY)
    assert scan(above + HEADER + WORDS, known_fields=("name", "price")) == scan(HEADER + WORDS)


def test_a_models_fields_find_the_header_under_a_title_of_full_width(scan):
    assert scan("Our list,Spring\nname,style\nAda,red\n", known_fields=("name", "style")) == scan("name,style\nAda,red")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,style,Price,\n,,bottle,case\nAda,red,9,50\n", "row 1: the header seems to take two rows"),
        ("Red,,White,\nmin,max,min,max\n1,2,3,4\n5,6,7,8\n", "row 1: the header seems to take two rows"),
        ("Our list,Spring,,\n" + HEADER + WORDS, "if row 1 is a title, or the upper row of a header of two"),
        ("name,style,country,\n" + BODY, 'column 4 holds "10" but has no name'),
    ],
)
def test_a_header_that_cannot_be_told_is_refused_with_the_cause(scan, text, cause):
    with pytest.raises(InputError, match=cause):
        scan(text)


@pytest.mark.parametrize("second", [",,,£", "Name,Stil,Land,Preis"])
def test_units_or_a_second_header_are_not_a_record(scan, second):
    fault, *rest = scan(f"{HEADER}{second}\n{BODY}")
    assert "units or a second row of the header" in fault and rest == scan(HEADER + BODY)


@pytest.mark.parametrize(
    ("footer", "causes"),
    [
        ("Total,,,35\n", ["sums up"]),
        ("Jumlah,,,35.00\n,,,35\nSource: our books\n", ["sums up", "sums up", "a note"]),
        (",合計,,£35\n", ["sums up"]),
        ("Average,,,11.67\n", ["sums up"]),
        ("\nConfidential,,,\n* Prices include tax,,,\n", ["a note", "a note"]),
        ("All prices are in pounds.\nSource:,our books\n", ["a note", "a note"]),
    ],
)
def test_sums_and_notes_are_not_records(scan, footer, causes):
    rows = scan(HEADER + BODY + footer)
    assert rows[:3] == scan(HEADER + BODY)
    assert all(cause in fault for cause, fault in zip(causes, rows[3:], strict=True))


def test_subtotals_are_found_all_through_a_long_table(scan):
    group = 'Ada,red,Chile,"1.200,50"\n' * 300 + 'Chile in all,,,"360.150,00"\n'
    rows = scan(HEADER + group * 2 + "Together,,,720300\n")
    assert [number for number, row in enumerate(rows) if isinstance(row, str)] == [300, 601, 602]


@pytest.mark.parametrize(
    "row", ["Total,red,France,35", "Di,,,36", "Di,,,", "Di,red,,35", "Total Recall,,,12", "Di,red,,POA"]
)
def test_a_record_that_resembles_a_footer_or_a_header_is_read(scan, row):
    for text in (f"{HEADER}{BODY}{row}\n", f"{HEADER}{row}\n{BODY}"):
        assert [type(found) for found in scan(text)] == [dict] * 4


def test_tables_of_small_numbers_with_gaps_are_read_whole(scan):
    random, bad = Random(0), 0
    for _ in range(200):
        cells = [[random.choice(["", *"123456789"]) for _ in range(3)] for _ in range(12)]
        rows = scan("name,id,a,b,c\n" + "".join(f"Ada,{n},{','.join(row)}\n" for n, row in enumerate(cells, 1)))
        bad += sum(isinstance(row, str) for row in rows)
    assert bad == 0
