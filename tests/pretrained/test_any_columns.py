"""Models that read a table's own headers: `--any-columns`, `--headers`, and the built-in `tables`."""

import json
import logging
from types import SimpleNamespace

import pytest

import fairseq_t2t
from fairseq_t2t import InputError
from fairseq_t2t.bundle.backbones import backbone_folder
from fairseq_t2t.cli import main
from fairseq_t2t.codecs.prompts import prompt
from fairseq_t2t.decoding.drafting import Drafter
from fairseq_t2t.decoding.texts import Text
from fairseq_t2t.decoding.views import Viewer
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.tasks.headers import header_line
from fairseq_t2t.tasks.search import Search
from fairseq_t2t.tasks.tables import TableToText
from tests.toy import ROOT, write_csv

ROW = {"Title": "Orvel", "birthPlace": "Leeds", "Use, yearly (kWh)": "90", "age": ""}
SHOWN = "Describe this data: Title = Orvel; birth Place = Leeds; Use, yearly (kWh) = 90"


def shown(model, row):
    return prompt(model.task.prepare(model.schema.parse(row, "row"))[1])


@pytest.mark.parametrize("options", [{"any_columns": True}, {"headers": header_line(ROW)}])
def test_columns_are_shown_in_order_as_typed_and_traced_to_their_cells(options):
    cfg = TableToText.configured(options)
    record = TableToText.schema(cfg).parse(ROW | {"triples": ["Leeds | in | England"]}, "row")
    example = TableToText.example(cfg, record)
    assert prompt(example) == f"{SHOWN}; Leeds | in | England"
    assert [record.fields[i][1][a:b] for i, a, b in TableToText.places(cfg, record, example)] == example.words


def test_a_model_for_any_columns_learns_none_and_its_child_learns_its_own(train, data, backbones, caplog):
    quick = "--task table_to_text --lora-rank 2 --max-len-b 4 --beam 1 --disable-validation --max-update 1"
    rows = [{"Name": f"Bo {n}", f"Secret{n}": "red", "text": f"Bo {n} is red."} for n in range(8)]
    (data / "train.csv").unlink()
    write_csv(data / "valid.csv", [{"Town": "Rye", "Firm": "Oak", "text": "Oak is in Rye."}])
    (data / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with pytest.raises(InputError, match=r"--any-columns needs.*--arch pretrained"):
        train("a", "--any-columns", "--task table_to_text --arch lstm_copy")
    train("a", f"--any-columns --arch pretrained --backbone {backbones}/t5", quick)
    export = data / "any.safetensors"
    assert main(["export", str(data / "a/checkpoint_last.pt"), str(export)]) == 0
    assert b"ecret" not in export.read_bytes()
    with caplog.at_level(logging.WARNING):
        caplog.clear()
        assert shown(fairseq_t2t.load(export), ROW) == SHOWN
    assert not caplog.records

    (data / "train.jsonl").unlink()
    write_csv(
        data / "train.csv", [{"Town": f"Ely{n}", "Firm": f"Bo{n}", "text": f"Bo{n} is in Ely{n}."} for n in range(20)]
    )
    train("b", f"--arch pretrained --finetune-from-model {export} --headers Town,Firm --split-seed 2", quick)
    child = fairseq_t2t.load(data / "b/checkpoint_last.pt")
    assert shown(child, {"firm": "Oak", "TOWN": "Rye"}) == "Describe this data: Town = Rye; Firm = Oak"
    assert child.task.checker.required == {"firm", "town"}
    with pytest.raises(InputError, match='no column "towns", but it had "town"'):
        shown(child, {"firm": "Oak", "towns": "Rye"})


def drafted(monkeypatch, row, write):
    """By a stand-in for the model, and with the parts that it was shown."""
    cfg, parts = TableToText.configured({"any_columns": True}), []

    def search(_, views, *__):
        shown = [dict(zip(view.fields, map(" ".join, view.values), strict=True)) for view in views]
        parts.extend(shown)
        return [[Text(write(own), [], [-1.0], -1.0)] for own in shown]

    monkeypatch.setattr(Drafter, "_search", search)
    checker = FactChecker.blank()
    example = Viewer(TableToText, cfg).view(checker, TableToText.schema(cfg).parse(row, "row"))[1]
    ((text,),) = Drafter([SimpleNamespace(device="cpu")], None, Search(), checker, None).generate([example], [0])
    return text, parts


def listing(shown):
    name, *others = shown
    return f"{shown[name]} has {' and '.join(f'a {other} of {shown[other]}' for other in others)}."


def test_a_wide_row_is_written_in_parts_that_share_the_subject_which_the_model_chose(monkeypatch):
    sizes = dict(zip(["width", "depth", "height", "mass", "span", "load", "range"], range(11, 18), strict=True))
    text, parts = drafted(monkeypatch, {"Boat": "Orvel"} | sizes, listing)
    assert [list(part) for part in parts] == [["Boat", *list(sizes)[:3]], ["Boat", *list(sizes)[3:]]]
    assert text.text == " ".join(map(listing, parts))
    assert not text.facts.errors


@pytest.mark.parametrize("slip", ["12%", "12 tonnes", "21", "12 and is famous"])
def test_a_column_that_the_model_keeps_getting_wrong_is_stated_plainly(monkeypatch, slip):
    row = {"width": 11, "name": "Orvel", "mass": 12}
    text, _ = drafted(monkeypatch, row, lambda shown: listing(shown).replace("12", slip))
    assert text.text == "Orvel has a width of 11. The mass of Orvel is 12."


@pytest.mark.parametrize("text", ["Orvel is the owner of Bo.", "Orvel is a Bo.", "Bo has the owner Orvel."])
def test_a_header_that_is_dropped_or_turned_round_is_stated_plainly(monkeypatch, text):
    assert drafted(monkeypatch, {"name": "Orvel", "owner": "Bo"}, lambda _: text)[0].text == "The owner of Orvel is Bo."


def test_tables_describes_a_table_that_it_never_saw():
    try:
        backbone_folder("google/flan-t5-base")
    except InputError as error:
        pytest.skip(f"needs the model hub: {error}")
    results = list(fairseq_t2t.load("tables").generate_file(ROOT / "examples/tables/bikes.csv"))
    for result in results:
        assert all(value in result.text for name, value in result.record.fields if name != "foldable"), result.text
        assert result.facts.ok, result.facts.describe()
    assert [("foldable" in own.text, "not foldable" in own.text) for own in results] == [(1, 1), (0, 0), (1, 0)]
