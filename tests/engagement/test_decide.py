"""The decide task, as the library and the command give it."""

import cmath
import json
import math
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import pytest
from click.testing import CliRunner
from lxml import etree
from scipy import stats

from benchmarks.battles import battle
from mcts_adapters.jdafs import dump
from mcts_server import Document, Error, Options
from mcts_server.cli.main import main
from mcts_server.engagement import Area, Directive, Engagement, Intent
from mcts_server.engagement.tasks.decide import DECIDE, DecideRequest
from mcts_server.engagement.tasks.search import decide as search_orders
from mcts_server.scenario import (
    ANY,
    Box,
    Entity,
    Order,
    Scenario,
    Waypoint,
    Weapon,
    read_orders,
    read_scenario,
)
from tests.engagement.fights import gun, played, rewards, unit

OUTPOST = Path(__file__).parents[2] / "examples" / "scenarios" / "outpost.xml"
RIFLE = Weapon("rifle", 500, 4, {ANY: 0.1})
GUARD = Entity("Guard", "Blue", 0, 0, speed=5, sensor_range=2000, weapons=[RIFLE])
RAIDER = replace(GUARD, id="Raider", name="", side="Red", y=1000)


def decide(scenario=None, watch=None, options=None, **fields):
    data = dump(scenario) if isinstance(scenario, Scenario) else scenario or OUTPOST.read_bytes()
    options = options or Options(iterations=2000, seed=1)
    result = DECIDE.run(DecideRequest(Document("s.xml", data), options=options, **fields), watch)
    del result["seconds"]
    return json.loads(json.dumps(result, allow_nan=False))


def targets(result):
    return {order["unit"]: order["target"] for order in result["orders"]}


def kinds(result):
    return {order["unit"]: order["kind"] for order in result["orders"]}


def plan_of(result, scenario):
    return read_orders(Document("o.xml", result["orders_xml"].encode()), scenario)


def test_the_outpost_stands_off_and_gains_by_it():
    result = decide()
    standing_off = {unit for unit, kind in kinds(result).items() if kind == "stand_off"}
    assert standing_off >= {"Patrol", "Reserve"} or standing_off >= {"Patrol", "Guard"}
    assert result["value"] > 0.93
    assert result["gain"]["verdict"] == "better"
    assert result["gain"]["mean"] == pytest.approx(result["value"] - result["gain"]["default"])
    assert (result["horizon"], result["weapons_table"]) == (2400, None)


def test_no_standing_attacks_on_the_feint_beat_the_orders_for_the_outpost():
    scenario = read_scenario(Document("s.xml", OUTPOST.read_bytes()))
    result = decide(orders="attack,hold", assume="scripted")
    ours = rewards(Engagement(scenario, plan=plan_of(result, scenario), assume="scripted"), 400)
    for aims in product([None, "Feint"], repeat=4):
        plan = [*map(Order, targets(result), aims)]
        leads = rewards(Engagement(scenario, plan=plan, assume="scripted"), 400) - ours
        assert leads.mean() <= 3 * stats.sem(leads)


@pytest.mark.parametrize("seed", range(300, 306))
def test_the_search_beats_the_default_behaviour_with_no_fresh_runs_to_fall_back_on(seed):
    scenario = battle(6, seed)
    result = decide(scenario, options=Options(iterations=500, seed=1), replications=0)
    plan = plan_of(result, scenario)
    gains = rewards(Engagement(scenario, plan=plan), 400) - rewards(Engagement(scenario), 400)
    assert gains.mean() > 3 * stats.sem(gains)


def test_a_caller_that_can_only_attack_or_hold_gets_an_order_for_each_unit():
    result = decide(battle(6, 2), orders="attack,hold", assume="scripted")
    assert set(kinds(result)) == {f"B{n}" for n in range(1, 7)}
    assert set(kinds(result).values()) - {"hold"} == {"attack"}
    assert result["gain"]["verdict"] == "better"
    assert result["gain"]["mean"] == pytest.approx(result["value"] - result["gain"]["default"])
    assert result["value"] == pytest.approx(result["against"]["scripted"]["mean"])
    assert (result["horizon"], result["weapons_table"]) == (900, None)
    written = etree.fromstring(result["orders_xml"].encode())
    assert [dict(order.attrib) for order in written] == [
        {key: value for key, value in order.items() if value and key != "kind"}
        for order in result["orders"]
    ]
    changes = [group["changed"] for group in result["groups"]]
    assert changes == sorted(changes, reverse=True)


