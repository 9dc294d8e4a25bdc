"""Families that had no part in the design of the search, and are kept for judging it."""

import numpy as np

from benchmarks.joint.families import Orders, best_of, give, subsets
from mcts_server import Struct, jit


@jit
def _distance(a, b):
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


class Pursuit(Orders):
    """Bertsekas's spiders and flies. Each spider first chases one of its four nearest flies.

    After that it goes for the nearest, as the script does at once. Each free fly costs 1 a step.
    """

    def __init__(self, units, seed):
        rng = np.random.default_rng(seed)
        self.spiders, self.flies = rng.integers(int(4 * units**0.5), size=(2, units, 2))
        distances = np.abs(self.spiders[:, None] - self.flies).sum(2)
        choices = distances.argsort(1, kind="stable")[:, :4]
        self.scratch = Struct(spiders=self.spiders, flies=self.flies, free=np.zeros(units, bool))
        super().__init__(choices, choices[:, 0].copy())

    def apply(self, state, action, rng):
        if not give(self, state, action):
            return 0.0
        spiders, flies, free = self.scratch.spiders, self.scratch.flies, self.scratch.free
        for i in range(len(free)):
            free[i] = True
            for axis in range(2):
                spiders[i, axis], flies[i, axis] = self.spiders[i, axis], self.flies[i, axis]
        cost = 0.0
        for _ in range(12):
            for unit, spider in enumerate(spiders):
                prey = state.orders[unit]
                for fly in range(0 if free[prey] else len(free)):
                    nearer = _distance(spider, flies[fly]) < _distance(spider, flies[prey])
                    if free[fly] and (nearer or not free[prey]):
                        prey = fly
                axis = int(abs(flies[prey, 1] - spider[1]) > abs(flies[prey, 0] - spider[0]))
                spider[axis] += np.sign(flies[prey, axis] - spider[axis])
                free[prey] &= _distance(spider, flies[prey]) > 0
                state.orders[unit] = prey
            for fly in range(len(free)):
                if free[fly]:
                    flies[fly, rng.randrange(2)] += rng.randrange(3) - 1
                    cost += 1
        return -cost


class Defence(Orders):
    """Each battery guards one of five sites against raids of hidden sizes. One leaker takes a site.

    The script guards the site with the most worth times the battery's chance to hit there.
    """

    def __init__(self, units, seed):
        rng = np.random.default_rng(seed)
        sites = max(6, units // 2)
        self.worth, self.threat = rng.lognormal(0, 0.5, sites), rng.uniform(1, 5, sites)
        self.hit = rng.uniform(0.3, 0.9, (units, sites))
        choices = subsets(rng, units, sites, 5)
        merits = np.take_along_axis(self.hit * self.worth, choices, 1)
        self.scratch = Struct(raiders=np.zeros(sites, np.int64))
        super().__init__(choices, best_of(choices, merits))

    def apply(self, state, action, rng):
        if not give(self, state, action):
            return 0.0
        raiders, saved = self.scratch.raiders, 0.0
        for site in range(len(raiders)):
            raiders[site] = int(rng.random() * self.threat[site] + 0.5)
        for unit, site in enumerate(state.orders):
            for _ in range(2):
                if raiders[site] and rng.random() < self.hit[unit, site]:
                    raiders[site] -= 1
        for site in range(len(raiders)):
            saved += self.worth[site] * (raiders[site] == 0)
        return saved


class Convoys(Orders):
    """Each convoy takes one of four routes of three roads. Traffic slows a road, and so may mines.

    The cost is the total time. The script takes the route that is quickest when empty.
    """

    def __init__(self, units, seed):
        rng = np.random.default_rng(seed)
        roads = 2 * units
        self.routes = subsets(rng, 4 * units, roads, 3).reshape(units, 4, 3)
        self.hours, self.risk = rng.uniform(1, 3, roads), rng.beta(1, 6, roads)
        self.scratch = Struct(traffic=np.zeros(roads))
        super().__init__(
            np.tile(np.arange(4), (units, 1)), self.hours[self.routes].sum(2).argmin(1)
        )

    def apply(self, state, action, rng):
        if not give(self, state, action):
            return 0.0
        traffic, cost = self.scratch.traffic, 0.0
        traffic[:] = 0.0
        for unit, route in enumerate(state.orders):
            for road in self.routes[unit, route]:
                traffic[road] += 1
        for road, convoys in enumerate(traffic):
            delay = 6.0 * (rng.random() < self.risk[road])
            cost += convoys * (self.hours[road] * (1 + 0.1 * convoys**2) + delay)
        return -cost


FAMILIES = (Pursuit, Defence, Convoys)
