"""The Search stream, and the ways in which either end of it can fail."""

import json
import runpy
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from functools import partial

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from hypothesis import given
from hypothesis import strategies as st

from mcts_server import Advisor, Client, Replay, search
from mcts_server.analysis import compare
from mcts_server.errors import InputError, LimitError, SimulatorError
from mcts_server.options import ALGORITHMS
from mcts_server.records import read_record, replay
from mcts_server.service.launch import local_server
from mcts_server.service.loan import Loan
from mcts_server.service.status import ServerError
from mcts_server.v1.search_pb2 import SearchRequest
from tests.lending.faults import TIMED, Faulty, Unmatchable, closed_and_running
from tests.lending.models import (
    Aiming,
    Counter,
    Guessing,
    Investing,
    Listening,
    Looping,
    Nim,
    Pacing,
    Saving,
    Squad,
)
from tests.service.first_client import FirstClient
from tests.service.harness import (
    DUEL,
    PLUGIN,
    ROOT,
    ReseededWalk,
    Walk,
    eventually,
    log_of,
    logged,
    raw_stream,
)

FOREVER = {"iterations": 10**8}
HISTORY = [("go", 1), 2]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("kind", [Walk, ReseededWalk])
def test_a_remote_search_equals_one_in_process(client, kind, algorithm):
    options = {"algorithm": algorithm, "iterations": 300, "seed": 2**63 + 5}
    remote = client.search(Replay(kind(), 7, HISTORY), **options)
    assert remote == search(Replay(kind(), 7, HISTORY), **options)
    assert remote.seed == 2**63 + 5


def test_a_simpy_model_gets_the_same_decision_through_the_server(client):
    workshop = runpy.run_path(ROOT / "examples/simpy_workshop.py")["Workshop"]
    remote = client.search(Replay(workshop(), seed=7), iterations=100, seed=1)
    assert remote == search(Replay(workshop(), seed=7), iterations=100, seed=1)


def test_a_comparison_over_the_stream_equals_one_in_process(server, client, records):
    options, since = {"episodes": 4, "iterations": 20, "seed": 1}, len(log_of(server))
    remote = client.compare(Replay(ReseededWalk(), 0), **options)
    assert replay(read_record(records / logged(server, since, goal="compare")["record"])) == []
    assert remote.figures == compare(Replay(ReseededWalk(), 0), **options).json()
    assert remote.finding in remote.html
    with pytest.raises(InputError, match="no history"):
        client.compare(Replay(ReseededWalk(), 0, ["stay"]), **options)


@pytest.mark.parametrize(
    ("model", "how", "options"),
    [
        (Nim, {}, {}),
        (Squad, {}, {}),
        (lambda: Squad(5), {}, {}),
        (Investing, {"decisions": 2}, {"prune": 2}),
        (Pacing, {"lookahead_time": 10}, {}),
        (Aiming, {"history": [0.25]}, {}),
        (Listening, {}, {"iterations": 1000}),
        (lambda: Looping(Saving()), {"history": [0, 1]}, {"lookahead": 3}),
    ],
)
def test_all_that_a_turn_holds_crosses_the_wire_and_is_recorded(
    server, client, records, model, how, options
):
    since, options = len(log_of(server)), {"iterations": 200, "seed": 77} | options
    remote, local = (by(Replay(model(), 1, **how), **options) for by in (client.search, search))
    assert (remote, remote.steps) == (local, local.steps)
    assert replay(read_record(records / logged(server, since, seed=77)["record"])) == []


def test_an_advisor_gives_the_same_advice_through_a_server(client):
    model, decisions = Saving(horizon=4), []
    for how in {"client": client}, {}:
        with Advisor(partial(Saving, horizon=4), seed=1, copies=1, **how) as advisor:
            advisor.choose(model.step(advisor.choose(model.reset(1))))
            decisions.append(advisor.decision)
    assert decisions[0] == decisions[1]


def test_a_check_over_the_stream_finds_a_leak(client):
    assert "can exploit" in client.check(Replay(Guessing(redraws=False), 1)).finding
    assert client.check(Replay(Guessing(redraws=True), 1)).figures["warnings"] == []


