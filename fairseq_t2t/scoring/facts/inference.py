"""Running a judge. Of all scoring, only this needs torch."""

import json
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import torch

from fairseq_t2t.bundle.backbones import CONFIG
from fairseq_t2t.bundle.weights import BackboneWeights
from fairseq_t2t.networks.fast import FastPath, fastest_dtype
from fairseq_t2t.networks.judges import Encoder, RelativeEncoder

_KINDS = {"roberta": Encoder, "deberta-v2": RelativeEncoder}
_BATCH_IDS = {"cpu": 1024, "cuda": 16_384}


class Network:
    def __init__(self, folder: Path, device: str) -> None:
        self.config = json.loads((folder / CONFIG).read_bytes())
        place = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        place = place if place.type in _BATCH_IDS else torch.device("cpu")
        path = FastPath(place, fastest_dtype(place))
        self._encoder = _KINDS[self.config["model_type"]](self.config, BackboneWeights(folder), path)
        self._most, self._lock = _BATCH_IDS[place.type], Lock()

    def probabilities(self, sequences: Sequence[Sequence[int]]) -> list[list]:
        """For each sequence, of each label; or that the answer starts and ends at each id, as [ids, 2]."""
        batches: list[list[int]] = []
        room = 0
        for row in sorted(range(len(sequences)), key=lambda row: len(sequences[row])):
            if room <= 0:
                batches, room = [*batches, []], self._most
            batches[-1].append(row)
            room -= len(sequences[row])
        found: dict[int, torch.Tensor] = {}
        with self._lock:
            for rows in batches:
                found.update(zip(rows, self._encoder([sequences[row] for row in rows]), strict=True))
        return [found[row].softmax(0).tolist() for row in range(len(sequences))]
