"""From names to what is registered with fairseq. A model file chooses the names, so only known kinds are given."""

from argparse import Namespace

from fairseq import utils
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.tasks import TASK_REGISTRY

from fairseq_t2t.bundle.files import ModelFile
from fairseq_t2t.errors import InputError
from fairseq_t2t.host.stock import STOCK
from fairseq_t2t.networks.model import Model
from fairseq_t2t.tasks.base import Task


def import_plugin(user_dir: str | None) -> None:
    try:
        utils.import_user_module(Namespace(user_dir=user_dir))
    except SystemExit as error:  # The start-up hook cannot import our errors.
        raise InputError(str(error).removeprefix("error: ")) from None


def is_our_task(name: str | None) -> bool:
    """Whether the task builds on ours, in this plugin or another."""
    return issubclass(TASK_REGISTRY.get(name, object), Task)


def architecture(name: str) -> type[Model]:
    """Besides not fitting, some of fairseq's other architectures run `eval` on their options."""
    registered = ARCH_MODEL_REGISTRY.get(name, object)
    if not issubclass(found := STOCK.get(registered, registered), Model):
        raise InputError(f"the architecture {name} does not fit this task; use lstm_copy, or give its own --user-dir")
    return found


def kinds(file: ModelFile) -> tuple[type[Task], type[Model]]:
    if not is_our_task(name := file.manifest.task):
        raise InputError(
            f"{file.path}: the task {name} comes from another plugin; import it first, or give its --user-dir"
        )
    return TASK_REGISTRY[name], architecture(file.architecture)
