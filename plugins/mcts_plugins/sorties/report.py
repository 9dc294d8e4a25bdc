"""The HTML report of a schedule."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection

from mcts_plugins.sorties.account import Account, finding
from mcts_server.analysis import COLOURS, Page

_BLUE, _ORANGE, _GREEN, _, _SKY, _RED, _, _GREY = COLOURS
_PALE = "#d9d9d9"
_MOST_LABELS = 50  # on an axis or a map
_MOST_SHAPES = 5_000  # of one kind; more are drawn as a picture, which a browser can scroll

_Span = tuple[float, float] | None


def report(account: Account) -> Page:
    """The finding, the coverage, the fleet's day, each platform's part, and the routes."""
    result, tables = account.result, account.tables()
    page = Page("Sortie schedule", finding(result))
    page.facts(
        {
            "Value": result["value"],
            "Upper bound": result["upper_bound"],
            "Greedy schedule": result["greedy_value"],
            "Coverage": f"{result['coverage']:.1%}",
            "Sorties": len(result["sorties"]),
            "Rules": result["rules"],
        }
    )
    if result["unreachable"]:
        page.text(f"Missions that no platform can reach: {', '.join(result['unreachable'])}.")
    if shown := _busy_time(account):
        page.text(
            f"The charts show the time from {shown[0]:g} to {shown[1]:g}, which has at least "
            "nine tenths of the value. The tables have all of it."
        )
    page.heading("Mission coverage")
    _coverage(page, account, shown)
    page.table(*tables["coverage"], folded="Every mission")
    page.heading("The fleet")
    _gantt(page, account, shown)
    _contributions(page, account)
    page.table(*tables["fleet"], folded="Every platform")
    page.heading("Routes")
    _map(page, account)
    page.table(*tables["schedule"], folded="Every visit")
    page.text(f"Found in {result['iterations']:,} iterations with seed {result['seed']}.")
    return page


def _busy_time(account: Account) -> _Span:
    """When nearly all value is earned, if that would be a sliver of a chart of the whole time."""
    if not (visits := [(v.takeoff, v.land, v.value) for v in account.lines if v.value]):
        return None
    takeoff, land, value = np.array(visits).T
    first, last = (
        np.quantile(times, share, weights=value, method="inverted_cdf")
        for times, share in ((takeoff, 0.05), (land, 0.95))
    )
    problem, margin = account.problem, (last - first) / 2
    whole = np.ptp([*problem.open[: len(problem.missions)], *takeoff, *land])
    return (first - margin, last + margin) if whole > 20 * (last - first) else None


def _height(rows: int) -> float:
    return min(1.1 + 0.17 * rows, 8.0)


def _short(name: str) -> str:
    return name if len(name) <= 20 else name[:19] + "…"


def _name_rows(axes: Any, kind: str, names: Sequence[str]) -> None:
    rows = range(0, len(names), -(-len(names) // _MOST_LABELS))
    axes.set_yticks(rows, [_short(names[row]) for row in rows])
    axes.set(ylim=(len(names) - 0.4, -0.6), ylabel=kind)
    axes.grid(axis="y", visible=False)


def _bars(axes: Any, label: str, colour: str, spans: Any, thickness: float = 0.7) -> None:
    """Draw a bar for each (row, begin, end)."""
    half = thickness / 2
    boxes = [[(a, y - half), (b, y - half), (b, y + half), (a, y + half)] for y, a, b in spans]
    style: Any = {"color": colour, "linewidth": 0, "rasterized": len(boxes) > _MOST_SHAPES}
    axes.add_collection(PolyCollection(boxes, label=label, **style))
    axes.autoscale_view(scaley=False)


def _legend(axes: Any) -> None:
    legend = axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, borderaxespad=0)
    for handle in legend.legend_handles:
        handle.set_alpha(1)


def _total(begins: Any, ends: Any, rates: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sum of some rates that each last for a while: the times of change, and each new level."""
    times, index = np.unique(np.concatenate([begins, ends]).round(7), return_inverse=True)
    return times, np.bincount(index, np.concatenate([rates, np.negative(rates)])).cumsum()


def _coverage(page: Page, account: Account, shown: _Span) -> None:
    problem, count = account.problem, len(account.problem.missions)
    opens, closes = problem.open[:count], problem.close[:count]
    visits = [line for line in account.lines if line.mission is not None]
    arrive, depart, value = (
        np.array([(v.arrive, v.depart, v.value) for v in visits]).reshape(-1, 3).T
    )
    most = problem.rate * problem.effectiveness.max(axis=0)
    order = np.argsort(opens, kind="stable")
    row = {problem.missions[mission]: row for row, mission in enumerate(order)}
    caption = (
        "Above, the value earned in a unit of time, against what the best platform for every open "
        "mission would earn. Below, each mission's window and the part of it that is served."
    )
    heights = [1.8, _height(count)]
    layout = {"nrows": 2, "sharex": True, "height_ratios": heights}
    with page.figure(caption, height=sum(heights), **layout) as (above, below):
        style = {"step": "post", "linewidth": 0}
        above.fill_between(*_total(opens, closes, most), color=_ORANGE, label="missed", **style)
        earned = _total(arrive, depart, value / (depart - arrive))
        above.fill_between(*earned, color=_BLUE, label="earned", **style)
        above.set(ylabel="value rate", ylim=(0, None))
        _legend(above)
        _bars(
            below,
            "not served",
            _ORANGE,
            zip(range(count), opens[order], closes[order], strict=True),
        )
        _bars(
            below,
            "served",
            _BLUE,
            [(row[str(v.mission)], v.arrive, v.depart) for v in visits],
            0.85,
        )
        _name_rows(below, "mission", list(row))
        below.set(xlabel="time", xlim=shown)
        _legend(below)


