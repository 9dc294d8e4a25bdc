"""How an entity moves under each kind of order, given its picture."""

import math

from mcts_server.engagement.battle.geometry import containing, length
from mcts_server.engagement.battle.movement import (
    distance_to,
    follow_route,
    head_for,
    position,
    start_leg,
    top_speed,
)
from mcts_server.engagement.battle.order_kinds import ATTACK, MOVE, ORDER_KINDS
from mcts_server.engagement.battle.pictures import (
    believed_position,
    believed_range,
    foes,
    is_tracked,
    look_round,
    reach,
)
from mcts_server.engagement.battle.queue import wake
from mcts_server.engagement.battle.relief import on_the_map
from mcts_server.engagement.battle.state import REPORTED, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.battle.targeting import can_aim, chance, effect_of, is_needed
from mcts_server.engagement.battle.tracks import nearest
from mcts_server.native import jit

OPENING = 0.9  # of its weapon's band: an attacker closes until it is inside this
SAFE = 1.15  # of an enemy's range: this far is out of his reach
_HALT = 0.85  # of the band: an attacker heads for this, so that it does not start again at once
_RETHINK = 0.1  # of its distance from an enemy: the change at which an entity steers again
_QUICKEST = 1.0  # seconds, before it does so
_BETWEEN = 0.75  # of the way from his range to one's own longer one: where to stand off
_NOWHERE = 0.01  # m


@jit(inline=True)
def order_attack(state: State, number: int, slot: int, target: int) -> None:
    """Have an entity attack another with one of its weapons."""
    order = state.orders[number]
    order.kind, order.slot, order.target = ATTACK, slot, target
    wake(state, number)


@jit(inline=True)
def order_move(state: State, number: int, x: float, y: float) -> None:
    """Have an entity move to a point."""
    order = state.orders[number]
    order.kind, order.x, order.y, order.target = MOVE, x, y, -1
    wake(state, number)


@jit
def choose_prey(f: Forces, state: State, number: int) -> tuple[int, int]:
    """After `look_round`: the contact and slot that destroy worth fastest, with the approach."""
    traits, best, prey, weapon = f.traits[number], 0.0, -1, -1
    for index in foes(f, number):
        kind, nearby = f.kinds[index], state.nearby[index]
        if nearby.number < 0 or not f.type_sets[state.orders[number].types, kind.type]:
            continue
        for slot in range(traits.first_slot, traits.last_slot):
            effect = f.effects[f.slots[slot].weapon, kind.type]
            able = effect.high >= 0 and state.rounds[slot] > 0
            if able and (kind.armed or not is_needed(f, state, slot, kind)):
                opening = nearby.distance
                if opening > effect.high:
                    opening = effect.low + OPENING * (effect.high - effect.low)
                delay = (nearby.distance - opening) / (top_speed(f, state, number) + 1e-9)
                kill = chance(effect, opening)
                rate = kind.worth * kill / (f.slots[slot].period + kill * delay)
                if rate > best and delay < f.duration - state.time:
                    best, prey, weapon = rate, nearby.number, slot
    return prey, weapon


@jit
def _worst_threat(f: Forces, state: State, number: int) -> tuple[int, int, float, int, float]:
    """After `look_round`: the contact that is nearest to reaching an entity, or -1; his slot and
    range against it; and its own against him.

    To keep off is to heed those whom it outranges or cannot harm, and to answer those who outrange
    it and have opened fire. Neither heeds indirect or area fire, unless it can outrange that.
    """
    least, kind, found = math.inf, ORDER_KINDS[state.orders[number].kind], (-1, -1, 0.0, -1, 0.0)
    for index in foes(f, number):
        enemy, distance = state.nearby[index].number, state.nearby[index].distance
        his, his_slot = reach(f, state.expected_rounds, enemy, number) if enemy >= 0 else (0.0, -1)
        if his_slot >= 0 and distance - his < least:
            mine, my_slot = reach(f, state.rounds, number, enemy)
            direct = not (f.slots[his_slot].indirect or f.slots[his_slot].radius > 0)
            heeded = mine > his or (direct and my_slot < 0)
            if kind.answers:
                fired = state.contacts[f.traits[number].picture, enemy].fired != 0
                heeded = direct and mine < his and fired
            if heeded or kind.flees:
                least, found = distance - his, (enemy, his_slot, his, my_slot, mine)
    return found


