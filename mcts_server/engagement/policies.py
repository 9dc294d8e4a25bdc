"""Rules that give the next unit its order: the rollout policy, and the default behaviour."""

import math
from typing import Any

from mcts_server.engagement.combat import apart, blast, chance, effect_of, splash
from mcts_server.engagement.orders import approach, attack
from mcts_server.native import Struct, jit, mix


@jit(inline=True)
def idle(sim: Any, state: Struct, armed: bool) -> int:
    """The action that leaves a unit alone. It is `armed` if it has a legal attack."""
    carries_on = state.entities[state.unit].pace > 0 and (sim.routes or not armed)
    return state.unit + sim.forces.commanded * carries_on


@jit
def assess(f: Struct, state: Struct) -> None:
    """Set each contact's `worth`: its own value, and its share of the fire that can reach us."""
    threats = stake = 0.0
    for friend in range(f.own):
        stake += f.traits[friend].value * state.entities[friend].alive
    for enemy in range(f.own, len(f.traits)):
        entity, threat = state.entities[enemy], 0.0
        if entity.alive and entity.seen:
            traits = f.traits[enemy]
            for friend in range(f.own):
                square = apart(entity, state.entities[friend])
                if square <= traits.reach**2 and state.entities[friend].alive:
                    for slot in range(traits.first_slot, traits.last_slot):
                        harm = chance(effect_of(f, slot, friend), math.sqrt(square))
                        harm *= f.traits[friend].value * (state.rounds[slot] > 0)
                        threat = max(threat, harm / f.slots[slot].period)
        state.worth[enemy] = threat
        threats += threat
    stake *= (f.own_weight + f.area_weight / (stake + 1e-300)) / (threats + 1e-300)
    for enemy in range(f.own, len(f.traits)):
        entity = state.entities[enemy]
        if entity.alive and entity.seen:
            state.worth[enemy] = (
                stake * state.worth[enemy] + f.enemy_weight * f.traits[enemy].value + 1e-12
            )


@jit(inline=True)
def claim(f: Struct, state: Struct, slot: int, target: int) -> None:
    """Discount the worth of those that an attack may kill, so that later units spread fire."""
    distance, delay = approach(f, state, slot, target)
    low, high = blast(f, slot, target)
    for victim in range(low, high if delay == 0 else low):
        state.worth[victim] *= 1 - splash(f, state, slot, target, distance, victim)


@jit(inline=True)
def payoff(f: Struct, state: Struct, slot: int, target: int, worths: Any) -> tuple[float, float]:
    """The worth that an attack destroys in a second, its approach included; and that delay."""
    distance, delay = approach(f, state, slot, target)
    if delay == math.inf:
        return 0.0, delay
    total, kill = 0.0, chance(effect_of(f, slot, target), distance)
    if f.slots[slot].radius > 0:
        for victim in range(f.own, len(f.traits)):
            if worths[victim]:
                total += worths[victim] * splash(f, state, slot, target, distance, victim)
    else:
        total = kill * worths[target]
    return total / (f.slots[slot].period + kill * delay), delay


@jit(inline=True)
def best_order(sim: Any, state: Struct, worths: Any, errand: float) -> int:
    """The attack with the best payoff among those that open fire within `errand` seconds."""
    f, traits = sim.forces, sim.forces.traits[state.unit]
    best, action, armed = 0.0, -1, False
    for target in range(f.own, len(f.traits)):
        if state.entities[target].seen and state.entities[target].alive:
            for slot in range(traits.first_slot, traits.last_slot):
                gain, delay = payoff(f, state, slot, target, worths)
                armed |= delay < math.inf
                if gain > best and delay <= errand:
                    best, action = gain, attack(f, slot, target)
    return action if action >= 0 else idle(sim, state, armed)


@jit
def greedy(sim: Any, state: Struct, rng: Any) -> int:
    """The rollout policy: destroy worth as fast as possible, without piling on to one target."""
    return best_order(sim, state, state.worth, sim.errand)


@jit
def scripted(sim: Any, state: Struct, rng: Any) -> int:
    """The default behaviour: keep attacking a living target, and otherwise follow the route."""
    f, entity = sim.forces, state.entities[state.unit]
    if entity.target >= 0 and approach(f, state, entity.slot, entity.target)[1] < math.inf:
        return attack(f, entity.slot, entity.target)
    return best_order(sim, state, state.worth, -1.0)


@jit
def digest(f: Struct, state: Struct) -> int:
    """Stands for what the side knows, so that work for one joint order is done once."""
    number = mix(state.story, int(state.time * 1024))
    for other in range(len(f.traits)):
        entity = state.entities[other]
        if entity.alive and (other < f.own or entity.seen):
            number = mix(number + other, int(entity.x * 1024) * 1_000_003 + int(entity.y * 1024))
            for slot in range(f.traits[other].first_slot, f.traits[other].last_slot):
                number = 3 * number + (state.rounds[slot] > 0)
    return number
