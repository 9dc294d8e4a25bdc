"""A schedule in its published form, and what it achieves."""

from typing import Any

import numpy as np

from mcts_plugins.sorties.problem import TAKEOFF, VISIT, Problem


def publish(problem: Problem, stops: np.ndarray) -> dict[str, Any]:
    """The value, coverage and sorties of a schedule, as JSON in the user's ids."""
    sorties: list[dict[str, Any]] = []
    for platform, kind, place, begin, end in stops.tolist():
        site = problem.sites[problem.site[place]]
        if kind == TAKEOFF:
            name = problem.platforms[platform]
            sorties.append({"platform": name, "from": site, "takeoff": begin, "visits": []})
        elif kind == VISIT:
            visit = {"mission": problem.missions[place], "arrive": begin, "depart": end}
            sorties[-1]["visits"].append(visit)
        else:
            sorties[-1] |= {"to": site, "land": end}
    served = np.sum((stops["end"] - stops["begin"])[problem.site[stops["place"]] < 0])
    return {
        "value": problem.value(stops),
        "coverage": min(float(served / problem.duration.sum()), 1.0) if served else 0.0,
        "sorties": sorties,
    }
