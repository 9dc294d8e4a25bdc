"""The volley of `cvo`, against brute force and plain greedy."""

from itertools import product

import numpy as np
import pytest

from benchmarks.volleys import greedy, ours, surviving
from mcts_server.engagement import Engagement
from mcts_server.engine.playouts import playouts
from mcts_server.scenario import Entity, Scenario, Weapon


def instance(seed, shooters, targets):
    rng = np.random.default_rng(seed)
    return rng.random((shooters, targets)), rng.uniform(1, 100, targets)


def best_by_brute_force(kills, values):
    every = np.array(list(product(range(len(values)), repeat=len(kills))))
    left = np.tile(values, (len(every), 1))
    for shooter, targets in enumerate(every.T):
        left[np.arange(len(every)), targets] *= 1 - kills[shooter, targets]
    return left.sum(axis=1).min()


@pytest.mark.parametrize(
    ("shooters", "targets", "loss"), [(6, 4, 1e-12), (6, 6, 0.02), (9, 3, 0.02)]
)
def test_it_is_exact_on_few_assignments_and_close_on_more(shooters, targets, loss):
    for seed in range(10):
        kills, values = instance(seed, shooters, targets)
        best = best_by_brute_force(kills, values)
        assert surviving(kills, values, ours(kills, values)) - best <= loss * (values.sum() - best)


@pytest.mark.parametrize(("shooters", "targets"), [(20, 40), (40, 40), (60, 20)])
def test_it_beats_greedy(shooters, targets):
    for seed in range(10):
        kills, values = instance(seed, shooters, targets)
        found, rival = (surviving(kills, values, way(kills, values)) for way in (ours, greedy))
        assert found <= rival


def test_it_never_trails_greedy_where_weapons_and_targets_are_of_few_kinds():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        kinds, values = rng.random((3, 3)), rng.uniform(1, 100, 12)
        kills = kinds[np.ix_(rng.integers(3, size=16), rng.integers(3, size=12))]
        found, rival = (surviving(kills, values, way(kills, values)) for way in (ours, greedy))
        assert found <= rival * (1 + 1e-9)


def test_sure_kills_are_not_wasted():
    kills, values = np.ones((60, 20)), np.ones(20)
    assert surviving(kills, values, ours(kills, values)) == 0


def test_a_gun_leaves_its_best_target_to_one_that_has_no_other():
    """Three pairs of guns, in each of which no one gun gains by changing from the wrong targets."""
    entities = []
    for pair in range(3):
        dear, cheap = f"dear{pair}", f"cheap{pair}"
        for name, chances in (f"even{pair}", (0.8, 0.8)), (f"keen{pair}", (0.9, 0.3)):
            kills = {"*": 0.01, dear: chances[0], cheap: chances[1]}
            gun = Weapon(name, 500, 10, kills, rounds=1)
            entities.append(Entity(name, "Blue", 0, 0, weapons=[gun], value=0))
        for name, value in (dear, 10), (cheap, 9):
            entities.append(Entity(name, "Red", 0, 100, name, value=value, detected=True))
    sim = Engagement(Scenario(entities, stop_time=5)).against(policy="cvo")
    destroyed = 57 * playouts(sim, np.arange(2000), policy="cvo").returns.mean()
    assert destroyed == pytest.approx(3 * (0.9 * 10 + 0.8 * 9), abs=0.7)


def test_the_shots_at_one_entity_are_spread_over_its_elements():
    """Three sure shots kill three of five who are each worth 5, and leave him who is worth 4."""
    gun = Weapon("gun", 500, 10, {"*": 1}, rounds=1)
    entities = [Entity(f"B{n}", "Blue", 0, 0, weapons=[gun], value=0) for n in range(3)]
    entities.append(Entity("squad", "Red", 0, 100, value=5, strength=5, detected=True))
    entities.append(Entity("man", "Red", 0, 100, value=4, detected=True))
    sim = Engagement(Scenario(entities, stop_time=5)).against(policy="cvo")
    assert 29 * playouts(sim, np.arange(20), policy="cvo").returns.mean() == pytest.approx(15)
