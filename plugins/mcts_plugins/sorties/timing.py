"""The best times for a schedule whose order of events is given.

Every rule then says that one time is at least so much after another. That linear programme is the
dual of a minimum-cost flow, which successive shortest paths solve from the times at hand.
"""

import numpy as np

from mcts_plugins.sorties.problem import LANDING, TAKEOFF, VISIT, Problem
from mcts_server import Struct, jit

_NO_FORCE = 1e-12  # of the highest worth


def retime(problem: Problem, stops: np.ndarray) -> np.ndarray:
    """The best schedule in the order of `stops`, which keep every rule but may share a mission."""
    stops = _tidy(problem, _take_turns(stops))
    while len(stops):
        times = np.append(np.column_stack([stops["begin"], stops["end"]]), 0.0)
        optimise(times, _forces(problem, stops), *_rules(problem, stops))
        stops["begin"], stops["end"] = times[:-1:2], times[1::2]
        count, stops = len(stops), _tidy(problem, stops)
        if len(stops) == count:  # otherwise a visit shrank to nothing, and its detour is saved
            break
    return stops


def _visits_by_mission(stops: np.ndarray) -> np.ndarray:
    visits = np.flatnonzero(stops["kind"] == VISIT)
    return visits[np.lexsort((stops["begin"][visits], stops["place"][visits]))]


def _take_turns(stops: np.ndarray) -> np.ndarray:
    """Where visits overlap, the later one waits."""
    stops, visits = stops.copy(), _visits_by_mission(stops)
    begins, mission, free = [], -1, 0.0
    for place, begin, end in stops[visits][["place", "begin", "end"]].tolist():
        begins.append(max(begin, free) if place == mission else begin)
        mission, free = place, max(begins[-1], end)
    stops["begin"][visits] = begins
    return stops


def _tidy(problem: Problem, stops: np.ndarray) -> np.ndarray:
    """Drop empty visits and idle round trips, and spend no needless time in the air."""
    instant = 1e-9 * np.minimum(problem.duration.max(), problem.endurance[stops["platform"]])
    stops = stops[(stops["kind"] != VISIT) | (stops["end"] - stops["begin"] > instant)]
    stops = stops[: _drop_idle(stops, problem.site)]
    kind, place, begin, end = (stops[name] for name in ("kind", "place", "begin", "end"))
    leg = _legs(problem, stops)
    at = np.flatnonzero(kind == LANDING)
    begin[at] = end[at] = np.maximum(end[at - 1] + leg[at - 1], problem.open[place[at]])
    at = np.flatnonzero(kind == TAKEOFF)
    begin[at] = end[at] = np.minimum(begin[at + 1] - leg[at], problem.close[place[at]])
    return stops


@jit
def _drop_idle(stops: np.ndarray, site: np.ndarray) -> int:
    """Move the stops that matter to the front, joining visits that follow on, and count them."""
    count = 0
    for index in range(len(stops)):
        stop, last = stops[index], stops[count - 1]
        if stop.kind == VISIT and last.place == stop.place and last.end >= stop.begin:
            last.end = stop.end
            continue
        stops[count] = stop
        count += 1
        at = count - 2
        while stop.kind == LANDING and at >= 0 and stops[at].kind == TAKEOFF:
            if stops[at].platform != stop.platform:
                break
            if site[stops[at].place] == site[stop.place]:
                count = at
            at -= 2
    return count


def _legs(problem: Problem, stops: np.ndarray) -> np.ndarray:
    place = stops["place"]
    return problem.distance(place[:-1], place[1:]) / problem.speed[stops["platform"][1:]]


def _forces(problem: Problem, stops: np.ndarray) -> np.ndarray:
    """What each time gains by being later. Stop i begins at time 2i and ends at time 2i + 1."""
    visits = np.flatnonzero(stops["kind"] == VISIT)
    worth = problem.worth[stops["platform"][visits], stops["place"][visits]] / problem.worth.max()
    forces = np.zeros(2 * len(stops) + 1)
    forces[2 * visits], forces[2 * visits + 1] = -worth, worth
    return forces


