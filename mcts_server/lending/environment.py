"""The lent kind of simulator, whose state is a handle for a seed and a history."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.errors import InputError, unknown
from mcts_server.lending.contract import Turn
from mcts_server.lending.leaks import REDRAW, RUNS, find_leaks
from mcts_server.lending.present import FUTURES, Present, mode_of
from mcts_server.lending.protocol import BY_POLICY, GIVEN, SEEDS, Entry, Job, Lender, Trajectory
from mcts_server.lending.reseeds import IGNORED, SHOWN, ignores_reseed
from mcts_server.lending.rollout import never_ends
from mcts_server.lending.search import LentSearch
from mcts_server.lending.values import default_index, index_of, measures_of, per_player, to_json
from mcts_server.measures import RETURN, as_columns
from mcts_server.native import mix
from mcts_server.options import Options
from mcts_server.simulators.attributes import fading, range_of
from mcts_server.simulators.interface import (
    DEFAULT,
    RANDOM,
    SCRIPTED,
    Environment,
    Parts,
    Playouts,
    Policy,
)
from mcts_server.simulators.seeding import step_rng
from mcts_server.simulators.traits import Traits

_HINDSIGHT = "A search here has hindsight: it knows all that the seed of a run fixes."


@dataclass(frozen=True)
class ReplayState:
    """A point of a run. A search from it uses the seed only to get there."""

    seed: int
    history: tuple[Any, ...]
    turn: Turn = field(compare=False)


class LentEnvironment(Environment):
    """A `Replay`, as `Replay.as_environment` makes it. `simulator` is None if it is remote."""

    def __init__(
        self,
        lender: Lender,
        simulator: Any,
        start: tuple[int, tuple[Any, ...]],
        *,
        given: bool,
        decisions: int | None,
        hindsight: bool,
        lookahead_time: float | None,
    ) -> None:
        self.lender = lender
        self.copies, self.slice_seconds = lender.copies, lender.slice_seconds
        self._hindsight, self._lookahead_time = hindsight, lookahead_time
        opening = lender.open(*start)
        self.steps = opening.steps  # that no search has yet counted as its own
        self.decisions = 1 if opening.batch else decisions
        turn = opening.present
        self.given_state = ReplayState(*start, turn) if given else None
        self.futures = FUTURES[mode_of(opening, hindsight)]
        self.ranges, self._notes = opening.ranges, opening.notes
        self._reseeds, self.fixed_horizon = opening.reseeds, opening.fixed_horizon
        traits = Traits(
            players=opening.players,
            discount=opening.discount,
            horizon=opening.horizon,
            hidden=True,
            markov=False,
            resamples=True,
            scripted=turn.default is not None or not len(turn.actions),
            joint=opening.joint,
            samples_actions=opening.samples,
            valued=turn.value is not None,
            priors=turn.priors is not None,
            measures=True,
            lent=True,
            batch=opening.batch,
            return_range=range_of(opening.ranges.get(RETURN)),
        )
        super().__init__(simulator, traits)

    @property
    def notes(self) -> list[str]:
        return [*self._notes, _HINDSIGHT] if self._hindsight else list(self._notes)

    def present(self, worlds: Sequence[ReplayState] = ()) -> Present:
        """The run opened at one of `worlds`, or at the replay's own point, for a search."""
        point = worlds[0] if worlds else self.given_state
        present = Present(
            self.lender, point.seed, point.history, self._hindsight, self._lookahead_time
        )
        present.steps, self.steps = present.steps + self.steps, 0
        return present

    def own_search(self, worlds: Sequence[ReplayState], options: Options) -> LentSearch:
        return LentSearch(self.present(worlds), self.traits, options, self.decisions)

    def put_back(self) -> int:
        if self.simulator is None or (point := self.given_state) is None:
            return 0
        return self.lender.open(point.seed, point.history).steps + self.lender.put_back()

    def leak(self) -> str | None:
        if self._hindsight or not self._reseeds:
            return None
        if ignores_reseed(self.lender):
            return f"{IGNORED}. {REDRAW} {SHOWN}"
        leaks = find_leaks(self.lender, RUNS)
        return None if leaks.found is None else f"{leaks.cause}. {REDRAW}"

    def runs(
        self,
        worlds: Sequence[Any] = (),
        *,
        policy: str | Sequence[str] = DEFAULT,
        estimates: bool = False,
        lookahead: int | None = None,
        priors: bool = False,
    ) -> "LentRuns":
        names = [policy] * self.traits.players if isinstance(policy, str) else policy
        return LentRuns(self, worlds, names, estimates, lookahead)

    def optional(self, member: str, default: Any = None) -> Any:
        """Methods that would be given a state are left out, since it has none to be given."""
        found = getattr(self.simulator, member, default)
        takes_state = member == "policies" or (callable(found) and member != "describe")
        return default if takes_state else found

    def initial_state(self, rng: Random) -> ReplayState:
        return self.point(rng.randrange(SEEDS), ())

    def earned_at_start(self, state: ReplayState) -> tuple[float, ...]:
        return tuple(per_player(0 if state.history else state.turn.reward, self.traits.players))

    def actions(self, state: ReplayState) -> Sequence[Any]:
        return list(state.turn.actions)

    def allows(self, state: ReplayState, action: Any) -> bool:
        return self.traits.samples_actions or index_of(action, state.turn.actions) >= 0

    def step(
        self, state: ReplayState, action: Any, rng: Random | None
    ) -> tuple[ReplayState, tuple[float, ...]]:
        """The run goes on as its own seed has it, so `rng` is not used."""
        after = self.point(state.seed, (*state.history, action))
        return after, tuple(per_player(after.turn.reward, self.traits.players))

    def point(self, seed: int, history: tuple[Any, ...] = ()) -> ReplayState:
        """The state that a seed and some decisions reach."""
        opening = self.lender.open(seed, history)
        self.steps += opening.steps
        return ReplayState(seed, history, opening.present)

    def player(self, state: ReplayState) -> int:
        return int(state.turn.player)

    def pending(self, state: ReplayState) -> bool:
        return bool(state.turn.pending)

    def observe(self, state: ReplayState, player: int) -> ReplayState:
        return state

    def is_over(self, state: ReplayState, time: int) -> bool:
        if time > limits.STEPS:
            raise never_ends()
        return not len(state.turn.actions) or time >= fading(self.traits.discount) > 0

    def draw(self, worlds: Sequence[ReplayState], rng: Random) -> ReplayState:
        """Stepping from a point meets the future of its own seed. Only `runs` draws others."""
        return worlds[0] if worlds else self.initial_state(rng)

    @property
    def policy_names(self) -> list[str]:
        return [SCRIPTED, RANDOM] if self.traits.scripted else [RANDOM]

    def policy(self, name: str = DEFAULT) -> Policy:
        if name not in (DEFAULT, *self.policy_names):
            raise unknown("policy", name, self.policy_names)

        def choose(state: ReplayState, rng: Random) -> Any:
            index = -1 if name == RANDOM else default_index(state.turn)
            return state.turn.actions[index] if index >= 0 else self._uniformly(state, rng)

        return choose

    def parts_of(self, action: Any) -> tuple[Any, ...]:
        whole = self.traits.joint and isinstance(action, tuple | list)
        return tuple(action) if whole else (action,)

    def measures(self, state: ReplayState) -> Mapping[str, float]:
        return measures_of(state.turn) or {}


