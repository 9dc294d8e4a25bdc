"""The three scenarios of the report, and the company attack."""

import itertools
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy import stats

from benchmarks.engagement import searched
from mcts_server import Document, Error, Options, load_simulator, search
from mcts_server.engagement import UNKNOWN, Engagement
from mcts_server.engagement.snapshots import is_current, places
from mcts_server.engagement.tasks.decide import DECIDE, DecideRequest
from mcts_server.engine.playouts import playouts
from mcts_server.scenario import read_scenario
from tests.engagement.fights import ending, rewards

OUTPOST = Path(__file__).parents[2] / "examples" / "scenarios" / "outpost.xml"


def mean(sim, policy="default", first=(), runs=3000):
    return playouts(sim, np.arange(runs), policy=policy, first=first).returns.mean()


def episode(sim, seed):
    """The state at each decision of a random run, and its reward."""
    rng = Random(seed)
    state, states, total = sim.initial_state(rng), [], 0.0
    while legal := sim.actions(state):
        if not (hasattr(sim, "pending") and sim.pending(state)):
            states.append(state)
        state, reward = sim.step(state, rng.choice(legal), rng)
        total += reward
    return states, state, total


def test_the_example_file_is_the_outpost():
    from_file = Engagement(
        read_scenario(Document("outpost.xml", OUTPOST.read_bytes())),
        orders="attack,hold",
        groups=False,
    )
    assert mean(from_file) == mean(load_simulator("outpost"))


@pytest.mark.parametrize(("assume", "lead"), [("scripted", 0.05), ("mixture", 0)])
def test_search_beats_the_baselines_on_outpost(assume, lead):
    sim = load_simulator("outpost", assume=assume).against()

    def choose(state, seed):
        return search(sim, state=state, iterations=300, seed=seed).action

    gains = [searched(sim, choose, seed, "greedy", 200) for seed in range(50)]
    least = np.mean(gains) - stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains)
    greedy = rewards(sim, 3000, "greedy")
    for baseline in "random", "cvo", "allocation":
        leads = rewards(sim, 3000, baseline) - greedy
        assert least > leads.mean() + 2 * stats.sem(leads) + lead


def test_outpost_scores_as_the_report_does():
    for seed in range(20):
        _, end, reward = episode(load_simulator("outpost"), seed)
        assert reward == pytest.approx((3 + end.living[0] - end.living[1]) / 7)


def test_mortars_help_the_outpost():
    sims = [load_simulator("outpost", mortars=n) for n in range(3)]
    runs = [playouts(sim, np.arange(2000), policy="cvo", measures=True) for sim in sims]
    kills = [run.measures["enemy_losses"].mean() for run in runs]
    assert kills[0] + 0.1 < kills[1] < kills[2] - 0.1
    assert len({sim.scale for sim in sims}) == 1


def test_outpost_as_published_decides_at_the_first_two_detections():
    sim = load_simulator("outpost", published=True, assume="scripted")
    assert not hasattr(sim, "default_action")
    contacts = [
        [(state.contacts["status"][0] != UNKNOWN).sum() for state in episode(sim, seed)[0]]
        for seed in range(30)
    ]
    assert all(run[0] == 1 and len(run) <= 2 and min(run[1:], default=2) >= 2 for run in contacts)
    assert sum(len(run) == 2 for run in contacts) > 20
    assert len(search(sim, algorithm="kspo", k=2, iterations=200, seed=1).action) == 4


def test_an_outside_run_speaks_xml_in_both_directions():
    sim = load_simulator("outpost")
    for seed in range(5):
        run = sim.outside(seed)
        while not run.over:
            sent = Document("now.xml", run.document())
            known = Engagement(read_scenario(sent), "Blue")
            theirs = known.situation(known.initial_state(Random(0)))
            ours = sim.situation(run.state)
            current = is_current(run.state)  # one who has been lost since is sent as undetected
            living = {
                e["id"]: pytest.approx(e)
                for e in ours["entities"]
                if e["alive"] and (e["own"] or current[sim.roster.numbers[e["id"]]])
            }
            assert {e["id"]: e for e in theirs["entities"]} == living
            assert theirs["time"] == ours["time"]
            request = DecideRequest(
                sent,
                "Blue",
                replications=0,
                orders="attack,hold",
                options=Options(iterations=50, seed=1),
            )
            run.obey(DECIDE.run(request, None)["orders_xml"])
        assert run.reward == pytest.approx((3 + run.state.living[0] - run.state.living[1]) / 7)


