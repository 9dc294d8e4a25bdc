"""The caller's end of the Search stream: it does the server's jobs on a local simulator."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcts_server.engine.decision import Decision, Option
from mcts_server.errors import InputError, SimulatorError
from mcts_server.files import write_atomically
from mcts_server.options import Options
from mcts_server.service import messages
from mcts_server.simulators.lent.contract import Replay
from mcts_server.simulators.lent.jobs import Job
from mcts_server.simulators.lent.lender import LocalLender
from mcts_server.v1 import search_pb2


@dataclass(frozen=True)
class Report:
    """An explanation or a comparison, as the server wrote it."""

    finding: str
    figures: dict[str, Any]
    html: str

    def save(self, path: str | Path) -> None:
        """Write the page."""
        write_atomically(path, self.html)


def _json(value: Any) -> str:
    try:
        return json.dumps(value, default=lambda array: array.tolist())
    except (AttributeError, TypeError, ValueError):
        raise SimulatorError(f"actions and observations must be JSON values: {value!r}") from None


class Loan:
    """A simulator for as long as one stream has the use of it."""

    def __init__(self, replay: Replay) -> None:
        if not isinstance(replay, Replay):
            raise InputError("a server searches a Replay(simulator, seed), not a bare simulator")
        self.failure: BaseException | None = None  # what the simulator raised
        self.busy = threading.Lock()
        self._replay = replay
        self._lender = LocalLender.of(replay)
        self._present: Sequence[Any] = ()
        self._menus: set[int] = set()

    def start(self, options: Options, **fields: Any) -> Any:
        """The first message of the stream."""
        replay = self._replay
        history = [_json(action) for action in replay.history]
        try:
            start = search_pb2.Start(
                seed=replay.seed,
                history=history,
                options=messages.from_options(options),
                decisions=replay.decisions,
                hindsight=replay.hindsight,
                copies=self._lender.copies,
                **fields,
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"seeds and counts must be whole and not negative: {error}") from None
        return search_pb2.SearchRequest(start=start)

    def answer(self, response: Any) -> Any:
        """The reply to `open` or `jobs`."""
        try:
            with self.busy:
                if response.HasField("jobs"):
                    return self._run(response.jobs.jobs)
                return self._open(response.open.seed, list(map(json.loads, response.open.history)))
        except BaseException as error:
            self.failure = error
            cause = f"{type(error).__name__}: {error}".encode(errors="replace")
            return search_pb2.SearchRequest(failure={"cause": cause})

    def _open(self, seed: int, history: Sequence[Any]) -> Any:
        turns, reseeds, discount, horizon = self._lender.open(seed, history)
        self._present = turns[-1].actions
        spelt = [
            search_pb2.Turn(
                actions=map(_json, turn.actions),
                reward=turn.reward,
                observation=_json(turn.observation),
                scripted=_json(turn.default),
            )
            for turn in turns
        ]
        opening = search_pb2.Opening(
            turns=spelt, reseeds=reseeds, discount=discount, horizon=horizon
        )
        return search_pb2.SearchRequest(opening=opening)

    def _run(self, asked: Sequence[Any]) -> Any:
        jobs = [Job(j.mode - 1, j.seed, j.plan[:], j.dice, j.scripted, j.tries) for j in asked]
        request = search_pb2.SearchRequest()
        request.trajectories.SetInParent()
        add = request.trajectories.trajectories.add
        for tried, turns, rewards, tail, steps, actions in self._lender.run(jobs):
            message = add(tried=tried, turns=turns, rewards=rewards, tail=tail, steps=steps)
            if actions and turns[-3] and turns[-5] not in self._menus:
                self._menus.add(turns[-5])
                message.actions.extend(map(_json, actions))
        return request

    def decision(self, message: Any) -> Decision:
        """A decision in the simulator's own actions. The simulator is left at its present."""
        with self.busy:
            self._lender.restore()
        options = tuple(
            Option(
                self._present[option.index],
                option.visits,
                option.mean if option.HasField("mean") else None,
                option.stderr if option.HasField("stderr") else None,
            )
            for option in message.options
        )
        facts = {name: getattr(message, name) for name in ("futures", "steps", "nodes", "seconds")}
        return Decision(options[0].action, options, message.iterations, message.seed, **facts)

    def report(self, message: Any) -> Report:
        """A report. The simulator is left at the point that the replay names."""
        with self.busy:
            self._lender.open(self._replay.seed, self._replay.history)
            self._lender.restore()
        return Report(message.finding, json.loads(message.result_json), message.html)
