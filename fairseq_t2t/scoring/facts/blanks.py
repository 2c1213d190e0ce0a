"""Rows with blank cells, made from full ones. A model learns to leave a field out only if it has seen that."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from fairseq_t2t.records.groups import group_of
from fairseq_t2t.scoring.facts.clauses import Grade, cut_field, subject_field
from fairseq_t2t.scoring.facts.knowledge import Knowledge, read
from fairseq_t2t.scoring.facts.lexicon import Lexicon
from fairseq_t2t.scoring.facts.outline import Outline
from fairseq_t2t.scoring.facts.pairs import Pair
from fairseq_t2t.scoring.facts.words import split_words

_TRIED = 200  # texts
_GAPPY = 0.7  # A column that is filled less often than this has gaps enough, and so has one with `_MANY` of them.
_MANY = 500
_ENOUGH = 0.2  # of the texts, that a field's cuts should come from


def choose_cuts(lexicon: Lexicon, known: Knowledge, outlines: Sequence[Outline]) -> dict[str, int]:
    """Which fields to blank, each with the best grade of cut that enough texts allow. A text keeps its subject."""
    outlines, cuts = outlines[:_TRIED], {}
    subjects = Counter(map(subject_field, outlines))
    # A cut takes a field from all of a list's objects at once, and the text would lose what it names them by.
    listed = {field[0] for outline in outlines for field in outline.pair.fields if group_of(field)}
    for field in () if known.phrasing.is_erratic else sorted(known.requirements.required - listed):
        filled = known.columns.filled.get(field, 0)
        gaps = (1 - filled) * known.texts
        if filled < _GAPPY or gaps >= _MANY or subjects[field] > 0.4 * len(outlines):
            continue
        grades = sorted(found[1] for outline in outlines if (found := _without(lexicon, known, outline, field)))
        if len(grades) > (enough := int(_ENOUGH * len(outlines))):
            # Where writers show what they do with a gap, there is no need to guess. Nor can free wording be guessed at.
            cuts[field] = int(
                min(
                    max(grades[enough], Grade.CLAUSE),
                    Grade.PHRASE if gaps >= 10 or known.phrasing.allowance > 2 else Grade.GUESS,
                )
            )
    return cuts


def blanked(lexicon: Lexicon, known: Knowledge, pair: Pair, random: Random) -> Outline | None:
    """The pair without one or a few of its fields, if any can be cut from its text."""
    outline = whole = read(lexicon, known, pair)[0]
    fields = [name for name in known.cuts if name in dict(pair.fields)]
    wanted = random.choices((1, 2, 3, 4), (60, 25, 10, 5))[0]
    for field in random.sample(fields, len(fields)):
        if wanted and (found := _without(lexicon, known, outline, field)) and found[1] <= known.cuts[field]:
            outline, wanted = found[0], wanted - 1
    return None if outline is whole else outline


def _without(lexicon: Lexicon, known: Knowledge, outline: Outline, field: str) -> tuple[Outline, Grade] | None:
    """The outline with the field cut out. All else that it stated must stay, and nothing new be said."""
    pair, grade = outline.pair, Grade.SENTENCE
    kept = {mention.fact for mention in outline.mentions if mention.fact[0] != field}
    own = {fact for fact in pair.facts if fact[0] == field}
    if not kept or not own or not own <= known.requirements.silent.union(mention.fact for mention in outline.mentions):
        return None
    for _ in range(4):
        if all(mention.fact[0] != field for mention in outline.mentions):
            break
        if not (cut := cut_field(outline, field)):
            return None
        grade = max(grade, cut.grade)
        outline = read(lexicon, known, pair._replace(text=cut.text, words=split_words(cut.text)))[0]
    if any(mention.fact[0] == field for mention in outline.mentions):
        return None
    fields, facts = (tuple(item for item in items if item[0] != field) for items in (pair.fields, pair.facts))
    shorter, reading = read(lexicon, known, outline.pair._replace(fields=fields, facts=facts))  # type: ignore[arg-type]
    return (shorter, grade) if kept <= reading.stated and not reading.disputed else None
