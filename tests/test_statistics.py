import numpy as np
import pytest
from scipy import stats

from mcts_server.statistics import Estimate, estimate, proportion, ratio, seeds


def test_symmetric_values_get_students_interval():
    values = np.array([1.0, 2, 4, 6, 7])
    found = estimate(values)
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 4, 4, stats.sem(values)))


@pytest.mark.parametrize("wins", [5, 30, 190])
def test_a_proportion_gets_nearly_wilsons_interval(wins):
    found = estimate(np.arange(200) < wins)
    wilson = stats.binomtest(wins, 200).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(wilson), abs=0.002)


@pytest.mark.parametrize("chance", [0.002, 0.01, 0.03, 0.1, 0.5, 0.98])
def test_exact_coverage_of_a_rare_outcome(chance):
    found = [estimate(np.arange(100) < wins, (0, 1)) for wins in range(101)]
    covers = [e.low <= chance <= e.high for e in found]
    assert stats.binom.pmf(range(101), 100, chance)[covers].sum() > 0.92


def test_a_large_offset_costs_no_digits():
    values = np.random.default_rng(0).exponential(size=500)
    assert estimate(values + 1e9).margin == pytest.approx(estimate(values).margin, rel=1e-6)


def test_one_value_has_no_interval_and_equal_values_no_doubt():
    assert estimate([3]).json() == {"mean": 3, "low": None, "high": None}
    assert estimate([0.1] * 7).json() == {"mean": 0.1, "low": 0.1, "high": 0.1}


def test_a_seed_depends_on_its_number_alone():
    assert seeds(7, 0, 0, 100)[40:60].tolist() == seeds(7, 0, 40, 60).tolist()
    assert len({*seeds(7, 0, 0, 100), *seeds(7, 1, 0, 100), *seeds(8, 0, 0, 100)}) == 300


def test_only_supported_digits_are_shown():
    assert f"{Estimate(0.12345, -0.0001, 0.25, 0.06, 9):+}" == "+0.12 (+0.00 to +0.25)"
    assert str(Estimate(12345.6, 12000.1, 12700.9, 1, 9)) == "12,346 (12,000 to 12,701)"


@pytest.mark.parametrize("wins", [0, 5, 200])
def test_a_count_of_successes_gets_wilsons_interval(wins):
    found = proportion(wins, 200)
    wilson = stats.binomtest(wins, 200).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(wilson))


@pytest.mark.parametrize("count", [9, 99, 100, 5000])
@pytest.mark.parametrize("tail", [0.025, 1e-5])
def test_a_stored_mean_gets_students_interval(count, tail):
    found = Estimate.of(4, 0.5, count, tail)
    exact = stats.t.interval(1 - 2 * tail, count - 1, 4, 0.5)
    assert (found.low, found.high) == pytest.approx(exact, rel=1e-7)


@pytest.mark.parametrize("chance", [0.05, 0.3, 0.7])
def test_the_interval_of_a_ratio_covers_it(chance):
    rng, hits = np.random.default_rng(0), 0
    for _ in range(600):
        lost = rng.binomial(4, chance, 100)
        killed = rng.binomial(8 - 2 * lost, 0.5)  # fewer, the more are lost
        found = ratio(estimate(killed), estimate(lost), estimate(killed + lost))
        hits += found.low <= (1 - chance) / chance <= found.high
    assert hits / 600 >= 0.93


def test_a_ratio_to_what_may_be_zero_has_no_upper_end():
    lost, killed = np.array([0, 1, 2]), np.array([5, 5, 5])
    found = ratio(estimate(killed), estimate(lost), estimate(killed + lost))
    assert found.low == pytest.approx(5 / estimate(lost).high)
    assert found.mean == 5
    assert found.json()["high"] is None
