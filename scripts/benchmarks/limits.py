"""`fairseq-t2t generate` on files far past each stated limit, and on awkward ones just within it, under caps."""

import gzip
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import BIN, run

_CAPS = f"prlimit --data={2 << 30} --cpu=120"
_NEAR = 990_000  # characters

# Each file's start, a part that repeats, how often it does, and the file's end.
_PAST = {
    "one line of 1 GB.csv": ("name\n", "a" * 10**6, 1000, ""),
    "an open quote before 1 GB.csv": ('name\n"', "a\n" * 500_000, 1000, ""),
    "one word of 990,000 characters.csv": ("name\n", "a-", _NEAR // 2, ""),
    "100,000 columns.csv": ("", ",".join(f"c{i}" for i in range(100_000)) + "\n", 2, ""),
    "60,000 keys.jsonl": (json.dumps({f"c{i}": 1 for i in range(60_000)}), "", 0, ""),
    "100,000 slots.txt": ("", "a[b], ", 100_000, ""),
    "100,000 levels.jsonl": ('{"a": ', "[", 100_000, "]" * 100_000 + "}"),
    "1 GB.json": ("[", '{"name": "a"},' * 70_000, 1000, "{}]"),
}
_WITHIN = {
    "99 words of 9,999 characters.csv": ("name\n", "a-" * 4999 + "a ", 99, ""),
    "one word of 9,999 characters.csv": ("name\n", "a-", 4999, "a"),
    "990,000 marks.csv": ("name\n", "!" * 99 + " ", _NEAR // 100, ""),
    "495,000 words.csv": ("name\n", "a ", _NEAR // 2, ""),
    "247,500 nested brackets.txt": ("name[" + "[ " * (_NEAR // 4), "] ", _NEAR // 4, "]"),
    "2,000 slots.txt": ("", "name[The Eagle], ", 2000, ""),
    "120,000 list items.jsonl": (json.dumps({"name": list(range(120_000))}), "", 0, ""),
}


def _files(scratch: Path) -> Iterator[Path]:
    with zipfile.ZipFile(scratch / "1 GB unpacked.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for number in range(1000):
            book.writestr(f"{number}.xml", bytes(10**6))
    yield Path(book.filename)
    for name, (start, part, times, end) in (_PAST | _WITHIN).items():
        with gzip.open(scratch / name, "wt", compresslevel=1) as file:
            file.writelines([start, *[part] * times, end])
        yield scratch / name


def measure(model: Path, scratch: Path) -> Iterator[str]:
    yield "| File | Seconds | MB | Outcome |\n|---|---|---|---|"
    for path in _files(scratch):
        line = f"{_CAPS} {BIN}/fairseq-t2t generate {model} '{path}' --output {scratch}/out.jsonl"
        done = run(line, fails=path.name not in _WITHIN)
        refusal = done.output.partition(f"error: {path}")[2].partition(";")[0].partition(": ")[2]
        yield f"| {path.name} | {done.seconds:.1f} | {done.megabytes:,.0f} | {refusal or 'not refused'} |"
