"""A schedule in its published form, and what it achieves."""

from typing import Any, NamedTuple

import numpy as np

from mcts_plugins.sorties.problem import TAKEOFF, VISIT, Problem


def publish(problem: Problem, stops: np.ndarray) -> dict[str, Any]:
    """The value, coverage and sorties of a schedule, as JSON in the user's ids."""
    sorties: list[dict[str, Any]] = []
    columns = (stops[name].tolist() for name in ("platform", "kind", "place", "begin", "end"))
    for platform, kind, place, begin, end in zip(*columns, strict=True):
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


def finding(result: dict[str, Any]) -> str:
    """The result in two sentences."""
    value, bound = result["value"], result["upper_bound"]
    left = "No schedule is worth more."
    if bound > value * (1 + 1e-9):
        share = f", which is {bound / value - 1:.2%} more" if value else ""
        left = f"No schedule can be worth over {bound:,.6g}{share}."
    return (
        f"The schedule is worth {value:,.6g}, and covers {result['coverage']:.1%} of "
        f"mission time. {left}"
    )


class Line(NamedTuple):
    """One visit, with its sortie. A flight from site to site has a line with no mission."""

    platform: str
    sortie: int  # counted for each platform, from 1
    origin: str
    takeoff: float
    mission: str | None
    arrive: float | None
    depart: float | None
    destination: str
    land: float
    value: float


class Account:
    """A published schedule, broken down by visit, mission and platform."""

    def __init__(self, problem: Problem, result: dict[str, Any]) -> None:
        self.problem, self.result = problem, result
        self.mission = {name: number for number, name in enumerate(problem.missions)}
        self.platform = {name: number for number, name in enumerate(problem.platforms)}
        self.served, self.earned = np.zeros((2, len(problem.missions)))  # [mission]
        self.airborne, self.on_mission, self.brought = np.zeros((3, len(problem.platforms)))
        self.sorties = [0] * len(problem.platforms)
        self.lines: list[Line] = []
        for sortie in result["sorties"]:
            self._enter(sortie)

    def _enter(self, sortie: dict[str, Any]) -> None:
        platform = self.platform[sortie["platform"]]
        self.sorties[platform] += 1
        self.airborne[platform] += sortie["land"] - sortie["takeoff"]
        start = sortie["platform"], self.sorties[platform], sortie["from"], sortie["takeoff"]
        line = Line(*start, None, None, None, sortie["to"], sortie["land"], 0.0)
        for visit in sortie["visits"]:
            mission, time = self.mission[visit["mission"]], visit["depart"] - visit["arrive"]
            value = float(time * self.problem.worth[platform, mission])
            self.served[mission] += time
            self.earned[mission] += value
            self.on_mission[platform] += time
            self.brought[platform] += value
            self.lines.append(line._replace(**visit, value=value))
        if not sortie["visits"]:
            self.lines.append(line)

    @property
    def covered(self) -> np.ndarray:
        """The share of each mission's window that is served."""
        duration = self.problem.duration
        return np.minimum(self.served / np.where(duration > 0, duration, 1), 1)

    def tables(self) -> dict[str, tuple[list[str], list[Any]]]:
        """The header and rows of each table that is written out."""
        problem, unreachable = self.problem, set(self.result["unreachable"])
        in_range = [name not in unreachable for name in problem.missions]
        names = {"origin": "from", "destination": "to"}
        return {
            "schedule": ([names.get(name, name) for name in Line._fields], self.lines),
            "coverage": _table(
                mission=problem.missions,
                duration=problem.duration.tolist(),
                served=self.served.tolist(),
                coverage=self.covered.tolist(),
                value=self.earned.tolist(),
                reachable=in_range,
            ),
            "fleet": _table(
                platform=problem.platforms,
                sorties=self.sorties,
                airborne=self.airborne.tolist(),
                on_mission=self.on_mission.tolist(),
                value=self.brought.tolist(),
            ),
        }


def _table(**columns: Any) -> tuple[list[str], list[Any]]:
    return list(columns), list(zip(*columns.values(), strict=True))
