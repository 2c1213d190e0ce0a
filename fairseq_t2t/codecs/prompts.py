"""A view as the one line of text that a backbone reads, with its fields, its groups and its answer's place."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from fairseq_t2t.records.layouts import ROLES
from fairseq_t2t.records.tokens import detokenise, spans
from fairseq_t2t.tasks.examples import Example

SIDE_INPUTS = ("field", "position", "position_from_end", "answer")
"""Those that a prompt shows."""


Part = tuple[str, Sequence[str]]
"""The prompt's own words, and the view's tokens that follow them."""


def prompt(example: Example) -> str:
    return "".join(lead + detokenise(tokens) for lead, tokens in _parts(example))


def token_spans(example: Example) -> list[tuple[int, int]]:
    """Of each source token, in the prompt."""
    found, length = [], 0
    for lead, tokens in _parts(example):
        text, length = detokenise(tokens), length + len(lead)
        found += [(length + start, length + end) for start, end in spans(text, tokens)]
        length += len(text)
    return found


def _parts(example: Example) -> Iterator[Part]:
    return _question(example) if "answer" in example.labels else _table(example)


def _question(example: Example) -> Iterator[Part]:
    """`Ask for "1987": Ada left in * 1987 * .`"""
    words, inside = example.words, [label == "in" for label in example.labels["answer"]]
    start = inside.index(True) if any(inside) else 0
    end = start + sum(inside)
    yield f"Ask a question whose answer is {detokenise(words[start:end])}. Text: ", words[:start]
    yield from ((" * ", words[left:right]) for left, right in pairwise((start, end, len(words))))


def _table(example: Example) -> Iterator[Part]:
    """`name = Ada; (goals = 2, team = Oslo); Ada | born in | London`"""
    lead, groups = "Describe this data: ", example.groups or [0] * len(example.fields)
    for group, members in groupby(zip(groups, example.fields, example.values, strict=True), lambda field: field[0]):
        _, names, values = zip(*members, strict=True)
        if names == ROLES and group:
            yield from zip((lead, " | ", " | "), values, strict=True)
            lead = "; "
            continue
        for i, (name, value) in enumerate(zip(names, values, strict=True)):
            before = lead + "(" * bool(group) if i == 0 else ", " if group else "; "
            yield f"{before}{name.replace('_', ' ').replace('.', ' ')} = ", value
        lead = "); " if group else "; "
    yield lead.rstrip("; "), ()
