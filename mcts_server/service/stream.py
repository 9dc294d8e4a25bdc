"""The server's end of the Search stream: the caller's simulator as a `Lender`."""

import json
import time
from collections.abc import Sequence
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, LimitError, SimulatorError
from mcts_server.lending import LentRequest
from mcts_server.requests import parse_json
from mcts_server.service import messages
from mcts_server.service.calls import Call
from mcts_server.simulators.lent.contract import Turn
from mcts_server.simulators.lent.jobs import Abandoned, Job, Opening, Trajectory
from mcts_server.tasks import Result
from mcts_server.v1 import search_pb2


def to_request(start: Any) -> LentRequest:
    """The request in a `Start`."""
    goal = start.WhichOneof("report")
    runs = next(iter(messages.present(getattr(start, goal)).values()), None) if goal else None
    if start.HasField("decisions") and not start.decisions:
        raise InputError("decisions must be 1 or more")
    if len(start.history) > limits.STEPS or start.copies > limits.COPIES:
        raise LimitError(
            f"the limits are {limits.STEPS:,} steps of history and {limits.COPIES:,} copies"
        )
    return LentRequest(
        seed=start.seed,
        history=tuple(parse_json(action, "an action of the history") for action in start.history),
        decisions=start.decisions or None,
        hindsight=start.hindsight,
        goal=goal or "decide",
        runs=runs,
        options=messages.to_options(start.options).seeded(),
    )


def from_result(result: Result, cutoff: str | None) -> Any:
    """The last message of a stream."""
    fields = dict(result)
    if "html" in fields:
        fields["result_json"] = json.dumps(fields.pop("figures"))
        return search_pb2.SearchResponse(report=fields)
    fields["options"] = [{**o, "action": json.dumps(o["action"])} for o in result["options"]]
    return search_pb2.SearchResponse(decision=fields | {"cutoff": messages.from_cutoff(cutoff)})


class RemoteLender:
    """Sends jobs up the stream, and waits for their trajectories."""

    slice_seconds = 0.25  # of jobs in one round trip: well above the delay of a network

    def __init__(self, call: Call, start: Any) -> None:
        self.copies = start.copies or 1
        self._call = call
        self._patience = call.settings.max_idle_seconds
        if start.HasField("patience_seconds"):
            if not start.patience_seconds > 0:
                raise InputError("patience_seconds must be above 0")
            self._patience = min(self._patience, start.patience_seconds)
        self._menus: dict[int, list[Any]] = {}
        self._spellings: dict[str, str] = {}  # from our JSON for an action to the caller's
        self._actions(start.history)

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        texts = [self._spellings.get(text, text) for text in map(json.dumps, history)]
        opening = self._ask("opening", open={"seed": seed, "history": texts})
        discount = opening.discount if opening.HasField("discount") else 1.0
        if len(opening.turns) != len(history) + 1:
            raise SimulatorError("an opening must have one more turn than the history has actions")
        if not 0 <= discount <= 1:
            raise SimulatorError(f"the discount must be from 0 to 1, not {discount}")
        if any(len(turn.actions) > limits.ACTIONS for turn in opening.turns):
            raise LimitError(f"a turn has more than the limit of {limits.ACTIONS:,} actions")
        turns = [
            Turn(
                self._actions(turn.actions),
                turn.reward,
                parse_json(turn.observation or "null", "an observation"),
                parse_json(turn.scripted or "null", "a scripted choice"),
            )
            for turn in opening.turns
        ]
        return Opening(turns, opening.reseeds, discount, opening.horizon)

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        response = search_pb2.SearchResponse()
        response.jobs.SetInParent()
        add = response.jobs.jobs.add
        for mode, seed, plan, dice, scripted, tries in jobs:
            add(mode=mode + 1, seed=seed, plan=plan, dice=dice, scripted=scripted, tries=tries)
        found = []
        for each in self._ask("trajectories", response).trajectories:
            turns, actions = each.turns[:], None
            if len(turns) >= 5 and (actions := self._menus.get(turns[-5])) is None and turns[-3]:
                actions = self._menus[turns[-5]] = self._actions(each.actions)
            found.append(
                Trajectory(each.tried, turns, each.rewards[:], each.tail, each.steps, actions)
            )
        return found

    def _actions(self, texts: Sequence[str]) -> list[Any]:
        actions = [parse_json(text, "an action") for text in texts]
        self._spellings.update(zip(map(json.dumps, actions), texts, strict=True))
        return actions

    def _ask(self, wanted: str, question: Any = None, **fields: Any) -> Any:
        call = self._call
        call.send(question or search_pb2.SearchResponse(**fields))
        end = time.monotonic() + self._patience
        while not call.unread:
            call.require_caller()
            if call.cutoff:
                raise Abandoned("the simulator had not finished its runs")
            if call.closed:
                raise SimulatorError("the caller closed the stream with work unanswered")
            if (left := end - time.monotonic()) <= 0:
                raise SimulatorError(
                    f"the simulator gave no answer in {self._patience:g} s, so it seems to hang. "
                    "If it is only slow, ask for more patience or raise --max-idle-seconds"
                )
            call.listen(min(left, 60))
        answer = call.unread.popleft()
        if (kind := answer.WhichOneof("kind")) == "failure":
            raise SimulatorError(f"the simulator failed: {answer.failure.cause}")
        if kind != wanted:
            raise SimulatorError(f"the server asked for `{wanted}`, and was sent `{kind}`")
        return getattr(answer, wanted)
