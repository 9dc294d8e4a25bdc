"""How finely to cut time into cells, and where to cut a problem that no one cell suits."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mcts_plugins.sorties.problem import Problem

MOST_CELLS = 200_000  # of all missions together, and again of the whole period
_CELLS_IN_A_VISIT = 20


def period(problem: Problem, margin: float = math.inf) -> tuple[float, float]:
    """Times between which some best schedule makes all its flights, if within `margin` of them."""
    start, end = problem.span
    opens, closes = problem.open[problem.positions], problem.close[problem.positions]
    # A platform may have to go to a farp long before it is needed, or wait there long to get home.
    spare = problem.endurance.max() if problem.is_base.all() else math.inf
    first = max(start - spare, min(start, closes.min()))
    last = min(end + spare, max(end, opens.max()))
    lead = _ferry_time(problem)
    return float(max(first - lead, start - margin)), float(min(last + lead, end + margin))


def _ferry_time(problem: Problem) -> float:
    """Enough to get from any site to any mission, by way of every farp."""
    farps = ~problem.is_base
    longest_leg = np.minimum(problem.endurance, problem.to_position.max() / problem.speed).max()
    return longest_leg * (1 + farps.sum()) + problem.turnaround[farps].sum()


def close_up(problem: Problem) -> tuple[Problem, Callable[[np.ndarray], np.ndarray]]:
    """The problem with far hours of sites brought near, and a function to put its times back.

    Before the first mission and after the last, a wait that allows any flights is as good as a
    longer one.
    """
    start, end = problem.span
    hours = np.unique([*problem.open, *problem.close])
    hours = hours[np.isfinite(hours)]
    enough = 2 * (_ferry_time(problem) + problem.endurance.max())
    outside = (hours[1:] <= start) | (hours[:-1] >= end)
    shift = np.append(0, np.cumsum(np.maximum(np.diff(hours) - enough, 0) * outside))
    shift -= shift[np.searchsorted(hours, start)]
    opens, closes = (time - np.interp(time, hours, shift) for time in (problem.open, problem.close))
    middles = ((hours - shift)[1:] + (hours - shift)[:-1]) / 2
    near = replace(problem, open=opens, close=closes) if shift.any() else problem
    return near, lambda times: times + shift[np.searchsorted(middles, times)]


def wanted_cell(problem: Problem) -> float:
    """A length of time that is short beside most visits, by their value and by their number."""
    worth, duration = problem.worth[:, problem.useful], problem.duration[problem.useful]
    visit = np.minimum(duration, problem.endurance[worth.argmax(axis=0)])
    by_value = np.quantile(visit, 0.3, weights=worth.max(axis=0) * duration, method="inverted_cdf")
    by_number = np.quantile(visit, 0.3, method="inverted_cdf")
    least_fuel = problem.endurance[worth.any(axis=1)].min()
    return float(min(by_value, 2 * by_number, 4 * least_fuel)) / _CELLS_IN_A_VISIT


def shortest_cell(problem: Problem, length: float) -> float:
    """The shortest cell that keeps work on so long a time in proportion, however empty it is."""
    cells = min(MOST_CELLS, 2_500 + 200 * len(problem.useful))
    return max(
        length / cells, np.minimum(problem.duration[problem.useful], length).sum() / MOST_CELLS
    )


def fitting_cell(problem: Problem, wanted: float, edge: float) -> float:
    """The length near `wanted` that puts most of the problem's times on the edges of cells.

    Times typed as round numbers allow fits with no slack at all, which any other grid would miss.
    """
    times = [problem.open - edge, problem.close - edge, problem.endurance, problem.reset]
    lengths = abs(np.concatenate([*times, problem.turnaround]))
    lengths = np.sort(lengths[(lengths > 0.8 * wanted) & (lengths < 1e6 * wanted)])
    lengths = lengths[:: len(lengths) // 100 + 1]
    cells = np.array([wanted])
    for length in lengths[:8]:
        counts = np.arange(math.ceil(0.8 * length / wanted), 1.25 * length / wanted)
        cells = np.append(cells, length / counts[:1000])
    counts = lengths / cells[:, None]
    misfits = np.sum(abs(counts - counts.round()) > 1e-6, axis=1)
    return float(cells[np.argmin(misfits + abs(np.log(cells / wanted)))])


def stretches(
    problem: Problem, first: float = -math.inf, last: float = math.inf
) -> Iterator[tuple[float, float]]:
    """Cut time, in the middle of its longest lulls, until each stretch can have its own cell."""
    if not len(problem.useful) or not len((part := problem.between(first, last)[0]).useful):
        return
    times = np.concatenate([part.open[part.useful], part.close[part.useful]])
    times = np.unique(times.clip(first, last))
    first, last = times[0], times[-1]
    # Of equal lulls, one near the middle makes for fewer cuts.
    middles = (times[:-1] + times[1:]) / 2
    cut = middles[np.argmax(np.diff(times) * (middles - first) * (last - middles))]
    if wanted_cell(part) >= shortest_cell(part, last - first) or not first < cut < last:
        yield first, last
    else:
        yield from stretches(part, first, cut)
        yield from stretches(part, cut, last)
