"""Everything that needs compiled code, so that one worker can compile it once."""

import itertools
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from benchmarks.sorties import brute_force
from benchmarks.sorties.instances import KINDS, folder, instance, tables
from mcts_plugins.sorties import ScheduleRequest, schedule
from mcts_plugins.sorties.account import publish
from mcts_plugins.sorties.bound import price_bound
from mcts_plugins.sorties.budget import Budget
from mcts_plugins.sorties.check import faults
from mcts_plugins.sorties.flow import optimise
from mcts_plugins.sorties.grid import Prices, make_grid, neighbours
from mcts_plugins.sorties.merging import merge
from mcts_plugins.sorties.reading import read_problem
from mcts_plugins.sorties.simulator import ROLLOUTS, Assignments
from mcts_plugins.sorties.timing import retime
from mcts_server import Document, Error, Options


def solved(documents, iterations=1500, watch=None, options=(), **fields):
    settings = Options(**{"iterations": iterations, "seed": 1, **dict(options)})
    return schedule(ScheduleRequest(tuple(documents), options=settings, **fields), watch)


def timeless(result):
    return result | {"seconds": None}


@pytest.mark.parametrize(
    ("name", "greedy", "report", "full"),
    [("case1", 6.4, 6.4, 6.4), ("case2", 7.872, 563.2, 563.2), ("case3", 15.436, 720, 722.54)],
)
def test_the_reports_cases(example, name, greedy, report, full):
    published = solved(example(name), rules="report")
    assert (published["greedy_value"], published["value"]) == pytest.approx((greedy, report))
    result = solved(example(name))
    assert result["value"] == pytest.approx(full)
    assert full <= result["upper_bound"] < 1.01 * full


def test_the_schedule_of_table_4_8(example):
    sorties = solved(example("case3"), rules="report")["sorties"]
    times = [(s["takeoff"], s["visits"][0]["arrive"], s["land"]) for s in sorties]
    printed = [(-0.16, 0, 4.16), (4.71, 5, 9.29), (11.71, 12, 16.29)]
    assert np.array(times) == pytest.approx(np.array(printed), abs=0.005)


def test_nine_by_sixteen(example):
    files = example("nine-by-sixteen")
    result = solved(files, 20_000, rules="report")
    assert result["greedy_value"] == pytest.approx(5.5057, abs=5e-5)
    assert 5.658 < result["value"] < 6.046758
    result = solved(files, 15_000)
    assert 6.075 < result["value"] < result["upper_bound"] < 6.2


def test_the_made_problems(test_data):
    files = folder(test_data / "sorties" / "made-30x100")
    assert solved(files, 1, rules="report")["value"] == pytest.approx(63.03, abs=0.005)
    assert solved(files, 1500)["value"] > 81.4


def test_a_refuelling_point_adds_value():
    *files, sites = instance("sites", 8, 30, seed=3)
    without = Document(sites.name, sites.data[: sites.data.index(b"point")])
    assert solved([*files, sites])["value"] > solved([*files, without])["upper_bound"]


@pytest.mark.parametrize("seed", range(12))
def test_tiny_problems_equal_brute_force(seed):
    tiny = brute_force.tiny(seed)
    best = brute_force.best_value(tiny)
    for unit in (), (1.3717, 100.123):
        assert solved(brute_force.documents(tiny, *unit), 1000)["value"] == pytest.approx(best)
    # Any prices give a bound, also on a grid that fits none of the problem's times.
    problem = read_problem(brute_force.documents(tiny, hour=1.37, start=5.11))
    rng = np.random.default_rng(seed)
    for cell, dear in itertools.product((0.1, 0.9, 7.0), (0, 0.1, 0.7)) if best else ():
        grid = make_grid(problem, neighbours(problem, 3), cell, 0.0, relaxed=True)
        toll = rng.random((3, grid.length)) * np.isfinite(grid.stations)[:, None]
        prices = Prices(grid, dear * rng.random(grid.offset[-1]), dear * toll)
        assert price_bound(problem, prices, grid, Budget(10, None, None, 0.0)) >= best


