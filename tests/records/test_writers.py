import csv
import json
import os
import tracemalloc

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.schemas import TableSchema
from fairseq_t2t.records.writers import open_writer


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "input.csv"
    path.write_text("name\nQuorrix\n")
    return path


def written(source, name, rows):
    """Write the rows, each with the generated text "Text.", and read them back."""
    path = source.with_name(name)
    with open_writer(path, source) as write:
        for cells in rows:
            write(cells, {"generated": "Text."})
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("name", ["out.csv", "out.CSV", "out.tsv", "out.jsonl"])
def test_cells_come_back_as_typed_and_before_our_columns(source, name):
    cells = {"name": 'Zoë\'s "Inn",\tnew', "code": "007", "price": "1.50", "notes": "one\r\ntwo\u2028three", "none": ""}
    (row,) = written(source, name, [cells])
    assert list(row.items()) == [*cells.items(), ("generated", "Text.")]


def test_csv_has_the_mark_that_tells_excel_its_encoding(source):
    written(source, "out.csv", [{"name": "Zoë"}])
    assert source.with_name("out.csv").read_bytes() == "\ufeffname,generated\r\nZoë,Text.\r\n".encode()


def test_rows_with_differing_keys_lose_nothing(source):
    rows = [{"a": "1"}, {"b": "2", "a": "3"}, {"c": "4"}]
    assert [list(row.values()) for row in written(source, "out.csv", rows)] == [
        ["1", "", "", "Text."],
        ["3", "2", "", "Text."],
        ["", "", "4", "Text."],
    ]
    assert written(source, "out.jsonl", rows) == [row | {"generated": "Text."} for row in rows]


def test_values_that_are_not_text_are_json(source):
    cells = {"tags": ["é", {"n": 1}], "open": True, "closed": None, "change": -5}
    assert written(source, "out.jsonl", [cells]) == [cells | {"generated": "Text."}]
    (row,) = written(source, "out.csv", [cells])
    assert list(row.values()) == ['["é", {"n": 1}]', "true", "", "-5", "Text."]


def test_json_numbers_keep_their_spelling_from_reader_to_writer(tmp_path):
    source, line = tmp_path / "input.jsonl", '{"price": 1.50, "sizes": [1e3, {"small": -0.10}]'
    source.write_text(line + "}\n")
    rows = [record.cells for record in TableSchema().read(source)]
    assert list(written(source, "out.csv", rows)[0].values()) == ["1.50", '[1e3, {"small": -0.10}]', "Text."]
    written(source, "out.jsonl", rows)
    assert source.with_name("out.jsonl").read_text() == line + ', "generated": "Text."}\n'


def test_half_a_surrogate_pair_from_json_is_written_as_its_escape(source):
    assert written(source, "out.jsonl", [{"name": "a\ud83d"}])[0]["name"] == "a\ud83d"
    assert written(source, "out.csv", [{"name": "a\ud83d"}])[0]["name"] == "a\\ud83d"


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_our_column_gives_way_to_the_users_even_in_a_late_row(source, name, caplog):
    first, last = written(source, name, [{"a": "1"}, {"generated": "mine", "Generated_2": "mine too"}])
    assert first["generated_3"] == last["generated_3"] == "Text."
    assert (last["generated"], last["Generated_2"]) == ("mine", "mine too")
    assert "generated_3" in caplog.text


def test_a_renamed_column_does_not_take_the_name_of_another_of_ours(source):
    path = source.with_name("out.jsonl")
    with open_writer(path, source) as write:
        write({"text": "mine"}, {"text": "best", "text_2": "second"})
    assert json.loads(path.read_text()) == {"text": "mine", "text_3": "best", "text_2": "second"}


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "-inf", "-5\n+A1"])
@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_text_is_never_a_formula(source, name, text):
    assert written(source, name, [{text: text}])[0][f"'{text}"] == f"'{text}"
    assert written(source, "out.jsonl", [{text: text}])[0][text] == text


def test_generated_text_is_never_a_formula(source):
    path = source.with_name("out.csv")
    with open_writer(path, source) as write:
        write({"name": "x"}, {"generated": "=x is a pub."})
    assert path.read_text(encoding="utf-8-sig").splitlines()[1] == "x,'=x is a pub."


@pytest.mark.parametrize("text", ["-5", "+3.5", "-1e3", "-.5", "-1,5", "-1,234.50", "-12%", "-", "a=b"])
def test_numbers_stay_as_typed(source, text):
    assert written(source, "out.csv", [{"value": text}])[0]["value"] == text


ADDED = {"generated": "A text.\nTwo.", "facts_ok": True, "fact_errors": ""}
CELLS = st.lists(st.sampled_from([*"a0 ,\t\n\"'=+-@é\x0b", "_x000A_", "_x0041"]), max_size=6).map("".join)


