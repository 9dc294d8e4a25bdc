import numpy as np
import pytest

from mcts_server.measures import Summary
from mcts_server.samples import Sample
from mcts_server.statistics import Chance


def summarise(measures, **ranges):
    return Summary([measures]).estimates(Chance.SIMULATOR, ranges)


def test_a_measure_is_averaged_over_the_runs_that_have_it():
    found = summarise({"time": np.array([10, np.nan, 30]), "never": np.full(3, np.nan)})
    assert (found["time"].mean, found["time"].count) == (20, 2)
    assert "never" not in found


def test_the_exchange_ratio_is_of_the_means_and_needs_a_loss():
    enemy = np.array([4.0, 0, 2])
    found = summarise({"enemy_losses": enemy, "own_losses": np.array([0.0, 2, 1])})
    assert found["exchange_ratio"].mean == 2
    assert "exchange_ratio" not in summarise({"enemy_losses": enemy, "own_losses": np.zeros(3)})


def test_what_never_or_always_happened_is_still_in_doubt():
    found = summarise({"never": np.zeros(100), "always": np.ones(100)})
    unseen = 1 - 0.025**0.01  # Clopper and Pearson's bound
    assert (found["never"].low, found["never"].high) == pytest.approx((0, unseen))
    assert (found["always"].low, found["always"].high) == pytest.approx((1 - unseen, 1))


@pytest.mark.parametrize("chance", [0.001, 0.01, 0.1, 0.5, 0.99])
def test_intervals_cover_a_count_however_rare(chance):
    runs = np.random.default_rng(0).binomial(3, chance, (1000, 100)).astype(float)
    found = summarise({str(number): row for number, row in enumerate(runs)}).values()
    assert np.mean([e.low <= 3 * chance <= e.high for e in found]) >= 0.93


def test_differences_are_paired():
    luck = np.random.default_rng(0).normal(size=200)
    baseline = Sample(luck, luck, {"a": np.where(luck > 0, luck, np.nan)})
    gaps = Sample(luck, luck, {"a": luck + 1, "b": luck}).differences(baseline)
    assert list(gaps) == ["a"]
    assert (gaps["a"].mean, gaps["a"].count) == (pytest.approx(1), np.sum(luck > 0))
    assert gaps["a"].stderr < 1e-9


@pytest.mark.parametrize("chance", [0.001, 0.01, 0.03])
def test_a_stated_range_covers_a_rare_loss_among_values_that_all_differ(chance):
    rng = np.random.default_rng(0)
    runs = rng.random((300, 100)) - 1000 * (rng.random((300, 100)) < chance)
    found = [summarise({"cost": row}, cost=(-1000, 1))["cost"] for row in runs]
    assert np.mean([e.low <= 0.5 - 1000 * chance <= e.high for e in found]) >= 0.93


def test_an_interval_stays_within_a_stated_range():
    found = summarise({"share": np.array([0.1, 0.6])}, share=(0, 1))["share"]
    assert (found.low, found.high) == (0, 1)
