from fairseq_t2t.decoding.reranking import by_facts, consensus
from fairseq_t2t.decoding.texts import Text
from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring.facts import FactChecker

FOODS = ["Thai", "Greek", "French"]
ROWS = [Record((("food", FOODS[i % 3]), ("name", f"N{i}")), f"N{i} serves {FOODS[i % 3]} food.") for i in range(300)]
CHECKER = FactChecker.learn(ROWS)
FIELDS = (("food", "Thai"), ("name", "Zed"))


def text(words, score=0.0):
    return Text(words, words.split(), [], score)


def test_fewer_fact_errors_beat_a_better_score():
    texts = [text("Zed serves food.", -1), text("Zed has Thai food.", -3), text("Zed serves Thai food.", -2)]
    assert [t.score for _, t in by_facts(lambda t: CHECKER.check(FIELDS, t.text), lambda *_: 0, texts, 3)] == [
        -2,
        -3,
        -1,
    ]


def test_consensus_takes_the_shared_wording_and_does_not_reward_repeats():
    samples = [text(words) for words in ("a b c d x", "y a b c d", "a b c d z")]
    texts = [text("p q r s t"), text("a b c d a b c d"), text("a b c d e")]
    assert consensus(texts, samples).text == "a b c d e"


def test_a_word_that_may_state_an_absent_field_is_a_doubt_not_an_error():
    kinds = [(("kind", "inn"),), (("kind", "cafe"),), (("kind", "bar"),), (), ()]
    rows = [
        Record((*kind, ("name", f"N{i}")), f"N{i} is a good {kind[0][1] if kind else ('inn', 'spot')[i % 2]} to visit.")
        for i, kind in enumerate(kinds * 200)
    ]
    report = FactChecker.learn(rows).check((("name", "Zed"),), "Zed is a good inn to visit.")
    assert (report.ok, report.doubtful) == (True, ("kind",))
