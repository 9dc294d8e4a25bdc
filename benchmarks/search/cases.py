"""Prints what `auto` loses in each of many cases, as JSON, for `benchmarks.ablations`."""

import itertools
import json

from benchmarks.search import classics, league, problems, standard, traps
from benchmarks.search.choices import Arms, Insurance, Investment
from mcts_server import Replay, load_simulator, search


class Sonar:
    """A tiger is at -1 or +1. Listening costs 1, and pays only if the reading is acted on."""

    horizon = 2

    def initial_state(self, rng):
        return rng.choice([-1, 1]), None

    def actions(self, state):
        return ("listen", "leave", -1, 1) if state[0] else ()

    def step(self, state, action, rng):
        if action == "listen":
            return (state[0], rng.gauss(state[0], 0.2)), -1
        return (0, None), 0 if action == "leave" else -100 if action == state[0] else 10

    def observe(self, state, player):
        return state[1]


def standard_problems():
    for make, span in standard.PROBLEMS.items():
        problem = make()
        choices = list(league.choices(problem, span, range(200)))
        scripted = problem.using(
            policy=league.by_table, script=league.scripts(problem)["good script"]
        )
        for kind, played in {"no script": problem, "good script": scripted}.items():
            for states, recur in ("recur", True), ("never", False):
                world, regrets = played.using(recur=recur), []
                for seed, (state, left, values) in enumerate(choices):
                    options = {"state": state, "lookahead": left, "iterations": league.ITERATIONS}
                    action = search(world, seed=seed, **options).action
                    regrets.append(values.max() - values[action])
                yield f"{make.__name__}, {kind}, {states}", regrets


def misleading_problems():
    found = [each for family in traps.FAMILIES for each in traps.instances(family, 30, 0)]
    variants = {"": {}, ", poor script": {"policy": traps.first_action}}
    for label, members in variants.items():
        wrong = [
            int(search(problem.using(**members), seed=seed).action not in right)
            for seed, (problem, right) in enumerate(found)
        ]
        yield f"traps{label}", wrong


def small_problems():
    for make in problems.garnet, problems.hidden_garnet, problems.inventory:
        for iterations in 256, 4096:
            regrets = []
            for seed in range(300):
                problem = make(seed)
                values = problem.action_values()
                action = search(problem, iterations=iterations, seed=seed).action
                regrets.append(values.max() - values[action])
            yield f"{make.__name__}, {iterations} runs", regrets


def single_choices():
    for plans, cost, runs in (2, 1, 400), (6, 1, 1200), (6, 5, 2000):
        problem = Investment(plans, cost, 5)
        actions = [search(problem, iterations=runs, seed=seed).action for seed in range(100)]
        yield f"investing {cost}, {plans} plans", [int(action != 0) for action in actions]
    actions = [search(Insurance(), iterations=400, seed=seed).action for seed in range(30)]
    yield "insurance", [int(action != "insure") for action in actions]
    for count in 20, 100:
        arms = [Arms(count, 1 + seed % (count - 1)) for seed in range(200)]
        wrong = [
            int(search(each, iterations=10 * count, seed=seed).action != each.best)
            for seed, each in enumerate(arms)
        ]
        yield f"{count} arms", wrong


def lent_problems():
    makers = problems.garnet, problems.rugged, problems.inventory
    for make, script, runs in itertools.product(makers, ("no", "poor"), (100, 1500)):
        regrets = []
        for seed in range(100):
            problem = make(seed)
            lent = Replay(problems.LentTables(problem, script == "poor"), seed=1)
            values = problem.action_values()
            regrets.append(values.max() - values[search(lent, iterations=runs, seed=seed).action])
        yield f"lent {make.__name__}, {script} script, {runs} runs", regrets


def tiger_episode(seed):
    return classics.episode(load_simulator("tiger"), seed, iterations=1000)


def classic_problems():
    yield "berlin52", [classics.tour_length(seed) for seed in range(6)]
    yield "Pendulum", [-classics.swing(classics.searched, seed) for seed in range(10)]
    sonars = [search(Sonar(), iterations=3000, seed=seed) for seed in range(10)]
    bridges = (search(classics.Bridge(), seed=seed) for seed in range(100))
    yield "Bridge Crossing", [int(decision.action != "on") for decision in bridges]
    yield "Tiger", [-tiger_episode(seed) for seed in range(40)]
    yield "Sonar", [int(decision.action != "listen") for decision in sonars]


if __name__ == "__main__":
    groups = (
        standard_problems,
        misleading_problems,
        small_problems,
        single_choices,
        lent_problems,
        classic_problems,
    )
    print(json.dumps({name: losses for group in groups for name, losses in group()}))
