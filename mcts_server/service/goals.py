"""What a Search stream can ask of the simulator that it lends."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from mcts_server.engine.decision import Decision, Option
from mcts_server.errors import InputError
from mcts_server.lending.contract import Turn
from mcts_server.lending.in_process import InProcessLender
from mcts_server.lending.protocol import GIVEN, Lender
from mcts_server.lending.replay import Replay
from mcts_server.lending.transcripts import Playback
from mcts_server.lending.values import to_json
from mcts_server.options import Options, Watch
from mcts_server.simulators.deadline import time_limit
from mcts_server.tasks import Document, Result, Task

_CHECKED_RUNS = 20


@dataclass(frozen=True)
class LentRequest:
    """A point in a run of the caller's simulator, and what is wanted there."""

    seed: int
    history: tuple[Any, ...] = ()
    decisions: int | None = None
    hindsight: bool = False
    lookahead_time: float | None = None
    goal: Literal["decide", "explain", "compare", "check"] = "decide"
    runs: int | None = None  # replications to explain, episodes to compare, or seeds to check
    options: Options = field(default_factory=Options)
    transcript: Document | None = None  # in a record: all that the simulator answered


def perform(lender: Lender, request: LentRequest, watch: Watch | None) -> Result:
    """Do what a request asks."""
    from mcts_server import analysis
    from mcts_server.engine.search import search

    if request.goal == "check":
        return _check(lender, request)
    if request.goal == "compare" and request.history:
        raise InputError("a comparison plays whole runs, so it takes no history")
    point = request.seed, request.history, request.decisions, request.hindsight
    replay = Replay(None, *point, lookahead_time=request.lookahead_time)
    with time_limit(request.options.seconds):
        environment, options = replay.as_environment(lender), vars(request.options)
    if request.goal == "decide":
        return _decision(search(environment, watch=watch, **options), environment)
    report: Any
    if request.goal == "compare":
        report = analysis.compare(environment, episodes=request.runs, watch=watch, **options)
    else:
        report = analysis.explain(environment, replications=request.runs, watch=watch, **options)
    return {"finding": report.finding, "figures": report.json(), "html": report.html()}


def _decision(decision: Decision, environment: Any) -> Result:
    actions = environment.actions(environment.given_state)
    places = {to_json(action): index for index, action in enumerate(actions)}
    result: Result = {"options": []}
    for option in decision.options:
        index = places.get(to_json(environment.parts_of(option.action)[0]), GIVEN)
        result["options"].append({"index": index, **_option(option)})
    if environment.traits.joint:
        result["parts"] = [list(map(_option, part)) for part in decision.parts]
    facts = ("iterations", "seed", "futures", "steps", "nodes", "seconds")
    return result | {name: getattr(decision, name) for name in facts}


def _option(option: Option) -> Result:
    names = "action", "visits", "mean", "stderr", "probability"
    return {name: getattr(option, name) for name in names}


def _check(lender: Lender, request: LentRequest) -> Result:
    from mcts_server.checks.clients import check_client
    from mcts_server.checks.ranges import check_ranges
    from mcts_server.checks.replays import check_lender

    runs = request.runs or _CHECKED_RUNS
    report = check_lender(lender, runs, request.seed, request.hindsight)
    if report.ok:
        check_client(lender, request.seed, report)
    if report.ok and (environment := Replay(None, request.seed).as_environment(lender)).ranges:
        check_ranges(environment, runs, request.seed, report)
    lines = [
        f"{label}: {finding.check}: {finding.cause}. {finding.fix}"
        for label, findings in (("Problem", report.problems), ("Warning", report.warnings))
        for finding in findings
    ]
    finding = "\n".join(lines) or f"All checks passed: {'; '.join(report.passed)}."
    return {"finding": finding, "figures": asdict(report), "html": ""}


class _Coin:
    def reset(self, seed: int) -> Turn:
        return Turn(["heads", "tails"])

    def step(self, action: str) -> Turn:
        return Turn([])


def warm_up() -> None:
    """Compile or load the search of lent simulators."""
    perform(InProcessLender([_Coin()]), LentRequest(0, options=Options(iterations=100)), None)


PLAYBACK = Task(
    LentRequest, lambda request, watch: perform(Playback(request.transcript), request, watch)
)
