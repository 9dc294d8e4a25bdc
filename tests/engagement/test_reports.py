"""Reports and orders that are late or lost, and who decides on what."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from mcts_server import Error, Options, search
from mcts_server.analysis import play
from mcts_server.engagement import Directive, Engagement
from mcts_server.engagement.battle.state import DEAD, HELD, LOST, REPORTED
from mcts_server.engagement.battle.tables import ENEMY
from mcts_server.engagement.tasks.search import decide
from mcts_server.scenario import Box, Scenario, Side, Waypoint, Weapon
from tests.engagement.command_cases import HIDDEN, blue, escape, late_report
from tests.engagement.fights import assert_mean, ending, gun, played, start, unit
from tests.engagement.test_laws import SEEDS, assert_alike, changed, mixed, true_runs


def truth(scenario, **more):
    return Engagement(scenario, "Blue", opponent="scripted", **more)


def commanded(scenario, only=None, **command):
    sides = [replace(s, **command) if only in (None, s.name) else s for s in scenario.sides]
    return replace(scenario, sides=sides)


def until(sim, time):
    """The first decision from this time on, with no orders before it."""
    state = start(sim)
    while state.time < time or sim.midway(state):
        state, _ = sim.step(state, sim.actions(state)[0], Random(0))
    return state


@pytest.mark.parametrize(("delay", "rounds"), [(0, 50), (1, 50), (30, 47), (125, 37), (600, 0)])
def test_a_late_report_costs_the_shots_of_its_delay(delay, rounds):
    found = played(truth(late_report(report_delay=delay)), 1).measures
    assert (found["own_rounds"], found["first_contact"]) == (rounds, pytest.approx(100))
    assert found["picture_age"] == pytest.approx(delay if rounds else np.nan, nan_ok=True)


@pytest.mark.parametrize("loss", [0.3, 0.75, 1])
def test_a_lost_report_is_made_again_every_ten_seconds(loss):
    rounds = played(truth(late_report(report_loss=loss)), 3000).measures["own_rounds"]
    assert_mean(rounds, sum(1 - loss**tries for tries in range(1, 51)))


@pytest.mark.parametrize(("delay", "kills"), [(4, 1), (6, 0)])
def test_a_shell_falls_where_he_was_when_the_report_was_made(delay, kills):
    shell = Weapon("shell", 9000, 10, {"lorry": 1.0}, lethal_radius=50, indirect=True)
    lorry = unit("R", 500, type="lorry", speed=10, route=[Waypoint(500, 5000)], **HIDDEN)
    entities = unit("B1", 0), unit("B2", -3000, 0, shell, sensor_range=0), lorry
    sim = truth(Scenario(entities, blue(report_delay=delay), stop_time=200))
    assert played(sim, 1).measures["enemy_losses"] == kills


def test_a_gun_fires_on_until_it_hears_of_the_kill():
    shell = Weapon("shell", 9000, 10, {"lorry": 1.0}, lethal_radius=50, indirect=True)
    own = unit("B1", 0, sensor_range=600), unit("B2", -3000, 0, shell, sensor_range=0)
    lorries = unit("R1", 500, type="lorry", **HIDDEN), unit("R2", 7000, type="lorry", **HIDDEN)
    sim = truth(Scenario([*own, *lorries], blue(report_delay=35), stop_time=200))
    assert [kill["time"] for kill in sim.kills(start(sim))] == [35]
    assert played(sim, 1).measures["own_rounds"] == 4


@pytest.mark.parametrize("loss", [0, 0.9])
def test_a_contact_is_left_where_he_was_lost_whether_or_not_that_is_reported(loss):
    lorry = unit("R", 0, 900, speed=1, route=[Waypoint(0, 5000)], **HIDDEN)
    scenario = Scenario([unit("B", 0, sensor_range=1500), lorry], stop_time=900)
    sim = truth(commanded(scenario, report_delay=50, report_loss=loss))
    contact = ending(sim).contacts[sim.nets.common[0], 1]
    assert (contact["status"], contact["y"]) == (LOST, pytest.approx(1500, abs=0.01))


@SEEDS
def test_one_group_has_no_need_of_reports(seed):
    scenario = changed(mixed(seed), lambda e: replace(e, group=e.side))
    late = commanded(scenario, report_delay=100, report_loss=0.5)
    assert_alike(*(true_runs(s, runs=300).returns[:, 0] for s in (scenario, late)))


@SEEDS
def test_reports_that_are_hardly_late_change_nothing(seed):
    scenario = mixed(seed)
    late = commanded(scenario, report_delay=1e-9)
    assert_alike(*(true_runs(s, runs=300).returns[:, 0] for s in (scenario, late)))


@SEEDS
def test_groups_that_get_no_reports_fight_as_allied_sides_would(seed):
    scenario = mixed(seed, third_side=False, breakpoints=False, reports=False, objective=False)
    apart = [replace(e, side=e.group or e.id) if e.side == "Red" else e for e in scenario.entities]
    names = sorted({e.side for e in apart} - {"Blue"})
    sides = [Side("Blue", names), *(Side(name, ()) for name in names)]
    allies = replace(scenario, entities=apart, sides=sides)
    unheard = commanded(scenario, "Red", report_loss=1)
    assert_alike(*(true_runs(s, runs=300).measures["own_losses"] for s in (allies, unheard)))


@SEEDS
@pytest.mark.parametrize("control", ["central", "delegated"])
def test_what_only_other_groups_know_changes_no_decision(seed, control):
    scenario = commanded(mixed(seed), report_delay=40, order_delay=20, control=control)
    sim, rng = truth(scenario), np.random.default_rng(seed)
    state, traits = start(sim, seed), sim.forces.traits
    for _ in range(20):
        if not (legal := sim.actions(state)):
            break
        if not sim.midway(state):
            other, status = state.copy(), state.contacts["status"][state.picture]
            unseen = (traits["party"] == ENEMY) & ~np.isin(status, (HELD, DEAD))
            for field in "x", "y", "goal_x", "ready":
                other.entities[field][unseen] += rng.uniform(0, 99, unseen.sum())
            other.entities["strength"][unseen] = rng.integers(2, size=unseen.sum())
            theirs = np.setdiff1d(range(len(state.contacts)), [state.picture, sim.nets.common[0]])
            other.contacts["x"][np.ix_(theirs, traits["party"] == ENEMY)] += 99
            other.reports["x"] += 99
            other.reports["status"] = HELD
            other.sent["x"][np.repeat(traits["commander"] != state.commander, 4)] += 99
            searches = [search(sim, state=s, iterations=10, seed=1) for s in (state, other)]
            assert searches[0] == searches[1]
        state, _ = sim.step(state, legal[rng.integers(len(legal))], Random(0))


@pytest.mark.parametrize(
    ("reports", "orders", "lives"), [(0, 0, 1), (20, 25, 1), (30, 25, 0), (0, 55, 0)]
)
def test_an_escape_is_spoilt_once_report_and_order_take_too_long(reports, orders, lives):
    sim = truth(escape(report_delay=reports, order_delay=orders))
    state = until(sim, 50 + reports)
    assert state.time == pytest.approx(50 + reports, abs=0.01)
    found = sim.playback(state, [(Directive("B", "withdraw"),)])["measures"]
    assert (found["own_losses"], found["late_orders"]) == (1 - lives, 1 - lives)


@pytest.mark.parametrize(("control", "losses"), [("central", 1), ("delegated", 0)])
def test_delegation_saves_it(control, losses):
    sim = truth(escape(report_delay=70, order_delay=70, control=control))
    found = play(sim, "auto", episodes=4, iterations=300, seed=1)
    assert found.measures["own_losses"].mean == losses


def test_a_leader_is_asked_only_at_his_own_news_and_for_his_own_group():
    own = [
        unit(name, x, 0, gun(0.1), speed=1, sensor_range=1000, group=group)
        for name, x, group in (("B1", 0, "Front"), ("B2", 0, "Front"), ("B3", -5000, "Rear"))
    ]
    lorry = unit("R", 1100, speed=10, route=[Waypoint(500, 0)], **HIDDEN)
    scenario = Scenario([*own, lorry], blue(control="delegated", report_delay=30), stop_time=600)
    sim, asked = truth(scenario), []
    state = start(sim)
    while state.time < 50:
        if not sim.midway(state):
            status = state.contacts["status"][state.picture, 3]
            asked.append((round(state.time), [part.name for part in sim.asked(state)], status))
        state, _ = sim.step(state, sim.actions(state)[0], Random(0))
    front, rear = ["Front", "B1", "B2"], ["B3"]
    assert asked == [(0, front, 0), (0, rear, 0), (10, front, HELD), (40, rear, REPORTED)]


@SEEDS
def test_decisions_are_a_review_period_apart(seed):
    sim, times = truth(commanded(mixed(seed), review_period=25)), []
    state = start(sim, seed)
    while legal := sim.actions(state):
        times += [state.time] * (not sim.midway(state))
        state, _ = sim.step(state, legal[0], Random(0))
    assert np.diff(times).min(initial=25) >= 25 - 1e-9
    assert sim.measures(state)["decisions"] == len(times)


def test_too_many_pictures_are_refused():
    crowd = [unit(f"{side}{n}", n, 0, gun(0.1)) for side in "BR" for n in range(400)]
    with pytest.raises(Error, match="fewer groups"):
        truth(Scenario(crowd, blue(report_delay=1)))


def test_no_leaders_orders_depend_on_what_only_another_sees():
    def orders(x):
        own = [unit(f"B{n}", 3000 * n, 0, gun(0.2, 300), speed=5, sensor_range=900) for n in (0, 1)]
        enemy = unit("R", x, 0, gun(0.1, 100), box=Box(-2000, 0, 2000, 0), **HIDDEN)
        scenario = Scenario(
            [*own, enemy], blue(control="delegated", report_delay=60), stop_time=300
        )
        found = decide(Engagement(scenario, "Blue"), Options(iterations=300, seed=1))
        assert found["gain"]["verdict"] == "better"
        keys = "words", "changed", "visits", "mean"  # the rest is measured on all the side sees
        return {group["name"]: {key: group[key] for key in keys} for group in found["groups"]}

    east, west, far = orders(500), orders(-700), orders(1500)
    assert east["B1"] == west["B1"] == far["B1"]
    assert east["B0"]["changed"]
    assert east["B0"] != far["B0"]


@SEEDS
@pytest.mark.parametrize(
    "slower", [{"report_delay": 60}, {"order_delay": 60}, {"report_loss": 0.9}]
)
def test_a_quicker_or_surer_net_is_never_clearly_worse(seed, slower):
    def worth(scenario):
        return decide(Engagement(scenario, "Blue"), Options(iterations=500, seed=1), 400)["value"]

    scenario = changed(mixed(seed, hidden=False), lambda e: replace(e, detected=True))
    assert worth(scenario) > worth(commanded(scenario, "Blue", **slower)) - 0.05
