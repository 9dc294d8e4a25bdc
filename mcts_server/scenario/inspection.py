"""What `mcts inspect` reports of a scenario."""

import json
from dataclasses import asdict, fields
from typing import Any

from mcts_server.scenario.ground import Terrain
from mcts_server.scenario.types import ANY, Course, Entity, Scenario, Side, Weapon

_ENTITY_FIELDS = (
    "id",
    "name",
    *(f.name for f in fields(Entity) if f.name not in ("side", "radius")),
)
_SIDE_FIELDS = [f.name for f in fields(Side) if f.name not in ("name", "enemies")]


def describe(scenario: Scenario) -> dict[str, Any]:
    """The scenario as a JSON object."""
    members: dict[str, list[dict[str, Any]]] = {side.name: [] for side in scenario.sides}
    for entity in scenario.entities:
        members[entity.side].append(_entity(entity, scenario.terrain))
    return {
        "adapter": scenario.adapter,
        "weapons_table": scenario.weapons_table,
        "time": scenario.time,
        "stop_time": scenario.stop_time,
        "sides": [
            {
                "name": side.name,
                "enemies": scenario.enemies(side.name),
                **{name: getattr(side, name) for name in _SIDE_FIELDS},
                "entities": members[side.name],
            }
            for side in scenario.sides
        ],
        "weapons": _weapons(scenario),
        "areas": [asdict(area) for area in scenario.areas],
        **_present(
            smoke=[asdict(smoke) for smoke in scenario.smoke],
            rules={name: dict(parameters) for name, parameters in scenario.rules.items()},
            plan=[order.json() for order in scenario.plan],
            courses=[_course(course) for course in scenario.courses],
        ),
        "objective": scenario.objective and asdict(scenario.objective),
        "origin": scenario.projection and asdict(scenario.projection),
        "terrain": scenario.terrain and _terrain(scenario.terrain),
        "order_kinds": list(scenario.order_kinds),
        "notes": list(scenario.notes),
    }


def _present(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _course(course: Course) -> dict[str, Any]:
    return {
        "name": course.name,
        "side": course.side,
        "probability": course.probability,
        "orders": [order.json() for order in course.orders],
    }


def _terrain(terrain: Terrain) -> dict[str, Any]:
    rows, columns = terrain.heights.shape
    return {
        "name": terrain.name,
        "rows": rows,
        "columns": columns,
        "cell": terrain.cell,
        **dict(zip(("west", "east", "south", "north"), terrain.extent, strict=True)),
        "lowest": float(terrain.heights.min()),
        "highest": float(terrain.heights.max()),
    }


def _entity(entity: Entity, terrain: Terrain | None) -> dict[str, Any]:
    values = {name: getattr(entity, name) for name in _ENTITY_FIELDS}
    return values | {
        "weapons": [{"name": weapon.name, "rounds": weapon.rounds} for weapon in entity.weapons],
        "route": [{"x": point.x, "y": point.y, "speed": point.speed} for point in entity.route],
        "box": entity.box and asdict(entity.box),
        "spares": sorted(entity.spares),
        "fights": sorted(entity.fights),
        "ground_height": terrain and terrain.height(entity.x, entity.y),
        **_present(radius=entity.radius),
    }


def _weapons(scenario: Scenario) -> list[dict[str, Any]]:
    """Each weapon that is carried, and by whom. Two that differ may share a name."""
    types = {entity.type for entity in scenario.entities}
    found: dict[str, dict[str, Any]] = {}  # by description
    seen: dict[int, dict[str, Any]] = {}  # by identity, since most entities share their weapons
    for entity in scenario.entities:
        for weapon in entity.weapons:
            if id(weapon) not in seen:
                row = _weapon(weapon, types)
                key = json.dumps(row, sort_keys=True)
                seen[id(weapon)] = found.setdefault(key, row | {"carried_by": []})
            seen[id(weapon)]["carried_by"].append(entity.id)
    return list(found.values())


def _weapon(weapon: Weapon, types: set[str]) -> dict[str, Any]:
    """A weapon, and what it does to the types that are present."""
    return {
        "name": weapon.name,
        "min_range": weapon.min_range,
        "max_range": weapon.max_range,
        "period": weapon.period,
        "lethal_radius": weapon.lethal_radius,
        "indirect": weapon.indirect,
        **_present(suppression=weapon.suppression),
        "kills": {
            target: asdict(lethality)
            for target in weapon.kills
            if (target in types or target == ANY) and (lethality := weapon.against(target))
        },
    }
