"""Make a quiz from each page, and count the questions that a second reader answers rightly.

python scripts/benchmarks/quizzes.py PAGE... [--model questions] [--output questions.tsv]

The reader is flan-t5-base without our adapters, and plays no part in making the quiz. It gets the question's
paragraph. Its answer is right if it shares half of its words with the quiz's (SQuAD's F1), or if one holds the other.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import fairseq_t2t

READER = "google/flan-t5-base"


def words(answer: str) -> list[str]:
    return [word for word in re.findall(r"\w+", answer.lower()) if word not in ("a", "an", "the")]


def agree(found: str, wanted: str) -> bool:
    one, other = Counter(words(found)), Counter(words(wanted))
    shared = (one & other).total()
    return bool(shared) and (4 * shared >= one.total() + other.total() or one <= other or other <= one)


@torch.inference_mode()
def read(asked: list[tuple[str, str]]) -> list[str]:
    """An answer for each passage and question."""
    tokeniser = AutoTokenizer.from_pretrained(READER)
    model = AutoModelForSeq2SeqLM.from_pretrained(READER, dtype=torch.bfloat16)
    prompts = [f"Read this and answer the question.\n\n{context}\n\n{question}" for context, question in asked]
    answers = []
    for start in range(0, len(prompts), 5):
        ids = model.generate(**tokeniser(prompts[start : start + 5], padding=True, return_tensors="pt"), max_length=32)
        answers += tokeniser.batch_decode(ids, skip_special_tokens=True)
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", type=Path, nargs="+")
    parser.add_argument("--model", default="questions")
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--output", type=Path, help="a file for each page, question, answer and reader's answer")
    args = parser.parse_args()
    model = fairseq_t2t.load(args.model)
    quiz = [(page, own.text, own.record.cells) for page in args.pages for own in model.quiz_file(page, args.count)]
    found = read([(cells["context"], question) for _, question, cells in quiz])
    rows = [(page.name, text, cells["answer"], own) for (page, text, cells), own in zip(quiz, found, strict=True)]
    if args.output:
        args.output.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    right, exact = sum(agree(*row[2:]) for row in rows), sum(words(row[2]) == words(row[3]) for row in rows)
    print(f"{len(rows)} questions of {args.count * len(args.pages)} wanted; {right} answered rightly, {exact} exactly")


if __name__ == "__main__":
    main()
