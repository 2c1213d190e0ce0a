import pytest

import fairseq_t2t
from fairseq_t2t.decoding.finishing import finished
from fairseq_t2t.scoring import score
from tests.toy import ADAM, TINY, lines, write_csv


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ada lin -lrb- 1950 -- 2001 -rrb- , a poet , is n't here .", "ada lin (1950 – 2001), a poet, isn't here."),
        ("did bo 's `` quorrix '' cost $ 5 -lsb- 3 % -rsb- ?", 'did bo\'s "quorrix" cost $5 [3%]?'),
        ("", ""),
    ],
)
def test_tokens_become_finished_text(text, expected):
    assert finished(text) == expected


@pytest.mark.parametrize("text", ["bo played in 2005–06 .", "bo -lrb- 乾 大知 -rrb- ran .", "bo ran .\nal sat ."])
def test_a_text_that_would_lose_tokens_or_lines_stays_as_it_is(text):
    assert finished(text) == text


@pytest.mark.parametrize(
    ("references", "texts", "protocol"),
    [
        ("wikibio/valid.box", "wikibio/valid.summary", "wikibio"),
        (*["qg-zhou/dev.txt.shuffle.dev.target.txt"] * 2, "squad"),
    ],
)
def test_a_perfect_output_scores_the_same_when_finished(corpora, references, texts, protocol):
    tokenised = (corpora / texts).read_text(encoding="utf-8").splitlines()[:500]
    outputs = [finished(text) for text in tokenised]
    assert sum(new != old for new, old in zip(outputs, tokenised, strict=True)) > 0.95 * len(outputs)
    gold = corpora / references if protocol == "wikibio" else [[text] for text in tokenised]
    (_, before), (_, after) = score(gold, tokenised, outputs, protocol=protocol, meteor=False).files
    assert after == before
    assert after["bleu"] == pytest.approx(100)


def test_a_model_of_tokenised_texts_writes_finished_ones_with_their_words_in_place(fairseq, tmp_path):
    rows = [{"name": f"n{i}", "year": 1900 + i, "text": f"n{i} -lrb- born {1900 + i} -rrb- ran ."} for i in range(60)]
    args = f"{write_csv(tmp_path / 'rows.csv', rows)} --task table_to_text"
    fairseq(f"train {args} {ADAM} {TINY} --max-epoch 8 --no-blanks --valid-bleu-items 0 --save-dir {tmp_path}")
    model = fairseq_t2t.load(path := tmp_path / "checkpoint_last.pt")
    (result,), (tokens,) = (model.generate([{"name": "bo", "year": 1850}], **o) for o in ({}, {"detokenise": "off"}))
    assert (result.text, tokens.text) == ("bo (born 1850) ran.", "bo -lrb- born 1850 -rrb- ran .")
    assert [result.text[slice(*word.span)] for word in result.words if word.copied] == ["bo", "1850"]
    output = fairseq(f"generate {args} --path {path}")
    assert lines(output, "H")[0].endswith(") ran.")
    assert "BLEU = 100.00" in output
