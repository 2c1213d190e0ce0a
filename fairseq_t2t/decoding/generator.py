"""From examples to finished texts: the one path behind every interface."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from zlib import crc32

import torch

from fairseq_t2t.bundle.vocabulary import SPECIALS, UNK
from fairseq_t2t.codecs.base import Codec, by_length, placed
from fairseq_t2t.decoding.ensemble import Ensemble, mean_probability
from fairseq_t2t.decoding.finishing import finished
from fairseq_t2t.decoding.reranking import Candidates, agreement
from fairseq_t2t.decoding.search import BLOCK, Hypothesis, beam_search, greedy, normalised, sample
from fairseq_t2t.decoding.steering import Steered, overused
from fairseq_t2t.decoding.texts import Text, Trace, as_targets, by_token
from fairseq_t2t.networks.base import Traced
from fairseq_t2t.networks.model import Model
from fairseq_t2t.records.tokens import without_repeats
from fairseq_t2t.records.triples import has_triples
from fairseq_t2t.scoring.facts import FactChecker, FactReport, Finding
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.tasks.search import Search

_MOST_HYPOTHESES = 512  # in a batch
_WIDER = 4  # times the beam, in the second try for a text without faults
_WIDEST = 100
_AMPLE = 16  # samples. Fewer are drawn from a sharper distribution, which makes up for their noise.
_MOST_CELLS = 16_384  # hypotheses times source tokens in a batch
_MOST_LOGITS = 1 << 21  # hypotheses times words in a batch on a CPU
_MOST_FOR_BACKBONE = 256  # hypotheses in a batch on a CPU. Its many weights cost more to read than its logits.
_MOST_SOURCE_IDS = 4096  # likewise. Each has keys and values in every layer.
_CUT = Finding("cut", "the text was cut at the length limit; raise --max-len-b to let it finish")
_SHORTENED = Finding("unchecked", "the row is longer than --max-source-words, so the model did not read all of it")


class Generator:
    def __init__(self, models: Sequence[Model], codec: Codec, search: Search, checker: FactChecker) -> None:
        self.models, self.codec, self.search, self.checker = models, codec, search, checker
        self.device = models[0].device

    def generate(self, examples: Sequence[Example], numbers: Sequence[int]) -> list[list[Text]]:
        """The n best texts for each example, as `Codec.readable` leaves it. `numbers` seed its samples."""
        search = self.search
        if search.sampling:
            return self._search(examples, numbers, search)
        seen = [ascii((example.fields, example.values, example.labels, example.fillers)) for example in examples]
        keys = [(key, example.whole_record) for key, example in zip(seen, examples, strict=True)]
        distinct = dict(zip(keys, examples, strict=True))  # A repeated record is searched once.
        records = list(distinct.values())
        if search.no_rerank or search.beam == 1:
            found = self._search(records, (), search)
        else:
            found = self._reranked(records, [crc32(key.encode()) for key, _ in distinct])
        best = dict(zip(distinct, found, strict=True))
        return [best[key] for key in keys]

    def check(self, example: Example, text: Text) -> FactReport:
        """The verdict that search and every interface go by. It is on the whole record, whatever the model read."""
        if text.facts:
            return text.facts
        return self.with_limits(example, text, self.checker.check(example.whole_record, text.text))

    def with_limits(self, example: Example, text: Text, report: FactReport) -> FactReport:
        """With what search adds to a check's findings: that the text was cut, or its record shortened."""
        return report.with_findings(*[_CUT] * text.truncated, *[_SHORTENED] * example.shortened)

    def shown(self, text: Text) -> str:
        """The check and BLEU go by the tokens that training had, and users get this."""
        return finished(text.text) if self.search.detokenise == "on" else text.text

    def _reranked(self, examples: Sequence[Example], numbers: Sequence[int]) -> list[list[Text]]:
        """Prefer texts with fewer faults, and among the best of those, the consensus of the model's samples."""
        search, found = self.search, self._search_for_facts(examples)
        rows = [i for i, own in enumerate(found) if search.consensus and len(own.rivals()) > 1]
        drawing = replace(search, sampling=True, nbest=search.consensus or 1, seed=0, no_repeat_ngram_size=0)
        if search.temperature == 1:
            drawing = replace(drawing, temperature=min(1, drawing.nbest / _AMPLE) ** 0.4)
        favourites = {}
        for batch in self._batches([examples[i] for i in rows], drawing.nbest):
            chosen = [rows[i] for i in batch]
            drawn = self._search([examples[i] for i in chosen], [numbers[i] for i in chosen], drawing, spelled=False)
            rivals = [found[i].rivals() for i in chosen]
            gains = agreement(*([[text.tokens for text in own] for own in texts] for texts in (rivals, drawn)))
            for i, texts, own in zip(chosen, rivals, gains, strict=True):
                favourites[i] = found[i].favourite({t.text: g for t, g in zip(texts, own, strict=True)}, search.beam)
        return [own.ranked(search.nbest, favourites.get(i)) for i, own in enumerate(found)]

    def _search_for_facts(self, examples: Sequence[Example]) -> list[Candidates]:
        """Search, and search again more widely where every text has a fault."""
        found = [Candidates(partial(self.check, example), partial(self._warnings, example)) for example in examples]
        rows = list(range(len(examples)))
        for beam in sorted({self.search.beam, max(self.search.beam, min(_WIDER * self.search.beam, _WIDEST))}):
            searched = self._search([examples[i] for i in rows], (), replace(self.search, beam=beam))
            for i, texts in zip(rows, searched, strict=True):
                found[i].add(texts)
            rows = [i for i in rows if self._needs_more(examples[i], found[i])]
        return found

    def _needs_more(self, example: Example, found: Candidates) -> bool:
        """A steered search is paid to end in its second try, which for a mere doubt would cut a good text short."""
        errors, warnings = found.fewest()
        if self.search.steer and warnings and not errors:
            return bool(overused(example.record, found.ranked(1)[0].text))
        return bool(errors or warnings)

    def _warnings(self, example: Example, text: Text, report: FactReport) -> int:
        """For a new property, a backbone's own wording is better than a familiar one: `married to`, not `spouse is`."""
        is_free = self.models[0].has_backbone and has_triples(example.whole_record)
        return (0 if is_free else report.warnings) + (overused(example.record, text.text) if self.search.steer else 0)

    @torch.inference_mode()
    def _search(
        self, examples: Sequence[Example], numbers: Sequence[int], search: Search, spelled: bool = True
    ) -> list[list[Text]]:
        """Texts that are not `spelled` have only their tokens."""
        results: dict[int, list[Text]] = {}
        for rows in self._batches(examples, search.nbest if search.sampling else search.beam):
            found, limits = self._batch(
                [examples[i] for i in rows], [numbers[i] for i in rows if search.sampling], search
            )
            for i, hypotheses, limit in zip(rows, found, limits, strict=True):
                results[i] = []
                for hypothesis in hypotheses if search.sampling or not search.no_rerank else hypotheses[: search.nbest]:
                    tokens, cut = self.codec.decode(hypothesis.tokens, examples[i]), len(hypothesis.tokens) >= limit
                    text = examples[i].text(tokens) if spelled else ""
                    results[i].append(Text(text, tokens, hypothesis.log_probs, hypothesis.score, cut))
        found_texts = [results[i] for i in range(len(examples))]
        if search.copy_unknown or search.collapse_repeats:
            return self._tidied(examples, found_texts)
        return found_texts

    def _batch(
        self, examples: Sequence[Example], numbers: Sequence[int], search: Search
    ) -> tuple[list[list[Hypothesis]], list[int]]:
        """Each example's hypotheses, and its limit on their length."""
        source, ids = placed(self.codec.source(examples), self.device), self.codec.special
        limits = ((source["src_lengths"] * search.max_len_a).long() + search.max_len_b).clamp(max=self.codec.longest)
        width = -(-self.codec.choices(source) // BLOCK) * BLOCK

        def judge(row: int, prefix: Sequence[int]) -> tuple[str, FactReport, int]:
            text = examples[row].text(self.codec.decode(prefix, examples[row]))
            return text, self.check(examples[row], Text(text, [], [], 0.0)), overused(examples[row].record, text)

        with self.models[0].running():
            stepper = Ensemble([model.active.stepper(source, width) for model in self.models])
            if search.sampling:
                found = sample(stepper, ids, limits, search, numbers)
            elif search.beam > 1 and search.steer and not search.no_rerank and search.temperature == 1:
                insists = search.beam > self.search.beam and bool(self.checker.required)
                steered = Steered(stepper, ids.end, len(examples), judge, search.steer, insists)
                found = steered.unsteered(beam_search(steered, ids, limits, search), search.lenpen)
            else:
                found = (greedy if search.beam == 1 else beam_search)(stepper, ids, limits, search)
        return found, limits.tolist()

    def _tidied(self, examples: Sequence[Example], found: list[list[Text]]) -> list[list[Text]]:
        """Shahidi et al.'s two edits: an unknown word becomes the most attended source word, and repeats go."""
        rows = as_targets(examples, found)
        unknown = [row for row in rows if SPECIALS[UNK] in row.targets[0]]
        for row, trace in zip(unknown, self.trace(unknown), strict=True):
            attended = [row.words[i] for i in trace.attention.argmax(-1).tolist()]
            row.targets[0] = [
                new if old == SPECIALS[UNK] else old for old, new in zip(row.targets[0], attended, strict=True)
            ]
        edited = (without_repeats(row.targets[0]) if self.search.collapse_repeats else row.targets[0] for row in rows)
        return [
            [
                replace(text, text=example.text(tokens), tokens=tokens)
                for text, tokens in zip(texts, edited, strict=False)
            ]
            for example, texts in zip(examples, found, strict=True)
        ]

    def score_references(self, examples: Sequence[Example]) -> list[list[Text]]:
        """Each example's references, in order, with the models' scores for them."""
        traces = iter(self.trace([replace(e, targets=[target]) for e in examples for target in e.targets]))
        return [
            [
                Text(example.text(target), target, trace.steps, normalised(trace.steps, self.search.lenpen))
                for target, trace in zip(example.targets, traces, strict=False)
            ]
            for example in examples
        ]

    @torch.inference_mode()
    def trace(self, examples: Sequence[Example]) -> list[Trace]:
        """Follow each example's first target. Search keeps no attention, so this is also how a text is explained."""
        traces = {}
        for rows in self._batches(examples, 8):
            forced = placed(self.codec.batch([examples[i] for i in rows]), self.device)
            traced = [model(forced, trace=True) for model in self.models]
            log_probs = mean_probability([own.log_probs for own in traced]).cpu()
            attention = torch.stack([own.attention for own in traced]).mean(0).cpu()
            copiers = [own.copying for own in traced if own.copying is not None]
            copying = torch.stack(copiers).sum(0).cpu() / len(traced) if copiers else None
            for row, i in enumerate(rows):
                own = Traced(log_probs[row], attention[row], None if copying is None else copying[row])
                traces[i] = by_token(own, examples[i], *self.codec.offsets(examples[i]))
        return [traces[i] for i in range(len(examples))]

    def _batches(self, examples: Sequence[Example], beam: int) -> Iterator[list[int]]:
        most, cells = _MOST_HYPOTHESES, _MOST_CELLS // beam
        if self.device.type == "cpu" and self.models[0].has_backbone:
            most, cells = _MOST_FOR_BACKBONE, min(_MOST_SOURCE_IDS, 4 * cells)
        elif self.device.type == "cpu":
            most = min(most, _MOST_LOGITS // self.codec.outputs)
        return by_length([(self.codec.length(example),) for example in examples], most // beam, cells)
