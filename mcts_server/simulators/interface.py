"""The one interface to every kind of simulator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from math import isfinite
from random import Random
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from mcts_server import limits
from mcts_server.errors import SimulatorError, endless, not_finite, unknown
from mcts_server.measures import Ranges
from mcts_server.samples import Sample
from mcts_server.simulators.attributes import stated_ranges
from mcts_server.simulators.global_generators import Generator, UnseededDraws
from mcts_server.simulators.seeding import policy_rng, step_rng, uniform_index
from mcts_server.simulators.traits import Traits
from mcts_server.statistics import Chance

T = TypeVar("T")

Policy = Callable[[Any, Random], Any]
"""Chooses an action, or one part of a joint action, in a state."""

DEFAULT = "default"  # the rollout policy, or else a random one
SCRIPTED, ROLLOUT, RANDOM = "scripted", "rollout", "random"


class Playouts(NamedTuple):
    """The outcome of one run for each seed."""

    returns: np.ndarray  # [run, player], discounted
    steps: np.ndarray  # [run], not counting those within a joint action
    measures: Mapping[str, np.ndarray] = {}  # [run] for each; NaN where a run did not report it
    random: bool = True  # whether the simulator or the policy has drawn a random number


class Parts(NamedTuple):
    """One joint action, and what else each part could have been. Actions are given by number."""

    player: int
    taken: np.ndarray  # [part]
    starts: np.ndarray  # [part + 1]: part p could be any of legal[starts[p] : starts[p + 1]]
    legal: np.ndarray
    priors: np.ndarray | None  # beside `legal`


class Runs(Protocol):
    """Whole runs from one belief. Runs with one seed meet the same random numbers at each step."""

    @property
    def steps(self) -> int:
        """How many steps the simulator has taken so far."""

    def guarded(self) -> AbstractContextManager[None]:
        """A context that raises `UnseededDraws` if the simulator moves a global generator in it."""

    def number(self, action: Any) -> int:
        """The number that stands for an action, or for a part of one."""

    def action(self, number: int) -> Any:
        """The action that a number stands for."""

    def play(
        self,
        seeds: np.ndarray,
        first: np.ndarray,
        *,
        decisions: int = 1,
        policy_seed: int | None = None,
        measures: bool = False,
    ) -> Playouts:
        """A run for each seed, which begins with the numbered actions of `first[run]`.

        They hold for that many `decisions`. The policy stands in for -1, for an action that is not
        legal, and from there on. With a `policy_seed`, it makes the same draws in every run.
        """

    def parts(self, seed: int, first: np.ndarray) -> Parts:
        """The first joint action of the run that `play` makes of these."""


class Move(NamedTuple):
    """A whole action, and what came of it."""

    action: Any  # the tuple of its parts, if the simulator has joint actions
    state: Any
    rewards: tuple[float, ...]  # for each player
    random: bool  # whether the simulator or the policy drew a random number


class Environment(ABC):
    """A simulator with every member filled in. The rest of the package sees only this."""

    given_state: Any = None  # the point that a `Replay` names
    copies = 1  # that can make runs at once
    slice_seconds = 0.02  # of work between looks at the clock and calls to the watch
    futures = "sampled"  # how a search draws them

    def __init__(self, simulator: Any, traits: Traits) -> None:
        self.simulator, self.traits = simulator, traits

    @abstractmethod
    def runs(
        self,
        worlds: Sequence[Any] = (),
        *,
        policy: str | Sequence[str] = DEFAULT,
        estimates: bool = False,
        lookahead: int | None = None,
        priors: bool = False,
    ) -> Runs:
        """Runs from one of `worlds` with its secrets redrawn, or from the start if there are none.

        `policy` is one name, or one for each player. With `estimates`, a run ends with the
        simulator's `value` after its first decision, if there is one.
        """

    def own_search(self, worlds: Sequence[Any], options: Any) -> Any:
        """What grows the tree in place of a `TreeSearch`, if no runner can step the simulator."""
        return None

    def seed_globals(self, generators: Collection[Generator] = ()) -> None:  # noqa: B027
        """From now on, seed these global generators for each step; or those that a trial finds."""

    def repeatably(self, work: Callable[[], T]) -> T:
        """Do some guarded work; and if it met global generators, seed those and do it again."""
        while True:
            try:
                return work()
            except UnseededDraws as draws:
                self.seed_globals(draws.generators)

    def optional(self, member: str, default: Any = None) -> Any:
        """A member of the simulator that only one feature knows of, such as `notes`."""
        return getattr(self.simulator, member, default)

    @property
    def name(self) -> str:
        """What a report calls the simulator. A remote one has no class here."""
        return "the simulator" if self.simulator is None else type(self.simulator).__name__

    @property
    def notes(self) -> list[str]:
        """What the simulator has assumed or left out."""
        return [str(note) for note in self.optional("notes", ())]

    @cached_property
    def ranges(self) -> Ranges:
        """Those that the simulator states, of player 0's return and of its measures."""
        return stated_ranges(self.simulator)

    def sample(self, playouts: Playouts) -> Sample:
        """Player 0's side of some whole runs."""
        chance = Chance.SIMULATOR if playouts.random else Chance.NONE
        returns = playouts.returns[:, 0].copy()
        return Sample(returns, playouts.steps, playouts.measures, chance, self.ranges)

    def initial_state(self, rng: Random) -> Any:
        """A true state to start a run in."""
        return self.simulator.initial_state(rng)

    def earned_at_start(self, state: Any) -> tuple[float, ...]:
        """Each player's reward before the first decision, if `state` is the start of a run."""
        return (0.0,) * self.traits.players

    def put_back(self) -> int:
        """Leave the caller's simulator as it was given. Returns the steps that it took."""
        return 0

    def leak(self) -> str | None:
        """How a search could see the simulator's future, if a test shows that it could."""
        return None

    def actions(self, state: Any) -> Sequence[Any]:
        """The legal actions; none when the run is over."""
        return self.simulator.actions(state)

    def allows(self, state: Any, action: Any) -> bool:
        """Whether an action is legal. Any may be, where not all are listed."""
        return self.traits.samples_actions or action in self.actions(state)

    def step(self, state: Any, action: Any, rng: Random) -> tuple[Any, tuple[float, ...]]:
        """The next state, and each player's reward."""
        state, reward = self.simulator.step(state, action, rng)
        return state, self.rewards(reward, action)

    def rewards(self, given: Any, source: Any) -> tuple[float, ...]:
        """What the simulator gave for an action, as one finite number for each player."""
        several, players = hasattr(self.simulator, "player"), self.traits.players
        if isinstance(given, Mapping):
            raise SimulatorError(
                f"the reward for action {source!r} is a dict. Return a number or, with player(), "
                "a list with one for each player, in their order"
            )
        try:
            listed = given if several else (given,)
            if len(listed) == players and all(map(isfinite, listed)):
                return tuple(map(float, listed))
        except TypeError:
            pass
        error = not_finite(source, given)
        raise SimulatorError(f"{error} for each of {players} players") if several else error

    def player(self, state: Any) -> int:
        """The player to move."""
        return int(self.simulator.player(state)) if self.traits.players > 1 else 0

    def pending(self, state: Any) -> bool:
        """Whether some parts of a joint action have been chosen, but not all."""
        return self.traits.joint and bool(self.simulator.pending(state))

    def observe(self, state: Any, player: int) -> Any:
        """What a player sees."""
        return self.simulator.observe(state, player) if self.traits.hidden else state

    def is_over(self, state: Any, time: int) -> bool:
        """Whether an episode has ended in `state`, after `time` decisions."""
        horizon = 0 if self.traits.lent else self.traits.horizon
        if time > limits.STEPS and not horizon:
            raise endless()
        return time >= horizon > 0 or not len(self.actions(state))

    def worlds(self, state: Any) -> list[Any]:
        """The belief of the player to move in `state`: without its secrets, where that can be."""
        if state is None:
            return []
        return [self.observe(state, self.player(state)) if self.traits.resamples else state]

    def draw(self, worlds: Sequence[Any], rng: Random) -> Any:
        """One of `worlds` with its secrets redrawn, or a start if there are none."""
        if not worlds:
            return self.initial_state(rng)
        world = worlds[rng.randrange(len(worlds))] if len(worlds) > 1 else worlds[0]
        return self.simulator.resample(world, rng) if self.traits.resamples else world

    @property
    def policy_names(self) -> list[str]:
        """The simulator's scripts: first the one that it plays by when left to itself."""
        default = [SCRIPTED, ROLLOUT] if self.traits.scripted else []
        names = dict.fromkeys([*default, *self.optional("policies", ()), RANDOM])
        return sorted(names, key=lambda name: (name != SCRIPTED, name == "learned"))

    def policy(self, name: str = DEFAULT) -> Policy:
        """The script of this name. The default is the rollout policy, or else random."""
        return self.script(name) or self._uniformly

    def script(self, name: str) -> Any:
        """The simulator's own function for a policy, or None for a random one."""
        if name != DEFAULT and name not in self.policy_names:
            raise unknown("policy", name, self.policy_names)
        own = self.optional("policies", {}).get(name)
        return own or (None if name == RANDOM else self.optional("default_action"))

    def _uniformly(self, state: Any, rng: Random) -> Any:
        actions = self.actions(state)
        return actions[uniform_index(rng, len(actions))]

    def parts_of(self, action: Any) -> tuple[Any, ...]:
        """A whole action as a tuple of parts."""
        return action if self.traits.joint and isinstance(action, tuple) else (action,)

    def complete(
        self,
        state: Any,
        parts: Sequence[Any],
        policy: Policy,
        seed: int = 0,
        time: int = 0,
        policy_seed: int | None = None,
    ) -> Move:
        """Take one whole action: `parts` where they are legal, and elsewhere `policy`'s choice.

        It meets the random numbers that the run of `seed` has after `time` decisions.
        """
        taken: list[Any] = []
        total, random = np.zeros(self.traits.players), False
        while not taken or (self.pending(state) and len(self.actions(state))):
            if (part := len(taken)) > limits.STEPS:
                raise endless()
            if part < len(parts) and self.allows(state, parts[part]):
                taken.append(parts[part])
            else:
                draws = policy_rng(seed if policy_seed is None else policy_seed, time, part)
                before = draws.getstate()
                taken.append(policy(state, draws))
                random |= draws.getstate() != before
            rng = step_rng(seed, time, part)
            before = rng.getstate()
            state, rewards = self.step(state, taken[-1], rng)
            total += rewards
            random |= rng.getstate() != before
        action = tuple(taken) if self.traits.joint else taken[0]
        return Move(action, state, tuple(total.tolist()), random)

    def measures(self, state: Any) -> Mapping[str, float]:
        """The totals that the simulator reports of a run that has ended in `state`."""
        return self.simulator.measures(state) if self.traits.measures else {}

    def describe(self, action: Any) -> str:
        """A whole action, for people."""
        if describe := self.optional("describe"):
            return str(describe(action))
        return "; ".join(map(str, self.parts_of(action)))

    def situation(self, state: Any, action: Any) -> dict[str, Any] | None:
        """What a map shows of a decision, if the simulator has a map."""
        situation = self.optional("situation")
        return situation(state, action) if situation else None
