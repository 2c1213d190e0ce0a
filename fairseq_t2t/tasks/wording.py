"""Whether an English question is well put, and can be asked of someone who does not have its passage in view."""

import re
from collections import Counter
from itertools import pairwise

from fairseq_t2t.records.grammar import Tagged, stem, tagged

_POINTS = re.compile(
    r"\b(?:this|these|those|here|else|also|former|latter|aforementioned|mentioned|listed|shown|discussed|i|me|my"
    r"|(?:above|below)(?=[?,])|that (?:time|year|day|point|way)|such(?! as)|(?<!one )another(?! (?:name|term|word))"
    r"|the (?:article|passage|text|author|paragraph|chapter|section|figure|graph|diagram|story|example))\b"
)
_DO = frozenset(("do", "does", "did"))
_PERSONAL, _NEUTER = ("he", "she", "his", "her", "him"), ("it", "its", "they", "their", "them")
_FRAME = (
    "name call term know type kind sort year date many much long do have can use happen refer make become percentage "
    "percent century decade country city person word take place occur locate find consider mean"
)
"""Words that a question may add to its sentence's."""
_ANY_OF_MANY = re.compile(
    "(?:company|study|team|group|project|report|bill|law|act|plan|program|programme|city|country|state|region|area|war"
    "|battle|treaty|king|president|man|woman|film|book|model|process|system|method|experiment|researcher|scientist"
    "|problem|event|curve|data|result|answer|structure|device|product|movement|committee|party|organization|period)s?"
)
"""After a bare `the`, they need a name in the question."""
_CONNECTIVE = re.compile(
    r"(?:(?:However|Also|Thus|Therefore|Instead|Moreover|Furthermore|Additionally|Finally|Indeed|Likewise|Similarly"
    r"|Conversely|Still|Consequently|In (?:addition|fact|contrast|turn|other words)|As a result),|But|And|Yet|So) "
)
_UNIQUE = "sun moon earth world universe sky ocean sea air body heart brain blood skin liver cell nucleus name term"
_VAGUE = "variety way thing different various important interesting large small many several certain number part form"
_TIME = re.compile(r"(?i)\bwhat (?:year|century|decade|month|date|day)\b|\bhow (?:long|often|far)\b")
_HEARSAY = re.compile(r"\b(?:says?|said|tells?|told|thought|(?:warn|report|add|believe|think|suggest)(?:s|e?d)?)\b")
_DENIES = re.compile(r"\b(?:not|no|never|nothing|cannot|neither|nor|rarely|seldom)\b|n['’]t\b", re.I)


def stands_alone(question: str) -> bool:
    """It is one whole question, and has no `he`, `this` or `the article` whose meaning lies outside it."""
    if not re.fullmatch(r"[^a-z\W][^?\[\]*]{15,250}\?", question) or question.count("(") != question.count(")"):
        return False
    words = tagged(question)
    if not ("w" in words.classes and re.search("[vbn]", words.classes)) or _POINTS.search(question.lower()):
        return False
    return not any(_dangles(words, i) for i in range(len(words.words)))


def _dangles(words: Tagged, i: int) -> bool:
    word, before = words.words[i], words.classes[:i]
    if word in _PERSONAL:
        return "M" not in before and "who" not in words.words[:i]
    if word in _NEUTER:  # `What year did it end` has a noun, but not one that `it` can mean.
        return not re.search("[NM]", re.sub(r"w[tj]*N+(?=[vb]$)", "", before)) and not re.match("w[vb].", before)
    if word in ("the", "that") and re.match(r"N[^NMo]", words.classes[i + 1 :]):
        is_any = bool(_ANY_OF_MANY.fullmatch(words.words[i + 1]))
        return is_any and "M" not in words.classes and words.classes[i + 2] not in "wc2"
    return False


