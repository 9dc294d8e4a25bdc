"""A quick approximation of a duel of any size.

Suppose that each rate were the shooter's threat f times the target's exposure 1/h. Then a side is
best killed in falling order of f/h, and the sides wear down independently. One lasts for

    T = Σₖ Eₖ hₖ (fₖ + fₖ₊₁ + ...),    with each Eₖ exponential with mean 1,

and blue wins if its T is the longer. Without unit j, T's mean falls by Σₖ min(fⱼ hₖ, fₖ hⱼ): that
is the unit's worth. Here f and h are fitted to the real rates, and each unit then picks by its real
rates, as it would in the exact solution. The sums run over elements, in closed form within a unit.
Elements that rank level are a formation, however they are written.
"""

import math

from numba import int64

from mcts_server.allocation.fires import BLUE, RED, Fires, aim, rate_of
from mcts_server.native import jit

_FITS = 2  # threat depends on the enemies' worth, and that on their threat; a third adds nothing
_LEAST_THREAT, _LEAST_EXPOSURE = 0.001, 0.05  # added to each, as shares of the side's mean
_MANY = 20
_ROUNDING = 1e-9
_TINY = 1e-300


@jit
def approximate(fires: Fires) -> float:
    """About the probability that blue wins, from five passes over the rates."""
    units = len(fires.side)
    blues = reds = 0
    blue_safe = red_safe = False
    for unit in range(units):
        fires.worth[unit] = fires.hardness[unit] = abs(fires.side[unit])
        fires.pick[unit] = fires.formation[unit] = -1
        blues += fires.strength[unit] * (fires.side[unit] == BLUE)
        reds += fires.strength[unit] * (fires.side[unit] == RED)
    if not (blues and reds):
        return 1.0 if blues else 0.0

    blue = red = (0.0, 0.0, 0.0)
    for _ in range(_FITS):
        _fit(fires, blues + reds)
        for unit in range(units):
            blue_safe |= fires.side[unit] == BLUE and fires.exposure[unit] == 0
            red_safe |= fires.side[unit] == RED and fires.exposure[unit] == 0
        blue, red = _appraise(fires, int64(BLUE)), _appraise(fires, int64(RED))
    (blue_worth, blue_scale, blue_spread), (red_worth, red_scale, red_spread) = blue, red
    blue_fire = red_fire = 0.0
    for unit in range(units):
        if fires.side[unit]:
            score = fires.strength[unit] * aim(fires, unit)
            blue_fire += score * (fires.side[unit] == BLUE)
            red_fire += score * (fires.side[unit] == RED)

    # The logarithm of the ratio of the two T is near logistic; exactly so for one against one.
    spread = blue_spread + red_spread
    steepness = (1.7 - (1.7 - math.sqrt(2)) * spread / 2) / math.sqrt(spread)
    lead = math.log(blue_scale * blue_fire) - math.log(red_scale * red_fire)
    lead -= (blue_spread - red_spread) / 2
    fires.lead, fires.steepness = lead, steepness
    stalemate = blue_safe and red_safe  # a certain one, with nothing at stake
    value = 0.0 if stalemate else 1 / (1 + math.exp(-steepness * lead))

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
def _fit(fires: Fires, living: int) -> None:
    """Set each unit's threat and exposure: p-norms of its fastest rates on, and from, each enemy.

    In a small duel a unit may have to fire at any enemy, so p is 1. In a large one it only ever
    uses its best few rates, so p grows. Beyond 2, only formations count: a few, however strong,
    must each be fired at in the end.
    """
    formations = fires.pairs = 0
    squarings = int(living >= _MANY)
    for unit in range(len(fires.side)):
        fires.exposure[unit] = fires.fastest[unit] = 0.0
        formations += fires.formation[unit] == unit
    while formations >> squarings >= _MANY and squarings < 5:
        squarings += 1
    for unit in range(len(fires.side)):
        if not fires.side[unit]:
            continue
        count, reached, peak, powers = 0, 0, _TINY, 0.0
        best = 0.0
        for choice in range(fires.first[unit], fires.last[unit]):
            score, spread = _reach(fires, choice)
            best = max(best, score)
            for at in range(fires.hits[choice], fires.hits[choice + 1]):
                target, rate = fires.victim[at], fires.kill_rate[at] * spread
                if fires.side[target] and rate:
                    if fires.fastest[target] == 0:
                        fires.roster[count] = target
                        count += 1
                    fires.fastest[target] = max(fires.fastest[target], rate)
        for place in range(count):
            enemy = fires.roster[place]
            peak = max(peak, fires.fastest[enemy] * fires.hardness[enemy])
        for place in range(count):
            enemy = fires.roster[place]
            hardness = fires.hardness[enemy]  # a rate counts for more where few others have one
            power = _power(fires.fastest[enemy] * hardness / peak, squarings) * hardness**2
            powers += fires.strength[enemy] * power
            reached += fires.strength[enemy]
        fires.pairs += fires.strength[unit] * reached
        breadth = peak * _root(powers, squarings)
        for place in range(count):
            enemy = fires.roster[place]
            share = _power(fires.fastest[enemy] / breadth, squarings)
            fires.exposure[enemy] += fires.strength[unit] * breadth * share + _TINY
            fires.fastest[enemy] = 0.0
        # Its best choice matters now, and its other targets later.
        fires.threat[unit] = math.sqrt(best) * math.sqrt(breadth)
    for unit in range(len(fires.side)):
        fires.exposure[unit] = _root(fires.exposure[unit], squarings)


