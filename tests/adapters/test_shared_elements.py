"""What the JDAFS-style and COMBATXXI-style dialects share."""

from importlib.resources import files
from random import Random

import pytest
from lxml import etree

from mcts_adapters.jdafs import dump
from mcts_server import InputError
from mcts_server.scenario import GroundArea, Objective, Projection, Smoke

GROUND = (
    '<Area name="Wood" cover="0.3" concealment="0.6" going="0.5">'
    '<Corner x="0" y="0"/><Corner x="9" y="0"/><Corner x="0" y="9"/><Corner x="0" y="0"/></Area>'
    '<Area x="100" y="0" radius="50" going="0"/><Objective side="Blue" x="1" y="2" radius="30"/>'
    '<Smoke x="5" y="6" radius="70" duration="90"/>'
    '<Smoke x="0" y="0" radius="8" at="2" duration="3"/>'
    '<Rule name="resupply"><Parameter name="period" value="300"/></Rule><Rule name="night"/>'
)
POSTURE = 'strength="3" radius="75" superior="A Coy" dugIn="true" holdFire="true"'
EDITS = {
    "jdafs": (
        *('<Side name="Blue"/>', f'<Side name="Blue" breakpoint="0.4"/>{GROUND}'),
        *('qty="2"', f'qty="2" {POSTURE}'),
        *('period="20"', 'period="20" suppression="15"'),
        *("stopTime=", 'latitude="52" longitude="9" stopTime='),
    ),
    "combatxxi": (
        *('side="Blue">', f'side="Blue" breakpoint="0.4" latitude="52" longitude="9">{GROUND}'),
        *('id="101"', f'id="101" {POSTURE}'),
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_ground_and_posture_are_read_and_dumped(read, sample, name):
    text = sample(name, *EDITS[name])
    schema = etree.XMLSchema(file=str(files("mcts_adapters") / "schemas" / f"{name}.xsd"))
    schema.assertValid(etree.fromstring(text.encode()))
    for scenario in read(text), read(dump(read(text))):
        assert scenario.smoke == (Smoke(5, 6, 70, 0, 90), Smoke(0, 0, 8, 2, 3))
        assert scenario.rules == {"resupply": {"period": 300}, "night": {}}
        wood, lake = scenario.areas
        assert wood == GroundArea("Wood", ((0, 0), (9, 0), (0, 9)), 0.3, 0.6, 0.5)
        assert {round(abs(complex(x - 100, y))) for x, y in lake.corners} == {50}
        assert scenario.objective == Objective("Blue", 1, 2, 30)
        assert (scenario.sides[0].breakpoint, scenario.projection) == (0.4, Projection(52, 9))
        first = scenario.entities[0]
        assert (first.strength, first.group, first.dug_in, first.hold_fire) == (3, "A Coy", 1, 1)
        assert first.radius == 75
        assert not any("Left out" in note for note in scenario.notes)


def test_smoke_keeps_the_clocks_unit_and_rules_and_suppression_do_not(read, sample):
    scenario = read(sample("jdafs", *EDITS["jdafs"], "stopTime=", 'timeUnit="hours" stopTime='))
    assert scenario.smoke[1] == Smoke(0, 0, 8, 7200, 10800)
    assert scenario.rules["resupply"] == {"period": 300}
    assert [weapon.suppression for weapon in scenario.entities[0].weapons] == [0, 15]


def test_repeated_smoke_and_rules_are_read_once(read, sample):
    once, twice = (read(sample("jdafs", *EDITS["jdafs"], GROUND, GROUND * n)) for n in (1, 2))
    assert once == twice


def test_only_a_view_is_a_belief(read, sample):
    assert [read(sample(name)).believed for name in EDITS] == [False, True]


def test_a_qty_is_a_group_and_a_mortar_fires_indirectly(read, sample):
    scenario = read(sample("jdafs", 'xLoc="0" yLoc="-1100"', ""))
    assert [e.group for e in scenario.entities[:3]] == ["Guard", "Guard", None]
    assert [weapon.indirect for weapon in scenario.entities[0].weapons] == [False, True]
    assert [e.id for e in scenario.entities if not e.located] == ["Raider"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('cover="0.3"', 'cover="30"', "cover must be from 0 to 1"),
        ('<Corner x="0" y="9"/>', "", "three different corners"),
        ('side="Blue" x', 'side="Bleu" x', "unknown side 'Bleu'"),
        ('breakpoint="0.4"', 'breakpoint="40"', "breakpoint must be from 0 to 1"),
        ('strength="3"', 'strength="1e9"', "strength must be from 1 to"),
        (' longitude="9"', "", "longitude is missing"),
        ('radius="75"', 'radius="-1"', "Mover 'Guard': radius must be at least 0"),
        ('suppression="15"', 'suppression="-1"', "suppression must be at least 0"),
        (' duration="90"', "", "Smoke: duration is missing"),
        ('at="2"', 'at="-2"', "Smoke: at must be at least 0"),
        ('value="300"', 'value="often"', "Parameter 'period': value"),
        ('value="300"', 'value="nan"', "value must be a finite number"),
        ('<Rule name="resupply">', "<Rule>", "Rule: name is missing"),
        ("</Rule>", '<Parameter name="period" value="9"/></Rule>', "a different value"),
    ],
)
def test_errors(read, sample, old, new, cause):
    with pytest.raises(InputError, match=f"^in.xml, line .*{cause}"):
        read(sample("jdafs", *EDITS["jdafs"], old, new))


def test_a_share_may_be_a_percentage(read, sample):
    assert read(sample("jdafs", *EDITS["jdafs"], '"0.4"', '"40 %"')).sides[0].breakpoint == 0.4


def slip(name, rng):
    """The name with a letter doubled, dropped, replaced or swapped with the next."""
    at = rng.choice([n for n in range(len(name) - 1) if name[n] != name[n + 1]])
    one, other = name[at : at + 2]
    typed = rng.choice([one * 2 + other, other, "z" + other, other + one])
    return name[:at] + typed + name[at + 2 :]


@pytest.mark.parametrize("name", [*EDITS, "jdafs-access"])
def test_a_slip_in_any_name_is_an_error_that_gives_the_name(read, sample, name):
    rng, root = Random(name), etree.fromstring(sample(name, *EDITS.get(name, ())).encode())
    for element in root.iter():
        for known in [*element.attrib, *([] if element is root else [element.tag])]:
            if len(known) < 3 or known == "generated":
                continue
            tag, values, typed = element.tag, dict(element.attrib), slip(known, rng)
            if known in values:
                element.set(typed, element.attrib.pop(known))
            else:
                element.tag = typed
            with pytest.raises(InputError, match=rf"^in.xml, line \d+: .*\b{known}\b"):
                read(etree.tostring(root))
            element.tag = tag
            element.attrib.clear()
            element.attrib.update(values)


def test_a_slip_is_told_from_a_foreign_field(read, sample):
    with pytest.raises(InputError, match=r"line 14: .*'strenght'. Did you mean 'strength'"):
        read(sample("jdafs", 'qty="2"', 'qty="2" strenght="9"'))
    foreign = 'qty="2" zLoc="5" minSpeed="1" active="1" targetType="Truck"'
    scenario = read(sample("jdafs", 'qty="2"', foreign, "<Waypoint ", '<Waypoint z="3" '))
    assert "active, Mover/minSpeed, Mover/targetType, Mover/zLoc, Waypoint/z" in scenario.notes[0]
