"""Which directives a part may be given, and the orders to its entities that each comes to.

`sim` is an `Engagement`, and `state.part` the part whose turn it is.
"""

import math
from typing import Any

import numpy as np

from mcts_server.engagement.battle.courses import is_settled
from mcts_server.engagement.battle.movement import distance_to, position
from mcts_server.engagement.battle.order_kinds import ATTACK, FIRE_ONLY, MOVE, ORDER_KINDS, WITHDRAW
from mcts_server.engagement.battle.pictures import foe_numbers, look_round
from mcts_server.engagement.battle.plans import new_order, order_slot
from mcts_server.engagement.battle.relief import on_the_map
from mcts_server.engagement.battle.state import INSTANT, State
from mcts_server.engagement.battle.steering import choose_prey, refuge
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.battle.targeting import choose_target
from mcts_server.engagement.command import options
from mcts_server.engagement.command.attacks import approach, attack, attacked
from mcts_server.engagement.command.destinations import destination, enemy_meant
from mcts_server.engagement.command.options import OPTIONS, PACES
from mcts_server.native import jit

OVER, PAUSED = -1, -2  # in `state.part`. A long step pauses, and the only action is then to go on


@jit(inline=True)
def leader(sim: Any, state: State, part: int) -> int:
    """The first living entity of a part, or -1."""
    for at in range(sim.table[part].first, sim.table[part].last):
        if state.entities[sim.members[at]].strength:
            return sim.members[at]
    return -1


@jit(inline=True)
def is_asked(state: State, commander: int, side: int) -> bool:
    """Whether a commander decides in this run. In another's search, he leaves his orders be."""
    return (commander == state.commander or state.contested) and not state.broken[side]


@jit(inline=True)
def next_part(sim: Any, state: State, first: int) -> int:
    """The next part to be asked, from number `first` on; or OVER."""
    for part in range(first, len(sim.table)):
        row = sim.table[part]
        asked = is_asked(state, row.commander, row.side) and state.commanders[row.commander].due
        if asked and leader(sim, state, part) >= 0:
            return part
    return OVER


@jit(inline=True)
def offered(sim: Any, state: State) -> int:
    """A bit for each option that the next part may take, of those that name no target."""
    part = sim.table[state.part]
    offers = part.offers
    if part.top and state.reviews == 0:  # where it would be the same as carrying on
        offers &= ~(1 << options.ROUTE)
    if len(sim.proposal) and state.given == 0 and part.side == 0:
        offers |= 1 << options.PROPOSED
    return offers


@jit(inline=True)
def _of_use(sim: Any, state: State) -> int:
    """Those that are `offered`, and have a purpose as the picture now is."""
    offers = offered(sim, state)
    for first, last in (options.LOOK, options.SEARCH), (options.BLOCK, options.BLOCK_OTHER):
        these = (2 << last) - (1 << first)
        if offers & these and enemy_meant(sim, state, first, 0.0, 0.0) < 0:
            offers &= ~these  # nobody is suspected, or expected to move
    if is_settled(state):
        offers &= ~(1 << options.BLOCK_OTHER | 1 << options.TELL | 1 << options.AWAIT)
    return offers


@jit(inline=True)
def list_directives(sim: Any, state: State, out: np.ndarray) -> int:
    """The legal actions of the next part."""
    f: Forces = sim.forces
    part, count, offers = sim.table[state.part], 0, _of_use(sim, state)
    for option in range(options.ATTACKS):
        if offers >> option & 1:
            out[count] = state.part * sim.width + option
            count += 1
    slows = part.slows & (offers | 1 << options.ROUTE)  # which is now more than carrying on
    for slowing in options.SEARCHED_PACES:
        for option in range(options.FIRE_ONLY):
            if slows >> option & 1:
                out[count] = (slowing * len(sim.table) + state.part) * sim.width + option
                count += 1
    if part.aims:
        own = sim.members[part.first]
        for target in foe_numbers(f, own):
            for slot in range(f.traits[own].first_slot, f.traits[own].last_slot):
                if approach(f, state, state.picture, slot, target)[1] < math.inf:
                    out[count] = attack(sim, state.part, slot, target)
                    count += 1
    return count


