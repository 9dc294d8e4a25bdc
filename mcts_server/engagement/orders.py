"""Orders as action numbers. A joint order is given one unit at a time, and never enumerated.

With c units to command and n enemies, action u < c has unit u hold, c + u leaves it to its route,
and 2c + slot × n + enemy has the owner of that slot attack.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from mcts_server.engagement.combat import chance, effect_of
from mcts_server.errors import SimulatorError
from mcts_server.native import Struct, jit
from mcts_server.scenario.types import Entity, Order


@dataclass(frozen=True)
class CarryOn:
    """No order: the unit follows its route, and fires on the nearest enemy that it can harm."""

    unit: str
    target = weapon = None


class Labels(Sequence[Order | CarryOn]):
    """The order that each action number stands for."""

    def __init__(self, entities: Sequence[Entity], commanded: int, own: int) -> None:
        self._units = [unit.id for unit in entities[:commanded]]
        self._slots = [(unit.id, w.name) for unit in entities[:commanded] for w in unit.weapons]
        self._targets = [enemy.id for enemy in entities[own:]]
        self._numbers = range(2 * commanded + len(self._slots) * len(self._targets))
        self._places: list[dict[Any, int]] = [
            {name: place for place, name in enumerate(names)}
            for names in (self._units, self._slots, self._targets)
        ]

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, number: int) -> Order | CarryOn: ...
    @overload
    def __getitem__(self, number: slice) -> Sequence[Order | CarryOn]: ...
    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return [self[n] for n in self._numbers[number]]
        units, number = len(self._units), self._numbers[number]
        if number < 2 * units:
            return (Order if number < units else CarryOn)(self._units[number % units])
        slot, target = divmod(number - 2 * units, len(self._targets))
        return Order(self._slots[slot][0], self._targets[target], self._slots[slot][1])

    def number(self, order: Any) -> int:
        """The action number of an order."""
        units, slots, targets = self._places
        try:
            if isinstance(order, CarryOn):
                return len(units) + units[order.unit]
            unit, target, weapon = order
            if target is None:
                return units[unit]
            return 2 * len(units) + slots[unit, weapon] * len(targets) + targets[target]
        except (KeyError, TypeError, ValueError):
            raise SimulatorError(f"{order!r} is not an order in this engagement") from None


@jit(inline=True)
def attack(f: Struct, slot: int, target: int) -> int:
    """The action number of an attack."""
    return 2 * f.commanded + slot * (len(f.traits) - f.own) + target - f.own


@jit(inline=True)
def decode(f: Struct, action: int) -> tuple[int, int]:
    """The slot and target of an action. The target is -1 if it is no attack."""
    if action < 2 * f.commanded:
        return 0, -1
    enemies = len(f.traits) - f.own
    slot = (action - 2 * f.commanded) // enemies
    return slot, f.own + action - 2 * f.commanded - slot * enemies


@jit(inline=True)
def approach(f: Struct, state: Struct, slot: int, target: int) -> tuple[float, float]:
    """The range at which a weapon would open fire, and the least seconds before it could.

    Those are infinite if it cannot do harm before the horizon.
    """
    owner, effect = f.slots[slot].owner, effect_of(f, slot, target)
    shooter, other = state.entities[owner], state.entities[target]
    if not (other.alive and effect.high >= 0 and state.rounds[slot]):
        return 0.0, math.inf
    distance = math.sqrt((shooter.x - other.x) ** 2 + (shooter.y - other.y) ** 2)
    if chance(effect, distance) > 0:
        return distance, 0.0
    far = distance > effect.low
    opening = effect.low + (0.9 if far else 0.1) * (effect.high - effect.low)
    speed = f.traits[owner].speed * far + (
        f.traits[target].speed if other.target >= 0 else other.pace
    )
    delay = abs(distance - opening) / speed
    return opening, delay if delay < f.duration - state.time else math.inf


@jit
def list_orders(f: Struct, state: Struct, routes: bool, out: np.ndarray) -> int:
    """The legal actions of the next unit. Without `routes`, it carries on only if it must."""
    unit = state.unit
    if unit < 0:
        return 0
    out[0], count = unit, 1
    for target in range(f.own, len(f.traits)):
        if state.entities[target].seen:
            for slot in range(f.traits[unit].first_slot, f.traits[unit].last_slot):
                if approach(f, state, slot, target)[1] < math.inf:
                    out[count] = attack(f, slot, target)
                    count += 1
    if state.entities[unit].pace > 0 and (routes or count == 1):
        out[count] = f.commanded + unit
        count += 1
    return count


@jit
def call_next(f: Struct, state: Struct, first: int) -> None:
    """Set whose order comes next, from unit number `first` on; -1 if the joint order is whole.

    After the first decision, a unit that could only hold does so without being asked.
    """
    for unit in range(first, f.commanded):
        entity, state.unit = state.entities[unit], unit
        if entity.alive:
            if state.time == 0 or entity.pace > 0:
                return
            for target in range(f.own, len(f.traits)):
                for slot in range(f.traits[unit].first_slot, f.traits[unit].last_slot):
                    if (
                        state.entities[target].seen
                        and approach(f, state, slot, target)[1] < math.inf
                    ):
                        return
            entity.target = -1
    state.unit = -1
