"""The caller's end of the Search stream: it does the server's jobs on a local simulator."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcts_server.engine.decision import Decision, Option
from mcts_server.errors import InputError
from mcts_server.lending.contract import Turn
from mcts_server.lending.protocol import Bound, Job, Lender
from mcts_server.lending.replay import Replay, lender_of
from mcts_server.lending.values import measures_of, per_player, to_json
from mcts_server.options import Options
from mcts_server.outputs import write_atomically
from mcts_server.service import messages
from mcts_server.simulators.deadline import Abandoned, time_limit
from mcts_server.v1 import search_pb2

_FACTS = "iterations", "seed", "futures", "nodes", "seconds"


@dataclass(frozen=True)
class RemoteReport:
    """An explanation, a comparison or a check, as the server wrote it."""

    finding: str
    figures: dict[str, Any]
    html: str

    def save(self, path: str | Path) -> None:
        """Write the page."""
        write_atomically(path, self.html)


class Loan:
    """A simulator for as long as one stream has the use of it."""

    def __init__(self, replay: Replay, lender: Lender | None = None) -> None:
        self.failure: BaseException | None = None  # what the simulator raised
        self._busy, self._ended = threading.Lock(), threading.Event()
        self._replay = replay
        self._lender = lender or lender_of(replay)
        self._history = [to_json(action) for action in replay.history]
        self._players = 1
        self._sent: set[int] = set()  # hashes of actions
        self._actions: dict[str, Any] = {}  # the simulator's own, by their JSON

    def start(self, options: Options, **fields: Any) -> Any:
        """The first message of the stream."""
        replay = self._replay
        try:
            start = search_pb2.Start(
                seed=replay.seed,
                history=self._history,
                options=messages.from_options(options),
                decisions=replay.decisions,
                hindsight=replay.hindsight,
                lookahead_time=replay.lookahead_time,
                copies=self._lender.copies,
                **fields,
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"seeds and counts must be whole and not negative: {error}") from None
        return search_pb2.SearchRequest(start=start)

    def answer(self, response: Any) -> Any:
        """The reply to `open` or `jobs`."""
        try:
            with self._busy, time_limit(None, self._ended):
                if self._ended.is_set():
                    raise Abandoned("the search has ended")
                if response.HasField("jobs"):
                    return self._run(response.jobs.jobs)
                return self._open(response.open.seed, response.open.history[:])
        except BaseException as error:
            self.failure = None if isinstance(error, Abandoned) else error
            cause = f"{type(error).__name__}: {error}".encode(errors="replace")
            return search_pb2.SearchRequest(failure={"cause": cause})

    def end(self, seconds: float | None) -> bool:
        """Give up any work in hand. False if the simulator is not at rest after `seconds`."""
        self._ended.set()
        if at_rest := self._busy.acquire(timeout=seconds or -1):
            self._busy.release()
        return at_rest

    def _open(self, seed: int, texts: list[str]) -> Any:
        history = self._replay.history if texts == self._history else tuple(map(json.loads, texts))
        facts = self._lender.open(seed, history)._asdict()
        self._players = facts["players"]
        del facts["fixed_horizon"]
        ranges = facts["ranges"].items()
        facts["ranges"] = {name: {"least": least, "most": most} for name, (least, most) in ranges}
        turns = [self._turn(facts.pop("present"))]
        return search_pb2.SearchRequest(opening={"turns": turns, "revision": 2, **facts})

    def _turn(self, turn: Turn) -> Any:
        rewards = per_player(turn.reward, self._players)
        return search_pb2.Turn(
            actions=self._spell(turn.actions),
            reward=rewards[0],
            rewards=rewards if self._players > 1 else (),
            observation=to_json(turn.observation),
            scripted=to_json(turn.default),
            values=() if turn.value is None else per_player(turn.value, self._players, "value"),
            mover={"player": turn.player, "pending": bool(turn.pending), "priors": turn.priors},
            measures=measures_of(turn),
            time=turn.time,
        )

    def _run(self, asked: Sequence[Any]) -> Any:
        request = search_pb2.SearchRequest()
        request.trajectories.SetInParent()
        add = request.trajectories.trajectories.add
        for each in self._lender.run(list(map(_job, asked))):
            visits = each.visits
            message = add(
                tried=each.tried,
                turns=[number for visit in visits for number in visit[:5]],
                rewards=[reward for visit in visits[1:] for reward in visit.rewards],
                steps=each.steps,
                repeated=each.repeated,
                measures=each.measures,
                parts=list(map(self._turn, each.parts)),
                unlisted=self._spell(each.unlisted) if each.unlisted else None,
                numbers=[{"values": values} for values in each.numbers],
            )
            if len(each.tail) == 1:
                message.tail = each.tail[0]
            else:
                message.tails.extend(each.tail)
            if any(visit.player or visit.pending or visit.priors for visit in visits):
                for visit in visits:
                    message.movers.add(
                        player=visit.player, pending=visit.pending, priors=visit.priors
                    )
            if each.actions and visits[-1].width and visits[-1].actions_hash not in self._sent:
                self._sent.add(visits[-1].actions_hash)
                message.actions.extend(self._spell(each.actions))
        return request

    def _spell(self, actions: Sequence[Any]) -> list[str]:
        texts = [to_json(action) for action in actions]
        self._actions.update(zip(texts, actions, strict=True))
        return texts

    def decision(self, message: Any) -> Decision:
        """A decision in the simulator's own actions. The simulator is left at its present."""
        options = tuple(map(self._option, message.options))
        return Decision(
            action=options[0].action,
            options=options,
            parts=tuple(tuple(map(self._option, part.options)) for part in message.parts),
            steps=message.steps + self._put_back(),
            **{name: getattr(message, name) for name in _FACTS},
        )

    def _option(self, message: Any) -> Option:
        parts = [self._actions[text] for text in message.parts]
        return Option(
            tuple(parts) or self._actions[message.action],
            message.visits,
            message.mean if message.HasField("mean") else None,
            message.stderr if message.HasField("stderr") else None,
            probability=message.probability,
        )

    def report(self, message: Any) -> RemoteReport:
        """A report. The simulator is left at the point that the replay names."""
        self._put_back()
        return RemoteReport(message.finding, json.loads(message.result_json), message.html)

    def _put_back(self) -> int:
        with self._busy:
            opening = self._lender.open(self._replay.seed, self._replay.history)
            return opening.steps + self._lender.put_back()


def _job(message: Any) -> Job:
    return Job(
        mode=message.mode - 1,
        seed=message.seed,
        plan=message.plan[:],
        rollout_seed=message.dice,
        scripted=message.scripted,
        tries=message.tries,
        horizon=message.horizon,
        duration=message.duration,
        estimates=message.estimates,
        parts=[json.loads(part) for part in message.parts],
        lists_parts=message.lists_parts,
        action=json.loads(message.action) if message.action else None,
        lists_numbers=message.lists_numbers,
        bounds=[Bound(b.entry, b.number, b.threshold, b.above) for b in message.bounds],
    )
