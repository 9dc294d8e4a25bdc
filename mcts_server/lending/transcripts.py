"""Transcripts of all that a lent simulator answered, by which a record repeats without it.

A transcript is JSON, a value a line: its version, and then each `Opening` and `Trajectory`. A run
that is opened again at once is written only the first time. Version 1 has no line for its version.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from mcts_server import limits
from mcts_server.errors import InputError
from mcts_server.lending.goals import LentRequest, perform
from mcts_server.requests import checked, parse_json
from mcts_server.simulators.lent.contract import Turn
from mcts_server.simulators.lent.protocol import (
    ENTRY,
    Entry,
    Job,
    Lender,
    Opening,
    Trajectory,
    unpack_visits,
)
from mcts_server.tasks import Document, Task

_HEADER = b'{"version":2}'


class Transcriber:
    """A lender that writes down every answer of another."""

    def __init__(self, lender: Lender) -> None:
        self.copies, self.slice_seconds = lender.copies, lender.slice_seconds
        self.put_back = lender.put_back
        self._lender = lender
        self._point: tuple[int, Sequence[Any]] | None = None
        self._text = bytearray(_HEADER + b"\n")
        self._listed: set[int] = set()  # hashes of the actions that have been written once

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        opening = self._lender.open(seed, history)
        if self._point != (seed, history):
            self._point = seed, history
            self._write(opening)
        return opening

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        trajectories = self._lender.run(jobs)
        for each in trajectories:
            if each.actions and each.visits[-1].actions_hash in self._listed:
                each = each._replace(actions=None)
            elif each.actions:
                self._listed.add(each.visits[-1].actions_hash)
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

    def __init__(self, lines: Sequence[bytes]) -> None:
        self._lines = iter(lines)
        self._point: tuple[int, Sequence[Any]] | None = None
        self._opened: Opening
        self._actions: dict[int, Sequence[Any]] = {}

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        if self._point == (seed, history):
            return self._opened._replace(steps=0)
        self._point, self._opened = (seed, history), self._opening()
        return self._opened

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        return [self._with_actions(self._trajectory(job)) for job in jobs]

    def put_back(self) -> int:
        return 0

    def _opening(self) -> Opening:
        return self._next(Opening)

    def _trajectory(self, job: Job) -> Trajectory:
        return self._next(Trajectory)

    def _with_actions(self, each: Trajectory) -> Trajectory:
        if not each.visits:
            return each
        if each.actions:
            self._actions[each.visits[-1].actions_hash] = each.actions
        return each._replace(actions=self._actions.get(each.visits[-1].actions_hash))

    def _next(self, kind: type) -> Any:
        if (line := next(self._lines, None)) is None:
            raise InputError("the search asks for more runs than the transcript holds")
        return checked("transcript", kind, parse_json(line, "transcript"))


class _FirstOpening(NamedTuple):
    turns: Sequence[Turn]
    reseeds: bool
    discount: float
    horizon: int


class _FirstTrajectory(NamedTuple):
    tried: int
    turns: Sequence[int]
    rewards: Sequence[float]
    tail: float
    steps: int
    actions: Sequence[Any] | None


class _FirstPlayback(_Playback):
    """Reads a transcript of version 1."""

    def _opening(self) -> Opening:
        turns, *facts = self._next(_FirstOpening)
        observed = any(turn.observation is not None for turn in turns)
        return Opening(turns[-1], *facts)._replace(observed=observed, fixed_horizon=True)

    def _trajectory(self, job: Job) -> Trajectory:
        tried, turns, rewards, tail, steps, actions = self._next(_FirstTrajectory)
        try:
            visits = unpack_visits(turns, rewards, 1)
        except ValueError:
            raise InputError("transcript: a trajectory's turns and rewards disagree") from None
        if job.plan and visits and visits[0].taken != Entry(*job.plan[:ENTRY]).action:
            raise InputError(
                "this search asks for other runs than the release that made the record did. "
                "Without the simulator, only that release can repeat it"
            )
        return Trajectory(visits, [tail], steps, 0, tried, actions)


def _playback(transcript: Document | None) -> _Playback:
    lines = transcript.data.splitlines() if transcript else []
    return _Playback(lines[1:]) if lines[:1] == [_HEADER] else _FirstPlayback(lines)


PLAYBACK = Task(
    LentRequest, lambda request, watch: perform(_playback(request.transcript), request, watch)
)
