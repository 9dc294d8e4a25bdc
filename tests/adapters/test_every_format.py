import codecs
import math
import re
from dataclasses import replace
from importlib.resources import files
from random import Random

import pytest
from lxml import etree

from mcts_adapters.jdafs import dump
from mcts_server import Document, Error, InputError
from mcts_server.checks import check_adapter
from mcts_server.registry import registry
from mcts_server.scenario import ORDER_KINDS, Order, holds_orders, read_orders, write_orders
from mcts_server.scenario.weapons import NOTIONAL

SAMPLES = ["jdafs", "jdafs-access", "combatxxi", "msdl", "c2sim"]
JUNK = ["", "null", "-1", "0", "1e999", "1e13", "nan", "x", "1,500", "²", "*", "Blue", "9" * 5000]


def test_every_bundled_adapter_passes_the_check(sample):
    for name in registry().offers["adapter"]:
        if "mcts_adapters" in next(iter(registry().offers["adapter"][name])):
            report = check_adapter(name, Document(name, sample(name).encode()))
            assert (report.problems, report.warnings, len(report.passed)) == ([], [], 6)


@pytest.mark.parametrize("name", SAMPLES)
def test_encodings_and_line_ends(read, sample, name):
    text = sample(name).replace("Blue", "Blå").replace("\n", "\r\n")
    expected = read(text)
    assert expected.sides[0].name == "Blå"
    assert read(codecs.BOM_UTF8 + text.encode()) == expected
    for encoding in ("utf-16", "windows-1252"):
        assert read(text.replace("UTF-8", encoding).encode(encoding)) == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_the_wrong_adapter_says_so(read, sample, name):
    for other in {"jdafs", "combatxxi", "msdl", "c2sim"} - {name.partition("-")[0]}:
        with pytest.raises(InputError, match=r"in.xml, line 2"):
            read(sample(name), other)


def mutated(text, rng):
    """The document with a few values replaced, and elements dropped, copied or moved."""
    root = etree.fromstring(text.encode())
    values = JUNK + [v for e in root.iter() for v in (e.text, *e.attrib.values()) if v]
    for _ in range(rng.randint(1, 4)):
        elements = list(root.iter())
        element, other, kind = rng.choice(elements), rng.choice(elements), rng.randrange(6)
        value = rng.choice(rng.choice([JUNK, values]))
        if kind < 3 and element.keys():
            element.set(rng.choice(element.keys()), value)
        elif kind < 3:
            element.text = value
        elif kind == 3 and element is not root:
            element.getparent().remove(element)
        elif kind == 4:
            other.append(etree.fromstring(etree.tostring(element)))
        else:
            element.tag = other.tag
    data = bytearray(etree.tostring(root))
    if rng.random() < 0.1:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data)


@pytest.mark.parametrize("name", [*SAMPLES, "weapons"])
def test_fuzzing_gives_a_sound_scenario_or_an_error(read, sample, name, rounds=500):
    rng, read_well = Random(name), 0
    for _ in range(rounds):
        data = mutated(sample(name), rng)
        try:
            if name == "weapons":
                scenario = read(sample("msdl"), weapons=data.decode(errors="replace"))
            else:
                scenario = read(data)
        except Error as error:
            assert str(error).startswith(("in.xml, line ", "table.xml, line "))
        else:
            read_well += 1
            assert all(math.isfinite(entity.x + entity.y) for entity in scenario.entities)
            assert write_orders(scenario, [Order(entity.id) for entity in scenario.entities])
    assert 0 < read_well < rounds


def every_kind(scenario):
    unit = scenario.entities[0]
    enemy = next(e for e in scenario.entities if scenario.hostile(unit, e))
    details = {
        "attack": {"target": enemy.id, "weapon": unit.weapons[0].name},
        "move": {"x": 250.5, "y": -40, "via": [(10, 20), (30, 900)]},
        "withdraw": {"x": -2000, "y": 5},
        "fire_only": {"types": [enemy.type]},
    }
    orders = [Order(unit.id, kind=kind, **details.get(kind, {})) for kind in ORDER_KINDS]
    orders += [Order(unit.id, kind="hold_fire", x=7, y=8), Order(unit.id, until=600.25)]
    orders += [replace(order, open_at=1000 / 3, speed=10 / 3) for order in orders]
    return [*orders, Order(unit.id, open_at=0, until=0), Order(unit.id, open_at=1e-7, until=1e12)]


