"""Dealing a single file's rows out to train, valid and test, so that nothing of a test row is trained on."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain, islice
from pathlib import Path

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.groups import ungrouped
from fairseq_t2t.records.record import Record

_SAMPLE = 1000


@dataclass(frozen=True)
class Shares:
    """Rows that must stay together form a group. The groups are ranked by a hash, and the first tenth is `test`."""

    seed: int = 1
    by: str = "text"
    """What ranks a group. With `record`, which models of format 1 were split by, equal texts are not kept together."""

    def deal(self, records: Iterable[Record], known_fields: Collection[str], path: Path) -> list[str]:
        """The name of each row's split."""
        ranks = self._by_text(records) if self.by == "text" else self._by_record(records, known_fields)
        sizes = Counter(ranks)
        if len(sizes) < 3:
            raise InputError(
                f"{path}: train, valid and test need at least 3 different records or passages, with different "
                f"texts, and the file has {len(sizes)}; add rows"
            )
        # A group that is a large part of the file, as the rows with a stock text are, is better used for training.
        largest = max(len(ranks) / 10, 2 * len(ranks) / len(sizes)) if self.by == "text" else len(ranks)
        order = sorted(sizes, key=lambda rank: (sizes[rank] > largest, rank))
        tenth = max(1, round(len(order) / 10))
        held_out = dict.fromkeys(order[:tenth], "test") | dict.fromkeys(order[tenth : 2 * tenth], "valid")
        return [held_out.get(rank, "train") for rank in ranks]

    def _by_text(self, records: Iterable[Record]) -> list[bytes]:
        """Rows are one group if they share a record or a text. Its texts rank it, so its columns are free to change.

        Questions are grouped and ranked by their passage alone, since many passages may be asked the same question.
        """
        parents: dict[bytes, bytes] = {}

        def root(key: bytes) -> bytes:
            while (parent := parents.setdefault(key, key)) != key:
                parents[key] = key = parents[parent]
            return key

        keys = []
        for record in records:
            texts = record.references if record.answer_start is None else [record.fields[0][1]]
            # A group's root is its least key, and the prefixes put texts before records.
            own = [b"0" + self._hash(" ".join(text.casefold().split())) for text in texts]
            own += [b"1" + self._hash(record.fields)] * (record.answer_start is None)
            roots = list(map(root, own))
            parents.update(dict.fromkeys(roots, min(roots)))
            keys.append(own[0])
        # Hashed again, since the least of many keys would put large groups first.
        return [self._hash(root(key)) for key in keys]

    def _by_record(self, records: Iterable[Record], known_fields: Collection[str]) -> list[bytes]:
        """A common field that the model does not know is a column added since it was trained, and is passed over."""
        rest = iter(records)
        head = list(islice(rest, _SAMPLE))
        counts = Counter(name for record in head for name in dict(record.fields))
        added = {name for name, count in counts.items() if count > len(head) / 5} - set(known_fields or counts)

        def source(record: Record) -> object:
            if record.answer_start is not None:
                return record.fields[0]
            return ungrouped(pair for pair in record.fields if pair[0] not in added)

        return [self._hash(source(record)) for record in chain(head, rest)]

    def _hash(self, value: object) -> bytes:
        return blake2b(ascii((self.seed, value)).encode(), digest_size=12).digest()
