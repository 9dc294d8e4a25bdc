"""Small inputs that break comparable tools."""

import gc
import math
import os
import subprocess
import sys
from collections import deque
from dataclasses import dataclass
from random import Random
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from scipy import stats

from benchmarks.search import games, problems
from mcts_server import Error, load_simulator, search
from mcts_server.options import ALGORITHMS

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def sim(actions, step, start=lambda rng: 0, **members):
    return SimpleNamespace(initial_state=start, actions=actions, step=step, **members)


def bandit(payoffs):
    return sim(lambda s: () if s else list(payoffs), lambda s, a, rng: (1, payoffs[a]))


def test_run_already_over():
    for over in (bandit({}), load_simulator("tic_tac_toe", moves=[0, 3, 1, 4, 2])):
        with pytest.raises(Error, match="already over"):
            search(over)


@every_algorithm
def test_budget_of_one(algorithm):
    for game in (games.TicTacToe(), load_simulator("tic_tac_toe")):
        first, *rest = search(game, algorithm=algorithm, iterations=1, threads=2).options
        assert (first.visits, first.stderr) == (1, None)
        assert [(o.visits, o.mean) for o in rest] == [(0, None)] * 8
        assert {o.action for o in (first, *rest)} == set(range(9))


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *[("iterations", v) for v in (0, -1, 1.5, "9", True, math.inf)],
        *[("seconds", v) for v in (0, -1, math.nan)],
        *[("max_nodes", 0), ("threads", 0), ("k", 0), ("exploration", -1), ("seed", -1)],
        *[("algorithm", "ucb"), ("iteration", 5), ("prune", 2)],
    ],
)
def test_bad_option_is_named(option, value):
    with pytest.raises(Error, match=option):
        search(bandit({"a": 1}), **{option: value})


@every_algorithm
@pytest.mark.parametrize("action", [0, None, (1, ("a",)), ""])
def test_one_legal_action_of_any_kind(algorithm, action):
    assert search(bandit({action: 1}), algorithm=algorithm, iterations=5).action == action


@pytest.mark.parametrize("member", ["default_action", "value"])
def test_dead_end_is_terminal(member):
    def guide(state, rng=None):
        assert state in ("start", "road")
        return -1.0 if member == "value" else "on"

    moves = {"start": {"on": "road", "off": "ditch"}, "road": {"on": "end"}}
    world = sim(
        lambda s: list(moves.get(s, ())),
        lambda s, a, rng: (moves[s][a], -1.0 * (s == "road")),
        lambda rng: "start",
        **{member: guide},
    )
    options = search(world, iterations=50, seed=1).options
    assert [(o.action, o.mean) for o in options] == [("off", 0), ("on", -1)]


def test_endless_run():
    forever = sim(lambda s: (0, 1), lambda s, a, rng: (s + 1, a))
    for world in (forever, load_simulator("tiger").using(horizon=None, discount=1.0)):
        with pytest.raises(Error, match="horizon"):
            search(world)
    forever.discount = 0.5
    best = search(forever, iterations=3000, seed=1).options[0]
    assert (best.action, best.mean) == (1, pytest.approx(2, abs=0.1))


def test_value_is_used_at_the_horizon():
    world = sim(lambda s: (0, 1), lambda s, a, rng: (s + a, -a), value=lambda s: 3.0 * s, horizon=2)
    best = search(world, iterations=500, seed=1).options[0]
    assert (best.action, best.mean) == (1, pytest.approx(4, abs=0.05))


@every_algorithm
def test_forced_line(algorithm):
    line = sim(lambda s: ["on"] if s < 5000 else [], lambda s, a, rng: (s + 1, 1))
    assert search(line, algorithm=algorithm, iterations=10).options[0].mean == 5000


def test_line_deeper_than_the_tree():
    line = problems.garnet(0, states=1, actions=1, outcomes=1, horizon=5000)
    assert search(line, iterations=2500).options[0].mean == pytest.approx(5000 * line.gains.item())


@every_algorithm
@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, -1000)])
def test_units_of_reward(algorithm, scale, shift):
    problem = problems.garnet(1, horizon=3)
    scaled = problem.using(gains=problem.gains * scale + shift)
    plain, other = (
        search(p, algorithm=algorithm, iterations=2000, seed=4) for p in (problem, scaled)
    )
    assert other.action == plain.action
    assert other.options[0].visits == pytest.approx(plain.options[0].visits, rel=0.02)
    assert other.options[0].mean == pytest.approx(
        plain.options[0].mean * scale + 3 * shift, rel=0.01
    )


