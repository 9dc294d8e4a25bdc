"""The Python client's own conveniences."""

from mcts_plugins.company import documents


def test_heights_by_path_and_a_list_of_orders_reach_the_server(client, tmp_path):
    files, quick = documents(), {"iterations": 10, "replications": 0, "seed": 1}
    (heights := tmp_path / "heights.asc").write_bytes(files["heights.asc"].data)
    asked = {"orders": ["attack", "hold"], "assume": "scripted", **quick}
    hilly = client.decide(files["company.xml"], terrain=str(heights), **asked)
    assert {order["kind"] for order in hilly["orders"]} <= {"attack", "hold"}
    assert hilly["value"] != client.decide(files["company.xml"], **asked)["value"]