@jit(inline=True)
def _reach(fires: Fires, choice: int) -> tuple[float, float]:
    """A choice's score, and how many elements it harms at once, in shares of the chief one.

    A rate on each of n elements wears them down as fast as n times that rate on one.
    """
    score = chief = 0.0
    for at in range(fires.hits[choice], fires.hits[choice + 1]):
        worth = fires.worth[fires.victim[at]]
        score += rate_of(fires, choice, at) * worth
        chief = max(chief, fires.kill_rate[at] * worth)
    return score, score / chief if score > chief else 1.0


@jit(inline=True)
def _power(number: float, squarings: int) -> float:
    for _ in range(squarings):
        number *= number
    return number


@jit(inline=True)
def _root(number: float, squarings: int) -> float:
    for _ in range(squarings):
        number = math.sqrt(number)
    return number


@jit
def _appraise(fires: Fires, side: int) -> tuple[float, float, float]:
    """Set the worth and the formation of a side's units.

    Gives their total; T's mean × the enemy's Σ score, up to a constant; and its variance ÷ mean².
    """
    count, elements, threat, exposure = 0, 0, _TINY, _TINY
    for unit in range(len(fires.side)):
        if fires.side[unit] == side:
            fires.roster[count] = unit
            count += 1
            elements += fires.strength[unit]
            threat += fires.strength[unit] * fires.threat[unit]
            exposure += fires.strength[unit] * fires.exposure[unit]
    later = 0.0  # the threat of the units still to die
    for place in range(count):
        unit = fires.roster[place]
        fires.threat[unit] = fires.threat[unit] / threat * elements + _LEAST_THREAT
        fires.exposure[unit] = fires.exposure[unit] / exposure * elements + _LEAST_EXPOSURE
        fires.worth[unit] = fires.threat[unit] * fires.exposure[unit]
        later += fires.strength[unit] * fires.threat[unit]
    _rank(fires, count)
    earlier = mean = variance = own = 0.0
    first, level = 0, math.inf  # of the formation in hand
    for place in range(count):
        unit = fires.roster[place]
        if fires.worth[unit] < level * (1 - _ROUNDING):
            first, level = unit, fires.worth[unit]
        fires.formation[unit] = first
        n, threat, hardness = fires.strength[unit], fires.threat[unit], 1 / fires.exposure[unit]
        fires.hardness[unit] = hardness
        # This counts k = j twice, which plays measurably better than once.
        fires.worth[unit] = threat * (earlier + hardness) + hardness * later
        middle = later - threat * (n - 1) / 2  # `later`, in the mean over its n elements
        mean += n * hardness * middle
        variance += n * hardness**2 * (middle**2 + threat**2 * (n * n - 1) / 12)
        own += n * threat * hardness
        earlier += n * hardness
        later -= n * threat
    return 2 * mean, 4 * mean * mean / (2 * mean - own), variance / (mean * mean)


@jit(inline=True)
def _rank(fires: Fires, count: int) -> None:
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
