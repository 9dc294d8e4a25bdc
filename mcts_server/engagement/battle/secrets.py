"""What a commander expects others to know, and to have ordered, since he cannot see that."""

import math

from mcts_server.engagement.battle.geometry import length
from mcts_server.engagement.battle.pictures import copy_truth, is_tracked, set_status
from mcts_server.engagement.battle.reports import usual_delay
from mcts_server.engagement.battle.state import HELD, UNKNOWN, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.native import jit


@jit(inline=True)
def is_foe(f: Forces, side: int, number: int) -> bool:
    """Whether any of a side fights an entity."""
    return f.kinds[f.traits[number].kind].foe_sides >> side & 1 == 1


@jit(inline=True)
def _guess_picture(f: Forces, state: State, picture: int, number: int) -> None:
    """What other pictures have is a secret too. The commander's friends have the reports that he
    has. The rest know whoever has given himself away, and whatever their sensors will find."""
    entity, traits, contact = (
        state.entities[number],
        f.traits[number],
        state.contacts[picture, number],
    )
    state.watchers[picture, number] = -1
    if picture == state.side:
        state.contacts[picture, number] = state.contacts[state.picture, number]
        if is_tracked(contact):
            copy_truth(f, state, picture, number, HELD)
        else:
            set_status(f, state, picture, number, contact.status)
    elif f.pictures[picture].side == state.side:
        state.contacts[picture, number] = state.contacts[f.sides[state.side].picture, number]
        set_status(f, state, picture, number, contact.status)
    else:
        contact.shown, contact.shown_to = 0.0, 0
        contact.fired = entity.noticed and entity.fired > 0
        copy_truth(
            f, state, picture, number, HELD if traits.detected or entity.noticed else UNKNOWN
        )
        if contact.status == UNKNOWN:
            contact.x, contact.y = (
                (traits.min_x + traits.max_x) / 2,
                (traits.min_y + traits.max_y) / 2,
            )
            set_status(f, state, picture, number, UNKNOWN)


@jit(inline=True)
def _forget_reports(f: Forces, state: State) -> None:
    """Those that have not arrived. Each side will report whatever its own do not say."""
    for side in f.sides:
        for number in range(len(f.traits) * (side.net >= 0)):
            box, contact = state.outboxes[side.net, number], state.contacts[side.picture, number]
            box.count, box.tries, box.retry, box.owed = 0, 0, 0.0, False
            box.status, box.strength, box.fired = contact.status, contact.strength, contact.fired
            box.moved, box.speed, box.sent = contact.moved, length(contact.vx, contact.vy), 0.0


@jit(inline=True)
def _guess_misses(f: Forces, state: State) -> None:
    """Forget the missed rehearsals that the commander has not heard of."""
    for picture in range(len(state.missed)):
        missed, heard = state.missed[picture].ravel(), state.time - usual_delay(f.sides[0])
        for at in range(len(missed) * (picture != state.picture)):
            if picture > 0 or missed[at] > heard:
                missed[at] = math.inf


@jit
def guess_others(f: Forces, state: State) -> None:
    """Replace the pictures, reports and orders of all but the commander.

    If he has all that his side sees, its groups have nothing to keep from him.
    """
    for picture in range(len(f.pictures)):
        side = f.pictures[picture].side
        known = state.picture in (picture, side) or picture == f.sides[state.side].picture
        for number in range(len(f.traits) * (not known)):
            if is_foe(f, side, number):
                _guess_picture(f, state, picture, number)
        if picture == side and not known and side == 0:
            _guess_misses(f, state)
    _forget_reports(f, state)
    for number in range(len(state.arrivals)):
        if f.traits[number].commander != state.commander:
            state.arrivals[number] = math.inf
