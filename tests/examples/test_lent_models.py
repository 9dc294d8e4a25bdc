"""The examples on Ciw and Mesa pass the checks, and are advised well."""

import runpy
from pathlib import Path

import pytest

from mcts_server import Replay, search
from mcts_server.checks import check_simulator

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def ciw_example():
    pytest.importorskip("ciw")
    return runpy.run_path(str(EXAMPLES / "ciw_dispatcher.py"))


@pytest.fixture(scope="module")
def mesa_example():
    pytest.importorskip("mesa")
    return runpy.run_path(str(EXAMPLES / "mesa_outbreak.py"))


def test_ciw_passes_the_checks_until_a_scheduled_service_outlives_reseed(ciw_example):
    class Careless(ciw_example["Dispatcher"]):
        def reseed(self, seed):
            servers = [server for node in self.simulation.nodes[2:5] for server in node.servers]
            due = [server.next_end_service_date for server in servers]
            super().reseed(seed)
            for server, date in zip(servers, due, strict=True):
                server.next_end_service_date = date

    report = check_simulator(ciw_example["Dispatcher"](), runs=12)
    assert (report.problems, report.warnings) == ([], [])
    assert "can exploit" in check_simulator(Careless(), runs=12).warnings[0].cause


def test_a_live_ciw_run_queues_for_the_fast_server(ciw_example):
    """The script never does so while a slow one is free."""
    seen, model = [], ciw_example["Dispatcher"]
    with ciw_example["Advisor"](model, seed=1, copies=1, lookahead_time=3) as advisor:

        class Watching:
            def choose(self, turn):
                seen.append((turn.default, advisor.choose(turn)))
                return seen[-1][1]

        model().run(1, Watching())
    assert any(script != 2 and chosen == 2 for script, chosen in seen)


def test_mesa_passes_the_checks_and_its_snapshots_are_whole(mesa_example):
    model = mesa_example["Outbreak"]

    class OneNetwork(model):  # or no two runs would look alike
        def reset(self, seed):
            turn = super().reset(1)
            self.reseed(seed)
            return turn

    report = check_simulator(OneNetwork())
    assert (report.problems, report.warnings) == ([], [])

    restarting = model()
    restarting.snapshot = None
    history = [model().reset(1).default]
    with_snapshots, without = (
        search(Replay(each, 1, history), iterations=24, seed=1) for each in (model(), restarting)
    )
    assert with_snapshots == without


def test_sumo_repeats_from_its_snapshots_and_a_reseed_changes_its_arrivals():
    pytest.importorskip("libsumo")
    pytest.importorskip("sumo")
    signals = runpy.run_path(str(EXAMPLES / "sumo_signals.py"))["Signals"](periods=6)
    replay = Replay(signals, 1, [signals.reset(1).default])
    decision = search(replay, iterations=16, seed=1)
    signals.snapshot = None
    assert decision == search(replay, iterations=16, seed=1)
    assert decision.futures == "reseeded" and len({o.mean for o in decision.options}) > 2
    signals.close()
