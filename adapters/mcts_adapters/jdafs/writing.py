"""Writes a scenario in the JDAFS-style dialect."""

from dataclasses import asdict

from lxml import etree
from lxml.etree import _Element as Element

from mcts_server.scenario import Entity, Scenario, Weapon, plain_orders

_UNTYPED = "Entity"


def dump(scenario: Scenario) -> bytes:
    """A scenario as a JDAFS-style document, as a simulation would send it in mid-run.

    The dialect has one value for each type, one kind of weapon for each name, and no alliances or
    position errors. Weapons of one name get the largest of their full loads. Heights travel in a
    file of their own.
    """
    origin = asdict(scenario.projection) if scenario.projection else {}
    root = etree.Element(
        "DAFSScenario", _texts(time=scenario.time, stopTime=scenario.stop_time, **origin)
    )
    for side in scenario.sides:
        _add(
            root,
            "Side",
            name=side.name,
            neutral=not scenario.enemies(side.name),
            breakpoint=side.breakpoint,
            reportDelay=side.report_delay or None,
            reportLoss=side.report_loss or None,
            orderDelay=side.order_delay or None,
            reviewPeriod=side.review_period or None,
            control=None if side.control == "central" else side.control,
        )
    types = {entity.type: entity for entity in scenario.entities}
    for name, e in types.items():
        looks = {"altitude": e.altitude or None, "symbol": e.symbol or None}
        _add(root, "PlatformType", name=name or _UNTYPED, value=e.value, **looks)
    for reach in sorted({entity.sensor_range for entity in scenario.entities}):
        _add(root, "SensorType", name=f"{reach} m", maxRange=reach)
    named: dict[str, list[Weapon]] = {}
    for weapon in (weapon for entity in scenario.entities for weapon in entity.weapons):
        named.setdefault(weapon.name, []).append(weapon)
    for weapons in named.values():
        _add_munition(root, weapons[-1], _largest_load(weapons), list(types))
    for area in scenario.areas:
        effects = {"cover": area.cover, "concealment": area.concealment, "going": area.going}
        element = _add(root, "Area", name=area.name or None, **effects)
        for x, y in area.corners:
            _add(element, "Corner", x=x, y=y)
    for smoke in scenario.smoke:
        _add(root, "Smoke", **asdict(smoke))
    for rule, parameters in scenario.rules.items():
        element = _add(root, "Rule", name=rule)
        for name, value in parameters.items():
            _add(element, "Parameter", name=name, value=value)
    if scenario.objective:
        _add(root, "Objective", **asdict(scenario.objective))
    for entity in scenario.entities:
        _add_mover(root, entity)
    root.extend(plain_orders(scenario, scenario.plan))
    for course in scenario.courses:
        total = round(sum(c.probability for c in scenario.courses if c.side == course.side), 9)
        share = course.probability / total if total else None
        element = _add(root, "Course", name=course.name, side=course.side, probability=share)
        element.extend(plain_orders(scenario, course.orders))
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _largest_load(weapons: list[Weapon]) -> int | None:
    """None if any has no limit, since a `Munition` without `rounds` has its type's load."""
    if any(None in (weapon.rounds, weapon.full_load) for weapon in weapons):
        return None
    return max(weapon.full_load or 0 for weapon in weapons)


def _add_munition(root: Element, weapon: Weapon, load: int | None, types: list[str]) -> None:
    _add(
        root,
        "MunitionType",
        munition=weapon.name,
        minRange=weapon.min_range,
        maxRange=weapon.max_range,
        load=load,
        period=weapon.period,
        lethalRadius=weapon.lethal_radius,
        indirect=weapon.indirect,
        suppression=weapon.suppression or None,
    )
    for name in types:
        if kill := weapon.against(name):
            _add(
                root,
                "LinearKillProbability",
                munitionType=weapon.name,
                platformType=name or _UNTYPED,
                minRange=kill.min_range,
                maxRange=kill.max_range,
                minRangePK=kill.near,
                maxRangePK=kill.far,
            )


def _add_mover(root: Element, entity: Entity) -> None:
    boxed = entity.box and not (entity.located or entity.detected)
    mover = _add(
        root,
        "Mover",
        name=entity.id,
        type=entity.type or _UNTYPED,
        affiliation=entity.side,
        xLoc=None if boxed else entity.x,
        yLoc=None if boxed else entity.y,
        maxSpeed=entity.speed,
        alive=bool(entity.alive),
        detected=entity.detected,
        target=entity.target,
        strength=entity.strength if entity.strength > 1 else None,
        radius=entity.radius or None,
        superior=entity.superior,
        group=entity.group,
        holdFire=bool(entity.hold_fire) or None,
        dugIn=bool(entity.dug_in) or None,
    )
    _add(mover, "Sensor", type=f"{entity.sensor_range} m")
    for weapon in entity.weapons:
        _add(mover, "Munition", type=weapon.name, rounds=weapon.rounds)
    if box := entity.box:
        _add(mover, "Box", minX=box.min_x, minY=box.min_y, maxX=box.max_x, maxY=box.max_y)
    for point in entity.route:
        _add(mover, "Waypoint", x=point.x, y=point.y, speed=point.speed)


def _add(parent: Element, table: str, **values: object) -> Element:
    return etree.SubElement(parent, table, _texts(**values))


def _texts(**values: object) -> dict[str, str]:
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in values.items()
        if value is not None
    }