def test_no_order_is_about_an_enemy_that_is_hidden():
    lorry = replace(RAIDER, id="Lorry", name="", weapons=[], y=900)
    hidden = [replace(RAIDER, y=y, box=Box(-9, -3000, 9, -2100)) for y in (-2100, -3000)]
    guards = [replace(GUARD, id=f"B{n}", name="") for n in range(9)]
    one, other = (decide(Scenario([*guards, lorry, h]), orders="attack,hold") for h in hidden)
    assert one == other
    assert set(targets(one).values()) == {"Lorry"}


@pytest.mark.parametrize("orders", [None, "attack,hold"])
def test_the_gain_is_that_of_the_written_orders_alone(orders):
    scenario = battle(10, 3)
    result = decide(scenario, assume="scripted", replications=2000, orders=orders)
    for given, key in (plan_of(result, scenario), "measures"), ((), "default_measures"):
        found = played(Engagement(scenario, plan=given, opponent="scripted"), 2000)
        assert found.measures["own_losses"].mean() == pytest.approx(
            result[key]["own_losses"]["mean"], abs=0.3
        )
        expected = result["value"] if key == "measures" else result["gain"]["default"]
        assert found.returns.mean() == pytest.approx(expected, abs=0.025)


def laid_out(bearing, *entities, stop=600):
    """A scenario that is laid out along the x axis, and turned to a bearing."""

    def turned(point):
        at = complex(point.x, point.y) * cmath.rect(1, bearing)
        return replace(point, x=at.real, y=at.imag)

    entities = [replace(turned(e), route=[*map(turned, e.route)]) for e in entities]
    return Scenario([replace(e, sensor_range=6000) for e in entities], stop_time=stop)


def case(bearing, *entities, stop=600, **more):
    scenario = laid_out(bearing, *entities, stop=stop)
    return search_orders(Engagement(scenario, **more), Options(iterations=2000, seed=1))


def several(count, entity):
    return [replace(entity, id=f"{entity.id}{n}", name="") for n in range(count)]


BEARINGS = pytest.mark.parametrize(("bearing", "scale"), [(0, 1), (2, 0.7), (4, 1.3)])
TO_THE_ORIGIN = [Waypoint(0, 0)]


@BEARINGS
def test_a_scout_drives_away_or_keeps_to_a_route_that_does(bearing, scale):
    scout = unit("B", 0, 0, gun(0.001, 800, 10), speed=15 * scale)
    tanks = several(3, unit("R", 2000 * scale, 0, gun(0.5, 1000, 10), speed=5, route=TO_THE_ORIGIN))
    assert case(bearing, scout, *tanks)["measures"]["own_losses"]["mean"] == 0
    result = case(bearing, scout, *tanks, orders="hold,withdraw")
    (order,) = result["orders"]
    assert order["kind"] == "withdraw"
    sim = Engagement(laid_out(bearing, scout, *tanks))
    (first,) = sim.orders_of(sim.initial_state(Random(0)), [Directive("B", "withdraw")])
    assert cmath.phase(-complex(first.x, first.y)) % math.tau == pytest.approx(bearing, abs=1e-3)
    assert result["measures"]["own_losses"]["mean"] == 0
    behind = replace(tanks[0], id="R9", x=-2500)
    assert case(bearing, scout, behind, *tanks)["measures"]["own_losses"]["mean"] == 0
    result = case(bearing, replace(scout, route=[Waypoint(-6000, 0)]), *tanks)
    assert (result["orders"], result["carry_on"], result["gain"]["mean"]) == ([], ["B"], 0)


def test_a_withdrawal_earns_as_written_what_it_was_said_to():
    """The enemy follows, so the first place of refuge does not stay safe."""
    scout = unit("B", 0, 0, gun(0.001, 800, 10), speed=15)
    tank = unit("R", 2000, 0, gun(0.5, 1000, 10), speed=5, route=TO_THE_ORIGIN)
    scenario = laid_out(0, scout, tank)
    result = case(0, scout, tank, assume="reactive", orders="hold,withdraw")
    (order,) = plan = plan_of(result, scenario)
    assert (order.kind, order.x) == ("withdraw", None)
    found = played(Engagement(scenario, plan=plan, opponent="reactive"), 200)
    assert found.returns.mean() == pytest.approx(result["value"], abs=0.01)


