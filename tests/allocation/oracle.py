"""Independent answers for small duels, in exact arithmetic."""

from fractions import Fraction
from functools import cache
from itertools import product


class BruteForce:
    """Max-min over all joint allocations. A state is the frozenset of the living units' ids."""

    def __init__(self, duel, number=Fraction):
        self.duel, self.number = duel, number
        self.everyone = frozenset(unit.id for unit in duel.units)
        self.value = cache(self._value)

    def joint(self, side, alive):
        """Every allocation of a side, in which each unit that can do harm does."""
        harmful = (
            [c for c in unit.choices if any(c.rates.get(name) for name in alive)]
            for unit in side
            if unit.id in alive
        )
        return list(product(*filter(None, harmful)))

    def payoff(self, alive, choices, after=None):
        """The mean of `after`, by default the value, over the deaths that these choices cause."""
        deaths = [(t, self.number(r)) for c in choices for t, r in c.rates.items() if t in alive]
        total = sum(rate for _, rate in deaths)
        return sum(rate * (after or self.value)(alive - {t}) for t, rate in deaths) / total

    def _value(self, alive):
        blue, red = (any(u.id in alive for u in side) for side in (self.duel.blue, self.duel.red))
        if not (blue and red):
            return self.number(blue)
        blues, reds = self.joint(self.duel.blue, alive), self.joint(self.duel.red, alive)
        if blues == reds == [()]:
            return self.number(0.5)
        return max(min(self.payoff(alive, x + y) for y in reds) for x in blues)
