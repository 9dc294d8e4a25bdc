from dataclasses import replace

import pytest

from mcts_server import Error
from mcts_server.analysis.episodes.changes import changed
from mcts_server.analysis.episodes.plan_changes import carried_over
from mcts_server.errors import LimitError
from mcts_server.scenario import Entity, Order, Orders, Scenario, Weapon

RIFLE = Weapon("M1.rifle", 500, 10, {"*": 0.2})
SCENARIO = Scenario(
    [
        *(
            Entity(f"B{n}", "U.S.", n, 0, "squad", weapons=[RIFLE], group="1 Pl")
            for n in (10, 2, 1)
        ),
        Entity("T", "U.S.", 0, 0, "tank"),
        Entity("R", "Red", 0, 300, "squad", weapons=[RIFLE], target="B10"),
    ]
)


def test_one_sides_weapon_changes_without_the_others():
    found = changed(SCENARIO, "side.U.S..weapon.M1.rifle.max_range", 900).by_id
    assert [found[id].weapons[0].max_range for id in ("B1", "B2", "R")] == [900, 900, 500]
    found = changed(SCENARIO, "weapon.M1.rifle.max_range", 900).by_id
    assert found["R"].weapons[0].max_range == 900


@pytest.mark.parametrize("parameter", ["side.U.S..type.squad.count", "group.1 Pl.count"])
@pytest.mark.parametrize(
    ("count", "ids"),
    [(0, []), (2, ["B1", "B2"]), (5, ["B1", "B2", "B10", "B1 +1", "B2 +2"])],
)
def test_units_are_dropped_or_copied_in_order_of_id(parameter, count, ids):
    assert changed(SCENARIO, parameter, count).by_id.keys() == {*ids, "T", "R"}


def test_orders_follow_the_units():
    orders = Orders([Order("B1", "R"), Order("B10", kind="withdraw")], ["as read"])
    more = carried_over(orders, changed(SCENARIO, "entity.B1.count", 2))
    assert set(more) == {*orders, Order("B1 +1", "R")}
    fewer = carried_over(orders, changed(SCENARIO, "side.Red.present", False))
    assert set(fewer) == {Order("B1", kind="route", duration=0), orders[1]}
    assert (more.notes, len(fewer.notes)) == (["as read"], 2)


def test_a_side_has_a_breakpoint():
    assert changed(SCENARIO, "side.Red.breakpoint", 0.3).sides[1].breakpoint == 0.3


def test_a_radius_and_suppression_can_be_set():
    assert changed(SCENARIO, "type.tank.radius", 80).by_id["T"].radius == 80
    (rifle,) = changed(SCENARIO, "weapon.M1.rifle.suppression", 6).by_id["R"].weapons
    assert rifle.suppression == 6


def test_rounds_set_the_full_load_and_other_fields_keep_it():
    spent = Scenario([Entity("B", "Blue", 0, 0, weapons=[replace(RIFLE, rounds=90).loaded(5)])])
    for field, expected in ("rounds", (20, 20)), ("period", (5, 90)):
        (rifle,) = changed(spent, f"weapon.M1.rifle.{field}", 20).by_id["B"].weapons
        assert (rifle.rounds, rifle.full_load) == expected


def test_a_rules_parameter_is_set_beside_the_others():
    first = changed(SCENARIO, "rule.resupply.period", 300)
    second = changed(changed(first, "rule.resupply.rounds", 0.5), "rule.night.present", -1)
    assert second.rules == {"resupply": {"period": 300, "rounds": 0.5}, "night": {"present": -1}}
    assert (SCENARIO.rules, first.rules) == ({}, {"resupply": {"period": 300}})


@pytest.mark.parametrize(
    ("parameter", "value", "message"),
    [
        ("type.squad.count", -1, "whole number"),
        ("type.squad.count", 2.5, "whole number"),
        ("type.squad.count", True, "a number"),
        ("type.squad.strength", 0, "strength must be"),
        ("type.squad.cuont", 1, "Did you mean 'count'"),
        ("side.Red.type.tank.count", 1, "unknown type 'tank'"),
        ("side.Red.breakpoint", 2, "from 0 to 1"),
        ("group.2 Pl.dug_in", True, "Known: 1 Pl"),
        ("type.tank.radius", -1, "radius must be"),
        ("weapon.M1.rifle.supression", 1, "Did you mean 'suppression'"),
        ("rule.resupply.period", "often", "rule.resupply.period: it must be a number"),
        ("rule.resupply.period", True, "a number"),
        ("rule.resupply.period", float("nan"), "not nan"),
        ("rule.resupply", 1, "rule.NAME.PARAMETER"),
        ("rules.resupply.period", 1, "rule.NAME.PARAMETER"),
        ("side.Red.rule.resupply.period", 1, "unknown field"),
    ],
)
def test_a_wrong_change_is_named(parameter, value, message):
    with pytest.raises(Error, match=message):
        changed(SCENARIO, parameter, value)


def test_the_number_of_units_has_a_limit():
    with pytest.raises(LimitError):
        changed(SCENARIO, "type.squad.count", 10**12)