def _gantt(page: Page, account: Account, shown: _Span) -> None:
    problem = account.problem
    sorties: list[dict[str, Any]] = account.result["sorties"]
    site = {name: number for number, name in enumerate(problem.sites)}
    flights, visits, names, resets, turnarounds = [], [], [], [], []
    for sortie, following in zip(sorties, [*sorties[1:], {}], strict=False):
        row, to, land = account.platform[sortie["platform"]], site[sortie["to"]], sortie["land"]
        flights.append((row, sortie["takeoff"], land))
        visits += [(row, visit["arrive"], visit["depart"]) for visit in sortie["visits"]]
        names += [visit["mission"] for visit in sortie["visits"]]
        if not problem.is_base[to]:
            turnarounds.append((row, land, land + problem.turnaround[to]))
        elif following.get("platform") == sortie["platform"]:
            resets.append((row, land, land + problem.reset[row]))
    caption = "What each platform does. A visit bears its mission's id where there is room."
    with page.figure(caption, height=_height(len(problem.platforms))) as axes:
        _bars(axes, "in transit or waiting", _SKY, flights)
        _bars(axes, "on a mission", _BLUE, visits)
        _bars(axes, "reset at base", _PALE, resets, 0.3)
        if turnarounds:
            _bars(axes, "refuelling", _GREEN, turnarounds)
        _name_rows(axes, "platform", problem.platforms)
        axes.set(xlabel="time", xlim=shown)
        letter = np.ptp(axes.get_xlim()) / 115
        style = {"color": "white", "size": 7, "ha": "center", "va": "center_baseline"}
        for name, (row, arrive, depart) in zip(names, visits, strict=True):
            if len(problem.platforms) <= _MOST_LABELS and len(name) * letter < depart - arrive:
                axes.text((arrive + depart) / 2, row, name, clip_on=True, **style)
        _legend(axes)


def _contributions(page: Page, account: Account) -> None:
    order = np.argsort(-account.brought, kind="stable")
    caption = "The value that each platform earns, highest first."
    with page.figure(caption, height=min(_height(len(order)) - 0.3, 7.0)) as axes:
        _bars(axes, "value", _BLUE, [(row, 0, account.brought[p]) for row, p in enumerate(order)])
        _name_rows(axes, "platform", [account.problem.platforms[p] for p in order])
        axes.set(xlabel="value", xlim=(0, None))


def _position(account: Account, site: str, time: float) -> int:
    """The place where a site is at a time when it is open."""
    problem = account.problem
    places = np.flatnonzero(problem.site == problem.sites.index(site))
    outside = np.maximum(problem.open[places] - time, time - problem.close[places])
    return int(places[outside.argmin()])


def _map(page: Page, account: Account) -> None:
    problem, count = account.problem, len(account.problem.missions)
    points = np.column_stack([problem.x, problem.y])
    legs = set()
    for sortie in account.result["sorties"]:
        route = [account.mission[visit["mission"]] for visit in sortie["visits"]]
        route.insert(0, _position(account, sortie["from"], sortie["takeoff"]))
        route.append(_position(account, sortie["to"], sortie["land"]))
        legs |= {(min(leg), max(leg)) for leg in pairwise(route)}
    caption = "Every leg flown. The area of a mission grows with its value rate times its duration."
    style: dict[str, Any]
    with page.figure(caption, height=6.0) as axes:
        for label, colour, direct in (
            ("to or from a site", _GREY, 0),
            ("between missions", _GREEN, 1),
        ):
            lines = [points[[a, b]] for a, b in sorted(legs) if (b < count) == direct]
            style = {"color": colour, "linewidth": 0.8, "rasterized": len(lines) > _MOST_SHAPES}
            alpha = float(
                np.clip((30 if direct else 20) / (len(lines) + 1), 0.1 + 0.15 * direct, 0.8)
            )
            if lines:
                axes.add_collection(LineCollection(lines, label=label, alpha=alpha, **style))
        stake = problem.rate * problem.duration
        sizes = 8 + min(160, 12_000 / count) * stake / (stake.max() or 1)
        style = {"edgecolors": "#333333", "linewidths": 0.4, "vmin": 0, "vmax": 100, "zorder": 3}
        dots = axes.scatter(
            *points[:count].T, sizes, 100 * account.covered, cmap="cividis_r", **style
        )
        axes.figure.colorbar(dots, label="mission covered, %", shrink=0.6)
        is_base = problem.is_base[problem.site[count:]]
        for label, marker, chosen in (("base", "s", is_base), ("refuelling point", "^", ~is_base)):
            if chosen.any():
                axes.scatter(
                    *points[count:][chosen].T, 60, _RED, marker=marker, label=label, zorder=4
                )
        for place in range(0 if count <= _MOST_LABELS else count, len(points)):
            shift = (0, 9 if place < count else -14)  # missions' names above, sites' below
            offset = {"xytext": shift, "textcoords": "offset points", "ha": "center", "size": 8}
            backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
            axes.annotate(_place_name(account, place), points[place], bbox=backing, **offset)
        axes.set(xlabel="x", ylabel="y")
        axes.set_aspect("equal", adjustable="datalim")
        _legend(axes)


def _place_name(account: Account, place: int) -> str:
    problem = account.problem
    if problem.site[place] < 0:
        return _short(problem.missions[place])
    hours = (("from", problem.open[place]), ("until", problem.close[place]))
    when = "".join(f" {word} {time:g}" for word, time in hours if np.isfinite(time))
    return _short(problem.sites[problem.site[place]]) + when
