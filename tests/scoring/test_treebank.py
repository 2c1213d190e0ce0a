import pytest

from fairseq_t2t.records.schemas import QuestionSchema
from fairseq_t2t.scoring.treebank import tokenize, tokenize_once

# The tokens are those of CoreNLP 3.4.1's PTBTokenizer with -lowerCase.
CORENLP = [
    ("It's £20-25, £20-£25 or $3.50.", "it 's # 20-25 , # 20 - # 25 or $ 3.50 ."),
    ("\"quoted\" 'single' “curly” it’s", "`` quoted '' ` single ' `` curly '' it 's"),
    ("(a) [b] {c} a/b 5/5", "-lrb- a -rrb- -lsb- b -rsb- -lcb- c -rcb- a/b 5/5"),
    ("can't cannot won't I'd've kids'", "ca n't can not wo n't i 'd 've kids '"),
    ("Mr. J. Smith, No. 5, no. It is", "mr. j. smith , no. 5 , no . it is"),
    ("10:30 1,000.5 .257 20% AT&T O'Neil", "10:30 1,000.5 .257 20 % at&t o'neil"),
    ("a--b a—b … 3.5-star pub,near centre.It", "a -- b a -- b ... 3.5-star pub , near centre.it"),
]


@pytest.mark.parametrize(("raw", "tokens"), CORENLP)
def test_raw_text_is_split_as_corenlp_splits_it(raw, tokens):
    assert tokenize(raw) == tokenize_once(raw) == tokenize(raw.upper()) == tokens.split()
    assert tokenize_once(tokens) == tokens.split()


def test_both_spellings_of_tokenised_brackets_and_quotes_agree():
    expected = ["the", "``", "eagle", "''", "-lrb-", "pub", "-rrb-", "."]
    assert tokenize_once('the " eagle " ( pub ) .') == tokenize_once('The "Eagle" (pub).') == expected
    assert tokenize_once("The `` Eagle '' -LRB- pub -RRB- .") == expected


def test_half_tokenised_text_is_finished():
    assert tokenize_once("who is zoë's aunt, then ?") == ["who", "is", "zoë", "'s", "aunt", ",", "then", "?"]


@pytest.mark.parametrize(
    "name", ["qg-du/tgt-test.txt", "qg-zhou/dev.txt.shuffle.test.target.txt", "wikibio/train.summary"]
)
def test_tokenised_corpora_are_left_as_they_are(corpora, name):
    lines = (corpora / name).read_text().splitlines()
    assert [tokenize_once(line) for line in lines] == [line.lower().split() for line in lines]


def test_raw_squad_questions_become_du_et_als(corpora):
    questions = [record.target for record in QuestionSchema().read(corpora / "squad/test.json.gz")]
    theirs = (corpora / "qg-du/tgt-test.txt").read_text().splitlines()
    assert sum(tokenize_once(raw) != line.split() for raw, line in zip(questions, theirs, strict=True)) <= 20
