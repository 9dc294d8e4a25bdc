"""A problem with its time cut into cells, on which routes are planned and time is priced."""

import math
from dataclasses import dataclass

import numpy as np

from mcts_plugins.sorties.problem import Problem
from mcts_server import Struct

_CELLS_IN_A_VISIT = 20
MOST_CELLS = 200_000  # of all missions together, and again of the whole period
_NEIGHBOURS = 64  # the nearest missions from which a platform may come straight to another


def period(problem: Problem) -> tuple[float, float]:
    """Times between which some best schedule makes all its flights."""
    useful = np.flatnonzero(problem.worth.any(axis=0))
    first, last = problem.open[useful].min(), problem.close[useful].max()
    farps = ~problem.is_base
    # A platform may have to leave a site long before it is needed, or wait long to get home.
    spare = math.inf if farps.any() else problem.endurance.max()
    first = max(first - spare, min(first, problem.close[problem.positions].min()))
    last = min(last + spare, max(last, problem.open[problem.positions].max()))
    longest_leg = np.minimum(problem.endurance, problem.to_position.max() / problem.speed).max()
    lead = longest_leg * (1 + farps.sum()) + problem.turnaround[farps].sum()
    return float(first - lead), float(last + lead)


def shortest_cell(problem: Problem) -> float:
    """The shortest cell that keeps the work in proportion, however empty the period is."""
    first, last = period(problem)
    in_period = min(MOST_CELLS, 5_000 + 200 * len(problem.missions))
    return max((last - first) / in_period, problem.demand / MOST_CELLS)


def cell_length(problem: Problem) -> float:
    """A round length of time that is short beside the visits that bring most of the value."""
    best = problem.worth.argmax(axis=0)
    weight = problem.worth.max(axis=0) * problem.duration
    visit = np.minimum(problem.duration, problem.endurance[best])
    typical = np.quantile(visit, 0.3, weights=weight, method="inverted_cdf")
    wanted = max(typical / _CELLS_IN_A_VISIT, shortest_cell(problem))
    # With a round length, times that were typed as round numbers fall on the edges of cells.
    scale = 10.0 ** math.floor(math.log10(wanted))
    lengths = (scale * factor for factor in (1, 1.25, 2, 2.5, 4, 5, 10))
    return min(lengths, key=lambda length: abs(math.log(length / wanted)))


def neighbours(problem: Problem, most: int) -> list[np.ndarray]:
    """For each mission, the `most` nearest of those that one sortie might visit just before it."""
    useful = np.flatnonzero(problem.worth.any(axis=0))
    opens, closes, fuel = problem.open[useful], problem.close[useful], problem.endurance.max()
    found = [useful[:0]] * len(problem.missions)
    for mission in useful.tolist():
        near = (opens < problem.close[mission]) & (closes > problem.open[mission] - fuel)
        others = useful[near & (useful != mission)]
        if len(others) > most:
            wait = problem.open[mission] - problem.close[others]
            delay = np.maximum(problem.distance(others, mission) / problem.speed.mean(), wait)
            others = others[np.argsort(delay, kind="stable")[:most]]
        found[mission] = others
    return found


def make_grid(problem: Problem, cell: float, relaxed: bool = False) -> Struct:
    """The problem with time counted in cells from `origin`, and worth in units of the highest.

    A `relaxed` grid has every limit rounded outwards to whole cells, for an upper bound.
    """
    first, last = period(problem)
    origin = (math.floor(first / cell) - 2) * cell
    length = math.ceil((last - origin) / cell) + 2 + len(problem.sites)

    def cells(time: np.ndarray, outwards: np.ufunc) -> np.ndarray:
        count = np.clip(time / cell, -1, length + 1)
        count = np.where(abs(count - count.round()) < 1e-9, count.round(), count)
        return outwards(count) if relaxed else count

    missions = len(problem.missions)
    opens, closes = cells(problem.open - origin, np.floor), cells(problem.close - origin, np.ceil)
    first_cell = np.floor(opens[:missions]).astype(np.int64)
    counts = np.maximum(np.ceil(closes[:missions]).astype(np.int64) - first_cell, 1)
    counts *= problem.worth.any(axis=0)
    before = neighbours(problem, missions if relaxed else _NEIGHBOURS)
    sizes = [len(others) for others in before]
    # At home a platform is down for its reset. It may use no other base.
    down = np.tile(np.where(problem.is_base, np.nan, problem.turnaround), (len(problem.home), 1))
    down[np.arange(len(problem.home)), problem.home] = problem.reset
    fleet = np.bincount(problem.home, minlength=len(problem.sites))
    return Struct.view(
        origin=origin,
        cell=cell,
        length=length,
        relaxed=relaxed,
        unit=problem.worth.max(),
        worth=problem.worth / problem.worth.max(),  # [platform, mission]
        endurance=cells(problem.endurance, np.ceil),  # [platform]
        pace=1 / (problem.speed * cell),  # [platform]: cells to a unit of distance
        home=problem.home,
        down=cells(down, np.floor),  # [platform, site]
        stations=np.where(problem.stations < fleet, problem.stations, np.inf),  # [site]
        site=problem.site,
        open=opens,
        close=closes,
        to_position=problem.to_position,
        # The cells of all missions stand in one row: those of mission m from `offset[m]` on.
        offset=np.concatenate([[0], np.cumsum(counts)]),
        first_cell=first_cell,
        # So do their neighbours, from `before_offset[m]` on.
        before_offset=np.concatenate([[0], np.cumsum(sizes)]),
        before=np.concatenate(before),
        before_distance=problem.distance(np.concatenate(before), np.repeat(range(missions), sizes)),
    )


def cells_of(grid: Struct) -> tuple[np.ndarray, np.ndarray]:
    """The mission of each cell in the grid's row, and the time at which the cell starts."""
    mission = np.repeat(np.arange(len(grid.first_cell)), np.diff(grid.offset))
    time = np.arange(len(mission)) - grid.offset[mission] + grid.first_cell[mission]
    return mission, grid.origin + grid.cell * time


@dataclass(frozen=True)
class Prices:
    """What time costs on each mission, and in the air from each base."""

    grid: Struct
    price: np.ndarray  # [cell]
    toll: np.ndarray  # [site, time]

    def on(self, grid: Struct) -> "Prices":
        """These prices on another grid of the same problem."""
        old = self.grid

        def old_time(time: np.ndarray) -> np.ndarray:
            return np.floor((time + grid.cell / 2 - old.origin) / old.cell).astype(np.int64)

        mission, time = cells_of(grid)
        first, last = old.offset[mission], old.offset[mission + 1] - 1
        cell = np.clip(first + old_time(time) - old.first_cell[mission], first, last)
        hour = np.clip(
            old_time(grid.origin + grid.cell * np.arange(grid.length)), 0, old.length - 1
        )
        return Prices(grid, self.price[cell], self.toll[:, hour])
