"""What the two networks see. Neither sees a threat before it appears."""

import math
from typing import Annotated

import numpy as np

from mcts_plugins.air_defence.shots import (
    BEARINGS,
    CHOICES,
    ILLUMINATION,
    IMPACT,
    LAST_SPAN,
    SHIPS,
    Raid,
    Rules,
)
from mcts_server import StructArray, StructRow, TypedStruct, jit

_OF_THREAT, _OF_SHIP = 12, 8
ROW = _OF_THREAT + SHIPS * _OF_SHIP
PAIR = 3  # the memo's inputs for one ship and one threat
_LAST_LAUNCH = IMPACT - 1 - ILLUMINATION
_PRICE = 0.03  # of an interceptor, in probability of a leak
_NEAR = 10  # seconds between threats that compete for an illuminator
_MIDCOURSE = 35  # an age at which most ships that can help have a threat in reach
_ByAge = Annotated[np.ndarray, "f8", IMPACT + 1]


class Plans(StructRow):
    """The least chance that a threat leaks if no other needs the illuminators still free."""

    track: int
    ready: int  # the least age that is planned for
    barred: Annotated[np.ndarray, "i8", SHIPS]  # bit j bars an intercept at age j
    free: _ByAge  # with any shots
    priced: _ByAge  # with a price on each
    alone: _ByAge  # with its target's own
    helped: _ByAge  # with the other ships'


class Scratch(TypedStruct):
    plans: StructArray[Plans]  # [threat, place] the latest, which most states share


def workspace(threats: int) -> Scratch:
    """The scratch space of `by_threat`."""
    plans = Plans.zeros((threats, CHOICES))
    plans[:] = 1
    plans["track"] = -1
    return Scratch(plans=plans)


@jit(inline=True, fastmath={"nnan", "nsz"})
def _plan_alone(self: Rules, state: Raid, threat: int, ready: int) -> Plans:
    """A threat's plans from the age `ready` on, worked out unless they are known."""
    track, age = state.track[threat], state.time - state.appears[threat]
    # A state, and those after a shot from each ship, keep their plans apart.
    place = (state.stock[0] + 2 * state.stock[1] + 3 * state.stock[2]) % CHOICES
    leak: Plans = self.scratch.plans[threat, place]
    known = leak.track == track and leak.ready <= ready
    for ship in range(SHIPS):
        barred = state.busy[ship] << age if state.stock[ship] else -1
        known &= (barred ^ leak.barred[ship]) >> ready == 0
        leak.barred[ship] = barred
    leak.track, leak.ready = track, ready
    free = priced = alone = helped = 1.0
    for launch in range(-1 if known else _LAST_LAUNCH, ready - 1, -1):
        for ship in range(SHIPS):
            meet = launch + self.tables.flight[track, launch, ship]
            if meet > launch and not leak.barred[ship] >> meet & 1:
                miss = 1 - self.tables.kill[track, launch, ship]
                free = min(free, miss * leak.free[meet])
                priced = min(priced, miss * leak.priced[meet] + _PRICE)
                if ship == track // BEARINGS:
                    alone = min(alone, miss * leak.alone[meet])
                else:
                    helped = min(helped, miss * leak.helped[meet])
        leak.free[launch], leak.priced[launch] = free, priced
        leak.alone[launch], leak.helped[launch] = alone, helped
    return leak


@jit(inline=True)
def _describe_ship(self: Rules, state: Raid, threat: int, ship: int, out: np.ndarray) -> None:
    """Its interceptors, and the threats that fly at it: all, and those before, with and after."""
    out[0] = state.stock[ship]
    out[1] = 1 / (1 + state.stock[ship])
    for other in range(state.seen):
        if state.alive[other] and state.track[other] // BEARINGS == ship:
            out[2] += 1 - state.kill[other]
            if other != threat:
                gap = (state.appears[other] - state.appears[threat]) / _NEAR
                for i in range(3):
                    out[3 + i] += (1 - state.kill[other]) * max(0.0, 1 - abs(gap + 1 - i))


@jit
def by_threat(self: Rules, state: Raid, out: np.ndarray) -> None:
    """A row for each live threat. Ships go by their role, so a mirror image looks the same."""
    at = 0
    for threat in range(state.seen):
        if not state.alive[threat]:
            continue
        row, at = out[at : at + ROW], at + ROW
        track, age = state.track[threat], state.time - state.appears[threat]
        ready = age + (threat < state.turn)  # its age when it can next be shot at
        if state.due[threat]:
            ready = state.due[threat] - state.appears[threat]
        leak = _plan_alone(self, state, threat, ready)
        miss, target = 1 - state.kill[threat], track // BEARINGS
        row[0], row[1], row[2] = miss, ready, ready - age
        row[3] = math.sqrt(miss * leak.free[ready])
        row[4] = math.sqrt(miss * leak.priced[ready])
        row[5] = math.sqrt(miss * leak.alone[ready])
        row[6] = math.sqrt(miss * leak.helped[ready])
        row[7] = miss * leak.free[ready]
        row[8] = self.threats - state.seen
        row[9] = LAST_SPAN - state.time if state.seen < self.threats else 0
        row[10] = target == 1
        row[11] = state.stock[0] + state.stock[1] + state.stock[2]
        east = self.tables.distance[track, 0, 2] < self.tables.distance[track, 0, 0]
        nearer = 2 * east if target == 1 else 1
        for role, ship in enumerate((target, nearer, SHIPS - target - nearer)):
            part = row[_OF_THREAT + role * _OF_SHIP :]
            _describe_ship(self, state, threat, ship, part)
            part[6] = self.tables.kill[track, ready, ship]
            part[7] = self.tables.kill[track, _MIDCOURSE, ship]


@jit
def by_pair(self: Rules, state: Raid, out: np.ndarray) -> None:
    """The memo's: range, closing speed, and the kill probability of a shot in flight."""
    for threat in range(state.seen):
        if state.alive[threat]:
            ranges = self.tables.distance[state.track[threat], state.time - state.appears[threat] :]
            for ship in range(SHIPS):
                at = (threat * SHIPS + ship) * PAIR
                out[at] = ranges[0, ship]
                out[at + 1] = ranges[0, ship] - ranges[1, ship]
                out[at + 2] = state.kill[threat] * (state.shooter[threat] == ship)
