"""Random scheduling problems of several kinds, as the CSV files that a user would bring."""

from pathlib import Path

import numpy as np

from mcts_server import Document

KINDS = ("report", "scarce", "long", "typed", "sites")


def folder(path):
    """The files of a folder."""
    return tuple(Document(file.name, file.read_bytes()) for file in sorted(Path(path).iterdir()))


def tables(**rows):
    """CSV files, from the rows of each table."""
    return tuple(
        Document(f"{name}.csv", "".join(",".join(map(str, row)) + "\n" for row in table).encode())
        for name, table in rows.items()
    )


def instance(kind, platforms, missions, seed):
    """A problem of one of these kinds.

    report  the ranges of the report's tables 4.10 to 4.12
    scarce  the same, with four times as many missions at once as the fleet can serve
    long    slow platforms that stay up for 8 to 16 hours, and fly from mission to mission
    typed   three types of identical platforms, each blind to some missions
    sites   two bases short of stations, one of which moves, and a refuelling point
    """
    rng = np.random.default_rng(seed)

    def draw(low, high, *shape):
        return rng.uniform(low, high, shape).round(2)

    span = (3 if kind == "scarce" else 8 if kind == "long" else 12) * missions / platforms
    where = draw(0, 10, 2, missions)
    demand = [draw(0, span, missions), draw(0.5, 3, missions), *where, draw(0, 1, missions)]
    fleet = [draw(1.5, 3, platforms), draw(10, 17, platforms), draw(2, 5.5, platforms)]
    skill = draw(0, 1, platforms, missions)
    if kind == "long":
        fleet = [draw(8, 16, platforms), draw(6, 10, platforms), draw(6, 12, platforms)]
    if kind == "typed":
        types = np.arange(platforms) % 3
        fleet = [column[types] for column in fleet]
        skill = (skill * (skill > 0.3))[types]
    header, more = ["id", "endurance", "speed", "reset"], {}
    if kind == "sites":
        stations = max(1, platforms // 8)
        header.append("home")
        fleet.append(rng.choice(["rear", "mobile"], platforms))
        more["sites"] = [
            ["id", "kind", "x", "y", "open", "close", "stations", "turnaround"],
            ["rear", "base", -2, 0, "", "", stations, ""],
            ["mobile", "base", 12, 0, "", round(0.4 * span), stations, ""],
            ["mobile", "base", 11, 9, round(0.4 * span) + 2, "", stations, ""],
            ["point", "farp", 3, 8, round(0.1 * span), round(0.8 * span), "", 0.75],
        ]
    names = [f"M{number + 1}" for number in range(missions)]
    ids = [f"P{number + 1}" for number in range(platforms)]
    return tables(
        missions=[
            ["id", "start", "duration", "x", "y", "value_rate"],
            *zip(names, *demand, strict=True),
        ],
        platforms=[header, *zip(ids, *fleet, strict=True)],
        performance=[["platform", *names], *zip(ids, *skill.T, strict=True)],
        **more,
    )
