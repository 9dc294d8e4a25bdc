"""The weapons table, which equips the entities of formats that carry no performance data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, unknown
from mcts_server.scenario.fields import Fields
from mcts_server.scenario.symbols import ECHELONS
from mcts_server.scenario.types import ANY, Entity, Lethality, Weapon
from mcts_server.scenario.xml import blank_controls, local_name, parse
from mcts_server.validation import check_limit

_WORD = re.compile(r"\w+")
_LONGEST_PHRASE = 3  # words of a name that a `Match type` is looked for in
_RADIUS_PER_ELEMENT = 40.0  # metres; notional


@dataclass(frozen=True)
class EntityType:
    """What a weapons table gives each element of an entity of one type."""

    name: str
    value: float
    speed: float
    sensor_range: float
    weapons: tuple[Weapon, ...]
    target_class: str = ""  # its `class`, or else its name
    altitude: float = 0.0
    symbol: str = ""  # its first pattern, for drawing

    def entity(self, id: str, side: str, x: float, y: float, **fields: Any) -> Entity:
        """An entity of this type. `fields` are further ones of `Entity`, or replace the type's."""
        own: dict[str, Any] = {
            "value": self.value,
            "speed": self.speed,
            "sensor_range": self.sensor_range,
            "weapons": self.weapons,
            "altitude": self.altitude,
            "symbol": self.symbol,
        }
        return Entity(id, side, x, y, self.name, **own | fields)


class _Patterns:
    """Finds the pattern that fits a code in the most places. `*` fits anything in its place."""

    def __init__(self) -> None:
        self.shapes: dict[tuple[int, ...], dict[tuple[str, ...], EntityType]] = {}

    def add(self, pattern: Sequence[str], found: EntityType) -> EntityType:
        places = tuple(place for place, part in enumerate(pattern) if part not in "*-")
        if len(pattern) > 30:
            raise InputError("a pattern has at most 30 places")
        patterns = self.shapes.setdefault(places, {})
        check_limit("shapes of pattern", len(self.shapes), limits.PATTERN_SHAPES)
        return patterns.setdefault(tuple(pattern[place] for place in places), found)

    def find(self, code: Sequence[str]) -> EntityType | None:
        for places in sorted(self.shapes, key=len, reverse=True) if code else ():
            parts = tuple([code[place] for place in places if place < len(code)])
            if parts in self.shapes[places]:
                return self.shapes[places][parts]
        return None


def _dis_fields(code: str) -> list[str]:
    return [part.lstrip("0") or "0" for part in re.findall(r"\d+|\*", code)]


