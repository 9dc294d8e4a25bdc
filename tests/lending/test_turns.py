"""A lent simulator has all that a local one has, and is asked for no more than is needed."""

import random
from random import Random

import numpy as np
import pytest

from mcts_server import Error, Replay, Turn, search
from mcts_server.analysis import compare
from mcts_server.engine.playouts import playouts
from tests.lending.models import Counter, Global, Investing, Looping, Nim, Pacing, Saving, Squad


def means(decision):
    return {option.action: option.mean for option in decision.options}


def test_a_value_replaces_the_rollout_and_priors_prune():
    assert means(search(Replay(Investing(), 1, decisions=1), iterations=30)) == pytest.approx(
        {"spend": 1, "save": 5, "burn": 9}
    )
    assert search(Replay(Investing(), 1, decisions=1), iterations=30, prune=2).action == "save"


@pytest.mark.parametrize(("history", "best"), [([], 1), ([2], 2), ([1, 2], 1)])
def test_each_player_seeks_their_own_reward(history, best):
    for simulator in Nim(), Looping(Nim()):
        assert search(Replay(simulator, 1, history), iterations=600, seed=1).action == best


@pytest.mark.parametrize("units", [2, 5])
def test_a_joint_action_is_a_tuple_of_parts(units):
    decision = search(Replay(Squad(units), 1), iterations=600, seed=1)
    assert decision.action == tuple((unit, unit % 3) for unit in range(units))


def test_no_time_passes_within_a_joint_action():
    runs = playouts(Replay(Squad(3), 1), [1], first=[(0, 0), (1, 1), (2, 0)])
    assert runs.returns[0, 0] == 2 + 0.5 * 1


def test_rivals_are_compared_over_the_same_simulated_time():
    here = Replay(Pacing(), 1, decisions=1, lookahead_time=10)
    assert means(search(here, iterations=20)) == pytest.approx({"slow": 20, "quick": 21})
    with pytest.raises(Error, match=r"Turn\(time="):
        search(Replay(Counter(), 1, lookahead_time=10), iterations=5)


def test_the_horizon_limits_the_look_ahead_and_never_an_episode():
    assert search(Replay(Counter(horizon=5), 1), iterations=50).options[0].mean < 10
    runs = playouts(Replay(Counter(horizon=5), 1), range(100), measures=True)
    assert runs.returns.mean() == pytest.approx(2 + 50 * 0.5, abs=0.7)
    assert set(runs.measures["made"]) == {50}
    gain = compare(Replay(Saving(12, horizon=2), 1), episodes=4, iterations=24, seed=1).gain
    assert gain.mean == pytest.approx(12)


@pytest.mark.parametrize("kind", [Counter, Saving])
def test_steps_counts_all_that_the_model_was_asked(kind):
    model = kind(horizon=5)
    decision = search(Replay(model, 1, [0] * 30), iterations=40)
    assert decision.steps == model.calls


def test_a_model_that_has_been_seen_to_repeat_is_not_proved_again():
    model = Counter(horizon=5)
    first, second = (search(Replay(model, 1, [0] * 3), iterations=8).steps for _ in "12")
    assert second == 3 + 8 * (3 + 5) + 3 < first


@pytest.mark.parametrize("dress", [lambda model: model, Looping])
def test_snapshots_change_the_cost_and_nothing_else(dress):
    history, options = [0, 1] * 100, {"iterations": 60, "seed": 1}
    replays = [Replay(dress(kind(500, 5)), 3, history) for kind in (Saving, Counter)]
    first = search(replays[0], **options)  # with the checks, which are made once
    saving, restarting = (search(replay, **options) for replay in replays)
    assert first == saving == restarting
    assert saving.steps == 200 + 60 * 5 < 60 * 200 < restarting.steps


def test_an_incomplete_snapshot_is_named():
    class Forgetful(Saving):
        def restore(self, snapshot):
            self.made = snapshot[0]

    with pytest.raises(Error, match="A snapshot must hold all state"):
        search(Replay(Forgetful(), 1, [0]), iterations=5)


def test_nothing_is_thrown_through_a_loop_that_can_stop():
    model = Looping(Counter(horizon=3))
    with pytest.raises(Error, match="step 1 of the history"):
        search(Replay(model, 1, [0, 7]))
    assert search(Replay(model, 1, [0]), iterations=40).action == 1


def test_a_stop_that_does_not_stop_is_named():
    class Deaf:
        horizon = 1

        def run(self, seed, decider):
            while True:
                decider.choose(Turn([0, 1]))

        def stop(self):
            pass

    with pytest.raises(Error, match=r"stop\(\) did not end"):
        search(Replay(Deaf(), 1))


def test_a_search_leaves_the_global_generators_alone():
    def draws():
        return random.random(), np.random.random()

    Global().reseed(5)
    expected = draws()
    Global().reseed(5)
    search(Replay(Global(), 1, [1]), iterations=20)
    assert draws() == expected


def test_a_method_that_belongs_in_the_turn_gets_a_word():
    class Valued(Counter):
        def value(self, state):
            return 0

    with pytest.warns(UserWarning, match=r"Turn\(\.\.\., value="):
        search(Replay(Valued(3), 1), iterations=4)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"priors": [1.0]}, "2 actions, but 1 priors"),
        ({"reward": {"mine": 1}}, "not a finite number"),
        ({"value": float("inf")}, "value is inf"),
        ({"player": 1}, "one for each player"),
        ({"player": -1}, "player -1"),
        ({"player": "red"}, "player"),
        ({"observation": Random()}, "not JSON"),
        ({"measures": {"losses": "few"}}, "measure"),
        ({"priors": ["high", "low"]}, "priors"),
        ({"actions": {0, 1}}, "actions"),
        ({"actions": None}, "actions"),
    ],
)
def test_a_turn_that_breaks_the_contract_is_named(fields, message):
    class Wrong(Counter):
        def turn(self, reward):
            return super().turn(reward)._replace(**fields if self.made < 3 else {"actions": []})

    with pytest.raises(Error, match=message):
        search(Replay(Wrong(3, horizon=2), 1), iterations=8)
