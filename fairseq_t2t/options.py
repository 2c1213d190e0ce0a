"""Options declared once, in dataclasses, with their help and their ranges."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, TypeVar

from fairseq_t2t.errors import InputError


class Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field]]


Config = TypeVar("Config", bound=Dataclass)


def option(
    default: Any, help: str, *, least: float | None = None, most: float | None = None, choices: tuple[str, ...] = ()
) -> Any:
    text = help + (f" ({', '.join(choices)})" if choices else "")
    return dataclasses.field(default=default, metadata={"help": text, "least": least, "most": most, "choices": choices})


def same_option(config: type[Dataclass], name: str, default: object = ...) -> Any:
    """An option that another dataclass declares, perhaps with another default."""
    declared = config.__dataclass_fields__[name]
    return dataclasses.field(default=declared.default if default is ... else default, metadata=declared.metadata)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_options(config: Dataclass) -> None:
    """Refuse a value outside its declared range or choices."""
    for declared in dataclasses.fields(config):
        value = getattr(config, declared.name)
        least, most, choices = map(declared.metadata.get, ("least", "most", "choices"))
        if value is None:
            continue
        if choices and value not in choices:
            raise InputError(f"{flag(declared.name)} cannot be {value}; choose from {', '.join(choices)}")
        if (least is not None and not value >= least) or (most is not None and not value <= most):
            allowed = f"at least {least}" if most is None else f"from {least} to {most}"
            raise InputError(f"{flag(declared.name)} cannot be {value}; it must be {allowed}")


def as_dataclass(config: type[Config], values: Mapping[str, object]) -> Config:
    """A checked dataclass from a command's or a file's values. Options that they lack take their defaults."""
    names = [declared.name for declared in dataclasses.fields(config)]
    result = config(**{name: values[name] for name in names if name in values and values[name] is not None})
    check_options(result)
    return result
