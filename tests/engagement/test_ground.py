"""Heights, areas and digging in."""

import math
import shutil
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.viewshed import agreement
from mcts_server import Error, limits
from mcts_server.engagement import Directive
from mcts_server.scenario import GroundArea, Order, Terrain, Waypoint
from tests.engagement.fights import assert_mean, ending, gun, model, played, start, unit, where


def ridge(rows=slice(None)):
    """Flat ground 2 km square about the origin, with a wall 30 m high along x = 0."""
    heights = np.zeros((41, 41))
    heights[rows, 20] = 30
    return {"terrain": Terrain(heights, -1000, -1000, 50)}


def strip(west, east, **effects):
    corners = [(west, -100), (east, -100), (east, 100), (west, 100)]
    return {"areas": [GroundArea("strip", corners, **effects)]}


def kills(sim, runs=1):
    return played(sim, runs).measures["enemy_losses"]


@pytest.mark.skipif(not shutil.which("gdal_viewshed"), reason="needs GDAL's programs")
def test_line_of_sight_agrees_with_gdal_on_a_real_grid():
    assert agreement([(100, 100), (320, 190)])[:, 0].min() >= 0.98


def test_a_ridge_blocks_sight_and_direct_fire_but_not_indirect_fire():
    blue, red = unit("B", -400, 0, gun(1.0, 1000), sensor_range=2000), unit("R", 400)
    mortar = replace(blue, weapons=[gun(1.0, 1000, indirect=True)])
    unseen = replace(red, detected=None)
    assert kills(model(blue, unseen)) == 1
    assert kills(model(blue, red, ground=ridge())) == 0
    assert kills(model(mortar, red, ground=ridge())) == 1
    assert kills(model(mortar, unseen, ground=ridge())) == 0
    assert kills(model(mortar, unseen, unit("B2", 0, sensor_range=500), ground=ridge())) == 1
    assert kills(model(blue, replace(unseen, altitude=100), ground=ridge())) == 1


def test_fire_goes_to_the_nearest_enemy_in_sight():
    blue = unit("B", -200, 0, gun(1.0, 1000, rounds=1))
    sim = model(blue, unit("R1", 200), unit("R2", -900), ground=ridge())
    assert [kill["victim"] for kill in sim.kills(start(sim))] == ["R2"]


def test_an_attack_and_a_move_to_overwatch_find_a_line_of_sight():
    blue = unit("B", -400, 0, gun(1.0, 1000), speed=5)
    assert kills(model(blue, unit("R", 400), stop=300, ground=ridge(), plan=[Order("B", "R")])) == 1
    sim = model(blue, unit("R", 400), stop=300, ground=ridge(slice(15, 26)))
    plan = sim.orders_of(start(sim), [Directive("B", "move", "overwatch")])
    assert kills(model(blue, unit("R", 400), stop=300, ground=ridge(slice(15, 26)), plan=plan)) == 1


def test_cover_and_digging_in_lessen_the_chance_of_a_kill():
    blue, red, wood = unit("B", 0, 0, gun(0.8, rounds=1)), unit("R", 50), strip(40, 60, cover=0.25)
    assert_mean(kills(model(blue, red, ground=wood), 5000), 0.6)
    assert_mean(kills(model(blue, replace(red, dug_in=True), ground=wood), 5000), 0.3)
    leaving = unit("R", 150, dug_in=True, speed=1, route=[Waypoint(120, 0)])
    sim = model(replace(blue, speed=1, route=[Waypoint(50, 0, 0.5)]), leaving)
    assert_mean(kills(sim, 5000), 0.8)


def test_concealment_shortens_the_range_of_a_sensor_until_the_edge_of_the_wood():
    red = unit("R", 900, speed=1, route=[Waypoint(0, 0)], detected=None)
    for west, seen_from in (0, 400), (700, 700):
        wood = strip(west, 2000, concealment=0.6)
        sim = model(unit("B", 0, sensor_range=1000), red, stop=1000, ground=wood)
        assert sim.measures(ending(sim))["first_contact"] == pytest.approx(
            900 - seen_from, abs=0.01
        )


