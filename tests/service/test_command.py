"""The closed forms of command, from a file: through the commands, and through a server."""

import json

import pytest
from click.testing import CliRunner

from mcts_adapters.jdafs import dump
from mcts_server.cli.main import main
from tests.engagement.command_cases import escape, late_report, phased_move, two_roads

NO_ORDERS = "<Orders/>"
GO = '<Orders><Order unit="B1" x="0" y="{}"/></Orders>'


@pytest.fixture(params=["here", "on a server"])
def ask(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    served = ["--server", request.getfixturevalue("server").address] * (request.param != "here")

    def run(command, scenario, *more, **orders):
        (tmp_path / "s.xml").write_bytes(dump(scenario))
        for name, text in orders.items():
            (tmp_path / name).write_text(text)
        words = [command, "s.xml", *orders, "--side", "Blue", "--seed", "1", "--json", *served]
        done = CliRunner().invoke(main, [*words, *more], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    return run


def mean(result, measure):
    return result["courses"][0]["measures"][measure]["mean"]


FEW = "--opponent", "scripted", "--episodes", "2"


def test_the_shots_lost_to_a_late_report(ask):
    found = ask("compare", late_report(), *FEW, "--set", "side.Blue.report_delay=125", o=NO_ORDERS)
    assert (mean(found, "own_rounds"), mean(found, "picture_age")) == (37, pytest.approx(125))


def test_the_arrival_of_a_phased_move(ask):
    found = ask("compare", phased_move(), *FEW, o=NO_ORDERS)
    assert mean(found, "objective_time") == pytest.approx(370)


@pytest.mark.parametrize(("control", "losses"), [("central", 1), ("delegated", 0)])
def test_an_escape_that_only_delegation_saves(ask, control, losses):
    scenario = escape(report_delay=70, order_delay=70, control=control)
    found = ask("compare", scenario, *FEW, "--iterations", "300", o=NO_ORDERS)
    assert mean(found, "own_losses") == losses


def test_two_roads_and_one_blocker(ask):
    """A block earns 1 on his road, and 0.5 on the other."""
    orders = {"north": GO.format(2000), "south": GO.format(-2000)}
    found = ask("compare", two_roads(False, north=0.7), "--episodes", "20", **orders)
    assert list(found["against"]) == ["North", "South"]
    advice = found["advice"]
    assert advice["expected"] == "north"
    assert advice["mix"] == pytest.approx({"s.xml": 0, "north": 0.5, "south": 0.5})
    assert advice["value_of_knowing"] == pytest.approx(0.3 * 0.5)


def test_a_commander_with_a_scout_sends_him_and_waits(ask):
    found = ask("decide", two_roads(north=0.7), "--iterations", "1000")
    assert {order["unit"]: order["kind"] for order in found["orders"]} == {
        "B1": "hold",
        "B2": "move",
    }
    assert all(group["firm"] for group in found["groups"])
    assert (found["value"], found["asking_again"]["mean"]) == pytest.approx((0.5, 0.5))


def test_one_without_blocks_the_likelier_road(ask):
    found = ask("decide", two_roads(False, north=0.75), "--iterations", "1000")
    assert [found["against"][name]["mean"] for name in ("North", "South")] == [1, 0.5]
    assert found["value"] == pytest.approx(0.875, abs=0.01)


def test_a_plan_that_needs_no_change_gets_no_orders(ask):
    found = ask("decide", phased_move(), "--iterations", "300")
    assert (found["orders"], found["carry_on"]) == ([], ["B1", "B2"])
    assert {group["words"] for group in found["groups"]} == {"keep to the plan"}