def test_the_reports_rules_reach_the_best_of_all_runs():
    files = instance("report", 3, 6, seed=4)
    sim, rng = Assignments(read_problem(files)), Random(0)

    def best(state):
        steps = (sim.step(state, action, rng) for action in sim.actions(state))
        return max((reward + best(following) for following, reward in steps), default=0.0)

    expected = best(sim.initial_state(rng))
    for rollout, options in itertools.product(ROLLOUTS, ({}, {"bias": 1}, {"prune": 4})):
        result = solved(files, 4000, options=options, rules="report", rollout=rollout)
        assert result["value"] == pytest.approx(expected)


def test_each_rollout_policy_chooses_among_the_right_actions(example):
    sim, rng = Assignments(read_problem(example("nine-by-sixteen"))), Random(0)
    state = sim.initial_state(rng)
    none, *ranked = sorted(sim.actions(state), key=lambda action: -sim.prior(state, action))

    def choices(*policy, **settings):
        rolling = sim.rolling(*policy, **settings)
        return [rolling.default_action(state, rng) for _ in range(400)]

    assert none == 9
    assert set(choices("greedy")) == {ranked[0]}
    assert set(choices("random")) == set(range(10))
    assert set(choices("pruned", keep=4)) == {none, *ranked[:3]}
    assert choices("epsilon", 0.5).count(ranked[0]) == pytest.approx(220, abs=35)
    sim.follow([ranked[3]])
    assert set(choices("guided", 0.0)) == {ranked[3]}


def random_run(problem, chain, rng):
    sim, actions, earned = Assignments(problem, chain), [], 0.0
    state = sim.initial_state(rng)
    while legal := sim.actions(state):
        actions.append(rng.choice(legal))
        state, reward = sim.step(state, actions[-1], rng)
        earned += reward
    return sim.schedule(actions), earned


@given(st.sampled_from(KINDS), st.integers(0, 10**6), st.booleans())
def test_any_run_keeps_the_rules_and_retiming_only_adds(kind, seed, chain):
    problem, rng = read_problem(instance(kind, 4, 10, seed)), Random(seed)
    stops, earned = random_run(problem, chain, rng)
    assert problem.value(stops) == pytest.approx(earned)
    assert not faults(
        problem, publish(problem, stops), "full" if chain or kind == "sites" else "report"
    )
    better = retime(problem, stops)
    assert not faults(problem, publish(problem, better))
    assert problem.value(better) >= earned - 1e-9


@given(st.integers(0, 10**6), st.integers(2, 25))
def test_the_timing_programme_agrees_with_highs(seed, size):
    rng = np.random.default_rng(seed)
    times, nodes = np.append(rng.uniform(-5, 5, size), 0), np.arange(size)
    early = np.concatenate([rng.integers(size, size=3 * size), nodes, np.full(size, size)])
    late = np.concatenate([rng.integers(size, size=3 * size), np.full(size, size), nodes])
    gap = times[late] - times[early] - rng.choice([0, 0.5, 1, 3], len(early)) * rng.random()
    forces = rng.choice([0, 1, -1, rng.normal(), rng.normal()], size + 1)
    matrix = np.eye(size + 1)[early] - np.eye(size + 1)[late]
    highs = linprog(-forces, matrix, -gap, bounds=[(None, None)] * size + [(0, 0)])
    optimise(times, forces, early, late, gap)
    assert forces @ times == pytest.approx(-highs.fun, abs=1e-6)
    assert np.all(times[late] - times[early] >= gap - 1e-9)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("rules", ["full", "report"])
def test_a_run_cut_short_repeats_from_its_iterations(rules, threads):
    files = instance("sites" if rules == "full" else "report", 5, 12, seed=1)
    same = {"rules": rules, "options": {"threads": threads}}
    for looks in (0, 1, 4, 9, 30, 70):
        calls = itertools.count()
        cut = solved(files, 10**9, lambda _, n=looks, calls=calls: next(calls) == n, **same)
        assert timeless(solved(files, cut["iterations"], **same)) == timeless(cut)
    timed = solved(files, None, rules=rules, options={"threads": threads, "seconds": 0.1})
    assert timeless(solved(files, timed["iterations"], **same)) == timeless(timed)


