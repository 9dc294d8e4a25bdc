"""One copy of a lent simulator. It opens a run, proves that the run repeats, and does jobs."""

import warnings
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mcts_server.errors import InputError, SimulatorError
from mcts_server.lending.contract import Turn
from mcts_server.lending.driver import Checkpoint, Routine, is_restartable, offers, play
from mcts_server.lending.programs.program import Program
from mcts_server.lending.protocol import (
    BY_POLICY,
    ENTRY,
    MATCH,
    RESEED,
    SEEDS,
    Entry,
    Job,
    Opening,
    Trajectory,
)
from mcts_server.lending.rollout import do_job, for_a_time, kept_in_range
from mcts_server.lending.values import (
    count_players,
    default_index,
    first_difference,
    frozen,
    index_of,
    require_valid,
    same,
)
from mcts_server.measures import RETURN
from mcts_server.simulators.attributes import lookahead, stated_ranges

_PROBED_STEPS = 100  # past the present, to show any stray randomness
_FIELD_FOR = {"value": "value", "prior": "priors", "pending": "pending", "player": "player"}
_STRAY = "Draw every random number from the seed, and clear all state when a run starts"
_INCOMPLETE = (
    "A snapshot must hold all state, the random generators' too, and share none of it with the "
    "simulator, before or after restore"
)


class _Shape(NamedTuple):
    """What a simulator's turns have shown of it."""

    players: int = 1
    joint: bool = False

    def including(self, turn: Turn) -> "_Shape":
        players = max(self.players, turn.player + 1, count_players(turn.reward))
        return _Shape(players, self.joint or bool(turn.pending))


class _Recording(NamedTuple):
    """A run to the present, and perhaps beyond. With snapshots, it begins at the present."""

    turns: list[Turn]
    actions: list[Any]  # taken at each turn before the present
    checkpoint: Checkpoint | None


class Opened(NamedTuple):
    """A run that one copy has opened."""

    seed: int
    history: Sequence[Any]
    opening: Opening
    run: _Recording


_proven: dict[int, _Shape] = {}
"""The simulators that have been seen to repeat, by identity, for as long as each lives."""


