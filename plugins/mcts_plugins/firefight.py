"""The fire-allocation duel as a simulator. Exact values are known, so it measures regret."""

from collections.abc import Sequence
from random import Random
from types import MappingProxyType
from typing import Any

import numpy as np

from mcts_server import Compiled, Error, TypedStruct, jit
from mcts_server.allocation import (
    BLUE,
    FAINT,
    RED,
    Choice,
    Duel,
    Fires,
    Unit,
    aim,
    approximate,
    pack,
    parse_duel,
    solve_small,
    total_rate,
)

_MOST_UNITS = 20  # it keeps tables over every set of survivors

# Each choice's rates on the enemies in order, from "Mission Command Analysis Using Monte Carlo
# Tree Search", appendix A.2.
_REPORT = (
    (
        ((1.3, 0, 0), (0, 1.6, 0), (0, 0, 0.7), (0.6, 0.4, 0.6)),
        ((1.5, 0, 0), (0, 1.8, 0), (0, 0, 0.4), (0.3, 0.3, 0.2)),
    ),
    (
        ((0.7, 0), (0, 1.3), (0.1, 0.3), (0.3, 0.1)),
        ((0.6, 0), (0, 0.7), (0.4, 0.4)),
        ((1.5, 0), (0, 1.1), (0.3, 0.4)),
    ),
)


class FirefightState(TypedStruct):
    """The survivors, and how far blue has got in allocating its fire."""

    alive: int = 0  # a bit for each unit
    unit: int = 0  # the one that chooses next
    chosen: bool = False  # some unit has chosen since the last kill
    over: bool = False  # nobody can do harm
    fire: np.ndarray  # [red unit] the rate on it from those that have chosen


def _tabled(blue: Any, red: Any) -> Duel:
    """A duel from each side's rates by unit, choice and enemy."""

    def unit(name: str, rows: Sequence[Sequence[float]], enemy: str) -> Unit:
        rates = ({f"{enemy}{j}": r for j, r in enumerate(row, 1) if r} for row in rows)
        return Unit(name, tuple(Choice(f"c{k}", choice) for k, choice in enumerate(rates, 1)))

    return Duel(
        tuple(unit(f"B{i}", rows, "R") for i, rows in enumerate(blue, 1)),
        tuple(unit(f"R{i}", rows, "B") for i, rows in enumerate(red, 1)),
    )


def random_duel(blue: int, red: int, seed: int = 0, areas: int = 2) -> Duel:
    """Distinct units, each with a choice for each enemy and `areas` choices that harm them all."""
    rng = Random(seed)

    def table(enemies: int) -> list[list[float]]:
        power = rng.uniform(0.25, 1.75)
        aimed = [[0.0] * enemies for _ in range(enemies)]
        for enemy, row in enumerate(aimed):
            row[enemy] = power * rng.uniform(0.1, 1)
        spread = [[power * rng.uniform(0, 2 / enemies) for _ in aimed] for _ in range(areas)]
        return aimed + spread

    return _tabled([table(red) for _ in range(blue)], [table(blue) for _ in range(red)])


@jit
def _weigh(fires: Fires, blue: int, values: np.ndarray, alive: int, value: float) -> None:
    """Leave only the units in `alive`, each worth how far its death moves the duel from `value`."""
    for unit in range(len(fires.side)):
        side = fires.side[unit] = (BLUE if unit < blue else RED) * (alive >> unit & 1)
        gain = side * (value - values[alive & ~(1 << unit)])
        fires.worth[unit] = max(gain, FAINT) if side else 0.0


@jit
def _tabulate_red(fires: Fires, values: np.ndarray, danger: np.ndarray) -> None:
    """For every set of survivors, the rate on each blue unit when red plays its best."""
    blue = danger.shape[1]
    for alive in range(len(values)):
        _weigh(fires, blue, values, alive, values[alive])
        for unit in range(blue, len(fires.side)):
            if fires.side[unit] and aim(fires, unit) > 0:
                pick = fires.pick[unit]
                for at in range(fires.hits[pick], fires.hits[pick + 1]):
                    if fires.side[fires.victim[at]]:
                        danger[alive, fires.victim[at]] += fires.kill_rate[at]


