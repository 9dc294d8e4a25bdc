"""MSDL and C2SIM. The public files are checked against a separate reading with ElementTree."""

import itertools
import math
from xml.etree import ElementTree

import pytest

from mcts_server import InputError
from mcts_server.scenario import Order, write_orders


def handle(number):
    return f"5d1c0000-0000-4000-8000-{number:012}"


def sides(scenario):
    return {entity.name: entity.side for entity in scenario.entities}


def geocentric(latitude, longitude):
    north, east, e2 = math.radians(float(latitude)), math.radians(float(longitude)), 0.00669437999
    radius = 6378137 / math.sqrt(1 - e2 * math.sin(north) ** 2)
    across = radius * math.cos(north)
    return across * math.cos(east), across * math.sin(east), radius * (1 - e2) * math.sin(north)


def located(path, id_tag, *tags):
    """The place in space of everything with a latitude, by id."""
    return {
        element.findtext(f"{{*}}{id_tag}").strip(): geocentric(
            element.findtext(".//{*}Latitude"), element.findtext(".//{*}Longitude")
        )
        for tag in tags
        for element in ElementTree.parse(path).iterfind(f".//{{*}}{tag}")
        if element.find(".//{*}Latitude") is not None
    }


def assert_same_distances(scenario, places):
    for a, b in itertools.combinations(places.keys() & scenario.by_id.keys(), 2):
        one, other = scenario.by_id[a], scenario.by_id[b]
        flat = math.hypot(one.x - other.x, one.y - other.y)
        assert flat == pytest.approx(math.dist(places[a], places[b]), rel=2e-5, abs=0.01)


@pytest.mark.parametrize("name", ["SimpleScenario.xml", "SimpleScenarioNETN.xml"])
def test_public_msdl_scenarios(read, test_data, name):
    path = test_data / "msdl" / name
    scenario = read(path.read_bytes())
    assert [(e.id[:8], e.side, e.type) for e in scenario.entities] == [
        ("f9e16593", "Friendly", "infantry"),
        ("13a68150", "Friendly", "infantry"),
        ("ff58e230", "Hostile", "infantry"),
        ("057250c0", "Hostile", "infantry"),
        ("f9ee8509", "Friendly", "tank"),
        ("f811c987", "Hostile", "armoured vehicle"),  # by its owner, not its organic superior
    ]
    places = located(path, "ObjectHandle", "Unit", "EquipmentItem")
    assert len(places) == 5
    assert_same_distances(scenario, places)
    far = scenario.entities[-1]
    chord = math.dist((3305482.6, 3582555.4, 4099566.6), geocentric(58.5415, 15.04))
    arc = 2 * 6.38e6 * math.asin(chord / 2 / 6.38e6)
    assert math.hypot(far.x, far.y) == pytest.approx(arc, rel=1e-3)
    assert any("position: HQ (" in note and "HQ2" in note for note in scenario.notes)


def test_public_msdl_files_without_units(read, test_data):
    assert read((test_data / "msdl/minimal.xml").read_bytes()).sides == ()
    scenario = read((test_data / "msdl/ForceSideMinimal.xml").read_bytes())
    assert {side.name: scenario.enemies(side.name) for side in scenario.sides} == {
        "BLUFOR SIDE": ["OPFOR SIDE"],
        "OPFOR SIDE": ["BLUFOR SIDE"],
        "NEUTRAL SIDE": [],
    }
    with pytest.raises(InputError, match="nothing to decide"):
        scenario.deciding_side()


def test_the_public_c2sim_initialization(read, test_data):
    path = test_data / "c2sim/MessageWithC2SimInit.xml"
    scenario, tree = read(path.read_bytes()), ElementTree.parse(path)
    names = {s.findtext("{*}UUID"): s.findtext("{*}Name") for s in tree.iterfind(".//{*}ForceSide")}
    expected = {
        actor.findtext("{*}UUID"): (actor.findtext("{*}Name"), names[actor.findtext(".//{*}Side")])
        for actor in tree.findall(".//{*}Unit") + tree.findall(".//{*}Vehicle")
    }
    assert len(expected) == 35 + 8
    assert {e.id: (e.name, e.side) for e in scenario.entities}.items() <= expected.items()
    assert {*scenario.by_id, *scenario.superiors} == set(expected)
    assert all(e.armed or e.type == "drone" for e in scenario.entities)
    assert [scenario.enemies(name) for name in names.values()] == [["WASA"], ["NATOCoalition"], []]
    assert_same_distances(scenario, located(path, "UUID", "Unit", "Vehicle"))


def test_a_c2sim_order_is_not_a_scenario(read, test_data, sample):
    ours = write_orders(read(sample("c2sim")), [Order(handle(11))])
    for data in ours, (test_data / "c2sim/MessageWithOrder.xml").read_bytes():
        with pytest.raises(InputError, match="this is an order, not a scenario"):
            read(data)


