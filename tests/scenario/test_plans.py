import pytest

from mcts_server import Document, InputError, LimitError, limits
from mcts_server.scenario import (
    Entity,
    GroundArea,
    Order,
    Scenario,
    check_plan,
    read_orders,
    write_orders,
)

SCENARIO = Scenario(
    [
        Entity("a", "Blue", 0, 0, name="Lead", group="Platoon"),
        Entity("b", "Blue", 9, 0, group="Platoon"),
        Entity("g", "Blue", 0, 0),
        Entity("dead", "Blue", 0, 0, alive=False),
        Entity("r", "Red", 0, 50),
    ],
    areas=[GroundArea("The Ford", ((0, 0), (9, 0), (0, 9)))],
    plan=[Order("g", name="Guns", until=60)],
)
GO = 'x="1" y="2"'


def orders(*rows):
    """The first row is on line 2."""
    text = "\n".join(["<Orders>", *(f"<Order {row}/>" for row in rows), "</Orders>"])
    return read_orders(Document("o.xml", text.encode()), SCENARIO)


def names(plan, unit):
    return "".join(order.name for order in plan if order.unit == unit)


def test_a_narrower_opening_replaces_the_broader_and_the_rest_merge_in_time():
    plan = orders(
        f'unit="a" name="E" at="900" {GO}',
        f'unit="Platoon" name="A" {GO}',
        'unit="Platoon" name="B"',
        f'unit="Platoon" name="C" at="300" {GO}',
        'unit="platoon" name="D"',
        f'unit="b" name="X" {GO}',
        'unit="b" name="W" at="100"',
        'unit="Lead" name="F"',
    )
    assert (names(plan, "a"), names(plan, "b")) == ("ABCDEF", "XWCD")
    assert [order.line for order in plan if order.unit == "b"] == [7, 8, 5, 6]


def test_of_two_orders_with_one_start_the_narrower_counts():
    plan = orders('unit="a" name="N" at="9"', 'unit="Platoon" name="B" at="9"')
    assert (names(plan, "a"), names(plan, "b")) == ("N", "B")


def test_a_timed_order_stays_behind_one_that_it_waits_for():
    plan = orders(f'unit="a" name="A" at="600" {GO}', 'unit="a" name="B" at="300" after="A"')
    assert names(plan, "a") == "AB"


def test_a_patrol_keeps_its_legs_and_a_repeated_row_is_read_once():
    out, back = f'unit="a" {GO}', 'unit="a" x="0" y="0"'
    assert [order.x for order in orders(out, back, back, out)] == [1, 0, 1]


def test_names_get_their_exact_spelling_and_all_is_written_back():
    plan = orders(
        f'unit="a" name="Go" after="GUNS" when="Losses 1/3 of lead" duration="5" {GO}',
        'unit="b" after="go,guns" at="4" when="enemy in the ford" kind="assault" until="70"',
        'unit="b" when="losses 30% of PLATOON" kind="withdraw"',
    )
    assert [(order.after, order.when) for order in plan] == [
        ("Guns", "Losses 1/3 of a"),
        ("Go, Guns", "enemy in The Ford"),
        (None, "losses 30% of Platoon"),
    ]
    assert not plan.notes
    assert read_orders(Document("o.xml", write_orders(SCENARIO, plan)), SCENARIO) == plan


@pytest.mark.parametrize("first", ['unit="dead" name="Guns2"', 'unit="g"'])
def test_an_order_that_nobody_is_left_with_is_done(first):
    awaited = "Guns2" if "dead" in first else "Guns"
    plan = orders(first, 'unit="a"', f'unit="a" after="{awaited}" {GO}')
    assert (plan[-1].after, plan[-1].at) == (None, 0)
    assert plan.notes[-1].startswith("Not waited for")


@pytest.mark.parametrize(
    ("rows", "line", "cause"),
    [
        (['unit="a"', 'unit="b" after="Gnus"'], 3, "unknown order 'Gnus'"),
        ([f'unit="a" name="A" after="A" {GO}'], 2, "loops: it waits for A"),
        (['unit="a" name="A" after="B"', 'unit="b" name="B" after="A"'], "[23]", "loops"),
        ([f'unit="a" after="B" {GO}', f'unit="a" name="B" {GO}'], 2, "loops: it waits for B"),
        (['unit="a" name="A"', f'unit="a" after="A" {GO}'], 3, "ends only when it starts"),
        (['unit="a" when="enemy in Wood"'], 2, "unknown area 'Wood'"),
        (['unit="a" when="losses 1/2 of Platon"'], 2, "unknown force 'Platon'"),
        (['unit="a" when="dawn"'], 2, "unknown condition 'dawn'"),
        (['unit="a" kind="assault"', f'unit="a" {GO}'], 3, "never start, .* to assault"),
        (['unit="a" at="5"', f'unit="a" at="5" {GO}'], 3, "two orders with the same start"),
    ],
)
def test_a_plan_that_cannot_be_played_is_refused_with_its_line(rows, line, cause):
    with pytest.raises(InputError, match=f"^o.xml, line {line}: .*{cause}"):
        orders(*rows)


@pytest.mark.parametrize(
    ("then", "noted"),
    [
        ([], True),
        ([Order("a", at=9)], False),
        ([Order("a", after="B")], True),  # each waits for the other
        ([Order("a", after="Guns")], False),
    ],
)
def test_waiting_for_an_order_that_only_a_death_ends_is_noted(then, noted):
    plan = [Order("a", name="A"), *then, Order("b", name="B", after="A", duration=1)]
    assert bool(check_plan(plan, SCENARIO, SCENARIO.plan)) == noted


def test_orders_from_python_are_checked_with_those_beside_them():
    ours, theirs = (Order(u, name=u, after=v, duration=1) for u, v in ("ab", "ba"))
    with pytest.raises(InputError, match=r"^the order to 'Lead': unknown order 'b'"):
        check_plan([ours], SCENARIO)
    with pytest.raises(InputError, match="loops"):
        check_plan([ours], SCENARIO, [theirs])


def test_a_plan_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "PLAN_ORDERS", 3)
    with pytest.raises(LimitError, match="limit of 3 orders"):
        orders('unit="Platoon" at="1"', 'unit="Platoon" at="2"')
