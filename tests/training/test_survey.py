"""What `fairseq-t2t train` finds in the data, and the flags that it chooses from that."""

import csv
import gzip
import random
from dataclasses import replace

import pytest

from fairseq_t2t.bundle import backbones
from fairseq_t2t.codecs import subwords
from fairseq_t2t.errors import InputError
from fairseq_t2t.training import head_start
from fairseq_t2t.training.recipe import choose
from fairseq_t2t.training.survey import Survey, survey
from tests.catalogues import lamps
from tests.toy import ROOT, read_csv, write_csv

WINES = ROOT / "examples/own_table/catalogue.csv"


def wines(**more):
    return [row | {name: make(row) for name, make in more.items()} for row in read_csv(WINES)[:40]]


def test_ids_are_left_out_and_other_silent_columns_are_not(tmp_path):
    more = {"hash": lambda row: f"f3a9c{row['id']}e", "stock": lambda row: str(int(row["id"]) * 37 % 101 + 100)}
    found = survey(write_csv(tmp_path / "rows.csv", wines(**more)), ignored=("country",))
    assert (found.ids, found.unstated, found.ignored) == (("hash", "id"), ("stock",), ("country", "hash", "id"))
    assert "code" in found.stated
    assert (found.rows, found.says_more, found.support) == (40, 0, None)


def test_texts_that_say_more_than_their_rows_are_cut_unless_the_user_objects(tmp_path):
    rows = [row | {"text": f"{row['text']} {n} were sold."} for n, row in enumerate(lamps(80), 100)]
    found = survey(path := write_csv(tmp_path / "rows.csv", rows))
    assert found.says_more > 0.9
    assert 40 < found.usable < 80
    assert "--supported-only" in choose(found, from_scratch=True).flags
    assert survey(path, all_sentences=True).support is None


def test_the_column_of_texts_is_found_among_other_prose(tmp_path):
    rows = wines(About=lambda row: row["text"], notes=lambda row: f"Ask the buyer about shelf {row['id']} again")
    rows = [{name: value for name, value in row.items() if name != "text"} for row in rows]
    assert survey(write_csv(tmp_path / "rows.csv", rows)).target_field == "about"
    with pytest.raises(InputError, match=r'could be in "about" or "blurb".*--target-field'):
        survey(write_csv(tmp_path / "two.csv", [row | {"blurb": row["About"]} for row in rows]))
    with pytest.raises(InputError, match="no column looks like texts"):
        survey(ROOT / "examples/own_table/new_rows.csv")


def test_corrected_drafts_are_the_texts_and_headers_are_kept_as_typed(tmp_path):
    rows = [
        {"Wine": row["name"], "id": row["id"], "Price, net": row["price"], "generated": row["text"], "facts_ok": "true"}
        for row in wines()
    ]
    found = survey(write_csv(tmp_path / "drafts.csv", rows), all_sentences=True)
    assert (found.target_field, found.headers) == ("generated", 'Wine,"Price, net"')


def test_the_task_is_found_and_a_lone_training_file_is_split(tmp_path):
    rows = [{"context": f"It began in {n}.", "answer": n, "question": "When did Rome first fall?"} for n in range(30)]
    write_csv(tmp_path / "train.csv", rows)
    found = survey(tmp_path)
    assert (found.task, found.data, found.support) == ("question_gen", tmp_path / "train.csv", None)
    write_csv(tmp_path / "dev.csv", rows)
    assert survey(tmp_path).data == tmp_path


@pytest.mark.parametrize(
    "name", ["laptops/catalogue.csv", "viggo-few/train_sampled_0.02.csv", "rel2text/few/100-1.jsonl"]
)
def test_peoples_texts_about_their_rows_lose_nothing(corpora, name):
    found = survey(corpora / name)
    assert (found.support, found.ignored) == (None, ())
    assert found.says_more < 0.25


@pytest.mark.parametrize("name", ["exoplanets", "museum"])
def test_a_hundred_rows_of_a_real_catalogue_are_found_to_say_more(corpora, tmp_path, name):
    with gzip.open(corpora / f"tables/{name}.csv.gz", "rt", encoding="utf-8") as file:
        path = write_csv(tmp_path / "rows.csv", random.Random(1).sample(list(csv.DictReader(file)), 100))
    assert survey(path, all_sentences=True).says_more > 0.8
    with pytest.raises(InputError, match="--all-sentences"):
        survey(path)


SMALL = Survey(WINES, "table_to_text", 100, 100, 40)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The default backbone is at hand, and can write ASCII."""
    monkeypatch.setattr(backbones, "backbone_folder", lambda name: tmp_path)
    monkeypatch.setattr(subwords, "unwritable_share", lambda _, texts: not "".join(texts).isascii())


def test_few_rows_get_a_backbone_and_all_but_the_test_share(hub):
    flags = choose(SMALL).flags
    assert (flags["--arch"], flags["--train-subset"], flags["--disable-validation"]) == (
        "pretrained",
        "train+valid",
        True,
    )
    assert choose(replace(SMALL, length=1000), "mine").flags["--max-update"] < flags["--max-update"]
    assert "--train-subset" not in choose(replace(SMALL, data=WINES.parent)).flags
    more = choose(replace(SMALL, usable=2000)).flags
    assert (flags["--backbone"], more["--backbone"]) == ("google/flan-t5-base", "google/flan-t5-small")
    assert "--disable-validation" not in more


def test_much_data_another_script_or_no_network_trains_from_scratch(hub, monkeypatch):
    def offline(name):
        raise InputError("no hub")

    many = replace(SMALL, usable=100_000)
    recipes = [choose(many), choose(replace(SMALL, wording=["价格"])), choose(replace(SMALL, wording=["żółć"]))]
    monkeypatch.setattr(backbones, "backbone_folder", offline)
    for recipe, cause in zip([*recipes, choose(SMALL)], ["too many", "script", "letters", "no hub"], strict=True):
        assert recipe.flags["--arch"] == "lstm_copy"
        assert cause in recipe.reason
    assert choose(many, "mine").flags["--backbone"] == "mine"


def test_few_rows_start_from_tables_if_it_does_better_and_no_flag_objects(hub, monkeypatch):
    found = replace(SMALL, headers="Name,Price", samples=["a row"] * 3)
    monkeypatch.setattr(head_start, "losses", lambda *_: (1.0, 2.0))
    flags = choose(found).flags
    assert (flags["--finetune-from-model"], flags["--headers"]) == ("tables", "Name,Price")
    assert "--backbone" not in flags
    others = [choose(found, "mine"), choose(found, given=["--lora-rank=4"]), choose(replace(found, usable=4000))]
    others.append(choose(replace(found, task="e2e_nlg")))
    monkeypatch.setattr(head_start, "losses", lambda *_: (2.0, 1.0))
    assert not any("--finetune-from-model" in recipe.flags for recipe in [*others, choose(found)])


def test_the_users_flags_win(hub):
    given = ["--max-epoch", "99", "--lora-rank=4"]
    arguments = choose(SMALL, given=given).arguments(given)
    assert arguments[-3:] == given
    assert not {"--max-update", "--lora-rank"} & set(arguments)
    given = ["--arch", "transformer_copy"]
    assert choose(SMALL, given=given).arguments(given)[4:] == given
    for backbone, architecture in [("mine", "lstm_copy"), (None, "lstm")]:
        with pytest.raises(InputError, match=f"--arch {architecture} "):
            choose(SMALL, backbone, given=["--arch", architecture])
