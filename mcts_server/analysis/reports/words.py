"""Times, measures and their differences, as people say them."""

import math
from collections.abc import Mapping, Sequence

from mcts_server.statistics import Estimate

# What a commander asks first, each with the sign of a change for the better.
MAIN_MEASURES = {"objective_taken": 1, "own_losses": -1, "enemy_losses": 1}
_SHARES = "objective_taken", "unfinished"
_LABELS = {
    "first_contact": "first contact (s)",
    "last_shot": "last shot (s)",
    "duration": "duration (s)",
    "objective_time": "objective taken at (s)",
    "picture_age": "mean age of a contact (s)",
    "decisions": "decisions made",
    "late_orders": "orders that came too late",
}
_MOST_IN_WORDS = 4


def clock(seconds: float) -> str:
    """A time in a run."""
    if abs(seconds) < 9.95:
        return f"{seconds:.2g} s"
    minutes, rest = divmod(whole := round(seconds), 60)
    return f"{whole} s" if whole < 120 else f"{minutes} min" + (f" {rest} s" if rest else "")


def clipped(text: str, length: int = 40) -> str:
    """Text short enough for a figure or a headline. Tables have it whole."""
    return text if len(text) <= length else text[: length - 1] + "…"


def capitalised(text: str) -> str:
    """With a capital first, and the rest as it is."""
    return text[:1].upper() + text[1:]


def joined_by_and(phrases: Sequence[str]) -> str:
    """Such as `a, b and c`."""
    return " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))


def counted(count: int, noun: str) -> str:
    """Such as `1 decision`, or `2 decisions`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def label(measure: str) -> str:
    """Such as `own losses: tank`, for `own_losses.tank`."""
    name, _, kind = measure.partition(".")
    return _LABELS.get(name, name.replace("_", " ")) + (kind and f": {kind}")


def amount(measure: str, value: float) -> str:
    """A value of a measure, to about three figures."""
    if measure in _SHARES:
        return f"{value:.0%}"
    return f"{value:,.0f}" if abs(value) >= 99.95 or value == round(value) else f"{value:#.3g}"


def interval(measure: str, found: Estimate, sign: str = "") -> str:
    """An estimate of a measure, or with the `sign` + of a difference in it."""
    ends = found.mean, found.low, found.high
    if not math.isfinite(found.margin) or (found.stderr and measure not in _SHARES):
        return format(found, sign)
    if measure not in _SHARES:  # it was the same in every run, which deserves no more digits
        mean, low, high = (f"{x:{sign}z,.{0 if abs(x) >= 100 else 2}f}" for x in ends)
        return mean if low == high else f"{mean} ({low} to {high})"
    places = int(any(0 < abs(x) < 0.01 for x in ends))
    mean, low, high = (f"{100 * x:{sign}z.{places}f}" for x in ends)
    return f"{mean} points ({low} to {high})" if sign else f"{mean}% ({low} to {high})"


def main_measures(names: Mapping[str, object]) -> list[str]:
    """Those of a battle, or else all that are not part of another."""
    return [name for name in MAIN_MEASURES if name in names] or [n for n in names if "." not in n]


def in_words(differences: Mapping[str, Estimate]) -> str:
    """The clear differences, such as `1.2 fewer own losses, but 0.8 fewer enemy losses`.

    A tank and a rifleman each count as one loss, so the types that differ most are named.
    """
    plain = {name: found.mean for name, found in differences.items() if is_plain(found)}
    types = [name for name in differences if name.startswith("own_losses.")]
    types = sorted(plain.keys() & types if types[1:] else (), key=lambda n: (-abs(plain[n]), n))
    changes = {
        name: _change(name, plain[name]) for name in main_measures(differences) if name in plain
    }
    if types and "own_losses" in changes:
        changes["own_losses"] += f" ({_change(types[0], plain[types[0]])})"
    else:
        changes |= {name: _change(name, plain[name]) for name in types[:2]}
    gains: list[str] = []
    costs: list[str] = []
    for name, words in list(changes.items())[:_MOST_IN_WORDS]:
        sense = MAIN_MEASURES.get(name.partition(".")[0], 0)
        (costs if plain[name] * sense < 0 else gains).append(words)
    return ", but ".join(joined_by_and(phrases) for phrases in (gains, costs) if phrases)


def is_plain(change: Estimate) -> bool:
    """Whether an interval excludes zero by enough to show in its rounded ends."""
    return change.clear and min(abs(change.low), abs(change.high)) > change.margin / 10


def _change(measure: str, change: float) -> str:
    size = f"{abs(change):,.0f}" if abs(change) >= 10 else f"{abs(change):#.2g}"
    if measure == "objective_taken":
        points = f"{100 * abs(change):.{0 if abs(change) >= 0.01 else 1}f}"
        return f"{points} points {'more' if change > 0 else 'less'} chance of taking the objective"
    total, _, kind = measure.partition(".")
    if total in MAIN_MEASURES:
        what = f"{clipped(kind)} losses" if kind else label(measure)
        return f"{size} {'more' if change > 0 else 'fewer'} {what}"
    return f"{clipped(label(measure))} {'up' if change > 0 else 'down'} by {size}"
