import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise, product
from math import exp
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_t2t.bundle.vocabulary import EOS, SPECIALS, UNK
from fairseq_t2t.decoding.search import BLOCK, _repeats, beam_search
from fairseq_t2t.errors import InputError
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.tasks.search import Search
from tests.toy import CODEC, EXAMPLES, random_examples, toy_generator, toy_model

SOURCE = Example(["name"], [["Zoë", "a", "known", "Zoë"]])
WORDS = ["a", "b", "c", "Zoë", "known"]


def generate(generator, examples):
    return generator.generate(examples, range(len(examples)))


def every_text(generator, longest):
    targets = [list(words) for length in range(1, longest + 1) for words in product(WORDS, repeat=length)]
    return sorted(generator.score_references([replace(SOURCE, targets=targets)])[0], key=lambda text: -text.score)


@pytest.mark.parametrize("lenpen", [0.0, 1.0, 1.75])
@pytest.mark.parametrize("seeds", [(0,), (1,), (2, 3)])
def test_a_wide_beam_agrees_with_exhaustive_search(seeds, lenpen):
    generator = toy_generator(*map(toy_model, seeds), beam=700, nbest=20, max_len_b=4, lenpen=lenpen)
    (found,), expected = generate(generator, [SOURCE]), every_text(generator, 4)[:20]
    assert [text.tokens for text in found] == [text.tokens for text in expected]
    assert [text.score for text in found] == pytest.approx([text.score for text in expected], abs=1e-4)


def test_first_finished_keeps_a_large_length_penalty_from_running_to_the_limit():
    table = torch.zeros(BLOCK).index_put((torch.tensor([EOS, 4, 5]),), torch.tensor([0.3, 0.6, 0.1])).log()
    stepper = SimpleNamespace(step=lambda last: table.repeat(*last.shape, 1), keep_hypotheses=id, keep_sources=id)

    def lengths(**options):
        (found,) = beam_search(stepper, CODEC.special, torch.tensor([20]), Search(beam=2, lenpen=1.75, **options))
        return [len(hypothesis.tokens) for hypothesis in found]

    assert lengths(first_finished=True) == [2, 1]
    assert lengths()[0] == 20


def test_greedy_takes_the_likeliest_word_at_each_step():
    generator = toy_generator(toy_model(4), beam=1, min_len=6, max_len_b=6)
    prefix = []
    for _ in range(6):
        (scored,) = generator.score_references([replace(SOURCE, targets=[[*prefix, word] for word in WORDS])])
        prefix = max(scored, key=lambda text: text.log_probs[-2]).tokens
    assert generate(generator, [SOURCE])[0][0].tokens == prefix


@pytest.mark.parametrize("search", [{"beam": 5, "nbest": 3}, {"beam": 1}, {"sampling": True, "nbest": 2}], ids=str)
def test_a_text_does_not_depend_on_its_batch_or_neighbours(search):
    generator, examples = toy_generator(toy_model(), max_len_b=12, **search), random_examples(50, 100)
    order = random.Random(0).sample(range(50), 50)
    expected = generate(generator, examples)
    for size in (1, 7, 50):
        for start in range(0, 50, size):
            rows = order[start : start + size]
            for row, texts in zip(rows, generator.generate([examples[i] for i in rows], rows), strict=True):
                assert [text.text for text in texts] == [text.text for text in expected[row]]
                assert texts[0].score == pytest.approx(expected[row][0].score, abs=1e-4)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 99),
    beam=st.integers(1, 40),
    ngram=st.integers(0, 3),
    shortest=st.integers(0, 3),
    spare=st.integers(0, 12),
    sampling=st.booleans(),
)
def test_every_text_keeps_to_the_rules(seed, beam, ngram, shortest, spare, sampling):
    model = toy_model(seed)
    model.network.head.output.bias.data[UNK] = 5
    rules = {"no_repeat_ngram_size": ngram, "min_len": shortest, "max_len_b": shortest + spare, "max_len_a": 0.5}
    generator, examples = (
        toy_generator(model, beam=beam, nbest=beam, sampling=sampling, **rules),
        random_examples(3, 6, seed),
    )
    for example, texts in zip(examples, generate(generator, examples), strict=True):
        assert [text.score for text in texts] == sorted((text.score for text in texts), reverse=True)
        assert len(texts) == beam if sampling else len({text.text for text in texts}) == len(texts) > 0
        rescored = generator.score_references([replace(example, targets=[text.tokens for text in texts])])[0]
        for text, again in zip(texts, rescored, strict=True):
            assert shortest <= len(text.tokens) <= shortest + spare + len(example.words) // 2
            assert set(text.tokens) <= {"a", "b", "c", *example.words}
            assert text.log_probs == pytest.approx(again.log_probs, abs=1e-3)
            grams = list(zip(*(text.tokens[i:] for i in range(ngram)), strict=False))
            assert len(grams) == len(set(grams))


