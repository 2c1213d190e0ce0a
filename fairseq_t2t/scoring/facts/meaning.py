"""The fact check with its second stage, which goes by meaning and needs no training pairs."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from fairseq_t2t.records.hiding import hidden
from fairseq_t2t.records.record import Fields, Record
from fairseq_t2t.records.triples import has_triples
from fairseq_t2t.scoring.facts.answering import check_questions
from fairseq_t2t.scoring.facts.audit import FEWEST_TEXTS
from fairseq_t2t.scoring.facts.checker import TOO_LONG, FactChecker
from fairseq_t2t.scoring.facts.entailment import Odds, Pair, weigh
from fairseq_t2t.scoring.facts.inquiry import Asking, Inquiry
from fairseq_t2t.scoring.facts.judges import ENTAILMENT, FOREIGN, LONGEST, Judge, open_judge
from fairseq_t2t.scoring.facts.pairs import is_too_long
from fairseq_t2t.scoring.facts.presence import Presence
from fairseq_t2t.scoring.facts.report import FactReport, Finding
from fairseq_t2t.scoring.facts.statements import Statement, is_key, statements
from fairseq_t2t.scoring.facts.words import split_value

logger = logging.getLogger(__name__)

_SURVEYED = 500  # rows
_USUALLY = 0.5  # of a file's texts state a field that is required
_HABIT = 0.2  # of them have a word that is a habit
_MOST_FACTS = 100
_UNREAD = Finding(
    "unchecked",
    f"the check by meaning reads at most {_MOST_FACTS} facts, and {LONGEST} subwords of a text with its facts",
)


@dataclass(frozen=True)
class _Habits:
    """Words that a table's writers use without a source. A model's check keeps some as digests."""

    words: frozenset[str] = frozenset()

    def __contains__(self, word: object) -> bool:
        return word in self.words or hidden(str(word)) in self.words


class MeaningChecker:
    """Without a `learned` first stage, or with a blank one, it goes by the fields' names alone."""

    def __init__(self, learned: FactChecker | None = None, questions: bool = False, device: str = "") -> None:
        """With `questions`, a record is a context and an answer."""
        self.questions, self.device, self._given = questions, device, learned
        self.learned = learned if learned and not learned.is_blank else None
        self._habits, self._unspoken = _Habits(), set[tuple[str, bool | None]]()
        if self.learned:
            known = self.learned.known
            self._habits = _Habits(known.wording.ordinary | known.graph.wording.ordinary)

    def survey(self, records: Iterable[Record]) -> list[str]:
        """Learn from the texts to be checked which fields they are not meant to state, and return those."""
        held, said, words, texts = Counter[tuple[str, bool | None]](), Counter[object](), Counter[str](), 0
        for record in islice((r for r in records if r.target and not is_too_long(r.target)), _SURVEYED):
            seen, texts = self._presence(record.fields, record.target or ""), texts + 1
            flat = [own for own in seen.statements if not own.is_triple]
            held.update((own.field, own.truth) for own in flat)
            said.update((own.field, own.truth) for own in flat if seen.names(own))
            words.update(set(seen.words) - seen.source)
        if texts < FEWEST_TEXTS:
            return []
        self._habits = _Habits(frozenset(word for word, count in words.items() if count >= max(5, _HABIT * texts)))
        self._unspoken = {key for key, count in held.items() if count >= 3 and said[key] < _USUALLY * count}
        return sorted({field for field, truth in self._unspoken if truth is not False and not is_key(field)})

    def check(self, fields: Fields, text: str) -> FactReport:
        return self.check_all([(fields, text)])[0]

    def check_all(self, rows: Sequence[tuple[Fields, str]]) -> list[FactReport]:
        """For each record and text. Many at once are faster."""
        firsts = [self.learned.check(*row) if self.learned else FactReport() for row in rows]
        firsts = [TOO_LONG if is_too_long(text) else first for first, (_, text) in zip(firsts, rows, strict=True)]
        undecided = [i for i, first in enumerate(firsts) if first is not TOO_LONG and self._is_open(*rows[i], first)]
        if self.learned and self.learned.known.language not in ("en", ""):  # Nothing need be downloaded to say so.
            seconds = [FactReport(findings=(FOREIGN,))] * len(undecided)
        elif self.questions:
            triples = [(rows[i][0][0][1], rows[i][1], rows[i][0][1][1]) for i in undecided]
            seconds = [answered.report for answered in check_questions(triples, self.device)]
        else:
            seconds = self._entailed([(*rows[i], firsts[i]) for i in undecided]) if undecided else []
        for i, second in zip(undecided, seconds, strict=True):
            firsts[i] = _combined(firsts[i], second)
        return firsts

    def _is_open(self, fields: Fields, text: str, first: FactReport) -> bool:
        """Whether the first stage found no fault, but for values that may be there in words that it never learned."""
        if not first.errors:
            return True
        if self.questions or has_triples(fields) or first.errors != sum(f.kind == "missing" for f in first.findings):
            return False
        seen = self._presence(fields, text)
        lost = [own for own in seen.statements if own.field in first.missing]
        return bool(lost) and not any(seen.spells_out(own) or seen.lacks_figure(own) for own in lost)

    def _entailed(self, rows: Sequence[tuple[Fields, str, FactReport]]) -> list[FactReport]:
        if isinstance(judge := open_judge(ENTAILMENT, self.device), Finding):
            return [FactReport(findings=(judge,))] * len(rows)
        return _answer_all(judge, [self._inquiry(judge, *row) for row in rows])

    def _inquiry(self, judge: Judge, fields: Fields, text: str, first: FactReport) -> Asking[FactReport]:
        seen = self._presence(fields, text, judge.split)
        if not judge.understands(text, seen.source):
            return FactReport(findings=(FOREIGN,))
        if len(seen.statements) > _MOST_FACTS:
            return FactReport(findings=(_UNREAD,))
        if self.learned and first.ok and not has_triples(fields) and not self.learned.known.phrasing.allowance:
            return FactReport()  # Its every pair of words is from a template that states these very fields.
        trusted = first.stated if self.learned and self.learned.is_seasoned(fields) else ()
        return (yield from Inquiry(seen, self._is_required, trusted, first.ok and bool(self.learned)).run())

    def _presence(self, fields: Fields, text: str, split: Callable[[str], str] = str) -> Presence:
        fields = self._given.renamed(fields) if self._given else fields
        return Presence(statements(fields, split), text, self._habits)

    def _is_required(self, statement: Statement) -> bool:
        if statement.is_triple:
            return True
        field = statement.field
        if self.learned and field in self.learned.known.columns.filled:
            silent = self.learned.known.requirements.silent
            return (
                field in self.learned.required and not {(field, own) for own in split_value(statement.value)} <= silent
            )
        return not statement.is_optional and (field, statement.truth) not in self._unspoken


