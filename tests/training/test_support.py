"""What is kept of a text that says more than its row."""

import pytest

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.schemas import TableSchema
from fairseq_t2t.tasks.tables import TableOptions, TableToText
from fairseq_t2t.training import cache
from fairseq_t2t.training.corpus import Plan, prepare_corpus
from fairseq_t2t.training.support import Support
from tests.catalogues import STOCK, as_record, lamps
from tests.toy import ROOT, write_csv

ROW = {"name": "Orvel", "year": "1901", "town": "Leeds", "height": "40"}


@pytest.fixture(scope="module")
def support():
    return Support.learn(list(map(as_record, lamps(200))))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Orvel was made in 1901.  Orvel comes from Leeds.", "Orvel was made in 1901.  Orvel comes from Leeds."),
        (f"Orvel was made in 1901. {STOCK}", "Orvel was made in 1901."),
        ("Orvel comes from Leeds, and it is dented.", "Orvel comes from Leeds."),
        ("Orvel was made in 1901 for a royal wedding.", "Orvel was made in 1901."),
        ("Orvel was made by Tamsin Roe in 1901.", "Orvel was made in 1901."),
        ("Orvel was made by Roe et al. 1901.", "Orvel was made in 1901."),
        ("Orvel was made in 1902.", None),
        ("Orvel was not made in 1901.", None),
        ("Orvel is a rare survivor from Leeds.", None),
        ("Orvel was made by Tamsin Roe and sold abroad.", None),
        ("In 1901, Tamsin Roe made Orvel.", None),
        ("Orvel was made (in 1901, for Roe).", None),
        (STOCK, None),
        ("...", None),
    ],
)
def test_only_what_the_row_holds_is_kept(support, text, kept):
    result = support(as_record(ROW | {"text": text}))
    assert (result and result.target) == kept


def test_texts_that_keep_to_their_rows_stay_whole():
    rows = list(TableSchema().read(ROOT / "examples/own_table/catalogue.csv"))
    assert list(Support.learn(rows).kept(rows)) == rows


def test_a_unit_in_capitals_is_no_foreign_name():
    rows = [as_record({"name": f"Disk{'x' * n}", "size": str(n), "text": f"It holds {n} GB."}) for n in range(2, 30)]
    assert list(Support.learn(rows).kept(rows)) == rows


def prepared(path, subset="train", **options):
    options = TableOptions(data=str(path), cache_dir=str(path.parent / "cache"), **options)
    return prepare_corpus(TableToText, options, Plan("table_to_text", subset, 0))


def test_the_cache_the_vocabulary_and_the_check_are_those_of_the_kept_sentences(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SMALLEST_CACHED", 0)
    path = write_csv(tmp_path / "rows.csv", lamps(80))
    for supported_only in (False, True):
        manifest = prepared(path, supported_only=supported_only).task.manifest
        assert ("certified" in manifest.vocabulary.words) != supported_only
        assert ("certified" in str(manifest.facts)) != supported_only


def test_too_few_supported_texts_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"only \d+ of 16 texts have a sentence that their row supports"):
        prepared(write_csv(tmp_path / "rows.csv", lamps(20)), supported_only=True)


def test_a_files_train_and_valid_shares_can_be_trained_on_together(tmp_path):
    assert prepared(write_csv(tmp_path / "rows.csv", lamps(20)), "train+valid").task.manifest.rows == 18
