"""Finds plugins, and the things that they name."""

import importlib.metadata
import importlib.util
import inspect
import pkgutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

import pluggy

from mcts_server import hooks
from mcts_server.errors import Error, InputError, unknown
from mcts_server.validation import check_names

KINDS = {
    "adapter": "mcts_adapters",
    "simulator": "mcts_simulators",
    "policy": "mcts_policies",
    "sampler": "mcts_samplers",
    "rule": "mcts_rules",
    "task": "mcts_tasks",
}

resolve = cache(pkgutil.resolve_name)
"""The thing that `"module:attribute"` names."""


@dataclass
class Registry:
    """The plugins of this process. One that is broken is listed in `broken`, and the rest work."""

    offers: dict[str, dict[str, dict[str, Any]]] = field(  # kind -> name -> plugin -> thing
        default_factory=lambda: {kind: {} for kind in KINDS}
    )
    broken: dict[str, str] = field(default_factory=dict)  # plugin -> cause
    files: list[Path] = field(default_factory=list)  # for worker processes to load too

    def add(self, plugin: object, source: str) -> None:
        """Take in all that `plugin` offers, or nothing if one of its hooks fails."""
        manager = pluggy.PluginManager(hooks.GROUP)
        manager.add_hookspecs(hooks)
        manager.register(plugin, source)
        manager.check_pending()
        found = [(k, dict(o)) for k, hook in KINDS.items() for o in getattr(manager.hook, hook)()]
        for kind, offer in found:
            for name, thing in offer.items():
                self.offers[kind].setdefault(name, {})[source] = thing

    def load_file(self, file: str | Path) -> None:
        """Load a plugin that is not packaged."""
        path = Path(file).resolve()
        if path in self.files:
            return
        name = f"mcts_plugin_{crc32(bytes(path)):08x}"
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None or not path.is_file():
            raise InputError(f"{file}: a plugin must be an existing .py file")
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
            self.add(module, str(file))
        except Exception as error:
            raise InputError(f"{file}: the plugin failed to load: {_cause(error)}") from error
        self.files.append(path)

    def names(self, kind: str) -> list[str]:
        """The names of one kind of thing."""
        return sorted(self.offers[kind])

    def get(self, kind: str, name: str) -> Any:
        """The thing of this kind with this name."""
        if name not in self.offers[kind]:
            raise self.unknown(kind, name, self.offers[kind])
        (source, thing), *others = self.offers[kind][name].items()
        if others:
            raise Error(
                f"the {kind} {name!r} is offered by both {source} and {others[0][0]}: "
                "rename one, or remove its plugin"
            )
        try:
            return resolve(thing) if isinstance(thing, str) else thing
        except (ImportError, AttributeError) as error:
            raise Error(f"the {kind} {name!r} of {source} failed to load: {error}") from error

    def unknown(self, kind: str, name: str, valid: Iterable[str]) -> InputError:
        """The error for a name that is not among `valid`, but that a broken plugin might offer."""
        broken = "".join(f" Plugin {p} failed to load: {c}." for p, c in self.broken.items())
        return InputError(f"{unknown(kind, name, valid)}{broken}")


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


@cache
def registry() -> Registry:
    """The registry of this process, with every installed plugin."""
    found = Registry()
    for entry in importlib.metadata.entry_points(group=hooks.GROUP):
        source = f"{entry.value} ({entry.dist.name})" if entry.dist else entry.value
        try:
            found.add(entry.load(), source)
        except Exception as error:
            found.broken[source] = _cause(error)
    return found


def load_simulator(name: str, /, **parameters: Any) -> Any:
    """A registered simulator, compiled or not, ready for `search`."""
    factory = registry().get("simulator", name)
    signature = inspect.signature(factory)
    if all(p.kind is not p.VAR_KEYWORD for p in signature.parameters.values()):
        check_names(f"{name} parameter", parameters, signature.parameters)
    try:
        signature.bind(**parameters)
    except TypeError as error:
        raise InputError(f"simulator {name}: {error}") from None
    for key, value in parameters.items():
        default = getattr(signature.parameters.get(key), "default", None)
        hint = getattr(signature.parameters.get(key), "annotation", None)
        wanted = hint if hint in (int, float) else None
        if wanted is float and type(value) is int:
            parameters[key] = float(value)
        elif wanted is int and isinstance(value, float) and value.is_integer():
            parameters[key] = int(value)
        elif wanted and (isinstance(value, str) or (wanted is int and isinstance(value, float))):
            kind = "a whole number" if wanted is int else "a number"
            example = f" such as {default}" if isinstance(default, int | float) else ""
            raise InputError(f"{name} parameter {key} must be {kind}{example}, not {value!r}")
    return factory(**parameters)
