"""One soldier's choice of weapon against riflemen (report §5.2). Every figure is notional."""

from random import Random
from typing import Any

import numpy as np

from mcts_server import Error, Struct, jit
from mcts_server.engagement import (
    SPENT,
    Battle,
    Intent,
    State,
    advance,
    deploy,
    duel_room,
    is_over,
    order_move,
    place,
    position,
    score,
    shuffle,
    solve_duel,
    wake,
)
from mcts_server.scenario import ANY, Entity, Scenario, Weapon

_RIFLE, _GRENADES = range(2)  # actions, and the soldier's slots
_BURSTS = (15, 3)
_PACE = 2.0  # m/s
_SPREAD = 25.0  # m: each rifleman is within this of the group's centre, along each axis
_HALT = 80.0  # m from the soldier, where the centre stops
_SIGHT = 2500.0  # m
_MOST = 1000  # rounds, or grenades


@jit
def _rifle(sim: Any, state: State, rng: Any) -> int:
    return _RIFLE if state.rounds[_RIFLE] else _GRENADES


@jit
def _grenades(sim: Any, state: State, rng: Any) -> int:
    return _GRENADES if state.rounds[_GRENADES] else _RIFLE


@jit
def _allocation(sim: Any, state: State, rng: Any) -> int:
    fires = sim.scratch
    solve_duel(sim.forces, state, fires, False)
    return fires.tag[fires.pick[0]] if fires.pick[0] >= 0 else _rifle(sim, state, rng)


@jit(inline=True)
def _range(sim: Any, state: State) -> float:
    return max(sim.start_range - _PACE * state.time, _HALT)


@jit
def _scatter(sim: Any, state: State, rng: Any) -> None:
    """Draw the riflemen's places in their group, which the soldier does not take in."""
    for red in range(1, len(state.entities)):
        aside, behind = rng.uniform(-_SPREAD, _SPREAD), rng.uniform(-_SPREAD, _SPREAD)
        place(state, red, aside, _range(sim, state) + behind, state.time)
    deploy(sim.forces, state, rng, 0.0, False, True)
    for red in range(1, len(state.entities)):
        x, y = position(state, red)
        order_move(state, red, x, y + _HALT - _range(sim, state))


class Grenadier(Battle):
    """Fire 15 rounds or 3 grenades, knowing how many riflemen are left and how much ammunition.

    The policy `priority` is a list with the rifle at its head. `rollout` is the search's policy.
    """

    labels = ("rifle", "grenades")
    feature_names = ("riflemen", "range (m)", "rounds left", "grenades left")
    feature_count = len(feature_names)

    def __init__(
        self,
        reds: int = 10,
        start_range: float = 400.0,
        rounds: int = 60,
        grenades: int = 12,
        rollout: str = "random",
    ) -> None:
        if not 1 <= reds <= 200:
            raise Error(f"reds must be from 1 to 200, not {reds}")
        if not _HALT <= start_range <= 2000:
            raise Error(f"start_range must be from {_HALT:g} to 2,000 m, not {start_range}")
        if not (0 <= rounds < _MOST and 0 <= grenades < _MOST and rounds + grenades):
            raise Error(f"rounds and grenades must each be from 0 to {_MOST - 1}, and not both 0")
        self.policies = {"priority": _rifle, "grenades": _grenades, "allocation": _allocation}
        if rollout not in (known := ["random", *self.policies]):
            raise Error(f"rollout must be one of {', '.join(known)}, not {rollout!r}")
        rifle = Weapon("rifle", 500, 2, {ANY: (0.06, 0.02)}, rounds=rounds)
        launcher = Weapon("grenades", 400, 8, {ANY: (0.35, 0.03)}, 30, grenades, lethal_radius=15)
        theirs = Weapon("rifle", 300, 4, {ANY: (0.02, 0.0)})
        seeing: dict[str, Any] = {"sensor_range": _SIGHT, "detected": True}
        entities = [Entity("Grenadier", "Blue", 0, 0, weapons=[rifle, launcher], **seeing)]
        entities += [
            Entity(f"Red{n + 1}", "Red", 0, start_range, speed=_PACE, weapons=[theirs], **seeing)
            for n in range(reds)
        ]
        scenario = Scenario(entities, stop_time=10 * _MOST + start_range / _PACE)
        super().__init__(scenario, "Blue", intent=Intent(own_losses=0))
        self.scratch = Struct(**duel_room(self.forces))
        self.start_range = float(start_range)
        self.policy = self.policies.get(rollout)

    def start(self, state: State, rng: Random) -> None:
        _scatter(self, state, rng)

    def redraw(self, state: State, rng: Random) -> None:
        _scatter(self, state, rng)

    def legal(self, state: State, out: np.ndarray) -> int:
        count = 0
        for weapon in range(0 if is_over(self.forces, state) else 2):
            out[count] = weapon
            count += state.rounds[weapon] > 0
        return count

    def apply(self, state: State, action: int, rng: Random) -> float:
        f, rounds = self.forces, state.rounds
        burst = min(rounds[action], _BURSTS[action])
        shuffle(f, state, rng)  # so that the report's chance nodes have outcomes to draw
        while True:
            kept, other = rounds[action] - burst, rounds[1 - action]
            rounds[action], rounds[1 - action] = burst, 0
            wake(state, 0)
            while not advance(f, state, f.duration, SPENT, 0):
                pass
            rounds[action], rounds[1 - action] = rounds[action] + kept, other
            if is_over(f, state) or rounds[_RIFLE] + rounds[_GRENADES] == 0:
                return score(f, state)
            if rounds[_RIFLE] and rounds[_GRENADES]:
                return 0.0
            action = _RIFLE if rounds[_RIFLE] else _GRENADES  # no choice is left
            burst = rounds[action]

    def view(self, state: State, player: int) -> int:
        return int(
            (state.living[1] * _MOST + state.rounds[_RIFLE]) * _MOST + state.rounds[_GRENADES]
        )

    def describe_choice(self, weapon: str) -> str:
        return "use the rifle" if weapon == "rifle" else "use grenades"

    def encode(self, state: State, out: np.ndarray) -> None:
        out[0], out[1] = state.living[1], _range(self, state)
        out[2], out[3] = state.rounds[_RIFLE], state.rounds[_GRENADES]
