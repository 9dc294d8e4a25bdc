"""A `return_range` that a run breaks is an error, and one that holds is not."""

from types import SimpleNamespace

import pytest

from mcts_server import Replay, SimulatorError, Turn, search
from mcts_server.analysis import compare, play
from tests.lending.models import Looping


class Paid:
    """It is paid 1 at the start and after each of three decisions: 1 + 1 + 0.5 + 0.25 in all."""

    discount = 0.5

    def reset(self, seed):
        self.left = 3
        return Turn([0, 1], 1.0, default=0)

    def step(self, action):
        self.left -= 1
        return Turn([0, 1] * bool(self.left), 1.0, default=0)

    def reseed(self, seed):
        pass


@pytest.mark.parametrize("dress", [lambda model: model, Looping])
@pytest.mark.parametrize("history", [[], [0, 1]])
def test_a_search_tests_the_return_of_each_whole_run(dress, history):
    model = dress(Paid())
    model.discount, model.return_range = 0.5, (2.75, 3)
    assert search(Replay(model, 1, history), iterations=10).iterations
    model.return_range = 0, 2
    with pytest.raises(SimulatorError, match=r"return was 2\.75, outside its range of 0 to 2"):
        search(Replay(model, 1, history), iterations=10)


def test_a_run_that_a_look_ahead_cuts_short_is_not_judged():
    model = Paid()
    model.return_range = 2.75, 3
    assert search(Replay(model, 1), iterations=10, lookahead=1).options[0].mean == 1


@pytest.mark.parametrize("work", [play, compare])
def test_episodes_of_any_simulator_are_tested(work):
    model = SimpleNamespace(
        initial_state=lambda rng: 0,
        actions=lambda state: [] if state else [0, 1],
        step=lambda state, action, rng: (1, -5.0),
        return_range=(0, 1),
    )
    with pytest.raises(SimulatorError, match="return was -5, outside its range of 0 to 1"):
        work(model, episodes=2, iterations=10)
