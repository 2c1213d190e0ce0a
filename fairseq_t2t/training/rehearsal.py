"""Fine-tuning on a few corrections would make a model forget the cases that they do not show.

So the earlier model first writes texts for such cases, and they are trained on beside the corrections.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, repeat
from random import Random

from fairseq_t2t.decoding.trained import TrainedTask
from fairseq_t2t.decoding.views import Viewer
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.groups import group_of, in_order, with_groups
from fairseq_t2t.records.layouts import ROLES
from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.tasks.tables import takes_any_columns
from fairseq_t2t.training.parent import Parent

logger = logging.getLogger(__name__)

_FEWEST, _MOST = 60, 2000  # rows to rehearse


def recall(
    viewer: Viewer, task: str, parent: Parent | None, read: Callable[[], list[Record]]
) -> tuple[FactChecker | None, list[Record]]:
    """For a run on corrections, its check and the rows that it rehearses. `read` gives its own rows."""
    if takes_any_columns(viewer.options):
        if not viewer.subwords:
            raise InputError("--any-columns needs a model that can read a column's name; use --arch pretrained")
        return FactChecker.blank(), []
    if parent is None:
        return None, []
    stored = parent.file.manifest
    earlier = FactChecker.from_state(stored.facts)
    if parent.resumed:
        if stored.rehearsed is None:
            return None, []
        kept = zip(stored.rehearsed, chain(stored.rehearsed_groups, repeat([])), strict=False)
        return earlier, [Record(with_groups(fields, groups), text) for (fields, text), groups in kept]
    rows, columns = read(), earlier.known.columns
    names = {columns.name(name) for row in rows for name, _ in row.fields}
    is_same_table = stored.task == task and len(names & columns.filled.keys()) >= 0.75 * len(names)
    if not is_same_table or len(rows) >= max(stored.rows, earlier.known.texts):
        return None, []
    rehearsed = _described(viewer, parent, _unshown_cases(rows, earlier))
    logger.info(f"{parent.file.path} wrote {len(rehearsed):,} rows for cases that the new rows do not show")
    return FactChecker.learn([*rows, *rehearsed], earlier), rehearsed


def _described(viewer: Viewer, parent: Parent, records: list[Record]) -> list[Record]:
    """Those for which the earlier model draws a text without a fault or a warning."""
    if not records:
        return []
    task = TrainedTask(viewer.task, viewer.options, parent.file.manifest)
    model = task.stored_model(parent.architecture, parent.file)
    generator = task.generator([model], task.search.changed(sampling=True, nbest=4, meaning="off"))
    examples = [task.prepare(record)[1] for record in records]
    described, random = [], Random(0)
    for record, example, texts in zip(
        records, examples, generator.generate(examples, range(len(records))), strict=True
    ):
        reports = [(text.text, generator.check(example, text)) for text in texts]
        if sound := [text for text, report in reports if not report.errors and not report.warnings]:
            described.append(replace(record, target=random.choice(sound)))
    return described


def _unshown_cases(rows: Sequence[Record], earlier: FactChecker) -> list[Record]:
    """Rows made from the corrections, each with a worded value or a field that no correction has.

    A value that texts copy needs none, since copying does not depend on the value.
    """
    known, random = earlier.known, Random(0)
    records = [known.spellings.apply(known.columns.renamed(row.fields)) for row in rows]
    shown = {pair for fields in records for pair in fields}
    absent = sorted(earlier.required - {name for name, _ in shown})
    news = {name: [value for value in own if (name, value) not in shown] for name, own in known.choices.items()}
    news = {name: own for name, own in news.items() if own}
    # A field of a list or of a triple has no one place in a row where it could be put.
    names = sorted(n for n in {*news, *absent} if not (known.columns.grouped and ("." in n or n in ROLES)))
    made = []
    for number in range(min(_MOST, max(_FEWEST, 2 * len(rows), 20 * sum(map(len, news.values())))) if names else 0):
        record = records[number % len(rows)]
        fields = dict(field for field in record if not group_of(field))
        first = random.choice(names)
        for name in names:
            if name == first or random.random() < known.columns.filled[name] / 2:
                fields[name] = random.choice(news[name]) if name in news else f"Q{random.getrandbits(20)}"
        made.append(Record(in_order([*fields.items(), *filter(group_of, record)]), place="a rehearsed row"))
    return made
