"""Training and validating in several processes. fairseq's own defaults work on GPUs only."""

import os
from typing import Any

import torch
from fairseq.dataclass.configs import FairseqConfig

from fairseq_t2t.errors import InputError
from fairseq_t2t.host.run_options import given_options


def on_cuda(cfg: FairseqConfig) -> bool:
    return torch.cuda.is_available() and not cfg.common.cpu


def plan_processes(cfg: FairseqConfig) -> None:
    ranks, given = cfg.distributed_training, given_options(cfg)
    cfg.checkpoint.load_checkpoint_on_all_dp_ranks = True  # Today's torch refuses what fairseq would broadcast.
    if on_cuda(cfg):
        return
    if not (ranks.distributed_init_method or ranks.distributed_port > 0 or "WORLD_SIZE" in os.environ):
        if ranks.distributed_world_size > 1 and "distributed_world_size" in given:
            raise InputError(
                "fairseq starts several processes only on GPUs; on CPUs, start them with torchrun, or start each with "
                "--distributed-init-method and --distributed-rank"
            )
        ranks.distributed_world_size = 1  # The default counts GPUs, even under --cpu.
        return
    if "distributed_backend" not in given:
        ranks.distributed_backend = "gloo"
    if "ddp_backend" not in given:
        ranks.ddp_backend = "legacy_ddp"
    if ranks.distributed_backend == "nccl" or ranks.ddp_backend in ("c10d", "pytorch_ddp"):
        raise InputError("--distributed-backend nccl and --ddp-backend pytorch_ddp need GPUs; leave them out")
    ranks.distributed_no_spawn = True  # fairseq would spawn one for each GPU, and so end without a word.


def all_gather_list(data: Any, group: Any = None, max_size: int = 0) -> list[Any]:
    """In place of fairseq's, which needs a GPU and has a limit on size."""
    gathered: list[Any] = [None] * torch.distributed.get_world_size(group)
    torch.distributed.all_gather_object(gathered, data, group)
    return gathered
