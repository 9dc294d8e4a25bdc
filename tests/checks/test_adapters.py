import uuid

import pytest
from lxml import etree

from mcts_server import Document
from mcts_server.checks import check_adapter
from mcts_server.scenario import Entity, Fields, Order, Scenario, Weapon, plain_orders

SAMPLE = Document("a.xml", b'<Duel><U id="a1" side="A" x="0"/><U id="b1" side="B" x="9"/></Duel>')


class Sound:
    harms, write = "man", staticmethod(plain_orders)

    def recognises(self, root):
        return root.tag == "Duel"

    def id(self, row):
        return row.text("id")

    def x(self, row):
        return row.number("x")

    def read(self, root, weapons):
        gun = Weapon("gun", 10, 1, {self.harms: 0.5})
        rows = Fields(root).rows("U")
        return Scenario(
            [Entity(self.id(r), r.text("side"), self.x(r), 0, "man", weapons=[gun]) for r in rows]
        )


def as_released(scenario, orders):
    return plain_orders(scenario, [Order(*order) for order in orders])


def check(**members):
    return check_adapter(type("Changed", (Sound,), members)(), SAMPLE)


def test_a_sound_adapter_passes():
    assert (check().problems, check().warnings) == ([], [])


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"write": None}, "it has no write"),
        ({"recognises": lambda _, root: True}, "accepts <Unrelated/>"),
        ({"recognises": lambda _, root: False}, "does not recognise <Duel>"),
        ({"read": lambda _, root, weapons: []}, "read returned []"),
        ({"id": lambda _, row: str(uuid.uuid4())}, "two readings"),
        ({"id": lambda _, row: "X" + row.text("id")}, "'Xa1' is nowhere in the document"),
        ({"write": lambda _, s, orders: etree.Element("O", unit="0")}, "do not hold 'a1'"),
        ({"order_kinds": ["hold", "dance"]}, "its order_kinds are"),
        ({"order_kinds": ["hold", "withdraw"], "write": staticmethod(as_released)}, "alike"),
        ({"read_orders": lambda _, root, scenario: []}, "attack reads back as []"),
        ({"write": lambda _, s, orders: "<O/>"}, "write gave"),
        ({"x": lambda _, row: float(row.element.get("x"))}, "with x at line 1 missing"),
    ],
)
def test_faults(members, cause):
    (problem,) = check(**members).problems
    assert cause in problem.cause


def test_a_misspelt_target_type_gets_a_warning():
    assert "can harm an enemy" in check(harms="men").warnings[0].cause
