from dataclasses import replace
from random import Random

import pytest
from lxml import etree

from mcts_server import Document, InputError
from mcts_server.scenario import ORDER_KINDS, Order, check_plan, read_orders, write_orders

COMPANY, TANK, ENEMY = (f"5d1c0000-0000-4000-8000-0000000000{n}" for n in (11, 12, 20))
PLACE = "<Location><Latitude>52.2</Latitude><Longitude>9.5</Longitude></Location>"


@pytest.fixture(scope="module")
def scenario(read, sample):
    return read(sample("c2sim"))  # at 09:30


def task(name, *parts, unit=TANK, place=PLACE):
    return (
        f"<Task><Name>{name}</Name><UUID>id-{name}</UUID>{place}{''.join(parts)}"
        f"<PerformingEntity>{unit}</PerformingEntity><TaskActionCode>DEFEND</TaskActionCode></Task>"
    )


def lasting(seconds, tag="Duration"):
    return f"<{tag}><IsoTimeDuration>PT{seconds}S</IsoTimeDuration></{tag}>"


def dated(time, tag="StartTime"):
    return f"<{tag}><IsoDateTime>2025-01-15T{time}</IsoDateTime></{tag}>"


def link(code, other, delay=0):
    return (
        f"<ActionTemporalRelationship><ActionTemporalAssociationCode>{code}"
        f"</ActionTemporalAssociationCode>{lasting(delay)}<TemporalAssociationWithAction>"
        f"id-{other}</TemporalAssociationWithAction></ActionTemporalRelationship>"
    )


def instead_of(other):
    return (
        f"<TaskFunctionalRelation><FunctionalAssociationWithTask>id-{other}"
        "</FunctionalAssociationWithTask><TaskFunctionalAssociationCode>ALT"
        "</TaskFunctionalAssociationCode></TaskFunctionalRelation>"
    )


def orders_of(scenario, tasks):
    text = "\n".join(["<OrderBody>", *tasks, "</OrderBody>"])
    return read_orders(Document("o.xml", text.encode()), scenario)


def told(order):
    times = (f"{n} {getattr(order, n)}" for n in ("at", "after", "until", "duration"))
    words = [order.name or "wait", *(t.removesuffix(".0") for t in times if "None" not in t)]
    return " ".join(words)


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [
        ([task("A", lasting(60)), task("B")], "A duration 60; B"),
        ([task("B", dated("11:00:00Z")), task("C"), task("A", dated("09:30Z"))], "A; B at 5400; C"),
        ([task("A", dated("11:00+01:00"), dated("10:30", "EndTime"))], "A at 1800 until 3600"),
        ([task("A", lasting(90, "StartTime"), lasting(0))], "A at 90"),
        ([task("B", dated("09:00Z")), task("A", dated("08:00Z"))], "A; B"),
        ([task("A", dated("10:00Z")), task("B", dated("10:00Z"))], "A at 1800; B"),
        ([task("C", link("STREND", "B")), task("B", link("STREND", "A")), task("A")], "A; B; C"),
        ([task("B"), task("A", link("ENDSNL", "B"))], "A; B"),
        ([task("A"), task("B", link("STRENE", "A", 70))], "A; wait duration 70; B"),
        ([task("A"), task("B", link("STREND", "A"), dated("10:00Z"))], "A; B at 1800 after A"),
        ([task("A", link("STREND", "E")), task("B"), task("E", unit=ENEMY)], "A after E; B"),
        ([task("A", link("STRSTR", "E", 5)), task("E", dated("10:00Z"), unit=ENEMY)], "A at 1805"),
        (
            [task("A", link("STRSTR", "F")), task("E", unit=ENEMY), task("F", unit=ENEMY)],
            "A after E",
        ),
        (
            [task("A", link("STREND", "E")), task("B"), task("E", link("STREND", "B"), unit=ENEMY)],
            "B; A after E",
        ),
        ([task("B", instead_of("A")), task("A"), task("C", link("STREND", "B"))], "A"),
        ([task("A", instead_of("B")), task("B", instead_of("C")), task("C", instead_of("A"))], "A"),
        (
            [task("A"), task("B", instead_of("A")), task("C", *(link("STREND", t) for t in "AB"))],
            "A; C",
        ),
    ],
)
def test_times_links_and_alternatives_become_a_sequence(scenario, tasks, expected):
    side = scenario.by_id[TANK].side  # for all, since nobody can wait for his enemy
    friends = replace(scenario, entities=[replace(e, side=side) for e in scenario.entities])
    orders = orders_of(friends, tasks)
    assert "; ".join(told(order) for order in orders if order.unit == TANK) == expected


