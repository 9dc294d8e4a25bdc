from random import Random

import pytest

from mcts_server import Replay, Turn
from mcts_server.analysis import compare
from tests.analysis.toys import Forks, LentForks, near


@pytest.mark.parametrize("simulator", [Forks(), LentForks()])
def test_search_is_compared_with_the_script_on_the_same_runs(simulator):
    found = compare(simulator, episodes=50, iterations=60, seed=1)
    assert near(found.gain, 0.53)
    assert (found.search.runs.returns >= found.script.runs.returns).all()  # the dice are the same
    assert found.finding.startswith("Search does better")
    assert found.finding in found.html()


class Long:
    """Of 50 decisions, each can earn 1 more than the script's. A search looks 5 ahead."""

    horizon = 5

    def reset(self, seed):
        self.time = self.earned = 0
        return self.turn(0)

    def turn(self, reward):
        self.earned += reward
        actions = [0, 1] if self.time < 50 else []
        return Turn(actions, reward, self.time, 0, measures={"earned": self.earned})

    def step(self, action):
        self.time += 1
        return self.turn(1 + action)

    def reseed(self, seed):
        pass


def test_the_horizon_of_a_lent_simulator_ends_no_episode():
    found = compare(Replay(Long(), seed=1), episodes=2, iterations=30, seed=1).json()
    assert (found["script"]["mean"], found["gain"]["mean"]) == (50, 50)
    assert found["differences"]["earned"]["mean"] == 50


class Leaky(LentForks):
    """Its dice are cast at the start, and `reseed` does not cast them again."""

    def reset(self, seed):
        self.roads = Random(seed).choices(["low", "high"], k=3)
        return super().reset(seed)

    def step(self, action):
        self.state += (action,)
        return self.turn(float(action == [self.roads[len(self.state) - 1]]))


def test_no_gain_is_claimed_where_a_search_sees_the_future():
    found = compare(Leaky(), episodes=10, iterations=30, seed=1)
    assert found.gain.low > 0
    assert found.finding.startswith("No gain can be claimed")
