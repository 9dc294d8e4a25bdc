from dataclasses import replace

import pytest
from lxml import etree

from mcts_server import Document, InputError, Options
from mcts_server.scenario import ORDER_KINDS, Order, Waypoint, read_orders, write_orders
from mcts_server.tasks import load_task

COMPANY, TANK, ENEMY = (f"5d1c0000-0000-4000-8000-0000000000{n}" for n in (11, 12, 20))


@pytest.fixture(scope="module")
def scenario(read, sample):
    return read(sample("c2sim"))


def at(*latitudes):
    return "".join(
        f"<Location><GeodeticCoordinate><Latitude>{latitude}</Latitude><Longitude>9.5</Longitude>"
        "</GeodeticCoordinate></Location>"
        for latitude in latitudes
    )


def task(code, more="", id="t"):
    return (
        f"<Task><ManeuverWarfareTask>{more}<UUID>{id}</UUID><PerformingEntity>{TANK}"
        f"</PerformingEntity><TaskActionCode>{code}</TaskActionCode></ManeuverWarfareTask></Task>"
    )


def orders_of(scenario, *parts):
    text = f"<MessageBody><OrderBody>{''.join(parts)}</OrderBody></MessageBody>"
    return read_orders(Document("o.xml", text.encode()), scenario)


def test_each_task_has_a_location_and_the_rule_of_its_order(scenario):
    orders = [
        Order(TANK, ENEMY, "main gun"),
        Order(COMPANY),
        Order(COMPANY, kind="hold_fire"),
        Order(COMPANY, kind="fire_only", types=["infantry"]),
    ]
    root = etree.fromstring(written := write_orders(scenario, orders))
    assert written == write_orders(scenario, orders)
    assert root.tag == "{http://www.sisostds.org/schemas/C2SIM/1.1}MessageBody"
    tasks = root.findall("{*}DomainMessageBody/{*}OrderBody/{*}Task/{*}ManeuverWarfareTask")
    names = ("TaskActionCode", "AffectedEntity", "WeaponRuleOfEngagementCode", "Latitude")
    found = [[task.findtext(f".//{{*}}{name}") for name in names] for task in tasks]
    assert [[*row[:3], round(float(row[3]), 6)] for row in found] == [
        ["ATTACK", ENEMY, "ROEFree", 52.097],
        ["HoldInPlace", COMPANY, "ROEFree", 52.1],
        ["HoldInPlace", COMPANY, "ROEHold", 52.1],
        ["HoldInPlace", COMPANY, "ROETight", 52.1],
    ]


@pytest.mark.parametrize(
    ("kind", "open_at", "metres"),
    [
        *(("withdraw", open_at, 660) for open_at in (None, 200)),
        *((kind, None, 540) for kind in ("stand_off", "assault", "attack")),
        *((kind, 200, 180) for kind in ("stand_off", "assault", "attack")),
        ("attack", 5000, 540),
    ],
)
def test_an_order_with_no_point_is_located_by_the_range_of_rifles(scenario, kind, open_at, metres):
    order = Order(COMPANY, ENEMY if kind == "attack" else None, kind=kind, open_at=open_at)
    root = etree.fromstring(write_orders(scenario, [order]))
    place = [float(root.findtext(f".//{{*}}{name}")) for name in ("Latitude", "Longitude")]
    ((x, y),), enemy = scenario.projection.to_metres([place]), scenario.by_id[ENEMY]
    assert abs(complex(x - enemy.x, y - enemy.y)) == pytest.approx(metres, abs=0.1)


def changed(scenario, id, **fields):
    entities = [replace(e, **fields) if e.id == id else e for e in scenario.entities]
    return replace(scenario, entities=entities)


def written(scenario, order, *names):
    root = etree.fromstring(write_orders(scenario, [order]))
    return [element.text for name in names for element in root.iter(f"{{*}}{name}")]


