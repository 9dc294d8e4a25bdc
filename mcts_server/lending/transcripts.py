"""Transcripts of all that a lent simulator answered, by which a record repeats without it.

A transcript is JSON, a value a line. After its version, each line is a key and an answer: an
`Opening`, a `Trajectory`, or a list of actions. The key is a hash of the question, so questions may
come again in any order. Version 1 has no keys, and answers only its own release's search.
"""

import json
from array import array
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError
from mcts_server.lending.protocol import (
    Job,
    Lender,
    Opening,
    Trajectory,
)
from mcts_server.lending.values import to_json
from mcts_server.requests import checked, parse_json
from mcts_server.tasks import Document

_HEADER = b'{"version":2}'
_OTHER_RUNS = (
    "the search asks for runs that the transcript does not hold. Without the simulator, only the "
    "release that made a record can repeat it"
)


def _point_key(seed: int, history: Sequence[Any]) -> str:
    return blake2b(to_json([seed, history]).encode(), digest_size=8).hexdigest()


def _job_key(point: str, job: Job) -> str:
    settings = to_json([point, job._replace(plan=())]).encode()
    return blake2b(settings + array("q", job.plan).tobytes(), digest_size=8).hexdigest()


def _actions_key(trajectory: Trajectory) -> str:
    return f"actions {trajectory.visits[-1].actions_hash}" if trajectory.visits else ""


class Transcriber:
    """A lender that writes down every answer of another."""

    def __init__(self, lender: Lender) -> None:
        self.copies, self.slice_seconds = lender.copies, lender.slice_seconds
        self.put_back = lender.put_back
        self._lender = lender
        self._point = ""
        self._text = bytearray(_HEADER + b"\n")
        self._written: set[str] = set()

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        opening, self._point = self._lender.open(seed, history), _point_key(seed, history)
        self._write(self._point, opening)
        return opening

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        trajectories = self._lender.run(jobs)
        for job, each in zip(jobs, trajectories, strict=False):
            self._write(_job_key(self._point, job), each._replace(actions=None))
            if each.actions:
                self._write(_actions_key(each), each.actions)
        return trajectories

    def _write(self, key: str, answer: Any) -> None:
        full = len(self._text) > limits.RECORD_BYTES // 4  # the record will then not replay
        if key not in self._written and not full:
            self._written.add(key)
            self._text += f"{json.dumps([key, answer], separators=(',', ':'))}\n".encode()

    def transcript(self) -> Document:
        """All that has been written down."""
        return Document("transcript", bytes(self._text))


class Playback:
    """A lender that reads a transcript."""

    copies, slice_seconds = 1, 0.02

    def __init__(self, transcript: Document | None) -> None:
        header, *lines = (transcript.data if transcript else b"").splitlines() or [b""]
        pairs = (parse_json(line, "transcript") for line in lines if header == _HEADER)
        self._answers = dict(checked("transcript", tuple[str, Any], pair) for pair in pairs)
        self._point = ""

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        last, self._point = self._point, _point_key(seed, history)
        opening = self._answer(self._point, Opening)
        return opening._replace(steps=0) if last == self._point else opening

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        runs = (self._answer(_job_key(self._point, job), Trajectory) for job in jobs)
        return [run._replace(actions=self._answers.get(_actions_key(run))) for run in runs]

    def put_back(self) -> int:
        return 0

    def _answer(self, key: str, kind: type) -> Any:
        if key not in self._answers:
            raise InputError(_OTHER_RUNS)
        return checked("transcript", kind, self._answers[key])
