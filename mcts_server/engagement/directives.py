"""Which directives a part may be given, and the orders to its entities that each comes to.

`sim` is an `Engagement`, and `state.part` the part whose turn it is.
"""

import math
from typing import Any

import numpy as np

from mcts_server.engagement import layout, parts
from mcts_server.engagement.combat import settle
from mcts_server.engagement.fire import chance, choose_target, claim, effect_of
from mcts_server.engagement.ground import in_sight, on_the_map, place_of
from mcts_server.engagement.movement import distance_to, position, prompt
from mcts_server.engagement.sensing import at_peace, look_round, lowest_bit
from mcts_server.engagement.steering import OPENING, choose_prey, refuge
from mcts_server.native import Struct, jit

OVER, PAUSED = -1, -2  # in `state.part`. A long step pauses, and the only action is then to go on

_FLANK = math.radians(70)
_BEARINGS = 24  # that are tried for ground that overlooks a contact
# The kind of order that each option gives, up to the last place to move to.
_ORDERS = np.array(
    [
        *(layout.ROUTE, layout.ROUTE, layout.HOLD, layout.ROUTE, layout.CONCENTRATE),
        *(layout.ASSAULT, layout.REACT, layout.STAND_OFF, layout.WITHDRAW),
        *[layout.MOVE] * (parts.FRIENDS + 1 - parts.OBJECTIVE),
    ]
)


@jit(inline=True)
def leader(sim: Any, state: Struct, part: int) -> int:
    """The first living entity of a part, or -1."""
    for at in range(sim.table[part].first, sim.table[part].last):
        if state.entities[sim.members[at]].strength:
            return sim.members[at]
    return -1


@jit(inline=True)
def next_part(sim: Any, state: Struct, first: int) -> int:
    """The next part to be asked, from number `first` on; or OVER."""
    for part in range(first, len(sim.table)):
        side = sim.table[part].side
        asked = (side == state.commander or state.contested) and not state.broken[side]
        if asked and leader(sim, state, part) >= 0:
            return part
    return OVER


@jit(inline=True)
def attack(sim: Any, part: int, slot: int, target: int) -> int:
    """The action number of an attack by a part that is one entity."""
    f, side = sim.forces, sim.table[part].side
    weapon = slot - f.traits[f.slots[slot].owner].first_slot
    return part * sim.width + parts.ATTACKS + weapon * sim.enemies + target - f.first[1 - side]


