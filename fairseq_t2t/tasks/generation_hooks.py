"""What `fairseq-generate` and `fairseq-interactive` call on a task."""

from typing import Any

from fairseq_t2t.errors import InputError
from fairseq_t2t.host.commands import read_typed_lines_as
from fairseq_t2t.host.datasets import ItemDataset
from fairseq_t2t.host.generation import CommandGenerator, adapt_generation, search_from_flags
from fairseq_t2t.host.printing import PrintingDictionary
from fairseq_t2t.host.streams import Line
from fairseq_t2t.networks.model import CopyModel
from fairseq_t2t.tasks.examples import Example, with_targets
from fairseq_t2t.tasks.record_task import RecordTask


class GenerationHooks(RecordTask):
    def __init__(self, cfg: Any) -> None:
        super().__init__(cfg)
        self.dictionary = PrintingDictionary()
        self._typed: list[Example] = []  # fairseq-interactive's current lines
        self._lines_read = 0

    @property
    def source_dictionary(self) -> PrintingDictionary:
        return self.dictionary

    target_dictionary = source_dictionary

    def build_generator(self, models: list[CopyModel], args: Any, **_: Any) -> CommandGenerator:
        search = search_from_flags(args, self.search, self.run)
        if self.run is not None:
            adapt_generation(self.run, search)
            read_typed_lines_as(self.cfg.encoding)
        return CommandGenerator(self.generator(models, search), self.dictionary, args)

    def get_interactive_tokens_and_lengths(self, lines: list[Line], _: Any) -> tuple[list[Example], list[int]]:
        self._lines_read += len(self._typed)
        schema = self.reader
        records = [schema.parse(line, line.place) for line in lines]
        self._typed = [with_targets(self.prepare(record), [record], self.cfg.whole_runs) for record in records]
        self.dictionary.clear()
        return self._typed, [len(example.words) for example in self._typed]

    def build_dataset_for_inference(self, src_tokens: list[Example], src_lengths: list[int], **_: Any) -> ItemDataset:
        return ItemDataset(src_tokens, src_lengths)

    def inference_step(self, generator: CommandGenerator, models: Any, sample: dict[str, Any], **_: Any) -> list:
        numbers = sample["net_input"]["src_tokens"][:, 0].tolist()
        if "examples" not in sample:
            if generator.alignment == "soft":
                raise InputError("--print-alignment soft is not supported by fairseq-interactive; use hard")
            typed = [self._typed[i] for i in numbers]
            return generator.generate(typed, [self._lines_read + i for i in numbers], sample)
        self.dictionary.clear()
        return generator.generate(list(map(self.vocabulary.readable, sample["examples"])), numbers, sample)