def test_ranges_and_notes_cross_the_wire(client):
    walk = ReseededWalk()
    walk.notes, walk.return_range = ["All is notional."], (1e6, 2e6)
    assert "outside its range" in client.check(Replay(walk, 1)).finding
    with pytest.raises(SimulatorError, match="outside its range"):
        client.search(Replay(walk, 1), iterations=10)
    walk.return_range = -1e6, 1e6
    report = client.compare(Replay(walk, 1), episodes=2, iterations=10, seed=1)
    assert "All is notional." in report.figures["notes"]


def test_a_client_of_the_first_protocol_still_works(server):
    def last(**start):
        first = FirstClient(Counter(8, horizon=3))
        with raw_stream(server.address, **start) as (send, responses):
            for response in responses:
                if response.HasField("open") or response.HasField("jobs"):
                    send(first.answer(response))
        return response

    options = {"iterations": 24, "seed": 1}
    assert last(history=["0"], options=options).decision.options[0].action == "1"
    compared = last(options=options, compare={"episodes": 3}).report
    assert json.loads(compared.result_json)["gain"]["mean"] == pytest.approx(8)
    assert "<svg" in last(options=options, explain={"replications": 20}).report.html
    with pytest.raises(grpc.RpcError, match="cannot change its look-ahead"):
        last(options=options | {"lookahead": 2})


def test_copies_hindsight_and_decisions_cross_the_wire(client):
    copies = [ReseededWalk(), ReseededWalk()]
    how = {"hindsight": True, "decisions": 2}
    remote = client.search(Replay(ReseededWalk(), 0, copies=copies, **how), iterations=400, seed=0)
    assert remote == search(Replay(ReseededWalk(), 0, **how), iterations=400, seed=0)
    assert remote.futures == "hindsight"


def test_the_simulator_is_left_where_its_run_had_got_to(client):
    lent, untouched = ReseededWalk(), ReseededWalk()
    client.search(Replay(lent, 7, HISTORY), iterations=50)
    untouched.reset(7)
    for action in HISTORY:
        untouched.step(action)
    assert lent.step(2) == untouched.step(2)


def test_stopping_returns_the_best_so_far_which_repeats_from_its_record(server, client, records):
    seen, since = [], len(log_of(server))
    stopped = client.search(Replay(Walk(), 1), watch=lambda p: seen.append(p) or True, **FOREVER)
    assert 0 < seen[0].done <= stopped.iterations < 10**8
    assert seen[0].seconds_left > 0
    assert stopped == search(Replay(Walk(), 1), iterations=stopped.iterations, seed=stopped.seed)
    entry = logged(server, since, method="Search", cutoff="cancel")
    assert replay(read_record(records / entry["record"])) == []  # with no simulator at hand


def test_a_deadline_brings_the_best_so_far_even_in_the_middle_of_a_slow_run(client):
    slow = ReseededWalk(lambda steps: steps == 500 and time.sleep(2.5))
    assert 0 < client.search(Replay(slow, 1), timeout=2, **FOREVER).iterations < 100


def test_a_slow_step_keeps_the_stream_up(client):
    slow = ReseededWalk(lambda steps: steps == 100 and time.sleep(1))
    assert client.search(Replay(slow, 1), iterations=50, patience=30).iterations == 50


def test_an_exception_of_the_simulator_reaches_the_caller_intact(server, client):
    error, since = ZeroDivisionError("out of fuel"), len(log_of(server))

    def fail(steps):
        if steps == 200:
            raise error

    with pytest.raises(ZeroDivisionError) as caught:
        client.search(Replay(Walk(fail), 1), **FOREVER)
    assert caught.value is error
    logged(server, since, method="Search", status="ABORTED")


def test_a_simulator_that_hangs_ends_the_search_with_the_cause(client):
    release = threading.Event()
    hanging = Walk(lambda steps: steps == 200 and release.wait(60))
    try:
        with pytest.raises(SimulatorError, match=r"no answer in 1 s"):
            client.search(Replay(hanging, 1), patience=1, **FOREVER)
    finally:
        release.set()


def test_seconds_bound_a_call_whose_copy_hangs_or_whose_seeds_never_match(client, tmp_path):
    with Advisor(partial(Faulty, tmp_path, "hang"), 1, copies=1, client=client, **TIMED) as advisor:
        assert advisor.choose(Counter().reset(1)) == 1
        assert closed_and_running(tmp_path) == (1, 0)
    with pytest.raises(SimulatorError, match="time ran out"):
        client.search(Replay(Unmatchable(), 1, [0]), seconds=0.1)


