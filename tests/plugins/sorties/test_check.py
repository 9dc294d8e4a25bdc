import copy

import pytest

from benchmarks.sorties.instances import tables
from mcts_plugins.sorties.check import faults
from mcts_plugins.sorties.reading import read_problem

PROBLEM = read_problem(
    tables(
        missions=[(1, 0, 10, 1, 0, 2), (2, 0, 10, 2, 0, 1)],
        platforms=[
            ("id", "endurance", "speed", "reset", "home"),
            *[("a", 6, 1, 3, "west"), ("b", 6, 1, 3, "west"), ("c", 6, 1, 3, "east")],
        ],
        performance=[(1, 1), (0.5, 1), (1, 1)],
        sites=[
            ("id", "kind", "x", "y", "open", "close", "stations", "turnaround"),
            ("west", "base", 0, 0, "", 5, 1, ""),
            ("west", "base", -1, 0, 7, "", 1, ""),
            ("east", "base", 3, 0, "", "", "", ""),
            ("pump", "farp", 2, 0, 0, 20, "", 1),
        ],
    )
)


def sortie(platform, origin, takeoff, visits, to, land):
    visits = [dict(zip(("mission", "arrive", "depart"), v, strict=True)) for v in visits]
    ends = {"from": origin, "takeoff": takeoff, "to": to, "land": land}
    return {"platform": platform, "visits": visits, **ends}


GOOD = {
    "value": 9,
    "sorties": [
        sortie("a", "west", -1, [("1", 0, 2), ("2", 3, 4)], "pump", 4),
        sortie("a", "pump", 5, [], "west", 8),
        sortie("b", "west", 8, [], "west", 9),
        sortie("c", "east", 0, [("1", 2, 4)], "east", 6),
        sortie("c", "east", 9, [("2", 10, 10)], "east", 11),
    ],
}


def test_a_schedule_that_touches_every_limit_passes():
    assert faults(PROBLEM, GOOD) == []


@pytest.mark.parametrize(
    ("number", "change", "fault"),
    [
        (0, {"takeoff": -2.01}, "runs out of fuel"),
        (0, {"takeoff": -0.99}, "cannot reach mission 1 by 0"),
        (0, {"land": 3.99}, "cannot reach pump"),
        (0, {"from": "pump"}, "leaves pump, but is at west"),
        (0, {"platform": "z"}, "'z' is unknown"),
        (1, {"takeoff": 4.99}, "is not ready until 5"),
        (1, {"land": 6.9}, "west is not open from 6.9"),
        (1, {"land": 7.5}, "cannot reach west"),
        (1, {"to": "pump"}, "does not return to west"),
        (1, {"to": "east"}, "lands at east, which is not its base"),
        (2, {"takeoff": 7.99}, "west has no station free"),
        (3, {"visits": [{"mission": "1", "arrive": 1.99, "depart": 3.99}]}, "has two platforms"),
        (3, {"visits": [{"mission": "1", "arrive": 2, "depart": 3}]}, "is worth 7.0, not 9"),
        (3, {"visits": [{"mission": "1", "arrive": 4, "depart": 2}]}, "too briefly on mission 1"),
        (4, {"takeoff": 8.99}, "is not ready until 9"),
        (4, {"visits": [{"mission": "2", "arrive": 10, "depart": 10.01}]}, "2 is not open"),
        (4, {"land": float("nan")}, "runs out of fuel"),
    ],
)
def test_each_rule_is_enforced(number, change, fault):
    schedule = copy.deepcopy(GOOD)
    schedule["sorties"][number] |= change
    assert fault in "\n".join(faults(PROBLEM, schedule))


def test_the_reports_rules_are_stricter():
    early = {"value": 1, "sorties": [sortie("c", "east", 0, [("2", 1, 2)], "east", 3)]}
    assert faults(PROBLEM, early) == []
    assert "leaves before the window or the fuel ends" in faults(PROBLEM, early, "report")[0]
    assert "does not make exactly one visit" in faults(PROBLEM, GOOD, "report")[0]