class Replica:
    """Does a search's jobs on one simulator."""

    def __init__(self, simulator: Any) -> None:
        if not is_restartable(simulator):
            raise InputError(
                f"{simulator!r} cannot be replayed: that takes an object with reset(seed) and "
                "step(action), or with run(seed, decider)"
            )
        if hasattr(simulator, "unwrapped") and hasattr(simulator, "action_space"):
            raise InputError(
                f"{simulator} is an environment, whose steps give no Turn. Lend LentGymnasium(env) "
                "or PettingZoo(env), from mcts_plugins.bridges"
            )
        self._simulator = simulator
        self.batch = isinstance(simulator, Program) and simulator.batch
        self._reseeds = offers(simulator, "reseed")
        self._samples = offers(simulator, "sample_action")
        if self.batch and self._samples:
            raise InputError("a batch program cannot have sample_action: list its draws in a turn")
        self._snapshots = self._reseeds and offers(simulator, "snapshot", "restore")
        self._shape = _proven.get(id(simulator))
        self._seed: int | None = None
        self._history: Sequence[Any] = ()
        self._opening: Opening
        self._steps = 0

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        """Run to the point that later jobs start from. A checkpoint on the way there is used."""
        known, self._steps = len(self._history), 0
        onward = seed == self._seed and same(history[:known], self._history)
        if onward and len(history) == known:
            return self._opening._replace(steps=0)
        self._seed = None  # until the run is open
        if self._shape is None:
            self._run = self._prove(seed, history)
        elif onward and self._snapshots:
            self._run = self._record(seed, history, known, self._run.checkpoint)
        else:  # a batch program has played on by its script anyway
            self._run = self._record(seed, history, probe=_PROBED_STEPS if self.batch else 0)
        assert self._shape is not None
        turns = self._run.turns[: len(self._run.actions) + 1]
        self._shape = self._shape.including(turns[-1])
        self._opening = Opening(
            turns[-1],
            self._reseeds,
            *lookahead(self._simulator),
            *self._shape,
            any(turn.observation is not None for turn in turns),
            self._steps,
            ranges=stated_ranges(self._simulator),
            notes=tuple(map(str, getattr(self._simulator, "notes", ()))),
            batch=self.batch,
            samples=self._samples,
        )
        self._seed, self._history = seed, history
        return self._opening

    def opened(self) -> Opened:
        """What another copy of a batch program needs, to do jobs without opening the run itself."""
        assert self._seed is not None
        return Opened(self._seed, self._history, self._opening, self._run)

    def adopt(self, opened: Opened) -> None:
        """Take another copy's opening for this one's. Each job checks the history against it."""
        self._seed, self._history, self._opening, self._run = opened

    def put_back(self) -> int:
        """Leave a simulator with `reset` at the opened point. Returns the steps that it took."""
        if self._seed is None or not offers(self._simulator, "reset", "step"):
            return 0
        self._steps = 0
        if self.batch:
            self._simulator.expect(self._run.actions)
        play(self._simulator, self._seed, self._reach(False), self._run.checkpoint)
        return self._steps

    def do(self, job: Job, check: Callable[[], None] = lambda: None) -> Trajectory:
        """Do one job. `check` is called before each run, and may raise."""
        seed = self._seed
        assert seed is not None
        if not (job.mode == MATCH and self._snapshots):
            return self._do(job, seed, check)
        self._seed = None  # a snapshot may leave out what `reset` builds, so it is taken anew
        trajectory = self._do(job, seed, check)
        self.open(seed, self._history)
        return trajectory

    def _do(self, job: Job, opened: int, check: Callable[[], None]) -> Trajectory:
        self._steps = 0
        matching, simulator, run = job.mode == MATCH, self._simulator, self._run
        for tried in range(job.tries if matching else 1):
            check()
            routine = do_job(simulator, self._opening, job, self._reach(matching))
            if job.duration:
                routine = for_a_time(routine, self._opening, job, len(run.actions))
            if RETURN in self._opening.ranges and not (self._snapshots and self._history):
                routine = kept_in_range(routine, self._opening)
            seed = (job.seed + tried) % SEEDS if matching else opened
            if self.batch:
                self._expect(job)
            if found := play(simulator, seed, routine, None if matching else run.checkpoint):
                return found._replace(repeated=self._steps, tried=tried + 1)
        return Trajectory((), (), 0, self._steps, job.tries)

    def _expect(self, job: Job) -> None:
        """Tell a batch program what a job will do. The script's parts are as in the opened run."""
        past, reseed = self._run.actions, job.seed if job.mode == RESEED else None
        first, (present, *later) = Entry(*job.plan[:ENTRY]), self._run.turns[len(past) :]
        actions = [*past, present.actions[first.action]]
        for part, turn in zip(job.parts, later, strict=False):
            if not turn.pending:
                break
            actions.append(turn.default if same(part, BY_POLICY) else part)
        self._simulator.expect(actions, first.reseed or reseed, len(past))

    def _reach(self, matching: bool) -> Routine:
        """Repeat the opened run. Returns the present, or None if another seed's turns differ."""
        turn, (turns, actions, _) = (yield None), self._run
        now = len(actions)
        for step in range(0 if self._snapshots and not matching else now + 1):
            earlier = turns[step]
            try:
                differs = turn != earlier
            except ValueError:  # it holds an array
                differs = True
            if differs and not matching:
                _require_same(turn, earlier, step, _STRAY)
            elif differs and not self._fits(turn, step):
                self._steps += step
                return None
            if step < now:
                turn = yield actions[step]
        self._steps += now
        return turn

    def _fits(self, turn: Turn, step: int) -> bool:
        """Whether the player now to move could take this turn for that of the opened run."""
        earlier = self._run.turns[step]
        if turn.player != earlier.player:
            return False
        if turn.player != self._opening.present.player:  # what another sees is a secret
            return self._samples or index_of(self._run.actions[step], turn.actions) >= 0
        return same(turn.observation, earlier.observation) and same(turn.actions, earlier.actions)

    def _prove(self, seed: int, history: Sequence[Any]) -> _Recording:
        """Record the run and a little more, and check that it comes out the same again."""
        first = self._record(seed, history, probe=_PROBED_STEPS)
        if self._snapshots:  # the history is never repeated, so its start stands for it
            start = self._record(seed, (), probe=_PROBED_STEPS)
            _require_repeat(self._record(seed, (), probe=_PROBED_STEPS), start, _STRAY)
            for _ in range(2):  # the second shows whether the first spoilt the snapshot
                again = self._record(seed, history, len(history), first.checkpoint, _PROBED_STEPS)
                _require_repeat(again, first, _INCOMPLETE, len(history))
        else:
            _require_repeat(self._record(seed, history, probe=_PROBED_STEPS), first, _STRAY)
        players = getattr(self._simulator, "players", 1)
        shape = _Shape(players if isinstance(players, int) else 1)
        for turn in first.turns:
            require_valid(turn)
            shape = shape.including(turn)
        self._warn_of_unused_methods(first.turns)
        self._shape = shape
        with suppress(TypeError):  # it has `__slots__`, and so is proved by each search
            weakref.finalize(self._simulator, _proven.pop, id(self._simulator), None)
            _proven[id(self._simulator)] = shape
        return first

    def _warn_of_unused_methods(self, turns: Sequence[Turn]) -> None:
        for method, field in _FIELD_FOR.items():
            unset = Turn._field_defaults[field]
            if offers(self._simulator, method) and all(getattr(t, field) is unset for t in turns):
                advice = f"A lent simulator gives it in each turn, as Turn(..., {field}=...)"
                warnings.warn(f"the simulator's {method}() is not used. {advice}", stacklevel=1)

    def _record(
        self,
        seed: int,
        history: Sequence[Any],
        known: int = 0,
        start: Checkpoint | None = None,
        probe: int = 0,
    ) -> _Recording:
        """Take the history's actions from `known` on, and then up to `probe` by the script."""

        def routine() -> Routine:
            turn, past, actions = (yield None), [], []
            for step in range(known, len(history)):
                index = index_of(action := history[step], turn.actions)
                if index < 0 and not (self._samples and len(turn.actions)):
                    raise _illegal(step, action, turn.actions)
                if not self._snapshots:
                    past.append(frozen(turn))
                    actions.append(action if index < 0 else past[-1].actions[index])
                turn = yield action if index < 0 else turn.actions[index]
            ahead, checkpoint = [frozen(turn)], None
            if self._snapshots and (len(turn.actions) or offers(self._simulator, "reset")):
                checkpoint = Checkpoint(self._simulator.snapshot(), ahead[0])
            while len(turn.actions) and len(ahead) <= probe:
                index = default_index(turn)
                turn = yield turn.actions[index if index >= 0 else len(ahead) % len(turn.actions)]
                ahead.append(frozen(turn))
            self._steps += len(history) - known + len(ahead) - 1
            return _Recording(past + ahead, actions, checkpoint)

        if start is None:
            known = 0
        if self.batch:
            self._simulator.expect(history)
        return play(self._simulator, seed, routine(), start)


def agreed(openings: Sequence[Opening]) -> Opening:
    """The one opening that several copies gave, with the steps of them all."""
    first, *others = openings
    for other in others:
        if how := first_difference(other.present, first.present):
            raise SimulatorError(
                f"two copies of the simulator differ, with the same seed and decisions: {how}. "
                "Draw every random number from the seed, and share no state between copies"
            )
    return first._replace(steps=sum(opening.steps for opening in openings))


def _illegal(step: int, action: Any, actions: Sequence[Any]) -> InputError:
    there = f"the actions there are {list(actions)!r}" if len(actions) else "the run is over"
    return InputError(f"step {step} of the history is {action!r}, but {there}")


def _require_repeat(run: _Recording, earlier: _Recording, advice: str, first: int = 0) -> None:
    for step, (turn, before) in enumerate(zip(run.turns, earlier.turns, strict=False), first):
        _require_same(turn, before, step, advice)


def _require_same(turn: Turn, earlier: Turn, step: int, advice: str) -> None:
    if not same(turn, earlier) and (how := first_difference(turn, earlier)):
        raise SimulatorError(
            f"the simulator does not repeat itself: at step {step}, with the same seed and "
            f"decisions, {how}. {advice}"
        )