@jit(inline=True)
def pace_of(sim: Any, action: int) -> float:
    """The share of its speed that an action allows a part."""
    return PACES[action // sim.width // len(sim.table)]


@jit(inline=True)
def _pick(f: Forces, state: State, number: int, closing: bool) -> tuple[int, int]:
    """The slot and target that an entity does best to attack."""
    look_round(f, state, number)
    target, slot, _ = choose_target(f, state, number, True)
    if target < 0 and closing:
        target, slot = choose_prey(f, state, number)
    return slot, target


@jit(inline=True)
def _middle(sim: Any, state: State) -> tuple[float, float]:
    """That of the next part's elements that can move."""
    part, x, y, count = sim.table[state.part], 0.0, 0.0, 0
    for number in sim.members[part.first : part.last]:
        strength = state.entities[number].strength * (sim.forces.traits[number].speed > 0)
        own_x, own_y = position(state, number)
        x, y, count = x + own_x * strength, y + own_y * strength, count + strength
    return x / max(count, 1), y / max(count, 1)


@jit(inline=True)
def _longest_range(f: Forces, number: int) -> float:
    longest = 0.0
    for slot in range(f.traits[number].first_slot, f.traits[number].last_slot):
        for type in range(f.effects.shape[1]):
            longest = max(longest, f.effects[f.slots[slot].weapon, type].high)
    return longest


@jit(inline=True)
def _order(sim: Any, state: State, action: int, number: int) -> bool:
    """Give an entity what it can obey of a directive, but for a point. False if that is nothing."""
    f: Forces = sim.forces
    part, option = sim.table[state.part], min(action % sim.width, options.ATTACKS)
    row, traits = OPTIONS[option], f.traits[number]
    kind, (slot, target) = row.kind, attacked(sim, action)
    if ORDER_KINDS[kind].needs_speed and traits.speed == 0:  # it can still choose its targets
        if not part.offers >> options.FIRE_ON_BEST & 1:
            return False
        kind = FIRE_ONLY
    if ORDER_KINDS[kind].needs_weapon and not traits.may_fire:
        return False
    if kind == ATTACK and target < 0:
        slot, target = _pick(f, state, number, option == options.ATTACK_BEST)
        if target < 0:
            return False
    order, arrival = new_order(f, state, number), state.time + f.sides[part.side].order_delay
    order.kind, order.slot, order.target, order.types = kind, slot, target, 0
    if options.FIRE_ONLY <= option < options.ATTACKS:
        order.types = sim.named_sets[part.side, option - options.FIRE_ONLY]
    order.silent = row.silent or state.entities[number].on_hold
    order.x, order.y, order.open_at, order.speed = 0.0, 0.0, math.inf, math.inf
    pace = min(pace_of(sim, action), 1.0 if option == options.ROUTE else state.pace)
    if pace < 1 and traits.speed > 0:
        order.speed = pace * traits.speed
    if row.opens < 1 and traits.may_fire:
        order.open_at = row.opens * _longest_range(f, number)
    order.until = arrival + row.waits * max(f.duration - arrival, INSTANT)
    order.then = part.rule if row.passes_on and kind == row.kind else options.CARRY_ON
    if option == options.AWAIT:
        order.then = options.BLOCK
    basic = kind == ATTACK and part.rule == options.ATTACK_BEST != option
    if (
        basic and approach(f, state, state.picture, slot, target)[1] == 0
    ):  # it was not sent to close
        order.then = options.ATTACK_IN_RANGE
    return True


@jit
def give(sim: Any, state: State, action: int) -> None:
    """Turn the next part's directive into an order for each of its entities that can obey it.

    To wait for the enemy's course is of no use unless somebody looks, so the scout is sent too.
    """
    part, scout = state.part, sim.table[state.part].scout
    _give(sim, state, action)
    if action % sim.width == options.AWAIT and scout >= 0:
        state.part = scout
        _give(sim, state, scout * sim.width + options.TELL)
        state.part = part


@jit
def _give(sim: Any, state: State, action: int) -> None:
    f: Forces = sim.forces
    part, option = sim.table[state.part], min(action % sim.width, options.ATTACKS)
    if option == options.PROPOSED:
        for number in range(len(sim.proposal)):
            if f.traits[number].commander == part.commander and sim.proposal[number].kind >= 0:
                orders, row = order_slot(f, state, number)
                orders[row] = sim.proposal[number]
        return
    x = y = to_x = to_y = spread = 0.0
    if OPTIONS[option].kind == MOVE:
        x, y = _middle(sim, state)
        to_x, to_y, spread = destination(sim, state, option, x, y)
    for number in sim.members[part.first : part.last]:
        if not (state.entities[number].strength and _order(sim, state, action, number)):
            continue
        order = new_order(f, state, number)
        if order.kind == MOVE:  # it keeps its place in the group, as far as there is room
            own_x, own_y = position(state, number)
            share = min(1.0, spread / (distance_to(state, number, x, y) + 1e-9))
            own_x, own_y = to_x + (own_x - x) * share, to_y + (own_y - y) * share
            order.x, order.y = on_the_map(f.relief, own_x, own_y)
        elif order.kind == WITHDRAW and not f.sides[part.side].posts:
            look_round(f, state, number)
            order.x, order.y = refuge(f, state, number)
