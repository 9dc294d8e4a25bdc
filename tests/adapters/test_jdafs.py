import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from mcts_adapters.jdafs import dump
from mcts_server import InputError, LimitError
from mcts_server.scenario import Box, Entity, Order, Scenario, Side, Waypoint, Weapon, write_orders


def test_reads_every_field(read, sample):
    scenario = read(sample("jdafs"))
    assert (scenario.adapter, scenario.time, scenario.stop_time) == ("jdafs", 40, 300)
    assert list(scenario.by_id) == ["Guard1", "Guard2", "Scout", "Supply", "Raider"]
    guard, _, scout, supply, raider = scenario.entities
    assert (guard.side, guard.value, guard.speed, guard.sensor_range) == ("Blue", 10, 1.5, 800)
    assert (scout.x, scout.y, scout.target) == (300, -450, "Guard1")
    assert [e.detected for e in (scout, supply, raider)] == [None, True, False]
    assert raider.box == Box(-500, -1400, 500, -900)
    assert raider.route == (Waypoint(-200, -600, 2.5), Waypoint(0, 0))
    rifle, mortar = guard.weapons
    assert (rifle.rounds, mortar.rounds, mortar.period, mortar.lethal_radius) == (200, 5, 20, 30)
    assert rifle.kill_probability("Squad", 250) == pytest.approx(0.125)
    assert rifle.kill_probability("Truck", 250) == 0
    truck = [mortar.kill_probability("Truck", d) for d in (99, 100, 800, 1501)]
    assert truck == [0, 0.5, 0.375, 0]
    assert scenario.notes == ()


def test_the_access_export_gives_the_same_scenario(read, sample):
    assert read(sample("jdafs-access")) == read(sample("jdafs"))


def test_an_access_export_with_its_schema(read, sample):
    schema = '<root xmlns:xsd="http://www.w3.org/2001/XMLSchema"><xsd:schema id="a"/><dataroot '
    text = sample("jdafs-access", "<dataroot ", schema, "</dataroot>", "</dataroot></root>")
    assert read(text) == read(sample("jdafs"))


@pytest.mark.parametrize("form", ["jdafs", "jdafs-access"])
@given(rng=st.randoms(use_true_random=True))
def test_an_untidy_database_gives_the_same_entities(read, sample, form, rng):
    def cased(text):
        return rng.choice([str.upper, str.lower, str.title, str])(text)

    root = etree.fromstring(sample(form).encode())
    for row in list(root):
        if row.tag != "Waypoint" and rng.random() < 0.3:
            root.append(etree.fromstring(etree.tostring(row)))
    references = {"type", "affiliation", "munitionType", "platformType", "mover", "target"}
    for element in root.iter():
        values = {k: cased(v) if k in references else v for k, v in element.items()}
        element.attrib.clear()
        element.attrib.update({cased(k): f" {v} " for k, v in values.items()})
        if element.tag in references:
            element.text = f"\n{cased(element.text)}\n"
        if element.tag == "Mover":
            element.set("alive", rng.choice(["null", "NULL", "", "-1", "Yes"]))
        element.tag = cased(element.tag)
    assert read(etree.tostring(root)).entities == read(sample("jdafs")).entities


