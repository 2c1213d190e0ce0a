"""Which parts of an English sentence are worth asking about."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fairseq_t2t.records.grammar import Tagged, tagged

# Patterns over `Tagged.classes`.
_SIMPLE = r"(?:(?:[dp]|(?<![NM]))(?:[$9jNMs]|(?<=d)[gn]|(?<=j)[,&](?=j)|a(?=j))*[NM]9?|\$?9+%?)"
_NOMINAL = rf"(?:{_SIMPLE}(?:ot?{_SIMPLE})*)"
_PHRASE = re.compile(rf"{_NOMINAL}(?:(?:,{_NOMINAL})+,?&{_NOMINAL}|&{_NOMINAL}(?!a?[vb]))?")
_CLAUSE_END = re.compile(r"$|[.,;:(—–]")

_MONTH = "(?:Jan|Febr)uary|March|April|May|June|July|August|(?:Septem|Octo|Novem|Decem)ber"
_DATE = re.compile(
    rf"\b(?:(?:\d\d? )?(?:{_MONTH})(?: \d\d?,| of)? \d{{3,4}}|\d{{1,4}} (?:BCE?|CE|AD)"
    r"|(?<=[Ii]n )(?:1\d|20)\d\d(?![-–])|the (?:early |late |mid-)?(?:\d{3}0s|\w+th century))\b"
)
_ROUGHLY = re.compile(
    r"\b(?:about|around|roughly|nearly|almost|approximately|over|up to|at least|(?:more|less|fewer) than) $", re.I
)
_NAMING = re.compile(
    r"""\b(?:called|termed|dubbed|(?:known|referred to) as) ["“]?((?:the |an? )?(?:[\w'’-]+ ){0,2}[\w'’-]+)"""
    r"""(?=["”.,;]| \(| (?:that|which)\b)"""
)
_EXAMPLE = re.compile(
    r"\b(?:such as|includ\w+|like|e\.g\.|for (?:example|instance)|among|especially|from .* to)\b[^.;]*$"
)
_REASON = re.compile(r"(?<=\w )because (?!of\b)([^,;:()]{15,80})(?=\.$)")
_NO_FACT = re.compile(
    r"\b(?:I|[Mm]y|me|[Ll]et['’]?s?|[Ss]uppose|[Ii]magine|[Cc]onsider|[Rr]ecall|[Cc]lick|[Ww]atch|[Vv]isit|[Cc]opyright"
    r"|licensed under|(?:[Tt]his|next|previous|last) (?:chapter|section|book|page|article|lesson|video))\b"
    r"|https?:|www\.|[{}|\\=<>]"
)
_DOUBTS = [
    (re.compile(pattern, re.I), cost)
    for pattern, cost in {
        r"^(?:\S+ ){0,3}?(?:s?he|it|they|his|her|its|their|this|these|those|such)\b": 0.6,
        r"\b(?:you|your|we|our)\b": 0.4,
        r"\b(?:if|would|will|might|perhaps|for (?:example|instance))\b": 0.5,
        r"\b(?:figure|table|shown?s?)\b": 0.5,
        r"^[“\"]|,[”\"] ": 0.5,
    }.items()
]
"""What makes a sentence a poorer source, with its cost."""
_VAGUE = re.compile(
    r"(?:way|thing|number|variet|people|person|time|part|example|kind|type|form|sort|lot|fact|case|result|other|one"
    r"|amount|level|point|term|addition|order|use|role|range|factor|reason|place|side|end|area|group|process|problem"
    r"|change|effect|difference|idea|issue|question|matter|course|hand|contrast|turn|today|man|men|world|year|day"
    r"|hundred|thousand|million|response|return|relation|attempt|rest|need|absence|presence|size|consequence|story|remainder|concept|key)"
    r"(?:s|es|y|ies)?"
)
_UNSPECIFIC = re.compile(
    r"(?i)(?:the |an? )?(?:other|different|same|certain|various|resulting|following|whole|entire|no)\b"
)
_SHORTEST, _LONGEST, _MOST_ANSWER = 5, 70, 9  # words in a sentence, and in an answer


class Answer(NamedTuple):
    worth: float
    """About 3 for a term that the sentence defines, 2 for a name, date or quantity, and 1 for another phrase."""
    start: int
    end: int


def may_state_a_fact(sentence: str) -> bool:
    """A quick test, without tagging."""
    is_statement = sentence.rstrip("\"'”’)")[-1:] not in "?:" and not sentence.isupper()
    return is_statement and _SHORTEST <= sentence.count(" ") + 1 <= _LONGEST and not _NO_FACT.search(sentence)


