"""Scores of real systems' outputs, against the figures that were published for them."""

import csv
import shutil
from importlib.util import find_spec

import pytest

from fairseq_t2t.scoring import score

needs_meteor = pytest.mark.skipif(
    not (shutil.which("java") and find_spec("pycocoevalcap")), reason="needs Java and the `meteor` extra"
)
COLUMNS = {"BLEU": 100, "NIST": 1, "METEOR": 100, "ROUGE_L": 100, "CIDEr": 1}


def published(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def assert_published(scores, row, meteor):
    expected = {column.lower(): float(row[column]) for column in COLUMNS if meteor or column != "METEOR"}
    found = {column.lower(): scores[column.lower()] / COLUMNS[column] for column in COLUMNS if column.lower() in scores}
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("split", "references", "count"), [("test", "testset_w_refs", 8), ("dev", "devset", 1)])
def test_e2e_systems_get_their_published_figures(corpora, split, references, count):
    meteor = not needs_meteor.args[0]
    rows = [row for row in published(corpora / "e2e-outputs/published_scores.tsv") if row["split"] == split]
    assert len(rows) == count
    outputs = [corpora / "e2e-outputs" / row["file"] for row in rows]
    result = score(corpora / f"e2e/{references}.csv.gz", *outputs, protocol="e2e", meteor=meteor, meteor_timeout=600)
    for row, (_, scores) in zip(rows, result.files, strict=True):
        assert_published(scores, row, meteor)


def test_plain_text_groups_get_the_official_scorers_figures(corpora):
    folder = corpora / "e2e-metrics-example"
    result = score(folder / "devel-conc.txt", folder / "baseline-output.txt", protocol="e2e", meteor=False)
    assert_published(result.scores, published(folder / "measured_scores.tsv")[0], meteor=False)


def test_du_et_al_get_their_bleu_from_tokenised_files_and_from_raw_squad(corpora):
    outputs = corpora / "qg-outputs/nonlm.sample.test.hyp.txt"
    options = {"protocol": "squad-grouped", "meteor": False}
    tokenised = score(corpora / "qg-du/tgt-test.txt", outputs, sources=corpora / "qg-du/src-test.txt.gz", **options)
    assert round(tokenised.scores["bleu"], 2) == 12.06
    assert "items:6652|refs:11877" in tokenised.signature
    assert score(corpora / "squad/test.json.gz", outputs, **options).scores == pytest.approx(tokenised.scores, abs=0.05)


def test_dev_set_with_an_empty_output_scores_a_little_lower(corpora):
    outputs = (corpora / "e2e-outputs/tgen-dev.txt").read_text().splitlines()
    result = score(corpora / "e2e/devset.csv.gz", outputs, ["", *outputs[1:]], protocol="e2e", meteor=False)
    (_, whole), (_, holed) = result.files
    assert holed == pytest.approx(whole, rel=0.01)
    assert holed["rouge_l"] < whole["rouge_l"]


@needs_meteor
def test_meteor_is_the_jars_own_total_whatever_separators_the_texts_hold():
    from pycocoevalcap.meteor.meteor import Meteor

    references = [["who founded quorrix ?", "who started it ?"], ["when did zoë leave the town ?"], ["why not ?"]]
    outputs = ["who founded quorrix ?", "when has zoë left the city ?", ""]
    expected, _ = Meteor().compute_score(dict(enumerate(references)), {i: [text] for i, text in enumerate(outputs)})
    references[1] = ["when did zoë ||| leave\nthe town ?"]
    dirty = [outputs[0], "when has\r\nzoë left ||| the\u2028city ?", "\n"]
    result = score(references, outputs, dirty, ["", "", ""], protocol="squad-grouped", meteor_timeout=600)
    assert [scores["meteor"] for _, scores in result.files] == pytest.approx([100 * expected, 100 * expected, 0])


def test_ribeiro_et_al_get_their_nine_webnlg_figures(corpora):
    figures = {"t5-small": [56.34, 65.05, 45.37], "t5-base": [59.17, 64.64, 52.55], "bart-base": [53.11, 62.74, 41.53]}
    outputs = [corpora / f"webnlg-outputs/webnlg-all-{model}.txt" for model in figures]
    result = score(corpora / "webnlg/test", *outputs, protocol="webnlg")
    found = [[round(scores[name], 2) for name in ("bleu", "bleu_seen", "bleu_unseen")] for _, scores in result.files]
    assert found == list(figures.values())
