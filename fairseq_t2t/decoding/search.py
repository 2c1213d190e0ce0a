"""Batched beam search and sampling over a step function. Shapes: B sources, K hypotheses for each, W words.

Only the table of all words is torch's. The bookkeeping is numpy's, whose calls cost a fraction as much.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from fairseq_t2t.codecs.base import SpecialIds
from fairseq_t2t.decoding.branching import branching
from fairseq_t2t.networks.base import Stepper
from fairseq_t2t.tasks.search import Search

BLOCK = 32
"""W is a multiple of this."""
_DRAWN_AHEAD = 32  # steps
_DAMAGED = "the model gave a probability of NaN; its weights are damaged"


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]  # without the end
    log_probs: list[float]  # with the end
    score: float


class _Beams:
    """The unfinished hypotheses of the sources that are still searched, and the finished ones of all."""

    def __init__(self, stepper: Stepper, ids: SpecialIds, limits: Tensor, search: Search) -> None:
        self.stepper, self.ids, self.search, self.device = stepper, ids, search, limits.device
        self.limits, self.rows, self.length = _array(limits), np.arange(len(limits)), 0
        self.tokens, self.last = np.empty((len(limits), 1, 0), np.int64), np.full((len(limits), 1), ids.start)
        self.log_probs = self.tokens.astype(np.float32)
        self.finished: list[list[Hypothesis]] = [[] for _ in self.rows]
        forbidden = [*{*ids.never, ids.start, ids.pad, ids.pad if search.copy_unknown else ids.unknown} - {ids.end}]
        self._forbidden, self._forbidden_at_first = map(limits.new_tensor, (forbidden, [*forbidden, ids.end]))
        self._shortest_limit = self.limits.min()

    def tensor(self, array: ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def next_words(self) -> Tensor:
        """The next word's log-probabilities, with what is forbidden at minus infinity."""
        search, ids, length = self.search, self.ids, self.length
        table = self.stepper.step(self.tensor(self.last))
        if search.temperature != 1:
            torch.log_softmax(table.div_(search.temperature), -1, out=table)
        early, banning = length < search.min_len, 0 < search.no_repeat_ngram_size <= length
        may_stick = length >= self._shortest_limit or (early and banning)
        ends = table[..., ids.end].clone() if may_stick else None
        table.index_fill_(-1, self._forbidden_at_first if early else self._forbidden, -math.inf)
        if banning:
            banned = _repeats(self.tokens, search.no_repeat_ngram_size, ids.word_starts)
            table.scatter_(-1, self.tensor(np.where(banned, self.tokens, ids.pad)), -math.inf)
        if ends is not None:  # At its limit a hypothesis must end, and so must one that has no word left.
            stuck = self.tensor(self.limits <= length)[:, None]
            table.index_fill_(0, stuck.nonzero()[:, 0], -math.inf)
            table[..., ids.end] = ends.where(table.amax(-1).isneginf() if early else stuck, table[..., ids.end])
        return table

    def finish(self, rows: ndarray, hypotheses: ndarray | int, ends: ndarray) -> None:
        """Record these hypotheses, whose ends have these log-probabilities."""
        if len(rows):
            log_probs = np.concatenate([self.log_probs[rows, hypotheses], ends[:, None]], -1).tolist()
            tokens = self.tokens[rows, hypotheses].tolist()
            for row, ids, steps in zip(self.rows[rows].tolist(), tokens, log_probs, strict=True):
                self.finished[row].append(Hypothesis(ids, steps, normalised(steps, self.search.lenpen)))

    def select(self, parents: ndarray) -> None:
        """Let each new hypothesis [B, K] continue the one with this number."""
        places = np.arange(len(parents))[:, None], parents
        self.tokens, self.log_probs = self.tokens[places], self.log_probs[places]
        self.stepper.keep_hypotheses(self.tensor(parents))

    def extend(self, words: ndarray, log_probs: ndarray) -> None:
        if math.isnan(log_probs.max(initial=0)):
            raise FloatingPointError(_DAMAGED)
        self.tokens = np.concatenate([self.tokens, words[..., None]], -1)
        self.log_probs = np.concatenate([self.log_probs, log_probs[..., None]], -1)
        self.last, self.length = words, self.length + 1

    def keep(self, kept: ndarray) -> None:
        """Go on with only the sources that have these numbers."""
        self.rows, self.limits, self.last = self.rows[kept], self.limits[kept], self.last[kept]
        self.tokens, self.log_probs = self.tokens[kept], self.log_probs[kept]
        if len(kept):
            self.stepper.keep_sources(self.tensor(kept))

    def results(self) -> list[list[Hypothesis]]:
        if not all(finished and not any(math.isnan(h.score) for h in finished) for finished in self.finished):
            raise FloatingPointError(_DAMAGED)
        return [sorted(finished, key=lambda hypothesis: -hypothesis.score) for finished in self.finished]


