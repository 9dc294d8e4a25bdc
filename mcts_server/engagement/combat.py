"""Movement, detection and fire. `f` is `tables.forces`, and `work` a simulator's scratch.

Time advances in legs. During a leg each entity keeps one velocity and one aim, and the leg ends
when either might change. Shots are discrete, but none is rolled for: a shooter draws its `luck`,
an exponential variate, and each shot uses up −ln(1 − p) of it. The one that uses the last of it
kills. So a leg costs the same however many shots it holds, and rival orders meet the same luck.
"""

import math
from typing import Any

import numpy as np

from mcts_server.native import Struct, jit, mix

DEATH, CONTACT, SPENT = 1, 2, 4  # events: any entity dies, the side detects one, a weapon runs dry

_STANDOFF = 0.9  # of its weapon's band: an attacker closes until it is inside this
_HALT = 0.85  # and heads for this, so that it does not start again at once
_STRIDE = 0.1  # of a range: how far it may change before its kill probability is worked out again
_PATIENCE = 200_000  # legs × entities in a run, after which legs grow longer so that it ends
_CERTAIN = 1 - 2.0**-53
_TRIES = 32  # at placing a hidden enemy out of sight


@jit(inline=True)
def apart(a: Any, b: Any) -> float:
    """The square of the distance between two entities."""
    return (a.x - b.x) ** 2 + (a.y - b.y) ** 2


@jit(inline=True)
def enemies_of(f: Struct, entity: int) -> tuple[int, int]:
    """The range of numbers of the other side."""
    return (f.own, len(f.traits)) if entity < f.own else (0, f.own)


@jit(inline=True)
def effect_of(f: Struct, slot: int, target: int) -> Any:
    """What a weapon does to an entity. Its `high` is negative if it does no harm."""
    return f.effects[f.slots[slot].weapon, f.traits[target].kind]


@jit(inline=True)
def chance(effect: Any, distance: float) -> float:
    """The probability that one shot kills."""
    if effect.low <= distance <= effect.high:
        return effect.near + effect.slope * (distance - effect.low)
    return 0.0


@jit(inline=True)
def blast(f: Struct, slot: int, aim: int) -> tuple[int, int]:
    """The range of numbers of the entities that a shot at `aim` might hit."""
    return enemies_of(f, f.slots[slot].owner) if f.slots[slot].radius > 0 else (aim, aim + 1)


@jit(inline=True)
def splash(f: Struct, state: Struct, slot: int, aim: int, distance: float, victim: int) -> float:
    """The probability that a shot at `aim`, from this distance, kills `victim`."""
    other = state.entities[victim]
    if other.alive and apart(other, state.entities[aim]) <= f.slots[slot].radius ** 2:
        return chance(effect_of(f, slot, victim), distance)
    return 0.0


@jit(inline=True)
def _hazard(probability: float) -> float:
    return -math.log(1 - min(probability, _CERTAIN)) if probability > 0 else 0.0


@jit(inline=True)
def _watched(f: Struct, state: Struct, entity: int) -> bool:
    """Whether a sensor of the other side reaches an entity."""
    low, high = enemies_of(f, entity)
    for other in range(low, high):
        sight, watcher = f.traits[other].sight, state.entities[other]
        if apart(watcher, state.entities[entity]) <= sight * sight and watcher.alive and sight > 0:
            return True
    return False


@jit
def _follow(f: Struct, state: Struct, number: int, seconds: float) -> None:
    """Take an entity along its route."""
    entity = state.entities[number]
    while entity.pace > 0:
        dx, dy = entity.goal_x - entity.x, entity.goal_y - entity.y
        needed = math.sqrt(dx * dx + dy * dy) / entity.pace
        if needed > seconds:
            entity.x += dx * (seconds / needed)
            entity.y += dy * (seconds / needed)
            return
        seconds -= needed
        entity.x, entity.y, entity.pace = entity.goal_x, entity.goal_y, 0.0
        if entity.waypoint < f.traits[number].last_waypoint:
            point = f.waypoints[entity.waypoint]
            entity.goal_x, entity.goal_y, entity.pace = point.x, point.y, point.pace
            entity.waypoint += 1


