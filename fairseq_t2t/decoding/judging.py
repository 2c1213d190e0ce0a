"""Search whose best texts are judged by meaning."""

from collections.abc import Sequence
from dataclasses import replace

from fairseq_t2t.codecs.base import Codec
from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.decoding.texts import Text
from fairseq_t2t.networks.model import Model
from fairseq_t2t.scoring.facts import FactChecker, FactReport, MeaningChecker
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.tasks.search import Search

_TRIED = 4  # texts for a record, at most, unless more are asked for
_RANKS = {"true": 0, "unchecked": 1, "false": 2}


class JudgedGenerator(Generator):
    """Search goes by the check's first stage. The second is slow, so it reads texts in turn until one is true."""

    def __init__(
        self, models: Sequence[Model], codec: Codec, search: Search, checker: FactChecker, meaning: MeaningChecker
    ) -> None:
        self.meaning, self.nbest = meaning, search.nbest
        self.picks = not (search.sampling or search.no_rerank)
        if self.picks:
            search = replace(search, nbest=max(search.nbest, min(search.beam, _TRIED)))
        super().__init__(models, codec, search, checker)

    def generate(self, examples: Sequence[Example], numbers: Sequence[int]) -> list[list[Text]]:
        found = super().generate(examples, numbers)
        if not self.picks:
            return found
        judged = self._judged(examples, [texts[: self.nbest] for texts in found])
        for turn in range(self.nbest, self.search.nbest):
            wanting = [not any(self.check(e, text).ok for text in own) for e, own in zip(examples, judged, strict=True)]
            more = [texts[turn : turn + 1] * wants for texts, wants in zip(found, wanting, strict=True)]
            judged = [old + new for old, new in zip(judged, self._judged(examples, more), strict=True)]
        return [sorted(texts, key=_rank)[: self.nbest] for texts in judged]

    def check(self, example: Example, text: Text) -> FactReport:
        """Plain search asks for no verdict, so there a text is judged only when its caller does."""
        if text.facts or self.picks:
            return super().check(example, text)
        return self.with_limits(example, text, self.meaning.check(example.whole_record, text.text))

    def score_references(self, examples: Sequence[Example]) -> list[list[Text]]:
        return self._judged(examples, super().score_references(examples))

    def _judged(self, examples: Sequence[Example], found: Sequence[Sequence[Text]]) -> list[list[Text]]:
        rows = [(e.whole_record, text.text) for e, texts in zip(examples, found, strict=True) for text in texts]
        reports = iter(self.meaning.check_all(rows))
        return [
            [replace(text, facts=self.with_limits(example, text, next(reports))) for text in texts]
            for example, texts in zip(examples, found, strict=True)
        ]


def _rank(text: Text) -> tuple[int, int]:
    assert text.facts
    return _RANKS[text.facts.verdict], text.facts.errors
