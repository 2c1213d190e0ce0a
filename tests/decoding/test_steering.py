"""Search over a model whose habits are given as a table."""

from types import SimpleNamespace

import pytest
import torch

from fairseq_t2t.codecs.base import SpecialIds
from fairseq_t2t.decoding.search import BLOCK, beam_search, greedy
from fairseq_t2t.decoding.steering import Steered, overused
from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.tasks.search import Search

WORDS = ["<s>", "<pad>", "</s>", "<unk>", "Zed", "serves", "Thai", "good", "nice", "food", "."]
IDS = SpecialIds(0, 1, 2, 3)
FOODS = ["Thai", "Greek", "French"]
CHECKER = FactChecker.learn(
    [Record((("food", FOODS[i % 3]), ("name", f"N{i}")), f"N{i} serves {FOODS[i % 3]} food .") for i in range(300)]
)


def bigrams(habits):
    table = torch.zeros(BLOCK, BLOCK)
    table[:, IDS.end] = 1e-9
    for last, following in habits.items():
        for word, chance in following.items():
            table[WORDS.index(last), WORDS.index(word)] = chance
    return SimpleNamespace(step=lambda last: table.log()[last], keep_hypotheses=id, keep_sources=id)


def spelled(ids):
    return " ".join(WORDS[i] for i in ids)


def steered_search(habits, search, limits, insists=False):
    def judge(_, ids):
        return spelled(ids), CHECKER.check((("food", "Thai"), ("name", "Zed")), spelled(ids)), 0

    steered = Steered(bigrams(habits), IDS.end, 1, judge, 1.0, insists)
    return steered.unsteered(beam_search(steered, IDS, limits, search), 1.0)[0]


def test_insisting_ends_a_sound_text_where_the_model_would_sooner_go_on():
    habits = {"<s>": {"Zed": 1}, "Zed": {"serves": 1}, "serves": {"Thai": 1}, "Thai": {"food": 1}}
    habits |= {"food": {"good": 0.5, "nice": 0.48, "</s>": 0.02}, "good": {"Thai": 1}, "nice": {"Thai": 1}}
    plain, insisted = (steered_search(habits, Search(beam=2), torch.tensor([7]), insists) for insists in (False, True))
    assert [any(spelled(h.tokens) == "Zed serves Thai food" for h in found) for found in (plain, insisted)] == [
        False,
        True,
    ]


def test_steering_finds_a_value_that_no_finished_text_of_plain_search_has_and_keeps_the_models_scores():
    chances = {"good": 0.45, "nice": 0.4, "Thai": 0.15}
    rest = {"<s>": {"Zed": 1}, "Zed": {"serves": 1}, "food": {".": 1}, ".": {"</s>": 1}}
    habits = (
        rest
        | {"serves": chances}
        | {word: {"food": 0.5, ".": 0.5} for word in ("good", "nice")}
        | {"Thai": {"food": 1}}
    )
    search, limits = Search(beam=3), torch.tensor([8])
    assert not any("Thai" in spelled(h.tokens) for h in beam_search(bigrams(habits), IDS, limits, search)[0])

    best = steered_search(habits, search, limits)[0]
    assert spelled(best.tokens) == "Zed serves Thai food ."
    assert torch.tensor(best.log_probs).exp().tolist() == pytest.approx([1, 1, 0.15, 1, 1, 1], abs=1e-5)


def test_the_ban_on_repeats_counts_whole_words():
    stepper = bigrams({"<s>": {"Zed": 1}, "Zed": {"good": 1}, "good": {"good": 0.6, "Zed": 0.4}})
    search, limits = Search(beam=1, no_repeat_ngram_size=2), torch.tensor([6])

    def text(*starts):
        ids = SpecialIds(0, 1, 2, 3, word_starts=frozenset(map(WORDS.index, starts)))
        return spelled(greedy(stepper, ids, limits, search)[0][0].tokens)

    assert text("Zed") == "Zed good good good good good"  # One word, as in 1,000,000,000.
    assert text("Zed", "good") == "Zed good good Zed"


def test_a_number_that_is_given_again_in_other_words_counts_as_overused():
    record = (("battery", "4.5 hour"), ("name", "Zed 31"), ("price", "1,200"))
    assert overused(record, "Zed 31 has a 4.5 hour battery, for 1,200. It is from 2020, or 2020.") == 0
    assert overused(record, "It has a 4.5 hour battery, which lasts 4.5 hours.") == 1
