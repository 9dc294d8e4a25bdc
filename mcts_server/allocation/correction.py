"""Corrects each unit's approximate worth for who can harm whom.

The formula in `endurance` cannot see that a unit is the last which can harm some enemy, or that it
keeps a shooter busy. A small graph network can: in each layer, a unit hears from its attackers, its
targets and the two sides. `benchmarks/fit_allocation.py` fits it to exact solutions.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mcts_server.allocation.fires import Fires
from mcts_server.native import jit

WEIGHTS = Path(__file__).with_name("correction.npz")
_MOST_LIVING = 64  # among more, no one unit is so crucial, and the formula plays as well
_MOST_ALIKE = 8  # nor is an element of a larger formation, where the formula plays better
_TINY = 1e-300


def correct(fires: Fires, value: float) -> None:
    """Improve the worths that `approximate` has just set, when it gave `value`."""
    living = np.flatnonzero(fires.side)
    elements = np.bincount(fires.formation[living], fires.strength[living])
    if elements.sum() <= _MOST_LIVING and elements.max() <= _MOST_ALIKE:
        places = np.repeat(np.arange(len(living)), fires.strength[living])  # one for each element
        rates, units = fastest_rates(fires, living)[np.ix_(places, places)], living[places]
        fires.worth[units] = corrected(
            rates, fires.side[units], fires.worth[units], np.array(value)
        )


@jit
def fastest_rates(fires: Fires, living: np.ndarray) -> np.ndarray:
    """[shooter, target]: the highest rate of any choice, among the living units in their order."""
    rates = np.zeros((len(living), len(living)))
    for shooter, unit in enumerate(living):
        fires.roster[unit] = shooter
    for shooter, unit in enumerate(living):
        for at in range(fires.hits[fires.first[unit]], fires.hits[fires.last[unit]]):
            if fires.side[fires.victim[at]]:
                target = fires.roster[fires.victim[at]]
                rates[shooter, target] = max(rates[shooter, target], fires.kill_rate[at])
    return rates


def corrected(
    rates: np.ndarray, side: np.ndarray, worth: np.ndarray, value: np.ndarray
) -> np.ndarray:
    """Better worths, with each side's total as it was. Leading axes may hold many states."""
    inputs, links = describe(rates, side, worth, value)
    better = worth * np.exp(activations(inputs, links, _weights())[-1][..., 0])
    return better * (links[0] @ worth[..., None] / (links[0] @ better[..., None]))[..., 0]


def describe(
    rates: np.ndarray, side: np.ndarray, worth: np.ndarray, value: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The network's inputs [unit, input], and how much each unit hears of each [link, unit, unit].

    None depends on the unit of time, or grows with the size of the duel.
    """
    allied = side[..., None] == side[..., None, :]
    friends, enemies = _shares(allied), _shares(~allied)
    incoming = np.swapaxes(rates, -1, -2)
    attackers, targets = _shares(incoming), _shares(rates)

    def mean(over: np.ndarray, numbers: Any) -> np.ndarray:
        return (over @ numbers[..., None])[..., 0]

    def relative(numbers: np.ndarray, over: np.ndarray = friends) -> np.ndarray:
        return np.log(numbers / (mean(over, numbers) + _TINY) + 0.05)

    safe, best, either = ~incoming.any(axis=-1), rates.max(axis=-1), (friends + enemies) / 2
    inputs = [
        *(relative(worth), relative(best, either), relative(incoming.sum(axis=-1), either)),
        *(link.max(axis=-1) for link in (attackers, targets, friends, enemies)),
        *(safe, best == 0, mean(friends, safe) > 0, mean(enemies, safe) > 0),
        side * (2 * value[..., None] - 1),
    ]
    turned = (np.swapaxes(link, -1, -2) for link in (attackers, targets))
    links = [friends, enemies, attackers, targets, *turned]
    return np.stack(inputs, axis=-1, dtype=np.float32), np.array(links, np.float32)


def activations(
    inputs: np.ndarray, links: np.ndarray, weights: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """What each layer hears, and last the logarithm of each unit's correction."""
    heard, units = [], inputs
    for layer in weights:
        bias = np.ones_like(units[..., :1])
        heard.append(np.concatenate([units, *(links @ units), bias], axis=-1))
        units = heard[-1] @ layer
        units = np.tanh(units) if layer is not weights[-1] else units
    return [*heard, units]


def _shares(matrix: np.ndarray) -> np.ndarray:
    return matrix / (matrix.sum(axis=-1, keepdims=True) + _TINY)


@cache
def _weights() -> list[np.ndarray]:
    with np.load(WEIGHTS) as file:
        return list(file.values())
