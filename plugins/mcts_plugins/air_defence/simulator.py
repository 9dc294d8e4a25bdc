"""The rules of a raid."""

from random import Random
from types import MappingProxyType

import numpy as np

from mcts_plugins.air_defence import baselines, features
from mcts_plugins.air_defence.shots import (
    CHOICES,
    FIRST_SPAN,
    HOLD,
    ILLUMINATION,
    IMPACT,
    LAST_SPAN,
    SHIPS,
    TRACKS,
    Raid,
    flight_time,
    kill_probability,
    tables,
)
from mcts_server import Compiled, InputError, jit, limits, mix

_BOOKING = 2 ** (2 * ILLUMINATION - 1) - 1  # the seconds too close to one intercept, as bits
_MEMO_THREATS = 8
# No order is random, survival is 0 or 1, and a raid has some hundred orders to stray in.
_RAID = {"samples": 1, "bounds": (0.0, 1.0), "explore": 0.03}


@jit
def _draw_unseen(self: "AirDefence", state: Raid, now: int, rng: Random) -> None:
    """Draw the threats that appear after second `now`, in the order of their appearance."""
    unseen = self.threats - state.seen
    if unseen == 0:
        return
    span, draw = FIRST_SPAN, rng.random()
    while draw >= self.spans[now + 1, unseen, span - FIRST_SPAN]:
        span += 1
    for threat in range(state.seen, self.threats):
        second, place = now + 1 + rng.randrange(span - now), threat
        while place > state.seen and state.appears[place - 1] > second:
            state.appears[place] = state.appears[place - 1]
            place -= 1
        state.appears[place] = second
        state.track[threat] = rng.randrange(TRACKS)  # independent of the seconds, so not sorted


def _span_beliefs(threats: int) -> np.ndarray:
    """P(span ≤ FIRST_SPAN + i) at [seconds that have begun, threats yet to appear, i]."""
    spans = np.arange(FIRST_SPAN, LAST_SPAN + 1)
    to_come = np.maximum(spans + 1 - np.arange(LAST_SPAN + 1)[:, None, None], 1e-300)
    logs = np.arange(threats + 1)[:, None] * np.log(to_come) - threats * np.log(spans + 1)
    sums = np.exp(logs - logs.max(axis=2, keepdims=True)).cumsum(axis=2)
    return sums / sums[:, :, -1:]


@jit(inline=True)
def _pass_turn(self: "AirDefence", state: Raid, first: int) -> None:
    """Turn to the oldest threat from `first` on that can be shot at, or to `seen` if none can."""
    for threat in range(first, state.seen):
        if state.alive[threat] and not state.due[threat]:
            for ship in range(SHIPS):
                if flight_time(self, state, threat, ship):
                    state.turn = threat
                    return
    state.turn = state.seen


@jit(inline=True)
def _shot_draw(state: Raid, threat: int, rng: Random) -> float:
    """The draw that decides a shot.

    A redrawn world fixes it in advance for the nth shot at each threat. Rival orders then meet the
    same draws however their timing differs, so a search can tell them apart in far fewer runs.
    """
    state.shots[threat] += 1
    if not state.shot_seed:
        return rng.random()
    return (mix(state.shot_seed, threat << 8 | state.shots[threat]) & 2**53 - 1) / 2**53


@jit
def _advance(self: "AirDefence", state: Raid, rng: Random) -> None:
    """Let seconds pass until a shot is legal, or the raid is over."""
    while state.turn == state.seen and not state.over:
        state.time += 1
        for ship in range(SHIPS):
            state.busy[ship] >>= 1
        for threat in range(state.seen):
            if not state.alive[threat]:
                continue
            if state.due[threat] == state.time > 0:
                if _shot_draw(state, threat, rng) < state.kill[threat]:
                    state.alive[threat] = False
                    state.left -= 1
                state.due[threat], state.kill[threat], state.shooter[threat] = 0, 0.0, 0
            elif state.time - state.appears[threat] == IMPACT:
                state.over = True
        while state.seen < self.threats and state.appears[state.seen] == state.time:
            state.alive[state.seen] = True
            state.seen += 1
        state.over |= state.left == 0
        if not state.over:
            _pass_turn(self, state, 0)