@jit(inline=True)
def _next_shooter(sim: "Firefight", alive: int, start: int) -> int:
    """The first blue unit from `start` on that can do harm, or `sim.blue` if there is none."""
    for unit in range(start, sim.blue):
        if alive >> unit & 1 and sim.unit_harms[unit] & alive:
            return unit
    return sim.blue


@jit(inline=True)
def _begin_round(sim: "Firefight", state: FirefightState, alive: int) -> None:
    state.alive, state.unit, state.chosen = alive, _next_shooter(sim, alive, 0), False
    state.over = state.unit == sim.blue
    for unit in range(sim.blue):
        state.over &= sim.danger[alive, unit] == 0


@jit
def _choose(sim: "Firefight", state: FirefightState, action: int) -> None:
    """Add one unit's choice to blue's fire."""
    fires = sim.scratch
    if state.unit < sim.blue:
        for at in range(fires.hits[action], fires.hits[action + 1]):
            target = np.int64(fires.victim[at])
            state.fire[target - sim.blue] += fires.kill_rate[at] * (state.alive >> target & 1)
        state.unit, state.chosen = _next_shooter(sim, state.alive, state.unit + 1), True


@jit(inline=True)
def _rate_on(sim: "Firefight", state: FirefightState, unit: int) -> float:
    return sim.danger[state.alive, unit] if unit < sim.blue else state.fire[unit - sim.blue]


@jit
def _complete(sim: "Firefight", state: FirefightState) -> float:
    """The value when the units yet to choose do their best. Their picks are left in `scratch`."""
    fires, value = sim.scratch, 0.0
    while True:  # Dinkelbach's iteration, which rises to the maximum of a ratio
        _weigh(fires, sim.blue, sim.values, state.alive, value)
        excess = total = 0.0
        for unit in range(len(fires.side)):
            rate = _rate_on(sim, state, unit)
            excess += rate * (sim.values[state.alive & ~(1 << unit)] - value)
            total += rate
            if state.unit <= unit < sim.blue and fires.side[unit]:
                excess += aim(fires, unit)
                total += total_rate(fires, fires.pick[unit])
        if not excess > 1e-15 * total:
            return value
        value += excess / total


def _allocation(sim: "Firefight", state: FirefightState, rng: Random) -> int:
    _complete(sim, state)
    return sim.scratch.pick[state.unit] if state.unit < sim.blue else sim.hold


def _approximation(sim: "Firefight", state: FirefightState, rng: Random) -> int:
    _weigh(sim.scratch, sim.blue, sim.values, state.alive, 0.0)  # for who lives, not their worth
    approximate(sim.scratch)
    return sim.scratch.pick[state.unit] if state.unit < sim.blue else sim.hold


def _best_rate(sim: "Firefight", state: FirefightState, rng: Random) -> int:
    fires = sim.scratch
    for unit in range(len(fires.side)):
        fires.worth[unit] = state.alive >> unit & 1
    aim(fires, state.unit)
    return fires.pick[state.unit] if state.unit < sim.blue else sim.hold


