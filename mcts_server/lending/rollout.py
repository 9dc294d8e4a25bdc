"""What a job does at the present: it follows its plan, and rolls out from where that ends."""

import math
from collections.abc import Sequence
from copy import deepcopy
from operator import mul
from random import Random
from typing import Any, NamedTuple

from mcts_server import limits
from mcts_server.errors import SimulatorError
from mcts_server.lending.contract import Turn
from mcts_server.lending.driver import Routine
from mcts_server.lending.protocol import (
    BY_POLICY,
    ENTRY,
    GIVEN,
    NUMBERS,
    RESEED,
    ROLLOUT_GENERATOR,
    Bound,
    Job,
    Opening,
    Trajectory,
    Visit,
)
from mcts_server.lending.values import (
    default_index,
    frozen,
    index_of,
    measures_of,
    numbers,
    numbers_in,
    per_player,
    same,
    stable_hash,
)
from mcts_server.measures import RETURN
from mcts_server.simulators.attributes import require_in_range

_PLAIN = int, str  # actions that can be compared at once


def never_ends() -> SimulatorError:
    """The error for a run that outlasts `limits.STEPS`."""
    return SimulatorError(
        f"a run went on for {limits.STEPS:,} steps. A search of it needs a horizon, a lookahead or "
        "a discount below 1. An episode ends only at a turn without actions, or as rewards fade"
    )


def do_job(simulator: Any, opening: Opening, job: Job, reach: Routine) -> Routine:
    """Returns the job's trajectory, or None if `reach` returns None in place of the present.

    The rollout is written in line, since each generator that a step passes through slows it.
    """
    if (turn := (yield from reach)) is None:
        return None
    if job.mode == RESEED:
        simulator.reseed(job.seed)
    players = opening.players
    planned, turn, left = yield from _follow_plan(simulator, players, job, turn)
    listed = list(turn.actions)

    rollout_seed, (multiplier, modulus) = job.rollout_seed, ROLLOUT_GENERATOR
    scripted, estimates, discount = job.scripted, job.estimates, opening.discount
    parts, joined = list(reversed(job.parts)), []
    rewards, weights, weight = [], [], 1.0
    pending = joining = turn.pending  # the rollout begins within a joint action
    most = limits.STEPS + job.horizon
    for _ in range(most):
        width = len(actions := turn.actions)
        if not (left and width) or (turn.value is not None and estimates and not pending):
            break
        action = turn.default
        part = parts.pop() if joining and parts else BY_POLICY
        if part is not BY_POLICY and (place := index_of(part, actions)) >= 0:
            action = actions[place]
        elif opening.samples and not same(part, BY_POLICY):
            action = part
        elif action is None or not scripted:
            rollout_seed = rollout_seed * multiplier % modulus
            action = actions[rollout_seed % width]
        elif type(action) not in _PLAIN or action not in actions:
            action = actions[default_index(turn)]
        if joining and job.lists_parts:
            joined.append(frozen(turn._replace(default=action)))
        turn = yield action
        rewards.append(turn.reward if players == 1 else per_player(turn.reward, players))
        weights.append(weight)
        if not (pending := turn.pending):
            left, weight, joining = left - 1, weight * discount, False
    if len(rewards) == most or (width and not (left or job.horizon)):
        raise never_ends()

    steps = len(planned.visits) - 1 + len(rewards)
    if turn.value is not None and estimates and width:
        rewards.append(per_player(turn.value, players, "value"))
        weights.append(weight)
    tail = _weighted_sum(weights, rewards, players)
    visits, unlisted, reals = planned
    return Trajectory(visits, tail, steps, 0, 1, listed, measures_of(turn), joined, unlisted, reals)


class _Planned(NamedTuple):
    """The fields of a trajectory that tell how its plan went."""

    visits: list[Visit]
    unlisted: list[Any]
    numbers: list[list[float]]


