"""Tells the kinds of simulator apart."""

from typing import Any

from mcts_server.simulators.compiled import Compiled
from mcts_server.simulators.compiled_kind import CompiledEnvironment
from mcts_server.simulators.interface import Environment
from mcts_server.simulators.lent.contract import Replay
from mcts_server.simulators.lent.runs import is_restartable
from mcts_server.simulators.lent_kind import LentEnvironment
from mcts_server.simulators.python_kind import PythonEnvironment


def environment(simulator: Any, state: Any = None) -> Environment:
    """The one interface to a simulator of any kind. A `state` of it may help to read its traits."""
    if isinstance(simulator, Environment):
        return simulator
    if isinstance(simulator, Compiled):
        return CompiledEnvironment(simulator)
    if isinstance(simulator, Replay):
        return LentEnvironment(simulator)
    if restartable(simulator) is not None:
        return LentEnvironment(Replay(simulator, 0), given=False)
    return PythonEnvironment(simulator, state)


def restartable(simulator: Any) -> Any:
    """The simulator itself, or that of a `Replay`, if it can only be restarted; else None."""
    if isinstance(simulator, Replay):
        return simulator.simulator
    return (
        simulator if is_restartable(simulator) and not hasattr(simulator, "initial_state") else None
    )
