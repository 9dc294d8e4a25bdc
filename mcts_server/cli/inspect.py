"""`mcts inspect`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import click

from mcts_server import limits
from mcts_server.cli.options import json_option, print_json
from mcts_server.scenario.fields import listed
from mcts_server.scenario.inspection import describe
from mcts_server.scenario.reading import read_scenario
from mcts_server.scenario.weapons import NOTIONAL
from mcts_server.tasks import read_document
from mcts_server.terminal import echo

_ROWS = 50
_Row = dict[str, str | float]  # by heading
_COMMAND = {
    "control": "control is {}",
    "report_delay": "reports take {:g} s",
    "report_loss": "{:.0%} of reports are lost",
    "order_delay": "orders take {:g} s",
    "review_period": "decisions are at least {:g} s apart",
}


def _print_notional(ctx: click.Context, _option: click.Parameter, asked: bool) -> None:
    if asked:
        echo(NOTIONAL.read_text("utf-8").rstrip())
        ctx.exit()


@click.command("inspect")
@click.argument("file", type=click.Path())
@click.option("--adapter", metavar="NAME", help="Read it with this adapter.  [default: recognised]")
@click.option("--weapons", type=click.Path(), help="A weapons table.  [default: the notional one]")
@click.option("--terrain", type=click.Path(), help="Heights: GeoTIFF, DTED or an ESRI ASCII grid.")
@click.option(
    "--notional-weapons",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_notional,
    help="Print the notional weapons table, to start your own from, and exit.",
)
@json_option
def command(
    file: str, adapter: str | None, weapons: str | None, terrain: str | None, as_json: bool
) -> None:
    """Show what an adapter reads in a scenario, and what it assumes or leaves out."""
    table = read_document(weapons, limits.WEAPONS_TABLE_BYTES) if weapons else None
    heights = read_document(terrain, limits.TERRAIN_BYTES) if terrain else None
    document = read_document(file, limits.SCENARIO_BYTES)
    result = describe(read_scenario(document, adapter, table, heights))
    if as_json:
        print_json(result)
    else:
        for line in _lines(result):
            echo(line.rstrip())


def _lines(result: dict[str, Any]) -> Iterable[str]:
    stop = "no stop time" if result["stop_time"] is None else f"stops at {result['stop_time']:g} s"
    yield f"Read by {result['adapter']}: time {result['time']:g} s, {stop}."
    yield f"Its format carries the orders {', '.join(result['order_kinds'])}."
    names = {e["id"]: e["name"] for side in result["sides"] for e in side["entities"]}
    for side in result["sides"]:
        yield ""
        yield _side(side)
        yield from _table([_entity(entity, names) for entity in side["entities"]])
    uses = Counter(weapon["name"] for weapon in result["weapons"])
    for section in (
        list(_table([_weapon(w, shared=uses[w["name"]] > 1) for w in result["weapons"]])),
        list(_ground(result)),
        [_rule(*rule) for rule in result.get("rules", {}).items()],
        ["Plan", *_table([_order(order) for order in result["plan"]])] if "plan" in result else [],
        *map(_course, result.get("courses", ())),
        [f"Note: {note}" for note in result["notes"]],
    ):
        yield from ("", *section) if section else ()


def _side(side: dict[str, Any]) -> str:
    count, enemies = len(side["entities"]), ", ".join(side["enemies"]) or "nobody"
    elements = sum(entity["strength"] for entity in side["entities"])
    text = f"{side['name']}: {count:,} {'entity' if count == 1 else 'entities'}"
    text += f" of {elements:,} elements" if elements > count else ""
    text += f"; fights {enemies}"
    if side["breakpoint"] is not None:
        text += f"; withdraws at {side['breakpoint']:.0%} losses"
    for name, words in _COMMAND.items():
        text += f"; {words.format(side[name])}" if side[name] not in (0, "central") else ""
    return text


def _course(course: dict[str, Any]) -> list[str]:
    heading = "Course {name} of {side}, with probability {probability:.3g}".format(**course)
    return [heading, *_table([_order(order) for order in course["orders"]])]


def _order(order: dict[str, Any]) -> _Row:
    names = "unit", "name", "at", "after", "when", "kind", "target", "weapon", "x", "y"
    row = {name: order.get(name) for name in (*names, "open_at", "speed", "until", "duration")}
    row["via"] = " ".join(f"({x:.0f}, {y:.0f})" for x, y in order.get("via", ()))
    row["only on"] = ", ".join(order["types"] or ())
    return {name.replace("_", " "): "" if value is None else value for name, value in row.items()}


def _ground(result: dict[str, Any]) -> Iterable[str]:
    if terrain := result["terrain"]:
        yield (
            "Heights from {name}: {lowest:,.0f} to {highest:,.0f} m, in {columns:,} by {rows:,} "
            "cells of {cell:.4g} m, from x {west:,.0f} to {east:,.0f} and y {south:,.0f} to "
            "{north:,.0f}."
        ).format(**terrain)
    if objective := result["objective"]:
        yield (
            "Objective of {side}: within {radius:,.0f} m of x {x:,.0f}, y {y:,.0f}, with weight "
            "{weight:g}."
        ).format(**objective)
    for smoke in result.get("smoke", ()):
        yield (
            "Smoke within {radius:,.0f} m of x {x:,.0f}, y {y:,.0f}, from {at:g} s for "
            "{duration:g} s."
        ).format(**smoke)
    yield from _table([_area(area) for area in result["areas"]])


def _rule(name: str, parameters: dict[str, float]) -> str:
    values = ", ".join(f"{parameter} {value:g}" for parameter, value in parameters.items())
    return f"Rule {name}: {values}." if values else f"Rule {name}."


def _area(area: dict[str, Any]) -> _Row:
    xs, ys = zip(*area["corners"], strict=True)
    return {
        "area": area["name"],
        "x": f"{min(xs):.0f} to {max(xs):.0f}",
        "y": f"{min(ys):.0f} to {max(ys):.0f}",
        **{effect: area[effect] for effect in ("cover", "concealment", "going")},
    }


def _entity(entity: dict[str, Any], names: dict[str, str]) -> _Row:
    states = {
        "dead": not entity["alive"],
        "detected" if entity["detected"] else "undetected": entity["detected"] is not None,
        f"error {entity['position_error']:g} m": entity["position_error"],
        "in a box": entity["box"],
        f"route of {len(entity['route'])}": entity["route"],
        f"attacking {names.get(entity['target'])}": entity["target"],
        "takes no orders": not entity["takes_orders"],
        "holds fire": entity["hold_fire"],
        "dug in": entity["dug_in"],
        f"flies at {entity['altitude']:g} m": entity["altitude"],
        **{
            f"{attitude} {listed(names.get(id, id) for id in entity[attitude])}": entity[attitude]
            for attitude in ("spares", "fights")
        },
    }
    weapons = [
        weapon["name"] + ("" if weapon["rounds"] is None else f" ({weapon['rounds']})")
        for weapon in entity["weapons"]
    ]
    return {
        "id": entity["id"],
        "name": "" if entity["name"] == entity["id"] else entity["name"],
        "type": entity["type"],
        "elements": entity["strength"],
        "radius": entity.get("radius", ""),
        "group": entity["group"] or "",
        "x": round(entity["x"]),
        "y": round(entity["y"]),
        "height": "" if entity["ground_height"] is None else round(entity["ground_height"]),
        "value": entity["value"],
        "speed": entity["speed"],
        "sensor": entity["sensor_range"],
        "weapons": ", ".join(weapons),
        "state": ", ".join(state for state, holds in states.items() if holds),
    }


def _weapon(weapon: dict[str, Any], shared: bool) -> _Row:
    kills = [f"{name} {k['near']:.3g} to {k['far']:.3g}" for name, k in weapon["kills"].items()]
    return {
        "weapon": weapon["name"],
        "of": listed(weapon["carried_by"]) if shared else "",
        "range": f"{weapon['min_range']:g} to {weapon['max_range']:g}",
        "period": weapon["period"],
        "radius": weapon["lethal_radius"],
        "suppression": weapon.get("suppression", ""),
        "fire": "indirect" if weapon["indirect"] else "direct",
        "kill probability, near to far": ", ".join(kills),
    }


def _table(rows: Sequence[_Row]) -> Iterable[str]:
    """Aligned columns that are never cut or wrapped, since ids get copied from them."""
    columns = []
    for heading in rows[0] if rows else ():
        cells = [row[heading] for row in rows[:_ROWS]]
        if any(cell != "" for cell in cells):
            texts = [heading, *(c if isinstance(c, str) else f"{c:.10g}" for c in cells)]
            align = str.ljust if all(isinstance(c, str) for c in cells) else str.rjust
            columns.append([align(text, max(map(len, texts))) for text in texts])
    yield from ("  " + "  ".join(line) for line in zip(*columns, strict=True))
    if len(rows) > _ROWS:
        yield f"  and {len(rows) - _ROWS:,} more; --json lists them all"
