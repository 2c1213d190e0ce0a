"""How a new model does on rows that it was not trained on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import shorten

from fairseq_t2t.decoding.api import Generation, TextModel
from fairseq_t2t.records.corpus import find_split, has_split
from fairseq_t2t.records.record import Record, stream_items
from fairseq_t2t.records.sampling import sample
from fairseq_t2t.records.tokens import one_line
from fairseq_t2t.training.survey import Survey
from fairseq_t2t.training.validation import bleu_counts, bleu_score

_ITEMS = 100
_SAMPLES = 3


def held_out(model: TextModel, data: Path, found: Survey, encoding: str) -> Iterator[str]:
    """`data` is what the user gave, which may be a folder whose training file alone was split."""
    name = "test"
    if data.is_dir() and not has_split(data, name):
        data, name = found.data, "valid" if found.data.is_dir() else name
    split, schema = find_split(data, name, model.task.manifest.shares), replace(model.schema, encoding=encoding)
    items = list(sample(map(_merged, stream_items(lambda: split.read(schema))), lambda _: 1, _ITEMS)[0].values())
    results = list(model.stream(items))
    yield f"On {len(items):,} " + ("held-out items:" if name == "test" else "validation items:")
    written = [found.support(item) if found.support else item for item in items]
    if scored := [(own.text, row.references) for own, row in zip(results, written, strict=True) if row and row.target]:
        bleu = bleu_score(bleu_counts(*zip(*scored, strict=True))).score
        against = f"what {len(scored):,} of their rows support of their texts" if found.support else "their own texts"
        yield f"  BLEU {bleu:.1f} of 100, for likeness to {against}"
    yield f"  {_verdicts(results)}"
    for result in results[:_SAMPLES]:
        yield ""
        yield "  " + shorten("; ".join(f"{name}: {value}" for name, value, *_ in result.record.fields), 400)
        yield f"  -> {one_line(result.text)}"
        yield f"     ({': '.join(filter(None, [result.facts.verdict, result.facts.describe()]))})"


def _merged(rows: Sequence[Record]) -> Record:
    first, *others = [text for row in rows for text in row.references] or [None]  # type: ignore[list-item]
    return replace(rows[0], target=first, other_targets=tuple(others))


def _verdicts(results: Sequence[Generation]) -> str:
    counts = Counter(result.facts.verdict for result in results)
    true, false, unchecked = (f"{counts[verdict] / len(results):.0%}" for verdict in ("true", "false", "unchecked"))
    return f"{true} pass the fact check, {false} fail it, and for {unchecked} it has too little to go by"
