"""`fairseq-t2t train`: look at the data, run `fairseq-train` with flags that suit it, and export and try the model."""

import argparse
import logging
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import fairseq_t2t
from fairseq_t2t.commands.trainer import ending_as_on_ctrl_c, run_trainer
from fairseq_t2t.errors import InputError
from fairseq_t2t.files import atomic_path
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.training.recipe import choose
from fairseq_t2t.training.survey import survey

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Any further flags go to fairseq-train, and win over those that are chosen."
    add = parser.add_argument
    add("data", type=Path, metavar="FILE_OR_FOLDER", help="rows with their texts, or a folder with a train file")
    add("--output", type=Path, required=True, help="the .safetensors file to write")
    add("--target-field", metavar="COLUMN", help="the column of texts, if it is not found")
    add("--ignore-fields", default="", metavar="A,B", help="columns that the model should not see; ids are found")
    add("--encoding", default="utf-8", help="that of the data's text files, such as windows-1252")
    add("--all-sentences", action="store_true", help="train on whole texts, even if most say what no column holds")
    add("--save-dir", type=Path, help="a new folder in which to keep the checkpoints, which are otherwise removed")
    start = parser.add_mutually_exclusive_group().add_argument
    start("--backbone", metavar="NAME_OR_FOLDER", help="the pretrained T5 or BART to start from")
    start("--from-scratch", action="store_true", help="start from no pretrained model, and so download nothing")


def run(args: argparse.Namespace) -> Iterator[str]:
    output = args.output
    if output.suffix != ".safetensors":
        raise InputError(f"{output}: end the model's name in .safetensors")
    log, repairs = output.with_suffix(".train.log"), output.with_suffix(".repairs.csv")
    if args.data.resolve() in (log.resolve(), repairs.resolve()):
        raise InputError(f"{args.data}: training would write its notes over this file; choose another --output")
    with ending_as_on_ctrl_c(), atomic_path(output, [args.data]) as partial, _save_dir(args.save_dir, output) as folder:
        ignored = listed_names(args.ignore_fields)
        found = survey(args.data, args.target_field, ignored, args.encoding, args.all_sentences)
        yield from found.lines()
        recipe = choose(found, args.backbone, args.from_scratch, args.further)
        # The cache holds the user's texts, so it goes when the checkpoints do.
        places = {"--save-dir": folder, "--cache-dir": folder / "cache"}
        recipe = recipe.adding(places | ({"--encoding": args.encoding} if args.encoding != "utf-8" else {}))
        arguments = [str(found.data), *recipe.arguments(args.further)]
        yield from (recipe.reason, "", shlex.join(["fairseq-train", *arguments]), "", f"The full log is in {log}.")
        yield from _train(arguments, folder, log, repairs)
        _export(folder, partial, log)
    yield from ("", f"Wrote {output} ({output.stat().st_size / 1e6:,.1f} MB).")
    yield f"The checkpoints are in {folder}." if args.save_dir else "The checkpoints have been removed."
    from fairseq_t2t.commands.held_out import held_out  # Torch is imported only now, to leave training the memory.

    yield from held_out(fairseq_t2t.load(output), args.data, found, args.encoding)
    yield from ("", f"For new rows: fairseq-t2t generate {shlex.quote(str(output))} ROWS --output texts.csv")


@contextmanager
def _save_dir(given: Path | None, output: Path) -> Iterator[Path]:
    """An empty one, so that any checkpoint in it is this run's."""
    if given:
        if given.exists() and (not given.is_dir() or any(given.iterdir())):
            raise InputError(
                f"{given}: this is not an empty folder; choose a new --save-dir, or resume with fairseq-train"
            )
        yield given
        return
    # Beside the output, because the system's temporary folder is often held in memory.
    folder = Path(tempfile.mkdtemp(prefix=f"{output.stem}.checkpoints-", dir=output.parent)).name
    try:
        yield output.with_name(folder)
    except KeyboardInterrupt:
        logger.warning("interrupted; no model was written, and the checkpoints are removed")
        raise
    finally:
        shutil.rmtree(output.with_name(folder), ignore_errors=True)


def _train(arguments: list[str], folder: Path, log: Path, repairs: Path) -> Iterator[str]:
    """The list of repairs moves beside the model. An earlier run's would mislead."""
    listed = folder / "repairs.csv"
    repairs.unlink(missing_ok=True)
    with closing(run_trainer(arguments, log)) as lines:
        for line in lines:
            if str(listed) in line:
                shutil.copyfile(listed, repairs)
            yield line.replace(str(listed), str(repairs))


def _export(folder: Path, partial: Path, log: Path) -> None:
    from fairseq_t2t.decoding.exporting import export

    saved = [*folder.glob("checkpoint_best*.pt"), *folder.glob("checkpoint_last*.pt")]
    if not saved:
        raise InputError(f"fairseq-train saved no checkpoint; leave out flags such as --no-save, and see {log}")
    export(saved[0], whole := folder / "model.safetensors")
    shutil.copyfile(whole, partial)
    whole.unlink()
