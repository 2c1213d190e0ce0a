"""Plain text, Markdown and HTML, as a row for each paragraph of running text."""

import re
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from itertools import pairwise

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from fairseq_t2t.records.fields import compose
from fairseq_t2t.records.readers.row import EMPHASISED, Row

_INLINE = re.compile("a|abbr|b|cite|code|dfn|em|font|i|img|kbd|mark|q|s|small|span|strong|sub|sup|tt|u|var")
_NOT_PROSE = re.compile(r"h\d|pre|table|title|script|style|nav|footer|figcaption|svg")
_MULTIPLE_CHOICE = re.compile(r"(?i)\bwhich of (?:these|the following)\b[^?]{0,200}\?$")  # Most of its list is false.
_EMPHASIS = ("b", "strong", "em", "i", "dfn")
# Invisible characters, marks of footnotes, and the attributes and tags of site generators.
_NOISE = re.compile(r"[\xad\u200b\u2060\ufeff]|(?<=\S) ?\[\^?\d{1,3}\]|\{[:#%][^{}]{0,200}\}")
_ENDED = re.compile(r"""[.!?:…]["'”’)\]]*$""")
_BULLET = re.compile("(?m)^[ \t]*[•◦▪‣][ \t]*")
_DIVISION = re.compile(r"(?m)^</?(?:div|section|details)\b[^<>]*>$")  # Site generators read Markdown inside.
_RUN_IN = re.compile(r"(?<=[a-z])</span>(?=[A-Z])")  # A heading that only its style sets apart.
_UNWRAPPED = 160  # characters, beyond which a line is a paragraph of its own


def read_prose(name: str, text: str, markup: str = "markdown") -> Iterator[Row]:
    """`markup` is `markdown`, `html`, or `plain`, in which an indented paragraph is no code."""
    text = compose(re.sub("\r\n?", "\n", text.removeprefix("\ufeff").replace("\xa0", " ")))
    if markup != "html":
        markdown = MarkdownIt(options_update={"html": markup != "plain"}).enable("table")
        markdown.use(front_matter_plugin).use(footnote_plugin).disable(["code"] * (markup == "plain"))
        text = markdown.render(_BULLET.sub("- ", _DIVISION.sub("\\g<0>\n", text)))
    page = _Page()
    page.feed(_RUN_IN.sub("\\g<0>\n", text) + "<p>")
    words, number = set(re.findall(r"\w+", text.lower())), 0
    for block, terms in page.blocks:
        for paragraph in _paragraphs([" ".join(line.split()) for line in _NOISE.sub("", block).split("\n")]):
            number += 1
            yield Row(
                f"{name}, paragraph {number}", {"context": _unwrapped(paragraph, words)}, tags={EMPHASISED: terms}
            )


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[tuple[str, tuple[str, ...]]] = []
        self._pieces: list[str] = []
        self._terms: list[str] = []
        self._skipped: list[str] = []
        self._emphasis = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._boundary(tag)
        are_choices = tag in ("ol", "ul") and self.blocks and _MULTIPLE_CHOICE.search(self.blocks[-1][0])
        if are_choices or _NOT_PROSE.fullmatch(tag):
            self._skipped.append(tag)
        elif tag in _EMPHASIS:
            self._emphasis = len(self._pieces)
        elif tag == "sup":
            self.handle_data("^")  # Or 10 to the 6th would read as 106.

    def handle_endtag(self, tag: str) -> None:
        self._boundary(tag)
        if tag in self._skipped:
            del self._skipped[self._skipped.index(tag) :]
        elif tag in _EMPHASIS:
            self._terms.append(" ".join("".join(self._pieces[self._emphasis :]).split()))

    def handle_data(self, data: str) -> None:
        if not self._skipped:
            self._pieces.append(data)

    def _boundary(self, tag: str) -> None:
        if tag == "br":
            self.handle_data("\n")
        elif not _INLINE.fullmatch(tag):
            if text := "".join(self._pieces).strip():
                self.blocks.append((text, tuple(filter(None, self._terms))))
            self._pieces, self._terms = [], []


def _paragraphs(lines: Sequence[str]) -> Iterator[str]:
    """Without blank lines, a paragraph ends with a very long line, and a heading is a short one between sentences."""
    lines = list(filter(None, lines))
    width, start = min(max(map(len, lines), default=0), _UNWRAPPED), 0
    for i, (line, following) in enumerate(pairwise([*lines, "End"])):
        ended, opens = _ENDED.search(line[-8:]), not following[0].islower()
        alone = not ended and opens and len(line) < 0.6 * width and (i == start or _ENDED.search(lines[i - 1][-8:]))
        if alone or i == len(lines) - 1 or (ended and opens and len(line) > _UNWRAPPED):
            if kept := lines[start : i + (not alone)]:
                yield "\n".join(kept)
            start = i + 1


def _unwrapped(paragraph: str, words: set[str]) -> str:
    """A hyphen at a line's end goes if the document has the word without it."""

    def joined(parts: re.Match[str]) -> str:
        return parts[1] + "-" * ((parts[1] + parts[2]).lower() not in words) + parts[2]

    return re.sub(r"\b(\w+)-\n(\w+)", joined, paragraph).replace("\n", " ")
