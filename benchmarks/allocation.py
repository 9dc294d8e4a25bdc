"""The speed and memory of fire allocation. It takes about a minute."""

import resource
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from statistics import median
from typing import Any

from benchmarks.allocation_baseline import baseline, dense
from benchmarks.duels import as_json, companies
from mcts_plugins.firefight import random_duel
from mcts_server import Document
from mcts_server.allocation import Duel, solve
from mcts_server.allocation.task import ALLOCATE, AllocateRequest, warm_up


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def exact_value(duel: Duel, threads: int | None = None) -> float:
    found = solve(duel, threads=threads).allocation()
    assert found.exact
    return found.value


def against_baseline(size: int, seeds: range) -> float:
    """Prints the ratios, and gives the baseline's time."""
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
        f"{ratio:.1f}× (target 8×), {alone:.1f}× on one thread; values within {gap:.0e} (1e-9)"
    )
    return plain


def main() -> None:
    warm_up()
    baseline(*dense(random_duel(2, 2)))
    against_baseline(10, range(100, 103))
    plain = against_baseline(11, range(100, 102))

    seconds, _ = timed(partial(exact_value, companies(30, 30, 100)))
    print(f"30 v 30, three kinds a side: exact in {seconds:.3f} s (target under {plain:.1f} s)")

    for size in 2, 10, 200:
        file = Document("duel.json", as_json(random_duel(size, size, 100)))
        first, result = timed(partial(ALLOCATE.run, AllocateRequest(file), None))
        again = AllocateRequest(file, dead=("B1", "R2"))
        later = median(timed(partial(ALLOCATE.run, again, None))[0] for _ in range(9))
        print(
            f"{size} v {size} from {len(file.data):,} bytes of JSON: {first * 1e3:.1f} ms"
            f"{' (target 1,000)' if size == 200 else ''}, value {result['value']:.2f} "
            f"± {result['error']:.2f}; again after two kills: {later * 1e3:.2f} ms"
        )

    duel, calls = random_duel(13, 13, 100), [time.perf_counter()]
    seconds, solution = timed(
        lambda: solve(duel, watch=lambda _: calls.append(time.perf_counter()))
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    silence = max(b - a for a, b in pairwise(calls))
    print(
        f"13 v 13, distinct: exact={solution.exact} in {seconds:.1f} s; the process peaked at "
        f"{peak:.2f} GiB (target 2); at most {silence * 1e3:.0f} ms between chances to stop (100)"
    )


if __name__ == "__main__":
    main()
