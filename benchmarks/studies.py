"""The cost of runs, comparisons and studies: at two sizes, beside bare runs, and on two workers."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mcts_server.analysis import compare_courses, play, run_study
from mcts_server.analysis.compare.courses import perform
from mcts_server.analysis.compare.request import CompareRequest
from mcts_server.analysis.episodes.players import Players
from mcts_server.analysis.episodes.specs import spec_for
from mcts_server.engine.playouts import playouts
from mcts_server.service.client import Client
from mcts_server.service.launch import local_server
from mcts_server.tasks import read_document

EXAMPLES = Path(__file__).parents[1] / "examples" / "studies"
_TYPES = """<Side name="Blue"/><Side name="Red"/><SensorType name="Eyes" maxRange="1500"/>
<PlatformType name="Squad" value="1"/><PlatformType name="Tank" value="4"/>
<MunitionType munition="rifle" maxRange="500" period="10"/>
<MunitionType munition="gun" maxRange="1200" period="15" load="30"/>
<LinearKillProbability munitionType="rifle" platformType="Squad"
  minRangePK="0.15" maxRangePK="0.03"/>
<LinearKillProbability munitionType="gun" platformType="Squad"
  minRangePK="0.1" maxRangePK="0.04"/>
<LinearKillProbability munitionType="gun" platformType="Tank"
  minRangePK="0.3" maxRangePK="0.05"/>"""


def attack(folder: Path, size: int, flank: bool = False) -> Path:
    """A scenario in which Blue attacks as many as itself, head on or round a flank."""
    rng, width, movers = np.random.default_rng(size), 60 * size**0.5 + 5 * size, []
    for side, depth in ("Blue", -2000), ("Red", 0):
        for number in range(size):
            kind, weapon = ("Squad", "rifle") if number % 4 else ("Tank", "gun")
            x, y = width * (2 * (number + 0.5) / size - 1), depth + rng.uniform(-200, 200)
            turn = f'<Waypoint x="{x / 4 - width - 900:.0f}" y="-700"/>' * flank
            route = f'{turn}<Waypoint x="{x:.0f}" y="0"/>' * (side == "Blue")
            movers.append(
                f'<Mover name="{side}{number}" type="{kind}" affiliation="{side}" xLoc="{x:.0f}" '
                f'yLoc="{y:.0f}" maxSpeed="3" group="{side} {1 + number * 6 // size}">'
                f'<Sensor type="Eyes"/><Munition type="{weapon}"/>{route}</Mover>'
            )
    file = folder / f"{'flank' if flank else 'frontal'}-{size}.xml"
    file.write_text(f'<DAFSScenario stopTime="3600">{_TYPES}{"".join(movers)}</DAFSScenario>')
    return file


def study(folder: Path, text: str) -> Path:
    (file := folder / "study.toml").write_text(text)
    return file


def hypercube(folder: Path, points: int) -> Path:
    text = f"""scenario = "{attack(folder, 20).name}"
    policies = ["scripted"]
    design = "latin hypercube"
    points = {points}
    [vary]
    opponent = ["scripted", "reactive"]
    side.Blue.type.Tank.count = {{from = 1, to = 10}}
    side.Blue.sensor_range = {{from = 800, to = 2500}}
    side.Blue.weapon.gun.max_range = {{from = 800, to = 2000}}"""
    return study(folder, text)


def command(*words: Any) -> tuple[float, float]:
    """The seconds that a command takes, start-up included, and its peak MiB."""
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    line = [sys.executable, "-m", "mcts_server", *map(str, words)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(line[0], line, os.environ, file_actions=quiet), 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def cpu(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def memory(folder: Path) -> None:
    for count in 10_000, 1_000_000:
        text = (
            f'simulator = "firefight"\npolicies = ["allocation"]\nepisodes = {count}\nprecision = 0'
        )
        _, peak = command("study", study(folder, text), "--out", folder, "--restart", "--workers=1")
        print(f"a study of {count:,} episodes: {peak:.0f} MiB at most")


def sizes(folder: Path) -> None:
    """Each job through the library, on one core."""
    for size in 4, 20, 200:  # the first loads the code
        files = attack(folder, size), attack(folder, size, flank=True)
        run = partial(play, files[0], "scripted", episodes=1000, seed=1)
        jobs = {
            "run": run,
            "run with --out": partial(run, out=folder / "run"),
            "compare": partial(
                perform, CompareRequest(tuple(map(read_document, files)), episodes=250), None
            ),
            "compare with --out": lambda f=files: compare_courses(f, episodes=250, seed=1).files(),
        }
        times = ", ".join(f"{name} {cpu(job):.2f} s" for name, job in jobs.items())
        print(f"1,000 episodes at {size} a side: {times}")
    for points in 20, 200:
        start = time.process_time()
        found = run_study(hypercube(folder, points), folder, restart=True)
        seconds = time.process_time() - start
        print(f"a study of {points} points: {found.episodes:,} episodes, {seconds:.1f} s")


def commands(folder: Path) -> None:
    """The same comparison by command and through a server, with no files."""
    with local_server("--workers=1", "--tasks=compare") as server, Client(server.address) as client:
        for size in 4, 20, 200:  # the first loads the code
            files = attack(folder, size), attack(folder, size, flank=True)
            request = CompareRequest(tuple(map(read_document, files)), episodes=250)
            start = time.perf_counter()
            client.record("compare", request, None)
            served = time.perf_counter() - start
            alone, _ = command("compare", *files, "--episodes=250", "--workers=1")
            print(f"1,000 episodes at {size} a side: command {alone:.2f} s, server {served:.2f} s")


def measures(folder: Path) -> None:
    """Runs with their measures and intervals, against the same runs with neither."""
    for size, count in (4, 20_000), (20, 4000), (200, 300):
        world = Players(spec_for(attack(folder, size)).build(), "scripted").environment
        bare = partial(playouts, world, np.arange(count), policy="scripted")
        kept = partial(play, world, "scripted", episodes=count, seed=1)
        # In turns, since the machine's speed drifts by as much as the figure sought.
        plain, measured = np.min([[cpu(bare), cpu(kept)] for _ in range(4)], axis=0)
        each, extra = 1e6 * plain / count, measured / plain - 1
        print(f"{size} a side: {each:.0f} µs a run, {extra:+.1%} with measures")


def speed_up(folder: Path) -> None:
    words = "run", attack(folder, 200), "--policy=scripted", "--episodes=8000", "--workers"
    one, two = (command(*words, count)[0] for count in "12")
    print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}×")


def examples(folder: Path) -> None:
    for file in sorted(EXAMPLES.glob("*.toml")):
        print(f"{file.name}: {command('study', file, '--out', folder, '--restart')[0]:.1f} s")


def main() -> None:
    """Runs the parts named on the command line, or all."""
    # Memory comes first: a child's peak counts the parent's, which grows in the later parts.
    parts = {
        part.__name__: part for part in (memory, sizes, commands, measures, speed_up, examples)
    }
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
