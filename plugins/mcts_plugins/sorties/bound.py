"""Upper bounds on the value of any schedule under the full rules, and so under the report's."""

import numpy as np

from mcts_plugins.sorties.budget import Budget
from mcts_plugins.sorties.grid import Prices, TimeGrid, cells_of
from mcts_plugins.sorties.problem import Problem
from mcts_plugins.sorties.routing import best_route, make_router
from mcts_plugins.sorties.scales import MOST_CELLS, period

_MOST_VALUES = 2**26  # cells times lanes
_MOST_PAIRS = 4_000_000  # of missions that one sortie might link
_ROUNDING = 1e-4  # routes are valued in single precision


def simple_bound(problem: Problem) -> float:
    """Every mission served throughout by the best platform that is in range of it."""
    return float(problem.worth.max(axis=0) @ problem.duration)


def finest_cell(problem: Problem) -> float:
    """The shortest cell that `price_bound` has room for, or infinity if it has none at all."""
    missions, fuel = len(problem.missions), problem.endurance.max()
    opens, closes = np.sort(problem.open[:missions]), np.sort(problem.close[:missions])
    pairs = np.searchsorted(opens, closes).sum() - np.searchsorted(closes, opens - fuel).sum()
    if pairs > _MOST_PAIRS:
        return np.inf
    first, last = period(problem)
    span = max(last - first, problem.duration[problem.useful].sum())
    return max(span / MOST_CELLS, float(np.sqrt(span * min(fuel, span) / _MOST_VALUES)))


def price_bound(problem: Problem, prices: Prices, grid: TimeGrid, budget: Budget) -> float:
    """The Lagrangian bound: all time sold at `prices`, plus the most that each platform can keep.

    Any prices give a bound, and good ones a close one. A relaxed grid loses no schedule: shift all
    times by one random fraction of a cell and round them down. Limits rounded outwards are then
    still kept, and on average the value is at least the same.
    """
    router, prices, cell = make_router(grid, _MOST_VALUES), prices.on(grid), grid.cell
    router.price = prices.price
    mission, begin = cells_of(grid)
    ends = (
        np.minimum(begin + cell, problem.close[mission]),
        np.maximum(begin, problem.open[mission]),
    )
    total = router.price @ np.maximum(ends[0] - ends[1], 0) / cell
    total += prices.toll.sum(axis=1) @ np.nan_to_num(grid.stations, posinf=0.0)
    for platform, base in enumerate(grid.home.tolist()):
        budget.spend(1)
        np.cumsum(prices.toll[base], out=router.toll[1:-1])
        best_route(grid, router, platform)
        total += router.value
    return float(total * cell * grid.unit * (1 + _ROUNDING))
