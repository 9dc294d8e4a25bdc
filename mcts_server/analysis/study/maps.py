"""Maps of the best policy, and of its first action, over two factors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Patch, Rectangle

from mcts_server.analysis.reports import figures
from mcts_server.analysis.reports.page import COLOURS, Page
from mcts_server.analysis.study.axes import log_scale, name_ticks, x_places
from mcts_server.analysis.study.designs import Factor, is_grid, setting
from mcts_server.analysis.study.results import PointResult, Results

_SQUARES, _LABELLED_SQUARES = 400, 64


def add_maps(page: Page, results: Results, factors: Sequence[Factor]) -> None:
    """The map of first actions, if an agent plays, and of policies, if there are several."""
    rows, policies = results.rows, results.study.policies
    searches = [n for n, cell in enumerate(rows[0].cells) if cell.opening]
    if searches:
        number = results.leader if results.leader in searches else searches[0]
        openings = [row.cells[number].opening for row in rows]
        page.heading("The best first action")
        caption = (
            f"The action that {policies[number].name} most often opens with, and how often. "
            "Pale marks are not clearly a majority."
        )
        if any(opening and _switch(opening) for opening in openings):
            caption += " Where most episodes switch, the median number of decisions before they do."
        marks = [
            (h.action, h.share.low > 0.5, f"{h.share.mean:.0%}" + _switch(h)) for h in openings if h
        ]
        _map(page, caption, rows, factors, marks, figures.commonest([mark[0] for mark in marks]))
    if len(policies) > 1:
        page.heading("The best policy")
        caption = (
            "The policy that does best. Pale marks are too close to call. Any figure in a "
            f"square is its difference from {policies[0].name}."
        )
        widest = max(abs(cell.gain.mean) for row in rows for cell in row.cells if cell.gain)
        places = max(0, 1 - math.floor(math.log10(widest or 1)))
        best = [(row.cells[row.best], row.clear) for row in rows]
        marks = [
            (c.policy, clear, f"{c.gain.mean:+.{places}f}" if c.gain else "") for c, clear in best
        ]
        names = figures.commonest([named.name for named in policies])
        _map(page, caption, rows, factors, marks, names)


def _switch(opening: Any) -> str:
    return f"\nswitch after {opening.switch:g}" if opening.switched > 0.5 else ""


def _map(
    page: Page,
    caption: str,
    rows: Sequence[PointResult],
    factors: Sequence[Factor],
    marks: Sequence[tuple[str, bool, str]],
    names: list[str],
) -> None:
    """Each row's mark (a name, whether it is clear, and a note) over the first two factors."""
    across, *others = factors
    up, rest = (others[0], others[1:]) if others else (None, [])
    squares = len(rows) <= _SQUARES and is_grid(factors, [row.point for row in rows])
    shown_rows = list(zip(rows, marks, strict=True))
    if squares and rest:
        held = setting(rows[0].point, rest)
        shown_rows = [(row, mark) for row, mark in shown_rows if setting(row.point, rest) == held]
        caption += f" At {held}."
    levels = len(up.levels) if up else 1
    height = (min(1 + 0.5 * levels, 5) if squares else 4) + 0.2 * len(names)
    with page.figure(caption, height=height) as plot:
        if squares:
            _squares(plot, across, up, shown_rows, names)
        else:
            _cloud(plot, across, up, shown_rows, names)
        plot.set_ylabel(figures.clipped(up.label) if up else "")
        keys = [Patch(color=COLOURS[number]) for number in range(len(names))]
        figures.legend(plot, keys, names)


def _colour(names: Sequence[str], name: str) -> str:
    return COLOURS[names.index(name) if name in names else len(names) - 1]


def _squares(plot: Any, across: Factor, up: Factor | None, marks: Any, names: list[str]) -> None:
    for row, (name, clear, note) in marks:
        x = across.levels.index(row.point[across.name])
        y = up.levels.index(row.point[up.name]) if up else 0
        look: Any = {"facecolor": _colour(names, name), "alpha": 0.7 if clear else 0.25}
        plot.add_patch(Rectangle((x - 0.49, y - 0.48), 0.98, 0.96, **look))
        if len(marks) <= _LABELLED_SQUARES and len(across.levels) <= 8:
            plot.text(x, y, note, ha="center", va="center", fontsize=8)
    plot.set(
        xlim=(-0.5, len(across.levels) - 0.5), ylim=(-0.5, (len(up.levels) if up else 1) - 0.5)
    )
    plot.set_xlabel(figures.clipped(across.label))
    name_ticks(plot.xaxis, across)
    name_ticks(plot.yaxis, up)
    plot.grid(False)


def _cloud(plot: Any, across: Factor, up: Factor | None, marks: Any, names: list[str]) -> None:
    x = x_places(plot, across, [row for row, _ in marks])
    y = [row.point[up.name] if up else 0 for row, _ in marks]
    if not (up and up.numeric):
        y = [up.levels.index(value) for value in y] if up else y
        name_ticks(plot.yaxis, up)
    elif up.log:
        log_scale(plot, "y", y)
    colours = [_colour(names, name) for _, (name, _, _) in marks]
    alphas = [0.9 if clear else 0.3 for _, (_, clear, _) in marks]
    size = float(np.clip(6000 / len(marks), 6, 160))
    plot.scatter(x, y, s=size, c=colours, alpha=alphas, linewidths=0, rasterized=len(marks) > 1000)
