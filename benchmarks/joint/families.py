"""Families of problems in which each of many units gets one order. A seed draws an instance."""

import numpy as np

from mcts_server import Compiled, Struct, jit


@jit(inline=True)
def give(sim, state, action):
    """Note the next unit's order, and return whether it was the last."""
    state.orders[state.unit] = action
    state.unit += 1
    return state.unit == len(sim.script)


class Orders(Compiled):
    """Unit i chooses among `choices[i]`, and the script takes `script[i]`."""

    def __init__(self, choices, script):
        self.choices, self.script = np.ascontiguousarray(choices), script
        self.labels = tuple(range(choices.max() + 1))
        self.blank = Struct(unit=0, orders=np.zeros(len(script), np.int64))

    def start(self, state, rng):
        pass

    def legal(self, state, out):
        if state.unit == len(self.script):
            return 0
        for i in range(self.choices.shape[1]):
            out[i] = self.choices[state.unit, i]
        return self.choices.shape[1]

    def midway(self, state):
        return 0 < state.unit < len(self.script)

    def policy(self, state, rng):
        return self.script[state.unit]


def subsets(rng, units, among, size):
    """For each unit, `size` different numbers below `among`."""
    return np.array([rng.permutation(among)[:size] for _ in range(units)])


def best_of(choices, merits):
    """Each unit's choice with the highest merit."""
    return choices[np.arange(len(choices)), merits.argmax(1)]


class Salvo(Orders):
    """Each unit fires once. The script takes the best shot, whoever else fires at that target."""

    def __init__(self, units, seed, dice=True):
        rng = np.random.default_rng(seed)
        self.worth, self.dice = rng.lognormal(0, 0.6, units), dice
        self.kill = rng.uniform(0.2, 0.9, (units, units))
        choices = subsets(rng, units, units, 6)
        shots = np.take_along_axis(self.kill * self.worth, choices, 1)
        self.scratch = Struct(alive=np.zeros(units))
        super().__init__(choices, best_of(choices, shots))

    def apply(self, state, action, rng):
        if not give(self, state, action):
            return 0.0
        alive, total = self.scratch.alive, 0.0
        alive[:] = 1.0
        for unit, target in enumerate(state.orders):
            kill = self.kill[unit, target]
            if self.dice:
                kill = 1.0 * (rng.random() < kill)
            total += self.worth[target] * alive[target] * kill
            alive[target] *= 1 - kill
        return total


