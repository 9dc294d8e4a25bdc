"""A decide result, for people."""

from typing import Any

from rich.table import Table

from mcts_server.tasks import Result
from mcts_server.terminal import console

_MEASURES = {
    "own_losses": "Own losses",
    "enemy_losses": "Enemy losses",
    "exchange_ratio": "Exchange ratio",
    "own_rounds": "Rounds fired",
    "objective_taken": "Chance of taking the objective",
    "objective_time": "Time to take it (s)",
}
_ENEMIES = {"scripted": "does not react", "reactive": "reacts"}
_FIRMNESS = {True: ": firm", False: ": loose", None: ""}
_LEGEND = (
    "Without a firm order, reward is clearly lost (95% interval); without a loose one, the runs "
    "do not show that. Beside an alternative is what it loses against the order."
)


def show_decision(result: Result) -> None:
    """Print the orders by group, what they gain and cost, and what they rest on."""
    out = console(soft_wrap=True)
    table = _table(("Who", "Order"), ("Lost without it", "Mean in search"))
    for group in result["groups"]:
        count, style = len(group["units"]), "bold" if group["changed"] else None
        who = group["name"] + f" ({count:,})" * (count > 1)
        words = group["words"] if group["changed"] else f"no change ({group['words']})"
        words += _FIRMNESS[group["firm"]]
        table.add_row(who, words, _loss(group["matters"]), _mean(group), style=style)
        for other in group["alternatives"]:
            words = f"  or {other['words']}" + ", about as good" * other.get("as_good", False)
            table.add_row("", words, _loss(other.get("loses")), _mean(other), style="dim")
    out.print(f"Orders for {result['side']}\n")
    out.print(table)
    if any(group["matters"] for group in result["groups"]):
        out.print(f"\n{_LEGEND}")
    out.print("\n" + "\n".join(_findings(result)))
    if result["measures"]:
        out.print()
        out.print(_measures(result))
    source = result["weapons_table"]
    out.print(
        f"\nHorizon: {result['horizon']:,.6g} s. Enemy assumed: {result['assume']}. "
        f"Weapons table: {source or 'none, since the scenario has its own data'}. "
        f"{result['iterations']:,} iterations of {result['algorithm']}, seed {result['seed']}."
    )
    for note in result["notes"]:
        out.print(f"Note: {note}")


def _table(words: tuple[str, ...], numbers: tuple[str, ...]) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in words:
        table.add_column(heading, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _mean(option: dict[str, Any]) -> str:
    mean = "" if option["mean"] is None else f"{option['mean']:.3f}"
    error = "" if option["stderr"] is None else f" ± {option['stderr']:.3f}"
    return mean + error


def _loss(found: dict[str, float] | None) -> str:
    return f"{found['mean']:z.3f}\n({found['low']:z.3f} to {found['high']:z.3f})" if found else ""


def _findings(result: Result) -> list[str]:
    if result["value"] is None:
        return ["No run was finished in the time, so these are the rollout policy's orders."]
    gain, again = result["gain"], result["asking_again"]
    value = f"Expected reward: {result['value']:.3f}"
    if gain is None:
        return [f"{value}. Too few fresh runs were made to compare it with the default behaviour."]
    if not any(group["changed"] for group in result["groups"]):
        lines = [f"{value}. No order changes the default behaviour, so there is no gain."]
    else:
        verdict = (
            "The orders are better." if gain["verdict"] == "better" else "It is too close to call."
        )
        lines = [
            f"{value}, against {gain['default']:.3f} for the default behaviour.",
            f"Gain of these orders alone: {_signed(gain)}, "
            f"from {gain['replications']:,} paired runs. {verdict}",
        ]
    if again and again["mean"]:
        lines.append(f"Asking again later adds at least {_signed(again)}.")
    return lines + [
        f"If the enemy {_ENEMIES[enemy]}: {found['mean']:.3f}; by default, {found['default']:.3f}."
        for enemy, found in result["against"].items()
    ]


def _signed(found: dict[str, float]) -> str:
    return f"{found['mean']:+z.3f} (95% interval {found['low']:+z.3f} to {found['high']:+z.3f})"


def _measures(result: Result) -> Table:
    table = _table(("Mean (95% interval)",), ("With these orders", "By default"))
    for name, label in _MEASURES.items():
        found = [result[key].get(name) for key in ("measures", "default_measures")]
        if any(found):
            table.add_row(label, *map(_interval, found))
    return table


def _interval(found: dict[str, float | None] | None) -> str:
    if not found or found["mean"] is None:
        return ""
    mean, low, high = (
        "∞" if value is None else f"{value:z,.{0 if found['mean'] >= 100 else 2}f}"
        for value in (found["mean"], found["low"], found["high"])
    )
    return mean if low == high else f"{mean} ({low} to {high})"
