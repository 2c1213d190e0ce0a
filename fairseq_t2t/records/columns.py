"""Matching a row's columns to those of the training data, however their names are typed."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

from fairseq_t2t.errors import ColumnError, InputError
from fairseq_t2t.records.fields import field_key
from fairseq_t2t.records.groups import group_of, in_group, in_order, is_grouped
from fairseq_t2t.records.layouts import TRIPLES
from fairseq_t2t.records.record import Fields, Record
from fairseq_t2t.records.triples import FORMS, has_triples, is_role, without_lists

_NEEDED = 0.85  # The share of training rows with a value, from which a file must have the column.
_COMMON = 0.5
_REMEMBERED = 256  # sets of names, since a file's rows share a few
_ALIKE = 80  # of 100


@dataclass(frozen=True)
class Columns:
    filled: dict[str, float]
    """For each field of the training data, the share of rows that have it."""
    ignored: frozenset[str] = frozenset()
    """The keys of fields that texts need not state, and that no model reads."""
    grouped: bool = False
    """Whether training had groups. If not, a list of objects is read as its fields alone."""
    triples: float = 0.0
    """The share of rows that have triples."""

    @classmethod
    def learn(cls, records: Sequence[Fields]) -> "Columns":
        names = [{name for name, _ in fields} for fields in records]
        counts = Counter(name for own in names for name in own)
        filled = {name: round(counts[name] / len(names), 3) for name in sorted(counts)}
        return cls(filled, grouped=any(map(is_grouped, records)), triples=sum(map(has_triples, records)) / len(names))

    @cached_property
    def _names(self) -> dict[str, str]:
        return {field_key(name): name for name in self.filled}

    def name(self, name: str) -> str:
        """Training's name for a field, if it had one."""
        return name if name in self.filled else self._names.get(field_key(name), name)

    def renamed(self, fields: Fields) -> Fields:
        fields = fields if self.grouped else without_lists(fields)
        if all(name in self.filled for name, _ in fields):
            return fields
        kept = (field for field in fields if is_role(field) or not self._is_ignored(field[0]))
        return in_order([f if is_role(f) else in_group(self.name(f[0]), f[1], group_of(f)) for f in kept])

    def ignoring(self, names: Iterable[str]) -> "Columns":
        ignored = replace(self, ignored=self.ignored.union(map(field_key, names)))
        return replace(ignored, filled={name: n for name, n in self.filled.items() if not ignored._is_ignored(name)})

    def _is_ignored(self, name: str) -> bool:
        return any(f"{field_key(name)}.".startswith(f"{key}.") for key in self.ignored)

    def match(self, record: Record, required: Collection[str]) -> Record:
        """The record under training's names. It is refused if a column that texts state seems lost or misnamed."""
        if self.triples == 1 and not has_triples(record.fields):
            fault = InputError if TRIPLES in record.header else ColumnError
            raise fault(f'{record.place}: training had triples, and this has none; list them in "{TRIPLES}": {FORMS}')
        fields, names = self.renamed(record.fields), record.header or tuple([name for name, _ in record.fields])
        if (seen := (names, bool(record.header))) not in self._accepted:
            self._check_names(record, names, required)
            if len(self._accepted) < _REMEMBERED:
                self._accepted.add(seen)
        return record if fields is record.fields else replace(record, fields=fields)

    @cached_property
    def _accepted(self) -> set[tuple[tuple[str, ...], bool]]:
        return set()

    def _check_names(self, record: Record, names: Iterable[str], required: Collection[str]) -> None:
        given = {name: self.name(name) for name in names if not self._is_ignored(name)}
        present = set(given.values())
        if len(present) < len(given):
            twice = [name for name, known in given.items() if list(given.values()).count(known) > 1]
            raise ColumnError(f'{record.place}: "{twice[0]}" and "{twice[1]}" name the same field; remove one')
        strangers = []
        for name in (name for name, known in given.items() if known not in self.filled):
            parts = [known for known in self.filled if known.startswith(f"{name}.")]  # It is an object's column.
            present.update(parts)
            strangers += [name] * (not parts)
        if strangers or record.header:
            self._refuse_losses(record, present, strangers, required)

    def _refuse_losses(
        self, record: Record, present: set[str], strangers: list[str], required: Collection[str]
    ) -> None:
        place = record.place
        absent = sorted(
            self._common.union(required).intersection(self.filled) - present,
            key=lambda name: (-self.filled[name], name),
        )
        likeness = [(_likeness(stranger, name), stranger, name) for name in absent for stranger in strangers]
        score, stranger, name = max(likeness, key=itemgetter(0), default=(0, "", ""))
        if score >= _ALIKE:
            raise ColumnError(
                f'{place}: training had no column "{stranger}", but it had "{name}"; rename the column or, if it is '
                "something else, name it in --ignore-fields"
            )
        lost = [name for name in absent if name in required and self.filled[name] >= _NEEDED]
        # Without a header, an absent key is a blank cell, unless each has a stranger that may have taken its place.
        if lost and (record.header or len(lost) <= len(strangers)):
            cure = f"if that is {_listed(strangers, 'or')}, rename it; otherwise add it" if strangers else "add it"
            raise ColumnError(
                f"{place}: there is no column {_listed(lost, 'or')}, which the texts state; {cure}, "
                "with empty cells where there is no value"
            )

    @cached_property
    def _common(self) -> frozenset[str]:
        return frozenset(name for name, share in self.filled.items() if share >= _COMMON)


def _likeness(first: str, second: str) -> float:
    """High for a slip of the keys, and for a name with something added: `price (£)`, `unit price`."""
    from rapidfuzz import fuzz, utils
    from rapidfuzz.distance import OSA

    short, long = sorted(map(field_key, (first, second)), key=len)
    if len(short) >= 4 and (short in long or OSA.distance(short, long) == 1):
        return 90 + 10 * len(short) / len(long)
    return max(fuzz.ratio(short, long), 0.9 * fuzz.token_set_ratio(first, second, processor=utils.default_process))


def _listed(names: list[str], joint: str) -> str:
    return f" {joint} ".join(f'"{name}"' for name in names[:8]) + f" {joint} ..." * (len(names) > 8)