def test_a_looping_model_repeats_no_trigram_of_copied_words():
    model, example = toy_model(), Example(["name"], [["Xa", "Yo", "Xa", "Yo", "Zu"]])
    model.network.decoder.gate.bias.data.fill_(-30)

    def trigrams(size):
        ((text,),) = generate(toy_generator(model, min_len=15, max_len_b=15, no_repeat_ngram_size=size), [example])
        assert set(text.tokens) & set(example.words)
        return Counter(zip(text.tokens, text.tokens[1:], text.tokens[2:], strict=False))

    assert max(trigrams(0).values()) > 1
    assert max(trigrams(3).values()) == 1


@given(st.lists(st.lists(st.integers(0, 4), min_size=7, max_size=7), min_size=1, max_size=3), st.integers(1, 4))
def test_a_repeated_run_of_words_is_stopped_at_its_last_words_first_id(texts, size):
    tokens, starts = np.array([texts]), frozenset([0, 1, 2])
    for ids, marks in zip(texts, _repeats(tokens, size, starts)[0], strict=True):
        words = [ids[a:b] for a, b in pairwise([*(i for i, one in enumerate(ids) if one in starts or not i), 7])]
        last = words[len(words) - size + 1 :]
        expected = {words[i][0] for i in range(size - 1, len(words)) if words[i - size + 1 : i] == last}
        assert set(np.array(ids)[marks]) == expected


@pytest.mark.parametrize("search", [{"sampling": True, "nbest": 9}, {"beam": 4, "nbest": 4}], ids=str)
def test_a_stepper_that_shares_its_sources_gives_the_plain_ones_texts(search, monkeypatch):
    generator, examples = toy_generator(toy_model(), max_len_b=40, **search), random_examples(7, 9)
    shared = generate(generator, examples)
    monkeypatch.delattr(type(generator.models[0].network), "stepper_from")
    for texts, plain in zip(shared, generate(generator, examples), strict=True):
        assert [text.text for text in texts] == [text.text for text in plain]
        assert [text.score for text in texts] == pytest.approx([text.score for text in plain], abs=1e-4)


def test_samples_follow_the_model_and_top_k_cuts_the_rest():
    model, one_word = toy_model(5), {"sampling": True, "nbest": 4000, "max_len_b": 1}
    chances = {text.text: exp(text.log_probs[0]) for text in every_text(toy_generator(model), 1)}
    drawn = Counter(text.text for text in generate(toy_generator(model, **one_word), [SOURCE])[0])
    for word, chance in chances.items():
        assert drawn[word] / 4000 == pytest.approx(chance / sum(chances.values()), abs=0.03)
    ranked = sorted(chances, key=chances.get, reverse=True)
    for limit, kept in (({"sampling_topk": 2}, 2), ({"sampling_topp": 1e-3}, 1), ({"temperature": 1e-3}, 1)):
        texts = generate(toy_generator(model, **one_word, **limit), [SOURCE])[0]
        assert {text.text for text in texts} == set(ranked[:kept])


def test_an_ensemble_of_one_model_twice_is_that_model():
    one, two = (generate(toy_generator(*[toy_model()] * n, max_len_b=8), EXAMPLES) for n in (1, 2))
    assert [texts[0].text for texts in one] == [texts[0].text for texts in two]


def test_unknown_words_become_the_most_attended_source_word_and_repeats_collapse():
    model = toy_model()
    model.network.head.output.bias.data[UNK] = 50
    model.network.decoder.gate.bias.data.fill_(50)
    search = {"beam": 1, "max_len_b": 4, "copy_unknown": True}
    assert generate(toy_generator(model, **search), EXAMPLES[1:2])[0][0].tokens == ["Quorrix"] * 4
    assert generate(toy_generator(model, collapse_repeats=True, **search), EXAMPLES[1:2])[0][0].text == "Quorrix"
    assert SPECIALS[UNK] not in generate(toy_generator(model, max_len_b=4), EXAMPLES[1:2])[0][0].text


def test_a_text_cut_by_the_limit_says_so():
    model = toy_model()
    model.network.head.output.bias.data[EOS] = -50
    assert generate(toy_generator(model, max_len_b=3), [SOURCE])[0][0].truncated


def test_nan_is_an_error():
    model = toy_model()
    model.network.head.output.bias.data[4] = torch.nan
    with pytest.raises(FloatingPointError):
        generate(toy_generator(model), [SOURCE])


@pytest.mark.parametrize("changes", [{"beam": 0}, {"beam": 2, "nbest": 3}, {"sampling_topk": 3}, {"bean": 3}], ids=str)
def test_impossible_settings_are_refused(changes):
    with pytest.raises(InputError):
        Search().changed(**changes)