@jit
def hide(f: Struct, state: Struct, rng: Any) -> None:
    """Draw afresh all that the side cannot know: the undetected enemies, and what they have seen.

    Each starts where a sampled world has it, and has followed its route since. If a friendly sensor
    would then reach it, the next world is tried.
    """
    world, secrets = rng.randrange(len(f.worlds)), False
    for enemy in range(f.first_hidden, len(f.traits)):
        entity = state.entities[enemy]
        if not entity.seen:
            alive, secrets = entity.alive, True
            for slot in range(f.traits[enemy].first_slot, f.traits[enemy].last_slot):
                state.rounds[slot] = f.loads[slot]
            for attempt in range(_TRIES):
                state.entities[enemy] = f.opening[enemy]
                row, column = (world + attempt) % len(f.worlds), enemy - f.first_hidden
                entity.x, entity.y = f.worlds[row, column, 0], f.worlds[row, column, 1]
                _follow(f, state, enemy, state.time)
                if not _watched(f, state, enemy):
                    break
            entity.alive = alive
    for friend in range(f.own):
        entity = state.entities[friend]
        entity.seen = f.opening[friend].seen if secrets else entity.seen
        entity.seen = entity.seen or _watched(f, state, friend)
    state.legs = 0


@jit(inline=True)
def _steer(f: Struct, state: Struct, number: int, plan: Any) -> None:
    """Set an entity's velocity, and the seconds until it would stop or turn."""
    entity = state.entities[number]
    if entity.target >= 0 and not (
        state.entities[entity.target].alive and state.rounds[entity.slot]
    ):
        entity.target = -1
    dx, dy, short = entity.goal_x - entity.x, entity.goal_y - entity.y, 0.0
    plan.speed = 0.0 if entity.holding else entity.pace
    if entity.target >= 0:
        target, effect = state.entities[entity.target], effect_of(f, entity.slot, entity.target)
        dx, dy, band = target.x - entity.x, target.y - entity.y, effect.high - effect.low
        far = dx * dx + dy * dy > (effect.low + _STANDOFF * band) ** 2
        plan.speed, short = f.traits[number].speed * far, effect.low + _HALT * band
    plan.vx, plan.vy, plan.stop = 0.0, 0.0, math.inf
    if plan.speed > 0:
        distance = math.sqrt(dx * dx + dy * dy)
        plan.stop = (distance - short) / plan.speed
        if distance > 0:
            plan.vx, plan.vy = dx * (plan.speed / distance), dy * (plan.speed / distance)


@jit(inline=True)
def _take_aim(f: Struct, state: Struct, number: int, plan: Any) -> None:
    """Aim as ordered if that can do harm, or else at the nearest enemy that can be harmed."""
    entity, traits = state.entities[number], f.traits[number]
    if entity.target >= 0:
        plan.aim, plan.slot = entity.target, entity.slot
        plan.distance = math.sqrt(apart(entity, state.entities[entity.target]))
        if chance(effect_of(f, entity.slot, entity.target), plan.distance) > 0:
            return
    plan.aim = -1
    nearest = traits.reach**2 * (1 + 1e-9) + 1e-9
    low, high = enemies_of(f, number)
    for enemy in range(low, high):
        other = state.entities[enemy]
        square = apart(entity, other)
        if square < nearest and other.alive and other.seen:
            distance, best = math.sqrt(square), 0.0
            for slot in range(traits.first_slot, traits.last_slot):
                rate = chance(effect_of(f, slot, enemy), distance) / f.slots[slot].period
                if rate > best and state.rounds[slot]:
                    best, nearest = rate, square
                    plan.aim, plan.slot, plan.distance = enemy, slot, distance


@jit(inline=True)
def _meeting(seconds: float, square: float, closing: float, speeds: float, radius: float) -> float:
    """When two entities come to be `radius` apart, if within `seconds`. Takes r·r, −r·v and v·v."""
    gap = square - radius * radius
    if gap < 2 * closing * seconds and closing * closing >= speeds * gap:
        return min(seconds, gap / (closing + math.sqrt(closing * closing - speeds * gap)))
    return seconds


