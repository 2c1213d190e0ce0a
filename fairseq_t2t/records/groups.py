"""Fields that belong together: the parts of one triple, or the values of one object in a list."""

from collections.abc import Iterable, Sequence
from operator import itemgetter

from fairseq_t2t.records.record import Fields

Field = tuple[str, str]


class Member(tuple[str, str]):
    """A field of a group. It unpacks as (name, value), and equals only the same field of the same group."""

    group: int
    """A record's groups count from 1."""

    def __new__(cls, name: str, value: str, group: int) -> "Member":
        member = super().__new__(cls, (name, value))
        member.group = group
        return member

    def __getnewargs__(self) -> tuple[str, str, int]:
        return self[0], self[1], self.group

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Member) and self.__getnewargs__() == other.__getnewargs__()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.__getnewargs__())

    def __repr__(self) -> str:
        return f"Member{self.__getnewargs__()}"


def group_of(field: Field) -> int:
    """0 for a field in no group."""
    return field.group if type(field) is Member else 0


def in_group(name: str, value: str, group: int) -> Field:
    return Member(name, value, group) if group else (name, value)


def is_grouped(fields: Iterable[Field]) -> bool:
    return Member in map(type, fields)


def group_numbers(fields: Fields) -> list[int]:
    """Each field's group, or nothing for a flat record. Files hold these beside the pairs."""
    return list(map(group_of, fields)) if is_grouped(fields) else []


def with_groups(fields: Iterable[Field], groups: Sequence[int]) -> Fields:
    """The inverse of `group_numbers`."""
    if not groups:
        return tuple(fields)
    return tuple([in_group(name, value, group) for (name, value), group in zip(fields, groups, strict=True)])


def ungrouped(fields: Iterable[Field]) -> Fields:
    """The record for a model that knows no groups: sorted by name, with the repeats of a name in their order."""
    return tuple(sorted([(name, value) for name, value in fields], key=itemgetter(0)))


def in_order(fields: Iterable[Field]) -> Fields:
    """The fields in no group and then group after group, each by name. A triple's have no dot, and keep their order."""
    return tuple(sorted(fields, key=lambda f: (group_of(f), f[0] if "." in f[0] or not group_of(f) else "")))


def by_group(fields: Fields) -> list[dict[str, str]]:
    """Each group's values, by name."""
    groups: dict[int, dict[str, str]] = {}
    for field in fields:
        if group := group_of(field):
            groups.setdefault(group, {})[field[0]] = field[1]
    return list(groups.values())
