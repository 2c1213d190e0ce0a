"""What a model is taught from one training row: the row as it is, cut or repaired, and perhaps a copy with blanks."""

from dataclasses import dataclass, replace
from random import Random

from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.training.cache import Lesson
from fairseq_t2t.training.repair import LEFT_OUT, Repair, Repairer
from fairseq_t2t.training.support import Support

UNSUPPORTED = "the text says things that no column holds"
_BLANKED = 1000  # rows with blanks that are enough, unless that is less than `_LEAST_SHARE` of all
_LEAST_SHARE = 0.15


def blanking_rate(rows: int) -> float:
    return max(_LEAST_SHARE, min(1.0, _BLANKED / rows))


@dataclass(frozen=True)
class Teacher:
    checker: FactChecker
    repairer: Repairer | None
    blanking: float
    """The share of rows that get a copy with blanks."""
    respells: bool
    support: Support | None = None

    def __call__(self, record: Record) -> Lesson:
        kept = self.support(record) if self.support else record
        if kept is None:
            return Lesson([], LEFT_OUT, UNSUPPORTED)
        lesson = self._repaired(kept)
        if kept.target == record.target:
            return lesson
        change = "; then ".join(filter(None, [f"the text is now: {kept.target}", lesson.change]))
        return Lesson(lesson.records, change, "; ".join(filter(None, [UNSUPPORTED, lesson.reason])))

    def _repaired(self, record: Record) -> Lesson:
        record = replace(record, fields=self.checker.known.columns.renamed(record.fields))
        mended, change, reason = self.repairer(record) if self.repairer else Repair(record)
        if mended is None:
            return Lesson([], change, reason)
        records = [mended]
        if self.checker.known.cuts:
            random = Random(ascii((mended.fields, mended.target)))
            if random.random() < self.blanking and (shorter := self.checker.blanked(mended, random)):
                records.append(shorter)
        if self.respells:
            records = [self.checker.respelled(own, own.target) for own in records]
        return Lesson(records, change, reason)