@jit(inline=True)
def _steady(
    f: Struct, state: Struct, work: Struct, number: int, fastest: float, seconds: float
) -> float:
    """For how many of these seconds what an entity sees and aims at stays much the same."""
    entity, traits, plan = state.entities[number], f.traits[number], work.plans[number]
    if plan.speed > 0:
        other_speed = work.plans[entity.target].speed if entity.target >= 0 else 0.0
        seconds = min(seconds, plan.stop * plan.speed / (plan.speed + other_speed))
    low, high = enemies_of(f, number)
    for enemy in range(low, high):
        other = state.entities[enemy]
        if not other.alive or (other.seen and plan.aim >= 0 and plan.aim != enemy):
            continue
        vx, vy = work.plans[enemy].vx - plan.vx, work.plans[enemy].vy - plan.vy
        closing, speeds = (entity.x - other.x) * vx + (entity.y - other.y) * vy, vx * vx + vy * vy
        square = apart(entity, other)
        if not other.seen:
            if square > traits.sight**2:
                seconds = _meeting(seconds, square, closing, speeds, traits.sight)
            elif traits.sight > 0:
                return 0.0
        elif plan.aim == enemy:
            effect = effect_of(f, plan.slot, enemy)
            stride = _STRIDE * max(plan.distance, effect.high / 4)
            reloading = entity.ready - state.time - 2 * f.grain
            seconds = min(seconds, max(stride / (plan.speed + fastest + 1e-12), reloading))
            if closing != 0:
                edge = effect.low if closing > 0 else effect.high
                seconds = min(seconds, (plan.distance - edge) * plan.distance / closing)
        elif square > traits.reach**2:
            seconds = _meeting(seconds, square, closing, speeds, traits.reach)
        elif speeds > 0:
            for slot in range(traits.first_slot, traits.last_slot):
                effect = effect_of(f, slot, enemy)
                if effect.high > 0 and state.rounds[slot]:
                    if square > effect.high**2:
                        seconds = _meeting(seconds, square, closing, speeds, effect.high)
                    else:  # too close to fire at, for now
                        stride = _STRIDE * (effect.low or effect.high)
                        seconds = min(seconds, stride / math.sqrt(speeds))
    return seconds


@jit(inline=True)
def _load(f: Struct, state: Struct, work: Struct, number: int, seconds: float) -> float:
    """Set the hazard of an entity's shots, at their mean range over these seconds.

    Returns when it will kill or fire its last.
    """
    entity, plan = state.entities[number], work.plans[number]
    entity.ready, plan.hazard = max(entity.ready, state.time), 0.0
    other, period = state.entities[plan.aim], f.slots[plan.slot].period
    vx, vy = work.plans[plan.aim].vx - plan.vx, work.plans[plan.aim].vy - plan.vy
    if vx != 0 or vy != 0:
        wait = min(entity.ready - state.time, seconds)
        wait += max(np.floor((seconds - wait) / period), 0.0) * period / 2
        square = (other.x - entity.x + vx * wait) ** 2 + (other.y - entity.y + vy * wait) ** 2
        effect = effect_of(f, plan.slot, plan.aim)
        plan.distance = min(max(math.sqrt(square), effect.low), effect.high)
    low, high = blast(f, plan.slot, plan.aim)
    for victim in range(low, high):
        plan.hazard += _hazard(splash(f, state, plan.slot, plan.aim, plan.distance, victim))
    misses = min(np.floor(plan.luck / plan.hazard), state.rounds[plan.slot] - 1)
    return entity.ready + misses * period


@jit(inline=True)
def _fire(f: Struct, state: Struct, work: Struct, number: int, end: float, rng: Any) -> bool:
    """Fire the shots that are due before `end`, until one kills. True if the weapon runs dry."""
    entity, plan = state.entities[number], work.plans[number]
    period = f.slots[plan.slot].period
    due = min(np.ceil((end - entity.ready) / period - 1e-9), state.rounds[plan.slot])
    if due <= 0:
        return False
    misses = min(np.floor(plan.luck / plan.hazard), due)
    plan.luck = max(plan.luck - misses * plan.hazard, 0.0)
    if misses < due:
        low, high = blast(f, plan.slot, plan.aim)
        for victim in range(low, high):
            plan.luck -= _hazard(splash(f, state, plan.slot, plan.aim, plan.distance, victim))
            if plan.luck < 0:
                work.plans[victim].doomed, plan.luck = True, rng.expovariate(1.0)
    shots = min(misses + 1, due)
    entity.ready += shots * period
    state.rounds[plan.slot] -= shots
    return state.rounds[plan.slot] == 0


