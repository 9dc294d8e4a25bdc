"""Advises a live run, without touching it."""

import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from mcts_server.engine.decision import Decision
from mcts_server.errors import InputError, SimulatorError
from mcts_server.lending.contract import Turn
from mcts_server.lending.copies import Copies
from mcts_server.lending.driver import HeldRewards
from mcts_server.lending.replay import Replay, guarded_lender
from mcts_server.lending.values import first_difference, index_of
from mcts_server.options import OPTION_NAMES, Options
from mcts_server.simulators.deadline import time_limit
from mcts_server.simulators.global_generators import global_generators_kept
from mcts_server.validation import check_names


class Advisor:
    """Chooses a live run's actions, by searching copies of its simulator in other processes.

    `make()` makes a copy, and `seed` is the one that the live run started from. `copies`,
    `cluster` and `patience` are as for `Copies`, and `decisions`, `lookahead_time` and `hindsight`
    as for `Replay`. With a `client`, its server does the searching. `options` are those of
    `search`, whose own seed is `search_seed` here; by default it follows from `seed`.
    """

    def __init__(
        self,
        make: Callable[[], Any],
        seed: int,
        *,
        copies: int | None = None,
        cluster: Any = None,
        patience: float | None = None,
        client: Any = None,
        decisions: int | None = None,
        lookahead_time: float | None = None,
        hindsight: bool = False,
        search_seed: int | None = None,
        **options: Any,
    ) -> None:
        check_names("option", options, {*OPTION_NAMES, "watch", *(["timeout"] if client else [])})
        given = {name: options[name] for name in options.keys() & OPTION_NAMES}
        budget = Options(seed=search_seed, **given).for_lent().iterations
        self._options = options | {"iterations": budget}
        self._client, self._search_seed = client, search_seed
        self._replay = Replay(None, seed, (), decisions, hindsight, lookahead_time=lookahead_time)
        with global_generators_kept():
            self._copies = Copies(make, copies, cluster=cluster, patience=patience)
        self.restart(seed)

    def restart(self, seed: int) -> None:
        """Advise another run, with the same copies."""
        self._replay = replace(self._replay, simulator=self._copies, seed=seed)
        self.history: list[Any] = []
        self.decision: Decision | None = None  # of the latest search
        self._held_rewards = HeldRewards()
        self._parts: list[Any] = []  # of a joint action, chosen but not yet asked for

    def choose(self, turn: Turn) -> Any:
        """The action to take. A turn without actions only reports its reward."""
        if (present := self._held_rewards.decision(turn)) is None:
            return None
        actions = present.actions
        if present.pending and self._parts and self._allows(self._parts[0], actions):
            action = self._parts.pop(0)
        else:
            self._parts = []
            action = self._search(present) if len(actions) > 1 or self._samples else actions[0]
        if (index := index_of(action, actions)) >= 0:
            action = actions[index]  # the live run's own object
        self.history.append(deepcopy(action))
        return action

    def overrule(self, action: Any) -> None:
        """Say that the live run takes this action, and not the one just chosen."""
        if not self.history:
            raise InputError("there is no choice to overrule: call choose(turn) first")
        self.history[-1], self._parts = action, []

    def close(self) -> None:
        """Close the copies, and end their processes."""
        self._copies.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _allows(self, action: Any, actions: Sequence[Any]) -> bool:
        return index_of(action, actions) >= 0 or self._samples

    @cached_property
    def _samples(self) -> bool:
        """Whether the simulator has more actions than it lists."""
        with global_generators_kept(), time_limit(self._options.get("seconds")):
            return self._copies.open(self._replay.seed, self.history).samples

    def _search(self, present: Turn) -> Any:
        replay = replace(self._replay, history=self.history)
        options, started = dict(self._options), time.monotonic()
        with global_generators_kept():
            with time_limit(seconds := options.get("seconds")):
                opening = guarded_lender(replay).open(replay.seed, replay.history)
            if seconds and self.decision:  # at a run's first search, the copies were starting
                options["seconds"] = max(seconds - (time.monotonic() - started), 1e-3)
            if how := first_difference(present, opening.present):
                raise SimulatorError(
                    f"the live run is not where its copies are: at step {len(self.history)}, "
                    f"{how}, the first in a copy. Start the live run from the advisor's seed, "
                    "ask at every decision, and take the action given or call overrule(action)"
                )
            searcher = self._client.search if self._client else _search_here
            decision = searcher(replay, seed=self._next_seed(), **options)
        self.decision = replace(decision, steps=decision.steps + opening.steps)
        action, *self._parts = self.decision.action if opening.joint else [self.decision.action]
        return action

    def _next_seed(self) -> int:
        """A seed for each step, so that the errors of one search are not those of the next."""
        base = self._replay.seed if self._search_seed is None else self._search_seed
        return (int(base) * 1_000_003 + len(self.history)) % 2**64


def _search_here(replay: Replay, **options: Any) -> Decision:
    from mcts_server.engine.search import search  # with a server, this process needs no numba

    return search(replay, **options)
