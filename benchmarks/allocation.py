"""The speed and memory of fire allocation. It takes about a minute.

Name parts to run only those: `solver`, `interfaces`.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.allocation_baseline import baseline, dense
from benchmarks.duels import as_json, companies
from mcts_plugins.firefight import random_duel
from mcts_server import Client, Document
from mcts_server.allocation import Duel, solve
from mcts_server.engagement.tasks.allocate import ALLOCATE, AllocateRequest, warm_up
from mcts_server.service.launch import local_server


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def exact_value(duel: Duel, threads: int | None = None) -> float:
    found = solve(duel, threads=threads).allocation()
    assert found.exact
    return found.value


def against_baseline(size: int, seeds: range) -> None:
    times, gap = [], 0.0
    for seed in seeds:
        duel = random_duel(size, size, seed)
        plain, expected = timed(partial(baseline, *dense(duel)))
        one, _ = timed(partial(exact_value, duel, 1))
        every, value = timed(partial(exact_value, duel))
        times.append((plain, every, plain / every, plain / one))
        gap = max(gap, abs(value - expected))
    plain, every, ratio, alone = map(median, zip(*times, strict=True))
    print(
        f"{size} v {size}, distinct: {every:.3f} s against the baseline's {plain:.2f} s: "
        f"{ratio:.1f}×, {alone:.1f}× on one thread; values within {gap:.0e}"
    )


def interfaces() -> None:
    """From the bytes of a duel to its allocation, and again with two units dead."""
    print("ms, first answer / again after kills")
    with local_server() as server, Client(server.address) as client, TemporaryDirectory() as folder:
        path = Path(folder, "duel.json")

        def library(**fields: Any) -> None:
            ALLOCATE.run(AllocateRequest(Document(path.name, path.read_bytes()), **fields), None)

        def command(**environment: str) -> None:
            arguments = [sys.executable, "-m", "mcts_server", "allocate", str(path), "--json"]
            subprocess.run(arguments, check=True, capture_output=True, env=os.environ | environment)

        for size in 1, 3, 10, 20, 200:
            path.write_bytes(as_json(random_duel(size, size, 100)))
            cells = []
            for name, ask in ("library", library), ("gRPC", partial(client.allocate, path)):
                first, _ = timed(ask)
                later = median(timed(partial(ask, dead=("B1", "R2")[:size]))[0] for _ in range(9))
                cells.append(f"{name} {first * 1e3:.1f} / {later * 1e3:.2f}")
            if size > 1:  # the first round only opens the connection
                print(
                    f"  {size} v {size}: {', '.join(cells)}, command {timed(command)[0] * 1e3:.0f}"
                )
        path.write_bytes(as_json(random_duel(3, 3)))
        cold, _ = timed(partial(command, NUMBA_CACHE_DIR=folder))
        print(f"  3 v 3, command, with nothing compiled yet: {cold:.1f} s")


def solver() -> None:
    baseline(*dense(random_duel(2, 2)))
    against_baseline(10, range(100, 103))
    against_baseline(11, range(100, 102))

    seconds, _ = timed(partial(exact_value, companies(30, 30, 100)))
    print(f"30 v 30, three kinds a side: exact in {seconds:.3f} s")

    duel, calls = random_duel(13, 13, 100), [time.perf_counter()]
    seconds, solution = timed(
        lambda: solve(duel, watch=lambda _: calls.append(time.perf_counter()))
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    silence = max(b - a for a, b in pairwise(calls))
    print(
        f"13 v 13, distinct: exact={solution.exact} in {seconds:.1f} s; the process peaked at "
        f"{peak:.2f} GiB; at most {silence * 1e3:.0f} ms between chances to stop"
    )


if __name__ == "__main__":
    warm_up()
    parts = {"solver": solver, "interfaces": interfaces}
    for part in sys.argv[1:] or parts:
        parts[part]()
