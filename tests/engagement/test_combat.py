"""The model's movement and fire, against closed forms and a plain clock-stepped simulation."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.battles import battle
from mcts_server.engagement import Area, Engagement
from mcts_server.scenario import GroundArea, Order, Scenario, Side, Waypoint, Weapon
from tests.engagement.fights import (
    assert_mean,
    ending,
    gun,
    model,
    played,
    rewards,
    start,
    unit,
    where,
)


@pytest.mark.parametrize(
    ("weapon", "stop", "killed"),
    [
        (gun(0.1, period=4), 10, 1 - 0.9**3),  # shots at 0, 4 and 8
        (gun(0.1, period=5), 10, 1 - 0.9**2),  # none at the horizon
        (gun(0.1, rounds=7), 100, 1 - 0.9**7),
        (gun((0.3, 0.1), rounds=1), 100, 0.2),
        (gun(1.0, rounds=1), 100, 1.0),
        (gun(0.5, min_range=60), 100, 0.0),
        (gun(0.5, reach=49), 100, 0.0),
        (gun(1e-9, period=0.001), 1e6, 1 - math.exp(-1)),  # a billion shots
    ],
)
def test_the_chance_of_a_kill_is_that_of_the_shots_fired(weapon, stop, killed):
    sim = model(unit("B", 0, 0, weapon), unit("R", 50), stop=stop, own_losses=0)
    assert_mean(rewards(sim), killed)


def test_a_weak_weapon_that_dies_at_once_has_fired_once():
    runs = played(model(unit("B", 0, 0, gun(1.0)), unit("R", 50, 0, gun(0.002))), 100_000)
    assert (runs.measures["enemy_rounds"] == 1).all()
    assert_mean(runs.measures["own_losses"], 0.002)


@pytest.mark.parametrize("guns", [1, 3])
def test_a_shell_attacks_every_element_of_an_entity(guns):
    mortar = unit("B", 0, 0, gun(0.2, rounds=1, lethal_radius=10), strength=guns)
    losses = played(model(mortar, unit("R", 50, strength=10))).measures["enemy_losses"]
    chance = 1 - 0.8**guns
    assert_mean(losses, 10 * chance)
    assert losses.var() == pytest.approx(10 * chance * (1 - chance), rel=0.05)


def test_shots_at_one_moment_can_kill_each_other():
    p, q = 0.3, 0.2
    values = rewards(model(unit("B", 0, 0, gun(p)), unit("R", 50, 0, gun(q))))
    ends = p + q - p * q
    assert_mean(values == 1, p * (1 - q) / ends)
    assert_mean(values == 0.5, p * q / ends)


def test_one_round_kills_one_target_however_deadly():
    sim = model(unit("B", 0, 0, gun(1.0, rounds=1)), unit("R1", 10), unit("R2", 10), own_losses=0)
    assert set(rewards(sim, runs=100)) == {0.5}


def test_an_area_weapon_attacks_each_enemy_in_its_radius_on_its_own():
    reds = unit("R1", 50), unit("R2", 55, detected=True), unit("R3", 58), unit("R4", 70)
    friend = unit("B2", 51)
    sim = model(unit("B1", 0, 0, gun(0.4, rounds=1, lethal_radius=10)), friend, *reds)
    kills = np.round(rewards(sim) * 6 - 2)
    for count in range(5):
        assert_mean(kills == count, math.comb(3, count) * 0.4**count * 0.6 ** (3 - count))


def test_a_unit_left_alone_fires_on_the_nearest_enemy_that_it_can_harm():
    weapon = Weapon("gun", 100, 1, {"soft": 1.0}, rounds=1)
    reds = [
        unit("R1", 10, type="hard", value=1),
        unit("R2", 20, type="soft", value=2),
        unit("R3", 30, type="soft", value=4),
    ]
    sim = model(unit("B", 0, 0, weapon), *reds, own_losses=0)
    assert rewards(sim, runs=1) == pytest.approx(2 / 7)
    for order in Order("B", "R3", "gun"), Order("B", kind="fire_only"):
        sim = model(unit("B", 0, 0, weapon), *reds, own_losses=0, plan=[order])
        assert rewards(sim, runs=1) == pytest.approx(4 / 7)


def test_it_fires_on_an_armed_enemy_first_and_on_none_that_it_can_hardly_harm():
    rifle = Weapon("rifle", 900, 1, {"lorry": 1.0, "rifleman": 1.0, "tank": 0.05})
    armed = {"weapons": [gun(0.1, 1)]}
    enemies = [
        replace(unit("R1", 100, type="tank"), **armed),
        unit("R2", 200, type="lorry"),
        replace(unit("R3", 300, type="rifleman"), **armed),
    ]
    sim = model(unit("B", 0, 0, rifle), *enemies, stop=1.5)
    assert [kill["victim"] for kill in sim.kills(start(sim))] == ["R3", "R2"]


@pytest.mark.parametrize(("rounds", "value", "killed"), [(2, 1, 0), (3, 1, 1), (2, 9, 2)])
def test_scarce_rounds_are_kept_for_armed_enemies_of_no_less_value(rounds, value, killed):
    tanks = unit("R1", 5000, 0, gun(0.1), strength=2, value=5)
    sim = model(
        unit("B", 0, 0, gun(1.0, rounds=rounds)), tanks, unit("R2", 50, strength=9, value=value)
    )
    assert len(sim.kills(start(sim))) == killed


def test_they_are_spare_once_those_are_seen_dead():
    blue = unit("B1", 0, 0, gun(1.0, rounds=1)), unit("B2", 4000, 0, gun(1.0))
    tank = unit("R1", 4300, 0, gun(0.1, 1), speed=10, route=[Waypoint(4000, 0)])
    sim = model(*blue, tank, unit("R2", 50))
    assert [(k["victim"], round(k["time"])) for k in sim.kills(start(sim))] == [
        ("R1", 20),
        ("R2", 21),
    ]


@pytest.mark.parametrize(
    ("cover", "kind", "victim"),
    [(0.5, "route", "R1"), (0.5, "fire_only", "R2"), (0.95, "route", "R2"), (1, "route", "R2")],
)
def test_one_in_cover_hides_nobody_behind_him(cover, kind, victim):
    bunker = GroundArea("bunker", [(30, -9), (50, -9), (50, 9), (30, 9)], cover=cover)
    entities = unit("B", 0, 0, gun(0.5)), unit("R1", 40), unit("R2", 60)
    sim = model(*entities, plan=[Order("B", kind=kind)], ground={"areas": [bunker]})
    assert sim.kills(start(sim))[0]["victim"] == victim


def test_nor_does_one_who_is_spread_thin_under_a_shell():
    mortar = unit("B", 0, 0, gun(0.3, 9000, rounds=1, lethal_radius=20))
    sim = model(mortar, unit("R1", 400, strength=30, radius=900), unit("R2", 3000, strength=30))
    assert_mean(played(sim).measures["enemy_losses"], 9)


@pytest.mark.parametrize("names", ["R1 R2", "R2 R1"])
def test_of_two_that_are_equally_near_it_takes_the_best(names):
    weak, strong = names.split()
    reds = unit(weak, -30, 40, gun(0.01, 1)), unit(strong, 30, 40, gun(0.1, 1))
    sim = model(unit("B", 0, 0, gun(1.0)), *reds)
    assert sim.kills(start(sim))[0]["victim"] == strong


def test_a_fight_that_ends_in_mid_volley_is_finished():
    sim = model(unit("B", 0, 0, gun(1.0), strength=3), unit("R1", 50), unit("R2", 5000))
    found = sim.measures(ending(sim))
    assert (found["unfinished"], found["duration"]) == (0, 0)


@pytest.mark.parametrize("decoy", [{"weapons": [gun(0.1, rounds=0)]}, {"hold_fire": True}])
def test_one_who_cannot_fire_draws_none_first_and_takes_no_ground(decoy):
    idle = replace(unit("R1", 40, 0, gun(0.1, 1)), **decoy)
    sim = model(unit("B", 0, 0, gun(1.0)), idle, unit("R2", 60, 0, gun(0.1, 1)))
    assert sim.kills(start(sim))[0]["victim"] == "R2"
    sim = model(replace(idle, id="B", side="Blue"), unit("R", 5000), area=Area(0, 0, 99))
    assert not sim.measures(ending(sim))["objective_taken"]


def test_standing_off_keeps_within_the_sensors_reach():
    car = unit("B", 0, 0, gun(0.1, 2500, 10), speed=3, sensor_range=1000)
    infantry = unit("R", 900, 0, gun(0.1, 500), strength=9, speed=2, route=[Waypoint(-9000, 0)])
    found = played(model(car, infantry, stop=3000, plan=[Order("B", kind="stand_off")]), 50)
    assert found.returns.min() == 1


def test_many_who_react_close_on_one_whom_few_would_flee():
    sniper = unit("B", 0, 0, gun(0.2, 900, 10))
    for count, closes in (1, False), (200, True):
        riflemen = unit("R", 800, 0, gun(0.1, 300, 10), strength=count, speed=2)
        found = played(model(sniper, riflemen, stop=900, opponent="reactive"), 50).measures
        assert found["own_losses"].mean() == closes


def test_a_standing_target_is_kept_by_the_default_behaviour():
    shooter = unit("B", 0, 0, gun(1.0, rounds=1), target="R2")
    sim = model(shooter, unit("R1", 10), unit("R2", 20, value=3), own_losses=0)
    assert rewards(sim, runs=1) == pytest.approx(0.75)


def test_an_attack_closes_to_range_and_a_hold_does_not():
    entities = unit("B", 0, 0, gun(1.0), speed=10), unit("R", 600)
    sim = model(*entities, plan=[Order("B", "R", "gun")])
    assert ending(sim).time == pytest.approx(50, abs=0.02)
    assert where(sim, ending(sim), "B") == pytest.approx(500, abs=0.2)
    assert ending(model(*entities, plan=[Order("B")])).living[1] == 1


def test_a_route_is_followed_at_its_speeds():
    route = [Waypoint(100, 0, 10), Waypoint(100, 1000, 99)]  # the second is beyond its 20 m/s
    sim = model(unit("B", 0, -5000), unit("R", 0, 0, speed=20, route=route), stop=25)
    assert where(sim, ending(sim), "R") == pytest.approx(100 + 300j)


def test_a_fast_enemy_cannot_slip_past_a_weapon_between_looks():
    jet = unit("R", -1e5, 99, speed=300, route=[Waypoint(1e5, 99)])  # in range for 0.09 s
    assert rewards(model(unit("B", 0, 0, gun(1.0)), jet, stop=1000), runs=1) == 1


def test_a_long_step_pauses_without_changing_the_run():
    fleeing = unit("R", 500, 0, speed=1, route=[Waypoint(1e7, 0)])
    chaser = unit("B", 0, 0, gun(1e-30, period=20), speed=1.01)
    sim = model(chaser, fleeing, stop=1e7, plan=[Order("B", "R")])
    assert played(sim, 1).steps[0] > 6  # the reviews after quiet spells
    assert abs(where(sim, ending(sim), "B") - 1e7) <= 100


def test_a_reported_position_is_uncertain_by_its_error():
    sim = model(unit("B", 0, 0, gun(1.0, 1000)), unit("R", 990, position_error=10), own_losses=0)
    assert rewards(sim).mean() == pytest.approx(0.841, abs=0.01)  # Φ(1)


def test_the_reward_counts_the_dead_and_follows_the_intent():
    entities = [
        unit("B1", 0, 0, gun(1.0, 5), value=3),
        unit("B2", 0, value=1, alive=False),
        unit("R1", 10, 0, gun(1.0, 5), value=1),
        unit("R2", 10, value=5, alive=False),
    ]
    assert rewards(model(*entities), runs=1) == pytest.approx((6 + 3 - 1) / 10)
    assert rewards(model(*entities, own_losses=2), runs=1) == pytest.approx((6 + 5) / 14)
    held = model(*entities, area=Area(0, 0, 50))
    assert rewards(held, runs=1) == pytest.approx((8 + 10 * 3 / 4) / 20)


def test_each_element_fires_and_a_kill_removes_one():
    sim = model(unit("B", 0, 0, gun(0.3, rounds=2), strength=3), unit("R", 50, strength=9))
    found = played(sim).measures
    for count in range(7):
        expected = math.comb(6, count) * 0.3**count * 0.7 ** (6 - count)
        assert_mean(found["enemy_losses"] == count, expected)
    assert set(found["own_rounds"]) == {6}


def test_two_against_one_matches_its_closed_form():
    p, q = 0.2, 0.3
    sim = model(unit("B", 0, 0, gun(p), strength=2), unit("R", 50, 0, gun(q)), stop=1000)
    alone = p * (1 - q) / (1 - (1 - p) * (1 - q))  # the last blue element wins, and lives
    both = 1 - (1 - p) ** 2
    lives = (both + (1 - both) * q * alone) / (1 - (1 - both) * (1 - q))
    assert_mean(played(sim).measures["own_losses"] < 2, lives)


def test_the_measures_count_who_killed_whom_with_what_and_when():
    tank = unit("B", 0, 0, gun(1.0, period=4), type="tank", sensor_range=80)
    lorry = unit("R", 100, type="lorry", value=3, strength=2, speed=2, detected=None)
    sim = model(tank, replace(lorry, route=[Waypoint(0, 0)]))
    assert sim.measures(ending(sim)) == pytest.approx(
        {"own_losses": 0, "own_losses.tank": 0, "own_value_lost": 0, "enemy_rounds": 0}
        | {"enemy_losses": 2, "enemy_losses.lorry": 2, "own_kills.tank>lorry": 2}
        | {"enemy_value_lost": 6, "own_rounds": 2, "own_rounds.gun": 2}
        | {"first_contact": 10, "last_shot": 14, "duration": 14, "unfinished": 0}
        | {"picture_age": 0, "decisions": 2, "late_orders": 0},
        abs=1e-3,
    )
    kills = [(k["time"], k["killer"], k["victim"], k["range"]) for k in sim.kills(start(sim))]
    assert kills == [(10, "B", "R", 80), (14, "B", "R", 72)]


def test_the_objective_is_taken_when_the_last_enemy_in_it_is_gone():
    walker = unit("B", -300, 0, gun(1.0, 60), speed=2, route=[Waypoint(0, 0)])
    for x, time in (5000, 100), (0, 120):
        sim = model(walker, unit("R", x, 0, gun(1.0, 5)), stop=500, area=Area(0, 0, 100))
        found = sim.measures(ending(sim))
        assert (found["objective_taken"], found["objective_time"]) == pytest.approx(
            (1, time), abs=1e-3
        )
    sim = model(replace(walker, weapons=()), unit("R", 0), stop=500, area=Area(0, 0, 100))
    assert math.isnan(sim.measures(ending(sim))["objective_time"])


def test_a_side_withdraws_at_its_breakpoint():
    entities = (
        unit("B", 0, 0, gun(1.0, period=10)),
        unit("R", 60, 0, gun(0.0), strength=10, speed=5),
    )
    sides = [Side("Blue"), Side("Red", breakpoint=0.3)]
    assert played(model(*entities, stop=500), 1).measures["enemy_losses"] == 10
    broken = model(*entities, stop=500, ground={"sides": sides})
    assert played(broken, 1).measures["enemy_losses"] == 3


def test_weapons_hold_and_exceptions_to_hostility_are_obeyed():
    red = unit("R", 50)
    for blue in unit("B", 0, 0, gun(1.0), hold_fire=True), unit("B", 0, 0, gun(1.0), spares=["R"]):
        sim = model(blue, unit("B2", 900), red)
        for policy in "scripted", "greedy", "random":
            assert not played(sim, 20, policy).measures["own_rounds"].any()


def turned(entity, turn):
    at, *route = (complex(p.x, p.y) * turn + 5000 for p in (entity, *entity.route))
    return replace(entity, x=at.real, y=at.imag, route=[Waypoint(p.real, p.imag) for p in route])


def recut(entity, pieces):
    ends = [complex(p.x, p.y) for p in (entity, *entity.route)]
    points = np.linspace(*ends, pieces + 1)[1:].tolist() if entity.route else []
    return replace(entity, route=[Waypoint(p.real, p.imag) for p in points])


@pytest.mark.parametrize(("policy", "opponent"), [("scripted", "scripted"), ("greedy", "reactive")])
def test_the_step_the_cuts_of_a_route_the_order_of_rows_and_north_do_not_matter(policy, opponent):
    def mean(entities, **more):
        sim = Engagement(Scenario(entities, stop_time=900), "Blue", opponent=opponent, **more)
        return rewards(sim, 500, policy).mean()

    entities = battle(12, 3).entities
    usual = mean(entities)
    assert mean(entities[::-1]) == usual
    assert mean(entities, stride=0.05) == pytest.approx(usual, abs=0.01)
    assert mean([recut(e, 40) for e in entities]) == pytest.approx(usual, abs=0.01)
    assert mean([turned(e, 0.6 + 0.8j) for e in entities]) == pytest.approx(usual, abs=0.01)


def test_a_reactive_enemy_closes_backs_away_and_helps():
    sniper = unit("B", 0, 0, gun(1e-4, 1000, 10))
    tank = unit("R", 950, 0, gun(1.0, 500), speed=10)
    assert ending(model(sniper, tank)).living[0] == 1
    assert ending(model(sniper, tank, opponent="reactive")).living[0] == 0
    sim = model(sniper, replace(tank, weapons=[gun(0.0)]), opponent="reactive")
    assert where(sim, ending(sim), "R").real > 1000
    friend = replace(tank, id="R2", x=3000)
    sim = model(sniper, unit("R", 950), friend, stop=600, opponent="reactive")
    assert ending(sim).living[0] == 0


@pytest.mark.parametrize(("rounds", "kept"), [(2, True), (4, False), (None, False)])
def test_rounds_that_are_kept_for_armed_enemies_get_a_note(rounds, kept):
    enemies = unit("R1", 50), unit("R2", 900, 0, gun(0.1), strength=3)
    sim = model(unit("B", 0, 0, gun(1, rounds=rounds)), *enemies)
    assert any("few rounds" in note for note in sim.notes) == kept
    assert sim.measures(ending(sim))["own_rounds"] == (not kept)
