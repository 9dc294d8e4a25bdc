"""Drives one run of a simulator, whether it offers `reset` and `step` or owns its event loop."""

from collections.abc import Generator
from contextlib import suppress
from typing import Any, NamedTuple

from mcts_server import limits
from mcts_server.errors import SimulatorError
from mcts_server.lending.contract import Turn
from mcts_server.lending.values import added

Routine = Generator[Any, Turn, Any]
"""Is sent each turn, yields an action for it, and returns when it has seen enough."""


class Checkpoint(NamedTuple):
    """A simulator's snapshot, and the turn at which it was taken."""

    snapshot: Any
    turn: Turn


def offers(simulator: Any, *methods: str) -> bool:
    """Whether the simulator has all of these methods."""
    return all(callable(getattr(simulator, name, None)) for name in methods)


def is_restartable(simulator: Any) -> bool:
    """Whether `play` can run it."""
    runs = offers(simulator, "reset", "step") or offers(simulator, "run")
    return runs and not isinstance(simulator, type)


def play(simulator: Any, seed: int, routine: Routine, start: Checkpoint | None = None) -> Any:
    """Run from the start, or from a checkpoint, and give what the routine returns."""
    next(routine)
    if not (hasattr(simulator, "reset") and hasattr(simulator, "step")):
        return _Decider(simulator, routine, start).run(seed)
    if start:
        simulator.restore(start.snapshot)
    send, step = routine.send, simulator.step
    turn = start.turn if start else simulator.reset(seed)
    while isinstance(turn, Turn):
        try:
            action = send(turn)
        except StopIteration as stop:
            return stop.value
        turn = step(action)
    raise _not_a_turn(turn)


class HeldRewards:
    """Carries what turns without actions report to the next decision, or to the end of the run."""

    def __init__(self) -> None:
        self._held: Turn | None = None

    def decision(self, turn: Turn) -> Turn | None:
        """The turn with any rewards held over, or None if it only reports."""
        if not isinstance(turn, Turn):
            raise _not_a_turn(turn)
        if held := self._held:
            turn = turn._replace(reward=added(held.reward, turn.reward))
        self._held = None if len(turn.actions) else turn
        return None if self._held else turn

    def end(self, last: Any) -> Turn:
        """The last turn of a run, given what `run` returned."""
        held = self._held or Turn(())
        if not isinstance(last, Turn):
            last = held._replace(reward=0.0 if last is None else last)
        return last._replace(actions=(), reward=added(held.reward, last.reward))


def _not_a_turn(given: Any) -> SimulatorError:
    return SimulatorError(f"the simulator gave {given!r}, which is not a Turn")


class _Enough(BaseException):
    """Leaves an event loop that has no `stop`. Handlers of Exception let it pass."""


class _Decider:
    """Lets a routine answer a simulator that owns its event loop."""

    def __init__(self, simulator: Any, routine: Routine, start: Checkpoint | None) -> None:
        self._simulator, self._send, self._start = simulator, routine.send, start
        self._held_rewards = HeldRewards()
        self._ending: Exception | None = None  # the routine's StopIteration, or its error
        self._asked_since = 0

    def run(self, seed: int) -> Any:
        last = None
        with suppress(_Enough):
            last = self._simulator.run(seed, self)
        if self._ending is None:
            self._ask(self._held_rewards.end(last))
        if isinstance(self._ending, StopIteration):
            return self._ending.value
        assert self._ending is not None
        raise self._ending

    def choose(self, turn: Turn) -> Any:
        if self._ending is None:
            if (decision := self._held_rewards.decision(turn)) is None:
                return None
            if self._start:
                self._simulator.restore(self._start.snapshot)
                decision, self._start = self._start.turn, None
            turn, action = decision, self._ask(decision)
            if self._ending is None:
                return action
        return self._stop(turn)

    def _ask(self, turn: Turn) -> Any:
        try:
            return self._send(turn)
        except Exception as ending:  # it is raised again outside the simulator's loop
            self._ending = ending

    def _stop(self, turn: Turn) -> Any:
        """Have the simulator end its run, and give it something legal to do until it has."""
        self._asked_since += 1
        if self._asked_since > limits.STEPS:
            self._ending = SimulatorError("the simulator's stop() did not end its run")
        elif offers(self._simulator, "stop"):
            self._simulator.stop()
            return next(iter(turn.actions), None) if turn.default is None else turn.default
        raise _Enough
