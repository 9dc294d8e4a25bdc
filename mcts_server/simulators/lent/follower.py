"""One copy of a lent simulator. It opens a run, proves that the run repeats, and does jobs."""

import warnings
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mcts_server.errors import InputError, SimulatorError
from mcts_server.simulators.contract import lookahead
from mcts_server.simulators.lent.contract import Turn
from mcts_server.simulators.lent.protocol import MATCH, RESEED, SEEDS, Job, Opening, Trajectory
from mcts_server.simulators.lent.rollout import follow
from mcts_server.simulators.lent.runs import Checkpoint, Player, is_restartable, offers, play
from mcts_server.simulators.lent.values import (
    count_players,
    default_index,
    difference,
    frozen,
    index_of,
    require_valid,
    same,
)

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
    """A run to the present, and perhaps beyond."""

    past: list[tuple[Turn, Any]]  # each turn before the present, and its action, if they are kept
    ahead: list[Turn]  # the present, and any turns probed after it
    checkpoint: Checkpoint | None


_proven: dict[int, _Shape] = {}
"""The simulators that have been seen to repeat, by identity, for as long as each lives."""


class Follower:
    """Does a search's jobs on one simulator."""

    def __init__(self, simulator: Any) -> None:
        if not is_restartable(simulator):
            raise InputError(
                f"{simulator!r} cannot be replayed: that takes an object with reset(seed) and "
                "step(action), or with run(seed, decider)"
            )
        self._simulator = simulator
        self._reseeds = offers(simulator, "reseed")
        self._snapshots = self._reseeds and offers(simulator, "snapshot", "restore")
        self._shape = _proven.get(id(simulator))
        self._seed: int | None = None
        self._history: Sequence[Any] = ()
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
        else:
            self._run = self._record(seed, history)
        assert self._shape is not None
        present = self._run.ahead[0]
        self._shape = self._shape.including(present)
        observed = any(turn.observation is not None for turn, _ in self._run.past)
        self._opening = Opening(
            present,
            self._reseeds,
            *lookahead(self._simulator),
            *self._shape,
            observed or present.observation is not None,
            self._steps,
        )
        self._seed, self._history = seed, history
        return self._opening

    def put_back(self) -> int:
        """Leave a simulator with `reset` at the opened point. Returns the steps that it took."""
        if self._seed is None or not offers(self._simulator, "reset", "step"):
            return 0
        self._steps = 0
        play(self._simulator, self._seed, self._reach(False), self._run.checkpoint)
        return self._steps

    def do(self, job: Job) -> Trajectory:
        """Do one job."""
        assert self._seed is not None
        self._steps = 0
        if job.mode != MATCH:
            return play(self._simulator, self._seed, self._play(job, 1), self._run.checkpoint)
        for tried in range(job.tries):
            seed = (job.seed + tried) % SEEDS
            if trajectory := play(self._simulator, seed, self._play(job, tried + 1)):
                return trajectory
        return Trajectory((), (), 0, self._steps, job.tries)

    def _play(self, job: Job, tried: int) -> Player:
        if (turn := (yield from self._reach(job.mode == MATCH))) is None:
            return None
        if job.mode == RESEED:
            self._simulator.reseed(job.seed)
        visits, tail, steps, _, _, *last = yield from follow(
            self._simulator, self._opening, job, turn
        )
        return Trajectory(visits, tail, steps, self._steps, tried, *last)

    def _reach(self, matching: bool) -> Player:
        """Repeat the opened run. Returns the present, or None if another seed's turns differ."""
        turn, past = (yield None), self._run.past
        if self._snapshots:
            return turn
        for step, (earlier, action) in enumerate([*past, (self._run.ahead[0], None)]):
            if not matching:
                _require_same(turn, earlier, step, _STRAY)
            elif not same((turn.actions, turn.observation), (earlier.actions, earlier.observation)):
                self._steps += step
                return None
            if step < len(past):
                turn = yield action
        self._steps += len(past)
        return turn

    def _prove(self, seed: int, history: Sequence[Any]) -> _Recording:
        """Record the run and a little more, and check that it comes out the same again."""
        first = self._record(seed, history, probe=_PROBED_STEPS)
        turns = [*(turn for turn, _ in first.past), *first.ahead]
        if self._snapshots:  # the history is never repeated, so its start stands for it
            _require_repeat(*(self._record(seed, (), probe=_PROBED_STEPS) for _ in "12"), _STRAY)
            for _ in "12":  # the second shows whether the first spoilt the snapshot
                again = self._record(seed, history, len(history), first.checkpoint, _PROBED_STEPS)
                _require_repeat(again, first, _INCOMPLETE, len(history))
        else:
            _require_repeat(self._record(seed, history, probe=_PROBED_STEPS), first, _STRAY)
        players = getattr(self._simulator, "players", 1)
        shape = _Shape(players if isinstance(players, int) else 1)
        for turn in turns:
            require_valid(turn)
            shape = shape.including(turn)
        self._warn_of_unused_methods(turns)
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

        def player() -> Player:
            turn, past = (yield None), []
            for step in range(known, len(history)):
                if (index := index_of(history[step], turn.actions)) < 0:
                    raise _illegal(step, history[step], turn.actions)
                if not self._snapshots:
                    kept = frozen(turn)
                    past.append((kept, kept.actions[index]))
                turn = yield turn.actions[index]
            ahead, checkpoint = [frozen(turn)], None
            if self._snapshots and len(turn.actions):
                checkpoint = Checkpoint(self._simulator.snapshot(), ahead[0])
            while len(turn.actions) and len(ahead) <= probe:
                index = default_index(turn)
                turn = yield turn.actions[index if index >= 0 else len(ahead) % len(turn.actions)]
                ahead.append(frozen(turn))
            self._steps += len(history) - known + len(ahead) - 1
            return _Recording(past, ahead, checkpoint)

        if start is None:
            known = 0
        return play(self._simulator, seed, player(), start)


def agreed(openings: Sequence[Opening]) -> Opening:
    """The one opening that several copies gave, with the steps of them all."""
    first, *others = openings
    for other in others:
        if how := difference(other.present, first.present):
            raise SimulatorError(
                f"two copies of the simulator differ, with the same seed and decisions: {how}. "
                "Draw every random number from the seed, and share no state between copies"
            )
    return first._replace(steps=sum(opening.steps for opening in openings))


def _illegal(step: int, action: Any, actions: Sequence[Any]) -> InputError:
    there = f"the actions there are {list(actions)!r}" if len(actions) else "the run is over"
    return InputError(f"step {step} of the history is {action!r}, but {there}")


def _require_repeat(run: _Recording, earlier: _Recording, advice: str, first: int = 0) -> None:
    turns = ([*(turn for turn, _ in each.past), *each.ahead] for each in (run, earlier))
    for step, (turn, before) in enumerate(zip(*turns, strict=False), first):
        _require_same(turn, before, step, advice)


def _require_same(turn: Turn, earlier: Turn, step: int, advice: str) -> None:
    if not same(turn, earlier) and (how := difference(turn, earlier)):
        raise SimulatorError(
            f"the simulator does not repeat itself: at step {step}, with the same seed and "
            f"decisions, {how}. {advice}"
        )