def _rules(problem: Problem, stops: np.ndarray) -> list[np.ndarray]:
    """Arrays `early`, `late` and `gap`, such that times[late] >= times[early] + gap."""
    platform, kind, place = stops["platform"], stops["kind"], stops["place"]
    begin = 2 * np.arange(len(stops))
    end, zero = begin + 1, np.full(len(stops), 2 * len(stops))
    takeoffs, landings = np.flatnonzero(kind == TAKEOFF), np.flatnonzero(kind == LANDING)
    site = problem.site[place]
    down = np.where(problem.is_base[site], problem.reset[platform], problem.turnaround[site])
    between = np.where(kind[:-1] == LANDING, down[:-1], _legs(problem, stops))
    visits = _visits_by_mission(stops)
    rules = [
        (begin, end, np.zeros(len(stops))),
        (zero, begin, problem.open[place]),
        (end, zero, -problem.close[place]),
        (end[:-1], begin[1:], np.where(np.diff(platform), -np.inf, between)),
        (end[landings], begin[takeoffs], -problem.endurance[platform[takeoffs]]),
        (end[visits[:-1]], begin[visits[1:]], np.where(np.diff(place[visits]), -np.inf, 0.0)),
    ]
    for base in np.flatnonzero(problem.stations < len(problem.platforms)):
        # With n stations, each take-off waits for the landing that is n places earlier in order.
        ours = problem.home[platform[takeoffs]] == base
        ups, downs = (
            at[ours][np.argsort(stops["begin"][at[ours]], kind="stable")]
            for at in (takeoffs, landings)
        )
        ups = ups[int(problem.stations[base]) :]
        rules.append((end[downs[: len(ups)]], begin[ups], np.zeros(len(ups))))
    early, late, gap = map(np.concatenate, zip(*rules, strict=True))
    return [column[gap > -np.inf] for column in (early, late, gap)]


def optimise(
    times: np.ndarray, forces: np.ndarray, early: np.ndarray, late: np.ndarray, gap: np.ndarray
) -> None:
    """Maximise `forces @ times` in place, keeping times[late] >= times[early] + gap.

    The times must keep those rules already. The last of them stays as it is.
    """
    ends = np.concatenate([early, late])
    order = np.argsort(ends, kind="stable")
    network = Struct.view(
        time=times,
        force=forces.copy(),
        gap=gap,
        load=np.zeros(len(gap)),  # the flow: the force that a tight rule bears
        # The links of time t, from `offset[t]` on: the rule, its other end, and +1 if that is late.
        offset=np.searchsorted(ends[order], np.arange(len(times) + 1)),
        rule=order % len(gap),
        other=np.concatenate([late, early])[order],
        side=np.where(order < len(gap), 1.0, -1.0),
        slack=np.full(len(times), np.inf),  # how far the pushed time moves before this one must
        link=np.zeros(len(times), np.int64),
        parent=np.zeros(len(times), np.int64),
        reached=np.zeros(len(times), np.int64),
    )
    _balance(network)


@jit
def _balance(net: Struct) -> None:
    """Let each time give way to its force, until the rules bear all of it."""
    for node in range(len(net.time) - 1):
        while abs(net.force[node]) > _NO_FORCE:
            sign = 1.0 if net.force[node] > 0 else -1.0
            stop = _push(net, node, sign)
            amount = abs(net.force[node])
            if stop < len(net.time) - 1:
                amount = min(amount, abs(net.force[stop]))
            at = stop
            while at != node:
                if net.side[net.link[at]] != sign:
                    amount = min(amount, net.load[net.rule[net.link[at]]])
                at = net.parent[at]
            net.force[node] -= sign * amount
            net.force[stop] += sign * amount
            while stop != node:
                net.load[net.rule[net.link[stop]]] += sign * net.side[net.link[stop]] * amount
                stop = net.parent[stop]


@jit
def _push(net: Struct, start: int, sign: float) -> int:
    """Move a time, with all that it pushes or drags, until something resists. Return what does.

    This is Dijkstra's search. It meets so few times that a list serves as its queue.
    """
    net.slack[start], net.reached[0] = 0.0, start
    done, count = 0, 1
    while True:
        nearest = done
        for index in range(done + 1, count):
            if net.slack[net.reached[index]] < net.slack[net.reached[nearest]]:
                nearest = index
        node = net.reached[nearest]
        net.reached[nearest], net.reached[done] = net.reached[done], node
        done += 1
        if node == len(net.time) - 1 or sign * net.force[node] < -_NO_FORCE:
            break
        for link in range(net.offset[node], net.offset[node + 1]):
            rule, other, slack = net.rule[link], net.other[link], net.slack[node]
            if net.side[link] == sign:
                slack += max(sign * (net.time[other] - net.time[node]) - net.gap[rule], 0.0)
            elif net.load[rule] <= _NO_FORCE:
                continue
            if slack < net.slack[other]:
                if net.slack[other] == np.inf:
                    net.reached[count] = other
                    count += 1
                net.slack[other], net.link[other], net.parent[other] = slack, link, node
    distance = net.slack[node]
    for moved in net.reached[:count]:
        net.time[moved] += sign * max(distance - net.slack[moved], 0.0)
        net.slack[moved] = np.inf
    return node
