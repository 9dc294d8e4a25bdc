"""Four problems that each defeat a plain tree search in another way, beside their usual methods."""

import math
import warnings
from random import Random

import numpy as np

from mcts_server import Compiled, Planner, Struct, search

# TSPLIB's berlin52, whose shortest tour is 7,542.
BERLIN = """
565 575 25 185 345 750 945 685 845 655 880 660 25 230 525 1000 580 1175 650 1130 1605 620 1220 580
1465 200 1530 5 845 680 725 370 145 665 415 635 510 875 560 365 300 465 520 585 480 415 835 625
975 580 1215 245 1320 315 1250 400 660 180 410 250 420 555 575 665 1150 1160 700 580 685 595 685 610
770 610 795 645 720 635 760 650 475 960 95 260 875 920 700 500 555 815 830 485 1170 65 830 610
605 625 595 360 1340 725 1740 245
"""


class Tour(Compiled):
    """Visit every town once, from the first and back to it. A state has a bit for each left."""

    def __init__(self, places):
        self.distances = np.rint(np.linalg.norm(places[:, None] - places, axis=2))
        self.labels, self.blank = range(len(places)), Struct(at=0, left=2 ** len(places) - 2)

    def start(self, state, rng):
        pass

    def legal(self, state, out):
        count = 0
        for town in range(len(self.distances)):
            if state.left >> town & 1:
                out[count] = town
                count += 1
        return count

    def apply(self, state, town, rng):
        way = self.distances[state.at, town]
        state.at, state.left = town, state.left - (1 << town)
        return -way if state.left else -way - self.distances[town, 0]


def berlin52():
    return Tour(np.array(BERLIN.split(), float).reshape(-1, 2))


def tour_length(seed, algorithm="auto"):
    """Of the best tour seen in at most two million steps."""
    return -search(berlin52(), iterations=2_000_000 // 51, algorithm=algorithm, seed=seed).best[0]


class Pendulum:
    """Gymnasium's Pendulum-v1. A state is the angle from upright, and its rate."""

    horizon = 15

    def initial_state(self, rng):
        return rng.uniform(-math.pi, math.pi), rng.uniform(-1, 1)

    def actions(self, state):
        return -2.0, 0.0, 2.0

    def sample_action(self, state, rng):
        return rng.uniform(-2, 2)

    def step(self, state, torque, rng):
        angle, rate = state
        cost = math.remainder(angle, math.tau) ** 2 + rate**2 / 10 + torque**2 / 1000
        rate = min(max(rate + 0.75 * math.sin(angle) + 0.15 * torque, -8), 8)
        return (angle + rate / 20, rate), -cost


def follow(state, torques):
    total, pendulum = 0.0, Pendulum()
    for torque in torques:
        state, reward = pendulum.step(state, torque, None)
        total += reward
    return total


def cross_entropy(state, runs, seed, rounds=4):
    """Fit a normal distribution of torques to the best fifth of its own samples, four times."""
    rng, mean, spread = np.random.default_rng(seed), 0.0, 2.0
    for _ in range(rounds):
        plans = rng.normal(mean, spread, (runs // rounds, Pendulum.horizon)).clip(-2, 2)
        order = np.argsort([-follow(state, plan) for plan in plans.tolist()])
        elite = plans[order[: len(plans) // 5]]
        mean, spread = elite.mean(0), elite.std(0) + 0.1
    return float(elite[0, 0])


def searched(state, runs, seed):
    return search(Pendulum(), state=state, iterations=runs, seed=seed).action


def swing(choose, seed, runs=200):
    """The return of 60 decisions."""
    state, total = Pendulum().initial_state(Random(seed)), 0.0
    for time in range(60):
        state, reward = Pendulum().step(state, choose(state, runs, 60 * seed + time), None)
        total += reward
    return total


class Bridge:
    """Bridge Crossing, of "DESPOT: Online POMDP Planning with Regularization".

    A man cannot tell which of the first two of ten places he is at. Walking on is worth -7.40,
    and the script calls for help.
    """

    discount, horizon = 0.95, 90

    def initial_state(self, rng):
        return rng.randrange(2)

    def actions(self, place):
        return ("back", "on", "help") if place < 10 else ()

    def step(self, place, action, rng):
        if action == "help":
            return 10, -20 - place
        if action == "back":
            return max(place - 1, 0), -1
        return place + 1, -1 if place < 9 else 0

    def observe(self, place, player):
        return 0

    def default_action(self, place, rng):
        return "help"


class LightDark:
    """Of "Online Algorithms for POMDPs with Continuous State, Action, and Observation Spaces".

    Stop at place 0. A reading of the place is the sharper the nearer it is to 10. As there, a leaf
    is worth what it would be if the place were known.
    """

    discount, horizon, moves = 0.95, 20, (-10, -1, 1, 10)

    def __init__(self):
        places, self._values = np.arange(121), np.zeros(121)
        for _ in range(30):
            after = self._values[np.add.outer(places, self.moves).clip(0, 120)]
            self._values = np.where(places == 60, 100, self.discount * after.max(1) - 1)
        self._values = self._values.tolist()

    def initial_state(self, rng):
        return rng.randint(-30, 30), 0.0, False

    def actions(self, state):
        return () if state[2] else (*self.moves, 0)

    def step(self, state, move, rng):
        if not move:
            return (*state[:2], True), -100 if state[0] else 100
        place = min(max(state[0] + move, -60), 60)
        return (place, rng.gauss(place, abs(place - 10) + 1e-4), False), -1

    def observe(self, state, player):
        return state[1]

    def likelihood(self, state, reading):
        spread = abs(state[0] - 10) + 1e-4
        return math.exp(-(((reading - state[0]) / spread) ** 2) / 2) / spread

    def value(self, state):
        return 0.0 if state[2] else self._values[state[0] + 60]


def episode(problem, seed, state=None, **budget):
    """The discounted return of a planner, in at most 40 decisions."""
    rng, planner, total = Random(seed), Planner(problem, seed=seed, **budget), 0.0
    state = problem.initial_state(rng) if state is None else state
    for time in range(40):
        action = planner.decide().action
        state, reward = problem.step(state, action, rng)
        total += problem.discount**time * reward
        if not problem.actions(state):
            break
        planner.update(action, problem.observe(state, 0))
    return total


def report(label, figures):
    error = 2 * np.std(figures, ddof=1) / len(figures) ** 0.5
    print(f"  {label:44}{np.mean(figures):9.1f} ± {error:.1f}", flush=True)


def main(first=1000):
    warnings.simplefilter("ignore")  # of beliefs that were rebuilt
    for algorithm in "auto", "isuct":
        seeds = range(first, first + 10)
        report(f"berlin52, {algorithm}", [tour_length(seed, algorithm) for seed in seeds])
        returns = [episode(Bridge(), seed, 0, algorithm=algorithm) for seed in seeds]
        report(f"Bridge Crossing, {algorithm}", returns)
    seeds = range(first, first + 60)
    leads = [swing(searched, seed) - swing(cross_entropy, seed) for seed in seeds]
    report("Pendulum, lead over the cross-entropy method", leads)
    report("Light Dark, 1 s a move", [episode(LightDark(), seed, seconds=1) for seed in seeds])
