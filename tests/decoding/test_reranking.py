import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t.decoding.reranking import Candidates, agreement
from fairseq_t2t.decoding.texts import Text
from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring.facts import FactChecker, FactReport

FOODS = ["Thai", "Greek", "French"]
ROWS = [Record((("food", FOODS[i % 3]), ("name", f"N{i}")), f"N{i} serves {FOODS[i % 3]} food.") for i in range(300)]
CHECKER = FactChecker.learn(ROWS)
FIELDS = (("food", "Thai"), ("name", "Zed"))


def text(words, score=0.0):
    return Text(words, words.split(), [], score)


def candidates(*texts, check=lambda text: CHECKER.check(FIELDS, text)):
    """In falling order of score, and the list of those that get checked."""
    checked = []
    found = Candidates(lambda t: checked.append(t.text) or check(t.text), lambda t, _: "Thai" not in t.text)
    found.add([text(words, -i / 32) for i, words in enumerate(texts, 1)])
    return found, checked


def test_fewer_fact_errors_beat_a_better_score():
    found, _ = candidates("Zed serves food.", "Zed serves Thai food.", "Zed has Thai food.", "Zed has Thai food.")
    assert [32 * t.score for t in found.ranked(4)] == [-2, -3, -1]


def test_the_favourite_is_a_faithful_text_and_few_are_checked():
    gains = {"Zed is Thai.": 1, "Zed is.": 4, "Zed has Thai.": 0, "Zed serves Thai.": 2, "Zed does Thai.": 5}
    found, checked = candidates(*gains, check=lambda _: FactReport())
    assert [t.text for t in found.ranked(1, found.favourite(gains, 3))] == ["Zed serves Thai."]
    assert checked == ["Zed is Thai.", "Zed is.", "Zed serves Thai."]


def test_a_far_less_likely_text_is_no_rival():
    found, _ = candidates("Zed is Thai.", "Zed has Thai.", check=lambda _: FactReport())
    found.add([text("Zed is Thai and affordable.", -0.3)])
    assert [t.text for t in found.rivals()] == ["Zed is Thai.", "Zed has Thai."]


def test_consensus_takes_the_shared_wording_and_does_not_reward_repeats():
    samples = [words.split() for words in ("a b c d x", "y a b c d", "a b c d z")]
    (gains,) = agreement([[words.split() for words in ("p q r s t", "a b c d a b c d", "a b c d e")]], [samples])
    assert gains[0] < gains[1] < gains[2]


TEXTS = st.lists(st.lists(st.sampled_from("aAbc"), max_size=8), min_size=1, max_size=3)


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=3))
def test_agreement_is_clipped_precision_against_the_records_own_samples(records):
    def counts(tokens, n):
        return Counter("".join(tokens[i : i + n]).lower() for i in range(len(tokens) - n + 1))

    def precision(tokens, samples, n):
        matches = sum((counts(tokens, n) & counts(sample, n)).total() for sample in samples)
        return (matches + 1e-3) / max(1, counts(tokens, n).total())

    for gains, (texts, samples) in zip(agreement(*zip(*records, strict=True)), records, strict=True):
        assert gains == pytest.approx([sum(math.log(precision(t, samples, n)) for n in range(1, 5)) for t in texts])


def test_a_word_that_may_state_an_absent_field_is_a_doubt_not_an_error():
    kinds = [(("kind", "inn"),), (("kind", "cafe"),), (("kind", "bar"),), (), ()]
    rows = [
        Record((*kind, ("name", f"N{i}")), f"N{i} is a good {kind[0][1] if kind else ('inn', 'spot')[i % 2]} to visit.")
        for i, kind in enumerate(kinds * 200)
    ]
    report = FactChecker.learn(rows).check((("name", "Zed"),), "Zed is a good inn to visit.")
    assert (report.ok, report.doubtful) == (True, ("kind",))