def _follow_plan(simulator: Any, players: int, job: Job, turn: Turn) -> Routine:
    """Returns how the plan went, the turn at which it ended, and the decisions left to take."""
    plan, left = job.plan, job.horizon or limits.STEPS + 1
    visits, unlisted, reals = planned = _Planned([], [], [])
    rewards = [0.0] * players
    candidates = range(0, ENTRY if plan else 0, ENTRY)
    recalled: dict[int, tuple[int, int]] = {}  # each player's last hash and action
    while True:
        actions = turn.actions
        width = len(actions) if left else 0
        listed, seen = stable_hash(actions), stable_hash(turn.observation)
        if players > 1:  # the plan branches on what the mover knows, which others may not
            mover = int(turn.player)
            seen = stable_hash((mover, len(visits), recalled.get(mover), listed, seen))
        if job.lists_numbers:
            reals.append(numbers_in(turn.observation)[:NUMBERS])
        taken = -1
        for at in candidates if width else ():
            actions_hash, observation_hash, action, reseed, first, children = plan[at : at + ENTRY]
            if job.bounds and not _within(job.bounds, at // ENTRY, reals[-1]):
                continue
            if not visits or (actions_hash == listed and observation_hash in (seen, 0)):
                taken, candidates = action, range(ENTRY * first, ENTRY * (first + children), ENTRY)
                if reseed:
                    simulator.reseed(reseed)
                break
        default = default_index(turn) if width and turn.default is not None else -1
        priors = () if turn.priors is None or not width else numbers(turn.priors, "priors")
        player, pending = turn.player, bool(turn.pending)
        visits.append(Visit(listed, seen, width, default, taken, player, pending, rewards, priors))
        if taken < 0:
            return planned, turn, left
        recalled[player] = seen, taken
        if taken < GIVEN:
            turn = yield actions[taken]
        else:
            chosen = job.action if taken == GIVEN else simulator.sample_action(Random(taken))
            unlisted.append(deepcopy(chosen))
            turn = yield chosen
        rewards = per_player(turn.reward, players)
        left -= not turn.pending


def _within(bounds: Sequence[Bound], place: int, seen: Sequence[float]) -> bool:
    return all(
        above == (number < len(seen) and seen[number] > threshold)
        for entry, number, threshold, above in bounds
        if entry == place
    )


def _weighted_sum(weights: list[float], rewards: list[Any], players: int) -> list[float]:
    try:
        if players == 1 and math.isfinite(total := math.fsum(map(mul, weights, rewards))):
            return [total]
    except (TypeError, ValueError, OverflowError):  # `per_player` says what is wrong, if anything
        pass
    rows = [per_player(reward, players) for reward in rewards] or [[0.0] * players]
    return [math.fsum(map(mul, weights, column)) for column in zip(*rows, strict=True)]


def kept_in_range(routine: Routine, opening: Opening) -> Routine:
    """Let a routine see a run from its start, and test the return if the run ends."""
    try:
        turn = yield next(routine)
        earned, weight = per_player(turn.reward, opening.players)[0], 1.0
        while len(turn.actions):
            turn = yield routine.send(turn)
            earned += weight * per_player(turn.reward, opening.players)[0]
            weight *= 1.0 if turn.pending else opening.discount
        require_in_range(earned, opening.ranges[RETURN])
        routine.send(turn)
    except StopIteration as stop:
        return stop.value


def for_a_time(routine: Routine, opening: Opening, job: Job, past: int) -> Routine:
    """Let a routine see a run that ends `job.duration` after the present, `past` steps in."""
    try:
        action = next(routine)
        for _ in range(past + 1):
            action = routine.send(turn := (yield action))
        deadline = _time(turn) + job.duration
        while True:
            before, turn = _time(turn), (yield action)
            timed = len(turn.actions) or turn.time is not None
            if timed and not turn.pending and _time(turn) >= deadline:
                share = (deadline - before) / (_time(turn) - before) if before < deadline else 0.0
                turn = _last(turn, share, opening, job.estimates)
            action = routine.send(turn)
    except StopIteration as stop:
        return stop.value


def _last(turn: Turn, share: float, opening: Opening, estimates: bool) -> Turn:
    """The first turn past a deadline, as the end of the run.

    Rivals reach it at different times. Its value makes up for that; without one, only the share of
    its reward that fell before the deadline counts.
    """
    rewards = per_player(turn.reward, opening.players)
    if turn.value is not None and estimates and len(turn.actions):
        values = per_player(turn.value, opening.players, "value")
        rewards = [r + opening.discount * v for r, v in zip(rewards, values, strict=True)]
    else:
        rewards = [share * reward for reward in rewards]
    return turn._replace(actions=(), reward=rewards)


def _time(turn: Turn) -> float:
    if turn.time is None:
        raise SimulatorError("a look-ahead in time needs the clock in every turn: Turn(time=...)")
    return turn.time
