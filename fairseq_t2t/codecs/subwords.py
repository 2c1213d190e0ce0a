"""A backbone's subwords. Its views have `whole_runs`, so that `北京` is one word with one stand-in."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

import torch
from anyascii import anyascii
from tokenizers import Encoding, Tokenizer

from fairseq_t2t.bundle.backbones import TOKENISER
from fairseq_t2t.bundle.manifest import Backbone
from fairseq_t2t.codecs.base import Batch, Source, SpecialIds, padded
from fairseq_t2t.codecs.prompts import prompt, token_spans
from fairseq_t2t.codecs.stand_ins import StandIns, glued
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.tokens import detokenise, spans, tokenise, tokenise_target
from fairseq_t2t.tasks.examples import Example

MOST_UNWRITABLE = 0.15
"""The share of a corpus's letters in words that a backbone cannot write, beyond which it is of no use."""
_LONGEST = 2048  # for T5, which has no limit of its own, but attention's memory


def read_tokeniser(folder: Path) -> str:
    return (folder / TOKENISER).read_text(encoding="utf-8")


def _parsed(tokeniser: str) -> Tokenizer:
    try:
        parsed = Tokenizer.from_str(tokeniser)
    except Exception as error:  # It raises nothing narrower.
        raise InputError(f"the backbone's tokeniser is damaged ({error}); copy it again") from None
    parsed.no_truncation()
    parsed.no_padding()
    parsed.encode_special_tokens = True  # A `</s>` in a cell is text.
    return parsed


def unwritable_share(folder: Path, texts: Iterable[str]) -> float:
    return StandIns(_parsed(read_tokeniser(folder))).unwritable_share(
        Counter(chain.from_iterable(map(tokenise, texts)))
    )


class SubwordCodec:
    def __init__(self, backbone: Backbone, tokeniser: str, wording: Sequence[str] = ()) -> None:
        """`wording` holds the tokens that texts use besides their source's."""
        self.backbone, self._arguments = backbone, (backbone, tokeniser, wording)
        self.tokeniser = _parsed(tokeniser)
        self.outputs = backbone.number("vocab_size", self.tokeniser.get_vocab_size())
        self.longest = backbone.number("max_position_embeddings", _LONGEST) - 2
        self.stand_ins, self._wording = StandIns(self.tokeniser), _lower(wording)
        self._own = self.stand_ins.chosen(wording, self._wording)
        self.pad, self.end = backbone.number("pad_token_id", 0), backbone.number("eos_token_id", 1)
        # A row is measured before it is read, and steering decodes each of its hypotheses at each step.
        self._reading, self._ids = lru_cache(512)(self._read), lru_cache(4096)(self._encoded)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._arguments

    @cached_property
    def special(self) -> SpecialIds:
        never = {i for i, token in self.tokeniser.get_added_tokens_decoder().items() if token.special} - {self.end}
        never.update(range(self.tokeniser.get_vocab_size(), self.outputs))  # T5 has a few that spell nothing.
        starts = frozenset(i for piece, i in self.tokeniser.get_vocab().items() if piece[0] in "▁Ġ")
        return SpecialIds(self.backbone.prefix[-1], self.pad, self.end, self.pad, tuple(never), starts)

    def readable(self, example: Example) -> Example:
        """All of it, since a field that training never saw still has a name to read."""
        return example

    def length(self, example: Example) -> int:
        return len(self._source(example))

    def target_length(self, example: Example) -> int:
        return max((len(self._target(tokens)[0]) for tokens in self._writable(example).targets), default=0)

    def source(self, examples: Sequence[Example]) -> Source:
        rows = list(map(self._source, examples))
        return {"src_tokens": padded(rows, self.pad), "src_lengths": torch.tensor(list(map(len, rows)))}

    def batch(self, examples: Sequence[Example], copy_from: Sequence[list[int]] = ()) -> Batch:
        # A swapped value may be longer than the one that was found to fit.
        rows = [[*self._target(self._writable(e).targets[0])[0].ids[: self.longest], self.end] for e in examples]
        source, target = self.source(examples), padded(rows, self.pad)
        return {"net_input": source, "target": target, "ntokens": sum(map(len, rows)), "nsentences": len(rows)}

    def choices(self, source: Source) -> int:
        return self.outputs

    def decode(self, ids: Sequence[int], example: Example) -> list[str]:
        words, originals = self._reading(tuple(map(tuple, example.values)))
        tokens = tokenise_target(self.tokeniser.decode(ids), words, whole_runs=True)
        return [originals.get(token.lower(), token) for token in tokens] if originals else tokens

    def _read(self, values: tuple[tuple[str, ...], ...]) -> tuple[set[str], dict[str, str]]:
        """The source's words as the backbone may write them, and what each stand-in stands for."""
        example = Example([""] * len(values), list(map(list, values)))
        chosen = self._chosen(self._glued(example).words)
        return {*example.words, *chosen.values()}, {word.lower(): token for token, word in chosen.items()}

    def offsets(self, example: Example) -> tuple[list[int], list[int]]:
        """A field's name counts as a part of its value's first token, and the prompt's opening as none."""
        example = self._writable(example)
        line, places = prompt(example), token_spans(example)
        opening = line.rfind(": ", 0, places[0][0]) + 1
        return _owners(self.tokeniser.encode(line), places, opening), _owners(*self._target(example.targets[0]), 0)

    def _chosen(self, tokens: Sequence[str]) -> dict[str, str]:
        """The stand-ins. Those of the texts' own wording are the same for every record, so they can be learned."""
        taken = _lower(tokens)
        own = {token: word for token, word in self._own.items() if word.lower() not in taken}
        return own | self.stand_ins.chosen(
            (t for t in tokens if t not in own), taken, self._wording, _lower(own.values())
        )

    def _glued(self, example: Example) -> Example:
        runs = sorted((run for value in example.values for run in self.stand_ins.signed_words(value)), key=len)[::-1]
        values, targets = ([glued(row, runs) for row in rows] for rows in (example.values, example.targets))
        return replace(example, values=values, targets=targets)

    def _writable(self, example: Example) -> Example:
        example = self._glued(example)
        chosen = self._chosen(example.words)
        rest = (token for target in example.targets for token in target if token not in chosen)
        chosen |= self.stand_ins.chosen(rest, _lower([*chosen.values(), *example.words]))
        values, targets = (
            [[chosen.get(t, t) for t in row] for row in rows] for rows in (example.values, example.targets)
        )
        return replace(example, fields=list(map(anyascii, example.fields)), values=values, targets=targets)

    def _source(self, example: Example) -> list[int]:
        return self._ids(prompt(self._writable(example)))

    def _encoded(self, line: str) -> list[int]:
        return self.tokeniser.encode(line).ids

    def _target(self, tokens: list[str]) -> tuple[Encoding, list[tuple[int, int]]]:
        text = " " + detokenise(tokens)  # With the space, BART spells a first word as it does in the source.
        return self.tokeniser.encode(text, add_special_tokens=False), spans(text, tokens)


def _lower(words: Iterable[str]) -> set[str]:
    return set(map(str.lower, words))


def _owners(encoding: Encoding, places: Sequence[tuple[int, int]], opening: int) -> list[int]:
    """For each id, the first token that ends after it starts."""
    ends = [end for _, end in places]
    owners = [bisect_right(ends, start) if end > opening else len(ends) for start, end in encoding.offsets]
    return [owner if owner < len(ends) else -1 for owner in owners]
