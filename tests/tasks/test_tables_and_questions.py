import json
import random
import re
from types import SimpleNamespace

import pytest
import torch
from fairseq.models import ARCH_MODEL_REGISTRY

import fairseq_t2t
from fairseq_t2t import InputError
from fairseq_t2t.tasks.questions import QuestionGen, QuestionOptions
from tests.toy import ADAM, ROOT, TINY, lines, read_checkpoint, read_csv, shell, write_csv

OWN = ROOT / "examples/own_table"
PASSAGE = "Ilse Varnok founded Quorrix in 1987."


@pytest.fixture(scope="module")
def table(fairseq, tmp_path_factory):
    run = tmp_path_factory.mktemp("table")
    flags = f"--task table_to_text --ignore-fields id {ADAM} {TINY} --max-epoch 12 --validate-interval 12 --seed 3"
    log = fairseq(f"train {OWN}/catalogue.csv {flags} --save-interval 12 --save-dir {run}")
    return SimpleNamespace(task="table_to_text", data=OWN / "catalogue.csv", run=run, log=log)


@pytest.fixture(scope="module")
def questions(fairseq, tmp_path_factory):
    run, rng, rows = tmp_path_factory.mktemp("questions"), random.Random(0), []
    for _ in range(150):
        first, last, firm = ("".join(rng.choices("aeiouklmnrst", k=6)).title() for _ in range(3))
        year = str(rng.randint(1800, 2020))
        context = f"Times were hard. {first} {last} founded {firm} in {year}."
        asked = {f"{first} {last}": f"Who founded {firm}?", year: f"When did {first} {last} found {firm}?"}
        rows += [{"context": context, "answer": answer, "question": question} for answer, question in asked.items()]
    data = write_csv(run / "rows.csv", rows)
    log = fairseq(f"train {data} --task question_gen {ADAM} {TINY} --max-epoch 6 --save-dir {run}")
    return SimpleNamespace(task="question_gen", data=data, run=run, log=log)


@pytest.mark.parametrize("name", ["table", "questions"])
def test_every_interface_agrees_on_the_held_out_rows_of_a_single_file(name, request, fairseq):
    trained = request.getfixturevalue(name)
    args = f"{trained.data} --task {trained.task} --path {trained.run}/checkpoint_last.pt"
    output = fairseq(f"generate {args}")
    by_text = {row.get("text") or row["question"]: row for row in read_csv(trained.data)}
    rows = [json.dumps(by_text[text]) for text in lines(output, "T")]
    hub = ARCH_MODEL_REGISTRY["lstm_copy"].from_pretrained(str(trained.run), "checkpoint_last.pt")
    assert len(rows) == 30
    assert hub.translate(rows) == lines(fairseq(f"interactive {args}", "\n".join(rows)), "H") == lines(output, "H")
    done = shell(f"fairseq-validate {args} --user-dir fairseq_t2t --batch-size 16")
    pattern = r"subset \| loss ([\d.]+)"
    assert re.findall(pattern, done.stdout + done.stderr) == re.findall(pattern, trained.log)[-1:]


