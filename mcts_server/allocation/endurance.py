"""A quick approximation of a duel of any size.

Suppose that each rate were the shooter's threat f times the target's exposure 1/h. Then a side is
best killed in falling order of f/h, and the sides wear down independently. One lasts for

    T = Σₖ Eₖ hₖ (fₖ + fₖ₊₁ + ...),    with each Eₖ exponential with mean 1,

and blue wins if its T is the longer. Without unit j, T's mean falls by Σₖ min(fⱼ hₖ, fₖ hⱼ): that
is the unit's worth. Here f and h are fitted to the real rates, and each unit then picks by its real
rates, as it would in the exact solution.
"""

import math

import numpy as np

from mcts_server.allocation.fires import BLUE, RED, aim
from mcts_server.engine.native import Struct, jit

_FITS = 2  # threat depends on the enemies' worth, and that on their threat; a third adds nothing
_LEAST_THREAT, _LEAST_EXPOSURE = 0.001, 0.05  # added to each, as shares of the side's mean


@jit
def approximate(fires: Struct) -> float:
    """About the probability that blue wins, from seven passes over the rates."""
    units = len(fires.side)
    blue_lives = red_lives = blue_safe = red_safe = False
    for unit in range(units):
        fires.worth[unit], fires.pick[unit] = abs(fires.side[unit]), -1
        blue_lives |= fires.side[unit] == BLUE
        red_lives |= fires.side[unit] == RED
    if not (blue_lives and red_lives):
        return 1.0 if blue_lives else 0.0

    blue = red = (0.0, 0.0, 0.0)
    for _ in range(_FITS):
        _fit(fires)
        for unit in range(units):
            blue_safe |= fires.side[unit] == BLUE and fires.exposure[unit] == 0
            red_safe |= fires.side[unit] == RED and fires.exposure[unit] == 0
        blue, red = _appraise(fires, np.int64(BLUE)), _appraise(fires, np.int64(RED))
    (blue_worth, blue_scale, blue_spread), (red_worth, red_scale, red_spread) = blue, red
    blue_fire = red_fire = 0.0
    for unit in range(units):
        if fires.side[unit]:
            score = aim(fires, unit)
            blue_fire += score * (fires.side[unit] == BLUE)
            red_fire += score * (fires.side[unit] == RED)
    if blue_safe and red_safe:
        return 0.5

    # The logarithm of the ratio of the two T is near logistic; exactly so for one against one.
    spread = blue_spread + red_spread
    steepness = (1.7 - (1.7 - math.sqrt(2)) * spread / 2) / math.sqrt(spread)
    lead = math.log(blue_scale * blue_fire) - math.log(red_scale * red_fire)
    lead -= (blue_spread - red_spread) / 2
    value = 1 / (1 + math.exp(-steepness * lead))

    slope = 2 * steepness * max(value * (1 - value), 1e-12)  # turns worth into probability
    for unit in range(units):
        if fires.side[unit]:
            own, enemy = blue_worth, red_worth
            if fires.side[unit] == RED:
                own, enemy = enemy, own
            fires.worth[unit] *= slope / own
            for choice in range(fires.first[unit], fires.last[unit]):
                fires.score[choice] *= slope / enemy
    # A side with a unit that nothing harms can at worst be held to a stalemate.
    return (1 + value) / 2 if blue_safe else value / 2 if red_safe else value


@jit(inline=True)
def _fit(fires: Struct) -> None:
    """Set each unit's exposure to all its enemies, and its threat to them by their worth."""
    for unit in range(len(fires.side)):
        fires.exposure[unit] = fires.fastest[unit] = 0.0
    for unit in range(len(fires.side)):
        if fires.side[unit]:
            rates = range(fires.hits[fires.first[unit]], fires.hits[fires.last[unit]])
            for at in rates:
                target = fires.victim[at]
                fires.fastest[target] = max(fires.fastest[target], fires.kill_rate[at])
            breadth = 0.0
            for at in rates:
                target = fires.victim[at]
                breadth += fires.fastest[target] * fires.worth[target]
                fires.exposure[target] += fires.fastest[target]
                fires.fastest[target] = 0.0
            # Its best target matters now, and the others later.
            fires.threat[unit] = math.sqrt(aim(fires, unit)) * math.sqrt(breadth)


@jit
def _appraise(fires: Struct, side: int) -> tuple[float, float, float]:
    """Set the worth of a side's units.

    Gives their total; T's mean × the enemy's Σ score, up to a constant; and its variance ÷ mean².
    """
    count, threat, exposure = 0, 1e-300, 1e-300
    for unit in range(len(fires.side)):
        if fires.side[unit] == side:
            fires.roster[count] = unit
            count += 1
            threat += fires.threat[unit]
            exposure += fires.exposure[unit]
    later = 0.0  # the threat of the units still to die
    for place in range(count):
        unit = fires.roster[place]
        fires.threat[unit] = fires.threat[unit] / threat * count + _LEAST_THREAT
        fires.exposure[unit] = fires.exposure[unit] / exposure * count + _LEAST_EXPOSURE
        fires.worth[unit] = fires.threat[unit] * fires.exposure[unit]
        later += fires.threat[unit]
    _rank(fires, count)
    earlier = mean = variance = own = 0.0
    for place in range(count):
        unit = fires.roster[place]
        threat, hardness = fires.threat[unit], 1 / fires.exposure[unit]
        earlier += hardness
        # This counts k = j twice, which plays measurably better than once.
        fires.worth[unit] = threat * earlier + hardness * later
        mean += hardness * later
        variance += (hardness * later) ** 2
        own += threat * hardness
        later -= threat
    return 2 * mean, 4 * mean * mean / (2 * mean - own), variance / (mean * mean)


@jit(inline=True)
def _rank(fires: Struct, count: int) -> None:
    """Sort the start of the roster by falling worth: Shell's sort, as numba's takes memory."""
    gap = count
    while gap > 1:
        gap = max(gap * 4 // 9, 1)
        for end in range(gap, count):
            unit, place = fires.roster[end], end
            while place >= gap and fires.worth[fires.roster[place - gap]] < fires.worth[unit]:
                fires.roster[place] = fires.roster[place - gap]
                place -= gap
            fires.roster[place] = unit
