"""Quizzes from real models."""

import pytest

import fairseq_t2t
from fairseq_t2t import InputError
from fairseq_t2t.bundle.backbones import backbone_folder
from fairseq_t2t.cli import main
from tests.toy import ADAM, TINY, read_csv, write_csv

TOWNS = ["Oslo", "Lima", "Bern", "Riga", "Kiev", "Doha", "Baku", "Rome"]


def fact(i):
    return f"The stone bridge at {TOWNS[i % 8]} was opened in {1800 + i}."


@pytest.fixture(scope="module")
def small(fairseq, tmp_path_factory):
    """A model from scratch, which downloads nothing."""
    run = tmp_path_factory.mktemp("small")
    question = "When was the stone bridge at {} opened?".format
    rows = [{"context": fact(i), "answer": 1800 + i, "question": question(TOWNS[i % 8])} for i in range(160)]
    write_csv(run / "rows.csv", rows)
    flags = f"{ADAM} {TINY} --max-epoch 8 --valid-bleu-items 0 --validate-interval 8 --save-interval 8"
    fairseq(f"train {run}/rows.csv --task question_gen {flags} --save-dir {run}")
    return str(run / "checkpoint_best.pt")


def test_any_question_model_makes_a_quiz_that_reads_back(small, tmp_path, capsys, caplog):
    page, quiz = tmp_path / "page.md", tmp_path / "quiz.csv"
    page.write_text("# Bridges\n\n" + "\n\n".join(map(fact, range(3))))
    assert main(["generate", small, str(page), "--count", "5", "--output", str(quiz)]) == 0
    assert "only 3 of the 5" in caplog.text
    rows = read_csv(quiz)
    assert list(rows[0]) == ["context", "answer", "answer_start", "generated", "facts_ok", "fact_errors"]
    assert [row["answer"] for row in rows] == ["1800", "1801", "1802"]
    assert rows[1]["generated"] == "When was the stone bridge at Lima opened?"
    assert rows[1]["context"][int(rows[1]["answer_start"]) :] == "1801."
    assert main(["generate", small, str(quiz)]) == 0
    texts = [result.text for result in fairseq_t2t.load(small).quiz(page.read_text(), 3)]
    assert capsys.readouterr().out.splitlines() == [row["generated"] for row in rows] == texts
    assert main(["explain", small, str(page), "--output", str(tmp_path / "page.html")]) == 0


def test_rows_keep_their_cells_and_a_bad_one_costs_only_itself(small, tmp_path):
    write_csv(tmp_path / "in.csv", [{"id": i, "Context": fact(i) * (i != 1)} for i in range(3)])
    assert main(["generate", small, str(tmp_path / "in.csv"), "--output", str(tmp_path / "out.csv")]) == 1
    rows = read_csv(tmp_path / "out.csv")
    assert [(row["id"], row["answer"]) for row in rows] == [("0", "1800"), ("2", "1802"), ("1", "")]
    assert "context is empty" in rows[2]["fact_errors"]
    assert len(rows[0]) == 7


def test_what_cannot_be_a_quiz_is_refused(small, tmp_path, capsys):
    (tmp_path / "page.txt").write_text("Is this a fact? Who knows?")
    assert main(["generate", small, str(tmp_path / "page.txt"), "--output", str(tmp_path / "quiz.csv")]) == 1
    assert "gave no question" in capsys.readouterr().err
    assert not (tmp_path / "quiz.csv").exists()
    write_csv(tmp_path / "rows.csv", [{"context": fact(0), "answer": "1800"}])
    assert main(["generate", small, str(tmp_path / "rows.csv"), "--count", "3"]) == 1
    assert "--count is for a quiz" in capsys.readouterr().err
    with pytest.raises(InputError, match="load one such as questions"):
        fairseq_t2t.load("e2e").quiz(fact(0))
    with pytest.raises(InputError, match="quiz_file"):
        fairseq_t2t.load(small).quiz(tmp_path / "page.txt")


def test_the_built_in_model_names_whom_a_pronoun_means():
    try:
        backbone_folder("google/flan-t5-base")
    except InputError as error:
        pytest.skip(f"needs the model hub: {error}")
    text = "Mary Anning was a collector of fossils. She found the first complete plesiosaur in 1823."
    (result,) = fairseq_t2t.load("questions").quiz(text, 1, beam=2)
    assert result.facts.ok
    assert "Mary Anning" in f"{result.text} {result.record.cells['answer']}"
