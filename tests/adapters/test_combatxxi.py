import re

import pytest
from lxml import etree

from mcts_server import InputError
from mcts_server.scenario import Box, Order, write_orders


def test_reads_a_commanders_view(read, sample):
    scenario = read(sample("combatxxi"))
    assert (scenario.time, scenario.stop_time, scenario.weapons_table) == (120, 420, "notional")
    assert [scenario.enemies(side.name) for side in scenario.sides] == [["Red"], ["Blue"], []]
    tank, contact, suspect = (scenario.by_id[id] for id in ("101", "T2", "S1"))
    assert [(w.name, w.rounds) for w in tank.weapons] == [("main gun", 6), ("machine gun", 45)]
    assert (tank.name, tank.target, tank.detected) == ("Lead tank", "T1", None)
    assert (contact.x, contact.position_error, contact.detected) == (-900, 150, True)
    assert [(w.name, w.rounds) for w in contact.weapons] == [("cannon", 40), ("missiles", 4)]
    assert (suspect.detected, suspect.box) == (False, Box(-1000, 3800, 1000, 5000))
    assert [e.takes_orders for e in scenario.entities[:3]] == [True, True, False]


def test_only_the_observer_takes_orders(read, sample):
    scenario = read(sample("combatxxi", 'side="Blue"', 'side="Red" observer="102"'))
    assert [e.id for e in scenario.entities if e.side == "Red" and e.takes_orders] == ["102"]
    assert scenario.enemies(scenario.deciding_side()) == ["Blue"]


def test_an_unidentified_contact_is_no_enemy(read, sample):
    scenario = read(sample("combatxxi", 'error="40"', 'affiliation="Unknown"'))
    assert scenario.by_id["T1"].side == "Neutral"
    assert "never attacked: T1." in scenario.notes[0]


def test_a_view_may_carry_its_own_table(read, sample):
    table = sample("weapons").partition("?>")[2]
    actors = (
        '<Entity id="a" type="Heavy" x="0" y="0"/><Contact id="b" symbol="SHGPUCI" x="9" y="0"/>'
    )
    scenario = read(f"<CombatXXIView>{table}{actors}</CombatXXIView>", weapons=sample("weapons"))
    assert [(e.type, e.value) for e in scenario.entities] == [("heavy", 9), ("riflemen", 2)]
    assert scenario.weapons_table is None
    assert "table.xml was not used" in scenario.notes[-1]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('type="anti-armour"', 'type="anti-armor"', 7, "Did you mean 'anti-armour'"),
        ('name="missiles"', 'name="laser"', 8, "unknown name 'laser'"),
        ('id="T2"', 'id="T1"', 15, "already in use"),
        ('error="40"', 'error="-1"', 14, "error must be at least 0"),
        ('x="500" y="1300"', "", 14, "x is missing"),
        ('side="Blue"', 'observer="T1"', 2, "unknown observer 'T1'"),
    ],
)
def test_errors(read, sample, old, new, line, cause):
    with pytest.raises(InputError, match=f"^in.xml, line {line}: .*{re.escape(cause)}"):
        read(sample("combatxxi", old, new))


def test_orders(read, sample):
    written = write_orders(
        read(sample("combatxxi")), [Order("101", "T2", "main gun"), Order("102")]
    )
    assert [(order.tag, dict(order.attrib)) for order in etree.fromstring(written)] == [
        ("Engage", {"entity": "101", "target": "T2", "weapon": "main gun"}),
        ("Hold", {"entity": "102"}),
    ]


def test_an_echelon_gives_strength_unless_the_subordinates_are_listed(read):
    scenario = read(
        '<CombatXXIView><Entity id="a" symbol="SFGPUCA----E" x="0" y="0"/>'
        '<Entity id="b" symbol="SFGPUCA----D" superior="a" x="0" y="0"/></CombatXXIView>'
    )
    assert [entity.strength for entity in scenario.entities] == [1, 3]
    assert [entity.radius for entity in scenario.entities] == [0, 120]


@pytest.mark.parametrize(
    ("fields", "radius"),
    [("", 360), ('radius="0"', 0), ('strength="9"', 0), ('strength="4" radius="50"', 50)],
)
def test_only_an_echelons_strength_has_a_notional_radius(read, sample, fields, radius):
    scenario = read(sample("combatxxi", 'id="T1"', f'id="T1" symbol="SHGPUCI----E" {fields}'))
    assert scenario.by_id["T1"].radius == radius


def test_the_full_load_is_that_of_the_entitys_type(read, sample):
    actors = "".join(
        f'<Entity id="{id}" type="{type}" x="0" y="0"><Weapon name="carbines" rounds="5"/></Entity>'
        for id, type in enumerate(("heavy", "riflemen"))
    )
    scenario = read(f"<CombatXXIView>{actors}</CombatXXIView>", weapons=sample("weapons"))
    weapons = [entity.weapons[0] for entity in scenario.entities]
    assert [(weapon.rounds, weapon.full_load) for weapon in weapons] == [(5, 20), (5, 90)]
