import numpy as np
import pytest

from fairseq_t2t.codecs.counting import Counts, counted_vocabulary, supplied_vocabulary
from fairseq_t2t.codecs.words import WordCodec
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.tokens import tokenise
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.training.vectors import read_vectors


@pytest.fixture
def counts():
    counts = Counts()
    for name in ("Eagle", "Eagle", "Once"):
        counts.add(Example(["name"], [[name]], targets=[tokenise(f"{name} is good.")]))
    return counts


def test_words_that_could_always_be_copied_are_not_generated(counts):
    vocabulary = counted_vocabulary(counts, 100, 0, generate_copied=False)
    assert vocabulary.words[vocabulary.outputs :] == ["Eagle"]
    assert "Once" not in vocabulary.words
    shared = counted_vocabulary(counts, 100, 0, generate_copied=True)
    assert {"Eagle", "Once", "is"} < set(shared.words[: shared.outputs])


def test_a_supplied_vocabulary_replaces_the_counted_one(counts, tmp_path):
    (tmp_path / "words.txt").write_text("is\t9\n. 4\n\nunseen\n<unk>\n")
    assert supplied_vocabulary(tmp_path / "words.txt", counts).words[4:] == ["is", ".", "unseen", tokenise("a.")[1]]


def test_an_unknown_field_is_left_out_unless_it_is_all_there_is(counts):
    vocabulary = counted_vocabulary(counts, 100, 0, False)
    assert WordCodec(vocabulary).readable(Example(["name", "new"], [["a"], ["b"]])).fields == ["name"]
    assert WordCodec(vocabulary).readable(Example(["new"], [["b"]])).fields == ["new"]


def test_vectors_prefer_a_words_own_case(tmp_path):
    (tmp_path / "v.txt").write_text("4 2\nus 1 1\nUS 2 2\nparis . x 9 9\nparis 3 3\n")
    vectors = read_vectors(tmp_path / "v.txt", ["US", "Paris", "absent"], 2)
    assert {i: vector.tolist() for i, vector in vectors.items()} == {0: [2, 2], 1: [3, 3]}
    assert vectors[0].dtype == np.float32


@pytest.mark.parametrize(
    ("text", "cause"), [("a 1 2 3", "line 1.*3 numbers"), ("b 1 2\na 1 x", "line 2"), ("b 1 2", "no word")]
)
def test_bad_vectors_are_refused(tmp_path, text, cause):
    (tmp_path / "v.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_vectors(tmp_path / "v.txt", ["a"], 2)