def test_sides_come_through_superiors_owners_and_allegiance(read, sample):
    scenario = read(sample("msdl"))
    blue, red = ["A Company", "Tank 1"], ["2 Company"]
    assert sides(scenario) == dict.fromkeys(blue, "Blue") | dict.fromkeys(red, "Red")
    assert [side.name for side in scenario.sides] == ["Blue", "Red"]
    assert all(entity.detected for entity in scenario.entities)
    assert sides(read(sample("c2sim")))["Tank 1"] == "Blue"


def test_the_organic_superior_counts_only_when_the_owner_leads_nowhere(read, sample):
    organic = f"<OrganicSuperiorHandle>\n {handle(21).upper()} </OrganicSuperiorHandle><Holding"
    edits = ["<Holding", organic]
    assert sides(read(sample("msdl", *edits)))["Tank 1"] == "Blue"
    edits += [f"<UnitOwnerHandle>{handle(11)}", "<UnitOwnerHandle>gone"]
    assert sides(read(sample("msdl", *edits)))["Tank 1"] == "Red"


def test_a_circle_of_superiors_is_left_out(read, sample):
    scenario = read(
        sample("msdl", f"<ForceSideHandle>{handle(3)}", f"<ForceSideHandle>{handle(21)}")
    )
    assert set(sides(scenario).values()) == {"Blue"}
    assert "no link leads to a side: 1 Company" in scenario.notes[0]


def test_a_circle_of_allegiance_is_one_side(read, sample):
    red = f"<ForceSideName>Red</ForceSideName>\n      <AllegianceHandle>{handle(2)}"
    scenario = read(sample("msdl", red, red[:-1] + "3"))
    assert sides(scenario) == sides(read(sample("msdl")))
    assert "circular: Red" in scenario.notes[0]


def test_a_long_chain_of_superiors(read, sample):
    chain = "".join(
        f"<Unit><ObjectHandle>u{n}</ObjectHandle><CommandingSuperiorHandle>"
        f"{f'u{n + 1}' if n < 3000 else handle(2)}</CommandingSuperiorHandle></Unit>"
        for n in range(3001)
    )
    text = sample(
        "msdl", "<Units>", "<Units>" + chain, f"OwnerHandle>{handle(11)}", "OwnerHandle>u0"
    )
    assert sides(read(text))["Tank 1"] == "Red"


def test_repeated_names_and_handles(read, sample):
    scenario = read(sample("msdl", ">Red<", ">Blue<", "2 Company", "1 Company"))
    assert len(scenario.entities) == 3
    assert scenario.enemies(f"Blue ({handle(1)})") == [f"Blue ({handle(2)})"]
    with pytest.raises(InputError, match="already in use, at line"):
        read(sample("msdl", handle(21), handle(20)))


def test_a_deployment_holds_references_only(read, sample):
    unit = f"<Unit><ObjectHandle>{handle(11)}</ObjectHandle></Unit>"
    deployment = f"<Deployment><Federate><Units>{unit}</Units></Federate></Deployment>"
    text = sample("msdl", "<Units>", deployment + "<Units>")
    assert read(text) == read(sample("msdl"))


def test_a_unit_inside_a_unit_is_refused(read, sample):
    inner = "<Name>Headquarters</Name><Unit><ObjectHandle>u</ObjectHandle></Unit>"
    with pytest.raises(InputError, match="Unit: it is inside another"):
        read(sample("msdl", "<Name>Headquarters</Name>", inner))


def test_hostility(read, sample):
    assert read(sample("msdl", ">HO<", ">NEUTRL<")).enemies("Blue") == []
    unstated = read(sample("c2sim", "ForceSideRelation", "Other"))
    assert unstated.enemies("Blue") == ["Red"]
    assert "No relations are given" in unstated.notes[0]


def test_the_destroyed_are_dead(read, sample):
    assert not read(sample("msdl", "S-G-EVAT", "S-GXEVAT")).by_id[handle(12)].alive
    status = "<OperationalStatusCode>NotOperational</OperationalStatusCode><Location>"
    assert not any(e.alive for e in read(sample("c2sim", "<Location>", status)).entities)


def test_supplies_do_not_give_a_c2sim_unit_its_type(read, sample):
    supply = "<Resource><DISKind>1</DISKind><DISDomain>3</DISDomain></Resource><EntityDescriptor>"
    assert read(sample("c2sim", "<EntityDescriptor>", supply)) == read(sample("c2sim"))


def test_a_bad_coordinate_names_its_line(read, sample):
    text = sample("msdl", "52.0970", "152.0970")
    line = text[: text.index("152.0970")].count("\n") + 1
    with pytest.raises(InputError, match=f"line {line}: EquipmentItem 'Tank 1': Latitude must"):
        read(text)