def test_an_outside_run_without_orders_is_the_default_behaviour():
    sim, earned = load_simulator("outpost"), []
    for seed in range(400):
        run = sim.outside(seed)
        while not run.over:
            run.obey()
        earned.append(run.reward)
        if seed < 20:
            scripted = ending(sim.against(), seed)
            assert sim.measures(run.state) == pytest.approx(sim.measures(scripted))
    assert np.mean(earned) == pytest.approx(mean(sim, "scripted"), abs=0.06)


def test_skirmish_decides_every_ten_seconds_and_scores_as_the_report_does():
    for seed in range(20):
        states, end, reward = episode(load_simulator("skirmish"), seed)
        assert [state.time for state in states] == [0, 10, 20][: len(states)]
        assert len(states) == 3 or not (end.living[0] and end.living[1])
        assert reward == pytest.approx((10 + end.living[0] - end.living[1]) / 14)


def test_no_fixed_choice_is_best_in_skirmish():
    sim = load_simulator("skirmish")
    best = max(mean(sim, first=plan) for plan in itertools.product(sim.labels, repeat=3))
    assert best > max(mean(sim, "hunt"), mean(sim, "concentrate")) + 0.01


def test_concentrating_brings_blue_to_its_circle():
    sim = load_simulator("skirmish")
    state, _ = sim.step(sim.initial_state(Random(1)), "concentrate", Random(1))
    assert abs(places(state)[:4][state.entities["strength"][:4] > 0]) == pytest.approx(
        [10] * state.living[0]
    )


def test_the_grenadier_fires_in_bursts_and_scores_as_the_report_does():
    sim = load_simulator("grenadier", reds=6)
    for seed in range(20):
        states, end, reward = episode(sim, seed)
        for before, after in itertools.pairwise(states):
            assert (before.rounds[:2] - after.rounds[:2]).tolist() in ([15, 0], [0, 3])
            assert after.rounds[:2].all()
        assert reward == pytest.approx(1 - end.living[1] / 6)


def test_the_better_weapon_depends_on_the_number_of_reds():
    few, many = (load_simulator("grenadier", reds=reds) for reds in (2, 20))
    assert mean(few, "priority") > mean(few, "grenades") + 0.02
    assert mean(many, "priority") < mean(many, "grenades") - 0.02


@pytest.mark.parametrize("rollout", ["random", "priority", "allocation"])
def test_isuct_leaves_the_priority_list_against_a_crowd(rollout):
    sim = load_simulator("grenadier", reds=20, start_range=200, rollout=rollout)
    assert search(sim, algorithm="isuct", iterations=500, seed=1).action == "grenades"


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("outpost", {"mortars": -1}),
        ("outpost", {"sensor_range": 0}),
        ("grenadier", {"reds": 0}),
        ("grenadier", {"rollout": "best"}),
        ("grenadier", {"rounds": 0, "grenades": 0}),
    ],
)
def test_a_bad_parameter_is_named(name, parameters):
    with pytest.raises(Error, match=next(iter(parameters))):
        load_simulator(name, **parameters)


def test_the_full_kspo_tree_of_skirmish_has_the_reports_648_leaves():
    """That is when no run ends early, as none does from this seed."""
    sim = load_simulator("skirmish")
    level = search(sim, algorithm="kspo", k=3, iterations=20_000, seed=3).tree.worlds
    for _ in range(2):
        level = [w for node in level for o in node.options for w in node.after(o.action).worlds]
    assert sum(min(option.visits, 3) for node in level for option in node.options) == 648


def test_on_its_hill_the_company_does_better_to_keep_its_tanks_from_the_missiles():
    scenario, _, heights = load_simulator("company").documents().values()
    request = DecideRequest(scenario, terrain=heights, options=Options(iterations=2000, seed=1))
    result = DECIDE.run(request, None)
    assert result["gain"]["low"] > 0.1
    tanks = [result[key]["own_losses.Tank"]["mean"] for key in ("measures", "default_measures")]
    assert tanks[0] < tanks[1] - 1
    assert 400 < load_simulator("company").scenario.terrain.height(0, 0) < 450