def test_a_unit_stays_silent_while_it_waits_and_may_return_to_where_it_was(scenario):
    silent = "<WeaponRuleOfEngagementCode>ROEHold</WeaponRuleOfEngagementCode>"
    home = PLACE.replace("52.2", "52.097").replace("9.5", "9.498")
    tasks = task("A", place=home), task("B", silent), task("C", link("STREND", "B", 9), place=home)
    assert [(order.kind, order.duration) for order in orders_of(scenario, tasks)] == [
        ("hold", 0),
        ("hold_fire", None),
        ("hold_fire", 9),
        ("move", None),
    ]


@pytest.mark.parametrize(
    ("tasks", "cause"),
    [
        ([task("A", link("STREND", "B")), task("B", link("STREND", "A"))], "waits for one that"),
        ([task("A", place=""), task("B")], "would never start"),
        ([task("A", link("STREND", "E")), task("E", unit=ENEMY)], "an order to its enemy"),
        ([task("A", lasting("x"))], "is not a duration"),
        ([task("A", dated("25:00"))], "is not a time"),
    ],
)
def test_errors_have_their_line(scenario, tasks, cause):
    with pytest.raises(InputError, match=f"^o.xml, line [23]: .*{cause}"):
        orders_of(scenario, tasks)


def test_the_standards_elements_say_what_the_name_does_and_count_first(scenario):
    orders = [Order(TANK, kind="move", x=0, y=9, at=60, until=3825.5), Order(TANK, duration=90)]
    first, second = etree.fromstring(data := write_orders(scenario, orders)).iter("{*}Task")

    def text(task, name):
        return "".join(task.find(f".//{{*}}{name}").itertext()).strip()

    assert text(first, "Name") == "Move, at 60 s, until 3825.5 s"
    assert text(first, "StartTime") == "P00Y00M00DT00H01M00S"
    assert text(first, "EndTime") == "P00Y00M00DT01H03M46S"
    assert text(second, "Duration") == "P00Y00M00DT00H01M30S"
    assert text(second, "TemporalAssociationWithAction") == text(first, "UUID")
    assert text(second, "Latitude") == text(first, "Latitude")  # it holds where it has arrived
    edited = read_orders(Document("o.xml", data.replace(b"T01H", b"T02H")), scenario)
    assert edited[0].until == 7426


def random_plan(rng):
    plan, time = [], 0.0
    for number in range(rng.randint(2, 8)):
        unit, kind = rng.choice([COMPANY, TANK]), rng.choice(ORDER_KINDS)
        names, time = [order.name for order in plan if order.name], time + rng.choice([60, 0.25])
        starts = [{}, {}, {"at": time}, {"when": f"losses 0,{number + 1} of Blue"}]
        starts += [{"after": rng.choice(names), "at": rng.choice([None, time])}] if names else []
        fields = rng.choice(starts) | rng.choice([{"duration": 7.5}, {"until": 1e4}, {}])
        fields |= {"attack": {"target": ENEMY}, "move": {"x": 99.0 * number, "y": 5}}.get(kind, {})
        plan.append(Order(unit, kind=kind, name=rng.choice([None, f"N {number}"]), **fields))
    return plan


@pytest.fixture(scope="module")
def plans(scenario):
    """Those of 200 random ones that a plain file of orders carries unchanged."""
    found, plain = [], replace(scenario, adapter="", projection=None)
    for seed in range(200):
        plan = sorted(random_plan(Random(seed)), key=lambda order: order.unit)
        try:
            if not check_plan(plan, scenario):
                back = read_orders(Document("o.xml", write_orders(plain, plan)), plain)
                found += [plan] * (back == plan)
        except InputError:
            continue
    assert len(found) > 100
    return found


def test_a_plan_reads_back_equal(scenario, plans):
    for plan in plans:
        back = read_orders(Document("o.xml", write_orders(scenario, plan)), scenario)
        rounded = [replace(o, x=round(o.x), y=round(o.y)) if o.points else o for o in back]
        assert sorted(rounded, key=lambda order: order.unit) == plan
        assert all(note.startswith("Left behind") for note in back.notes)


def test_a_plan_fits_the_standard(scenario, plans, test_data):
    standard = etree.XMLSchema(file=str(test_data / "c2sim-standard/C2SIM_SMX_LOX_V1.0.1.xsd"))
    for plan in plans:
        standard.assertValid(etree.fromstring(write_orders(scenario, plan)))
