"""What a rule may read: the named numbers and categories of what the decider observes."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.analysis.rule.tree import Features, Value
from mcts_server.errors import LimitError, SimulatorError
from mcts_server.native import Struct
from mcts_server.simulators.interface import Environment


def own_names(env: Environment) -> list[str]:
    """The names that a simulator gives its `features`, unless those might hold a secret."""
    known = env.traits.features and (env.traits.resamples or not env.traits.hidden)
    return list(env.optional("feature_names", ())) if known else []


def features_of(env: Environment, state: Any) -> Features:
    """Those of the player to move."""
    if env.traits.lent:
        return flattened(state.turn.observation)
    if not (names := own_names(env)):
        root = "observation" if env.traits.hidden else "state"
        return flattened(env.observe(state, env.player(state)), root)
    if len(values := env.simulator.features(state)) != len(names):
        raise SimulatorError(f"there are {len(names)} feature_names for {len(values)} features")
    return flattened(dict(zip(names, values, strict=True)))


def flattened(whole: Any, root: str = "observation") -> Features:
    """Such as `fuel`, `enemy.range` and `queues[2]`. What has no name is called `root`."""
    found: dict[str, Value] = {}

    def add(name: str, value: Any, depth: int) -> None:
        if type(value) in (int, float, bool, Decimal, Fraction):
            if not math.isnan(value):
                found[name or root] = float(value)
        elif isinstance(value, Enum | str):
            found[name or root] = value.name if isinstance(value, Enum) else str(value)
        elif isinstance(value, np.ndarray | np.generic) and not value.dtype.names:
            add(name, value.tolist(), depth)
        elif depth < limits.FEATURE_NESTING:
            for key, item in _items(value):
                named = f"{name}.{key}" if name else key
                add(named if isinstance(key, str) else f"{name or root}[{key}]", item, depth + 1)
                if len(found) > limits.FEATURES:
                    raise LimitError(f"the {root} has over {limits.FEATURES:,} features, the limit")

    add("", whole, 0)
    return found


def _items(value: Any) -> Any:
    """The keys and members of a container or an object."""
    if isinstance(value, list | tuple):
        return zip(getattr(value, "_fields", range(len(value))), value, strict=True)
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, set | frozenset):
        members = (member.name if isinstance(member, Enum) else member for member in value)
        return [(member, True) for member in sorted(members, key=str)]
    if isinstance(value, np.ndarray | np.void):
        return [(name, value[name]) for name in value.dtype.names or ()]
    if isinstance(value, Struct):
        return value.fields().items()
    if is_dataclass(value):
        return [(field.name, getattr(value, field.name)) for field in fields(value)]
    return [item for item in getattr(value, "__dict__", {}).items() if item[0][0] != "_"]
