"""The findings for one text, and their sum over many."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Verdict = Literal["true", "false", "unchecked"]
Kind = Literal[
    "missing", "wrong", "misplaced", "negated", "added", "repeated", "unsourced", "cut", "bad row",
    "unfamiliar", "unchecked",
    "doubtful",
]  # fmt: skip
"""Those on the first line make a text false, and those on the second leave it unchecked."""

_NOT_FALSE = ("unfamiliar", "unchecked", "doubtful")


@dataclass(frozen=True)
class Finding:
    kind: Kind
    message: str
    """A plain sentence, such as `the text says "average"; the row says £35`."""
    field: str = ""
    span: tuple[int, int] | None = None
    """The characters of the text that it is about, if any."""
    words: str = ""
    """What stands there."""


@dataclass(frozen=True)
class FactReport:
    """What one text does with its record."""

    stated: tuple[str, ...] = ()
    """The fields that the text gives rightly."""
    findings: tuple[Finding, ...] = ()
    confidence: float | None = None
    """From 0 to 1, for ranking texts, if the check by meaning has judged this one."""

    @classmethod
    def of_bad_row(cls, reason: str) -> "FactReport":
        return cls(findings=(Finding("bad row", reason),))

    @property
    def verdict(self) -> Verdict:
        kinds = {finding.kind for finding in self.findings} - {"doubtful"}
        return "false" if kinds.difference(_NOT_FALSE) else "unchecked" if kinds else "true"

    @property
    def ok(self) -> bool:
        return self.verdict == "true"

    @property
    def errors(self) -> int:
        return sum(finding.kind not in _NOT_FALSE for finding in self.findings)

    @property
    def warnings(self) -> int:
        """The findings that are no errors, but that another text for the same record might not have."""
        return sum(finding.kind in ("unfamiliar", "doubtful") for finding in self.findings)

    @property
    def missing(self) -> tuple[str, ...]:
        return self._fields("missing")

    @property
    def wrong(self) -> tuple[str, ...]:
        """Fields whose value the text changes, denies or gives to another."""
        return self._fields("wrong", "misplaced", "negated")

    @property
    def added(self) -> tuple[str, ...]:
        return self._fields("added")

    @property
    def repeated(self) -> tuple[str, ...]:
        return self._fields("repeated")

    @property
    def doubtful(self) -> tuple[str, ...]:
        return self._fields("doubtful")

    @property
    def unsourced(self) -> tuple[str, ...]:
        """Numbers, symbols and names that the record does not hold."""
        return tuple(dict.fromkeys(finding.words for finding in self.findings if finding.kind == "unsourced"))

    def _fields(self, *kinds: Kind) -> tuple[str, ...]:
        return tuple(dict.fromkeys(found.field for found in self.findings if found.kind in kinds and found.field))

    def describe(self) -> str:
        """Why the verdict is not `true`, on one line. Of several findings on the same words, it gives the first."""
        is_false = self.verdict == "false"
        told: list[Finding] = []
        for finding in self.findings:
            if finding.kind != "doubtful" and (finding.kind not in _NOT_FALSE) == is_false:
                span = finding.span
                if not (span and any(old.span and old.span[0] <= span[0] and span[1] <= old.span[1] for old in told)):
                    told.append(finding)
        sentences = (f"{found.field}: {found.message}" if found.field else found.message for found in told)
        return " | ".join(dict.fromkeys(" ".join(sentence.split()) for sentence in sentences))

    def outcome(self) -> str:
        """What a warning says of a text that is not true."""
        return f"{'is unchecked' if self.verdict == 'unchecked' else 'fails the fact check'} ({self.describe()})"

    def with_findings(self, *findings: Finding) -> "FactReport":
        return replace(self, findings=self.findings + findings) if findings else self

    def as_dict(self) -> dict[str, object]:
        lists = ("stated", "missing", "wrong", "added", "repeated", "unsourced", "doubtful")
        findings = [vars(finding) | {"span": finding.span and list(finding.span)} for finding in self.findings]
        return {"verdict": self.verdict, **{name: list(getattr(self, name)) for name in lists}, "findings": findings}


class FieldCounts(NamedTuple):
    """In how many texts a field had each finding."""

    stated: int = 0
    missing: int = 0
    wrong: int = 0
    added: int = 0


@dataclass(frozen=True)
class FactSummary:
    """The findings for a set of texts."""

    texts: int
    failed: int
    """Texts that are false."""
    unchecked: int
    unsourced: int
    """Texts with a number or name that has no source."""
    fields: Mapping[str, FieldCounts]

    @property
    def total(self) -> FieldCounts:
        return FieldCounts(*map(sum, zip(*self.fields.values(), strict=True)))

    @property
    def error_rate(self) -> float:
        """(added + missing + wrong) / gold fields, where an optional field is gold only if the text states it."""
        stated, missing, wrong, added = self.total
        return (added + missing + wrong) / max(1, stated + missing + wrong)

    def as_dict(self) -> dict[str, object]:
        return {
            "error_rate": self.error_rate,
            "texts": self.texts,
            "failed_texts": self.failed,
            "unchecked_texts": self.unchecked,
            "unsourced_texts": self.unsourced,
            **self.total._asdict(),
            "fields": {field: counts._asdict() for field, counts in self.fields.items()},
        }

    def lines(self) -> list[str]:
        """The totals, then a table of the fields that had an error, worst first."""
        lines = [
            f"fact errors: {self.error_rate:.2%} of fields; {self.failed} of {self.texts} texts fail the check, "
            f"{self.unsourced} with a number or name that has no source"
            + f"; {self.unchecked} are unchecked"
            * bool(self.unchecked)
        ]
        faulty = [(field, counts) for field, counts in self.fields.items() if any(counts[1:])]
        if faulty:
            faulty.sort(key=lambda row: -sum(row[1][1:]))
            rows = [("field", FieldCounts._fields), *faulty, ("all fields", self.total)]
            width = max(len(name) for name, _ in rows)
            lines += [name.ljust(width) + "".join(f"{cell:>9}" for cell in cells) for name, cells in rows]
        return lines


def summarise(reports: Iterable[FactReport]) -> FactSummary:
    """Count the findings by field."""
    unsourced = 0
    verdicts: Counter[Verdict] = Counter()
    counts: list[Counter[str]] = [Counter() for _ in FieldCounts._fields]
    for report in reports:
        verdicts[report.verdict] += 1
        unsourced += bool(report.unsourced)
        for kind, count in zip(FieldCounts._fields, counts, strict=True):
            count.update(getattr(report, kind))
    fields = {field: FieldCounts(*(count[field] for count in counts)) for field in sorted(set().union(*counts))}
    return FactSummary(verdicts.total(), verdicts["false"], verdicts["unchecked"], unsourced, fields)