def _array(tensor: Tensor) -> ndarray:
    return tensor.numpy(force=True)


def normalised(log_probs: Sequence[float], lenpen: float) -> float:
    return sum(log_probs) / len(log_probs) ** lenpen


def beam_search(stepper: Stepper, ids: SpecialIds, limits: Tensor, search: Search) -> list[list[Hypothesis]]:
    """For each source, its finished hypotheses, best first. `limits` [B] are the most tokens in each text.

    A source is done when it has `beam` finished hypotheses that score better than any unfinished one does so far.
    Stopping at the first `beam` to finish (`first_finished`) loses the best text whenever poor ones end sooner. But a
    `lenpen` well above 1 relies on that stop, since there a longer text nearly always scores better.
    """
    beams = _Beams(stepper, ids, limits, search)
    scores, bars = np.zeros((len(limits), 1), np.float32), np.full(len(limits), -math.inf)
    while len(beams.rows):
        table = beams.next_words()
        column = table.select(-1, ids.end)
        ends = _array(column).copy()
        column.fill_(-math.inf)
        end_scores = scores + ends
        scores, parents, words, log_probs = _best_extensions(table, beams.tensor(scores), search.beam)
        least = scores[:, -1:] if scores.shape[1] == search.beam else -math.inf
        rows, ending = ((end_scores >= least) & (end_scores > -math.inf)).nonzero()
        beams.finish(rows, ending, ends[rows, ending])
        for row in set(beams.rows[rows].tolist()):
            bars[row] = _bar(beams.finished[row], search)
        beams.select(parents)
        # A hypothesis at minus infinity is still stepped, so its word must be one that exists.
        beams.extend(np.where(scores == -math.inf, ids.unknown, words), log_probs)
        if not (alive := scores[:, 0] / beams.length**search.lenpen > bars[beams.rows]).all():
            beams.keep(alive.nonzero()[0])
            scores = scores[alive]
    return beams.results()


def greedy(stepper: Stepper, ids: SpecialIds, limits: Tensor, search: Search) -> list[list[Hypothesis]]:
    """A beam of one, without its bookkeeping. Of two equally likely words it takes the first."""
    beams = _Beams(stepper, ids, limits, search)
    while len(beams.rows):
        log_probs, words = _likeliest(beams.next_words())
        (rows, _) = (words == ids.end).nonzero()
        if len(rows):
            beams.finish(rows, 0, log_probs[rows, 0])
        beams.extend(words, log_probs)
        if len(rows):
            beams.keep((words != ids.end).nonzero()[0])
    return beams.results()


def _likeliest(table: Tensor) -> Sequence[ndarray]:
    if not table.is_cpu:
        return [_array(part) for part in table.max(-1)]
    array = _array(table)  # numpy's `argmax` is ten times as fast as torch's.
    words = array.argmax(-1)
    return array[np.arange(len(words)), 0, words[:, 0], None], words


def sample(
    stepper: Stepper, ids: SpecialIds, limits: Tensor, search: Search, numbers: Sequence[int]
) -> list[list[Hypothesis]]:
    """`nbest` independent draws for each source, best first. Its draws follow from the seed and its number alone.

    Each distinct unfinished text is stepped once, as a source of its own.
    """
    beams = _Beams(branching(stepper), ids, limits, search)
    streams = [np.random.default_rng([search.seed, number]) for number in numbers]
    draws = np.empty((len(streams), _DRAWN_AHEAD, search.nbest, 2))
    rows, own = np.divmod(np.arange(len(streams) * search.nbest), search.nbest)  # for each unfinished sample
    while len(rows):
        if not (step := beams.length % _DRAWN_AHEAD):
            for source in set(beams.rows.tolist()):
                streams[source].random(out=draws[source])
        table = beams.next_words()[:, 0]
        words = _draw(table, rows, draws[beams.rows[rows], step, own], search)
        log_probs = _array(table[beams.tensor(rows), beams.tensor(words)])
        alive = words != ids.end
        beams.finish(rows[~alive], 0, log_probs[~alive])
        rows, own, words, log_probs = rows[alive], own[alive], words[alive], log_probs[alive]
        _, first, branches = np.unique(rows * table.size(1) + words, return_index=True, return_inverse=True)
        beams.keep(rows[first])
        beams.extend(words[first, None], log_probs[first, None])
        rows = branches
    return beams.results()


