"""The best route of one platform at given prices, by dynamic programming over a grid.

A platform pays a price for its time on a mission, and a toll for its time in the air. A *stand* is
the end of a cell of a mission that is worth more to it than the price. What it can have earned by a
stand depends on how much fuel it has used, so a stand has a row of values: lane j holds the most
for a take-off at most j slots ago. A slot is one cell, or a few if the endurance is long.

Platforms take off on slots and leave missions at stands, but no flight time is rounded: a part of a
cell earns its part. So a route can be flown exactly as planned, unless the grid is relaxed.

On a mission with a `min_time`, every cell is a stand, and a way in lasts for exactly that time.
"""

import math

import numpy as np

from mcts_plugins.sorties.grid import TimeGrid
from mcts_plugins.sorties.problem import LANDING, TAKEOFF, VISIT
from mcts_plugins.sorties.stops import Stops, add_stop
from mcts_server import Int32, StructArray, StructRow, TypedStruct, jit
from mcts_server.native import LANES, if_above, load, spread, store

_TINY = 1e-9  # of a cell
_NONE, _ZEROS = 0, 1  # no stand, and the row of values that a take-off starts from
_WAITED, _FERRIED = -1, -2


class _Stand(StructRow):
    """The end of a cell of a mission."""

    mission: Int32
    cell: Int32  # of time
    earlier: Int32  # the mission's previous stand
    next: Int32  # another stand in the same cell of time
    begin: float  # of the mission's part of the cell
    end: float
    gain: float  # in a whole cell, after its price
    held: float  # the gain in the `min_time` up to its end


class _Way(StructRow):
    """A way to reach a stand."""

    source: Int32  # the stand that it comes from, or _ZEROS for a take-off
    place: Int32  # of that take-off
    shift: int  # the slots that it takes
    gain: float  # beyond the value of its source
    at: float  # when its visit begins


class _Ready(StructRow):
    """The best way to be ready at a site by a slot."""

    stand: Int32  # the last before landing, or _WAITED or _FERRIED
    lane: Int32  # of that stand; on a ferry flight, the slot of take-off
    start: Int32  # the mission that it came from, or on a ferry flight the position
    place: Int32  # where it landed
    value: float
    left: float  # when it left `start`
    landed: float


class Router(TypedStruct, view=True):
    """Prices for `best_route` to read, and room for its work."""

    price: np.ndarray  # [cell]
    cheapest: np.ndarray  # [mission] its lowest price
    toll: np.ndarray  # [time] in all, from the start
    since: np.ndarray  # [time] no sortie up to then starts earlier
    threshold: float = 0.0  # cells that gain no more than this are passed over
    value: float = 0.0  # of the latest route, after prices and tolls
    work: int = 0  # stands and ways to them so far: a measure of time that is the same everywhere
    most_lanes: int  # slots grow until an endurance has fewer than this
    lane: np.ndarray  # its number, from 1

    # For the platform in hand.
    platform: int = 0
    coarse: int = 0  # a slot has 2 ** coarse cells
    slots: int = 0  # in the whole period
    lanes: int = 0  # in a stand's row of values
    positions: np.ndarray  # the places where it may land
    position_count: int = 0  # of those
    stands: StructArray[_Stand]
    values: np.ndarray  # [stand, lane]
    latest: np.ndarray  # [cell] the last stand of the mission up to there
    ending: np.ndarray  # [time] a list of stands, by `next`
    live: np.ndarray  # [mission] whether it has a stand
    before: np.ndarray  # the live ones of the grid's neighbours
    before_leg: np.ndarray  # the time of the flight from each
    before_end: np.ndarray  # [mission] where its live neighbours end
    ways: StructArray[_Way]  # to the stand in hand
    ready: StructArray[_Ready]  # [site, slot]