def test_notes_what_it_assumes_and_leaves_out(read, sample):
    text = sample(
        "jdafs",
        *('<Side name="Red"/>', '<Side name="Red"/><CVO rate="2"/><Side name="Neutral"/>'),
        *(' load="200" period="4"', ""),
        *('qty="2"', 'qty="2" assignment="Fires"'),
        *('xLoc="0" yLoc="-1100"', ""),
    )
    scenario = read(text)
    notes = " ".join(scenario.notes)
    for words in ("CVO, Mover/assignment", "taken as 10: Rifle", "no limit: Rifle", "Box: Raider"):
        assert words in notes
    assert scenario.by_id["Raider"].y == -1150
    assert [scenario.enemies(side.name) for side in scenario.sides] == [["Red"], ["Blue"], []]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('<Munition type="Mortar"', '<Munition type="Morter"', 17, "Did you mean 'mortar'"),
        ('type="Truck" aff', 'type="Lorry" aff', 23, "Mover 'Supply': unknown type 'Lorry'"),
        ('affiliation="Blue"', 'affiliation="Green"', 14, "unknown affiliation 'Green'"),
        ('period="4"', 'period="-4"', 8, "period must be at least 0.001, not -4"),
        ('period="4"', 'period="0"', 8, "period must be at least"),
        ('minRangePK="0.2"', 'minRangePK="1.2"', 10, "minRangePK must be from 0 to 1, not 1.2"),
        ('xLoc="300"', 'xLoc="NaN"', 19, "xLoc must be a finite number, not 'NaN'"),
        ('xLoc="300"', 'xLoc="1e300"', 19, "x must be from"),
        ('xLoc="300"', "", 19, "xLoc is missing"),
        ('qty="2"', 'qty="1.5"', 14, "qty must be a whole number"),
        ('target="Guard1"', 'target="Guard"', 19, "unknown target 'Guard'"),
        ('name="Scout"', 'name="guard2"', 19, "already an entity 'guard2'"),
        ('name="Supply"', 'name="Scout"', 23, "contradicts line 19"),
        ('maxX="500"', 'maxX="-600"', 27, "least x"),
        ('minRange="100" maxRange="2000"', 'minRange="100" maxRange="20"', 9, "minRange must"),
        ('detected="true"', 'detected="perhaps"', 23, "unknown detected 'perhaps'"),
    ],
)
def test_an_error_names_the_file_line_and_cause(read, sample, old, new, line, cause):
    with pytest.raises(InputError, match=f"^in.xml, line {line}: .*{re.escape(cause)}"):
        read(sample("jdafs", old, new))


def test_a_flat_row_must_name_a_mover(read, sample):
    with pytest.raises(InputError, match="unknown mover 'Gaurd'"):
        read(sample("jdafs-access", "<mover>Guard<", "<mover>Gaurd<"))


def test_a_huge_qty_is_refused(read, sample):
    with pytest.raises(LimitError, match=r"line 14: .*qty .* limit of 100,000 entities"):
        read(sample("jdafs", 'qty="2"', 'qty="1000000000"'))


def test_orders(read, sample):
    orders = [Order("Guard1", 'A<&">', "Rifle"), Order("Guard2")]
    root = etree.fromstring(write_orders(read(sample("jdafs")), orders))
    assert root.tag == "Orders"
    assert [dict(order.attrib) for order in root] == [
        {"unit": "Guard1", "target": 'A<&">', "weapon": "Rifle"},
        {"unit": "Guard2"},
    ]


places = st.floats(-1e6, 1e6)
amounts = st.floats(0, 1e4)
entities = st.fixed_dictionaries(
    {
        "side": st.sampled_from(["Blue", "Röd & <Co>", "Civil"]),
        "x": places,
        "y": places,
        "speed": amounts,
        "sensor_range": amounts,
        "route": st.lists(st.builds(Waypoint, places, places, st.none() | amounts)).map(tuple),
        "box": st.none() | st.builds(Box, st.just(0), st.just(-1), amounts, amounts),
        "detected": st.none() | st.booleans(),
        "alive": st.booleans(),
        "target": st.sampled_from([None, "e0"]),
        "strength": st.integers(1, 9),
        "radius": amounts,
        "group": st.sampled_from([None, "1 Platoon"]),
        "dug_in": st.booleans(),
        "hold_fire": st.booleans(),
    }
)


@given(st.lists(entities, min_size=1, max_size=4), st.none() | st.integers(0, 99))
def test_a_dumped_scenario_reads_back(read, fields, rounds):
    gun = Weapon("gun", 900.0, 2.5, {"T": (0.5, 0.25)}, 50.0, rounds, 3.0, suppression=7.5)
    made = [Entity(f"e{n}", type="T", weapons=(gun,), **f) for n, f in enumerate(fields)]
    scenario = Scenario(made, (Side("Blue"), Side("Röd & <Co>"), Side("Civil", ())), 5, 60)
    back = read(dump(scenario))
    assert (back.sides, back.time, back.stop_time) == (scenario.sides, 5, 60)
    for before, after in zip(made, back.entities, strict=True):
        assert all(getattr(before, name) == getattr(after, name) for name in fields[0])
        (weapon,) = after.weapons
        assert (weapon.against("T"), weapon.rounds) == (gun.against("T"), rounds)
        assert (weapon.full_load, weapon.suppression) == (rounds, 7.5)


