"""Where a database of DAFS itself means something else than our JDAFS-style dialect.

The evidence is the sample database in A. Buss's Access2SQlite repository, and the log of a run
beside it. A carrier with a `MaxSpeed` of 40000 covers 40 km in each unit of the clock, the run ends
at a `stopTime` of 24, and the carrier sets out from its `Box`, not from its `xLoc` and `yLoc`.
"""

from mcts_server.scenario import Fields

HOUR = 3600.0
_UNITS = {"seconds": 1.0, "hours": HOUR}
_SPEED_THRESHOLD = 1000  # Mach 3 in metres a second, and a crawl in metres an hour
_INDIRECT_RANGE = 1000  # metres of minimum range; the sample's anti-tank missiles have at most 500


def is_dafs(tables: Fields) -> bool:
    """Whether these are DAFS's own tables, whose `DAFSScenario` has a `version`."""
    return any(row.text("version", "") for row in tables.rows("DAFSScenario"))


def time_unit(tables: Fields) -> float:
    """The seconds in a unit of the clock. Unless it is stated, an export's speeds must fit it."""
    settings = tables.rows("DAFSScenario")
    stated = {row.choice("timeUnit", _UNITS, 0.0) for row in (tables, *settings)} - {0.0}
    if len(stated) > 1:
        raise tables.error("timeUnit is given twice, with different values")
    if stated:
        return stated.pop()
    hours = is_dafs(tables)
    if hours or tables.element.tag.lower().endswith("dataroot"):
        fastest = max(tables.rows("Mover"), key=lambda row: row.number("maxSpeed", 0.0, 0))
        speed = fastest.number("maxSpeed", 0.0)
        if speed and (speed >= _SPEED_THRESHOLD) != hours:
            unit = "an hour, as a DAFS database has it" if hours else "a second"
            raise fastest.error(
                f"the highest maxSpeed, {speed:g}, can hardly be metres {unit}. Give DAFSScenario "
                "a timeUnit of seconds or hours",
                "maxSpeed",
            )
    return HOUR if hours else 1.0


def burst(munition: Fields) -> tuple[float, bool]:
    """A munition's lethal radius, and whether it is fired indirectly.

    `MER` is 1 for whatever hits a point, and from 35 to 130 for mortars, howitzers and rockets.
    """
    radius = munition.number("MER", 0.0, 0)
    far = munition.number("minRange", 0.0) >= _INDIRECT_RANGE
    declared = munition.text("algorithm", "").upper().startswith("IDF")
    return (radius, True) if radius > 1 else (0.0, far or declared)