class Tasks(Orders):
    """Effects add up, a few units matter most, and any change of orders redraws all the noise.

    The script misjudges effects by `error`. Each of `pairs` pays only if two units both take it.
    """

    def __init__(self, units, seed, error=1.0, noise=1.0, pairs=0):
        rng = np.random.default_rng(seed)
        effects, scale = rng.normal(size=(units, 5)), rng.lognormal(0, 0.7, (units, 1))
        choices = np.arange(units * 5).reshape(units, 5)
        script = best_of(choices, effects + error * rng.normal(size=effects.shape))
        self.effects, self.noise = (effects * scale).ravel(), noise * units**0.5
        self.partners = rng.permutation(units)[: 2 * pairs].reshape(pairs, 2)
        self.together = 5 * self.partners + (script[self.partners] + 1) % 5
        alone = (self.effects[script[self.partners]] - self.effects[self.together]).sum(1)
        self.bonus = np.maximum(alone, 0) + 4
        super().__init__(choices, script)

    def apply(self, state, action, rng):
        if not give(self, state, action):
            return 0.0
        total, phase = 0.0, rng.random()
        turn = rng.random()
        for order in state.orders:
            total += self.effects[order]
            phase += turn * (order * order * 7919 % 10007)
        for pair, (a, b) in enumerate(self.together):
            total += self.bonus[pair] * (state.orders[a // 5] == a and state.orders[b // 5] == b)
        return total + self.noise * 12**0.5 * (phase % 1 - 0.5)


class Melee(Orders):
    """Two lines trade fire for six rounds. A unit aims at one of five enemies, or takes cover."""

    def __init__(self, units, seed):
        rng = np.random.default_rng(seed)
        self.power = 0.15 * rng.lognormal(0, 0.7, (2, units)).clip(0, 5)
        self.exposure = rng.uniform(0.3, 1.3, (2, units))
        facing = (np.arange(units)[:, None] + np.arange(-2, 3)) % units
        self.scratch = Struct(alive=np.zeros((2, units), bool), hit=np.zeros((2, units), bool))
        super().__init__(np.column_stack([facing, np.full(units, units)]), np.arange(units))

    def apply(self, state, action, rng):
        if not give(self, state, action):
            return 0.0
        alive, hit, units = self.scratch.alive, self.scratch.hit, len(self.script)
        alive[:], hit[:] = True, False
        for _ in range(6):
            for side in range(2):
                for unit in range(units):
                    target = unit if side else state.orders[unit]
                    if not alive[side, unit] or target == units:
                        continue
                    while (
                        not alive[1 - side, target] and (target + 1) % units != (unit + 3) % units
                    ):
                        target = (target + 1) % units
                    cover = 0.3 if side and state.orders[target] == units else 1.0
                    kill = self.power[side, unit] * self.exposure[1 - side, target] * cover
                    hit[1 - side, target] |= rng.random() < kill
            for side in range(2):
                for unit in range(units):
                    alive[side, unit] = not hit[side, unit]
        return 1.0 * (alive[0].sum() - alive[1].sum())


class Repairs(Orders):
    """Each vehicle goes to one of four workshops, which mend them in turn, in random times.

    The cost is the weighted wait. The script picks the workshop that is quickest for the vehicle.
    """

    def __init__(self, units, seed):
        rng = np.random.default_rng(seed)
        shops = max(5, units // 3)
        self.hours = rng.lognormal(0, 0.4, (units, shops)) * rng.lognormal(0, 0.5, shops)
        self.urgency = rng.uniform(0.3, 2, units)
        choices = subsets(rng, units, shops, 4)
        self.scratch = Struct(busy=np.zeros(shops))
        super().__init__(choices, best_of(choices, -np.take_along_axis(self.hours, choices, 1)))

    def apply(self, state, action, rng):
        if not give(self, state, action):
            return 0.0
        busy, cost = self.scratch.busy, 0.0
        busy[:] = 0.0
        for unit, shop in enumerate(state.orders):
            busy[shop] += self.hours[unit, shop] * rng.expovariate(1.0)
            cost += self.urgency[unit] * busy[shop]
        return -cost


class Patrol(Orders):
    """Each scout on a ring stays or moves up to three cells, and may see intruders within one.

    Intruders are hidden, and likelier in some cells. The script goes where it alone would see most.
    """

    def __init__(self, units, seed):
        rng = np.random.default_rng(seed)
        cells = 3 * units
        self.risk, self.sight = rng.beta(0.7, 1.5, cells), rng.uniform(0.4, 0.9, units)
        self.post = rng.integers(cells, size=units)
        choices = np.tile(np.arange(7), (units, 1))
        near = self.risk + np.roll(self.risk, 1) + np.roll(self.risk, -1)
        self.scratch = Struct(missed=np.zeros(cells))
        super().__init__(choices, near[(self.post[:, None] + choices - 3) % cells].argmax(1))

    def apply(self, state, action, rng):
        if not give(self, state, action):
            return 0.0
        missed, seen = self.scratch.missed, 0.0
        missed[:] = 1.0
        for unit, move in enumerate(state.orders):
            for offset in range(-4, -1):
                missed[(self.post[unit] + move + offset) % len(missed)] *= 1 - self.sight[unit]
        for cell in range(len(missed)):
            seen += rng.random() < self.risk[cell] * (1 - missed[cell])
        return seen


class Supply(Orders):
    """Each depot stocks 0 to 5 loads for random demands, and may borrow from the next depot.

    Loads and shortages cost different amounts at each. The script stocks for the mean demand.
    """

    def __init__(self, units, seed):
        rng = np.random.default_rng(seed)
        self.demand = rng.uniform(0.5, 3.5, units)
        self.price, self.penalty = rng.uniform(0.3, 2, units), rng.lognormal(0.8, 0.7, units)
        self.scratch = Struct(left=np.zeros(units))
        super().__init__(np.tile(np.arange(6), (units, 1)), self.demand.round().astype(np.int64))

    def apply(self, state, action, rng):
        if not give(self, state, action):
            return 0.0
        left, cost = self.scratch.left, 0.0
        for unit, stock in enumerate(state.orders):
            left[unit], wait = stock, rng.expovariate(self.demand[unit])
            while wait < 1:  # a Poisson process
                left[unit] -= 1
                wait += rng.expovariate(self.demand[unit])
            cost += self.price[unit] * stock
        for unit in range(len(left)):
            spare = max(0.0, left[(unit + 1) % len(left)])
            cost += self.penalty[unit] * max(0.0, -left[unit] - spare)
        return -cost


TUNED = (Salvo, Tasks, Melee, Repairs, Patrol, Supply)  # the search was designed on these
