from itertools import islice

import numpy as np
import pytest

from benchmarks.allocation_quality import (
    beats_best_rate,
    close_formations,
    losses,
    worths_by_policy,
)
from benchmarks.duels import FAMILIES, companies, formations, specialists, wild
from mcts_plugins.firefight import random_duel
from mcts_server import Struct
from mcts_server.allocation import (
    BLUE,
    RED,
    Choice,
    Duel,
    Unit,
    approximate,
    clear,
    enlist,
    fire_fields,
    hit,
    offer,
    pack,
    solve,
    solve_small,
)
from mcts_server.native import Rng


@pytest.mark.parametrize("family", FAMILIES)
def test_its_policy_loses_little_to_a_perfect_opponent(family):
    found = [losses(FAMILIES[family](5, 6, seed)) for seed in range(2000, 2008)]
    ours, formula, naive = np.mean([list(each.values()) for each in found], axis=0)
    assert min(min(each.values()) for each in found) > -1e-9
    assert ours < 0.01 and formula < naive / 2


def test_a_solution_picks_by_the_policy_that_is_measured():
    for seed in range(10):
        duel = specialists(5, 5, seed)
        worths = worths_by_policy(duel)["approximation"][0b1111111110]
        worth = dict(zip((unit.id for unit in duel.units), worths, strict=True))
        found = solve(duel, memory=0).allocation(["B0"], plays=0)
        for unit in duel.blue[1:]:
            scores = {c.id: sum(r * worth[t] for t, r in c.rates.items()) for c in unit.choices}
            assert not scores or found.blue[unit.id].choice.id == max(scores, key=scores.get)


def test_it_beats_best_rate_fire_in_a_large_duel():
    fires, rng = pack(random_duel(60, 60, 7)), Rng(0)
    assert np.mean([beats_best_rate(fires.copy(), side, rng) for side in [BLUE, RED] * 50]) > 0.65


@pytest.mark.parametrize("plays", [None, 0])
def test_the_stated_error_covers_the_exact_value(plays):
    duels = [companies(18, 18, seed) for seed in range(4)]
    duels += [family(5, 5, seed) for family in FAMILIES.values() for seed in range(4)]
    covered = 0
    for duel in duels:
        found = solve(duel, memory=0).allocation(plays=plays)
        assert not found.exact and 0 < found.error < (0.06 if plays is None else 0.45)
        covered += abs(found.value - solve(duel).allocation().value) <= found.error
    assert covered >= len(duels) - 2


@pytest.mark.parametrize("plays", [None, 0])
def test_the_stated_error_covers_the_exact_value_of_formations(plays):
    misses = []
    for duel in islice(close_formations(), 40):
        found = solve(duel, memory=0).allocation(plays=plays)
        misses.append(abs(found.value - solve(duel).allocation().value) / found.error)
        assert plays == 0 or found.stalemate / 2 <= min(found.value, 1 - found.value)
    assert sum(miss > 1 for miss in misses) <= 3 and max(misses) < 2


@pytest.mark.parametrize(("scale", "true"), [(1, 0.9009), (8, 0.9998), (12, 1.0)])
def test_area_fire_counts_for_all_the_elements_that_it_falls_on(scale, true):
    def area(target, rate):
        return Choice("area", {target: rate / scale}, area=True)

    blue = [
        Unit("B0", [Choice("aimed", {"R0": 0.6})], 6 * scale),
        Unit("B1", [Choice("aimed", {"R0": 1.92}), area("R1", 0.14)], 13 * scale),
    ]
    red = [
        Unit("R0", [Choice("aimed", {"B1": 1.31})], 9 * scale),
        Unit("R1", [Choice("aimed", {"B1": 0.12}), area("B0", 0.98)], 18 * scale),
    ]
    found = solve(Duel(blue, red), memory=0).allocation()
    assert found.blue["B1"].choice.id == "aimed"
    assert abs(found.value - true) <= found.error < 0.06


def test_plays_show_when_the_formula_fires_at_the_wrong_formation():
    duel = formations(2, 3, 324)
    found = solve(duel, memory=0).allocation()
    assert abs(found.value - solve(duel).allocation().value) <= found.error < 0.3


