"""Changes to a scenario that a study can vary, named like `weapon.mortar.max_range`."""

from dataclasses import replace
from typing import Any

from mcts_server.errors import InputError, unknown
from mcts_server.scenario.types import Entity, Lethality, Scenario, Weapon

EXAMPLES = ("entity.ID.FIELD", "side.NAME.FIELD", "type.NAME.FIELD", "weapon.NAME.FIELD")
_SELECTORS = {"entity": "id", "side": "side", "type": "type"}
_OF_ENTITIES = ("present", "sensor_range", "speed", "value", "x", "y")
_OF_WEAPONS = ("kill_scale", "lethal_radius", "max_range", "min_range", "period", "rounds")


def altered(scenario: Scenario, parameter: str, value: Any) -> Scenario:
    """The scenario with one field set on every entity or weapon that `parameter` selects."""
    kind, _, rest = parameter.partition(".")
    name, _, field = rest.rpartition(".")  # a name may have dots of its own
    if kind not in (*_SELECTORS, "weapon") or not name:
        raise unknown("scenario parameter", parameter, EXAMPLES)
    if field not in (fields := _OF_WEAPONS if kind == "weapon" else _OF_ENTITIES):
        raise unknown(f"field of {kind}.{name}", field, fields)
    try:
        _check(field, value)
        change = _with_weapon if kind == "weapon" else _with_entities
        return replace(scenario, entities=change(scenario, kind, name, field, value))
    except InputError as error:
        raise InputError(f"{parameter}: {error}") from None


def _check(field: str, value: Any) -> None:
    if field == "present":
        if not isinstance(value, bool):
            raise InputError(f"it must be true or false, not {value!r}")
    elif isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"it must be a number, not {value!r}")
    elif field == "rounds" and not isinstance(value, int):
        raise InputError(f"it must be a whole number, not {value!r}")


def _with_entities(
    scenario: Scenario, kind: str, name: str, field: str, value: Any
) -> list[Entity]:
    entities, key = list(scenario.entities), _SELECTORS[kind]
    chosen = {entity.id for entity in entities if getattr(entity, key) == name}
    if not chosen:
        raise unknown(kind, name, {getattr(entity, key) for entity in entities})
    if field != "present":
        return [replace(e, **{field: value}) if e.id in chosen else e for e in entities]
    if value:
        return entities
    left = (entity for entity in entities if entity.id not in chosen)
    return [replace(entity, target=None) if entity.target in chosen else entity for entity in left]


def _with_weapon(scenario: Scenario, kind: str, name: str, field: str, value: Any) -> list[Entity]:
    weapons = {id(weapon): weapon for entity in scenario.entities for weapon in entity.weapons}
    changed = {key: _changed(w, field, value) for key, w in weapons.items() if w.name == name}
    if not changed:
        raise unknown(kind, name, {weapon.name for weapon in weapons.values()})
    return [
        replace(entity, weapons=tuple(changed.get(id(w), w) for w in entity.weapons))
        for entity in scenario.entities
    ]


def _changed(weapon: Weapon, field: str, value: Any) -> Weapon:
    kills = {target: found for target in weapon.kills if (found := weapon.against(target))}
    spared = dict.fromkeys(weapon.kills, 0.0)

    def adjusted(kill: Lethality) -> Lethality:
        if field == "kill_scale":
            return replace(kill, near=min(value * kill.near, 1), far=min(value * kill.far, 1))
        # A band that ended where the weapon's did moves with it.
        moves = field.endswith("_range") and getattr(kill, field) == getattr(weapon, field)
        ends = {"min_range": kill.min_range, "max_range": kill.max_range, field: value}
        valid = moves and ends["min_range"] <= ends["max_range"]
        return replace(kill, **{field: value}) if valid else kill

    own = {} if field == "kill_scale" else {field: value}
    return replace(weapon, kills=spared | {t: adjusted(k) for t, k in kills.items()}, **own)
