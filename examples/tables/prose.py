"""From a subject and its facts to a text, with pronouns, conjunctions and relative clauses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random

_PLACING = r"(?:in|on|at|by|from|near|to|for|with)\b"
_REDUCIBLE = re.compile(rf"(?:is|was) ((?:\w+ed|made|built|written|born|held|run) {_PLACING}.*|(?:in|from|by|near) .*)")
_VERB = re.compile(rf"((?:is |was )?\w+) ({_PLACING} .*)")
_PRONOUNS = {"it": ("it", "its"), "he": ("he", "his"), "she": ("she", "her")}


@dataclass
class Fact:
    header: str
    cell: str
    clause: str
    """A phrase of schemas.txt, with its value."""
    unit: str = ""
    link: "Subject | None" = None
    """The value, if it has facts of its own."""


@dataclass
class Subject:
    name: str
    kind: str
    """`it`, `he` or `she`; or `person`, who gets no pronoun."""
    facts: list[Fact] = field(default_factory=list)


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def describe(subject: Subject, random: Random) -> str:
    text = " ".join(f"{own.removesuffix('.')}." for own in _sentences(subject, random))
    return re.sub(r"§ (\S+)", lambda found: f"{_article(found[1])} {found[1]}", text)


def _article(word: str) -> str:
    vowel = r"(?i:[aeio]|u(?!ni|s[aeu]|ti|v)|hour|heir)|[AEFHILMNORSX](?![a-z])|8|1[18](?!\d)"
    return "an" if re.match(vowel, word) and not word.lower().startswith("eu") else "a"


def _sentences(subject: Subject, random: Random) -> Iterator[str]:
    """Two or three facts to a sentence, in their order. What is said of linked values follows."""
    opening = "".join(f"{fact.clause} " for fact in subject.facts if fact.clause.endswith(","))
    facts = _with_noun([fact for fact in subject.facts if not fact.clause.endswith(",")])
    later, named = [], False
    while facts:
        size = len(facts) if len(facts) < 4 and random.random() < 0.7 else random.choice([2, 2, 3])
        chunk = facts[: size + (subject.kind == "person" and not named)]
        ends = (i for i, (a, b) in enumerate(pairwise(chunk), 1) if _is_last(a, b, i, subject.kind in _PRONOUNS))
        chunk = chunk[: next(ends, len(chunk))]
        facts, link = facts[len(chunk) :], chunk[-1].link
        sentence = opening + _sentence(subject, [fact.clause for fact in chunk], named, random)
        opening, named = "", subject.kind in _PRONOUNS
        if link and sentence.endswith(link.name) and (relative := _relative(link)) and random.random() < 0.75:
            sentence, named = f"{sentence}, {relative}", False
        elif link:
            later.append(link)
        yield (
            sentence
            if sentence.startswith(subject.name) and not re.match("th(e|is) ", sentence)
            else _capital(sentence)
        )
    for link in later:
        yield from _sentences(link, random)


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _is_verb(clause: str) -> bool:
    return not clause.startswith(("'s ", "the "))


def _is_last(fact: Fact, following: Fact, number: int, has_pronoun: bool) -> bool:
    """A link ends its sentence, and so does a possessive, unless one more follows. No sentence repeats a name."""
    if _is_verb(following.clause):
        return bool(fact.link) or not _is_verb(fact.clause)
    return bool(fact.link) or not has_pronoun or number > 1 + _is_verb(fact.clause)


def _with_noun(facts: list[Fact]) -> list[Fact]:
    """What the subject is comes first, with its adjectives."""
    adjectives = "".join(fact.clause.removesuffix("~") for fact in facts if fact.clause.endswith("~"))
    nouns = [Fact("", "", f"is § {adjectives}{fact.clause[2:]}") for fact in facts if fact.clause.startswith("§")]
    return nouns + [fact for fact in facts if not fact.clause.startswith("§") and not fact.clause.endswith("~")]


def _sentence(subject: Subject, clauses: list[str], named: bool, random: Random) -> str:
    pronoun, possessive = _PRONOUNS.get(subject.kind, (subject.name, f"{subject.name}'s"))
    name, verbs = pronoun if named else subject.name, _merged(list(filter(_is_verb, clauses)))
    which = "which" if subject.kind == "it" else "who"
    parts = []
    if len(verbs) > 1 and not named and (style := random.random()) < 0.8:
        first, second = (_REDUCIBLE.fullmatch(verb) for verb in verbs[:2])
        if verbs[0].startswith("is § "):
            modifier = second[1] if second else re.sub("^has (?=§)", "with ", verbs[1])
            that = "that" if subject.kind == "it" else "who"
            verbs = [f"{verbs[0]} {f'{that} ' * (modifier == verbs[1])}{modifier}", *verbs[2:]]
        elif style < 0.2 and not name.startswith("this "):
            name, verbs = f"{name}, {first[1] if first else f'{which} {verbs[0]}'},", verbs[1:]
    if verbs:
        parts.append(f"{name} {listed(verbs)}")
    for clause in (clause for clause in clauses if not _is_verb(clause)):
        if clause.startswith("the "):
            parts.append(clause)
        elif named or parts:
            parts.append(possessive + clause[2:])
        elif subject.kind == "it":
            parts.append(re.sub(r"^'s (.*?) (?=is |are |was |include )", lambda f: f"the {f[1]} of {name} ", clause))
        else:
            parts.append(name + clause)
    return (", and " if verbs else " and ").join(parts)


def _merged(verbs: list[str]) -> list[str]:
    """`was born in Oslo on 3 May`, and `has 2 doors and a roof`."""
    merged: list[str] = []
    for verb in verbs:
        before, now = merged and _VERB.fullmatch(merged[-1]), _VERB.fullmatch(verb)
        if before and now and before[1] == now[1] != "is" and before[2].split()[0] + now[2].split()[0] != "atat":
            merged[-1] += f" {now[2]}"
        else:
            merged.append(verb)
    if len(merged) > 1 and all(re.match(r"has (?!\w+ed\b|not|spent)", verb) for verb in merged):
        return ["has " + listed([verb[4:] for verb in merged])]
    if len(merged) == 2 and all(re.match(rf"was (\w+ed|written|built) {_PLACING}", verb) for verb in merged):
        return [merged[0], merged[1].removeprefix("was ")]
    return merged


def _relative(subject: Subject) -> str | None:
    facts = _with_noun(subject.facts)
    clauses = [fact.clause for fact in facts]
    if len(facts) > 2 or any(fact.link for fact in facts):
        return None
    if all(map(_is_verb, clauses)):
        if len(clauses) == 1 and clauses[0].startswith("is § "):
            return clauses[0][3:]
        return f"{'which' if subject.kind == 'it' else 'who'} {listed(_merged(clauses))}"
    return f"whose{clauses[0][2:]}" if len(clauses) == 1 and clauses[0].startswith("'s") else None
