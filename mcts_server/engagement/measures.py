"""The measures of a run. Its state keeps a `tally` of rounds and kills as they happen."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from mcts_server.engagement.battle.movement import position
from mcts_server.engagement.battle.order_kinds import WITHDRAW
from mcts_server.engagement.battle.pictures import ageing, fights, foe_numbers
from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import ENEMY, OTHER, OWN, Forces
from mcts_server.engagement.roster import Roster, speed_of
from mcts_server.measures import UNFINISHED
from mcts_server.native import jit
from mcts_server.scenario.types import Box, Entity

_PARTIES = "own", "enemy"
_TOTALS = (
    *("own_losses", "enemy_losses", "own_rounds", "enemy_rounds"),
    *("own_value_lost", "enemy_value_lost", "first_contact", "last_shot"),
    *("duration", UNFINISHED, "picture_age", "decisions", "late_orders"),
    *("objective_taken", "objective_time"),
)
_LOSSES, _ROUNDS, _VALUE_LOST = 0, 2, 4  # their places, to which a party is added
_FIRST_CONTACT, _LAST_SHOT, _DURATION, _UNFINISHED = range(6, 10)
_AGE, _DECISIONS, _LATE, _TAKEN, _TIME_TAKEN = range(10, 15)
_TIMES = "first_contact", "last_shot", "duration", "picture_age", "objective_time"
_COUNTS = "own_rounds", "enemy_rounds", "decisions", "late_orders"  # which have no most
_SPREADS = 5  # of a position's error, beyond which it is never drawn in practice
_MOST_TYPES = 32  # of all parties together, for which kills are counted by killer and victim


class MeasureLayout:
    """The names of a battle's measures, and where each is kept.

    They are the totals, losses by type, those that are in the tally, and those of the rules. The
    tally has rounds by party and weapon, and then kills by the party and type of killer and victim.
    """

    def __init__(self, roster: Roster, objective: bool, of_rules: Mapping[str, int]) -> None:
        pairs = [(roster.parties[roster.numbers[kind[0].id]], kind) for kind in roster.kinds]
        types = sorted({(party, kind[0].type) for party, kind in pairs})
        weapons = sorted({(p, w.name) for p, kind in pairs for e in kind for w in e.weapons})
        self.rounds = {key: at for at, key in enumerate(weapons)}
        self._types = {key: at for at, key in enumerate(types)}
        self._width = len(types) * (len(types) <= _MOST_TYPES)
        self.size = len(weapons) + max(self._width**2, 1)
        self.round_parties = np.array([party for party, _ in weapons], np.int64)

        totals = _TOTALS if objective else _TOTALS[:_TAKEN]
        lost = [(party, name) for party, name in types if name and party != OTHER]
        self._losses = {key: at for at, key in enumerate(lost, len(totals))}
        tallied = {
            f"{_PARTIES[p]}_rounds.{w}": at for (p, w), at in self.rounds.items() if p != OTHER
        }
        for party, (killer, *_) in pairs if self._width else ():
            tallied |= self._kills_by(party, killer)
        losses = [f"{_PARTIES[party]}_losses.{name}" for party, name in lost]
        self.names = *totals, *losses, *tallied, *of_rules
        self.tallied = np.array([*tallied.values()], np.int64)
        self.ruled = np.array([*of_rules.values()], np.int64)

    def places(self, party: int, type: str) -> tuple[int, int, int]:
        """The `losses`, `killer` and `victim` of an entity's traits."""
        at = self._types[party, type] * bool(self._width)
        return self._losses.get((party, type), -1), len(self.rounds) + at * self._width, at

    def _kills_by(self, party: int, killer: Entity) -> dict[str, int]:
        """The place of each kill of the opposing party that could happen."""
        return {
            f"{_PARTIES[party]}_kills.{killer.type}>{victim}": self.places(party, killer.type)[1]
            + at
            for (other, victim), at in self._types.items()
            if {party, other} == {OWN, ENEMY} and killer.type and victim
            if any(weapon.against(victim) for weapon in killer.weapons)
        }


def exposed(roster: Roster, horizon: float, unplaced: Collection[str]) -> list[list[Entity]]:
    """Those of each party that any fire could reach in the time, however the sides move.

    The `unplaced` may be anywhere.
    """

    def region(e: Entity, reach: float) -> tuple[float, float, float, float]:
        reach += speed_of(e) * horizon + _SPREADS * e.position_error + e.radius
        reach += math.inf if e.id in unplaced else 0.0
        box = e.box or Box(e.x, e.y, e.x, e.y)
        xs, ys = (e.x, box.min_x, box.max_x), (e.y, box.min_y, box.max_y)
        return min(xs) - reach, min(ys) - reach, max(xs) + reach, max(ys) + reach

    reached = set(unplaced)
    for side in range(len(roster.sides)):
        foes = roster.foes(side)
        if fire := [region(e, w.max_range + w.lethal_radius) for e in foes for w in e.weapons]:
            low, high = np.min(fire, axis=0)[:2], np.max(fire, axis=0)[2:]
            own = np.array([region(e, 0) for e in roster.side(side)]).reshape(-1, 4)
            inside = ((own[:, :2] <= high) & (own[:, 2:] >= low)).all(axis=1)
            reached.update(e.id for e in compress(roster.side(side), inside))
    return [[e for e in roster.party(party) if e.id in reached] for party in (OWN, ENEMY)]


