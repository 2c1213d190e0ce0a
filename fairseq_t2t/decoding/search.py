"""Batched beam search and sampling over a step function. Shapes: B sources, K hypotheses for each, W words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from fairseq_t2t.codecs.base import SpecialIds
from fairseq_t2t.networks.base import Stepper
from fairseq_t2t.tasks.search import Search

BLOCK = 32
"""W is a multiple of this."""


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]  # without the end
    log_probs: list[float]  # with the end
    score: float


class _Beams:
    """The unfinished hypotheses of the sources that are still searched, and the finished ones of all."""

    def __init__(self, stepper: Stepper, ids: SpecialIds, limits: Tensor, search: Search) -> None:
        self.stepper, self.ids, self.search, self.limits = stepper, ids, search, limits
        self.rows = list(range(len(limits)))
        self.tokens = limits.new_empty(len(limits), 1, 0)
        self.last = limits.new_full((len(limits), 1), ids.start)
        self.log_probs = self.tokens.float()
        self.scores = self.log_probs.sum(-1)
        self.finished: list[list[Hypothesis]] = [[] for _ in self.rows]
        forbidden = [*{*ids.never, ids.start, ids.pad, ids.pad if search.copy_unknown else ids.unknown} - {ids.end}]
        self._forbidden, self._forbidden_at_first = map(limits.new_tensor, (forbidden, [*forbidden, ids.end]))
        self._shortest_limit = int(limits.min())

    @property
    def length(self) -> int:
        return self.tokens.size(-1)

    def next_words(self) -> Tensor:
        """The next word's log-probabilities, with what is forbidden at minus infinity."""
        search, ids, length = self.search, self.ids, self.length
        table = self.stepper.step(self.last)
        if search.temperature != 1:
            table = (table / search.temperature).log_softmax(-1)
        may_stick = length >= self._shortest_limit or search.no_repeat_ngram_size
        ends = table[..., ids.end].clone() if may_stick else None
        table.index_fill_(-1, self._forbidden if length >= search.min_len else self._forbidden_at_first, -torch.inf)
        if ids.word_starts is None:
            _forbid_repeats(table, self.tokens, search.no_repeat_ngram_size, ids.pad)
        elif search.no_repeat_ngram_size:
            _forbid_repeated_words(table, self.tokens, search.no_repeat_ngram_size, ids.word_starts)
        if ends is not None:  # At its limit a hypothesis must end, and so must one that has no word left.
            stuck = (self.limits <= length)[:, None] | table.amax(-1).isneginf()
            table[stuck] = -torch.inf
            table[..., ids.end] = ends.where(stuck, table[..., ids.end])
        return table

    def finish(self, ending: Tensor, end_log_probs: Tensor) -> None:
        """Record the hypotheses marked in `ending` [B, K]."""
        if not (places := ending.nonzero().tolist()):
            return
        log_probs = torch.cat([self.log_probs[ending], end_log_probs[ending][:, None]], -1).tolist()
        for (row, _), tokens, steps in zip(places, self.tokens[ending].tolist(), log_probs, strict=True):
            self.finished[self.rows[row]].append(Hypothesis(tokens, steps, normalised(steps, self.search.lenpen)))

    def select(self, parents: Tensor) -> None:
        """Let each new hypothesis [B, K] continue the one with this number."""
        history = parents[..., None].expand(-1, -1, self.length)
        self.tokens, self.log_probs = self.tokens.gather(1, history), self.log_probs.gather(1, history)
        self.stepper.keep_hypotheses(parents)

    def extend(self, words: Tensor, log_probs: Tensor, scores: Tensor) -> None:
        self.tokens = torch.cat([self.tokens, words.unsqueeze(-1)], -1)
        self.log_probs = torch.cat([self.log_probs, log_probs.unsqueeze(-1)], -1)
        self.last, self.scores = words, scores

    def keep(self, alive: Sequence[bool]) -> None:
        """Stop computing for the sources that are done."""
        if all(alive):
            return
        kept = [i for i, keep in enumerate(alive) if keep]
        self.rows = [self.rows[i] for i in kept]
        if kept:
            rows = self.limits.new_tensor(kept)
            self.tokens, self.log_probs = self.tokens[rows], self.log_probs[rows]
            self.last, self.scores, self.limits = self.last[rows], self.scores[rows], self.limits[rows]
            self.stepper.keep_sources(rows)

    def results(self) -> list[list[Hypothesis]]:
        if not all(finished and not any(math.isnan(h.score) for h in finished) for finished in self.finished):
            raise FloatingPointError("the model gave a probability of NaN; its weights are damaged")
        return [sorted(finished, key=lambda hypothesis: -hypothesis.score) for finished in self.finished]


