"""The layouts of Hugging Face, GEM, Parquet, pandas and NumPy, and several references in a row."""

import json
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.readers.frames import frame_rows
from fairseq_t2t.records.schemas import MeaningSchema, QuestionSchema, TableSchema, detect_schema
from fairseq_t2t.records.writers import open_writer

ADA = (("name", "Ada"),)
PASSAGE = {"context": "In 1987, and not after 1987.", "question": "When?"}


def saved(path, *rows):
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(list(rows)), path)
    else:
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize(
    ("row", "references"),
    [
        ({"meaning_representation": "name[Ada]", "human_reference": "A."}, ("A.",)),
        (
            {"gem_id": "x", "meaning_representation": "name[Ada]", "target": "A.", "references": ["B.", "A."]},
            ("A.", "B."),
        ),
        ({"mr": "name[Ada]", "ref": ["A.", "B."], "reference": "an id"}, ("A.", "B.")),
        ({"gem_id": "x", "gem_parent_id": "x", "name": "Ada", "target": "A.", "references": []}, ("A.",)),
        ({"input_text": {"table": {"column_header": ["name"], "content": ["Ada"]}}, "target_text": "A.\n"}, ("A.",)),
        ({"name": "Ada", "text_10": "C.", "Text 2": "B.", "text": "A.", "text3": ""}, ("A.", "B.", "C.")),
        ({"name": "Ada", "text": "A.", "generated": "B.", "facts_ok": True, "__index_level_0__": 3}, ("A.",)),
    ],
)
def test_references_and_bookkeeping_are_not_fields(tmp_path, name, row, references):
    path = saved(tmp_path / name, row)
    (record,) = detect_schema(path).read(path, need_target=True)
    assert (record.fields, record.references) == (ADA, references)


def test_a_users_own_columns_of_those_names_stay_fields(tmp_path, caplog):
    row = {"target": "x", "reference": "y", "references": ["z"], "text": "A.", "text2": "B.", "generated": "C."}
    path = saved(tmp_path / "a.jsonl", row)

    def read(**options):
        (record,) = TableSchema(**options).read(path, need_target=True)
        return list(dict(record.fields)), record.references

    own = ["reference", "references", "target"]
    assert read() == (own, ("A.", "B."))
    assert 'not as fields: "text2", "generated"' in caplog.text
    assert read(ignore_fields=("text2",)) == (own, ("A.",))
    assert read(known_fields=("generated", "text2")) == (["generated", *own, "text2"], ("A.",))


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize(
    ("answers", "none"),
    [
        ({"text": ["1987", "In"], "answer_start": [23, 0]}, {"text": [], "answer_start": []}),
        ([{"text": "1987", "answer_start": 23}, {"text": "In", "answer_start": 0}], []),
    ],
)
def test_both_shapes_of_answers_are_read_and_unanswerable_questions_are_counted(tmp_path, caplog, name, answers, none):
    path = saved(tmp_path / name, *(PASSAGE | {"answers": given} for given in (answers, none, answers)))
    assert [(r.answer_start, r.target) for r in QuestionSchema().read(path, need_target=True)] == [(23, "When?")] * 2
    assert "1 of 3 questions have no answer to ask about and are left out; the first is row 2" in caplog.text
    with pytest.raises(InputError, match="record 1: the list of answers is empty"):
        QuestionSchema().parse(PASSAGE | {"answers": none}, "record 1")


def test_numpy_values_are_read_as_pythons():
    row = {"tags": np.array(["a", "b"]), "sizes": np.array([[1.1], [2]], "float32"), "open": np.True_, "n": np.int64(3)}
    gaps = {"a": np.nan, "b": pd.NA, "c": pd.NaT, "d": np.array([]), "text": np.array(["A.", "B."])}
    record = TableSchema().parse(row | gaps, "")
    assert dict(record.fields) == {"tags": "a, b", "sizes": "1.1, 2.0", "open": "true", "n": "3"}
    assert record.references == ("A.", "B.")
    answers = {"text": np.array(["1987"]), "answer_start": np.array([23])}
    assert QuestionSchema().parse(PASSAGE | {"answers": answers}, "").answer_start == 23


def test_a_dataframe_and_its_parquet_file_give_the_values_that_were_meant(tmp_path):
    columns = {
        "name": ["Ada", "Bo"],
        "year": [2005, None],
        "score": [4.0, 5.0],
        "price": np.array([12.3, 1], "float32"),
        "cost": [Decimal("1.50"), None],
        "since": [datetime(2024, 1, 31), None],
        "until": [date(2025, 2, 1), None],
    }
    frame = pd.DataFrame(columns).set_index("name")
    first = {"name": "Ada", "year": "2005", "score": "4.0", "price": "12.3", "cost": "1.50", "since": "2024-01-31"}
    expected = [first | {"until": "2025-02-01"}, {"name": "Bo", "score": "5.0", "price": "1.0"}]
    assert [dict(TableSchema().parse(row, "").fields) for row in frame_rows(frame)] == expected
    frame.to_parquet(tmp_path / "train-00000-of-00001.parquet")
    records = list(find_split(tmp_path, "train").read(TableSchema()))
    assert [dict(record.fields) for record in records] == expected
    for name in ("out.csv", "out.jsonl"):
        with open_writer(tmp_path / name, tmp_path) as write:
            for record in records:
                write(record.cells, {})
        assert [dict(record.fields) for record in TableSchema().read(tmp_path / name)] == expected
    assert MeaningSchema().parse(pd.Series({"name": "Ada"}), "").fields == ADA


def test_a_damaged_parquet_file_and_a_missing_library_are_named(tmp_path, monkeypatch):
    path = saved(tmp_path / "a.parquet", {"name": "Ada"})
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"a\.parquet: not a Parquet file, or damaged"):
        next(TableSchema().read(path))
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match="pip install pyarrow"):
        next(TableSchema().read(path))
