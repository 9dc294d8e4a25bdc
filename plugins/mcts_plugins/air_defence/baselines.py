"""Policies that fire or hold for one threat at a time, with no look ahead."""

from random import Random

from mcts_plugins.air_defence.shots import (
    CHOICES,
    HOLD,
    SHIPS,
    TOLERANCE,
    Raid,
    Rules,
    flight_time,
    kill_probability,
)
from mcts_server import jit


@jit(inline=True)
def _myopic(self: Rules, state: Raid, least: float) -> int:
    """The shot with the most kill probability for each second of flight, of those above `least`."""
    threat = state.turn
    if threat == state.seen:
        return self.wait
    choice, best = HOLD, 0.0
    for ship in range(SHIPS):
        flight = flight_time(self, state, threat, ship)
        if flight:
            kill = kill_probability(self, state, threat, ship)
            if kill >= least - TOLERANCE and kill / flight > best + TOLERANCE:
                choice, best = ship, kill / flight
    return threat * CHOICES + choice


@jit
def heuristic(self: Rules, state: Raid, rng: Random) -> int:
    """The memo's myopic rule."""
    return _myopic(self, state, 0.0)


@jit
def threshold(self: Rules, state: Raid, rng: Random) -> int:
    """The myopic rule, without its long shots."""
    return _myopic(self, state, 0.40)


@jit
def random(self: Rules, state: Raid, rng: Random) -> int:
    """Each shot that is legal now is as likely as each that will be in reach later."""
    threat = state.turn
    if threat == state.seen:
        return self.wait
    weight = self.tables.later[state.track[threat], state.time - state.appears[threat]]
    for ship in range(SHIPS):
        weight += flight_time(self, state, threat, ship) > 0
    draw = rng.randrange(weight)
    for ship in range(SHIPS):
        draw -= flight_time(self, state, threat, ship) > 0
        if draw < 0:
            return threat * CHOICES + ship
    return threat * CHOICES + HOLD
