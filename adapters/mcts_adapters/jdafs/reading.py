"""Reads the tables of the DAFS database, nested or as Access exports them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from lxml.etree import _Element as Element

from mcts_adapters.jdafs import dafs
from mcts_adapters.shared_elements import (
    centre,
    read_box,
    read_command,
    read_ground,
    read_posture,
    read_route,
    read_rules,
)
from mcts_server import LimitError, limits
from mcts_server.scenario import (
    Entity,
    Fields,
    Lethality,
    Scenario,
    Side,
    Weapon,
    WeaponsTable,
    left_out,
    listed,
    local_name,
    with_plans,
)

T = TypeVar("T")

DEFAULT_PERIOD = 10.0
_PARTS = ("Sensor", "Munition", "Waypoint", "Box")  # inside a mover, or in rows that name it
_TABLES = ("DAFSScenario", "Side", "PlatformType", "SensorType", "MunitionType", "Mover")


def recognises(root: Element) -> bool:
    return local_name(_tables(root)).lower() in ("dafsscenario", "dataroot")


def read(root: Element, weapons: WeaponsTable) -> Scenario:
    return _Database(Fields(_tables(root))).scenario()


def _tables(root: Element) -> Element:
    """The parent of the rows. With an embedded schema, Access puts a `root` around it."""
    return next(root.iterchildren("{*}dataroot"), root) if local_name(root) == "root" else root


class _Platform(NamedTuple):
    name: str
    value: float
    altitude: float
    symbol: str


@dataclass(slots=True)
class _Mover:
    entity: Entity
    qty: int
    target: str
    row: Fields = field(compare=False)

    def ids(self) -> list[str]:
        name = self.entity.id
        return [name] if self.qty == 1 else [f"{name}{n}" for n in range(1, self.qty + 1)]


class _Database:
    """The tables of one document. Each is a dict by casefolded name."""

    def __init__(self, tables: Fields) -> None:
        self.tables = tables
        tables.refuse_misspelt(*_TABLES)  # before a row that refers to a misspelt one is blamed
        if not tables.rows("Mover"):
            raise tables.error("there is no Mover directly inside it, so it is not a scenario")
        self.is_dafs, self.time_unit = dafs.is_dafs(tables), dafs.time_unit(tables)
        self.notes: defaultdict[str, dict[str, None]] = defaultdict(dict)  # note -> its subjects
        self.sides = self._table("Side", "name", self._commanded_side)
        self.open_sides = not self.sides
        self.platforms = self._table("PlatformType", "name", self._platform)
        self.sensors = self._table("SensorType", "name", lambda r, _: r.number("maxRange", low=0))
        self.munitions = self._table("MunitionType", "munition", self._munition)
        self.disputed: dict[str, tuple[Fields, Fields]] = {}  # munition -> rows that disagree
        self._add_kill_probabilities()
        movers = {row.text("name").casefold(): row.text("name") for row in tables.rows("Mover")}
        self.parts: defaultdict[tuple[str, str], list[Fields]] = defaultdict(list)
        self.parts_read = 0
        for part in _PARTS:
            for row in tables.rows(part):
                self.parts[row.choice("mover", movers).casefold(), part].append(row)

    def scenario(self) -> Scenario:
        movers = self._table("Mover", "name", self._mover)
        time, stop_time = self._clock("time") or 0.0, self._clock("stopTime")
        names = {key: side.name for key, side in self.sides.items()}
        ground, rules = read_ground(self.tables, names, self.time_unit), read_rules(self.tables)
        self.tables.text("generated", "")  # Access's own
        self.tables.foreign()  # a misspelling, before a target or an order that needs it is blamed
        entities = self._expand(movers)
        notes = [f"{note}: {listed(subjects)}." for note, subjects in self.notes.items()]
        if self.time_unit == dafs.HOUR:
            notes.insert(
                0, "Read as DAFS has it: the clock in hours, and speeds in metres an hour."
            )
        sides = tuple(self.sides.values())
        scenario = Scenario(entities, sides, time, stop_time, notes, rules=rules, **ground)
        scenario = with_plans(scenario, self.tables, self.time_unit)
        if foreign := left_out(self.tables.foreign()):
            return replace(scenario, notes=[*scenario.notes, *foreign])
        return scenario

    def _clock(self, name: str) -> float | None:
        found = None
        for row in (self.tables, *self.tables.rows("DAFSScenario")):
            if (time := row.number(name, None, 0, limits.MAGNITUDE)) is not None:
                if found not in (None, time):
                    raise row.error(f"an earlier row gives a different {name}")
                found = time
        return found and found * self.time_unit

    def _table(self, table: str, key: str, make: Callable[[Fields, str], T]) -> dict[str, T]:
        """One thing for each name. A row may be repeated, but not contradicted."""
        firsts: dict[str, Fields] = {}
        things: dict[str, T] = {}
        for row in self.tables.rows(table):
            name = row.text(key).casefold()
            first = firsts.setdefault(name, row)
            with row:
                thing = make(row, first.text(key))
            if first is row:
                things[name] = thing
            else:
                self._repeated(row, first, things[name] == thing)
        return things

    def _repeated(self, row: Fields, first: Fields, same: bool) -> None:
        if not same:
            raise row.error(f"it contradicts line {first.line}: remove or rename one")
        self.notes["Repeated rows were read once"][local_name(first.element)] = None

    def _assume(self, row: Fields, name: str, key: str, default: float, low: float = 0) -> float:
        if key not in row:
            self.notes[f"No {key} was given, so it is taken as {default:g}"][name] = None
        return row.number(key, default, low)

    def _side(self, row: Fields, name: str) -> Side:
        neutral = row.flag("neutral", None)
        if neutral is None and name.casefold() == "neutral":
            neutral = True
            self.notes["Taken to be neutral, from its name"][name] = None
        return Side(name, () if neutral else None)

    def _commanded_side(self, row: Fields, name: str) -> Side:
        return replace(self._side(row, name), **read_command(row))

    def _platform(self, row: Fields, name: str) -> _Platform:
        value = self._assume(row, name, "value", 1.0)
        return _Platform(name, value, row.number("altitude", 0.0, 0), row.text("symbol", ""))

    def _munition(self, row: Fields, name: str) -> Weapon:
        reach = row.number("maxRange", low=0)
        least = row.number("minRange", 0.0, 0, reach)
        burst, indirect = dafs.burst(row) if self.is_dafs else (0.0, False)
        radius = row.number("lethalRadius", burst, 0)
        if burst and "lethalRadius" not in row:
            self.notes["Its MER is taken as its lethal radius"][name] = None
        if indirect and "indirect" not in row:
            self.notes["Taken as indirect fire"][name] = None
        return Weapon(
            name,
            reach,
            self._assume(row, name, "period", DEFAULT_PERIOD, limits.SHORTEST_PERIOD),
            {},
            least,
            row.count("load", None),
            radius,
            row.flag("indirect", indirect or (least > 0 and radius > 0)),
            row.number("suppression", 0.0, 0),
        )

    def _add_kill_probabilities(self) -> None:
        firsts: dict[tuple[str, str], Fields] = {}
        for row in self.tables.rows("LinearKillProbability"):
            weapon = row.choice("munitionType", self.munitions)
            platform = row.choice("platformType", self.platforms).name
            with row:
                lethality = Lethality(
                    row.number("minRangePK", low=0, high=1),
                    row.number("maxRangePK", low=0, high=1),
                    row.number("minRange", weapon.min_range, 0),
                    row.number("maxRange", weapon.max_range, 0),
                )
            if (first := firsts.setdefault((weapon.name, platform), row)) is not row:
                if weapon.kills[platform] == lethality:
                    self._repeated(row, first, True)
                else:
                    self.disputed.setdefault(weapon.name, (row, first))
                    self.notes["Contradicted, but carried by nobody"][weapon.name] = None
            weapon.kills[platform] = lethality
        for weapon in self.munitions.values():
            if not weapon.kills:
                self.notes["Harmless, for want of a LinearKillProbability"][weapon.name] = None

    def _mover(self, row: Fields, name: str) -> _Mover:
        sensors, munitions, waypoints, boxes = [self._parts(row, name, part) for part in _PARTS]
        if self.open_sides:
            side = row.text("affiliation")
            self.sides.setdefault(side.casefold(), self._side(row, side))
        platform, strength = row.choice("type", self.platforms), row.count("strength", 1)
        box, detected = read_box(boxes), row.flag("detected", None)
        located = bool(not box or detected or "xLoc" in row or "yLoc" in row)
        if box and not located:
            (x, y), detected = centre(box), False
            self.notes["Undetected, and listed at the centre of its Box"][name] = None
        else:
            x, y = row.number("xLoc"), row.number("yLoc")
        if box and self.is_dafs:
            x, y = centre(box)
            self.notes["Placed at the centre of the Box in which DAFS starts it"][name] = None
        route = read_route(waypoints, self.time_unit)
        fastest = max([point.speed or 0.0 for point in route], default=0.0) * self.time_unit
        entity = Entity(
            name,
            row.choice("affiliation", self.sides).name,
            x,
            y,
            platform.name,
            value=platform.value,
            speed=self._assume(row, name, "maxSpeed", fastest) / self.time_unit,
            sensor_range=max([s.choice("type", self.sensors, 0.0) for s in sensors], default=0.0),
            weapons=self._weapons(munitions),
            route=route,
            box=box,
            detected=detected,
            alive=row.flag("alive", True) and strength > 0,
            strength=max(strength, 1),
            altitude=platform.altitude,
            symbol=platform.symbol,
            located=located,
            **read_posture(row),
        )
        return _Mover(entity, row.count("qty", 1), row.text("target", "").casefold(), row)

    def _parts(self, mover: Fields, name: str, part: str) -> list[Fields]:
        nested = mover.rows(part)
        for row in nested:
            if "mover" in row and row.text("mover").casefold() != name.casefold():
                raise row.error(f"it names another mover than {name!r}, which it is inside")
        if not self.parts:
            return nested
        flat = self.parts.get((name.casefold(), part), [])
        self.parts_read += len(flat)
        if self.parts_read > limits.XML_NODES:  # each repeat of a mover reads its rows again
            raise LimitError("it is repeated too often: remove the repeats")
        return nested + flat

    def _weapons(self, rows: list[Fields]) -> tuple[Weapon, ...]:
        found: dict[str, tuple[Weapon, Fields]] = {}
        for row in rows:
            if weapon := row.choice("type", self.munitions, None):
                if weapon.name in self.disputed:
                    self._repeated(*self.disputed[weapon.name], same=False)
                weapon = weapon.loaded(row.count("rounds", weapon.rounds))
                if weapon.rounds is None:
                    self.notes["No load was given, so it has no limit"][weapon.name] = None
                earlier, first = found.setdefault(weapon.name, (weapon, row))
                if first is not row:
                    self._repeated(row, first, earlier.rounds == weapon.rounds)
        return tuple([weapon for weapon, _ in found.values()])

    def _expand(self, movers: dict[str, _Mover]) -> list[Entity]:
        """An entity for each of a mover's `qty`, with its target."""
        ids: dict[str, str] = {}
        for mover in movers.values():
            if len(ids) + mover.qty > limits.ENTITIES:
                cause = f"qty makes more than the limit of {limits.ENTITIES:,} entities"
                raise LimitError(*mover.row.error(cause, "qty").args)
            if mover.qty == 0:
                self.notes["Left out, since qty is 0"][mover.entity.id] = None
            for id in mover.ids():
                if id.casefold() in ids:
                    raise mover.row.error(f"there is already an entity {id!r}: rename one")
                ids[id.casefold()] = id
        entities = []
        for mover in movers.values():
            if mover.qty == 1 and not mover.target:
                entities.append(mover.entity)
            else:
                target = mover.row.choice("target", ids, None)
                group = mover.entity.group or (mover.entity.id if mover.qty > 1 else None)
                entities += [
                    replace(mover.entity, id=id, name=id, target=target, group=group)
                    for id in mover.ids()
                ]
        return entities
