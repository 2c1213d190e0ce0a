"""From references and outputs to scores: the one path behind `fairseq-t2t score` and its Python form."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from sys import intern
from typing import TYPE_CHECKING

import sacrebleu

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.layouts import PROPERTY
from fairseq_t2t.records.tokens import without_repeats
from fairseq_t2t.records.triples import is_role
from fairseq_t2t.scoring import significance, treebank
from fairseq_t2t.scoring.metrics.base import Segment, Statistics, Unavailable
from fairseq_t2t.scoring.metrics.bleu import bleu, bleu_of_part
from fairseq_t2t.scoring.metrics.cider import cider
from fairseq_t2t.scoring.metrics.meteor import meteor as meteor_counts
from fairseq_t2t.scoring.metrics.nist import nist
from fairseq_t2t.scoring.metrics.parent import parent
from fairseq_t2t.scoring.metrics.rouge import rouge_4, rouge_l
from fairseq_t2t.scoring.outputs import read_hypotheses
from fairseq_t2t.scoring.protocols import METEOR_TIMEOUT, PROTOCOLS, REVISION, Tokenizer, for_other_scripts
from fairseq_t2t.scoring.references import File, ReferenceInput, References, Texts, read_references
from fairseq_t2t.scoring.results import Scores, SystemScores
from fairseq_t2t.scoring.scripts import items_in_other_scripts

if TYPE_CHECKING:
    from fairseq_t2t.scoring.facts import FactChecker, FactSummary

_LONGEST_TIMEOUT = 86_400


def score(
    references: ReferenceInput,
    *outputs: Texts,
    protocol: str,
    against: File | Sequence[Texts] = (),
    sources: Texts | None = None,
    target_field: str | None = None,
    ignore_fields: Sequence[str] = (),
    facts: "File | FactChecker | None" = None,
    meteor: bool = True,
    meteor_timeout: float = METEOR_TIMEOUT,
    collapse_repeats: bool = False,
    encoding: str = "utf-8",
) -> Scores:
    """Score one system. The options are those of `fairseq-t2t score`, and docs/scoring.md describes them.

    `references` is a path, or a list of texts, of each item's texts, of records, or of the `Path`s of parallel
    files. Each of `outputs` is one seed's path or list of raw texts. `against` lists another system's outputs in the
    same way, for a significance test.
    """
    if protocol not in PROTOCOLS:
        raise InputError(f'there is no protocol "{protocol}"; choose one of {", ".join(PROTOCOLS)}')
    if not outputs:
        raise InputError("there is nothing to score; give at least one file or list of outputs")
    if not 0 < meteor_timeout <= _LONGEST_TIMEOUT:
        raise InputError(f"--meteor-timeout is {meteor_timeout:g}; give seconds above 0 and up to {_LONGEST_TIMEOUT:,}")
    recipe = PROTOCOLS[protocol]
    gold = read_references(references, recipe.grouping, sources, target_field, ignore_fields, encoding)
    gold = replace(gold, most=recipe.most_references)
    runs = [*outputs, *([against] if isinstance(against, str | PathLike) else against)]
    names, hypotheses = zip(
        *(read_hypotheses(run, gold, f"outputs {number}") for number, run in enumerate(runs, 1)), strict=True
    )
    checker = None if facts is None else _fact_checker(facts, gold, target_field, encoding)

    others = items_in_other_scripts(map(gold.of_item, gold.items))
    segments = lru_cache(1)(partial(_segments, gold, others, hypotheses, collapse_repeats, "parent" in recipe.metrics))
    computed, skipped = _compute(recipe.metrics, segments, meteor_timeout if meteor else None)
    for name, chosen in (
        recipe.parts([gold.records[rows[0]] for rows in gold.items]) if recipe.parts and gold.records else {}
    ).items():
        computed[name] = bleu_of_part(computed["bleu"], chosen, f"bleu_{name}")

    def system(files: range) -> SystemScores:
        scores = [(names[file], _scores_of(file, list(computed.values()))) for file in files]
        return SystemScores(scores, _check_facts(checker, gold, [hypotheses[f] for f in files]) if checker else None)

    ours = system(range(len(outputs)))
    theirs = system(range(len(outputs), len(runs))) if len(runs) > len(outputs) else None
    p_values = {}
    for statistics in computed.values() if theirs else ():
        p_values.update(significance.p_values(statistics, len(outputs)))
    used = sum(len(gold.of_item(rows)) for rows in gold.items)
    signature = [
        protocol,
        f"items:{len(gold.items)}|refs:{used}|group:{recipe.grouping}|{recipe.settings}",
        f"other-script:{sum(others)}" if any(others) else "",
        "repeats:collapsed" if collapse_repeats else "",
        "meteor:1.5-norm" if "meteor" in computed else "",
        f"test:ar-{significance.TRIALS}-seed{significance.SEED}" if theirs else "",
        f"sacrebleu:{sacrebleu.__version__}|revision:{REVISION}",
    ]
    return Scores(ours.files, ours.facts, "|".join(filter(None, signature)), skipped, theirs, p_values)


def _compute(
    wanted: Mapping[str, Tokenizer], segments: Callable[[Tokenizer], list[Segment]], meteor_timeout: float | None
) -> tuple[dict[str, Statistics], dict[str, str]]:
    """The statistics of each wanted metric, and for those that cannot be had, why not."""
    functions: dict[str, Callable[[Sequence[Segment]], Statistics]] = {
        "bleu": bleu,
        "bleu_smoothed": partial(bleu, smoothing="exp"),
        "bleu_1_to_4": partial(bleu, lower_orders=True),
        "nist": nist,
        "rouge_l": rouge_l,
        "rouge_4": rouge_4,
        "cider": cider,
        "parent": parent,
    }
    if meteor_timeout is not None:
        functions["meteor"] = partial(meteor_counts, timeout=meteor_timeout)
    computed, skipped = {}, {}
    for name, tokenizer in wanted.items():
        if name in functions:
            try:
                computed[name] = functions[name](segments(tokenizer))
            except Unavailable as reason:
                skipped[name] = str(reason)
    return computed, skipped


def _segments(
    gold: References,
    others: Sequence[bool],
    hypotheses: Sequence[Sequence[str]],
    collapse: bool,
    with_values: bool,
    published: Tokenizer,
) -> list[Segment]:
    """`others` says which items are in another script than the published tokeniser's."""
    segments = []
    for rows, other, texts in zip(gold.items, others, zip(*hypotheses, strict=True), strict=True):
        tokenizer, references, values = for_other_scripts(published) if other else published, gold.of_item(rows), []
        if with_values and gold.records:
            # A value is too short to show whether it is tokenised; its reference does.
            split = treebank.keep_tokens if not other and treebank.is_tokenized(references[0]) else tokenizer
            held = (field[1] for field in gold.records[rows[0]].fields if not is_role(field) or field[0] != PROPERTY)
            values = [(split if value == value.lower() else tokenizer)(value) for value in held]
        # In the published files a lacking reference is an empty line, whose length may be the closest.
        references += [""] * ((gold.most or 0) - len(references))
        tokens = [without_repeats(tokenizer(text)) if collapse else tokenizer(text) for text in texts]
        segments.append(Segment(_shared(map(tokenizer, references)), _shared(tokens), _shared(values), other))
    return segments


def _shared(texts: Iterable[list[str]]) -> tuple[tuple[str, ...], ...]:
    """With one copy of each word."""
    return tuple(tuple(map(intern, text)) for text in texts)


def _scores_of(file: int, computed: Sequence[Statistics]) -> dict[str, float]:
    parts = [statistics.formula(statistics.counts[:, file].mean(0).tolist()) for statistics in computed]
    return {name: value for part in parts for name, value in part.items()}


def _fact_checker(
    given: "File | FactChecker", gold: References, target_field: str | None, encoding: str
) -> "FactChecker":
    from fairseq_t2t.scoring.facts import load_checker

    if not gold.records:
        raise InputError(f"{gold.name}: plain text has no fields to check facts against; give the data file instead")
    return load_checker(Path(given), target_field, encoding) if isinstance(given, str | PathLike) else given


def _check_facts(checker: "FactChecker", gold: References, hypotheses: Sequence[Sequence[str]]) -> "FactSummary":
    from fairseq_t2t.scoring.facts import summarise

    fields = [gold.records[rows[0]].fields for rows in gold.items]
    return summarise([report for texts in hypotheses for report in map(checker.check, fields, texts)])
