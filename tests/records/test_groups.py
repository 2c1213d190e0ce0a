"""Lists of objects and triples, in each form that they may be given in."""

import json
import pickle

import pytest

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.groups import group_numbers, ungrouped
from fairseq_t2t.records.record import group_rows
from fairseq_t2t.records.schemas import TableSchema
from fairseq_t2t.records.triples import triples_of
from fairseq_t2t.records.writers import open_writer

TRIPLES = [["Ada_King", "birthPlace", "London"], ["London", "country", "England"]]
BARRED = [" | ".join(triple) for triple in TRIPLES]
READ = [("Ada King", "birth place", "London"), ("London", "country", "England")]


def fields(row, **options):
    return TableSchema(**options).parse(row, "row 1").fields


def test_a_value_stays_with_its_object():
    first = fields({"players": [{"name": "Ann", "goals": 2}, {"name": "Bo"}], "team": "Reds"})
    second = fields({"players": [{"name": "Ann"}, {"name": "Bo", "goals": 2}], "team": "Reds"})
    assert first != second
    assert ungrouped(first) == ungrouped(second)
    assert [name for name, _ in first] == ["team", "players.goals", "players.name", "players.name"]
    assert group_numbers(first) == [0, 1, 1, 2]
    assert pickle.loads(pickle.dumps(first)) == first


def test_the_order_of_a_list_counts_and_that_of_keys_does_not():
    ann, bo, crew = {"name": "Ann", "goals": 2}, {"name": "Bo"}, [{"name": "Cy"}]
    record = fields({"players": [ann, bo], "crew": crew})
    assert record == fields({"crew": crew, "players": [{"goals": 2, "name": "Ann"}, {"name": None}, bo]})
    assert record != fields({"players": [bo, ann], "crew": crew})


def test_rows_that_differ_only_in_their_groups_are_two_items():
    rows = [{"a": [{"x": 1, "y": 2}]}, {"a": [{"x": 1}, {"y": 2}]}]
    assert len(group_rows(TableSchema().parse(row, "") for row in rows)) == 2


@pytest.mark.parametrize(
    "row",
    [
        {"triples": TRIPLES},
        {"Triples": TRIPLES[::-1] + TRIPLES},
        {"triples": BARRED},
        {"triples": [dict(zip(("subject", "property", "object"), triple, strict=True)) for triple in TRIPLES]},
        {"triples": json.dumps(TRIPLES)},
        {"triples": repr(list(map(tuple, TRIPLES)))},
        {"triples": "\n".join(BARRED).replace(" | ", "|")},
        {"input": BARRED},
        {"gem_id": "1", "webnlg_id": "dev/Id1", "category": "City", "input": BARRED, "target": "x", "references": []},
        json.dumps({"triples": TRIPLES}),
        json.dumps(TRIPLES),
    ],
)
def test_every_form_of_triples_is_the_same_record(row):
    assert triples_of(fields(row)) == READ
    assert fields(row) == fields({"triples": TRIPLES})


@pytest.mark.parametrize("row", [BARRED[0], {"triples": BARRED[0]}, {"triples": TRIPLES[0]}])
def test_a_single_triple_needs_no_list(row):
    assert triples_of(fields(row)) == READ[:1]


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ('A_B | 1st_runway_LengthFeet | "1219.0"^^xsd:double', ("A B", "1st runway length feet", "1219.0")),
        ('McDonald | ISBN_number | "0-4"@en', ("McDonald", "ISBN number", "0-4")),
        ("iPod | areaTotal | 4.5 (squareKilometres)", ("iPod", "area total", "4.5 (square kilometres)")),
        ("A | webURL | https://a.example/b_c", ("A", "web URL", "https://a.example/b_c")),
        ('A|B | motto | "Up" and "on"', ("A|B", "motto", '"Up" and "on"')),
    ],
)
def test_triples_are_read_as_words(given, read):
    assert triples_of(fields({"triples": [given]})) == [read]


@pytest.mark.parametrize(
    ("triples", "message"),
    [
        ([TRIPLES[0], ["a", "b"]], "row 1, triple 2: .* has 2 parts, not 3"),
        ("Ada was born in London", "triple 1: .* has 1 part, not 3"),
        ([["a", "b", None]], "triple 1: the object is empty"),
        ([{"s": 1, "p": 2, "o": 3}], "give subject, property and object"),
        ('[["a", "b"', "cannot be read"),
        ([], "the record is empty"),
    ],
)
def test_a_bad_triple_is_named(triples, message):
    with pytest.raises(InputError, match=message):
        fields({"triples": triples})


def test_other_columns_of_these_names_stay_fields():
    assert fields({"triples": 12, "input": "5 V"}) == (("input", "5 V"), ("triples", "12"))
    assert fields({"triples": TRIPLES[:1]}, known_fields=("triples",)) == (("triples", "Ada_King, birthPlace, London"),)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl"])
def test_written_triples_are_read_back(tmp_path, name):
    with open_writer(tmp_path / name, tmp_path / "in.jsonl") as write:
        write({"triples": TRIPLES}, {"generated": "A text."})
    assert [triples_of(record.fields) for record in TableSchema().read(tmp_path / name)] == [READ]


@pytest.mark.parametrize(
    ("name", "text"), [("one.json", json.dumps({"triples": TRIPLES[:1]})), ("lines.txt", BARRED[0])]
)
def test_a_file_may_hold_one_bare_record(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    schema = TableSchema(known_fields=("object", "property", "subject"))
    assert [triples_of(record.fields) for record in schema.read(tmp_path / name)] == [READ[:1]]


def test_triples_in_parquet(tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pyarrow.table({"triples": [TRIPLES], "text": ["A text."]}), tmp_path / "rows.parquet")
    assert [triples_of(record.fields) for record in TableSchema().read(tmp_path / "rows.parquet")] == [READ]
