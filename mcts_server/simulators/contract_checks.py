"""Catches the breaches of a Python simulator's contract that would make a search silently wrong."""

import copy
import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from functools import cached_property
from traceback import walk_tb
from typing import Any

import numpy as np

from mcts_server.errors import Error, SimulatorError
from mcts_server.native import Rng
from mcts_server.simulators.content import content
from mcts_server.simulators.global_generators import Generator, Snapshot, UnseededDraws
from mcts_server.simulators.interface import Environment

_WATCHED = 64  # kept states that are compared with their first content
_TRIAL_SECONDS = 1e-4  # for each step of a trial; a dear simulator is tried for fewer
_GLOBAL_TRIAL, _GLOBAL_TRIES = 64, 3  # steps, and the times that each may be taken
_NO_STATE = object()
_PLAIN = frozenset({int, str, tuple, float, bool, type(None)})
_MUTATION = (
    "step changed the state that it was given. Return a new state, and copy each list, dict or "
    "array in it before changing that part"
)


@contextmanager
def explained() -> Iterator[None]:
    """Explain a failure to call a simulator or to use its answer. Its own exceptions pass."""
    try:
        yield
    except (TypeError, ValueError) as error:
        *_, (frame, _) = walk_tb(error.__traceback__)
        if isinstance(error, Error) or frame.f_globals.get("__package__") != __package__:
            raise
        raise SimulatorError(
            f"{error}. A simulator has initial_state(rng); actions(state), which returns a "
            "sequence; and step(state, action, rng), which returns the next state and the reward"
        ) from error


def as_sequence(actions: Any) -> Sequence[Any]:
    """What `actions` returned, as a sequence that can be a key."""
    if isinstance(actions, tuple | range):
        return actions
    if isinstance(actions, Mapping | Set):
        raise SimulatorError(
            f"actions returned a {type(actions).__name__}. Return a list of the actions, in a "
            "fixed order"
        )
    return tuple(actions)


def _content(state: Any) -> bytes | None:
    with suppress(SimulatorError):
        return content(state)
    return None


class Guard:
    """Watches one runner's simulator, at a cost that does not grow with the search."""

    def __init__(self, environment: Environment, worlds: Sequence[Any]) -> None:
        self._environment, self._worlds = environment, worlds
        self._watched: list[tuple[Any, bytes | None]] = []
        self._comparable: set[type] = set(_PLAIN)  # types of action

    @property
    def owns_generator(self) -> bool:
        """Whether the simulator keeps a source of chance of its own."""
        owned = getattr(self._environment.simulator, "__dict__", {}).values()
        return any(isinstance(value, random.Random | np.random.Generator) for value in owned)

    def remember(self, state: Any) -> None:
        """Note a state that is kept, so that a change to it is noticed."""
        if len(self._watched) < _WATCHED:
            self._watched.append((state, _content(state)))

    def check_states(self) -> None:
        """Refuse a simulator that has changed a kept state."""
        if any(_content(state) != before for state, before in self._watched):
            raise SimulatorError(_MUTATION)

    def check_actions(self, state: Any, actions: Sequence[Any]) -> None:
        """Refuse actions that could not be recognised when they are met again."""
        try:
            hash(actions)
        except TypeError as error:
            raise SimulatorError(f"actions must be hashable, as tuples are: {error}") from None
        if isinstance(actions, range) or self._comparable.issuperset(map(type, actions)):
            return
        if actions != as_sequence(self._environment.actions(state)):
            raise SimulatorError(
                "two calls of actions on one state gave actions that are not equal. Use actions "
                "that compare by value, such as tuples, text or frozen dataclasses"
            )
        self._comparable |= {type(a) for a in actions if type(a).__eq__ is not object.__eq__}

    def watch(self, run: Callable[[], int]) -> int:
        """Do some work, and name any breach that it shows."""
        try:
            with explained():
                return run()
        except Exception:
            self.check_states()
            raise

    @contextmanager
    def seeded_draws_only(self) -> Iterator[None]:
        """Raise `UnseededDraws` if the simulator moves a global generator, and put that back."""
        before = Snapshot()
        yield
        moved = before.moved
        if moved and threading.active_count() > 1:
            moved = self.global_draws
        if moved:
            before.put_back()
            raise UnseededDraws(moved)

    @cached_property
    def global_draws(self) -> set[Generator]:
        """Those that one of a few steps moves each time it is taken, as no other thread would."""
        states, start, found = [_NO_STATE], Snapshot(), set[Generator]()
        with suppress(Exception):  # the search reports any real fault
            for seed in range(_GLOBAL_TRIAL):
                states.append(self._any_step(states[-1], Rng(seed)))
        suspects = start.moved
        for seed, state in enumerate(states[:-1]):
            always, tries = suspects - found, 0
            while always and tries < _GLOBAL_TRIES:
                before = Snapshot(always)
                with suppress(Exception):
                    self._any_step(state, Rng(seed))
                always, tries = before.moved, tries + 1
            found |= always
        if found:
            start.put_back()
        return found

    def _any_step(self, state: Any, rng: Rng) -> Any:
        """Ask the script, and take an action that goes on if one does. At the end, start again."""
        environment = self._environment
        if state is _NO_STATE or not len(environment.actions(state)):
            return copy.deepcopy(environment.draw(self._worlds, rng))
        environment.policy()(state, rng)
        actions = environment.actions(state)
        first = rng.randrange(len(actions))
        for turn in range(min(len(actions), _GLOBAL_TRIES)):
            after = environment.step(state, actions[(first + turn) % len(actions)], rng)[0]
            if len(environment.actions(after)):
                break
        return after

    def repeats(self, steps: int) -> bool:
        """Take some steps twice each, on copies of the states. Whether each came out the same.

        A step that changes its argument is refused here, before it can touch the caller's state.
        """
        environment, rng, state = self._environment, Rng(), None
        actions: Sequence[Any] = ()
        same = not self.owns_generator
        deadline = time.perf_counter() + steps * _TRIAL_SECONDS
        for taken in range(steps):
            try:
                if not len(actions):
                    state = copy.deepcopy(environment.draw(self._worlds, rng))
                    actions = as_sequence(environment.actions(state))
                    self.check_actions(state, actions)
                action, before = actions[int(rng.random() * len(actions))], _content(state)
                first = environment.step(state, action, Rng(taken))
                if _content(state) != before:
                    break
                same &= _content(first) == _content(environment.step(state, action, Rng(taken)))
                state, actions = first[0], as_sequence(environment.actions(first[0]))
            except Exception:  # a copy may not suit it; and the search reports any real fault
                return same
            if time.perf_counter() > deadline:
                return same
        else:
            return same
        raise SimulatorError(_MUTATION)
