"""The improvement step on one stretch of time: rounds of bidding, and the prices for a bound."""

import itertools
import math
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from mcts_plugins.sorties.bound import finest_cell, price_bound, simple_bound
from mcts_plugins.sorties.budget import Budget
from mcts_plugins.sorties.grid import Neighbours, Prices, TimeGrid, cells_of, make_grid, neighbours
from mcts_plugins.sorties.market import Market, bid, make_market, schedule_of, start_from
from mcts_plugins.sorties.merging import merge, tour_ends
from mcts_plugins.sorties.problem import VISIT, Problem
from mcts_plugins.sorties.scales import close_up, fitting_cell, shortest_cell, wanted_cell
from mcts_plugins.sorties.stops import Stops
from mcts_plugins.sorties.timing import retime
from mcts_server import Rng

_NEIGHBOURS = 64  # the nearest missions from which a platform may come straight to another
_STEP_WORK = 500_000  # between looks at the budget, as the router counts it: about 15 ms
_CHOOSY = 0.15  # saves a third of the time, and costs less than that would gain
_SMALL = 40  # missions, up to which much finer grids are worth their time
_LARGE = 1000  # missions, from which a long round takes many seconds
_FIRST_ROUND, _LONGEST_ROUND = 12, 150  # sweeps of the fleet
_SHORT_ROUND, _SHORT_ROUNDS = 5, 8
# A bound comes after so many long rounds. It takes twice so many sweeps, on cells of this scale.
_BOUNDS = ((1, 16, 2.0), (3, 32, 1.0), (5, 40, 0.5), (8, 80, 0.25), (12, 80, 0.125))


class Team(NamedTuple):
    """What all stretches share."""

    budget: Budget
    rng: Random
    pool: Executor
    threads: int