def test_an_assault_is_to_destroy_an_enemy_or_nobody(scenario):
    order, names = Order(COMPANY, kind="assault"), ("AffectedEntity", "DesiredEffectCode")
    assert written(scenario, order, *names) == [ENEMY, "DSTRYK"]
    for fields in {"alive": False}, {"spares": [COMPANY]}:
        assert written(changed(scenario, ENEMY, **fields), order, *names)[1] == "TaskSuccess"


def test_a_unit_that_carries_on_is_not_stopped(scenario):
    names = "Location", "TaskActionCode"
    assert written(scenario, Order(TANK, kind="route"), *names) == ["ReportPosition"]
    moving = changed(scenario, TANK, route=[Waypoint(0, 500), Waypoint(900, 500)])
    for kind in ("route", "react", "fire_only", "hold_fire"):
        *latitudes, code = written(moving, Order(TANK, kind=kind), "Latitude", "TaskActionCode")
        assert [round(float(latitude), 4) for latitude in latitudes] == [52.1045] * 2
        assert code == "MoveToLocation"


@pytest.mark.parametrize("fields", [{}, {"route": [Waypoint(0, 500)]}, {"x": -9000}, {"speed": 0}])
@pytest.mark.parametrize("kind", [kind for kind in ORDER_KINDS if kind != "move"])
@pytest.mark.parametrize("open_at", [None, 200])
def test_an_order_with_no_point_reads_back_with_none(scenario, fields, kind, open_at):
    scenario = changed(scenario, COMPANY, **fields)
    orders = [Order(COMPANY, ENEMY if kind == "attack" else None, kind=kind, open_at=open_at)]
    back = read_orders(Document("o.xml", write_orders(scenario, orders)), scenario)
    assert (back, back.notes) == (orders, [])


def decide(data):
    task = load_task("decide")
    return task.run(
        task.request(Document("in.xml", data), options=Options(iterations=500, seed=1)), None
    )


def test_a_decision_on_the_standards_own_sample_is_a_valid_order(test_data):
    folder = test_data / "c2sim-standard"
    result = decide((folder / "SimpleAttack_Initialize101.xml").read_bytes())
    standard = etree.XMLSchema(file=str(folder / "C2SIM_SMX_LOX_V1.0.1.xsd"))
    standard.assertValid(etree.fromstring(result["orders_xml"].encode()))
    assert result["gain"]["verdict"] == "better"


def test_a_decision_stops_no_unit_whose_order_it_leaves_alone(sample):
    task = load_task("decide")
    request = task.request(Document("in.xml", sample("c2sim").encode()), horizon=1)
    result = task.run(replace(request, options=Options(iterations=200, seed=1)), None)
    unchanged = [id for group in result["groups"] if not group["changed"] for id in group["units"]]
    assert unchanged
    assert set(unchanged) == set(result["carry_on"])
    assert not any(f"<PerformingEntity>{id}" in result["orders_xml"] for id in unchanged)


def test_a_unit_at_weapons_hold_is_not_ordered_to_fire(sample):
    status = "<WeaponControlStatus>WEAPONS_HOLD</WeaponControlStatus><Name>A Company"
    result = decide(sample("msdl", "<Name>A Company", status).encode())
    assert {o["kind"] for o in result["orders"]}.isdisjoint({"attack", "assault", "stand_off"})
    assert result["measures"]["own_rounds"]["mean"] == 0


def test_the_standards_own_order(read, test_data):
    folder = test_data / "c2sim-standard"
    scenario = read((folder / "SimpleAttack_Initialize101.xml").read_bytes())
    document = Document("o.xml", (folder / "SimpleAttack_Order101.xml").read_bytes())
    advance, defence = read_orders(document, scenario)
    assert (scenario.by_id[advance.unit].name, advance.kind, len(advance.via)) == (
        "A/1-15",
        "move",
        3,
    )
    goal = scenario.projection.to_degrees(advance.x, advance.y)
    assert goal == pytest.approx((19.971705825713, -155.317199369965), abs=1e-7)
    assert (scenario.by_id[defence.unit].side, defence.kind) == ("Hostile", "hold")


