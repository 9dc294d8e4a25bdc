import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import etree

import mcts_adapters
from mcts_adapters import jdafs
from mcts_server import Error
from mcts_server.cli.inspect import command
from mcts_server.scenario import Course, Order, Side

DIALECTS = {
    "jdafs": """<DAFSScenario{root}><Side name="Red"/><PlatformType name="tank"/>
        <Mover name="B" type="tank" affiliation="Blue" xLoc="0" yLoc="0"/>
        <Mover name="R" type="tank" affiliation="Red" xLoc="0" yLoc="900"/>
        <Side name="Blue"{side}/>{rows}</DAFSScenario>""",
    "combatxxi": """<CombatXXIView{root}>
        <Entity id="B" type="tank" x="0" y="0"/>
        <Contact id="R" type="tank" x="0" y="900"/>
        <Side name="blue"{side}/>{rows}</CombatXXIView>""",
}
SIDE = ' reportDelay="30" reportLoss="0.1" orderDelay="60" reviewPeriod="90" control="delegated"'
ROWS = """
    <Order unit="B" name="Wait" duration="2"/><Order entity="b" x="5" y="6"/>
    <Course name="North" probability="0.5"><Order unit="R" at="1" until="3" x="0" y="0"/></Course>
    <Course name="Rush"><Order unit="R" kind="assault" when="contact"/></Course>
    <Course name="Stay" side="red"/>"""
each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def document(dialect, rows=ROWS, side=SIDE, root=""):
    return DIALECTS[dialect].format(rows=rows, side=side, root=root)


@each_dialect
def test_sides_plans_and_courses_are_read_and_dumped(read, dialect):
    scenario = read(document(dialect))
    assert Side("Blue", None, None, 30, 0.1, 60, 90, "delegated") in scenario.sides
    assert scenario.plan == (
        Order("B", name="Wait", duration=2),
        Order("B", None, None, "move", 5, 6),
    )
    assert scenario.courses == (
        Course("North", "Red", 0.5, (Order("R", kind="move", x=0, y=0, at=1, until=3),)),
        Course("Rush", "Red", 0.25, (Order("R", kind="assault", when="contact"),)),
        Course("Stay", "Red", 0.25),
    )
    assert not any("Left out" in note for note in scenario.notes)
    again = read(dumped := jdafs.dump(scenario))
    for name in ("sides", "plan", "courses"):
        assert list(getattr(again, name)) == list(getattr(scenario, name))
    schemas = Path(mcts_adapters.__file__).with_name("schemas")
    for name, text in (dialect, document(dialect)), ("jdafs", dumped):
        etree.XMLSchema(file=schemas / f"{name}.xsd").assertValid(etree.fromstring(text))


def test_hours_scale_the_times_of_orders_but_not_the_delays(read):
    scenario = read(document("jdafs", root=' timeUnit="hours"'))
    (north,) = scenario.courses[0].orders
    assert (scenario.plan[0].duration, north.at, north.until) == (7200, 3600, 10800)
    assert scenario.sides[1].report_delay == 30


def test_a_view_has_its_own_sides_fields_on_its_root_and_its_tags_in_order(read):
    rows = '<Move entity="B" x="1" y="2"/><Order unit="B" x="3" y="4"/><Hold entity="B"/>'
    scenario = read(document("combatxxi", rows, "", SIDE))
    assert scenario.sides[0].order_delay == 60
    assert [order.x for order in scenario.plan] == [1, 3, None]
    with pytest.raises(Error, match=r"line 4: .*a different order delay"):
        read(document("combatxxi", "", ' orderDelay="5"', SIDE))


def courses(*probabilities):
    row = '\n<Course name="C{}" side="Red" probability="{}"/>'.format
    return "".join(row(*pair) for pair in enumerate(probabilities))


def test_probabilities_may_be_rounded(read):
    found = read(document("jdafs", courses(0.33, 0.33, "33%"))).courses
    assert [course.probability for course in found] == pytest.approx([1 / 3] * 3)


@each_dialect
@pytest.mark.parametrize(
    ("rows", "line", "cause"),
    [
        (courses(0.5, 0.4), 6, "add up to 0.9, not to 1"),
        (courses("", 1), 5, "leaves nothing for this one"),
        (courses(*[""] * 17), 21, "limit of 16 courses"),
        (courses("") + '\n<Course name="c0" side="Blue"/>', 6, "same name"),
        ('<Course name="UCT" side="Red"/>', 4, "kind of opponent"),
        ('<Course name="a,b" side="Red"/>', 4, "without a comma"),
        ('<Course name="A"/>', 4, "side is missing"),
        ('<Course name="A" side="Red">\n<Order unit="B"/></Course>', 4, "line 5 orders 'B'"),
        (ROWS.replace('when="contact"', 'after="Wait"'), 7, "unknown order 'Wait'"),
        ('<Order unit="B" start="5"/>', 4, "start is not part of an order"),
        ('<Corse name="A"/>', 4, "Did you mean 'Course'"),
    ],
)
def test_errors_have_their_line(read, dialect, rows, line, cause):
    with pytest.raises(Error, match=f"^in.xml, line {line}: .*{cause}"):
        read(document(dialect, rows))


def test_inspect_shows_them(tmp_path):
    (path := tmp_path / "in.xml").write_text(document("jdafs"))
    text = CliRunner().invoke(command, [str(path)]).output
    for words in ("control is delegated; reports take 30 s", "Wait", "Course Rush of Red, with"):
        assert words in text
    found = json.loads(CliRunner().invoke(command, [str(path), "--json"]).output)
    assert (found["sides"][1]["report_loss"], found["plan"][0]["duration"]) == (0.1, 2)
    assert found["courses"][1]["orders"][0]["when"] == "contact"
