"""The start-up hook that lets the official fairseq 0.12.2 and hydra 1.0 import on Python 3.11 and 3.12.

Both fail before `--user-dir` is read, so `setup.py` installs a copy of this file with a `.pth` that runs it in every
process of the environment. It therefore imports nothing, and acts only when one of the modules below is imported.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    Execute = Callable[[ModuleType], None]


def _allow_config_defaults(execute: "Execute", module: "ModuleType") -> None:
    """Make the module's dataclasses hashable: since Python 3.11 only hashable objects can be defaults."""
    import dataclasses

    stock = dataclasses.dataclass

    def hashable(cls: "Any" = None, /, **options: "Any") -> "Any":
        if cls is None:
            return lambda cls: hashable(cls, **options)
        cls = stock(cls, **options)
        if cls.__module__ == module.__name__ and cls.__hash__ is None:
            cls.__hash__ = object.__hash__
        return cls

    dataclasses.dataclass = hashable
    try:
        execute(module)
    finally:
        dataclasses.dataclass = stock


def _restore_find_module(execute: "Execute", module: "ModuleType") -> None:
    """Hydra finds its plugins with a method that Python 3.12 removed."""
    from importlib.machinery import FileFinder

    if not hasattr(FileFinder, "find_module"):
        setattr(FileFinder, "find_module", lambda finder, name: finder.find_spec(name).loader)  # noqa: B010
    execute(module)


def _find_plugin_by_name(execute: "Execute", module: "Any") -> None:
    """Let `--user-dir fairseq_t2t` mean the installed package, however it is installed, and a path mean that copy."""
    import importlib
    import importlib.util
    from pathlib import Path

    execute(module)
    stock = module.import_user_module

    def import_user_module(args: "Any") -> None:
        given = str(getattr(args, "user_dir", None) or "")
        if Path(given).name != "fairseq_t2t":
            stock(args)
            return
        if given.rstrip("/") != "fairseq_t2t":
            wanted = Path(given, "__init__.py")
            if not wanted.is_file():
                raise SystemExit(f"error: --user-dir {given}: no such package; give fairseq_t2t for the installed one")
            if "fairseq_t2t" not in sys.modules:
                sys.path.insert(0, str(Path(given).absolute().parent))
            found: Any = importlib.util.find_spec("fairseq_t2t")
            if not wanted.samefile(found.origin):
                raise SystemExit(f"error: --user-dir {given}: {found.origin} is already running; leave the flag out")
        importlib.import_module("fairseq_t2t.plugin")

    module.import_user_module = import_user_module


def _import_plugin_early(execute: "Execute", module: "Any") -> None:
    """Have `fairseq-hydra-train` import its `user_dir` before it starts its processes, as `fairseq-train` does."""
    execute(module)
    stock = module.add_defaults

    def add_defaults(cfg: "Any") -> None:
        stock(cfg)
        sys.modules["fairseq.utils"].import_user_module(cfg.get("common"))

    module.add_defaults = add_defaults


def _go_first(execute: "Execute", module: "ModuleType") -> None:
    """Hydra is about to be imported. pytest puts a finder in front that would load it unrepaired."""
    install()
    execute(module)


_REPAIRS = {
    "omegaconf": _go_first,
    "hydra.conf": _allow_config_defaults,
    "hydra.core.plugins": _restore_find_module,
    "fairseq.dataclass.configs": _allow_config_defaults,
    "fairseq.dataclass.initialize": _import_plugin_early,
    "fairseq.models.transformer.transformer_config": _allow_config_defaults,
    "fairseq.utils": _find_plugin_by_name,
}


class _Finder:
    @staticmethod
    def find_spec(name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name not in _REPAIRS:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec is not None:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: _REPAIRS[name](execute, module)
        return spec


def install() -> None:
    sys.meta_path[:] = [_Finder, *(finder for finder in sys.meta_path if finder is not _Finder)]
