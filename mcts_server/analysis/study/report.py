"""The report of a study."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Patch

from mcts_server.analysis.reports import figures
from mcts_server.analysis.reports.effects import add_measures
from mcts_server.analysis.reports.page import COLOURS, Page
from mcts_server.analysis.reports.words import capitalised, in_words, label
from mcts_server.analysis.study.axes import WIDTH, log_scale, x_places
from mcts_server.analysis.study.designs import Factor, listed, setting
from mcts_server.analysis.study.file import SAMPLE
from mcts_server.analysis.study.maps import add_maps
from mcts_server.analysis.study.results import PointResult, Results
from mcts_server.analysis.study.sensitivity import Sensitivity
from mcts_server.analysis.study.tipping import NARROWED

_PANELS = 6  # of the figure of returns
_CLOUDS = 4
_EFFECTS = 12
_BOXES = 36
_TABLE_ROWS = 1000
_TABLE_FACTORS = 8


def study_page(results: Results) -> Page:
    """The finding, then the evidence for it."""
    study, response = results.study, results.study.file.response
    page = Page(study.title, results.finding)
    for note in results.notes:
        page.text(note)
    facts = {"Simulator": study.spec.name, "Points": len(results.rows)}
    page.facts(facts | {"Episodes": results.episodes, "Baseline": study.policies[0].name})
    unit = study.file.units.get(response)
    measure = label(response) + (f" ({unit})" if unit else "")
    name = study.policies[results.leader].name
    ranking = results.ranking[name]
    factors = [factor for factor in study.factors if len(factor.levels) > 1]
    if len(factors) > 2:  # figures have room for few, so those that matter most come first
        order = [*(name for each in ranking.shares for name in each.factors), *study.points[0]]
        factors.sort(key=lambda factor: order.index(factor.name))
    if results.failures:
        page.heading("Points that failed")
        rows = [(listed(f.point), f.policy, f.cause) for f in results.failures[:_TABLE_ROWS]]
        page.table(("Point", "Policy", "Cause"), rows)
    if results.tipping.points:
        _tipping(page, results, measure)
    if len(ranking.shares) > 1:
        _ranking(page, ranking, study.factors, f"{measure} under {name}")
    _effects(page, results, name, measure)
    _returns(page, results, factors, measure)
    if factors:
        add_maps(page, results, factors)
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
    caption = f"The change under {name}, averaged over the other parameters, with 95% intervals."
    if any(effect.changes[0].trend for effect in effects):
        caption += " A trend is the rise of the best straight line, whose ends a curve may miss."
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
            plot.locator_params(axis="x", nbins=max(2, 8 // len(plots)))
    every = [*results.effects, *results.interactions][:_TABLE_ROWS]
    rows = [(e.words, e.policy, f"{e.change:+}", in_words(e.measures)) for e in every]
    page.table(
        ("Change", "Policy", f"Effect on {measure}", "With"), rows, folded="For every policy"
    )


def _ranking(page: Page, ranking: Sensitivity, factors: Sequence[Factor], measure: str) -> None:
    page.heading("What matters most")
    caption = (
        f"The share of the variance in mean {measure} that comes of each parameter or pair alone, "
        "and of each parameter with all its interactions, with 95% intervals."
    )
    if ranking.explained is not None:
        caption += (
            f" They are those of a fit, which explains {ranking.explained:.1%} of the variance "
            "at points that it did not see."
        )
    top = ranking.shares[:_EFFECTS]
    words = {factor.name: factor.words for factor in factors}
    labels = [" × ".join(words[name] for name in each.factors) for each in top]
    columns: dict[str, list[Any]] = {
        "share alone": [each.share for each in top],
        "share with its interactions": [each.total for each in top],
    }
    shape = {"ncols": 2, "sharex": True, "sharey": True}
    with page.figure(caption, height=figures.height_for(labels), **shape) as plots:
        for plot, (axis, shares) in zip(plots, columns.items(), strict=True):
            figures.intervals(plot, labels, shares, axis, zero=True)
            plot.xaxis.set_major_formatter("{x:.0%}")


def _tipping(page: Page, results: Results, measure: str) -> None:
    page.heading("Where the best changes")
    points, factors = results.tipping.points, results.study.factors
    for found in points[:NARROWED]:
        caption = f"{capitalised(found.words(factors))}. The band is the 95% interval."
        with page.figure(caption, height=2.6) as plot:
            if found.factor.log:
                log_scale(plot, "x", list(found.leads))
            plot.axhline(0, color=COLOURS[-1], linewidth=1)
            plot.axvspan(found.low, found.high, color=COLOURS[1], alpha=0.25)
            style = figures.style(0, joined=True)
            figures.errorbars(plot, list(found.leads), list(found.leads.values()), **style)
            plot.set_title(figures.clipped(f"{found.after} less {found.before}", WIDTH))
            plot.set(
                xlabel=figures.clipped(found.factor.label), ylabel=figures.clipped(measure, 30)
            )
    if rest := [[capitalised(found.words(factors))] for found in points[NARROWED:_TABLE_ROWS]]:
        page.table(["Between the design's own points"], rest, folded="The other changes")


def _measures(page: Page, results: Results, factors: Sequence[Factor]) -> None:
    """Every measure of the baseline and of the best policy, at the highest and lowest points."""
    leader = results.leader
    rows = sorted(results.rows, key=lambda row: row.cells[leader].value.mean)
    ends = {", highest": rows[-1], ", lowest": rows[0]} if factors else {"": rows[0]}
    columns = {
        row.cells[number].policy + words: row.cells[number].measures
        for words, row in ends.items()
        for number in dict.fromkeys((leader, 0))
    }
    if not any(found.mean for column in columns.values() for found in column.values()):
        return
    page.heading("Measures")
    if factors:
        highest, lowest = (setting(row.point, factors) for row in ends.values())
        subject = (
            f"the mean {label(results.study.file.response)} under {rows[0].cells[leader].policy}"
        )
        page.text(
            f"These are the points at which {subject} is highest ({highest}) and lowest ({lowest})."
        )
    add_measures(page, columns)


def _returns(page: Page, results: Results, factors: Sequence[Factor], measure: str) -> None:
    names = [named.name for named in results.study.policies]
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
                textwrap.fill(title, WIDTH // len(panels), max_lines=3, placeholder="…")
            )
            for number in range(len(names)):
                cells = [row.cells[number] for row in rows]
                places = x_places(axes[-1, column], factor, rows, WIDTH // len(panels))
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
) -> tuple[list[tuple[str, Factor, Sequence[PointResult]]], bool]:
    """A line along one factor for each setting of the rest, or else a cloud against each factor."""
    along = max(factors, key=lambda factor: len(factor.levels))
    rest = [factor for factor in factors if factor is not along]
    groups: dict[str, list[PointResult]] = {}
    for row in results.rows:
        groups.setdefault(setting(row.point, rest), []).append(row)
    if len(groups) <= _PANELS and not any(factor.continuous for factor in rest):
        joined = along.numeric
        for rows in groups.values() if joined else ():
            rows.sort(key=lambda row: row.point[along.name])
        return [(title, along, rows) for title, rows in groups.items()], joined
    return [("", factor, results.rows) for factor in factors[:_CLOUDS]], False


def _distributions(page: Page, results: Results, factors: Sequence[Factor], measure: str) -> None:
    rows, names = results.rows, [named.name for named in results.study.policies]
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
        labels = [figures.clipped(setting(row.point, factors), 50) for row in chosen]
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
    aim = "gain" if len(study.policies) > 1 else "mean"
    counts = [cell.episodes for row in results.rows for cell in row.cells]
    least, most = min(counts), max(counts)
    played = f"{most:,}" if least == most else f"from {least:,} to {most:,}"
    rule = f"Each policy played {played} episodes at each point."
    if precision:
        rule += f" The aim was to know each {aim} to ±{precision:g}"
        rule += f"; {short} of {len(aims)} fall short of that." if short else "."
    settings = {"Fixed": {**study.spec.parameters, **study.file.search}}
    settings |= {f"For {p.name}": {**p.options, **p.parameters} for p in study.policies}
    page.text(
        f"From seed {study.file.seed}, episode n has the same random numbers in every case. "
        f"{rule} Each interval is a 95% interval on its own, so about one in twenty misses."
        + "".join(f" {whose}: {listed(given)}." for whose, given in settings.items() if given)
    )
    table = [
        (
            *(factor.show(row.point[factor.name]) for factor in factors),
            *(cell.policy, cell.episodes, str(cell.value), cell.gain and f"{cell.gain:+}"),
        )
        for row in results.rows[: _TABLE_ROWS // len(study.policies)]
        for cell in row.cells
    ]
    whole = len(table) == len(results.rows) * len(study.policies)
    whole &= len(study.factors) <= _TABLE_FACTORS
    header = (*(f.label for f in factors), "Policy", "Episodes", "Mean", "Difference")
    page.table(header, table, folded="Every result" if whole else "A part of results.csv")