def test_slow_going_takes_its_time_and_routes_go_round_no_going():
    walker, red = (
        unit("B", 0, speed=1, route=[Waypoint(300, 0), Waypoint(9000, 0)]),
        unit("R", 9000),
    )
    for going, longer in (0.5, 100), (0, 2 * math.hypot(100, 100) - 200):
        sim = model(walker, red, stop=1000, ground=strip(100, 200, going=going))
        assert where(sim, ending(sim), "B") == pytest.approx(1000 - longer, abs=4)
    sim = model(replace(walker, altitude=50), red, stop=1000, ground=strip(100, 200, going=0))
    assert where(sim, ending(sim), "B") == pytest.approx(1000)


def test_a_way_is_found_out_of_a_hollow_and_none_into_a_lake():
    cup = [(0, 90), (90, 90), (90, -90), (0, -90), (0, -99), (99, -99), (99, 99), (0, 99)]
    ground = {"areas": [GroundArea("cup", cup, going=0)]}
    for goal, end in (300, 300), (95, 90):
        plan = [Order("B", kind="move", x=goal, y=0)]
        sim = model(unit("B", 50, speed=1), unit("R", 9000), stop=900, ground=ground, plan=plan)
        assert where(sim, ending(sim), "B") == pytest.approx(end, abs=0.01)


def test_a_goal_in_a_pond_is_neared_past_other_obstacles():
    areas = [*strip(100, 200, going=0)["areas"], *strip(990, 1030, going=0)["areas"]]
    walker = unit("B", 0, speed=5, route=[Waypoint(1000, 0)])
    sim = model(walker, unit("R", 9000), stop=600, ground={"areas": areas})
    assert where(sim, ending(sim), "B") == pytest.approx(990, abs=1.5)
    assert "Its route leads into no going, so it stops short: B." in sim.notes


def test_an_entity_that_starts_in_no_going_leaves_it():
    walker = unit("B", 0, speed=5, route=[Waypoint(400, 0)])
    sim = model(walker, unit("R", 9000), ground=strip(-100, 10, going=0))
    assert where(sim, ending(sim), "B") == pytest.approx(400)


def test_an_attack_goes_round_a_pond_at_its_firing_range():
    attacker, plan = unit("B", -2000, 0, gun(1.0, 300), speed=5), [Order("B", "R")]
    sim = model(attacker, unit("R", 0), stop=900, plan=plan, ground=strip(-360, -240, going=0))
    assert kills(sim) == 1


def test_an_entity_with_speed_only_on_its_waypoints_obeys_a_move():
    walker, plan = unit("B", 0, route=[Waypoint(900, 0, 5)]), [Order("B", kind="move", x=0, y=400)]
    sim = model(walker, unit("R", 9000), plan=plan)
    assert where(sim, ending(sim), "B") == pytest.approx(400j)


def test_a_move_into_cover_ends_inside_it():
    blue = [unit(f"B{n}", -500, 400 * n, speed=5) for n in range(2)]
    sim = model(*blue, unit("R", 9000), ground=strip(100, 200, cover=0.5))
    for order in sim.orders_of(start(sim), [Directive("Blue", "move", "cover")]):
        assert 100 < order.x < 200
        assert abs(order.y) < 100


def test_too_many_corners_of_no_going_are_refused():
    angles = np.linspace(0, math.tau, limits.NO_GOING_CORNERS + 1, endpoint=False)
    lake = GroundArea("lake", [(999 * math.cos(a), 999 * math.sin(a)) for a in angles], going=0)
    with pytest.raises(Error, match="simplify their outlines"):
        model(unit("B", 5000), unit("R", 9000), ground={"areas": [lake]})


def test_nobody_withdraws_off_the_map():
    blue, red = unit("B", -400, 300, speed=9), unit("R", -100, 0, gun(1e-9, 2000))
    sim = model(blue, red, stop=900, ground=ridge(), plan=[Order("B", kind="withdraw")])
    end = where(sim, ending(sim), "B")
    assert (abs(end.real), abs(end.imag)) == pytest.approx((1000, 1000), abs=1)
