"""The simulator's side of a replayed search: it follows plans. It needs neither numba nor numpy."""

import json
import marshal
import math
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import deepcopy
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, SimulatorError, endless, not_finite
from mcts_server.simulators.contract import lookahead
from mcts_server.simulators.lent.contract import Replay, Turn
from mcts_server.simulators.lent.jobs import DICE, ENTRY, MATCH, RESEED, Job, Opening, Trajectory

Player = Generator[Any, Turn, Any]
"""Is sent each turn, yields an action for it, and returns when it has seen enough."""


class _Enough(BaseException):
    """Leaves an event loop. It is no Exception, so that the simulator's handlers let it pass."""


class _Decider:
    """Lets a player answer a simulator that owns its event loop."""

    def __init__(self, player: Player) -> None:
        self._send, self.reward = player.send, 0.0
        self.outcome: list[Any] = []

    def choose(self, turn: Turn) -> Any:
        if self.outcome:
            raise _Enough
        if not len(turn.actions):  # held over until the next decision, or the end
            self.reward += turn.reward
            return None
        if self.reward:
            turn, self.reward = turn._replace(reward=turn.reward + self.reward), 0.0
        try:
            return self._send(turn)
        except StopIteration as stop:
            self.outcome.append(stop.value)
            raise _Enough from None


def play(simulator: Any, seed: int, player: Player) -> Any:
    """Run either kind of simulator from the start, until the player returns."""
    next(player)
    send = player.send
    if hasattr(simulator, "reset"):
        step, turn = simulator.step, simulator.reset(seed)
        while True:
            try:
                action = send(turn)
            except StopIteration as stop:
                return stop.value
            turn = step(action)
    decider, last = _Decider(player), None
    with suppress(_Enough):
        last = simulator.run(seed, decider)
    if decider.outcome:
        return decider.outcome[0]
    end = last if isinstance(last, Turn) else Turn((), last or 0.0)
    try:
        send(Turn((), end.reward + decider.reward, end.observation))
    except StopIteration as stop:
        return stop.value


def _json(value: Any) -> str:
    try:
        return json.dumps(value, sort_keys=True, default=lambda array: array.tolist())
    except (AttributeError, TypeError, ValueError):
        raise SimulatorError(f"actions and observations must be JSON values: {value!r}") from None


def _digest(value: Any) -> int:
    try:
        return hash(marshal.dumps(value, 2)) or 1
    except ValueError:
        return hash(_json(value)) or 1


def index_of(action: Any, actions: Sequence[Any]) -> int:
    """The place of an action, or -1. JSON has turned any tuples in it into lists."""
    if action in actions:
        return actions.index(action)
    texts = [_json(other) for other in actions]
    return texts.index(_json(action)) if _json(action) in texts else -1


def _require_same(turn: Turn, earlier: Turn, step: int) -> None:
    for name, now, before in zip(Turn._fields, turn, earlier, strict=True):
        if _json(now) != _json(before):
            raise SimulatorError(
                f"the simulator does not repeat itself: at step {step}, with the same seed and "
                f"decisions, {name} was {before!r} and is now {now!r}. Draw every random number "
                "from the seed, and clear all state when a run starts"
            )