SILENT = (
    "<RuleOfEngagement><WeaponRuleOfEngagementCode>ROEHold</WeaponRuleOfEngagementCode>"
    "</RuleOfEngagement>"
)
AT_ENEMY = f"<AffectedEntity>{ENEMY}</AffectedEntity>"


@pytest.mark.parametrize(
    ("code", "more", "kind"),
    [
        ("DESTRY", f"<AffectedEntity>{ENEMY}</AffectedEntity>", "attack"),
        ("ATTACK", f"<AffectedEntity>{TANK}</AffectedEntity>", "assault"),
        ("SEIZE", at(52.2), "move"),
        (
            "MOVE",
            at(52.2) + "<WeaponRuleOfEngagementCode>ROEHold</WeaponRuleOfEngagementCode>",
            "hold_fire",
        ),
        ("RETIRE", at(52), "withdraw"),
        ("DEFEND", "", "hold"),
        ("AMBUSH", "", "hold"),
        ("AMBUSH", AT_ENEMY + at(52.2), "move"),
        ("CTRBYF", "", "hold"),
        ("SUPPRS", AT_ENEMY, "attack"),
        ("ESCRT", f"<AffectedEntity>{COMPANY}</AffectedEntity>", "hold"),
    ],
)
def test_other_systems_tasks(scenario, code, more, kind):
    assert [order.kind for order in orders_of(scenario, task(code, more))] == [kind]


def test_an_area_stands_for_its_centre(scenario):
    area = f"<PhysicalEntity><TacticalArea><UUID>g</UUID>{at(52.1, 52.12, 52.1)}</TacticalArea>"
    seize = task("SEIZE", "<MapGraphicID>g</MapGraphicID>")
    (order,) = orders_of(scenario, area + "</PhysicalEntity>", seize)
    assert scenario.projection.to_degrees(order.x, order.y)[0] == pytest.approx(52.11, abs=1e-5)


def test_a_task_may_name_a_route_of_the_initialization(read, sample):
    route = f"<Entity><PhysicalEntity><Route>{at(52.1, 52.12)}<UUID>G</UUID></Route>"
    end = "</ObjectDefinitions>"
    scenario = read(sample("c2sim", end, f"{route}</PhysicalEntity></Entity>{end}"))
    by_name = orders_of(scenario, task("MOVE", "<MapGraphicID>g</MapGraphicID>"))
    assert by_name == orders_of(scenario, task("MOVE", at(52.1, 52.12)))
    with pytest.raises(InputError, match=r"line 1: .*'h' is not in the order or the scenario"):
        orders_of(scenario, task("MOVE", "<MapGraphicID>h</MapGraphicID>"))


def test_what_is_not_modelled_is_noted(scenario):
    attack = task(
        "ATTACK", f"<Name>Attack with care</Name><AffectedEntity>{ENEMY}</AffectedEntity>"
    )
    assert orders_of(scenario, attack) == [Order(TANK, ENEMY)]
    assert orders_of(scenario, task("SCOUT", at(52.2), "a"), attack).notes == [
        "Taken as a move or a hold: a (SCOUT).",
    ]


@pytest.mark.parametrize("code", ["ATTACK", "SUPPRS", "WITHDR", "AMBUSH"])
def test_nothing_fires_under_roehold(scenario, code):
    orders = orders_of(scenario, task(code, AT_ENEMY + SILENT))
    assert orders == [Order(TANK, kind="hold_fire")] and orders.notes


def test_each_task_has_its_own_rule_of_engagement(scenario):
    orders = orders_of(scenario, task("MOVE", at(52.09) + SILENT, "a"), task("ATTACK", AT_ENEMY))
    assert ([order.kind for order in orders], orders.notes) == (["hold_fire", "attack"], [])


LINK = "<ActionTemporalAssociationCode>{}</ActionTemporalAssociationCode>"


