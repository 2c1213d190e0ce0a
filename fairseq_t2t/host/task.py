"""What fairseq's commands call on a task, passed on to the trained task or to the training run."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import torch
from fairseq.criterions import FairseqCriterion
from fairseq.data.iterators import EpochBatchIterator
from fairseq.dataclass.configs import GenerationConfig
from fairseq.optim import FairseqOptimizer
from fairseq.tasks import FairseqTask
from omegaconf import DictConfig

from fairseq_t2t.bundle.manifest import Manifest
from fairseq_t2t.decoding.trained import TrainedTask
from fairseq_t2t.errors import InputError
from fairseq_t2t.host import validation
from fairseq_t2t.host.commands import read_typed_lines_as
from fairseq_t2t.host.criterion import CrossEntropy
from fairseq_t2t.host.datasets import ItemDataset
from fairseq_t2t.host.generation import CommandGenerator, adapt_generation, search_from_flags
from fairseq_t2t.host.printing import PrintingDictionary
from fairseq_t2t.host.ranks import on_cuda
from fairseq_t2t.host.registry import architecture
from fairseq_t2t.host.run_options import values, whole_config
from fairseq_t2t.host.runs import running
from fairseq_t2t.host.streams import Line
from fairseq_t2t.networks.model import Model
from fairseq_t2t.options import as_dataclass
from fairseq_t2t.tasks.base import Task
from fairseq_t2t.tasks.examples import Example, with_targets
from fairseq_t2t.tasks.options import TaskOptions
from fairseq_t2t.training.splits import SplitLoader, shares_for

Options = TypeVar("Options", bound=TaskOptions)
Sample = dict[str, Any]


class TextTask(Task[Options], FairseqTask):
    """A subclass declares its `features`, and says how rows become records (`schema`) and views (`example`)."""

    trained: TrainedTask
    """From the training run, or from the model file that fairseq loads."""

    def __init__(self, cfg: DictConfig) -> None:
        super().__init__(self.configured(values(cfg)))
        self.name, self.whole, self.command = cfg._name, whole_config(cfg), running.get()
        self.run, self.dictionary = self.command.training, PrintingDictionary()
        self._typed: list[Example] = []  # fairseq-interactive's current lines
        self._lines_read = 0
        if self.run:
            self.trained = self.run.task

    @classmethod
    def configured(cls, values: Mapping[str, object]) -> TaskOptions:
        return as_dataclass(getattr(cls, "__dataclass"), values)

    def state_dict(self) -> dict[str, object]:
        return (self.run or self.trained).manifest.state()

    def load_state_dict(self, state: dict[str, object]) -> None:
        manifest = msgspec.convert(state, Manifest)
        if manifest.task != self.name:
            raise InputError(f"the checkpoint was trained for {manifest.task}; give --task {manifest.task}")
        if hasattr(self, "trained"):
            self.trained.check_ensemble(manifest)
        self.trained = TrainedTask(type(self), self.cfg, manifest)

    def build_model(self, cfg: DictConfig, from_checkpoint: bool = False) -> Model:
        if not hasattr(self, "trained"):
            raise InputError(
                "the task has no vocabulary yet; start it with fairseq-train, or load a checkpoint into it"
            )
        model = self.run.new_model() if self.run else self.trained.model_to_load(architecture(cfg._name), values(cfg))
        if self.whole and self.whole.common.amp and on_cuda(self.whole) and not model.has_backbone:
            model.precision = model.precision or torch.float16
        return model

    # Data

    def load_dataset(self, split: str, **_: object) -> None:
        if self.run and split == self.run.cfg.dataset.train_subset:
            self.datasets[split] = self.run.dataset
            return
        support = self.run.support if self.run else None
        splits = SplitLoader(self.trained.viewer, shares_for(self.cfg, self.trained.manifest), support=support)
        items = splits.items(split, self.command.needs_references, self.trained.checker)
        if self.run:
            self.run.check_validation_data(split, items.index.digest)
        self.trained.notices.shortened(items.index.shortened)
        self.trained.notices.fields(items.index.fields)
        self.datasets[split] = ItemDataset(items, items.index.source_lengths)

    def get_batch_iterator(self, dataset: Any, max_tokens: int | None = None, **options: object) -> EpochBatchIterator:
        if max_tokens and dataset.sizes.max() > max_tokens:
            raise InputError(f"a row has {dataset.sizes.max()} tokens; raise --max-tokens above that")
        if isinstance(dataset, ItemDataset) and self.whole and self.whole.dataset.num_shards > 1:
            # fairseq-generate takes these two flags and then ignores them.
            options |= {"num_shards": self.whole.dataset.num_shards, "shard_id": self.whole.dataset.shard_id}
        # Without a limit on positions, fairseq skips no row.
        batches = super().get_batch_iterator(dataset, max_tokens, **options | {"max_positions": None})
        if self.run and dataset is self.run.dataset:
            self.run.begin_epoch(len(batches))
        return batches

    def has_sharded_data(self, split: str) -> bool:
        return False

    # Training and validation

    def build_criterion(self, cfg: DictConfig) -> CrossEntropy:
        if cfg._name != "cross_entropy":
            raise InputError(f"--criterion {cfg._name} cannot score copied words; leave the flag out")
        return CrossEntropy(self, cfg.sentence_avg, self.cfg.coverage_loss)

    def optimizer_step(self, optimizer: FairseqOptimizer, model: Model, update_num: int) -> None:
        assert self.run
        self.run.update(optimizer, model, update_num + 1)

    def valid_step(self, sample: Sample, model: Model, criterion: FairseqCriterion) -> tuple[float, float, Sample]:
        if not sample:  # fairseq-validate's filling for a rank that has run out of batches
            return 0, 0, {}
        model.eval()
        log, texts = validation.validate(self.trained, sample, model, criterion)
        if self.run:
            self.run.progress.wrote(texts)
        return log["loss"], log["sample_size"], log

    def post_validate(self, model: Model, stats: Mapping[str, float], _: object) -> None:
        assert self.run
        self.run.validated(stats)

    @staticmethod
    def logging_outputs_can_be_summed(criterion: FairseqCriterion) -> bool:
        """Not in validation, where ranks log different keys: one may hold no item whose text is generated."""
        return criterion.training

    def reduce_metrics(self, logging_outputs: list[Sample], criterion: FairseqCriterion) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        validation.log_bleu(logging_outputs)
        validation.log_facts(logging_outputs)

    # Generation

    @property
    def source_dictionary(self) -> PrintingDictionary:
        return self.dictionary

    target_dictionary = source_dictionary

    def build_generator(self, models: list[Model], args: GenerationConfig, **_: object) -> CommandGenerator:
        search = search_from_flags(args, self.trained.search, self.whole)
        if self.whole:
            adapt_generation(self.whole, search)
            read_typed_lines_as(self.cfg.encoding)
        return CommandGenerator(self.trained.generator(models, search), self.dictionary, args)

    def get_interactive_tokens_and_lengths(self, lines: list[Line], _: object) -> tuple[list[Example], list[int]]:
        self._lines_read += len(self._typed)
        task, schema = self.trained, self.trained.viewer.schema
        prepared = [task.prepare(schema.parse(line, line.place)) for line in lines]
        self._typed = [with_targets(example, [record], task.options.whole_runs) for record, example in prepared]
        self.dictionary.clear()
        return self._typed, [len(example.words) for example in self._typed]

    def build_dataset_for_inference(self, examples: list[Example], lengths: list[int], **_: object) -> ItemDataset:
        return ItemDataset(examples, lengths)

    def inference_step(self, generator: CommandGenerator, models: list[Model], sample: Sample, **_: object) -> list:
        numbers = sample["net_input"]["src_tokens"][:, 0].tolist()
        if "examples" not in sample:
            if generator.alignment == "soft":
                raise InputError("--print-alignment soft is not supported by fairseq-interactive; use hard")
            typed = [self._typed[i] for i in numbers]
            return generator.generate(typed, [self._lines_read + i for i in numbers], sample)
        self.dictionary.clear()
        return generator.generate(list(map(self.trained.codec.readable, sample["examples"])), numbers, sample)
