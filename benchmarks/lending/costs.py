"""What an advisor's decision costs: `python -m benchmarks.lending.costs`."""

import sys
import time
from functools import partial
from statistics import median

from benchmarks.lending.queues import Queues
from mcts_server import Advisor, Copies, Replay, search
from mcts_server.service.launch import local_server

LATE, TIMED = 1000, 15
FULL = {"iterations": 100, "lookahead": 20}


class Restarting(Queues):
    snapshot = None


def decision_seconds(make, start: int, timed: int = TIMED, **how) -> float:
    """The median time of the decisions from step `start` on."""
    with Advisor(make, seed=1, copies=1, **FULL, **how) as advisor:
        turn, times = (model := make()).reset(1), []
        for _ in range(start):
            advisor.history.append(turn.default)
            turn = model.step(turn.default)
        for _ in range(1 + timed):  # the first also starts the copy
            started = time.perf_counter()
            action = advisor.choose(turn)
            times.append(time.perf_counter() - started)
            turn = model.step(action)
    return median(times[1:])


def late_decisions() -> None:
    with local_server("--workers=1", "--tasks=allocate") as server, server.client() as client:
        for name, kind, how in (
            ("With snapshots", Queues, {}),
            ("With snapshots, through a server", Queues, {"client": client}),
            ("Without", Restarting, {"timed": 2}),
        ):
            early, late = (decision_seconds(partial(kind, 2 * LATE), n, **how) for n in (0, LATE))
            print(f"{name}: {early * 1e3:.0f} ms, then {late * 1e3:.0f} ms, {late / early:.2f}×")


def two_against_one(name: str, busywork: int, runs: int, rounds: int, **where) -> None:
    make = partial(Queues, 20, busywork)
    with Copies(make, 1) as one, Copies(make, 2, **where) as two:
        for copies in one, two:
            search(Replay(copies, 1), iterations=4)
        timed = [
            [search(Replay(copies, 1), iterations=runs, seed=seed) for copies in (one, two)]
            for seed in range(rounds)
        ]
    ratio = median(alone.seconds / both.seconds for alone, both in timed)
    run, same = timed[0][0].seconds / runs, all(alone == both for alone, both in timed)
    print(f"{name}, at {run * 1e3:.0f} ms a run: {ratio:.2f}×; same decision: {same}")


def processes() -> None:
    two_against_one("Two processes", 4_000, 96, 9)
    two_against_one("Two processes", 40_000, 96, 3)


def dask() -> None:
    import distributed

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=2, threads_per_worker=1, **loopback) as client:
        two_against_one("Two Dask workers", 2_000_000, 16, 1, cluster=client)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (late_decisions, processes, dask)}
    for name in sys.argv[1:] or parts:
        parts[name]()
