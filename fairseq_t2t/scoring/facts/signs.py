"""Faults in a text that need no understanding: a changed unit, sign or name, a number with no source, a repeat."""

from collections import Counter
from collections.abc import Iterator

from fairseq_t2t.records.dates import whole_date
from fairseq_t2t.records.sentences import sentence_spans
from fairseq_t2t.scoring.facts.owners import Link, Named
from fairseq_t2t.scoring.facts.presence import CODE, Presence, is_figure, spellings
from fairseq_t2t.scoring.facts.report import FactReport, Finding, Kind
from fairseq_t2t.scoring.facts.statements import Statement
from fairseq_t2t.scoring.facts.words import find_phrase, is_currency, is_number, is_symbol, split_words

_SCALES = (("out", "of"), ("per",))
_UNIT_WORDS = (
    "kg kilogram kilo|g gram|mg milligram|lb pound £ gbp|oz ounce|t ton tonne|km kilometre kilometer|m metre meter|"
    "cm centimetre centimeter|mm millimetre millimeter|mi mile|ft foot feet|inch inches|l litre liter|"
    "ml millilitre milliliter|kb kilobyte|mb megabyte|gb gigabyte|tb terabyte|sec second|min minute|h hr hour|day|week|"
    "month|yr year|w watt|kw kilowatt|mw megawatt|mhz|ghz|$ dollar usd|€ euro eur|¥ yen jpy|₹ rupee inr"
)
_UNITS = {
    word + ending * (len(word) > 1): unit
    for unit, words in enumerate(_UNIT_WORDS.split("|"))
    for word in words.split()
    for ending in ("", "s")
}


def plain_faults(seen: Presence) -> list[Finding]:
    found = [fault for own in seen.statements for part in own.parts for fault in _changed(seen, own, part)]
    return [*found, *_misowned(seen), *_figures(seen), *_repeats(seen), *_said_twice(seen.text)]


def by_words(seen: Presence) -> FactReport:
    """A report without the model, for search to steer by. A value in other words is missing."""
    wanted = [own for own in seen.statements if not own.is_optional]
    absent = [own for own in wanted if not seen.states(own)]
    names = [seen.note("unsourced", "", *span, ", which is not in the row") for span in seen.strange_names]
    loose = [own for own in wanted if own not in absent and seen.mentions(own) and not seen.spells_out(own)]
    findings = [*map(seen.missing, absent), *plain_faults(seen), *names]
    findings += [seen.contradicting("doubtful", own) for own in loose]
    turned = [own for own in wanted if own not in absent and own.truth is not None and own.truth == seen.is_denied(own)]
    findings += [seen.contradicting("negated" if own.truth else "doubtful", own) for own in turned]
    return FactReport(tuple(dict.fromkeys(own.field for own in wanted if own not in absent)), tuple(findings))


def _changed(seen: Presence, statement: Statement, part: str) -> Iterator[Finding]:
    words, held = seen.words, split_words(f"{part} {statement.label}")
    for named in seen.places.get(part, ()):
        start, end, _ = named
        left, right = max(0, start - 1), min(len(words), end + 1)
        signs = [i for i in range(left, right) if is_symbol(words[i]) and words[i] not in seen.source]
        units = {_UNITS[word] for word in held if word in _UNITS}
        if signs and set(filter(is_symbol, held)).difference(words[left:right]):
            yield seen.differing("wrong", statement, min(start, *signs), max(end, signs[-1] + 1))
        elif units and is_number(words[end - 1]) and _is_other_unit(seen, named, units):
            yield seen.differing("wrong", statement, start, right)
        elif _is_misspelt(seen, statement, part, named):
            yield seen.differing("wrong", statement, start, end + any(end == at for at, _ in seen.strange_names))
        priced = start and is_currency(words[left]) and seen.found.spans[left][1] == seen.found.spans[start][0]
        measured = words[end:right] in (("%",), ("°",))
        if (priced and words[start].isalpha()) or (measured and words[end - 1].isalpha()):
            place = start - bool(priced), end + measured
            yield seen.note("misplaced", statement.field, *place, " in the place of a number")


def _is_other_unit(seen: Presence, named: Named, units: set[int]) -> bool:
    after = seen.words[named.end : named.end + 1]
    return bool(after) and named.end not in seen.found.taken and _UNITS.get(after[0], min(units)) not in units


def _is_misspelt(seen: Presence, statement: Statement, part: str, named: Named) -> bool:
    """A code with other zeros; or a name that is nowhere whole, with another word in it or run on to it."""
    if CODE.fullmatch(part) and not whole_date(part) and not is_figure(part):
        return not _digits(part) <= _digits(seen.text)
    if seen.spells(part) or not part[:1].isupper():
        return False
    is_run_on = any(named.end == start for start, _ in seen.strange_names)
    own = seen.words[named.start : named.end]
    return is_run_on or (statement.is_name and len(own[0]) > 3 and not seen.source.issuperset(own))


def _digits(text: str) -> set[str]:
    return set("".join(sign if sign.isdecimal() else " " for sign in text).split())


def _misowned(seen: Presence) -> Iterator[Finding]:
    links = [Link(own.subject, own.field, own.value) for own in seen.statements if own.is_triple and own.parts]
    for (subject, field, _), span, owner in seen.found.strays(links):
        if span:
            yield seen.note("misplaced", field, *span, f" of {owner}; the row says it of {subject}")


def _figures(seen: Presence) -> Iterator[Finding]:
    """A currency or a scale that the row lacks may be right, unless it varies: `£35`, `4 out of 5`."""
    currencies = set(filter(is_currency, seen.words))
    is_odd = len(currencies) > 1 or any(own in seen.habits for own in "£$€¥₹" if own not in currencies)
    for start, end in seen.unsourced:
        if not (word := seen.words[start]).isalpha():
            is_scale = any(seen.words[max(0, start - len(lead)) : start] == lead for lead in _SCALES)
            is_sure = (is_number(word) and not is_scale) or word in "+-"
            kind: Kind = "unsourced" if is_sure else "unfamiliar" if is_odd and word in currencies else "doubtful"
            yield seen.note(kind, "", start, end, ", which is not in the row")


def _repeats(seen: Presence) -> Iterator[Finding]:
    """A value twice running; or after the same words, or a figure at all, more often than the record has it."""
    statements, words = seen.statements, seen.words
    subjects = {own.subject for own in statements} | {own.value for own in statements if seen.opens(own)}
    subjects |= {own.value for own in statements if own.field.endswith("name")}  # As in `first name`, `last name`.
    for part, statement in {part: own for own in statements for part in own.parts}.items():
        if len(places := seen.places.get(part, [])) < 2:
            continue
        places = [own for own in places if words[own.start : own.end] in map(split_words, spellings(part))]
        held = split_words(" ; ".join(f"{own.label} {own.value}" for own in statements))
        allowed, uses, ends = len(find_phrase(split_words(part), held)), Counter[object](), {own.end for own in places}
        for start, end, _ in places if len(places) > allowed else ():
            uses[key := () if is_figure(part) and len(part) > 2 else words[max(0, start - 2) : start]] += 1
            if (start in ends and not statement.is_triple) or (uses[key] == allowed + 1 and part not in subjects):
                yield seen.note("repeated", statement.field, start, end, " again")


def _said_twice(text: str) -> Iterator[Finding]:
    sentences: set[str] = set()
    for start, end in sentence_spans(text):
        if (words := text[start:end]) in sentences and " " in words:
            yield Finding("repeated", f'the text says "{words[:80]}" again', "", (start, end), words)
        sentences.add(words)
