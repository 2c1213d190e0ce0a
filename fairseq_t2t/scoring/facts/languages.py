"""The few words of a language that a few hundred texts cannot teach, such as a `not` that none of them uses.

The check works without them. In a language that is not here, a negation is a word that training never showed.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache

from fairseq_t2t.scoring.facts.words import Phrase, PhraseFinder, is_number, split_words, word_spans

# Negators | conjunctions | prepositions | articles | pronouns that can be a subject or open one | one to ten.
# Some end with: | other words that say nothing alone.
# A phrase after `!` holds a negator and denies nothing.
_WORDS = {
    "": "|||||",
    "en": "not no never non without cannot neither nor hardly lacks isn't aren't wasn't weren't doesn't don't didn't "
    "hasn't haven't can't won't wouldn't couldn't isnt doesnt dont !not-only !not-just !not-far !no-doubt "
    "| and but or while whereas plus which "
    "| about after at before between by during for from in into near of on over per since through to under until via "
    "with within | a an the "
    "| it he she they we you i this its his her their our there | one two three four five six seven eight nine ten "
    "| is are was were be been has have had that as also out just t s",
    "de": "nicht kein keine keinen keinem keiner keines nie niemals ohne weder !nicht-nur | und aber oder sowie "
    "| ab am an auf aus bei beim bis für im in mit nach pro seit über um vom von zu zum zur "
    "| der die das den dem des ein eine einen einem einer | er es sie wir sein seine ihr ihre "
    "| eins zwei drei vier fünf sechs sieben acht neun zehn | ist sind war wird wurde hat haben auch",
    "fr": "pas non jamais sans aucun aucune ni | et mais ou | à au aux avec chez d dans de depuis du en par pour sur "
    "| un une le la les l des | il elle ils elles on nous ce c son sa ses "
    "| - deux trois quatre cinq six sept huit - dix | est sont a ont été qui que",
    "es": "no nunca sin ningún ninguna ni jamás | y e pero o | a al con de del desde en entre hasta para por sobre "
    "| un una el la los las | él ella su sus este esta | uno dos tres cuatro cinco seis siete ocho nueve diez",
    "it": "non mai senza nessun nessuna né | e ed ma o | a al alla con da dal dalla del della di in nel nella per su "
    "| un una uno il lo la l i gli le | lui lei esso essa questo questa "
    "| - due tre quattro cinque sei sette otto nove dieci",
    "pt": "não nunca sem nenhum nenhuma nem | e mas ou | ao até com da de desde do em na no para pela pelo por "
    "| um uma o a os as | ele ela seu sua este esta | - dois três quatro cinco seis sete oito nove dez",
    "nl": "niet geen nooit zonder | en maar of | aan bij door in met naar op per sinds tot uit van vanaf voor "
    "| de het een | hij zij ze we dit deze er | - twee drie vier vijf zes zeven acht negen tien",
    "sv": "inte ej ingen inget inga aldrig utan | och men eller | av från för i med på per sedan till vid "
    "| en ett | den det han hon de vi | - två tre fyra fem sex sju åtta nio tio",
    "da": "ikke ingen intet aldrig aldri uden uten | og men eller | af av fra for i med på til ved | en et ei "
    "| den det han hun vi | | er har",
    "fi": "ei eivät ilman | ja mutta tai sekä | | | se hän ne siinä sen | - kaksi kolme neljä viisi | on ovat oli",
    "cs": "ne není nejsou nemá nikdy bez | a ale nebo | do na od po pro s se v ve z za ze | "
    "| on ona jeho její | | je má",
    "pl": "nie nigdy bez brak | i oraz ale lub a | do dla na od po przez przy w we z za ze | "
    "| on ona ono jego jej | jeden dwa trzy cztery pięć sześć siedem osiem dziewięć dziesięć",
    "ru": "не нет никогда без ни | и но или а | в во для до за из к на от по при с со у | "
    "| он она оно они его её это | один два три четыре пять шесть семь восемь девять десять",
    "id": "tidak bukan tanpa belum tak | dan tetapi atau serta | dari dengan di ke oleh pada per untuk | sebuah "
    "| ia dia ini | satu dua tiga empat lima enam tujuh delapan sembilan sepuluh",
    "tr": "değil değildir yok yoktur asla | ve ama veya | | bir | bu o | - iki üç dört beş altı yedi sekiz dokuz -",
    "ar": "لا ليس ليست لم لن بدون غير | و لكن أو | في من إلى على مع عن | | هو هي |",
    "hi": "नहीं न बिना | और लेकिन या तथा | | | यह वह इसकी इसका इसमें |",
    "ko": "않습니다 않다 않은 않는다 없습니다 없다 없는 아닙니다 아니다 안 | 그리고 및 | | | |",
    "zh": "不 没 无 未 沒 無 | 和 并 且 但 並 | | | 它 他 她 |",
    "ja": "ない ません なし | そして および | | | | | は が を の です ます",
    "th": "ไม่ | และ แต่ หรือ | | | |",
}


@dataclass(frozen=True)
class Language:
    negators: PhraseFinder[bool]
    """Each with whether it denies."""
    conjunctions: PhraseFinder[None]
    prepositions: frozenset[str]
    articles: frozenset[str]
    pronouns: frozenset[str]
    numbers: dict[str, str]
    """Each number word's digits."""
    function_words: frozenset[str]
    light_words: frozenset[str]
    """Those, and verbs such as `is` and `has`."""


