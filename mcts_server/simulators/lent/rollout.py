"""What a job does after the present: it follows its plan, and rolls out from where that ends."""

import math
from operator import mul
from typing import Any

from mcts_server import limits
from mcts_server.errors import SimulatorError
from mcts_server.simulators.lent.contract import Turn
from mcts_server.simulators.lent.protocol import DICE, Job, Opening, Trajectory, Visit
from mcts_server.simulators.lent.runs import Player
from mcts_server.simulators.lent.values import (
    default_index,
    index_of,
    measures_of,
    numbers,
    per_player,
    stable_hash,
)


def follow(simulator: Any, opening: Opening, job: Job, turn: Turn) -> Player:
    """Play on from `turn`, the present, and return the job's trajectory."""
    player = _follow(simulator, opening, job, turn)
    return _for_a_time(player, opening, job, turn) if job.duration else player


def never_ends() -> SimulatorError:
    """The error for a run that outlasts `limits.STEPS`."""
    return SimulatorError(
        f"a run went on for {limits.STEPS:,} steps. A search of it needs a horizon, a lookahead or "
        "a discount below 1. An episode ends only at a turn without actions, or as rewards fade"
    )


def _follow(simulator: Any, opening: Opening, job: Job, turn: Turn) -> Player:
    plan, players = job.plan, opening.players
    left = job.horizon or limits.STEPS + 1  # decisions
    visits: list[Visit] = []
    rewards = [0.0] * players
    candidates = plan[:1]
    while True:
        actions = turn.actions
        width = len(actions) if left else 0
        hashes = stable_hash(actions), stable_hash(turn.observation)
        taken = -1
        for actions_hash, observation_hash, action, reseed, first, children in candidates:
            matches = actions_hash == hashes[0] and observation_hash in (hashes[1], 0)
            if width and (matches or not visits):
                taken, candidates = action, plan[first : first + children]
                if reseed:
                    simulator.reseed(reseed)
                break
        default = default_index(turn) if width else -1
        priors = () if turn.priors is None or not width else numbers(turn.priors, "priors")
        visits.append(
            Visit(*hashes, width, default, taken, turn.player, bool(turn.pending), rewards, priors)
        )
        if taken < 0:
            break
        turn = yield actions[taken]
        rewards = per_player(turn.reward, players)
        left -= not turn.pending
    last = list(actions)
    tail, steps, measures = yield from _roll_out(opening, job, turn, left)
    return Trajectory(visits, tail, len(visits) - 1 + steps, 0, 1, last, measures)


def _roll_out(opening: Opening, job: Job, turn: Turn, left: int) -> Player:
    """Returns each player's discounted return, the steps taken, and the last turn's measures."""
    dice, (multiplier, modulus) = job.dice, DICE
    scripted, estimates, discount = job.scripted, job.estimates, opening.discount
    parts = list(reversed(job.parts))
    rewards, weights, weight = [], [], 1.0
    actions, _, _, action, value, _, pending, _, _, _ = turn
    for _ in range(limits.STEPS + job.horizon):
        if not (left and len(actions)) or (value is not None and estimates and not pending):
            break
        if parts and not pending:
            parts.clear()
        if parts and (place := index_of(parts.pop(), actions)) >= 0:
            action = actions[place]
        elif action is None or not scripted:
            dice = dice * multiplier % modulus
            action = actions[dice % len(actions)]
        else:
            action = actions[default_index(turn)]
        actions, reward, _, action, value, _, pending, _, _, _ = turn = yield action
        rewards.append(reward)
        weights.append(weight)
        if not pending:
            left, weight = left - 1, weight * discount
    else:
        raise never_ends()
    if not (left or job.horizon) and len(actions):
        raise never_ends()
    tail = _weighted_sum(weights, rewards, opening.players)
    if value is not None and estimates and len(actions):
        values = per_player(value, opening.players, "value")
        tail = [total + weight * estimate for total, estimate in zip(tail, values, strict=True)]
    return tail, len(rewards), measures_of(turn)


def _weighted_sum(weights: list[float], rewards: list[Any], players: int) -> list[float]:
    try:
        if players == 1 and math.isfinite(total := math.fsum(map(mul, weights, rewards))):
            return [total]
    except (TypeError, ValueError, OverflowError):  # `per_player` says what is wrong, if anything
        pass
    rows = [per_player(reward, players) for reward in rewards] or [[0.0] * players]
    return [math.fsum(map(mul, weights, column)) for column in zip(*rows, strict=True)]


def _for_a_time(player: Player, opening: Opening, job: Job, turn: Turn) -> Player:
    """Let a player see a run that ends after `job.duration` of simulated time."""
    deadline = _time(turn) + job.duration
    try:
        action = next(player)
        while True:
            before, turn = _time(turn), (yield action)
            timed = len(turn.actions) or turn.time is not None
            if timed and not turn.pending and _time(turn) >= deadline:
                share = (deadline - before) / (_time(turn) - before) if before < deadline else 0.0
                turn = _last(turn, share, opening, job.estimates)
            action = player.send(turn)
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
