"""Plans with phases, and the enemy's courses."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from mcts_server import Error, Options, search
from mcts_server.analysis import play
from mcts_server.engagement import Directive, Engagement, advance
from mcts_server.engagement.battle.state import PHASE
from mcts_server.engagement.recording import _replay
from mcts_server.engagement.tasks.search import decide
from mcts_server.scenario import Box, Course, GroundArea, Order, Scenario, Side, Waypoint, Weapon
from tests.engagement import generated
from tests.engagement.command_cases import HIDDEN, blue, phased_move, two_roads
from tests.engagement.fights import assert_mean, ending, gun, played, start, unit, where
from tests.engagement.test_laws import SEEDS, changed, mixed
from tests.engagement.test_reports import truth

FAR = unit("R", 9000, 9000, sensor_range=0, **HIDDEN)


def starts(sim, actions=()):
    """The time at which each named order starts."""
    log = _replay(sim, start(sim), actions, "scripted", True).log
    rows = log[log["event"] == PHASE][["time", "subject"]].tolist()
    return {sim.plan_book.orders[step].name: pytest.approx(time, abs=1e-3) for time, step in rows}


def move(id, x, y=0, **more):
    return Order(id, kind="move", x=x, y=y, **more)


def test_a_phased_move_arrives_when_its_parts_add_up():
    assert played(truth(phased_move()), 1).measures["objective_time"] == pytest.approx(370)


@pytest.mark.parametrize("seed", range(20))
def test_a_plan_keeps_to_its_critical_path(seed):
    rng, plan, ends, expected = Random(seed), [], {}, {}
    units = {f"B{n}": (0j, None) for n in range(4)}  # where each will be, and its last order
    for name in map(str, range(14)):
        id = rng.choice(list(units))
        place, last = units[id]
        after = rng.sample(list(ends), min(rng.randrange(3), len(ends)))
        at = rng.choice([None, rng.uniform(1, 900)]) if last else rng.uniform(1, 200)
        after += [last] * bool(last and (after or at))
        expected[name] = max([at or 0, ends.get(last, 0), *map(ends.get, after)])
        timing = {"name": name, "at": at, "after": ", ".join(after) or None}
        to, seconds = complex(rng.uniform(-500, 500), rng.uniform(-500, 500)), rng.uniform(1, 99)
        if rng.random() < 0.3:
            plan.append(Order(id, kind="hold", duration=seconds, **timing))
        else:
            plan.append(move(id, to.real, to.imag, **timing))
            place, seconds = to, abs(to - place) / 4
        units[id], ends[name] = (place, name), expected[name] + seconds
    entities = [unit(id, 0, 0, gun(1), speed=4) for id in units]
    sim = truth(Scenario([*entities, FAR], stop_time=5000, plan=plan))
    assert starts(sim) == expected
    assert [where(sim, ending(sim), id) for id in units] == pytest.approx(
        [place for place, _ in units.values()], abs=0.01
    )


def test_the_assault_goes_when_the_guns_lift():
    shell = Weapon("shell", 9000, 10, {"bunker": 1e-9}, indirect=True, lethal_radius=20)
    entities = unit("B1", 0, 0, shell), unit("B2", 0, 0, speed=1), unit("R", 900, type="bunker")
    plan = [
        Order("B1", "R", name="Barrage", duration=100),
        Order("B1", kind="hold_fire"),
        move("B2", 500, name="Go", after="Barrage"),
    ]
    sim = truth(Scenario(entities, stop_time=600, plan=plan))
    assert starts(sim)["Go"] == 100
    assert played(sim, 1).measures["own_rounds"] == 10


@pytest.mark.parametrize(
    ("when", "time"), [("losses 1/3", 20), ("losses 50% of Van", 30), ("losses 1 of B2", None)]
)
def test_the_reserve_is_committed_at_a_share_of_losses(when, time):
    own = unit("B1", 0, strength=8, group="Van"), unit("B2", -5000, 0, gun(1), speed=1)
    plan = [move("B2", 0, name="Reserve", when=when)]
    sim = truth(Scenario([*own, unit("R", 50, 0, gun(1, period=10))], stop_time=300, plan=plan))
    assert starts(sim).get("Reserve") == time


@pytest.mark.parametrize("delay", [0, 15])
def test_a_side_falls_back_line_by_line_as_it_hears_of_him(delay):
    lines = [
        GroundArea(name, [(x, -99), (x + 50, -99), (x + 50, 99), (x, 99)])
        for name, x in (("Outer", 1450), ("Inner", 950))
    ]
    plan = [
        Order("B1", kind="hold", name="Alert", when="contact"),
        move("B1", -500, name="First", when="enemy in Outer"),
        move("B1", -1000, name="Second", when="enemy in Inner"),
    ]
    own = unit("B1", 0, 0, gun(1), speed=1, sensor_range=0), unit("B2", 0, sensor_range=1800)
    tank = unit("R", 2000, speed=10, route=[Waypoint(500, 0)], **HIDDEN)
    sides = blue(report_delay=delay)
    sim = truth(Scenario([*own, tank], sides, stop_time=300, areas=lines, plan=plan))
    assert starts(sim) == {"Alert": 20 + delay, "First": 50 + delay, "Second": 100 + delay}


def test_a_commanders_order_ends_the_plan_and_nobody_waits_for_what_is_left_of_it():
    sim = truth(phased_move())
    assert starts(sim, [(Directive("B1", "hold"),)]) == {None: 30}


@pytest.mark.parametrize(("kind", "end"), [("hold", 30), ("route", 30), ("move", 30 + 40j)])
def test_a_late_order_in_a_file_ends_the_plan_only_when_it_arrives(kind, end):
    scenario = Scenario([unit("B", 0, speed=1), FAR], stop_time=99, plan=[move("B", 900)])
    late = move("B", 30, 40, at=30) if kind == "move" else Order("B", kind=kind, at=30)
    sim = Engagement(scenario, "Blue", plan=[late], opponent="scripted")
    assert where(sim, ending(sim), "B") == pytest.approx(end)


def test_a_speed_limit_starts_with_its_order_and_counts_in_the_notes():
    walker = unit("B", 0, speed=4, route=[Waypoint(900, 0)])
    scenario = Scenario([walker, FAR], stop_time=100)
    slowed = truth(scenario, plan=[Order("B", kind="route", at=50, speed=1)])
    assert where(slowed, ending(slowed), "B") == pytest.approx(250)
    for speed, notes in (1, 1), (2, 0):
        sim = truth(scenario, plan=[move("B", 150, speed=speed)])
        assert sum("cannot reach" in note for note in sim.notes) == notes


@pytest.mark.parametrize(("limit", "metres"), [(2, 200), (5, 500), (8, 500)])
def test_going_slows_an_entity_and_not_its_speed_limit(limit, metres):
    mud = GroundArea("mud", [(-9, -9), (999, -9), (999, 9), (-9, 9)], going=0.5)
    scenario = Scenario([unit("B", 0, speed=10), FAR], stop_time=100, areas=[mud])
    sim = truth(scenario, plan=[move("B", 900, speed=limit)])
    assert where(sim, ending(sim), "B") == pytest.approx(metres)


def test_a_plan_from_python_is_checked_too():
    plan = [move("B1", 0, name="A", after="B"), move("B2", 0, name="B", after="A")]
    with pytest.raises(Error, match="loops"):
        truth(replace(phased_move(), plan=plan))


def test_the_enemys_plan_is_a_secret_unless_it_is_assumed():
    def expected(x, **more):
        enemy = unit("R", 500, 0, gun(0.1), speed=5)
        scenario = Scenario([unit("B", 0, 0, gun(0.1)), enemy], plan=[move("R", x, at=10)])
        return played(Engagement(scenario, "Blue", **more), 200).returns.tolist()

    assert expected(0) == expected(900)
    assert expected(0, assume="scripted") != expected(900, assume="scripted")


def test_a_run_draws_a_course_unless_the_opponent_names_one():
    scenario = two_roads(north=0.8)
    sim = truth(scenario)
    north = [where(sim, ending(sim, seed), "R").imag > 0 for seed in range(150)]
    assert_mean(np.array(north), 0.8)
    sim = Engagement(scenario, "Blue", opponent="South")
    assert all(where(sim, ending(sim, seed), "R").imag < 0 for seed in range(10))


def believed_north(sim, time, draws=200):
    state = start(sim)
    assert advance(sim.forces, state, float(time), 0, 0)
    return np.mean([sim.resample(state, Random(seed)).course == 1 for seed in range(draws)])


@pytest.mark.parametrize("course", ["North", "South"])
@pytest.mark.parametrize(
    ("post", "delay"), [((3000, 2000), 0), ((5000, 0), 0), ((3000, 2000), 200)]
)
def test_a_commander_weighs_courses_by_what_is_seen_and_by_what_is_not(course, post, delay):
    """A post by the northern road would see him at 400 s. One at the fork sees him turn."""
    scenario = two_roads(scout=False, north=0.3, report_delay=delay)
    entities = [*scenario.entities, unit("B3", *post, sensor_range=600)]
    sim = Engagement(replace(scenario, entities=entities), "Blue", opponent=course)
    assert believed_north(sim, 0) == pytest.approx(0.3, abs=0.1)
    if delay:
        assert believed_north(sim, 480) == pytest.approx(0.3, abs=0.1)
    assert believed_north(sim, 450 + delay) == pytest.approx(float(course == "North"), abs=0.03)


@pytest.mark.parametrize("seed", range(6))
def test_he_does_so_though_he_knows_little_of_where_the_enemy_starts(seed):
    scenario, rng = two_roads(scout=False), Random(seed)
    blocker, lorry = scenario.entities
    lorry = replace(lorry, x=rng.uniform(5500, 7500), box=Box(5500, -1000, 7500, 1000))
    entities = [blocker, lorry, unit("B3", 3000, 2000, sensor_range=600)]
    course = ["North", "South"][seed % 2]
    sim = Engagement(replace(scenario, entities=entities), "Blue", opponent=course)
    assert believed_north(sim, 640) == pytest.approx(float(course == "North"), abs=0.05)


def test_a_search_never_knows_which_course_is_true():
    sims = [Engagement(two_roads(), "Blue", opponent=name) for name in ("North", "South")]
    one, other = (search(sim, state=start(sim), iterations=200, seed=1) for sim in sims)
    assert one == other


@pytest.mark.parametrize(
    ("scout", "delay", "caught"), [(False, 0, 0), (True, 0, 1), (True, 100, 1), (True, 600, 0)]
)
def test_two_roads_are_blocked_only_with_a_scout_whose_report_is_in_time(scout, delay, caught):
    """Otherwise the blocker takes the likelier road, and misses him on the other."""
    scenario = two_roads(scout, north=0.75, report_delay=delay)
    found = [
        play(
            Engagement(scenario, "Blue"), "auto", opponent=name, episodes=2, iterations=300, seed=1
        )
        for name in ("North", "South")
    ]
    assert [each.measures["enemy_losses"].mean for each in found] == [1, caught]


def test_a_course_leaves_alone_those_whom_it_does_not_name():
    entities = [unit("B", 0, 0, gun(1)), *(unit(id, 500, speed=5) for id in ("R1", "R2"))]
    courses = [Course("Go", "Red", 1, [move("R1", 900)])]
    plan = [move("R1", 700), move("R2", 600, at=5)]
    sim = truth(Scenario(entities, plan=plan, courses=courses))
    assert [where(sim, ending(sim), id) for id in ("R1", "R2")] == pytest.approx([900, 600])


@SEEDS
@pytest.mark.parametrize("opponent", [None, "reactive", "uct"])
def test_any_orders_in_any_battle_earn_a_return_within_its_range(seed, opponent):
    sim = Engagement(generated.with_command(mixed(seed), seed), "Blue", opponent=opponent)
    returns, (least, most) = played(sim, 30, "random").returns[:, 0], sim.measure_ranges["return"]
    assert least - 1e-9 <= returns.min() <= returns.max() <= most + 1e-9


@SEEDS
def test_neither_his_plan_nor_his_place_changes_an_order(seed):
    scenario = generated.with_command(mixed(seed, third_side=False), seed)
    scenario = replace(scenario, sides=[replace(s, control="central") for s in scenario.sides])
    own = [order for order in scenario.plan if scenario.by_id[order.unit].side == "Blue"]
    named = {order.unit for course in scenario.courses for order in course.orders}
    own += [order for order in scenario.plan if order.unit in named]  # part of his courses
    other = changed(
        scenario, lambda e: replace(e, x=e.box.min_x) if e.detected is False and e.box else e, "Red"
    )
    one, other = (
        decide(Engagement(s, "Blue"), Options(iterations=100, seed=1), 20)
        for s in (scenario, replace(other, plan=own))
    )
    assert [one[key] for key in ("orders", "value")] == [other[key] for key in ("orders", "value")]


@pytest.mark.parametrize("more", [{"until": 50}, {"until": 50, "name": "Go"}, {"duration": 50}])
def test_a_move_stops_when_its_time_is_up(more):
    plan = [move("B", 4000, **more)]
    sim = truth(Scenario([unit("B", 0, 0, gun(1), speed=4), FAR], stop_time=900, plan=plan))
    assert where(sim, ending(sim), "B") == pytest.approx(200)


def test_the_durations_of_a_plan_count_from_a_start_that_is_past():
    plan = [
        Order("B", kind="hold", at=500, duration=200),
        Order("B", kind="hold", duration=400),
        move("B", 100, name="Go"),
    ]
    entities = [unit("B", 0, 0, gun(1), speed=4), FAR]
    assert starts(truth(Scenario(entities, time=1000, stop_time=1600, plan=plan)))["Go"] == 100


@pytest.mark.parametrize("delay", [0, 1, 60])
@pytest.mark.parametrize("killer", ["B1", "R"])
def test_a_contact_of_one_instant_is_still_a_contact(killer, delay):
    guns = {id: [gun(1, 500)] * (id == killer) for id in ("B1", "R")}
    picket = unit("B1", 0, 0, *guns["B1"], sensor_range=500, **HIDDEN)
    enemy = unit("R", 1500, 0, *guns["R"], speed=10, route=[Waypoint(0, 0)], **HIDDEN)
    reserve = unit("B2", -9000, 0, gun(1), speed=4, sensor_range=0)
    entities = [picket, reserve, enemy, replace(FAR, id="R2", name="R2")]
    plan = [move("B2", -9000, 500, when="contact", name="Go")]
    sim = truth(Scenario(entities, blue(report_delay=delay), stop_time=900, plan=plan))
    assert starts(sim) == {"Go": 100 + delay}


def test_an_enemy_who_is_only_marked_on_the_map_is_no_contact():
    entities = [unit("B", 0, 0, gun(1), speed=4, sensor_range=10), unit("R", 9000, detected=True)]
    plan = [move("B", 0, 500, when="contact", name="Go")]
    assert not starts(truth(Scenario(entities, blue(report_delay=5), stop_time=900, plan=plan)))


def test_nobody_waits_for_an_order_to_his_enemy():
    plan = [Order("R", kind="hold", duration=9, name="Rest"), move("B", 9, after="Rest")]
    with pytest.raises(Error, match="an order to its enemy"):
        truth(Scenario([unit("B", 0, 0, gun(1), speed=4), FAR], stop_time=99, plan=plan))


def test_an_enemys_order_of_the_same_name_holds_nobody_up():
    plan = [Order(id, kind="hold", duration=time, name="One") for id, time in (("B", 9), ("R", 50))]
    plan.append(move("B", 9, after="One", name="Two"))
    sim = truth(Scenario([unit("B", 0, 0, gun(1), speed=4), FAR], stop_time=99, plan=plan))
    assert starts(sim)["Two"] == 9


def test_orders_that_remove_what_the_plan_waits_for_get_a_note():
    sim = Engagement(phased_move(), "Blue", plan=[Order("B1", kind="hold")])
    assert "Not waited for, since nobody is left with it: Screen." in sim.notes


@pytest.mark.parametrize("by", ["route", "plan"])
def test_a_course_that_leaves_him_to_himself_is_expected_as_it_is_played(by):
    scenario = two_roads()
    north, south = scenario.courses
    lorry, way = scenario.by_id["R"], [Waypoint(x, y) for x, y in south.orders[0].points]
    entities = [*scenario.entities[:-1], replace(lorry, route=way * (by == "route"))]
    courses, plan = [north, replace(south, orders=())], south.orders * (by == "plan")
    sim = Engagement(replace(scenario, entities=entities, courses=courses, plan=plan), "Blue")
    for model in sim.expecting("South"), sim.against("South"):
        assert where(model, ending(model), "R").imag == pytest.approx(-2000)


def test_only_one_enemy_has_courses():
    scenario = two_roads()
    more = {
        "entities": [*scenario.entities, replace(FAR, id="G", name="G", side="Green")],
        "sides": [*scenario.sides, Side("Green")],
        "courses": [*scenario.courses, Course("Stay", "Green", 1, [])],
    }
    with pytest.raises(Error, match="only one enemy of Blue"):
        Engagement(replace(scenario, **more), "Blue")
