"""Fits `mcts_server/allocation/correction.npz` to exact solutions. It takes about a minute.

The states are those of random plays of small duels. The loss is the cross-entropy between each
side's true and corrected shares of worth, weighted by how much is at stake.
"""

from collections import defaultdict
from itertools import pairwise
from random import Random

import numpy as np

from benchmarks.duels import FAMILIES, patchy, specialists
from mcts_server.allocation import approximate, correction, pack, solve
from mcts_server.allocation.plays import advance
from mcts_server.native import Rng

FIRST_SEED = 10**6  # far from those that the quality is measured on
DUELS, STEPS, BATCH, WIDTHS = 4000, 8000, 96, (12, 16, 16, 16, 1)


def exact_worths(solution, living):
    """How far the death of each living unit would move the value."""
    table, units = solution.table, solution.duel.units
    kinds = np.array([table.kind_of[unit.id] for unit in units])[living]
    counts = np.bincount(kinds, minlength=len(table.kinds))
    values = table.values[table.index((counts - np.eye(len(counts), dtype=int)[kinds]).T)]
    return abs(values - table.values[table.index(counts)])


def states(duel, rng, plays=3):
    """For each: the arguments of `corrected`, and the true worths."""
    solution, start = solve(duel, threads=1), pack(duel)
    for _ in range(plays):
        fires, going = start.copy(), True
        while going:
            value, living = approximate(fires), np.flatnonzero(fires.side)
            if len(living) < 3 or abs(fires.side.sum()) == len(living):
                break
            known = correction.fastest_rates(fires, living), fires.side[living], fires.worth[living]
            yield *known, value, exact_worths(solution, living)
            going = advance(fires, rng)


def examples():
    """States in groups with the same number living."""
    groups, families = defaultdict(list), [*FAMILIES.values(), *[patchy, specialists] * 3]
    for seed in range(FIRST_SEED, FIRST_SEED + DUELS):
        rng = Random(seed)
        blue = rng.randint(5, 11)
        duel = families[seed % len(families)](blue, rng.randint(15, 18) - blue, seed)
        for state in states(duel, Rng(seed)):
            groups[len(state[1])].append(state)
    return [[np.array(column) for column in zip(*group, strict=True)] for group in groups.values()]


def gradients(weights, rates, side, worth, value, true):
    inputs, links = correction.describe(rates, side, worth, value)
    *heard, out = correction.activations(inputs, links, weights)
    better, true = worth[..., None] * np.exp(out), true[..., None]
    slope = (better * (links[0] @ true) / (links[0] @ better) - true).astype(np.float32)
    found = []
    for layer, into in zip(weights[::-1], heard[::-1], strict=True):
        found.append(into.reshape(-1, len(layer)).T @ slope.reshape(-1, layer.shape[1]))
        own, *linked = np.split(slope @ layer[:-1].T, 1 + len(links), axis=-1)
        slope = own + (np.swapaxes(links, -1, -2) @ np.array(linked)).sum(axis=0)
        slope *= 1 - into[..., : own.shape[-1]] ** 2
    return found[::-1]


def fit(groups):
    """Adam, with a rate that falls to nothing."""
    rng, sizes = np.random.default_rng(0), np.array([len(group[0]) for group in groups])
    shapes = [(7 * inputs + 1, outputs) for inputs, outputs in pairwise(WIDTHS)]
    weights = [rng.normal(0, 0.5 / shape[0] ** 0.5, shape).astype(np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(layer) for layer in weights] for _ in range(2))
    for step in range(STEPS):
        group = groups[rng.choice(len(groups), p=sizes / sizes.sum())]
        chosen = rng.integers(len(group[0]), size=BATCH)
        slopes = gradients(weights, *(column[chosen] for column in group))
        rate = 0.006 * min(step / 300, 1 - step / STEPS)
        for layer, slope, mean, square in zip(weights, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-8) + 0.01 * layer)
    return weights


if __name__ == "__main__":
    np.savez(correction.WEIGHTS, *fit(examples()))
