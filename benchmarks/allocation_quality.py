"""How well the approximation plays, and how sound the exact solver is. It takes several minutes.

Name parts to run only those: `loss`, `error`, `strengths`, `large`, `wild`.
"""

import itertools
import math
import sys
from collections.abc import Iterator
from random import Random

import numpy as np

from benchmarks.duels import FAMILIES, companies, formations, wild
from mcts_server import Struct, jit
from mcts_server.allocation import (
    BLUE,
    FAINT,
    RED,
    Duel,
    aim,
    approximate,
    pack,
    solve,
    total_rate,
)
from mcts_server.allocation.correction import corrected, fastest_rates
from mcts_server.allocation.plays import advance
from mcts_server.native import Rng

SEEDS = 1000  # the first; the approximation's constants were fitted on lower ones


@jit
def _aim_at_best_rate(fires: Struct, side: int) -> None:
    for unit in range(len(fires.side)):
        if fires.side[unit] == -side:
            fires.worth[unit] = 1.0
    for unit in range(len(fires.side)):
        if fires.side[unit] == side:
            aim(fires, unit)


@jit
def _enter(fires: Struct, blue: int, alive: int) -> None:
    for unit in range(len(fires.side)):
        fires.side[unit] = (BLUE if unit < blue else RED) * (alive >> unit & 1)


@jit
def _by_formula(fires: Struct, blue: int, values: np.ndarray, worths: np.ndarray) -> None:
    for alive in range(len(values)):
        _enter(fires, blue, alive)
        values[alive] = approximate(fires)
        for unit in range(len(fires.side)):
            worths[alive, unit] = fires.worth[unit]


