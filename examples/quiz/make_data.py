"""Choose the SQuAD questions that would suit a quiz, to train the built-in model `questions` on.

python examples/quiz/make_data.py data/squad data/quiz
"""

import json
import random
import re
import sys
from itertools import islice
from pathlib import Path

from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.grammar import tagged
from fairseq_t2t.records.passages import answer_sentence, linked_sentences
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import QuestionSchema
from fairseq_t2t.tasks.wording import added_words, stands_alone

TOKENISED = re.compile(r" [,.)]( |$)|-[lr]rb-| 's\b|``", re.I)
DENIES = re.compile(r"\b(?:not|no|never|cannot|neither|nor|without|rarely|seldom)\b|n['’]t\b", re.I)
SIZES = {"train": None, "valid": 200}


def suits(record: Record) -> bool:
    """The question stands alone, and says much of what the model reads and nothing else."""
    (_, context), (_, answer) = record.fields
    question, source = " ".join(str(record.target).split()), context[slice(*linked_sentences(record))]
    if TOKENISED.search(source) or TOKENISED.search(question) or len(source) > 380 or len(answer.split()) > 12:
        return False
    sentence = context[slice(*answer_sentence(record))]
    if not stands_alone(question) or bool(DENIES.search(question)) != bool(DENIES.search(sentence)):
        return False
    asked, wanted = set(tagged(question).stems()), set(tagged(answer).stems("NMj9"))
    rest = set(tagged(sentence).stems()) - wanted
    lacking, hinted = max(min(5, len(rest) + 1) - len(asked & rest), 0), len(asked & wanted) / max(len(wanted), 1)
    return lacking + 3 * hinted <= 1 and not added_words(question, source)


def main(squad: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for split, size in SIZES.items():
        records = list(find_split(squad, split).read(QuestionSchema(), need_target=True))
        random.Random(1).shuffle(records)
        chosen = list(islice(filter(suits, records), size))
        rows = ({**dict(own.fields), "answer_start": own.answer_start, "question": own.target} for own in chosen)
        (folder / f"{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        print(f"{split}: {len(chosen):,} questions")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