@pytest.mark.parametrize("reward", [math.nan, math.inf, None])
@pytest.mark.parametrize("depth", [0, 5])
def test_bad_reward_names_the_action(reward, depth):
    world = sim(
        lambda s: ["fire"] * (s < 9), lambda s, a, rng: (s + 1, reward if s == depth else 0)
    )
    with pytest.raises(Error, match="'fire'"):
        search(world)


def test_bad_compiled_reward_names_the_action():
    problem = problems.garnet(0)
    problem.gains[:, 2] = math.nan
    with pytest.raises(Error, match="action 2 is nan"):
        search(problem)


@pytest.mark.parametrize("kind", [KeyError, TypeError, ValueError, StopIteration])
def test_simulator_exception_arrives_intact(kind):
    def step(state, action, rng):
        raise mine

    mine = kind("mine")
    for threads in (1, 2):
        with pytest.raises(kind) as raised:
            search(sim(lambda s: [1], step), threads=threads)
        assert raised.value is mine


@pytest.mark.parametrize(
    "world",
    [
        sim(lambda s: [1], lambda s, a, rng: s),
        sim(lambda s: [1], lambda s, a, rng: (s, 0, False)),
        sim(lambda s: [1], lambda s, a: (s, 0)),
        sim(lambda s: None, lambda s, a, rng: (s, 0)),
    ],
)
def test_a_method_of_the_wrong_shape_is_explained(world):
    with pytest.raises(Error, match="next state and the reward"):
        search(world)


class Box:
    def __init__(self, items):
        self.items, self.self = deque(items), self


@dataclass(slots=True)
class Slotted:
    items: list


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (list, list),
        (np.array, list),
        (Box, lambda s: list(s.items)),
        (lambda v: (Slotted(v),), lambda s: s[0].items),
        (lambda v: dict(enumerate(v)), lambda s: list(s.values())),
    ],
)
@pytest.mark.parametrize("algorithm", ["auto", "isuct"])
def test_visible_coin_is_called(wrap, unwrap, algorithm):
    def step(state, action, rng):
        coin = unwrap(state)[1]
        if action == "flip":
            return wrap([1, rng.randrange(2)]), 0
        return wrap([2, 0]), 0.7 if action == "pass" else float(action == coin)

    world = sim(
        lambda s: [["flip", "pass"], [0, 1], []][unwrap(s)[0]], step, lambda rng: wrap([0, 0])
    )
    best = search(world, algorithm=algorithm, iterations=1000, seed=1).options[0]
    assert best.action == "flip"
    assert best.mean > 0.95


def combination_lock(members):
    """A sure 0.3, or 1 for the right one of eight paths. No state or observation comes twice."""

    def step(state, action, rng):
        path = (*state[0], action)
        return (path, rng.random()), 0.3 if path == (0,) else float(path == (1, 1, 0, 1))

    def actions(state):
        return () if state[0] == (0,) or len(state[0]) == 4 else (0, 1)

    return sim(actions, step, lambda rng: ((), 0.0), **members)


seen_or_observed = pytest.mark.parametrize("members", [{}, {"observe": lambda s, p: s[1]}])


@seen_or_observed
@pytest.mark.parametrize("options", [{}, {"algorithm": "isuct", "exploration": 5}])
def test_observations_that_never_repeat(options, members):
    for seed in range(3):
        assert search(combination_lock(members), iterations=4000, seed=seed, **options).action == 1


@seen_or_observed
def test_isuct_at_its_defaults_keeps_a_prize_behind_observations_that_never_repeat(members):
    """UCB1 gives ln N runs to an action that earns nothing, and all may miss the prize."""
    world, missed = combination_lock(members), 0
    for seed in range(20):
        best, other = search(world, algorithm="isuct", iterations=1000, seed=seed).options
        if best.action == 0:
            assert (other.mean, other.visits) == (0, int(math.log(1000)))
            missed += 1
        else:
            assert best.mean > 0.5  # a search that could not plan on would earn 1/8
    assert missed <= stats.binom.ppf(0.999, 20, (7 / 8) ** int(math.log(1000)))


