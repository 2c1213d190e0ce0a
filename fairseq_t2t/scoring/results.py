"""What scoring returns, and its two printed forms."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fairseq_t2t.scoring.facts import FactSummary

_LABELS = {"bleu": "BLEU-4", "cider": "CIDEr", "parent_precision": "PARENT-P", "parent_recall": "PARENT-R"}
_LABELS |= {"bleu_seen": "BLEU-4, seen", "bleu_unseen": "BLEU-4, unseen"}


@dataclass(frozen=True)
class SystemScores:
    """One system's scores, from an output file for each of its seeds."""

    files: Sequence[tuple[str, Mapping[str, float]]]
    """Each file's name and scores."""
    facts: "FactSummary | None"
    """The fact check, summed over the files."""

    @property
    def scores(self) -> dict[str, float]:
        """The mean over files: NIST and CIDEr on their own scales, all others from 0 to 100."""
        return {name: statistics.fmean(scores[name] for _, scores in self.files) for name in self.files[0][1]}

    @property
    def sd(self) -> dict[str, float]:
        """The sample standard deviation over files; empty for one file."""
        names = self.files[0][1] if len(self.files) > 1 else ()
        return {name: statistics.stdev(scores[name] for _, scores in self.files) for name in names}

    def as_dict(self) -> dict[str, object]:
        result: dict[str, object] = {"scores": _rounded(self.scores)}
        if self.sd:
            result["sd"] = _rounded(self.sd)
            result["files"] = [{"file": file, "scores": _rounded(scores)} for file, scores in self.files]
        if self.facts is not None:
            result["facts"] = self.facts.as_dict()
        return result

    def _cell(self, name: str) -> str:
        spread = f" ± {self.sd[name]:.{_digits(name)}f}" if self.sd else ""
        return f"{self.scores[name]:.{_digits(name)}f}{spread}"

    @property
    def _title(self) -> str:
        return f"mean ± SD of {len(self.files)} files" if self.sd else self.files[0][0]


@dataclass(frozen=True)
class Scores(SystemScores):
    """Scores, with the signature of how they were computed. Compare only scores whose signatures agree."""

    signature: str
    skipped: Mapping[str, str] = field(default_factory=dict)
    """For each of the protocol's metrics that could not be computed, the cause and the cure."""
    against: SystemScores | None = None
    """The system that this one was compared with."""
    p_values: Mapping[str, float] = field(default_factory=dict)

    def as_dict(self) -> dict[str, object]:
        """What `score --json` prints, rounded as figures are published."""
        result = {"signature": self.signature, **super().as_dict()}
        if self.against:
            result["against"] = self.against.as_dict()
            result["p_values"] = {name: round(p, 4) for name, p in self.p_values.items()}
        if self.skipped:
            result["skipped"] = dict(self.skipped)
        return result

    def lines(self) -> Iterator[str]:
        """What `score` prints."""
        table = [["", self._title], *([_label(name), self._cell(name)] for name in self.scores)]
        if self.against:
            table[0] += [f"against {self.against._title}", "difference", "p"]
            for row, (name, theirs) in zip(table[1:], self.against.scores.items(), strict=True):
                difference = f"{self.scores[name] - theirs:+.{_digits(name)}f}"
                row += [self.against._cell(name), difference, f"{self.p_values[name]:.4f}"]
        elif not self.sd:
            del table[0]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
        yield from (f"{_label(name)} was not computed: {reason}" for name, reason in self.skipped.items())
        yield f"signature: {self.signature}"
        for system in (self, self.against):
            if system and system.facts is not None:
                yield ""
                if self.against or system.sd:
                    yield f"Facts in {', '.join(file for file, _ in system.files)}"
                yield from system.facts.lines()

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _label(name: str) -> str:
    return _LABELS.get(name, name.upper().replace("_", "-"))


def _digits(name: str) -> int:
    return 4 if name in ("nist", "cider") else 2


def _rounded(scores: Mapping[str, float]) -> dict[str, float]:
    return {name: round(score, _digits(name)) for name, score in scores.items()}