def normalised(log_probs: Sequence[float], lenpen: float) -> float:
    return sum(log_probs) / len(log_probs) ** lenpen


def beam_search(stepper: Stepper, ids: SpecialIds, limits: Tensor, search: Search) -> list[list[Hypothesis]]:
    """For each source, its finished hypotheses, best first. `limits` [B] are the most tokens in each text.

    A source is done when it has `beam` finished hypotheses that score better than any unfinished one does so far.
    Stopping at the first `beam` to finish (`first_finished`) loses the best text whenever poor ones end sooner. But a
    `lenpen` well above 1 relies on that stop, since there a longer text nearly always scores better.
    """
    beams = _Beams(stepper, ids, limits, search)
    while beams.rows:
        table = beams.next_words()
        ends = table[..., ids.end].clone()
        table[..., ids.end] = -torch.inf
        scores, parents, words, log_probs = _best_extensions(table, beams.scores, search.beam)
        end_scores = beams.scores + ends
        bar = scores[:, -1:] if scores.size(1) == search.beam else -torch.inf
        beams.finish((end_scores >= bar) & (end_scores > -torch.inf), ends)
        beams.select(parents)
        # A hypothesis at minus infinity is still stepped, so its word must be one that exists.
        beams.extend(words.masked_fill_(scores.isneginf(), ids.unknown), log_probs, scores)
        hopes = (scores[:, 0] / beams.length**search.lenpen).tolist()
        beams.keep([hope > _bar(beams.finished[row], search) for hope, row in zip(hopes, beams.rows, strict=True)])
    return beams.results()


def greedy(stepper: Stepper, ids: SpecialIds, limits: Tensor, search: Search) -> list[list[Hypothesis]]:
    """A beam of one, without its bookkeeping. Of two equally likely words it takes the first."""
    beams = _Beams(stepper, ids, limits, search)
    while beams.rows:
        log_probs, words = beams.next_words().max(-1)
        alive = [word != ids.end for (word,) in words.tolist()]
        if not all(alive):
            beams.finish(words == ids.end, log_probs)
        beams.extend(words, log_probs, beams.scores)
        beams.keep(alive)
    return beams.results()


def sample(
    stepper: Stepper, ids: SpecialIds, limits: Tensor, search: Search, numbers: Sequence[int]
) -> list[list[Hypothesis]]:
    """`nbest` independent draws for each source, best first. Its draws follow from the seed and its number alone."""
    beams = _Beams(stepper, ids, limits, search)
    streams = [np.random.default_rng([search.seed, number]) for number in numbers]
    while beams.rows:
        table = beams.next_words()
        draws = torch.from_numpy(np.stack([streams[row].random(2 * search.nbest) for row in beams.rows]))
        words = _draw(table, draws.view(*table.shape[:2], -1, 2), search)
        log_probs, words = table.gather(-1, words).flatten(1), words.flatten(1)
        if not beams.length:
            beams.select(torch.zeros_like(words))
        alive = (beams.scores > -torch.inf).expand_as(words)
        ending = alive & (words == ids.end)
        beams.finish(ending, log_probs)
        beams.extend(words, log_probs, (beams.scores + log_probs).masked_fill(ending, -torch.inf))
        beams.keep((alive & ~ending).any(-1).tolist())
    return beams.results()


