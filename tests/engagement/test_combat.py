"""The model's movement and fire, against closed forms and a plain clock-stepped simulation."""

import math
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from mcts_server.engagement import (
    ANY,
    Area,
    Engagement,
    Entity,
    Intent,
    Order,
    Scenario,
    Waypoint,
    Weapon,
)
from mcts_server.engine.playouts import playouts

RUNS = 20_000


def unit(name, x, y=0, *weapons, **traits):
    side = "Blue" if name[0] == "B" else "Red"
    return Entity(name, side, x, y, weapons=weapons, **{"detected": True} | traits)


def gun(chance, reach=100, period=1, name="gun", **more):
    return Weapon(name, reach, period, {ANY: chance}, **more)


def model(*entities, stop=100, **intent):
    return Engagement(Scenario(entities, stop_time=stop), "Blue", intent=Intent(**intent))


def rewards(sim, *first, runs=RUNS):
    return playouts(sim, np.arange(runs), first=first, policy="scripted").returns[:, 0]


def assert_mean(values, expected):
    assert values.mean() == pytest.approx(
        expected, abs=4 * values.std() / len(values) ** 0.5 + 1e-9
    )


def after(sim, *orders, seed=0):
    state = sim.initial_state(Random(seed))
    for order in orders:
        state, _ = sim.step(state, order, Random(seed))
    return state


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
    assert rewards(sim, Order("B", "R3", "gun"), runs=1) == pytest.approx(4 / 7)


def test_a_standing_target_is_kept_by_the_default_behaviour():
    shooter = unit("B", 0, 0, gun(1.0, rounds=1), target="R2")
    sim = model(shooter, unit("R1", 10), unit("R2", 20, value=3), own_losses=0)
    assert rewards(sim, runs=1) == pytest.approx(0.75)


def test_an_attack_closes_to_range_and_a_hold_does_not():
    sim = model(unit("B", 0, 0, gun(1.0), speed=10), unit("R", 600))
    state = after(sim, Order("B", "R", "gun"))
    assert state.time == pytest.approx(50, abs=0.02)
    assert state.entities["x"][0] == pytest.approx(500, abs=0.2)
    assert after(sim, Order("B")).enemies == 1


def test_a_route_is_followed_at_its_speeds():
    route = [Waypoint(100, 0, 10), Waypoint(100, 1000, 99)]  # the second is beyond its 20 m/s
    sim = model(unit("B", 0, -5000), unit("R", 0, 0, speed=20, route=route), stop=25)
    red = after(sim, Order("B")).entities[1]
    assert (red["x"], red["y"]) == pytest.approx((100, 300))


def test_a_fast_enemy_cannot_slip_past_a_weapon_between_looks():
    jet = unit("R", -1e5, 99, speed=300, route=[Waypoint(1e5, 99)])  # in range for 0.09 s
    assert rewards(model(unit("B", 0, 0, gun(1.0)), jet, stop=1000), runs=1) == 1


def test_a_chase_without_end_still_ends():
    fleeing = unit("R", 500, 0, speed=1, route=[Waypoint(1e12, 0)])
    sim = model(unit("B", 0, 0, gun(1e-30), speed=1.001), fleeing, stop=1e12)
    assert after(sim, Order("B", "R", "gun")).time == 1e12


def test_a_reported_position_is_uncertain_by_its_error():
    sim = model(unit("B", 0, 0, gun(1.0, 1000)), unit("R", 990, position_error=10), own_losses=0)
    assert rewards(sim).mean() == pytest.approx(0.841, abs=0.01)  # Φ(1)


def test_the_reward_counts_the_dead_and_follows_the_intent():
    entities = [
        unit("B1", 0, value=3),
        unit("B2", 0, value=1, alive=False),
        unit("R1", 10, value=1),
        unit("R2", 10, value=5, alive=False),
    ]
    assert rewards(model(*entities), runs=1) == pytest.approx((6 + 3 - 1) / 10)
    assert rewards(model(*entities, own_losses=2), runs=1) == pytest.approx((6 + 5) / 14)
    held = model(*entities, area=Area(0, 0, 50))
    assert rewards(held, runs=1) == pytest.approx((8 + 10 * 3 / 4) / 20)


def stepped(entities, stop, rng, tick=0.25):
    """The default behaviour on a fixed clock, with a die rolled for each shot."""
    at = {e.id: complex(e.x, e.y) for e in entities}
    ready = dict.fromkeys(at, 0.0)
    living = list(entities)
    for now in np.arange(0, stop, tick).tolist():
        dead = set()
        for e in (e for e in living if ready[e.id] <= now):
            foes = [(abs(at[o.id] - at[e.id]), o.id) for o in living if o.side != e.side]
            if foes and (chance := e.weapons[0].kill_probability("", min(foes)[0])):
                ready[e.id] = now + e.weapons[0].period
                dead |= {min(foes)[1]} if rng.random() < chance else set()
        living = [e for e in living if e.id not in dead]
        if len({e.side for e in living}) < 2:
            break
        for e in (e for e in living if e.route):
            way = complex(e.route[0].x, e.route[0].y) - at[e.id]
            at[e.id] += way * min(1, e.speed * tick / (abs(way) or 1))
    return (3 + sum(1 if e.side == "Blue" else -1 for e in living)) / 5


def test_a_moving_fight_agrees_with_a_clock_stepped_simulation():
    blue = unit("B1", 0, 0, gun((0.3, 0.05), 300, 3))
    red = unit("R1", 320, 0, gun((0.3, 0.1), 220, 4), speed=6, route=[Waypoint(0, 30)])
    entities = [
        blue,
        replace(blue, id="B2", y=80),
        red,
        replace(red, id="R2", y=150),
        replace(red, id="R3", y=-100, speed=9),
    ]
    rng = Random(1)
    theirs = np.array([stepped(entities, 60, rng) for _ in range(3000)])
    assert rewards(model(*entities, stop=60)).mean() == pytest.approx(theirs.mean(), abs=0.015)