def test_progress_rises_to_the_exact_budget(example):
    seen = []
    assert solved(example("nine-by-sixteen"), 777, seen.append)["iterations"] == 777
    done = [progress.done for progress in seen]
    assert len(done) > 5
    assert done == sorted(done)
    assert [progress.fraction for progress in seen] == [count / 777 for count in done]


def one_platform(missions, platform=(4, 1, 1), **more):
    return tables(
        missions=[(number, *mission) for number, mission in enumerate(missions, 1)],
        platforms=[platform],
        performance=[[1] * len(missions)],
        **more,
    )


@pytest.mark.parametrize("rules", ["full", "report"])
def test_missions_out_of_reach_are_reported(rules):
    result = solved(one_platform([(0, 1, 1, 0, 1), (0, 1, 9, 0, 1), (5, 0, 0, 0, 1)]), rules=rules)
    assert (result["value"], result["coverage"], result["unreachable"]) == (1, 0.5, ["2"])
    assert result["iterations"] == 1  # it has reached the bound
    result = solved(one_platform([(0, 1, 9, 0, 1)]), rules=rules)
    assert (result["value"], result["upper_bound"], result["sorties"]) == (0, 0, [])


def test_a_mission_is_out_of_reach_while_the_base_is_closed():
    sites = [("id", "kind", "x", "y", "open", "close"), ("home", "base", 0, 0, 10, 20)]
    missions = [(start, 2, 1, 0, 1) for start in (8.5, 12, 19.5)]
    assert solved(one_platform(missions, sites=sites))["unreachable"] == ["1", "3"]


def test_a_chain_of_refuelling_points_reaches_a_far_mission():
    sites = [
        ("id", "kind", "x", "y", "open", "close", "turnaround"),
        ("home", "base", 0, 0, "", -30, ""),
        ("home", "base", 0, 1, 40, 99_999, ""),
        ("near", "farp", 3.5, 0, -99_999, "", 2),
        ("far", "farp", 7, 0, "", "", 2),
    ]
    result = solved(one_platform([(0, 3, 8, 0, 1)], sites=sites))
    assert result["value"] == pytest.approx(2)
    assert [sortie["to"] for sortie in result["sorties"]] == ["near", "far", "far", "near", "home"]


@pytest.mark.parametrize(("hour", "start", "money"), [(3600, 1.8e9, 1e-9), (1 / 24, 46_000, 1e9)])
def test_units_do_not_matter(hour, start, money):
    rows = [(0, 16, 100, 1), (0, 4, 500, 60), (5, 4, 900, 20), (12, 4, 900, 100)]
    missions = [(start + s * hour, d * hour, x, 0, rate * money / hour) for s, d, x, rate in rows]
    result = solved(one_platform(missions, (10 * hour, 3125 / hour, 0.5 * hour)))
    assert result["value"] / money == pytest.approx(722.54)


def with_mission(files, row, name="added"):
    """The problem with one more mission, at which every platform is fully effective."""
    text = {file.name: file.data.decode() for file in files}
    text["missions.csv"] += f"{name},{row}\n"
    header, *rows = text["performance.csv"].splitlines()
    text["performance.csv"] = "\n".join([f"{header},{name}", *(f"{row},1" for row in rows)])
    return [Document(name, data.encode()) for name, data in text.items()]


@pytest.mark.parametrize(
    "row",
    [
        "87600,1,10,10,0.01",  # ten years on
        "-1e9,1,10,10,0.01",
        "-200,800,10,10,1e-6",  # a standing patrol
        "7,0.0001,10,10,1",  # a third of a second
    ],
)
def test_a_mission_on_another_scale_of_time_costs_the_rest_nothing(example, row):
    result = solved(with_mission(example("coast"), row), 3000)
    assert 134 < result["value"] < result["upper_bound"] < 150


def test_campaigns_years_apart_are_each_worth_what_one_is_alone():
    day = [(0, 16, 100, 0, 1), (0, 4, 500, 0, 60), (5, 4, 900, 0, 20), (12, 4, 900, 0, 100)]
    missions = [(start + 9000 * year, *rest) for year in range(9) for start, *rest in day]
    assert solved(one_platform(missions, (10, 3125, 0.5)))["value"] == pytest.approx(9 * 722.54)