@cache
def language(code: str) -> Language:
    lists = [[split_words(entry.lstrip("!")) for entry in part.split()] for part in _WORDS[code].split("|")]
    denies = [not entry.startswith("!") for entry in _WORDS[code].partition("|")[0].split()]
    singles = [frozenset(phrase[0] for phrase in phrases if len(phrase) == 1) for phrases in lists[:5]]
    return Language(
        PhraseFinder(dict(zip(lists[0], denies, strict=True))),
        PhraseFinder(dict.fromkeys(lists[1])),
        singles[2],
        singles[3],
        singles[4],
        {phrase[0]: str(number) for number, phrase in enumerate(lists[5], 1) if phrase},
        frozenset().union(*singles),
        frozenset().union(*singles, *(phrase for phrases in lists[6:] for phrase in phrases)),
    )


def find_language(texts: Iterable[Phrase]) -> str:
    """The language whose listed words these texts use most, or the empty code if they use next to none."""
    texts = list(texts)
    scores = {}
    for code, words in _WORDS.items():
        finder = PhraseFinder({phrase: phrase for phrase in map(split_words, words.split()) if phrase})
        scores[code] = sum(len({phrase for _, _, phrase in finder.find(text)}) for text in texts)
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= 0.2 * len(texts) else ""


def is_english(text: str, given: Collection[str], is_listed: Callable[[str], bool]) -> bool:
    """Whether most of a text's own wording is in a list of English words. Names and `given` words do not count."""
    balance, words = 0.0, split_words(text)
    for word, before, (start, end) in zip(words, (".", *words), word_spans(text), strict=False):
        written, hint = text[start:end], _hints().get(word)
        if hint is not None:
            balance += 0 if hint < 0 and (word in given or (len(word) == 1 and written.isupper())) else hint
        elif word[0].isalpha() and word not in given and not (word.isascii() and written[0].isupper()):
            if written.isascii() and is_listed(word):  # The list has most short strings, and units travel.
                balance += len(word) > 3 and not is_number(before)
            else:  # It may still be a name in lower case.
                balance -= 0.5 if word.isascii() else 1
    return balance >= 0


@cache
def _hints() -> dict[str, int]:
    """1 for a function word of English, -2 for one of another language, and 0 for one that may be either."""
    english = language("en").light_words | {"what", "who", "when", "where", "why", "how", "does", "did"}
    foreign = frozenset().union(*(language(code).light_words for code in _WORDS if code != "en"))
    either = "do die van son hat war men till pour met door den am um os e o u v w z c d l k".split()  # noqa: SIM905
    return dict.fromkeys(either, 0) | {
        w: int(w not in foreign) if w in english else -2 for w in (english | foreign) - set(either)
    }
