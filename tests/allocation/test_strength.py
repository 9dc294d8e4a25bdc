"""An entity of strength n is n entities in its place."""

from dataclasses import replace
from functools import cache
from random import Random

import pytest

from benchmarks.battles import at_rest
from mcts_server import Error
from mcts_server.allocation import Choice, Duel, Unit, solve
from mcts_server.engagement import Engagement, scenario_duel
from mcts_server.scenario import ANY, Entity, Scenario, Weapon
from tests.allocation.oracle import BruteForce


def generated(seed, entities, strength):
    """Few types and places, so that some entities are alike, and some share a shell."""
    rng = Random(seed)

    def weapon(name):
        kills = {kind: rng.choice([0, 0.1, 0.3, rng.random()]) for kind in "ab"}
        return Weapon(name, 500, rng.choice([2, 5]), kills, lethal_radius=rng.choice([0, 40]))

    def entity(name, side):
        traits = {"strength": rng.randint(1, strength), "dug_in": rng.random() < 0.2}
        x, kind = rng.choice([0, 30, 100]), rng.choice("ab")
        return Entity(name, side, x, 0, kind, weapons=arms[kind], detected=True, **traits)

    arms = {"a": [weapon("one")], "b": [weapon("two"), weapon("three")]}
    return Scenario([entity(f"{s}{n}", s) for s in ("Blue", "Red") for n in range(entities)])


def singly(scenario):
    return Scenario(
        [
            replace(e, id=f"{e.id}.{n}", strength=1)
            for e in scenario.entities
            for n in range(e.strength)
        ]
    )


def both_ways(scenario, **options):
    return [solve(scenario_duel(s, "Blue"), **options) for s in (scenario, singly(scenario))]


def companies(blue, red):
    arms = {"weapons": [Weapon("gun", 1000, 10, {ANY: 0.02})], "detected": True}
    sides = ("Blue", blue), ("Red", red)
    return Scenario([Entity(side, side, 0, 0, strength=n, **arms) for side, n in sides])


def test_thirty_against_twenty_follows_the_square_law():
    @cache
    def wins(b, r):
        return (b * wins(b, r - 1) + r * wins(b - 1, r)) / (b + r) if b and r else float(b > 0)

    found = solve(scenario_duel(companies(30, 20))).allocation()
    assert found.exact and found.value == pytest.approx(wins(30, 20))


@pytest.mark.parametrize("seed", range(60))
def test_the_exact_value_is_the_same_also_after_a_death(seed):
    whole, parted = both_ways(generated(seed, 3, 3))
    elements = [unit.id for unit in parted.duel.red if unit.id.startswith("Red0.")]
    for one, other in (
        (whole.allocation(), parted.allocation()),
        (whole.allocation(["Red0"]), parted.allocation(elements)),
    ):
        assert one.exact and other.exact
        assert one.value == pytest.approx(other.value)


@pytest.mark.parametrize("seed", range(20))
def test_an_order_and_the_cost_of_the_next_best_are_those_of_all_the_elements(seed):
    whole, parted = both_ways(generated(seed, 2, 2))
    found, oracle = whole.allocation(), BruteForce(parted.duel, float)

    def after(alive):
        return parted.allocation(oracle.everyone - alive).value

    def payoff(choices):
        fired = [
            choice
            for unit in parted.duel.units
            for choice in unit.choices
            if (own := choices[unit.id.split(".")[0]]) and choice.id == f"{own.id}.0"
        ]
        return oracle.payoff(oracle.everyone, fired, after) if fired else 0.5

    best = {name: pick.choice for name, pick in (found.blue | found.red).items()}
    assert found.value == pytest.approx(payoff(best))
    for name, pick in found.blue.items():
        if pick.next_best:
            assert payoff(best | {name: pick.next_best}) == pytest.approx(found.value - pick.cost)


@pytest.mark.parametrize("seed", range(10))
def test_the_approximation_is_the_same(seed):
    whole, parted = both_ways(generated(seed, 3, 12), memory=0)
    one, other = whole.allocation(plays=0), parted.allocation(plays=0)
    assert (one.value, one.error) == pytest.approx((other.value, other.error))
    assert whole.allocation(plays=1000).value == pytest.approx(
        parted.allocation(plays=1000).value, abs=0.07
    )


@pytest.mark.parametrize("strengths", [(4, 3), (2, 1, 2, 2), (5, 9, 12, 3)], ids=str)
def test_a_battles_leaf_value_is_the_same(strengths):
    def judged(scenario):
        sim = Engagement(scenario, "Blue").with_leaf_value()
        return sim.value(sim.initial_state(Random(0)))

    for seed in range(10):
        entities = zip(generated(seed, len(strengths) // 2, 1).entities, strengths, strict=True)
        scenario = Scenario([replace(entity, strength=n) for entity, n in entities])
        assert judged(scenario) == pytest.approx(judged(singly(scenario)))


def test_the_greatest_strength_is_approximated():
    found = solve(scenario_duel(companies(100_000, 3))).allocation()
    assert not found.exact and found.value == pytest.approx(1)


def test_the_formula_is_not_sure_of_a_large_and_close_duel():
    entities = [replace(e, strength=100) for e in at_rest(30, 77).entities]
    solution = solve(scenario_duel(Scenario(entities), "Blue"))
    formula, played = solution.allocation(plays=0), solution.allocation(plays=6)
    assert 0.3 < abs(formula.value - played.value) <= formula.error


@pytest.mark.parametrize(
    ("strength", "words"), [(0, "whole number"), (2.5, "whole number"), (2, "area to true")]
)
def test_a_strength_that_makes_no_sense_is_refused(strength, words):
    gun = Unit("gun", [Choice("shell", {"a": 1.0, "b": 1.0})])
    with pytest.raises(Error, match=words):
        Duel([gun], [Unit("a", strength=strength), Unit("b")])