def ranges(
    parties: Sequence[Sequence[Entity]], names: Sequence[str], horizon: float
) -> dict[str, tuple[float, float]]:
    """The least and the most of each of these measures but the counts, given who is `exposed`."""
    most: defaultdict[str, float] = defaultdict(float, dict.fromkeys(_TIMES, horizon))
    most[UNFINISHED] = most["objective_taken"] = 1.0
    for entities, ours, theirs in zip(parties, _PARTIES, _PARTIES[::-1], strict=True):
        for entity in entities:
            most[f"{ours}_losses"] += entity.strength
            most[f"{ours}_losses.{entity.type}"] += entity.strength
            most[f"{ours}_value_lost"] += entity.strength * entity.value
        for name in (name for name in names if name.startswith(f"{theirs}_kills.")):
            most[name] = most[f"{ours}_losses.{name.rpartition('>')[2]}"]
    return {name: (0.0, most[name]) for name in names if name.partition(".")[0] not in _COUNTS}


@jit
def _is_closing(f: Forces, state: State, number: int) -> bool:
    """Whether an entity on the move has further to go after this leg, or is nearing an enemy."""
    entity = state.entities[number]
    if entity.on_route and entity.waypoint + 1 < entity.last_waypoint:
        return True
    x, y = position(state, number)
    for other in foe_numbers(f, number):
        east, north = position(state, other)
        nearing = (east - x) * entity.vx + (north - y) * entity.vy > 0
        if nearing and state.entities[other].strength and fights(f, number, f.traits[other].kind):
            return True
    return False


@jit
def _is_unfinished(f: Forces, state: State) -> bool:
    """Whether anyone is still firing, or moving to where he might fight or take the objective."""
    open_objective = f.area_radius > 0 and (state.living[ENEMY] > 0 or state.taken == math.inf)
    for number in range(len(f.traits) if state.living[OWN] else 0):
        entity = state.entities[number]
        moving = entity.until < math.inf and state.orders[number].kind != WITHDRAW
        fighting = state.living[ENEMY] and (
            entity.engaged or (moving and _is_closing(f, state, number))
        )
        if entity.strength and (fighting or (moving and open_objective)):
            return True
    return False


@jit
def _picture_age(f: Forces, state: State) -> float:
    """The mean age of a contact, over all the time that it is on a commander's map."""
    seconds, weighted = state.contact_seconds, state.age_seconds
    for picture in range(len(f.pictures)):
        for enemy in range(len(f.traits) * f.pictures[picture].measured):
            more = ageing(state, state.contacts[picture, enemy])
            seconds, weighted = seconds + more[0], weighted + more[1]
    return weighted / seconds if seconds > 0 else math.nan


@jit
def _late_orders(f: Forces, state: State) -> int:
    """With those that are still on their way to the dead."""
    count = state.late_orders
    for number in range(f.first[1] * (f.sides[0].order_delay > 0)):
        for time in state.arrivals[number]:
            count += time < math.inf and state.entities[number].strength == 0
    return count


@jit
def measure(sim: Any, state: State, out: np.ndarray) -> None:
    """Write the measures of a run. A time is NaN for what never happened."""
    f: Forces = sim.forces
    out[:] = 0.0
    for number in range(len(f.traits)):
        traits, entity = f.traits[number], state.entities[number]
        if traits.party != OTHER:
            out[_LOSSES + traits.party] += entity.opening - entity.strength
            out[_VALUE_LOST + traits.party] += (entity.opening - entity.strength) * traits.value
        if traits.losses >= 0:
            out[traits.losses] += entity.opening - entity.strength
    for at, party in enumerate(sim.round_parties):
        if party != OTHER:
            out[_ROUNDS + party] += state.tally[at]
    unfinished, taken = _is_unfinished(f, state), state.taken < math.inf
    out[_FIRST_CONTACT] = state.first_contact if state.first_contact < math.inf else math.nan
    out[_LAST_SHOT], out[_UNFINISHED] = state.last_shot, unfinished
    out[_DURATION] = state.time if unfinished else max(state.last_shot, state.taken if taken else 0)
    out[_AGE], out[_LATE] = _picture_age(f, state), _late_orders(f, state)
    out[_DECISIONS] = state.decisions
    if f.area_radius > 0:
        out[_TAKEN], out[_TIME_TAKEN] = taken, state.taken if taken else math.nan
    first = len(out) - len(sim.ruled) - len(sim.tallied)
    for at, place in enumerate(sim.tallied):
        out[first + at] = state.tally[place]
    for at, word in enumerate(sim.ruled):
        out[first + len(sim.tallied) + at] = state.rules[word]
