import pandas
import pytest

from fairseq_t2t import InputError
from fairseq_t2t.records.columns import Columns
from fairseq_t2t.records.schemas import TableSchema

COLUMNS = Columns({"name": 1.0, "price": 0.92, "familyfriendly": 0.6, "customer rating": 0.6, "id": 1.0})
REQUIRED = {"name", "price", "familyfriendly", "customer rating"}


def match(tmp_path, header, cells="Zed,5,no,low"):
    (tmp_path / "new.csv").write_text(f"{header}\n{cells}\n", encoding="utf-8")
    (record,) = TableSchema().read(tmp_path / "new.csv")
    return COLUMNS.match(record, REQUIRED).fields


@pytest.mark.parametrize(
    "header", ["NAME, Price,family_friendly,customerRating", "name,price,Family Friendly,customer-rating"]
)
def test_names_match_across_case_spaces_underscores_and_camel_case(tmp_path, header):
    assert match(tmp_path, header) == (
        ("customer rating", "low"),
        ("familyfriendly", "no"),
        ("name", "Zed"),
        ("price", "5"),
    )


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("name,price (£),familyfriendly,notes", r'row 2: training had no column "price \(£\)", but it had "price"'),
        ("name,prcie,familyfriendly,notes", 'no column "prcie", but it had "price"'),
        ("name,price,familyfriendly,rating", 'no column "rating", but it had "customer rating"'),
        ("Restaurant,price,familyfriendly,customer rating", 'no column "name", .* if that is "restaurant", rename it'),
        ("name,id,familyfriendly,customer rating", 'no column "price", which the texts state; add it'),
        ("name,price,family_friendly,familyFriendly", "name the same field"),
    ],
)
def test_a_lost_or_misnamed_column_is_refused_with_its_likely_match(tmp_path, header, message):
    with pytest.raises(InputError, match=message):
        match(tmp_path, header)


def test_a_blank_cell_or_a_column_that_was_often_blank_or_never_stated_is_not_lost(tmp_path):
    assert match(tmp_path, "name,price,old price", "Zed,,7") == (("name", "Zed"), ("old price", "7"))


def test_an_absent_key_is_a_blank_cell_unless_another_may_stand_for_it():
    assert COLUMNS.match(TableSchema().parse({"name": "Zed"}, "record 1"), REQUIRED).fields == (("name", "Zed"),)
    renamed = TableSchema().parse({"name": "Zed", "cost": 5}, "record 1")
    with pytest.raises(InputError, match='no column "price"'):
        COLUMNS.match(renamed, REQUIRED)
    assert COLUMNS.ignoring(["cost"]).match(renamed, REQUIRED).fields == (("name", "Zed"),)


def test_a_null_in_parquet_is_a_blank_cell(tmp_path):
    rows = [{"name": "Zed", "price": None, "at": None}, {"name": "Bo", "price": 5, "at": {"city": "Köln"}}]
    pandas.DataFrame(rows, dtype=object).to_parquet(tmp_path / "new.parquet")
    columns = Columns({"name": 1.0, "price": 1.0, "at.city": 1.0})
    first, second = (columns.match(record, columns.filled) for record in TableSchema().read(tmp_path / "new.parquet"))
    assert first.fields == (("name", "Zed"),)
    assert second.fields == (("at.city", "Köln"), ("name", "Bo"), ("price", "5"))
