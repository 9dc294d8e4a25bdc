"""What a side knows of its enemies, and what it can fire on."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from mcts_server import Options, load_simulator, search
from mcts_server.engagement import Engagement
from mcts_server.engagement.battle.state import GONE, LOST
from mcts_server.engagement.picture import picture
from mcts_server.engagement.tasks.search import decide
from mcts_server.scenario import Box, Objective, Scenario, Side, Terrain, Waypoint, Weapon
from tests.engagement.fights import assert_mean, ending, gun, model, played, start, unit

BLIND = {"sensor_range": 0, "detected": None}
HOWITZER = Weapon("shell", 20_000, 60, {"lorry": 0.1}, lethal_radius=50, indirect=True)


def kills(sim):
    return [(kill["time"], kill["killer"], kill["victim"]) for kill in sim.kills(start(sim))]


def orders(sim):
    return decide(sim, Options(iterations=1500, seed=1))


def test_a_gun_hits_a_lorry_only_while_its_observer_lives():
    machine_gun = Weapon("machine gun", 600, 1, {"post": 1.0})
    lorry = unit("R", 0, 0, machine_gun, type="lorry", speed=8, route=[Waypoint(0, 15_000)])
    blue = unit("B1", 0, -3000, HOWITZER, **BLIND), unit("B2", 400, type="post", sensor_range=500)
    assert_mean(played(model(*blue, lorry, stop=1800)).measures["enemy_losses"], 0.1)


def test_a_lost_contact_stays_where_he_was_until_a_sensor_finds_the_place_empty():
    lorry = unit("R", 400, speed=10, route=[Waypoint(5000, 0)])
    post = unit("B", 0, sensor_range=500)
    contact = ending(model(post, lorry, stop=9.9)).contacts[0, 1]
    assert contact["vx"] == 10
    leaving = replace(post, speed=10, route=[Waypoint(-2000, 0)])
    contact = ending(model(leaving, lorry)).contacts[0, 1]
    assert (contact["status"], contact["x"]) == (LOST, pytest.approx(450, abs=0.01))
    back = replace(leaving, route=[Waypoint(-200, 0), Waypoint(100, 0)])
    assert ending(model(back, lorry)).contacts[0, 1]["status"] == GONE


def test_a_playback_says_when_a_contact_was_lost_and_found_again():
    lorry = unit("R", 400, speed=10, route=[Waypoint(600, 0), Waypoint(0, 0)], detected=None)
    sim = model(unit("B", 0, sensor_range=500), lorry)
    shown = sim.playback(start(sim))["entities"][1]
    assert (shown["seen_at"], shown["lost"]) == (0, [pytest.approx([10, 30], abs=1e-3)])


def test_direct_fire_on_a_report_needs_the_target_not_to_have_moved():
    shooter = unit("B", 0, 0, gun(1.0, 300), speed=10, route=[Waypoint(900, 0)], **BLIND)
    assert kills(model(shooter, unit("R", 500))) == [(pytest.approx(20, abs=1e-3), "B", "R")]
    assert kills(model(shooter, unit("R", 500, speed=1, route=[Waypoint(500, 5)]))) == []


def test_unobserved_fire_stops_once_its_target_is_presumed_dead():
    mortar = unit("B", 0, 0, gun(0.5, 900, indirect=True), **BLIND)
    found = played(model(mortar, unit("R1", 500), unit("R2", 5000))).measures
    assert set(found["own_rounds"]) == {5}  # the first after which under 5% survive
    assert_mean(found["enemy_losses"], 1 - 0.5**5)


@pytest.mark.parametrize(("indirect", "answered"), [(False, True), (True, False)])
def test_direct_fire_shows_the_firer_to_the_group_fired_on(indirect, answered):
    sniper = unit("R", 800, 0, gun(1e-9, 900, indirect=indirect), detected=None)
    rifleman = unit("B", 0, 0, gun(1.0, 900), sensor_range=100)
    assert bool(kills(model(rifleman, sniper))) == answered


def test_an_ambush_has_the_first_shot():
    hidden = unit("B", 0, 0, gun(1.0, 900), detected=None)
    assert kills(model(hidden, unit("R", 500, 0, gun(1.0, 900), sensor_range=100))) == [
        (0, "B", "R")
    ]


def test_a_firer_stays_shown_while_any_of_the_group_lives():
    one_shot = unit("R", 800, 0, gun(1.0, 900, rounds=1), detected=None)
    group = {"sensor_range": 100, "group": "Section"}
    late = unit("B2", -150, 0, gun(1.0, 900), speed=5, route=[Waypoint(0, 0)], **group)
    first = unit("B1", 0, 0, gun(1.0, 1), **group)
    assert [victim for *_, victim in kills(model(first, late, one_shot))] == ["B1", "R"]


@pytest.mark.parametrize("limit", ["weapon", "sensor"])
@pytest.mark.parametrize("mover", ["B", "R"])
def test_a_turn_just_outside_a_range_is_not_missed(limit, mover):
    reach, sight = (1000, 2000) if limit == "weapon" else (2000, 1000)
    turning = {"x": 1010, "speed": 1, "route": [Waypoint(1010, 5), Waypoint(0, 5)]}
    entities = unit("B", 0, 0, gun(1.0, reach), sensor_range=sight), unit("R", 0, detected=None)
    sim = model(*(replace(e, **turning) if e.id == mover else e for e in entities))
    assert kills(sim) == [(pytest.approx(15, abs=0.02), "B", "R")]


@pytest.mark.parametrize("terrain", [None, Terrain(np.zeros((3, 200)), -100, -100, 100)])
def test_two_eyes_at_2_m_see_each_other_to_about_11_km(terrain):
    for metres, seen in (10_700, True), (11_200, False):
        watcher = unit("B", 0, 0, gun(1.0, 20_000), sensor_range=20_000)
        sim = model(watcher, unit("R", metres, detected=None), ground={"terrain": terrain})
        assert bool(kills(sim)) == seen


def test_enemies_of_ours_fight_each_other_and_share_nothing():
    spotter = unit("R", 100, type="post", sensor_range=200, detected=None)
    mortar = replace(unit("G", 900, 0, gun(1.0, 2000, indirect=True), **BLIND), side="Green")
    blue = unit("B", 0, **BLIND)
    assert kills(model(blue, spotter, mortar)) == []
    seeing = replace(mortar, sensor_range=850)
    assert kills(model(blue, spotter, seeing)) == [(0, "G", "R")]


def test_a_side_that_fights_only_our_enemy_takes_part_with_a_note():
    ally = replace(unit("G", 900, 0, gun(1.0, 2000)), side="Green")
    sides = [Side("Blue", ["Red"]), Side("Red", ["Blue", "Green"]), Side("Green", ["Red"])]
    sim = model(unit("B", 0), unit("R", 100), ally, ground={"sides": sides})
    assert kills(sim) == [(0, "G", "R")]
    assert "No enemy of Blue, so taken to be known to it: Green." in sim.notes


def test_an_enemy_without_a_box_does_not_move_with_our_sensors_range():
    red = unit("R", 0, 9000, gun(0.5, 1000), sensor_range=1500, detected=None)
    boxes = {
        picture(Scenario([unit("B", 0, 0, gun(0.5), sensor_range=metres), red])).hidden[0].box
        for metres in (100, 2000)
    }
    assert boxes == {Box(-3000, -3000, 3000, 3000)}


def test_a_search_from_an_observation_keeps_a_contacts_heading():
    sim = load_simulator("outpost")
    seen = sim.observe(start(sim), 0)
    feint = sim.roster.numbers["Feint"]
    speeds = [sim.resample(seen, Random(seed)).entities["vx"][feint] for seed in range(20)]
    assert min(speeds) < 0 == max(speeds)


def test_blue_can_fall_for_the_feint():
    sim = load_simulator("outpost")
    closing = {("attack", None), ("attack", "Feint")}
    actions = [search(sim, iterations=1000, seed=seed).action for seed in range(4)]
    assert any(d.unit == "Guard" and (d.kind, d.aim) in closing for a in actions for d in a)


def convoy(x):
    route = [Waypoint(x, 5000), Waypoint(x, -9000)]
    box = Box(-100, 5900, 100, 6100)
    lorries = unit("R", 0, 6000, speed=8, strength=2, route=route, box=box, detected=None)
    tank = unit("B", 0, 0, gun(0.5, 700, 10), speed=8, sensor_range=700)
    return Scenario([tank, lorries], stop_time=1200)


@pytest.mark.parametrize("x", [-3000, 3000])
def test_a_route_that_is_told_is_blocked(x):
    result = orders(Engagement(convoy(x), assume="scripted"))
    assert result["value"] > 0.99
    assert result["orders"][0]["x"] * x > 0
    assert not any("not told" in note for note in result["notes"])


def test_one_that_is_not_told_is_not_and_a_note_says_so():
    west, east = (orders(Engagement(convoy(x))) for x in (-3000, 3000))
    assert west["orders"] == east["orders"]
    assert any("Blue is not told the enemy's routes" in note for note in west["notes"])


def test_no_route_is_blocked_nor_area_searched_where_there_is_none():
    entities = [unit("B", 0, 0, gun(0.5), speed=5), unit("R", 500, speed=5)]
    for x, blocks in (0, True), (500, False):
        sim = Engagement(Scenario(entities, objective=Objective("Blue", x, 0, 100, 1)))
        aims = {directive.aim for directive in sim.actions(start(sim))}
        assert ("block" in aims, "search" in aims) == (blocks, False)


def test_a_drone_is_sent_to_find_targets_for_the_guns():
    box, shell = Box(-800, 4200, 800, 5200), gun(0.25, 10_000, 20, indirect=True)
    entities = [
        unit("B1", 0, -500, shell, sensor_range=600),
        unit("B2", 0, 0, speed=25, altitude=300, sensor_range=1500),
        *(unit(f"R{n}", 400 * n, 4700, box=box, detected=None) for n in range(2)),
    ]
    result = orders(Engagement(Scenario(entities, stop_time=1800)))
    assert (result["value"], result["gain"]["default"]) == pytest.approx((1, 0.5), abs=0.01)


def test_a_longer_weapon_opens_fire_late_to_save_its_rounds():
    def outcome(reach):
        blue = unit("B", 0, 0, gun((0.5, 0.05), reach, 10, rounds=8), strength=4)
        red = unit("R", 3000, 0, gun(0.3, 200, 10), strength=6, speed=5, route=[Waypoint(0, 0)])
        return orders(Engagement(Scenario([blue, red], stop_time=2000), assume="scripted"))

    short, long = outcome(500), outcome(2500)
    assert long["gain"]["default"] < short["gain"]["default"] <= short["value"] < long["value"]
    assert long["orders"][0]["open_at"] < 2500
