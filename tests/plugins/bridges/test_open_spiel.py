from random import Random

import pytest

from mcts_plugins.bridges import OpenSpiel
from mcts_server import Error, Planner, search
from mcts_server.checks import check_simulator
from mcts_server.options import ALGORITHMS

pyspiel = pytest.importorskip("pyspiel")
JACK, QUEEN, KING = range(3)
PASS, BET = range(2)


def after(game, *actions):
    state = pyspiel.load_game(game).new_initial_state()
    for action in actions:
        state.apply_action(action)
    return state


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("history", [(), (PASS,), (BET,), (PASS, BET)])
def test_in_kuhn_poker_the_opponents_card_changes_no_decision(algorithm, history):
    for own in range(3):
        results = []
        for other in {JACK, QUEEN, KING} - {own}:
            state = after("kuhn_poker", *[own, other][:: -1 if len(history) % 2 else 1], *history)
            options = {"algorithm": algorithm, "iterations": 100, "seed": 1}
            results.append(search(OpenSpiel(state), **options).options)
            results.append(search(OpenSpiel("kuhn_poker"), state=state, **options).options)
        assert results[:2] == results[2:]


@pytest.mark.parametrize(
    ("own", "other", "action", "worth"), [(KING, JACK, BET, 2), (JACK, KING, PASS, -1)]
)
def test_a_king_calls_and_a_jack_folds(own, other, action, worth):
    best = search(OpenSpiel(after("kuhn_poker", other, own, BET)), iterations=100, seed=1).options[
        0
    ]
    assert (best.action, best.mean) == (action, pytest.approx(worth))


def test_it_blocks_in_tic_tac_toe_and_leaves_the_state_alone():
    state = after("tic_tac_toe", 0, 4, 1)
    assert search(OpenSpiel(state), iterations=1000, seed=1).action == 2
    assert state.history() == [0, 4, 1]


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("liars_dice", "cannot resample"),
        ("blackjack(x=1)", "Unknown parameter"),
        ("mfg_crowd_modelling", "mean-field"),
        ("goofspiel(imp_info=true)", "cannot resample"),
        ("negotiation", "generator of its own"),
        ("no_such_game", "Unknown game"),
    ],
)
def test_refusals(game, message):
    with pytest.raises(Error, match=message):
        OpenSpiel(game)


@pytest.mark.parametrize(
    "game",
    ["kuhn_poker", "leduc_poker", "pig(winscore=10)", "cliff_walking", "goofspiel(num_cards=4)"],
)
def test_it_keeps_to_the_contract(game):
    assert check_simulator(OpenSpiel(game), runs=5).problems == []


@pytest.mark.parametrize("player", [0, 1])
def test_a_simultaneous_move_is_the_equilibrium(player):
    """With stakes of 25, 50 and 5, each move's share is the stake between the other two."""
    options = search(OpenSpiel("matrix_brps", player), seed=1).options
    mixture = {option.action: option.probability for option in options}
    assert mixture == pytest.approx({0: 1 / 16, 1: 10 / 16, 2: 5 / 16}, abs=0.04)


def test_a_planner_does_not_see_a_move_made_at_the_same_time():
    game = OpenSpiel("matrix_rps")
    decisions = []
    for secret in range(3):
        state, _ = game.step(game.initial_state(Random(0)), secret, Random(0))
        planner = Planner(game, player=1, seed=1, iterations=2000)
        planner.update(secret, game.observe(state, 1))
        decisions.append(planner.decide())
    assert decisions[0] == decisions[1] == decisions[2]
    assert [o.probability for o in decisions[0].options] == pytest.approx([1 / 3] * 3, abs=0.04)