def test_plays_estimate_stalemate():
    # Nothing harms the bunker, so it is a stalemate if the gun gets the tank first.
    gun, tank = (
        Unit("gun", [Choice("c", {"tank": 1})]),
        Unit("tank", [Choice("c", {"gun": 3, "hut": 1})]),
    )
    duel = Duel([gun, Unit("hut")], [tank, Unit("bunker")])
    assert solve(duel).allocation().stalemate == pytest.approx(0.25)
    found = solve(duel, memory=0).allocation()
    assert (found.stalemate, found.value) == pytest.approx((0.25, 0.125), abs=0.02)


@pytest.mark.parametrize("duel", [random_duel(20, 20), formations(3, 3, 1)])
def test_plays_that_were_cut_short_repeat(duel):
    solution = solve(duel, memory=0)
    found = solution.allocation(plays=100_000, watch=lambda now: now.done > 0)
    assert 0 < found.plays < 100_000
    assert solution.allocation(plays=found.plays) == found


def test_a_few_strong_survivors_of_a_large_duel_are_solved_exactly():
    large = random_duel(20, 20)
    blue, red = (
        [unit._replace(strength=10, choices=unit.choices[:2]) for unit in side]
        for side in (large.blue, large.red)
    )
    duel = Duel(blue, red)
    living = [unit.id for unit in (*blue[:2], *red[:2])]
    found = solve(duel).allocation([unit.id for unit in duel.units if unit.id not in living])
    assert found == solve(duel.among(living)).allocation()
    assert found.exact


def test_the_end_of_a_large_duel_is_exact():
    duel = random_duel(20, 20)
    solution, names = solve(duel), [unit.id for unit in duel.units]
    assert not solution.allocation(names[:3]).exact
    found = solution.allocation(names[3:-4])
    assert found.exact and list(found.blue) == ["B1", "B2", "B3"]
    assert found.value == pytest.approx(solve_small(pack(duel.among(names[:3] + names[-4:]), 7)))


@pytest.mark.parametrize("size", [3, 90])
def test_any_unit_that_can_do_harm_gets_a_harmful_choice(size):
    for seed in range(300 // size):
        duel = wild(size, size, seed)
        found = solve(duel, memory=0).allocation(plays=0)
        assert 0 <= found.value <= 1
        for unit, pick in zip(duel.units, {**found.blue, **found.red}.values(), strict=True):
            assert bool(pick.choice and pick.choice.rates) == any(c.rates for c in unit.choices)
            assert pick.cost is None or 0 <= pick.cost < np.inf


class TestInCompiledCode:
    def test_the_small_solver_agrees_with_the_large(self):
        for seed in range(120):
            duel = (wild, specialists, random_duel)[seed % 3](3, 4, seed)
            assert solve_small(pack(duel, 7)) == pytest.approx(
                solve(duel).allocation().value, abs=1e-13
            )

    @pytest.mark.parametrize("method", [solve_small, approximate])
    def test_a_duel_in_the_callers_own_numbers(self, method):
        fires = Struct(**fire_fields(units=9, choices=3, rates=3, small=2))
        for _ in range(2):
            clear(fires)
            enlist(fires, 7, BLUE)
            for tag, target, rate in (40, 5, 9.0), (41, 2, 3.0):  # 5 is not in the duel
                offer(fires, tag)
                hit(fires, target, rate)
            enlist(fires, 2, RED)
            offer(fires, 42)
            hit(fires, 7, 1.0)
            assert method(fires) == pytest.approx(0.75)
            assert fires.tag[fires.pick[[7, 2]]].tolist() == [41, 42]
        with pytest.raises(IndexError, match="more choices"):
            offer(fires, 43)
        with pytest.raises(IndexError, match="more rates"):
            hit(fires, 7, 1.0)
        fires.side[2] = 0
        assert method(fires) == 1 and fires.pick[7] == -1

    def test_too_many_units_for_the_small_solver(self):
        with pytest.raises(IndexError, match="more living units"):
            solve_small(pack(random_duel(2, 2), small=3))


def test_it_loses_under_a_quarter_of_what_best_rate_fire_loses():
    found = [losses(make(4, 5, seed)) for make in FAMILIES.values() for seed in range(2000, 2008)]
    ours, _, naive = np.mean([list(each.values()) for each in found], axis=0)
    assert ours < naive / 4