def _bar(finished: list[Hypothesis], search: Search) -> float:
    """The score that an unfinished hypothesis must beat to be worth going on with."""
    if len(finished) < search.beam:
        return -math.inf
    return math.inf if search.first_finished else sorted(hypothesis.score for hypothesis in finished)[-search.beam]


def _best_extensions(table: Tensor, scores: Tensor, beam: int) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """The best `beam` of all (hypothesis, word) pairs: their scores, hypotheses, words and log-probabilities.

    They lie within the `beam` blocks of words with the best maxima, and finding maxima is far cheaper than `topk`.
    """
    sources, _, width = table.shape
    blocks = table.view(sources, -1, BLOCK)
    maxima = blocks.amax(-1).view(*scores.shape, -1).add_(scores.unsqueeze(-1)).view(sources, -1)
    chosen = maxima.topk(min(beam, maxima.size(1))).indices
    log_probs = blocks.gather(1, chosen.unsqueeze(-1).expand(-1, -1, BLOCK))
    totals = (log_probs + scores.gather(1, chosen // (width // BLOCK)).unsqueeze(-1)).view(sources, -1)
    best, places = map(_array, totals.topk(min(beam, totals.size(1))))
    rows, (block, within) = np.arange(sources)[:, None], np.divmod(places, BLOCK)
    parents, words = np.divmod(_array(chosen)[rows, block] * BLOCK + within, width)
    return best, parents, words, _array(log_probs)[rows, block, within]


def _repeats(tokens: ndarray, size: int, word_starts: frozenset[int] | None) -> ndarray:
    """Which of the ids so far would, if written next, begin the last word of a repeated run of `size` words.

    Within a word, such as `1,000,000,000`, ids may repeat.
    """
    starts = np.ones(tokens.shape, bool) if word_starts is None else _marked(word_starts).take(tokens, mode="clip")
    starts[..., 0] = True
    later = starts[..., ::-1].cumsum(-1)  # the words that begin among the last ids
    span = (later < size - 1).sum(-1, keepdims=True) + (size > 1)  # the ids in the last `size - 1` words
    starts &= np.arange(tokens.shape[-1]) >= span
    for back in range(1, min(span.max() + 1, tokens.shape[-1])):
        starts[..., back:] &= (tokens[..., :-back] == tokens[..., -back, None]) | (back > span)
    return starts


@lru_cache(2)
def _marked(ids: frozenset[int]) -> ndarray:
    return np.bincount(np.fromiter(ids, np.int64), minlength=max(ids, default=0) + 2) > 0


def _draw(table: Tensor, rows: ndarray, draws: ndarray, search: Search) -> ndarray:
    """A word from each of these rows of the table [N, W], for a pair of uniform draws each."""
    if search.sampling_topk > 0 or search.sampling_topp > 0:
        probs, order = table.softmax(-1).sort(descending=True, stable=True)
        if search.sampling_topk > 0:
            probs = probs[:, : search.sampling_topk]
        if search.sampling_topp > 0:
            probs = probs * (probs.cumsum(-1) - probs < search.sampling_topp)
        return _array(order)[rows, _pick(_array(probs), rows, draws[:, 0])]
    # A block and then a word in it, which spares a cumulative sum over the whole vocabulary. `exp2` is the fast one.
    bits = 1 / math.log(2)
    blocks = torch.add(table.amax(-1, keepdim=True).mul_(-bits), table, alpha=bits).exp2_().view(-1, BLOCK)
    with torch.autocast(table.device.type, enabled=False):
        sums = _array(blocks @ blocks.new_ones(BLOCK)).reshape(len(table), -1)
    chosen = _pick(sums, rows, draws[:, 0])
    within = _array(blocks[torch.from_numpy(rows * sums.shape[1] + chosen).to(table.device)])
    return chosen * BLOCK + _pick(within, np.arange(len(rows)), draws[:, 1])


def _pick(weights: ndarray, rows: ndarray, draws: ndarray) -> ndarray:
    """For each of these rows, an index in proportion to its weights, by the inverse of their cumulative sum."""
    totals = torch.from_numpy(weights).cumsum(-1, dtype=torch.float64).numpy()[rows]
    return (totals[:, :-1] <= draws[:, None] * totals[:, -1:]).sum(-1)