def worths_by_policy(duel: Duel) -> dict[str, np.ndarray]:
    """The worths [set of survivors, unit] that each policy aims by. Bit u is unit u."""
    fires, units = pack(duel), np.arange(len(duel.units))
    rates, sides = fastest_rates(fires, units), fires.side.copy()
    alive = np.arange(1 << len(units))[:, None] >> units & 1
    values, formula = np.zeros(len(alive)), np.zeros(alive.shape)
    _by_formula(fires, len(duel.blue), values, formula)
    better, counts = formula.copy(), alive.sum(axis=1)
    for count in units + 1:
        fights = np.flatnonzero((counts == count) & (abs(alive @ sides) < count))
        for states in np.array_split(fights, len(fights) // 200 + 1) if len(fights) else ():
            living = np.nonzero(alive[states])[1].reshape(-1, count)
            among, at = rates[living[:, :, None], living[:, None]], (states[:, None], living)
            better[at] = corrected(among, sides[living], formula[at], values[states])
    return {"approximation": better, "formula": formula, "best rate": alive.astype(float)}


def losses(duel: Duel) -> dict[str, float]:
    """The value that blue loses by each policy, if red knows it and replies perfectly."""
    best = solve(duel, threads=1).allocation().value
    return {
        name: best - _against_perfect_play(pack(duel), len(duel.blue), worths)
        for name, worths in worths_by_policy(duel).items()
    }


@jit
def _against_perfect_play(fires: Struct, blue: int, worths: np.ndarray) -> float:
    units, values = len(fires.side), np.zeros(len(worths))
    for alive in range(len(values)):
        if alive >> blue == 0 or alive % (1 << blue) == 0:
            values[alive] = alive >> blue == 0
            continue
        _enter(fires, blue, alive)
        for unit in range(units):
            fires.worth[unit] = worths[alive, unit]
        fire = gain = 0.0
        for unit in range(blue):
            if fires.side[unit] and aim(fires, unit):
                pick = fires.pick[unit]
                for at in range(fires.hits[pick], fires.hits[pick + 1]):
                    target = np.int64(fires.victim[at])
                    if fires.side[target]:
                        fire += fires.kill_rate[at]
                        gain += fires.kill_rate[at] * values[alive ^ 1 << target]
        value, step = 1.0, 1.0
        while abs(step) > 1e-12:  # red's best reply, by Dinkelbach's iteration
            for unit in range(blue):
                loss = value - values[alive ^ 1 << unit]
                fires.worth[unit] = max(loss, FAINT) if fires.side[unit] else 0.0
            excess, total = gain - fire * value, fire
            for unit in range(blue, units):
                if fires.side[unit]:
                    excess -= aim(fires, unit)
                    total += total_rate(fires, fires.pick[unit])
            step = excess / total if total else 0.5 - value
            value += step
        values[alive] = value
    return values[-1]


def loss() -> None:
    print("Mean loss against a perfect opponent: approximation / formula alone / best-rate fire")
    for size, count in (4, 100), (6, 50), (8, 12):
        for name, family in FAMILIES.items():
            found = [list(losses(family(size, size, SEEDS + n)).values()) for n in range(count)]
            means = " / ".join(f"{mean:.4f}" for mean in np.mean(found, axis=0))
            print(f"  {size} v {size}, {count} {name}: {means}", flush=True)


def error() -> None:
    print("Approximate values against exact ones (the stated error should cover 95%)")
    seeds = range(SEEDS, SEEDS + 30)
    sets = {
        "4 to 9 a side": [f(4 + n % 6, 4 + n % 6, n) for f in FAMILIES.values() for n in seeds],
        "companies, 30 v 30": [companies(30, 30, seed) for seed in seeds],
    }
    _print_errors(sets)


def close_formations(scale: int = 1) -> Iterator[Duel]:
    """Duels of up to five formations that either side may win, unless `scale` decides them."""
    shapes = [(2, 2), (1, 2), (2, 2), (2, 1), (2, 3)]
    for seed in itertools.count(10 * SEEDS):
        shape = shapes[seed % len(shapes)]
        if scale == 1 or sum(shape) < 5:  # five larger ones have too many states
            found = solve(formations(*shape, seed), threads=1).allocation()
            if 0.03 < found.value < 0.97 and found.stalemate < 0.9:
                yield formations(*shape, seed, scale)


def strengths() -> None:
    print("The same for close duels of formations, with aimed and area fire")
    sizes = (1, 200), (3, 100)
    _print_errors(
        {f"strengths × {k}": list(itertools.islice(close_formations(k), n)) for k, n in sizes}
    )


def _print_errors(sets: dict[str, list[Duel]]) -> None:
    for name, duels in sets.items():
        true = np.array([solve(duel, threads=1).allocation().value for duel in duels])
        for method, plays in ("plays", None), ("formula", 0):
            found = [solve(duel, memory=0).allocation(plays=plays) for duel in duels]
            off, stated = abs(true - [f.value for f in found]), [f.error for f in found]
            print(
                f"  {name} ({len(duels)}), by {method}: off by {off.mean():.3f} on average, "
                f"{off.max():.3f} at worst, stated ± {np.mean(stated):.3f}, "
                f"covered {np.mean(off <= stated):.0%}"
            )


@jit
def beats_best_rate(fires: Struct, ours: int, rng: Random) -> float:
    going = True
    while going:
        approximate(fires)
        _aim_at_best_rate(fires, -ours)
        going = advance(fires, rng)
    return 0.5 + ours * (approximate(fires) - 0.5)


def large(plays: int = 300) -> None:
    print("200 v 200: share won against best-rate fire, playing each side in turn")
    for name, family in FAMILIES.items():
        duels, rng = [pack(family(200, 200, SEEDS + n)) for n in range(3)], Rng(1)
        wins = [beats_best_rate(duels[n % 3].copy(), (BLUE, RED)[n % 2], rng) for n in range(plays)]
        margin = 1.96 * np.std(wins) / math.sqrt(plays)
        print(f"  {name}: {np.mean(wins):.2f} ± {margin:.2f} over {plays} plays")


def wild_duels(count: int = 150_000) -> None:
    worst = 0.0
    for seed in range(count):
        duel = wild(1 + seed % 4, 1 + seed // 4 % 4, seed)
        sides = duel, Duel(duel.red, duel.blue)
        worst = max(worst, abs(sum(solve(d, threads=1).allocation().value for d in sides) - 1))
    print(f"{count:,} sparse duels, rates 1e-6 to 1e6: all ended; V + swapped V = 1 ± {worst:.0e}")


if __name__ == "__main__":
    parts = {
        "loss": loss,
        "error": error,
        "strengths": strengths,
        "large": large,
        "wild": wild_duels,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