def make_router(grid: TimeGrid, most_lanes: int) -> Router:
    """A router for this grid, with no prices or tolls yet."""
    missions, cells, sites = len(grid.first_cell), grid.offset[-1], len(grid.stations)
    lanes = (min(int(grid.endurance.max()), most_lanes - 1) // LANES + 1) * LANES
    return Router(
        price=np.zeros(cells, np.float32),
        cheapest=np.zeros(missions, np.float32),
        toll=np.zeros(grid.length + 2),
        since=np.zeros(grid.length + 2, np.int64),
        most_lanes=most_lanes,
        lane=np.arange(1, lanes + 1, dtype=np.float32),
        positions=np.zeros(len(grid.site) - missions, np.int64),
        stands=_Stand.zeros(cells + 2),
        values=np.zeros((cells + 2) * lanes, np.float32),
        latest=np.zeros(cells, np.int32),
        ending=np.zeros(grid.length + 2, np.int32),
        live=np.zeros(missions, np.bool_),
        before=np.zeros(len(grid.near.mission), np.int32),
        before_leg=np.zeros(len(grid.near.mission)),
        before_end=np.zeros(missions, np.int64),
        ways=_Way.zeros(2 * len(grid.site) + 1),
        ready=_Ready.zeros((sites, grid.length + 2)),
    )


@jit(inline=True)
def _leg(grid: TimeGrid, router: Router, distance: float) -> float:
    cells = distance * grid.pace[router.platform]
    return np.floor(cells) if grid.relaxed else cells


@jit(inline=True)
def _site_leg(grid: TimeGrid, router: Router, place: int, position: int) -> float:
    return _leg(grid, router, grid.to_position[place, position - len(grid.first_cell)])


@jit(inline=True)
def _slot_from(router: Router, time: float) -> int:
    """The first slot that is not before `time`."""
    return -(-math.ceil(time - _TINY) >> router.coarse)


@jit(inline=True)
def _held(router: Router, number: int, since: float) -> float:
    """The gain from `since` to the end of a stand."""
    total = 0.0
    while number != _NONE and router.stands[number].end > since:
        stand = router.stands[number]
        total += stand.gain * (stand.end - max(stand.begin, since))
        number = stand.earlier
    return total


@jit
def _find_stands(grid: TimeGrid, router: Router) -> None:
    for time in range(grid.length):
        router.ending[time] = _NONE
    count = _ZEROS + 1
    for mission in range(len(grid.first_cell)):
        worth = np.float32(grid.worth[router.platform, mission])
        router.live[mission] = worth - router.threshold > router.cheapest[mission]
        if not router.live[mission]:
            continue
        latest, time = _NONE, grid.first_cell[mission]
        for cell in range(grid.offset[mission], grid.offset[mission + 1]):
            if worth - router.threshold > router.price[cell] or grid.min_time[mission]:
                stand = router.stands[count]
                stand.mission, stand.cell, stand.earlier = mission, time, latest
                stand.begin = max(time, grid.open[mission])
                stand.end = min(time + 1, grid.close[mission])
                stand.gain = worth - router.price[cell]
                stand.held = _held(router, count, stand.end - grid.min_time[mission])
                stand.next, router.ending[time] = router.ending[time], count
                latest, count = count, count + 1
            router.latest[cell] = latest
            time += 1
    for mission in range(len(grid.first_cell)):
        if router.live[mission]:
            kept = grid.near.offset[mission]
            for at in range(kept, grid.near.offset[mission + 1]):
                router.before[kept] = grid.near.mission[at]
                router.before_leg[kept] = _leg(grid, router, grid.near.distance[at])
                kept += router.live[grid.near.mission[at]]
            router.before_end[mission] = kept


@jit(inline=True)
def _add_way(
    router: Router,
    count: int,
    entry: tuple[_Stand, float, float, float],
    source: int,
    cell: int,
    at: float,
) -> int:
    """List a way that set out in `cell` and arrives `at`, unless no fuel could last for it."""
    stand, first, due, held = entry
    way = router.ways[count]
    way.source, way.at = source, max(at, first)
    way.shift = (stand.cell >> router.coarse) - (cell >> router.coarse)
    way.gain = stand.gain * (due - way.at) + held
    return count + (way.shift < router.lanes)


@jit
def _find_ways(grid: TimeGrid, router: Router, stand: _Stand) -> int:
    """List the ways to a stand. From each place, the last that arrives in time is the best.

    If that one arrives in mid-cell, the one before it counts too, unless the mission's previous
    cell has already taken it in.
    """
    count, unbroken = 0, False
    first, due, latest, held = stand.begin, stand.end, stand.end - _TINY, 0.0
    if stand.earlier != _NONE:
        cell = router.stands[stand.earlier].cell
        count = _add_way(router, count, (stand, first, due, held), stand.earlier, cell, first)
        unbroken = cell == stand.cell - 1
    if grid.min_time[stand.mission]:
        first = due = stand.end - grid.min_time[stand.mission]
        latest, held, unbroken = due + _TINY, stand.held, False
        if latest < grid.open[stand.mission]:
            return count
    entry = stand, first, due, held  # a way in begins its visit from `first` to `due`
    for index in range(router.position_count):
        place = router.positions[index]
        leg = _site_leg(grid, router, stand.mission, place)
        slot = math.floor(min(latest - leg, grid.close[place])) >> router.coarse
        while slot >= 0 and slot << router.coarse >= grid.open[place]:
            time, way = slot << router.coarse, router.ways[count]
            count = _add_way(router, count, entry, _ZEROS, time, time + leg)
            way.place = place
            way.gain += router.ready[grid.site[place], slot].value + router.toll[time]
            if unbroken or time + leg <= first + _TINY:
                break
            slot -= 1
    for at in range(grid.near.offset[stand.mission], router.before_end[stand.mission]):
        other, leg = router.before[at], router.before_leg[at]
        if unbroken and grid.close[other] + leg < stand.cell - 1:
            continue
        leave = latest - leg
        time = stand.cell - 1 if grid.close[other] < leave else math.floor(leave) - 1
        if time < grid.first_cell[other]:
            continue
        cell = min(grid.offset[other] + time - grid.first_cell[other], grid.offset[other + 1] - 1)
        source = router.latest[cell]
        while source != _NONE:
            left = router.stands[source]
            count = _add_way(router, count, entry, source, left.cell, left.end + leg)
            if unbroken or left.end + leg <= first + _TINY:
                break
            source = left.earlier
    return count


@jit(inline=True)
def _first_takeoff(grid: TimeGrid, router: Router, landed: float) -> int:
    """The earliest slot in which a sortie that lands then can have begun."""
    since = router.since[math.ceil(landed - _TINY)]
    return _slot_from(router, max(landed - grid.endurance[router.platform], since))


@jit(inline=True)
def _arrive(grid: TimeGrid, router: Router, place: int, landed: float, value: float) -> int:
    """Land with `value`. If that is the best way yet to be ready by a slot, return the slot."""
    time, site = int(landed), grid.site[place]
    value -= router.toll[time] + (landed - time) * (router.toll[time + 1] - router.toll[time])
    slot = min(_slot_from(router, landed + grid.down[router.platform, site]), router.slots)
    ready = router.ready[site, slot]
    if not value > ready.value + _TINY:
        return -1
    ready.value, ready.place, ready.landed = value, place, landed
    return slot


@jit(inline=True)
def _land(grid: TimeGrid, router: Router, number: int, place: int) -> None:
    """Fly to `place` from a stand, or from the instant in its cell when fuel or time runs out."""
    stand, fuel = router.stands[number], grid.endurance[router.platform]
    leg = _site_leg(grid, router, stand.mission, place)
    left, source, gain = stand.end, number, 0.0
    while True:
        landed = max(left + leg, grid.open[place])
        if landed <= min(grid.close[place] + _TINY, grid.length):
            takeoff = _first_takeoff(grid, router, landed)
            lane = (router.stands[source].cell >> router.coarse) - takeoff
            if lane >= 0:
                value = router.values[source * router.lanes + lane] + gain
                then = _arrive(grid, router, place, landed, value)
                if then >= 0:
                    ready = router.ready[grid.site[place], then]
                    ready.stand, ready.lane = source, lane
                    ready.start, ready.left = stand.mission, left
        if source != number or stand.earlier == _NONE:
            return
        takeoff = (_slot_from(router, stand.end + leg - fuel) - 1) << router.coarse
        in_time = grid.close[place] >= stand.end + leg
        left = (takeoff + fuel if in_time else grid.close[place]) - leg
        if left <= stand.begin + _TINY:
            return
        source, gain = stand.earlier, stand.gain * (left - stand.begin)


@jit
def _ferry(grid: TimeGrid, router: Router, slot: int) -> bool:
    """Fly from site to site. Return whether, taking no time, that changed this very slot."""
    time, changed = slot << router.coarse, False
    for start in router.positions[: router.position_count]:
        if not grid.open[start] <= time <= grid.close[start]:
            continue
        value = router.ready[grid.site[start], slot].value + router.toll[time]
        for place in router.positions[: router.position_count]:
            landed = max(time + _site_leg(grid, router, start, place), grid.open[place])
            in_time = landed <= min(grid.close[place] + _TINY, grid.length)
            if grid.site[place] == grid.site[start] or not in_time:
                continue
            if _first_takeoff(grid, router, landed) <= slot:
                then = _arrive(grid, router, place, landed, value)
                if then >= 0:
                    ready = router.ready[grid.site[place], then]
                    ready.stand, ready.lane, ready.start, ready.left = _FERRIED, slot, start, time
                    changed |= then == slot
    return changed


@jit
def _prepare(grid: TimeGrid, router: Router, platform: int) -> None:
    router.platform, router.coarse, router.position_count = platform, 0, 0
    fuel = int(grid.endurance[platform] + _TINY)
    while (fuel >> router.coarse) >= router.most_lanes:
        router.coarse += 1
    router.lanes = ((fuel >> router.coarse) // LANES + 1) * LANES
    router.slots = (grid.length >> router.coarse) + 1
    for lane in range(router.lanes):
        router.values[_ZEROS * router.lanes + lane] = 0
    for place in range(len(grid.first_cell), len(grid.site)):
        if grid.down[platform, grid.site[place]] >= 0:
            router.positions[router.position_count] = place
            router.position_count += 1
            for slot in range(router.slots + 1):
                ready = router.ready[grid.site[place], slot]
                ready.value, ready.stand = -np.inf, _WAITED
    router.ready[grid.home[platform], 0].value = 0.0


@jit(inline=True)
def _wait(grid: TimeGrid, router: Router, slot: int) -> None:
    for index in range(router.position_count):
        site = grid.site[router.positions[index]]
        before, ready = router.ready[site, slot - 1], router.ready[site, slot]
        if before.value >= ready.value:
            ready.value, ready.stand = before.value, _WAITED


@jit(inline=True)
def _take_best_ways(router: Router, number: int, count: int) -> None:
    """Fill a stand's row of values. A way that takes n slots leads from lane j - n to lane j."""
    for at in range(0, router.lanes, LANES):
        best = none = spread(np.float32(-np.inf))
        for index in range(count):
            way = router.ways[index]
            value = load(router.values, way.source * router.lanes + at - way.shift)
            value = if_above(load(router.lane, at), spread(np.float32(way.shift)), value, none)
            value += spread(np.float32(way.gain))
            best = if_above(value, best, value, best)
        store(router.values, number * router.lanes + at, best)


@jit
def best_route(grid: TimeGrid, router: Router, platform: int) -> None:
    """Find the value of a platform's best route. `trace` then gives the route."""
    _prepare(grid, router, platform)
    _find_stands(grid, router)
    for time in range(grid.length):
        slot = time >> router.coarse
        if time == slot << router.coarse:
            if slot:
                _wait(grid, router, slot)
            while router.position_count > 1 and _ferry(grid, router, slot):
                pass
        number = router.ending[time]
        while number != _NONE:
            count = _find_ways(grid, router, router.stands[number])
            _take_best_ways(router, number, count)
            for index in range(router.position_count):
                _land(grid, router, number, router.positions[index])
            router.work += count * (1 + router.lanes // 128) + 2 * router.position_count
            number = router.stands[number].next
    for slot in range(((grid.length - 1) >> router.coarse) + 1, router.slots + 1):
        _wait(grid, router, slot)
    router.work += router.slots * router.position_count**2 + len(grid.first_cell)
    router.value = router.ready[grid.home[platform], router.slots].value


@jit
def trace(grid: TimeGrid, router: Router, route: Stops) -> int:
    """Write the stops of the route just found, last first, and return how many it has."""
    platform = router.platform
    count, site, slot = 0, grid.home[platform], router.slots
    while slot >= 0:
        ready = router.ready[site, slot]
        if ready.stand == _WAITED:
            slot -= 1
            continue
        count = add_stop(route, count, platform, LANDING, ready.place, ready.landed, ready.landed)
        number, lane, place, left = ready.stand, ready.lane, ready.start, ready.left
        slot = lane
        while number > _ZEROS:
            stand, best, most = router.stands[number], router.ways[0], -np.inf
            for way in router.ways[: _find_ways(grid, router, stand)]:
                if way.shift <= lane:
                    value = router.values[way.source * router.lanes + lane - way.shift] + way.gain
                    if value > most:
                        best, most = way, value
            number, lane, source = best.source, lane - best.shift, router.stands[best.source]
            if number != stand.earlier or source.cell != stand.cell - 1:
                count = add_stop(route, count, platform, VISIT, stand.mission, best.at, left)
                left = source.end
            place, slot = best.place, (stand.cell >> router.coarse) - best.shift
        time = float(slot << router.coarse)
        count = add_stop(route, count, platform, TAKEOFF, place, time, time)
        site = grid.site[place]
    return count
