"""The report's prototype (§3.2): four blue against ten hidden red. Every figure is notional."""

import math
from dataclasses import replace
from itertools import product
from random import Random
from typing import Any

import numpy as np

from mcts_server import Struct, jit
from mcts_server.engagement import (
    ANY,
    CONTACT,
    DEATH,
    Battle,
    Box,
    Entity,
    Scenario,
    Weapon,
    advance,
    apart,
    hide,
    is_over,
    score,
)

_HUNT, _CONCENTRATE = range(2)
_TURN = 10.0  # seconds between decisions
_HALF = 100.0  # m: half the side of the square
_CIRCLE = 10.0  # m: the radius of the circle to concentrate on
_PACE = 5.0  # m/s


@jit
def _hunt(f: Struct, state: Struct, blue: int, rng: Any) -> None:
    """Attack the nearest known enemy; with none, make for a random point."""
    entity, nearest = state.entities[blue], math.inf
    entity.target, entity.slot = -1, f.traits[blue].first_slot
    for red in range(f.own, len(f.traits)):
        other = state.entities[red]
        if other.alive and other.seen and apart(entity, other) < nearest:
            entity.target, nearest = red, apart(entity, other)
    if entity.target < 0 and entity.pace == 0:
        entity.goal_x, entity.goal_y = (
            _HALF * (2 * rng.random() - 1),
            _HALF * (2 * rng.random() - 1),
        )
        entity.pace = _PACE


@jit
def _concentrate(f: Struct, state: Struct) -> None:
    """Send each unit to the nearest point of a circle about their centre of mass."""
    x = y = 0.0
    for blue in range(f.own):
        x += state.entities[blue].x * state.entities[blue].alive / state.friends
        y += state.entities[blue].y * state.entities[blue].alive / state.friends
    for blue in range(f.own):
        entity = state.entities[blue]
        bearing = math.atan2(entity.y - y, entity.x - x)
        entity.goal_x, entity.goal_y = (
            x + _CIRCLE * math.cos(bearing),
            y + _CIRCLE * math.sin(bearing),
        )
        entity.target, entity.pace = -1, _PACE


@jit
def _always_hunt(sim: Any, state: Struct, rng: Any) -> int:
    return _HUNT


@jit
def _always_concentrate(sim: Any, state: Struct, rng: Any) -> int:
    return _CONCENTRATE


class Skirmish(Battle):
    """At 0, 10 and 20 s, have all four hunt or concentrate. The run ends at 30 s."""

    labels = ("hunt", "concentrate")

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

    def start(self, state: Struct, rng: Random) -> None:
        hide(self.forces, state, rng)

    def redraw(self, state: Struct, rng: Random) -> None:
        hide(self.forces, state, rng)

    def legal(self, state: Struct, out: np.ndarray) -> int:
        out[0], out[1] = _HUNT, _CONCENTRATE
        return 0 if is_over(self.forces, state) else 2

    def apply(self, state: Struct, action: int, rng: Random) -> float:
        f, until = self.forces, state.time + _TURN
        for blue in range(f.own):
            state.entities[blue].pace = 0.0
        if action == _CONCENTRATE:
            _concentrate(f, state)
        while state.time < until and not is_over(f, state):
            for blue in range(f.own if action == _HUNT else 0):
                _hunt(f, state, blue, rng)
            advance(f, state, self.scratch, until, DEATH | CONTACT, rng)
        return score(f, state) if is_over(f, state) else 0.0

    def view(self, state: Struct, player: int) -> int:
        contacts = 0
        for red in range(self.forces.own, len(state.entities)):
            contacts += state.entities[red].alive and state.entities[red].seen
        return (state.friends * 16 + state.enemies) * 16 + contacts
