"""The report of a study."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Patch, Rectangle

from mcts_server.analysis.reports import figures
from mcts_server.analysis.reports.effects import add_measures
from mcts_server.analysis.reports.page import COLOURS, Page
from mcts_server.analysis.reports.words import in_words, label
from mcts_server.analysis.study.designs import Factor, shown
from mcts_server.analysis.study.file import SAMPLE
from mcts_server.analysis.study.results import Influence, Results, Row

_PANELS = 6  # of the figure of returns
_CLOUDS = 4
_WIDTH = 96  # characters across a figure
_EFFECTS = 12
_BOXES = 36
_TABLE_ROWS = 1000
_SQUARES, _LABELLED_SQUARES = 400, 64
_TABLE_FACTORS = 8


def study_page(results: Results) -> Page:
    """The finding, then the evidence for it."""
    study, response = results.study, results.study.file.response
    page = Page(study.title, results.finding)
    for note in results.notes:
        page.text(note)
    facts = {"Simulator": study.recipe.name, "Points": len(results.rows)}
    page.facts(facts | {"Episodes": results.episodes, "Baseline": study.contenders[0].name})
    unit = study.file.units.get(response)
    measure = label(response) + (f" ({unit})" if unit else "")
    name = study.contenders[results.leader].name
    ranking = [influence for influence in results.ranking if influence.policy == name]
    factors = [factor for factor in study.factors if len(factor.levels) > 1]
    if len(factors) > 2:  # figures have room for few, so those that matter most come first
        order = [*(name for influence in ranking for name in influence.factors), *study.points[0]]
        factors.sort(key=lambda factor: order.index(factor.name))
    _effects(page, results, name, measure)
    if len(ranking) > 1:
        _ranking(page, ranking, study.factors, measure)
    _returns(page, results, factors, measure)
    if factors:
        _maps(page, results, factors)
    _measures(page, results, factors)
    _distributions(page, results, factors, measure)
    _method(page, results, factors[:_TABLE_FACTORS])
    return page


def _effects(page: Page, results: Results, name: str, measure: str) -> None:
    effects = [effect for effect in results.effects if effect.policy == name]
    pairs = [effect for effect in results.interactions if effect.policy == name and effect.clear]
    if not effects:
        return
    page.heading("What each parameter is worth")
    caption = (
        f"The change under {name}, averaged over the other parameters, with 95% intervals. Over a "
        "range of many values it is the rise of the best straight line."
    )
    if pairs:
        caption += " For two changes together, it is what they do beyond the sum of their own."
    drawn = [*effects, *pairs]
    if len(drawn) > _EFFECTS:
        drawn = sorted(drawn, key=lambda effect: -abs(effect.change.mean))[:_EFFECTS]
        caption += f" These are the largest {_EFFECTS}."
    labels, others = [effect.words for effect in drawn], list(effects[0].measures)
    shape = {"ncols": 1 + len(others), "sharey": True, "squeeze": False}
    with page.figure(caption, height=0.2 + figures.height_for(labels), **shape) as (plots,):
        columns: list[list[Any]] = [[effect.change for effect in drawn]]
        columns += [[effect.measures.get(other) for effect in drawn] for other in others]
        for plot, changes, axis in zip(plots, columns, [measure, *map(label, others)], strict=True):
            figures.intervals(plot, labels, changes, axis, zero=True)
    every = [*results.effects, *results.interactions][:_TABLE_ROWS]
    rows = [(e.words, e.policy, f"{e.change:+}", in_words(e.measures)) for e in every]
    page.table(
        ("Change", "Policy", f"Effect on {measure}", "With"), rows, folded="For every policy"
    )


def _ranking(
    page: Page, ranking: Sequence[Influence], factors: Sequence[Factor], measure: str
) -> None:
    page.heading("What matters most")
    rest = max(1 - sum(influence.share for influence in ranking), 0)
    caption = (
        f"The share of the variance in {measure} between the points that comes of each parameter, "
        f"or of the interaction of two (orange). Pale bars may be chance. "
        f"{rest:.0%} is unexplained."
    )
    top = ranking[:2] + [each for each in ranking[2:_EFFECTS] if each.share >= 0.005]
    words = {factor.name: factor.words for factor in factors}
    labels = [" × ".join(words[name] for name in influence.factors) for influence in top]
    with page.figure(caption, height=figures.height_for(labels)) as plot:
        figures.intervals(plot, labels, [None] * len(top), "share of the variance (%)")
        for place, each in enumerate(top):
            colour, alpha = COLOURS[len(each.factors) - 1], 0.9 if each.clear else 0.3
            plot.barh(place, 100 * each.share, 0.7, color=colour, alpha=alpha)


def _measures(page: Page, results: Results, factors: Sequence[Factor]) -> None:
    """Every measure of the baseline and of the best policy, at the highest and lowest points."""
    leader = results.leader
    rows = sorted(results.rows, key=lambda row: row.cells[leader].value.mean)
    if not rows[0].cells[leader].measures:
        return
    page.heading("Measures")
    ends = {", highest": rows[-1], ", lowest": rows[0]} if factors else {"": rows[0]}
    if factors:
        highest, lowest = (_setting(row, factors) for row in ends.values())
        subject = (
            f"the mean {label(results.study.file.response)} under {rows[0].cells[leader].policy}"
        )
        page.text(
            f"These are the points at which {subject} is highest ({highest}) and lowest ({lowest})."
        )
    columns = {
        row.cells[number].policy + words: row.cells[number].measures
        for words, row in ends.items()
        for number in dict.fromkeys((leader, 0))
    }
    add_measures(page, columns)


def _returns(page: Page, results: Results, factors: Sequence[Factor], measure: str) -> None:
    names = [contender.name for contender in results.study.contenders]
    page.heading("How the policies compare" if names[1:] else "The result at each point")
    note = "Bars are 95% intervals." + bool(names[1:]) * (
        " Compare policies by their differences, which are measured on the same "
        "random numbers: their means may rest on different numbers of episodes."
    )
    if not factors:
        cells, height = results.rows[0].cells, 0.9 + 0.35 * len(names)
        with page.figure(note, height=height, ncols=min(len(names), 2), squeeze=False) as axes:
            figures.intervals(axes[0, 0], names, [cell.value for cell in cells], f"mean {measure}")
            for plot in axes[0, 1:]:
                gains = [cell.gain for cell in cells]
                figures.intervals(
                    plot, [""] * len(names), gains, f"difference from {names[0]}", zero=True
                )
        return
    panels, joined = _panels(results, factors)
    shape = {"nrows": min(len(names), 2), "ncols": len(panels), "sharey": "row", "sharex": "col"}
    with page.figure(note, height=1 + 2 * min(len(names), 2), squeeze=False, **shape) as axes:
        for column, (title, factor, rows) in enumerate(panels):
            axes[0, column].set_title(
                textwrap.fill(title, _WIDTH // len(panels), max_lines=3, placeholder="…")
            )
            for number in range(len(names)):
                cells = [row.cells[number] for row in rows]
                places = _places(axes[-1, column], factor, rows, _WIDTH // len(panels))
                style = figures.style(number, joined) | {
                    "aside": min(3, 12 / len(names)) * (number - (len(names) - 1) / 2)
                }
                figures.errorbars(axes[0, column], places, [c.value for c in cells], **style)
                if number:
                    figures.errorbars(axes[1, column], places, [c.gain for c in cells], **style)
            for plot in axes[1:, column]:
                plot.axhline(0, color=COLOURS[0], linewidth=1)
        axes[0, 0].set_ylabel(f"mean {measure}")
        for plot in axes[1:, 0]:
            plot.set_ylabel(f"difference from {figures.clipped(names[0], 20)}")
        figures.legend(axes[0, 0], axes[0, 0].containers, names)


def _panels(
    results: Results, factors: Sequence[Factor]
) -> tuple[list[tuple[str, Factor, Sequence[Row]]], bool]:
    """A line along one factor for each setting of the rest, or else a cloud against each factor."""
    along = max(factors, key=lambda factor: len(factor.levels))
    rest = [factor for factor in factors if factor is not along]
    groups: dict[str, list[Row]] = {}
    for row in results.rows:
        groups.setdefault(_setting(row, rest), []).append(row)
    if len(groups) <= _PANELS and (results.study.file.design == "grid" or not rest):
        joined = along.numeric
        for rows in groups.values() if joined else ():
            rows.sort(key=lambda row: row.point[along.name])
        return [(title, along, rows) for title, rows in groups.items()], joined
    return [("", factor, results.rows) for factor in factors[:_CLOUDS]], False


def _setting(row: Row, factors: Sequence[Factor]) -> str:
    return ", ".join(f"{f.words} {f.show(row.point[f.name])} {f.unit}".rstrip() for f in factors)


def _places(plot: Any, factor: Factor, rows: Sequence[Row], room: int = _WIDTH) -> list[float]:
    """Where the rows stand along a factor, which becomes the x axis."""
    plot.set_xlabel(textwrap.fill(factor.label, room, max_lines=3, placeholder="…"))
    values = [row.point[factor.name] for row in rows]
    if not factor.numeric:
        _name_ticks(plot.xaxis, factor, room)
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


def _name_ticks(axis: Any, factor: Factor | None, room: int = _WIDTH) -> None:
    """Name as many of a factor's levels as there is `room` for, in characters."""
    names = [factor.show(level) for level in factor.levels] if factor else [""]
    places = range(0, len(names), math.ceil(len(names) / max(room // 8, 2)))
    axis.set_ticks(
        places, [figures.clipped(names[at], min(room // len(places), 24)) for at in places]
    )


def _maps(page: Page, results: Results, factors: Sequence[Factor]) -> None:
    rows, contenders = results.rows, results.study.contenders
    searches = [n for n, cell in enumerate(rows[0].cells) if cell.habit]
    if searches:
        number = results.leader if results.leader in searches else searches[0]
        habits = [row.cells[number].habit for row in rows]
        page.heading("The best first action")
        caption = (
            f"The action that {contenders[number].name} most often opens with, and how often. "
            "Pale marks are not clearly a majority."
        )
        if any(habit and _switch(habit) for habit in habits):
            caption += " Where most episodes switch, the median number of decisions before they do."
        marks = [
            (h.action, h.share.low > 0.5, f"{h.share.mean:.0%}" + _switch(h)) for h in habits if h
        ]
        _map(page, caption, rows, factors, marks, figures.commonest([mark[0] for mark in marks]))
    if len(contenders) > 1:
        page.heading("The best policy")
        caption = (
            "The policy that does best. Pale marks are too close to call. Any figure in a "
            f"square is its difference from {contenders[0].name}."
        )
        widest = max(abs(cell.gain.mean) for row in rows for cell in row.cells if cell.gain)
        places = max(0, 1 - math.floor(math.log10(widest or 1)))
        best = [(row.cells[row.best], row.clear) for row in rows]
        marks = [
            (c.policy, clear, f"{c.gain.mean:+.{places}f}" if c.gain else "") for c, clear in best
        ]
        names = figures.commonest([contender.name for contender in contenders])
        _map(page, caption, rows, factors, marks, names)


def _switch(habit: Any) -> str:
    return f"\nswitch after {habit.switch:g}" if habit.switched > 0.5 else ""


def _map(
    page: Page,
    caption: str,
    rows: Sequence[Row],
    factors: Sequence[Factor],
    marks: Sequence[tuple[str, bool, str]],
    names: list[str],
) -> None:
    """Each row's mark (a name, whether it is clear, and a note) over the first two factors."""
    across, *others = factors
    up, rest = (others[0], others[1:]) if others else (None, [])
    squares = math.prod(len(f.levels) for f in factors) == len(rows) <= _SQUARES and not any(
        f.continuous for f in factors
    )
    shown_rows = list(zip(rows, marks, strict=True))
    if squares and rest:
        held = _setting(rows[0], rest)
        shown_rows = [(row, mark) for row, mark in shown_rows if _setting(row, rest) == held]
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
    _name_ticks(plot.xaxis, across)
    _name_ticks(plot.yaxis, up)
    plot.grid(False)


def _cloud(plot: Any, across: Factor, up: Factor | None, marks: Any, names: list[str]) -> None:
    x = _places(plot, across, [row for row, _ in marks])
    y = [row.point[up.name] if up else 0 for row, _ in marks]
    if not (up and up.numeric):
        y = [up.levels.index(value) for value in y] if up else y
        _name_ticks(plot.yaxis, up)
    colours = [_colour(names, name) for _, (name, _, _) in marks]
    alphas = [0.9 if clear else 0.3 for _, (_, clear, _) in marks]
    size = float(np.clip(6000 / len(marks), 6, 160))
    plot.scatter(x, y, s=size, c=colours, alpha=alphas, linewidths=0, rasterized=len(marks) > 1000)


def _distributions(page: Page, results: Results, factors: Sequence[Factor], measure: str) -> None:
    rows, names = results.rows, [contender.name for contender in results.study.contenders]
    count = min(len(rows), max(1, _BOXES // max(len(names), 3)))
    chosen = [rows[at] for at in np.linspace(0, len(rows) - 1, count).round().astype(int)]
    caption = (
        "Single episodes: the box holds the middle half, the whiskers 90%, the line "
        f"is the median and the diamond the mean. From up to {SAMPLE:,} episodes each"
    ) + ("." if count == len(rows) else f", at {count} of the {len(rows)} points.")
    page.heading("The spread of outcomes")
    with page.figure(caption, height=1.1 + count * (0.16 * len(names) + 0.12)) as plot:
        for number in range(len(names)):
            cells = [row.cells[number] for row in chosen]
            places = np.arange(count) * (len(names) + 1) + number
            summaries = [(*cell.quantiles, cell.value.mean) for cell in cells]
            figures.boxes(plot, places, summaries, COLOURS[number % len(COLOURS)])
        labels = [figures.clipped(_setting(row, factors), 50) for row in chosen]
        plot.set_yticks(np.arange(count) * (len(names) + 1) + (len(names) - 1) / 2, labels)
        plot.set(xlabel=measure, ylim=(count * (len(names) + 1) - 1, -1))
        keys = [Patch(color=COLOURS[number % len(COLOURS)]) for number in range(len(names))]
        figures.legend(plot, keys, names)


def _method(page: Page, results: Results, factors: Sequence[Factor]) -> None:
    study, precision = results.study, results.precision
    page.heading("Method and figures")
    aims = [
        cell.gain or cell.value for row in results.rows for cell in row.cells[1:] or row.cells[:1]
    ]
    short = sum(aim.margin > precision for aim in aims)
    aim = "gain" if len(study.contenders) > 1 else "mean"
    rule = f"Each policy played {study.file.episodes:,} episodes at each point."
    if precision:
        rule = (
            f"Episodes were added until each {aim} was known to ±{precision:g}, up to "
            f"{study.file.episodes:,} for a policy at a point"
        ) + (f"; {short} of {len(aims)} reached that limit first." if short else ".")
    settings = [
        f"{k} = {shown(v)}" for k, v in {**study.recipe.parameters, **study.file.search}.items()
    ]
    page.text(
        f"From seed {study.file.seed}, episode n has the same random numbers in every case. "
        f"{rule} Each interval is a 95% interval on its own, so about one in twenty misses."
        + (f" Fixed: {', '.join(settings)}." if settings else "")
    )
    table = [
        (
            *(factor.show(row.point[factor.name]) for factor in factors),
            *(cell.policy, cell.value.count, str(cell.value), cell.gain and f"{cell.gain:+}"),
        )
        for row in results.rows[: _TABLE_ROWS // len(study.contenders)]
        for cell in row.cells
    ]
    whole = len(table) == len(results.rows) * len(study.contenders)
    whole &= len(study.factors) <= _TABLE_FACTORS
    header = (*(f.label for f in factors), "Policy", "Episodes", "Mean", "Difference")
    page.table(header, table, folded="Every result" if whole else "A part of results.csv")
