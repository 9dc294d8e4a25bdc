"""Every algorithm against answers found another way, through each kind of simulator."""

from functools import cache
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.search import games, problems
from mcts_server import load_simulator, search
from mcts_server.options import ALGORITHMS
from tests.engine.test_kinds import Plain


@cache
def minimax(state):
    game = games.TicTacToe()
    values = {}
    for action in game.actions(state):
        after, rewards = game.step(state, action, None)
        values[action] = rewards[state[1]] - max(minimax(after).values(), default=0)
    return values


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(5))
def test_expectimax_on_a_stochastic_problem(algorithm, seed):
    problem = problems.garnet(seed, states=5, actions=3, outcomes=2, horizon=2)
    exact = problem.action_values()
    decision = search(problem, algorithm=algorithm, iterations=400_000, k=40, seed=seed)
    assert exact[decision.action] == pytest.approx(exact.max(), abs=0.03)
    if algorithm != "uct":  # which cannot react to the first outcome
        assert decision.options[0].mean == pytest.approx(exact.max(), abs=0.2)
    if algorithm in ("auto", "isuct"):
        assert decision.options[0].mean == pytest.approx(exact.max(), abs=0.02)


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([1.0, 0.7]))
def test_auto_converges_to_the_exact_value(seed, hidden, discount):
    problem = problems.hidden_garnet(seed) if hidden else problems.garnet(seed, horizon=4)
    problem.discount = discount
    best = search(problem, iterations=30_000, seed=seed).options[0]
    exact = problem.action_values()
    assert exact[best.action] == pytest.approx(exact.max(), abs=0.03)
    assert best.mean == pytest.approx(exact.max(), rel=0.04)


@pytest.mark.parametrize("algorithm", ["auto", "isuct"])
def test_plain_methods_find_the_exact_value(algorithm):
    problem = problems.garnet(3, states=6, actions=2, outcomes=2, horizon=3, sights=2)
    best = search(Plain(problem), algorithm=algorithm, iterations=3000, seed=1).options[0]
    assert best.mean == pytest.approx(problem.action_values().max(), abs=0.08)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_solved_tic_tac_toe_positions(algorithm):
    rng, game, tested = Random(1), games.TicTacToe(), 0
    while tested < 12:
        state, moves = game.initial_state(rng), []
        while len(moves) < 4:
            moves.append(rng.choice(game.actions(state)))
            state, _ = game.step(state, moves[-1], rng)
        values = minimax(state)
        if len(set(values.values())) > 1:
            tested += 1
            options = {"algorithm": algorithm, "seed": tested}
            compiled = search(
                load_simulator("tic_tac_toe", moves=moves), iterations=50_000, **options
            )
            plain = search(game, state=state, iterations=3000, **options)
            assert values[compiled.action] == values[plain.action] == max(values.values())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(3))
def test_tiger_listens_at_even_odds_and_opens_when_sure(algorithm, seed):
    for left, horizon, action in ((0.5, 3, "listen"), (1.0, 1, "open_right")):
        tiger = load_simulator("tiger", left=left, horizon=horizon)
        assert search(tiger, algorithm=algorithm, seed=seed).action == action


def test_tiger_value_over_three_steps():
    # Listen twice, then open if both readings agree and listen again if not.
    agree_right, agree_wrong = 0.85**2, 0.15**2
    last = 10 * agree_right - 100 * agree_wrong - (1 - agree_right - agree_wrong)
    best = search(load_simulator("tiger", horizon=3), iterations=300_000, seed=1).options[0]
    assert best.mean == pytest.approx(-1.95 + 0.95**2 * last, abs=0.15)


@pytest.mark.parametrize("algorithm", ["auto", "uct"])
def test_joint_orders_in_the_reports_duel(algorithm):
    duel = load_simulator("firefight", duel="report")
    decision = search(duel, algorithm=algorithm, iterations=200_000, seed=1)
    assert len(decision.action) == len(decision.parts) == 2
    assert decision.options[0].action == decision.action
    value = duel.exact(duel.initial_state(Random(0)), decision.action)
    assert value == pytest.approx(0.2531738132385121, abs=0.01)


def test_standard_errors_cover_the_truth():
    class Noisy:
        initial_state = staticmethod(lambda rng: 0)
        actions = staticmethod(lambda state: [] if state else ["go"])
        step = staticmethod(lambda state, action, rng: (1, rng.gauss(3, 2)))

    found = [
        search(Noisy(), algorithm="uct", iterations=100, seed=s).options[0] for s in range(200)
    ]
    assert np.mean([o.stderr for o in found]) == pytest.approx(0.2, rel=0.03)
    assert 0.9 <= np.mean([abs(o.mean - 3) < 1.98 * o.stderr for o in found]) <= 0.99
