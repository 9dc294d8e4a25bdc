"""The `allocate` task: fire allocation for a duel in JSON or a scenario in XML."""

from __future__ import annotations

import hashlib
import json
import re
import threading
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mcts_server import limits
from mcts_server.errors import InputError, LimitError
from mcts_server.options import Watch
from mcts_server.outputs import write_atomically
from mcts_server.tasks import Document, Result, Task
from mcts_server.terminal import console, echo

if TYPE_CHECKING:
    from mcts_server.allocation.solution import Allocation, Solution
    from mcts_server.scenario import Scenario

_XML = re.compile(rb"[\xef\xbb\xbf\xfe\xff\x00\s]*<")  # in UTF-8 or UTF-16


@dataclass(frozen=True)
class AllocateRequest:
    """Optimal fire allocation for a duel or a scenario.

    FILE is a duel in JSON, or a scenario in XML, which is taken as a duel at its present ranges.
    The answer is exact where that fits in memory, and otherwise says how close it is.
    """

    file: Document
    dead: tuple[str, ...] = field(
        default=(), metadata={"help": "A unit that is wholly dead. Repeat it.", "metavar": "ID"}
    )
    side: str | None = field(
        default=None,
        metadata={"help": "The side of a scenario to play as blue.", "metavar": "NAME"},
    )
    adapter: str | None = field(
        default=None, metadata={"help": "Read a scenario with this adapter.", "metavar": "NAME"}
    )
    weapons: Document | None = field(
        default=None, metadata={"help": "A weapons table, in place of the notional one."}
    )
    memory: int = field(
        default=limits.DUEL_MEMORY,
        metadata={"help": "Solve exactly within this much; 0 approximates.", "metavar": "MIB"},
    )
    plays: int | None = field(
        default=None,
        metadata={"help": "Simulated duels behind an approximate value.", "metavar": "N"},
    )
    terrain: Document | None = field(
        default=None,
        metadata={"help": "A scenario's heights: GeoTIFF, DTED or an ESRI ASCII grid."},
    )


class _Solved(NamedTuple):
    solution: Solution
    scenario: Scenario | None
    side: str | None
    notes: list[str]  # on the file


class _Cache:
    """The duels solved most recently, so that asking again after a kill costs next to nothing."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[object, tuple[_Solved, int]] = {}  # the least recently used first

    def get(self, key: object) -> _Solved | None:
        with self._lock:
            if entry := self._entries.pop(key, None):
                self._entries[key] = entry
        return entry[0] if entry else None

    def put(self, key: object, solved: _Solved, size: int) -> None:
        with self._lock:
            entries = self._entries
            entries[key] = solved, size
            while len(entries) > 1 and (
                len(entries) > limits.DUELS_CACHED
                or sum(size for _, size in entries.values()) > limits.DUEL_CACHE * 2**20
            ):
                del entries[next(iter(entries))]


_CACHE = _Cache()


def _solved(request: AllocateRequest, watch: Watch | None) -> _Solved:
    from mcts_server.allocation.reading import read_duel

    file, weapons, terrain = request.file, request.weapons, request.terrain
    digests = (each and hashlib.sha256(each.data).digest() for each in (file, weapons, terrain))
    key = (*digests, weapons and weapons.name, request.side, request.adapter, request.memory)
    if solved := _CACHE.get(key):
        return solved

    scenario, side, notes = None, None, []
    if _XML.match(file.data) or request.adapter:
        from mcts_server.engagement.duel import assumptions, scenario_duel
        from mcts_server.scenario import read_scenario

        scenario = read_scenario(file, request.adapter, weapons, terrain)
        side = scenario.deciding_side(request.side)
        duel = scenario_duel(scenario, side)
        notes = [*assumptions(scenario, side, duel), *scenario.notes]
    elif request.side or weapons or terrain:
        raise InputError(f"{file.name} is not XML: side, weapons and terrain are for a scenario")
    else:
        duel = read_duel(file)
        notes = list(duel.notes)

    from mcts_server.allocation.solution import solve  # after reading: a bad file fails quickly

    solved = _Solved(solve(duel, memory=request.memory, watch=watch), scenario, side, notes)
    if solved.solution.memory == request.memory:  # it was not cut short
        held = 10 * len(file.data) if scenario else 0
        held += scenario.terrain.heights.nbytes if scenario and scenario.terrain else 0
        _CACHE.put(key, solved, solved.solution.bytes + held)
    return solved


def run(request: AllocateRequest, watch: Watch | None = None) -> Result:
    """Both sides' picks and the value, with orders if the file is a scenario."""
    if request.memory > limits.DUEL_MEMORY:
        raise LimitError(f"memory is above the limit of {limits.DUEL_MEMORY:,} MiB")
    solution, scenario, side, notes = _solved(request, watch)
    dead = request.dead
    if scenario:  # the caller need not know which of its entities are in the duel
        absent = scenario.by_id.keys() - {unit.id for unit in solution.duel.units}
        dead = tuple(name for name in dead if name not in absent)
    stopped = solution.memory != request.memory
    found = solution.allocation(dead, plays=0 if stopped else request.plays, watch=watch)
    result: Result = {
        "value": found.value,
        "exact": found.exact,
        "error": found.error,
        "stalemate": found.stalemate,
        "plays": found.plays,
        "blue": {name: pick.choice and pick.choice.id for name, pick in found.blue.items()},
        "red": {name: pick.choice and pick.choice.id for name, pick in found.red.items()},
        "next_best": {
            name: {"choice": pick.next_best.id, "cost": pick.cost}
            for name, pick in {**found.blue, **found.red}.items()
            if pick.next_best
        },
        "notes": _notes(found, scenario) + notes,
    }
    if scenario:
        from mcts_server.scenario import Order, write_orders

        orders = [
            Order(name, pick.choice.target, pick.choice.weapon) if pick.choice else Order(name)
            for name, pick in found.blue.items()
            if scenario.by_id[name].takes_orders
        ]
        result["side"] = side
        result["names"] = {unit: scenario.by_id[unit].name for unit in (*found.blue, *found.red)}
        result["orders"] = [order.json() for order in orders]
        result["orders_xml"] = write_orders(scenario, orders).decode()
    if stopped or not found.exact:
        result["repeat"] = {"memory": 0, "plays": found.plays}
    return result


