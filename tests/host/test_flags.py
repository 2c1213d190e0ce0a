"""Every flag of fairseq's commands is honoured, harmless or refused."""

import re

import pytest
import sacrebleu
import torch
from fairseq import options
from fairseq.logging import progress_bar
from fairseq.optim import OPTIMIZER_REGISTRY
from fairseq.optim.lr_scheduler import LR_SCHEDULER_REGISTRY

from fairseq_t2t import InputError
from fairseq_t2t.host.optimisers import PLATEAU
from fairseq_t2t.host.verdicts import HARMLESS, model_options, refusal, verdict
from tests.toy import BASE, lines, read_checkpoint, shell

PARSERS = {
    "train": options.get_training_parser,
    "generate": options.get_generation_parser,
    "interactive": options.get_interactive_generation_parser,
    "validate": options.get_validation_parser,
}
OPTIMISERS = sorted(OPTIMIZER_REGISTRY.keys() - {"composite", "cpu_adam", "lamb"})
SCHEDULERS = sorted(LR_SCHEDULER_REGISTRY.keys() - {"pass_through", PLATEAU})
LINES = [
    *((command, f"--task {task}") for command in PARSERS for task in ("table_to_text", "question_gen")),
    *(("train", f"--arch {name}") for name in ("lstm", "transformer", "transformer_copy")),
    *(("train", f"--optimizer {name}") for name in OPTIMISERS),
    *(("train", f"--lr-scheduler {name}" + " --max-lr 1" * (name == "triangular")) for name in SCHEDULERS),
    ("generate", "--scoring sacrebleu"),
]


def parsed(command, flags=""):
    """The command's parser, with all the flags that `--help` lists; a line that it accepts; and what that gives."""
    parser = PARSERS[command]()
    line = f"DATA --task e2e_nlg {'--arch lstm_copy' if command == 'train' else '--path a.pt'} {flags}".split()
    return parser, line, options.parse_args_and_arch(parser, line)


def unusual(action):
    """The flag, with a value that is not its default."""
    if action.nargs == 0:
        return action.option_strings[:1]
    return [action.option_strings[0], next(str(c) for c in action.choices or [3, 4] if c != action.default)]


@pytest.mark.parametrize(("command", "flags"), LINES)
def test_every_flag_has_a_verdict_and_a_refused_one_is_refused(command, flags):
    parser, line, args = parsed(command, flags)
    free = {"given", *model_options(getattr(args, "arch", None))}
    actions = [action for action in parser._actions if action.dest not in free]
    assert [action.dest for action in actions if verdict(command, action.dest) is None] == []
    refused = [action for action in actions if refusal(command, action.dest)]
    assert len(refused) > 40
    for action in refused:
        with pytest.raises(InputError, match=f"{action.dest.replace('_', '-')} is not supported"):
            parser.parse_args(line + unusual(action))


