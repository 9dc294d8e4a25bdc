"""What Python and compiled simulators share: their states can be kept, and a runner steps them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mcts_server.native import TypedStruct, call, jit, signed
from mcts_server.simulators import stepping
from mcts_server.simulators.interface import DEFAULT, Environment, Parts, Playouts
from mcts_server.simulators.run_state import RunState
from mcts_server.simulators.runner import Runner
from mcts_server.simulators.seeding import seed_policy, seed_step


class _Batch(TypedStruct, view=True):
    """Whole runs to play, and their outcomes."""

    seeds: np.ndarray  # [run]
    policy_seeds: np.ndarray  # [run]
    first: np.ndarray  # [run, part] the numbers of the first actions
    decisions: int  # for which those hold
    returns: np.ndarray  # [run, player]
    steps: np.ndarray  # [run]
    measured: bool  # whether measures are wanted
    measure: int  # the address of a compiled simulator's method
    measures: np.ndarray  # [run, measure] that it writes


class _Listing(TypedStruct, view=True):
    """The first joint action of one run. All but the first two fields are those of `Parts`."""

    seed: int
    first: np.ndarray  # [part] the numbers of the actions to take
    player: int = 0
    taken: np.ndarray
    starts: np.ndarray
    legal: np.ndarray
    priors: np.ndarray


class _Update(TypedStruct, view=True):
    """One action to take from each of many worlds, and where it leads."""

    seed: int
    offset: int  # the number of the first run
    first: np.ndarray  # [part] the action's numbers
    by_policy: bool  # the policy takes a whole action instead
    player: int  # who observes
    alive: np.ndarray  # [run] it was legal, and the run goes on
    hashes: np.ndarray  # [run] of what is then observed
    states: np.ndarray  # [run, word]


class Successors(NamedTuple):
    """The runs in which an action was legal and that go on, and where each has got to."""

    runs: np.ndarray
    states: Sequence[Any]
    hashes: np.ndarray  # of what the player sees, in a compiled simulator


class LocalRunner(Runner):
    """A runner of a simulator in this process. It is a `Runs`."""

    measure = 0  # the address of a compiled simulator's method

    @abstractmethod
    def number(self, action: Any) -> int:
        """The number that stands for an action, or for a part of one."""

    @abstractmethod
    def action(self, number: int) -> Any:
        """The action that a number stands for."""

    @abstractmethod
    def numbers(self, part: int, actions: np.ndarray) -> np.ndarray:
        """The numbers of some actions that were legal when `save(r, part + 1)` was called."""

    @abstractmethod
    def room(self, runs: int, wanted: str) -> np.ndarray:
        """Prepare to keep each run's last "state" or its "measures". Compiled ones go in rows."""

    @abstractmethod
    def measures(self, rows: np.ndarray) -> Mapping[str, np.ndarray]:
        """The measures that were kept."""

    @abstractmethod
    def states(self, rows: np.ndarray, runs: np.ndarray) -> Sequence[Any]:
        """The states that were kept of these runs."""

    @property
    def steps(self) -> int:
        """How many steps the simulator has taken so far."""
        return self.struct.total_steps

    def play(
        self,
        seeds: np.ndarray,
        first: np.ndarray,
        *,
        decisions: int = 1,
        policy_seed: int | None = None,
        measures: bool = False,
    ) -> Playouts:
        """See `Runs.play`."""
        seeds, measures = np.asarray(seeds).astype(np.int64), measures and self.traits.measures
        rows = self.room(len(seeds), "measures") if measures else np.empty((0, 0))
        work = _Batch(
            seeds=seeds,
            policy_seeds=seeds if policy_seed is None else np.full_like(seeds, signed(policy_seed)),
            first=np.asarray(first, np.int32),
            decisions=decisions,
            returns=np.empty((len(seeds), self.traits.players)),
            steps=np.empty(len(seeds), np.int64),
            measured=measures,
            measure=self.measure,
            measures=rows,
        )
        self.execute(_play, work)()
        measured = self.measures(work.measures) if measures else {}
        return Playouts(work.returns, work.steps, measured, self.struct.random)

    def parts(self, seed: int, first: np.ndarray) -> Parts:
        """See `Runs.parts`."""
        size = 4096
        while True:
            work = _Listing(
                seed=int(seed),
                first=np.asarray(first, np.int32),
                taken=np.empty(size, np.int32),
                starts=np.zeros(size + 1, np.int64),
                legal=np.empty(size, np.int32),
                priors=np.empty(size),
            )
            if (count := self.execute(_list_parts, work)()) >= 0:
                break
            size *= 8
        starts = work.starts[: count + 1]
        legal, taken = work.legal[: starts[-1]], work.taken[:count]
        if not self.traits.compiled:
            legal = np.concatenate(
                [
                    self.numbers(part, each)
                    for part, each in enumerate(np.split(legal, starts[1:-1]))
                ]
            )
            taken = np.array([self.number(action) for action in self.taken()], np.int32)
        priors = work.priors[: len(legal)] if self.struct.merit else None
        return Parts(work.player, taken, starts, legal, priors)

    def successors(
        self, seed: int, runs: range, first: Sequence[Any] | None, player: int
    ) -> Successors:
        """Take the actions `first` from each world in turn, once for each of `runs`.

        For None, the policy chooses.
        """
        work = _Update(
            seed=seed,
            offset=runs.start,
            first=np.array([self.number(action) for action in first or ()], np.int32),
            by_policy=first is None,
            player=player,
            alive=np.zeros(len(runs), np.bool_),
            hashes=np.zeros(len(runs), np.int64),
            states=self.room(len(runs), "state"),
        )
        self.execute(_advance_worlds, work)()
        alive = np.flatnonzero(work.alive)
        return Successors(alive, self.states(work.states, alive), work.hashes[alive])


