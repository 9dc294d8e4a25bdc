"""The peer: OR-Tools' CP-SAT, choosing among single-visit sorties for a problem without sites.

Each mission is cut into a few equal parts, and each run of parts is offered to its best few
platforms. The linear relaxation of this model is close, and CP-SAT does far better on it than on a
model with interval variables.
"""

from itertools import combinations

import numpy as np

from mcts_plugins.sorties.check import faults

_PART = 0.4  # of a unit of time, about
_CANDIDATES = 8


def _sorties(problem):
    """Each candidate: its platform, mission and parts, and the times of its sortie."""
    for m, duration in enumerate(problem.duration):
        cuts = np.linspace(problem.open[m], problem.close[m], int(duration / _PART) + 2)
        for p in np.argsort(-problem.worth[:, m])[:_CANDIDATES]:
            leg = problem.to_position[m, 0] / problem.speed[p]
            for first, last in combinations(range(len(cuts)), 2):
                arrive = cuts[first]
                depart = min(cuts[last], arrive + problem.endurance[p] - 2 * leg)
                if depart > cuts[last - 1]:
                    yield p, m, range(first, last), (arrive - leg, arrive, depart, depart + leg)


def cp_sat(problem, seconds, workers):
    """The value of the schedule that CP-SAT finds, after our check of it."""
    from ortools.sat.python import cp_model

    model, parts, busy, offers = cp_model.CpModel(), {}, {}, []
    for p, m, run, (takeoff, arrive, depart, land) in _sorties(problem):
        flown = model.new_bool_var("")
        for part in run:
            parts.setdefault((m, part), []).append(flown)
        busy.setdefault(p, []).append((takeoff, land + problem.reset[p], flown))
        sortie = {"platform": problem.platforms[p], "from": "base", "to": "base"}
        visit = {"mission": problem.missions[m], "arrive": arrive, "depart": depart}
        sortie |= {"takeoff": takeoff, "visits": [visit], "land": land}
        offers.append((flown, (depart - arrive) * problem.worth[p, m], sortie))
    for rivals in parts.values():
        model.add_at_most_one(rivals)
    for spans in busy.values():
        latest = {max(a for a, _, _ in spans if a < end) for _, end, _ in spans}
        for time in sorted(latest):
            model.add_at_most_one(flown for a, b, flown in spans if a <= time < b)
    model.maximize(sum(round(1e4 * value) * flown for flown, value, _ in offers))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = workers
    solver.parameters.linearization_level = 2
    assert solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    chosen = [(value, sortie) for flown, value, sortie in offers if solver.value(flown)]
    value = sum(value for value, _ in chosen)
    assert not faults(problem, {"value": value, "sorties": [sortie for _, sortie in chosen]})
    return value