class AirDefence(Compiled):
    """Three ships survive a raid, for a return of 1, only if they destroy every missile.

    A decision is one second's orders: fire or hold for each threat that can be shot at, oldest
    first, and then "wait". Threats are numbered as they appear.
    """

    max_actions = CHOICES
    markov = True
    return_range = 0.0, 1.0
    policy = baselines.threshold
    policies = MappingProxyType(
        {name: getattr(baselines, name) for name in ("heuristic", "random", "threshold")}
    )
    encode = features.by_threat
    training = MappingProxyType({**_RAID, "episodes": 150_000, "shared": (48,), "trace_decay": 0.3})

    def __init__(self, threats: int = 8, interceptors: int = 8) -> None:
        for name, value in (("threats", threats), ("interceptors", interceptors)):
            if not 1 <= value <= limits.THREATS:
                raise InputError(f"{name} must be from 1 to {limits.THREATS:,}, not {value}")
        self.threats, self.interceptors = int(threats), int(interceptors)
        self.tables, self.spans = tables(), _span_beliefs(threats)
        orders = [*(f"ship {ship} fires at" for ship in range(SHIPS)), "hold for"]
        self.labels = (*(f"{o} threat {i}" for i in range(threats) for o in orders), "wait")
        self.wait = threats * CHOICES
        self.feature_rows, self.feature_count = self.threats, self.threats * features.ROW
        self.scratch = features.workspace(threats)
        self.blank = Raid(
            left=threats,
            shots=np.zeros(threats, np.int8),
            stock=np.full(SHIPS, interceptors),
            busy=np.zeros(SHIPS, np.int64),
            appears=np.zeros(threats, np.int8),
            track=np.zeros(threats, np.int8),
            alive=np.zeros(threats, bool),
            due=np.zeros(threats, np.int8),
            shooter=np.zeros(threats, np.int8),
            kill=np.zeros(threats),
        )

    def for_network(self, network: str) -> "AirDefence":
        """This raid as the memo's network sees it, or the default one."""
        if network != "memo":
            return self
        return self.using(
            encode=features.by_pair,
            feature_count=max(self.threats, _MEMO_THREATS) * SHIPS * features.PAIR,
            training={**_RAID, "episodes": 40_000},
        )

    def curriculum(self) -> list["AirDefence"]:
        """Raids to train on in turn: as in the memo, smaller ones too."""
        smaller = [AirDefence(n, self.interceptors) for n in (1, 2, 4) if n < self.threats]
        return [*smaller, *[self] * 5]

    def start(self, state: Raid, rng: Random) -> None:
        _draw_unseen(self, state, state.time, rng)
        _advance(self, state, rng)

    def redraw(self, state: Raid, rng: Random) -> None:
        _draw_unseen(self, state, state.time, rng)
        state.shot_seed = 1 + rng.randrange(2**52)

    def view(self, state: Raid, player: int) -> int:
        seen = mix(state.time, (state.seen << 16 | state.turn) << 1 | state.ordering)
        for ship in range(SHIPS):
            seen = mix(seen, state.busy[ship] << 16 | state.stock[ship])
        for i in range(state.seen):
            if state.alive[i]:
                threat = (i << 8 | state.track[i]) << 8 | state.appears[i]
                seen = mix(seen, (threat << 8 | state.due[i]) << 8 | state.shooter[i])
        return seen

    def midway(self, state: Raid) -> bool:
        return state.ordering

    def legal(self, state: Raid, out: np.ndarray) -> int:
        if state.over:
            return 0
        if state.turn == state.seen:
            out[0] = self.wait
            return 1
        count = 0
        for choice in range(CHOICES):
            if choice == HOLD or flight_time(self, state, state.turn, choice):
                out[count] = state.turn * CHOICES + choice
                count += 1
        return count

    def apply(self, state: Raid, action: int, rng: Random) -> float:
        state.ordering = action != self.wait
        if not state.ordering:
            _advance(self, state, rng)
            return 1.0 if state.left == 0 else 0.0
        threat, ship = state.turn, action - state.turn * CHOICES
        if ship != HOLD:
            flight = flight_time(self, state, threat, ship)
            state.due[threat] = state.time + flight
            state.kill[threat] = kill_probability(self, state, threat, ship)
            state.shooter[threat] = ship
            state.stock[ship] -= 1
            state.busy[ship] |= _BOOKING << (flight - ILLUMINATION + 1)
        _pass_turn(self, state, threat + 1)
        return 0.0
