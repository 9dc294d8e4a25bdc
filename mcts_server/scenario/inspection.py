"""What `mcts inspect` reports of a scenario."""

from dataclasses import asdict
from typing import Any

from mcts_server.scenario.types import ANY, Entity, Scenario


def describe(scenario: Scenario) -> dict[str, Any]:
    """The scenario as a JSON object."""
    members: dict[str, list[dict[str, Any]]] = {side.name: [] for side in scenario.sides}
    for entity in scenario.entities:
        members[entity.side].append(_entity(entity))
    return {
        "adapter": scenario.adapter,
        "weapons_table": scenario.weapons_table,
        "time": scenario.time,
        "stop_time": scenario.stop_time,
        "sides": [
            {"name": name, "enemies": scenario.enemies(name), "entities": entities}
            for name, entities in members.items()
        ],
        "weapons": _weapons(scenario),
        "notes": list(scenario.notes),
    }


def _entity(entity: Entity) -> dict[str, Any]:
    return {
        "id": entity.id,
        "name": entity.name,
        "x": entity.x,
        "y": entity.y,
        "type": entity.type,
        "value": entity.value,
        "speed": entity.speed,
        "sensor_range": entity.sensor_range,
        "weapons": [{"name": weapon.name, "rounds": weapon.rounds} for weapon in entity.weapons],
        "route": [{"x": point.x, "y": point.y, "speed": point.speed} for point in entity.route],
        "box": entity.box and asdict(entity.box),
        "detected": entity.detected,
        "position_error": entity.position_error,
        "alive": entity.alive,
        "target": entity.target,
        "takes_orders": entity.takes_orders,
    }


def _weapons(scenario: Scenario) -> list[dict[str, Any]]:
    """Each weapon that is carried, and what it does to the types that are present."""
    types = {entity.type for entity in scenario.entities}
    carried = {weapon.name: weapon for entity in scenario.entities for weapon in entity.weapons}
    return [
        {
            "name": weapon.name,
            "min_range": weapon.min_range,
            "max_range": weapon.max_range,
            "period": weapon.period,
            "lethal_radius": weapon.lethal_radius,
            "kills": {
                target: asdict(lethality)
                for target in weapon.kills
                if (target in types or target == ANY) and (lethality := weapon.against(target))
            },
        }
        for weapon in carried.values()
    ]
