import pickle
from dataclasses import replace

import pytest

from mcts_server import Document, InputError, LimitError, limits
from mcts_server.scenario import (
    BASIC_KINDS,
    Entity,
    Order,
    Scenario,
    Weapon,
    read_orders,
    write_orders,
)

GUN = Weapon("Gun", 100, 1, {"*": 0.5})
SCENARIO = Scenario(
    [
        Entity("a1", "Blue", 0, 0, name="Lead", weapons=[GUN], superior="p1", group="1 Platoon"),
        Entity("a2", "Blue", 90, 0, superior="p1", group="1 Platoon"),
        Entity("a3", "Blue", 0, 0, superior="coy"),
        Entity("a4", "Blue", 0, 0, superior="coy", alive=False),
        Entity("r1", "Red", 0, 50, "Tank", group="Tanks"),
        Entity("r2", "Red", 90, 50, "Tank", group="Tanks"),
    ],
    superiors={"p1": "coy", "coy": None, "p2": "coy"},
)


def orders(text):
    return read_orders(Document("o.xml", f"<Orders>{text}</Orders>".encode()), SCENARIO)


def test_an_order_unpacks_as_a_unit_a_target_and_a_weapon():
    unit, target, weapon = order = Order("a", "b", "gun")
    assert (unit, target, weapon) == ("a", "b", "gun")
    assert (order.kind, Order("a").kind) == ("attack", "hold")
    move = Order("a", kind="move", x=1, y=2, via=[(3, 4)])
    assert len({move, Order("a"), Order("a", kind="Hold"), replace(move, x=5)}) == 3
    assert Order(**move.json()) == move == pickle.loads(pickle.dumps(move))


def test_a_format_is_given_only_the_kinds_that_it_carries():
    basic = replace(SCENARIO, order_kinds=BASIC_KINDS)
    assert SCENARIO.allowed_kinds("Stand-off, attack") == ("attack", "stand_off")
    assert basic.allowed_kinds() == ("attack", "hold")
    assert b'target="r1"' in write_orders(basic, iter([Order("a1", "r1", "Gun")]))
    with pytest.raises(InputError, match="cannot carry the order withdraw, only attack, hold"):
        write_orders(basic, [Order("a1", kind="withdraw")])
    with pytest.raises(InputError, match="Did you mean 'move'"):
        SCENARIO.allowed_kinds("attack,mvoe")


def test_an_order_to_a_group_reaches_its_members_unless_they_have_their_own():
    found = orders(
        '<Order unit="lead" kind="Fire only"><Only type="tank"/></Order>'
        '<Order unit="COY" x="5" y="6"/><Order unit="1 platoon" target="Tanks" weapon="gun"/>'
    )
    assert found == [
        Order("a1", kind="fire_only", types=["Tank"]),
        Order("a3", kind="move", x=5, y=6),
        Order("a2", "r2"),
    ]
    assert found.notes == ["Left out, the orders to the dead: a4."]


def test_each_member_of_a_group_gets_its_range_and_its_end():
    found = orders('<Order unit="1 platoon" openAt="80" until="60"/>')
    assert found == [Order(id, open_at=80, until=60) for id in ("a1", "a2")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<Order unit="a11"/>', "unknown unit 'a11'. Did you mean 'a1'"),
        ('<Order unit="p2"/>', "'p2' has no position"),
        ('<Order unit="a1" target="a2"/>', "the order to 'Lead': its target, 'a2', is no enemy"),
        ('<Order unit="a1" target="r1" weapon="bow"/>', "unknown weapon 'bow'"),
        ('<Order unit="a1"/><Order unit="A1" target="r1"/>', "'Lead': it would never start"),
        ('<Order unit="a1" kind="move"/>', "line 1: .*needs both x and y"),
        ('<Order unit="a1" traget="r1"/>', "line 1: .*'traget'. Did you mean 'target'"),
        ('<Order unit="a1" opnAt="9"/>', "line 1: .*'opnAt'. Did you mean 'openAt'"),
        ('<Order unit="a1" untill="9"/>', "line 1: .*'untill'. Did you mean 'until'"),
        ('<Order unit="a1" openAt="-9"/>', "line 1: .*openAt must be at least 0"),
        ('<Order unit="a1" speed="0"/>', "line 1: .*speed must be above 0"),
        ('<Order unit="a1" at="10" until="9"/>', "line 1: .*would end at 9 s, and start at 10 s"),
        ('<Order unit="a1" haste="9"/>', "Order/haste is not part of an order"),
        ('<Order unit="a1" kind="fire_only"><Only type="Tnak"/></Order>', "unknown type 'Tnak'"),
    ],
)
def test_errors(text, cause):
    with pytest.raises(InputError, match=f"^o.xml.*{cause}"):
        orders(text)


def test_limits(monkeypatch):
    monkeypatch.setattr(limits, "ORDERED", 5)
    with pytest.raises(LimitError, match="limit of 5 entities"):
        orders('<Order unit="coy" target="Tanks"/>')


def test_what_a_kind_of_order_has_no_use_for_is_noted():
    found = orders(
        '<Order unit="a1" target="r1" x="1" y="2"/><Order unit="a2" kind="assault" target="r1"/>'
        '<Order unit="a3" kind="withdraw" x="1" y="2"/>'
    )
    assert found.notes[0].endswith("has no use for: a1, a2.")


def test_a_superiors_name_reaches_all_under_it_and_its_id_notes_them():
    chain = Scenario(
        [
            Entity("b", "Blue", 0, 0, name="Battalion"),
            Entity("c", "Blue", 0, 0, name="Company", superior="b", group="Battalion"),
            Entity("t", "Blue", 0, 0, name="Tank", superior="c", group="Company"),
        ]
    )
    text = '<Orders><Order unit="{}" x="5" y="6"/></Orders>'.format
    by_name, by_id = (
        read_orders(Document("o.xml", text(unit).encode()), chain) for unit in ("Battalion", "b")
    )
    assert [order.unit for order in by_name] == ["b", "c", "t"] and not by_name.notes
    assert len(by_id) == 1 and by_id.notes[0].endswith("was ordered to move: Company, Tank.")
