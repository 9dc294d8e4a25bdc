"""New lines of sight, as an entity moves among heights or smoke."""

from mcts_server.engagement.battle.geometry import length, lowest_bit
from mcts_server.engagement.battle.movement import motion
from mcts_server.engagement.battle.pictures import (
    fights,
    foe_numbers,
    is_idle,
    is_placed,
    reach,
    relative_motion,
)
from mcts_server.engagement.battle.queue import aim_by, unsettle_holders, watch_by
from mcts_server.engagement.battle.sight import eye_of, is_clear, relative_to, time_to_enter
from mcts_server.engagement.battle.state import HELD, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.battle.tracks import truth, within
from mcts_server.native import jit

_CLOSE = 250.0  # m: lines of sight are looked at no more often for an enemy who is nearer


@jit(inline=True)
def _show(f: Forces, state: State, number: int, other: int) -> None:
    """An entity is in an enemy's line of sight: have it detected, or fired on, once in range."""
    entity, picture = state.entities[number], f.traits[other].picture
    contact = state.contacts[picture, number]
    if contact.status != HELD:
        radius = f.kinds[f.traits[other].kind].sensor_range * entity.visibility
        seconds = time_to_enter(relative_to(state, number, other, motion(state, other)), radius)
        watch_by(f, state, number, picture, state.time + seconds)
    if is_placed(contact) and is_idle(state, other):
        radius = min(reach(f, state.rounds, other, number)[0], state.orders[other].open_at)
        if radius >= 0:
            seconds = time_to_enter(relative_motion(f, state, other, number), radius)
            aim_by(state, other, state.time + seconds)


@jit(inline=True)
def _range_of_note(f: Forces, state: State, number: int, other: int) -> float:
    """That within which a line of sight would let an entity detect another, or fire on him."""
    kind = f.kinds[f.traits[number].kind]
    held = state.contacts[f.traits[number].picture, other].status == HELD
    return kind.reach if held else max(kind.reach, kind.sensor_range)


@jit
def come_into_view(f: Forces, state: State, number: int) -> None:
    """An entity has moved where sight may be blocked. Wake it, and the enemies that it now has a
    line of sight to, for when either can detect the other, or fire."""
    entity, eye, numbers = state.entities[number], eye_of(f, state, number), foe_numbers(f, number)
    least, margin = f.kinds[f.traits[number].kind].concern, 1 + f.stride
    radius = least * margin
    for first in range(numbers.start, numbers.stop if entity.strength else 0, 32):
        bits = within(state, truth(state), first, numbers.stop, eye[0], eye[1], radius)
        while bits:
            other, bits = first + lowest_bit(bits), bits & (bits - 1)
            his = eye_of(f, state, other)
            distance = length(his[0] - eye[0], his[1] - eye[1])
            if not fights(f, number, f.traits[other].kind):
                continue
            least = min(least, distance)
            ranges = (
                _range_of_note(f, state, number, other),
                _range_of_note(f, state, other, number),
            )
            if distance <= max(ranges) * margin and is_clear(f, state, eye, his):
                _show(f, state, number, other)
                _show(f, state, other, number)
    entity.look = state.time + f.stride * max(least / 2, _CLOSE) / length(entity.vx, entity.vy)
    if entity.held:
        entity.watch = state.time
        unsettle_holders(state, number)
    state.work += 5 * len(numbers)
