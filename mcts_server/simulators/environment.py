"""Tells the kinds of simulator apart."""

from typing import Any

from mcts_server.simulators.compiled import Compiled
from mcts_server.simulators.compiled_runner import CompiledEnvironment
from mcts_server.simulators.interface import Environment
from mcts_server.simulators.python_runner import PythonEnvironment


def environment(simulator: Any, state: Any = None) -> Environment:
    """The one interface to a simulator of any kind. A `state` of it may help to read its traits."""
    if isinstance(simulator, Environment):
        return simulator
    if isinstance(simulator, Compiled):
        return CompiledEnvironment(simulator)
    if hasattr(type(simulator), "as_environment"):  # a further kind, such as a `Replay`
        return simulator.as_environment()
    return PythonEnvironment(simulator, state)
