"""Platforms bid for missions and stations until their routes no longer clash.

This is an augmented Lagrangian method. Each platform in turn takes its best route at the going
prices, paying a premium for what another holds and getting a discount on what is free. After each
sweep of the fleet, prices rise where demand exceeds supply and fall where it is short. The premium
grows, so the routes first find out what time is worth, and then settle.
"""

import math
from random import Random
from typing import cast

import numpy as np

from mcts_plugins.sorties.grid import Prices, TimeGrid
from mcts_plugins.sorties.problem import LANDING, VISIT
from mcts_plugins.sorties.routing import Router, best_route, make_router, trace
from mcts_plugins.sorties.stops import Stop, Stops
from mcts_server import TypedStruct, jit

_LANES, _RELAXED_LANES = 64, 512
_MOST_STOPS = 2**21  # of the whole fleet


class Market(TypedStruct, view=True):
    """The routes that the platforms hold, and the going prices."""

    router: Router
    routes: Stops  # [platform, stop] last first
    stops: np.ndarray  # [platform] how many its route has
    order: np.ndarray  # of the platforms in this sweep
    turns: int = 0  # taken so far
    price: np.ndarray  # [cell]
    taken: np.ndarray  # [cell] by how many platforms
    top: np.ndarray  # [mission] the scale of its prices
    toll: np.ndarray  # [site, time]
    airborne: np.ndarray  # [site, time] how many of its platforms
    toll_scale: float  # as `top` is for prices
    premium: float  # as a share of the scale
    growth: float  # of the premium, in a sweep
    step: float  # of a price in a sweep, as a share of the premium
    wage: np.ndarray  # [platform] what its route gains in a cell on a mission
    choosy: float = 0.0  # the share of its wage below which a platform ignores a cell, to save time
    strict: bool = False  # whether a full base lets nobody else take off, whatever they would pay


def make_market(
    grid: TimeGrid, prices: Prices, first: float, last: float, sweeps: int, step: float
) -> Market:
    """A market in which nobody flies yet. The premium goes from `first` to `last` in `sweeps`."""
    prices = prices.on(grid)
    fleet, cells, hours = len(grid.home), grid.offset[-1], (len(grid.stations), grid.length)
    return Market(
        router=make_router(grid, _RELAXED_LANES if grid.relaxed else _LANES),
        routes=Stop.zeros((fleet, min(3 * grid.length, _MOST_STOPS // fleet))),
        stops=np.zeros(fleet, np.int64),
        order=np.arange(fleet),
        price=prices.price.astype(np.float32),
        taken=np.zeros(cells, np.float32),
        top=grid.worth.max(axis=0),
        toll=prices.toll,
        airborne=np.zeros(hours, np.float32),
        toll_scale=grid.worth.max(axis=0).mean(),
        premium=first,
        growth=(last / first) ** (1 / sweeps),
        step=step,
        wage=np.zeros(fleet),
    )


def schedule_of(grid: TimeGrid, market: Market) -> Stops:
    """The present routes in the user's units of time. Their visits may overlap."""
    routes = zip(np.asarray(market.routes), market.stops, strict=True)
    stops = np.concatenate([route[:count][::-1] for route, count in routes], dtype=Stop.dtype)
    for time in ("begin", "end"):
        stops[time] = grid.origin + grid.cell * stops[time]
    return cast(Stops, stops)


def start_from(grid: TimeGrid, market: Market, stops: Stops) -> None:
    """Let each platform hold its part of a schedule until its first turn."""
    stops = stops[np.lexsort((-np.arange(len(stops)), stops["platform"]))]
    for time in ("begin", "end"):
        stops[time] = np.clip((stops[time] - grid.origin) / grid.cell, 0, grid.length)
    firsts = np.searchsorted(stops["platform"], np.arange(1, len(market.stops)))
    for platform, route in enumerate(np.split(stops, firsts)):
        market.stops[platform] = count = min(len(route), market.routes.shape[1])
        market.routes[platform, :count] = route[:count]
        _book(grid, market, platform, 1.0)


@jit
def _quote(grid: TimeGrid, market: Market, mission: int) -> None:
    premium, cheapest = market.premium * market.top[mission], np.inf
    for cell in range(grid.offset[mission], grid.offset[mission + 1]):
        price = max(market.price[cell] + premium * (market.taken[cell] - 0.5), 0.0)
        market.router.price[cell] = price
        cheapest = min(cheapest, price)
    market.router.cheapest[mission] = cheapest


@jit
def _quote_tolls(grid: TimeGrid, market: Market, base: int) -> None:
    router, premium = market.router, market.premium * market.toll_scale
    for time in range(grid.length):
        excess = market.airborne[base, time] + 0.5 - grid.stations[base]
        toll = max(market.toll[base, time] + premium * excess, 0.0)
        router.toll[time + 1] = router.toll[time] + toll
        router.since[time + 1] = time + 1 if market.strict and excess > 0 else router.since[time]


@jit
def _book(grid: TimeGrid, market: Market, platform: int, count: float) -> float:
    """Enter a platform's route, or with a `count` of -1 strike it out. Return its busy time."""
    landed = busy = 0.0
    for index in range(market.stops[platform]):
        stop = market.routes[platform, index]
        if stop.kind == VISIT:
            mission, busy = stop.place, busy + stop.end - stop.begin
            begin, end = max(stop.begin, grid.open[mission]), min(stop.end, grid.close[mission])
            for time in range(int(begin), math.ceil(end)):
                whole = min(grid.close[mission], time + 1) - max(grid.open[mission], time)
                part = min(end, time + 1) - max(begin, time)
                cell = grid.offset[mission] + time - grid.first_cell[mission]
                market.taken[cell] += count * part / whole
            _quote(grid, market, mission)
        elif stop.kind == LANDING:
            landed = stop.end
        else:
            for time in range(int(stop.begin), math.ceil(landed - 1e-9)):
                market.airborne[grid.home[platform], time] += count
    return busy


@jit
def _reprice(grid: TimeGrid, market: Market) -> None:
    step = market.step * market.premium
    for mission in range(len(market.top)):
        for cell in range(grid.offset[mission], grid.offset[mission + 1]):
            change = step * market.top[mission] * (market.taken[cell] - 1)
            market.price[cell] = max(market.price[cell] + change, 0.0)
    for base in range(len(grid.stations)):
        for time in range(grid.length if grid.stations[base] < np.inf else 0):
            change = step * market.toll_scale * (market.airborne[base, time] - grid.stations[base])
            market.toll[base, time] = max(market.toll[base, time] + change, 0.0)
    market.premium *= market.growth


@jit
def bid(grid: TimeGrid, market: Market, rng: Random, turns: int) -> None:
    """Let the next `turns` platforms choose their routes. Each sweep is in a new random order."""
    order = market.order
    for _ in range(turns):
        turn = market.turns % len(order)
        if turn == 0:
            for mission in range(len(market.top)):
                _quote(grid, market, mission)
        drawn = turn + rng.randrange(len(order) - turn)
        platform = order[drawn]
        order[drawn], order[turn] = order[turn], platform
        _book(grid, market, platform, -1.0)
        _quote_tolls(grid, market, grid.home[platform])
        market.router.threshold = market.choosy * market.wage[platform]
        best_route(grid, market.router, platform)
        stops = trace(grid, market.router, market.routes[platform])
        market.stops[platform] = stops if stops <= market.routes.shape[1] else 0
        busy = _book(grid, market, platform, 1.0)
        market.wage[platform] = market.router.value / max(busy, 1.0)
        market.turns += 1
        if turn == len(order) - 1:
            _reprice(grid, market)
