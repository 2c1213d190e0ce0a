import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.groups import Member
from fairseq_t2t.records.schemas import MeaningSchema, QuestionSchema, TableSchema, detect_schema

PUB = (("eattype", "pub"), ("name", "Quorrix"))


def write(folder, content, name="rows.csv"):
    (folder / name).write_text(content, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'MR\n"name[Quorrix], eatType[pub]"\n'),
        ("a.csv", "mr\nname[Quorrix], eatType[pub]\n"),
        ("a.csv", "Inputs,\n\nMR,\nname[Quorrix], eatType[pub]\n"),
        ("a.txt", "\neatType[pub], name[Quorrix]\n"),
        ("a.csv", 'id,mr,ref,orig_mr\n1,"name[Quorrix], eatType[pub]",,name[Other]\n'),
        ("a.csv", "Name,eatType,food\nQuorrix,pub,\n"),
        ("a.tsv", "MR\toutput\nname[Quorrix], eatType[pub]\tA pub.\n"),
        ("a.jsonl", '{"mr": {"name": "Quorrix", "eatType": "pub"}}\n'),
    ],
)
def test_meanings_need_no_references(tmp_path, name, content):
    records = MeaningSchema().read(write(tmp_path, content, name))
    assert [(record.fields, record.target) for record in records] == [(PUB, None)]


@pytest.mark.parametrize(
    "item",
    [
        " name[ Quorrix ],eatType[pub], ",
        '{"mr": "name[Quorrix], eatType[pub]"}',
        {"MR": "name[Quorrix], eatType[pub]", "ref": "A pub."},
        {"name": "Quorrix", " EatType": "pub", "food": "", "near": None},
    ],
)
def test_every_way_to_give_a_meaning_gives_the_same_fields(item):
    assert MeaningSchema().parse(item, "item 1").fields == PUB


@pytest.mark.parametrize(
    ("text", "slots"),
    [
        ("request(specifier[])", {"act": "request", "specifier": ""}),
        ("greet()", {"act": "greet"}),
        ("name[Bar [closed]]", {"name": "Bar [closed]"}),
        ("size (m)[3], name[A :)]", {"size (m)": 3, "name": "A :)"}),
        (
            "inform(name[Go [a], b [c]], esrb[E (for Everyone)], genres[racing, sport])",
            {"name": "Go [a], b [c]", "genres": ["racing", "sport"], "esrb": "E (for Everyone)", "act": "inform"},
        ),
    ],
)
def test_acts_and_values_with_commas_and_brackets(text, slots):
    fields = MeaningSchema().parse(text, "").fields
    assert fields == MeaningSchema().parse(slots, "").fields
    assert [name for name, _ in fields] == sorted(slots)


def test_repeated_slots_keep_their_order():
    assert MeaningSchema().parse("b[2], a[0], b[1]", "").fields == (("a", "0"), ("b", "2"), ("b", "1"))


@pytest.mark.parametrize("text", ["", "a pub", "name[A, food[B]", "name[A]]", "[A]", "a(b[c]", "a(b[c]) d(e[f])", 5])
def test_a_malformed_meaning_is_refused_with_its_place(text):
    with pytest.raises(InputError, match=r"^line 7: "):
        MeaningSchema().parse(text, "line 7")


VALUES = st.recursive(
    st.text("ab,() é", max_size=4), lambda inner: st.tuples(inner, inner).map("{0[0]}[{0[1]}]".format)
)


@given(st.dictionaries(st.text("xyz_", min_size=1, max_size=3), VALUES, max_size=4))
def test_any_act_is_read_back(slots):
    text = f"say({', '.join(f'{name}[{value}]' for name, value in slots.items())})"
    expected = {name: value.strip() for name, value in slots.items()} | {"act": "say"}
    assert dict(MeaningSchema().parse(text, "").fields) == expected


