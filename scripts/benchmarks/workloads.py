"""The model sizes, and their data in each contender's format."""

import random
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import fairseq_t2t.plugin  # noqa: F401
from fairseq_t2t.bundle.vocabulary import SPECIALS
from fairseq_t2t.codecs.counting import counted_vocabulary, supplied_vocabulary
from fairseq_t2t.decoding.loading import TASKS
from fairseq_t2t.decoding.views import Viewer
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.record import group_rows
from fairseq_t2t.records.schemas import Schema
from fairseq_t2t.records.shares import Shares
from fairseq_t2t.records.tokens import JOINER
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.training.splits import SplitLoader

MAX_SOURCE = 100
_ROWS = 8192  # that the peers get, which is more than they reach


@dataclass(frozen=True)
class Workload:
    """A preset's sizes. OpenNMT-py needs the encoder's two directions to add up to the decoder's size."""

    corpus: str
    task: str
    arch: str
    cell: str
    words: int
    target_words: int
    """The sizes of the source's and the target's word embeddings."""
    feature: str
    feature_dim: int
    hidden: int
    encoder_layers: int
    batch: int
    dropout: float
    optimiser: str
    rows: int = 256
    """How many to generate for."""
    text_length: int = 24
    """Every generated text is held to this many steps, so that barely trained models do equal work."""


WORKLOADS = {
    "default": Workload("e2e", "e2e_nlg", "lstm_copy", "lstm", 128, 128, "field", 96, 256, 1, 64, 0.2, "adam"),
    "baseline": Workload("e2e", "e2e_nlg", "lstm_copy", "lstm", 448, 512, "field", 64, 512, 1, 100, 0.3, "adam"),
    "e2e": Workload("e2e", "e2e_nlg", "lstm_copy_e2e", "gru", 512, 512, "field", 512, 256, 1, 100, 0.5, "sgd"),
    "wikibio": Workload(
        "wikibio", "table_to_text", "lstm_copy_wikibio", "lstm", 400, 400, "field", 60, 500, 1, 32, 0, "adam", 32, 26
    ),
    "squad": Workload(
        "squad", "question_gen", "lstm_copy_squad_zhou", "lstm", 300, 300, "answer", 1, 512, 2, 50, 0.3, "adagrad",
        rows=32, text_length=12,
    ),
}  # fmt: skip


def prepare(work: Workload, corpora: Path, folder: Path) -> None:
    """Write `data` for us, and the same tokens and vocabulary as text files for the peers."""
    data = folder / "data"
    shutil.copytree(corpora / work.corpus, data, copy_function=shutil.copyfile)
    data.chmod(0o755)
    if (data / "train.summary").exists() and (data / "train.box").stat().st_size < 2**20:  # a sample: repeat it
        for name in ("train.box", "train.summary"):
            (data / name).write_bytes((data / name).read_bytes() * 14)
    task = TASKS[work.task]
    options = task.options(data=str(data), max_source_words=MAX_SOURCE, cache_dir=str(folder), no_repair=True)
    splits = SplitLoader(Viewer(task, options), Shares())
    train = splits.rows("train")
    if (data / "word_vocab.txt").exists():
        vocabulary = supplied_vocabulary(data / "word_vocab.txt", train.index.counts)
    else:
        vocabulary = counted_vocabulary(train.index.counts, 20_000, 2, generate_copied=True)

    def write(name: str, lines: list[str]) -> None:
        visible = str.maketrans({JOINER: "￭", "\n": "↵"})
        (folder / name).write_text("".join(line.translate(visible) + "\n" for line in lines), encoding="utf-8")

    def marked(example: Example) -> str:
        fields = [name for name, value in zip(example.fields, example.values, strict=True) for _ in value]
        labels = example.labels.get(work.feature, fields)
        return " ".join(f"{word}￨{label.replace(' ', '_')}" for word, label in zip(example.words, labels, strict=True))

    rows = [train[i] for i in random.Random(0).sample(range(len(train)), min(len(train), _ROWS))]
    write("train.marked", list(map(marked, rows)))
    write("train.src", [" ".join(row.words) for row in rows])
    write("train.tgt", [" ".join(row.targets[0]) for row in rows])
    write("vocab", [f"{word} 1" for word in vocabulary.words[len(SPECIALS) :]])
    write("vocab_feat0", [f"{label.replace(' ', '_')} 1" for label in vocabulary.labels[work.feature][1:]])
    test = splits.items("test", False, FactChecker.from_state(train.index.learned))
    write("test.marked", [marked(test[i]) for i in range(work.rows)])


def rows_to_generate(folder: Path, schema: Schema, count: int) -> list[Mapping[str, object]]:
    """The test records that `prepare` wrote for the peers, as our API takes them."""
    return [item[0].cells for item in group_rows(find_split(folder / "data", "test").read(schema))[:count]]
