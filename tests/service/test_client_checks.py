"""A client that breaks the protocol is told which job and which field."""

import grpc
import pytest

from mcts_server import Replay
from mcts_server.service.loan import Loan
from tests.lending.models import Aiming, Nim, Squad
from tests.service.harness import ReseededWalk, Walk, raw_stream


def last_response(server, model, misread=None, misreport=None, **start):
    """Lend a model by a client that changes each job before doing it, or each trajectory after."""
    loan = Loan(Replay(model, 1))
    with raw_stream(server.address, **start) as (send, responses):
        for response in responses:
            for job in response.jobs.jobs if misread else ():
                misread(job)
            if response.HasField("open") or response.HasField("jobs"):
                answer = loan.answer(response)
                for trajectory in answer.trajectories.trajectories if misreport else ():
                    misreport(trajectory)
                send(answer)
    return response


def ignore_matching(job):
    job.mode = 3 if job.mode == 2 else job.mode


def follow_only_the_root(job):
    job.plan[5] = 0


def ignore_hashes(job):
    job.plan[1::6] = [0] * (len(job.plan) // 6)


def ignore_an_entrys_reseed(job):
    job.plan[3] = 0


@pytest.mark.parametrize("model", [Walk, ReseededWalk, Nim, Squad, Aiming])
def test_a_sound_client_passes(server, model):
    report = last_response(server, model(), check={"runs": 4}).report
    assert "Problem" not in report.finding
    assert "the client does its jobs as the protocol says" in report.result_json


@pytest.mark.parametrize(
    ("model", "misread", "named"),
    [
        (Walk, ignore_matching, "mode: MODE_MATCH"),
        (Walk, follow_only_the_root, "the action taken in `turns`"),
        (Walk, ignore_hashes, "the action taken in `turns`"),
        (Walk, lambda job: job.ClearField("horizon"), "`steps`"),
        (Walk, lambda job: setattr(job, "dice", 1), "`tail`"),
        (ReseededWalk, ignore_an_entrys_reseed, "MODE_RESEED with the seed"),
    ],
)
def test_check_catches_a_client_that_ignores_part_of_a_job(server, model, misread, named):
    finding = last_response(server, model(), misread, check={"runs": 4}).report.finding
    assert finding.startswith("Problem: the client does its jobs") and named in finding


@pytest.mark.parametrize(
    ("misreport", "field"),
    [
        (lambda t: t.turns.pop(), "`turns` has 9 numbers"),
        (lambda t: t.rewards.append(0), "`rewards` has 2 numbers"),
        (lambda t: t.movers.add(), "`movers` has 1"),
        (lambda t: t.turns.__setitem__(-1, 0), "`turns` ends with the action 0"),
        (lambda t: t.turns.__setitem__(3, 3), "scripted choice the index 3"),
        (lambda t: t.ClearField("actions"), "`actions` lists 0"),
        (lambda t: setattr(t, "tail", float("nan")), r"`tail` is \[nan\]"),
    ],
)
def test_each_mistake_in_a_trajectory_has_its_own_message(server, misreport, field):
    with pytest.raises(grpc.RpcError, match=rf"trajectory 0 .*{field}.*MODE_RESEED, seed: \d+"):
        last_response(server, ReseededWalk(), misreport=misreport, options={"iterations": 8})