class WeaponsTable:
    """Types of entity and of weapon, read from a `WeaponsTable` element."""

    def __init__(self, table: Fields, name: str) -> None:
        self.name = name
        self.weapons: dict[str, Weapon] = {}  # by casefolded name, as is `types`
        self.types: dict[str, EntityType] = {}
        self.default: EntityType | None = None
        self._aliases: dict[str, EntityType] = {}
        self._symbols, self._noncombatants, self._dis = _Patterns(), _Patterns(), _Patterns()
        self._echelons: dict[str, int] = {}
        self._match = lru_cache(maxsize=1024)(self._best_match)

        types, weapons = table.rows("EntityType"), table.rows("WeaponType")
        table.refuse_misspelt()
        if not types:
            raise table.error("there is no EntityType")
        check_limit("types", max(len(types), len(weapons)), limits.TYPES)
        targets: dict[str, list[str]] = {ANY: [ANY]}
        for row in types:
            for label in {row.text("name").casefold(), row.text("class", "").casefold()} - {""}:
                targets.setdefault(label, []).append(row.text("name"))
        for row in weapons:
            with row:
                _define(self.weapons, _weapon(row, targets))
        for row in types:
            with row:
                self._add_type(row)
        for row in table.rows("Echelon"):
            echelon = row.choice("name", {name: name for name in ECHELONS})
            elements = row.count("elements")
            if not 1 <= elements <= limits.ELEMENTS:
                raise row.error(f"elements must be from 1 to {limits.ELEMENTS:,}")
            if self._echelons.setdefault(echelon, elements) != elements:
                raise row.error("it is defined twice, in different ways")
        table.refuse_unread("a weapons table")

    def _add_type(self, row: Fields) -> None:
        matches = row.rows("Match")
        symbols = self._noncombatants if row.flag("noncombatant", False) else self._symbols
        found = EntityType(
            row.text("name"),
            row.number("value", 1.0, 0),
            row.number("maxSpeed", 0.0, 0),
            row.number("sensorRange", low=0),
            tuple(replace(weapon, load=None) for weapon in self.carried(row)),  # its full load
            row.text("class", row.text("name")).casefold(),
            row.number("altitude", 0.0, 0),
            next((code.upper() for match in matches for code in _list(match, "symbol")), ""),
        )
        found.entity(found.name, "", 0, 0)  # so that a fault is reported here, not in a scenario
        _define(self.types, found)
        if row.flag("default", False):
            if self.default:
                raise InputError(f"{self.default.name!r} is already the default")
            self.default = found
        for match in matches:
            with match:
                owners = [
                    *(self._aliases.setdefault(_phrase(t), found) for t in _list(match, "type")),
                    *(symbols.add(t.upper(), found) for t in _list(match, "symbol")),
                    *(self._dis.add(_dis_fields(t), found) for t in _list(match, "dis")),
                ]
                for owner in owners:
                    if owner is not found:
                        raise InputError(f"{owner.name!r} already has the same pattern")

    def carried(self, row: Fields, full: Sequence[Weapon] = ()) -> tuple[Weapon, ...]:
        """The weapons that the `<Weapon name="..." rounds="..."/>` children of `row` name.

        The rounds are what is left of the load in `full`, or else of the `WeaponType`'s.
        """
        weapons, issued = [], {weapon.name: weapon for weapon in full}
        for child in row.rows("Weapon"):
            weapon = child.choice("name", self.weapons)
            if "rounds" in child:
                weapon = issued.get(weapon.name, weapon).loaded(child.count("rounds"))
            weapons.append(weapon)
        return tuple(weapons)

    def elements(self, echelon: str) -> int:
        """The elements in a whole unit of one of `ECHELONS`; without an echelon, one."""
        if not echelon:
            return 1
        return self._echelons.get(echelon) or notional_weapons()._echelons[echelon]

    def radius(self, elements: int) -> float:
        """The radius of a unit whose echelon gives it so many elements, before any losses."""
        return _RADIUS_PER_ELEMENT * elements if elements > 1 else 0.0

    def find(
        self, name: str = "", *, symbol: str = "", dis: str = "", default: bool = True
    ) -> EntityType:
        """The type that best fits a type's name, a DIS entity type and a symbol code.

        Failing those, it is the table's default type, if there is one and `default` allows it.
        """
        found = self._match(name[:200], symbol[:30], dis[:60]) or (default and self.default)
        if found:
            return found
        if name and not symbol and not dis:
            raise unknown("type", name[:200], self.types)
        codes = " or ".join(repr(code[:60]) for code in (name, dis, symbol) if code)
        raise InputError(
            f"the weapons table ({self.name}) has no type for {codes or 'an entity without a code'}"
            ': add a Match for it, or mark one EntityType default="true"'
        )

    def _best_match(self, name: str, symbol: str, dis: str) -> EntityType | None:
        words = _phrase(name).split()
        phrases = (  # the last first, since it is the noun: a "tank truck" is a truck
            " ".join(words[max(0, end - length) : end])
            for end in range(len(words), 0, -1)
            for length in range(_LONGEST_PHRASE, 0, -1)
        )
        by_symbol = self._symbols.find(symbol.upper())
        by_word = None if by_symbol else next(filter(None, map(self._aliases.get, phrases)), None)
        return (
            self.types.get(name.casefold())
            or self._aliases.get(" ".join(words))
            or self._noncombatants.find(symbol.upper())
            or by_word
            or self._dis.find(_dis_fields(dis))
            or by_symbol
        )


def _phrase(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold())) or text


def _list(match: Fields, name: str) -> list[str]:
    return [part.strip() for part in match.text(name, "").split(",") if part.strip()]


def _define(known: dict[str, Any], thing: Weapon | EntityType) -> None:
    if known.setdefault(thing.name.casefold(), thing) != thing:
        raise InputError("it is defined twice, in different ways")


def _weapon(row: Fields, targets: dict[str, list[str]]) -> Weapon:
    far = row.number("maxRange", low=0)
    near = row.number("minRange", 0.0, 0, far)
    entries: dict[str, tuple[list[str], Lethality]] = {}
    for kill in row.rows("Kill"):
        chance = kill.number("near", low=0, high=1)
        entry = (
            kill.choice("target", targets),
            Lethality(chance, kill.number("far", chance, 0, 1), near, far),
        )
        if entries.setdefault(kill.text("target").casefold(), entry) != entry:
            raise kill.error("this target already has other kill probabilities")
    kills: dict[str, Lethality] = {}
    for label, (names, lethality) in entries.items():
        for name in names:
            if name.casefold() == label or name not in kills:  # a type's entry beats its class's
                kills[name] = lethality
    radius = row.number("lethalRadius", 0.0, 0)
    return Weapon(
        row.text("name"),
        far,
        row.number("period", low=limits.SHORTEST_PERIOD),
        kills,
        near,
        row.count("rounds", None),
        radius,
        row.flag("indirect", near > 0 and radius > 0),
        row.number("suppression", 0.0, 0),
    )


@lru_cache(maxsize=4)  # a running simulation sends the same table with each request
def read_weapons(data: bytes, name: str) -> WeaponsTable:
    """The weapons table in an XML document."""
    root = parse(data, limits.WEAPONS_TABLE_BYTES)
    if local_name(root).lower() != "weaponstable":
        raise InputError(
            f"line {root.sourceline}: the root is <{local_name(root)}>, not <WeaponsTable>"
        )
    blank_controls(root, data)
    return WeaponsTable(Fields(root), name)


NOTIONAL = Path(__file__).with_name("notional-weapons.xml")


@cache
def notional_weapons() -> WeaponsTable:
    """The bundled table. Its figures are invented."""
    return read_weapons(NOTIONAL.read_bytes(), "notional")