@BEARINGS
def test_a_car_that_outranges_infantry_stands_off_and_wins_unhurt(bearing, scale):
    car = unit("B", 0, 0, gun(0.1, 1000 * scale, 20), speed=10)
    infantry = unit("R", 950 * scale, 0, gun(0.5, 500, 10), speed=2, route=TO_THE_ORIGIN)
    result = case(bearing, car, *several(3, infantry), stop=1800)
    assert kinds(result) == {"B": "stand_off"}
    assert result["value"] > 0.98
    assert result["measures"]["own_losses"]["mean"] == 0


@BEARINGS
def test_the_one_missile_is_kept_for_the_tank(bearing, scale):
    team = unit("B", 0, 0, gun(0.9, 2000, 30, rounds=1), type="team", value=4)
    decoy = unit("R1", 1000 * scale, type="decoy", value=scale - 0.7)
    tank = unit(
        "R2", 2500, 0, gun(0.5, 1000, 10), type="tank", value=10, speed=5, route=TO_THE_ORIGIN
    )
    for orders in None, "attack,hold":
        found = case(bearing, team, decoy, tank, orders=orders, assume="scripted")["measures"]
        assert found["enemy_losses.decoy"]["mean"] == 0
        assert found["enemy_losses.tank"]["mean"] == pytest.approx(0.9, abs=0.07)


@BEARINGS
def test_one_unit_is_enough_to_walk_into_an_empty_objective(bearing, scale):
    blue = several(3, unit("B", 300 * scale, 0, gun(0.2, 500), speed=2))
    result = case(
        bearing, *blue, unit("R", 4000, 0, gun(0.2, 500)), intent=Intent(area=Area(0, 0, 200, 10))
    )
    assert sorted(kinds(result).values()) == ["hold", "hold", "move"]
    assert result["groups"][0]["firm"]
    assert result["measures"]["objective_time"]["mean"] == pytest.approx((300 * scale - 200) / 2)


@BEARINGS
def test_the_value_allows_for_the_reply_of_fast_tanks(bearing, scale):
    team = unit("B", 0, 0, gun(0.1, 1200, 30), speed=1.5, value=3)
    tanks = several(4, unit("R", 1600, 0, gun(0.6, 1000, 5), speed=15 * scale, value=10))
    told = case(bearing, team, *tanks, stop=3000, assume="scripted")
    assert told["against"]["reactive"]["mean"] < 0.1 < 0.6 < told["value"]
    wary = case(bearing, team, *tanks, stop=3000)
    assert wary["value"] < 0.4
    wariest = case(bearing, team, *tanks, stop=3000, assume="reactive")
    assert wariest["measures"]["own_rounds"]["mean"] < told["measures"]["own_rounds"]["mean"] / 10


def test_moving_an_undetected_enemy_within_its_box_changes_nothing():
    moved = OUTPOST.read_bytes().replace(b'xLoc="-990" yLoc="-990"', b'xLoc="-800" yLoc="-1180"')
    assert moved != OUTPOST.read_bytes()
    assert decide(moved) == decide()


def test_a_timed_request_repeats_from_its_seed_and_iterations():
    timed = decide(options=Options(seconds=0.05))
    assert decide(options=Options(iterations=timed["iterations"], seed=timed["seed"])) == timed


@pytest.mark.parametrize("fraction", [0.0, 0.76])
def test_a_request_stopped_in_either_phase_says_how_to_repeat_it(fraction):
    stopped = decide(watch=lambda progress: progress.fraction > fraction, replications=50_000)
    assert stopped["repeat"]["replications"] < 50_000
    options = Options(iterations=stopped["iterations"], seed=1)
    assert decide(options=options, **stopped.pop("repeat")) == stopped


@pytest.mark.parametrize("orders", [None, "attack,hold"])
def test_orders_that_change_nothing_are_too_close_to_call(orders):
    result = decide(Scenario([GUARD, replace(RAIDER, y=100)]), orders=orders)
    assert kinds(result) == {"Guard": "hold"}
    assert (result["gain"]["mean"], result["gain"]["verdict"]) == (0, "too close to call")


def test_the_default_behaviour_follows_a_route_that_orders_do_not():
    fort = replace(RAIDER, weapons=[Weapon("gun", 600, 1, {ANY: 1.0})])
    scenario = Scenario([replace(GUARD, route=[Waypoint(0, 1000)]), fort])
    for orders in None, "attack,hold":
        result = decide(scenario, orders=orders, assume="scripted")
        assert targets(result) == {"Guard": None}
        assert (result["value"], result["gain"]["default"]) == (0.5, 0)


