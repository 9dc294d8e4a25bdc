from lxml import etree

from mcts_server.engagement.tasks.allocate import run, save
from tests.allocation.test_task import scenario


def test_the_file_holds_each_unit_target_and_weapon_of_the_result(tmp_path):
    request = scenario(100, rounds=0)
    save(request, run(request), tmp_path / "orders.xml")
    assert [dict(order.attrib) for order in etree.parse(tmp_path / "orders.xml").getroot()] == [
        {"unit": "Guard", "target": "Raider", "weapon": "Rifle"},
        {"unit": "Sentry"},
    ]