def test_an_exit_of_the_simulator_is_an_error(client):
    with pytest.raises(SimulatorError, match=r"sys.exit\(2\)"):
        client.search(Replay(Walk(lambda steps: sys.exit(2)), 1))


@pytest.mark.parametrize(
    ("here", "options", "error", "cause"),
    [
        (Replay(Walk(), 1, ["stay"] * 6), {}, InputError, "already over"),
        (Replay(Walk(), 1, ["fly"]), {}, InputError, "step 0 of the history"),
        (Replay(Walk(), -1), {}, InputError, "not negative"),
        (Replay(Walk(), 1), {"iterations": 10**9}, LimitError, "--max-iterations"),
        (Replay(Walk(), 1), {"iteration": 5}, InputError, "Did you mean 'iterations'"),
        (Walk(), {}, InputError, "Replay"),
    ],
)
def test_a_bad_search_is_refused_with_its_cause(client, here, options, error, cause):
    with pytest.raises(error, match=cause):
        client.search(here, **options)


def test_idle_streams_starve_nothing_and_are_bounded(server, client):
    with ExitStack() as stack:

        def idle():
            _, responses = stack.enter_context(raw_stream(server.address))
            assert next(responses).HasField("open")

        since = len(log_of(server))
        for _ in range(11):  # the server has one worker
            idle()
        assert client.allocate(DUEL, timeout=30)["exact"]
        assert client.search(Replay(Walk(), 1), iterations=20, timeout=30).iterations == 20
        with grpc.insecure_channel(server.address) as channel:
            health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING
        idle()
        with pytest.raises(grpc.RpcError, match="12 streams at once") as caught:
            idle()
        assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    logged(server, since, method="Search", status="CANCELLED")
    assert client.search(Replay(Walk(), 1), iterations=20).iterations == 20


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "closed the stream"),
        (SearchRequest(opening={}), "one more turn"),
        (SearchRequest(opening={"turns": [{"actions": ["road"]}]}), "not valid JSON"),
        (SearchRequest(trajectories={}), "asked for `opening`"),
        (SearchRequest(start={}), "not asked for"),
        (SearchRequest(failure={"cause": "no licence"}), "no licence"),
    ],
)
def test_a_client_that_breaks_the_protocol_is_told_how(server, reply, cause):
    with raw_stream(server.address) as (send, responses):
        next(responses)
        send(reply)
        with pytest.raises(grpc.RpcError, match=cause):
            next(responses)


@given(st.integers(0, 39), st.integers(0, 30), st.sampled_from([-2, -1, 0, 1, 2, 7, 10**5, 2**40]))
def test_a_wrong_number_in_a_trajectory_never_harms_the_server(server, which, place, wrong):
    loan, seen = Loan(Replay(ReseededWalk(), 1)), 0
    with raw_stream(server.address, options={"iterations": 60, "seed": 1}) as (send, responses):
        try:
            for response in responses:
                if response.HasField("open") or response.HasField("jobs"):
                    answer = loan.answer(response)
                    for trajectory in answer.trajectories.trajectories:
                        if seen == which:
                            trajectory.turns[place % len(trajectory.turns)] = wrong
                        seen += 1
                    send(answer)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.ABORTED, error.details()
        else:
            assert response.decision.iterations == 60


def test_killing_the_client_ends_its_search(server):
    program = (
        "from mcts_server import Client, Replay; from tests.service.harness import Walk\n"
        f"Client({server.address!r}).search(Replay(Walk(), 1), iterations=10**8, "
        "watch=lambda progress: print(flush=True))"
    )
    since = len(log_of(server))
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, cwd=ROOT
    ) as child:
        try:
            assert child.stdout.readline()
        finally:
            child.kill()
    assert logged(server, since, method="Search")["status"] in ("CANCELLED", "ABORTED")


def test_killing_the_server_gives_an_error_and_leaves_no_worker():
    flags = ("--plugin", PLUGIN, "--workers=1", "--tasks=count")
    with local_server(*flags) as doomed, Client(doomed.address) as client:
        workers = psutil.Process(doomed.process.pid).children()
        with pytest.raises(ServerError, match=doomed.address):
            client.search(
                Replay(Walk(), 1),
                watch=lambda _: doomed.process.send_signal(signal.SIGKILL),
                **FOREVER,
            )
    assert len(workers) >= 2
    eventually(lambda: all(not w.is_running() or w.status() == "zombie" for w in workers))
