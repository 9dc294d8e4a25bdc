"""The hooks that a plugin may implement.

Each returns things by name. A thing may be given as the text `"module:attribute"`, which is
imported only when it is used.
"""

from collections.abc import Mapping
from typing import Any

import pluggy

GROUP = "mcts_server"
hookimpl = pluggy.HookimplMarker(GROUP)
_hookspec = pluggy.HookspecMarker(GROUP)


@_hookspec
def mcts_adapters() -> Mapping[str, Any] | None:
    """Adapters: objects that recognise and read an XML document, and write orders."""


@_hookspec
def mcts_simulators() -> Mapping[str, Any] | None:
    """Callables that take parameters by keyword and return a simulator."""


@_hookspec
def mcts_policies() -> Mapping[str, Any] | None:
    """Callables `(simulator, options)` that return a player for one episode, like `Planner`."""


@_hookspec
def mcts_samplers() -> Mapping[str, Any] | None:
    """Callables that place the enemies which a side has not detected."""


@_hookspec
def mcts_rules() -> Mapping[str, Any] | None:
    """Subclasses of `Rule`, each of which adds to the battles that name it."""


@_hookspec
def mcts_tasks() -> Mapping[str, Any] | None:
    """`Task` objects."""