@jit(inline=True)
def _margin(f: Forces, state: State, number: int, x: float, y: float) -> float:
    """After `look_round`: by how much an entity would be out of every contact's reach at x, y."""
    margin, picture = math.inf, f.traits[number].picture
    for index in foes(f, number):
        enemy = state.nearby[index].number
        radius = reach(f, state.expected_rounds, enemy, number)[0] if enemy >= 0 else -1.0
        if radius >= 0:
            his_x, his_y = believed_position(
                state, picture, nearest(state, picture, f.kinds[index], x, y)
            )
            margin = min(margin, length(his_x - x, his_y - y) - radius)
    return margin


@jit
def refuge(f: Forces, state: State, number: int) -> tuple[float, float]:
    """After `look_round`: where an entity is out of the worst threat's reach until the horizon.

    That is straight away from him, unless a step to one side leaves it further from all threats.
    """
    (x, y), (threat, _, his, _, _) = position(state, number), _worst_threat(f, state, number)
    if threat < 0:
        return x, y
    from_x, from_y = believed_position(state, f.traits[number].picture, threat)
    distance, left = length(x - from_x, y - from_y), f.duration - state.time
    metres = SAFE * his + f.traits[threat].speed * left - distance
    metres, step = min(max(metres, 0.0), top_speed(f, state, number) * left), max(distance, his)
    best, bearing, away = -math.inf, 0.0, math.atan2(y - from_y, x - from_x)
    for turn in range(5):  # 0°, and 45° and 90° to each side
        angle = away + (turn + 1) // 2 * (turn % 2 * 2 - 1) * math.pi / 4
        to_x, to_y = on_the_map(f.relief, x + step * math.cos(angle), y + step * math.sin(angle))
        margin = _margin(f, state, number, to_x, to_y)
        if margin > best:
            best, bearing = margin, angle
    return on_the_map(f.relief, x + metres * math.cos(bearing), y + metres * math.sin(bearing))


@jit(inline=True)
def _approach(f: Forces, state: State, number: int, prey: int, slot: int) -> float:
    """The metres to go towards an enemy, to fire on him with a slot."""
    effect, distance = effect_of(f, slot, prey), believed_range(f, state, number, prey)
    band = max(min(effect.high, state.orders[number].open_at) - effect.low, 0.0)
    if distance > effect.low + OPENING * band:
        return distance - effect.low - _HALT * band
    if f.slots[slot].indirect or can_aim(f, state, slot, prey):
        return 0.0
    held = is_tracked(state.contacts[f.traits[number].picture, prey])
    return max(distance - effect.low - (1 - OPENING) * band * held, 0.0)


@jit(inline=True)
def _sight(f: Forces, state: State, number: int, enemy: int) -> float:
    """The range beyond which an entity would lose a contact; none, if another holds him."""
    traits = f.traits[number]
    watcher, metres = state.watchers[traits.picture, enemy], f.kinds[traits.kind].sensor_range
    contact, another = state.contacts[traits.picture, enemy], watcher >= 0
    if (
        metres == 0
        or contact.status == REPORTED
        or (another and f.traits[watcher].kind != traits.kind)
    ):
        return math.inf
    return metres * contact.visibility


@jit
def _manoeuvre(f: Forces, state: State, number: int) -> tuple[int, float, float]:
    """Whom to steer by, or -1 to keep to the route; how far to go towards him, or away if that is
    negative; and by how much the range may change before this is asked again."""
    order, entity, traits = state.orders[number], state.entities[number], f.traits[number]
    kind, prey, slot, metres = ORDER_KINDS[order.kind], order.target, order.slot, 0.0
    threat, his_slot, his, my_slot, mine = -1, -1, 0.0, -1, 0.0
    if kind.keeps_off or kind.answers:
        threat, his_slot, his, my_slot, mine = _worst_threat(f, state, number)
    distance = state.nearby[f.traits[threat].kind].distance if threat >= 0 else math.inf
    wary = threat >= 0
    if kind.answers:
        if wary and my_slot >= 0:  # it closes if it would more likely than not live to open fire
            kill = chance(effect_of(f, his_slot, number), (his + mine) / 2)
            odds = f.kinds[f.traits[threat].kind].strength / f.kinds[traits.kind].strength
            rate = odds * kill / f.slots[his_slot].period
            wary = rate * (min(distance, his) - mine) > math.log(2) * top_speed(f, state, number)
        if distance > SAFE * SAFE * his:
            if entity.engaged or entity.route_pace > 0:
                return -1, 0.0, math.inf
        elif not wary:
            prey, slot = threat, my_slot
    if prey < 0:
        prey, slot = choose_prey(f, state, number)
        if prey >= 0 and kind.answers and not state.contacts[traits.picture, prey].fired:
            prey = -1
    if prey >= 0 and not (entity.engaged and (wary or kind.keeps_off)):
        metres = _approach(f, state, number, prey, slot)
    if not wary:
        return prey, metres, math.inf
    mine = min(mine, _sight(f, state, number, threat))
    keep = his + _BETWEEN * (mine - his) if mine > his else SAFE * his
    slack = max((keep - his) / 4, 1e-3 * his, 0.1)
    allowed = max(abs(distance - his) / 2, slack)
    if distance < keep:
        return threat, distance - keep - slack, allowed
    if prey < 0 or distance < keep + slack:
        return threat, 0.0, allowed
    return prey, min(metres, distance - keep), allowed


