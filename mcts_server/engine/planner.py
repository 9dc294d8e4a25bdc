"""Plays a whole episode under hidden state."""

import copy
import dataclasses
from collections.abc import Sequence
from random import Random
from typing import Any

from mcts_server.engine.belief import successors
from mcts_server.engine.decision import Decision
from mcts_server.engine.driver import draw_world
from mcts_server.engine.plain import require_methods
from mcts_server.engine.search import read_options, search_worlds
from mcts_server.errors import InputError
from mcts_server.native import Rng
from mcts_server.options import Watch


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
        self.worlds: Sequence[Any] = ()  # the belief; empty for the simulator's own start
        self._surprises = 0

    def decide(self, watch: Watch | None = None) -> Decision:
        """Search from the present belief."""
        options = dataclasses.replace(self.options, seed=self._seed)
        self.decision = search_worlds(self.simulator, self.worlds, options, watch)
        return self.decision

    def __copy__(self) -> "Planner":
        """A planner with the same belief, which goes its own way from here."""
        twin = object.__new__(Planner)
        vars(twin).update(vars(self), _rng=copy.copy(self._rng), _history=self._history.copy())
        return twin

    def sample(self, rng: Random) -> Any:
        """A world drawn from the present belief."""
        return draw_world(self.simulator, self.worlds, rng)

    def begin(self, observation: Any) -> None:
        """Take in what this player sees before any move, if `initial_state` does not know it."""
        self._take_in((), observation)

    def update(self, action: Any, observation: Any) -> None:
        """Take in a move, by any player, and what this player observed after it."""
        action = action.action if isinstance(action, Decision) else action
        joint = hasattr(self.simulator, "pending") and isinstance(action, tuple)
        self._seed = self._rng.getrandbits(53)
        self._take_in(action if joint else (action,), observation)

    def _take_in(self, parts: tuple[Any, ...], observation: Any) -> None:
        if hasattr(self.simulator, "resample") or not hasattr(self.simulator, "observe"):
            if observation is None:
                raise InputError("update needs observe(state, player), or the state if all is seen")
            self.worlds = [observation]
            return
        self._history.append((parts, observation))
        self.worlds, matched = self._follow(self.worlds, self._history[-1:])
        if not matched:
            # The particles may have lost the truth, so start again; but ever more rarely, since
            # observations that never repeat would make that the rule.
            self._surprises += 1
            if self._surprises.bit_count() == 1 and len(self._history) > 1:
                worlds, matched = self._follow((), self._history)
                self.worlds = worlds if matched else self.worlds

    def _follow(
        self, worlds: Sequence[Any], history: Sequence[tuple[Any, Any]]
    ) -> tuple[Sequence[Any], bool]:
        """The belief after some moves, and whether it explains the last observation."""
        matched = False
        for parts, seen in history:
            found, matched = successors(
                self.simulator, worlds, parts, self._player, seen, self._particles, self._rng
            )
            worlds = found or worlds
        return worlds, matched
