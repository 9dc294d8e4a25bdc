"""Whether a published schedule keeps the rules. This shares no code with the search."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from mcts_plugins.sorties.problem import Problem

Sortie = dict[str, Any]


def faults(problem: Problem, schedule: dict[str, Any], rules: str = "full") -> list[str]:
    """Each way in which a schedule breaks the rules or misstates its value."""
    check, sorties = _Check(problem), schedule["sorties"]
    if strangers := [fault for sortie in sorties for fault in check.names(sortie)]:
        return strangers
    found = [*check.missions_in_turn(sorties), *check.stations(sorties), *check.value(schedule)]
    by_platform = defaultdict(list)
    for sortie in sorted(sorties, key=lambda sortie: (sortie["takeoff"], sortie["land"])):
        by_platform[sortie["platform"]].append(sortie)
        found += check.flight(sortie)
        if rules == "report":
            found += check.report_rules(sortie)
    for own in by_platform.values():
        found += check.succession(own)
    return found


def _title(sortie: Sortie) -> str:
    return f"platform {sortie['platform']}, taking off at {sortie['takeoff']:g}"


class _Check:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.mission = {name: number for number, name in enumerate(problem.missions)}
        self.platform = {name: number for number, name in enumerate(problem.platforms)}
        self.site = {name: number for number, name in enumerate(problem.sites)}
        self.point = list(zip(problem.x.tolist(), problem.y.tolist(), strict=True))
        self.window = list(zip(problem.open.tolist(), problem.close.tolist(), strict=True))
        self.positions = defaultdict(list)
        for place in problem.positions.tolist():
            self.positions[problem.sites[problem.site[place]]].append(place)
        self.rounding = 10 * problem.instant

    def in_order(self, early: float, late: float) -> bool:
        """Whether one time is no later than another, but for rounding."""
        return early <= late + self.rounding + 1e-13 * abs(late)

    def names(self, sortie: Sortie) -> Iterator[str]:
        named = [(sortie["platform"], self.platform), (sortie["from"], self.site)]
        named += [
            (sortie["to"], self.site),
            *((v["mission"], self.mission) for v in sortie["visits"]),
        ]
        yield from (
            f"{_title(sortie)}: {name!r} is unknown" for name, ids in named if name not in ids
        )

    def flight(self, sortie: Sortie) -> Iterator[str]:
        platform = self.platform[sortie["platform"]]
        takeoff, land = sortie["takeoff"], sortie["land"]
        if not self.in_order(land, takeoff + self.problem.endurance.item(platform)):
            yield f"{_title(sortie)}: runs out of fuel"
        # Each stop: its name, where it may be, and its times. A site that moves may be at two
        # positions in one instant.
        stops = [(sortie["from"], self.positions[sortie["from"]], takeoff, takeoff)]
        for visit in sortie["visits"]:
            name, mission = f"mission {visit['mission']}", self.mission[visit["mission"]]
            stops.append((name, [mission], visit["arrive"], visit["depart"]))
            if not self.in_order(visit["arrive"] + self.problem.min_time[mission], visit["depart"]):
                yield f"{_title(sortie)}: stays too briefly on {name}"
        stops.append((sortie["to"], self.positions[sortie["to"]], land, land))
        speed, left = self.problem.speed.item(platform), takeoff
        before: list[tuple[float, float]] = []
        for name, places, begin, end in stops:
            points = [
                self.point[place]
                for place in places
                if self.in_order(self.window[place][0], begin)
                and self.in_order(end, self.window[place][1])
            ]
            distance = min((math.dist(a, b) for a in before for b in points), default=0.0)
            if not points:
                yield f"{_title(sortie)}: {name} is not open from {begin:g} to {end:g}"
            elif not self.in_order(left + distance / speed, begin):
                yield f"{_title(sortie)}: cannot reach {name} by {begin:g}"
            before, left = points, end

    def succession(self, sorties: list[Sortie]) -> Iterator[str]:
        problem, platform = self.problem, self.platform[sorties[0]["platform"]]
        home = at = problem.sites[problem.home[platform]]
        ready = -math.inf
        for sortie in sorties:
            if sortie["from"] != at:
                yield f"{_title(sortie)}: leaves {sortie['from']}, but is at {at}"
            if not self.in_order(ready, sortie["takeoff"]):
                yield f"{_title(sortie)}: is not ready until {ready:g}"
            at = sortie["to"]
            if at != home and problem.is_base[self.site[at]]:
                yield f"{_title(sortie)}: lands at {at}, which is not its base"
            down = problem.reset[platform] if at == home else problem.turnaround[self.site[at]]
            ready = sortie["land"] + down
        if at != home:
            yield f"{_title(sorties[-1])}: does not return to {home}"

    def missions_in_turn(self, sorties: list[Sortie]) -> Iterator[str]:
        visits = [(v["mission"], v["arrive"], v["depart"]) for s in sorties for v in s["visits"]]
        for (mission, _, depart), (following, arrive, _) in pairwise(sorted(visits)):
            if mission == following and not self.in_order(depart, arrive):
                yield f"mission {mission}: has two platforms at {arrive:g}"

    def stations(self, sorties: list[Sortie]) -> Iterator[str]:
        landings: dict[int, list[float]] = defaultdict(list)
        for sortie in sorted(sorties, key=lambda sortie: (sortie["takeoff"], sortie["land"])):
            base = self.problem.home[self.platform[sortie["platform"]]]
            instant = self.in_order(sortie["land"], sortie["takeoff"])  # sites may share a spot
            if instant or self.problem.stations[base] == math.inf:
                continue
            up = [land for land in landings[base] if not self.in_order(land, sortie["takeoff"])]
            if len(up) >= self.problem.stations[base]:
                yield f"{_title(sortie)}: {self.problem.sites[base]} has no station free"
            landings[base] = [*up, sortie["land"]]

    def value(self, schedule: dict[str, Any]) -> Iterator[str]:
        total = math.fsum(
            (visit["depart"] - visit["arrive"])
            * self.problem.rate[mission := self.mission[visit["mission"]]]
            * self.problem.effectiveness[self.platform[sortie["platform"]], mission]
            for sortie in schedule["sorties"]
            for visit in sortie["visits"]
        )
        if not math.isclose(total, schedule["value"], rel_tol=1e-9):
            yield f"the schedule is worth {total}, not {schedule['value']}"

    def report_rules(self, sortie: Sortie) -> Iterator[str]:
        if len(sortie["visits"]) != 1:
            yield f"{_title(sortie)}: does not make exactly one visit"
            return
        (visit,) = sortie["visits"]
        fuel_ends = sortie["takeoff"] + self.problem.endurance[self.platform[sortie["platform"]]]
        window_ends = self.window[self.mission[visit["mission"]]][1]
        if not (
            self.in_order(window_ends, visit["depart"]) or self.in_order(fuel_ends, sortie["land"])
        ):
            yield f"{_title(sortie)}: leaves before the window or the fuel ends"
