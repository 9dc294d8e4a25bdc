"""Problems with one choice that matters, in which a search's short cuts could mislead it."""

from mcts_server import Compiled, Struct


class Investment(Compiled):
    """Plan 0 costs `cost` at once, and earns 1 more than that over 39 steps. The others earn 0.

    Each plan has noise of its own, of `noise` in all.
    """

    view, horizon = None, 40

    def __init__(self, plans, cost, noise):
        self.labels, self.blank = range(plans), Struct(plan=-1, luck=0.0)
        self.plans, self.cost, self.noise = plans, float(cost), noise / 39**0.5

    def start(self, state, rng):
        pass

    def legal(self, state, out):
        for plan in range(self.plans):
            out[plan] = plan
        return self.plans if state.plan < 0 else 1

    def apply(self, state, plan, rng):
        if state.plan < 0:
            state.plan = plan
            return -self.cost * (plan == 0)
        for _ in range(state.plan + 1):
            state.luck = rng.gauss(0.0, self.noise)
        return (self.cost + 1) / 39 * (state.plan == 0) + state.luck


class Insurance:
    """Pay 1 now, or risk 20 in each of 100 steps, with a chance of a thousandth."""

    def initial_state(self, rng):
        return 0, False

    def actions(self, state):
        return ("insure", "risk") if not state[0] else ("go on",) * (state[0] <= 100)

    def step(self, state, action, rng):
        time, insured = state
        if not time:
            return (1, action == "insure"), -1 * (action == "insure")
        return (time + 1, insured), -20 * (rng.random() < 0.001 and not insured)

    def default_action(self, state, rng):
        return self.actions(state)[0]


class Arms:
    """One of many arms wins nine times in ten, and the others three. The script pulls the first."""

    def __init__(self, count, best):
        self.count, self.best = count, best

    def initial_state(self, rng):
        return 0

    def actions(self, pulls):
        return range(0 if pulls else self.count)

    def step(self, pulls, arm, rng):
        return 1, float(rng.random() < (0.9 if arm == self.best else 0.3))

    def default_action(self, pulls, rng):
        return 0
