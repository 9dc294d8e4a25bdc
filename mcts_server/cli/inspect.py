"""`mcts inspect`."""

from collections.abc import Iterable, Sequence
from typing import Any

import click

from mcts_server import limits
from mcts_server.cli.options import json_option, print_json
from mcts_server.files import read_bytes
from mcts_server.scenario.inspection import describe
from mcts_server.scenario.reading import read_scenario
from mcts_server.scenario.weapons import NOTIONAL
from mcts_server.tasks import Document

_ROWS = 50


def _print_notional(ctx: click.Context, _option: click.Parameter, asked: bool) -> None:
    if asked:
        click.echo(NOTIONAL.read_bytes(), nl=False)
        ctx.exit()


@click.command("inspect")
@click.argument("file", type=click.Path())
@click.option("--adapter", metavar="NAME", help="Read it with this adapter.  [default: recognised]")
@click.option("--weapons", type=click.Path(), help="A weapons table.  [default: the notional one]")
@click.option(
    "--notional-weapons",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_notional,
    help="Print the notional weapons table, to start your own from, and exit.",
)
@json_option
def command(file: str, adapter: str | None, weapons: str | None, as_json: bool) -> None:
    """Show what an adapter reads in a scenario, and what it assumes or leaves out."""
    table = Document(weapons, read_bytes(weapons, limits.WEAPONS_TABLE_BYTES)) if weapons else None
    document = Document(file, read_bytes(file, limits.SCENARIO_BYTES))
    result = describe(read_scenario(document, adapter, table))
    if as_json:
        print_json(result)
    else:
        for line in _lines(result):
            click.echo("".join(c if c.isprintable() else " " for c in line).rstrip())


def _lines(result: dict[str, Any]) -> Iterable[str]:
    stop = "no stop time" if result["stop_time"] is None else f"stops at {result['stop_time']:g} s"
    yield f"Read by {result['adapter']}: time {result['time']:g} s, {stop}."
    for side in result["sides"]:
        count, enemies = len(side["entities"]), ", ".join(side["enemies"]) or "nobody"
        noun = "entity" if count == 1 else "entities"
        yield ""
        yield f"{side['name']}: {count:,} {noun}; fights {enemies}"
        headings = ("id", "name", "type", "x", "y", "value", "speed", "sensor", "weapons", "state")
        yield from _table(headings, [_entity(entity) for entity in side["entities"]])
    if result["weapons"]:
        yield ""
        columns = ("weapon", "range", "period", "radius", "kill probability, near to far")
        yield from _table(columns, [_weapon(weapon) for weapon in result["weapons"]])
    if result["notes"]:
        yield ""
        yield from (f"Note: {note}" for note in result["notes"])


def _entity(entity: dict[str, Any]) -> Sequence[str | float]:
    states = {
        "dead": not entity["alive"],
        "detected" if entity["detected"] else "undetected": entity["detected"] is not None,
        f"error {entity['position_error']:g} m": entity["position_error"],
        "in a box": entity["box"],
        f"route of {len(entity['route'])}": entity["route"],
        f"attacking {entity['target']}": entity["target"],
        "takes no orders": not entity["takes_orders"],
    }
    weapons = [
        weapon["name"] + ("" if weapon["rounds"] is None else f" ({weapon['rounds']})")
        for weapon in entity["weapons"]
    ]
    return (
        entity["id"],
        "" if entity["name"] == entity["id"] else entity["name"],
        entity["type"],
        round(entity["x"]),
        round(entity["y"]),
        entity["value"],
        entity["speed"],
        entity["sensor_range"],
        ", ".join(weapons),
        ", ".join(state for state, holds in states.items() if holds),
    )


def _weapon(weapon: dict[str, Any]) -> Sequence[str | float]:
    kills = [f"{name} {k['near']:.3g} to {k['far']:.3g}" for name, k in weapon["kills"].items()]
    band = f"{weapon['min_range']:g} to {weapon['max_range']:g}"
    return weapon["name"], band, weapon["period"], weapon["lethal_radius"], ", ".join(kills)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str | float]]) -> Iterable[str]:
    """Aligned columns that are never cut or wrapped, since ids get copied from them."""
    columns = []
    for heading, cells in zip(headings, zip(*rows[:_ROWS], strict=True), strict=False):
        if any(cell != "" for cell in cells):
            texts = [heading, *(c if isinstance(c, str) else f"{c:.10g}" for c in cells)]
            align = str.ljust if isinstance(cells[0], str) else str.rjust
            columns.append([align(text, max(map(len, texts))) for text in texts])
    yield from ("  " + "  ".join(line) for line in zip(*columns, strict=True))
    if len(rows) > _ROWS:
        yield f"  and {len(rows) - _ROWS:,} more; --json lists them all"