@pytest.mark.parametrize("command", PARSERS)
def test_harmless_flags_change_nothing(command, demo, fairseq, train):
    actions = [action for action in parsed(command)[0]._actions if verdict(command, action.dest) == HARMLESS]
    harmless = " ".join(word for action in actions for word in unusual(action))
    assert len(actions) > 10
    if command == "train":
        plain, flagged = (train(name, f"--max-update 2 {more}") for name, more in (("a", ""), ("b", harmless)))
        torch.testing.assert_close(flagged["model"], plain["model"], rtol=0, atol=0)
        return
    line = f"{command} {demo.args} --beam 1"
    plain, flagged = (
        re.findall(r"^H-.*|subset \| loss.*", fairseq(f"{line} {more}", "name[A]"), re.MULTILINE)
        for more in ("", harmless)
    )
    assert flagged == plain != []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("generate {args} --model-overrides {{'max_source_words':512}}", "--model-overrides is not supported"),
        ("generate {args} --scoring sacrebleu --sacrebleu-tokenizer zh", "--sacrebleu-tokenizer is not supported"),
        ("generate {args} --scoring meteor", "--scoring meteor is not supported"),
        ("generate {args} --arch lstm", "names its architecture"),
        ("generate {args} --sampling --beam 3", "leave --beam out"),
        ("generate {args} --score-reference --min-len 2", "--min-len is not supported with"),
        ("generate {data} --task e2e_nlg", "give --path"),
        ("generate {data} --path {path}", "give --task e2e_nlg"),
        ("validate {data} --path {path}", "give --task e2e_nlg"),
        ("interactive {args} --batch-size 2", "needs a --buffer-size"),
        ("train {data} --arch lstm_copy", "give --task"),
        ("train {train} --batch-size 0", "at least 1"),
        ("train {train} --optimizer lamb", "--optimizer lamb is not supported"),
        ("train {train} --valid-subset valid,train", "cannot name the training split"),
        ("train {train} --fp16 --amp", "give one"),
        ("train {train} --distributed-world-size 2 --cpu", "torchrun"),
        ("train {train} --best-checkpoint-metric blue", "cannot be blue; validation gives loss"),
        ("train {train} --tensorboard-logdir logs", "pip install tensorboardX"),
    ],
)
def test_what_cannot_work_gets_a_message(demo, fairseq, data, monkeypatch, line, message):
    monkeypatch.setattr(progress_bar, "SummaryWriter", None)
    with pytest.raises(InputError, match=message):
        fairseq(line.format(**vars(demo), train=f"{data} {BASE} --max-update 1 --save-dir {data}"))


def test_a_refused_flag_may_be_given_at_its_default():
    assert parsed("generate", "--unkpen 0 --model-overrides {}")[2].unkpen == 0


def test_help_lists_our_flags_and_marks_the_refused_ones():
    for arch in ("", "--arch lstm_copy"):
        shown = " ".join(shell(f"fairseq-train --help --user-dir fairseq_t2t --task e2e_nlg {arch}").stdout.split())
        assert "--swap-rate" in shown
        assert ("--step-order" in shown) == bool(arch)
        assert "--bf16 not supported; use --precision bfloat16" in shown
        assert "--given" not in shown


def test_a_flag_at_its_default_wins_over_the_checkpoint(train, data, fairseq):
    old = train("run", "--max-source-words 3 --max-update 1")
    del old["cfg"]["task"]["given"]  # as in the first release
    torch.save(old, data / "old.pt")
    for command in ("generate --gen-subset valid", "validate"):
        line = f"{command} {data} --task e2e_nlg --path {data}/old.pt"
        assert "shortened to 3 tokens" in fairseq(line)
        assert "shortened to" not in fairseq(f"{line} --max-source-words 512")


def test_the_log_file_has_each_line_once_and_ours_too(train, data):
    train("run", f"--max-epoch 2 --log-file {data}/log")
    log = (data / "log").read_text(encoding="utf-8")
    assert log.count("valid on 'valid' subset") == log.count("; validation loss") == 2


def test_workers_that_are_spawned_give_the_same_weights(train, data):
    program = "import multiprocessing as m, fairseq_cli.train as t; m.set_start_method('spawn', True); t.cli_main()"
    (data / "spawning.py").write_text(f"if __name__ == '__main__':\n    {program}\n")
    flags = "--max-update 3 --disable-validation"
    shell(f"python {data}/spawning.py {data} --user-dir fairseq_t2t {BASE} {flags} --num-workers 1 --save-dir {data}/a")
    found = read_checkpoint(data / "a/checkpoint_last.pt")
    torch.testing.assert_close(found["model"], train("b", flags)["model"])


def test_another_scorer_is_used(demo, fairseq):
    output = fairseq(f"generate {demo.args} --beam 1 --scoring chrf")
    assert str(sacrebleu.corpus_chrf(lines(output, "H"), [lines(output, "T")])) in output
