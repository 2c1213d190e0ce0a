"""SQuAD's JSON layout: articles, their paragraphs, and the questions on each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.readers.row import BadRow, Row


def is_squad(document: Any) -> bool:
    articles = document.get("data") if isinstance(document, dict) else None
    return isinstance(articles, list) and any(isinstance(item, dict) and "paragraphs" in item for item in articles)


def read_squad(path: Path, document: dict[str, Any]) -> Iterator[Row | BadRow]:
    """One row for each question, with its first answer or else an empty list of `answers`."""
    number = 0
    for index, article in enumerate(document["data"], 1):
        for paragraph in _objects(article, "paragraphs", f"{path}, article {index}"):
            for question in _objects(paragraph, "qas", f"{path}, article {index}"):
                number += 1
                place = f"{path}, question {number}"
                cells = {"id": question.get("id"), "title": article.get("title"), "context": paragraph.get("context")}
                try:
                    answers = [] if question.get("is_impossible") is True else _objects(question, "answers", place)
                except InputError as error:
                    yield BadRow(place, cells, str(error))
                    continue
                if answers:
                    cells |= {"answer": answers[0].get("text"), "answer_start": answers[0].get("answer_start")}
                else:
                    cells["answers"] = []
                yield Row(place, cells | {"question": question.get("question")})


def _objects(parent: object, key: str, place: str) -> list[dict[str, Any]]:
    children = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(children, list) or not all(isinstance(child, dict) for child in children):
        raise InputError(f'{place}: "{key}" is missing or is not a list of objects; follow the layout of SQuAD')
    return children