@pytest.mark.parametrize(
    ("schema", "content", "message"),
    [
        (MeaningSchema(), "mr\nname[A]\n", 'row 2: there is no "ref" column, only "mr"'),
        (MeaningSchema(), "mr,ref\nname[A],A.\nname[B], \n", 'row 3: the target "ref" is empty'),
        (MeaningSchema(), "mr,ref\nname[A],A.\n,B.\n", "row 3: the record is empty"),
        (MeaningSchema(), 'input,ref\n"a[1], b[2]",A.\n', 'row 2: there is no "mr" column'),
        (TableSchema(), "name,summary\nA,B\n", 'row 2: there is no "text" column.*--target-field'),
        (TableSchema(ignore_fields=("idd",)), "id,text\n1,A.\n", 'no row has the field "idd"'),
        (QuestionSchema(), "passage,answer,question\na,a,a?\n", 'row 2: there is no "context" column'),
    ],
)
def test_training_data_must_be_complete(tmp_path, schema, content, message):
    with pytest.raises(InputError, match=rf"rows\.csv.*{message}"):
        list(schema.read(write(tmp_path, content), need_target=True))


def test_lists_and_objects_flatten():
    item = {"At": {"City": "Köln", "zip": None}, "tags": ["a", ["b", 3], None], "staff": [{"n": "Z"}, {"n": "A"}]}
    fields = (("at.city", "Köln"), ("tags", "a, b, 3"), Member("staff.n", "Z", 1), Member("staff.n", "A", 2))
    assert TableSchema().parse(item | {"none": [], "gap": float("nan")}, "").fields == fields


def test_a_table_takes_a_meaning_as_a_line():
    assert TableSchema().parse("name[Quorrix], eatType[pub]", "").fields == PUB


def test_ignored_fields_stay_in_the_cells(tmp_path):
    schema = TableSchema("Summary", (" ID", "meta.by"))
    path = write(
        tmp_path, '{"a": 1, "summary": "A."}\n{"Id": 2, "meta": {"by": 3, "at": 4}, "SUMMARY": "B."}', "a.jsonl"
    )
    _, record = schema.read(path, need_target=True)
    assert (record.fields, record.target, record.cells["Id"]) == ((("meta.at", "4"),), "B.", 2)
    assert [record.fields for record in schema.read(write(tmp_path, "a,b\n1,\n"))] == [(("a", "1"),)]


def test_composing_changes_nothing_that_can_be_seen():
    assert TableSchema().parse({"a": "e\u0301 \ufa19 ㎡ ２"}, "").fields == (("a", "é \ufa19 ㎡ ２"),)


@pytest.mark.parametrize(
    "item",
    [
        {"a": "x " * 500_001},
        dict.fromkeys(range(2_001), "x"),
        "a[b]" * 2_001,
        {"a": "x" * 10_001},
        {"a": "x", "ref": "x" * 10_001},
    ],
    ids=len,
)
def test_the_limits_hold_for_callers_too(item):
    with pytest.raises(InputError, match=r"item 1: .* the limit"):
        MeaningSchema().parse(item, "item 1")


@pytest.mark.parametrize(
    ("content", "target_field", "schema"),
    [
        ("Title\nMR,Ref\na[b],c\n", None, MeaningSchema()),
        ("a[b], c[d]\n", None, MeaningSchema()),
        ("Context;Answer\na;a\n", None, QuestionSchema()),
        ("context,answer,question\na,a,b\n", "question", QuestionSchema()),
        ("name,ref,text\na,b,c\n", None, TableSchema()),
        ("title,name\nMr,\nDr,Bo\n", None, TableSchema()),
        ("context,answer,summary\na,b,c\n", "summary", TableSchema("summary")),
    ],
)
def test_the_schema_follows_from_the_columns(tmp_path, content, target_field, schema):
    assert detect_schema(write(tmp_path, content), target_field) == schema


def test_reading_imports_no_heavy_library():
    code = "import sys, fairseq_t2t.records.corpus; print({'torch', 'fairseq', 'openpyxl', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