class LocalEnvironment(Environment):
    """A simulator whose states can be kept and stepped from again."""

    @abstractmethod
    def runs(
        self,
        worlds: Sequence[Any] = (),
        *,
        policy: str | Sequence[str] = DEFAULT,
        estimates: bool = False,
        lookahead: int | None = None,
        priors: bool = False,
    ) -> LocalRunner:
        """See `Environment.runs`."""

    @abstractmethod
    def matches(
        self, states: Sequence[Any], hashes: np.ndarray, player: int, observation: Any
    ) -> np.ndarray:
        """Which of the states that `successors` gave show a player just this observation."""


@jit(inline=True)
def _begin(r: RunState, seed: int, world: int) -> None:
    seed_step(r.rng, seed, -1, 0)
    stepping.start(r, world)


@jit(nogil=False, allocates=False)
def _play(r: RunState, work: _Batch) -> int:
    for run in range(len(work.seeds)):
        seed, returns = work.seeds[run], work.returns[run]
        _begin(r, seed, -1)
        stepping.roll_out(r, seed, work.policy_seeds[run], work.first[run], work.decisions, returns)
        work.steps[run] = r.time
        if work.measured:
            stepping.finish(r, run)
            if work.measure:
                call(work.measure, r.number, (r.simulator, r.state, work.measures[run]))
    return 0


@jit(nogil=False, allocates=False)
def _list_parts(r: RunState, work: _Listing) -> int:
    """Returns the number of parts, or -1 if the arrays are too small."""
    _begin(r, work.seed, -1)
    for _ in range(stepping.MISSES):
        if not r.count:
            stepping.start(r, -1)
    work.player = stepping.identify(r, stepping.NOBODY) if r.count else 0
    part = 0
    while r.count and (r.pending or not part):
        at = work.starts[part]
        if at + r.count > len(work.legal):
            return -1
        stepping.save(r, part + 1, False)
        for i in range(r.count):
            work.legal[at + i] = stepping.legal_action(r, i)
            if r.merit:
                work.priors[at + i] = stepping.prior(r, stepping.legal_action(r, i))
        work.starts[part + 1] = at + r.count
        seed_step(r.rng, work.seed, 0, part)
        seed_policy(r.policy_rng, work.seed, 0, part)
        stepping.step(r, stepping.if_legal(r, work.first[part] if part < len(work.first) else -1))
        work.taken[part] = r.trail[part]
        part += 1
    return part


@jit(nogil=False, allocates=False)
def _advance_worlds(r: RunState, work: _Update) -> int:
    for run in range(len(work.alive)):
        seed = work.seed + work.offset + run
        _begin(r, seed, (work.offset + run) % max(r.world_count, 1))
        for number in work.first:
            action = stepping.if_legal(r, number) if r.count else stepping.BY_POLICY
            if action == stepping.BY_POLICY:
                r.count = 0
                break
            seed_step(r.rng, seed, r.time, r.part)
            stepping.step(r, action)
        while r.count and work.by_policy and not r.time:
            seed_step(r.rng, seed, r.time, r.part)
            seed_policy(r.policy_rng, seed, r.time, r.part)
            stepping.step(r, stepping.BY_POLICY)
        work.alive[run] = r.count > 0
        stepping.finish(r, run)
        if not r.python:
            work.hashes[run] = stepping.observation_hash(r, work.player)
            for i in range(len(r.content)):
                work.states[run, i] = r.content[i]
    return 0