@jit(inline=True)
def _towards(
    f: Forces, state: State, number: int, enemy: int, metres: float
) -> tuple[float, float]:
    """The point so far towards an enemy. If that is in no going, the way round to him is taken."""
    (x, y), (to_x, to_y) = (
        position(state, number),
        believed_position(state, f.traits[number].picture, enemy),
    )
    distance = length(to_x - x, to_y - y)
    east, north = ((to_x - x) / distance, (to_y - y) / distance) if distance else (1.0, 0.0)
    x, y = on_the_map(f.relief, x + metres * east, y + metres * north)
    if metres > 0 and len(f.obstacles.turns) and containing(f.obstacles.polygons, x, y) >= 0:
        return to_x, to_y
    return x, y


@jit(inline=True)
def _time_to_rethink(f: Forces, state: State, number: int, moves: bool, allowed: float) -> float:
    """After `look_round`: the seconds before the range to a contact may have changed much."""
    traits, speed, seconds = f.traits[number], top_speed(f, state, number), math.inf
    for index in foes(f, number):
        nearby, moving = state.nearby[index], state.moving[traits.picture, index] > state.time
        if nearby.number >= 0:
            moves |= moving
            change = min(_RETHINK * max(nearby.distance, f.kinds[traits.kind].reach), allowed)
            seconds = min(seconds, change / max(speed, f.kinds[index].speed * moving))
    return seconds if moves else math.inf  # or only news could change its mind


@jit(inline=True)
def _by_the_enemy(f: Forces, state: State, number: int) -> tuple[bool, float, float, float]:
    """Whether an entity leaves its route; the x and y to go to; and for how long that holds."""
    order, (x, y) = state.orders[number], position(state, number)
    kind, leaves, allowed, seconds = ORDER_KINDS[order.kind], True, math.inf, math.inf
    look_round(f, state, number)
    if kind.flees:
        x, y = order.x, order.y = refuge(f, state, number)
    else:
        enemy, metres, allowed = _manoeuvre(f, state, number)
        leaves = enemy >= 0
        if abs(metres) > _NOWHERE:
            x, y = _towards(f, state, number, enemy, metres)
            seconds = abs(metres) / top_speed(f, state, number)
            watched = is_tracked(state.contacts[state.picture, number])
            state.reacted |= kind.answers and watched
    moves = state.entities[number].until < math.inf or distance_to(state, number, x, y) > _NOWHERE
    moves |= not leaves and state.entities[number].route_pace > 0
    seconds = min(seconds, _time_to_rethink(f, state, number, moves, allowed))
    return leaves, x, y, max(seconds, _QUICKEST)


@jit
def steer(f: Forces, state: State, number: int) -> None:
    """Set an entity moving as its order says, and say when to think again.

    One that steers by the enemy also does so at news of him, and when it gains or loses a target.
    """
    order, entity, speed = state.orders[number], state.entities[number], f.traits[number].speed
    kind, (x, y) = ORDER_KINDS[order.kind], position(state, number)
    leaves, entity.steer = not kind.follows_route, order.until
    if kind.goes_to_point:
        x, y = order.x, order.y
    elif kind.steers and speed > 0:
        leaves, x, y, seconds = _by_the_enemy(f, state, number)
        entity.steer = min(state.time + seconds, order.until)
    pace = speed if distance_to(state, number, x, y) > _NOWHERE else 0.0
    if not leaves:
        changed = not entity.on_route
        if changed:
            follow_route(entity)
    else:
        changed = pace != entity.pace or (pace > 0 and (x != entity.goal_x or y != entity.goal_y))
        entity.on_route = False
        if changed:
            head_for(entity, x, y, pace)
    if changed or entity.limit != order.speed:
        entity.watch = state.time
        start_leg(f, state, number, state.time)
