"""Each contender's commands. A result maps a measure's name to its rate, or to megabytes for memory."""

import json
import math
import re
import shlex
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks.processes import BIN, run
from benchmarks.workloads import MAX_SOURCE, Workload

HERE = Path(__file__).parent
PEERS = HERE.parent.parent / ".venv-peers"
_RATES = {"adam": 0.001, "sgd": 0.5, "adagrad": 0.1}
_INTERVAL = 4  # updates between reports. The first report is warm-up.

Result = dict[str, float]


def install_peers() -> None:
    """OpenNMT-py pins an old torch, so it goes in without its requirements, beside the torch that we run on."""
    if not (PEERS / "bin/onmt_train").exists():
        needs = "configargparse fasttext-wheel pyahocorasick pyonmttok pyyaml rapidfuzz sacrebleu six spacy tensorboard"
        run(f"{sys.executable} -m venv {PEERS}")
        run(f"{PEERS}/bin/pip install torch=={version('torch').split('+')[0]} {needs}")
        run(f"{PEERS}/bin/pip install --no-deps OpenNMT-py==3.5.1")


def _overall(reports: list[tuple[str, str]]) -> float:
    """Tokens a second over all reports but the first, from each one's (tokens a batch, tokens a second)."""
    return sum(float(size) for size, _ in reports[1:]) / sum(float(size) / float(rate) for size, rate in reports[1:])


def _shared_arguments(work: Workload, updates: int) -> str:
    return (
        f"--encoder-embed-dim {work.words} --encoder-hidden-size {work.hidden // 2} "
        f"--encoder-layers {work.encoder_layers} --decoder-embed-dim {work.target_words} --dropout {work.dropout} "
        f"--decoder-hidden-size {work.hidden} --decoder-out-embed-dim {work.hidden} --batch-size {work.batch} "
        f"--required-batch-size-multiple 1 --lr {_RATES[work.optimiser]} --clip-norm 5 --max-update {updates} "
        f"--disable-validation --log-interval {_INTERVAL} --log-format simple --num-workers 0"
    )


def _fairseq_train(arguments: str) -> Result:
    done = run(f"{BIN}/fairseq-train {arguments}")
    reports = [(size, rate) for rate, size in re.findall(r"wps=([\d.]+).*?wpb=([\d.]+)", done.output)]
    return {"training": _overall(reports), "training memory": done.megabytes}


def _features(work: Workload) -> str:
    return f"{work.feature}={work.feature_dim}" + ",position=0,position_from_end=0" * (work.feature == "field")


def _our_arguments(work: Workload, folder: Path, precision: str) -> str:
    features, listed = _features(work), folder / "data/word_vocab.txt"
    (folder / "ours/checkpoint_last.pt").unlink(missing_ok=True)
    return (
        f"{folder}/data --user-dir fairseq_t2t --task {work.task} --arch {work.arch} --feature-embed-dims {features} "
        f"--optimizer {work.optimiser.replace('adagrad', 'adagrad_accumulator')} --precision {precision} --no-repair "
        f"{f'--vocabulary {listed}' if listed.exists() else '--generate-copied-words --min-count 2'} "
        f"--max-source-words {MAX_SOURCE} --cache-dir {folder} --save-dir {folder}/ours --no-save-optimizer-state "
        + _shared_arguments(work, updates=60)
    )


def _our_driver(work: Workload, folder: Path, precision: str) -> str:
    return f"{sys.executable} {HERE}/drive_ours.py {folder} {work.text_length} {work.rows} {precision}"


def ours(work: Workload, folder: Path, precision: str, generate: bool) -> Result:
    result = _fairseq_train(_our_arguments(work, folder, precision))
    return result | (_generation(_our_driver(work, folder, precision)) if generate else {})


