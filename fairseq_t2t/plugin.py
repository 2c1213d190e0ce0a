"""Importing this module registers the tasks and architectures with fairseq."""

from fairseq_t2t.host import architectures, launch, tasks  # noqa: F401

launch.install()
