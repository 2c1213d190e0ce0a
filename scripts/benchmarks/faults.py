"""Planting faults in true texts, by edits that know nothing of the fact check."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence

Planted = tuple[str, dict[str, str], str]
"""The kind of fault, the record and the text."""

ENGLISH_NEGATIONS = {"is": "is not", "has": "does not have", "serves": "does not serve", "was": "was not"}
ENGLISH_NEGATIONS |= {"costs": "does not cost", "weighs": "does not weigh", "offers": "doesn't offer"}
CORPUS_UNITS = {"£": "$", "dollars": "euros", "kg": "lb", "gb": "mb", "inch": "cm"}
_NEGATED = re.compile(r"\b(not|no|non|never)\b|n't")


def plant(
    fields: Mapping[str, str],
    text: str,
    rng: random.Random,
    written: Mapping[str, str] | None = None,
    twins: Sequence[tuple[str, str]] = (),
    negations: Mapping[str, str] = ENGLISH_NEGATIONS,
    units: Mapping[str, str] = CORPUS_UNITS,
) -> Iterator[Planted]:
    """At most one fault of each kind. `written` has the values as the text spells them, if that differs."""
    record = dict(fields)
    found = {name: list(re.finditer(_whole(value), text)) for name, value in (written or fields).items() if value}
    found = {name: own for name, own in found.items() if own and fields[name] not in ("yes", "no", "true", "false")}
    spans = {name: own[0].span() for name, own in found.items() if len(own) == 1}
    spans = {
        name: (start, end)
        for name, (start, end) in spans.items()
        if not any(m.start() < end and m.end() > start for other in found if other != name for m in found[other])
    }
    if not spans:
        return

    # Two values side by side, as in `a cheap French pub`, can change places without changing the meaning.
    pairs = [(a, b) for a in spans for b in spans if len(text[spans[a][1] : spans[b][0]].strip(" ,")) > 1]
    pairs = [pair for pair in pairs if pair in twins or pair[::-1] in twins] if twins else pairs
    if pairs:
        (a, b), (c, d) = map(spans.get, rng.choice(pairs))
        yield "swap", record, text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:]

    start, end = spans[name := rng.choice(sorted(spans))]
    yield "absent field", {key: value for key, value in record.items() if key != name}, text
    yield "repeated value", record, f"{text[:end]} {text[start:end]}{text[end:]}"
    left = max((m.end() for m in re.finditer(r"[.!?] |。", text[:start])), default=0)
    right = next((end + m.end() for m in re.finditer(r"[.!?](?!\S)|。", text[end:])), len(text))
    yield "repeated sentence", record, f"{text}{'.' * text[-1].isalnum()} {text[left:right]}"

    def edits(changes: Mapping[str, str], reach: int, words: bool) -> list[str]:
        """Each change that lies within reach of a value, and in its sentence."""
        return [
            text[: m.start()] + new + text[m.end() :]
            for old, new in changes.items()
            for m in re.finditer(_whole(old) if words else rf"(?<![a-z]){re.escape(old)}(?![a-z])", text)
            if not (words and (_NEGATED.search(text[m.end() : m.end() + 30]) or _within(m.start(), spans)))
            and any(
                (0 <= first - m.end() <= reach and "." not in text[m.end() : first])
                or (not words and first <= m.start() <= last + 1)
                for first, last in spans.values()
            )
        ]

    if negated := edits(negations, 20, words=True):
        yield "negation", record, rng.choice(negated)
    if changed := edits(units, 0, words=False):
        yield "unit or currency", record, rng.choice(changed)
    if numbers := [span for span in spans.values() if re.fullmatch(r"-?[1-9][\d.,]*", text[slice(*span)])]:
        start, _ = rng.choice(numbers)
        flipped = text[start + 1 :] if text[start] == "-" else "-" + text[start:]
        yield "sign", record, text[:start] + flipped


def _whole(value: str) -> str:
    return rf"(?<![A-Za-z\d-]){re.escape(value)}(?![A-Za-z]|[.,]?\d)"


def _within(position: int, spans: Mapping[str, tuple[int, int]]) -> bool:
    return any(start <= position < end for start, end in spans.values())
