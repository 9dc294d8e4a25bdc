"""The measures of a run. Its state keeps a `tally` of losses, rounds and kills as they happen."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from mcts_server.engagement.layout import WITHDRAW
from mcts_server.engagement.movement import position
from mcts_server.engagement.roster import Roster
from mcts_server.measures import UNFINISHED
from mcts_server.native import Struct, jit
from mcts_server.scenario.types import Box, Entity

_SIDES = "own", "enemy"
_TOTALS = (
    *("own_losses", "enemy_losses", "own_rounds", "enemy_rounds"),
    *("own_value_lost", "enemy_value_lost", "first_contact", "last_shot"),
    *("duration", UNFINISHED),
)
_OF_AN_OBJECTIVE = "objective_taken", "objective_time"
_TIMES = "first_contact", "last_shot", "duration", "objective_time"
_SPREADS = 5  # of a position's error, beyond which it is never drawn in practice
_MOST_TYPES = 32  # of the two sides together, for which kills are counted by killer and victim


class TallyLayout:
    """The places in a state's tally: losses by side and type, rounds by side and weapon, and then
    kills by the killer's and the victim's places for losses."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        kinds = [(int(k >= roster.first_kind[1]), kind) for k, kind in enumerate(roster.kinds)]
        types = sorted({(side, kind[0].type) for side, kind in kinds})
        weapons = sorted({(side, w.name) for side, kind in kinds for e in kind for w in e.weapons})
        self.losses = {key: at for at, key in enumerate(types)}
        self.rounds = {key: at for at, key in enumerate(weapons, len(types))}
        self._kills = len(types) + len(weapons)
        self._width = len(types) * (len(types) <= _MOST_TYPES)
        self.size = self._kills + max(self._width**2, 1)
        own_types, own_weapons = (sum(side == 0 for side, _ in keys) for keys in (types, weapons))
        self.ends = [0, own_types, len(types), len(types) + own_weapons, self._kills]  # of totals

    def places(self, side: int, type: str) -> tuple[int, int, int]:
        """The `losses`, `killer` and `victim` of an entity's traits."""
        at = self.losses[side, type]
        return at, self._kills + at * self._width, at * bool(self._width)

    def details(self) -> dict[str, int]:
        """The place of each measure that is not a total. Kills that cannot happen are left out."""
        found = {f"{_SIDES[s]}_losses.{name}": at for (s, name), at in self.losses.items() if name}
        found |= {f"{_SIDES[s]}_rounds.{name}": at for (s, name), at in self.rounds.items()}
        roster, effects = self._roster, list(self._roster.effects)
        for number, (killer, *_) in enumerate(roster.kinds if self._width else ()):
            side = int(number >= roster.first_kind[1])
            rows = [effects[roster.design(weapon)] for weapon in killer.weapons]
            for (other, victim), at in self.losses.items():
                harms = any(row[roster.types[victim]][1] >= 0 for row in rows)
                if other != side and killer.type and victim and harms:
                    name = f"{_SIDES[side]}_kills.{killer.type}>{victim}"
                    found[name] = self.places(side, killer.type)[1] + at
        return found

    def names(self, objective: bool) -> tuple[tuple[str, ...], np.ndarray]:
        """The names of the measures, and the places of those at the end that are in the tally."""
        details = self.details()
        names = *_TOTALS, *_OF_AN_OBJECTIVE * objective, *details
        return names, np.array([*details.values()], np.int64)


def exposed(roster: Roster, side: int, horizon: float) -> list[Entity]:
    """Those of a side that any enemy's fire could reach in the time, however both sides move."""

    def region(e: Entity, reach: float) -> tuple[float, float, float, float]:
        speed = max([e.speed, *(point.speed or 0 for point in e.route)])
        reach += speed * horizon + _SPREADS * e.position_error
        box = e.box or Box(e.x, e.y, e.x, e.y)
        xs, ys = (e.x, box.min_x, box.max_x), (e.y, box.min_y, box.max_y)
        return min(xs) - reach, min(ys) - reach, max(xs) + reach, max(ys) + reach

    fire = [
        region(e, w.max_range + w.lethal_radius) for e in roster.side(1 - side) for w in e.weapons
    ]
    if not fire:
        return []
    low, high = np.min(fire, axis=0)[:2], np.max(fire, axis=0)[2:]
    own = np.array([region(e, 0) for e in roster.side(side)]).reshape(-1, 4)
    reached = ((own[:, :2] <= high) & (own[:, 2:] >= low)).all(axis=1)
    return list(compress(roster.side(side), reached))


def ranges(
    sides: Sequence[Sequence[Entity]], names: Sequence[str], horizon: float
) -> dict[str, tuple[float, float]]:
    """The least and the most of each measure but the rounds, given who is `exposed`."""
    most: defaultdict[str, float] = defaultdict(float, dict.fromkeys(_TIMES, horizon))
    most[UNFINISHED] = most["objective_taken"] = 1.0
    for side, ours in enumerate(_SIDES):
        for entity in sides[side]:
            most[f"{ours}_losses"] += entity.strength
            most[f"{ours}_losses.{entity.type}"] += entity.strength
            most[f"{ours}_value_lost"] += entity.strength * entity.value
        for name in (name for name in names if name.startswith(f"{_SIDES[1 - side]}_kills.")):
            most[name] = most[f"{ours}_losses.{name.rpartition('>')[2]}"]
    return {name: (0.0, most[name]) for name in names if "_rounds" not in name.partition(".")[0]}


@jit
def _is_closing(f: Struct, state: Struct, number: int) -> bool:
    """Whether an entity on the move has further to go after this leg, or is nearing an enemy."""
    entity, traits = state.entities[number], f.traits[number]
    if entity.on_route and entity.waypoint + 1 < traits.last_waypoint:
        return True
    x, y = position(state, number)
    for other in range(f.first[1 - traits.side], f.first[2 - traits.side]):
        east, north = position(state, other)
        if state.entities[other].strength and (east - x) * entity.vx + (north - y) * entity.vy > 0:
            return True
    return False


@jit
def _is_unfinished(f: Struct, state: Struct) -> bool:
    """Whether anyone is still firing, or moving to where he might fight or take the objective."""
    open_objective = f.area_radius > 0 and (state.living[1] > 0 or state.taken == math.inf)
    for number in range(len(f.traits) if state.living[0] else 0):
        entity = state.entities[number]
        moving = entity.until < math.inf and state.orders[number].kind != WITHDRAW
        fighting = state.living[1] and (
            entity.engaged or (moving and _is_closing(f, state, number))
        )
        if entity.strength and (fighting or (moving and open_objective)):
            return True
    return False


@jit
def measure(sim: Any, state: Struct, out: np.ndarray) -> None:
    """Write the measures of a run. A time is NaN for what never happened."""
    f = sim.forces
    for total in range(4):
        out[total] = 0.0
        for at in range(f.tally_ends[total], f.tally_ends[total + 1]):
            out[total] += state.tally[at]
    out[4], out[5], out[7] = state.value_lost[0], state.value_lost[1], state.last_shot
    out[6] = state.first_contact if state.first_contact < math.inf else math.nan
    unfinished = _is_unfinished(f, state)
    decided = max(state.last_shot, state.taken if state.taken < math.inf else 0.0)
    out[8], out[9] = state.time if unfinished else decided, unfinished
    if f.area_radius > 0:
        out[10] = state.taken < math.inf
        out[11] = state.taken if state.taken < math.inf else math.nan
    for at in range(len(sim.tallied)):
        out[len(out) - len(sim.tallied) + at] = state.tally[sim.tallied[at]]
