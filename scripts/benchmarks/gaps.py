"""Train on model-written tables, and judge the texts for rows with a blank cell by parsing the templates.

python -m scripts.benchmarks.gaps [TABLE ...]
"""

import csv
import logging
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import fairseq_t2t
from scripts.benchmarks.tables import TABLES, Row, Table

ROWS, NEW_ROWS = 300, 40
GAPS = {"no gaps": 0.0, "gaps": 0.1}
RECIPE = "--user-dir fairseq_t2t --task table_to_text --arch lstm_copy"


def train(rows: list[Row], folder: Path) -> Path:
    with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    command = [Path(sys.executable).with_name("fairseq-train"), folder / "rows.csv", "--save-dir", folder]
    subprocess.run([*command, *RECIPE.split()], check=True, capture_output=True)
    return folder / "checkpoint_best.pt"


def measure(table: Table, path: Path) -> dict[str, Counter[str]]:
    """For full rows, rows with each cell blank in turn, and rows with each column renamed: what became of them."""
    model, columns = fairseq_t2t.load(path), list(table.columns)
    full = [{key: row[key] for key in columns} for row in table.rows(NEW_ROWS, seed=2)]
    cases = {
        "full": [(row, row) for row in full],
        "blank": [(row | {key: ""},) * 2 for key in columns[1:] for row in full],
        "blank subject": [(row | {columns[0]: ""},) * 2 for row in full],
        "renamed": [({k.replace(key, "info"): v for k, v in row.items()}, row) for key in columns for row in full[:5]],
    }
    counts = {name: Counter(rows=len(rows)) for name, rows in cases.items()}
    for name, rows in cases.items():
        for batch in [[pair] for pair in rows] if name == "renamed" else [rows]:
            try:
                results = model.generate([given for given, _ in batch])
            except fairseq_t2t.InputError:
                counts[name]["refused"] += 1
                continue
            for (_, row), result in zip(batch, results, strict=True):
                is_true = table.is_true(row, result.text) and name != "blank subject"
                counts[name].update({"true": is_true, "passed": result.facts.ok and is_true})
                counts[name]["false and passed"] += result.facts.ok and not is_true
                if name in ("full", "blank") and not (is_true and result.facts.ok):
                    print(
                        f"  {is_true} {result.facts.verdict}: {result.text} {result.facts.describe()}", file=sys.stderr
                    )
    return counts


def main() -> None:
    logging.disable(logging.WARNING)
    totals: dict[tuple[str, str], Counter[str]] = {}
    for name in sys.argv[1:] or TABLES:
        for kind, gaps in GAPS.items():
            with tempfile.TemporaryDirectory() as folder:
                counts = measure(TABLES[name], train(TABLES[name].rows(ROWS, 1, gaps), Path(folder)))
            print(name, kind, {case: dict(+count) for case, count in counts.items()}, flush=True)
            for case, count in counts.items():
                totals.setdefault((kind, case), Counter()).update(count)
    for (kind, case), count in totals.items():
        print(f"trained with {kind}, {case}: {dict(count)}")


if __name__ == "__main__":
    main()
