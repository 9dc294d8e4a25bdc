"""`mcts demo`: the whole path, from an outside simulation's XML to its orders."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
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
_INTRODUCTION = """\
At each decision a simulation sends it the state as XML, and obeys the orders that come
back. A reward runs from 0, for the worst outcome, to 1. Every figure is notional.
"""
_OUTPOST = """1. THE OUTPOST
Three platoons and a mortar section hold an outpost. A patrol has just seen one enemy
platoon to the south-east; two more are somewhere to the south-west.
"""
_COMPANY = """2. THE COMPANY ATTACK
Three platoons, a troop of tanks and mortars are to take a hill, over real heights. The
enemy is dug in, and has missiles. Left alone, all would walk straight across the valley.
"""
_NEXT = """Next: `mcts explain company --out report.html` for a map of the attack that plays back,
`mcts demo --files attack` for its files, `mcts decide FILE.xml` for your own scenario."""
_AT_THE_OUTPOST = {"orders": "attack,hold", "assume": "scripted"}


@click.command("demo")
@click.option(
    "--runs", type=WHOLE, default=100, show_default=True, help="Of the outpost, to compare."
)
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
    flags = ("--tasks=decide", f"--workers={_WORKERS}", "--max-streams=0")
    with local_server(*flags) as server, server.client() as client:
        say(f"A server is listening on {server.address}.\n{_INTRODUCTION}\n{_OUTPOST}")
        outpost = load_simulator("outpost").outside(seed)
        for _, text in _narrated(client, outpost, seed, iterations, **_AT_THE_OUTPOST):
            say(text)
        say(f"{_ending(outpost)} One run may be luck, so:\n")
        result, text = _compare(client, range(seed, seed + runs), iterations)
        say(f"{text}\n\n{_COMPANY}")

        company, answers = load_simulator("company"), []
        attack, heights = company.outside(seed), company.documents()["heights.asc"]
        for answer, text in _narrated(client, attack, seed, iterations, terrain=heights):
            answers.append(answer)
            say(text)
        say(f"{_ending(attack)} One run may be luck, so:\n\n{_effects(answers[0])}\n\n{_NEXT}")
    if as_json:
        shown = ("groups", "gain", "measures", "default_measures")
        first = {key: answers[0][key] for key in shown}
        print_json(result | {"company": first | {"reward": attack.reward}})


def _write_files(folder: Path) -> None:
    documents = load_simulator("company").documents()
    paths = {folder / name: document for name, document in documents.items()}
    with Outputs("demo", derived=paths):
        for path, document in paths.items():
            write_atomically(path, document.data)
    echo(f"Wrote {', '.join(map(str, paths))}.")


def _answers(client: "Client", run: Any, seed: int, **request: Any) -> Iterator[Result]:
    """Play a run to its end by the server's orders. Each is yielded before it is obeyed."""
    while not run.over:
        own_seed = (seed * 1000 + run.decisions) % 2**64
        yield (answer := client.decide(run.document(), seed=own_seed, **request))
        run.obey(answer["orders_xml"])


def _narrated(
    client: "Client", run: Any, seed: int, iterations: int, **request: Any
) -> Iterator[tuple[Result, str]]:
    """The first answer of a run and each that changes an order, with a few lines on it."""
    from mcts_server.analysis.reports.words import clock

    request |= {"iterations": iterations, "replications": _REPLICATIONS}
    for answer in _answers(client, run, seed, **request):
        told: dict[str, list[str]] = {}
        for group in (group for group in answer["groups"] if group["changed"]):
            told.setdefault(group["words"], []).append(group["name"])
        if told or not run.decisions:
            situation, gain = run.simulator.situation(run.state), answer["gain"]
            lines = [f"{', '.join(units)}: {words}" for words, units in told.items()]
            why = "No new order would do about as well."
            if gain["verdict"] == "better":
                why = "These orders gain {mean:.3f} ({low:.3f} to {high:.3f}).".format(**gain)
            lines.append(f"Expected reward {answer['value']:.3f}. {why}\n")
            heading = f"{clock(situation['time']):>11}  {_picture(situation)}"
            yield answer, f"\n{'':13}".join([heading, *lines])


def _picture(situation: dict[str, Any]) -> str:
    def count(own: bool, alive: bool) -> int:
        return sum((e["own"], e["alive"]) == (own, alive) for e in situation["entities"])

    enemies = f"Enemy units in contact: {count(False, True)}, destroyed: {count(False, False)}"
    return f"{enemies}. Own units lost: {count(True, False)}."


def _ending(run: Any) -> str:
    return f"This run ends with a reward of {run.reward:.3f}."


def _effects(answer: Result) -> str:
    """What the first orders alone do, against none."""
    from mcts_server.analysis.reports.words import MAIN_MEASURES, amount, capitalised, label

    lines = [f"Means over {answer['gain']['replications']:,} runs  With the first orders  Scripted"]
    for name in MAIN_MEASURES:
        ours, usual = (
            amount(name, answer[key][name]["mean"]) for key in ("measures", "default_measures")
        )
        lines.append(f"  {capitalised(label(name)):<21}{ours:<23}{usual}")
    return "\n".join(lines)


def _compare(client: "Client", seeds: range, iterations: int) -> tuple[dict[str, Any], str]:
    """The outpost by the server's orders and by the script, on each seed: as JSON, and in words."""
    from mcts_server.statistics import estimate

    def pair(seed: int) -> tuple[float, float, int]:
        own = load_simulator("outpost")  # a simulator's scratch space is for one thread
        ordered, scripted = own.outside(seed), own.outside(seed)
        request = {"iterations": iterations, "replications": 0, **_AT_THE_OUTPOST}
        requests = len(list(_answers(client, ordered, seed, **request)))
        while not scripted.over:
            scripted.obey()
        return ordered.reward, scripted.reward, requests

    pairs, started, pool = [], time.perf_counter(), ThreadPoolExecutor(2 * _WORKERS)
    try:
        with progress_bar("Comparing", best_so_far=False) as watch:
            for done in pool.map(pair, seeds):
                pairs.append(done)
                watch(Progress(len(pairs), len(pairs) / len(seeds), time.perf_counter() - started))
    finally:
        pool.shutdown(cancel_futures=True)
    ours, usual, calls = zip(*pairs, strict=True)
    search, script, gain = map(estimate, (ours, usual, [a - b for a, b, _ in pairs]))
    verdict = "better" if gain.low > 0 else "worse" if gain.high < 0 else "not clearly different"
    text = (
        f"Mean reward over {len(pairs):,} runs, with 95% intervals. A pair meets the same luck.\n"
        f"  With the server's orders  {search}\n"
        f"  Scripted behaviour        {script}\n"
        f"  Gain                      {gain:+}\n"
        f"Search is {verdict}. Those runs made {sum(calls):,} Decide calls in "
        f"{time.perf_counter() - started:.1f} s."
    )
    estimates = {"search": search.json(), "scripted": script.json(), "gain": gain.json()}
    return {**estimates, "runs": len(pairs), "requests": sum(calls)}, text
