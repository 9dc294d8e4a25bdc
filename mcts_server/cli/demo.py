"""`mcts demo`: the whole path, from an outside simulation's XML to its orders."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mcts_server.cli.options import WHOLE, json_option, print_json
from mcts_server.cli.progress import progress_bar
from mcts_server.errors import InputError
from mcts_server.options import Options, Progress
from mcts_server.outputs import Outputs, write_atomically
from mcts_server.registry import load_simulator
from mcts_server.tasks import Result, load_task
from mcts_server.terminal import echo

if TYPE_CHECKING:
    from mcts_server.service.client import Client

_WORKERS = 2
_REPLICATIONS = 1000  # behind each gain that is shown
_SHOWN = 4  # decisions of a run
_FEWER = 4  # the company attack gets one in so many of the runs, since each takes longer
_INTRODUCTION = """\
At each decision a simulation sends it the state as XML, and obeys the orders that come
back. A reward runs from 0, for the worst outcome, to 1. Every figure is notional.
"""
_OUTPOST = """\
THE OUTPOST
Three platoons and a mortar section hold an outpost. A patrol has just seen one enemy
platoon to the south-east; two more are somewhere to the south-west.
"""
_COMPANY = """\
THE COMPANY ATTACK
Three platoons, a troop of tanks and mortars are to take a hill, over real heights. The
enemy is dug in, and has missiles. Left alone, all would go straight across the valley.
"""
_NEXT = """\
Next: `mcts explain company --out report.html` for a map of the attack that plays back,
`mcts demo --files attack` for its files, `mcts decide FILE.xml` for your own scenario."""


@click.command("demo")
@click.option("--runs", type=WHOLE, default=100, show_default=True, help="Runs to compare.")
@click.option("--iterations", type=WHOLE, default=1000, show_default=True, help="For a decision.")
@click.option("--seed", type=WHOLE, default=1, show_default=True, help="Of the first run.")
@click.option("--files", metavar="FOLDER", help="Only write the company attack's files there.")
@json_option
def command(runs: int, iterations: int, seed: int, files: str | None, as_json: bool) -> None:
    """Start a server, play two scenarios against it and explain the decisions."""
    if files:
        _write_files(Path(files))
        return
    if runs < 2:
        raise InputError("a comparison needs --runs of 2 or more")
    Options(iterations=iterations, seed=seed)

    from mcts_server.service.launch import local_server

    def say(text: str) -> None:
        echo(text, err=as_json)

    if warm_up := load_task("decide").warm_up:
        warm_up()  # here, so that the server finds the compiled code in the cache
    heights = load_simulator("company").documents()["heights.asc"]
    scenarios = (
        ("outpost", _OUTPOST, runs, {"orders": "attack,hold", "assume": "scripted"}),
        ("company", _COMPANY, max(2, runs // _FEWER), {"terrain": heights}),
    )
    results = {}
    flags = ("--tasks=decide", f"--workers={_WORKERS}", "--max-streams=0")
    with local_server(*flags) as server, server.client() as client:
        say(f"A server is listening on {server.address}.\n{_INTRODUCTION}")
        for name, summary, count, request in scenarios:
            caller = _Caller(client, name, request | {"iterations": iterations})
            say(summary)
            for text in caller.narrate(seed):
                say(text)
            results[name], text = caller.compare(range(seed, seed + count))
            say(text)
    say(_NEXT)
    if as_json:
        print_json(results["outpost"] | {"company": results["company"]})


def _write_files(folder: Path) -> None:
    documents = load_simulator("company").documents()
    paths = {folder / name: document for name, document in documents.items()}
    with Outputs("demo", derived=paths):
        for path, document in paths.items():
            write_atomically(path, document.data)
    echo(f"Wrote {', '.join(map(str, paths))}.")


@dataclass(frozen=True)
class _Caller:
    """Plays a bundled simulator as an outside simulation would, asking a server for its orders."""

    client: "Client"
    simulator: str
    request: dict[str, Any]

    def answers(self, run: Any, seed: int, replications: int) -> Iterator[Result]:
        """Play a run to its end. Each answer is yielded before it is obeyed."""
        while not run.over:
            own = {"seed": (seed * 1000 + run.decisions) % 2**64, "replications": replications}
            yield (answer := self.client.decide(run.document(), **self.request, **own))
            run.obey(answer["orders_xml"])

    def narrate(self, seed: int) -> Iterator[str]:
        """A few lines on each of the first decisions of a run, and one on its end."""
        run = load_simulator(self.simulator).outside(seed)
        for answer in self.answers(run, seed, _REPLICATIONS):
            if run.decisions < _SHOWN:
                yield _explanation(run.simulator.situation(run.state), answer)
        yield (
            f"After {run.decisions} decisions, the reward is {run.reward:.3f}. On the same luck, "
            f"the script gets {self._scripted(seed):.3f}.\n"
        )

    def compare(self, seeds: range) -> tuple[dict[str, Any], str]:
        """The server's orders against the script, on each seed: as JSON, and in words."""
        from mcts_server.statistics import estimate

        pairs, started, pool = [], time.perf_counter(), ThreadPoolExecutor(2 * _WORKERS)
        try:
            with progress_bar("Comparing", best_so_far=False) as watch:
                for pair in pool.map(self._pair, seeds):
                    pairs.append(pair)
                    seconds = time.perf_counter() - started
                    watch(Progress(len(pairs), len(pairs) / len(seeds), seconds))
        finally:
            pool.shutdown(cancel_futures=True)
        ours, usual, calls = zip(*pairs, strict=True)
        search, script = estimate(ours, (0, 1)), estimate(usual, (0, 1))
        gain = estimate([a - b for a, b, _ in pairs], (-1, 1))
        verdict = (
            "not clearly different" if not gain.clear else "better" if gain.low > 0 else "worse"
        )
        text = (
            f"Mean reward over {len(pairs):,} pairs of runs on the same luck, with 95% intervals:\n"
            f"  With the server's orders  {search}\n"
            f"  Scripted behaviour        {script}\n"
            f"  Gain                      {gain:+}\n"
            f"Search is {verdict}. It took {sum(calls):,} Decide calls in {seconds:.1f} s.\n"
        )
        estimates = {"search": search.json(), "scripted": script.json(), "gain": gain.json()}
        return {**estimates, "runs": len(pairs), "requests": sum(calls)}, text

    def _pair(self, seed: int) -> tuple[float, float, int]:
        """The rewards by the server's orders and by the script, and the number of requests."""
        run = load_simulator(self.simulator).outside(seed)  # a simulator is for one thread
        requests = len(list(self.answers(run, seed, replications=0)))
        return run.reward, self._scripted(seed), requests

    def _scripted(self, seed: int) -> float:
        run = load_simulator(self.simulator).outside(seed)
        while not run.over:
            run.obey()
        return float(run.reward)


def _explanation(situation: dict[str, Any], answer: Result) -> str:
    from mcts_server.analysis.reports.words import clock

    def count(own: bool, alive: bool) -> int:
        return sum((e["own"], e["alive"]) == (own, alive) for e in situation["entities"])

    told: dict[str, list[str]] = {}
    for group in (group for group in answer["groups"] if group["changed"]):
        told.setdefault(group["words"], []).append(group["name"])
    why = "The script would do about as well."
    if (gain := answer["gain"])["verdict"] == "better":
        why = "That is {mean:+.3f} over the script ({low:+.3f} to {high:+.3f}).".format(**gain)
    lines = [
        f"{clock(situation['time']):>11}  Enemy units in contact: {count(False, True)}, destroyed: "
        f"{count(False, False)}. Own units lost: {count(True, False)}.",
        *([f"{', '.join(units)}: {words}" for words, units in told.items()] or ["No new orders"]),
        f"Expected reward {answer['value']:.3f}. {why}\n",
    ]
    return f"\n{'':13}".join(lines)
