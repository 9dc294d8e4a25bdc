import copy

import pytest

from examples.simpy_workshop import Workshop
from mcts_server import Client, Replay, search
from mcts_server.checks import check_simulator
from mcts_server.service.launch import local_server


def test_a_model_that_cannot_be_copied_gives_the_same_decision_through_a_server():
    model = Workshop()
    points = [Replay(model, seed=7), Replay(model, seed=7, history=["carrier"])]
    local = [search(point, iterations=300, seed=1) for point in points]
    with pytest.raises(TypeError, match="generator"):
        copy.deepcopy(model)
    with local_server("--workers", "1") as server, Client(server.address) as client:
        remote = [client.search(point, iterations=300, seed=1) for point in points]
    assert [d.options for d in remote] == [d.options for d in local]
    assert [d.action for d in remote] == ["radar", "radar"]  # most worth for an hour of repair


def test_it_keeps_to_the_contract():
    report = check_simulator(Workshop())
    assert (report.problems, report.warnings) == ([], [])
