"""A problem with its time cut into cells, on which routes are planned and time is priced."""

import math
from dataclasses import dataclass

import numpy as np

from mcts_plugins.sorties.problem import Problem
from mcts_plugins.sorties.scales import period
from mcts_server import TypedStruct

_MARGIN = 2_500  # cells that a schedule may use before the first mission, and after the last


class Neighbours(TypedStruct, view=True):
    """The missions from which a platform may come straight to each mission m."""

    offset: np.ndarray  # those of m stand from `offset[m]` on
    mission: np.ndarray  # [neighbour]
    distance: np.ndarray  # [neighbour] from there to m


class TimeGrid(TypedStruct, view=True):
    """A problem with time counted in cells, and worth in units of the highest."""

    origin: float  # the problem's time at which cell 0 starts
    cell: float  # the length of one, in the problem's time
    length: int  # cells in the whole period
    relaxed: bool  # every limit is rounded outwards to whole cells, for an upper bound
    unit: float  # the problem's highest worth
    worth: np.ndarray  # [platform, mission]
    endurance: np.ndarray  # [platform]
    pace: np.ndarray  # [platform] cells to a unit of distance
    home: np.ndarray  # [platform] a site
    down: np.ndarray  # [platform, site] its time on the ground, or NaN if it may not land
    stations: np.ndarray  # [site] infinite if there are enough for all
    site: np.ndarray  # [place] or -1 for a mission
    open: np.ndarray  # [place]
    close: np.ndarray  # [place]
    min_time: np.ndarray  # [mission] of one visit
    to_position: np.ndarray  # [place, position] the distance
    offset: np.ndarray  # all missions' cells stand in one row: those of m from `offset[m]` on
    first_cell: np.ndarray  # [mission] the time of the first of those
    near: Neighbours


def neighbours(problem: Problem, most: int) -> Neighbours:
    """For each mission, the `most` nearest of those that one sortie might visit just before it."""
    useful, missions = problem.useful, len(problem.missions)
    opens, closes, fuel = problem.open[useful], problem.close[useful], problem.endurance.max()
    found = [useful[:0]] * missions
    for mission in useful.tolist():
        near = (opens < problem.close[mission]) & (closes > problem.open[mission] - fuel)
        # After a pause, a platform on a mission with a `min_time` has to start a new visit.
        others = useful[near if problem.min_time[mission] else near & (useful != mission)]
        if len(others) > most:
            wait = problem.open[mission] - problem.close[others]
            delay = np.maximum(problem.distance(others, mission) / problem.speed.mean(), wait)
            others = others[np.argsort(delay, kind="stable")[:most]]
        found[mission] = others
    sizes, before = [len(others) for others in found], np.concatenate(found)
    distance = problem.distance(before, np.repeat(range(missions), sizes))
    return Neighbours(offset=np.cumsum([0, *sizes]), mission=before, distance=distance)


def make_grid(
    problem: Problem, near: Neighbours, cell: float, edge: float, relaxed: bool = False
) -> TimeGrid:
    """The problem on cells of this length, one of which starts at the time `edge`."""
    first, last = period(problem, math.inf if relaxed else _MARGIN * cell)
    origin = edge + (math.floor((first - edge) / cell) - 2) * cell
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
    # At home a platform is down for its reset. It may use no other base.
    down = np.tile(np.where(problem.is_base, np.nan, problem.turnaround), (len(problem.home), 1))
    down[np.arange(len(problem.home)), problem.home] = problem.reset
    return TimeGrid(
        origin=origin,
        cell=cell,
        length=length,
        relaxed=relaxed,
        unit=problem.worth.max(),
        worth=problem.worth / problem.worth.max(),
        endurance=cells(problem.endurance, np.ceil),
        pace=1 / (problem.speed * cell),
        home=problem.home,
        down=cells(down, np.floor),
        stations=np.where(problem.is_limited, problem.stations, np.inf),
        site=problem.site,
        open=opens,
        close=closes,
        min_time=cells(problem.min_time, np.floor),
        to_position=problem.to_position,
        offset=np.concatenate([[0], np.cumsum(counts)]),
        first_cell=first_cell,
        near=near,
    )


def cells_of(grid: TimeGrid) -> tuple[np.ndarray, np.ndarray]:
    """The mission of each cell in the grid's row, and the time at which the cell starts."""
    mission = np.repeat(np.arange(len(grid.first_cell)), np.diff(grid.offset))
    time = np.arange(len(mission)) - grid.offset[mission] + grid.first_cell[mission]
    return mission, grid.origin + grid.cell * time


@dataclass(frozen=True)
class Prices:
    """What time costs on each mission, and in the air from each base."""

    grid: TimeGrid
    price: np.ndarray  # [cell]
    toll: np.ndarray  # [site, time]

    def on(self, grid: TimeGrid) -> "Prices":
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
