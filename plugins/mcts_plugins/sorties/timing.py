"""The best times for a schedule whose order of events is given.

Every rule then says that one time is at least so much after another: a linear programme.
"""

import numpy as np

from mcts_plugins.sorties.flow import optimise
from mcts_plugins.sorties.problem import LANDING, TAKEOFF, VISIT, Problem
from mcts_plugins.sorties.stops import Stops
from mcts_server import jit


def retime(problem: Problem, stops: Stops) -> Stops:
    """The best schedule in the order of `stops`, which keep every rule but may share a mission."""
    stops = _tidy(problem, _take_turns(problem, stops))
    while len(stops):
        times = np.append(np.column_stack([stops["begin"], stops["end"]]), 0.0)
        optimise(times, _forces(problem, stops), *_rules(problem, stops))
        stops["begin"], stops["end"] = times[:-1:2], times[1::2]
        count, stops = len(stops), _tidy(problem, stops)
        if len(stops) == count:  # otherwise a visit shrank to nothing, and its detour is saved
            break
    return stops


def _visits_by_mission(stops: Stops) -> np.ndarray:
    visits = np.flatnonzero(stops["kind"] == VISIT)
    return visits[np.lexsort((stops["begin"][visits], stops["place"][visits]))]


def _take_turns(problem: Problem, stops: Stops) -> Stops:
    """Where visits overlap, the later one waits, or the earlier leaves in time for it to count."""
    stops, visits = stops.copy(), _visits_by_mission(stops)
    place, begin, end = (stops[name][visits].tolist() for name in ("place", "begin", "end"))
    for at in range(1, len(visits)):
        if place[at] == place[at - 1] and begin[at] < end[at - 1]:
            least = problem.min_time[place[at]]
            if least and max(begin[at], begin[at - 1] + least) <= end[at] - least < end[at - 1]:
                end[at - 1] = end[at] - least
            begin[at] = end[at - 1]
            end[at] = max(begin[at], end[at])
    stops["begin"][visits], stops["end"][visits] = begin, end
    return stops


def _least_stay(problem: Problem, stops: Stops) -> np.ndarray:
    return np.append(problem.min_time, np.zeros(len(problem.positions)))[stops["place"]]


def _tidy(problem: Problem, stops: Stops) -> Stops:
    """Drop too short visits and idle round trips, and spend no needless time in the air."""
    shortest = np.maximum(_least_stay(problem, stops) - problem.instant, problem.instant)
    stops = stops[(stops["kind"] != VISIT) | (stops["end"] - stops["begin"] > shortest)]
    stops = stops[: _drop_idle(stops, problem.site)]
    kind, place, begin, end = (stops[name] for name in ("kind", "place", "begin", "end"))
    leg = _legs(problem, stops)
    at = np.flatnonzero(kind == LANDING)
    begin[at] = end[at] = np.maximum(end[at - 1] + leg[at - 1], problem.open[place[at]])
    at = np.flatnonzero(kind == TAKEOFF)
    begin[at] = end[at] = np.minimum(begin[at + 1] - leg[at], problem.close[place[at]])
    return stops


@jit
def _drop_idle(stops: Stops, site: np.ndarray) -> int:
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


def _legs(problem: Problem, stops: Stops) -> np.ndarray:
    place = stops["place"]
    return problem.distance(place[:-1], place[1:]) / problem.speed[stops["platform"][1:]]


def _forces(problem: Problem, stops: Stops) -> np.ndarray:
    """What each time gains by being later. Stop i begins at time 2i and ends at time 2i + 1."""
    visits = np.flatnonzero(stops["kind"] == VISIT)
    worth = problem.worth[stops["platform"][visits], stops["place"][visits]] / problem.worth.max()
    forces = np.zeros(2 * len(stops) + 1)
    forces[2 * visits], forces[2 * visits + 1] = -worth, worth
    return forces


def _rules(problem: Problem, stops: Stops) -> list[np.ndarray]:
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
        (begin, end, _least_stay(problem, stops)),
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
