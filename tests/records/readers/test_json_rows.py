import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.schemas import TableSchema

FIRST, SECOND = '{"id": "007", "price": 1.50, "open": true, "note": null}', '{"price": 1e3, "id": 8, "note": NaN}'


def read(folder, name, content):
    (folder / name).write_text(content, encoding="utf-8")
    return [record.fields for record in TableSchema().read(folder / name)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.jsonl", f"{FIRST}\n\n{SECOND}\n"),
        ("rows.jsonl", f"[{FIRST},\n{SECOND}]"),
        ("rows.txt", f"{FIRST}\n{SECOND}"),
        ("rows.json", f"\ufeff[{FIRST}, {SECOND}]"),
        ("rows.json", f"{FIRST}\n{SECOND}"),
        ("rows", f"[\n{FIRST},\n{SECOND}\n]"),
        ("ROWS.JSON", f'{{"version": 2, "data": [{FIRST}, {SECOND}]}}'),
        ("rows.json", f'{{"shops": [{FIRST}, {SECOND}]}}'),
    ],
)
def test_values_stay_as_typed_in_every_layout(tmp_path, name, content):
    assert read(tmp_path, name, content) == [
        (("id", "007"), ("open", "true"), ("price", "1.50")),
        (("id", "8"), ("price", "1e3")),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"a": 1}\n\n{"a": }', "row 3, column 7: not valid JSON"),
        ("a.json", '[{"a": 1},\n{"a" 2}]', "line 2, column 6: not valid JSON"),
        ("a.jsonl", '{"a": 1}\n{}', "row 2: the record is empty"),
        ("a.json", '[{"a": 1}, "b"]', "row 2: a record must be a JSON object"),
        ("a.json", "[]", "is empty"),
        ("a.jsonl", '{"a": 1} {"a": 2}', "row 1: expected one JSON object"),
        ("a.jsonl", '{"a": 1, "a": 2}', 'row 1: the key "a" is used twice'),
        ("a.jsonl", '{"a": 1, "A ": 2}', 'row 1: the name "A" is used twice'),
        ("a.jsonl", '{"a": "\\ud83d"}', "row 1: .* half of a Unicode character"),
        ("a.jsonl", '{"a": 1, "text": {"x": "y"}}', 'row 1: "text" must be one text'),
        ("a.json", '{"name": {"0": "Ada", "1": "Bo"}}', "one record or many"),
        ("a.json", '{"count": 1, "shops": [{"a": 1}]}', "one record or many"),
        pytest.param("a.jsonl", '{"a":' * 40 + "1" + "}" * 40, "row 1: .* nested deeper", id="nested"),
        pytest.param("a.json", "[" * 200_000, "nested deeper", id="bottomless"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_a_broken_line_spoils_only_its_row(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"a": 1}\n{"a": \n[]\n{"a": 4}\n')
    first, broken, listed, last = TableSchema().scan(tmp_path / "a.jsonl")
    assert (first.fields, last.fields) == ((("a", "1"),), (("a", "4"),))
    assert "not valid JSON" in broken.reason and "must be a JSON object" in listed.reason


def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("fairseq_t2t.records.readers.text.MAX_DOCUMENT_SIZE", 50)
    with pytest.raises(InputError, match="save it as JSON Lines"):
        read(tmp_path, "a.json", f"[{FIRST}]")


KEYS = st.text("abcé", min_size=1, max_size=3)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_infinity=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_a_file_a_line_and_a_dict_agree_in_any_key_order(tmp_path_factory, row):
    row["name"] = "Ada"
    folder, line = tmp_path_factory.getbasetemp(), json.dumps(row, ensure_ascii=False)
    fields = TableSchema().parse(dict(reversed(row.items())), "item").fields
    assert TableSchema().parse(line, "line").fields == fields
    assert read(folder, "a.jsonl", line) == read(folder, "a.json", f"[{line}]") == [fields]
