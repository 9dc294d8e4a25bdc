"""Other ways to choose a joint action. Each takes an `Instance` and returns each unit's order."""

import numpy as np

from mcts_server.simulators.environment import environment

_JUDGING = 2**40  # the first of the seeds that no method sees


class Instance:
    """One problem, as a function from seeds and orders to returns."""

    def __init__(self, simulator):
        self.simulator, self.choices, self.script = simulator, simulator.choices, simulator.script
        self._runs = environment(simulator).runs()
        self._scripts = self._judge(self.script)

    def play(self, seeds, orders):
        orders = np.broadcast_to(orders, (len(seeds), len(self.script))).astype(np.int32, "C")
        return self._runs.play(seeds, orders).returns[:, 0]

    def gain(self, orders):
        """The mean return over the script's."""
        return self._judge(orders) - self._scripts

    def _judge(self, orders):
        return self.play(_JUDGING + np.arange(1000), np.array(orders)).mean()

    def orders(self, picks):
        """The orders at these places in the units' lists."""
        return self.choices[np.arange(len(self.choices)), picks]


def each_change_alone(problem, runs, rng):
    """The best of the script and all its changes of one order, on the same seeds."""
    plans = [problem.script]
    for (unit, _), order in np.ndenumerate(problem.choices):
        if order != problem.script[unit]:
            plans.append(problem.script.copy())
            plans[-1][unit] = order
    seeds = rng.integers(2**32, size=runs // len(plans))
    return max(plans, key=lambda plan: problem.play(seeds, plan).mean())


def one_at_a_time(problem, runs, rng):
    """Bertsekas's multiagent rollout. A unit's choices meet the same seeds; a tie changes none."""
    orders, each = problem.script.copy(), runs // problem.choices.size
    for unit, choices in enumerate(problem.choices):
        trials = np.tile(orders, (len(choices) * each, 1))
        trials[:, unit] = choices.repeat(each)
        seeds = np.tile(rng.integers(2**32, size=each), len(choices))
        means = problem.play(seeds, trials).reshape(-1, each).mean(1)
        if means.max() > means[choices == orders[unit]] + 1e-9:
            orders[unit] = choices[means.argmax()]
    return orders


def naive_sampling(problem, runs, rng, explore=0.2, batch=16):
    """The sampling of NaiveMCTS: a bandit for each unit. Here, runs in a batch share a seed."""
    units, width = problem.choices.shape
    sums, counts = np.zeros((2, units, width))
    best = (problem.choices == problem.script[:, None]).argmax(1)
    for _ in range(runs // batch):
        at_random = rng.random((batch, units)) < explore
        picks = np.where(at_random, rng.integers(width, size=(batch, units)), best)
        returns = problem.play(np.full(batch, rng.integers(2**32)), problem.orders(picks))
        np.add.at(sums, (np.arange(units), picks), (returns - returns.mean())[:, None])
        np.add.at(counts, (np.arange(units), picks), 1)
        best = np.where(counts > 0, sums / np.maximum(counts, 1), -np.inf).argmax(1)
    return problem.orders(best)


def evolution(problem, runs, rng, size=16, seeds=2):
    """Online evolution from the script: the better half breeds, by crossover and mutation."""
    units, width = problem.choices.shape
    parents = np.tile((problem.choices == problem.script[:, None]).argmax(1), (size // 2, 1))
    for _ in range(runs // (size * seeds)):
        children = np.where(rng.random(parents.shape) < 0.5, parents, rng.permutation(parents))
        mutated = rng.random(parents.shape) < 2 / units
        children = np.where(mutated, rng.integers(width, size=parents.shape), children)
        everyone = np.vstack([parents, children])
        shared = np.tile(rng.integers(2**32, size=seeds), size)
        returns = problem.play(shared, problem.orders(everyone).repeat(seeds, 0))
        parents = everyone[np.argsort(-returns.reshape(size, seeds).sum(1))[: size // 2]]
    return problem.orders([np.bincount(column).argmax() for column in parents.T])
