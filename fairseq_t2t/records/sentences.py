"""Where sentences end, by the abbreviations that Moses lists for the text's language."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from itertools import chain

_END = re.compile(
    r"""(?=[.!?…。！？\n])  # Looking ahead first is faster.
    (?: (?<![.!?…]) ([.!?…]+) (?: ["'”“’»)\]] | \[[^\[\]]{1,20}\] | \ (?:''|-rrb-)(?!\S) )* (?=\s)
      | [。！？][」』”）]* | \n[^\S\n]*\n )""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"[\w.\u0900-\u0d7f]*")  # It is matched backwards. `\w` lacks the Indic vowel signs.
_NEXT_WORD = re.compile(r"""\s*["'`„“‘«(\[¿¡]*\s?(\w*)(\.?)""")
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)*[^\W\d]")
# With Moses's list alone, 13 more of SQuAD's 2,067 validation passages are cut, as in `Mt. | Kenya`, `et al. | 2001`.
_UNLISTED = "Mt Ft Fr Ste Pres Jr Inc Ltd Co Dept Univ Ave Blvd Rd etc al Vol Vols Fig Ch ed ca approx cf viz Sept"
_COMMON = (
    "en a an after although as at but by during for he her his however i if in it its many most on she since some that "
    "the their there these they this those we when while with|de der die das ein eine er sie es am im in mit und ist|"
    "fr le la les un une il elle en dans et est|es el la los las un una en su por y es|it il la gli un una nel di è|"
    "pt o a os as um uma em ele ela é|ca el la els les un una amb és|ro în este un o cu din|nl de het een hij in is|"
    "sv den det en ett han hon och|is hann hún það í og|fi hän se ja on oli|et ta see ja on oli|pl w z na jest się|"
    "cs v na je se ve|sk v na je sa vo|sl v na je se in so|hu a az egy és|lt jis ji ir yra|lv tas un ir ar|"
    "ga tá bhí an na agus|tdt iha nia ne'e|ru в на он она они это его"
)
_OPENERS = {language: set(words) for language, *words in map(str.split, _COMMON.split("|"))}
"""Common words, which show the language. With a capital, they show that an abbreviation has ended a sentence."""


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """The character span of each sentence, without the white space around it."""
    start, cased = 0, not text.islower()
    ends = (mark.end() for mark in _END.finditer(text) if not mark[1] or _ends_sentence(text, mark, cased))
    for end in chain(ends, [len(text)]):
        if sentence := text[start:end].lstrip():
            yield end - len(sentence), end - len(sentence) + len(sentence.rstrip())
        start = end


def _ends_sentence(text: str, mark: re.Match[str], cased: bool) -> bool:
    following, dotted = _NEXT_WORD.match(text, mark.end()).groups()  # type: ignore[union-attr]
    if not following or (cased and following.islower()):
        return False
    if mark[0] != ".":
        return True
    word = _LAST_WORD.match(text[max(0, mark.start() - 12) : mark.start()][::-1])[0][::-1]  # type: ignore[index]
    number = following[0].isdigit()
    spellings = (word, word[:1].lower() + word[1:], word.title() if number or not cased else word)
    listed = {language for key in spellings for language, numeric in _lists().get(key, ()) if number or not numeric}
    # A word in another alphabet needs no test of language. With all lists at once, 79 of those passages would change.
    if not _INITIALS.fullmatch(word) and (not listed or (word.isascii() and not listed & {"en", _language(text)})):
        return True
    opens = following.istitle() and following.lower() in _OPENERS[_language(text)]
    return opens and not dotted and word not in ("v", "vs", "cf", "e.g", "i.e")


@lru_cache(maxsize=1)
def _language(text: str) -> str:
    words = set(text[:2000].lower().split())
    return max(_OPENERS, key=lambda language: len(words & _OPENERS[language]))


@cache
def _lists() -> dict[str, list[tuple[str, bool]]]:
    """For each abbreviation, the languages that list it, and whether it is one only before a number."""
    # The lists' module alone: importing the package takes 0.25 s, as long as finding 10,000 answers' sentences.
    folders = find_spec("sacremoses").submodule_search_locations  # type: ignore[union-attr]
    spec = PathFinder.find_spec("_data_nonbreaking_prefixes", folders)
    spec.loader.exec_module(module := module_from_spec(spec))  # type: ignore[union-attr, arg-type]
    found = {word: [("en", False)] for word in _UNLISTED.split()}
    for name, lines in module.NONBREAKING_PREFIXES.items():
        for word, numeric in re.findall(r"(?m)^([^#\s]+)( +#NUMERIC_ONLY#)?", lines):
            found.setdefault(word, []).append((name.rpartition(".")[2], bool(numeric)))
    return found
