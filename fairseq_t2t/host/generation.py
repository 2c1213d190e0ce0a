"""Our generator in the shape that `fairseq-generate` and `fairseq-interactive` expect."""

import logging
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import torch
from fairseq.dataclass.configs import FairseqConfig, GenerationConfig

from fairseq_t2t.bundle.vocabulary import EOS
from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.decoding.texts import Text, as_targets
from fairseq_t2t.errors import InputError
from fairseq_t2t.host.printing import SCORER, PrintingDictionary
from fairseq_t2t.host.verdicts import check_flag
from fairseq_t2t.options import flag
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.tasks.search import Search

logger = logging.getLogger(__name__)

_SEARCH = {declared.name for declared in fields(Search)}


def search_from_flags(args: GenerationConfig, saved: Search, cfg: FairseqConfig | None) -> Search:
    """The checkpoint's search with fairseq's generation flags applied. `cfg` is the whole configuration, if known."""
    stock = vars(GenerationConfig())
    given = {name: value for name in stock if (value := getattr(args, name, stock[name])) != stock[name]}
    for name, value in given.items():  # A program may call this without parsing any flags.
        check_flag("generate", name, value, stock[name])
    changes = {name: value for name, value in given.items() if name in _SEARCH}
    if given.get("unnormalized"):
        changes["lenpen"] = 0.0
    if given.get("score_reference") and (unused := changes.keys() - {"beam", "nbest", "lenpen"}):
        raise InputError(f"{flag(min(unused))} is not supported with --score-reference, which does not search")
    if cfg is not None:
        changes["seed"] = cfg.common.seed
    return saved.changed(**changes)


def adapt_generation(cfg: FairseqConfig, search: Search) -> None:
    """Make the command's closing line true (the beam used, and BLEU against all references), and its loop quick."""
    cfg.generation.beam = search.beam
    if getattr(cfg.scoring, "_name", cfg.scoring) in (None, "bleu", "sacrebleu"):
        cfg.scoring = SCORER
    # The command reads these some twenty times a row, which through omegaconf takes longer than greedy search.
    for name in ("generation", "common_eval"):
        vars(cfg)[name] = part = cfg[name]
        vars(part).update({key: part[key] for key in part})


class CommandGenerator:
    eos = EOS

    def __init__(self, generator: Generator, dictionary: PrintingDictionary, args: GenerationConfig) -> None:
        self.generator, self.dictionary = generator, dictionary
        self.score_reference = getattr(args, "score_reference", False)
        self.alignment = getattr(args, "print_alignment", None)

    def generate(self, examples: Sequence[Example], numbers: Sequence[int], sample: dict[str, Any]) -> list[list[dict]]:
        """The hypotheses. The sample's source and target become ids that the dictionary can print."""
        if not self.score_reference:
            found = self.generator.generate(examples, numbers)
        elif all(example.targets for example in examples):
            found = self.generator.score_references(examples)
        else:
            raise InputError("--score-reference needs a text for every record; add them or leave the flag out")
        for number, example, texts in zip(numbers, examples, found, strict=True):
            if not (report := self.generator.check(example, texts[0])).ok:
                logger.warning(f"text {number} {report.outcome()}")
        hold = self.dictionary.hold
        sample["net_input"]["src_tokens"].copy_(torch.tensor([[hold(e.text(e.words))] for e in examples]))
        sample["target"] = None
        if any(example.targets for example in examples):
            references = [list(map(example.text, example.targets)) for example in examples]
            sample["target"] = torch.tensor([[hold("".join(own[:1]), own)] for own in references])
        alignments = iter(self._alignments(examples, found) if self.alignment else [])
        return [[self._hypothesis(text, next(alignments, None)) for text in texts] for texts in found]

    def _hypothesis(self, text: Text, alignment: list[Any] | None) -> dict[str, Any]:
        """It has an id for each token, since fairseq counts them. Tensors are made several times faster from arrays."""
        held = self.dictionary.hold(text.text if self.alignment else self.generator.shown(text), [text.text])
        return {
            "tokens": torch.from_numpy(np.full(len(text.tokens) + 1, held, np.int32)),
            "score": text.score,
            "positional_scores": torch.from_numpy(np.array(text.log_probs, np.float32)),
            "alignment": alignment,
        }

    def _alignments(self, examples: Sequence[Example], found: list[list[Text]]) -> list[list[Any]]:
        """Between the space-separated words of the S and H lines, so that the numbers fit what is printed."""
        rows = as_targets(examples, found)
        alignments: list[list[Any]] = []
        for row, trace in zip(rows, self.generator.trace(rows), strict=True):
            source, target = torch.tensor(row.word_numbers(row.words)), row.word_numbers(row.targets[0])
            # A word's attention is that of its longest token, which passes over its punctuation.
            by_length = sorted(range(len(target)), key=lambda i: len(row.targets[0][i].strip()))
            tokens = [i for _, i in sorted({target[i]: i for i in by_length}.items())]
            attention = torch.zeros(len(tokens), int(source[-1]) + 1).index_add_(1, source, trace.attention[tokens])
            if self.alignment == "soft":
                alignments.append([[f"{weight:.6f}" for weight in weights] for weights in attention.tolist()])
            else:
                alignments.append([(word, i) for i, word in enumerate(attention.argmax(-1).tolist())])
        return alignments
