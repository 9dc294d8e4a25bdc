"""How an entity moves under each kind of order."""

import math

from mcts_server.engagement.fire import chance, effect_of
from mcts_server.engagement.ground import on_the_map
from mcts_server.engagement.layout import (
    ASSAULT,
    ATTACK,
    CONCENTRATE,
    CONTACTS,
    MOVE,
    REACT,
    ROUTE,
    STAND_OFF,
    WITHDRAW,
)
from mcts_server.engagement.movement import distance_to, position, prompt, start_leg
from mcts_server.engagement.sensing import enemy_kinds, nearest, reach, sees
from mcts_server.native import Struct, jit

OPENING = 0.9  # of its weapon's band: an attacker closes until it is inside this
_HALT = 0.85  # and heads for this, so that it does not start again at once
_SAFE = 1.15  # of an enemy's range: this far is out of his reach
_RETHINK = 0.1  # of its distance from an enemy: the change at which an entity steers again
_BETWEEN = 0.75  # of the way from his range to one's own longer one: where to stand off


@jit(inline=True)
def order_attack(state: Struct, number: int, slot: int, target: int) -> None:
    """Have an entity attack another with one of its weapons."""
    order = state.orders[number]
    order.kind, order.slot, order.target = ATTACK, slot, target
    prompt(state, number, state.time)


@jit(inline=True)
def order_move(state: Struct, number: int, x: float, y: float) -> None:
    """Have an entity move to a point."""
    order = state.orders[number]
    order.kind, order.x, order.y, order.target = MOVE, x, y, -1
    prompt(state, number, state.time)


@jit
def choose_prey(f: Struct, state: Struct, number: int) -> tuple[int, int]:
    """After `look_round`: the contact and slot that destroy worth fastest, with the approach."""
    traits, best, prey, weapon = f.traits[number], 0.0, -1, -1
    for index in enemy_kinds(f, number):
        kind, distance = f.kinds[index], state.ranges[index]
        if state.near[index] < 0 or not f.type_sets[state.orders[number].types, kind.type]:
            continue
        for slot in range(traits.first_slot, traits.last_slot):
            effect = f.effects[f.slots[slot].weapon, kind.type]
            if effect.high >= 0 and state.rounds[slot]:
                opening = distance
                if distance > effect.high:
                    opening = effect.low + OPENING * (effect.high - effect.low)
                delay = (distance - opening) / (traits.speed + 1e-9)
                kill = chance(effect, opening)
                rate = kind.worth * kill / (f.slots[slot].period + kill * delay)
                if rate > best and delay < f.duration - state.time:
                    best, prey, weapon = rate, state.near[index], slot
    return prey, weapon


@jit
def _worst_threat(f: Struct, state: Struct, number: int) -> tuple[int, int, float, int, float]:
    """After `look_round`: the contact that is nearest to reaching an entity, or -1; his slot and
    range against it; and its own against him.

    To stand off is to heed those whom it outranges or cannot harm, and to react those who outrange
    it and have opened fire. Neither heeds indirect or area fire, unless it can outrange that.
    """
    least, order, found = math.inf, state.orders[number].kind, (-1, -1, 0.0, -1, 0.0)
    for kind in enemy_kinds(f, number):
        enemy = state.near[kind]
        his, his_slot = reach(f, state, enemy, number) if enemy >= 0 else (0.0, -1)
        if his_slot >= 0 and state.ranges[kind] - his < least:
            mine, my_slot = reach(f, state, number, enemy)
            direct = not (f.slots[his_slot].indirect or f.slots[his_slot].radius > 0)
            heeded = mine > his or (direct and my_slot < 0)
            if order == REACT:
                heeded = direct and mine < his and state.entities[enemy].fired != 0
            if heeded or order == WITHDRAW:
                least, found = state.ranges[kind] - his, (enemy, his_slot, his, my_slot, mine)
    return found


@jit
def refuge(f: Struct, state: Struct, number: int) -> tuple[float, float]:
    """After `look_round`: where an entity is out of the worst threat's reach until the horizon.

    That is straight away from him, unless a step to one side leaves it further from all threats.
    """
    (x, y), (threat, _, his, _, _) = position(state, number), _worst_threat(f, state, number)
    if threat < 0:
        return x, y
    (from_x, from_y), distance = position(state, threat), state.ranges[f.traits[threat].kind]
    left, step = f.duration - state.time, max(distance, his)
    metres = _SAFE * his + f.traits[threat].fastest * left - distance
    metres = min(max(metres, 0.0), f.traits[number].speed * left)
    best, bearing, away = -math.inf, 0.0, math.atan2(y - from_y, x - from_x)
    for turn in range(5):  # 0°, and 45° and 90° to each side
        angle = away + (turn + 1) // 2 * (turn % 2 * 2 - 1) * math.pi / 4
        to_x, to_y = on_the_map(f.ground, x + step * math.cos(angle), y + step * math.sin(angle))
        margin = math.inf
        for kind in enemy_kinds(f, number):
            radius = reach(f, state, state.near[kind], number)[0] if state.near[kind] >= 0 else -1.0
            if radius >= 0:
                enemy = nearest(state, CONTACTS, f.kinds[kind], to_x, to_y)
                margin = min(margin, distance_to(state, enemy, to_x, to_y) - radius)
        if margin > best:
            best, bearing = margin, angle
    return on_the_map(f.ground, x + metres * math.cos(bearing), y + metres * math.sin(bearing))