def test_a_spreadsheet_of_300_rows_teaches_copying_every_unseen_value(table, tmp_path):
    shell(f"fairseq-t2t generate {table.run}/checkpoint_last.pt {OWN}/new_rows.csv --output {tmp_path}/out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    inputs = read_csv(OWN / "new_rows.csv")
    assert [row["id"] for row in rows] == [row["id"] for row in inputs]
    whole = [
        all(value in row["generated"] for name, value in given.items() if name != "id")
        for row, given in zip(rows, inputs, strict=True)
    ]
    assert sum(whole) >= 0.98 * len(inputs)


def test_column_order_empty_cells_and_ignored_columns_do_not_matter(table):
    row = read_csv(OWN / "new_rows.csv")[0]
    other = dict(reversed(row.items())) | {"id": "Something else", "notes": ""}
    first, second = fairseq_t2t.load(table.run / "checkpoint_last.pt").generate([row, other])
    assert (first.text, first.score) == (second.text, second.score)


def test_an_infobox_with_an_unseen_field_and_no_text_is_described(table, tmp_path, caplog):
    name = next(name for name in read_csv(OWN / "new_rows.csv")[0] if name != "id")
    (tmp_path / "new.box").write_text(f"{name}_1:Quorrix\tshoe_size_1:44\n")
    (result,) = fairseq_t2t.load(table.run / "checkpoint_last.pt").generate_file(tmp_path / "new.box")
    assert "Quorrix" in result.text
    assert "shoe_size" in caplog.text


def test_a_doubt_about_a_file_is_told_once(table, fairseq, tmp_path):
    (tmp_path / "rows.csv").write_bytes(b"Our wines\n" + table.data.read_bytes())
    log = fairseq(f"generate {tmp_path}/rows.csv --task table_to_text --path {table.run}/checkpoint_last.pt --beam 1")
    assert log.count("taken as the header") == 1


def test_the_wrong_task_is_named(table, fairseq):
    with pytest.raises(InputError, match="--task table_to_text"):
        fairseq(f"generate {table.data} --task e2e_nlg --path {table.run}/checkpoint_last.pt")


def test_different_answers_in_one_sentence_get_different_questions(questions):
    model = fairseq_t2t.load(questions.run / "checkpoint_best.pt")
    results = model.generate([{"context": PASSAGE, "answer": answer} for answer in ("1987", "Ilse Varnok")])
    assert [result.text for result in results] == ["When did Ilse Varnok found Quorrix?", "Who founded Quorrix?"]


def test_one_command_asks_about_a_raw_passage(questions, tmp_path):
    rows = write_csv(tmp_path / "rows.csv", [{"context": PASSAGE, "answer": "1987"}])
    done = shell(f"fairseq-t2t generate {questions.run}/checkpoint_best.pt {rows}")
    assert done.stdout == "When did Ilse Varnok found Quorrix?\n"


def test_a_long_passage_between_short_ones_is_cut_around_its_answer(questions, caplog):
    contexts = [PASSAGE, "and so on " * 1000 + PASSAGE, PASSAGE]
    results = fairseq_t2t.load(questions.run / "checkpoint_best.pt").generate(
        {"context": c, "answer": "1987"} for c in contexts
    )
    assert len(results) == 3
    assert "record 2: shortened to 100 tokens" in caplog.text


@pytest.mark.parametrize(
    ("row", "words", "marked"),
    [
        ({"context": "a b c d e f g h", "answer": "e"}, "d e f", "e"),
        ({"context": "a b c d e f g h", "answer": "h"}, "f g h", "h"),
        ({"context": "a b c d e f g h", "answer": "b c d e f"}, "b c d e f", "b c d e f"),
        ({"context": "x a b c d x e f", "answer": "x", "answer_start": 10}, "d x e", "x"),
    ],
)
def test_the_window_always_holds_the_whole_answer(row, words, marked):
    cfg = QuestionOptions(max_source_words=3)
    example = QuestionGen.example(cfg, QuestionGen.schema(cfg).parse(row, "row"))
    assert example.words == words.split()
    assert [w for w, bit in zip(example.words, example.labels["answer"], strict=True) if bit == "in"] == marked.split()


@pytest.mark.parametrize("frozen", [True, False])
def test_pretrained_vectors_are_frozen_or_not_and_not_needed_later(questions, fairseq, tmp_path, frozen):
    (tmp_path / "v.txt").write_text("founded 1 2 3\nin 3 2 1\n")
    flags = f"--encoder-embed-dim 3 --encoder-embed-path {tmp_path}/v.txt" + " --encoder-freeze-embed" * frozen
    fairseq(f"train {questions.data} --task question_gen {ADAM} {TINY} {flags} --max-update 2 --save-dir {tmp_path}")
    (tmp_path / "v.txt").unlink()
    model = fairseq_t2t.load(tmp_path / "checkpoint_last.pt")
    row = model.task.manifest.vocabulary.word_ids["founded"]
    vector = read_checkpoint(tmp_path / "checkpoint_last.pt")["model"]["average.embedder.words.weight"][row]
    torch.testing.assert_close(vector, torch.tensor([1.0, 2, 3]), atol=0.05, rtol=0)
    assert (vector.tolist() == [1, 2, 3]) == frozen


@pytest.mark.parametrize(
    ("corpus", "flags"),
    [
        ("wikibio", "--task table_to_text --arch lstm_copy_wikibio --vocabulary {data}/word_vocab.txt"),
        ("viggo", "--task e2e_nlg --arch lstm_copy_e2e --placeholder-fields name"),
        ("qg-zhou", "--task question_gen --arch lstm_copy_squad_zhou --train-subset test"),
        ("squad", "--task question_gen --arch lstm_copy_squad_du --train-subset test"),
    ],
)
def test_each_preset_trains_on_its_corpus_as_it_stands(corpora, fairseq, tmp_path, corpus, flags):
    quick = "--max-update 2 --max-valid-steps 0 --max-len-b 3 --beam 1 --no-save"
    log = fairseq(
        f"train {corpora / corpus} {ADAM} {flags.format(data=corpora / corpus)} {quick} --save-dir {tmp_path}"
    )
    assert re.search(r"subset \| loss \d", log)
