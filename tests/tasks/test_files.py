"""Training on one file that has paragraphs, second references and another encoding."""

import csv
import random
from types import SimpleNamespace

import pytest

import fairseq_t2t
from fairseq_t2t import InputError
from fairseq_t2t.cli import main
from tests.toy import ADAM, TINY, lines, read_csv, unseen_names

FLAGS = f"--task table_to_text --encoding cp1252 {ADAM} {TINY}"


@pytest.fixture(scope="module")
def shops(fairseq, tmp_path_factory):
    run, rng = tmp_path_factory.mktemp("shops"), random.Random(0)
    with (run / "shops.csv").open("w", encoding="cp1252", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["name", "year", "text", "text2"])
        for number, name in enumerate(unseen_names(100)):
            name, year = f"{name.split()[0]}{number}", rng.randint(1800, 2020)
            writer.writerow(
                [name, year, *(f"{name} {verb} in {year}.\n\nCome in.\nSit." for verb in ("opened", "began"))]
            )
    log = fairseq(
        f"train {run}/shops.csv {FLAGS} --max-epoch 8 --validate-interval 8 --save-interval 8 --save-dir {run}"
    )
    return SimpleNamespace(run=run, data=run / "shops.csv", path=run / "checkpoint_last.pt", log=log)


def held_out(fairseq, shops, path, flags=""):
    return lines(fairseq(f"generate {shops.data} --task table_to_text --encoding cp1252 --path {path} {flags}"), "T")


def test_a_second_column_of_texts_is_trained_on_and_is_no_input(shops):
    task = fairseq_t2t.load(shops.path).task
    assert task.manifest.vocabulary.seen_fields - {""} == {"name", "year"}
    assert task.manifest.rows == 160 and "began" in task.manifest.vocabulary.words


def test_line_breaks_are_kept_in_python_and_files_and_not_on_printed_lines(shops, fairseq, tmp_path, capsys):
    (tmp_path / "new.csv").write_text("name,year\nQuorrix,1999\n")
    (result,) = fairseq_t2t.load(shops.path).generate_file(tmp_path / "new.csv")
    assert result.text.endswith(" in 1999.\n\nCome in.\nSit.")
    assert [word.text for word in result.words if word.text.isspace()] == ["\n\n", "\n"]
    for flags in ([], ["--output", str(tmp_path / "out.csv")]):
        assert main(["generate", str(shops.path), str(tmp_path / "new.csv"), *flags]) == 0
    assert read_csv(tmp_path / "out.csv")[0]["generated"] == result.text
    assert capsys.readouterr().out == " ".join(result.text.split()) + "\n"
    (tmp_path / "typed.txt").write_bytes('{"name": "Zoë", "year": 1999}'.encode("cp1252"))
    typed = f"interactive {shops.data} --task table_to_text --path {shops.path} --input {tmp_path}/typed.txt"
    (line,) = lines(fairseq(f"{typed} --encoding cp1252"), "H")
    assert line.startswith("Zoë") and line.endswith("Come in. Sit.")


def test_only_the_split_seed_chooses_the_test_rows_and_a_model_keeps_its_own(shops, fairseq, tmp_path):
    def trained(name, flags):
        brief = "--max-update 1 --max-len-b 3 --disable-validation"
        fairseq(f"train {shops.data} {FLAGS} {brief} {flags} --save-dir {tmp_path}/{name}")
        return tmp_path / name / "checkpoint_last.pt"

    first = held_out(fairseq, shops, shops.path)
    assert len(first) == 10
    assert held_out(fairseq, shops, trained("seed", "--seed 2")) == first
    other = held_out(fairseq, shops, parent := trained("split", "--split-seed 2"))
    assert other != first
    assert held_out(fairseq, shops, trained("tuned", f"--finetune-from-model {parent}")) == other
    with pytest.raises(InputError, match="trained with --split-seed 2"):
        held_out(fairseq, shops, parent, "--split-seed 1")


def test_training_names_all_its_bad_rows_at_once(fairseq, tmp_path):
    (tmp_path / "rows.csv").write_text("name,text\nAda,A.\nBo,\nCy,C.\n,D.\nEd,E.,x\nFay,F.\n")
    with pytest.raises(InputError, match=r"row 3: the target.*\n.*row 5: the record is empty.*\n.*row 6: column 3"):
        fairseq(f"train {tmp_path}/rows.csv {FLAGS} --max-epoch 1 --save-dir {tmp_path}")
