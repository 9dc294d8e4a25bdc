"""Games that can go on for ever, and priors that mask actions."""

import math

import pytest

from mcts_server import search
from tests.engine.test_cases import sim


def perpetual(checks, way_out, toll=0.0):
    """Player 0 may end the game for `way_out`, or go round a cycle of forced replies."""

    def step(state, action, rng):
        if action == "end":
            return None, (way_out, -way_out)
        return (state + 1) % (2 * checks), (-toll, toll)

    def actions(state):
        return () if state is None else ("flee",) if state % 2 else ("end", "check")

    return sim(actions, step, player=lambda state: (state or 0) % 2, players=2)


@pytest.mark.parametrize("checks", [1, 2, 5])
@pytest.mark.parametrize("way_out", [-1, -0.3, 0.3])
def test_a_draw_by_repetition_beats_a_loss_and_not_a_win(checks, way_out):
    best = search(perpetual(checks, way_out), seed=1).options[0]
    assert best.mean == pytest.approx(max(way_out, 0), abs=0.05)
    assert best.action == "check" or way_out > 0


def test_a_cycle_that_costs_something_is_no_draw():
    assert search(perpetual(1, -1, toll=0.1), seed=1).action == "end"


@pytest.mark.parametrize("length", [3, 5, 9])
@pytest.mark.parametrize("members", [{}, {"max_return": 1}])
def test_a_won_game_is_finished(length, members):
    def step(state, action, rng):
        place = max(state[0] + action, 0)
        return (place, 1 - state[1]), (place == length, -(place == length))

    def actions(state):
        return () if state[0] == length else (0,) if state[1] else (-1, 0, 1)

    walk = sim(actions, step, player=lambda state: state[1], players=2, **members)
    for place in range(length):
        assert search(walk, state=(place, 0), iterations=500, seed=place).action == 1


@pytest.mark.parametrize("mask", [-1e4, -1e9, -3e38])
@pytest.mark.parametrize("masked", [1, 15])
def test_a_very_low_prior_is_as_minus_infinity(mask, masked):
    def options(mask):
        world = sim(lambda s: range(20 * (s < 3)), lambda s, a, rng: (s + 1, rng.gauss(0, 1)))
        world.prior = lambda state, action: mask if action < masked else action % 4 - 1.0
        return search(world, iterations=200, bias=10, seed=1).options

    assert options(mask) == options(-math.inf)
