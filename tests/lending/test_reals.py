"""Actions and observations that are real numbers, lent and as a Python simulator."""

import pytest

from mcts_server import Advisor, Replay, search
from mcts_server.analysis import explain
from tests.lending.models import Aiming, Listening


@pytest.mark.parametrize("algorithm", ["auto", "isuct", "kspo"])
def test_a_search_samples_actions_and_more_with_more_runs(algorithm):
    replay = Replay(Aiming(), 1, [0.25])
    few, many = (search(replay, iterations=n, seed=1, algorithm=algorithm) for n in (100, 2500))
    assert many.action == pytest.approx(0.7, abs=0.1)
    assert 5 < len(few.options) < len(many.options) < 200
    assert all(0 <= option.action <= 1 for option in many.options)


def test_an_advisor_takes_a_sampled_action_though_one_is_listed():
    turn = (live := Aiming()).reset(1)
    with Advisor(Aiming, 1, copies=1, iterations=400) as advisor:
        while turn.actions:
            turn = live.step(advisor.choose(turn))
    assert advisor.history == pytest.approx([0.7, 0.7], abs=0.2)


def test_an_explanation_prices_an_action_that_is_not_listed():
    found = explain(Replay(Aiming(), 1, [0.25, 0.5]), replications=100, iterations=50, seed=1)
    assert found.decisions[0].taken.value.mean == pytest.approx(-0.45 - 0.7, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_a_search_learns_to_act_on_a_real_valued_reading(seed):
    decision = search(Replay(Listening(), 1), iterations=3000, seed=seed)
    assert decision.action == "listen"
    assert 0.5 < decision.options[0].mean < 1  # the best policy earns 0.954


def test_an_action_that_no_run_has_drawn_yet_lends_nothing_to_a_listed_one():
    for iterations in range(60, 400, 20):
        assert search(Replay(Aiming(), 1, [0.25]), iterations=iterations, seed=1).action > 0.3
