"""`mcts demo`: the whole path, from an outside simulation's XML to its orders."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import click

from mcts_server.cli.options import WHOLE, json_option, print_json
from mcts_server.cli.progress import progress_bar
from mcts_server.errors import InputError
from mcts_server.options import Options, Progress
from mcts_server.registry import load_simulator
from mcts_server.tasks import Result, load_task
from mcts_server.terminal import echo

if TYPE_CHECKING:
    from mcts_server.service.client import Client

_WORKERS = 2
_INTRODUCTION = """
Three platoons and a mortar section hold an outpost. A patrol has just seen one enemy
platoon to the south-east; two more are somewhere to the south-west. At each decision
the simulation sends its state as XML, and obeys the orders that come back. The reward
is 0 if all of Blue is lost, and 1 if all of Red is. Every figure is notional.
"""


@click.command("demo")
@click.option("--runs", type=WHOLE, default=100, show_default=True, help="Runs to compare.")
@click.option("--iterations", type=WHOLE, default=1000, show_default=True, help="For a decision.")
@click.option("--seed", type=WHOLE, default=1, show_default=True, help="Of the first run.")
@json_option
def command(runs: int, iterations: int, seed: int, as_json: bool) -> None:
    """Start a server, play a scenario against it and explain the decisions."""
    from mcts_server.service.launch import local_server
    from mcts_server.statistics import estimate

    if runs < 2:
        raise InputError("a comparison needs --runs of 2 or more")
    Options(iterations=iterations, seed=seed)

    def say(text: str) -> None:
        echo(text, err=as_json)

    if warm_up := load_task("decide").warm_up:
        warm_up()  # here, so that the server finds the compiled code in the cache
    flags = ("--tasks=decide", f"--workers={_WORKERS}", "--max-streams=0")
    with local_server(*flags) as server, server.client() as client:
        say(f"A server is listening on {server.address}.\n{_INTRODUCTION}")
        shown = load_simulator("outpost").outside(seed)
        for situation, answer in _decisions(client, shown, iterations):
            say(_explanation(situation, answer))
        say(f"This run ends with a reward of {shown.reward:.3f}. One run may be luck, so:\n")

        started = time.perf_counter()
        pairs = _compare(client, range(seed, seed + runs), iterations)
        seconds = time.perf_counter() - started

    search, script, gain = (
        estimate(values)
        for values in zip(
            *((a.reward, b.reward, a.reward - b.reward) for a, b in pairs), strict=True
        )
    )
    requests = sum(ordered.decisions for ordered, _ in pairs)
    verdict = "better" if gain.low > 0 else "worse" if gain.high < 0 else "not clearly different"
    say(
        f"Mean reward over {len(pairs):,} runs, with 95% intervals. A pair meets the same luck.\n"
        f"  With the server's orders  {search}\n"
        f"  Scripted behaviour        {script}\n"
        f"  Gain                      {gain:+}\n"
        f"Search is {verdict}. Those runs made {requests:,} Decide calls in {seconds:.1f} s.\n\n"
        "Next: `mcts decide FILE.xml` for your own scenario, `mcts explain outpost` for a report."
    )
    if as_json:
        estimates = {"search": search.json(), "scripted": script.json(), "gain": gain.json()}
        print_json({**estimates, "runs": len(pairs), "requests": requests})


def _decisions(
    client: "Client", run: Any, iterations: int, replications: int = 2000
) -> Iterator[tuple[dict[str, Any], Result]]:
    """Play a run to its end by the server's orders."""
    while not run.over:
        seed = (run.seed * 1000 + run.decisions) % 2**64
        answer = client.decide(
            run.document(), iterations=iterations, seed=seed, replications=replications
        )
        yield run.simulator.situation(run.state), answer
        run.obey(answer["orders_xml"])


def _compare(client: "Client", seeds: range, iterations: int) -> list[Any]:
    """For each seed, a run by the server's orders and a run by the script."""

    def pair(seed: int) -> tuple[Any, Any]:
        own = load_simulator("outpost")  # a simulator's scratch space is for one thread
        ordered, scripted = own.outside(seed), own.outside(seed)
        for _ in _decisions(client, ordered, iterations, replications=0):
            pass
        while not scripted.over:
            scripted.obey()
        return ordered, scripted

    pairs, started, pool = [], time.perf_counter(), ThreadPoolExecutor(2 * _WORKERS)
    try:
        with progress_bar("Comparing", best_so_far=False) as watch:
            for done in pool.map(pair, seeds):
                pairs.append(done)
                watch(Progress(len(pairs), len(pairs) / len(seeds), time.perf_counter() - started))
    finally:
        pool.shutdown(cancel_futures=True)
    return pairs


def _explanation(situation: dict[str, Any], answer: Result) -> str:
    def names(own: bool, alive: bool) -> str:
        entities = situation["entities"]
        return ", ".join(e["id"] for e in entities if (e["own"], e["alive"]) == (own, alive))

    facts = {
        "in sight": names(False, True),
        "destroyed": names(False, False),
        "lost": names(True, False),
    }
    known = "; ".join(f"{label}: {units}" for label, units in facts.items() if units)
    groups: dict[str, list[str]] = {}
    for order in answer["orders"]:
        deed = f"attack {order['target']}" if order["target"] else "hold"
        groups.setdefault(deed, []).append(order["unit"])
    orders = "; ".join(f"{', '.join(units)}: {deed}" for deed, units in groups.items())
    gain = answer["gain"]
    why = (
        f"That is {gain['mean']:+.3f} over the script ({gain['low']:+.3f} to {gain['high']:+.3f})."
    )
    if gain["verdict"] == "too close to call":
        why = "The script would do about as well from here."
    return (
        f"{situation['time']:5.0f} s  {known[:1].upper()}{known[1:]}\n"
        f"         {orders}\n"
        f"         Expected reward {answer['value']:.3f}. {why}\n"
    )