def added_words(question: str, source: str) -> int:
    """The question's content words that its source lacks, or has fewer times."""
    counts = Counter(tagged(question).stems())
    counts.subtract(map(stem, tagged(source).words))
    frame = set(map(stem, _FRAME.split()))
    return sum(count for word, count in counts.items() if count > 0 and word not in frame)


def faults(question: str, sentence: str, start: int, end: int, source: str = "") -> set[str]:
    """Signs that a question which stands alone is not its sentence, with a gap for the answer at this span.

    `source` is the sentence after those that it refers to.
    """
    asked, told = tagged(question), tagged(sentence)
    inside = [i for i, (left, right) in enumerate(told.spans) if left < end and right > start]
    first, last, opening = inside[0], inside[-1] + 1, asked.classes.index("w")
    wh, before, own = asked.words[opening], told.classes[:first], told.classes[first:last]
    preposition = told.words[first - 1] if before.endswith(("i", "o", "2")) else ""
    needs_gap = wh not in ("when", "where", "why") and not _TIME.search(question)
    anchor, specific = _anchor(told, first, last), set(asked.stems()) - set(map(stem, f"{_FRAME} {_VAGUE}".split()))
    asks_subject = wh == "what" and bool(re.match("wa?[vb]", asked.classes)) and not re.search("[io2vgnb]$", before)
    found = {
        "buried wh-word": not re.search(r"(?:^|,)[io2]?w|w[jN]*\?$", asked.classes),
        "two tenses": _has_two_tenses(asked, told),
        "no anchor": anchor is not None and stem(told.words[anchor]) not in map(stem, asked.words),
        "no gap": needs_gap and (not _has_gap(asked, preposition) if preposition else _lacks_object(asked, before)),
        "denial": _DENIES.search(question),
        "lost denial": _DENIES.search(sentence[:end]) and not _DENIES.search(question),
        "hearsay": _HEARSAY.search(question),
        "which one": any(_is_unexplained(asked, the) for the in re.finditer(r"dj?N+(?![NMow2nc9])|tN", asked.classes)),
        "any one": re.search(
            rf"\b[Tt]he {_ANY_OF_MANY.pattern}\b(?! of| that|(?: in)? [A-Z])", f"{question} {sentence[start:end]}"
        ),
        "plural what": wh == "what" and opening == 0 and _is_bare_verb(asked, told),
        "broken": question.count('"') % 2 or re.search(r"\bis one that\b|\bor what\?|\bthe other\b|\bwhom\?", question),
        "late do": asked.classes.startswith("wv")
        and asked.words[1] not in _DO
        and set(asked.words) & _DO - set(told.words),
        "wrong subject": _has_wrong_subject(asked, tagged(source or sentence)),
        "patched": question.endswith(" what?") and _is_patched(asked, told),
        "any subject": asks_subject and not _defines(asked),
        "mere possibility": re.match(r"(?:What|Who) (?:can|could|may|might|must|should|would|will)\b", question),
        "short": len(specific) < 3 or (len(specific) < 4 and "M" not in asked.classes),
        "very short": len(specific) + asked.classes.count("M") < 3,
        "long": len(asked.words) > 22,
        "no person": wh == "who" and "M" not in own,
        "no place": wh in ("where", "when") and not re.search("[9M]", own),
        "loose end": re.search(r"\b(?:that of|due to|in terms of|as well as|compared? (?:to|with)|but)\b", question),
        "hint": set(asked.stems()) & set(told.stems("NMj9", first, last)),
    }
    return {name for name, is_found in found.items() if is_found}


def echo(sentence: str, start: int, end: int) -> str | None:
    """A sentence's first clause with `what` for the answer that ends it: `Male bees are called what?`"""
    connective = _CONNECTIVE.match(sentence)
    lead = re.sub(r" \([^()]*\)", "", sentence[connective.end() if connective else 0 : start])
    ends = re.match(r"(?: \([^()]*\))?(?:[.;]|, (?:which|and|but|while|whereas|an?|the) )", sentence[end:])
    is_clause = re.fullmatch(r'(?=.*[vb])[^cw":;]{4,}[iovbn2]', tagged(lead).classes) and lead.count(",") < 2
    if ends and is_clause and sentence[start:end].islower() and not re.search("9", tagged(sentence[start:end]).classes):
        return f"{lead[0].upper()}{lead[1:]}what?"
    return None