def answers_in(sentence: str, emphasised: Collection[str] = ()) -> list[Answer]:
    """The best first, and none that overlap."""
    words = tagged(sentence)
    is_clause = re.search("[vb]", words.classes) or (sentence.endswith(".") and words.classes.count("M") < 2)
    if not is_clause or re.match("[vb][^vbN]", words.classes):  # A title, or a command.
        return []
    doubt = sum(cost for pattern, cost in _DOUBTS if pattern.search(sentence)) + max(len(words.words) - 35, 0) / 30
    kept: list[Answer] = []
    for worth, start, end in sorted([*_terms(words, emphasised), *_phrases(words), *_others(sentence)], reverse=True):
        before = sentence[:start]
        in_brackets = before.count("(") > before.count(")") or before.count("[") > before.count("]")
        is_piece = re.search(r"\b[A-Z]\. $", before)  # of `E. coli`
        if not (in_brackets or is_piece) and all(end <= other.start or other.end <= start for other in kept):
            kept.append(Answer(worth - doubt, start, end))
    return kept


def _terms(words: Tagged, emphasised: Collection[str]) -> Iterator[Answer]:
    """What the sentence names, and words in bold or italics that are not merely stressed."""
    marked = (
        re.search(rf"(?:\b(?:[Tt]he|[Aa]n?) )?(?<![\w-]){re.escape(term)}(?![\w-])", words.text) for term in emphasised
    )
    named = (found.span(1) for found in _NAMING.finditer(words.text))
    for start, end in (*named, *(found.span() for found in marked if found)):
        own = "".join(own for own, span in zip(words.classes, words.spans, strict=True) if start <= span[0] < end)
        if end - start > 2 and re.fullmatch("d?[NMj9gnosv]{0,4}[NMg9]|dN+v", own):
            yield Answer(3.0, start, end)


def _others(sentence: str) -> Iterator[Answer]:
    yield from (Answer(2.2, *date.span()) for date in _DATE.finditer(sentence))
    yield from (Answer(1.3, *reason.span(1)) for reason in _REASON.finditer(sentence))


def _phrases(words: Tagged) -> Iterator[Answer]:
    """Whole noun phrases. One item of a list, or of some examples, is not the only right answer."""
    for phrase in _PHRASE.finditer(words.classes):
        (first, last), own = phrase.span(), phrase[0]
        start, end = words.span(first, last)
        before, previous, after = words.text[:start], words.classes[:first][-1:], words.classes[last:]
        if len(own) > _MOST_ANSWER + 3 * ("&" in own) or re.search("^s|p", own) or _DATE.search(words.text, start, end):
            continue
        if previous == "M" and own.startswith("dM"):  # `Henry the Navigator`
            continue
        if "," in own and re.fullmatch("ii?", words.classes[:first]):  # `At birth, the skull and jaw` is no list.
            continue
        head = words.words[first + len(own.partition("o")[0]) - 1]
        is_subject = bool(re.match(r"a?[vb]", after)) and previous in ",c"
        if re.fullmatch(r"d?j?M(?:[MNos9]*M)?9?(?:&M+)?", own):
            worth = 1.7 + 0.4 * (own.count("M") > 1)
        elif (count := re.match(r"\$?9+(?:%|[jM]?N)?(?=o|$)", own)) and not _VAGUE.fullmatch(words.words[first]):
            roughly, end = _ROUGHLY.search(before), words.spans[first + count.end() - 1][1]
            worth, start = 2.0 - 1.2 * (own == "9"), roughly.start() if roughly else start
        elif _VAGUE.fullmatch(head) or previous == "t" or _UNSPECIFIC.match(words.text, start):
            continue
        elif is_subject and re.match(r"b[dn]", after) and "o" not in own:  # `Basalt is a ...`
            worth = 1.9
        else:  # A long word is likelier to be a technical one.
            worth = 1.2 if _CLAUSE_END.match(after) else 0.9 if is_subject else 0.6
            worth += 0.3 * ("&" in own) + 0.2 * bool(re.search("[jN]N", own)) + 0.3 * (len(head) > 8)
        worth -= 0.8 * (own == "dN" and len(head) <= 8)  # `the bill`
        is_item = previous == "&" or after.startswith("&") or _EXAMPLE.search(before)
        yield Answer(worth - 1.2 * bool(is_item), start, end)