@every_algorithm
def test_legal_actions_differ_between_worlds(algorithm):
    def actions(state):
        return ["both", f"only {state[1]}"] if state[0] < 3 else []

    def step(state, action, rng):
        assert action in actions(state)
        return (state[0] + 1, rng.randrange(2)), float(action != "both")

    world = sim(actions, step, lambda rng: (0, rng.randrange(2)), observe=lambda s, p: None)
    assert search(world, algorithm=algorithm, iterations=500, seed=1).action == "both"


@every_algorithm
def test_each_player_maximises_their_own_return(algorithm):
    # Player 0 moves twice, then 1, then 2, whose best reply spoils what tempts the others.
    def payoffs(path):
        first, second, third, last = path
        if first == "safe":
            return (2 + (second == "risk"), 0, 0)
        return (9, 9, 0) if last == "safe" else (0, 5 * (third == "safe"), 9)

    def step(path, action, rng):
        path = (*path, action)
        return path, payoffs(path) if len(path) == 4 else [0, 0, 0]

    game = sim(lambda p: ["safe", "risk"] * (len(p) < 4), step, lambda rng: ())
    game.player = lambda path: (0, 0, 1, 2)[len(path)]
    options = {"algorithm": algorithm, "iterations": 5000, "seed": 1, "k": 1}
    if algorithm != "ispo":  # which spreads its visits too thinly to see so far
        assert search(game, **options).action == "safe"
    assert search(game, state=("safe",), **options).action == "risk"
    assert search(game, state=("risk", "risk"), **options).action == "safe"


def test_a_hidden_move_is_not_answered():
    def step(moves, action, rng):
        moves = (*moves, action)
        if moves == ("leave",):
            return (*moves, None), (-0.5, 0.5)
        return moves, (0, 0) if len(moves) < 2 else (-1, 1) if moves[0] == action else (1, -1)

    pennies = sim(lambda m: [["heads", "tails", "leave"], ["heads", "tails"], []][len(m)], step)
    pennies.initial_state, pennies.player = lambda rng: (), len
    assert search(pennies, seed=1).action == "leave"
    pennies.observe = lambda moves, player: len(moves)
    assert search(pennies, seed=1).action != "leave"


@every_algorithm
@pytest.mark.parametrize("seed", range(10))
def test_tic_tac_toe_blocks(algorithm, seed):
    game = load_simulator("tic_tac_toe", moves=[0, 4, 1])
    assert search(game, algorithm=algorithm, iterations=1000, seed=seed).action == 2


def test_luck_from_another_generator_is_not_frozen():
    own = Random(5)
    world = sim(lambda s: () if s else ("coin",), lambda s, a, rng: (1, float(own.random() < 0.5)))
    assert search(world, iterations=2000).options[0].mean == pytest.approx(0.5, abs=0.05)


def test_hash_seed_does_not_matter():
    program = """
from types import SimpleNamespace
from mcts_server import search
print(search(SimpleNamespace(
    initial_state=lambda rng: frozenset(),
    actions=lambda s: sorted(set("abcdef") - s) if len(s) < 4 else [],
    step=lambda s, a, rng: (s | {a, rng.choice("xyz")}, rng.random() * ord(a))
), seed=3, iterations=900).options)"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    }
    assert len(outputs) == 1


def test_memory_is_flat_over_many_searches():
    def used_after(searches):
        for seed in range(searches):
            search(worlds[seed % 2], iterations=3, seed=seed)
        gc.collect()
        return psutil.Process().memory_info().rss

    worlds = load_simulator("tiger"), bandit({0: 1, 1: 2})
    # A leak shows in both spans. The kernel may once fill out the heap to huge pages.
    assert np.diff([used_after(searches) for searches in (500, 10_000, 10_000)]).min() < 5e6


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_disaster_that_the_tree_has_met_is_not_overruled_by_lucky_pairs(seed):
    def step(left, action, rng):
        return left - 1, 0.5 if action == "safe" else -10_000 if rng.random() < 0.001 else 1

    gamble = sim(lambda left: ["safe", "gamble"] if left else [], step, lambda rng: 5)
    gamble.default_action = lambda left, rng: "safe"
    assert search(gamble, seed=seed).action == "safe"
