"""Rules that give the next part its directive."""

import math
from typing import Any

from mcts_server.engagement.battle.courses import is_settled
from mcts_server.engagement.battle.order_kinds import ATTACK, HOLD, MOVE
from mcts_server.engagement.battle.plans import has_orders_coming
from mcts_server.engagement.battle.state import DEAD, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.command import options
from mcts_server.engagement.command.attacks import is_loaded, known_state, known_strength
from mcts_server.engagement.command.directives import leader, offered
from mcts_server.native import jit, mix


@jit(inline=True)
def directive(sim: Any, state: State, option: int) -> int:
    """The action that gives the next part this option; or that leaves it be, if it cannot."""
    if state.part < 0:
        return 0
    return state.part * sim.width + (
        option if offered(sim, state) >> option & 1 else options.CARRY_ON
    )


@jit
def scripted(sim: Any, state: State, rng: Any) -> int:
    """The default behaviour: no new orders."""
    return max(state.part, 0) * sim.width


@jit
def reactive(sim: Any, state: State, rng: Any) -> int:
    """Have everybody react, as the reactive enemy does."""
    part = sim.table[max(state.part, 0)]
    option = options.REACT if part.offers >> options.REACT & 1 else options.FIRE_ON_BEST
    return directive(sim, state, option if part.top and state.reviews == 0 else options.CARRY_ON)


@jit
def greedy(sim: Any, state: State, rng: Any) -> int:
    """The rollout policy: the whole side's `opening` at the start. Later, an order that has been
    carried out is followed by the option in its `then`.

    Where the only orders are attacks, which lapse, they are chosen again at each decision.
    """
    if state.part < 0:
        return 0
    part, option = sim.table[state.part], options.CARRY_ON
    if state.reviews == 0:
        option = part.opening if part.top else option
    elif part.leaf and not has_orders_coming(state, leader(sim, state, state.part)):
        number = leader(sim, state, state.part)
        order, entity = state.orders[number], state.entities[number]
        done = order.kind != MOVE or (entity.until == math.inf and entity.steer > state.time)
        if order.kind == ATTACK and part.rule < options.ATTACK_BEST:
            done = state.contacts[state.picture, order.target].status == DEAD
        if order.then == options.BLOCK:
            done = is_settled(state)
        option = order.then if done else option
        halted = order.kind == HOLD and entity.waypoint < sim.forces.traits[number].last_waypoint
        if option == options.CARRY_ON and part.opening >= options.ATTACK_BEST and not halted:
            option = options.ATTACK_IN_RANGE
    return directive(sim, state, option)


@jit
def digest(f: Forces, state: State) -> int:
    """Stands for what the commander knows, so that work for one decision is done once."""
    picture = state.picture
    number = mix(state.history + state.commander, int(state.time * 1024))
    for other in range(len(f.traits)):
        strength = known_strength(f, state, picture, other)
        if strength:
            x, y, moving, exposure = known_state(f, state, picture, other)
            number = mix(number + other + strength, int(x * 1024) * 1_000_003 + int(y * 1024))
            number = mix(number + moving, int(exposure * 1024))
            for slot in range(f.traits[other].first_slot, f.traits[other].last_slot):
                number = 3 * number + is_loaded(f, state, picture, slot)
    return number