class Firefight(Compiled):
    """Blue allocates its fire, unit by unit, after each kill. Red plays its best.

    The reward is 1 for a win and ½ for a stalemate. The duel is drawn from `seed`, with `blue`
    against `red` units, unless `duel` is a `Duel`, the JSON value of one, or "report".
    """

    return_range = 0.0, 1.0
    policies = MappingProxyType(
        {
            "allocation": jit(_allocation),
            "approximation": jit(_approximation),
            "best_rate": jit(_best_rate),
        }
    )

    def __init__(
        self,
        blue: int = 4,
        red: int = 4,
        seed: int = 0,
        duel: Duel | dict[str, Any] | str | None = None,
    ) -> None:
        if duel == "report":
            duel = _tabled(*_REPORT)
        elif isinstance(duel, str):
            raise Error(f'duel must be "report" or the JSON object of a duel, not {duel!r}')
        elif duel is not None and not isinstance(duel, Duel):
            duel = parse_duel(duel)
        if duel is not None:
            blue, red = len(duel.blue), len(duel.red)
        if min(blue, red) < 1 or blue + red > _MOST_UNITS:
            raise Error(
                f"firefight takes at least 1 unit a side and {_MOST_UNITS} in all, "
                f"not {blue} against {red}"
            )
        self.duel = duel or random_duel(blue, red, seed)
        self.labels = (*(f"{u.id}: {c.id}" for u in self.duel.blue for c in u.choices), "hold")
        self.blue, self.hold = blue, len(self.labels) - 1
        self.feature_count = blue + 2 * red + blue * red + blue

        # Sets of units are bit masks, blue's in the low bits.
        bits = {unit.id: 1 << number for number, unit in enumerate(self.duel.units)}
        harms = [
            [sum(bits[target] for target, rate in c.rates.items() if rate) for c in unit.choices]
            for unit in self.duel.blue
        ]
        self.choice_harms = np.array([mask for masks in harms for mask in masks], np.int64)
        self.unit_harms = np.array([np.bitwise_or.reduce([0, *masks]) for masks in harms])

        solved = pack(self.duel, small=blue + red)
        solve_small(solved)
        self.values = solved.subsets
        self.danger = np.zeros((len(self.values), blue))
        self.scratch = pack(self.duel)
        _tabulate_red(self.scratch, self.values, self.danger)
        self.blank = FirefightState(fire=np.zeros(red))

    def start(self, state: FirefightState, rng: Random) -> None:
        _begin_round(self, state, len(self.values) - 1)

    def legal(self, state: FirefightState, out: np.ndarray) -> int:
        if state.unit == self.blue:
            out[0] = self.hold
            return 0 if state.over else 1
        count = 0
        for choice in range(self.scratch.first[state.unit], self.scratch.last[state.unit]):
            out[count] = choice
            count += self.choice_harms[choice] & state.alive != 0
        return count

    def apply(self, state: FirefightState, action: int, rng: Random) -> float:
        _choose(self, state, action)
        if state.unit < self.blue:
            return 0.0
        units, total, dead = len(self.scratch.side), 0.0, 0
        for unit in range(units):
            total += _rate_on(self, state, unit)
        draw = rng.random() * total
        for unit in range(units):
            if draw >= 0 and _rate_on(self, state, unit) > 0:
                dead = unit
            draw -= _rate_on(self, state, unit)
        for red in range(len(state.fire)):
            state.fire[red] = 0.0
        _begin_round(self, state, state.alive & ~(1 << dead))
        return self.values[state.alive] if state.over else 0.0

    def midway(self, state: FirefightState) -> bool:
        return state.chosen

    def encode(self, state: FirefightState, out: np.ndarray) -> None:
        """Who lives, alone and in opposed pairs; who has chosen; each red's risk of dying next."""
        blue, red = self.blue, len(state.fire)
        total = FAINT
        for unit in range(blue + red):
            total += _rate_on(self, state, unit)
        for j in range(red):
            out[2 * blue + j] = state.alive >> (blue + j) & 1
            out[2 * blue + red + j] = state.fire[j] / total
        for i in range(blue):
            out[i] = state.alive >> i & 1
            out[blue + i] = out[i] * (i < state.unit)
            for j in range(red):
                out[2 * (blue + red) + i * red + j] = out[i] * out[2 * blue + j]

    def exact(self, state: FirefightState, action: str | Sequence[str] = ()) -> float:
        """The return from `state` with best play, after any `action`.

        That is one unit's choice, or a tuple of the choices of the next units in order.
        """
        state = state.copy()
        for place, part in enumerate((action,) if isinstance(action, str) else action):
            if part not in self.actions(state) or (place and state.unit == self.blue):
                raise Error(f"{part!r} is not legal as part {place + 1} of this action")
            _choose(self, state, self.number(part))
        return 0.0 if state.over else _complete(self, state)