def _notes(found: Allocation, scenario: Scenario | None) -> list[str]:
    notes = []
    if not (found.blue and found.red):
        notes.append(f"The duel is over: {'blue' if found.blue else 'red'} has won.")
    elif not any(pick.choice for pick in (*found.blue.values(), *found.red.values())):
        cause = (
            "Nobody is in range of an enemy that it can harm" if scenario else "No unit can do harm"
        )
        notes.append(f"{cause}, so this is a stalemate, which counts as 0.5.")
    if not found.exact:
        source = f"{found.plays:,} simulated plays" if found.plays else "a formula"
        notes.append(f"This is an approximation. Its value comes from {source}.")
    return notes


def _labels(names: dict[str, str]) -> dict[str, str]:
    """What to call each unit of a scenario: its name, with as much of its id as tells it apart."""
    labels: dict[str, str] = {}
    for form in "{name}", "{name} ({unit:.8})", "{name} ({unit})":
        trial = {unit: form.format(name=name or unit, unit=unit) for unit, name in names.items()}
        uses = Counter(trial.values())
        labels = {unit: label for unit, label in trial.items() if uses[label] == 1} | labels
    return labels


def show(request: AllocateRequest, result: Result) -> None:
    """Print the value and a table of picks."""
    from rich.table import Table

    value = f"{result['value']:.4f}"
    accuracy = "exact" if result["exact"] else f"± {result['error']:.2f}"
    blue = result.get("side", "Blue")
    if result["stalemate"]:
        wins = max(result["value"] - result["stalemate"] / 2, 0)
        echo(
            f"Value {value} ({accuracy}): {blue} wins with probability {wins:.4f}, "
            f"and {result['stalemate']:.4f} is a stalemate."
        )
    else:
        echo(f"{blue} wins with probability {value} ({accuracy}).")
    names = _labels(result.get("names", {}))

    def named(choice: str) -> str:
        weapon, at, target = choice.rpartition(" at ")
        return weapon + at + names.get(target, target)

    table = Table("Side", "Unit", "Choice", "Next best", "Its cost", box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for side, label in ("blue", blue), ("red", "Enemy" if "side" in result else "Red"):
        for unit, choice in result[side].items():
            other = result["next_best"].get(unit)
            alternative = (named(other["choice"]), f"{other['cost']:.4f}") if other else ()
            action = named(choice) if choice else "(can do no harm)"
            table.add_row(label, names.get(unit, unit), action, *alternative)
    console().print("", table)
    for note in result["notes"]:
        echo(f"Note: {note}")


def save(request: AllocateRequest, result: Result, path: Path) -> None:
    """Write a scenario's orders as XML, or a duel's result as JSON."""
    write_atomically(path, result.get("orders_xml") or json.dumps(result, indent=2) + "\n")


def warm_up() -> None:
    """Compile the exact solver and the approximation."""
    from mcts_server.allocation import Choice, Duel, Unit, solve

    duel = Duel([Unit("a", [Choice("fire", {"b": 1.0})])], [Unit("b")])
    for memory in 1, 0:
        solve(duel, memory=memory).allocation(plays=1)


ALLOCATE = Task(AllocateRequest, run, show, save, warm_up)
