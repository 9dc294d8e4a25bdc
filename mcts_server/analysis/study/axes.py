"""A study's factors as the axes of figures."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from mcts_server.analysis.reports import figures
from mcts_server.analysis.study.designs import Factor, shown
from mcts_server.analysis.study.results import PointResult

WIDTH = 96  # characters across a figure


def setting(row: PointResult, factors: Sequence[Factor]) -> str:
    """The values of some factors at a point, in words."""
    return ", ".join(f"{f.words} {f.show(row.point[f.name])} {f.unit}".rstrip() for f in factors)


def x_places(
    plot: Any, factor: Factor, rows: Sequence[PointResult], room: int = WIDTH
) -> list[float]:
    """Where the rows stand along a factor, which becomes the x axis."""
    plot.set_xlabel(textwrap.fill(factor.label, room, max_lines=3, placeholder="…"))
    values = [row.point[factor.name] for row in rows]
    if not factor.numeric:
        name_ticks(plot.xaxis, factor, room)
        plot.set_xlim(-0.5, len(factor.levels) - 0.5)
        return [factor.levels.index(value) for value in values]
    if not factor.continuous and max(values) >= 50 * min(values) > 0:
        plot.set_xscale("log")
        plot.minorticks_off()
        plot.xaxis.set_major_formatter(lambda value, _: shown(float(value)))
    elif not factor.continuous and len(factor.levels) <= 4:
        plot.set_xticks(factor.levels)
    elif all(type(value) is int for value in values):
        plot.xaxis.get_major_locator().set_params(integer=True)
    return values


def name_ticks(axis: Any, factor: Factor | None, room: int = WIDTH) -> None:
    """Name as many of a factor's levels as there is `room` for, in characters."""
    names = [factor.show(level) for level in factor.levels] if factor else [""]
    places = range(0, len(names), math.ceil(len(names) / max(room // 8, 2)))
    axis.set_ticks(
        places, [figures.clipped(names[at], min(room // len(places), 24)) for at in places]
    )