@pytest.mark.parametrize(
    ("part", "content"),
    [
        ("EndTime", "<EventReference>z</EventReference>"),
        ("ActionTemporalRelationship", LINK.format("ENDEND")),
        (
            "TaskFunctionalRelation",
            "<TaskFunctionalAssociationCode>IOT</TaskFunctionalAssociationCode>",
        ),
        ("AffectedEntity", COMPANY),
        ("DesiredEffectCode", "CAPTRD"),
        ("MapGraphicID", "g"),
        ("Formation", "wedge"),
    ],
)
def test_each_part_of_a_task_that_has_no_effect_is_noted(scenario, part, content):
    orders = orders_of(scenario, task("MOVE", f"{at(52.2)}<{part}>{content}</{part}>"))
    assert orders.notes == [f"Left out, the {part} of: t."]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (task("ATTACK", AT_ENEMY + at(52.2)), "the route of: t"),
        (task("DEFEND", SILENT.replace("Hold", "Tight")), "in spite of ROETight: t"),
        (task("DEFEND", "<StartTime><EventReference>z</EventReference></StartTime>"), "waiting"),
        (task("ATTACK"), "Taken as an assault"),
        (task("DEFEND") + "<TaskReference>z</TaskReference>", "TaskReference"),
        (task("DEFEND") + "</OrderBody><OrderBody>", "another OrderBody"),
    ],
)
def test_other_omissions_are_noted(scenario, text, words):
    (note,) = orders_of(scenario, text).notes
    assert words in note


def test_a_units_name_stands_for_it_and_its_equipment(scenario):
    document = Document("o", b'<Orders><Order unit="a company" kind="assault"/></Orders>')
    assert [order.unit for order in read_orders(document, scenario)] == [COMPANY, TANK]


def test_a_second_performer_is_not_dropped_in_silence(scenario):
    second = f"</PerformingEntity><PerformingEntity>{COMPANY}</PerformingEntity>"
    text = task("MOVE", at(52.2)).replace("</PerformingEntity>", second)
    assert orders_of(scenario, text).notes == ["Left out, the PerformingEntity of: t."]


def test_each_task_has_its_own_uuid_and_names_its_unit(read, sample):
    scenario = read(sample("c2sim"))
    first, second, *_, enemy = scenario.by_id
    orders = [Order(second, enemy), Order(first)]
    tasks = etree.fromstring(write_orders(scenario, orders)).findall(".//{*}ManeuverWarfareTask")
    assert [task.findtext("{*}PerformingEntity") for task in tasks] == [second, first]
    assert len({task.findtext("{*}UUID") for task in tasks}) == 2


def test_only_a_unit_with_subordinates_may_be_no_entity(read, test_data):
    path = test_data / "c2sim/MessageWithC2SimInit.xml"
    tree = etree.parse(path)
    actors = {actor.findtext("{*}UUID") for actor in tree.iter("{*}Unit", "{*}Vehicle")}
    lowest = actors - {superior.text for superior in tree.iter("{*}Superior")}
    assert len(lowest) > len(actors) / 2
    assert lowest <= read(path.read_bytes()).by_id.keys()


def test_a_task_for_a_unit_reaches_its_subordinates_by_uuid_as_by_name(scenario):
    move = task("MoveToLocation", at(52.11))
    by_uuid, by_name = (orders_of(scenario, move.replace(TANK, n)) for n in (COMPANY, "A Company"))
    assert by_uuid == by_name and [order.unit for order in by_uuid] == [COMPANY, TANK]
    both = orders_of(scenario, move.replace(TANK, COMPANY), task("HoldInPlace", id="own"))
    assert {order.unit: order.kind for order in both} == {COMPANY: "move", TANK: "hold"}


def test_our_own_task_is_for_one_entity_and_notes_those_under_it(scenario):
    written = write_orders(scenario, [Order(COMPANY, kind="move", x=0, y=500)])
    found = read_orders(Document("o.xml", written), scenario)
    assert [order.unit for order in found] == [COMPANY]
    assert found.notes == ["Left behind, since only a superior was ordered to move: Tank 1."]
