"""What a task knows of its records: how they become examples, and what a checkpoint stores of that."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from fairseq.tasks import FairseqTask

from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.decoding.notices import Notices
from fairseq_t2t.errors import InputError
from fairseq_t2t.host.datasets import ItemDataset, TrainingDataset
from fairseq_t2t.networks.model import CopyModel
from fairseq_t2t.options import as_dataclass, whole_config
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import Schema
from fairseq_t2t.records.shares import Shares
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.tasks.examples import (
    MAX_WORDS,
    Example,
    Feature,
    Place,
    table_example,
    table_places,
    with_placeholders,
)
from fairseq_t2t.tasks.options import TextTaskConfig
from fairseq_t2t.tasks.search import STORED_NUMBERS, STORED_OWN, Search
from fairseq_t2t.training import cache
from fairseq_t2t.training.progress import Progress
from fairseq_t2t.training.splits import ExampleMaker, SplitLoader

EXAMPLE_OPTIONS = (
    "max_source_words", "placeholder_fields", "ignore_fields", "no_blanks", "no_respelling", "whole_runs"
)  # fmt: skip


class RecordTask(FairseqTask):
    cfg: Any
    features: ClassVar[Sequence[Feature]] = (
        Feature("field", 64),
        Feature("position", 16),
        Feature("position_from_end", 16),
    )
    stored_options: ClassVar[Sequence[str]] = EXAMPLE_OPTIONS
    """Options that a checkpoint restores, unless the command that opens it gives another value."""
    columns: ClassVar[Sequence[str]] = ()
    """The keys of `record.cells` that `example` reads."""
    default_search: ClassVar[Search] = Search()

    @classmethod
    def schema(cls, cfg: Any) -> Schema:
        raise NotImplementedError

    @classmethod
    def example(cls, cfg: Any, record: Record) -> Example:
        """The record's tokens and side inputs. It runs in worker processes, so it has only `cfg` to go by."""
        example = table_example(record.fields, cfg.max_source_words, cfg.whole_runs)
        names = listed_names(cfg.placeholder_fields)
        return with_placeholders(example, names) if names else example

    @classmethod
    def places(cls, cfg: Any, record: Record, example: Example) -> list[Place]:
        """Where in the record each of the example's source tokens is."""
        return table_places(record.fields, example)

    def __init__(self, cfg: Any) -> None:
        super().__init__(as_dataclass(getattr(type(self), "__dataclass"), cfg))
        self.run = whole_config(cfg)
        self.stored: dict[str, Any] = {}
        self.notices, self.progress = Notices(), Progress()
        self.training_set: TrainingDataset | None = None

    def state_dict(self) -> dict[str, Any]:
        return self.stored

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if state["task"] != self.cfg._name:
            raise InputError(f"the checkpoint was trained for {state['task']}; give --task {state['task']}")
        vocabulary = Vocabulary(**state["vocabulary"])
        if self.stored and (self.stored["options"], self.vocabulary.hidden()) != (
            state["options"],
            vocabulary.hidden(),
        ):
            raise InputError(
                "the models of an ensemble have different vocabularies or text settings; "
                "train them on the same data with the same task options"
            )
        self.stored = state
        self.vocabulary: Vocabulary = vocabulary
        defaults = vars(type(self.cfg)())
        free = set(self.stored_options) - set(self.cfg.given.split())
        unset = [name for name in free if getattr(self.cfg, name) == defaults[name]]
        self.cfg = replace(self.cfg, **{name: state["options"].get(name, defaults[name]) for name in unset})
        ignored = listed_names(f"{state['options'].get('ignore_fields', '')},{self.cfg.ignore_fields}")
        self.cfg = replace(self.cfg, ignore_fields=",".join(dict.fromkeys(ignored)))
        self.checker = FactChecker.from_state(state["facts"]).ignoring(ignored)

    @property
    def search(self) -> Search:
        """The checkpoint's search, with this command's `search_` options applied."""
        options = {name: getattr(self.cfg, f"search_{name}") for name in STORED_NUMBERS}
        options |= {name: getattr(self.cfg, name) for name in STORED_OWN}
        given = {name: value for name, value in options.items() if value is not None and value is not False}
        return self.default_search.changed(**self.stored.get("search", {}) | given)

    def generator(self, models: Sequence[CopyModel], search: Search) -> Generator:
        return Generator(models, self.vocabulary, search, self.checker)

    def load_dataset(self, split: str, combine: bool | None = None, **options: Any) -> None:
        # The arguments tell fairseq's callers apart: the trainer selects data, and generation leaves out `combine`.
        if "data_selector" in options:
            self.datasets[split] = self.training_set
            return
        tokenised = self.splits(self.shares(self.stored)).items(split, combine is not None, self.checker)
        digest = tokenised.index.digest
        if self.training_set is not None and self.stored["validation"].setdefault(split, digest) != digest:
            raise InputError(
                f"the {split} data has changed since this run began, so its scores cannot be compared with the best "
                "so far; add --reset-meters to go on and choose the best checkpoint anew, or choose a new --save-dir"
            )
        self.notices.split(tokenised.index, self.vocabulary, self.cfg.max_source_words)
        self.datasets[split] = ItemDataset(tokenised, tokenised.index.source_lengths)

    @property
    def reader(self) -> Schema:
        """The schema, with this command's encoding and the fields that the model knows."""
        known = tuple(sorted(self.vocabulary.seen_fields)) if self.stored else ()
        return replace(self.schema(self.cfg), encoding=self.cfg.encoding, known_fields=known)

    def shares(self, state: dict[str, Any] | None = None) -> Shares:
        """How a single file is split. A model keeps its split, as do those trained from it."""
        seed = self.cfg.split_seed
        if state is None:
            return Shares() if seed is None else Shares(seed)
        if seed not in (None, state["seed"]):
            raise InputError(
                f"the model was trained with --split-seed {state['seed']}, so another split would test it on its "
                "training rows; leave the flag out"
            )
        return Shares.from_state(state)

    def splits(self, shares: Shares) -> SplitLoader:
        code = [Path(inspect.getfile(kind)) for kind in type(self).__mro__ if issubclass(kind, RecordTask)]
        own = [name for name in vars(self.cfg) if name not in TextTaskConfig.__dataclass_fields__]
        settings = [getattr(self.cfg, name) for name in ("_name", *EXAMPLE_OPTIONS, *own)]
        folder = Path(self.cfg.cache_dir) if self.cfg.cache_dir else cache.default_folder()
        return SplitLoader(Path(self.cfg.data), shares, self.reader, self._maker, self.columns, folder, settings, code)

    @property
    def _maker(self) -> ExampleMaker:
        return ExampleMaker(partial(type(self).example, self.cfg), self.cfg.whole_runs, not self.cfg.no_respelling)

    def as_read(self, record: Record) -> Record:
        """A record that a user gave, under training's field names and with its values as the model is given them."""
        return self._maker.spelled(self.checker, self.checker.match(record))

    def admit(self, record: Record) -> None:
        """Raise what `prepare` would, quickly. Only a long record can have too many tokens."""
        if sum(len(value) for _, value in self.checker.match(record).fields) > MAX_WORDS:
            self.example(self.cfg, record)

    def prepare(self, record: Record) -> Example:
        """A record that a user gave for generation, as the model will see it."""
        example = self._maker.item(self.checker, [replace(record, target=None) if record.target else record])
        self.notices.example(example, record.place, self.vocabulary, self.cfg.max_source_words)
        return self.vocabulary.readable(example)

    def get_batch_iterator(self, dataset: Any, max_tokens: int | None = None, **options: Any) -> Any:
        if max_tokens and dataset.sizes.max() > max_tokens:
            raise InputError(f"a row has {dataset.sizes.max()} tokens; raise --max-tokens above that")
        if isinstance(dataset, ItemDataset) and self.run is not None and self.run.dataset.num_shards > 1:
            # fairseq-generate takes these two flags and then ignores them.
            options |= {"num_shards": self.run.dataset.num_shards, "shard_id": self.run.dataset.shard_id}
        # Without a limit on positions, fairseq skips no row.
        batches = super().get_batch_iterator(dataset, max_tokens, **options | {"max_positions": None})
        if dataset is self.training_set:
            self.progress.plan(self.run.optimization, len(batches))
        return batches

    def has_sharded_data(self, split: str) -> bool:
        return False
