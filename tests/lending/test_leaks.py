"""What outlives reseed is found, and a test that could not be run is not passed."""

from random import Random

import pytest

from mcts_server import Replay, Turn
from mcts_server.analysis import compare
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
