"""The cost of a study: two workers against one, overhead, memory, and the examples' times."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mcts_server import Planner, load_simulator, mix
from mcts_server.analysis import run_study
from mcts_server.analysis.episodes.trials import EPISODES
from mcts_server.engine.playouts import luck, playouts
from mcts_server.statistics import seeds

EXAMPLES = Path(__file__).parents[1] / "examples" / "studies"


def write(folder: str, policy: str, episodes: int, simulator: str = "outpost") -> Path:
    file = Path(folder, "study.toml")
    file.write_text(
        f'simulator = "{simulator}"\npolicies = ["{policy}"]\nepisodes = {episodes}\n'
        "precision = 0\nsearch.iterations = 1000"
    )
    return file


def command(file: Path, out: str, *more: str) -> tuple[float, float]:
    """The seconds that `mcts study` takes, start-up and report included, and its peak MiB."""
    words = ["-m", "mcts_server", "study", str(file), "--out", out, "--restart", *more]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    child = os.posix_spawn(sys.executable, [sys.executable, *words], os.environ, file_actions=quiet)
    _, status, usage = os.wait4(child, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def cpu(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def bare_search(episodes: int) -> None:
    """The study's very episodes, by the shortest loop, which keeps nothing."""
    simulator = load_simulator("outpost")
    for seed in seeds(1, EPISODES, 0, episodes).tolist():
        planner = Planner(simulator, iterations=1000, seed=mix(seed, -2) % 2**53)
        state, step = simulator.initial_state(luck(seed, -1)), 0
        planner.begin(simulator.observe(state, 0))
        while simulator.actions(state):
            action = planner.decide().action
            for place, part in enumerate(action):
                state, _ = simulator.step(state, part, luck(seed, step, place))
            planner.update(action, simulator.observe(state, 0))
            step += 1


def overhead(folder: str) -> None:
    """Whole studies, with their ledger and report, against the same episodes played bare."""
    outpost = load_simulator("outpost")
    cases = {
        "cvo": (500_000, lambda count: playouts(outpost, np.arange(count), policy="cvo")),
        "auto": (100, bare_search),
    }
    for policy, (count, bare) in cases.items():
        run_study(write(folder, policy, 2), folder, restart=True)
        file = write(folder, policy, count)
        works = partial(bare, count), partial(run_study, file, folder, restart=True)
        # In turns, since the machine's speed drifts by as much as the figure sought.
        plain, studied = np.mean([[cpu(work) for work in works] for _ in range(4)], axis=0)
        print(
            f"{count:,} episodes of {policy}: {studied:.2f} s of CPU as a study, {plain:.2f} s "
            f"bare: {studied / plain - 1:+.1%} (target under 5%)"
        )


def memory(folder: str) -> None:
    small, large = (
        command(write(folder, "allocation", count, "firefight"), folder, "--workers", "1")[1]
        for count in (10_000, 1_000_000)
    )
    print(f"peak memory: {small:.0f} MiB for 10,000 episodes, {large:.0f} MiB for a million (flat)")


def speed_up(folder: str) -> None:
    file = write(folder, "auto", 1000)
    one, two = (command(file, folder, "--workers", count)[0] for count in "12")
    print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}× (target 1.8×)")


def examples(folder: str) -> None:
    for file in sorted(EXAMPLES.glob("*.toml")):
        print(f"{file.name}: {command(file, folder)[0]:.1f} s (target under 60 s)")


def main() -> None:
    """Runs the parts named on the command line, or all."""
    # Memory comes first: a child's peak counts the parent's, which grows in the later parts.
    parts = {part.__name__: part for part in (memory, overhead, speed_up, examples)}
    with tempfile.TemporaryDirectory() as folder:
        for simulator, policy in ("firefight", "allocation"), ("outpost", "auto"):
            command(write(folder, policy, 2, simulator), folder)  # fills numba's cache
        for name in sys.argv[1:] or parts:
            parts[name](folder)


if __name__ == "__main__":
    main()
