"""The server's end of the Search stream: the caller's simulator as a `Lender`."""

import json
import time
from collections.abc import Sequence
from functools import cache
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, LimitError, SimulatorError
from mcts_server.lending.contract import Turn
from mcts_server.lending.protocol import NUMBERS, Job, Opening, Trajectory, Visit
from mcts_server.lending.trajectories import misfit
from mcts_server.lending.values import same, to_json
from mcts_server.requests import parse_json
from mcts_server.service import messages
from mcts_server.service.calls import Call
from mcts_server.service.goals import LentRequest
from mcts_server.simulators.attributes import checked_range
from mcts_server.simulators.deadline import OPEN_GRACE, POLL_SECONDS, Abandoned, timer
from mcts_server.tasks import Result
from mcts_server.v1 import search_pb2

_TURN = 5  # numbers for each turn of a trajectory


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
    parse = cache(lambda text: parse_json(text, "an action of the history"))
    return LentRequest(
        seed=start.seed,
        history=tuple(map(parse, start.history)),
        decisions=start.decisions or None,
        hindsight=start.hindsight,
        lookahead_time=start.lookahead_time if start.HasField("lookahead_time") else None,
        goal=goal or "decide",
        runs=runs,
        options=messages.to_options(start.options).seeded(),
    )


class RemoteLender:
    """Sends jobs up the stream, and waits for their trajectories."""

    slice_seconds = 0.25  # of jobs in one round trip: well above the delay of a network

    def __init__(self, call: Call, start: Any, request: LentRequest) -> None:
        self.copies = start.copies or 1
        self._call = call
        self._patience = call.settings.max_idle_seconds
        if start.HasField("patience_seconds"):
            if not start.patience_seconds > 0:
                raise InputError("patience_seconds must be above 0")
            self._patience = min(self._patience, start.patience_seconds)
        self._open_seconds = OPEN_GRACE + start.patience_seconds
        self._unanswered = False
        self._listed: dict[int, list[Any]] = {}  # actions, by their hash
        self._spellings: dict[str, str] = {}  # from our JSON for an action to the caller's
        self._actions(list(set(start.history)))
        self._seed: int | None = None  # of the opened run
        self._opening: Opening
        self._history: tuple[Any, ...] = request.history
        self._texts: list[str] = start.history[:]  # of that history

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        unchanged = same(history, self._history)
        if unchanged and seed == self._seed:
            return self._opening._replace(steps=0)
        if not unchanged:
            self._history, self._texts = tuple(history), list(map(self._spelt, history))
        self._seed = None
        opening = self._ask("opening", open={"seed": seed, "history": self._texts})
        discount = opening.discount if opening.HasField("discount") else 1.0
        whole = len(opening.turns) == len(history) + 1
        if not (whole or (opening.revision and opening.turns)):
            raise SimulatorError("an opening must have one more turn than the history has actions")
        if not 0 <= discount <= 1:
            raise SimulatorError(f"the discount must be from 0 to 1, not {discount}")
        if opening.players > limits.PLAYERS:
            raise LimitError(f"a simulator may have at most {limits.PLAYERS:,} players")
        if opening.turns[-1].mover.player >= (opening.players or 1):
            raise SimulatorError("the player to move must be one of the opening's `players`")
        self._seed = seed
        self._opening = Opening(
            present=self._turn(opening.turns[-1]),
            reseeds=opening.reseeds,
            discount=discount,
            horizon=opening.horizon,
            players=opening.players or 1,
            joint=opening.joint,
            observed=opening.observed
            or any(turn.observation not in ("", "null") for turn in opening.turns),
            steps=opening.steps if opening.revision else len(history),
            fixed_horizon=opening.revision < 2,
            ranges={
                n: checked_range(n, (r.least, r.most)) for n, r in sorted(opening.ranges.items())
            },
            notes=tuple(opening.notes),
            batch=opening.batch,
            samples=opening.samples,
        )
        return self._opening

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        response = search_pb2.SearchResponse()
        response.jobs.SetInParent()
        add = response.jobs.jobs.add
        for job in jobs:
            add(
                mode=job.mode + 1,
                seed=job.seed,
                plan=list(job.plan),
                dice=job.rollout_seed,
                scripted=job.scripted,
                tries=job.tries,
                horizon=job.horizon,
                duration=job.duration,
                estimates=job.estimates,
                parts=[self._spelt(part) for part in job.parts],
                lists_parts=job.lists_parts,
                action=None if job.action is None else self._spelt(job.action),
                lists_numbers=job.lists_numbers,
                bounds=[bound._asdict() for bound in job.bounds],
            )
        answers = self._ask("trajectories", response).trajectories
        if len(answers) != len(jobs):
            raise SimulatorError(f"{len(jobs)} jobs were answered by {len(answers)} trajectories")
        for number, (job, answer) in enumerate(zip(jobs, answers, strict=True)):
            if fault := _miscount(answer, self._opening.players):
                raise misfit(number, job, fault)
        return list(map(self._trajectory, answers))

    def put_back(self) -> int:
        """The caller puts its own simulator back."""
        return 0

    def last_message(self, result: Result) -> Any:
        """The decision or the report that ends the stream."""
        fields = dict(result)
        if "html" in fields:
            fields["result_json"] = json.dumps(fields.pop("figures"))
            return search_pb2.SearchResponse(report=fields)
        joint = "parts" in fields
        fields["options"] = [self._option(option, joint) for option in result["options"]]
        fields["parts"] = [
            {"options": [self._option(option, False) for option in part]}
            for part in result.get("parts", ())
        ]
        fields["cutoff"] = messages.from_cutoff(self._call.cutoff)
        return search_pb2.SearchResponse(decision=fields)

    def _option(self, option: dict[str, Any], joint: bool) -> dict[str, Any]:
        parts = list(map(self._spelt, option["action"])) if joint else ()
        text = f"[{', '.join(parts)}]" if joint else self._spelt(option["action"])
        return {**option, "action": text, "parts": parts}

    def _turn(self, message: Any) -> Turn:
        return Turn(
            actions=self._actions(message.actions),
            reward=message.rewards[:] or message.reward,
            observation=parse_json(message.observation or "null", "an observation"),
            default=parse_json(message.scripted or "null", "a scripted choice"),
            value=message.values[:] or None,
            priors=message.mover.priors[:] or None,
            pending=message.mover.pending,
            player=message.mover.player,
            measures=_measures(message),
            time=message.time if message.HasField("time") else None,
        )

    def _trajectory(self, message: Any) -> Trajectory:
        visits = _visits(message, self._opening.players)
        actions = None
        if visits and (last := visits[-1]).width:
            if last.actions_hash not in self._listed:
                self._listed[last.actions_hash] = self._actions(message.actions)
            actions = self._listed[last.actions_hash]
        return Trajectory(
            visits,
            message.tails[:] or [message.tail],
            message.steps,
            message.repeated if message.HasField("repeated") else len(self._history),
            message.tried,
            actions,
            _measures(message),
            list(map(self._turn, message.parts)),
            self._actions(message.unlisted) if message.unlisted else (),
            [numbers.values[:NUMBERS] for numbers in message.numbers],
        )

    def _actions(self, texts: Sequence[str]) -> list[Any]:
        if len(texts) > limits.ACTIONS:
            raise LimitError(f"a turn has more than the limit of {limits.ACTIONS:,} actions")
        actions = [parse_json(text, "an action") for text in texts]
        self._spellings.update(zip(map(to_json, actions), texts, strict=True))
        return actions

    def _spelt(self, action: Any) -> str:
        text = to_json(action)
        return self._spellings.get(text, text)

    def _ask(self, wanted: str, question: Any = None, **fields: Any) -> Any:
        if self._unanswered:
            raise Abandoned("time ran out before the simulator had finished its runs")
        call, check = self._call, timer(self._open_seconds if wanted == "opening" else 0)
        self._unanswered = True
        call.send(question or search_pb2.SearchResponse(**fields))
        end = time.monotonic() + self._patience
        while not call.unread:
            call.require_caller()
            if call.cutoff:
                raise Abandoned("the simulator had not finished its runs")
            check()
            if call.closed:
                raise SimulatorError("the caller closed the stream with work unanswered")
            if (left := end - time.monotonic()) <= 0:
                raise SimulatorError(
                    f"the simulator gave no answer in {self._patience:g} s, so it seems to hang. "
                    "If it is only slow, ask for more patience or raise --max-idle-seconds"
                )
            call.listen(min(left, POLL_SECONDS))
        self._unanswered = False
        answer = call.unread.popleft()
        if (kind := answer.WhichOneof("kind")) == "failure":
            raise SimulatorError(f"the simulator failed: {answer.failure.cause}")
        if kind != wanted:
            raise SimulatorError(f"the server asked for `{wanted}`, and was sent `{kind}`")
        return getattr(answer, wanted)


