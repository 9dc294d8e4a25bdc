"""A runner for a lent simulator. It takes no step itself, but follows runs already made."""

from collections.abc import Callable, Sequence
from typing import Any

from mcts_server.lending.contract import Turn
from mcts_server.lending.protocol import GIVEN, SEEDS, Trajectory, Visit
from mcts_server.lending.values import default_index
from mcts_server.simulators.runner import Runner
from mcts_server.simulators.traits import Traits


class RecordedRunner(Runner):
    """Each callback takes and gives an integer; see `stepping.py`."""

    def __init__(self, traits: Traits, present: Turn, priors: bool) -> None:
        callbacks = {
            "start": RecordedRunner._start,
            "apply": RecordedRunner._step,
            "identify": RecordedRunner._identify,
            "save": RecordedRunner._save,
            "finish": lambda runner, _: 0,
            "estimate": RecordedRunner._value,
            "recorded": lambda runner, _: runner._visit.taken,
            "policy": lambda runner, _: runner._visit.default,
            "propose": RecordedRunner._propose,
            **({"merit": RecordedRunner._prior} if priors else {}),
        }
        super().__init__(traits, callbacks)
        r = self.struct
        r.horizon, r.random = 0, True
        self._rewards, self._hashes, self._real = r.rewards, r.hashes, r.real
        self._actions: dict[int, Sequence[Any]] = {0: present.actions}  # by their hash
        self._saved: dict[int, int] = {}  # the hash of each node's actions
        self._sampled: dict[int, Any] = {}  # the actions that runs have drawn, by their index
        self._new: list[tuple[int, tuple[int, int]]] = []
        nothing, given = [0.0] * traits.players, () if present.priors is None else present.priors
        width, default = len(present.actions), default_index(present)
        self._visit = Visit(0, 0, width, default, -1, present.player, False, nothing, given)
        self._run, self._at = Trajectory([self._visit], nothing), 0
        self._runs: Sequence[Trajectory] = [self._run]

    def follow(self, runs: Sequence[Trajectory]) -> None:
        """Have the next iterations follow these runs, one each."""
        self._runs = runs
        for run in runs:
            if run.actions is not None and len(run.visits) > 1:
                self._actions.setdefault(run.visits[-1].actions_hash, run.actions)
            if run.unlisted:
                indexes = (visit.taken for visit in run.visits if visit.taken >= GIVEN)
                self._sampled.update(zip(indexes, run.unlisted, strict=True))

    def newly_saved(self) -> list[tuple[int, tuple[int, int]]]:
        """The nodes expanded since last asked, with the hashes of their actions and observation."""
        new, self._new = self._new, []
        return new

    def observer(self) -> Callable[[], Any]:
        return lambda: self._run.numbers[self._at] if self._run.numbers else ()

    def _start(self, left: int) -> int:
        """Begin the run that is `left` from the end of those to follow."""
        self._run = self._runs[-left]
        self._visit, self._at = self._run.visits[0], 0
        return self._visit.width

    def _step(self, _: int) -> int:
        self._at += 1
        self._visit = visit = self._run.visits[self._at]
        self._rewards[: len(visit.rewards)] = visit.rewards
        if not visit.width:  # the tail is then any value at the end of the look-ahead
            for player, share in enumerate(self._run.tail):
                self._rewards[player] += self.traits.discount * share
        return -visit.width if visit.pending else visit.width

    def _identify(self, observers: int) -> int:
        visit = self._visit
        self._hashes[:] = 0  # only the mover sees a turn
        self._hashes[0] = visit.actions_hash if self._at else 0
        self._hashes[1 + visit.player] = visit.observation_hash
        return visit.player

    def _save(self, node: int) -> int:
        self._saved[abs(node)] = actions_hash = int(self._hashes[0])
        self._new.append((abs(node), (actions_hash, self._visit.observation_hash)))
        return 0

    def _propose(self, _: int) -> int:
        """The seed from which a run will draw an action, when a plan first takes this edge."""
        return GIVEN + 1 + self.struct.policy_rng.randrange(SEEDS - GIVEN - 1)

    def _prior(self, action: int) -> int:
        self._real[0] = self._visit.priors[action] if len(self._visit.priors) else 0.0
        return 0

    def _value(self, _: int) -> int:
        """All that the run earned from the present turn on."""
        returns = self._run.tail
        for visit in self._run.visits[: self._at : -1]:
            discount = 1.0 if visit.pending else self.traits.discount
            returns = [r + discount * rest for r, rest in zip(visit.rewards, returns, strict=True)]
        self._real[: len(returns)] = returns
        return 0

    def label(self, node: int, action: int) -> Any:
        actions = self._actions.get(self._saved[node], ())
        if action in self._sampled:
            return self._sampled[action]
        if action >= GIVEN:  # no run has drawn it, so it adds nothing to a listed action
            action = 0
        return actions[action] if action < len(actions) else action
