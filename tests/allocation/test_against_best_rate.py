"""The approximation beside the simplest policy that might do as well."""

import numpy as np

from benchmarks.allocation_quality import losses
from benchmarks.duels import FAMILIES


def test_it_loses_under_a_quarter_of_what_best_rate_fire_loses():
    found = [losses(make(4, 5, seed)) for make in FAMILIES.values() for seed in range(2000, 2008)]
    ours, _, naive = np.mean([list(each.values()) for each in found], axis=0)
    assert ours < naive / 4
