"""Nothing in C2SIM is lost, or mistaken for something else."""

from lxml import etree

from mcts_server.scenario import Order, write_orders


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
