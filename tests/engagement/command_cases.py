"""Small questions of command whose answers can be worked out."""

from mcts_server.scenario import Box, Course, Objective, Order, Scenario, Side, Waypoint, Weapon
from tests.engagement.fights import gun, unit

HIDDEN = {"detected": None}


def blue(**command):
    return [Side("Blue", **command), Side("Red")]


def late_report(**command):
    """A post sees a lorry from 100 s on. A gun then fires every 10 s until 595 s, in vain."""
    shell = Weapon("shell", 9000, 10, {"lorry": 1e-9}, lethal_radius=50, indirect=True)
    lorry = unit("R", 1500, type="lorry", speed=5, route=[Waypoint(900, 0)], **HIDDEN)
    post, battery = unit("B1", 0, sensor_range=1000), unit("B2", -3000, 0, shell, sensor_range=0)
    return Scenario([post, battery, lorry], blue(**command), stop_time=595)


def escape(**command):
    """A scout sees a tank at 1,000 m, at 50 s. It kills at 500 m, and he is as fast as it is.

    So he lives if he starts to run within 50 s.
    """
    scout = unit("B", 0, speed=10, sensor_range=1000, **HIDDEN)
    tank = unit("R", 1500, 0, gun(1, 500), speed=10, route=[Waypoint(-9000, 0)], **HIDDEN)
    return Scenario([scout, tank], blue(**command), stop_time=300)


def two_roads(scout=True, north=0.5, **command):
    """A lorry takes one of two roads, 4 km apart, and passes the blocker's line at 700 s.

    The blocker needs 360 s to come within range of either, and cannot then change to the other. A
    scout who goes to the fork knows which by 150 s.
    """
    box = Box(6000, 0, 6000, 0)
    lorry = unit("R", 6000, speed=10, sensor_range=0, box=box, **HIDDEN)
    own = [unit("B1", 0, 0, gun(1, 200), speed=5, sensor_range=300)]
    own += [unit("B2", 3500, speed=20, sensor_range=600, type="scout", value=0)] * scout
    courses = [
        Course(
            name, "Red", chance, [Order("R", kind="move", x=-9000, y=y, via=[(5500, 0), (4500, y)])]
        )
        for name, chance, y in (("North", north, 2000), ("South", 1 - north, -2000))
    ]
    return Scenario([*own, lorry], blue(**command), stop_time=1000, courses=courses)


def phased_move():
    """B1 leaves at 60 s and needs 100 s. B2 then waits 30 s, and reaches the objective in 180."""
    rifles = [unit(name, 0, 0, gun(1), speed=5) for name in ("B1", "B2")]
    plan = [
        Order("B1", kind="move", x=0, y=500, at=60, name="Screen"),
        Order("B2", kind="hold", after="Screen", duration=30),
        Order("B2", kind="move", x=1000, y=0),
    ]
    goal = Objective("Blue", 1000, 0, 100)
    return Scenario([*rifles, unit("R", 8000)], stop_time=900, objective=goal, plan=plan)
