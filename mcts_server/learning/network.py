"""A small neural network from features to each player's expected return, and its TD(λ) update.

The features may be rows, one for each of some interchangeable things. The first `shared` layers
then see each row alone and their outputs are summed, so that neither the order of the rows nor
their number is built in (Zaheer and others, "Deep Sets"). A row of zeros is absent.
"""

import math
from collections.abc import Sequence

import numpy as np

from mcts_server import limits
from mcts_server.errors import LimitError
from mcts_server.learning.settings import Settings
from mcts_server.native import LANES, TypedStruct, if_above, jit, load, spread, store

_VECTORISED = {"reassoc", "contract"}  # sums in any order; NaN keeps its meaning
_ZERO, _ONE = np.float32(0), np.float32(1)


class Network(TypedStruct):
    """The layers of a network, and the units of its inputs and outputs."""

    widths: np.ndarray  # [layer] from the inputs of one row to the outputs
    shared: int  # how many layers see each row alone
    classic: bool  # the memo's method: sigmoid units and plain gradient steps
    bounded: bool  # the outputs are sigmoids
    first: np.ndarray  # [layer] its first row of weights: one for each input, then the biases
    weights: np.ndarray  # [row, output] padded with zeros to whole vectors
    centre: np.ndarray  # [input] an input is (feature - centre) × gain
    gain: np.ndarray  # [input]
    offset: float = 0.0  # a value is offset + scale × output
    scale: float = 1.0


class EpisodeLog(TypedStruct, view=True):
    """What TD(λ) needs of an episode."""

    buffer: np.ndarray  # holds a compiled simulator's state
    steps: int = 0
    bootstrap: bool = False  # it was truncated, and `features[steps]` stands for the rest
    features: np.ndarray  # [step, feature] before each step
    rewards: np.ndarray  # [step, player]
    discounts: np.ndarray  # [step]
    explored: np.ndarray  # [step] the action was a random one


def blank_network(settings: Settings, inputs: int, players: int) -> Network:
    """A network of zeros, for rows of `inputs` features."""
    widths = [inputs, *settings.shared, *settings.hidden, players]
    first = np.cumsum([0, *(width + 1 for width in widths[:-1])])
    if (size := int(first[-1]) * max(widths[1:])) > limits.WEIGHTS:
        raise LimitError(f"a network of {size:,} weights is over the limit of {limits.WEIGHTS:,}")
    return Network(
        widths=np.array(widths),
        shared=len(settings.shared),
        classic=settings.classic,
        bounded=settings.bounds is not None,
        first=first,
        weights=np.zeros((first[-1], math.ceil(max(widths[1:]) / LANES) * LANES), np.float32),
        centre=np.zeros(inputs),
        gain=np.ones(inputs),
    )


def initialise(net: Network, settings: Settings, features: np.ndarray, returns: Sequence) -> None:
    """Draw the first weights, and fit the units of inputs and outputs to a sample of each."""
    rng = np.random.default_rng(settings.seed)
    for first, inputs, outputs in zip(net.first, net.widths, net.widths[1:], strict=False):
        net.weights[first : first + inputs, :outputs] = rng.normal(
            0, inputs**-0.5, (inputs, outputs)
        )
    net.weights[net.first[-2] :] *= 0.1
    rows = features.reshape(-1, net.widths[0])
    if net.shared and rows.any():
        rows = rows[rows.any(axis=1)]
    # A feature that is seldom set would be huge in standard deviations.
    unit = np.maximum(rows.std(axis=0), np.ptp(rows, axis=0) / 4)
    varies = np.ptp(rows, axis=0) > 1e-9 * abs(rows).max(axis=0)  # by more than rounding
    net.centre = rows.mean(axis=0)
    net.gain = 1 / np.where(varies, unit, np.maximum(abs(net.centre), 1))
    if settings.bounds:
        net.offset, net.scale = settings.bounds[0], settings.bounds[1] - settings.bounds[0]
    else:
        net.offset = float(np.mean(returns))
        net.scale = float(np.std(returns)) if np.ptp(returns) else abs(net.offset) or 1.0


