"""Whatever a copy does, the caller has an answer or an error in time, and no process is left."""

import time
from functools import partial

import pytest

from mcts_server import Advisor, Copies, Replay, SimulatorError, search
from tests.lending.faults import TIMED, Faulty, Unmatchable, closed_and_running
from tests.lending.models import Counter, Squad

START = Counter().reset(1)


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    for model in Counter(), Squad(5):
        search(Replay(model, 1), iterations=200)


@pytest.fixture(scope="module", params=["here", "dask"])
def cluster(request):
    if request.param == "here":
        yield None
        return
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    distributed = pytest.importorskip("distributed")
    with distributed.Client(n_workers=1, set_as_default=False, **loopback) as dask:
        yield dask


def test_a_hung_copy_is_closed_and_replaced_and_what_was_learnt_is_answered(cluster, tmp_path):
    with Copies(partial(Faulty, tmp_path, "hang"), 1, cluster=cluster) as copies:
        search(Replay(copies, 1), iterations=1)
        cut = search(Replay(copies, 1), **TIMED)
        assert closed_and_running(tmp_path) == (1, 0)
        assert search(Replay(copies, 1), iterations=cut.iterations, seed=cut.seed) == cut
    assert closed_and_running(tmp_path) == (2, 0)


def test_a_copy_that_exits_as_it_is_made_is_an_error(cluster, tmp_path):
    make = partial(Faulty, tmp_path, "exit at once")
    with (
        Advisor(make, 1, copies=1, cluster=cluster) as advisor,
        pytest.raises(SimulatorError, match="no licence"),
    ):
        advisor.choose(START)
    assert closed_and_running(tmp_path) == (0, 0)


@pytest.mark.parametrize(
    ("fault", "message", "closed"),
    [("hang", "no answer in 1 s", 1), ("exit", r"sys.exit\(60\)", 1), ("crash", "ended", 0)],
)
def test_a_fault_in_a_run_is_named_and_leaves_nothing_running(tmp_path, fault, message, closed):
    class Soon(Faulty):
        def reseed(self, seed):
            self.futures = 99
            super().reseed(seed)

    with Advisor(partial(Soon, tmp_path, fault), 1, copies=1, patience=1) as advisor:
        with pytest.raises(SimulatorError, match=message):
            advisor.choose(START)
        assert closed_and_running(tmp_path) == (closed, 0)


def test_a_wide_joint_action_is_answered_when_a_copy_hangs():
    class Tiring(Squad):
        futures = 0

        def reseed(self, seed):
            self.futures += 1
            time.sleep(60 * (self.futures == 200))

    with Advisor(partial(Tiring, 5), 1, copies=1, **TIMED) as advisor:
        advisor.choose(Squad(5).reset(1))
    assert len(advisor.decision.action) == 5 and 0 < advisor.decision.iterations < 200


def test_seconds_bound_the_matching_of_seeds():
    with pytest.raises(SimulatorError, match=r"time ran out.*too few seeds"):
        search(Replay(Unmatchable(), 1, [0]), seconds=0.1)


def test_a_copys_stop_iteration_is_not_taken_for_the_end_of_its_jobs():
    class Empty(Counter):
        def reseed(self, seed):
            raise StopIteration("the event list is empty")

    with Advisor(Empty, 1, copies=1) as advisor, pytest.raises(Exception, match="list is empty"):
        advisor.choose(START)
