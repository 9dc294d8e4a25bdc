"""The decide task, as the library and the command give it."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import etree

from benchmarks.battles import battle
from mcts_adapters.jdafs import dump
from mcts_server import Document, Error, Options
from mcts_server.cli.main import main
from mcts_server.engagement import ANY, Entity, Scenario, Waypoint, Weapon
from mcts_server.engagement.task import DECIDE, DecideRequest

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


def test_outpost_masses_on_the_patrol_and_gains_by_it():
    result = decide()
    assert targets(result).items() >= {"Reserve": "Feint", "Guard": "Feint", "Patrol": None}.items()
    assert result["gain"]["verdict"] == "better"
    assert result["gain"]["mean"] == pytest.approx(result["value"] - result["gain"]["default"])
    assert (result["horizon"], result["weapons_table"]) == (2400, None)
    assert sum(o["visits"] for o in result["options"] if o["unit"] == "Reserve") == 2000
    written = [dict(order.attrib) for order in etree.fromstring(result["orders_xml"].encode())]
    assert written == [{k: v for k, v in order.items() if v} for order in result["orders"]]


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


def test_orders_that_change_nothing_are_too_close_to_call():
    result = decide(Scenario([GUARD, replace(RAIDER, y=100)]))
    assert targets(result) == {"Guard": "Raider"}
    assert (result["gain"]["mean"], result["gain"]["verdict"]) == (0, "too close to call")


def test_the_default_behaviour_follows_a_route_that_orders_do_not():
    fort = replace(RAIDER, weapons=[Weapon("gun", 600, 1, {ANY: 1.0})])
    result = decide(Scenario([replace(GUARD, route=[Waypoint(0, 1000)]), fort]))
    assert targets(result) == {"Guard": None}
    assert (result["value"], result["gain"]["default"]) == (0.5, 0)


def test_the_intent_changes_the_orders():
    even = Scenario([GUARD, RAIDER])
    assert targets(decide(even, intent={"enemy_losses": 5})) == {"Guard": "Raider"}
    assert targets(decide(even, intent={"own_losses": 5})) == {"Guard": None}
    assert targets(decide(even, intent={"enemy_losses": 5}, horizon=30)) == {"Guard": None}
    marching = Scenario([replace(GUARD, route=[Waypoint(900, 0)]), RAIDER])
    result = decide(marching, intent={"area": {"x": 900, "y": 0, "radius": 50}})
    assert (result["orders"], result["carry_on"]) == ([], ["Guard"])


def test_a_large_fight_gets_an_order_for_every_unit():
    result = decide(battle(20, 1), options=Options(iterations=200, seed=1))
    assert len(targets(result)) == 20
    assert result["gain"]["verdict"] == "better"
    assert any("did not reach" in note for note in result["notes"])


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
    file.write_bytes(OUTPOST.read_bytes().replace(b'"Feint"', b'"[bold]Feint"'))
    arguments = ["decide", str(file), "--iterations", "2000", "--seed", "1"]
    shown = CliRunner().invoke(main, [*arguments, "--out", str(tmp_path / "orders.xml")]).stdout
    for words in "attack [bold]Feint with rifles", "or hold", "95% interval", "Horizon: 2,400 s":
        assert words in shown
    assert len(etree.parse(tmp_path / "orders.xml").getroot()) == 4


def test_a_public_msdl_file_gets_orders_in_its_own_handles(test_data):
    data = (test_data / "msdl" / "SimpleScenario.xml").read_bytes()
    result = decide(data)
    assert len(result["orders"]) == 3
    assert any(targets(result).values())
    for unit, target in targets(result).items():
        assert unit.encode() in data
        assert target is None or result["names"][target] in (
            "1th",
            "2nd",
        )  # not the one 4,000 km off
    assert (result["weapons_table"], result["horizon"]) == ("notional", 600)