def _bar(finished: list[Hypothesis], search: Search) -> float:
    """The score that an unfinished hypothesis must beat to be worth going on with."""
    if len(finished) < search.beam:
        return -math.inf
    return math.inf if search.first_finished else sorted(hypothesis.score for hypothesis in finished)[-search.beam]


def _best_extensions(table: Tensor, scores: Tensor, beam: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The best `beam` of all (hypothesis, word) pairs: their scores, hypotheses, words and log-probabilities.

    They lie within the `beam` blocks of words with the best maxima, and finding maxima is far cheaper than `topk`.
    """
    blocks = table.view(len(table), -1, BLOCK)
    per_hypothesis = table.size(-1) // BLOCK
    maxima = (blocks.amax(-1).view(*scores.shape, -1) + scores[..., None]).flatten(1)
    chosen = maxima.topk(min(beam, maxima.size(1))).indices
    owners = chosen // per_hypothesis
    log_probs = blocks.gather(1, chosen[..., None].expand(-1, -1, BLOCK))
    totals = (log_probs + scores.gather(1, owners)[..., None]).flatten(1)
    best, places = totals.topk(min(beam, totals.size(1)))
    pairs = chosen.gather(1, places // BLOCK) * BLOCK + places % BLOCK
    return best, pairs // table.size(-1), pairs % table.size(-1), log_probs.flatten(1).gather(1, places)


def _forbid_repeats(table: Tensor, tokens: Tensor, size: int, pad: int) -> None:
    length = tokens.size(-1)
    if 0 < size <= length:
        grams = tokens.unfold(-1, size, 1)
        repeats = (grams[..., :-1] == tokens[..., None, length - size + 1 :]).all(-1)
        table.scatter_(-1, grams[..., -1].where(repeats, pad), -torch.inf)


def _forbid_repeated_words(table: Tensor, tokens: Tensor, size: int, starts: frozenset[int]) -> None:
    """A run is stopped at its last word's first id. Within a word, such as `1,000,000,000`, ids may repeat."""
    banned = []
    for row, ids in enumerate(tokens.flatten(0, 1).tolist()):
        bounds = [i for i, piece in enumerate(ids) if piece in starts or not i]
        words = [ids[start:end] for start, end in pairwise([*bounds, len(ids)])]
        last = words[len(words) - size + 1 :]
        banned += [(row, words[i][0]) for i in range(size - 1, len(words)) if words[i - size + 1 : i] == last]
    if banned:
        table.view(-1, table.size(-1))[tuple(tokens.new_tensor(banned).t())] = -torch.inf


def _draw(table: Tensor, draws: Tensor, search: Search) -> Tensor:
    """Words [B, K, n] for pairs of uniform draws [B, K, n, 2]."""
    if search.sampling_topk > 0 or search.sampling_topp > 0:
        probs, order = table.softmax(-1).sort(descending=True, stable=True)
        if search.sampling_topk > 0:
            probs = probs[..., : search.sampling_topk]
        if search.sampling_topp > 0:
            probs = probs * (probs.cumsum(-1) - probs < search.sampling_topp)
        return order.gather(-1, _pick(probs, draws[..., 0]))
    # A block and then a word in it, which spares a cumulative sum over the whole vocabulary.
    blocks = (table - table.amax(-1, keepdim=True)).exp_().unflatten(-1, (-1, BLOCK))
    chosen = _pick(blocks.sum(-1), draws[..., 0])
    within = blocks.gather(2, chosen[..., None].expand(-1, -1, -1, BLOCK))
    return chosen * BLOCK + _pick(within, draws[..., 1:])[..., 0]


def _pick(weights: Tensor, draws: Tensor) -> Tensor:
    """Indices in proportion to the weights, by the inverse of their cumulative distribution."""
    totals = weights.cpu().cumsum(-1, dtype=torch.float64)  # The draws are on the CPU too: MPS has no float64.
    picks = torch.searchsorted(totals, draws * totals[..., -1:], right=True)
    return picks.clamp_(max=weights.size(-1) - 1).to(weights.device)
