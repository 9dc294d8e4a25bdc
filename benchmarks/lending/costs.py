"""What an advisor's decision costs: `python -m benchmarks.lending.costs`."""

import time
from functools import partial
from statistics import median

from benchmarks.lending.queues import Queues
from mcts_server import Advisor, Copies, Replay, search
from mcts_server.service.launch import local_server

LATE, TIMED = 1000, 15
FULL = {"iterations": 100, "stop_early": False, "lookahead": 20}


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


def two_copies() -> None:
    import distributed

    make = partial(Queues, 20, 30_000)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.Client(n_workers=2, threads_per_worker=1, **loopback) as dask,
        Copies(make, 1) as one,
        Copies(make, 2) as two,
        Copies(partial(Queues, 20, 300_000), 1) as slow_one,
        Copies(partial(Queues, 20, 300_000), cluster=dask) as slow_dask,
    ):
        for name, pair, rounds in ("Processes", (one, two), 3), ("Dask", (slow_one, slow_dask), 1):
            for copies in pair:
                search(Replay(copies, 1), iterations=2)
            timed = [
                [search(Replay(copies, 1), iterations=96, seed=seed) for copies in pair]
                for seed in range(rounds)
            ]
            ratio = median(alone.seconds / both.seconds for alone, both in timed)
            run, same = timed[0][0].seconds / 96, all(alone == both for alone, both in timed)
            print(f"{name}, at {run * 1e3:.0f} ms a run: {ratio:.2f}×; same decision: {same}")


if __name__ == "__main__":
    late_decisions()
    two_copies()
