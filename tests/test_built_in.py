"""The models that come with the package."""

import shutil

import pytest

import fairseq_t2t
from fairseq_t2t.bundle.files import open_model_file
from fairseq_t2t.cli import main
from fairseq_t2t.files import built_in_models
from fairseq_t2t.scoring.facts import load_checker
from tests.toy import ROOT


@pytest.mark.parametrize("name", built_in_models())
def test_each_is_small_has_a_card_and_needs_no_folder(name):
    file = open_model_file(name)
    assert file.path.stat().st_size <= 12e6
    assert "licence" in file.path.with_suffix(".md").read_text(encoding="utf-8").lower()
    assert file.manifest.backbone is None or file.manifest.backbone.revision


def test_commands_take_a_name(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("name,eatType,food\nOak Inn,pub,French\n")
    assert main(["generate", "e2e", "rows.csv", "--beam", "1", "--output", "texts.csv"]) == 0
    assert main(["check", "texts.csv", "--facts", "e2e"]) == 0
    assert capsys.readouterr().out == "true\n"
    assert main(["export", "e2e", "copy.safetensors"]) == 0


def test_fairseqs_commands_and_the_check_take_a_name(fairseq):
    assert "Oak Inn is a pub" in fairseq(
        "interactive --task e2e_nlg --path e2e --beam 1 .", "name[Oak Inn], eatType[pub]"
    )
    assert load_checker("e2e").check((("eattype", "pub"), ("name", "Oak Inn")), "Oak Inn is a pub.").ok


def test_a_file_of_that_name_is_taken_first_and_a_folder_is_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "e2e").mkdir()
    assert open_model_file("e2e").path.samefile(ROOT / "examples/e2e/model.safetensors")
    (tmp_path / "e2e").rmdir()
    shutil.copy(ROOT / "tests/formats/1/model.safetensors", "e2e")
    assert open_model_file("e2e").version == 1


def test_a_wrong_name_is_told_the_right_ones():
    with pytest.raises(fairseq_t2t.InputError, match=r"e3e: no such file; .* built-in model: e2e"):
        fairseq_t2t.load("e3e")
