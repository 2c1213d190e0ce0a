"""Tiny data and models that several tests share."""

import csv
import random
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import torch
from fairseq.models import ARCH_MODEL_REGISTRY

import fairseq_t2t.plugin  # noqa: F401
from fairseq_t2t.bundle import weights
from fairseq_t2t.bundle.files import open_model_file
from fairseq_t2t.bundle.vocabulary import SPECIALS, Vocabulary
from fairseq_t2t.codecs.words import WordCodec
from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.tasks.examples import Example, Feature
from fairseq_t2t.tasks.search import Search

ROOT = Path(__file__).parent.parent
VOCABULARY = Vocabulary([*SPECIALS, "a", "b", "c", "known"], 7, {"field": ["", "name", "food"]})
CODEC = WordCodec(VOCABULARY)
FEATURES = (Feature("field", 4), Feature("position", 2), Feature("position_from_end", 2))
EXAMPLES = [
    Example(["name", "food"], [["Zoë", "known", "Zoë", "a"], ["b"]], targets=[["c", "Zoë", "known", "b", "rare", "a"]]),
    Example(["name"], [["Quorrix"]], targets=[["Quorrix", "a"]]),
    Example(["food", "name"], [["c", "c"], ["X", "Y"]], targets=[["X", "Y", "c"]]),
]
CHECKER = FactChecker.learn([Record((("name", "a"),), "b")])
TINY = "--encoder-embed-dim 32 --decoder-embed-dim 32 --encoder-hidden-size 32 --decoder-hidden-size 64"
ADAM = "--arch lstm_copy --optimizer adam --lr 0.01 --batch-size 16 --no-epoch-checkpoints"
BASE = f"--task e2e_nlg {ADAM} {TINY} --max-len-b 8 --beam 1"


def toy_model(seed=0, arch="lstm_copy", vocabulary=VOCABULARY, **options):
    """An untrained float32 model whose weights are large enough for every part to matter."""
    torch.manual_seed(seed)
    sizes = {"encoder_embed_dim": 8, "decoder_embed_dim": 8, "encoder_hidden_size": 6, "decoder_hidden_size": 10}
    kind = ARCH_MODEL_REGISTRY[arch]
    cfg = kind.configured(sizes | {"dropout": 0.0} | options)
    model = kind(cfg, kind.network_for(cfg, SimpleNamespace(vocabulary=vocabulary), FEATURES))
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.normal_(std=0.5)
    model.precision = torch.float32
    return model


def toy_generator(*models, **search):
    return Generator([model.eval() for model in models], CODEC, Search(no_rerank=True, **search), CHECKER)


def random_examples(count, longest, seed=0):
    rng = random.Random(seed)
    words = ["a", "b", "c", "known", *(f"New{i}" for i in range(20))]
    return [Example(["name"], [rng.choices(words, k=rng.randint(1, longest))]) for _ in range(count)]


def read_checkpoint(path):
    return weights.read_checkpoint(open_model_file(path))


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def shell(line, stdin=None, cwd=None, check=True):
    """Run an installed command in its own process, as a user would."""
    name, *args = line.split()
    command = [str(Path(sys.executable).with_name(name)), *args]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=cwd, timeout=600)
    assert not check or done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done


def lines(output, kind):
    """The last column of fairseq's lines of one kind, by item, in order."""
    rows = [line.split("\t") for line in output.splitlines() if line.startswith(f"{kind}-")]
    return [row[-1] for row in sorted(rows, key=lambda row: int(row[0][2:]))]


def unseen_names(count, seed=0):
    """Model-written name patterns, filled at random. Some reuse words of E2E's own names, which invites reciting."""
    rng = random.Random(seed)

    def word():
        parts = rng.choices(
            ["zo", "ë", "bra", "ñu", "kel", "vi", "dø", "qua", "rix", "mé", "tor", "sk"], k=rng.randint(2, 4)
        )
        return "".join(parts).capitalize()

    patterns = (
        "{a}|{a} {b}|The {a}|{a}'s|O'{a}'s {c}|L'{a} de {b}|Café {n}|{a} {n}|{n} {a} Street|Mc{a} & Sons|{A}|i{a}|"
        "{a}-{b}|St. {a}'s Inn|The {c} {a}|The {a} {c}|{c} {d}|The {c} and the {a}|{a} {a}|{a}!|No. {n} {c}|"
        "The Old {a} {b} {c} House|{a} (Soho)|{a}, {b} & Co.|{n}{A}|{a}’s {c}"
    )
    known = ["Golden", "Blue", "Rice", "Eagle", "Coffee", "Green", "Indian", "River", "King", "Man", "Palace", "Pub"]
    names = []
    for pattern in rng.choices(patterns.split("|"), k=count):
        c, d = rng.sample(known, 2)
        names.append(pattern.format(a=word(), b=word(), A=word().upper(), c=c, d=d, n=rng.randint(1, 999)))
    return names
