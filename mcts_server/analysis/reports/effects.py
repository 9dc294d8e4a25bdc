"""Measures of effectiveness on a page."""

from collections.abc import Mapping

from mcts_server.analysis.reports.page import Page
from mcts_server.analysis.reports.words import (
    MAIN_MEASURES,
    amount,
    capitalised,
    interval,
    label,
    main_measures,
)
from mcts_server.statistics import Estimate

Estimates = Mapping[str, Estimate]

_TILES = 4
_KILLS = {"own_kills": "Kills by our side", "enemy_kills": "Kills by the enemy"}


def add_effects(page: Page, first: Estimates, second: Estimates, differences: Estimates) -> None:
    """A tile for the return and each main measure: the first, the second, and their difference."""
    measures = {name: found for name, found in differences.items() if name != "return"}
    names = [*main_measures(measures)[: _TILES - 1], *differences.keys() & {"return"}]
    page.facts(
        {
            capitalised(label(name)): (
                f"{amount(name, first[name].mean)} against {amount(name, second[name].mean)}",
                interval(name, differences[name], "+"),
            )
            for name in names
        }
    )


def add_measures(
    page: Page, columns: Mapping[str, Estimates], differences: Estimates | None = None
) -> None:
    """A table of the measures under each title, and folded under it who killed whom."""
    names = dict.fromkeys(name for estimates in columns.values() for name in estimates)
    shown = [name for name in names if any(name in c and c[name].mean for c in columns.values())]
    families = [*main_measures(names), *(name.partition(".")[0] for name in names)]
    shown.sort(key=lambda name: (families.index(name.partition(".")[0]), "." in name))
    header = [*columns, *(["Difference"] if differences else [])]

    def cells(name: str) -> list[str]:
        found = [(estimates.get(name), "") for estimates in columns.values()]
        found += [(differences.get(name), "+")] if differences else []
        return [interval(name, estimate, sign) if estimate else "" for estimate, sign in found]

    parts = {name: name.partition(".")[0] for name in shown if "." in name}
    split = {total for total in MAIN_MEASURES if [*parts.values()].count(total) > 1}
    details = [name for name, total in parts.items() if total in names and total not in split]
    main = [name for name in shown if name not in details and parts.get(name) not in _KILLS]
    for some, title in (main, None), (details, "In more detail"):
        if rows := [[capitalised(label(name)), *cells(name)] for name in some]:
            page.table(["Measure", *header], rows, folded=title)
    for family, title in _KILLS.items():
        pairs = {n: n.partition(".")[2] for n in shown if n.startswith(f"{family}.")}
        if rows := [[*pair.partition(">")[::2], *cells(n)] for n, pair in pairs.items()]:
            page.table(["Killer", "Victim", *header], rows, folded=title)