def _miscount(message: Any, players: int) -> str | None:
    """How a trajectory's flat lists fail to agree in length, if they do."""
    count, over = divmod(len(message.turns), _TURN)
    if over:
        return f"`turns` has {len(message.turns)} numbers, which is not {_TURN} for each turn"
    if count and len(message.rewards) != (wanted := (count - 1) * players):
        return f"`rewards` has {len(message.rewards)} numbers, but {count} turns need {wanted}"
    if count and len(message.movers) not in (0, count):
        return f"`movers` has {len(message.movers)}, but there are {count} turns"
    return None


def _visits(message: Any, players: int) -> list[Visit]:
    """A trajectory's turns, from their flat form."""
    turns, rewards = message.turns[:], [0.0] * players + message.rewards[:]
    if not turns:
        return []
    count = len(turns) // _TURN
    movers = [(mover.player, mover.pending, mover.priors[:]) for mover in message.movers]
    movers = movers or [(0, False, ())] * count
    visits = []
    for at, (player, pending, priors) in enumerate(movers):
        numbers = turns[_TURN * at : _TURN * (at + 1)]
        earned = rewards[players * at : players * (at + 1)]
        visits.append(Visit._make((*numbers, player, pending, earned, priors)))
    return visits


def _measures(message: Any) -> dict[str, float] | None:
    """In a fixed order, which a protobuf map does not keep."""
    return dict(sorted(message.measures.items())) if message.measures else None
