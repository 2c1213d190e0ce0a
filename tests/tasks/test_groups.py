"""Triples and lists of objects, from training to every interface."""

import json
from random import Random

import pytest

import fairseq_t2t
from fairseq_t2t.cli import main
from fairseq_t2t.records.schemas import TableSchema
from fairseq_t2t.tasks.examples import GROUP, table_example, with_targets
from fairseq_t2t.training.swapping import Swapper
from tests.graphs import matches, people
from tests.toy import ADAM, TINY, read_csv

BORN = [["Anna_Berg", "birthPlace", "Oslo"], ["Tom_Hill", "birthPlace", "Lima"]]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def trained(fairseq, folder, rows, flags="--max-update 1 --max-len-b 6"):
    folder.mkdir(exist_ok=True)
    data = write(folder / "rows.jsonl", rows)
    log = fairseq(f"train {data} --task table_to_text {ADAM} {TINY} {flags} --save-dir {folder}")
    return folder / "checkpoint_last.pt", log


@pytest.fixture(scope="module")
def graph(fairseq, tmp_path_factory):
    return trained(fairseq, tmp_path_factory.mktemp("graph"), people(60))[0]


def test_the_order_of_triples_does_not_change_the_text(graph):
    first, second = (fairseq_t2t.load(graph).generate([{"triples": triples}])[0] for triples in (BORN, BORN[::-1]))
    assert (first.text, first.score) == (second.text, second.score)


def test_a_new_property_reaches_the_model_as_words(graph, caplog):
    (result,) = fairseq_t2t.load(graph).generate(["Tom_Hill | shoeSize | 44"])
    read = [(word.field, word.text) for word in result.sources]
    assert read == [
        ("subject", "Tom"),
        ("subject", "Hill"),
        ("property", "shoe"),
        ("property", "size"),
        ("object", "44"),
    ]
    assert "never saw" not in caplog.text


def test_triples_go_through_every_command(fairseq, graph, tmp_path, capsys):
    rows = write(
        tmp_path / "new.jsonl", [{"triples": BORN, "text": "Anna Berg was born in Lima. Tom Hill was born in Oslo."}]
    )
    export, texts = tmp_path / "model.safetensors", tmp_path / "texts.csv"
    for line in (
        f"export {graph} {export}",
        f"generate {export} {rows} --output {texts}",
        f"explain {export} {rows} --output {tmp_path}/page.html",
        f"score --protocol webnlg {rows} {texts} --facts {export}",
        f"check {rows} --facts {export}",
    ):
        assert not main(line.split())
    printed = capsys.readouterr().out
    assert "BLEU-4" in printed
    assert 'false\tbirth place: the text says "Oslo" of Tom Hill; the row says it of Anna Berg' in printed
    assert '"groups":[1,1,1,2,2,2]' in (tmp_path / "page.html").read_text()
    typed = fairseq(f"interactive . --task table_to_text --path {graph}", json.dumps({"triples": BORN}) + "\n")
    assert f"\t{read_csv(texts)[0]['generated']}\n" in typed


def test_only_a_model_trained_on_groups_tells_them_apart(fairseq, tmp_path):
    rows = matches(20)
    flat_rows = [{"team": row["team"], "players": row["players"][0], "text": row["text"]} for row in rows]
    flat, _ = trained(fairseq, tmp_path / "flat", flat_rows)
    tuned, _ = trained(fairseq, tmp_path / "tuned", rows, f"--max-update 1 --max-len-b 6 --finetune-from-model {flat}")
    grouped, _ = trained(fairseq, tmp_path / "grouped", rows)
    ann, bo, goals = {"name": "Ann"}, {"name": "Bo"}, {"goals": 2}
    records = [{"team": "Reds", "players": players} for players in ([ann | goals, bo], [ann, bo | goals])]
    for path in (flat, tuned, grouped):
        model = fairseq_t2t.load(path)
        first, second = model.generate(records, beam=1)
        assert (GROUP.name in model.task.manifest.vocabulary.labels) == (path == grouped)
        assert (first.score != pytest.approx(second.score, abs=1e-6)) == (path == grouped)


def test_a_swapped_subject_changes_in_all_its_triples():
    row = {"triples": ["Tom | birthPlace | Lima", "Tom | employer | Acme"], "text": "Tom of Lima works for Acme."}
    record = TableSchema().parse(row, "")
    example = with_targets(table_example(record.fields, 512), [record])
    swapped, _ = Swapper({"subject": 1.0}, ["word"], 1.0, 0.0, True)(example, 0, Random(1))
    assert swapped.values[0] == swapped.values[3] == swapped.targets[0][:1] != ["Tom"]
    assert swapped.groups == [1, 1, 1, 2, 2, 2]