@jit(inline=True)
def _approach(f: Struct, state: Struct, number: int, prey: int, slot: int) -> float:
    """The metres to go towards an enemy, to fire on him with a slot."""
    effect, distance = effect_of(f, slot, prey), distance_to(state, prey, *position(state, number))
    band = effect.high - effect.low
    if distance > effect.low + OPENING * band:
        return distance - effect.low - _HALT * band
    if f.slots[slot].indirect or sees(f, state, number, prey):
        return 0.0
    return max(distance - effect.low - (1 - OPENING) * band, 0.0)


@jit
def _manoeuvre(f: Struct, state: Struct, number: int) -> tuple[int, float, float]:
    """Whom to steer by, or -1 to keep to the route; how far to go towards him, or away if that is
    negative; and by how much the range may change before this is asked again."""
    order, entity, traits = state.orders[number], state.entities[number], f.traits[number]
    prey, slot, metres = order.target, order.slot, 0.0
    threat, his_slot, his, my_slot, mine = -1, -1, 0.0, -1, 0.0
    if order.kind >= REACT:
        threat, his_slot, his, my_slot, mine = _worst_threat(f, state, number)
    distance = state.ranges[f.traits[threat].kind] if threat >= 0 else math.inf
    wary = threat >= 0
    if order.kind == REACT:
        if wary and my_slot >= 0:  # it closes if it would more likely than not live to open fire
            rate = (
                chance(effect_of(f, his_slot, number), (his + mine) / 2) / f.slots[his_slot].period
            )
            wary = rate * (min(distance, his) - mine) > math.log(2) * traits.speed
        if distance > _SAFE * _SAFE * his:
            if entity.engaged or entity.waypoint < traits.last_waypoint:
                return -1, 0.0, math.inf
        elif not wary:
            prey, slot = threat, my_slot
    if prey < 0:
        prey, slot = choose_prey(f, state, number)
        if prey >= 0 and order.kind == REACT and not state.entities[prey].fired:
            prey = -1
    if prey >= 0 and not (entity.engaged and (wary or order.kind == STAND_OFF)):
        metres = _approach(f, state, number, prey, slot)
    if not wary:
        return prey, metres, math.inf
    keep = his + _BETWEEN * (mine - his) if mine > his else _SAFE * his
    slack = max((keep - his) / 4, 1e-3 * his, 0.1)
    allowed = max(abs(distance - his) / 2, slack)
    if distance < keep:
        return threat, distance - keep - slack, allowed
    if prey < 0 or distance < keep + slack:
        return threat, 0.0, allowed
    return prey, min(metres, distance - keep), allowed


@jit
def steer(f: Struct, state: Struct, number: int) -> float:
    """Set an entity moving as its order says. Returns the time until which that holds.

    One that steers by the enemy has looked round. It also steers again at news of him, and when it
    gains or loses a target.
    """
    order, entity, traits = state.orders[number], state.entities[number], f.traits[number]
    x, y, pace, seconds = order.x, order.y, traits.speed * (order.kind == MOVE), math.inf
    on_route = order.kind == ROUTE or order.kind == CONCENTRATE
    if order.kind == ATTACK or order.kind >= ASSAULT:
        enemy, metres, allowed = -1, 0.0, math.inf
        if traits.speed > 0 and order.kind == WITHDRAW:
            x, y = order.x, order.y = refuge(f, state, number)
            enemy, pace = number, traits.speed * (distance_to(state, number, x, y) > 1e-2)
        elif traits.speed > 0:
            enemy, metres, allowed = _manoeuvre(f, state, number)
        on_route = enemy < 0 and order.kind != ATTACK
        if abs(metres) > 1e-2:
            (x, y), (to_x, to_y) = position(state, number), position(state, enemy)
            distance = math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2)
            east, north = ((to_x - x) / distance, (to_y - y) / distance) if distance else (1.0, 0.0)
            if order.kind == REACT and entity.seen and traits.side != state.commander:
                state.shown = True
            (x, y), pace = on_the_map(f.ground, x + metres * east, y + metres * north), traits.speed
            seconds = max(abs(metres), _RETHINK * f.closest / 4) / pace
        calm = pace == 0 and entity.until == math.inf
        for kind in enemy_kinds(f, number):
            if state.near[kind] >= 0 and traits.speed > 0:
                moving = state.moving[kind] > state.time
                change = min(_RETHINK * max(state.ranges[kind], f.closest), allowed)
                seconds = min(seconds, change / max(traits.speed, f.kinds[kind].speed * moving))
                calm &= not moving
        if calm:  # only news could change its mind
            seconds = math.inf
    if on_route:
        changed = not entity.on_route
    elif pace > 0:
        changed = entity.on_route or x != entity.goal_x or y != entity.goal_y
        entity.goal_x, entity.goal_y = x, y
    else:
        changed, entity.goal_x = entity.until < math.inf, math.inf
    entity.on_route = on_route
    if changed:
        entity.pace, entity.unseen = pace, 0.0
        start_leg(f, state, number, state.time)
    return state.time + seconds
