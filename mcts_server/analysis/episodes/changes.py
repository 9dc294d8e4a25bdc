"""Changes to a scenario, named like `weapon.mortar.max_range` or `side.Blue.type.Tank.count`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice
from typing import Any

from mcts_server import limits
from mcts_server.analysis.episodes import plan_changes
from mcts_server.analysis.episodes.plan_changes import COPY, carried_over
from mcts_server.errors import InputError, unknown
from mcts_server.scenario.orders import Orders
from mcts_server.scenario.plans import check_plan
from mcts_server.scenario.types import Entity, Lethality, Scenario, Weapon
from mcts_server.validation import check_limit, check_range, naming

_FLAGS = ("dug_in", "hold_fire", "present")
_OF_ENTITIES = (*_FLAGS, "count", "radius", "sensor_range", "speed", "strength", "value", "x", "y")
_OF_WEAPONS = ("lethal_radius", "max_range", "min_range", "period", "rounds", "suppression")
_OF_SIDES = "breakpoint", "control", "order_delay", "report_delay", "report_loss", "review_period"
_OF_PLANS = {"order": ("at", "duration", "open_at", "until", "when"), "course": ("probability",)}
_TEXTS = ("control", "when")
_FIELDS = {
    "entity": _OF_ENTITIES,
    "group": _OF_ENTITIES,
    "side": (*_OF_ENTITIES, *_OF_SIDES),
    "type": _OF_ENTITIES,
    "weapon": ("kill_scale", *_OF_WEAPONS),
}
KINDS = (*_FIELDS, *_OF_PLANS, "rule")
EXAMPLES = (*(f"{kind}.NAME.FIELD" for kind in (*_FIELDS, *_OF_PLANS)), "rule.NAME.PARAMETER")
_WHOLE_FIELDS = ("count", "rounds", "strength")


def all_changed(
    scenario: Scenario,
    orders: Orders,
    parameters: Mapping[str, Any],
    elsewhere: Collection[str] = (),
) -> tuple[Scenario, Orders]:
    """A scenario and a file of orders for it, with every parameter set.

    `elsewhere` names the orders of the files that they are compared with, which they may lack.
    """
    planned = {name: value for name, value in parameters.items() if is_of_plans(name)}
    if planned:
        scenario, orders = _replanned(scenario, orders, planned, elsewhere)
    # Units come and go last, so that no other parameter names one that has gone.
    for name in sorted(parameters, key=lambda name: name.endswith((".count", ".present"))):
        if name not in planned:
            scenario = changed(scenario, name, parameters[name])
    return scenario, carried_over(orders, scenario) if orders else orders


def is_of_plans(parameter: str) -> bool:
    """Whether a parameter is one of an order or of a course."""
    return parameter.partition(".")[0] in _OF_PLANS


def _replanned(
    scenario: Scenario, orders: Orders, parameters: Mapping[str, Any], elsewhere: Collection[str]
) -> tuple[Scenario, Orders]:
    """These are set together, since one may be possible only beside another."""
    known = {
        "order": {*plan_changes.order_names(scenario, orders), *elsewhere},
        "course": {course.name for course in scenario.courses},
    }
    edits: dict[str, dict[str, dict[str, Any]]] = {kind: {} for kind in known}
    for parameter, value in parameters.items():
        selector, _, field = parameter.rpartition(".")
        kind, _, name = selector.partition(".")
        if not name:
            raise unknown("scenario parameter", parameter, EXAMPLES)
        if field not in _OF_PLANS[kind]:
            raise unknown(f"field of {selector}", field, _OF_PLANS[kind])
        with naming(parameter):
            _check(field, value)
            if name not in known[kind]:
                raise unknown(kind, name, known[kind])
        edits[kind].setdefault(name, {})[field] = value
    for name, fields in edits["order"].items():
        with naming(f"order.{name}"):
            edit = partial(plan_changes.edited, scenario=scenario, name=name, fields=fields)
            scenario, orders = plan_changes.with_each_plan(scenario, edit), edit(orders)
    with naming(", ".join(parameters)):
        for plan in (scenario.plan, *(course.orders for course in scenario.courses)):
            check_plan(plan, scenario)
        check_plan(orders, scenario, scenario.plan)
        shares = {name: fields["probability"] for name, fields in edits["course"].items()}
        return plan_changes.with_probabilities(scenario, shares), orders


def changed(scenario: Scenario, parameter: str, value: Any) -> Scenario:
    """The scenario with one field set on the rule, entities or weapons that `parameter` selects."""
    selector, _, field = parameter.rpartition(".")
    kind, name, among = _selection(scenario, selector)
    if kind == "rule" and name and field:
        with naming(parameter):
            _check_number(value)
            check_range("it", value, -limits.MAGNITUDE)
        rule = {**scenario.rules.get(name, {}), field: float(value)}
        return replace(scenario, rules={**scenario.rules, name: rule})
    if kind not in _FIELDS or not name:
        raise unknown("scenario parameter", parameter, EXAMPLES)
    if field not in _FIELDS[kind]:
        raise unknown(f"field of {selector}", field, _FIELDS[kind])
    with naming(parameter):
        _check(field, value)
        if not (chosen := [entity for entity in among if name in _names(entity, kind)]):
            raise unknown(kind, name, {n for entity in among for n in _names(entity, kind) if n})
        if field in _OF_SIDES:
            new_value = {field: value.strip().casefold() if field == "control" else value}
            sides = [replace(s, **new_value) if s.name == name else s for s in scenario.sides]
            return replace(scenario, sides=sides)
        if field in ("count", "present"):
            return scenario if value is True else _counted(scenario, chosen, int(value))
        if kind == "weapon":
            new = _rearmed(chosen, name, field, value)
        else:
            new = {entity.id: replace(entity, **{field: value}) for entity in chosen}
        notes = list(scenario.notes)
        if field == "kill_scale" and value * _surest(chosen, name) > 1:
            notes.append(f"{parameter} would take a kill probability past 1, so that stops at 1.")
        return replace(
            scenario, entities=[new.get(e.id, e) for e in scenario.entities], notes=notes
        )


def is_whole(parameter: str) -> bool:
    """Whether a parameter takes only whole numbers. A rule's takes any, whatever its name."""
    return not parameter.startswith("rule.") and parameter.rpartition(".")[2] in _WHOLE_FIELDS