def rewritten(source, name):
    path = source.with_name(name)
    with open_writer(path, source) as write:
        for row in TableSchema().scan(source):
            write(row.cells, ADDED)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl"])
@settings(max_examples=40)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4))
@example([("+44 20", "'-5 °C"), ("'tis", "''=1"), ("a,b,c,d,e\nf,g,h,i,j,k", "a\tb\tc\nd\te\tf\tg")])
def test_a_file_that_we_wrote_reads_back_as_it_was(tmp_path_factory, suffix, values):
    folder = tmp_path_factory.getbasetemp()
    rows = [{"name": "Ada", "=x": x, "y": y} for x, y in values]
    with open_writer(folder / f"back{suffix}", folder / "absent") as write:
        for row in rows:
            write(row, ADDED)
    records = list(TableSchema().read(folder / f"back{suffix}"))
    assert [{name: record.cells[name] for name in rows[0]} for record in records] == rows
    assert [record.fields for record in records] == [TableSchema().parse(row, "").fields for row in rows]


@pytest.mark.parametrize("own", ["note", "generated"])
def test_writing_an_earlier_output_again_gives_the_same_file(source, own):
    source.write_text(f"name,phone,{own},price\nAda,+44 20,mine,1\n@Bo,-x,mine,2\nTotal,,,3\n")
    first = rewritten(source, "first.csv")
    assert rewritten(first, "second.csv").read_bytes() == first.read_bytes()
    assert [type(row) for row in TableSchema().scan(first)] == [type(row) for row in TableSchema().scan(source)]


def test_a_workbook_holds_only_text_and_cuts_nothing(source):
    path = source.with_name("out.xlsx")
    with open_writer(path, source) as write:
        write({"=a": "=1+1", "b": "007", "c": "#N/A"}, {"generated": "Text."})
    cells = [cell for row in load_workbook(path).active for cell in row]
    assert [cell.value for cell in cells] == ["=a", "b", "c", "generated", "=1+1", "007", "#N/A", "Text."]
    assert {cell.data_type for cell in cells} == {"s"}
    with pytest.raises(InputError, match="at most 32,767 characters"), open_writer(path, source) as write:
        write({"a": "x" * 32_768}, {})


def test_memory_does_not_grow_with_the_rows(source):
    path = source.with_name("out.csv")
    tracemalloc.start()
    with open_writer(path, source) as write:
        for number in range(2000):
            write({f"key{number % 7}": f"{number:05000}"}, {"generated": "Text."})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 10


@pytest.mark.parametrize("error", [InputError, KeyboardInterrupt])
def test_a_failure_leaves_the_earlier_output_whole_and_no_litter(source, error):
    path = source.with_name("out.csv")
    path.write_text("earlier")
    with pytest.raises(error), open_writer(path, source) as write:
        write({"name": "x"}, {"generated": "Text."})
        raise error
    assert path.read_text() == "earlier"
    assert set(source.parent.iterdir()) == {source, path}


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_input_is_never_overwritten(source, link):
    path = source.with_name("link.csv") if link else source
    if link:
        link(source, path)
    with pytest.raises(InputError, match="would overwrite the input"), open_writer(path, source):
        pytest.fail("work began")
    assert source.read_text() == "name\nQuorrix\n"
    assert set(source.parent.iterdir()) == {source, path}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("out.xls", r"\.csv, \.tsv, \.xlsx or \.jsonl"),
        ("out.csv.gz", r"\.csv, \.tsv, \.xlsx or \.jsonl"),
        ("missing/out.csv", "does not exist"),
        ("folder.csv", "not a file"),
        pytest.param("x" * 300 + ".csv", "cannot write here", id="long name"),
    ],
)
def test_a_bad_path_is_refused_before_any_work(source, name, cause):
    source.with_name("folder.csv").mkdir()
    with pytest.raises(InputError, match=cause), open_writer(source.parent / name, source):
        pytest.fail("work began")


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
@pytest.mark.parametrize("locked", ["out", "out/out.csv"])
def test_a_read_only_folder_or_file_is_refused(source, locked):
    path = source.parent / "out/out.csv"
    path.parent.mkdir()
    path.touch()
    (source.parent / locked).chmod(0o555)
    with pytest.raises(InputError, match="choose another path"), open_writer(path, source):
        pytest.fail("work began")


def test_permissions_and_links_behave_as_in_a_plain_write(source):
    path, link = source.with_name("out.csv"), source.with_name("link.csv")
    written(source, path.name, [{"name": "old"}])
    assert path.stat().st_mode == source.stat().st_mode
    path.chmod(0o600)
    link.symlink_to(path)
    written(source, link.name, [{"name": "new"}])
    assert link.is_symlink()
    assert "new" in path.read_text(encoding="utf-8")
    assert path.stat().st_mode & 0o777 == 0o600