@jit(inline=True)
def _plan_leg(f: Struct, state: Struct, work: Struct) -> float:
    """Fill in every plan. Returns the time until which they all hold."""
    friends = enemies = 0.0  # the highest speed of each
    for number in range(len(work.plans)):
        if state.entities[number].alive:
            _steer(f, state, number, work.plans[number])
            if number < f.own:
                friends = max(friends, work.plans[number].speed)
            else:
                enemies = max(enemies, work.plans[number].speed)
    seconds = f.duration - state.time
    for number in range(len(work.plans)):
        plan = work.plans[number]
        plan.aim, plan.doomed = -1, False
        if state.entities[number].alive:
            _take_aim(f, state, number, plan)
            if friends + enemies > 0 or state.legs == 0:
                fastest = enemies if number < f.own else friends
                seconds = _steady(f, state, work, number, fastest, seconds)
    end = state.time + max(seconds, 0.0)
    for number in range(len(work.plans)):
        if work.plans[number].aim >= 0:
            end = min(end, _load(f, state, work, number, seconds))
    return end


@jit(inline=True)
def _run_leg(f: Struct, state: Struct, work: Struct, end: float, rng: Any) -> int:
    """Carry out the plans until `end`. Returns the events."""
    events, seconds = 0, end - state.time
    for number in range(len(work.plans)):
        if (
            work.plans[number].aim >= 0
            and _fire(f, state, work, number, end, rng)
            and number < f.own
        ):
            events |= SPENT
    for number in range(len(work.plans)):
        entity, plan = state.entities[number], work.plans[number]
        if entity.alive and plan.speed > 0 and entity.target < 0:
            _follow(f, state, number, seconds)
        elif entity.alive and plan.speed > 0:
            entity.x += plan.vx * min(seconds, plan.stop)
            entity.y += plan.vy * min(seconds, plan.stop)
        if plan.doomed:
            entity.alive, state.story, events = False, mix(state.story, number), events | DEATH
            state.friends -= number < f.own
            state.enemies -= number >= f.own
    for number in range(len(work.plans)):
        entity = state.entities[number]
        if entity.alive and not entity.seen and _watched(f, state, number):
            entity.seen = True
            if number >= f.own:
                state.story, events = mix(state.story, ~number), events | CONTACT
    state.time = end
    state.legs += 1
    return events


@jit(inline=True)
def is_over(f: Struct, state: Struct) -> bool:
    """Whether nothing that is still to come can change the reward."""
    beaten = state.friends == 0 or (state.enemies == 0 and f.area_weight == 0)
    return beaten or state.time >= f.duration


@jit
def advance(f: Struct, state: Struct, work: Struct, until: float, wake: int, rng: Any) -> None:
    """Let time pass until `until`, one of the events `wake`, or the end of the run."""
    for number in range(len(work.plans)):
        work.plans[number].luck = rng.expovariate(1.0)
        if state.time == 0 and f.traits[number].error > 0:  # orders were given on its report
            state.entities[number].x += rng.gauss(0.0, f.traits[number].error)
            state.entities[number].y += rng.gauss(0.0, f.traits[number].error)
    until = min(until, f.duration)
    while state.time < until and not is_over(f, state):
        late = state.legs - max(_PATIENCE // len(work.plans), 200)
        grain = f.grain * math.exp(late / 50) if late > 0 else f.grain
        end = _plan_leg(f, state, work)
        if _run_leg(f, state, work, min(end + max(grain, end * 1e-12), until), rng) & wake:
            return


@jit
def score(f: Struct, state: Struct) -> float:
    """The reward of a run that ends in this state, from 0 to 1."""
    reward = f.enemy_weight * f.enemy_value
    friends = everyone = 0.0  # in the area
    for number in range(len(f.traits)):
        entity, value = state.entities[number], f.traits[number].value
        if entity.alive:
            reward += value * (f.own_weight if number < f.own else -f.enemy_weight)
            if (entity.x - f.area[0]) ** 2 + (entity.y - f.area[1]) ** 2 <= f.area[2] ** 2:
                friends, everyone = friends + value * (number < f.own), everyone + value
    return reward + (f.area_weight * friends / everyone if friends else 0.0)
