"""An opponent who cannot see a choice can exploit any fixed one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.search.secrets import MATRICES, THREE_AXES, Matrix, mixture
from mcts_server import Planner, Replay, load_simulator, search
from tests.engine.test_cases import sim
from tests.engine.test_kinds import Lent, Nim
from tests.engine.test_properties import features, random_simulator


@pytest.mark.parametrize("name", list(MATRICES)[:4])
def test_a_best_reply_takes_little(name):
    game = MATRICES[name]
    decision = search(game, seed=1)
    chosen = decision.options[0]
    assert game.shortfall(mixture(decision)) < 0.02
    assert abs(chosen.mean - game.worth) < 2 * chosen.stderr


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(2, 5), st.integers(1, 2))
def test_any_small_matrix_game(seed, rows, columns, threads):
    game = Matrix(np.random.default_rng(seed).normal(size=(rows, columns)) * 10.0 ** (seed % 7 - 3))
    decision = search(game, iterations=2000 * threads, seed=seed, threads=threads)
    assert sum(mixture(decision).values()) == pytest.approx(1)
    assert decision.options[0].probability > 0
    assert game.shortfall(mixture(decision)) < 0.06


def test_the_action_is_drawn_by_its_probability():
    decisions = [search(Matrix([[3, 0], [0, 1]]), iterations=100, seed=s) for s in range(400)]
    stated = np.mean([mixture(decision)[1] for decision in decisions])
    assert 0.6 < stated < 0.85  # 0.75 at the equilibrium
    assert np.mean([decision.action for decision in decisions]) == pytest.approx(stated, abs=0.07)


@pytest.mark.parametrize("ruin", [1e3, 1e6])
@pytest.mark.parametrize("seed", range(3))
def test_a_ruinous_option_spoils_no_mixture(ruin, seed):
    decision = search(Matrix([[0.1, 0.9], [0.7, 0.3], [-ruin, -ruin]]), seed=seed)
    assert mixture(decision) == pytest.approx({0: 1 / 3, 1: 2 / 3, 2: 0}, abs=0.05)
    assert decision.options[0].mean == pytest.approx(0.5, abs=0.01)


def test_a_lent_game_is_mixed_too():
    game = Matrix(THREE_AXES)
    assert game.shortfall(mixture(search(Replay(Lent(game), 1), iterations=4000, seed=1))) < 0.03


@pytest.mark.parametrize("algorithm", ["auto", "isuct"])
@pytest.mark.parametrize(
    "make",
    [
        lambda: Matrix([[1, 2, 3], [0, 5, -1], [0.5, 0, 9]]),  # the first row is best whatever
        lambda: Nim(12),  # all lose, but each is seen
        lambda: load_simulator("tiger"),
        lambda: load_simulator("firefight", blue=6, red=6),
        lambda: load_simulator("firefight", duel="report"),
    ],
)
def test_a_choice_that_nobody_can_exploit_is_certain(make, algorithm):
    decision = search(make(), iterations=1000, seed=1, algorithm=algorithm)
    for chosen, *others in (decision.options, *decision.parts):
        assert (chosen.probability, sum(other.probability for other in others)) == (1, 0)


@pytest.mark.parametrize(("toll", "right"), [(0.4, "enter"), (0.55, "leave")])
def test_a_later_guessing_game_counts_at_its_value(toll, right):
    inner = Matrix(THREE_AXES)  # worth 0.473

    def step(state, action, rng):
        if state is None:
            return ((), (0, 0)) if action == "enter" else ((0, 0), (toll, -toll))
        return inner.step(state, action, rng)

    game = sim(lambda s: ("enter", "leave") if s is None else inner.actions(s), step, players=2)
    game.initial_state = lambda rng: None
    game.player = lambda state: 0 if state is None else inner.player(state)
    game.observe = lambda state, player: state and len(state)
    options = search(game, seed=1).options
    assert (options[0].action, options[0].probability) == (right, 1)
    assert {o.action: o.mean for o in options}["enter"] == pytest.approx(inner.worth, abs=0.02)


def test_a_joint_action_is_mixed_as_a_whole():
    """Two units must go the same way, and the enemy guards the left three times as well."""

    def step(moves, action, rng):
        moves, payoff = (*moves, action), 0
        if len(moves) == 3:
            payoff = -9 if moves[0] != moves[1] else -[3, 1][action] * (action == moves[0])
        return moves, (payoff, -payoff)

    game = sim(lambda moves: (0, 1) * (len(moves) < 3), step, lambda rng: (), players=2)
    game.player, game.pending = lambda moves: len(moves) // 2 % 2, lambda moves: len(moves) == 1
    game.observe = lambda moves, player: len(moves)
    found = mixture(search(game, seed=1))
    assert found == pytest.approx({(0, 0): 0.25, (1, 1): 0.75}, abs=0.02)


def test_a_planner_is_not_told_a_secret_move_but_does_see_an_open_one():
    for seen, believed in (len, {0, 1, 2}), (tuple, {2}):
        game = Matrix(THREE_AXES)
        game.observe = lambda moves, player, seen=seen: seen(moves)
        planner = Planner(game, player=1, seed=1)
        planner.update(2, seen((2,)))
        assert {moves[0] for moves in planner.worlds} == believed


@given(features, st.integers(1, 400), st.booleans())
def test_any_game_with_secrets_has_probabilities_that_add_up(features, budget, lent):
    seed, _, *rest = features
    game, _ = random_simulator(seed, 2, *rest, chance=0.1)
    game.players, game.observe = 2, lambda state, player: None
    if lent and not hasattr(game, "pending"):
        game = Replay(Lent(game), 1)
    decision = search(game, iterations=budget, seed=seed)
    assert decision.options[0].probability > 0
    assert sum(option.probability for option in decision.options) == pytest.approx(1)
    assert search(game, iterations=budget, seed=seed) == decision
