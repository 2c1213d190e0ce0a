"""Write the mixture that the built-in model `tables` is trained on.

    python examples/tables/make_data.py CORPORA FOLDER

CORPORA holds the folders rel2text, e2e-cleaned, viggo and rnnlg, as scripts/download.py makes them.
"""

import argparse
import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import corpora
from made_up import Maker

_VALID = 100  # rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("folder", type=Path)
    args, random = parser.parse_args(), Maker(1)
    singles = list(corpora.rel2text(args.corpora / "rel2text"))

    def some(rows: Iterable[corpora.Row], most: int) -> list[corpora.Row]:
        distinct = list({row["text"]: row for row in rows}.values())
        return random.sample(distinct, min(most, len(distinct)))

    parts = {
        "model-written rows": [random.row() for _ in range(3700)],
        "model-written sets of triples": [random.triples() for _ in range(1600)],
        "Rel2Text": some(singles, 1100),
        "Rel2Text, joined": list(islice(corpora.joined(singles, random), 900)),
        "E2E": some(corpora.meanings(args.corpora / "e2e-cleaned"), 100),
        "ViGGO": some(corpora.meanings(args.corpora / "viggo"), 100),
        "RNNLG": some(corpora.rnnlg(args.corpora / "rnnlg"), 100),
    }
    rows = [row for part in parts.values() for row in part]
    random.shuffle(rows)
    args.folder.mkdir(parents=True, exist_ok=True)
    for name, own in (("valid", rows[:_VALID]), ("train", rows[_VALID:])):
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in own)
        (args.folder / f"{name}.jsonl").write_text(lines, encoding="utf-8")
    for name, part in parts.items():
        print(f"{len(part):6,} {name}")


if __name__ == "__main__":
    main()
