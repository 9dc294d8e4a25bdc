"""Plays a whole episode, knowing only what one player observes."""

import copy
import dataclasses
from collections.abc import Sequence
from random import Random
from typing import Any

from mcts_server.engine.belief import Particles
from mcts_server.engine.decision import Decision
from mcts_server.engine.search import decide
from mcts_server.errors import InputError
from mcts_server.native import Rng
from mcts_server.native.listeners import clock
from mcts_server.options import Watch, read_options
from mcts_server.simulators.deadline import time_limit
from mcts_server.simulators.environment import environment


class Planner:
    """A player that keeps a belief: the worlds that agree with all that it has observed.

    The belief is the observation itself where that is the state, or where the simulator can
    `resample` from it. Otherwise it is up to `particles` sampled states.
    """

    def __init__(
        self, simulator: Any, *, player: int = 0, particles: int = 1000, **options: Any
    ) -> None:
        if particles < 1:
            raise InputError(f"particles must be at least 1, not {particles}")
        self.simulator, self.options = simulator, read_options(options)
        self.decision: Decision | None = None  # the last one, with its evidence
        self._environment = world = environment(simulator)
        world.seed_globals()
        self._seed = self.options.seed or 0
        self._rng = Rng(self._seed)
        self._particles = None
        if world.traits.hidden and not world.traits.resamples:
            self._particles = Particles(world, player, particles, self._seed)  # type: ignore[arg-type]
        self._worlds: Sequence[Any] = world.worlds(world.given_state)

    @property
    def worlds(self) -> Sequence[Any]:
        """The belief: states or observations to draw from, or none for the simulator's start."""
        return self._particles.worlds if self._particles else self._worlds

    def decide(self, watch: Watch | None = None) -> Decision:
        """Search from the present belief."""
        options = dataclasses.replace(self.options, seed=self._seed)
        with time_limit(options.seconds):
            started = clock()
            self.decision = decide(self._environment, self.worlds, options, watch, started)
        return self.decision

    def __copy__(self) -> "Planner":
        """A planner with the same belief, which goes its own way from here."""
        twin = object.__new__(Planner)
        particles = self._particles and self._particles.copy()
        vars(twin).update(vars(self), _rng=copy.copy(self._rng), _particles=particles)
        return twin

    def sample(self, rng: Random) -> Any:
        """A world drawn from the present belief."""
        return self._environment.draw(self.worlds, rng)

    def begin(self, observation: Any) -> None:
        """Take in what this player sees before any move, if `initial_state` does not know it."""
        self._take_in((), observation)

    def update(self, action: Any, observation: Any) -> None:
        """Take in a move, by any player, and what this player observed after it."""
        action = action.action if isinstance(action, Decision) else action
        self._seed = self._rng.getrandbits(53)
        self._take_in(self._environment.parts_of(action), observation)

    def _take_in(self, parts: tuple[Any, ...], observation: Any) -> None:
        if self._particles:
            self._particles.update(parts, observation)
        elif observation is None:
            raise InputError("update needs observe(state, player), or the state if all is seen")
        else:
            self._worlds = [observation]