def test_the_intent_changes_the_orders():
    even, basic = Scenario([GUARD, RAIDER]), {"orders": "attack,hold"}
    assert targets(decide(even, intent={"enemy_losses": 5}, **basic)) == {"Guard": "Raider"}
    assert targets(decide(even, intent={"own_losses": 5}, **basic)) == {"Guard": None}
    assert targets(decide(even, intent={"enemy_losses": 5}, horizon=30, **basic)) == {"Guard": None}
    marching = Scenario([replace(GUARD, route=[Waypoint(900, 0)]), RAIDER])
    result = decide(marching, intent={"area": {"x": 900, "y": 0, "radius": 50}}, **basic)
    assert (result["orders"], result["carry_on"]) == ([], ["Guard"])


def test_a_large_fight_gains_from_few_iterations():
    result = decide(battle(20, 1), options=Options(iterations=200, seed=1))
    assert (len(targets(result)), result["gain"]["verdict"]) == (20, "better")


def test_in_a_large_fight_every_unit_is_searched():
    result = decide(battle(20, 1), options=Options(iterations=500, seed=1))
    assert len(targets(result)) == 20
    assert result["gain"]["verdict"] == "better"
    tried = Counter(option["unit"] for option in result["options"] if option["visits"])
    assert len(tried) == 20
    assert min(tried.values()) > 2


@pytest.mark.parametrize(
    "fields", [{"leaf_value": True}, {"options": Options(prune=2, iterations=99)}]
)
def test_the_uses_of_allocation_are_one_option_away(fields):
    assert len(decide(**fields)["orders"]) == 4


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"intent": {"own_loses": 1}}, "Did you mean 'own_losses'"),
        ({"intent": {"own_losses": -1}}, "own_losses must be"),
        ({"intent": {"own_losses": "2"}}, "own_losses must be"),
        ({"intent": {"own_losses": 0, "enemy_losses": 0}}, "weighs nothing"),
        ({"intent": {"area": {"x": 0, "y": 0}}}, "no radius"),
        ({"intent": {"area": 3}}, "must be an object"),
        ({"horizon": float("nan")}, "horizon must be"),
        ({"side": "Green"}, "unknown side"),
        ({"sampler": "psychic"}, "unknown sampler"),
        ({"assume": "reactiv"}, "Did you mean 'reactive'"),
        ({"orders": "attack,dance"}, "unknown kind of order"),
        ({"replications": -1}, "replications must be"),
        ({"scenario": Scenario([GUARD, replace(RAIDER, alive=False)])}, "no living enemy"),
        ({"scenario": Scenario([GUARD, RAIDER], time=9, stop_time=9)}, "already over"),
    ],
)
def test_a_bad_request_names_its_cause(fields, cause):
    with pytest.raises(Error, match=cause):
        decide(**fields)


def test_the_command_prints_a_table_and_writes_the_orders(tmp_path):
    file = tmp_path / "s.xml"
    file.write_bytes(OUTPOST.read_bytes().replace(b'"Guard"', b'"[bold]Guard"'))
    arguments = ["decide", str(file), "--iterations", "2000", "--seed", "1"]
    arguments += ["--orders", "attack,hold,stand_off", "--assume", "scripted"]
    shown = CliRunner().invoke(main, [*arguments, "--out", str(tmp_path / "orders.xml")]).stdout
    for words in "[bold]Guard", "stand off", "Own losses", "95% interval", "Horizon: 2,400 s":
        assert words in shown
    assert len(etree.parse(tmp_path / "orders.xml").getroot()) == 4


def test_the_table_names_the_target_the_weapon_and_an_alternative(tmp_path):
    lorry = replace(RAIDER, id="[bold]Lorry", name="", weapons=[])
    (tmp_path / "s.xml").write_bytes(dump(Scenario([GUARD, lorry])))
    arguments = ["decide", str(tmp_path / "s.xml"), "--iterations=200", "--orders=attack,hold"]
    shown = CliRunner().invoke(main, [*arguments, "--seed=1"]).stdout
    for words in "attack [bold]Lorry with rifle", "or hold":
        assert words in shown


def test_a_public_msdl_file_gets_orders_in_its_own_handles(test_data):
    data = (test_data / "msdl" / "SimpleScenario.xml").read_bytes()
    result = decide(data)
    assert len(result["orders"]) == 3
    assert all(unit.encode() in data for unit in targets(result))
    assert result["gain"]["verdict"] == "better"
    assert (result["weapons_table"], result["horizon"]) == ("notional", 600)
    result = decide(data, orders="attack,hold")
    attacked = {result["names"][target] for target in targets(result).values() if target}
    assert attacked
    assert attacked <= {"1th", "2nd"}  # not the one 4,000 km off
