"""The board games against OpenSpiel's, and RockSample against its definition."""

import math
from random import Random

import pytest

from mcts_server import load_simulator


@pytest.mark.parametrize("name", ["tic_tac_toe", "connect_four"])
def test_rules_agree_with_open_spiel(name):
    referee = pytest.importorskip("pyspiel").load_game(name)
    game, rng = load_simulator(name), Random(1)
    for _ in range(300):
        ours, theirs = game.initial_state(rng), referee.new_initial_state()
        while actions := game.actions(ours):
            assert (actions, game.player(ours)) == (theirs.legal_actions(), theirs.current_player())
            theirs.apply_action(action := rng.choice(actions))
            ours, rewards = game.step(ours, action, rng)
            assert list(rewards) == theirs.returns()
        assert theirs.is_terminal()


@pytest.mark.parametrize(("size", "rock", "distance"), [(7, 3, 6), (11, 10, math.hypot(9, 4))])
def test_rocksample_sensor(size, rock, distance):
    world, rng = load_simulator("rocksample", size=size), Random(1)
    accuracy, right = (1 + 2 ** (-distance / 20)) / 2, 0
    for _ in range(3000):
        state, _ = world.step(world.initial_state(rng), f"check_{rock}", rng)
        assert abs(state.belief[rock] - 0.5) == pytest.approx(accuracy - 0.5)
        right += (state.belief[rock] > 0.5) == (state.good >> rock & 1)
    assert right / 3000 == pytest.approx(accuracy, abs=0.02)


@pytest.mark.parametrize(("good", "prize"), [(0b10, 10), (0b01, -10)])
def test_rocksample_rewards(good, prize):
    world, rng, rewards = load_simulator("rocksample"), Random(1), []
    state = world.initial_state(rng)
    state.good = good
    for action in ["south", "south", "sample", *["east"] * 7]:
        state, reward = world.step(state, action, rng)
        rewards.append(reward)
    assert rewards == [0, 0, prize, 0, 0, 0, 0, 0, 0, 10]
    assert not world.actions(state)
