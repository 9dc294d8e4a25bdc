"""Budgets, repeatability, threads, joint actions and priors."""

import dataclasses
import itertools
import pickle
from random import Random

import pytest

from benchmarks.search import games, problems
from mcts_server import Error, load_simulator, search
from mcts_server.engine import budget
from mcts_server.options import ALGORITHMS

WORLDS = [
    games.Tiger,
    games.TicTacToe,
    lambda: problems.garnet(0),
    lambda: load_simulator("connect_four"),
]


@pytest.mark.parametrize("make", WORLDS)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("threads", [1, 3])
def test_a_timed_search_repeats_from_its_decision(make, algorithm, threads):
    options = {"algorithm": algorithm, "threads": threads}
    timed = search(make(), seconds=0.02, **options)
    assert search(make(), iterations=timed.iterations, seed=timed.seed, **options) == timed
    assert sum(option.visits for option in timed.options) == timed.iterations


def test_a_search_that_outgrows_its_arrays_repeats():
    game, seen = load_simulator("connect_four"), []
    timed = search(game, seconds=600, watch=lambda p: seen.append(p) or p.done > 300_000)
    assert search(game, iterations=timed.iterations, seed=timed.seed) == timed
    assert seen[-1].done == timed.iterations
    assert 0 < seen[-1].seconds_left < 600


@pytest.mark.parametrize(("calls", "runs"), [(50, 0), (1050, 10)])
def test_a_long_run_is_left_when_the_watch_says_so(calls, runs, monkeypatch):
    monkeypatch.setattr(budget, "_POLL_SECONDS", -1.0)  # so the watch is asked before each step
    world, count = load_simulator("tiger").using(run_seconds=0.1), itertools.count()
    decision = search(world, seed=1, watch=lambda progress: next(count) > calls)
    assert (decision.action, decision.iterations) == ("listen", runs)
    assert not runs or search(world, seed=1, iterations=runs) == decision


def test_default_budget_and_seeds():
    tiger = load_simulator("tiger")
    assert search(tiger).iterations == 10_000
    assert search(tiger, iterations=1).seed != search(tiger, iterations=1).seed
    assert [search(tiger, iterations=9, seed=s).seed for s in (0, 2**64 - 1)] == [0, 2**64 - 1]


@pytest.mark.parametrize("make", [games.ConnectFour, lambda: load_simulator("connect_four")])
def test_budget_of_nodes(make):
    decision = search(make(), max_nodes=500, seed=1)
    assert 480 <= decision.nodes <= 500
    assert search(make(), iterations=decision.iterations, seed=1) == decision


def test_budget_of_nodes_ends_in_a_small_game():
    assert search(load_simulator("tiger", horizon=1), max_nodes=100).iterations == 10_000


class Assignment:
    """Each of several units picks a digit. Only the whole order is rewarded, after one step."""

    discount = 0.5

    def __init__(self, goal):
        self.goal = goal

    def initial_state(self, rng):
        return ()

    def actions(self, state):
        return range(6) if len(state) < len(self.goal) else ()

    def pending(self, state):
        return 0 < len(state) < len(self.goal)

    def step(self, state, action, rng):
        state = (*state, action)
        done = len(state) == len(self.goal)
        return state, float(done * sum(a == b for a, b in zip(state, self.goal, strict=False)))


def test_joint_action_is_searched_part_by_part_in_no_time():
    goal = (3, 1, 4, 1, 5, 0, 2, 5)  # one of 1.7 million
    decision = search(Assignment(goal), seed=1)
    assert decision.action == goal
    assert [part[0].action for part in decision.parts] == list(goal)
    assert decision.best == (8, goal)
    assert decision.options[0].mean > 7


def test_parts_below_the_tree_come_from_the_default_policy():
    world = Assignment((2,) * 50)
    world.default_action = lambda state, rng: 2
    assert search(world, iterations=1).action == search(world, iterations=300).action == world.goal


def test_value_is_asked_only_between_joint_actions():
    class Twice(Assignment):
        def pending(self, state):
            return len(state) % 3 > 0

        def value(self, state):
            assert len(state) == 3
            return float(state == (1, 2, 3))

    assert search(Twice((9,) * 6), iterations=100).iterations == 100


def test_best_run_is_the_one_reported():
    problem = problems.garnet(2, outcomes=1, horizon=5)

    class Walk:
        horizon = 5
        initial_state = staticmethod(lambda rng: 0)
        actions = staticmethod(lambda state: range(4))

        def step(self, state, action, rng):
            after = int(problem.moves[state, action].argmax())
            return after, problem.gains[state, action, after]

    for world in (problem, Walk()):
        value, actions = search(world, iterations=20_000, exploration=5, seed=1).best
        state, total = world.initial_state(Random(0)), 0.0
        for action in actions:
            state, reward = world.step(state, action, Random(0))
            total += reward
        assert value == pytest.approx(total) == pytest.approx(problem.action_values().max())


def test_priors_prune_and_bias():
    world = Assignment((0,))
    world.prior = lambda state, action: float("inf") if action == 1 else action
    assert {o.action for o in search(world, prune=3, iterations=50).options} == {(1,), (4,), (5,)}
    biased = search(world, algorithm="uct", bias=30, iterations=12, seed=1)
    assert {o.action: o.visits for o in biased.options}[0,] == 0
    assert search(world, algorithm="uct", bias=1, iterations=2000, seed=1).action == (0,)


def test_a_given_state_keeps_its_secrets():
    world = load_simulator("rocksample")
    one, other = world.initial_state(Random(1)), world.initial_state(Random(2))
    assert one.good != other.good
    assert search(world, state=one, seed=1) == search(world, state=other, seed=1)


@pytest.mark.parametrize(
    ("thing", "hint"), [(games.Tiger, "not a simulator"), (3, "initial_state")]
)
def test_what_is_no_simulator_is_refused(thing, hint):
    with pytest.raises(Error, match=hint):
        search(thing)


def test_a_decision_can_leave_its_process():
    decision = search(games.Tiger(), iterations=20)
    assert pickle.loads(pickle.dumps(decision)) == decision
    assert dataclasses.asdict(decision)["tree"] is None