def _selection(scenario: Scenario, selector: str) -> tuple[str, str, Sequence[Entity]]:
    """A kind of thing, its name, which may have dots of its own, and where to look for it."""
    kind, _, name = selector.partition(".")
    for side in scenario.sides if kind == "side" else ():
        inner, _, rest = name.removeprefix(f"{side.name}.").partition(".")
        if name.startswith(f"{side.name}.") and inner in _FIELDS:
            return inner, rest, [entity for entity in scenario.entities if entity.side == side.name]
    return kind, name, scenario.entities


def _names(entity: Entity, kind: str) -> list[str]:
    if kind == "weapon":
        return [weapon.name for weapon in entity.weapons]
    return [entity.id, entity.name] if kind == "entity" else [getattr(entity, kind)]


def _check(field: str, value: Any) -> None:
    if field in _FLAGS:
        if not isinstance(value, bool):
            raise InputError(f"it must be true or false, not {value!r}")
        return
    if field in _TEXTS:
        if not isinstance(value, str):
            raise InputError(f"it must be text, not {value!r}")
        return
    _check_number(value)
    if field in _WHOLE_FIELDS and not (isinstance(value, int) and value >= 0):
        raise InputError(f"it must be a whole number, not negative, not {value!r}")


def _check_number(value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"it must be a number, not {value!r}")


def _counted(scenario: Scenario, chosen: Sequence[Entity], wanted: int) -> Scenario:
    """Of the chosen that are alive, the first so many by id; past those, copies of each in turn."""
    check_limit("entities", wanted, limits.ENGAGED_ENTITIES)
    living = sorted((e for e in chosen if e.alive), key=lambda e: (len(e.id), e.id))
    gone = {entity.id for entity in living[wanted:]}
    kept = (entity for entity in scenario.entities if entity.id not in gone)
    entities = [replace(e, target=None) if e.target in gone else e for e in kept]
    originals = islice(cycle(living), max(wanted - len(living), 0))
    for number, e in zip(count(1), originals):
        entities.append(replace(e, id=f"{e.id}{COPY}{number}", name=f"{e.name}{COPY}{number}"))
    scenario = replace(scenario, entities=entities)
    carry = partial(carried_over, scenario=scenario, beside=False)
    return plan_changes.with_each_plan(scenario, carry)


def _surest(chosen: Sequence[Entity], name: str) -> float:
    """The highest kill probability of the weapon of this name."""
    weapons = {id(w): w for entity in chosen for w in entity.weapons if w.name == name}.values()
    kills = (weapon.against(target) for weapon in weapons for target in weapon.kills)
    return max((max(kill.near, kill.far) for kill in kills if kill), default=0.0)


def _rearmed(chosen: Sequence[Entity], name: str, field: str, value: Any) -> dict[str, Entity]:
    weapons = {id(weapon): weapon for entity in chosen for weapon in entity.weapons}
    new = {key: _adjusted(w, field, value) for key, w in weapons.items() if w.name == name}
    return {e.id: replace(e, weapons=tuple(new.get(id(w), w) for w in e.weapons)) for e in chosen}


def _adjusted(weapon: Weapon, field: str, value: Any) -> Weapon:
    kills = {target: found for target in weapon.kills if (found := weapon.against(target))}
    spared = dict.fromkeys(weapon.kills, 0.0)

    def lethality(kill: Lethality) -> Lethality:
        if field == "kill_scale":
            return replace(kill, near=min(value * kill.near, 1), far=min(value * kill.far, 1))
        # A band that ended where the weapon's did moves with it.
        moves = field.endswith("_range") and getattr(kill, field) == getattr(weapon, field)
        ends = {"min_range": kill.min_range, "max_range": kill.max_range, field: value}
        valid = moves and ends["min_range"] <= ends["max_range"]
        return replace(kill, **{field: value}) if valid else kill

    own = {} if field == "kill_scale" else {field: value}
    if field == "rounds":  # a change of capability, so this is its full load too
        own["load"] = None
    return replace(weapon, kills=spared | {t: lethality(k) for t, k in kills.items()}, **own)
