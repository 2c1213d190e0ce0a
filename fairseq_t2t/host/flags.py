"""The command lines of fairseq's commands, as our tasks take them."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from fairseq_t2t.bundle.files import open_model_file
from fairseq_t2t.errors import InputError
from fairseq_t2t.files import model_files, model_path
from fairseq_t2t.host.commands import adapt_command
from fairseq_t2t.host.registry import is_our_task
from fairseq_t2t.host.run_options import COMMON_DEFAULTS
from fairseq_t2t.host.verdicts import check_flag, model_options, refusal
from fairseq_t2t.options import flag
from fairseq_t2t.tasks.search import STORED_NUMBERS

Modify = Callable[[argparse.ArgumentParser], None]

_TELLING = {"max_epoch": "train", "buffer_size": "interactive", "beam": "generate", "path": "validate"}
"""A flag that the command has and those after it lack."""
_COMMAND_DEFAULTS: dict[str, dict[str, Any]] = {
    "train": {"optimizer": "adam"},
    "validate": {"batch_size": 64},
}


def parse(
    stock: Callable[..., Any],
    parser: argparse.ArgumentParser,
    input_args: list[str] | None = None,
    parse_known: bool = False,
    suppress_defaults: bool = False,
    modify_parser: Modify | None = None,
) -> Any:
    """In place of fairseq's `parse_args_and_arch`, which is `stock`."""
    names = {action.dest for action in parser._actions}
    command = next((command for name, command in _TELLING.items() if name in names), None)
    early = _peek(input_args)
    # With `suppress_defaults`, fairseq comes back here without it.
    if suppress_defaults or command is None or not _chooses_our_task(early, parser):
        return stock(parser, input_args, parse_known, suppress_defaults, modify_parser)
    adapt_command()
    passes: Iterator[Any] = iter([_before_components, partial(_after_components, arch=early.arch)])

    def modify(parser: argparse.ArgumentParser) -> None:
        next(passes)(parser, command)
        if modify_parser:
            modify_parser(parser)

    parsed = stock(parser, input_args, parse_known, False, modify)
    _check_together(args := parsed[0] if parse_known else parsed, command)
    if getattr(args, "path", None):  # fairseq knows no built-in names.
        args.path = ":".join(str(model_path(file)) for file in model_files(args.path))
    return parsed


def _peek(input_args: list[str] | None) -> argparse.Namespace:
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flags in (["--task"], ["--arch", "-a"], ["--path"]):
        early.add_argument(*flags, nargs="?")
    return early.parse_known_args(input_args)[0]


def _chooses_our_task(args: argparse.Namespace, parser: argparse.ArgumentParser) -> bool:
    """An architecture or a model file of ours under another task is an error. With no `--task`, fairseq translates."""
    if is_our_task(args.task or parser.get_default("task")):
        return True
    needed = None
    if model_options(args.arch):
        needed = f"--arch {args.arch} needs one of fairseq_t2t's tasks; give --task, such as --task table_to_text"
    elif args.path:
        with suppress(InputError):
            task = open_model_file(model_files(args.path)[0]).manifest.task
            needed = f"{args.path} was trained for {task}; give --task {task}"
    if needed:
        adapt_command()
        raise InputError(needed)
    return False


def _before_components(parser: argparse.ArgumentParser, command: str) -> None:
    """fairseq parses once to learn the task, architecture and optimiser, then adds their flags and parses again."""
    parser.set_defaults(**COMMON_DEFAULTS, **_COMMAND_DEFAULTS.get(command, {}))
    for action in parser._actions:
        if action.dest == "help":
            action.__class__ = _PutOffHelp
        elif action.dest == "arch" and command == "generate":
            action.default = argparse.SUPPRESS  # The default is a speech model, whose flags would all be accepted.
        elif action.dest == "arch":
            action.required = True
    vars(parser)["error"] = lambda message: _fail(parser, message)


class _PutOffHelp(argparse.Action):
    """Let the first parse succeed, so that the second can list the flags of the task and the architecture too."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        for action in parser._actions:
            action.required = False
        if getattr(namespace, "arch", "") is None:
            del namespace.arch


def _fail(parser: argparse.ArgumentParser, message: str) -> None:
    """Without argparse's summary of some 300 flags."""
    parser.exit(2, f"error: {message}; see {parser.prog} --help\n")


def _after_components(parser: argparse.ArgumentParser, command: str, arch: str | None) -> None:
    actions = {action.dest: action for action in parser._actions}
    actions["help"].__class__ = argparse._HelpAction
    parser._option_string_actions.pop("--given").help = argparse.SUPPRESS
    for name in STORED_NUMBERS:
        ours: Any = actions[f"search_{name}"]
        if name not in actions:
            parser.add_argument(flag(name), dest=ours.dest, type=ours.type, help=ours.help)
    own = model_options(arch)
    for action in parser._actions:
        _watch(action, command, checked=action.dest not in own)
        if action.dest not in own and (cure := refusal(command, action.dest)):
            action.help = f"not supported; {cure}"


def _watch(action: argparse.Action, command: str, checked: bool) -> None:
    """Check the flag as it is parsed, before fairseq acts on it, and note that it was given."""
    stock: Any = type(action)
    name, default = action.dest, action.default

    def call(self: argparse.Action, parser: Any, args: argparse.Namespace, *rest: Any) -> None:
        stock.__call__(self, parser, args, *rest)
        if checked:
            check_flag(command, name, getattr(args, name), default)
        args.given = f"{args.given or ''} {name}".strip()
        if name in STORED_NUMBERS:
            setattr(args, f"search_{name}", getattr(args, name))
        if getattr(args, "sampling", False) and args.search_beam is None:
            args.beam = args.nbest  # fairseq insists that they agree.

    action.__class__ = type(stock.__name__, (stock,), {"__call__": call})


def _check_together(args: argparse.Namespace, command: str) -> None:
    """What fairseq would assert."""
    if command != "train" and not args.path:
        raise InputError("give --path, the checkpoint or export to use, such as RUN/checkpoint_best.pt")
    if getattr(args, "sampling", False) and args.beam != args.nbest:
        raise InputError("--sampling draws --nbest texts and has no beam; leave --beam out")
    if command == "interactive" and (args.batch_size or 0) > max(1, args.buffer_size):
        raise InputError(f"--batch-size {args.batch_size} needs a --buffer-size at least as large")
    for name in ("batch_size", "max_tokens"):
        if (size := getattr(args, name)) is not None and size < 1:
            raise InputError(f"{flag(name)} cannot be {size}; it must be at least 1")
