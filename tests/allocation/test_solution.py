import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, permutations
from random import Random

import pytest

from benchmarks.allocation_baseline import baseline, dense
from benchmarks.duels import FAMILIES, companies, specialists, uniform, wild
from mcts_plugins.firefight import random_duel
from mcts_server import Error
from mcts_server.allocation import Choice, Duel, Unit, exact, solve
from mcts_server.allocation.kinds import Column, volleys
from tests.allocation.oracle import BruteForce


def unit(name, *choices):
    return Unit(name, [Choice(f"c{n}", rates) for n, rates in enumerate(choices)])


def every_state(duel):
    names = [unit.id for unit in duel.units]
    for count in range(len(names)):
        for dead in combinations(names, count):
            yield dead, frozenset(names) - set(dead)


def picked(side):
    return tuple(pick.choice for pick in side.values() if pick.choice)


def test_one_against_one():
    found = solve(Duel([unit("a", {"b": 3})], [unit("b", {"a": 1})])).allocation()
    assert (found.value, found.exact, found.error, found.stalemate) == (0.75, True, 0, 0)
    assert found.blue["a"] == (Choice("c0", {"b": 3}), None, None)


@pytest.mark.parametrize("family", [*FAMILIES.values(), wild])
@pytest.mark.parametrize("seed", range(4))
def test_every_state_has_the_brute_force_value_and_a_saddle_point(family, seed):
    duel = family(2 + seed % 2, 3 - seed // 3, seed)
    solution, oracle = solve(duel), BruteForce(duel, float)
    for dead, alive in every_state(duel):
        found = solution.allocation(dead)
        assert found.value == pytest.approx(oracle.value(alive), abs=1e-12)
        assert {*found.blue, *found.red} == alive
        x, y = picked(found.blue), picked(found.red)
        blues, reds = oracle.joint(duel.blue, alive), oracle.joint(duel.red, alive)
        assert x in blues and y in reds
        if x or y:
            assert max(oracle.payoff(alive, other + y) for other in blues) <= found.value + 1e-12
            assert min(oracle.payoff(alive, x + other) for other in reds) >= found.value - 1e-12


@pytest.mark.parametrize(("blue", "red"), [(7, 6), (1, 11), (12, 2)])
def test_many_rows_agree_with_the_plain_programme(blue, red):
    duel = random_duel(blue, red, 5)
    assert solve(duel).allocation().value == pytest.approx(baseline(*dense(duel)), abs=1e-9)


def test_threads_and_batches_change_no_bit(monkeypatch):
    duel = specialists(7, 7, 1)
    alone = solve(duel, threads=1)
    monkeypatch.setattr(exact, "_BATCH", 20_000)  # less than a row
    shared = solve(duel, threads=3)
    for dead in (), ("B0", "R6"), ("R1", "R2", "B6"):
        assert shared.allocation(dead) == alone.allocation(dead)


def test_rates_twelve_orders_apart_end_and_sides_swap():
    for seed in range(400):
        duel = wild(1 + seed % 4, 1 + seed // 4 % 4, seed)
        value = solve(duel).allocation().value
        assert solve(Duel(duel.red, duel.blue)).allocation().value == pytest.approx(
            1 - value, abs=1e-13
        )


def test_a_tiny_step_short_of_a_kink_is_not_taken_for_the_answer():
    duel = wild(3, 4, 110)
    oracle = BruteForce(duel)
    assert solve(duel).allocation().value == pytest.approx(oracle.value(oracle.everyone), abs=1e-14)


@pytest.mark.parametrize("scale", [1e-150, 1e90])
def test_the_unit_of_time_changes_nothing(scale):
    duel = uniform(3, 4, 2)
    scaled = Duel(
        *(
            [
                unit(u.id, *({t: r * scale for t, r in c.rates.items()} for c in u.choices))
                for u in side
            ]
            for side in (duel.blue, duel.red)
        )
    )
    for memory in 1, 0:
        plain, other = (solve(d, memory=memory).allocation(plays=0) for d in (duel, scaled))
        assert other.value == pytest.approx(plain.value, abs=1e-12)
        assert [c.id for c in picked(other.blue)] == [c.id for c in picked(plain.blue)]


def test_next_best_cost_is_the_least_loss_from_changing_one_choice():
    duel = random_duel(3, 3, 8)
    found, oracle = solve(duel).allocation(), BruteForce(duel, float)
    picks = {**found.blue, **found.red}
    for member in duel.units:
        pick = picks[member.id]
        others = tuple(p.choice for name, p in picks.items() if name != member.id)
        losses = {
            choice.id: abs(oracle.payoff(oracle.everyone, (*others, choice)) - found.value)
            for choice in member.choices
            if choice != pick.choice
        }
        assert pick.next_best.id == min(losses, key=losses.get)
        assert pick.cost == pytest.approx(losses[pick.next_best.id], abs=1e-12)


class TestStalemate:
    def test_when_nobody_can_do_harm(self):
        duel = Duel([unit("a", {"b": 0})], [unit("b")])
        for memory in 1, 0:
            found = solve(duel, memory=memory).allocation()
            assert (found.value, found.stalemate, found.blue["a"].choice) == (0.5, 1, None)

    def test_a_unit_fires_even_with_nothing_at_stake(self):
        duel = Duel([unit("a", {"b": 1})], [unit("b"), unit("bunker", {"a": 1})])
        found = solve(duel).allocation()
        assert (found.value, found.blue["a"].choice.id) == (0, "c0")

    def test_its_probability_is_that_of_following_the_picks(self):
        seen = 0
        for seed in range(12):
            duel = specialists(3, 3, seed)
            solution, oracle = solve(duel), BruteForce(duel, float)

            def stalls(alive, solution=solution, oracle=oracle):
                return solution.allocation(oracle.everyone - alive).stalemate

            for dead, alive in every_state(duel):
                found = solution.allocation(dead)
                choices = picked(found.blue) + picked(found.red)
                over = not (found.blue and found.red)
                expected = oracle.payoff(alive, choices, stalls) if choices else 1 - over
                assert found.stalemate == pytest.approx(expected, abs=1e-12)
            seen += 0 < stalls(oracle.everyone) < 1
        assert seen > 3


class TestAlikeUnits:
    def test_are_found_and_counted(self):
        duel = companies(7, 6, 3)
        solution = solve(duel)
        assert sorted(map("".join, solution.kinds)) == [
            "B0B3B6",
            "B1B4",
            "B2B5",
            "R0R3",
            "R1R4",
            "R2R5",
        ]
        for dead in set(), {"B3", "R0", "R4"}:
            rest = duel.among({u.id for u in duel.units} - dead)
            assert solution.allocation(dead).value == pytest.approx(
                baseline(*dense(rest)), abs=1e-9
            )

    @pytest.mark.parametrize("blast", [(0.5, 0.5, 0.5), (0.6, 0.6, 0), (0.9, 0.4, 0.1)])
    def test_under_area_fire(self, blast):
        reds = "x", "y", "z"
        shells = [dict(zip(reds, rates, strict=True)) for rates in set(permutations(blast))]
        duel = Duel(
            [
                unit("gun", *shells, *({r: 1.0} for r in reds)),
                unit("scout", *({r: 0.2} for r in reds)),
            ],
            [unit(r, {"gun": 0.3}, {"scout": 0.9}) for r in reds],
        )
        solution, oracle = solve(duel), BruteForce(duel, float)
        assert ["x", "y", "z"] in solution.kinds
        for dead, alive in every_state(duel):
            assert solution.allocation(dead).value == pytest.approx(oracle.value(alive), abs=1e-12)

    def test_not_when_only_some_stand_together(self):
        reds = "w", "x", "y", "z"
        gun = unit("gun", {"w": 1, "x": 1}, {"y": 1, "z": 1})
        solution = solve(Duel([gun], [unit(r, {"gun": 0.1}) for r in reds]))
        assert sorted(solution.kinds) == [["gun"], ["w", "x"], ["y", "z"]]

    def test_one_against_many_has_the_closed_form(self):
        reds = [f"r{n}" for n in range(300)]
        duel = Duel([unit("a", *({r: 50.0} for r in reds))], [unit(r, {"a": 0.001}) for r in reds])
        expected = math.prod(50 / (50 + 0.001 * n) for n in range(1, 301))
        assert solve(duel).allocation().value == pytest.approx(expected, abs=1e-12)

    def test_two_equal_companies_are_even(self):
        blues, reds = ([f"{side}{n}" for n in range(60)] for side in "br")
        sides = (
            [unit(u, *({e: 1.0} for e in them)) for u in us]
            for us, them in permutations((blues, reds))
        )
        assert solve(Duel(*sides)).allocation().value == pytest.approx(0.5, abs=1e-12)

    def test_thirty_a_side_is_exact(self):
        assert solve(companies(30, 30, 0)).allocation().exact


def test_dominated_choices_are_dropped():
    shooter = unit("a", {"x": 1}, {"y": 1}, {"x": 1, "y": 1}, {"z": 2}, {"z": 1}, {"z": 2})
    assert volleys(shooter, {"x": 0, "y": 0, "z": 1}, {}) == [{Column(0, 2): 1}, {Column(1, 1): 2}]


def test_a_certain_winner_still_fires_where_it_kills_fastest():
    duel = Duel([unit("a", {"x": 1}, {"x": 5}, {"x": 2})], [unit("x")])
    assert solve(duel).allocation().blue["a"].choice.id == "c1"


def test_size_is_judged_before_memory_is_taken():
    duel = random_duel(14, 14)
    tracemalloc.start()
    solution = solve(duel)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert not solution.exact and peak < 5e6


def test_a_watch_sees_progress_and_can_stop_the_work():
    seen = []
    solution = solve(random_duel(12, 12), watch=lambda now: seen.append(now) or now.done > 0)
    assert 0 < seen[-1].fraction < 1
    assert not solution.allocation(plays=0).exact


def test_threads_may_share_a_solution():
    solution, rng = solve(random_duel(5, 5)), Random(0)
    questions = [rng.sample([u.id for u in solution.duel.units], 3) for _ in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solution.allocation, questions)) == [
            *map(solution.allocation, questions)
        ]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda duel: solve(duel).allocation(["B9"]), "unknown unit 'B9'"),
        (lambda duel: solve(duel).allocation(["B1", "R1"]), "every unit is dead"),
        (lambda duel: solve(duel).allocation(plays=-1), "plays"),
        (lambda duel: solve(duel, memory=0).allocation(plays=10**12), "plays is above the limit"),
        (lambda duel: solve(duel, memory=math.nan), "memory"),
        (lambda duel: solve(duel, threads=0), "threads"),
    ],
)
def test_bad_questions(ask, message):
    with pytest.raises(Error, match=message):
        ask(random_duel(1, 1))
