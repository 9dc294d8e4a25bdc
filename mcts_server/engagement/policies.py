"""Rules that give the next part its directive."""

import math
from typing import Any

from mcts_server.engagement import layout, parts
from mcts_server.engagement.directives import leader, offered
from mcts_server.engagement.movement import position
from mcts_server.native import Struct, jit, mix


@jit(inline=True)
def directive(sim: Any, state: Struct, option: int) -> int:
    """The action that gives the next part this option; or that leaves it be, if it cannot."""
    if state.part < 0:
        return 0
    return state.part * sim.width + (
        option if offered(sim, state) >> option & 1 else parts.CARRY_ON
    )


@jit
def scripted(sim: Any, state: Struct, rng: Any) -> int:
    """The default behaviour: no new orders."""
    return max(state.part, 0) * sim.width


@jit
def reactive(sim: Any, state: Struct, rng: Any) -> int:
    """Have everybody react, as the reactive enemy does."""
    part = sim.table[max(state.part, 0)]
    option = parts.REACT if part.offers >> parts.REACT & 1 else parts.FIRE_ON_BEST
    return directive(sim, state, option if part.top and state.reviews == 0 else parts.CARRY_ON)


@jit
def greedy(sim: Any, state: Struct, rng: Any) -> int:
    """The rollout policy: the whole side's `rule` at the start. Later, an order that has been
    carried out is followed by the option in its `then`.

    Where the only orders are attacks, which lapse, they are chosen again at each decision.
    """
    if state.part < 0:
        return 0
    part, option = sim.table[state.part], parts.CARRY_ON
    if state.reviews == 0:
        option = part.rule if part.top else option
    elif part.leaf:
        number = leader(sim, state, state.part)
        order, entity = state.orders[number], state.entities[number]
        done = order.kind != layout.MOVE or (entity.until == math.inf and entity.look > state.time)
        if order.kind == layout.ATTACK and part.rule < parts.ATTACK_BEST:
            done = state.entities[order.target].strength == 0
        option = order.then if done else option
        halted = (
            order.kind == layout.HOLD and entity.waypoint < sim.forces.traits[number].last_waypoint
        )
        if option == parts.CARRY_ON and part.rule >= parts.ATTACK_BEST and not halted:
            option = parts.ATTACK_IN_RANGE
    return directive(sim, state, option)


@jit
def digest(f: Struct, state: Struct) -> int:
    """Stands for what the commander knows, so that work for one decision is done once."""
    number = mix(state.story + state.commander, int(state.time * 1024))
    for other in range(len(f.traits)):
        entity, traits = state.entities[other], f.traits[other]
        if entity.strength and (traits.side == state.commander or entity.seen):
            x, y = position(state, other)
            number = mix(
                number + other + entity.strength, int(x * 1024) * 1_000_003 + int(y * 1024)
            )
            for slot in range(traits.first_slot, traits.last_slot):
                number = 3 * number + (state.rounds[slot] > 0)
    return number
