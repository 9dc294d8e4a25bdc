"""A program runs on the caller's side, and a server does the searching."""

import json
from functools import partial

import pytest

from mcts_server import Advisor, Program, Replay, SimulatorError, search
from mcts_server.analysis import compare
from tests.lending.programs.harness import Shop, both_ways, command, running
from tests.service.harness import eventually, mcts


@both_ways
def test_a_server_gives_the_same_decision(client, batch, tmp_path):
    with Program(command(log=tmp_path / "log"), batch) as program:
        remote = client.search(Replay(program, 7, [1]), iterations=30, seed=1)
    here = search(Replay(Shop(), 7, [1], decisions=1 if batch else None), iterations=30, seed=1)
    assert remote.options == here.options
    assert len((tmp_path / "log").read_text().splitlines()) == (38 if batch else 1)


@both_ways
def test_a_server_does_not_search_a_program_that_ignores_reseed(client, batch):
    with (
        Program(command(deaf=1), batch) as program,
        pytest.raises(SimulatorError, match="would know its future"),
    ):
        client.search(Replay(program, 7, [1]), iterations=30)


def test_an_advisor_with_a_server_gets_the_programs_own_error(client, tmp_path):
    make = partial(Program, command(fault="hang", log=tmp_path / "log"))
    with (
        Advisor(make, 7, copies=1, client=client, patience=1) as advisor,
        pytest.raises(SimulatorError, match="about to fail"),
    ):
        advisor.choose(Shop().reset(7))
    eventually(lambda: not running(tmp_path), 5)


def test_compare_lends_its_program_to_a_server(server):
    words = "--episodes", 2, "--iterations", 20, "--seed", 1, "--workers", 1, "--json"
    done = mcts("compare", "--program", command(), "--server", server.address, *words)
    assert json.loads(done.stdout) == compare(Shop(), episodes=2, iterations=20, seed=1).json()
