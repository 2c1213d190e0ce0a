"""The mixture that the built-in model `tables` is trained on."""

import importlib
import re
from random import Random

import pytest

from tests.toy import ROOT


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/tables")
    return importlib.import_module


def test_a_made_up_text_has_its_rows_figures_and_no_others(module):
    maker = module("made_up").Maker(7)
    for row in (make() for make in [maker.row, maker.triples] * 300):
        text = row.pop("text")
        names, cells = zip(
            *([triple[1:] for triple in row["triples"]] if "triples" in row else row.items()), strict=True
        )
        held, said = (set(re.findall(r"\d+", part)) for part in (" ".join(cells), text))
        assert held - {"0", "1"} <= said <= set(re.findall(r"\d+", str(row))), (names, text)
        assert not re.search(r"[§~{}]| @ | _ ", text)


def test_facts_are_joined_and_a_person_gets_no_guessed_pronoun(module):
    prose = module("prose")
    town = prose.Subject("Orvel", "it", [prose.Fact("", "", "has § elevation of 80 m")])
    born = [prose.Fact("", "", "was born on 3 May"), prose.Fact("", "", "was born in Orvel", link=town)]
    ada = prose.Subject("Ada Roe", "person", [*born, prose.Fact("", "", "'s mentor is Bo")])
    texts = {prose.describe(ada, Random(seed)) for seed in range(20)}
    assert "Ada Roe was born on 3 May in Orvel, which has an elevation of 80 m. Ada Roe's mentor is Bo." in texts
    assert not any(re.search(r"\b(she|he|her|his|its)\b", text.lower()) for text in texts)


def test_a_corpus_keeps_only_texts_that_state_all_of_their_record_and_nothing_else(module, tmp_path):
    texts = [
        "Oak Inn is a French pub that is not family friendly.",
        "Oak Inn is a French pub that is family friendly.",
        "Oak Inn is a cheap French pub that is not family friendly.",
        "Oak Inn is a pub that is not family friendly.",
    ]
    lines = [f'"name[Oak Inn], eatType[pub], familyFriendly[no], food[French]",{text}\n' for text in texts]
    (tmp_path / "train.csv").write_text("".join(["mr,ref\n", *lines]))
    (kept,) = module("corpora").meanings(tmp_path)
    assert (kept.pop("text"), list(kept)) == (texts[0], ["name", "food", "eatType", "familyFriendly"])