def _answer_all(judge: Judge, inquiries: Sequence[Asking[FactReport]]) -> list[FactReport]:
    """Round by round, each round in one batch."""
    reports: dict[int, FactReport] = {}
    waiting: dict[int, dict[Pair, Odds] | None] = dict.fromkeys(range(len(inquiries)))
    while waiting:
        asked = {}
        for i, answers in waiting.items():
            try:
                asked[i] = inquiries[i].send(answers)  # type: ignore[arg-type]
            except StopIteration as end:
                reports[i] = end.value
        found = weigh(judge, (pair for pairs in asked.values() for pair in pairs))
        waiting = {i: {p: found[p] for p in pairs} for i, pairs in asked.items() if all(p in found for p in pairs)}
    return [reports.get(i) or FactReport(findings=(_UNREAD,)) for i in range(len(inquiries))]


def _combined(first: FactReport, second: FactReport) -> FactReport:
    """Where the second stage could judge, the first one's want of knowledge no longer counts."""
    if any(found.kind == "unchecked" for found in second.findings):
        return first.with_findings(*second.findings)
    kept = tuple(found for found in first.findings if found.kind == "doubtful")
    faulty = {found.field for found in second.findings if found.kind != "doubtful"}
    stated = tuple(field for field in dict.fromkeys(first.stated + second.stated) if field not in faulty)
    return replace(second, stated=stated, findings=kept + second.findings)