class Stretch:
    """Keeps the best schedule of one stretch, and a bound on it.

    It runs one market for each thread. Prices carry over from each round to the next.
    """

    def __init__(self, whole: Problem, span: tuple[float, float], start: Stops, team: Team) -> None:
        problem, self._places = whole.between(*span)
        self._problem, self._put_back = problem, _ = close_up(problem)
        self._budget, self._rng, self._pool, threads = team
        self._rngs = [Rng(team.rng.getrandbits(64)) for _ in range(threads)]
        self._shortest = shortest_cell(problem, problem.span[1] - problem.span[0])
        self._cell = max(wanted_cell(problem), self._shortest)
        self._prices: Prices | None = None
        self._bound_prices: Prices | None = None
        self._best = self._share(whole, start)
        self._value, self.bound = problem.value(self._best), simple_bound(problem)
        self._schedules = self._rounds()
        self.work = 0  # as the router counts it

    def _share(self, whole: Problem, stops: Stops) -> Stops:
        """What falls here of a schedule of the whole problem, with this stretch's places."""
        problem, (leaves, returns) = self._problem, tour_ends(whole, stops)
        here = (stops["begin"][leaves] < problem.span[1]) & (
            stops["end"][returns] > problem.span[0]
        )
        stops = stops[here[np.cumsum(leaves) - 1]]
        stops = stops[np.isin(stops["place"], self._places)]
        stops["place"] = place = np.searchsorted(self._places, stops["place"])
        for time in ("begin", "end"):
            stops[time] = np.clip(stops[time], problem.open[place], problem.close[place])
        return stops

    @cached_property
    def _near(self) -> Neighbours:
        return neighbours(self._problem, _NEIGHBOURS)

    @property
    def gap(self) -> float:
        """The most that is left to gain."""
        return self.bound - self._value

    def improve(self) -> Stops | None:
        """Take the next round. If it gains, give the schedule, with the whole problem's places."""
        self._best = merge(self._problem, self._best, next(self._schedules))
        self._budget.spend(1)
        if self._problem.value(self._best) <= self._value * (1 + 1e-12):
            return None
        self._value, stops = self._problem.value(self._best), self._best.copy()
        stops["place"] = self._places[stops["place"]]
        stops["begin"], stops["end"] = self._put_back(stops["begin"]), self._put_back(stops["end"])
        return stops

    def _rounds(self) -> Iterator[Stops]:
        """A long round plans afresh, and short ones then mend its schedule or the best."""
        problem = self._problem
        longest = min(max(2 * _FIRST_ROUND, 2 * len(problem.useful)), _LONGEST_ROUND)
        yield self._round(2 * self._cell, 1, 0.3, self._best)
        if large := len(problem.useful) > _LARGE:  # gain in steps what the first long round would
            for sweeps, premium in (3, 0.1), (6, 0.05):
                yield self._round(3 * self._cell, sweeps, premium, self._best)
        for number in itertools.count(int(large)):
            sweeps = min(_FIRST_ROUND << min(number, 10), longest)
            cell = 2 * self._cell if number < 2 else self._some_cell()
            yield (latest := self._round(cell, sweeps, 0.05 if sweeps < 90 else 0.02))
            for _ in range(_SHORT_ROUNDS if sweeps == longest else 0):
                mended = self._round(self._some_cell(), _SHORT_ROUND, 0.1, latest)
                yield (latest := merge(problem, latest, mended))
            if number > 1:
                yield self._round(self._some_cell(), _SHORT_ROUND, 0.2, self._best)
            for due, sweeps, scale in _BOUNDS:
                if number == due:
                    self.tighten(sweeps, scale)

    def _some_cell(self) -> float:
        """The rounds vary, since each grid hides some close fit."""
        small = len(self._problem.useful) <= _SMALL
        return self._cell * self._rng.uniform(0.25 if small else 0.9, 1.5)

    def _round(self, cell: float, sweeps: int, premium: float, start: Stops | None = None) -> Stops:
        """The best of what the markets settle on, as the premium rises from this."""
        problem = self._problem
        edge = problem.open[self._rng.choice(problem.useful)]
        cell = fitting_cell(problem, max(cell, self._shortest), edge)
        grid = make_grid(problem, self._near, cell, edge)
        self._budget.spend(1)
        prices = self._prices or self._opening_prices(grid)
        markets = [make_market(grid, prices, premium, 0.5, sweeps, 0.25) for _ in self._rngs]
        for market in markets:
            market.choosy = _CHOOSY if start is None else 0.0
            if start is not None:
                start_from(grid, market, start)
        self._sweep(grid, markets, sweeps - 1)
        for market in markets:
            market.strict, market.choosy = True, 0.0
        self._sweep(grid, markets, 1)
        self._prices = Prices(grid, markets[0].price, markets[0].toll)
        found = [retime(problem, schedule_of(grid, market)) for market in markets]
        self._budget.spend(1)
        return merge(problem, *found)

    def tighten(self, sweeps: int = 32, scale: float = 1.0) -> None:
        """Lower `bound`, starting from the prices that gave the last."""
        problem, finest = self._problem, finest_cell(self._problem)
        if finest == math.inf:
            return

        def make(near: Neighbours, cell: float, relaxed: bool) -> TimeGrid:
            edge = problem.span[0]
            return make_grid(problem, near, fitting_cell(problem, cell, edge), edge, relaxed)

        # Prices are best found where they are used, on a relaxed grid, but not on a coarse one.
        cell = max(scale * self._cell, finest)
        grid = make(self._near, cell, scale < 1)
        # With next to no premium, they swing about those that give the lowest bound.
        prices = self._bound_prices or self._prices or self._opening_prices(grid)
        premium = 0.02 * min(scale, 1)
        market = make_market(grid, prices, premium, premium * 8 / sweeps, sweeps, 2.5)
        self._sweep(grid, [market], sweeps)
        market.growth, market.step = 1.0, 1.5
        mean = Prices(grid, np.zeros(grid.offset[-1]), np.zeros(market.toll.shape))
        for _ in range(sweeps):
            self._sweep(grid, [market], 1)
            mean.price[:] += market.price / sweeps
            mean.toll[:] += market.toll / sweeps
        self._bound_prices = mean
        fine = make(neighbours(problem, len(problem.missions)), max(cell / 16, finest), True)
        self.bound = min(self.bound, price_bound(problem, mean, fine, self._budget))

    def _opening_prices(self, grid: TimeGrid) -> Prices:
        """Each mission costs a little less than it earns in the schedule to be improved."""
        problem, visits = self._problem, self._best[self._best["kind"] == VISIT]
        earned = (visits["end"] - visits["begin"]) * grid.worth[visits["platform"], visits["place"]]
        mission = cells_of(grid)[0]
        earned = np.bincount(visits["place"], earned, len(problem.missions))[mission]
        toll = np.zeros((len(problem.sites), grid.length))
        return Prices(grid, 0.9 * earned / problem.duration[mission], toll)

    def _sweep(self, grid: TimeGrid, markets: list[Market], sweeps: int) -> None:
        turns, before = sweeps * len(grid.home), markets[0].router.work
        while turns:
            busiest = max(market.router.work / max(market.turns, 1) for market in markets)
            step = min(turns, int(_STEP_WORK / busiest) + 1 if busiest else 1)
            self._budget.spend(step * len(markets))
            own, *jobs = zip(markets, self._rngs, strict=False)
            others = [self._pool.submit(bid, grid, *job, step) for job in jobs]
            bid(grid, *own, step)
            for other in others:
                other.result()
            turns -= step
        self.work += markets[0].router.work - before
