"""Each metric against another implementation, or against its definition worked out on a small case."""

import math
from unittest.mock import patch

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring import score
from fairseq_t2t.scoring.protocols import PROTOCOLS
from fairseq_t2t.training.validation import bleu_counts

texts = st.lists(st.sampled_from(["a", "pub", "pubs", "near", "river"]), min_size=1, max_size=9).map(" ".join)
items = st.lists(st.tuples(st.lists(texts, min_size=1, max_size=3), texts), min_size=1, max_size=5)


def scores(references, outputs, protocol, **options):
    return score(references, outputs, protocol=protocol, meteor=False, **options).scores


@given(items)
def test_bleu_is_sacrebleus(pairs):
    references, outputs = zip(*pairs, strict=True)
    streams = [[group[n] if n < len(group) else None for group in references] for n in range(3)]
    assert scores(references, outputs, "e2e")["bleu"] == pytest.approx(sacrebleu.corpus_bleu(outputs, streams).score)
    found = scores(references, outputs, "squad-grouped")
    for order, name in enumerate(["bleu_1", "bleu_2", "bleu_3", "bleu"], 1):
        metric = sacrebleu.BLEU(tokenize="none", smooth_method="none", max_ngram_order=order)
        assert found[name] == pytest.approx(metric.corpus_score(outputs, streams).score)


@given(items)
def test_rouge_l_and_cider_are_the_coco_scorers(pairs):
    rouge, cider = (pytest.importorskip(f"pycocoevalcap.{name}.{name}") for name in ("rouge", "cider"))
    references, outputs = zip(*pairs, strict=True)
    theirs = dict(enumerate(references)), {item: [text] for item, text in enumerate(outputs)}
    found = scores(references, outputs, "e2e")
    assert found["rouge_l"] == pytest.approx(100 * rouge.Rouge().compute_score(*theirs)[0])
    assert found["cider"] == pytest.approx(cider.Cider().compute_score(*theirs)[0])


@given(texts, texts)
def test_rouge_4_is_rouge_scores(reference, output):
    expected = RougeScorer(["rouge4"], use_stemmer=True).score(reference, output)["rouge4"].fmeasure
    assert scores([reference], [output], "wikibio")["rouge_4"] == pytest.approx(100 * expected)


@given(items)
def test_counting_in_parts_changes_no_score(pairs):
    references, outputs = zip(*pairs, strict=True)
    with patch("fairseq_t2t.scoring.metrics.ngrams._PART", 3):
        parted = scores(references, outputs, "e2e")
    assert parted == pytest.approx(scores(references, outputs, "e2e"))


@given(st.lists(st.sampled_from([*"aÉ1.,-& \n(", "&amp;", "<skipped>"]), max_size=14).map("".join), texts)
def test_validations_bleu_counts_are_sacrebleus(text, reference):
    theirs = sacrebleu.BLEU(lowercase=True).corpus_score([text], [[reference], [f"{text} a"]])
    expected = [*theirs.counts, *theirs.totals, theirs.sys_len, theirs.ref_len]
    assert list(bleu_counts([text], [[reference, f"{text} a"]]).values()) == expected


def test_nist_weighs_rare_words_and_halves_at_two_thirds_of_the_length():
    # "go" has 1 bit and "on" log2(6); "go on" has log2(3), since one "go" in three is followed by "on".
    expected = ((1 + math.log2(6)) / 2 + math.log2(3)) / 2
    assert scores([["go on home", "go go now"]], ["go on"], "e2e")["nist"] == pytest.approx(expected)


def test_parent_credits_words_from_the_table_that_the_reference_lacks():
    record = Record((("job", "poet"), ("name", "Ada Lin")), "Ada Lin writes")
    precision = (3 / 4 * 2 / 3 * 2 / 3 * 3 / 4) ** (1 / 4)
    reference_recall = (1 * 2 / 3 * 1e-5 * 1) ** (1 / 4)
    recall = math.sqrt(reference_recall * 1)
    found = scores([record], ["Ada Lin is poet"], "wikibio")
    assert found["parent_precision"] == pytest.approx(100 * precision)
    assert found["parent_recall"] == pytest.approx(100 * recall)
    assert found["parent"] == pytest.approx(200 * precision * recall / (precision + recall))


def test_parent_keeps_the_values_of_a_tokenised_table_whole():
    record = Record((("weight", "5kg/m² -lrb- dry -rrb-"),), "5kg/m² -lrb- dry -rrb- .")
    assert scores([record], [record.target], "wikibio")["parent"] == pytest.approx(100)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("target", ["Ada is a poet.", "."])
def test_empty_outputs_score_zero(protocol, target):
    records = [Record((("name", name),), target) for name in ("Ada", "Lin")]
    result = score(records, ["", " "], against=[[target, ""]], protocol=protocol, meteor=False)
    assert {name for name, value in result.scores.items() if value != 0} <= {"parent_recall"}  # It has a floor.
    assert all(
        map(math.isfinite, [*result.scores.values(), *result.against.scores.values(), *result.p_values.values()])
    )


@given(st.sampled_from(list(PROTOCOLS)), st.text(max_size=30), st.text(max_size=30))
def test_any_text_gives_finite_scores(protocol, reference, output):
    found = scores([Record((("name", reference),), f"x{reference}")], [output], protocol)
    assert all(0 <= value <= 100.001 for value in found.values())


def test_repeats_are_collapsed_only_on_request():
    references, outputs = ["who was the king of spain ?"], ["who who was the king of the king of spain ?"]
    assert scores(references, outputs, "squad")["bleu"] < 70
    collapsed = score(references, outputs, protocol="squad", meteor=False, collapse_repeats=True)
    assert collapsed.scores["bleu"] == pytest.approx(100)
    assert "repeats:collapsed" in collapsed.signature
