"""A decide result, for people."""

from collections import Counter
from itertools import groupby
from typing import Any

from rich.console import Console
from rich.table import Table

from mcts_server.tasks import Result

_ALTERNATIVES = 3  # shown for each unit; the result has them all


def show_decision(result: Result) -> None:
    """Print the orders and their alternatives, what they gain, and what they rest on."""
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    names = _names(result["names"])
    table = Table("Unit", "Order", box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for heading in "Visits", "Mean in tree":
        table.add_column(heading, justify="right", no_wrap=True)
    for unit, group in groupby(result["options"], lambda option: option["unit"]):
        chosen, *others = group
        table.add_row(names.get(unit, unit), *_cells(names, chosen), style="bold")
        for other in [option for option in others if option["visits"]][:_ALTERNATIVES]:
            words, *numbers = _cells(names, other)
            table.add_row("", f"  or {words}", *numbers, style="dim")
    console.print(f"Orders for {result['side']}\n")
    console.print(table)
    console.print(f"\n{_finding(result)}")
    source = result["weapons_table"]
    console.print(
        f"Horizon: {result['horizon']:,.6g} s. "
        f"Weapons table: {source or 'none, since the scenario has its own data'}. "
        f"{result['iterations']:,} iterations of {result['algorithm']}, seed {result['seed']}."
    )
    for note in result["notes"]:
        console.print(f"Note: {note}")


def _names(names: dict[str, str]) -> dict[str, str]:
    """What to call each entity. A name that repeats gets the start of the id, or all of it."""
    uses = Counter(names.values()) + Counter((name, id[:8]) for id, name in names.items())
    return {
        id: name if uses[name] == 1 else f"{name} ({id[:8] if uses[name, id[:8]] == 1 else id})"
        for id, name in names.items()
    }


def _cells(names: dict[str, str], option: dict[str, Any]) -> tuple[str, str, str]:
    words = "carry on along its route" if option["carry_on"] else "hold"
    if option["target"] is not None:
        words = f"attack {names.get(option['target'], option['target'])} with {option['weapon']}"
    mean = "" if option["mean"] is None else f"{option['mean']:.3f}"
    error = "" if option["stderr"] is None else f" ± {option['stderr']:.3f}"
    return words, f"{option['visits']:,}", mean + error


def _finding(result: Result) -> str:
    value, gain = f"Expected reward: {result['value']:.3f}", result["gain"]
    if gain is None:
        return f"{value}. Too few fresh runs were made to compare it with the default behaviour."
    verdict = {
        "better": "The orders are better.",
        "worse": "The default behaviour is better: search for longer, or allow --routes.",
    }.get(gain["verdict"], "It is too close to call.")
    return (
        f"{value}, against {gain['default']:.3f} for the default behaviour.\n"
        f"Gain: {gain['mean']:+z.3f} (95% interval {gain['low']:+z.3f} to {gain['high']:+z.3f}, "
        f"from {gain['replications']:,} paired runs). {verdict}"
    )
