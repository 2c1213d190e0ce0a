"""Learning the check from training pairs, afresh or on top of an earlier one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from random import Random

from fairseq_t2t.records.columns import Columns
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.spellings import Spellings
from fairseq_t2t.records.triples import has_triples
from fairseq_t2t.scoring.facts.blanks import blanked, choose_cuts
from fairseq_t2t.scoring.facts.claims import Claims
from fairseq_t2t.scoring.facts.graph import Graph
from fairseq_t2t.scoring.facts.knowledge import Knowledge, read
from fairseq_t2t.scoring.facts.languages import find_language, language
from fairseq_t2t.scoring.facts.lexicon import Copying, Lexicon
from fairseq_t2t.scoring.facts.lists import learn_naming_fields
from fairseq_t2t.scoring.facts.negation import Negations
from fairseq_t2t.scoring.facts.pairs import Pair, as_pairs, sample_rows
from fairseq_t2t.scoring.facts.phrasing import Phrasing
from fairseq_t2t.scoring.facts.repeats import Repeats
from fairseq_t2t.scoring.facts.requirements import Requirements
from fairseq_t2t.scoring.facts.sources import Wording
from fairseq_t2t.scoring.facts.units import Units
from fairseq_t2t.scoring.facts.words import is_number

_MOST_TEXTS = 6000  # for all but the lexicon and the phrasing, which gain from more
_MOST_BLANKED = 1000
_MOST_CHOICES = 12


def learn(records: Iterable[Record], earlier: tuple[Lexicon, Knowledge] | None) -> tuple[Lexicon, Knowledge]:
    rows = sample_rows(records)
    if earlier:
        rows = [(earlier[1].columns.renamed(fields), text) for fields, text in rows]
        known_spellings = earlier[1].spellings.fields
        truths = {name: own for name, own in known_spellings.items() if own.truths}
        spellings = Spellings(known_spellings | Spellings.learn(rows[:_MOST_TEXTS]).fields | truths)
    else:
        spellings = Spellings.learn(rows[:_MOST_TEXTS])
    pairs = as_pairs([(spellings.apply(fields, text), text) for fields, text in rows])
    code = earlier[1].language if earlier else find_language(pair.words for pair in pairs[:300])
    columns = Columns.learn([fields for fields, _ in rows])
    if earlier:
        before = earlier[1].columns
        # A model that knows no groups has no side input for them, and cannot gain one.
        columns = Columns(
            columns.filled | before.filled, grouped=before.grouped, triples=min(columns.triples, before.triples)
        )
    lexicon, known = earlier or _unlearned(code)
    known = replace(known, columns=columns, spellings=spellings)
    if flat := [pair for pair in pairs if not has_triples(pair.fields)]:
        lexicon, known = _learn_fields(flat, known, lexicon if earlier else None)
    if len(flat) < len(pairs):
        typed = as_pairs([row for row in rows if has_triples(row[0])])
        known = replace(known, graph=known.graph.extended(Graph.learn(typed, spellings, language(code))))
    return lexicon, known


def _unlearned(code: str) -> tuple[Lexicon, Knowledge]:
    known = Knowledge(
        code, Columns({}), Spellings(), Requirements(frozenset(), frozenset()), Wording(frozenset(), True)
    )
    return Lexicon([], {}, (), {}, Copying(), language(code)), known


def _learn_fields(pairs: list[Pair], old: Knowledge, old_lexicon: Lexicon | None) -> tuple[Lexicon, Knowledge]:
    """What the texts show of named fields, on top of an earlier check if there is its lexicon."""
    lexicon = Lexicon.learn(pairs, language(old.language))
    requirements = Requirements.learn(pairs, lexicon)
    lexicon = lexicon.restrict(requirements.regular)
    known = replace(old, requirements=requirements, wording=Wording.learn(pairs), choices=_choices(lexicon, pairs))
    if old_lexicon is None:
        return lexicon, _learn_usage(lexicon, replace(known, texts=len(pairs)), pairs)

    if not old.texts:  # Format 1 kept no symbols, so its `20` is not today's `£20`.
        numeric = {field for field, value in old_lexicon.facts if any(map(is_number, value))}
        old_lexicon = old_lexicon.restrict(frozenset(old.columns.filled.keys() - numeric))
    lexicon = old_lexicon.extended(lexicon, pairs)
    known = replace(
        old,
        requirements=old.requirements.extended(requirements),
        wording=old.wording.extended(known.wording),
        choices={
            name: sorted({*own, *old.choices.get(name, ())}) for name, own in (old.choices | known.choices).items()
        },
        texts=old.texts + len(pairs),
    )
    new = _learn_usage(lexicon, known, pairs)
    return lexicon, replace(
        new,
        claims=old.claims.extended(new.claims, old.wording.ordinary),
        repeats=old.repeats.extended(new.repeats),
        negations=old.negations.extended(new.negations),
        units=old.units.extended(new.units),
        naming=new.naming | old.naming,
        phrasing=old.phrasing.extended(new.phrasing) if old.texts else new.phrasing,
    )


def _choices(lexicon: Lexicon, pairs: list[Pair]) -> dict[str, list[str]]:
    """The frequent values that texts often do not spell out."""
    held: Counter[tuple[str, str]] = Counter()
    copied: Counter[tuple[str, str]] = Counter()
    fields = {field for field, _ in lexicon.facts}
    for pair in pairs[:_MOST_TEXTS]:
        own = [(field, value) for field, value in pair.fields if field in fields and value]
        held.update(own)
        copied.update(fact for fact in own if fact[1].casefold() in pair.text.casefold())
    choices = defaultdict(list)
    for (field, value), count in sorted(held.items()):
        if count >= 3 and copied[field, value] < 0.8 * count:
            choices[field].append(value)
    return {field: values for field, values in choices.items() if len(values) <= _MOST_CHOICES}


def _learn_usage(lexicon: Lexicon, known: Knowledge, pairs: list[Pair]) -> Knowledge:
    """How texts use the values that the lexicon finds. A first reading teaches whose each mention is."""
    outlines = [read(lexicon, known, pair)[0] for pair in pairs[:_MOST_TEXTS]]
    known = replace(known, phrasing=known.phrasing.extended(Phrasing.learn(outlines)))
    regular, earlier = known.requirements.regular, known.carriers
    if not regular:
        return replace(known, repeats=Repeats.learn(outlines), phrasing=Phrasing())
    known = replace(known, carriers=earlier.learn([read(lexicon, known, o.pair)[0] for o in outlines], regular))
    every = [read(lexicon, known, pair)[0] for pair in pairs]
    outlines, random = every[:_MOST_TEXTS], Random(0)
    known = replace(known, phrasing=Phrasing.learn(every))
    known = replace(known, cuts=choose_cuts(lexicon, known, outlines))
    tries = (pairs[i % len(pairs)] for i in range(min(4 * len(pairs), _MOST_BLANKED) if known.cuts else 0))
    shortened = [outline for pair in tries if (outline := blanked(lexicon, known, pair, random))]
    return replace(
        known,
        carriers=earlier.learn(shortened[: len(outlines)] + outlines, regular) if shortened else known.carriers,
        claims=Claims.learn(outlines + shortened[: len(outlines)], regular, known.phrasing.allowance),
        repeats=Repeats.learn(outlines),
        negations=Negations.learn(outlines),
        units=Units.learn(outlines),
        naming=learn_naming_fields(outlines),
        phrasing=known.phrasing.extended(Phrasing.learn(shortened)) if shortened else known.phrasing,
    )
