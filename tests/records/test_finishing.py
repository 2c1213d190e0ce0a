import pytest

from fairseq_t2t.records.finishing import finished
from fairseq_t2t.scoring import score
from fairseq_t2t.scoring.treebank import tokenize_once


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ada lin -lrb- 1950 -- 2001 -rrb- , a poet , is n't here .", "ada lin (1950 – 2001), a poet, isn't here."),
        ("did bo 's `` quorrix '' cost $ 5 -lsb- 3 % -rsb- ?", 'did bo\'s "quorrix" cost $5 [3%]?'),
        ("", ""),
    ],
)
def test_tokens_become_finished_text(text, expected):
    assert finished(text, tokenize_once) == expected


@pytest.mark.parametrize("text", ["bo played in 2005–06 .", "bo -lrb- 乾 大知 -rrb- ran .", "bo ran .\nal sat ."])
def test_a_text_that_would_lose_tokens_or_lines_stays_as_it_is(text):
    assert finished(text, tokenize_once) == text


@pytest.mark.parametrize(
    ("references", "texts", "protocol"),
    [
        ("wikibio/valid.box", "wikibio/valid.summary", "wikibio"),
        (*["qg-zhou/dev.txt.shuffle.dev.target.txt"] * 2, "squad"),
    ],
)
def test_a_perfect_output_scores_the_same_when_finished(corpora, references, texts, protocol):
    tokenised = (corpora / texts).read_text(encoding="utf-8").splitlines()[:500]
    outputs = [finished(text, tokenize_once) for text in tokenised]
    assert sum(new != old for new, old in zip(outputs, tokenised, strict=True)) > 0.95 * len(outputs)
    gold = corpora / references if protocol == "wikibio" else [[text] for text in tokenised]
    (_, before), (_, after) = score(gold, tokenised, outputs, protocol=protocol, meteor=False).files
    assert after == before
    assert after["bleu"] == pytest.approx(100)
