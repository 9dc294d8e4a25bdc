"""The peer: OR-Tools' CP-SAT on an interval model of a problem without sites.

The model offers each mission to its best few platforms, with one visit a sortie and free choice of
when to arrive and leave. The search starts from a given schedule.
"""

import math

import numpy as np

from mcts_plugins.sorties.check import faults

_TICKS = 1000  # in a unit of time
_CANDIDATES = 8


def cp_sat(problem, start, seconds, workers):
    """The value of the schedule that CP-SAT finds from `start`, after our check of it."""
    from ortools.sat.python import cp_model

    model, visits = cp_model.CpModel(), {}
    hinted = {
        (problem.platforms.index(s["platform"]), problem.missions.index(v["mission"])): v
        for s in start["sorties"]
        for v in s["visits"]
    }
    best = np.argsort(-problem.worth, axis=0)[:_CANDIDATES]
    pairs = {(int(p), m) for row in best for m, p in enumerate(row)} | hinted.keys()
    by_mission, by_platform = [[] for _ in problem.missions], [[] for _ in problem.platforms]
    for p, m in sorted(pairs):
        leg = math.ceil(problem.to_position[m, 0] / problem.speed[p] * _TICKS)
        opens, closes = math.ceil(problem.open[m] * _TICKS), int(problem.close[m] * _TICKS)
        longest = min(int(problem.endurance[p] * _TICKS) - 2 * leg, closes - opens)
        if longest <= 0:
            continue
        flown, length = model.new_bool_var(""), model.new_int_var(0, longest, "")
        arrive, depart = (model.new_int_var(opens, closes, "") for _ in range(2))
        after = leg + math.ceil(problem.reset[p] * _TICKS)
        busy = arrive - leg, leg + length + after, depart + after
        model.add(length == 0).only_enforce_if(~flown)
        by_mission[m].append(model.new_optional_interval_var(arrive, length, depart, flown, ""))
        by_platform[p].append(model.new_optional_interval_var(*busy, flown, ""))
        visits[p, m] = arrive, length, leg
        hint = hinted.get((p, m), {"arrive": problem.open[m], "depart": problem.open[m]})
        first = math.ceil(hint["arrive"] * _TICKS) + 3  # the margins absorb rounding
        ticks = max(min(int(hint["depart"] * _TICKS) - 3 - first, longest), 0)
        first = first if ticks else opens
        hints = (flown, ticks > 0), (arrive, first), (length, ticks), (depart, first + ticks)
        for variable, value in hints:
            model.add_hint(variable, int(value))
    for intervals in by_mission + by_platform:
        model.add_no_overlap(intervals)
    model.maximize(sum(round(1e4 * problem.worth[at]) * visit[1] for at, visit in visits.items()))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = workers
    assert solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    schedule = {"value": 0.0, "sorties": []}
    for (p, m), (arrive, length, leg) in visits.items():
        begin, time = solver.value(arrive) / _TICKS, solver.value(length) / _TICKS
        if time:
            visit = {"mission": problem.missions[m], "arrive": begin, "depart": begin + time}
            ends = {"takeoff": begin - leg / _TICKS, "land": begin + time + leg / _TICKS}
            names = {"platform": problem.platforms[p], "from": "base", "to": "base"}
            schedule["sorties"].append({**names, **ends, "visits": [visit]})
            schedule["value"] += time * problem.worth[p, m]
    assert not faults(problem, schedule)
    return schedule["value"]
