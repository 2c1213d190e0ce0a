"""Training pairs whose text disagrees with the record teach a model to omit and invent facts. Mend or drop them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fairseq_t2t.records.record import Record
from fairseq_t2t.records.triples import has_triples
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.scoring.facts.clauses import cut_aside

LEFT_OUT = "left out"
_TRIED = 2000  # rows on which repair is tried before it is trusted
_FEWEST = 1000  # rows. From fewer, the check learns too few paraphrases to overrule a writer's words.
_MOST_DROPPED = 0.25
_KIND = 10  # tried rows with one value, that make a kind of row
_MOST_CUTS = 3


class Repair(NamedTuple):
    record: Record | None
    """What training takes in the row's place."""
    change: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Repairer:
    checker: FactChecker
    overrules: bool = True
    """If not, it only cuts asides that hold a number which the row lacks."""
    spared: frozenset[tuple[str, str]] = frozenset()
    """Values whose rows mostly disagree. Without those rows, the model would not know the value."""

    @classmethod
    def suited(cls, checker: FactChecker, sample: Sequence[Record]) -> "Repairer | None":
        """One for these rows, if texts are meant to state their records and mostly do, so that a fault is a slip."""
        if not checker.required:
            return None
        if len(sample) < _FEWEST:
            return cls(checker, overrules=False)
        tried = sample[:: len(sample) // _TRIED + 1]
        dropped = [row for row in tried if cls(checker)(row).record is None]
        if len(dropped) > _MOST_DROPPED * len(tried):
            return None
        held, lost = (Counter(pair for row in rows for pair in row.fields) for rows in (tried, dropped))
        return cls(checker, spared=frozenset(pair for pair, n in lost.items() if n > held[pair] / 2 >= _KIND / 2))

    def __call__(self, record: Record) -> Repair:
        """The row without asides that have no source and fields that its text omits, if it then passes the check."""
        if has_triples(record.fields):  # Their check faults too many sound texts to overrule a writer.
            return Repair(record)
        report = self.checker.check(record.fields, record.target or "")
        if not report.errors:
            return Repair(record)
        mended, reason = record, report.describe()
        for _ in range(_MOST_CUTS):
            asides = [found for found in report.findings if found.kind in ("unsourced", "added")]
            spans = [found.span for found in asides if self.overrules or found.words[-1].isdecimal()]
            if not (spans and spans[0]):
                break
            outline = self.checker.audit(record.fields, mended.target or "").outline
            if not (text := cut_aside(outline, spans[0][0])):
                break
            mended, report = replace(mended, target=text), self.checker.check(record.fields, text)
        changes = [f"the text is now: {mended.target}"] * (mended is not record)
        if self.overrules and report.missing:
            changes.append(f"removed {', '.join(report.missing)}")
            mended = replace(mended, fields=tuple(pair for pair in record.fields if pair[0] not in report.missing))
            report = self.checker.check(mended.fields, mended.target or "")
        if mended.fields and not report.errors:
            return Repair(mended, "; ".join(reversed(changes)), reason)
        if not self.overrules:
            return Repair(record)
        if self.spared.isdisjoint(record.fields):
            return Repair(None, LEFT_OUT, reason)
        return Repair(record, "kept, since most rows of its kind are like it", reason)
