"""A lent simulator with another script."""

from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from mcts_server.errors import InputError
from mcts_server.lending.contract import Turn
from mcts_server.lending.copies import Copies
from mcts_server.lending.driver import offers
from mcts_server.lending.replay import Replay

Script = Callable[[Turn], Any]


def as_replay(simulator: Any) -> Replay:
    """A lent simulator at its start, unless it is a `Replay` already."""
    return simulator if isinstance(simulator, Replay) else Replay(simulator, 0)


def with_defaults(simulator: Any, script: Script) -> Any:
    """A lent simulator, or a `Replay` of one, whose turns have the script's choice as `default`."""
    if isinstance(simulator, Copies):
        raise InputError("Copies cannot take a rule: give the simulator itself, and `workers`")
    if not isinstance(simulator, Replay):
        return _Rescripted(simulator, script)
    first, *others = (with_defaults(s, script) for s in (simulator.simulator, *simulator.copies))
    return replace(simulator, simulator=first, copies=others)


class _Rescripted:
    def __init__(self, simulator: Any, script: Script) -> None:
        def changed(turn: Turn) -> Turn:
            return turn._replace(default=script(turn)) if len(turn.actions) else turn

        self._simulator = simulator
        if offers(simulator, "reset", "step"):
            self.reset = lambda seed: changed(simulator.reset(seed))
            self.step = lambda action: changed(simulator.step(action))
        else:
            self.run = lambda seed, decider: simulator.run(
                seed, SimpleNamespace(choose=lambda turn: decider.choose(changed(turn)))
            )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._simulator, name)