@pytest.mark.parametrize("name", SAMPLES)
def test_every_kind_of_order_reads_back(read, sample, name):
    scenario = read(sample(name))
    assert scenario.order_kinds == ORDER_KINDS
    for order in every_kind(scenario):
        document = Document("orders.xml", write_orders(scenario, [order]))
        assert holds_orders(document)
        (back,) = read_orders(document, scenario)
        assert (*back, back.kind, back.types) == (*order, order.kind, order.types)
        assert (back.open_at, back.until, back.speed) == (order.open_at, order.until, order.speed)
        points = [[*sum(o.via, ()), o.x, o.y] for o in (back, order)]
        assert points[0] == pytest.approx(points[1], abs=0.01)
    assert not holds_orders(Document(name, sample(name).encode()))


@pytest.mark.parametrize("name", ["jdafs", "combatxxi", "msdl", "c2sim"])
def test_fuzzing_gives_sound_orders_or_an_error(read, sample, name, rounds=150):
    rng, scenario, read_well = Random(name), read(sample(name)), 0
    texts = [write_orders(scenario, [order]).decode() for order in every_kind(scenario)]
    for _ in range(rounds):
        try:
            orders = read_orders(Document("o.xml", mutated(rng.choice(texts), rng)), scenario)
        except Error as error:
            assert str(error).startswith("o.xml")
        else:
            read_well += 1
            assert {order.unit for order in orders} <= scenario.by_id.keys()
    assert 0 < read_well < rounds


def test_every_kind_of_c2sim_order_fits_the_standard(read, sample, test_data):
    folder = test_data / "c2sim-standard"
    standard = etree.XMLSchema(file=str(folder / "C2SIM_SMX_LOX_V1.0.1.xsd"))
    fraction = sample("c2sim", "09:30:00Z", "09:30:00.250Z")
    for data in fraction, (folder / "SimpleAttack_Initialize101.xml").read_bytes():
        scenario = read(data)
        for orders in every_kind(scenario), []:
            standard.assertValid(etree.fromstring(write_orders(scenario, orders)))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("control", ["&#155;", "\x9b", "\x7f", "\u202e", "&#10;", "&#9;"])
def test_control_characters_do_not_survive(read, sample, name, control):
    words = "Blue|Scout|Squad|Rifle|Lead|Company"
    scenario = read(re.sub(f'({words})(?=[ <"])', rf"\1{control}x", sample(name)))
    assert scenario.sides[0].name == "Blue x"
    texts = [t for e in scenario.entities for t in (e.id, e.name, e.type, e.group or "")]
    texts += [weapon.name for entity in scenario.entities for weapon in entity.weapons]
    assert "".join([*texts, *scenario.notes]).isprintable()


def schema(name):
    return etree.XMLSchema(file=str(files("mcts_adapters") / "schemas" / f"{name}.xsd"))


@pytest.mark.parametrize("name", ["jdafs", "combatxxi"])
def test_samples_and_orders_fit_their_schema(read, sample, name):
    scenario = read(sample(name))
    for data in sample(name).encode(), write_orders(scenario, every_kind(scenario)):
        schema(name).assertValid(etree.fromstring(data))
    assert not schema(name).validate(etree.fromstring(sample(name, ' x="', ' x="e').encode()))
    schema("jdafs").assertValid(etree.fromstring(dump(scenario)))


def test_weapons_tables_fit_their_schema(sample):
    suppressing = sample("weapons", 'period="12"', 'period="12" suppression="6"')
    for data in suppressing.encode(), NOTIONAL.read_bytes():
        assert schema("weapons").validate(etree.fromstring(data))
