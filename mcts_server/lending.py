"""What can be asked of a lent simulator, and transcripts that let it be asked again without one."""

import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from mcts_server import limits
from mcts_server.errors import InputError
from mcts_server.options import Options, Watch
from mcts_server.requests import checked, parse_json
from mcts_server.simulators.lent.contract import Turn
from mcts_server.simulators.lent.jobs import Job, Lender, Opening, Trajectory
from mcts_server.simulators.lent.lender import LocalLender
from mcts_server.tasks import Document, Result, Task

_DRAWING = threading.Lock()  # matplotlib's settings are shared by all threads


@dataclass(frozen=True)
class LentRequest:
    """A point in a run of the caller's simulator, and what is wanted there."""

    seed: int
    history: tuple[Any, ...] = ()
    decisions: int | None = None
    hindsight: bool = False
    goal: Literal["decide", "explain", "compare"] = "decide"
    runs: int | None = None  # the replications of an explanation, or episodes of a comparison
    options: Options = field(default_factory=Options)
    transcript: Document | None = None  # in a record: all that the simulator answered


def perform(lender: Lender, request: LentRequest, watch: Watch | None) -> Result:
    """Do what a request asks."""
    from mcts_server.engine.replay import search_lent
    from mcts_server.simulators.lent.futures import Futures

    if request.goal != "decide":
        return _report(lender, request, watch)
    futures = Futures(lender, request.seed, request.history, request.hindsight)
    decision = search_lent(futures, request.options, watch, request.decisions)
    spell = partial(json.dumps, sort_keys=True)
    places = {spell(action): index for index, action in enumerate(futures.present.actions)}
    facts = ("iterations", "seed", "futures", "steps", "nodes", "seconds")
    return {
        "options": [{"index": places[spell(o.action)], **vars(o)} for o in decision.options],
        **{name: getattr(decision, name) for name in facts},
    }


def _report(lender: Lender, request: LentRequest, watch: Watch | None) -> Result:
    from mcts_server.analysis import compare_lent, explain_lent

    shared: dict[str, Any] = {"decisions": request.decisions, "watch": watch}
    report: Any
    if request.goal == "compare":
        if request.history or request.hindsight:
            raise InputError("a comparison plays whole runs, so it takes no history or hindsight")
        report = compare_lent(lender, request.options, episodes=request.runs, **shared)
    else:
        shared |= {"replications": request.runs, "hindsight": request.hindsight}
        report = explain_lent(lender, request.seed, request.history, request.options, **shared)
    with _DRAWING:
        return {"finding": report.finding, "figures": report.json(), "html": report.html()}


class _Coin:
    def reset(self, seed: int) -> Turn:
        return Turn(["heads", "tails"])

    def step(self, action: str) -> Turn:
        return Turn([])


def warm_up() -> None:
    """Compile or load the search of lent simulators."""
    perform(LocalLender([_Coin()]), LentRequest(0, options=Options(iterations=100)), None)


class Transcriber:
    """A lender that writes down, a line each, every opening and trajectory of another."""

    def __init__(self, lender: Lender) -> None:
        self.copies, self.slice_seconds = lender.copies, lender.slice_seconds
        self._lender = lender
        self._text = bytearray()
        self._menus: set[int] = set()  # whose actions have been written once

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        opening = self._lender.open(seed, history)
        self._write(opening)
        return opening

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        trajectories = self._lender.run(jobs)
        for each in trajectories:
            if each.actions and each.turns[-5] in self._menus:
                each = each._replace(actions=None)
            elif each.actions:
                self._menus.add(each.turns[-5])
            self._write(each)
        return trajectories

    def _write(self, answer: Opening | Trajectory) -> None:
        if len(self._text) < limits.RECORD_BYTES // 4:  # past this, the record will not replay
            self._text += f"{json.dumps(answer, separators=(',', ':'))}\n".encode()

    def transcript(self) -> Document:
        """All that has been written down."""
        return Document("transcript", bytes(self._text))


class _Playback:
    """A lender that reads a transcript. Jobs depend on the options alone, so they come in order."""

    copies, slice_seconds = 1, 0.02

    def __init__(self, transcript: Document | None) -> None:
        self._lines = iter(transcript.data.splitlines() if transcript else ())

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        return self._next(Opening)

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        return [self._next(Trajectory) for _ in jobs]

    def _next(self, kind: Callable[..., Any]) -> Any:
        if (line := next(self._lines, None)) is None:
            raise InputError("the search asks for more runs than the transcript holds")
        return checked("transcript", kind, parse_json(line, "transcript"))


PLAYBACK = Task(
    LentRequest, lambda request, watch: perform(_Playback(request.transcript), request, watch)
)