@pytest.mark.parametrize(
    ("loads", "rounds", "full"),
    [
        ((30, 30), (5, 0), 30),
        ((30, 12), (5, 12), 30),
        ((None, 12), (None, 3), None),
        ((None, 12), (5, 3), None),
        ((30, 12), (None, 3), None),
    ],
)
def test_a_dump_keeps_the_rounds_left_and_the_largest_full_load(read, loads, rounds, full):
    guns = [Weapon("gun", 9, 1, {}, rounds=n).loaded(r) for n, r in zip(loads, rounds, strict=True)]
    made = [Entity(f"e{n}", "Blue", 0, 0, weapons=[gun]) for n, gun in enumerate(guns)]
    back = [entity.weapons[0] for entity in read(dump(Scenario(made))).entities]
    assert [(gun.rounds, gun.full_load) for gun in back] == [(left, full) for left in rounds]


DAFS = (
    *("<time>40</time><stopTime>300<", "<version>2</version><stopTime>12<"),
    *("<maxSpeed>1.5<", "<MaxSpeed>5400<", "<maxSpeed>8<", "<MaxSpeed>28800<"),
    *("<maxSpeed>3<", "<MaxSpeed>10800<", "</maxSpeed>", "</MaxSpeed>"),
    *("<speed>2.5<", "<speed>9000<", "<lethalRadius>30</lethalRadius>", "<MER>30</MER>"),
    *("<load>200</load>", "<load>200</load><MER>1</MER><SPEED>324000</SPEED>"),
)


def test_a_dafs_database_is_in_hours_and_its_mortars_fire_indirectly(read, sample):
    scenario, ours = read(sample("jdafs-access", *DAFS)), read(sample("jdafs"))
    assert scenario.stop_time == 12 * 3600
    assert scenario.entities[:-1] == ours.entities[:-1]
    assert scenario.by_id["Raider"] == replace(ours.by_id["Raider"], y=-1150)
    for words in ("metres an hour", "indirect fire: Mortar.", "DAFS starts it: Raider."):
        assert words in " ".join(scenario.notes)


@pytest.mark.parametrize(
    ("edits", "unit", "stop_time"),
    [
        ((*DAFS, "<version>2</version>", ""), "hours", 12 * 3600),
        (("<time>", "<version>2</version><time>"), "seconds", 300),
    ],
)
def test_speeds_that_belie_the_unit_of_time_need_it_stated(read, sample, edits, unit, stop_time):
    with pytest.raises(InputError, match=r"line 41: Mover 'Supply': .*timeUnit"):
        read(sample("jdafs-access", *edits))
    stated = sample("jdafs-access", *edits, "<stopTime>", f"<timeUnit>{unit}</timeUnit><stopTime>")
    assert (read(stated).stop_time, read(stated).by_id["Supply"].speed) == (stop_time, 8)


def test_a_version_on_our_own_root_changes_nothing(read, sample):
    scenario = read(sample("jdafs", "stopTime=", 'version="2" stopTime='))
    assert replace(scenario, notes=()) == read(sample("jdafs"))


def test_contradicted_kill_probabilities_matter_only_if_the_munition_is_carried(read, sample):
    edits = '"Mortar" platformType="Truck"', '"Mortar" platformType="Squad"'
    with pytest.raises(InputError, match="line 13: LinearKillProbability: it contradicts line 11"):
        read(sample("jdafs", *edits))
    unused = read(sample("jdafs", *edits, '<Munition type="Mortar" rounds="5"/>', ""))
    assert unused.notes == ("Contradicted, but carried by nobody: Mortar.",)


def test_a_load_is_noted_as_missing_only_where_a_carrier_has_none(read, sample):
    assert read(dump(read(sample("jdafs")))).notes == ()
    (note,) = read(sample("jdafs", ' load="200"', "")).notes
    assert note == "No load was given, so it has no limit: Rifle."


def test_a_mover_with_no_top_speed_has_that_of_its_fastest_waypoint(read, sample):
    scenario = read(sample("jdafs", ' maxSpeed="3"', ""))
    assert scenario.by_id["Raider"].speed == 2.5
    assert scenario.notes == ("No maxSpeed was given, so it is taken as 2.5: Raider.",)
