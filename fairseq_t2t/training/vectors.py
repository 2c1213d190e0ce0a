"""Pretrained word vectors in GloVe's text format."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.readers.text import read_lines
from fairseq_t2t.records.tokens import bare


def read_vectors(path: Path, words: Sequence[str], dim: int) -> dict[int, np.ndarray]:
    """The vector of each word that the file has, by the word's number. Failing its own spelling, lower case serves."""
    wanted = {form for word in map(bare, words) for form in (word, word.lower())}
    found: dict[str, np.ndarray] = {}
    for number, line in enumerate(read_lines(path), 1):
        word, _, rest = line.strip().replace("\t", " ").partition(" ")
        if not word or (number == 1 and word.isdigit() and rest.isdigit()):  # word2vec and fastText state their size.
            continue
        if word not in found and (word in wanted or not found):
            values = rest.split()
            try:
                vector = np.array(values, dtype=np.float32)
            except ValueError:
                if len(values) > dim:  # Some GloVe entries are phrases, which no token can be.
                    continue
                vector = np.array([np.nan])
            if not np.isfinite(vector).all():
                raise InputError(f"{path}, line {number}: expected a word and then numbers, separated by spaces")
            if len(vector) != dim:
                raise InputError(
                    f"{path}, line {number}: the vector has {len(vector)} numbers but the embeddings have {dim}; "
                    "set --encoder-embed-dim or --decoder-embed-dim to the file's size"
                )
            found[word] = vector
    vectors = {i: found.get(word, found.get(word.lower())) for i, word in enumerate(map(bare, words))}
    known = {i: vector for i, vector in vectors.items() if vector is not None}
    if not known:
        raise InputError(f"{path}: it has a vector for no word of the training data; check the file and its language")
    return known
