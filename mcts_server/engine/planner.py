"""Plays a whole episode under hidden state."""

import copy
import dataclasses
from collections.abc import Sequence
from random import Random
from typing import Any

from mcts_server.engine.content import content
from mcts_server.engine.decision import Decision
from mcts_server.engine.driver import draw_world
from mcts_server.engine.plain import require_methods
from mcts_server.engine.rng import Rng
from mcts_server.engine.search import read_options, search_worlds
from mcts_server.errors import InputError
from mcts_server.options import Watch

_PATIENCE = 30  # the most steps tried for each particle kept


class Planner:
    """A player that keeps a belief: the worlds that agree with all that it has observed.

    The belief is the observation itself where that is the state, or where the simulator can
    `resample` from it. Otherwise it is up to `particles` sampled states.
    """

    def __init__(
        self, simulator: Any, *, player: int = 0, particles: int = 1000, **options: Any
    ) -> None:
        require_methods(simulator)
        if particles < 1:
            raise InputError(f"particles must be at least 1, not {particles}")
        self.simulator, self.options = simulator, read_options(options)
        self.decision: Decision | None = None  # the last one, with its evidence
        self._player, self._particles = player, particles
        self._rng = Rng(self.options.seed or 0)
        self._seed = self.options.seed
        self._history: list[tuple[Any, Any]] = []
        self._worlds: list[Any] = []  # none before the first update
        self._surprises = 0

    def decide(self, watch: Watch | None = None) -> Decision:
        """Search from the present belief."""
        options = dataclasses.replace(self.options, seed=self._seed)
        self.decision = search_worlds(self.simulator, self._worlds, options, watch)
        return self.decision

    def __copy__(self) -> "Planner":
        """A planner with the same belief, which goes its own way from here."""
        twin = object.__new__(Planner)
        vars(twin).update(vars(self), _rng=copy.copy(self._rng), _history=self._history.copy())
        return twin

    def sample(self, rng: Random) -> Any:
        """A world drawn from the present belief."""
        return draw_world(self.simulator, self._worlds, rng)

    def update(self, action: Any, observation: Any) -> None:
        """Take in a move, by any player, and what this player observed after it."""
        action = action.action if isinstance(action, Decision) else action
        self._seed = self._rng.getrandbits(53)
        if hasattr(self.simulator, "resample") or not hasattr(self.simulator, "observe"):
            if observation is None:
                raise InputError("update needs observe(state, player), or the state if all is seen")
            self._worlds = [observation]
            return
        matching, others = self._filter(self._worlds, action, observation)
        self._history.append((action, observation))
        if not matching:
            # The particles may have lost the truth, so start again; but ever more rarely, since
            # observations that never repeat would make that the rule.
            self._surprises += 1
            if self._surprises.bit_count() == 1 and len(self._history) > 1:
                matching = self._rebuild()
        self._worlds = matching or others or self._worlds

    def _rebuild(self) -> list[Any]:
        worlds: list[Any] = []
        matching: list[Any] = []
        for action, observation in self._history:
            matching, others = self._filter(worlds, action, observation)
            worlds = matching or others or worlds
        return matching

    def _filter(
        self, worlds: Sequence[Any], action: Any, observation: Any
    ) -> tuple[list[Any], list[Any]]:
        """The successors of `worlds` that give this observation, and some that do not."""
        simulator, rng = self.simulator, self._rng
        parts = action if hasattr(simulator, "pending") and isinstance(action, tuple) else (action,)
        matching: list[Any] = []
        others: list[Any] = []
        for attempt in range(_PATIENCE * self._particles):
            if len(matching) == self._particles or (not matching and attempt > 5 * self._particles):
                break
            state = worlds[attempt % len(worlds)] if worlds else simulator.initial_state(rng)
            for part in parts:
                if part not in simulator.actions(state):
                    break
                state, _ = simulator.step(state, part, rng)
            else:
                if not len(simulator.actions(state)):
                    continue  # the episode goes on, so this is not the world
                if _same(simulator.observe(state, self._player), observation):
                    matching.append(state)
                elif len(others) < self._particles:
                    others.append(state)
        rng.shuffle(matching)  # so that stopping part-way through them next time favours none
        return matching, others


def _same(a: Any, b: Any) -> bool:
    if type(a).__eq__ is object.__eq__ or hasattr(a, "__array__"):
        return content(a) == content(b)
    return bool(a == b)
