"""A study's factors as the axes of figures."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.ticker import LogLocator

from mcts_server.analysis.reports import figures
from mcts_server.analysis.study.designs import Factor, shown
from mcts_server.analysis.study.results import PointResult

WIDTH = 96  # characters across a figure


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
    if factor.log or (not factor.continuous and max(values) >= 50 * min(values) > 0):
        log_scale(plot, "x", values)
    elif not factor.continuous and len(factor.levels) <= 4:
        plot.set_xticks(factor.levels)
    elif all(type(value) is int for value in values):
        plot.xaxis.get_major_locator().set_params(integer=True)
    return values


def log_scale(plot: Any, name: str, values: Sequence[float]) -> None:
    """Put the axis `x` or `y` on a log scale, with plain numbers."""
    plot.set(**{f"{name}scale": "log"})
    plot.minorticks_off()
    axis = getattr(plot, f"{name}axis")
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(values) < 50 * min(values) else (1,)))
    axis.set_major_formatter(lambda value, _: shown(float(value)))


def name_ticks(axis: Any, factor: Factor | None, room: int = WIDTH) -> None:
    """Name as many of a factor's levels as there is `room` for, in characters."""
    names = [factor.show(level) for level in factor.levels] if factor else [""]
    places = range(0, len(names), math.ceil(len(names) / max(room // 8, 2)))
    axis.set_ticks(
        places, [figures.clipped(names[at], min(room // len(places), 24)) for at in places]
    )
