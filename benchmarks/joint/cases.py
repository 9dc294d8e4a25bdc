"""Prints what the joint search loses in each of many cases, as JSON, for `benchmarks.ablations`."""

import json

from benchmarks.joint import families, rivals, unseen
from mcts_server import search


class Team:
    """Each unit takes one of three orders, and any but the script's 0 costs 1.

    There follows one more decision among three. Then `bonus(actions)` is paid, with some noise.
    """

    def __init__(self, bonus, last_mover=0, units=12):
        self.bonus, self.last_mover, self.units = bonus, last_mover, units

    def initial_state(self, rng):
        return ()

    def actions(self, taken):
        return range(3 * (len(taken) <= self.units))

    def pending(self, taken):
        return 0 < len(taken) < self.units

    def player(self, taken):
        return self.last_mover * (len(taken) >= self.units)

    def default_action(self, taken, rng):
        return 0

    def worth(self, taken):
        return self.bonus(taken) - sum(map(bool, taken[: self.units]))

    def step(self, taken, action, rng):
        taken = (*taken, action)
        reward = self.worth(taken) + rng.gauss(0, 0.3) if len(taken) > self.units else 0.0
        return taken, (reward, -reward)


class Gamble(Team):
    """The first unit's order 1 earns 1, but loses 299 once in a hundred runs. Nothing follows."""

    def __init__(self, units):
        super().__init__(lambda a: -(a[0] == 1), units=units)

    def actions(self, taken):
        return range(3 * (len(taken) < self.units))

    def step(self, taken, action, rng):
        taken, luck = (*taken, action), -297 if rng.random() < 0.01 else 3
        reward = self.worth(taken) + luck * (taken[0] == 1) if len(taken) == self.units else 0
        return taken, (reward, -reward)


TEAMS = {
    "an order risks a rare disaster": Gamble(12),
    "two orders pay only together": Team(lambda a: 5 * (a[2] == 1 and a[9] == 2), units=40),
    "an order pays only if all take it": Team(lambda a: 20 * (set(a[:12]) == {2})),
    "an order needs a good sequel": Team(lambda a: 5 * (a[3] == 2 and a[12] == 1)),
    "an order can be punished": Team(lambda a: (a[3] == 1) * (2 - 6 * (a[12] == 2)), 1),
}


def team_losses(team, runs=10_000, searches=20):
    """Minus the worth of each search's orders, if the last decision is made well."""
    last = min if team.last_mover else max
    actions = [search(team, iterations=runs, seed=seed).action for seed in range(searches)]
    return [-last(team.worth((*action, a)) for a in range(3)) for action in actions]


def many_units():
    makers = {family.__name__: family for family in families.TUNED + unseen.FAMILIES}
    makers["an optimal script"] = lambda units, seed: families.Tasks(units, seed, error=0.0)
    for name, make in makers.items():
        instances = [rivals.Instance(make(24, seed)) for seed in range(30)]
        for runs in 200, 2000:
            losses = [
                -each.gain(search(each.simulator, iterations=runs, seed=seed).action)
                for seed, each in enumerate(instances)
            ]
            yield f"{name}, {runs} runs", losses


if __name__ == "__main__":
    teams = {name: team_losses(team) for name, team in TEAMS.items()}
    print(json.dumps(teams | dict(many_units())))