def train_ours(work: Workload, folder: Path, updates: int) -> Path:
    """A checkpoint with all of our defaults, at the workload's size."""
    sizes = f"--arch {work.arch} --feature-embed-dims {_features(work)} {_shared_arguments(work, updates)}"
    run(
        f"{BIN}/fairseq-train {folder}/data --user-dir fairseq_t2t --task {work.task} --optimizer {work.optimiser} "
        f"{sizes} --lr 0.002 --cache-dir {folder} --save-dir {folder}/trained --no-epoch-checkpoints"
    )
    return folder / "trained/checkpoint_last.pt"


def our_breakdown(work: Workload, folder: Path, generate: bool) -> list[str]:
    """Rows of the table of where our time goes. Generation needs the checkpoint that `ours` left."""
    output = run(f"{_our_driver(work, folder, 'auto')} breakdown").output if generate else ""
    training = run(f"{sys.executable} {HERE}/breakdown.py {_our_arguments(work, folder, 'auto')}").output
    return re.findall(r"^BREAKDOWN (.*)", training.replace("BREAKDOWN", "BREAKDOWN | training") + output, re.MULTILINE)


def opennmt(work: Workload, folder: Path, generate: bool) -> Result:
    (folder / "opennmt.yaml").write_text(
        f"data: {{rows: {{path_src: {folder}/train.marked, path_tgt: {folder}/train.tgt, transforms: [inferfeats]}}}}"
    )
    # It ties an explicit feature size to the state size, but also takes it as a power of the number of labels.
    exponent = math.log(work.feature_dim + 0.5, 4 + len((folder / "vocab_feat0").read_bytes().splitlines()))
    done = run(
        f"{PEERS}/bin/onmt_train -config {folder}/opennmt.yaml -src_vocab {folder}/vocab -share_vocab -n_src_feats 1 "
        f"-src_vocab_size 0 -vocab_size_multiple 1 -encoder_type brnn -rnn_type {work.cell.upper()} "
        "-global_attention mlp "
        f"-copy_attn -reuse_copy_attn -src_word_vec_size {work.words} -feat_merge concat -feat_vec_exponent {exponent} "
        f"-tgt_word_vec_size {work.target_words} -enc_hid_size {work.hidden} -dec_hid_size {work.hidden} "
        f"-enc_layers {work.encoder_layers} -dec_layers 1 -dropout {work.dropout} -batch_size {work.batch} "
        f"-optim {work.optimiser} -learning_rate {_RATES[work.optimiser]} -train_steps 20 -report_every {_INTERVAL} "
        f"-num_workers 0 -bucket_size 8192 -seed 1 -save_model {folder}/opennmt"
    )
    reports = re.findall(r"bsz: +\d+/ *(\d+)/ *\d+; +\d+/ *(\d+) tok/s", done.output)
    result = {"training": _overall(reports), "training memory": done.megabytes}
    return result | (opennmt_generation(folder, work.text_length) if generate else {})


def opennmt_generation(folder: Path, steps: int, *modes: str) -> Result:
    return _generation(f"{PEERS}/bin/python {HERE}/drive_opennmt.py {folder} {steps} {shlex.join(modes)}")


def fairseq_lstm(work: Workload, folder: Path) -> Result:
    """fairseq's own `lstm`: no copying, no side inputs, dot-product attention, and always one LSTM layer."""
    if not (folder / "binary").exists():
        run(
            f"{BIN}/fairseq-preprocess -s src -t tgt --trainpref {folder}/train --validpref {folder}/train "
            f"--srcdict {folder}/vocab --joined-dictionary --destdir {folder}/binary"
        )
    arguments = f"{folder}/binary --arch lstm --encoder-bidirectional --optimizer {work.optimiser} --no-save"
    return _fairseq_train(
        f"{arguments} --save-dir {folder}/lstm {_shared_arguments(work, updates=12)} --encoder-layers 1"
    )


def _generation(driver: str) -> Result:
    done = run(driver)
    return json.loads(re.findall(r'^\{".*', done.output, re.MULTILINE)[-1]) | {"generation memory": done.megabytes}
