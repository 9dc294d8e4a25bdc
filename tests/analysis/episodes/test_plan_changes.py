import pytest

from mcts_server import Error, limits
from mcts_server.analysis.episodes.changes import all_changed
from mcts_server.scenario import Course, Entity, Order, Orders, Scenario, check_plan

SCENARIO = Scenario(
    [Entity("gun", "Blue", 0, 0), Entity("tank", "Blue", 0, 0), Entity("R", "Red", 0, 300)],
    plan=[
        Order("gun", "R", name="fire", until=60),
        Order("tank", kind="move", x=1, y=2, name="go", after="fire"),
        Order("tank", name="dig", at=300, until=400),
        Order("tank", kind="assault", name="rush", at=600),
        Order("tank", kind="withdraw", when="losses 1/2 of gun"),
    ],
    courses=[
        Course("A", "Red", 0.5, [Order("R", name="rush", kind="assault", at=9)]),
        Course("B", "Red", 0.3),
        Course("C", "Red", 0.2),
    ],
)
FILE = Orders([Order("tank", name="own", after="fire", duration=5), Order("tank", "R")])


def change(parameters, elsewhere=()):
    return all_changed(SCENARIO, FILE, parameters, elsewhere)


def test_a_sides_command_is_set():
    blue = change({"side.Blue.control": "Delegated", "side.Blue.report_delay": 9})[0].sides[0]
    assert (blue.control, blue.report_delay) == ("delegated", 9)


def test_an_order_changes_wherever_it_is_and_takes_its_place_in_time():
    scenario, orders = change(
        {"order.dig.at": 700, "order.dig.until": 800, "order.rush.open_at": 50}
        | {"order.own.when": "losses 1/2 of BLUE", "order.other.at": 1},
        ["other"],
    )
    assert [order.name for order in scenario.plan] == ["fire", "go", "rush", None, "dig"]
    assert scenario.plan[2].open_at == scenario.courses[0].orders[0].open_at == 50
    assert orders[0].when == "losses 1/2 of Blue"


@pytest.mark.parametrize(
    ("given", "expected"), [({"A": 0}, [0, 0.6, 0.4]), ({"A": 0.1, "B": 0.2}, [0.1, 0.2, 0.7])]
)
def test_the_other_courses_share_the_rest(given, expected):
    scenario, _ = change({f"course.{name}.probability": p for name, p in given.items()})
    assert [course.probability for course in scenario.courses] == pytest.approx(expected)


def test_a_copy_has_the_whole_sequence():
    scenario, orders = change({"entity.tank.count": 2, "entity.R.count": 2})
    assert [o.name for o in scenario.plan if o.unit == "tank +1"] == ["go", "dig", "rush", None]
    assert [order.unit for order in scenario.courses[0].orders] == ["R", "R +1"]
    assert [order.unit for order in orders] == ["tank", "tank", "tank +1", "tank +1"]


def test_a_removed_unit_is_not_waited_for_and_has_no_losses():
    scenario, orders = change({"entity.gun.present": False})
    assert [order.at for order in scenario.plan] == [0, 300, 600, limits.MAGNITUDE]
    assert (orders[0].at, orders[0].after, len(scenario.notes)) == (0, None, 2)
    assert check_plan(scenario.plan, scenario) == check_plan(orders, scenario, scenario.plan) == []


def test_an_order_against_a_removed_unit_keeps_its_name_and_its_time():
    scenario, _ = change({"entity.R.present": False})
    assert scenario.plan[0] == Order("gun", kind="route", name="fire", until=60)


@pytest.mark.parametrize(
    ("parameter", "value", "message"),
    [
        ("side.Blue.control", "local", "unknown control 'local'"),
        ("side.Blue.control", 1, "must be text"),
        ("side.Blue.report_loss", 2, "from 0 to 1"),
        ("order.rsh.at", 1, "Did you mean 'rush'"),
        ("order.rush.after", "go", "unknown field"),
        ("order.at", 1, "order.NAME.FIELD"),
        ("order.dig.at", 500, "order.dig: it would end at 400 s"),
        ("order.go.when", "enemy in Ford", "unknown area"),
        ("course.A.probability", 1.5, "from 0 to 1"),
        ("course.D.probability", 0.5, "unknown course 'D'"),
    ],
)
def test_a_wrong_change_is_named(parameter, value, message):
    with pytest.raises(Error, match=message):
        change({parameter: value})
