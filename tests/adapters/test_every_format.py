import codecs
import math
from importlib.resources import files
from random import Random

import pytest
from lxml import etree

from mcts_adapters.jdafs import dump
from mcts_server import Document, Error, InputError
from mcts_server.checks import check_adapter
from mcts_server.engagement import Order, write_orders
from mcts_server.registry import registry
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


def schema(name):
    return etree.XMLSchema(file=str(files("mcts_adapters") / "schemas" / f"{name}.xsd"))


@pytest.mark.parametrize("name", ["jdafs", "combatxxi"])
def test_samples_and_orders_fit_their_schema(read, sample, name):
    scenario = read(sample(name))
    first, second, *_, last = scenario.by_id
    orders = write_orders(scenario, [Order(first, last, "gun"), Order(second)])
    for data in sample(name).encode(), orders:
        schema(name).assertValid(etree.fromstring(data))
    assert not schema(name).validate(etree.fromstring(sample(name, ' x="', ' x="e').encode()))
    schema("jdafs").assertValid(etree.fromstring(dump(scenario)))


def test_weapons_tables_fit_their_schema(sample):
    for data in sample("weapons").encode(), NOTIONAL.read_bytes():
        assert schema("weapons").validate(etree.fromstring(data))
