"""The report's prototype (§3.2): four blue against ten hidden red. Every figure is notional."""

import math
from dataclasses import replace
from itertools import product
from random import Random
from typing import Any

import numpy as np

from mcts_server import jit
from mcts_server.engagement import (
    CONTACT,
    DEATH,
    Battle,
    Forces,
    State,
    advance,
    believed_position,
    distance_to,
    is_over,
    is_placed,
    order_attack,
    order_move,
    position,
    score,
    shuffle,
)
from mcts_server.scenario import ANY, Box, Entity, Scenario, Weapon

_HUNT, _CONCENTRATE = range(2)
_TURN = 10.0  # seconds between decisions
_HALF = 100.0  # m: half the side of the square
_CIRCLE = 10.0  # m: the radius of the circle to concentrate on
_PACE = 5.0  # m/s


@jit
def _hunt(f: Forces, state: State, blue: int, rng: Any) -> None:
    """Attack the nearest known enemy; with none, make for a random point."""
    nearest, target = math.inf, -1
    for red in range(f.first[1], f.first[2]):
        distance = distance_to(state, blue, *believed_position(state, 0, red))
        if is_placed(state.contacts[0, red]) and distance < nearest:
            target, nearest = red, distance
    searching = state.orders[blue].target < 0 and state.entities[blue].until < math.inf
    if target >= 0:
        order_attack(state, blue, f.traits[blue].first_slot, target)
    elif not searching or state.time % _TURN == 0:
        order_move(state, blue, rng.uniform(-_HALF, _HALF), rng.uniform(-_HALF, _HALF))


@jit
def _concentrate(f: Forces, state: State) -> None:
    """Send each unit to the nearest point of a circle about their centre of mass."""
    x = y = 0.0
    for blue in range(f.first[1]):
        share = state.entities[blue].strength / state.living[0]
        x, y = x + position(state, blue)[0] * share, y + position(state, blue)[1] * share
    for blue in range(f.first[1]):
        own_x, own_y = position(state, blue)
        bearing = math.atan2(own_y - y, own_x - x)
        order_move(state, blue, x + _CIRCLE * math.cos(bearing), y + _CIRCLE * math.sin(bearing))


@jit
def _always_hunt(sim: Any, state: State, rng: Any) -> int:
    return _HUNT


@jit
def _always_concentrate(sim: Any, state: State, rng: Any) -> int:
    return _CONCENTRATE


@jit(inline=True)
def _contacts(sim: Any, state: State) -> int:
    contacts = 0
    for red in range(sim.forces.first[1], len(state.entities)):
        contacts += is_placed(state.contacts[0, red])
    return contacts


class Skirmish(Battle):
    """At 0, 10 and 20 s, have all four hunt or concentrate. The run ends at 30 s."""

    labels = ("hunt", "concentrate")
    feature_names = ("time (s)", "own soldiers", "enemy soldiers", "contacts")
    feature_count = len(feature_names)

    def __init__(self) -> None:
        ours, theirs = Weapon("rifle", 50, 1, {ANY: 0.1}), Weapon("rifle", 45, 1, {ANY: 0.15})
        blue = Entity("Blue", "Blue", 0, 0, speed=_PACE, sensor_range=60, weapons=[ours])
        red = replace(blue, side="Red", speed=0, weapons=[theirs], detected=False)
        square, corners = Box(-_HALF, -_HALF, _HALF, _HALF), product((-30, 30), repeat=2)
        entities = [
            *(
                replace(blue, id=f"Blue{n}", name="", x=x, y=y)
                for n, (x, y) in enumerate(corners, 1)
            ),
            *(replace(red, id=f"Red{n}", name="", box=square) for n in range(1, 11)),
        ]
        super().__init__(Scenario(entities, stop_time=3 * _TURN), "Blue")
        self.policies = {"hunt": _always_hunt, "concentrate": _always_concentrate}

    def legal(self, state: State, out: np.ndarray) -> int:
        out[0], out[1] = _HUNT, _CONCENTRATE
        return 0 if is_over(self.forces, state) else 2

    def apply(self, state: State, action: int, rng: Random) -> float:
        f, until = self.forces, state.time + _TURN
        shuffle(f, state, rng)  # so that the report's chance nodes have outcomes to draw
        if action == _CONCENTRATE:
            _concentrate(f, state)
        while state.time < until and not is_over(f, state):
            for blue in range(f.first[1] if action == _HUNT else 0):
                _hunt(f, state, blue, rng)
            advance(f, state, until, DEATH | CONTACT, 1)
        return score(f, state) if is_over(f, state) else 0.0

    def view(self, state: State, player: int) -> int:
        return (state.living[0] * 16 + state.living[1]) * 16 + _contacts(self, state)

    def encode(self, state: State, out: np.ndarray) -> None:
        out[0], out[1], out[2] = state.time, state.living[0], state.living[1]
        out[3] = _contacts(self, state)