class LentRuns:
    """Whole runs, each one job: from a point on fresh futures, or from the start on fresh seeds."""

    def __init__(
        self,
        environment: LentEnvironment,
        worlds: Sequence[ReplayState],
        policies: Sequence[str],
        estimates: bool,
        lookahead: int | None,
    ) -> None:
        self._environment, self._estimates, self._lookahead = environment, estimates, lookahead
        self._policies = [environment.policy(name) for name in policies]
        self._scripted = {name != RANDOM for name in policies}
        self._point = worlds[0] if worlds else None
        self._present = environment.present(worlds) if worlds else None
        self._numbers: dict[str, int] = {}
        self._actions: list[Any] = []
        self._parts: dict[tuple[int, ...], Parts] = {}  # each took a run

    @property
    def steps(self) -> int:
        return self._environment.steps + (self._present.steps if self._present else 0)

    def guarded(self) -> AbstractContextManager[None]:
        return nullcontext()

    def number(self, action: Any) -> int:
        number = self._numbers.setdefault(to_json(action), len(self._actions))
        if number == len(self._actions):
            self._actions.append(action)
        return number

    def action(self, number: int) -> Any:
        return self._actions[number]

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
        if decisions > 1:
            raise InputError("a run of a lent simulator can be given only its first decision")
        openings = map(self._named, first)
        asked = [
            (seed, parts, seed if policy_seed is None else policy_seed)
            for seed, parts in zip(
                np.asarray(seeds).astype(np.int64).tolist(), openings, strict=True
            )
        ]
        present = self._reopened()
        runs = self._from(present, asked) if present else [self._from_start(*a) for a in asked]
        reports = [run.measures or {} for run in runs] if measures else []
        return Playouts(
            np.array([run.tail for run in runs], float).reshape(-1, len(self._policies)),
            np.array([run.steps for run in runs], np.int64),
            as_columns(reports),
            random=not self._point or self._environment.futures != "hindsight",
        )

    def _named(self, numbers: Sequence[int] | np.ndarray) -> list[Any]:
        return [self.action(number) if number >= 0 else BY_POLICY for number in numbers]

    def _reopened(self) -> Present | None:
        """The lender may have been opened elsewhere since the last runs."""
        if self._point:
            self._environment.point(self._point.seed, self._point.history)
        return self._present

    def _from(self, present: Present, asked: Sequence[tuple[int, Any, int]]) -> list[Trajectory]:
        """Trajectories whose tails are their whole returns."""
        if not len(present.turn.actions):
            nothing = [0.0] * len(self._policies)
            return [Trajectory((), nothing, measures=measures_of(present.turn))] * len(asked)
        runs = []
        for run in present.run([self._job(present, *each) for each in asked]):
            after = run.visits[1]
            weight = 1.0 if after.pending else present.opening.discount
            returns = [r + weight * tail for r, tail in zip(after.rewards, run.tail, strict=True)]
            runs.append(run._replace(tail=returns))
        return runs

    def _job(self, present: Present, seed: int, parts: Sequence[Any], policy_seed: int) -> Job:
        if len(self._scripted) > 1:
            raise InputError("in mid-run, a lent simulator's players must have the same policy")
        (scripted,), turn = self._scripted, present.turn
        future, rollout_seed = (
            1 + mix(n, i) % (SEEDS - 2) for i, n in enumerate((seed, policy_seed))
        )
        index = index_of(parts[0], turn.actions) if parts else -1
        if index < 0 and present.opening.samples and parts and parts[0] is not BY_POLICY:
            index = GIVEN
        index = default_index(turn) if index < 0 and scripted else index
        index = mix(rollout_seed, 0) % len(turn.actions) if index < 0 else index
        job = present.job(
            future, Entry(0, 0, index), rollout_seed, scripted, self._lookahead, parts[1:]
        )
        job = job._replace(action=parts[0]) if index == GIVEN else job
        if self._estimates or self._lookahead or present.opening.fixed_horizon:
            return job._replace(estimates=self._estimates)
        return job._replace(horizon=fading(present.opening.discount), duration=0.0, estimates=False)

    def _from_start(self, seed: int, parts: Sequence[Any], policy_seed: int) -> Trajectory:
        """The run that an episode with this seed plays."""
        env = self._environment
        point = env.initial_state(step_rng(seed, -1))
        if len(self._scripted) > 1 or (env.fixed_horizon and env.traits.horizon):
            run = self._step_by_step(point, seed, parts, policy_seed)
        else:
            present = Present(env.lender, point.seed, hindsight=True)
            (run,) = self._from(present, [(seed, parts, policy_seed)])
        return run._replace(tail=np.add(run.tail, env.earned_at_start(point)).tolist())

    def _step_by_step(
        self, point: ReplayState, seed: int, parts: Sequence[Any], policy_seed: int
    ) -> Trajectory:
        """A run that no single job can describe."""
        env, time = self._environment, 0
        returns = np.zeros(env.traits.players)
        while not env.is_over(point, time):
            move = env.complete(point, parts, self._policy, seed, time, policy_seed)
            returns += env.traits.discount**time * np.array(move.rewards)
            point, parts, time = move.state, (), time + 1
        return Trajectory((), returns.tolist(), time, measures=measures_of(point.turn))

    def _policy(self, point: ReplayState, rng: Random) -> Any:
        return self._policies[point.turn.player](point, rng)

    def parts(self, seed: int, first: np.ndarray) -> Parts:
        """See `Runs.parts`."""
        if (key := (int(seed), *first.tolist())) not in self._parts:
            self._parts[key] = self._listed_parts(int(seed), first)
        return self._parts[key]

    def _listed_parts(self, seed: int, first: np.ndarray) -> Parts:
        env = self._environment
        if (present := self._reopened()) is None:
            present = Present(env.lender, env.initial_state(step_rng(seed, -1)).seed, (), True)
        job = self._job(present, seed, self._named(first), seed)
        (run,) = present.run([job._replace(horizon=1, lists_parts=True)])
        (taken,) = run.unlisted or [present.turn.actions[run.visits[0].taken]]
        start = present.turn._replace(default=taken)
        turns = [start, *run.parts]
        priors = [
            p for t in turns for p in (np.zeros(len(t.actions)) if t.priors is None else t.priors)
        ]
        return Parts(
            int(start.player),
            np.array([self.number(turn.default) for turn in turns], np.int32),
            np.cumsum([0, *(len(turn.actions) for turn in turns)]),
            np.array([self.number(action) for t in turns for action in t.actions], np.int32),
            np.array(priors, float) if env.traits.priors else None,
        )
