"""The improvement step: rounds of bidding, each made exact by the timing programme."""

import itertools
from collections.abc import Iterator
from concurrent.futures import Executor
from random import Random

import numpy as np

from mcts_plugins.sorties.bound import finest_cell, price_bound
from mcts_plugins.sorties.budget import Budget
from mcts_plugins.sorties.grid import Prices, cell_length, cells_of, make_grid, shortest_cell
from mcts_plugins.sorties.market import bid, make_market, schedule_of
from mcts_plugins.sorties.problem import VISIT, Problem
from mcts_plugins.sorties.timing import retime
from mcts_server import Rng, Struct

_FIRST_ROUND = 12  # sweeps of the fleet
_SWEEPS_A_MISSION = 3  # in the longest rounds: a small problem gains more from many short ones
_STEP_WORK = 500_000  # between looks at the budget, as the router counts it: about 15 ms
_CHOOSY = 0.15  # saves a third of the time, and costs less than that would gain
_SMALL = 100  # missions, up to which finer grids are worth their time
_FINEST = 64  # cells of a bound in one of the search


class Improver:
    """Runs one market for each thread. Prices carry over from each round to the next."""

    def __init__(
        self,
        problem: Problem,
        start: np.ndarray,
        budget: Budget,
        rng: Random,
        pool: Executor,
        threads: int,
    ) -> None:
        self._problem, self._budget, self._rng, self._pool = problem, budget, rng, pool
        self._luck = [Rng(rng.getrandbits(64)) for _ in range(threads)]
        self._cell = cell_length(problem)
        self._roomy = len(problem.missions) <= _SMALL and self._cell > 4 * shortest_cell(problem)
        self._grids: dict[float, Struct] = {}
        self._prices = [self._opening_prices(start)] * threads
        self._fineness = 4

    def rounds(self) -> Iterator[np.ndarray | float]:
        """Yield schedules, and now and then an upper bound, until the budget is spent."""
        longest = max(2 * _FIRST_ROUND, _SWEEPS_A_MISSION * len(self._problem.missions))
        sweeps = _FIRST_ROUND
        for number in itertools.count():
            if sweeps < longest:
                scale, premium, choosy = (2.0 if number < 2 else 1.0), 0.05, _CHOOSY
            else:  # vary the rounds: each grid hides some close fit
                scale = self._rng.choice((1.0, 0.8, 0.5, 0.25) if self._roomy else (1.0, 1.25))
                premium, choosy = self._rng.choice((0.02, 0.05, 0.1)), number % 2 * _CHOOSY
            yield from self._round(self._grid(scale), sweeps, premium, choosy)
            if number % 2 == 1 and self._fineness < _FINEST:
                yield self.bound()
            sweeps = min(2 * sweeps, longest)

    def bound(self) -> float:
        """An upper bound. Each one takes about twice the work of the last, to come closer."""
        finest = finest_cell(self._problem)
        if finest == np.inf:
            return np.inf
        self._fineness *= 2
        scale = max(16 / self._fineness, 0.25 if self._roomy else 1.0)
        grid, sweeps = self._grid(scale), 2 * self._fineness
        # With next to no premium, prices swing about those that give the lowest bound.
        markets = self._markets(grid, 0.02, 0.08 / self._fineness, sweeps, step=2.5)
        self._sweep(grid, markets, sweeps)
        price, toll = np.zeros(grid.offset[-1]), np.zeros(markets[0].toll.shape)
        for market in markets:
            market.growth, market.step = 1.0, 1.5
        for _ in range(sweeps):
            self._sweep(grid, markets, 1)
            for market in markets:
                price += market.price / (sweeps * len(markets))
                toll += market.toll / (sweeps * len(markets))
        self._prices = [Prices(grid, price, toll)] * len(markets)
        cell = max(self._cell / self._fineness, finest)
        return price_bound(self._problem, self._prices[0], cell, self._budget)

    def _round(
        self, grid: Struct, sweeps: int, premium: float, choosy: float
    ) -> Iterator[np.ndarray]:
        markets = self._markets(grid, premium, 10 * premium, sweeps, step=0.25)
        for market in markets:
            market.choosy = choosy
        self._sweep(grid, markets, sweeps - 1)
        for market in markets:
            market.strict, market.choosy = True, 0.0
        self._sweep(grid, markets, 1)
        self._prices = [Prices(grid, market.price, market.toll) for market in markets]
        for market in markets:
            yield retime(self._problem, schedule_of(grid, market))

    def _grid(self, scale: float) -> Struct:
        if scale not in self._grids:
            self._grids[scale] = make_grid(self._problem, scale * self._cell)
        return self._grids[scale]

    def _opening_prices(self, stops: np.ndarray) -> Prices:
        """Each mission costs a little less than it earns in the schedule to be improved."""
        problem, grid, visits = self._problem, self._grid(2.0), stops[stops["kind"] == VISIT]
        earned = (visits["end"] - visits["begin"]) * grid.worth[visits["platform"], visits["place"]]
        mission = cells_of(grid)[0]
        earned = np.bincount(visits["place"], earned, len(problem.missions))[mission]
        toll = np.zeros((len(problem.sites), grid.length))
        return Prices(grid, 0.9 * earned / problem.duration[mission], toll)

    def _markets(
        self, grid: Struct, first: float, last: float, sweeps: int, step: float
    ) -> list[Struct]:
        """Markets whose premium goes from `first` to `last` in so many sweeps."""
        markets = [make_market(grid) for _ in self._prices]
        for market, old in zip(markets, self._prices, strict=True):
            prices = old.on(grid)
            market.price, market.toll = prices.price, prices.toll
            market.premium, market.growth, market.step = first, (last / first) ** (1 / sweeps), step
        return markets

    def _sweep(self, grid: Struct, markets: list[Struct], sweeps: int) -> None:
        turns = sweeps * len(grid.home)
        while turns:
            busiest = max(market.router.work / max(market.turns, 1) for market in markets)
            step = min(turns, int(_STEP_WORK / busiest) + 1 if busiest else 1)
            self._budget.spend(step * len(markets))
            own, *jobs = zip(markets, self._luck, strict=True)
            others = [self._pool.submit(bid, grid, *job, step) for job in jobs]
            bid(grid, *own, step)
            for other in others:
                other.result()
            turns -= step
