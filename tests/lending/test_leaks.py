"""What outlives reseed is found, and a test that could not be run is not passed."""

from random import Random

import pytest

from mcts_server import Replay, SimulatorError, Turn
from mcts_server.analysis import compare, play
from mcts_server.checks import check_simulator
from tests.lending.models import Guessing

CHECK = "nothing of the first seed outlives reseed"


@pytest.mark.parametrize("seed", range(5))
def test_a_hidden_value_is_found_behind_a_clock(seed):
    (warning,) = check_simulator(Guessing(redraws=False), seed=seed).warnings
    assert "can exploit what the first seed fixed" in warning.cause
    assert CHECK in check_simulator(Guessing(redraws=True), seed=seed).passed


def test_a_real_number_that_is_seen_and_matters_is_no_leak():
    class Priced(Guessing):
        def step(self, buy):
            return Turn([], buy * (self.rng.random() - self.price))

        def reset(self, seed):
            self.price = super().reset(seed).observation
            return Turn([0, 1], 0, self.price)

    report = check_simulator(Priced(redraws=True))
    assert not any("exploit" in warning.cause for warning in report.warnings)


def test_runs_that_are_never_alike_pass_nothing():
    class Named(Guessing):
        def reset(self, seed):
            return super().reset(seed)._replace(observation=f"run {Random(seed).random()}")

    report = check_simulator(Named(redraws=False))
    assert CHECK not in report.passed
    assert "could not be tested" in report.warnings[0].cause


def test_a_comparison_claims_no_gain_that_comes_of_a_leak():
    found = compare(Replay(Guessing(redraws=False), 1), episodes=40, iterations=20, seed=1)
    assert found.finding.startswith("No gain can be claimed")


class Late:
    """A coin is tossed, unseen, on the way to step `when`, and is guessed there."""

    def __init__(self, when, redraws):
        self.when, self.redraws = when, redraws

    def reset(self, seed):
        self.rng, self.now = Random(seed), 0
        return Turn([0, 1], 0, 0, 0)

    def step(self, guess):
        self.now += 1
        if self.now > self.when:
            return Turn([], (guess == self.coin) + self.rng.random() / 100)
        self.coin = self.rng.randrange(2) if self.now == self.when else None
        return Turn([0, 1], 0, self.now, 0)

    def reseed(self, seed):
        self.rng.seed(seed)
        if self.redraws:
            self.coin = self.rng.randrange(2)


@pytest.mark.parametrize("when", [3, 6, 25])
def test_a_leak_is_found_at_any_step(when):
    (warning,) = check_simulator(Late(when, redraws=False), runs=5).warnings
    assert f"up to step {when}," in warning.cause
    assert CHECK in check_simulator(Late(when, redraws=True), runs=5).passed


@pytest.mark.parametrize("seed", range(5))
def test_a_leak_is_found_after_all_runs_have_come_to_look_different(seed):
    class Noisy(Late):
        def step(self, guess):
            turn = super().step(guess)
            return turn._replace(observation=self.rng.random()) if self.now < self.when else turn

    (warning,) = check_simulator(Noisy(12, redraws=False), seed=seed).warnings
    assert "up to step 12," in warning.cause
    assert CHECK in check_simulator(Noisy(12, redraws=True), seed=seed).passed


def test_episodes_are_not_played_by_a_search_that_would_know_the_future():
    with pytest.raises(SimulatorError, match="would know its future"):
        play(Late(2, redraws=False), episodes=2, iterations=10)
    assert play(Late(2, redraws=False), "scripted", episodes=2).count == 2
    assert play(Late(2, redraws=True), episodes=2, iterations=10).count == 2
