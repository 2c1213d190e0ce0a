"""WebNLG's XML (Gardent et al. 2017): entries, each with a set of triples and its texts."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.layouts import CATEGORY, TRIPLES, WEBNLG_ID
from fairseq_t2t.records.readers.row import BadRow, Row
from fairseq_t2t.records.readers.text import open_bytes, plain_name
from fairseq_t2t.records.warnings import warn_once

XML = ".xml"
# The challenges' test folders also hold this file's entries without texts, in part, and for another task.
_WHOLE_TEST_SET = re.compile(r"testdata_with_lex\.xml|rdf-to-text-generation-test-data-with-refs-\w+\.xml")


def xml_files(folder: Path) -> list[Path]:
    """Those in a split's folder and in its subfolders, such as `1triples`."""
    found = (*folder.glob("*"), *folder.glob("*/*"))
    shown = (path for path in found if not any(part[0] in "._" for part in path.relative_to(folder).parts))
    files = sorted(path for path in shown if plain_name(path).endswith(XML) and path.is_file())
    for path in files:
        if path.suffix == ".gz" and path.with_suffix("").is_file():
            raise InputError(f"{path.with_suffix('')} and {path} could hold the same entries; remove one")
    return [path for path in files if _WHOLE_TEST_SET.fullmatch(plain_name(path))] or files


def read_webnlg(path: Path, target_field: str) -> Iterator[Row | BadRow]:
    number = 0
    with open_bytes(path) as file:
        try:
            for _, element in iterparse(file):
                if element.tag == "entry":
                    number += 1
                    yield _row(element, path, number, target_field)
                    element.clear()
        except DefusedXmlException:
            raise InputError(f"{path}: declares XML entities, which are unsafe to expand; write their text") from None
        except (ParseError, LookupError, ValueError) as error:
            where = f"after entry {number}" if number else "before the end of entry 1"
            raise InputError(f"{path}, {where}: not valid XML ({error}); correct it there") from None
    if not number:
        raise InputError(f"{path}: has no <entry>; XML is read in WebNLG's layout, so save other data as CSV or JSON")


def _row(entry: Element, path: Path, number: int, target_field: str) -> Row | BadRow:
    place = f"{path}, entry {number}"
    triples = [_text(triple) for triple in entry.iterfind("modifiedtripleset/mtriple")]
    cells: dict[str, object] = {WEBNLG_ID: entry.get("eid", ""), CATEGORY: entry.get("category", ""), TRIPLES: triples}
    if not triples:
        return BadRow(place, cells, f"{place}: there is no <mtriple> in a <modifiedtripleset>; add its triples")
    texts = entry.findall("lex")
    languages = {text.get("lang", "") for text in texts}
    if len(languages) > 1 and "en" in languages:
        warn_once(f"{path}: of an entry's texts in several languages, the English ones are left out as the originals")
        texts = [text for text in texts if text.get("lang") != "en"]
    for count, text in enumerate(texts, 1):
        inner = text.find("text")  # The enriched corpus has it beside its annotations.
        cells[target_field + f"_{count}" * (count > 1)] = _text(text if inner is None else inner)
    return Row(place, cells)


def _text(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())