def test_a_site_that_moves_years_later_costs_nothing(example):
    files = {file.name: file.data for file in example("coast")}
    files["sites.csv"] = files["sites.csv"].replace(b"15,,1,", b"15,87600,1,")
    files["sites.csv"] += b"ship,base,0,0,87700,,1,\n"
    assert solved([Document(*file) for file in files.items()], 3000)["value"] > 134


def test_a_platform_waits_years_at_a_farp_if_it_must():
    sites = [
        ("id", "kind", "x", "y", "open", "close"),
        ("home", "base", 0, 0, "", -87_600),
        ("home", "base", 0, 0, 5, ""),
        ("point", "farp", 1, 0, "", ""),
    ]
    assert solved(one_platform([(0, 2, 2, 0, 1)], sites=sites))["value"] == pytest.approx(2)


def with_min_time(files, time):
    missions, *others = sorted(files, key=lambda file: file.name != "missions.csv")
    header, *rows = missions.data.decode().splitlines()
    text = "\n".join([f"{header},Min time (h)", *(f"{row},{time}" for row in rows)])
    return [Document(missions.name, text.encode()), *others]


@pytest.mark.parametrize(
    ("kind", "rules"),
    [("report", "report"), ("report", "full"), ("long", "full"), ("sites", "full")],
)
def test_no_visit_is_shorter_than_its_missions_min_time(kind, rules):
    def shortest(result):
        return min(v["depart"] - v["arrive"] for s in result["sorties"] for v in s["visits"])

    files = instance(kind, 6, 20, seed=5)
    free, bound = (solved(f, 1000, rules=rules) for f in (files, with_min_time(files, 0.75)))
    assert shortest(free) < 0.75 - 1e-6 < shortest(bound)
    assert 0.8 * free["value"] < bound["value"] < free["upper_bound"]


@pytest.mark.parametrize(("least", "value"), [(0, 7), (2, 7), (3, 6), (4, 4), (5, 0)])
def test_min_time_by_hand(least, value):
    """The richer mission overlaps the other, at one spot, and ends first."""
    files = tables(
        missions=[
            ("id", "start", "duration", "x", "y", "value_rate", "min_time"),
            ("poor", 0, 4, 0, 0, 1, least),
            ("rich", -0.5, 2.5, 0, 0, 2, min(least, 1) if least < 4 else 3),
        ],
        platforms=[(10, 1, 1)],
        performance=[[1, 1]],
    )
    result = solved(files, 500)
    assert result["value"] == pytest.approx(value)
    assert value <= result["upper_bound"] <= 1.05 * value


@given(st.sampled_from(KINDS), st.integers(0, 10**6))
def test_a_merged_schedule_keeps_the_rules_and_is_no_worse_than_either(kind, seed):
    problem, rng = read_problem(instance(kind, 4, 12, seed)), Random(seed)
    one, other = (retime(problem, random_run(problem, True, rng)[0]) for _ in range(2))
    merged = merge(problem, one, other)
    assert not faults(problem, publish(problem, merged))
    assert problem.value(merged) >= max(problem.value(one), problem.value(other))


def test_a_merged_schedule_takes_the_best_of_each():
    problem = read_problem(one_platform([(0, 1, 0, 0, 1), (9, 1, 0, 0, 2)]))
    one, other = (Assignments(problem).schedule(run) for run in ([0, 1], [1, 0]))
    assert problem.value(merge(problem, one, other)) == 3


def test_an_endurance_that_stands_for_no_limit():
    result = solved(one_platform([(0, 2, 1, 0, 1), (1, 3, 2, 0, 2)], (1e9, 1, 1e9)))
    assert result["value"] == pytest.approx(6)


@pytest.mark.parametrize(
    ("files", "fields", "message"),
    [
        (instance("sites", 2, 2, 0), {"rules": "report"}, "allow no sites table"),
        (instance("report", 2, 2, 0), {"epsilon": 2.0}, "epsilon is a probability"),
        (one_platform([(0, 1e9, 0, 0, 1)]), {}, "200,000,000 sorties, more than the limit"),
    ],
)
def test_refusals(files, fields, message):
    with pytest.raises(Error, match=message):
        solved(files, **fields)
