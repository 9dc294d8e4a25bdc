import copy
import math
from random import Random

import numpy as np
import pytest

from benchmarks.search import games
from mcts_server import Planner, load_simulator, search
from mcts_server.engine.playouts import playouts
from mcts_server.simulators.seeding import step_rng
from tests.engine.test_cases import sim

TIGERS = [
    (games.Tiger, 0, lambda state: state[0]),
    (lambda: load_simulator("tiger"), "left", lambda state: state.tiger),
]


@pytest.mark.parametrize(("make", "left", "side"), TIGERS)
def test_belief_follows_bayes(make, left, side):
    planner = Planner(make(), particles=4000, seed=1)
    for heard in (1, 2):
        planner.update("listen", left)
        share = np.mean([side(world) == 0 for world in planner.worlds])
        assert share == pytest.approx(0.85**heard / (0.85**heard + 0.15**heard), abs=0.02)


def test_tiger_opens_once_two_readings_agree():
    planner, actions = Planner(load_simulator("tiger"), seed=1), []
    assert planner.decide() == search(load_simulator("tiger"), seed=1)
    for heard in ("left", "right", "left", "left"):
        actions.append(planner.decide().action)
        planner.update("listen", heard)
    twin = copy.copy(planner)
    assert [*actions, planner.decide().action] == ["listen"] * 4 + ["open_right"]
    assert twin.decide() == planner.decision


@pytest.mark.parametrize(("make", "left", "side"), TIGERS)
def test_episode_survives_observations_that_nothing_predicted(make, left, side, monkeypatch):
    monkeypatch.setattr("mcts_server.engine.belief._REBUILDING", 400)
    shares = set()
    planner = Planner(make(), particles=50, iterations=20, seed=1)
    with pytest.warns(UserWarning, match="nearest"):
        for step in range(100):
            planner.update("listen", f"growl {step}")
            shares.add(sum(side(world) == 0 for world in planner.worlds))
    assert len(shares) == 1  # what tells nothing moves no belief
    assert min(shares) > 0
    for _ in range(5):
        planner.update("listen", left)
    assert side(planner.sample(Random(0))) == 0
    assert planner.decide().iterations == 20


def test_visible_game_is_followed_through_the_opponents_moves():
    game = games.TicTacToe()
    planner, state = Planner(game, player=1, iterations=1000, seed=1), game.initial_state(None)
    for move in (0, 4, 1):
        state, _ = game.step(state, move, None)
        planner.update(move, state)
    assert planner.decide().action == 2


def test_rocksample_planner_never_sees_the_rocks():
    world = load_simulator("rocksample")
    states = [world.initial_state(Random(seed)) for seed in range(5)]
    assert len(set(states)) > 1
    assert len({world.observe(state, 0) for state in states}) == 1


@pytest.mark.parametrize("make", [games.TicTacToe, lambda: load_simulator("tic_tac_toe")])
def test_playouts_give_the_known_odds_of_random_tic_tac_toe(make):
    returns = playouts(make(), range(10_000)).returns[:, 0]
    assert np.mean(returns == 1) == pytest.approx(737 / 1260, abs=0.015)
    assert np.mean(returns == 0) == pytest.approx(8 / 63, abs=0.01)


@pytest.mark.parametrize("make", [games.Tiger, lambda: load_simulator("tiger", horizon=20)])
def test_an_episode_can_meet_the_luck_of_a_playout(make):
    tiger = make()
    door = tiger.actions(tiger.initial_state(Random(0)))[0]
    state, total = tiger.initial_state(step_rng(7, -1)), 0.0
    for time in range(20):
        state, reward = tiger.step(state, door, step_rng(7, time))
        total += 0.95**time * reward
    found = playouts(tiger, [7], first=[door] * 20)
    assert (found.returns[0, 0], found.steps[0]) == (pytest.approx(total), 20)


def test_what_is_seen_at_the_start_takes_no_step():
    walk = sim(lambda s: "a", lambda s, a, rng: (s + 1, 0), observe=lambda s, p: None, horizon=9)
    planner = Planner(walk, seed=1)
    planner.begin(None)
    assert set(planner.worlds) == {0}


def test_a_belief_recovers_a_place_that_resampling_had_lost():
    """Early readings make place 0 all but impossible. A later one all but proves it."""
    odds = {
        "early": lambda place: 1e-2 if place == 0 else 1,
        "late": lambda place: 1e9 ** (not place),
    }
    world = sim(lambda s: "a", lambda s, a, rng: (s, 0), lambda rng: rng.randrange(10), horizon=9)
    world.observe, world.likelihood = lambda s, p: None, lambda place, seen: odds[seen](place)
    for seed in range(10):
        planner = Planner(world, particles=100, seed=seed)
        for seen in "early", "early":
            planner.update("a", seen)
        assert planner.worlds.count(0) == 0
        planner.update("a", "late")
        assert planner.worlds.count(0) > 0.95 * len(planner.worlds)


def test_a_belief_in_a_random_walk_follows_the_kalman_filter():
    walk = sim(lambda s: "a", lambda s, a, rng: (s + rng.gauss(0, 1), 0), horizon=99)
    walk.observe = lambda state, player: None
    walk.likelihood = lambda place, seen: math.exp(-((seen - place) ** 2) / 2)
    for seed in range(5):
        rng, planner, mean, variance = Random(seed), Planner(walk, particles=500, seed=seed), 0, 0
        for _ in range(20):
            seen = rng.gauss(mean, math.sqrt(variance + 2))
            variance = gain = (variance + 1) / (variance + 2)
            mean += gain * (seen - mean)
            planner.update("a", seen)
            assert np.mean(planner.worlds) == pytest.approx(mean, abs=0.2)
            assert np.var(planner.worlds) == pytest.approx(variance, rel=0.35)