@jit(inline=True)
def _workspace(net: Network, features: int) -> np.ndarray:
    """Room for the units at [layer, row, unit]. The sum of n rows goes in row n."""
    widest = max(net.widths[0], net.weights.shape[1])
    return np.empty((len(net.widths), features // net.widths[0] + 1, widest), np.float32)


@jit(inline=True)
def _index(units: np.ndarray, layer: int, row: int) -> int:
    return (layer * units.shape[1] + row) * units.shape[2]


@jit(inline=True)
def _dense(net: Network, units: np.ndarray, layer: int, row: int) -> None:
    """Work out one row of the layer above `layer`."""
    first, inputs, outputs = net.first[layer], net.widths[layer], net.widths[layer + 1]
    stride, last, zero = net.weights.shape[1], layer == len(net.widths) - 2, spread(_ZERO)
    for j in range(0, outputs, LANES):
        y = load(net.weights, (first + inputs) * stride + j)
        for i in range(inputs):
            y += spread(units[layer, row, i]) * load(net.weights, (first + i) * stride + j)
        y = y if last or net.classic else if_above(zero, y, zero, y)
        store(units, _index(units, layer + 1, row) + j, y)
    if net.bounded if last else net.classic:
        for j in range(outputs):
            units[layer + 1, row, j] = 1 / (1 + math.exp(-units[layer + 1, row, j]))


@jit(inline=True)
def _sum_rows(net: Network, units: np.ndarray, layer: int, rows: int) -> None:
    for j in range(0, net.widths[layer], LANES):
        total = spread(_ZERO)
        for row in range(rows):
            total += load(units, _index(units, layer, row) + j)
        store(units, _index(units, layer, rows) + j, total)


@jit(fastmath=_VECTORISED)
def _forward(net: Network, features: np.ndarray, units: np.ndarray) -> int:
    """Fill `units`, and return the row of the outputs, which follows any that were summed."""
    width, rows = net.widths[0], 0
    for start in range(0, len(features), width):
        present, row = net.shared == 0, features[start : start + width]
        for i in range(width):
            if row[i] != 0:
                present = True
                break
        if present:
            for i in range(width):
                units[0, rows, i] = (row[i] - net.centre[i]) * net.gain[i]
            rows += 1
    top = rows if net.shared else 0
    for layer in range(len(net.widths) - 1):
        if layer == net.shared > 0:
            _sum_rows(net, units, layer, rows)
        for r in range(rows) if layer < net.shared else range(top, top + 1):
            _dense(net, units, layer, r)
    return top


@jit
def evaluate(net: Network, features: np.ndarray, values: np.ndarray) -> None:
    """Write each player's expected return to `values`."""
    units = _workspace(net, len(features))
    rows = _forward(net, features, units)
    for player in range(len(values)):
        values[player] = net.offset + net.scale * units[-1, rows, player]


@jit(fastmath=_VECTORISED)
def _backward(
    net: Network, units: np.ndarray, deltas: np.ndarray, rows: int, gradient: np.ndarray
) -> None:
    """Add to `gradient`, given the outputs' `deltas` before any sigmoid."""
    for layer in range(len(net.widths) - 2, -1, -1):
        first, inputs, outputs = net.first[layer], net.widths[layer], net.widths[layer + 1]
        for r in range(rows) if layer < net.shared else range(rows, rows + 1):
            x, y, above = units[layer, r], units[layer + 1, r], deltas[layer + 1, r]
            if layer < len(net.widths) - 2:
                source = deltas[layer + 1, rows if layer + 1 == net.shared else r]
                for j in range(outputs):
                    above[j] = source[j] * (y[j] * (1 - y[j]) if net.classic else y[j] > 0)
            for j in range(0, outputs, LANES):
                delta = load(above, j)
                for i in range(inputs + 1):
                    at = (first + i) * gradient.shape[1] + j
                    unit = spread(x[i] if i < inputs else _ONE)
                    store(gradient, at, load(gradient, at) + unit * delta)
            if layer == 0:
                continue
            for i in range(inputs):
                total = _ZERO
                if x[i] != 0:  # a unit at zero is off, and has no slope
                    for j in range(outputs):
                        total += net.weights[first + i, j] * above[j]
                deltas[layer, r, i] = total


@jit
def add_episode(
    net: Network, episode: EpisodeLog, trace_decay: float, gradient: np.ndarray
) -> float:
    """Add an episode's TD(λ) direction to `gradient`, and return its sum of squared TD errors.

    The memo's equations 3.1 and 3.4 sum δₜ eₜ over the episode, where the eligibility trace eₜ is
    Σₖ λᵗ⁻ᵏ ∇Pₖ over k ≤ t. That equals the sum of ∇Pₖ Σₜ λᵗ⁻ᵏ δₜ over t ≥ k. So, going backwards,
    the trace is one number for each output, and not one for each weight.
    """
    players = net.widths[-1]
    units = _workspace(net, episode.features.shape[1])
    deltas = np.zeros_like(units)
    next_values, trace, squares = np.zeros(players), np.zeros(players), 0.0
    if episode.bootstrap:
        evaluate(net, episode.features[episode.steps], next_values)
    for t in range(episode.steps - 1, -1, -1):
        rows = _forward(net, episode.features[t], units)
        for player in range(players):
            output = units[-1, rows, player]
            value = net.offset + net.scale * output
            error = episode.rewards[t, player] + episode.discounts[t] * next_values[player] - value
            next_values[player] = value
            if episode.explored[t]:  # what follows says nothing about the policy's own choice
                trace[player] = 0.0
            else:
                trace[player] = error + trace_decay * episode.discounts[t] * trace[player]
                squares += error**2
            # Without the sigmoid's slope the loss is cross-entropy, which is keener near 0 and 1.
            derivative = output * (1 - output) if net.classic and net.bounded else 1.0
            deltas[-1, rows, player] = trace[player] / net.scale * derivative
        if not episode.explored[t]:
            _backward(net, units, deltas, rows, gradient)
    return squares


@jit
def update_weights(
    net: Network, gradient: np.ndarray, moments: np.ndarray, rate: float, count: int
) -> None:
    """Make update number `count`, by Adam unless classic, and clear `gradient`."""
    step = rate * math.sqrt(1 - 0.999**count) / (1 - 0.9**count)
    for i in range(gradient.shape[0]):
        for j in range(gradient.shape[1]):
            slope, gradient[i, j] = gradient[i, j], 0
            if net.classic:
                net.weights[i, j] += rate * slope
            else:  # the tiny terms keep a dead unit's moments from becoming slow denormals
                mean = moments[0, i, j] = 0.9 * moments[0, i, j] + 0.1 * slope + 1e-30
                square = moments[1, i, j] = 0.999 * moments[1, i, j] + 0.001 * slope**2 + 1e-19
                net.weights[i, j] += step * mean / math.sqrt(square)