class LocalLender:
    """Lends simulators in this process. Several copies run in threads, one each."""

    slice_seconds = 0.02

    def __init__(self, simulators: Sequence[Any]) -> None:
        for simulator in simulators:
            restarts = hasattr(simulator, "reset") and hasattr(simulator, "step")
            if isinstance(simulator, type) or not (restarts or hasattr(simulator, "run")):
                raise InputError(
                    f"{simulator!r} cannot be replayed: that takes an object with reset(seed) and "
                    "step(action), or with run(seed, decider)"
                )
        if len({id(simulator) for simulator in simulators}) < len(simulators):
            raise InputError("each of a Replay's copies must be a separate simulator")
        self._simulators, self.copies = simulators, len(simulators)
        self._discount, self._horizon = lookahead(simulators[0])
        self._seed = 0
        self._run: list[tuple[Turn, Any]] = []  # each turn up to the present, and its action

    @classmethod
    def of(cls, replay: Replay) -> "LocalLender":
        """The lender of a replay's simulator and its copies."""
        return cls([replay.simulator, *replay.copies])

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        simulator = self._simulators[0]
        first, second = (
            play(s, seed, self._record(history)) for s in (simulator, self._simulators[-1])
        )
        for step, ((turn, _), (earlier, _)) in enumerate(zip(second, first, strict=False)):
            _require_same(turn, earlier, step)
        if len(first) <= len(history):
            raise InputError(self._refusal(first, history))
        self._seed, self._run = seed, first[: len(history) + 1]
        turns = [turn for turn, _ in self._run]
        return Opening(turns, hasattr(simulator, "reseed"), self._discount, self._horizon)

    def _record(self, history: Sequence[Any]) -> Player:
        """Repeat a history, and go on a little by the script, to show any stray randomness."""
        run: list[tuple[Turn, Any]] = []
        action = None
        while True:
            turn = yield action
            if not isinstance(turn, Turn):
                raise SimulatorError(f"step {len(run)} gave {turn!r}, which is not a Turn")
            wanted = history[len(run)] if len(run) < len(history) else turn.default
            index = index_of(wanted, list(turn.actions))
            ended = not len(turn.actions) or len(run) >= len(history) + 100
            if ended or (index < 0 and len(run) < len(history)):
                return [*run, (deepcopy(turn), None)]
            action = turn.actions[index if index >= 0 else len(run) % len(turn.actions)]
            run.append(deepcopy((turn, action)))

    @staticmethod
    def _refusal(run: list[tuple[Turn, Any]], history: Sequence[Any]) -> str:
        step, legal = len(run) - 1, run[-1][0].actions
        there = f"the actions there are {list(legal)!r}" if len(legal) else "the run is over"
        return f"step {step} of the history is {history[step]!r}, but {there}"

    def restore(self) -> None:
        """Put a simulator with `reset` back at the opened point, so that its run can go on."""
        if hasattr(simulator := self._simulators[0], "reset"):
            simulator.reset(self._seed)
            for _, action in self._run[:-1]:
                simulator.step(action)

    def run(self, jobs: Sequence[Job]) -> list[Trajectory]:
        queue, done = iter(enumerate(jobs)), {}

        def work(simulator: Any) -> None:
            try:
                for number, job in queue:
                    done[number] = self.do(simulator, job)
            finally:
                list(queue)  # after a failure, the other copies stop too

        if self.copies == 1:
            return [self.do(self._simulators[0], job) for job in jobs]
        with ThreadPoolExecutor(self.copies - 1) as pool:
            others = pool.map(work, self._simulators[1:])
            work(self._simulators[0])
            list(others)
        return [done[number] for number in range(len(jobs))]

    def do(self, simulator: Any, job: Job) -> Trajectory:
        """Do one job on one copy."""
        if job.mode != MATCH:
            return play(simulator, self._seed, self._follow(simulator, job, 1))
        for tried in range(job.tries):
            seed = (job.seed + tried) % 2**31
            if trajectory := play(simulator, seed, self._follow(simulator, job, tried + 1)):
                return trajectory
        return Trajectory(job.tries, (), (), 0.0, 0)

    def _follow(self, simulator: Any, job: Job, tried: int) -> Player:
        mode, seed, plan, dice, scripted, _ = job
        now, turn = len(self._run) - 1, (yield None)
        for step, (earlier, action) in enumerate(self._run):
            if mode != MATCH:
                if turn != earlier:
                    _require_same(turn, earlier, step)
            elif turn.observation != earlier.observation or turn.actions != earlier.actions:
                return None
            if step < now:
                turn = yield action
        if mode == RESEED:
            simulator.reseed(seed)

        turns: list[int] = []
        rewards: list[float] = []
        end = self._horizon or limits.STEPS + 1
        children = range(0, ENTRY if plan else 0, ENTRY)
        while True:
            actions, _, observation, default = turn[:4]
            count = len(actions) if len(rewards) < end else 0
            menu, sight = _digest(actions), _digest(observation)
            for at in children if count else ():
                if not rewards or (plan[at] == menu and plan[at + 1] in (sight, 0)):
                    break
            else:
                at = -1
            usual = index_of(default, actions) if default is not None and count else -1
            turns += menu, sight, count, usual, plan[at + 2] if at >= 0 else -1
            if at < 0:
                break
            if plan[at + 3]:
                simulator.reseed(plan[at + 3])
            children = range(ENTRY * plan[at + 4], ENTRY * (plan[at + 4] + plan[at + 5]), ENTRY)
            turn = yield (action := actions[plan[at + 2]])
            if not math.isfinite(turn.reward):
                raise not_finite(action, turn.reward)
            rewards.append(turn.reward)

        last, steps, tail, weight = list(actions), len(rewards), 0.0, 1.0
        (multiplier, modulus), discount = DICE, self._discount
        while count and steps < end:
            if default is None or not scripted:
                dice = dice * multiplier % modulus
                default = actions[dice % count]
            elif default not in actions and index_of(default, actions) < 0:
                raise SimulatorError(
                    f"the default {default!r} is not among the actions {actions!r}"
                )
            action = default
            actions, reward, _, default = (yield action)[:4]
            if reward - reward != 0:
                raise not_finite(action, reward)
            tail, weight, steps, count = (
                tail + weight * reward,
                weight * discount,
                steps + 1,
                len(actions),
            )
        if count and not self._horizon:
            raise endless()
        return Trajectory(tried, turns, rewards, tail, steps, last)
