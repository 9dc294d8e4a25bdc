"""An action that is listed or drawn twice is one option, and no better for that."""

from random import Random

import pytest

from mcts_server import Replay, SimulatorError, Turn, search


class Lent:
    """The first action pays 1, and the last is the script's."""

    def __init__(self, *listed):
        self.listed = listed

    def reset(self, seed):
        self.rng = Random(seed)
        return Turn(self.listed, default=self.listed[-1])

    def step(self, action):
        return Turn([], (action == self.listed[0]) + self.rng.random() / 10)

    def reseed(self, seed):
        self.rng.seed(seed)


class Kept:
    def initial_state(self, rng):
        return 0

    def actions(self, state):
        return [] if state else ["a", "b", "b", "c"]

    def step(self, state, action, rng):
        return 1, (action == "a") + rng.random() / 10


@pytest.mark.parametrize("algorithm", ["auto", "uct", "kspo"])
@pytest.mark.parametrize("simulator", [Kept(), Replay(Lent("a", "b", "b", "c"), 1)])
def test_an_action_that_is_listed_twice(simulator, algorithm):
    decision = search(simulator, iterations=200, seed=1, algorithm=algorithm)
    assert (decision.action, len(decision.options)) == ("a", 3)
    assert sum(option.visits for option in decision.options) == 200


def test_a_sampler_that_repeats_itself():
    class Sampling(Lent):
        def step(self, number):
            return Turn([], -abs(number - 3) + self.rng.random() / 10)

        def sample_action(self, rng):
            return rng.randint(0, 10)

    for seed in range(5):
        decision = search(Replay(Sampling(0), 1), iterations=1000, seed=seed)
        assert decision.action == min(
            (o.action for o in decision.options), key=lambda a: abs(a - 3)
        )


def test_an_empty_object_is_not_an_empty_list():
    decision = search(Replay(Lent({}, [], "a"), 1), iterations=60, seed=1)
    assert (decision.action, len(decision.options)) == ({}, 3)


@pytest.mark.parametrize("listed", [(0, False), ({"x": True}, {"x": 1})])
def test_actions_that_python_would_confuse_are_refused(listed):
    with pytest.raises(SimulatorError, match="count as equal"):
        search(Replay(Lent(*listed), 1), iterations=10)