@jit(inline=True)
def attacked(sim: Any, action: int) -> tuple[int, int]:
    """The slot and target of an action. The target is -1 if it names none."""
    f, part, option = sim.forces, sim.table[action // sim.width], action % sim.width - parts.ATTACKS
    if option < 0:
        return 0, -1
    slot = f.traits[sim.members[part.first]].first_slot + option // sim.enemies
    return slot, f.first[1 - part.side] + option % sim.enemies


@jit(inline=True)
def approach(f: Struct, state: Struct, slot: int, target: int) -> tuple[float, float]:
    """The range at which a weapon would open fire, and the least seconds before it could.

    Those are infinite if it cannot do harm before the horizon.
    """
    owner, effect, enemy = f.slots[slot].owner, effect_of(f, slot, target), state.entities[target]
    able = enemy.strength and effect.high >= 0 and state.rounds[slot] and f.traits[owner].armed
    if not able or at_peace(f, owner, f.traits[target].kind):
        return 0.0, math.inf
    distance = distance_to(state, target, *position(state, owner))
    if chance(effect, distance) > 0:
        return distance, 0.0
    far = distance > effect.low
    opening = effect.low + (OPENING if far else 1 - OPENING) * (effect.high - effect.low)
    speed = f.traits[owner].speed * far + f.traits[target].fastest * (enemy.until < math.inf)
    delay = abs(distance - opening) / speed
    return opening, delay if delay < f.duration - state.time else math.inf


@jit(inline=True)
def offered(sim: Any, state: Struct) -> int:
    """A bit for each option that the next part may take, of those that name no target."""
    part = sim.table[state.part]
    offers = part.offers
    if part.top and state.reviews == 0:  # where it would be the same as carrying on
        offers &= ~(1 << parts.ROUTE)
    if len(sim.proposal) and state.given == 0 and part.side == 0:
        offers |= 1 << parts.PROPOSED
    return offers


@jit(inline=True)
def list_directives(sim: Any, state: Struct, out: np.ndarray) -> int:
    """The legal actions of the next part."""
    f, part, first = sim.forces, sim.table[state.part], state.part * sim.width
    count, offers = 0, offered(sim, state)
    while offers:
        out[count] = first + lowest_bit(offers)
        count, offers = count + 1, offers & (offers - 1)
    traits = f.traits[sim.members[part.first]]
    for target in range(f.first[1 - part.side], f.first[2 - part.side] * part.aims):
        for slot in range(traits.first_slot, traits.last_slot * state.entities[target].seen):
            out[count] = attack(sim, state.part, slot, target)
            count += approach(f, state, slot, target)[1] < math.inf
    return count


@jit(inline=True)
def _nearest(f: Struct, state: Struct, side: int, known: bool, x: float, y: float) -> tuple:
    """The place of a side's entity, or `known` entity, nearest a point; else the point itself."""
    least, found = math.inf, (x, y)
    for number in range(f.first[side], f.first[side + 1]):
        entity, distance = state.entities[number], distance_to(state, number, x, y)
        if entity.strength and (entity.seen or not known) and distance < least:
            least, found = distance, position(state, number)
    return found


@jit
def _destination(sim: Any, state: Struct, option: int, x: float, y: float) -> tuple:
    """Where an option sends the next part from x, y, and how far from there it may spread."""
    f, part, ground = sim.forces, sim.table[state.part], sim.forces.ground
    if option == parts.OBJECTIVE:
        return f.area_x, f.area_y, 0.7 * f.area_radius
    least, best = math.inf, (x, y, 0.2 * part.reach)
    if option == parts.COVER:
        for at in range(len(ground.shelters)):
            shelter = ground.shelters[at]
            square = (shelter.x - x) ** 2 + (shelter.y - y) ** 2
            if square < least:
                least, best = square, (shelter.x, shelter.y, 0.9 * shelter.radius)
        return best
    enemy_x, enemy_y = _nearest(f, state, 1 - part.side, True, x, y)
    if enemy_x == x and enemy_y == y:  # with no contact, the objective or a box must do
        box = f.traits[f.first[1 - part.side] % len(f.traits)]
        enemy_x, enemy_y = (box.min_x + box.max_x) / 2, (box.min_y + box.max_y) / 2
        if f.area_radius > 0:
            enemy_x, enemy_y = f.area_x, f.area_y
    if option == parts.FRIENDS:
        return (*_nearest(f, state, part.side, False, enemy_x, enemy_y), best[2])
    bearing, radius = math.atan2(y - enemy_y, x - enemy_x), 0.8 * part.reach
    for turn in range(_BEARINGS if option == parts.OVERWATCH else 1):
        angle = _FLANK if option == parts.RIGHT else -_FLANK
        if option == parts.OVERWATCH:  # ever further round, to the right and the left by turns
            angle = (turn + 1) // 2 * (turn % 2 * 2 - 1) * math.tau / _BEARINGS
        to_x = enemy_x + radius * math.cos(bearing + angle)
        to_y = enemy_y + radius * math.sin(bearing + angle)
        if option != parts.OVERWATCH:
            return to_x, to_y, best[2]
        eye = place_of(ground, to_x, to_y, 0.0)
        if in_sight(ground, eye, place_of(ground, enemy_x, enemy_y, 0.0)):
            return to_x, to_y, ground.cell / 4
    return best


@jit(inline=True)
def _pick(f: Struct, state: Struct, number: int, closing: bool) -> tuple[int, int]:
    """The slot and target that an entity does best to attack, given the attacks before it."""
    look_round(f, state, number)
    target, slot, distance, _ = choose_target(f, state, number, True)
    if target >= 0:
        kill = chance(effect_of(f, slot, target), distance)
        claim(state, target, kill * state.entities[number].strength)
    elif closing:
        target, slot = choose_prey(f, state, number)
    return slot, target


@jit(inline=True)
def give(sim: Any, state: Struct, action: int) -> None:
    """Turn the next part's directive into an order for each of its entities that can obey it."""
    f, part, option = sim.forces, sim.table[state.part], action % sim.width
    if option == parts.PROPOSED:
        for number in range(len(sim.proposal)):
            state.orders[number] = sim.proposal[number]
            prompt(state, number, state.time)
        return
    kind, types = layout.ATTACK, 0
    if option <= parts.FRIENDS:
        kind = _ORDERS[option]
    elif parts.FIRE_ONLY <= option < parts.ATTACKS:
        kind, types = layout.CONCENTRATE, sim.named_sets[part.side, option - parts.FIRE_ONLY]
    x = y = movers = to_x = to_y = spread = 0.0
    if kind == layout.MOVE:
        for at in range(part.first, part.last):
            if state.entities[sim.members[at]].strength and f.traits[sim.members[at]].speed > 0:
                own_x, own_y = position(state, sim.members[at])
                x, y, movers = x + own_x, y + own_y, movers + 1
        x, y = x / max(movers, 1.0), y / max(movers, 1.0)
        to_x, to_y, spread = _destination(sim, state, option, x, y)
    for at in range(part.first, part.last):
        number = sim.members[at]
        entity, traits, order = state.entities[number], f.traits[number], state.orders[number]
        own, (slot, target) = kind, attacked(sim, action)
        if kind >= layout.MOVE and traits.speed == 0:  # it can still choose its targets
            own = layout.CONCENTRATE if part.offers >> parts.FIRE_ON_BEST & 1 else -1
        if not (traits.armed or own in (layout.ROUTE, layout.HOLD, layout.MOVE, layout.WITHDRAW)):
            own = -1
        if own == layout.ATTACK and target < 0 and entity.strength:
            slot, target = _pick(f, state, number, option == parts.ATTACK_BEST)
        if own < 0 or not entity.strength or (own == layout.ATTACK and target < 0):
            continue
        order.kind, order.slot, order.target, order.types = own, slot, target, types
        order.silent = option == parts.HOLD_FIRE or not traits.armed
        order.then = part.rule * (own == layout.ATTACK or parts.LEFT <= option <= parts.FRIENDS)
        basic = own == layout.ATTACK and part.rule == parts.ATTACK_BEST != option
        if basic and approach(f, state, slot, target)[1] == 0:  # it was not sent to close
            order.then = parts.ATTACK_IN_RANGE
        order.x = order.y = 0.0
        if own == layout.MOVE:  # it keeps its place in the group, as far as there is room
            own_x, own_y = position(state, number)
            share = min(1.0, spread / (distance_to(state, number, x, y) + 1e-9))
            own_x, own_y = to_x + (own_x - x) * share, to_y + (own_y - y) * share
            order.x, order.y = on_the_map(f.ground, own_x, own_y)
        elif own == layout.WITHDRAW:
            look_round(f, state, number)
            order.x, order.y = refuge(f, state, number)
        prompt(state, number, state.time)
    if state.struck_count:
        settle(f, state)  # nobody has been hit: this forgets what the attacks have claimed