def _is_unexplained(asked: Tagged, phrase: re.Match[str]) -> bool:
    """`the purchase`, `both types`: an everyday noun that only the passage could tie down. A long one is a term."""
    opener, head = asked.words[phrase.start()], asked.words[phrase.end() - 1]
    is_everyday = _ANY_OF_MANY.fullmatch(head) or (len(phrase[0]) == 2 and len(head) < 9)
    return opener == "both" or (opener == "the" and bool(is_everyday) and head not in _UNIQUE.split())


def _defines(asked: Tagged) -> bool:
    """`What is a ... that ...`. Many things can be the subject of most other predicates."""
    return bool(re.match("wbd", asked.classes)) or len(asked.stems()) > 6


def _anchor(told: Tagged, first: int, last: int) -> int | None:
    """The word that an answer hangs on: a subject's verb, or else the last content word before it."""
    verb = re.match(r"(?:\([^()]*\)|,[^,]*,)?a?[vb][xab]*[vgn]?", told.classes[last:])
    if verb and not re.search("[io2vgn]$", told.classes[:first]):
        anchor = last + verb.end() - 1
        return None if told.classes[anchor] == "b" else anchor
    hook = re.search(r"[NMjgnv][io2dba]*$", told.classes[:first])
    return hook.start() if hook else None


def _has_gap(asked: Tagged, preposition: str) -> bool:
    """Whether the answer's preposition stands before the wh-word, or is left without its object."""
    return any(asked.classes[i + 1] in "w?io2c," for i, word in enumerate(asked.words) if word == preposition)


def _lacks_object(asked: Tagged, before: str) -> bool:
    """`What does ...` asks for an object, which an answer that opens its sentence or follows `is` cannot be."""
    return asked.words[0] == "what" and asked.words[1] in _DO and before[-1:] in ("", "b")


def _is_bare_verb(asked: Tagged, told: Tagged) -> bool:
    """`What consist of`: the sentence's plural verb, kept after `what`."""
    verb = asked.words[1]
    is_verb = any(word == verb and own == "v" for word, own in zip(told.words, told.classes, strict=True))
    return is_verb and verb not in _DO and not verb.endswith(("s", "ed")) and stem(verb) == verb.removesuffix("e")[:6]


def _has_wrong_subject(asked: Tagged, told: Tagged) -> bool:
    """Whether the name after `did` stands in the source only after a preposition, other than `by`."""
    subject = re.match("i?w[jN]*vd?(M)", asked.classes)
    places = [i for i, word in enumerate(told.words) if subject and word == asked.words[subject.start(1)]]
    leads = [re.search("[io2][djM]*$", told.classes[:i]) for i in places]
    return bool(leads) and all(lead and told.words[lead.start()] != "by" for lead in leads)


def _is_patched(asked: Tagged, told: Tagged) -> bool:
    """Whether an echo question joins words that lie far apart in the sentence, which can change its sense."""
    order = told.stems()
    near = {(one, other) for i, one in enumerate(order) for other in order[i + 1 : i + 4]}
    return any(pair not in near for pair in pairwise(own for own in asked.stems() if own in order))


def _has_two_tenses(asked: Tagged, told: Tagged) -> bool:
    """As in `When did they belonged`: after `did`, some verb of the sentence must change its form."""
    changed = {stem(word) for word in asked.words if word not in told.words} & set(map(stem, told.words))
    return "did" in asked.words and not changed - {"do"} and any(word.endswith("ed") for word in asked.words)
