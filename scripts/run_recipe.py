"""Train a recipe with several seeds, and print its mean and SD with and without EMA. Run it again to resume.

python scripts/run_recipe.py examples/e2e best DATA --seeds 1 2 3

Any other argument goes to fairseq-train, after the recipe's own.
"""

import argparse
import logging
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import yaml

import fairseq_t2t
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.tokens import one_line
from fairseq_t2t.scoring import score


def listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def train(recipe: dict, args: argparse.Namespace, extra: list[str], seed: int, folder: Path) -> None:
    flags = shlex.split(" ".join(listed(recipe["train"])))
    if "{vectors}" in flags and not args.vectors:
        sys.exit("this recipe starts from pretrained vectors; give their file with --vectors")
    flags = [args.vectors if flag == "{vectors}" else flag for flag in flags]
    own = [args.data, "--user-dir", "fairseq_t2t", "--seed", seed, "--save-dir", folder, "--no-epoch-checkpoints"]
    own += ["--encoding", args.encoding]
    finished = folder / "finished"
    if finished.exists() and finished.read_text() == shlex.join(flags + extra):
        return
    folder.mkdir(parents=True, exist_ok=True)
    print(f"seed {seed}: training, with its log in {folder}/train.log", file=sys.stderr)
    with (folder / "train.log").open("a") as log:
        command = [Path(sys.executable).with_name("fairseq-train"), *own, *flags, *extra]
        if subprocess.run(list(map(str, command)), stdout=log, stderr=log).returncode:
            sys.exit((folder / "train.log").read_text().splitlines()[-1])
    finished.write_text(shlex.join(flags + extra))


def report(recipe: dict, args: argparse.Namespace, folders: list[Path], changed: bool) -> None:
    checkpoints = [folder / "checkpoint_best.pt" for folder in folders]
    task, *others = (fairseq_t2t.load(path).task for path in checkpoints)
    split, *rest = (find_split(args.data, args.split, each.manifest.shares) for each in (task, *others))
    if any(other != split for other in rest):
        sys.exit(f"these runs split {args.data} in different ways, so they share no test set; choose a new --runs")
    records = list(split.read(replace(task.viewer.schema, encoding=args.encoding), need_target=True))
    # A paper's figure is shown only beside a run of the same recipe on as much data.
    comparable = args.split == "test" and not changed and task.manifest.rows >= recipe.get("published_rows", 0)
    print(f"{args.recipe}: {task.manifest.rows:,} training rows, {args.split} set, seeds {args.seeds}")
    for name, search in recipe.get("searches", {"default": {}}).items():
        for weights in ("EMA", "plain") if task.manifest.ema else ("plain",):
            outputs = []
            for path in checkpoints:
                results = fairseq_t2t.load(path, ema=weights == "EMA").stream(records, **search)
                outputs.append([result.text for result in results])
                kept = path.with_name(f"{args.split}.{name.replace(' ', '')}.{weights}.txt")
                kept.write_text("".join(f"{one_line(text)}\n" for text in outputs[-1]), encoding="utf-8")
            for protocol in listed(recipe["protocol"]):
                scores = score(records, *outputs, protocol=protocol, facts=task.checker, meteor=not args.no_meteor)
                print(f"\n{name} search, {weights} weights", *scores.lines(), sep="\n", flush=True)
        if comparable and name in recipe.get("published", {}):
            print(f"published BLEU: {recipe['published'][name]}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("example", type=Path, help="a folder with recipes.yaml")
    parser.add_argument("recipe")
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where checkpoints, logs and texts go")
    parser.add_argument("--vectors", help="the file of pretrained vectors, for recipes that use one")
    parser.add_argument("--split", default="test", help="the split to score; choose settings on valid")
    parser.add_argument("--encoding", default="utf-8", help="that of the data's text files")
    parser.add_argument("--train-only", action="store_true")
    parser.add_argument("--no-meteor", action="store_true")
    args, extra = parser.parse_known_args()
    recipes = yaml.safe_load((args.example / "recipes.yaml").read_text())
    if args.recipe not in recipes:
        parser.error(f"{args.example} has the recipes {', '.join(recipes)}")
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    folders = [args.runs / args.data.resolve().name / args.recipe / f"seed{seed}" for seed in args.seeds]
    for seed, folder in zip(args.seeds, folders, strict=True):
        train(recipes[args.recipe], args, extra, seed, folder)
    if not args.train_only:
        report(recipes[args.recipe], args, folders, changed=bool(extra))


if __name__ == "__main__":
    try:
        main()
    except fairseq_t2t.InputError as error:
        sys.exit(f"error: {error}")
